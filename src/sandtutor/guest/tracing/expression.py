"""Describes the expression that raised an exception: its form, its operands and their values.

The result has the fields of `execution.snapshots.ExceptionSnapshot`, which says what each one means.
"""

from __future__ import annotations

from itertools import islice
from types import FunctionType, MethodType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import COMPREHENSIONS, children, kind, last_name, positional_parameters, walk
from . import assignments, clues, flow_clues
from .classes import ABSENT, is_c_class, is_one_of, type_name
from .crash_frame import CrashFrame
from .origins import OriginFinder
from .safe_eval import is_small_number, length
from .safe_repr import show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Fields = dict[str, Any]

__builtins__ = BUILTINS

_MAX_OPERANDS = 5
_MAX_VALUES = 4
_MAX_KEYS = 6
_DEFINITIONS = ("<function", "<class", "<module")
_OPERATORS = {
    "Add": "+",
    "Sub": "-",
    "Mult": "*",
    "Div": "/",
    "FloorDiv": "//",
    "Mod": "%",
    "Pow": "**",
    "BitAnd": "&",
    "BitOr": "|",
    "BitXor": "^",
    "USub": "-",
    "UAdd": "+",
    "In": "in",
    "NotIn": "in",
    "Lt": "<",
    "LtE": "<=",
    "Gt": ">",
    "GtE": ">=",
}


def describe(crash: CrashFrame) -> Fields:
    """The snapshot's fields for the expression that was running in this frame."""
    fields = _by_instruction(crash) or _by_node(crash, crash.node)
    node = fields.pop("node", crash.node)
    parts = fields.pop("parts", [])[:_MAX_OPERANDS]
    return {
        **fields,
        "source": crash.tree.excerpt(node),
        "operands": [_operand(crash, part) for part in parts],
        "values": _values(crash, node),
    }


def _by_instruction(crash: CrashFrame) -> Fields | None:
    """Recognise a `raise`, loop, unpacking or format by its bytecode instruction.

    The node that Python gives as the position of these instructions differs from one version to the next.
    """
    tree, node, instruction = crash.tree, crash.node, crash.instruction
    if instruction in ("RAISE_VARARGS", "RERAISE"):
        statement = tree.statement(node)
        if kind(statement) == "Assert":
            return {"form": "assert", "node": statement.test}
        return {"form": "raise", "node": statement}
    if instruction in ("GET_ITER", "FOR_ITER"):
        return _loop(crash, node)
    if instruction.startswith("UNPACK_") and kind(node) in ("Tuple", "List"):
        parent = tree.parent(node)
        fields = {"form": "unpack", "word": str(len(node.elts)) if instruction != "UNPACK_EX" else ""}
        if kind(parent) == "Assign":
            return {**fields, "parts": [parent.value], "node": parent.value}
        return {**fields, "owner": _operand(crash, parent.iter)} if hasattr(parent, "iter") else fields
    if instruction.startswith("FORMAT_"):
        *_, whole = node, *(outer for outer in tree.ancestors(node) if kind(outer) == "JoinedStr")
        parts = [part.value for part in walk(whole) if getattr(part, "format_spec", None)]
        return {"form": "format", "parts": parts, "node": whole}
    return None


def _loop(crash: CrashFrame, node: Any) -> Fields:
    """The fields for an error in fetching a loop's items."""
    loop = crash.tree.parent(node)
    if getattr(loop, "iter", None) is not node:
        loop = node.generators[0] if isinstance(node, COMPREHENSIONS) and len(node.generators) == 1 else node
    if not hasattr(loop, "iter"):
        return {}
    container = loop.iter
    if kind(container) == "Call" and last_name(container.func) in ("keys", "values", "items"):
        container = getattr(container.func, "value", container)
    changes = list(clues.of_change(crash, container, loop))
    return {"form": "loop", "node": loop.iter, "parts": [loop.iter], "clues": changes}


def _by_node(crash: CrashFrame, node: Any) -> Fields:
    """The fields that depend on the kind of node. `parts` are the nodes of its operands."""
    what = kind(node)
    if what == "Name":
        found = [*clues.of_name(crash, node), *flow_clues.of_name(crash.tree, node)]
        return {"form": "name", "word": node.id, "clues": found}
    if what == "Attribute":
        found = list(clues.of_attribute(crash, node))
        return {"form": "attribute", "word": node.attr, "parts": [node.value], "clues": found}
    if what == "Subscript":
        return _subscript(crash, node)
    if what == "Call":
        return _call(crash, node)
    if what in ("BinOp", "AugAssign", "UnaryOp"):
        return {"form": "operator", "word": _OPERATORS.get(kind(node.op), ""), "parts": children(node)}
    if what == "Compare":
        operator = _OPERATORS.get(kind(node.ops[0]), "")
        return {"form": "operator", "word": operator, "parts": [node.left, *node.comparators]}
    return {}


