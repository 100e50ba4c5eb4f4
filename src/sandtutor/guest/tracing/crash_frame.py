"""One frame of a traceback, matched with its source: the node that was running, its variables, its caller."""

from __future__ import annotations

from itertools import islice
from opcode import opname
from types import CodeType, FunctionType, MethodType, TracebackType

from ..original_builtins import BUILTINS
from ..places import Places
from ..syntax_tree.nodes import COMPREHENSIONS, FUNCTIONS, kind
from .classes import ABSENT, inherited, names_in
from .parsing import ParsedFile
from .safe_eval import SafeEvaluator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_MAX_FILES = 2
_MAX_OFFSET = 100_000  # Positions can only be read from the start of the code.
_INSTRUCTIONS = tuple(opname)


class ParsedFiles:
    """What the frames of one snapshot share: the few files parsed for it, and one evaluator's budget."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.evaluator = SafeEvaluator()
        self._parsed: dict[str, ParsedFile] = {}

    def of(self, code: CodeType, line: int) -> ParsedFile | None:
        """The learner's file that `code` is from. None for a library's, or past the limit on files."""
        path = code.co_filename
        file = type(path) is str and self.places.relative(path)
        if file and file not in self._parsed and len(self._parsed) < _MAX_FILES:
            self._parsed[file] = ParsedFile(path, file, line)
        return self._parsed.get(file) if file else None

    def definition(self, value: Any) -> tuple[ParsedFile, Any] | None:
        """The file and `def` node of a learner's function or method, or of a class's `__init__`."""
        if type(value) is type:
            value = inherited(value, "__init__")
        elif type(value) is MethodType:
            value = value.__func__
        if type(value) is not FunctionType:
            return None
        line = value.__code__.co_firstlineno
        if tree := self.of(value.__code__, line):
            for node in tree.nodes:
                if kind(node) == "FunctionDef" and [*node.decorator_list, node][0].lineno == line:
                    return tree, node
        return None


class CrashFrame:
    """A frame of the learner's code that an exception passed through.

    `entries` are the traceback's entries from this frame outwards. Raises LookupError if the node that was
    running cannot be found.
    """

    def __init__(self, entries: list[TracebackType], files: ParsedFiles) -> None:
        self.files = files
        self._outer = entries[1:]
        frame, offset = entries[0].tb_frame, entries[0].tb_lasti
        self._frame, self.code = frame, frame.f_code
        tree = files.of(self.code, entries[0].tb_lineno) if 0 <= offset < _MAX_OFFSET else None
        node = tree and tree.node_at(next(islice(self.code.co_positions(), offset // 2, None)))
        if not tree or not node:
            raise LookupError
        self.tree, self.node = tree, node
        while offset and _INSTRUCTIONS[self.code.co_code[offset]] == "CACHE":
            offset -= 2
        self.instruction = _INSTRUCTIONS[self.code.co_code[offset]]
        self.locals, self.globals = names_in(frame.f_locals), names_in(frame.f_globals)
        self.builtins = names_in(frame.f_builtins)

    def caller(self) -> CrashFrame | None:
        """The frame that called this one, if that is the learner's too and no library came between."""
        is_direct = self._outer and getattr(self._outer[0].tb_next, "tb_frame", None) is self._frame
        try:
            return CrashFrame(self._outer, self.files) if is_direct else None
        except LookupError:
            return None

    def evaluate(self, node: Any) -> Any:
        """The value of an expression in this frame, or ABSENT if it cannot be found safely."""
        return self.files.evaluator.value(node, self._look_up)

    def _look_up(self, node: Any) -> Any:
        name = node.id
        if self._is_unavailable(node):
            return ABSENT
        is_local = name in (*self.code.co_varnames, *self.code.co_cellvars, *self.code.co_freevars)
        for names in (self.locals,) if is_local else (self.locals, self.globals, self.builtins):
            if name in names:
                return names[name]
        return ABSENT

    def _is_unavailable(self, node: Any) -> bool:
        """Whether the name belongs to a lambda or comprehension whose variables we cannot see.

        Since Python 3.12 a comprehension has no frame, and an exception restores what its names held before
        it.
        """
        has_frame = self.code.co_name.endswith(("comp>", "genexpr>"))
        owner = getattr(self.tree.scopes.of[node].owner(node.id), "node", None)
        running = [self.node, *self.tree.ancestors(self.node)]
        for outer in self.tree.ancestors(node):
            if isinstance(outer, FUNCTIONS):
                return kind(outer) == "Lambda" and (outer not in running or self.code.co_name != "<lambda>")
            if isinstance(outer, COMPREHENSIONS) and outer is owner and not (has_frame and outer in running):
                return True
        return False
