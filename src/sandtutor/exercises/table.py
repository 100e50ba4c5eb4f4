"""Reads typed values from a TOML table, with errors that name the place and the fix."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from sandtutor import text
from sandtutor.errors import ExerciseError
from sandtutor.submission import name_fault

MAX_TEXT = 1_000_000
_MAX_ITEMS = 500


class Table:
    """One table of settings, which may have only the given `keys`. `where` names it in errors.

    Each getter raises ExerciseError for a value of the wrong type or size, and quotes `example` as the fix.
    For an absent key it returns None, or an empty collection, or False.
    """

    def __init__(self, values: object, where: str, keys: Iterable[str]) -> None:
        self.where = where
        if not isinstance(values, Mapping):
            self.refuse(f"must be a table of keys and values, not {_kind(values)}.")
        self._values: Mapping[str, Any] = values
        known = list(keys)
        for key in values:
            if key not in known:
                shown = text.shorten(str(key), 60)
                near = difflib.get_close_matches(shown.lower().replace("-", "_"), known, 1)
                advice = f"Did you mean `{near[0]}`?" if near else f"These exist: {', '.join(known)}."
                self.refuse(f"there is no key called `{shown}` here. {advice}")

    def __contains__(self, key: str) -> bool:
        return self._values.get(key) is not None

    def refuse(self, problem: str) -> NoReturn:
        """Raise an ExerciseError about this table."""
        raise ExerciseError(f"{self.where}: {problem}")

    def raw(self, key: str) -> Any:
        return self._values.get(key)

    def _wrong(self, key: str, wanted: str, example: str) -> NoReturn:
        self.refuse(f"`{key}` must be {wanted}, not {_kind(self.raw(key))}. Write it as {key} = {example}.")

    def text(self, key: str, example: str = '"..."', maximum: int = MAX_TEXT) -> str | None:
        if key not in self:
            return None
        if not isinstance(self._values[key], str):
            self._wrong(key, "text in quotes", example)
        return self._clean(key, self._values[key], maximum)

    def _clean(self, key: str, value: str, maximum: int) -> str:
        if len(value) > maximum:
            self.refuse(f"`{key}` is longer than {maximum:,} characters. Shorten it, or use a test file.")
        return value.encode(errors="replace").decode()

    def texts(self, key: str, example: str, maximum: int = 10_000) -> tuple[str, ...]:
        values = self._values[key] if key in self else ()
        if not isinstance(values, list | tuple) or not all(isinstance(value, str) for value in values):
            self._wrong(key, "a list of texts in quotes", example)
        if len(values) > _MAX_ITEMS:
            self.refuse(f"`{key}` may list {_MAX_ITEMS} items at most.")
        return tuple(self._clean(key, value, maximum) for value in values)

    def flag(self, key: str) -> bool:
        if key in self and not isinstance(self._values[key], bool):
            self._wrong(key, "true or false, without quotes", "true")
        return bool(self._values.get(key))

    def number(self, key: str, minimum: float, maximum: float, *, whole: bool = False) -> Any:
        if key not in self:
            return None
        value = self._values[key]
        if type(value) not in ((int,) if whole else (int, float)):
            self._wrong(key, "a whole number" if whole else "a number", "2")
        if not minimum <= value <= maximum:
            self.refuse(f"`{key}` must lie between {minimum:,} and {maximum:,}.")
        return value

    def tables(self, key: str) -> Sequence[Any]:
        """Return the items of an array of tables, such as `[[case]]`."""
        values = self._values[key] if key in self else ()
        if not isinstance(values, list | tuple):
            self.refuse(f"each {key} starts with [[{key}]], in two pairs of brackets.")
        return values

    def file_name(self, key: str, name: object) -> str:
        """Validate a relative file name that was found under `key`."""
        cleaned = name.removeprefix("./") if isinstance(name, str) else name
        if problem := name_fault(cleaned, inside="exercise", never="read"):
            self.refuse(f"the name {text.shorten(repr(name), 80)} in `{key}` {problem}.")
        return str(cleaned)

    def file_names(self, key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.file_name(key, name) for name in self.texts(key, '["main.py"]')))

    def files(self, key: str) -> dict[str, str]:
        """Return a table that maps file names to their text."""
        values = self._values[key] if key in self else {}
        if not isinstance(values, Mapping) or len(values) > _MAX_ITEMS:
            self._wrong(key, f"a table of up to {_MAX_ITEMS} file names", '{ "data.txt" = "its text" }')
        for name, value in values.items():
            if not isinstance(value, str):
                self.refuse(
                    f"`{key}` must map file names to text. A name with a dot needs quotes of its own: "
                    f'{key} = {{ "{text.shorten(str(name), 40)}.txt" = "its text" }}.'
                )
        return {self.file_name(key, name): self._clean(key, values[name], MAX_TEXT) for name in values}


def _kind(value: object) -> str:
    """Name a value's type in a teacher's words."""
    if isinstance(value, list | tuple):
        odd = [item for item in value if not isinstance(item, str)]
        return f"a list that holds {_kind(odd[0])}" if odd and type(odd[0]) is not list else "a list"
    kinds = {bool: "true or false", int: "a number", float: "a number", str: "text", dict: "a table"}
    return kinds.get(type(value), type(value).__name__)
