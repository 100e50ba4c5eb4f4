"""Reads the `repr` of a value far enough to tell its type and items.

It came from a cell, so it is never evaluated.
"""

import re
from typing import NamedTuple

from sandtutor.lazy_regex import lazy_regex

_PIECE = lazy_regex(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.""", re.DOTALL)
_KINDS = {"[": "list", "(": "tuple", "{": "set", "'": "text", '"': "text"}
_NUMBER = lazy_regex(r"-?\d+(\.\d+)?")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class ShownValue(NamedTuple):
    """A parsed `repr`. `items` are those of a collection, and `text` is the value without any quotes."""

    kind: str
    items: tuple[str, ...]
    text: str


def read(shown: str | None) -> ShownValue | None:
    """Parse a `repr`. None if there is none, or if it was cut short."""
    if not shown or "…" in shown:
        return None
    if shown == "set()":
        return ShownValue("set", (), shown)
    kind = "dictionary" if shown == "{}" else _KINDS.get(shown[0], "")
    if kind == "text":
        unescaped = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), shown[1:-1])
        return ShownValue(kind, (), unescaped)
    if shown in ("True", "False"):
        return ShownValue("truth value", (), shown)
    if not kind:
        return ShownValue("number" if _NUMBER.fullmatch(shown) else "value", (), shown)
    items, depth = [""], 0
    for piece in _PIECE.findall(shown[1:-1]):
        depth += (piece in ("[", "(", "{")) - (piece in ("]", ")", "}"))
        if piece == "," and not depth:
            items.append("")
        else:
            items[-1] += piece
            kind = "dictionary" if piece == ":" and not depth else kind
    return ShownValue(kind, tuple(filter(None, map(str.strip, items))), shown)


def named(value: ShownValue) -> str:
    """Its kind as it stands in a sentence: "a list", "a number" or "text"."""
    return value.kind if value.kind == "text" else f"a {value.kind}"
