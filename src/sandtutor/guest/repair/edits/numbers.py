"""Edits to numbers: indexes, arithmetic, off-by-one mistakes, and starting values."""

from __future__ import annotations

import ast
import re

from .. import queries
from ..editing import EditableSource, Loop
from .rules import Edits, on

_REPLACEMENTS: dict[type, tuple[str, ...]] = {
    ast.Add: ("-", "*"),
    ast.Sub: ("+",),
    ast.Mult: ("+", "/", "**"),
    ast.Div: ("//", "*", "%"),
    ast.FloorDiv: ("/", "%"),
    ast.Mod: ("//", "/"),
    ast.Pow: ("*",),
    ast.BitXor: ("**",),
}
_FORMAT_FIELD = re.compile(r"(?<!\{)\{(\w+)(?=[}:])")
_STARTS = ("0", "1", "True", "False", "[]", "''", "float('inf')", "-float('inf')")


def _one_more_or_less(source: EditableSource, node: ast.expr, cost: int, kind: str = "off_by_one") -> Edits:
    match node:
        case ast.Constant(bool()) | ast.Slice() | ast.Tuple() | ast.Starred():
            return
        case ast.Constant(int(number)):
            news = [str(number + 1), str(number - 1)]
        case ast.Constant():
            return
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(1)):
            text = source.text_of(node)
            news = [f"({source.text_of(left)})", f"({text} + 1)", f"({text} - 1)"]
        case _:
            news = [f"({source.as_operand(node)} + 1)", f"({source.as_operand(node)} - 1)"]
    for new in news:
        yield source.rewrite(kind, node, cost, new)


@on(ast.Subscript)
def position(source: EditableSource, node: ast.Subscript) -> Edits:
    """Change an index or the bounds of a slice."""
    index = node.slice
    if isinstance(index, ast.Slice):
        for end in filter(None, (index.lower, index.upper)):
            if not source.text_of(end).lstrip("-").isdigit():
                yield from _one_more_or_less(source, end, 2)
            else:  # An end of 0 would leave nothing, and a start of 0 is the same as none.
                for near in (int(source.text_of(end)) + step for step in (1, -1)):
                    yield from [source.rewrite("off_by_one", end, 3, str(near))] * bool(near)
            yield source.rewrite("wrong_slice", node, 3, "", only=end)
        if index.step is None and (only := index.lower or index.upper) and not (index.lower and index.upper):
            other_side = f":{source.text_of(only)}" if index.lower else f"{source.text_of(only)}:"
            yield source.rewrite("wrong_slice", node, 3, other_side, only=index)
        return
    if source.text_of(index).lstrip("-").isdigit():
        for new in sorted({"0", "1", "-1", str(int(source.text_of(index)) - 1)} - {source.text_of(index)}):
            yield source.rewrite("wrong_position", node, 2, new, only=index)
    else:
        yield from _one_more_or_less(source, index, 2)
    if isinstance(outer := node.value, ast.Subscript) and not isinstance(outer.slice, ast.Slice):
        yield source.edit("swapped_values", node, 2, *source.exchange(outer.slice, index))
    if isinstance(node.ctx, ast.Load):
        yield source.rewrite("part_for_whole", node, 4, source.text_of(node.value))
        if isinstance(index, ast.Name):
            yield source.rewrite("item_as_index", node, 2, index.id, index.id)
            yield source.rewrite("wrong_slice", node, 4, f":{index.id}", only=index)


@on(ast.Call)
def counted_range(source: EditableSource, node: ast.Call) -> Edits:
    """Shift a bound of `range`, the index of `pop` or `insert`, or the digits of `round` by one."""
    if queries.is_call_of(node, "range"):
        for argument in node.args[:2]:
            yield from _one_more_or_less(source, argument, 2, "range_off_by_one")
        if len(node.args) == 1:
            end = source.as_operand(node.args[0])
            for new in (f"1, {end}", f"1, {end} + 1"):
                yield source.rewrite("range_off_by_one", node, 3, new, only=node.args[0])
        elif len(node.args) == 2 and source.text_of(node.args[0]) == "0":
            end = source.as_operand(node.args[1])
            yield source.rewrite("range_off_by_one", node, 3, f"range(1, {end} + 1)")
    elif isinstance(node.func, ast.Attribute) and node.func.attr in ("pop", "insert") and node.args:
        for edit in _one_more_or_less(source, node.args[0], 3):
            is_fixed = isinstance(node.args[0], ast.Constant)
            yield source.edit("wrong_position", node, 3, *edit.patches) if is_fixed else edit
    elif queries.is_call_of(node, "round") and len(node.args) == 2:
        yield from _one_more_or_less(source, node.args[1], 3, "wrong_number")


