"""How a file is opened, and where its lines end."""

from __future__ import annotations

import ast

from .. import reading
from ..editing import EditableSource
from .rules import Edits, on

_OTHER_MODES = {"w": ("a",), "a": ("w",), "r": ("w", "a"), "x": ("w",), "r+": ("w",), "a+": ("w",)}


@on(ast.Call)
def mode(source: EditableSource, node: ast.Call) -> Edits:
    if not reading.is_call_of(node, "open") or not node.args:
        return
    match [*node.args[1:2], *(word.value for word in node.keywords if word.arg == "mode")]:
        case [ast.Constant(str(old)) as given]:
            for new in _OTHER_MODES.get(old, ()):
                yield source.edit("file_mode", node, 2, source.swap(given, repr(new)))
        case [] if _written(source.scope(node)):
            at = source.end(node) - 1
            for new in _OTHER_MODES["r"]:
                yield source.edit("file_mode", node, 2, (at, at, f", mode={new!r}"))


@on(ast.Module, ast.FunctionDef)
def line_breaks(source: EditableSource, scope: reading.Scope) -> Edits:
    written = _written(scope)
    names = {name for text in written for name in reading.read(text)}
    pieces = [
        node.value
        for node in reading.own_nodes(scope)
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name) and node.target.id in names
    ]
    for text in (*written, *pieces):
        if text in source.parent and not source.of(text).rstrip("\"'").endswith("\\n"):
            yield source.rewrite("missing_line_break", text, 2, f"{source.atom(text)} + '\\n'")


def _written(scope: reading.Scope) -> list[ast.expr]:
    calls = (node for node in reading.own_nodes(scope) if isinstance(node, ast.Call) and node.args)
    return [call.args[0] for call in calls if getattr(call.func, "attr", "") == "write"]
