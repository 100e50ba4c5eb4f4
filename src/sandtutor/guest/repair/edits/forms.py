"""Edits for values that are nearly right: of the wrong type, in the wrong order, or in the wrong case."""

from __future__ import annotations

import ast
import itertools

from ...syntax_tree.nodes import children, last_name
from .. import queries
from ..editing import EditableSource
from .rules import Edits, on

_CONVERSIONS = ("list", "tuple", "int", "str", "float", "set")
_KEYS = ("lambda item: item[1]", "lambda item: item[-1]", "len", "abs", "int", "str.lower")
_MAX_INPUTS = 6
_ORDERING = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


@on(ast.Return)
def kind_of_answer(source: EditableSource, node: ast.Return) -> Edits:
    """Convert, reverse, sort or cut the returned value, or drop its repeats."""
    if not (value := node.value) or isinstance(value, ast.Constant | ast.Compare):
        return
    text = source.as_operand(value)
    start, end = source.start(value), source.end(value)
    for name in (*_CONVERSIONS, "''.join"):  # Only brackets are added, so another edit may fit between them.
        yield source.edit("wrong_type", value, 2, (start, start, f" {name}(("), (end, end, "))"))
    yield source.rewrite("repeated_items", value, 4, f"list(dict.fromkeys({text}))")
    yield source.rewrite("reversed_order", value, 3, f"{text}[::-1]")
    yield source.rewrite("missing_sort", value, 4, f"sorted({text})")
    yield source.rewrite("part_of_answer", value, 4, f"{text}[0]")
    function = source.function_around(node)
    for name in queries.parameters(function):
        if name not in (*queries.names_read(function), "self"):
            patch = source.replace(value, f"{text}[:{name}]")
            yield source.edit("unused_parameter", value, 2, patch, name=name)


@on(ast.Call)
def conversion(source: EditableSource, node: ast.Call) -> Edits:
    """Add a missing conversion of a call's result, or remove one too many."""
    text = source.text_of(node)
    if _is_bare_input(source, node):
        yield source.rewrite("letter_case", node, 3, f"{text}.lower()")
    is_kept = isinstance(source.parent(node), ast.Compare | ast.Assign | ast.Call)
    if is_kept and queries.is_call_of(node, "reversed", "map", "filter", "zip", "range"):
        for new in [f"list({text})", *[f"''.join({text})"] * queries.is_call_of(node, "reversed")]:
            yield source.rewrite("not_a_list_yet", node, 2, new, source.text_of(node.func))
    if queries.is_call_of(node, *_CONVERSIONS, "sorted", "abs", "round") and len(node.args) == 1:
        yield source.rewrite("extra_call", node, 2, source.as_operand(node.args[0]), last_name(node.func))
        if queries.is_call_of(node, "set"):
            yield source.rewrite("set_order", node, 1, f"dict.fromkeys({source.text_of(node.args[0])})")


def _is_bare_input(source: EditableSource, node: ast.AST) -> bool:
    return queries.is_call_of(node, "input") and not queries.is_call_of(source.parent(node), "int", "float")


@on(ast.Module)
def typed_numbers(source: EditableSource, _: ast.Module) -> Edits:
    """Convert the results of `input` to numbers, one at a time and several together.

    Two strings add up without an error, so converting just one of them may not be enough.
    """
    calls = [node for node in source.editable if isinstance(node, ast.Call) and _is_bare_input(source, node)]
    calls.sort(key=source.start)
    for first, last in itertools.combinations(range(min(len(calls), _MAX_INPUTS) + 1), 2):
        group = calls[first:last]
        for number in ("int", "float"):
            patches = (source.replace(call, f"{number}({source.text_of(call)})") for call in group)
            edit = source.edit("text_not_number", group[0], 0, *patches)
            yield edit._replace(also=tuple(sorted({call.lineno for call in group} - {edit.line})))


@on(ast.Call)
def printing(source: EditableSource, node: ast.Call) -> Edits:
    """Unpack what `print` is given, or change its `end` or `sep`."""
    if not queries.is_call_of(node, "print") or not node.args:
        return
    if len(node.args) == 1 and not queries.is_constant(node.args[0], str):
        yield source.rewrite("printed_whole", node.args[0], 3, f"*{source.as_operand(node.args[0])}")
    options, at = {keyword.arg: keyword.value for keyword in node.keywords}, source.end(node) - 1
    for new in ("''", "' '", "'\\n'"):
        patch = source.replace(options["end"], new) if "end" in options else (at, at, f", end={new}")
        yield source.edit("line_ending", node, 3, patch)
    if len(node.args) > 1 and "sep" not in options:
        yield source.edit("printed_spaces", node, 3, (at, at, ", sep=''"))


@on(ast.BinOp, ast.Compare, ast.AugAssign)
def text_or_number(source: EditableSource, node: ast.BinOp | ast.Compare | ast.AugAssign) -> Edits:
    """Wrap an operand in `int` or `str`."""
    is_sum = not isinstance(node, ast.Compare) and isinstance(node.op, ast.Add)
    operands = [node.value] if isinstance(node, ast.AugAssign) else children(node)
    for operand in operands:
        if isinstance(operand, ast.Name | ast.Subscript) or (is_sum and isinstance(operand, ast.Call)):
            cost, text = 2 if is_sum else 4, source.text_of(operand)
            for name in ("int", "str") if is_sum else ("int",):
                yield source.rewrite("text_for_number", operand, cost, f"{name}({text})")


@on(ast.Call)
def ordering(source: EditableSource, node: ast.Call) -> Edits:
    """Reverse a sort, or give `sort`, `sorted`, `min` or `max` a key."""
    name = node.func.attr if isinstance(node.func, ast.Attribute) else source.text_of(node.func)
    if name not in ("sort", "sorted", "min", "max"):
        return
    options = {keyword.arg: keyword.value for keyword in node.keywords}
    end, comma = source.end(node) - 1, ", " * bool(node.args or node.keywords)
    if turned := options.get("reverse"):
        yield source.rewrite("reversed_order", node, 2, f"not {source.text_of(turned)}", only=turned)
    elif name.startswith("sort"):
        yield source.edit("reversed_order", node, 2, (end, end, f"{comma}reverse=True"))
    looked_up = [f"{argument.id}.get" for argument in node.args[:1] if isinstance(argument, ast.Name)]
    for key in (*_KEYS, *looked_up) if "key" not in options else ():
        yield source.edit("wrong_measure", node, 2, (end, end, f"{comma}key={key}"))


@on(ast.Compare)
def compared_whole(source: EditableSource, node: ast.Compare) -> Edits:
    """Compare two values by their second item or their length, or a string in lower case."""
    sides = node.left, node.comparators[0]
    if len(node.ops) > 1 or not isinstance(node.left, ast.Name | ast.Subscript):
        return
    if isinstance(node.ops[0], _ORDERING) and isinstance(sides[1], ast.Name | ast.Subscript):
        for measure in ("{}[1]", "len({})"):
            patches = (source.replace(side, measure.format(source.text_of(side))) for side in sides)
            yield source.edit("wrong_measure", node, 3, *patches)
    elif queries.is_constant(sides[1], str):
        yield source.rewrite("letter_case", node, 3, f"{source.text_of(node.left)}.lower()", only=node.left)
