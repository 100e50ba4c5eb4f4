"""Edits to conditions: comparisons, `and` and `or`, and which branch is taken."""

from __future__ import annotations

import ast
import itertools
import re
from typing import TypeGuard

from .. import queries
from ..editing import EditableSource
from .rules import Edits, on

_BOUNDARY, _FLIPPED, _OTHER = ("boundary", 1), ("flipped_condition", 2), ("wrong_comparison", 3)
_SAME, _NOT_SAME = (ast.Eq, ast.Is), (ast.NotEq, ast.IsNot)
_TYPE_NAME = re.compile(r"\b(int|float|str|bool|list|tuple|dict|set)\b")
_MEMBERSHIP = ("item_or_whole", 2)
_REPLACEMENTS: dict[type, dict[str, tuple[str, int]]] = {
    ast.Lt: {"<=": _BOUNDARY, ">": _FLIPPED, ">=": _FLIPPED, "==": _OTHER, "!=": _OTHER},
    ast.LtE: {"<": _BOUNDARY, ">=": _FLIPPED, ">": _FLIPPED, "==": _OTHER},
    ast.Gt: {">=": _BOUNDARY, "<": _FLIPPED, "<=": _FLIPPED, "==": _OTHER, "!=": _OTHER},
    ast.GtE: {">": _BOUNDARY, "<=": _FLIPPED, "<": _FLIPPED, "==": _OTHER},
    ast.Eq: {"!=": _FLIPPED, "<=": _OTHER, ">=": _OTHER, "<": _OTHER, ">": _OTHER, "in": _MEMBERSHIP},
    ast.NotEq: {"==": _FLIPPED, "<": _OTHER, ">": _OTHER, "not in": _MEMBERSHIP},
    ast.In: {"not in": _FLIPPED, "==": _OTHER},
    ast.NotIn: {"in": _FLIPPED, "!=": _OTHER},
    ast.Is: {"==": ("identity_comparison", 1), "is not": _FLIPPED},
    ast.IsNot: {"!=": ("identity_comparison", 1), "is": _FLIPPED},
}


@on(ast.Compare)
def other_comparison(source: EditableSource, node: ast.Compare) -> Edits:
    operands = [node.left, *node.comparators]
    for left, operator, right in zip(operands, node.ops, node.comparators, strict=False):
        for new, (kind, cost) in _REPLACEMENTS[type(operator)].items():
            if kind != "item_or_whole" or source.text_of(left) not in queries.collections_at(source, node):
                is_half = kind == "flipped_condition" and node.ops[1:]  # The whole is not turned round.
                yield source.edit(
                    "wrong_comparison" if is_half else kind,
                    node,
                    cost,
                    source.replace_operator(left, right, new),
                )
    if len(node.ops) == 2:
        for first, last in ((operands[0], operands[1]), (operands[1], operands[2])):
            half = source.text[source.start(first) : source.end(last)]
            yield source.rewrite("extra_condition", node, 4, half)
    match node:
        case ast.Compare(left, [ast.Lt() | ast.Gt() | ast.LtE() | ast.GtE()], [ast.Constant(int(number))]):
            for near in (number - 1, number + 1):
                yield source.rewrite("wrong_comparison", node, 3, f"{source.as_operand(left)} == {near}")
                yield source.rewrite("wrong_comparison", node, 3, f"{source.as_operand(left)} != {near}")


@on(ast.Compare)
def test_for_empty(source: EditableSource, node: ast.Compare) -> Edits:
    """Replace a comparison with an empty or false value by a test of the length."""
    match node:
        case ast.Compare(
            ast.Name(name) | ast.Call(ast.Name("list" | "tuple"), [ast.Name(name)]),
            [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot() as op],
            [other],
        ):
            new = f"(len({name}) {'==' if isinstance(op, ast.Eq | ast.Is) else '!='} 0)"
            if queries.is_empty(other):
                yield source.rewrite("one_kind_of_empty", node, 1, new, name)
            elif isinstance(other, ast.Constant) and not other.value:
                yield source.rewrite("wrong_test_for_empty", node, 2, new, name)


@on(ast.BoolOp)
def joined_conditions(source: EditableSource, node: ast.BoolOp) -> Edits:
    """Swap `and` with `or`, drop one part, or change the order of the parts."""
    word, other = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
    parts = [source.as_operand(value) for value in node.values]
    for left, right in zip(node.values, node.values[1:], strict=False):
        yield source.edit("and_or", node, 2, source.replace_operator(left, right, other))
    for number, value in enumerate(node.values):
        rest = f" {word} ".join(parts[:number] + parts[number + 1 :])
        yield source.rewrite("extra_condition", value, 3, rest, only=node)
    if len(parts) == 2:
        yield source.rewrite("late_check", node, 2, f"{parts[1]} {word} {parts[0]}")
    yield from _incomplete(source, node, word, other)
    if word == "or":
        yield from _regrouped(source, node)


def _regrouped(source: EditableSource, node: ast.BoolOp) -> Edits:
    """Add brackets that make an `or` go before the `and` beside it."""
    for left, right in itertools.pairwise(node.values):
        first, last = (one.values[at] if _is_and(one) else one for one, at in ((left, -1), (right, 0)))
        if _is_and(left) or _is_and(right):
            start, end = source.start(first), source.end(last)
            yield source.edit("and_before_or", node, 2, (start, start, "("), (end, end, ")"))


def _is_and(node: ast.expr) -> TypeGuard[ast.BoolOp]:
    return isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And)


