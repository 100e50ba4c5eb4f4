"""Edits to code that writes files: the mode of `open`, and missing line breaks."""

from __future__ import annotations

import ast

from ...syntax_tree.nodes import keyword_values
from .. import queries
from ..editing import EditableSource, FunctionOrModule
from .rules import Edits, on

_OTHER_MODES = {"w": ("a",), "a": ("w",), "r": ("w", "a"), "x": ("w",), "r+": ("w",), "a+": ("w",)}


@on(ast.Call)
def file_mode(source: EditableSource, node: ast.Call) -> Edits:
    if not queries.is_call_of(node, "open") or not node.args:
        return
    match [*node.args[1:2], *keyword_values(node, "mode")]:
        case [ast.Constant(str(old)) as given]:
            for new in _OTHER_MODES.get(old, ()):
                yield source.rewrite("file_mode", node, 2, repr(new), only=given)
        case [] if _written(source.function_around(node)):
            at = source.end(node) - 1
            for new in _OTHER_MODES["r"]:
                yield source.edit("file_mode", node, 2, (at, at, f", mode={new!r}"))


@on(ast.Module, ast.FunctionDef)
def line_breaks(source: EditableSource, scope: FunctionOrModule) -> Edits:
    written = _written(scope)
    names = {name for text in written for name in queries.names_read(text)}
    pieces = [
        one.value for one in queries.find(scope, ast.AugAssign) if getattr(one.target, "id", "") in names
    ]
    for text in (*written, *pieces):
        if text in source.editable and not source.text_of(text).rstrip("\"'").endswith("\\n"):
            yield source.rewrite("missing_line_break", text, 2, f"{source.as_operand(text)} + '\\n'")


def _written(scope: FunctionOrModule) -> list[ast.expr]:
    """The arguments of the `.write` calls in `scope`."""
    calls = (call for call in queries.find(scope, ast.Call) if call.args)
    return [call.args[0] for call in calls if getattr(call.func, "attr", "") == "write"]
