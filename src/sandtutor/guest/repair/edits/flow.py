"""Lines in the wrong place, lines too many, and loops that end too soon or never."""

from __future__ import annotations

import ast

from .. import reading
from ..editing import ANYWHERE, EditableSource, Function, Loop
from .rules import Edits, on

_STATEMENTS = (
    ast.Return,
    ast.Assign,
    ast.AugAssign,
    ast.Expr,
    ast.If,
    ast.For,
    ast.While,
    ast.Break,
    ast.Delete,
)


def _is_idle(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@on(*_STATEMENTS)
def moved_out(source: EditableSource, node: ast.stmt) -> Edits:
    """It goes, with the rest of its block, to just after a loop or branch that it was in."""
    if source.is_elif(node) or _is_idle(node):
        return
    block, has_left_loop = source.block(node), False
    moved = block[block.index(node) :]
    if len(moved) > 3 or (len(moved) > 1 and node is block[0]):
        return
    outers = [
        one for one in source.around(node) if isinstance(one, ast.If | Loop) and not source.is_elif(one)
    ]
    for distance, outer in enumerate(outers[:3]):
        has_left_loop |= isinstance(outer, Loop) and node.lineno <= (outer.body[-1].end_lineno or 0)
        answers = reading.always_leaves(moved)
        kind = "early_return" if answers and has_left_loop else "indented_too_far"
        patches = source.remove(moved), source.after(outer, *source.flush_left(moved))
        is_at_end = outer.end_lineno == moved[-1].end_lineno
        if kind == "early_return":
            cost = 1 + isinstance(node, ast.If)
        else:
            cost = (
                4
                if node is block[0] and isinstance(outer, ast.If)
                else 2
                if is_at_end
                else 3 + bool(distance)
            )
        yield source.edit(kind, node, cost, *patches, runs=False)


@on(*_STATEMENTS)
def moved_in(source: EditableSource, node: ast.stmt) -> Edits:
    block = source.block(node)
    earlier = block[: block.index(node)][-1:]
    for _ in range(3):
        if not earlier or not isinstance(outer := earlier[-1], ast.If | Loop) or _is_idle(node):
            return
        while isinstance(outer, ast.If) and outer.orelse and source.is_elif(outer.orelse[0]):
            outer = outer.orelse[0]
        earlier = outer.orelse or outer.body  # type: ignore[attr-defined]
        patches = source.after(earlier[-1], *source.flush_left([node])), source.remove([node])
        yield source.edit("not_indented_enough", node, 3, *patches, runs=False)
        if isinstance(outer, ast.If) and not outer.orelse and source.loop_around(node):
            lines = ["else:", *(f"    {line}" for line in source.flush_left([node]))]
            yield source.edit("runs_every_time", node, 3, source.after(outer, *lines), source.remove([node]))


@on(*_STATEMENTS)
def other_order(source: EditableSource, node: ast.stmt) -> Edits:
    block = source.block(node)
    number = block.index(node)
    if not number or _is_idle(node) or isinstance(node, ast.Return | ast.Break):
        return
    is_check = isinstance(node, ast.If) and reading.always_leaves(node.body)
    for earlier in dict.fromkeys([block[number - 1], *block[:1] * is_check]):
        patches = source.before(earlier, *source.flush_left([node])), source.remove([node])
        yield source.edit(
            "late_check" if is_check else "wrong_order", node, 3 - is_check, *patches, runs=False
        )


@on(ast.If)
def check_in_loop(source: EditableSource, node: ast.If) -> Edits:
    """A test that does not depend on the turn, in a place that it may never reach."""
    scope = source.scope(node)
    is_nested = source.parent[node] is not scope
    if isinstance(scope, Function) and is_nested and reading.always_leaves(node.body):
        if reading.read(node.test) & set(reading.assigned(scope)):
            return
        lines = [f"if {source.atom(node.test)}:", *(f"    {line}" for line in source.flush_left(node.body))]
        cost = 0 if reading.tests_for_empty(node.test) else 2
        yield source.edit("late_check", node, cost, source.before(scope.body[0], *lines), runs=False)


@on(*_STATEMENTS)
def extra_line(source: EditableSource, node: ast.stmt) -> Edits:
    if _is_idle(node) or isinstance(node, Loop):
        return
    if isinstance(node, ast.If):
        yield source.edit("extra_branch", node, 4, source.swap(node.test, " False"))
    elif isinstance(node, ast.Return | ast.Break) and source.loop_around(node):
        kind = "early_return" if isinstance(node, ast.Return) else "early_break"
        yield source.edit(kind, node, 2, source.remove([node]))
    elif isinstance(node, ast.Return):
        if node is not source.scope(node).body[-1]:
            yield source.edit("extra_return", node, 2, source.remove([node]))
    elif not (isinstance(parent := source.parent[node], ast.If) and [*parent.body, *parent.orelse] == [node]):
        yield source.edit(_kind_of_extra(node), node, 3, source.remove([node]))


def _kind_of_extra(node: ast.stmt) -> str:
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return "extra_output"
        case ast.Expr(ast.Call(ast.Attribute(_, "sort"))):
            return "order_lost"
    return "extra_line"


@on(ast.Assign)
def reset(source: EditableSource, node: ast.Assign) -> Edits:
    if not (isinstance(node.value, ast.Constant) or reading.is_empty(node.value)):
        return
    name, block = source.of(node.targets[0]), source.block(node)
    if (loop := source.loop_around(node)) and block is loop.body:
        patches = source.before(loop, source.of(node)), source.remove([node])
        yield source.edit("reset_in_loop", node, 1, *patches, name=name)
    for later in block[block.index(node) :]:
        if isinstance(later, Loop) and name in reading.read(later):
            yield source.edit(
                "missing_reset", node, 3, source.before(later.body[0], source.of(node)), name=name
            )


@on(ast.If)
def missing_break(source: EditableSource, node: ast.If) -> Edits:
    for branch in (node.body, node.orelse) if source.loop_around(node) else ():
        if branch and isinstance(last := branch[-1], ast.Assign | ast.AugAssign | ast.Expr):
            yield source.edit("missing_break", last, 4, source.after(last, "break"))


@on(ast.Continue, ast.Pass)
def going_on(source: EditableSource, node: ast.Continue | ast.Pass) -> Edits:
    if source.loop_around(node):
        yield source.rewrite("missing_break", node, 3, "break")
    if isinstance(node, ast.Continue):
        yield source.rewrite("extra_line", node, 3, "pass")


@on(ast.Assign)
def both_at_once(source: EditableSource, node: ast.Assign) -> Edits:
    block, name = source.block(node), source.of(node.targets[0])
    for later in block[block.index(node) + 1 :][:1]:
        if isinstance(later, ast.Assign) and name in source.of(later.value):
            values = f"{source.atom(node.value)}, {source.atom(later.value)}"
            new = f"{name}, {source.of(later.targets[0])} = {values}"
            yield source.edit(
                "lost_value", node, 1, source.swap(node, new), source.remove([later]), name=name
            )


@on(ast.FunctionDef)
def never_called(source: EditableSource, function: ast.FunctionDef) -> Edits:
    if (
        function in source.tree.body
        and not function.args.args
        and function.name not in reading.read(source.tree)
    ):
        patch = source.after(source.tree.body[-1], f"{function.name}()")
        yield source.edit("never_called", function, 1, patch)._replace(needs=ANYWHERE)


@on(ast.While)
def missing_update(source: EditableSource, loop: ast.While) -> Edits:
    variables = reading.variables(source.scope(loop))
    for name in [name for name in variables if name in reading.read(loop.test)][:4]:
        updates = [f"{name} += 1", f"{name} -= 1", f"{name} //= 10", f"{name} //= 2", f"{name} = {name}[1:]"]
        earlier = (
            one for one in source.block(loop) if isinstance(one, ast.Assign) and one.lineno < loop.lineno
        )
        updates += [source.of(one) for one in earlier if source.of(one.targets[0]) == name][-1:]
        for update in updates:
            yield source.edit("missing_update", loop, 2, source.after(loop.body[-1], update), name=name)
            for skip in (node for node in reading.own_nodes(loop) if isinstance(node, ast.Continue)):
                yield source.edit("missing_update", skip, 2, source.before(skip, update), name=name)