def _incomplete(source: EditableSource, node: ast.BoolOp, word: str, other: str) -> Edits:
    """Spell out a shortened condition, such as `x == a or b` or `a and b in x`."""
    first, *others = node.values
    if isinstance(first, ast.Compare) and not any(isinstance(one, ast.Compare) for one in others):
        opening = source.text[source.start(first) : source.start(first.comparators[-1])]
        parts = [source.text_of(first), *(opening + source.as_operand(one) for one in others)]
    elif isinstance(last := others[-1], ast.Compare) and not isinstance(first, ast.Compare):
        closing = source.text[source.end(last.left) : source.end(last)]
        parts = [*(source.as_operand(one) + closing for one in node.values[:-1]), source.text_of(last)]
    else:
        return
    for cost, joint in enumerate((word, other)):
        yield source.rewrite("incomplete_condition", node, cost, f" {joint} ".join(parts))


@on(ast.If, ast.While, ast.IfExp)
def negation(source: EditableSource, node: ast.If | ast.While | ast.IfExp) -> Edits:
    if not isinstance(node.test, ast.Compare | ast.UnaryOp | ast.Constant):
        yield source.rewrite("flipped_condition", node.test, 3, f" not {source.as_operand(node.test)}")


@on(ast.UnaryOp)
def without_unary_operator(source: EditableSource, node: ast.UnaryOp) -> Edits:
    if isinstance(node.op, ast.Not):
        yield source.rewrite("flipped_condition", node, 3, source.as_operand(node.operand))
    elif not isinstance(node.operand, ast.Constant):
        yield source.rewrite("wrong_operator", node, 3, source.as_operand(node.operand))


@on(ast.If)
def branches(source: EditableSource, node: ast.If) -> Edits:
    """Change `elif` to `if` or `else`, or `if` to `elif` or `while`."""
    start, block = source.start(node), source.block(node)
    if source.is_elif(node):
        yield source.edit("skipped_branch", node, 3, (start, start + 2, ""), runs=False)
        if not node.orelse:
            yield source.rewrite("missing_branch", node, 3, " True", only=node.test)
        yield from _tested_earlier(source, node)
        return
    earlier = block[: block.index(node)][-1:]
    if earlier and isinstance(earlier[0], ast.If):
        yield source.edit("separate_ifs", node, 2, (start, start, "el"))
    if not node.orelse and isinstance(node.body[-1], ast.Assign | ast.AugAssign | ast.Expr):
        yield source.edit("if_for_while", node, 4, (start, start + 2, "while"))


def _tested_earlier(source: EditableSource, node: ast.If) -> Edits:
    """Copy an `elif` branch in front of the earlier branches that may keep it from running."""
    top: ast.AST = node
    while source.is_elif(top):
        top = source.parent(top)
        if isinstance(top, ast.If):
            branch = source.text[source.start(node) + 2 : source.end(node.body[-1])]
            at = source.start(top) + 2 * source.is_elif(top)
            new = f"{branch}\n{source.indent(top)}el"
            yield source.edit("branch_order", node, 2, (at, at, new), runs=False)


@on(ast.Expr)
def comparison_alone(source: EditableSource, node: ast.Expr) -> Edits:
    """Change `==` to `=` in a comparison that is a whole statement."""
    match node.value:
        case ast.Compare(left, [ast.Eq()], [right]):
            yield source.edit("comparison_for_assignment", node, 0, source.replace_operator(left, right, "="))


@on(ast.Constant)
def quoted_value(source: EditableSource, node: ast.Constant) -> Edits:
    """Remove the quotes around a number or a truth value, add them, or add a missing `f` prefix."""
    if queries.is_constant(node, str) and isinstance(text := node.value, str):
        if text.capitalize() in ("True", "False", "None") or text.lstrip("-").isdigit():
            yield source.rewrite("quoted_value", node, 1, text.capitalize())
        if "{" in text and "}" in text and not isinstance(source.parent(node), ast.Attribute | ast.Expr):
            yield source.rewrite("missing_f_prefix", node, 0, "f" + source.text_of(node))
    elif queries.is_constant(node, int) and isinstance(source.parent(node), ast.Compare):
        yield source.rewrite("text_for_number", node, 3, repr(str(node.value)))


@on(ast.Compare)
def compared_with_type(source: EditableSource, node: ast.Compare) -> Edits:
    """Ask for a value's type, where the value itself, or the type's name in quotes, is compared with it."""
    if node.ops[1:] or not isinstance(node.ops[0], (*_SAME, *_NOT_SAME)):
        return
    opening, value = "not " * isinstance(node.ops[0], _NOT_SAME), source.text_of(node.left)
    match node.left, node.comparators[0]:
        case ast.Call(ast.Name("type")), ast.Constant(str(text)) if name := _TYPE_NAME.search(text):
            yield source.rewrite("type_in_quotes", node, 0, f"({opening}{value} is {name[0]})")
        case ast.Call(ast.Name("type")), _:
            pass
        case _, ast.Name(name) if _TYPE_NAME.fullmatch(name) and name not in queries.variables_at(
            source, node
        ):
            yield source.rewrite(
                "compared_with_type", node, 0, f"({opening}isinstance({value}, {name}))", name
            )


@on(ast.Compare)
def nearly_equal(source: EditableSource, node: ast.Compare) -> Edits:
    """Allow for rounding where a calculation is compared with `==` or `!=`."""
    sides = node.left, node.comparators[0]
    if not node.ops[1:] and isinstance(node.ops[0], ast.Eq | ast.NotEq):
        left, right = map(source.as_operand, sides)
        close = f"(abs({left} - {right}) {'<' if isinstance(node.ops[0], ast.Eq) else '>'} 1e-9)"
        if any(isinstance(side, ast.BinOp | ast.Name | ast.Call) for side in sides):
            yield source.rewrite("float_equality", node, 2, close)
