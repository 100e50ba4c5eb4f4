"""Follows a loop from turn to turn: what it goes over, and what its ending depends on."""

from __future__ import annotations

import _ast as ast
from types import FrameType

from ..original_builtins import BUILTINS
from .safe_repr import attributes, show
from .source import children, within

__builtins__ = BUILTINS

_CLOSELY_WATCHED_TURNS = 300
_MAX_NAMES = 6
_WHOLE = 400  # Characters. Of a longer value nobody can say that it did not change.
_LAZY = ("enumerate", "reversed", "zip", "range", "len", "iter")
_ABSENT = object()


class Shape:
    """`names` are what a `for` goes over, or what a `while` and the ways out of it look at."""

    def __init__(self, loop: ast.For | ast.While) -> None:
        self.line = loop.lineno
        self.body_line = loop.body[0].lineno
        self.last_line = loop.body[-1].end_lineno or loop.lineno
        self.is_for = isinstance(loop, ast.For)
        parts = _gone_over(loop.iter) if isinstance(loop, ast.For) else [loop.test, *_guards(loop)]
        found = (_dotted(node) for part in parts for node in _outermost_names(part))
        self.names = list(dict.fromkeys(found))[:_MAX_NAMES]
        self.calls_out = any(_calls_out(node) for part in parts for node in within(part))


def shapes(source: bytes) -> dict[int, Shape]:
    tree = compile(source, "", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    return {node.lineno: Shape(node) for node in within(tree) if isinstance(node, ast.For | ast.While)}


class LoopRun:
    """One pass through a loop, from the first visit to its head until it is left."""

    def __init__(self, shape: Shape, file: str, frame: FrameType) -> None:
        self.shape = shape
        self.file = file
        self.function = frame.f_code.co_name[:100]
        self.visits = 1
        self.entered = shape.body_line == shape.line
        self.resized = ""
        self._frame = frame
        values = {name: _look_up(frame, name) for name in shape.names}
        self._values = {name: value for name, value in values.items() if _is_data(value)}
        self._sizes = {name: _size(value) for name, value in self._values.items()}
        self.first = {name: show(value, _WHOLE) for name, value in self._values.items()}
        self._last = dict(self.first)
        self._changed: set[str] = set()

    def visit(self) -> None:
        self.visits += 1
        if self.shape.is_for:
            for name, value in self._values.items():
                if _size(value) != self._sizes[name]:
                    self.resized = name
        elif self.visits <= _CLOSELY_WATCHED_TURNS or not self.visits % 100:
            for name in self.shape.names:
                if _is_data(value := _look_up(self._frame, name)):
                    self._last[name] = show(value, _WHOLE)
                    if self.first.setdefault(name, self._last[name]) != self._last[name]:
                        self._changed.add(name)

    def report(self) -> dict[str, object]:
        last = self._last
        same = [name for name in last if name not in self._changed and "…" not in last[name]]
        same = [] if self.shape.is_for else [name for name in same if not last[name].startswith("<")]
        return {
            "file": self.file,
            "line": self.shape.line,
            "turns": self.visits - 1,
            "unchanged": {name: last[name] for name in same},
            "changed": {name: [self.first[name], last[name]] for name in last if name in self._changed},
            "stuck": bool(same) and len(same) == len(last) and not self.shape.calls_out,
            "grows": self.resized,
        }


def _guards(loop: ast.While) -> list[ast.expr]:
    branches = (node for node in within(loop) if isinstance(node, ast.If))
    return [
        branch.test
        for branch in branches
        if any(isinstance(line, ast.Break | ast.Return) for line in (*branch.body, *branch.orelse))
    ]


def _gone_over(node: ast.expr) -> list[ast.expr]:
    """Not what is copied first, as by a slice or by `list`."""
    match node:
        case ast.Call(func=ast.Name(id=name)) if name in _LAZY:
            return [part for argument in node.args for part in _gone_over(argument)]
        case ast.Call(func=ast.Attribute(attr="items" | "keys" | "values", value=owner)):
            return _gone_over(owner)
        case ast.BinOp(right=ast.Constant()):
            return _gone_over(node.left)
    return [node] if _dotted(node) else []


def _outermost_names(root: ast.AST) -> list[ast.AST]:
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        if _dotted(node):
            found.append(node)
        elif isinstance(node, ast.Call):
            pending += [*node.args[::-1], *children(node.func)]
        else:
            pending += [*children(node)][::-1]
    return found


def _calls_out(node: ast.AST) -> bool:
    """A clock, a random number or a function of the learner's may end a loop in which nothing changes."""
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name not in ("len", "abs", "int", "float", "str", "sum", "min", "max", "round")
        case ast.Call(func=ast.Attribute(attr=name)):
            return not (hasattr(str, name) or hasattr(dict, name))
    return False


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}"[:100]
    return node.id[:100] if isinstance(node, ast.Name) else ""


def _look_up(frame: FrameType, dotted: str) -> object:
    name, _, attribute = dotted.partition(".")
    value = frame.f_locals.get(name, frame.f_globals.get(name, _ABSENT))
    return attributes(value).get(attribute, _ABSENT) if attribute else value


def _is_data(value: object) -> bool:
    return value is not _ABSENT and not callable(value)


def _size(value: object) -> int | None:
    return len(value) if type(value) in (list, dict, set) else None  # type: ignore[arg-type]
