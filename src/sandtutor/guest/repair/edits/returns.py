"""Edits to what a function returns, and to the edge cases that it does not handle."""

from __future__ import annotations

import ast

from .. import queries
from ..editing import EditableSource, Function, Patch
from .rules import Edits, on

_SIMPLE_VALUES = ("0", "1", "-1", "True", "False", "[]", "()", "''", "{}", "None")
_MAX_VARIABLES = 8


def _answers(source: EditableSource, function: Function) -> list[str]:
    """Expressions that the function might return, made from its own names and from simple values."""
    names = queries.variables(source, function)[-_MAX_VARIABLES:]
    sizes = [f"len({name})" for name in queries.collections(source, function)[:3]]
    values = (node.value for node in queries.find(function, ast.Return))
    others = [source.as_operand(value) for value in values if value and not isinstance(value, ast.Constant)]
    inner = (one for one in function.body if isinstance(one, Function))
    calls = [f"{one.name}({', '.join(queries.parameters(one))})" for one in inner]
    return list(dict.fromkeys([*_SIMPLE_VALUES[:-1], *names, *sizes, *others[:4], *calls[:2]]))


@on(ast.FunctionDef)
def missing_return(source: EditableSource, function: ast.FunctionDef) -> Edits:
    if queries.is_unwritten(function) or queries.always_exits(function.body):
        return
    last = function.body[-1]
    shown = queries.last_statement(function)
    for answer in _answers(source, function):
        patch = source.insert_after(last, f"return {answer}")
        yield source.edit("missing_return", shown, 2, patch, runs=False)


@on(ast.Expr)
def unreturned_value(source: EditableSource, node: ast.Expr) -> Edits:
    value = node.value
    if not isinstance(source.function_around(node), Function) or queries.is_constant(value, str):
        return
    # If more work follows, `return` may help only by skipping that, and the value is not the mistake.
    block = source.block(node)
    if any(isinstance(one, ast.Expr) for one in block[block.index(node) + 1 :]) and isinstance(
        value, ast.Call
    ):
        return
    if not queries.is_call_of(value, "print"):
        yield source.edit("value_not_returned", node, 1, (source.start(node), source.start(node), "return "))


@on(ast.Expr)
def dropped_recursion(source: EditableSource, node: ast.Expr) -> Edits:
    """Store the result of a recursive call in a variable, or combine it with one."""
    function, call = source.function_around(node), source.text_of(node.value)
    if isinstance(function, Function) and queries.is_call_of(node.value, function.name):
        for name in queries.variables(source, function)[-_MAX_VARIABLES:]:
            for opening in (f"{name} =", f"{name} +=", f"{name} *=", f"return {name} +", f"return {name} *"):
                yield source.rewrite("dropped_recursion", node, 1, f"{opening} {call}")


@on(ast.FunctionDef)
def print_for_return(source: EditableSource, function: ast.FunctionDef) -> Edits:
    found: list[tuple[ast.stmt, Patch]] = []
    for node in queries.own_nodes(function):
        match node:
            case ast.Expr(ast.Call(ast.Name("print") as called, [_], [])):
                found.append((node, source.replace(called, "return ")))
            case ast.Return(ast.Call(ast.Name("print") as called, [_], [])):
                found.append((node, source.replace(called, "")))
    for node, patch in found:
        yield source.edit("print_for_return", node, 0, patch)
        for name in ("list", "tuple") if isinstance(node, ast.Expr) else ():
            yield source.edit("print_for_return", node, 2, (*patch[:2], f"return {name}"))
    if len(found) > 1:
        together = source.edit("print_for_return", found[0][0], 0, *(patch for _, patch in found), runs=False)
        yield together._replace(also=tuple(node.lineno for node, _ in found[1:]))


@on(ast.Return, ast.Expr)
def not_raised(source: EditableSource, node: ast.Return | ast.Expr) -> Edits:
    """Raise an exception that is only created or returned."""
    match node.value:
        case ast.Call(ast.Name(name)) if name.endswith(("Error", "Exception")):
            yield source.rewrite("missing_raise", node, 0, f"raise {source.text_of(node.value)}", name)


@on(ast.Return)
def returned_value(source: EditableSource, node: ast.Return) -> Edits:
    """Return something else, or print the value in place of returning it."""
    function, value = source.function_around(node), node.value
    if not isinstance(function, Function) or queries.is_unwritten(function):
        return
    old = source.text_of(value) if value else "None"
    for answer in _answers(source, function):
        is_computed = answer not in _SIMPLE_VALUES
        if answer != old and not (is_computed and answer.isidentifier() and isinstance(value, ast.Name)):
            is_flip = {answer, old} == {"True", "False"}
            kind = "missing_condition" if is_computed and old in ("True", "False") else "wrong_answer"
            yield source.rewrite(kind, node, 2 if old == "None" else 3 if is_flip else 4, f"return {answer}")
    if not value:
        return
    yield source.rewrite("return_for_print", node, 2, f"print({old})")


@on(ast.FunctionDef)
def edge_case(source: EditableSource, function: ast.FunctionDef) -> Edits:
    """Add an early return for an empty or zero argument, or a base case to a recursion."""
    if queries.is_unwritten(function):
        return
    nodes = queries.own_nodes(function)
    recurses = queries.calls_of_itself(function)
    divides = any(isinstance(getattr(node, "op", None), ast.Div | ast.FloorDiv | ast.Mod) for node in nodes)
    for name in queries.parameters(function):
        tests = []
        if not (first := next((one for one in function.body if name in queries.names_read(one)), None)):
            continue
        if name in queries.collections(source, function):
            has_check = any(queries.tests_for_empty(one.test) for one in queries.find(function, ast.If))
            tests.append(("empty_case", f"len({name}) == 0", 4 if has_check else 3))
        if recurses:
            base_cases = (f"{name} == 0", f"{name} == 1", f"len({name}) == 1")
            tests += [("missing_base_case", test, 4) for test in base_cases]
        elif divides and name != "self":
            tests.append(("zero_case", f"{name} == 0", 4))
        for kind, test, cost in tests:
            for answer in (*_SIMPLE_VALUES, name, *[f"{name}[0]"] * test.endswith(") == 1")):
                patch = source.insert_before(first, f"if {test}: return {answer}")
                yield source.edit(kind, first, cost, patch, name=name, runs=False)
