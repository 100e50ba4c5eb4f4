"""Values that are nearly right: of another type, in another order, or in other letters."""

from __future__ import annotations

import ast
import itertools

from .. import reading
from ..editing import EditableSource
from .rules import Edits, on

_CONVERSIONS = ("list", "tuple", "int", "str", "float", "set")
_KEYS = ("lambda item: item[1]", "lambda item: item[-1]", "len", "abs", "int", "str.lower")
_MAX_INPUTS = 6
_ORDERING = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


@on(ast.Return)
def kind_of_answer(source: EditableSource, node: ast.Return) -> Edits:
    if not (value := node.value) or isinstance(value, ast.Constant | ast.Compare):
        return
    text = source.atom(value)
    for name in (*_CONVERSIONS, "''.join"):
        yield source.rewrite("wrong_type", value, 2, f"{name}({text})")
    yield source.rewrite("reversed_order", value, 3, f"{text}[::-1]")
    yield source.rewrite("missing_sort", value, 4, f"sorted({text})")
    yield source.rewrite("part_of_answer", value, 4, f"{text}[0]")
    function = source.scope(node)
    for name in reading.parameters(function):
        if name not in (*reading.read(function), "self"):
            patch = source.swap(value, f"{text}[:{name}]")
            yield source.edit("unused_parameter", value, 2, patch, name=name)


@on(ast.Call)
def conversion(source: EditableSource, node: ast.Call) -> Edits:
    text = source.of(node)
    if _is_bare_input(source, node):
        yield source.rewrite("letter_case", node, 3, f"{text}.lower()")
    is_kept = isinstance(source.parent[node], ast.Compare | ast.Assign | ast.Call)
    if is_kept and reading.is_call_of(node, "reversed", "map", "filter", "zip", "range"):
        for new in [f"list({text})", *[f"''.join({text})"] * reading.is_call_of(node, "reversed")]:
            yield source.rewrite("not_a_list_yet", node, 2, new, source.of(node.func))
    if reading.is_call_of(node, *_CONVERSIONS, "sorted", "abs", "round") and len(node.args) == 1:
        yield source.rewrite("extra_call", node, 2, source.atom(node.args[0]), source.of(node.func))
        if reading.is_call_of(node, "set"):
            yield source.rewrite("set_order", node, 1, f"dict.fromkeys({source.of(node.args[0])})")


def _is_bare_input(source: EditableSource, node: ast.AST) -> bool:
    return reading.is_call_of(node, "input") and not reading.is_call_of(source.parent[node], "int", "float")


@on(ast.Module)
def typed_numbers(source: EditableSource, _: ast.Module) -> Edits:
    """Two texts add up without an error, so one of them alone may not be enough to convert."""
    calls = [node for node in source.nodes if isinstance(node, ast.Call) and _is_bare_input(source, node)]
    calls.sort(key=source.start)
    for first, last in itertools.combinations(range(min(len(calls), _MAX_INPUTS) + 1), 2):
        group = calls[first:last]
        for number in ("int", "float"):
            patches = (source.swap(call, f"{number}({source.of(call)})") for call in group)
            edit = source.edit("text_not_number", group[0], 0, *patches)
            yield edit._replace(also=tuple(sorted({call.lineno for call in group} - {edit.line})))


@on(ast.Call)
def printing(source: EditableSource, node: ast.Call) -> Edits:
    if not reading.is_call_of(node, "print") or not node.args:
        return
    if len(node.args) == 1 and not reading.is_constant(node.args[0], str):
        yield source.rewrite("printed_whole", node.args[0], 3, f"*{source.atom(node.args[0])}")
    options, at = {word.arg: word.value for word in node.keywords}, source.end(node) - 1
    for new in ("''", "' '", "'\\n'"):
        patch = source.swap(options["end"], new) if "end" in options else (at, at, f", end={new}")
        yield source.edit("line_ending", node, 3, patch)
    if len(node.args) > 1 and "sep" not in options:
        yield source.edit("printed_spaces", node, 3, (at, at, ", sep=''"))


@on(ast.BinOp, ast.Compare, ast.AugAssign)
def text_or_number(source: EditableSource, node: ast.BinOp | ast.Compare | ast.AugAssign) -> Edits:
    is_sum = not isinstance(node, ast.Compare) and isinstance(node.op, ast.Add)
    operands = [node.value] if isinstance(node, ast.AugAssign) else ast.iter_child_nodes(node)
    for operand in operands:
        if isinstance(operand, ast.Name | ast.Subscript) or (is_sum and isinstance(operand, ast.Call)):
            for name in ("int", "str") if is_sum else ("int",):
                yield source.rewrite(
                    "text_for_number", operand, 2 if is_sum else 4, f"{name}({source.of(operand)})"
                )


@on(ast.Call)
def ordering(source: EditableSource, node: ast.Call) -> Edits:
    name = node.func.attr if isinstance(node.func, ast.Attribute) else source.of(node.func)
    if name not in ("sort", "sorted", "min", "max"):
        return
    options = {word.arg: word.value for word in node.keywords}
    end, comma = source.end(node) - 1, ", " * bool(node.args or node.keywords)
    if turned := options.get("reverse"):
        yield source.edit("reversed_order", node, 2, source.swap(turned, f"not {source.of(turned)}"))
    elif name.startswith("sort"):
        yield source.edit("reversed_order", node, 2, (end, end, f"{comma}reverse=True"))
    looked_up = [f"{argument.id}.get" for argument in node.args[:1] if isinstance(argument, ast.Name)]
    for key in (*_KEYS, *looked_up) if "key" not in options else ():
        yield source.edit("wrong_measure", node, 2, (end, end, f"{comma}key={key}"))


@on(ast.Compare)
def compared_whole(source: EditableSource, node: ast.Compare) -> Edits:
    sides = node.left, node.comparators[0]
    if len(node.ops) > 1 or not isinstance(node.left, ast.Name | ast.Subscript):
        return
    if isinstance(node.ops[0], _ORDERING) and isinstance(sides[1], ast.Name | ast.Subscript):
        for measure in ("{}[1]", "len({})"):
            patches = (source.swap(side, measure.format(source.of(side))) for side in sides)
            yield source.edit("wrong_measure", node, 3, *patches)
    elif reading.is_constant(sides[1], str):
        yield source.edit("letter_case", node, 3, source.swap(node.left, f"{source.of(node.left)}.lower()"))


@on(ast.FunctionDef)
def prepared_input(source: EditableSource, function: ast.FunctionDef) -> Edits:
    for name in reading.parameters(function):
        first = next((one for one in function.body if name in reading.read(one)), None)
        if first and name in reading.collections(function):
            for kind, new in (("letter_case", f"{name}.lower()"), ("missing_sort", f"sorted({name})")):
                yield source.edit(kind, first, 5, source.before(first, f"{name} = {new}"), name=name)
