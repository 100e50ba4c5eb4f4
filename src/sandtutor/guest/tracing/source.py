"""One of the learner's files as a tree. Nodes go by the names of their classes, which cannot be patched."""

from __future__ import annotations

import os
from _ast import AST, PyCF_ONLY_AST, stmt
from _warnings import filters as _first_filters
from os import O_RDONLY, close, read
from os import open as open_file
from sys import modules

from ..original_builtins import BUILTINS
from .classes import attributes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

__builtins__ = BUILTINS
_NO_WAITING: int = getattr(os, "O_NONBLOCK", 0)  # Hosts import this module too, on Windows as well.

FUNCTIONS = ("FunctionDef", "AsyncFunctionDef", "Lambda")
COMPREHENSIONS = ("ListComp", "SetComp", "DictComp", "GeneratorExp")
LOOPS = ("For", "AsyncFor", "While")
_MAX_PARSED = 16_000  # Bytes. Parsing and walking cost a millisecond or two for each thousand.
_MAX_READ = 2 << 20
_MAX_BLOCK_LINES = 200
_IGNORE = ("ignore", None, Warning, None, 0)


def kind(node: object) -> str:
    return type(node).__name__


def span(node: Any) -> tuple[int, int, int, int]:
    """In the order of `co_positions`."""
    return node.lineno, node.end_lineno, node.col_offset, node.end_col_offset


def children(node: Any) -> Iterator[Any]:
    for field, value in vars(node).items():
        if type(value) is list:
            if field != "ops":
                yield from (item for item in value if isinstance(item, AST))
        elif isinstance(value, AST) and field != "ctx" and field != "op":
            yield value


def within(node: Any) -> list[Any]:
    """The node and all that it holds, outermost first."""
    found = [node]
    for item in found:
        found += children(item)
    return found


def last_name(node: Any) -> str:
    """`sort` for both `sort` and `marks.sort`."""
    return str(node.id if kind(node) == "Name" else node.attr if kind(node) == "Attribute" else "")


def bound_name(node: Any) -> str:
    """The name that this node gives a value to, with a dot in front if it is an attribute."""
    what = kind(node)
    if what == "Attribute":
        return f".{node.attr}" if kind(node.ctx) == "Store" else ""
    if what == "Name":
        return str(node.id) if kind(node.ctx) != "Load" else ""
    if what == "arg":
        return str(node.arg)
    if what == "alias":
        return str(node.asname or node.name.partition(".")[0])
    return getattr(node, "name", None) or ""


class Source:
    """Of a long file, only the top-level statement around `line` is read, and `is_whole` is false."""

    def __init__(self, path: str, file: str, line: int) -> None:
        self.file = file
        data = _read(path)
        self.is_whole = len(data) <= _MAX_PARSED
        self._lines = data.split(b"\n", -1 if self.is_whole else line + _MAX_BLOCK_LINES)
        self.nodes: list[Any] = [_parse(data if self.is_whole else _block(self._lines, line))]
        self._parents: dict[Any, Any] = {}
        self.bindings: dict[str, list[Any]] = {}
        for node in self.nodes:
            if name := bound_name(node):
                self.bindings.setdefault(name, []).append(node)
            for child in children(node):
                self._parents[child] = node
                self.nodes.append(child)

    def parent(self, node: Any) -> Any:
        return self._parents.get(node)

    def around(self, node: Any) -> Iterator[Any]:
        while node := self._parents.get(node):
            yield node

    def statement(self, node: Any) -> Any:
        return next(item for item in (node, *self.around(node)) if _is_statement(item))

    def scope(self, node: Any) -> Any:
        return next(item for item in self.around(node) if kind(item) in (*FUNCTIONS, "ClassDef", "Module"))

    def loops(self, node: Any) -> list[Any]:
        """The loops of its own function that `node` is in, innermost first."""
        scope = self.scope(node)
        return [item for item in self.around(node) if kind(item) in LOOPS and self.scope(item) is scope]

    def text(self, node: Any) -> str:
        first, last, start, end = span(node)
        lines = self._lines[first - 1 : min(last, first + 9)]
        if last <= first + 9:
            lines[-1] = lines[-1][:end]  # Columns count the bytes of UTF-8.
        lines[0] = lines[0][start:]
        return " ".join(line[:400].decode(errors="replace").strip() for line in lines)

    def at(self, position: tuple[int | None, ...]) -> Any:
        """The innermost node with this span. That of a method on a later line starts at its name."""
        ending = [
            node
            for node in self.nodes
            if getattr(node, "end_lineno", 0) == position[1] and node.end_col_offset == position[3]
        ]
        exact = [node for node in ending if span(node) == position]
        dotted = [node for node in ending if kind(getattr(node, "func", node)) == "Attribute"]
        return (exact or dotted or [None])[-1]


def _is_statement(node: Any) -> bool:
    return kind(node) == "Module" or isinstance(node, stmt)


def _read(path: str) -> bytes:
    handle = open_file(path, O_RDONLY | _NO_WAITING)  # The program may have put anything in its place.
    try:
        start = read(handle, _MAX_PARSED + 1)
        return start + read(handle, _MAX_READ) if len(start) > _MAX_PARSED else start
    finally:
        close(handle)


def _block(lines: list[bytes], line: int) -> bytes:
    def starts_one(number: int) -> bool:
        text = lines[number]
        goes_on = text.startswith((b"else:", b"elif ", b"except:", b"except ", b"finally:"))
        return text[:1] not in b" \t#)]}" and not goes_on

    first = next(filter(starts_one, range(line - 1, max(line - _MAX_BLOCK_LINES, -1), -1)), line - 1)
    end = next(filter(starts_one, range(line, len(lines))), len(lines))
    block = b"\n".join(lines[first : min(end, line + _MAX_BLOCK_LINES)])
    return b"\n" * first + block if len(block) <= _MAX_PARSED else b""


def _parse(data: bytes) -> Any:
    """No warning may be printed twice, and `catch_warnings` makes Python forget those it has shown."""
    lists: list[Any] = [_first_filters, attributes(modules.get("warnings")).get("filters")]
    lists = [filters for filters in lists if type(filters) is list]
    for filters in lists:
        filters.insert(0, _IGNORE)
    try:
        return compile(data, "<watched>", "exec", PyCF_ONLY_AST, dont_inherit=True)
    finally:
        for filters in lists:
            del filters[0]
