"""What a function gives back, and the cases that it has no answer for."""

from __future__ import annotations

import ast

from .. import reading
from ..editing import EditableSource, Function
from .rules import Edits, on

_PLAIN = ("0", "1", "-1", "True", "False", "[]", "()", "''", "{}", "None")
_MAX_VARIABLES = 8


def _answers(source: EditableSource, function: Function) -> list[str]:
    """What it might give back, made only of its own names and of the plainest values."""
    names = reading.variables(function)[-_MAX_VARIABLES:]
    sizes = [f"len({name})" for name in reading.collections(function)[:3]]
    values = (node.value for node in reading.returns(function))
    others = [source.atom(value) for value in values if value and not isinstance(value, ast.Constant)]
    return list(dict.fromkeys([*_PLAIN[:-1], *names, *sizes, *others[:4]]))


@on(ast.FunctionDef)
def missing_return(source: EditableSource, function: ast.FunctionDef) -> Edits:
    if reading.is_unwritten(function) or reading.always_leaves(function.body):
        return
    last = function.body[-1]
    shown = next((one for one in reversed(reading.body(function)) if not isinstance(one, ast.Pass)), last)
    for answer in _answers(source, function):
        yield source.edit("missing_return", shown, 2, source.after(last, f"return {answer}"), runs=False)


@on(ast.Expr)
def unreturned_value(source: EditableSource, node: ast.Expr) -> Edits:
    value = node.value
    if not isinstance(source.scope(node), Function) or reading.is_constant(value, str):
        return
    if not reading.is_call_of(value, "print"):
        yield source.rewrite("value_not_returned", node, 1, f"return {source.of(value)}")


@on(ast.FunctionDef)
def print_for_return(source: EditableSource, function: ast.FunctionDef) -> Edits:
    found = []
    for node in reading.own_nodes(function):
        match node:
            case ast.Expr(ast.Call(ast.Name("print"), [value])) | ast.Return(
                ast.Call(ast.Name("print"), [value])
            ):
                found.append((node, source.swap(node, f"return {source.of(value)}")))
    for node, patch in found:
        yield source.edit("print_for_return", node, 0, patch)
    if len(found) > 1:
        together = source.edit("print_for_return", found[0][0], 0, *(patch for _, patch in found), runs=False)
        yield together._replace(also=tuple(node.lineno for node, _ in found[1:]))


@on(ast.Return, ast.Expr)
def not_raised(source: EditableSource, node: ast.Return | ast.Expr) -> Edits:
    match node.value:
        case ast.Call(ast.Name(name)) if name.endswith(("Error", "Exception")):
            yield source.rewrite("missing_raise", node, 0, f"raise {source.of(node.value)}", name)


@on(ast.Return)
def returned_value(source: EditableSource, node: ast.Return) -> Edits:
    function, value = source.scope(node), node.value
    if not isinstance(function, Function) or reading.is_unwritten(function):
        return
    old = source.of(value) if value else "None"
    for answer in _answers(source, function):
        if answer != old and not (
            isinstance(value, ast.Name) and answer.isidentifier() and answer not in _PLAIN
        ):
            is_flip = {answer, old} == {"True", "False"}
            kind = (
                "missing_condition" if old in ("True", "False") and answer not in _PLAIN else "wrong_answer"
            )
            yield source.rewrite(kind, node, 3 if is_flip or old == "None" else 4, f"return {answer}")
    if not value:
        return
    yield source.rewrite("return_for_print", node, 2, f"print({old})")
    if reading.is_constant(value, bool) and not source.loop_around(node):
        for name in reading.assigned(function)[:_MAX_VARIABLES]:
            for test in (f"bool({name})", f"not {name}", f"{name} == 1", f"len({name}) == 1"):
                yield source.rewrite("missing_condition", node, 4, f"return {test}")


@on(ast.FunctionDef)
def edge_case(source: EditableSource, function: ast.FunctionDef) -> Edits:
    if reading.is_unwritten(function):
        return
    nodes = reading.own_nodes(function)
    recurses = any(reading.is_call_of(node, function.name) for node in nodes)
    divides = any(isinstance(node, ast.Div | ast.FloorDiv | ast.Mod) for node in nodes)
    for name in reading.parameters(function):
        tests = []
        if not (first := next((one for one in function.body if name in reading.read(one)), None)):
            continue
        if name in reading.collections(function):
            tests.append(("empty_case", f"len({name}) == 0", 3))
        if recurses:
            tests += [
                ("missing_base_case", test, 4)
                for test in (f"{name} == 0", f"{name} == 1", f"len({name}) == 1")
            ]
        elif divides and name != "self":
            tests.append(("zero_case", f"{name} == 0", 4))
        if not recurses and name not in (*reading.collections(function), "self"):
            tests += [("small_case", f"{name} < {least}", 5) for least in (0, 1, 2)]
        for kind, test, cost in tests:
            for answer in (*_PLAIN, name, *[f"{name}[0]"] * test.endswith(") == 1")):
                patch = source.before(first, f"if {test}: return {answer}")
                yield source.edit(kind, first, cost, patch, name=name, runs=False)
