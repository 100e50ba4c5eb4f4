"""Compares two values by the way they are written. They came out of a cell, so nothing evaluates them."""

import re
from typing import NamedTuple

_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|.""", re.DOTALL)
_KINDS = {"[": "list", "(": "tuple", "{": "set", "'": "text", '"': "text"}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Written(NamedTuple):
    """`items` are those of a list, tuple or set. `bare` is the value without its quotes."""

    kind: str
    items: tuple[str, ...]
    bare: str


def read(shown: str | None) -> Written | None:
    if not shown or "…" in shown:
        return None
    if shown == "set()":
        return Written("set", (), shown)
    kind = _KINDS.get(shown[0], "")
    if kind == "text":
        return Written(
            kind, (), re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), shown[1:-1])
        )
    if not kind:
        kind = (
            "number" if _NUMBER.fullmatch(shown) else "truth value" if shown in ("True", "False") else "value"
        )
        return Written(kind, (), shown)
    items, depth = [""], 0
    for piece in _PIECE.findall(shown[1:-1]):
        depth += (piece in ("[", "(", "{")) - (piece in ("]", ")", "}"))
        if piece == "," and not depth:
            items.append("")
        else:
            items[-1] += piece
            kind = "dictionary" if piece == ":" and not depth else kind
    return Written(kind if shown != "{}" else "dictionary", tuple(filter(None, map(str.strip, items))), shown)


def named(value: Written) -> str:
    return value.kind if value.kind == "text" else f"a {value.kind}"
