"""Rules for conditions whose outcome is fixed, or that cannot test what they seem to."""

from __future__ import annotations

import _ast as ast
import _operator as operator

from ..syntax_tree.nodes import DEFS, walk
from .source import NUMBER, TEXT, TEXT_METHODS, TEXT_TESTS, TRUTH, Remark, Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_EQUALITIES: dict[type, Any] = {ast.Eq: operator.eq, ast.NotEq: operator.ne}
_ORDERS: dict[type, Any] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SIGNS = _EQUALITIES | _ORDERS
_MAX_BRANCHES = 30


def text_vs_number(source: Source, node: ast.Compare) -> Iterator[Remark]:
    """`age == 21`, where `age` came from `input`."""
    for left, sign, right in _pairs(node):
        if _is_literal(left) and _is_literal(right):
            continue  # It is written to show what happens.
        types = source.type_of(left), source.type_of(right)
        if type(sign) in _SIGNS and set(types) == {TEXT, NUMBER}:
            key = "equal" if type(sign) in _EQUALITIES else "order"
            text, number = (left, right) if types[0] == TEXT else (right, left)
            yield Remark(f"text_vs_number.{key}", node, text, number, source.origins(node))
        elif isinstance(sign, ast.In | ast.NotIn) and types[0] == TEXT:
            items = {source.type_of(item) for item in getattr(right, "elts", ())}
            if items == {NUMBER} or source.built_in(right) == "range":
                yield Remark("text_vs_number.among", node, left, right, source.origins(node))


def wrong_operand(source: Source, node: ast.Compare) -> Iterator[Remark]:
    """`x is 5`, `type(x) == "int"` and `x == ("a" or "b")`."""
    for left, sign, right in _pairs(node):
        if isinstance(sign, ast.Is | ast.IsNot) and _is_literal(right):
            yield Remark("identity_comparison", node, right)
        elif type(sign) in _EQUALITIES and source.built_in(left) == "type" and source.type_of(right) == TEXT:
            yield Remark("never_true.type_name", node, left, right)
        for side in (left, right):
            if isinstance(side, ast.BoolOp) and all(map(_is_literal, side.values)):
                yield Remark("incomplete_condition.inside", node, side)


def lone_value(source: Source, node: ast.BoolOp) -> Iterator[Remark]:
    """`answer == "y" or "yes"`. Outside a condition, the value must be like the one that is compared."""
    compared = {source.type_of(one.comparators[-1]) for one in node.values if isinstance(one, ast.Compare)}
    for value in filter(_is_literal, node.values if compared else ()):
        is_alike = isinstance(node.op, ast.Or) and source.type_of(value) in compared - {None}
        if not is_alike and not source.is_condition(node):
            continue
        is_true = getattr(value, "value", None) or getattr(value, "elts", None)
        is_decisive = is_true and isinstance(node.op, ast.Or)
        yield Remark("always_true.lone_value" if is_decisive else "incomplete_condition", node, node, value)


def not_called(source: Source, node: ast.Name | ast.Attribute) -> Iterator[Remark]:
    """`if word.isdigit:` and `if answer.lower == "y":`."""
    match source.parent(node):
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [ast.Constant(value)]):
            is_tested = left is node and value is not None
        case _:
            is_tested = source.is_condition(node)
    if not is_tested:
        return
    if isinstance(node, ast.Name):
        bindings = source.reaching(node)
        if bindings and all(isinstance(one.node, DEFS) and not one.node.decorator_list for one in bindings):
            yield Remark("not_called", node, node)
    elif (name := source.method(node)) in TEXT_TESTS or (
        name in TEXT_METHODS and source.type_of(node.value) == TEXT
    ):
        yield Remark("not_called", node, node)


def fixed_outcome(source: Source, node: ast.BoolOp | ast.Compare) -> Iterator[Remark]:
    """`key != "a" or key != "b"`, and `mark < 0 and mark > 100`."""
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        return
    if found := _outcomes(source, [node]):
        subject, (outcomes,) = found
        if len(set(outcomes)) == 1:
            yield Remark("always_true" if outcomes[0] else "never_true", node, node, subject)


