"""Loads the report's wording from words.toml."""

from sandtutor.wording import Tables

_WORDS = Tables(__file__)


def table(name: str) -> dict[str, str]:
    words: dict[str, str] = _WORDS.tables[name]
    return words
