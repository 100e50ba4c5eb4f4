"""Works an expression out again, where that is cheap, changes nothing and runs no code of the learner's."""

from __future__ import annotations

from _operator import add, floordiv, mod, mul, sub, truediv
from collections import deque
from itertools import islice
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType, WrapperDescriptorType

from ..original_builtins import BUILTINS
from .classes import ABSENT, attributes, in_slot, inherited, is_one_of
from .source import kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = BUILTINS

_MAX_ITEMS = 1000
_MAX_STEPS = 600
_MAX_DEPTH = 12
_LARGEST = 10**15
_SEQUENCES = (list, tuple, str, bytes, range)
_BUILT_IN = (*_SEQUENCES, dict, set, int, float, bool)
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_SIZED = (*_SEQUENCES, dict, set, frozenset, deque, *_VIEWS)
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "Add": add,
    "Sub": sub,
    "Mult": mul,
    "Div": truediv,
    "FloorDiv": floordiv,
    "Mod": mod,
}
_CONVERSIONS = (int, float, str, abs, range)
_TEXT_METHODS = ("split", "strip", "lstrip", "rstrip", "lower", "upper", "title", "splitlines")


class _UnknownError(Exception):
    pass


def length(value: Any) -> int | None:
    if is_one_of(type(value), *_SIZED) and (type(value) is not range or _is_small_range(value)):
        return len(value)
    return None


def is_small_number(value: Any) -> bool:
    return is_one_of(type(value), int, float, bool) and -_LARGEST < value < _LARGEST


def is_plain(value: Any) -> bool:
    return value is None or is_small_number(value) or (type(value) is str and len(value) <= _MAX_ITEMS)


def _is_small_range(value: range) -> bool:
    return all(map(is_small_number, (value.start, value.stop, value.step)))


class SafeEvaluator:
    """`look_up` gives the value of a Name node, or ABSENT."""

    def __init__(self) -> None:
        self._steps = _MAX_STEPS

    def value(self, node: Any, look_up: Callable[[Any], Any]) -> Any:
        """ABSENT if it cannot be told."""
        try:
            return self._work_out(node, look_up, 0)
        except (_UnknownError, ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
            return ABSENT

    def _work_out(self, node: Any, look_up: Callable[[Any], Any], depth: int) -> Any:
        self._steps -= 1
        if self._steps < 0 or depth > _MAX_DEPTH:
            raise _UnknownError
        if rule := _RULES.get(kind(node)):
            found = rule(node, lambda part: self._work_out(part, look_up, depth + 1))
        else:
            found = look_up(node) if kind(node) == "Name" else ABSENT
        if found is ABSENT:
            raise _UnknownError
        return found


def attribute(owner: Any, name: str) -> Any:
    if is_one_of(type(owner), *_BUILT_IN):
        return getattr(owner, name, ABSENT)
    if type(owner) is ModuleType:
        return attributes(owner, _MAX_ITEMS).get(name, ABSENT)
    if type(owner) is type:
        found = inherited(owner, name)
        return found if type(found) is FunctionType or not _has(found, "__get__") else ABSENT
    if type(inherited(type(owner), "__getattribute__")) is not WrapperDescriptorType:
        return ABSENT
    shared = inherited(type(owner), name)
    if type(shared) is MemberDescriptorType:
        return in_slot(owner, name)
    if _has(shared, "__set__"):
        return ABSENT
    if name in (stored := attributes(owner)):
        return stored[name]
    if type(shared) is FunctionType and owner is not None:
        return MethodType(shared, owner)
    return ABSENT if _has(shared, "__get__") else shared


def _has(value: object, name: str) -> bool:
    return inherited(type(value), name) is not ABSENT


def _subscript(node: Any, of: Callable[[Any], Any]) -> Any:
    container = of(node.value)
    if type(container) is dict:
        return _entry(container, of(node.slice))
    if not is_one_of(type(container), *_SEQUENCES) or (size := length(container)) is None:
        return ABSENT
    if kind(node.slice) != "Slice":
        return container[index] if type(index := of(node.slice)) is int else ABSENT
    ends = [part and of(part) for part in (node.slice.lower, node.slice.upper, node.slice.step)]
    if all(map(is_plain, ends)) and len(range(size)[slice(*ends)]) <= _MAX_ITEMS:
        return container[slice(*ends)]
    return ABSENT


def _entry(table: dict[Any, Any], wanted: Any) -> Any:
    """A search, because a look-up would compare `wanted` with any key of the learner's that hashes alike."""
    if is_plain(wanted):
        for key, item in islice(table.items(), _MAX_ITEMS):
            if type(key) is type(wanted) and key == wanted:
                return item
    return ABSENT


def _binary(node: Any, of: Callable[[Any], Any]) -> Any:
    left, right, sign = of(node.left), of(node.right), kind(node.op)
    if is_small_number(left) and is_small_number(right):
        return _ARITHMETIC[sign](left, right)
    is_alike = type(left) is type(right) and is_one_of(type(left), str, list, tuple)
    return left + right if sign == "Add" and is_alike and len(left) + len(right) <= _MAX_ITEMS else ABSENT


def _unary(node: Any, of: Callable[[Any], Any]) -> Any:
    return -value if kind(node.op) == "USub" and is_small_number(value := of(node.operand)) else ABSENT


def _call(node: Any, of: Callable[[Any], Any]) -> Any:
    if node.keywords:
        return ABSENT
    arguments = [of(argument) for argument in node.args]
    are_plain = all(map(is_plain, arguments))
    if kind(node.func) == "Attribute":
        owner, name = of(node.func.value), node.func.attr
        is_text = type(owner) is str and is_plain(owner) and name in _TEXT_METHODS
        is_view = type(owner) is dict and name in ("keys", "values", "items")
        return getattr(owner, name)(*arguments) if are_plain and (is_text or is_view) else ABSENT
    function = of(node.func)
    if function is len and len(arguments) == 1:
        return ABSENT if (size := length(arguments[0])) is None else size
    return function(*arguments) if are_plain and is_one_of(function, *_CONVERSIONS) else ABSENT


_RULES: dict[str, Callable[[Any, Callable[[Any], Any]], Any]] = {
    "Attribute": lambda node, of: attribute(of(node.value), node.attr),
    "BinOp": _binary,
    "Call": _call,
    "Constant": lambda node, _: node.value,
    "List": lambda node, of: [of(item) for item in node.elts],
    "Subscript": _subscript,
    "Tuple": lambda node, of: tuple(of(item) for item in node.elts),
    "UnaryOp": _unary,
}
