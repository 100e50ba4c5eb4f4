"""Finds suspicious things in the source alone, such as a function with no `return`.

The tutor decides whether one of them explains a failure.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

from . import queries
from .editing import EditableSource, Function, FunctionOrModule

FindingRow = tuple[str, str, int, str, str]  # kind, file, line, function, name
_Found = Iterator[tuple[str, ast.stmt | ast.expr, str]]


def find(source: EditableSource) -> Iterator[FindingRow]:
    """Yield the findings of the module and of each function."""
    for scope in source.editable:
        if isinstance(scope, Function | ast.Module):
            name = scope.name if isinstance(scope, Function) else "<module>"
            found = [*(_of_function(scope) if isinstance(scope, Function) else ()), *_within(source, scope)]
            for kind, node, subject in found:
                yield kind, source.file, node.lineno, name[:100], subject[:100]


def _of_function(function: Function) -> _Found:
    """Findings about a function as a whole."""
    yield "defined", function, ""
    if queries.is_unwritten(function):
        yield "unwritten", function, ""
        return
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in queries.own_nodes(function))
    if not yields and not any(node.value for node in queries.find(function, ast.Return)):
        yield "no_return", queries.last_statement(function), ""
    for name in queries.parameters(function):
        if name not in (*queries.names_read(function), "self", "cls") and not name.startswith("_"):
            yield "unused_parameter", function, name
    for statement, name in queries.replaced_parameters(function):
        yield "replaced_parameter", statement, name


def _within(source: EditableSource, scope: FunctionOrModule) -> _Found:
    """Findings about single statements and expressions."""
    for node in queries.own_nodes(scope):
        if node not in source.editable:
            continue
        match node:
            case ast.Return(value):
                yield "return", node, source.text_of(value) if value else ""
                block = source.block(node)
                if not all(map(queries.does_nothing, block[block.index(node) + 1 :])):
                    yield "cuts_off", node, ""
                if (loop := source.loop_around(node)) and queries.runs_only_once(loop):
                    yield "one_turn", node, str(loop.lineno)
            case ast.Call(ast.Name("set"), [_]) if _is_used_in_order(source, node):
                yield "set_order", node, source.text_of(node)
            case ast.Call(ast.Name("sorted") | ast.Attribute(_, "sort")):
                yield "sorts", node, ""
            case ast.Call(ast.Name("print")):
                yield "prints", node, ""
            case ast.Expr(ast.Name("print")) | ast.Assign([ast.Name("print")]):
                yield "print_not_called", node, ""
            case ast.Expr(ast.Constant(str(text))) if text.strip() and isinstance(scope, ast.Module):
                yield "lone_text", node, text.strip()
            case ast.Expr(ast.Name() | ast.BinOp() | ast.JoinedStr()) if _is_a_value(source, scope, node):
                yield "lone_value", node, ""
            case ast.Expr(ast.Compare(ast.Name() | ast.Subscript(), [ast.Eq()])) if source.loop_around(node):
                yield "lone_comparison", node, ""
            case ast.For() if names := _hidden_parameters(scope, node):
                yield "overwritten_parameter", node, names[0]
            case ast.BoolOp(ast.Or(), [ast.Compare(), *_, ast.Constant(constant)]) if constant:
                yield "incomplete_condition", node, source.text_of(node)
            case ast.Compare(ast.Name(name)) | ast.If(ast.Name(name)) if _is_function(source, scope, name):
                yield "not_called", node, name


def _hidden_parameters(scope: FunctionOrModule, loop: ast.For) -> list[str]:
    """The parameters that the loop's variables overwrite before they were ever read."""
    names = queries.find(scope, ast.Name)
    used = {node.id for node in names if node.lineno <= loop.lineno and isinstance(node.ctx, ast.Load)}
    taken = queries.loop_variables(loop)
    return [name for name in taken if name in queries.parameters(scope) and name not in used]


def _is_a_value(source: EditableSource, scope: FunctionOrModule, node: ast.Expr) -> bool:
    """Whether a lone expression is a variable or a formula. Any other name may be an uncalled function."""
    return not isinstance(node.value, ast.Name) or node.value.id in queries.variables(source, scope)


def _is_used_in_order(source: EditableSource, node: ast.Call) -> bool:
    """Whether this `set(...)` is stored, looped over, or made into a list or tuple."""
    parent = source.parent(node)
    is_converted = queries.is_call_of(parent, "list", "tuple")
    return is_converted or isinstance(parent, ast.For | ast.comprehension | ast.Assign)


def _is_function(source: EditableSource, scope: FunctionOrModule, name: str) -> bool:
    return name not in queries.variables(source, scope) and any(one.name == name for one in source.functions)
