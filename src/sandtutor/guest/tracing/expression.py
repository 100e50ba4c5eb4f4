"""Takes the failing expression apart. `execution.snapshots` on the host says what each field means."""

from __future__ import annotations

from itertools import islice
from types import MethodType

from ..original_builtins import BUILTINS
from . import bindings, clues
from .classes import ABSENT, is_fixed, is_one_of, type_name
from .origins import Trail
from .safe_eval import is_small_number, length
from .safe_repr import show
from .sites import CrashSite
from .source import COMPREHENSIONS, children, kind, last_name, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Fields = dict[str, Any]

__builtins__ = BUILTINS

_MAX_OPERANDS = 5
_MAX_VALUES = 4
_MAX_KEYS = 6
_DEFINITIONS = ("<function", "<class", "<module")
_SIGNS = {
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


def describe(site: CrashSite) -> Fields:
    fields = _by_instruction(site) or _by_node(site, site.node)
    node = fields.pop("node", site.node)
    parts = fields.pop("parts", [])[:_MAX_OPERANDS]
    return {
        **fields,
        "source": site.source.text(node),
        "operands": [_operand(site, part) for part in parts],
        "values": _values(site, node),
    }


def _by_instruction(site: CrashSite) -> Fields | None:
    """Which node these instructions are put down to differs from one version of Python to the next."""
    source, node, instruction = site.source, site.node, site.instruction
    if instruction in ("RAISE_VARARGS", "RERAISE"):
        statement = source.statement(node)
        if kind(statement) == "Assert":
            return {"form": "assert", "node": statement.test}
        return {"form": "raise", "node": statement}
    if instruction in ("GET_ITER", "FOR_ITER"):
        return _loop(site, node)
    if instruction.startswith("UNPACK_") and kind(node) in ("Tuple", "List"):
        holder = source.parent(node)
        fields = {"form": "unpack", "word": str(len(node.elts)) if instruction != "UNPACK_EX" else ""}
        if kind(holder) == "Assign":
            return {**fields, "parts": [holder.value], "node": holder.value}
        return {**fields, "owner": _operand(site, holder.iter)} if hasattr(holder, "iter") else fields
    if instruction.startswith("FORMAT_"):
        *_, whole = node, *(outer for outer in source.around(node) if kind(outer) == "JoinedStr")
        parts = [part.value for part in within(whole) if getattr(part, "format_spec", None)]
        return {"form": "format", "parts": parts, "node": whole}
    return None


def _loop(site: CrashSite, node: Any) -> Fields:
    loop = site.source.parent(node)
    if getattr(loop, "iter", None) is not node:
        loop = node.generators[0] if kind(node) in COMPREHENSIONS and len(node.generators) == 1 else node
    if not hasattr(loop, "iter"):
        return {}
    container = loop.iter
    if kind(container) == "Call" and last_name(container.func) in ("keys", "values", "items"):
        container = getattr(container.func, "value", container)
    changes = list(clues.of_change(site, container, loop))
    return {"form": "loop", "node": loop.iter, "parts": [loop.iter], "leads": changes}


def _by_node(site: CrashSite, node: Any) -> Fields:
    what = kind(node)
    if what == "Name":
        return {"form": "name", "word": node.id, "leads": list(clues.of_name(site, node))}
    if what == "Attribute":
        found = list(clues.of_attribute(site, node))
        return {"form": "attribute", "word": node.attr, "parts": [node.value], "leads": found}
    if what == "Subscript":
        return _subscript(site, node)
    if what == "Call":
        return _call(site, node)
    if what in ("BinOp", "AugAssign", "UnaryOp"):
        return {"form": "operator", "word": _SIGNS.get(kind(node.op), ""), "parts": list(children(node))}
    if what == "Compare":
        sign = _SIGNS.get(kind(node.ops[0]), "")
        return {"form": "operator", "word": sign, "parts": [node.left, *node.comparators]}
    return {}


def _subscript(site: CrashSite, node: Any) -> Fields:
    container = site.peek(node.value)
    found: list[Fields] = []
    if type(container) is dict:
        found += clues.of_key(container, site.peek(node.slice))
    elif loops := site.source.loops(node):
        found += clues.of_change(site, node.value, bindings.loop_behind(site.source, node.slice) or loops[0])
    index = list(children(node.slice)) if kind(node.slice) == "Slice" else [node.slice]
    word = "slice" if kind(node.slice) == "Slice" else "load" if kind(node.ctx) == "Load" else "store"
    return {"form": "subscript", "word": word, "parts": [node.value, *index], "leads": found}


def _call(site: CrashSite, node: Any) -> Fields:
    fields: Fields = {"form": "call", "word": last_name(node.func), "parts": [node.func, *node.args]}
    called = site.peek(node.func)
    if type(called) is type and not is_fixed(called):
        fields["leads"] = list(clues.of_class(site, called))
    elif type(called) is MethodType:
        fields["leads"] = [{"kind": "bound"}]
    if kind(node.func) == "Attribute":
        fields["owner"] = _operand(site, node.func.value)
        if node.args and is_one_of(type(owner := site.peek(node.func.value)), list, tuple, dict, set):
            fields["leads"] = list(clues.of_key(owner, site.peek(node.args[0])))
    return fields


def _operand(site: CrashSite, node: Any) -> Fields:
    source, value = site.source, site.peek(node)
    fields: Fields = {"source": source.text(node), "is_literal": kind(node) == "Constant"}
    if value is not ABSENT:
        fields.update(_value(value))
    elif kind(node) == "JoinedStr":
        fields["type"] = "str"
    if definition := site.files.definition(value):
        file, function = definition
        names = [item.arg for item in (*function.args.posonlyargs, *function.args.args)]
        fields.update(parameters=names, defined_in=file.file, defined_on=function.lineno)
    if kind(node) == "Name" and source.is_whole and len(found := bindings.reaching(source, node)) == 1:
        fields["set_on"] = found[0].lineno
    if loop := bindings.loop_behind(source, node):
        fields.update(loop=source.text(loop.iter), loop_line=loop.iter.lineno)
    if value is None or value is ABSENT:
        fields["none_from"] = Trail(of_none=True).follow(site, node)
    if value is ABSENT or is_one_of(type(value), str, list):
        fields["text_from"] = Trail(of_none=False).follow(site, node)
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


def _values(site: CrashSite, node: Any) -> dict[str, str]:
    """The outermost names, attributes and items that can be read, from left to right."""
    found: dict[str, str] = {}
    pending = [node]
    while pending and len(found) < _MAX_VALUES:
        part = pending.pop()
        value = site.peek(part) if kind(part) in ("Name", "Attribute", "Subscript") else ABSENT
        if value is not ABSENT and not (shown := show(value, 60)).startswith(_DEFINITIONS):
            found[site.source.text(part)] = shown
        elif not hasattr(part, "body") or kind(part) == "IfExp":
            pending += list(children(part))[::-1]
    return found
