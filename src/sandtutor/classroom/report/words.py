"""Loads the report's wording from words.toml."""

import functools
import tomllib
from pathlib import Path


@functools.cache
def table(name: str) -> dict[str, str]:
    return dict(tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[name])
