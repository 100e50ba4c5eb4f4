"""Records the values that one statement works with, each time that it runs, to be quoted in feedback."""

from __future__ import annotations

import ast
import re
import sys
import traceback
from types import FrameType
from typing import Any

from ..syntax_tree.nodes import COMPREHENSIONS, walk
from ..tracing.safe_repr import show
from .editing import EditableSource, Patch

HOOK = "__watch__"
_MAX_VISITS = 150
_MAX_PARTS = 3
_PLAIN = (bool, int, float, str, list, tuple, dict, set, range, type(None))


class Watch:
    """Watches the main expression of the statement at a line: its condition, its value, or a loop's items.

    `patches` wrap that expression and its parts in calls of this object. Each of the `visits` maps the code
    of variables and parts to their values, and has the value of the whole under "". With `skips_import`,
    what happens while the file is imported is left out.
    """

    def __init__(self, source: EditableSource, line: int, *, skips_import: bool) -> None:
        self._skips_import = skips_import
        self.visits: list[dict[str, str]] = []
        self.patches: list[Patch] = []
        self.code = self.opening = ""
        self._open: dict[int, dict[str, str]] = {}
        statements = (node for node in source.editable if isinstance(node, ast.stmt))
        around = [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]
        innermost = [node for node in around if node.lineno == max(one.lineno for one in around)]
        if len(innermost) != 1 or not (main := _main_expression(innermost[0])):
            return
        self.code = source.text_of(main)
        self.opening = re.sub(r"[\s(]", "", source.text[source.start(innermost[0]) : source.start(main)])
        inside = walk(main, opaque=(ast.Lambda, *COMPREHENSIONS))
        names = sorted((node for node in inside if isinstance(node, ast.Name)), key=source.start)
        self._names = [*dict.fromkeys(node.id for node in names)]
        self.patches.append((source.start(main), source.start(main), f"{HOOK}.end({HOOK}.begin(), ("))
        for part in _parts(main):
            self.patches.append(
                (source.start(part), source.start(part), f"{HOOK}.part({source.text_of(part)!r}, ")
            )
            self.patches.append((source.end(part), source.end(part), ")"))
        self.patches.append((source.end(main), source.end(main), "))"))

    def begin(self) -> dict[str, str]:
        frame = sys._getframe(1)
        known = {**frame.f_globals, **frame.f_locals}
        visit = {name: _shown(known[name]) for name in self._names if type(known.get(name, self)) in _PLAIN}
        self._open[id(frame)] = visit
        return visit

    def part(self, code: str, value: Any) -> Any:
        if type(value) in _PLAIN:
            self._open[id(sys._getframe(1))][code] = _shown(value)
        return value

    def end(self, visit: dict[str, str], value: Any) -> Any:
        if len(self.visits) < _MAX_VISITS and not (self._skips_import and _is_at_top_level(sys._getframe(1))):
            self.visits.append(visit | {"": _shown(value) if type(value) in _PLAIN else ""})
        return value


def _shown(value: Any) -> str:
    if type(value) is range:
        return (
            f"the numbers {', '.join(map(show, value[:30]))}"
            if value[1:]
            else f"just {value[0]}"
            if value
            else "no numbers"
        )
    return show(value)


def _is_at_top_level(frame: FrameType) -> bool:
    """Whether this runs because of a line outside the functions of its file."""
    callers = (caller.f_code for caller, _ in traceback.walk_stack(frame))
    return any((code.co_name, code.co_filename) == ("<module>", frame.f_code.co_filename) for code in callers)


def _main_expression(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.If(main) | ast.While(main) | ast.For(iter=main):
            return main
        case ast.Expr(ast.Call(args=[main])) if not isinstance(main, ast.Starred | ast.GeneratorExp):
            return main
        case ast.Return(value) | ast.Assign(value=value) | ast.AugAssign(value=value) | ast.Expr(value):
            return value
    return None


def _parts(main: ast.expr) -> list[ast.expr]:
    """The operands of a condition or a formula that are worked out, and not just looked up."""
    match main:
        case ast.BoolOp(values=operands):
            pass
        case ast.Compare(left, _, rights):
            operands = [left, *rights]
        case ast.BinOp(left, _, right):
            operands = [left, right]
        case _:
            return []
    worked_out: tuple[type[ast.expr], ...] = (
        ast.Compare,
        ast.BinOp,
        ast.Call,
        ast.Subscript,
        ast.Attribute,
        ast.BoolOp,
    )
    return [one for one in operands if isinstance(one, worked_out)][:_MAX_PARTS]
