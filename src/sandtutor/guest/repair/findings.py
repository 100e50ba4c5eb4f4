"""What the text alone shows to be amiss. Whether that explains a failure is the tutor's to say."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from . import reading
from .editing import EditableSource, Function

Sign = tuple[str, str, int, str, str]  # kind, file, line, function, name
_Found = Iterator[tuple[str, ast.stmt | ast.expr, str]]


def find(source: EditableSource) -> Iterator[Sign]:
    for scope in source.nodes:
        if isinstance(scope, Function | ast.Module):
            name = scope.name if isinstance(scope, Function) else "<module>"
            found = [*(_of_function(scope) if isinstance(scope, Function) else ()), *_within(source, scope)]
            for kind, node, subject in found:
                yield kind, source.file, node.lineno, name[:100], subject[:100]


def _of_function(function: Function) -> _Found:
    yield "defined", function, ""
    if reading.is_unwritten(function):
        yield "unwritten", function, ""
        return
    nodes = reading.own_nodes(function)
    if not any(node.value for node in reading.returns(function)) and not any(
        isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes
    ):
        yield "no_return", reading.body(function)[-1], ""
    for name in reading.parameters(function):
        if name not in (*reading.read(function), "self", "cls") and not name.startswith("_"):
            yield "unused_parameter", function, name


def _within(source: EditableSource, scope: reading.Scope) -> _Found:
    for node in reading.own_nodes(scope):
        if node not in source.parent:
            continue
        match node:
            case ast.Return(value):
                yield "return", node, source.of(value) if value else ""
                block = source.block(node)
                if not all(map(reading.does_nothing, block[block.index(node) + 1 :])):
                    yield "cuts_off", node, ""
                if (loop := source.loop_around(node)) and reading.has_one_turn(loop):
                    yield "one_turn", node, str(loop.lineno)
            case ast.Call(ast.Name("set"), [_]) if _is_listed(source, node):
                yield "set_order", node, source.of(node)
            case ast.Call(ast.Name("sorted") | ast.Attribute(_, "sort")):
                yield "sorts", node, ""
            case ast.Call(ast.Name("print")):
                yield "prints", node, ""
            case ast.Expr(ast.Name("print")) | ast.Assign([ast.Name("print")]):
                yield "print_not_called", node, ""
            case ast.Expr(ast.Constant(str(text))) if text.strip() and isinstance(scope, ast.Module):
                yield "lone_text", node, text.strip()
            case ast.Expr(ast.Name() | ast.BinOp() | ast.JoinedStr()) if _is_a_value(scope, node):
                yield "lone_value", node, ""
            case ast.For(target) if names := _hidden_parameters(scope, node, target):
                yield "overwritten_parameter", node, names[0]
            case ast.BoolOp(ast.Or(), [ast.Compare(), *_, ast.Constant(constant)]) if constant:
                yield "incomplete_condition", node, source.of(node)
            case ast.Compare(ast.Name(name)) | ast.If(ast.Name(name)) if _is_function(source, scope, name):
                yield "not_called", node, name


def _hidden_parameters(scope: reading.Scope, loop: ast.For, target: ast.expr) -> list[str]:
    """Those that the loop's own variables replace before they were ever used."""
    names = [node for node in reading.own_nodes(scope) if isinstance(node, ast.Name)]
    used = {node.id for node in names if node.lineno <= loop.lineno and isinstance(node.ctx, ast.Load)}
    taken = (node.id for node in ast.walk(target) if isinstance(node, ast.Name))
    return [name for name in taken if name in reading.parameters(scope) and name not in used]


def _is_a_value(scope: reading.Scope, node: ast.Expr) -> bool:
    """A name that is no variable may be a function that was not called."""
    return not isinstance(node.value, ast.Name) or node.value.id in reading.variables(scope)


def _is_listed(source: EditableSource, node: ast.Call) -> bool:
    parent = source.parent[node]
    return reading.is_call_of(parent, "list", "tuple") or isinstance(
        parent, ast.For | ast.comprehension | ast.Assign
    )


def _is_function(source: EditableSource, scope: reading.Scope, name: str) -> bool:
    return name not in reading.variables(scope) and any(one.name == name for one in reading.functions(source))
