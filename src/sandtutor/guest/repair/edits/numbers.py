"""Positions, arithmetic, and the values that a count starts from."""

from __future__ import annotations

import ast
import re

from .. import reading
from ..editing import EditableSource, Loop
from .rules import Edits, on

_INSTEAD: dict[type, tuple[str, ...]] = {
    ast.Add: ("-", "*"),
    ast.Sub: ("+",),
    ast.Mult: ("+", "/", "**"),
    ast.Div: ("//", "*", "%"),
    ast.FloorDiv: ("/", "%"),
    ast.Mod: ("//", "/"),
    ast.Pow: ("*",),
    ast.BitXor: ("**",),
}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
_FIELD = re.compile(r"(?<!\{)\{(\w+)(?=[}:])")
_STARTS = ("0", "1", "-1", "True", "False", "[]", "''", "float('inf')", "-float('inf')")


def _one_more_or_less(source: EditableSource, node: ast.expr, cost: int, kind: str = "off_by_one") -> Edits:
    match node:
        case ast.Constant(bool()) | ast.Slice() | ast.Tuple() | ast.Starred():
            return
        case ast.Constant(int(number)):
            news = [str(number + 1), str(number - 1)]
        case ast.Constant():
            return
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(1)):
            news = [f"({source.of(left)})", f"({source.of(node)} + 1)", f"({source.of(node)} - 1)"]
        case _:
            news = [f"({source.atom(node)} + 1)", f"({source.atom(node)} - 1)"]
    for new in news:
        yield source.rewrite(kind, node, cost, new)


@on(ast.Subscript)
def position(source: EditableSource, node: ast.Subscript) -> Edits:
    index = node.slice
    if isinstance(index, ast.Slice):
        for end in filter(None, (index.lower, index.upper)):
            yield from _one_more_or_less(source, end, 2)
            yield source.edit("wrong_slice", node, 3, source.swap(end, ""))
        if index.step is None and (only := index.lower or index.upper) and not (index.lower and index.upper):
            other_side = f":{source.of(only)}" if index.lower else f"{source.of(only)}:"
            yield source.edit("wrong_slice", node, 3, source.swap(index, other_side))
        return
    if source.of(index).lstrip("-").isdigit():
        for new in sorted({"0", "1", "-1", str(int(source.of(index)) - 1)} - {source.of(index)}):
            yield source.edit("wrong_position", node, 2, source.swap(index, new))
    else:
        yield from _one_more_or_less(source, index, 2)
    if isinstance(outer := node.value, ast.Subscript) and not isinstance(outer.slice, ast.Slice):
        patches = source.swap(outer.slice, source.of(index)), source.swap(index, source.of(outer.slice))
        yield source.edit("swapped_values", node, 2, *patches)
    if isinstance(node.ctx, ast.Load):
        yield source.rewrite("part_for_whole", node, 4, source.of(node.value))
        if isinstance(index, ast.Name):
            yield source.rewrite("item_as_index", node, 2, index.id, index.id)
            yield source.edit("wrong_slice", node, 4, source.swap(index, f":{index.id}"))


@on(ast.Call)
def counted_range(source: EditableSource, node: ast.Call) -> Edits:
    if reading.is_call_of(node, "range"):
        for argument in node.args[:2]:
            yield from _one_more_or_less(source, argument, 2, "range_off_by_one")
        if len(node.args) == 1:
            end = source.atom(node.args[0])
            for new in (f"1, {end}", f"1, {end} + 1"):
                yield source.edit("range_off_by_one", node, 3, source.swap(node.args[0], new))
        elif len(node.args) == 2 and source.of(node.args[0]) == "0":
            yield source.rewrite("range_off_by_one", node, 3, f"range(1, {source.atom(node.args[1])} + 1)")
    elif isinstance(node.func, ast.Attribute) and node.func.attr in ("pop", "insert") and node.args:
        for edit in _one_more_or_less(source, node.args[0], 3):
            is_fixed = isinstance(node.args[0], ast.Constant)
            yield source.edit("wrong_position", node, 3, *edit.patches) if is_fixed else edit
    elif reading.is_call_of(node, "round") and len(node.args) == 2:
        yield from _one_more_or_less(source, node.args[1], 3, "wrong_number")


