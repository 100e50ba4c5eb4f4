"""Edits to control flow: misplaced lines, extra lines, and loops that end too soon or never."""

from __future__ import annotations

import ast

from .. import queries
from ..editing import ANYWHERE, EditableSource, Function, Loop, Patch
from .rules import Edits, on

_SIMPLE_STATEMENTS = (ast.Return, ast.Assign, ast.AugAssign, ast.Expr, ast.Break, ast.Delete)
_STATEMENTS = (*_SIMPLE_STATEMENTS, ast.If, ast.For, ast.While)


def _is_lone_constant(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _indented(source: EditableSource, statements: list[ast.stmt]) -> list[str]:
    return [f"    {line}" for line in source.dedented(statements)]


@on(*_STATEMENTS)
def moved_out(source: EditableSource, node: ast.stmt) -> Edits:
    """Move a statement, with the rest of its block, to just after a loop or branch that it is in."""
    if source.is_elif(node) or _is_lone_constant(node):
        return
    block, has_left_loop = source.block(node), False
    moved = block[block.index(node) :]
    if len(moved) > 3 or (len(moved) > 1 and node is block[0]):
        return
    outers = [
        one for one in source.outer_nodes(node) if isinstance(one, ast.If | Loop) and not source.is_elif(one)
    ]
    for distance, outer in enumerate(outers[:3]):
        has_left_loop |= isinstance(outer, Loop) and node.lineno <= (outer.body[-1].end_lineno or 0)
        kind = "early_return" if queries.always_exits(moved) and has_left_loop else "indented_too_far"
        patches: tuple[Patch, ...] = source.remove(moved), source.insert_after(outer, *source.dedented(moved))
        is_at_end = outer.end_lineno == moved[-1].end_lineno
        if is_at_end and node is not block[0]:
            patches = source.indent_like(moved, outer)
        if kind == "early_return":
            cost = 1 + isinstance(node, ast.If)
        elif node is block[0] and isinstance(outer, ast.If):
            cost = 4
        else:
            cost = 2 if is_at_end else 3 + bool(distance)
        yield source.edit(kind, node, cost, *patches, runs=False)


@on(*_STATEMENTS)
def moved_in(source: EditableSource, node: ast.stmt) -> Edits:
    """Move a statement into the loop or branch just before it, or into a new `else`."""
    block = source.block(node)
    earlier = block[: block.index(node)][-1:]
    for _ in range(3):
        if not earlier or not isinstance(outer := earlier[-1], ast.If | Loop) or _is_lone_constant(node):
            return
        while isinstance(outer, ast.If) and outer.orelse and source.is_elif(outer.orelse[0]):
            outer = outer.orelse[0]
        earlier = outer.orelse or outer.body  # type: ignore[attr-defined]
        if isinstance(outer, Loop) and earlier is outer.body and isinstance(node, ast.Return):
            continue  # The loop would end on its first turn, which only hides what is wrong with it.
        yield source.edit(
            "not_indented_enough", node, 3, *source.indent_like([node], earlier[-1]), runs=False
        )
        if isinstance(outer, ast.If) and not outer.orelse and source.loop_around(node):
            patch = source.insert_after(outer, "else:", *_indented(source, [node]))
            yield source.edit("runs_every_time", node, 3, patch, source.remove([node]))


@on(*_STATEMENTS)
def other_order(source: EditableSource, node: ast.stmt) -> Edits:
    """Move a statement before the previous one, or a check that exits to the top of its block."""
    block = source.block(node)
    number = block.index(node)
    if not number or _is_lone_constant(node) or isinstance(node, ast.Return | ast.Break):
        return
    is_check = isinstance(node, ast.If) and queries.always_exits(node.body)
    for earlier in dict.fromkeys([block[number - 1], *block[:1] * is_check]):
        patches = source.insert_before(earlier, *source.dedented([node])), source.remove([node])
        kind, cost = ("late_check", 2) if is_check else ("wrong_order", 3)
        yield source.edit(kind, node, cost, *patches, runs=False)


@on(ast.If)
def check_in_loop(source: EditableSource, node: ast.If) -> Edits:
    """Copy a nested check of the arguments, which may never be reached, to the top of the function."""
    scope = source.function_around(node)
    is_nested = source.parent(node) is not scope
    if isinstance(scope, Function) and is_nested and queries.always_exits(node.body):
        if queries.names_read(node.test) & set(queries.assigned(source, scope)):
            return
        lines = [f"if {source.as_operand(node.test)}:", *_indented(source, node.body)]
        cost = 0 if queries.tests_for_empty(node.test) else 2
        yield source.edit("late_check", node, cost, source.insert_before(scope.body[0], *lines), runs=False)


@on(*_STATEMENTS)
def extra_line(source: EditableSource, node: ast.stmt) -> Edits:
    """Remove a statement, or turn off a branch."""
    if _is_lone_constant(node) or isinstance(node, Loop):
        return
    if isinstance(node, ast.If):
        size = queries.size([node]) - queries.size(node.orelse)
        yield source.rewrite("extra_branch", node, 3, " False", only=node.test)._replace(size=size)
    elif isinstance(node, ast.Return | ast.Break) and source.loop_around(node):
        kind = "early_return" if isinstance(node, ast.Return) else "early_break"
        yield source.edit(kind, node, 2, source.remove([node]))
    elif isinstance(node, ast.Return):
        if node is not source.function_around(node).body[-1]:
            yield source.edit("extra_return", node, 2, source.remove([node]))
    elif not (isinstance(parent := source.parent(node), ast.If) and [*parent.body, *parent.orelse] == [node]):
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
    """Move a variable's starting value out of a loop, or repeat it inside one."""
    if not (isinstance(node.value, ast.Constant) or queries.is_empty(node.value)):
        return
    name, block = source.text_of(node.targets[0]), source.block(node)
    if (loop := source.loop_around(node)) and block is loop.body:
        patches = source.insert_before(loop, source.text_of(node)), source.remove([node])
        yield source.edit("reset_in_loop", node, 1, *patches, name=name)
    for later in block[block.index(node) :]:
        if isinstance(later, Loop) and name in queries.names_read(later):
            patch = source.insert_before(later.body[0], source.text_of(node))
            yield source.edit("missing_reset", node, 3, patch, name=name)


@on(ast.If)
def missing_break(source: EditableSource, node: ast.If) -> Edits:
    for branch in (node.body, node.orelse) if source.loop_around(node) else ():
        if branch and isinstance(last := branch[-1], ast.Assign | ast.AugAssign | ast.Expr):
            yield source.edit("missing_break", last, 4, source.insert_after(last, "break"))


@on(ast.Continue, ast.Pass)
def continue_or_pass(source: EditableSource, node: ast.Continue | ast.Pass) -> Edits:
    if source.loop_around(node):
        yield source.rewrite("missing_break", node, 3, "break")
    if isinstance(node, ast.Continue):
        yield source.rewrite("extra_line", node, 3, "pass")


@on(ast.Assign)
def simultaneous_assignment(source: EditableSource, node: ast.Assign) -> Edits:
    """Join two assignments into one, where the first overwrites a value that the second needs."""
    block, name = source.block(node), source.text_of(node.targets[0])
    for later in block[block.index(node) + 1 :][:1]:
        if isinstance(later, ast.Assign) and name in source.text_of(later.value):
            if source.text_of(later.targets[0]) not in source.text_of(node.value):
                continue
            values = f"{source.as_operand(node.value)}, {source.as_operand(later.value)}"
            new = f"{name}, {source.text_of(later.targets[0])} = {values}"
            patches = source.replace(node, new), source.remove([later])
            yield source.edit("lost_value", node, 1, *patches, name=name)


@on(ast.FunctionDef)
def never_called(source: EditableSource, function: ast.FunctionDef) -> Edits:
    is_unused = function.name not in queries.names_read(source.root)
    if is_unused and function in source.functions and not function.args.args:
        patch = source.insert_after(source.root.body[-1], f"{function.name}()")
        yield source.edit("never_called", function, 1, patch)._replace(needs=ANYWHERE)


@on(ast.While)
def missing_update(source: EditableSource, loop: ast.While) -> Edits:
    """Add a statement that changes a variable of a `while` loop's condition."""
    variables = queries.variables_at(source, loop)
    for name in [name for name in variables if name in queries.names_read(loop.test)][:4]:
        updates = [f"{name} += 1", f"{name} -= 1", f"{name} //= 10", f"{name} //= 2", f"{name} = {name}[1:]"]
        earlier = (
            one for one in source.block(loop) if isinstance(one, ast.Assign) and one.lineno < loop.lineno
        )
        updates += [source.text_of(one) for one in earlier if source.text_of(one.targets[0]) == name][-1:]
        for update in updates:
            patch = source.insert_after(loop.body[-1], update)
            yield source.edit("missing_update", loop, 2, patch, name=name)
            for skip in queries.find(loop, ast.Continue):
                yield source.edit("missing_update", skip, 2, source.insert_before(skip, update), name=name)
