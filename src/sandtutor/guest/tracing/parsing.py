"""Parses a learner's file after an exception, cheaply and with no effect that their program could see."""

from __future__ import annotations

import os
from _ast import PyCF_ONLY_AST
from _warnings import filters as _first_filters
from os import O_RDONLY, close, read
from os import open as open_file
from sys import modules

from ..original_builtins import BUILTINS
from ..syntax_tree.tree import SyntaxTree
from .classes import attributes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS
_NON_BLOCKING: int = getattr(os, "O_NONBLOCK", 0)  # Hosts import this module too, on Windows as well.

_MAX_PARSED = 16_000  # Bytes. Parsing and walking cost a millisecond or two for each thousand.
_MAX_READ = 2 << 20
_MAX_BLOCK_LINES = 200
_IGNORE = ("ignore", None, Warning, None, 0)


class ParsedFile(SyntaxTree):
    """A learner's file, read from the work folder after an exception on `line`.

    Of a long file, only the top-level statement around that line is parsed, and `is_whole` is false.
    """

    def __init__(self, path: str, file: str, line: int) -> None:
        data = _read(path)
        self.is_whole = len(data) <= _MAX_PARSED
        if not self.is_whole:
            data = _top_level_statement(data.split(b"\n", line + _MAX_BLOCK_LINES), line)
        super().__init__(file, _parse(data), data.decode(errors="replace"))

    def excerpt(self, node: Any) -> str:
        """The start of the node's source text, on one line."""
        return " ".join(line[:400].strip() for line in self.text_of(node).split("\n")[:10])


def _read(path: str) -> bytes:
    handle = open_file(path, O_RDONLY | _NON_BLOCKING)  # The program may have put a pipe in its place.
    try:
        start = read(handle, _MAX_PARSED + 1)
        return start + read(handle, _MAX_READ) if len(start) > _MAX_PARSED else start
    finally:
        close(handle)


def _top_level_statement(lines: list[bytes], line: int) -> bytes:
    """The statement around `line`, padded with blank lines so that it keeps its line numbers."""

    def starts_statement(number: int) -> bool:
        text = lines[number]
        is_continuation = text.startswith((b"else:", b"elif ", b"except:", b"except ", b"finally:"))
        return text[:1] not in b" \t#)]}" and not is_continuation

    first = next(filter(starts_statement, range(line - 1, max(line - _MAX_BLOCK_LINES, -1), -1)), line - 1)
    end = next(filter(starts_statement, range(line, len(lines))), len(lines))
    block = b"\n".join(lines[first : min(end, line + _MAX_BLOCK_LINES)])
    return b"\n" * first + block if len(block) <= _MAX_PARSED else b""


def _parse(data: bytes) -> Any:
    """Parse without printing a warning that was already printed when the file was compiled.

    `warnings.catch_warnings` would not do: it makes Python forget which warnings it has shown.
    """
    lists: list[Any] = [_first_filters, attributes(modules.get("warnings")).get("filters")]
    lists = [filters for filters in lists if type(filters) is list]
    for filters in lists:
        filters.insert(0, _IGNORE)
    try:
        return compile(data, "<traced>", "exec", PyCF_ONLY_AST, dont_inherit=True)
    finally:
        for filters in lists:
            del filters[0]