@on(ast.Call)
def numbering(source: EditableSource, node: ast.Call) -> Edits:
    """Count from 1 in place of 0, or the reverse, in `enumerate` or where a loop's counter is printed."""
    if queries.is_call_of(node, "enumerate") and node.args:
        starts = [*node.args[1:], *(keyword.value for keyword in node.keywords)]
        if not starts:
            at = source.end(node) - 1
            yield source.edit("numbering_start", node, 2, (at, at, ", 1"))
        elif (start := source.text_of(starts[0])) in ("0", "1"):
            yield source.rewrite("numbering_start", node, 2, str(1 - int(start)), only=starts[0])
    elif queries.is_call_of(node, "str", "print"):
        for argument in node.args:
            if isinstance(argument, ast.Name) and argument.id in _counters(source, node):
                yield source.rewrite("off_by_one", argument, 3, f"{argument.id} + 1")


@on(ast.JoinedStr)
def numbering_in_text(source: EditableSource, node: ast.JoinedStr) -> Edits:
    """Add 1 to a loop's counter in an f-string."""
    for field in _FORMAT_FIELD.finditer(source.text_of(node)):
        if field[1] in _counters(source, node):
            at = source.start(node) + field.end()
            yield source.edit("off_by_one", node, 3, (at, at, " + 1"))._replace(part=field[1])


def _counters(source: EditableSource, node: ast.expr) -> list[str]:
    """The variables of the loops over a range that `node` is in."""
    loops = (loop for loop in source.for_loops_around(node) if queries.is_call_of(loop.iter, "range"))
    return [loop.target.id for loop in loops if isinstance(loop.target, ast.Name)]


@on(ast.Return, ast.Assign)
def answer_off_by_one(source: EditableSource, node: ast.Return | ast.Assign) -> Edits:
    value = node.value
    if isinstance(value, ast.Name | ast.BinOp | ast.Call) or queries.is_constant(value, int):
        assert value is not None
        if not isinstance(value, ast.Constant) or (isinstance(node, ast.Assign) and source.loop_around(node)):
            yield from _one_more_or_less(source, value, 2 if isinstance(node, ast.Return) else 3)


@on(ast.Return, ast.Assign)
def missing_factor(source: EditableSource, node: ast.Return | ast.Assign) -> Edits:
    """Scale a formula by 2, by 100 or by a parameter. Right answers suggest other factors."""
    if isinstance(value := node.value, ast.BinOp) and not isinstance(value.op, ast.Sub | ast.Mod):
        for factor in ("2", "100", *queries.parameters(source.function_around(node))[:3]):
            for sign in ("*", "/"):
                yield source.rewrite(
                    "missing_factor", value, 4, f"{source.as_operand(value)} {sign} {factor}"
                )


@on(ast.Compare)
def limit_off_by_one(source: EditableSource, node: ast.Compare) -> Edits:
    operands = node.left, *node.comparators
    has_number = any(queries.is_constant(operand, int) for operand in operands)
    for operand in operands:
        if queries.is_constant(operand, int):
            yield from _one_more_or_less(source, operand, 3, "wrong_number")
        elif not has_number and (isinstance(operand, ast.BinOp) or queries.is_call_of(operand, "len")):
            yield from _one_more_or_less(source, operand, 2)


@on(ast.Constant)
def any_constant(source: EditableSource, node: ast.Constant) -> Edits:
    """Flip True and False, or change any whole number by one."""
    if queries.is_constant(node, bool):
        cost = 3 if isinstance(source.parent(node), ast.keyword) else 4
        yield source.rewrite("wrong_truth_value", node, cost, str(not node.value))
    elif type(number := node.value) is int:
        for near in (near for near in (number + 1, number - 1) if near >= 0):
            yield source.rewrite("wrong_number", node, 4, str(near))


@on(ast.Subscript)
def from_the_other_end(source: EditableSource, node: ast.Subscript) -> Edits:
    """Negate an index, or a part of a slice."""
    index = node.slice
    parts = (index.lower, index.upper, index.step) if isinstance(index, ast.Slice) else (index,)
    for part in filter(None, parts):
        yield source.rewrite("wrong_end", node, 4, f"-{source.as_operand(part)}", only=part)


