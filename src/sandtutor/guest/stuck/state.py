"""A copy of the values that a loop uses, which can be compared with how they started.

A variable or attribute is copied when it is first used. What is never used cannot matter to the loop.
"""

from __future__ import annotations

from _operator import is_
from itertools import repeat
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

from ..original_builtins import BUILTINS
from .budget import ITEMS_PER_STEP, Budget, UnprovableError
from .intervals import Interval

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable
    from typing import Any

    Drift = list[tuple[Any, Any, Any]]

__builtins__ = BUILTINS

ATOMS = {int, float, complex, bool, str, bytes, range, type(None), type(...)}
_DATA = {*ATOMS, list, tuple, dict, set}


class Set:
    """Stands for a set. It cannot be iterated over, since a copy may not have the original's order."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, items: Iterable[object] = ()) -> None:
        self.items = dict.fromkeys(items)

    def __contains__(self, item: object) -> bool:
        return item in self.items

    def __len__(self) -> int:
        return len(self.items)

    def __eq__(self, other: object) -> bool:
        raise UnprovableError

    def add(self, item: object, /) -> None:
        self.items[item] = None

    def discard(self, item: object, /) -> None:
        self.items.pop(item, None)

    def remove(self, item: object, /) -> None:
        del self.items[item]


class Namespace:
    """Stands for an object with named parts: a dict of variables, an instance, a function or a method.

    `values` has the parts that were used so far, and `start` has them as they were at first.
    """

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, original: Any) -> None:
        self.original = original
        self.is_callable = type(original) in (FunctionType, MethodType)
        self.values: dict[str, Any] = {}
        self.start: dict[str, Any] = {}

    def real_value(self, name: str) -> Any:
        """Read a part of the original, unless that could run any code."""
        if type(self.original) is dict:
            return self.original[name]
        if not self.is_callable:
            self._require_default("__getattribute__", "__setattr__")
            kind = type(_inherited(type(self.original), name))
            if type(kind) is not type or (kind not in _DATA and kind is not FunctionType):
                raise UnprovableError
            return object.__getattribute__(self.original, name)
        return getattr(self.original, name)

    def _require_default(self, *methods: str) -> None:
        if any(_inherited(type(self.original), name) is not _inherited(object, name) for name in methods):
            raise UnprovableError

    def __eq__(self, other: object) -> Any:
        self._require_default("__eq__", "__ne__")
        return self is other or NotImplemented

    def __bool__(self) -> bool:
        self._require_default("__bool__", "__len__")
        return True


def _inherited(kind: type, name: str) -> object:
    for parent in kind.__mro__:
        if name in vars(parent):
            found = vars(parent)[name]
            return NotImplemented if found is None and name.startswith("__") else found
    return None


_MUTABLE = {list, dict, Set}
_NESTED = {*_MUTABLE, tuple}


class State:
    """The copied values. Numbers, strings and built-ins are shared with the program, and nothing else is."""

    def __init__(self, budget: Budget) -> None:
        self.size = 0  # How many variables and attributes have been copied.
        self._budget = budget
        self._namespaces: dict[int, Namespace] = {}
        self._copies: dict[int, tuple[Any, Any]] = {}  # The original and its copy, by the original's id.
        self._starts: dict[int, tuple[Any, Any]] = {}  # A list or dict and its first items, by its own id.

    def namespace(self, original: object) -> Namespace:
        if id(original) not in self._namespaces:
            self._namespaces[id(original)] = Namespace(original)
        return self._namespaces[id(original)]

    def read(self, owner: Namespace, name: str) -> Any:
        if name not in owner.values:
            self._budget.spend(5)
            self.size += 1
            owner.values[name] = owner.start[name] = self._copy(owner.real_value(name))
        return owner.values[name]

    def write(self, owner: Namespace, name: str, value: object) -> None:
        self.read(owner, name)  # The old value has to come back too, or dropping it could run a `__del__`.
        owner.values[name] = value

    def _copy(self, value: Any) -> Any:
        kind = type(value)
        if type(kind) is not type:
            raise UnprovableError  # With a metaclass, even hashing the class could run the learner's code.
        # In WebAssembly, `sum` is a function of ours.
        if kind in ATOMS or kind is type or kind is BuiltinFunctionType or value is sum:
            return value
        if kind is tuple:
            return tuple(self._copy_all(value))
        if kind not in _DATA:
            return self.namespace(vars(value) if kind is ModuleType else value)
        if id(value) not in self._copies:
            copy = Set() if kind is set else kind()
            self._copies[id(value)] = value, copy
            items = _items(copy)
            if kind is list:
                items += self._copy_all(value)
            else:
                values = self._copy_all(value.values()) if kind is dict else repeat(None)
                items.update(zip(self._copy_all(value), values, strict=False))
            self._starts[id(items)] = items, items.copy()
        return self._copies[id(value)][1]

    def _copy_all(self, values: Collection[object]) -> Iterable[object]:
        self._budget.spend(2 + 4 * len(values) / ITEMS_PER_STEP)
        if all(map(is_, map(type, map(type, values)), repeat(type))) and ATOMS.issuperset(map(type, values)):
            return values
        self._budget.spend(len(values))
        return [*map(self._copy, values)]

    def restore(self) -> None:
        """Put every value back as it started."""
        for items, start in [
            *self._starts.values(),
            *((one.values, one.start) for one in self._namespaces.values()),
        ]:
            self._budget.spend(1 + len(start) / ITEMS_PER_STEP)
            items.clear()
            (items.extend if type(items) is list else items.update)(start)

    def drift(self) -> Drift | None:
        """Compare the values with how they started. None if anything but numbers has changed.

        Each number that differs is listed by its starting container, its key there, and its present value. A
        list may have been replaced by an equal one, if the same variables share it.
        """
        found: Drift = []
        matches: dict[int, int] = {}
        pending: list[tuple[Any, Any]] = [(one.start, one.values) for one in self._namespaces.values()]
        for start, now in pending:
            self._budget.spend(1 + 2 * len(start) / ITEMS_PER_STEP)
            if len(start) != len(now):
                return None
            keys, olds, news = range(len(start)), start, now
            if type(start) is dict:
                keys, olds, news = start, start.values(), now.values()  # type: ignore[assignment]
                if not all(map(is_, start, now)):
                    pending.append((tuple(start), tuple(now)))
            if all(map(is_, olds, news)) and _NESTED.isdisjoint(map(type, olds)):
                continue
            self._budget.spend(len(start) / 2)
            for key, old, new in zip(keys, olds, news, strict=True):
                if type(old) is type(new) is tuple:
                    pending.append((old, new))
                elif type(old) is type(new) and type(old) in _MUTABLE:
                    if id(old) not in matches:
                        pending.append((self._starts[id(_items(old))][1], _items(new)))
                    if matches.setdefault(id(old), id(new)) != id(new):
                        return None
                elif not _is_same(old, new):
                    if type(start) is tuple or type(old) not in (int, float, Interval):
                        return None
                    found.append((start, key, new))
        return found if len({*matches.values()}) == len(matches) else None

    def has_hidden_alias(self) -> bool:
        """Whether two copies are really one, as an object and its `__dict__` are.

        Call it last: asking for a `__dict__` makes that object's attributes slower.
        """
        owners = [one.original for one in self._namespaces.values() if one.values and not one.is_callable]
        dicts = [one if type(one) is dict else object.__getattribute__(one, "__dict__") for one in owners]
        return len({*map(id, dicts), *self._copies}) < len(dicts) + len(self._copies)

    def clear(self) -> None:
        """Break any reference cycles, which would keep the program's objects alive."""
        for items, _ in self._starts.values():
            items.clear()
        for one in self._namespaces.values():
            one.values.clear()
            one.start.clear()
            one.original = None
        self._copies.clear()


def _items(container: Any) -> Any:
    return container.items if type(container) is Set else container


def _is_same(old: object, new: object) -> bool:
    """Whether the interpreter cannot tell two values apart. It can with 0.0 and -0.0, or two NaNs."""
    if old is new:
        return True
    kind = type(old)
    return (
        kind is type(new)
        and kind in (int, float, str)
        and old == new
        and (kind is not float or str(old) == str(new))
    )
