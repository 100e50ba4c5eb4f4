"""Evaluates part of a failed expression again, to show its value.

It does so only where that is cheap, has no side effect and runs none of the learner's code.
"""

from __future__ import annotations

from _operator import add, floordiv, mod, mul, sub, truediv
from _operator import pow as power
from collections import deque
from itertools import islice
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType, WrapperDescriptorType

from ..original_builtins import BUILTINS
from ..syntax_tree.nodes import kind
from .classes import ABSENT, attributes, in_slot, inherited, is_one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = BUILTINS

_MAX_ITEMS = 1000
_MAX_STEPS = 600
_MAX_DEPTH = 12
_MAX_NUMBER = 10**15
_MAX_POWER = 20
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
    "Pow": power,
}
_CONVERSIONS = (int, float, str, abs, range)
_TEXT_METHODS = ("split", "strip", "lstrip", "rstrip", "lower", "upper", "title", "splitlines")


class _UnknownError(Exception):
    pass


def length(value: Any) -> int | None:
    """`len` of a built-in collection, and None for any other value."""
    if is_one_of(type(value), *_SIZED) and (type(value) is not range or _is_small_range(value)):
        return len(value)
    return None


def is_small_number(value: Any) -> bool:
    return is_one_of(type(value), int, float, bool) and -_MAX_NUMBER < value < _MAX_NUMBER


def is_plain(value: Any) -> bool:
    """Whether the value is None, a small number or a short string, and so safe to compare and convert."""
    return value is None or is_small_number(value) or (type(value) is str and len(value) <= _MAX_ITEMS)


def _is_small_range(value: range) -> bool:
    return all(map(is_small_number, (value.start, value.stop, value.step)))


class SafeEvaluator:
    """Evaluates expression nodes. All of its evaluations share one budget of steps."""

    def __init__(self) -> None:
        self._steps = _MAX_STEPS

    def value(self, node: Any, look_up: Callable[[Any], Any]) -> Any:
        """The value of `node`, or ABSENT. `look_up` gives the value of a Name node, or ABSENT."""
        try:
            return self._evaluate(node, look_up, 0)
        except (_UnknownError, ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
            return ABSENT

    def _evaluate(self, node: Any, look_up: Callable[[Any], Any], depth: int) -> Any:
        self._steps -= 1
        if self._steps < 0 or depth > _MAX_DEPTH:
            raise _UnknownError
        if rule := _RULES.get(kind(node)):
            found = rule(node, lambda part: self._evaluate(part, look_up, depth + 1))
        else:
            found = look_up(node) if kind(node) == "Name" else ABSENT
        if found is ABSENT:
            raise _UnknownError
        return found


def attribute(owner: Any, name: str) -> Any:
    """Like `getattr`, but ABSENT where a property or another hook of the learner's would run."""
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


def _subscript(node: Any, evaluate: Callable[[Any], Any]) -> Any:
    container = evaluate(node.value)
    if type(container) is dict:
        return _entry(container, evaluate(node.slice))
    if not is_one_of(type(container), *_SEQUENCES) or (size := length(container)) is None:
        return ABSENT
    if kind(node.slice) != "Slice":
        return container[index] if type(index := evaluate(node.slice)) is int else ABSENT
    ends = [part and evaluate(part) for part in (node.slice.lower, node.slice.upper, node.slice.step)]
    if all(map(is_plain, ends)) and len(range(size)[slice(*ends)]) <= _MAX_ITEMS:
        return container[slice(*ends)]
    return ABSENT


def _entry(table: dict[Any, Any], wanted: Any) -> Any:
    """`table[wanted]` by a linear search. Hashing could call `__eq__` on a key of the learner's own class."""
    if is_plain(wanted):
        for key, item in islice(table.items(), _MAX_ITEMS):
            if type(key) is type(wanted) and key == wanted:
                return item
    return ABSENT


def _binary(node: Any, evaluate: Callable[[Any], Any]) -> Any:
    left, right, operator = evaluate(node.left), evaluate(node.right), kind(node.op)
    if is_small_number(left) and is_small_number(right):
        return ABSENT if operator == "Pow" and abs(right) > _MAX_POWER else _ARITHMETIC[operator](left, right)
    is_join = operator == "Add" and type(left) is type(right) and is_one_of(type(left), str, list, tuple)
    return left + right if is_join and len(left) + len(right) <= _MAX_ITEMS else ABSENT


def _unary(node: Any, evaluate: Callable[[Any], Any]) -> Any:
    return -value if kind(node.op) == "USub" and is_small_number(value := evaluate(node.operand)) else ABSENT


def _call(node: Any, evaluate: Callable[[Any], Any]) -> Any:
    """Evaluate a call of `len`, of a conversion such as `int`, or of a harmless method of a str or dict."""
    if node.keywords:
        return ABSENT
    arguments = [evaluate(argument) for argument in node.args]
    are_plain = all(map(is_plain, arguments))
    if kind(node.func) == "Attribute":
        owner, name = evaluate(node.func.value), node.func.attr
        is_text = type(owner) is str and is_plain(owner) and name in _TEXT_METHODS
        is_view = type(owner) is dict and name in ("keys", "values", "items")
        return getattr(owner, name)(*arguments) if are_plain and (is_text or is_view) else ABSENT
    function = evaluate(node.func)
    if function is len and len(arguments) == 1:
        return ABSENT if (size := length(arguments[0])) is None else size
    return function(*arguments) if are_plain and is_one_of(function, *_CONVERSIONS) else ABSENT


_RULES: dict[str, Callable[[Any, Callable[[Any], Any]], Any]] = {
    "Attribute": lambda node, evaluate: attribute(evaluate(node.value), node.attr),
    "BinOp": _binary,
    "Call": _call,
    "Constant": lambda node, _: node.value,
    "List": lambda node, evaluate: [evaluate(item) for item in node.elts],
    "Subscript": _subscript,
    "Tuple": lambda node, evaluate: tuple(evaluate(item) for item in node.elts),
    "UnaryOp": _unary,
}