@on(ast.BinOp)
def arithmetic(source: EditableSource, node: ast.BinOp) -> Edits:
    """Change an operator, swap its operands, or add brackets."""
    left, right = node.left, node.right
    for new in _REPLACEMENTS.get(type(node.op), ()):
        kind, cost = _operator_mistake(node, new)
        shown = node if kind == "wrong_division" else _whole_chain(source, node)
        yield source.edit(kind, shown, cost, source.replace_operator(left, right, new))
    if not isinstance(node.op, ast.Mult) and not isinstance(right, ast.Constant):
        patches = (source.replace(old, source.as_operand(new)) for old, new in ((left, right), (right, left)))
        yield source.edit("swapped_values", node, 3, *patches)
    if isinstance(right, ast.BinOp) and type(right.op) is not type(node.op):
        start, end = source.start(node), source.end(right.left)
        yield source.edit("missing_brackets", node, 2, (start, start, "("), (end, end, ")"))
    if isinstance(left, ast.BinOp) and not isinstance(left.op, ast.Add):
        start, end = source.start(left.right), source.end(node)
        yield source.edit("missing_brackets", node, 3, (start, start, "("), (end, end, ")"))


def _operator_mistake(node: ast.BinOp | ast.AugAssign, new: str) -> tuple[str, int]:
    """The kind and cost of the edit that changes the node's operator to `new`."""
    is_division = isinstance(node.op, ast.Div | ast.FloorDiv) and new in ("/", "//")
    return ("wrong_division", 1) if is_division else ("wrong_operator", 3)


def _whole_chain(source: EditableSource, node: ast.BinOp) -> ast.BinOp:
    """All of `a * b * c` for its node `a * b`, which a learner would not see as a part of its own."""
    while (
        isinstance(outer := source.parent(node), ast.BinOp)
        and source.start(outer) == source.start(node)
        and isinstance(outer.op, ast.Add | ast.Sub) == isinstance(node.op, ast.Add | ast.Sub)
    ):
        node = outer
    return node


@on(ast.AugAssign)
def running_total(source: EditableSource, node: ast.AugAssign) -> Edits:
    """Change the operator or the amount of an update such as `+=`."""
    name = source.text_of(node.target)
    for new in _REPLACEMENTS.get(type(node.op), ()):
        kind, cost = _operator_mistake(node, new)
        yield source.edit(kind, node, cost, source.replace_operator(node.target, node.value, new + "="))
    if queries.is_constant(node.value, int):
        if isinstance(loop := source.loop_around(node), ast.For) and isinstance(loop.target, ast.Name):
            yield source.rewrite("wrong_amount", node, 3, loop.target.id, name, only=node.value)
    elif name in queries.names_read(node.value):
        patch = source.replace_operator(node.target, node.value, "=")
        yield source.edit("counted_twice", node, 1, patch, name=name)
    else:
        yield source.rewrite("wrong_amount", node, 4, "1", name, only=node.value)


@on(ast.Assign)
def assignment(source: EditableSource, node: ast.Assign) -> Edits:
    """Add to a total in place of overwriting it, or try another starting value."""
    target, value, name = node.targets[0], node.value, source.text_of(node.targets[0])
    in_loop = source.loop_around(node)
    if (in_loop or isinstance(target, ast.Attribute)) and name not in queries.names_read(value):
        patch = source.replace_operator(target, value, "+=")
        yield source.edit("overwritten_total", node, 2, patch, name=name)
    if in_loop and isinstance(target, ast.Subscript):
        nothing = "[]" if isinstance(value, ast.List) else "0"
        old = f"{source.text_of(target.value)}.get({source.text_of(target.slice)}, {nothing})"
        new = f"{old} + {source.as_operand(value)}"
        yield source.rewrite("overwritten_total", node, 2, new, name, only=value)
    if not isinstance(target, ast.Name | ast.Attribute):
        return
    if isinstance(value, ast.Constant | ast.UnaryOp) or queries.is_empty(value):
        block = source.block(node)
        precedes_loop = any(isinstance(one, Loop) for one in block[block.index(node) :])
        starts = precedes_loop or isinstance(target, ast.Attribute)
        firsts = [f"{one}[0]" for one in queries.collections_at(source, node)[:3] if one != name]
        for new in (*_STARTS, *firsts) if starts else ("True", "False", "0"):
            if new != source.text_of(value):
                kind = "start_value" if starts else "wrong_value"
                yield source.rewrite(kind, node, 3, new, name, only=value)
