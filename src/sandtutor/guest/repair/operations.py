"""Names the operations that a repair brings in, such as a count or a slice, for the last hint to tell of.

Only the names in OPERATIONS leave the cell, and no code. Their words are in tutor/causes/repairs.toml.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterable

from ..syntax_tree.nodes import COMPREHENSIONS, last_name, walk
from . import queries
from .editing import EditableSource, Function, Patch

# The most telling come first.
OPERATIONS = (
    "recursion", "own_function", "count", "search", "largest", "smallest", "sorting", "reversal", "total",
    "emptiness", "truth", "membership", "removal", "insertion", "wrapping", "all_but_first", "all_but_last",
    "slice", "last", "first", "values", "pairs", "splitting", "joining", "rounding", "remainder", "power",
    "division", "length", "to_list", "to_tuple", "to_set", "to_text", "to_number", "repetition", "equal",
    "unequal", "order", "both", "either", "multiplication", "subtraction", "addition", "lookup", "empty",
    "fixed", "variable",
)  # fmt: skip
_CALLS = {
    "index": "search", "find": "search", "sort": "sorting", "sorted": "sorting", "reverse": "reversal",
    "reversed": "reversal", "pop": "removal", "remove": "removal", "discard": "removal", "add": "insertion",
    "append": "insertion", "insert": "insertion", "count": "count", "max": "largest", "min": "smallest",
    "sum": "total", "len": "length", "values": "values", "items": "pairs", "split": "splitting",
    "join": "joining", "round": "rounding", "int": "to_number", "float": "to_number", "list": "to_list",
    "tuple": "to_tuple", "set": "to_set", "str": "to_text",
}  # fmt: skip
_NODES: dict[type, str] = {
    **dict.fromkeys((ast.For, ast.While, *COMPREHENSIONS), "repetition"),
    **dict.fromkeys((ast.Lt, ast.LtE, ast.Gt, ast.GtE), "order"),
    ast.In: "membership", ast.NotIn: "membership", ast.Eq: "equal", ast.NotEq: "unequal", ast.And: "both",
    ast.Or: "either", ast.Delete: "removal", ast.Add: "addition", ast.Sub: "subtraction", ast.Pow: "power",
    ast.Mult: "multiplication", ast.Div: "division", ast.FloorDiv: "division", ast.Mod: "remainder",
}  # fmt: skip
_PICKS = {"0": "first", "-1": "last", "1:": "all_but_first", ":-1": "all_but_last", "::-1": "reversal"}
# The parts of an operation, which are not worth naming beside it.
_PARTS = {"emptiness": ("length", "equal", "unequal", "order")}


def added(source: EditableSource, patches: Iterable[Patch]) -> list[str]:
    """The operations that the file has more of once it is patched."""
    text = source.text
    for start, end, new in sorted(patches, key=lambda patch: patch[:2])[::-1]:
        text = text[:start] + new + text[end:]
    try:
        more = _counted(ast.parse(text)) - _counted(source.root)
    except SyntaxError:  # A cell of a notebook may not parse.
        return []
    implied = {part for name in more for part in _PARTS.get(name, ())}
    return [name for name in OPERATIONS if name in more and name not in implied]


def _counted(root: ast.Module) -> Counter[str]:
    own = {node.name for node in root.body if isinstance(node, Function)}
    found: Counter[str] = Counter()
    for statement in root.body:
        calls = dict.fromkeys(own, "own_function")
        if isinstance(statement, Function):
            calls[statement.name] = "recursion"
        for node in walk(statement):
            operators = [*getattr(node, "ops", ()), getattr(node, "op", None)]
            found.update(_NODES.get(type(one), "") for one in (node, *filter(None, operators)))
            found[_operation(node, calls)] += 1
    return found


def _operation(node: ast.AST, own_calls: dict[str, str]) -> str:
    match node:
        case ast.Call(ast.Name(name)) if name in own_calls:
            return own_calls[name]
        case ast.Call(called):
            return _CALLS.get(last_name(called), "")
        case ast.Subscript(slice=index, ctx=ast.Load()):
            return _PICKS.get(ast.unparse(index), "slice" if isinstance(index, ast.Slice) else "lookup")
        case ast.List([_]) | ast.Tuple([_]):
            return "wrapping"
        case ast.Compare(ast.Call(ast.Name("len")), _, [ast.Constant(0)]):
            return "emptiness"
        case ast.Compare(_, [ast.Eq() | ast.NotEq()], [other]) if queries.is_empty(other):
            return "emptiness"
        case ast.UnaryOp(ast.Not(), ast.Name()) | ast.If(ast.Name()) | ast.While(ast.Name()):
            return "truth"
        case ast.Return(ast.expr() as value) | ast.Assign(value=value) if queries.is_empty(value):
            return "empty"
        case ast.Return(value) | ast.Assign(value=value):
            inner = (
                value.operand if isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.USub) else value
            )
            return "fixed" if isinstance(inner, ast.Constant) else "variable" * isinstance(value, ast.Name)
    return ""
