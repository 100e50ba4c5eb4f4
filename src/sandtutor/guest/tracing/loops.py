"""Traces a loop from one iteration to the next, to explain why it never ends or why it skips items."""

from __future__ import annotations

import _ast as ast
from sys import modules
from types import FrameType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import FUNCTIONS, LOOPS, children, kind, last_name, walk
from .classes import ABSENT, attributes, is_one_of
from .safe_repr import show

__builtins__ = BUILTINS

_CLOSELY_TRACED_ITERATIONS = 300  # After these, variables are compared only at every hundredth.
_FIRST_COMPARED_ITERATION = 10  # Most loops have ended by then, and so cost nothing.
_MAX_NAMES = 6
_MAX_STATE = 16
_MAX_SHOWN = 400  # Characters. A longer value is cut short, so we cannot tell that it did not change.
_LAZY = ("enumerate", "reversed", "zip", "range", "len", "iter")
_PURE = ("len", "abs", "int", "float", "str", "sum", "min", "max", "round")
_PURE_IN_BODY = (
    *_PURE,
    "print",
    "range",
    "list",
    "tuple",
    "sorted",
    "divmod",
    "ord",
    "chr",
    "bool",
    "all",
    "any",
)
_PLAIN = (int, float, bool, str, list, tuple, dict, set, range, type(None))
_CHANGING_METHODS = (
    "append",
    "extend",
    "insert",
    "pop",
    "remove",
    "clear",
    "add",
    "discard",
    "update",
    "popitem",
)


class LoopSyntax:
    """What the source says about one loop.

    `names` are the variables that a `for` iterates over, or that a `while` tests in order to end. `updates`
    are the lines in the loop that set or change one of them. `state` are all of the variables that decide
    what a turn of a `while` does, or none if something else can, such as input or a clock.
    """

    def __init__(self, loop: ast.For | ast.While) -> None:
        self.line = loop.lineno
        self.body_line = loop.body[0].lineno
        self.last_line = loop.body[-1].end_lineno or loop.lineno
        self.is_for = isinstance(loop, ast.For)
        parts = _iterated(loop.iter) if isinstance(loop, ast.For) else [loop.test, *_exit_conditions(loop)]
        found = (_dotted(node) for part in parts for node in _outermost_names(part))
        self.names = list(dict.fromkeys(found))[:_MAX_NAMES]
        self.is_unpredictable = any(_is_unpredictable_call(node) for part in parts for node in walk(part))
        changes = _changes(loop)
        self.updates = sorted({line for name, line in changes if name in self.names})[:_MAX_NAMES]
        self.changing = {name for name, _ in changes}
        self.state = _state(loop) if isinstance(loop, ast.While) else []


