"""Compiles edited copies of a file quickly, by recompiling only the piece that an edit touches."""

from __future__ import annotations
import __future__

import ast
import bisect
import re
from types import CodeType

from .editing import EditableSource, Function, Patch

# A bare `except` would also catch the OverrunError that stops an endless candidate.
_BARE_EXCEPT = re.compile(r"^(\s*except)\s*:", re.MULTILINE)
_MAX_CACHED = 3000


class PieceCompiler:
    """Splits a file into pieces: each top-level definition, and the statements between them.

    With `apart`, every top-level statement is a piece, so that one can fail and the next still run.
    """

    def __init__(self, source: EditableSource, path: str, *, apart: bool) -> None:
        self._text, self._path = source.text, path
        self._flags = __future__.annotations.compiler_flag if "__future__" in source.text else 0
        self._cache: dict[tuple[int, str], CodeType | None] = {}
        self._lines = [1]
        for earlier, statement in zip(source.root.body, source.root.body[1:], strict=False):
            line = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
            defines = any(isinstance(one, Function | ast.ClassDef) for one in (earlier, statement))
            if (apart or defines) and line > (earlier.end_lineno or 0):
                self._lines.append(line)
        self._starts = [*map(source.line_start, self._lines), len(source.text) + 1]
        self._unedited = [self._compile(number, []) for number in range(len(self._lines))]

    def with_patches(self, patches: list[Patch]) -> list[CodeType | None]:
        """The code of each piece after the patches. None for a piece that no longer compiles."""
        touched: dict[int, list[Patch]] = {}
        for patch in patches:
            touched.setdefault(bisect.bisect_right(self._starts, patch[0]) - 1, []).append(patch)
        codes = list(self._unedited)
        for number, own in touched.items():
            codes[number] = self._compile(number, own)
        return codes

    def _compile(self, number: int, patches: list[Patch]) -> CodeType | None:
        at, parts = self._starts[number], []
        for start, end, new in patches:
            parts += [self._text[at:start], new]
            at = end
        text = "".join([*parts, self._text[at : self._starts[number + 1]]])
        if (key := (number, text)) not in self._cache:
            if len(self._cache) > _MAX_CACHED:
                self._cache.clear()
            padded = "\n" * (self._lines[number] - 1) + text
            if "except" in text:
                padded = _BARE_EXCEPT.sub(r"\1 Exception:", padded)
            try:
                self._cache[key] = compile(padded, self._path, "exec", self._flags, dont_inherit=True)
            except (SyntaxError, ValueError, RecursionError):
                self._cache[key] = None
        return self._cache[key]