@on(ast.Call)
def numbering(source: EditableSource, node: ast.Call) -> Edits:
    if reading.is_call_of(node, "enumerate") and node.args:
        starts = [*node.args[1:], *(word.value for word in node.keywords)]
        if not starts:
            at = source.end(node) - 1
            yield source.edit("numbering_start", node, 2, (at, at, ", 1"))
        elif (start := source.of(starts[0])) in ("0", "1"):
            yield source.edit("numbering_start", node, 2, source.swap(starts[0], str(1 - int(start))))
    elif reading.is_call_of(node, "str", "print"):
        for argument in node.args:
            if isinstance(argument, ast.Name) and argument.id in _counters(source, node):
                yield source.rewrite("off_by_one", argument, 3, f"{argument.id} + 1")


@on(ast.JoinedStr)
def numbering_in_text(source: EditableSource, node: ast.JoinedStr) -> Edits:
    for field in _FIELD.finditer(source.of(node)):
        if field[1] in _counters(source, node):
            at = source.start(node) + field.end()
            yield source.edit("off_by_one", node, 3, (at, at, " + 1"))._replace(part=field[1])


def _counters(source: EditableSource, node: ast.expr) -> list[str]:
    """The variables of the loops over a range that it lies in."""
    loops = [loop for outer in source.around(node) for loop in (outer, *getattr(outer, "generators", ()))]
    return [
        loop.target.id
        for loop in loops
        if isinstance(loop, ast.For | ast.comprehension)
        and isinstance(loop.target, ast.Name)
        and reading.is_call_of(loop.iter, "range")
    ]


@on(ast.Return, ast.Assign)
def answer_off_by_one(source: EditableSource, node: ast.Return | ast.Assign) -> Edits:
    value = node.value
    if isinstance(value, ast.Name | ast.BinOp | ast.Call) or reading.is_constant(value, int):
        assert value is not None
        if isinstance(node, ast.Return) or not isinstance(value, ast.Constant) or source.loop_around(node):
            yield from _one_more_or_less(source, value, 2 if isinstance(node, ast.Return) else 3)


@on(ast.Compare)
def limit_off_by_one(source: EditableSource, node: ast.Compare) -> Edits:
    for operand in (node.left, *node.comparators):
        if reading.is_constant(operand, int):
            yield from _one_more_or_less(source, operand, 3, "wrong_number")
        elif isinstance(operand, ast.BinOp) or reading.is_call_of(operand, "len"):
            yield from _one_more_or_less(source, operand, 2)


@on(ast.Constant)
def any_constant(source: EditableSource, node: ast.Constant) -> Edits:
    if reading.is_constant(node, bool):
        yield source.rewrite(
            "wrong_truth_value",
            node,
            3 if isinstance(source.parent[node], ast.keyword) else 5,
            str(not node.value),
        )
    elif reading.is_constant(node, int):
        yield from _one_more_or_less(source, node, 5, "wrong_number")


@on(ast.Subscript)
def from_the_other_end(source: EditableSource, node: ast.Subscript) -> Edits:
    index = node.slice
    for part in filter(
        None, (index.lower, index.upper, index.step) if isinstance(index, ast.Slice) else (index,)
    ):
        yield source.edit("wrong_end", node, 4, source.swap(part, f"-{source.atom(part)}"))


