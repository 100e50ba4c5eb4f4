"""Flattens a call's value into a list of strings, called words, that the host can safely parse and compare.

`[1, "a"]` becomes `["list", "2", "int", "0x1", "str", "a"]`. sandtutor.judge.values reads it back.
"""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..bridge.copies import PLAIN_BASES

MAX_CHARACTERS = 200_000
MAX_DEPTH = 50


def flatten(value: object) -> list[str]:
    """Return two words for each value: its kind and its text. A collection's text is its length.

    The collection's items follow it. Anything too large, too deep or of an unknown type has the kind `other`.
    """
    words: list[str] = []
    room = MAX_CHARACTERS
    pending = [(value, 0)]
    while pending:
        value, depth = pending.pop()
        kind, text, items = _describe(_simplify(value)) if depth < MAX_DEPTH else ("other", "...", [])
        room -= len(text) + 4
        if room < 0:
            return [*words, "other", text[:200] + "..."]
        words += [kind, text]
        pending += [(item, depth + 1) for item in reversed(items[:MAX_CHARACTERS])]
    return words


def _simplify(value: Any) -> Any:
    """Convert numpy values, Decimal, Fraction and subclasses of built-in types to the plain value."""
    kind = type(value)
    if kind.__module__ == "numpy" and hasattr(value, "tolist"):
        return value.tolist()
    if kind in (Decimal, Fraction):
        return int(value) if value == value and abs(value) < 10**99 and value == int(value) else float(value)
    if kind is type({}.keys()):
        return set(value)
    if kind is not bool:
        for base, plain in PLAIN_BASES.items():
            if issubclass(kind, base):
                return plain(value)  # This drops any `__eq__` of the subclass.
    return value


def _describe(value: Any) -> tuple[str, str, list[Any]]:
    """Return a value's kind, its text, and the items in it."""
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return kind.__name__, str(len(value)), list(value)
    if kind is dict:
        return "dict", str(len(value)), [part for pair in value.items() for part in pair]
    if kind in (bytes, bytearray):
        return "bytes", value.hex(), []
    if kind is int:
        return "int", hex(value), []
    if value is None or kind in (str, bool, float, complex):
        return kind.__name__, str(value), []
    try:
        return "other", repr(value)[:500], []
    except Exception:
        return "other", f"<{kind.__name__} object>", []