def branch_never_taken(source: Source, node: ast.If) -> Iterator[Remark]:
    """`elif mark > 90` after `if mark > 50`, or `elif a and b` after `if a`."""
    earlier: list[ast.expr] = []
    branch = node
    while isinstance(above := source.parent(branch), ast.If) and above.orelse == [branch]:
        earlier.append((branch := above).test)
        if len(earlier) > _MAX_BRANCHES:
            return
    if not earlier or not all(_is_pure(source, test) for test in (node.test, *earlier)):
        return
    needed = _parts(source, node.test, ast.And)
    is_covered = any(_parts(source, test, ast.And) <= needed for test in earlier)
    if not is_covered and (found := _outcomes(source, [node.test, *earlier])):
        own, *others = found[1]
        is_covered = any(own) and all(any(taken) for holds, *taken in zip(own, *others, strict=True) if holds)
    if is_covered:
        yield Remark("branch_never_taken", node, node.test, related=earlier)


def _pairs(node: ast.Compare) -> Iterator[tuple[ast.expr, ast.cmpop, ast.expr]]:
    return zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)


def _parts(source: Source, test: ast.expr, joined_by: type) -> set[object]:
    is_joined = isinstance(test, ast.BoolOp) and isinstance(test.op, joined_by)
    return set(map(source.code_of, vars(test)["values"] if is_joined else [test]))


def _is_literal(node: ast.AST) -> bool:
    """Whether it is a text, a number, or a list or tuple that is written out."""
    return _constant(node) is not None or isinstance(node, ast.List | ast.Tuple)


def _constant(node: ast.AST) -> Any:
    """The value of a text or a number that is written out, or else None."""
    match node:
        case ast.Constant(value) if type(value) in (str, int, float):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return -value
    return None


def _is_pure(source: Source, node: ast.AST) -> bool:
    """Whether the expression changes nothing, and gives the same value if it is worked out again."""
    return not any(
        isinstance(one, ast.NamedExpr | ast.Await | ast.Yield)
        or (
            isinstance(one, ast.Call)
            and source.built_in(one) not in ("len", "int", "float", "abs")
            and source.method(one) not in TEXT_METHODS | TEXT_TESTS
        )
        for one in walk(node)
    )


def _outcomes(source: Source, tests: list[Any]) -> tuple[ast.AST, list[list[bool]]] | None:
    """For tests that only compare one subject with constants: the subject, and each test's outcomes.

    Those are for each constant and for a value in each gap between them, which stand for all values.
    """
    nodes = [node for test in tests for node in walk(test, opaque=(ast.Compare,))]
    comparisons = [node for node in nodes if not isinstance(node, ast.BoolOp)]
    if not all(source.type_of(node) == TRUTH and isinstance(node, ast.Compare) for node in comparisons):
        return None
    sides = [side for node in comparisons for side in (node.left, *node.comparators)]
    subjects = [side for side in sides if _constant(side) is None]
    constants = {_constant(side) for side in sides} - {None}
    signs = {type(sign) for node in comparisons for sign in node.ops}
    if len({source.code_of(one) for one in subjects}) != 1 or len(subjects) != len(comparisons):
        return None
    if not _is_pure(source, subjects[0]) or len(constants) > 2 * _MAX_BRANCHES:
        return None
    if signs <= _EQUALITIES.keys():
        values = [*constants, object()]
    elif signs <= _SIGNS.keys() and all(type(one) is not str and abs(one) < 1e12 for one in constants):
        ends = [min(constants) - 1, *sorted(constants), max(constants) + 1]
        values = [*ends, *((low + high) / 2 for low, high in zip(ends, ends[1:], strict=False))]  # noqa: RUF007
    else:
        return None
    return subjects[0], [[_holds(test, value) for value in values] for test in tests]


def _holds(test: Any, value: object) -> bool:
    """The outcome of a test if its subject has this value."""
    if isinstance(test, ast.BoolOp):
        return (any if isinstance(test.op, ast.Or) else all)(_holds(one, value) for one in test.values)
    return all(
        _SIGNS[type(sign)](*(value if _constant(side) is None else _constant(side) for side in (left, right)))
        for left, sign, right in _pairs(test)
    )


RULES: tuple[tuple[Any, Any], ...] = (
    (ast.Compare, text_vs_number),
    (ast.Compare, wrong_operand),
    (ast.BoolOp, lone_value),
    ((ast.Name, ast.Attribute), not_called),
    ((ast.BoolOp, ast.Compare), fixed_outcome),
    (ast.If, branch_never_taken),
)