@on(ast.BinOp)
def arithmetic(source: EditableSource, node: ast.BinOp) -> Edits:
    left, right = node.left, node.right
    for new in _INSTEAD.get(type(node.op), ()):
        is_division = isinstance(node.op, ast.Div | ast.FloorDiv) and new in ("/", "//")
        kind, cost = ("wrong_division", 1) if is_division else ("wrong_operator", 3)
        shown = node if is_division else _whole_chain(source, node)
        yield source.edit(kind, shown, cost, source.swap_sign(left, right, new))
    if not isinstance(node.op, ast.Mult) and not isinstance(right, ast.Constant):
        patches = source.swap(left, source.atom(right)), source.swap(right, source.atom(left))
        yield source.edit("swapped_values", node, 3, *patches)
    if isinstance(right, ast.BinOp) and type(right.op) is not type(node.op):
        start, end = source.start(node), source.end(right.left)
        yield source.edit("missing_brackets", node, 2, (start, start, "("), (end, end, ")"))
    if isinstance(left, ast.BinOp) and not isinstance(left.op, ast.Add):
        start, end = source.start(left.right), source.end(node)
        yield source.edit("missing_brackets", node, 3, (start, start, "("), (end, end, ")"))


def _whole_chain(source: EditableSource, node: ast.BinOp) -> ast.BinOp:
    """To Python `a * b` is a part of `a * b * c`, but to the learner it is a piece cut off at random."""
    while (
        isinstance(outer := source.parent[node], ast.BinOp)
        and source.start(outer) == source.start(node)
        and isinstance(outer.op, ast.Add | ast.Sub) == isinstance(node.op, ast.Add | ast.Sub)
    ):
        node = outer
    return node


@on(ast.AugAssign)
def running_total(source: EditableSource, node: ast.AugAssign) -> Edits:
    name = source.of(node.target)
    for new in _INSTEAD.get(type(node.op), ()):
        kind, cost = (
            ("wrong_division", 1)
            if {new, _SIGNS.get(type(node.op))} == {"/", "//"}
            else ("wrong_operator", 3)
        )
        yield source.edit(kind, node, cost, source.swap_sign(node.target, node.value, new + "="))
    if reading.is_constant(node.value, int):
        if isinstance(loop := source.loop_around(node), ast.For) and isinstance(loop.target, ast.Name):
            yield source.edit("wrong_amount", node, 3, source.swap(node.value, loop.target.id), name=name)
    elif name in reading.read(node.value):
        yield source.edit("counted_twice", node, 1, source.swap_sign(node.target, node.value, "="), name=name)
    else:
        yield source.edit("wrong_amount", node, 4, source.swap(node.value, "1"), name=name)


@on(ast.Assign)
def assignment(source: EditableSource, node: ast.Assign) -> Edits:
    target, value, name = node.targets[0], node.value, source.of(node.targets[0])
    in_loop = source.loop_around(node)
    if (in_loop or isinstance(target, ast.Attribute)) and name not in reading.read(value):
        yield source.edit("overwritten_total", node, 2, source.swap_sign(target, value, "+="), name=name)
    if in_loop and isinstance(target, ast.Subscript):
        nothing = "[]" if isinstance(value, ast.List) else "0"
        new = f"{source.of(target.value)}.get({source.of(target.slice)}, {nothing}) + {source.atom(value)}"
        yield source.edit("overwritten_total", node, 2, source.swap(value, new), name=name)
    if not isinstance(target, ast.Name | ast.Attribute):
        return
    if isinstance(value, ast.Constant | ast.UnaryOp) or reading.is_empty(value):
        block = source.block(node)
        starts = isinstance(target, ast.Attribute) or any(
            isinstance(one, Loop) for one in block[block.index(node) :]
        )
        firsts = [f"{one}[0]" for one in reading.collections(source.scope(node))[:3] if one != name]
        for new in (*_STARTS, *firsts) if starts else ("True", "False", "0"):
            if new != source.of(value):
                kind = "start_value" if starts else "wrong_value"
                yield source.edit(kind, node, 3 + (new == "-1"), source.swap(value, new), name=name)
