"""A line of the learner's that an exception passed through: its node, its names, and who called it."""

from __future__ import annotations

from itertools import islice
from opcode import opname
from types import CodeType, FunctionType, MethodType, TracebackType

from ..original_builtins import BUILTINS
from ..places import Places
from .classes import ABSENT, inherited, names_in
from .safe_eval import SafeEvaluator
from .source import COMPREHENSIONS, FUNCTIONS, Source, kind, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_MAX_FILES = 2
_MAX_OFFSET = 100_000  # Positions can only be read from the start of the code.
_INSTRUCTIONS = tuple(opname)


class Files:
    def __init__(self, places: Places) -> None:
        self.places = places
        self.peeker = SafeEvaluator()
        self._read: dict[str, Source] = {}

    def of(self, code: CodeType, line: int) -> Source | None:
        path = code.co_filename
        file = type(path) is str and self.places.relative(path)
        if file and file not in self._read and len(self._read) < _MAX_FILES:
            self._read[file] = Source(path, file, line)
        return self._read.get(file) if file else None

    def definition(self, value: Any) -> tuple[Source, Any] | None:
        """The `def` of one of the learner's functions or methods, or of a class's `__init__`."""
        if type(value) is type:
            value = inherited(value, "__init__")
        elif type(value) is MethodType:
            value = value.__func__
        if type(value) is not FunctionType:
            return None
        line = value.__code__.co_firstlineno
        if source := self.of(value.__code__, line):
            for node in source.nodes:
                if kind(node) == "FunctionDef" and [*node.decorator_list, node][0].lineno == line:
                    return source, node
        return None


class CrashSite:
    """`entries` are the traceback's from this one outwards. Raises LookupError if no node is found."""

    def __init__(self, entries: list[TracebackType], files: Files) -> None:
        self.files = files
        self._outer = entries[1:]
        frame, offset = entries[0].tb_frame, entries[0].tb_lasti
        self._frame, self.code = frame, frame.f_code
        source = files.of(self.code, entries[0].tb_lineno) if 0 <= offset < _MAX_OFFSET else None
        node = source and source.at(next(islice(self.code.co_positions(), offset // 2, None)))
        if not source or not node:
            raise LookupError
        self.source, self.node = source, node
        while offset and _INSTRUCTIONS[self.code.co_code[offset]] == "CACHE":
            offset -= 2
        self.instruction = _INSTRUCTIONS[self.code.co_code[offset]]
        self.locals, self.globals = names_in(frame.f_locals), names_in(frame.f_globals)
        self.builtins = names_in(frame.f_builtins)

    def caller(self) -> CrashSite | None:
        """Only if nothing but the learner's own line made the call."""
        is_direct = self._outer and getattr(self._outer[0].tb_next, "tb_frame", None) is self._frame
        try:
            return CrashSite(self._outer, self.files) if is_direct else None
        except LookupError:
            return None

    def peek(self, node: Any) -> Any:
        return self.files.peeker.value(node, self._look_up)

    def _look_up(self, node: Any) -> Any:
        name = node.id
        if self._is_out_of_reach(node):
            return ABSENT
        is_own = name in (*self.code.co_varnames, *self.code.co_cellvars, *self.code.co_freevars)
        for names in (self.locals,) if is_own else (self.locals, self.globals, self.builtins):
            if name in names:
                return names[name]
        return ABSENT

    def _is_out_of_reach(self, node: Any) -> bool:
        """Since 3.12 a comprehension has no frame, and an exception puts back what its names held before."""
        has_frame = self.code.co_name.endswith(("comp>", "genexpr>"))
        holders = [self.node, *self.source.around(self.node)]
        for outer in self.source.around(node):
            if kind(outer) in FUNCTIONS:
                return kind(outer) == "Lambda" and (outer not in holders or self.code.co_name != "<lambda>")
            if kind(outer) in COMPREHENSIONS and not (has_frame and outer in holders):
                targets = [name for part in outer.generators for name in within(part.target)]
                if any(getattr(name, "id", "") == node.id for name in targets):
                    return True
        return False