def _subscript(crash: CrashFrame, node: Any) -> Fields:
    container = crash.evaluate(node.value)
    found: list[Fields] = []
    if type(container) is dict:
        found += clues.of_key(container, crash.evaluate(node.slice))
    elif loops := assignments.loops_around(crash.tree, node):
        loop = assignments.controlling_loop(crash.tree, node.slice) or loops[0]
        found += clues.of_change(crash, node.value, loop)
    index = children(node.slice) if kind(node.slice) == "Slice" else [node.slice]
    word = "slice" if kind(node.slice) == "Slice" else "load" if kind(node.ctx) == "Load" else "store"
    return {"form": "subscript", "word": word, "parts": [node.value, *index], "clues": found}


def _call(crash: CrashFrame, node: Any) -> Fields:
    fields: Fields = {"form": "call", "word": last_name(node.func), "parts": [node.func, *node.args]}
    called = crash.evaluate(node.func)
    if type(called) is type and not is_c_class(called):
        fields["clues"] = list(clues.of_class(crash, called))
    elif type(called) is MethodType:
        fields["clues"] = [{"kind": "bound"}]
    if kind(node.func) == "Attribute":
        fields["owner"] = _operand(crash, node.func.value)
        if type(called) is FunctionType and _lacks_object(crash, node, called):
            fields["clues"] = [{"kind": "no_object"}]
        if node.args and is_one_of(type(owner := crash.evaluate(node.func.value)), list, tuple, dict, set):
            fields["clues"] = list(clues.of_key(owner, crash.evaluate(node.args[0])))
    return fields


def _lacks_object(crash: CrashFrame, node: Any, method: FunctionType) -> bool:
    """Whether a method is called on its class, with nothing or a built-in value in the place of `self`."""
    owner = crash.evaluate(node.func.value)
    if not issubclass(type(owner), type) or method.__code__.co_varnames[:1] != ("self",):
        return False
    if not node.args:
        return all(keyword.arg not in (None, "self") for keyword in node.keywords)
    first = crash.evaluate(node.args[0])
    return first is not ABSENT and is_c_class(type(first))


def _operand(crash: CrashFrame, node: Any) -> Fields:
    """The fields of an `execution.snapshots.Operand`."""
    tree, value = crash.tree, crash.evaluate(node)
    fields: Fields = {"source": tree.excerpt(node), "is_literal": kind(node) == "Constant"}
    if value is not ABSENT:
        fields.update(_value(value))
    elif kind(node) == "JoinedStr":
        fields["type"] = "str"
    if definition := crash.files.definition(value):
        file, function = definition
        names = positional_parameters(function)
        fields.update(parameters=names, defined_in=file.file, defined_on=function.lineno)
    if kind(node) == "Name" and tree.is_whole and len(found := assignments.reaching(tree, node)) == 1:
        fields["set_on"] = found[0].lineno
        if kind(found[0]) == "arg" and length(value) == 0:
            changes = clues.of_change(crash, node, assignments.definition_around(tree, node))
            fields["came_empty"] = all(change["kind"] != "shrinks" for change in changes)
    if loop := assignments.controlling_loop(tree, node):
        fields.update(loop=tree.excerpt(loop.iter), loop_line=loop.iter.lineno)
    if value is None or value is ABSENT:
        fields["none_from"] = OriginFinder(of_none=True).follow(crash, node)
    if value is ABSENT or is_one_of(type(value), str, list):
        fields["text_from"] = OriginFinder(of_none=False).follow(crash, node)
    return fields


def _value(value: Any) -> Fields:
    fields: Fields = {"type": type_name(value), "shown": show(value, 60), "length": length(value)}
    if type(value) is int and is_small_number(value):
        fields["number"] = value
    if is_one_of(type(value), list, tuple, set, dict):
        fields["item_types"] = sorted({type_name(item) for item in islice(value, 100)})
    if type(value) is dict:
        fields["keys"] = [show(key, 24) for key in islice(value, _MAX_KEYS)]
    return fields


def _values(crash: CrashFrame, node: Any) -> dict[str, str]:
    """The outermost names, attributes and items that can be read, from left to right."""
    found: dict[str, str] = {}
    pending = [node]
    while pending and len(found) < _MAX_VALUES:
        part = pending.pop()
        value = crash.evaluate(part) if kind(part) in ("Name", "Attribute", "Subscript") else ABSENT
        if value is not ABSENT and not (shown := show(value, 60)).startswith(_DEFINITIONS):
            found[crash.tree.excerpt(part)] = shown
        elif not hasattr(part, "body") or kind(part) == "IfExp":
            pending += children(part)[::-1]
    return found
