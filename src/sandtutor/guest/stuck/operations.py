"""The operators, functions and methods that a proof may use.

The result of each depends on its operands alone, and each changes nothing but them. Python itself carries
them out, on copies, once the budget has paid for the size of the operands.
"""

from __future__ import annotations

import _ast as ast
import _operator
from types import BuiltinFunctionType

from ..original_builtins import BUILTINS
from .budget import ITEMS_PER_STEP, Budget, UnprovableError
from .state import ATOMS, Namespace, Set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_ARITHMETIC: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.LShift: "lshift",
    ast.RShift: "rshift",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
}
UNARY: dict[type, Any] = {ast.Not: _operator.not_, ast.USub: _operator.neg, ast.UAdd: _operator.pos}
_COMPARISONS: dict[type, Any] = {
    ast.Eq: _operator.eq,
    ast.NotEq: _operator.ne,
    ast.Lt: _operator.lt,
    ast.LtE: _operator.le,
    ast.Gt: _operator.gt,
    ast.GtE: _operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
    ast.Is: _operator.is_,
    ast.IsNot: _operator.is_not,
}
_FUNCTIONS = [
    BUILTINS[name]
    for name in (
        *("len", "range", "int", "abs", "min", "max", "list", "tuple", "dict", "float", "bool", "round"),
        *("all", "any", "chr", "ord", "divmod", "enumerate", "reversed", "sorted", "zip"),
    )
]
_MATH = ("sqrt", "isqrt", "floor", "ceil", "trunc", "fabs", "log", "log2", "log10", "exp", "pow", "gcd")
_METHODS: dict[type, tuple[str, ...]] = {
    list: (
        "append",
        "extend",
        "insert",
        "pop",
        "remove",
        "clear",
        "copy",
        "count",
        "index",
        "reverse",
        "sort",
    ),
    tuple: ("count", "index"),
    # Nothing removes a key, since what a `for` over the dict does then depends on its layout in memory.
    dict: ("get", "keys", "values", "items", "copy", "setdefault", "update"),
    Set: ("add", "discard", "remove"),
    str: (
        *("lower", "upper", "title", "capitalize", "strip", "lstrip", "rstrip", "split", "join", "replace"),
        *("count", "find", "rfind", "index", "startswith", "endswith", "isdigit", "isalpha", "isalnum"),
        *("isspace", "islower", "isupper", "isnumeric", "isdecimal"),
    ),
}
_SIZED = {str, bytes, list, tuple, dict, range, type({}.keys()), type({}.values()), type({}.items())}


def _size(value: Any) -> int:
    """How many items, characters or machine words an operation on the value may have to handle."""
    kind = type(value)
    return len(value) if kind in _SIZED else value.bit_length() >> 5 if kind is int else 0


def calculate(
    budget: Budget, operator: ast.operator, left: Any, right: Any, *, in_place: bool = False
) -> Any:
    name = _ARITHMETIC[type(operator)]
    work = _size(left) + _size(right)
    if name in ("mul", "floordiv", "mod"):
        work += _size(left) * _size(right)
    if name == "mod" and type(left) in (str, bytes):
        raise UnprovableError  # Formatting can show an object's address.
    if name == "mul":
        for items, times in ((left, right), (right, left)):
            work += len(items) * max(times, 0) if type(items) in _SIZED else 0
    elif name in ("pow", "lshift") and type(left) in (int, bool) and type(right) is int:
        work += abs(right) * (left.bit_length() if name == "pow" else 1)
    budget.spend(work / ITEMS_PER_STEP)
    return getattr(_operator, f"i{name.rstrip('_')}" if in_place else name)(left, right)


def compare(budget: Budget, operator: ast.cmpop, left: Any, right: Any) -> bool:
    kind = type(operator)
    if kind is ast.Is or kind is ast.IsNot:
        # Equal numbers, strings and tuples count as the same state, though `is` could tell them apart.
        if not any(_has_identity(one) for one in (left, right)):
            raise UnprovableError
    elif type(right) is not dict or kind not in (ast.In, ast.NotIn):
        budget.spend(_size(right) / ITEMS_PER_STEP)
    return bool(_COMPARISONS[kind](left, right))


def _has_identity(value: Any) -> bool:
    if type(value) is Namespace:
        return not value.is_callable
    return value is None or type(value) in (bool, list, dict, type)


def call(budget: Budget, function: Any, args: list[Any], named: dict[str, Any]) -> Any:
    """Call a built-in function."""
    if function is not len and function is not range:
        # The work on a long number, as in `gcd` or `str`, can grow with the square of its length.
        budget.spend(sum(_size(one) ** (2 if type(one) is int else 1) for one in args) / ITEMS_PER_STEP)
    if function is set:
        return Set(*args, **named)
    if function is sum:  # Its rounding is more exact than that of the `+` of an Interval.
        args[0] = [*args[0]]
        is_known = not named and ATOMS.issuperset(map(type, [*args[0], *args[1:]]))
    elif function is str:
        is_known = not named and ATOMS.issuperset(map(type, args))
    elif function is type or function is isinstance:
        is_known = len(args) < 3 and type(args[0]) in (*ATOMS, list, tuple, dict)
    elif type(function) is BuiltinFunctionType and function.__module__ == "math":
        is_known = function.__name__ in _MATH
    else:
        is_known = "key" not in named and any(function is one for one in _FUNCTIONS)
    if not is_known:
        raise UnprovableError
    return function(*args, **named)


def call_method(budget: Budget, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
    """Call a method of a built-in value."""
    if name not in _METHODS[type(owner)] or "key" in named:
        raise UnprovableError
    if name == "join":
        args[0] = [*args[0]]
        work = sum(map(_size, args[0])) + len(args[0]) * (len(owner) + 1)
    elif name == "replace":
        work = (len(owner) + 1) * (_size(args[1]) + 1)
    else:
        work = 0 if name in ("append", "get") else _size(owner) + sum(map(_size, args))
    budget.spend(work / ITEMS_PER_STEP)
    return getattr(owner, name)(*args, **named)


def item(budget: Budget, owner: Any, key: Any) -> Any:
    """`owner[key]`."""
    if type(owner) not in _SIZED:
        raise UnprovableError  # Subscripting a class can run its code.
    if type(key) is slice:
        budget.spend(len(range(*key.indices(len(owner)))) / ITEMS_PER_STEP)
    return owner[key]


def delete(budget: Budget, owner: Any, key: Any) -> None:
    """`del owner[key]`, for a list."""
    if type(owner) is not list:
        raise UnprovableError
    budget.spend(len(owner) / ITEMS_PER_STEP)
    del owner[key]