def by_line(source: bytes) -> dict[int, LoopSyntax]:
    """The loops of a file, by their first line."""
    tree = compile(source, "", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    return {node.lineno: LoopSyntax(node) for node in walk(tree) if isinstance(node, ast.For | ast.While)}


class LoopRun:
    """One execution of a loop, from the first time that its header runs until the loop is left."""

    def __init__(self, syntax: LoopSyntax, file: str, frame: FrameType) -> None:
        self.syntax = syntax
        self.file = file
        self.function = frame.f_code.co_name[:100]
        self.visits = self._compared_at = 1
        self.entered = syntax.body_line == syntax.line
        self.resized = ""
        self._frame = frame
        values = {name: _look_up(frame, name) for name in syntax.names}
        self._values = {name: value for name, value in values.items() if _is_data(value)}
        self._sizes = {name: _size(value) for name, value in self._values.items()}
        self.first = {name: show(value, _MAX_SHOWN) for name, value in self._values.items()}
        self._last = dict(self.first)
        self._changed: set[str] = set()
        self._states: set[tuple[str, ...]] = set()
        self._repeated: dict[str, str] = {}

    def visit(self) -> None:
        """Note what has changed, now that the loop's header runs again."""
        self.visits += 1
        if self.syntax.is_for:
            for name, value in self._values.items():
                if _size(value) != self._sizes[name]:
                    self.resized = name
        elif self.visits <= _CLOSELY_TRACED_ITERATIONS or self.visits % 100 == 1:
            self._compared_at = self.visits
            for name in self.syntax.names:
                if _is_data(value := _look_up(self._frame, name)):
                    self._last[name] = show(value, _MAX_SHOWN)
                    if self.first.setdefault(name, self._last[name]) != self._last[name]:
                        self._changed.add(name)
            if self.visits >= _FIRST_COMPARED_ITERATION and self.syntax.state and not self._repeated:
                self._compare_state()

    def _compare_state(self) -> None:
        """Note if the loop is in a state that it was in before. It can then never end."""
        values = {name: _look_up(self._frame, name) for name in self.syntax.state}
        if not all(is_one_of(type(value), *_PLAIN) or self._is_unset(name) for name, value in values.items()):
            return
        shown = {name: show(value, _MAX_SHOWN) for name, value in values.items() if value is not ABSENT}
        state = tuple(f"{name}={text}" for name, text in shown.items())
        if any("…" in text or "<" in text for text in state):
            return  # Two values that are not shown in full may differ.
        if state in self._states and not _has_threads():
            self._repeated = {name: text for name, text in shown.items() if name in self.syntax.changing}
        self._states.add(state)

    def _is_unset(self, name: str) -> bool:
        return "." not in name and _look_up(self._frame, name) is ABSENT

    def report(self) -> dict[str, object]:
        """The fields of an `execution.traces.OpenLoop`."""
        last = self._last
        same = [name for name in last if name not in self._changed and "…" not in last[name]]
        same = [] if self.syntax.is_for else [name for name in same if not last[name].startswith("<")]
        return {
            "file": self.file,
            "line": self.syntax.line,
            "turns": (self.visits if self.syntax.is_for else self._compared_at) - 1,
            "unchanged": {name: last[name] for name in same},
            "changed": {name: [self.first[name], last[name]] for name in last if name in self._changed},
            "stuck": bool(same) and len(same) == len(last) and not self.syntax.is_unpredictable,
            "grows": self.resized,
            "repeated": self._repeated,
            "updates": self.syntax.updates,
        }


def _exit_conditions(loop: ast.While) -> list[ast.expr]:
    """The conditions in the loop that lead straight to a `break` or a `return`."""
    own = {node for statement in loop.body for node in walk(statement, LOOPS)}
    branches = (node for node in walk(loop) if isinstance(node, ast.If))
    return [
        branch.test
        for branch in branches
        if any(
            isinstance(line, ast.Return) or (isinstance(line, ast.Break) and line in own)
            for line in (*branch.body, *branch.orelse)
        )
    ]


def _changes(loop: ast.For | ast.While) -> list[tuple[str, int]]:
    """Each variable that the loop sets or changes in place, with the line."""
    found = []
    for node in walk(loop):
        if kind(getattr(node, "ctx", None)) in ("Store", "Del"):
            target = node
            while isinstance(target, ast.Subscript):
                target = target.value
            found.append((_dotted(target), node.lineno))
        elif isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS:
            found.append((_dotted(node.value), node.lineno))
    return found


def _state(loop: ast.While) -> list[str]:
    """The variables that decide what a turn does. Empty if a turn can depend on anything else.

    A variable that is only counted up, printed or returned decides nothing, and would hide a repeat.
    """
    nodes = walk(loop)
    if any(isinstance(node, (*FUNCTIONS, ast.Await, ast.Yield, ast.YieldFrom, ast.With)) for node in nodes):
        return []
    if any(isinstance(node, ast.Call) and not _is_pure(node.func) for node in nodes):
        return []
    names = []
    for statement in (node for node in nodes if isinstance(node, ast.stmt | ast.match_case)):
        match statement:
            case ast.Return() | ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
                continue
            case ast.AugAssign(target=ast.Name(), value=value):
                parts = [value]
            case ast.Assign(
                targets=[ast.Name(id=target)], value=ast.BinOp(left=ast.Name(id=old), right=value)
            ) if old == target:
                parts = [value]
            case _:
                parts = [
                    part for part in children(statement) if not isinstance(part, ast.stmt | ast.match_case)
                ]
        names += [_dotted(node) for part in parts for node in _outermost_names(part)]
    state = [name for name in dict.fromkeys(names) if name.partition(".")[0] != "math"]
    return state if len(state) <= _MAX_STATE else []


def _is_pure(function: ast.expr) -> bool:
    """Whether calling this depends only on the values that it is given, if those are plain data."""
    if isinstance(function, ast.Attribute):
        return last_name(function.value) == "math" or any(hasattr(one, function.attr) for one in _PLAIN)
    return last_name(function) in _PURE_IN_BODY


def _has_threads() -> bool:
    return bool(getattr(modules.get("threading"), "active_count", int)() > 1)


def _iterated(node: ast.expr) -> list[ast.expr]:
    """The variables that a `for` over `node` iterates over directly, and not as a slice or other copy."""
    match node:
        case ast.Call(func=ast.Name(id=name)) if name in _LAZY:
            return [part for argument in node.args for part in _iterated(argument)]
        case ast.Call(func=ast.Attribute(attr="items" | "keys" | "values", value=owner)):
            return _iterated(owner)
        case ast.BinOp(right=ast.Constant()):
            return _iterated(node.left)
    return [node] if _dotted(node) else []


def _outermost_names(root: ast.AST) -> list[ast.AST]:
    """The variables that an expression reads, with `a.b` as one, and without called functions."""
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        if _dotted(node):
            found.append(node)
        elif isinstance(node, ast.Call):
            pending += [*node.args[::-1], *children(node.func)]
        else:
            pending += children(node)[::-1]
    return found


def _is_unpredictable_call(node: ast.AST) -> bool:
    """Whether this call could end a loop in which no variable changes, as a clock could."""
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name not in _PURE
        case ast.Call(func=ast.Attribute(attr=name)):
            return not (hasattr(str, name) or hasattr(dict, name))
    return False


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}"[:100]
    return node.id[:100] if isinstance(node, ast.Name) else ""


def _look_up(frame: FrameType, dotted: str) -> object:
    name, _, attribute = dotted.partition(".")
    value = frame.f_locals.get(name, frame.f_globals.get(name, ABSENT))
    return attributes(value).get(attribute, ABSENT) if attribute else value


def _is_data(value: object) -> bool:
    return value is not ABSENT and not callable(value)


def _size(value: object) -> int | None:
    return len(value) if type(value) in (list, dict, set) else None  # type: ignore[arg-type]
