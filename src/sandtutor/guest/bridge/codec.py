"""Turns values into JSON trees and back, and keeps the tables that give them an identity on both sides.

A tree is a JSON scalar, or a list that starts with a tag.
"""

from __future__ import annotations

import builtins
import itertools
import sys
from operator import is_
from types import CodeType, FrameType, GeneratorType, TracebackType
from typing import Any

from . import copies, proxies, tables

_NEVER = (FrameType, TracebackType, CodeType)
_SMALL = 1 << 62
_MOST_SHARED = 5000  # Items whose changes are looked for at every crossing.


class Codec:
    """`first` is 0 on one side and 1 on the other, so that the two never pick the same number."""

    def __init__(self, peer: proxies.Peer, first: int) -> None:
        self.handed: set[int] = set()  # The ids of what the other side was given, and so may use.
        self._peer = peer
        self._numbers = itertools.count(first, 2)
        self._objects: dict[int, Any] = {}
        self._number_of: dict[int, int] = {}
        self._shared: dict[int, tuple[Any, list[Any]]] = {}
        self._shared_number_of: dict[int, int] = {}

    def vet(self, value: Any) -> bool:
        """Whether an object that is no plain value may be offered to the other side."""
        return not issubclass(type(value), _NEVER)

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, str, float) or (kind is int and -_SMALL < value < _SMALL):
            return value
        if id(value) in self._shared_number_of:
            return ["shared", self._shared_number_of[id(value)]]
        if kind in copies.CHANGEABLE:
            number, parts = next(self._numbers), copies.CHANGEABLE[kind].parts(value)
            self._share(number, value, parts)
            return ["fill", kind.__name__, number, *map(self.encode, parts)]
        if id(value) not in self._number_of and (taken := copies.take_apart(value)):
            name, parts = taken
            number = next(self._numbers) if name in tables.IN_PLACE else -1
            if number >= 0:
                self._share(number, value, parts)
            return ["build", name, number, *map(self.encode, parts)]
        if not self.vet(value):
            return None
        self.handed.add(id(value))
        return self._refer(value)

    def _refer(self, value: Any) -> Any:
        kind = type(value)
        if id(value) in self._number_of:
            return ["known", self._number_of[id(value)]]
        if issubclass(kind, type):
            return self._describe_class(value)
        if not self._peer.trusts_peer and getattr(builtins, _name_of(value), None) is value:
            return ["builtin", _name_of(value)]  # The learner gets an `open` of its own, not the test's.
        described = self._refer(kind)
        number = self._keep(next(self._numbers), value)
        if issubclass(kind, BaseException):
            public = [pair for pair in vars(value).items() if not pair[0].startswith("_")]
            if isinstance(value, OSError) and value.filename is not None:
                public.append(("filename", value.filename))
            return ["error", number, described, _text(value), self.encode((value.args, *public))]
        return ["generator" if kind is GeneratorType else "object", number, described]

    def _describe_class(self, kind: type) -> Any:
        if copies.TYPES.get(kind.__name__) is kind:
            return ["type", kind.__name__]
        if _standard_exception(kind.__module__, kind.__qualname__) is kind and kind.__module__ == "builtins":
            return ["exception", kind.__name__]
        bases = [self._refer(base) for base in kind.__bases__]
        own = {
            name for parent in kind.__mro__[:-1] for name, item in vars(parent).items() if item is not None
        }
        doc = kind.__doc__ if isinstance(kind.__doc__, str) and self._peer.trusts_peer else None
        number = self._keep(next(self._numbers), kind)
        return [
            "class",
            number,
            str(kind.__module__),
            kind.__name__,
            doc,
            bases,
            sorted(own & proxies.OPTIONAL),
        ]

    def decode(self, tree: Any) -> Any:
        """Raises some Exception on a tree that `encode` could not have made."""
        match tree:
            case None | bool() | int() | float() | str():
                return tree
            case ["shared", int(number)]:
                return self._shared[number][0]
            case ["known", int(number)]:
                return self._objects[number]
            case ["fill", str(name), int(number), *parts]:
                value = copies.CONTAINERS[name].make()
                self._share(number, value, [])
                self._refill(number, parts)
                return value
            case ["build", str(name), int(number), *parts]:
                value = copies.BUILDERS[name](*map(self.decode, parts))
                if name in tables.IN_PLACE:
                    self._share(number, value, _parts(value))
                return value
        return self._decode_reference(tree)

    def _decode_reference(self, tree: Any) -> Any:
        value: Any
        match tree:
            case ["type", str(name)]:
                return copies.TYPES[name]
            case ["builtin", str(name)] if self._peer.trusts_peer:
                return getattr(builtins, name)
            case ["exception", str(name)] if known := _standard_exception("builtins", name):
                return known
            case ["class", int(number), str(module), str(name), str() | None as doc, [*bases], [*operators]]:
                parents = [self._decode_class(base) for base in bases]
                value = _standard_exception(module, name) or proxies.mirror(
                    self._peer, name, doc, parents, operators
                )
            case ["object" | "generator" as tag, int(number), described]:
                kind = self._decode_class(described)
                value = object.__new__(
                    proxies.mirror(self._peer, "object", None, [], []) if kind is object else kind
                )
                if not proxies.is_proxy(value):
                    raise TypeError("an object of one of our own classes")
                if tag == "generator":
                    self._keep(number, value)
                    value = proxies.as_generator(value)
                    self._keep(~number, value)
                    self._number_of[id(value)] = number
                    self._objects[number] = value
                    return value
            case ["error", int(number), described, str(text), state]:
                value = _rebuild_error(self._decode_class(described), text, *self.decode(state))
            case _:
                raise ValueError("not a value")
        self._keep(number, value)
        return value

    def _decode_class(self, tree: Any) -> type:
        kind = self.decode(tree)
        if not issubclass(type(kind), type):
            raise TypeError("not a class")
        return kind  # type: ignore[no-any-return]

    def _keep(self, number: int, value: Any) -> int:
        if number in self._objects:
            raise ValueError("a number that is taken")
        self._objects[number], self._number_of[id(value)] = value, number
        return number

    def _share(self, number: int, value: Any, parts: list[Any]) -> None:
        if number in self._shared:
            raise ValueError("a number that is taken")
        self._shared[number], self._shared_number_of[id(value)] = (value, parts), number

    def changes(self) -> list[Any]:
        """The lists, dicts and tables that both sides have a copy of, and that this side has changed."""
        found = []
        for number, (value, before) in list(self._shared.items()):
            now = _parts(value)
            plain = type(value) in copies.CHANGEABLE
            if len(now) != len(before) or not (all(map(is_, now, before)) if plain else _equal(now, before)):
                self._shared[number] = value, now
                found.append([number, *map(self.encode, now)])
        return found

    def apply(self, changes: list[Any]) -> None:
        for number, *parts in changes:
            self._refill(number, parts)

    def _refill(self, number: int, trees: list[Any]) -> None:
        value, parts = self._shared[number][0], [self.decode(tree) for tree in trees]
        if type(value) in copies.CHANGEABLE:
            copies.CHANGEABLE[type(value)].fill(value, parts)
        else:
            kind = next(kind.__name__ for kind in type(value).__mro__ if kind.__name__ in tables.IN_PLACE)
            tables.overwrite(value, copies.BUILDERS[kind](*parts))
        self._shared[number] = value, _parts(value)

    def shares_too_much(self) -> bool:
        sizes = (getattr(value, "size", len(parts)) + 4 for value, parts in self._shared.values())
        return sum(sizes) > _MOST_SHARED

    def stop_sharing(self) -> None:
        self._shared.clear()
        self._shared_number_of.clear()


def _parts(value: Any) -> list[Any]:
    if type(value) in copies.CHANGEABLE:
        return copies.CHANGEABLE[type(value)].parts(value)
    return (tables.take_apart(value) or ("", []))[1]


def _equal(now: list[Any], before: list[Any]) -> bool:
    try:
        return now == before
    except (TypeError, ValueError):  # pandas.NA, or an array inside a table.
        return False


def _name_of(value: Any) -> str:
    return str(value.__name__) if type(value) is type(len) else ""


def _text(error: BaseException) -> str:
    try:
        return str(error)[:10_000]
    except Exception:
        return "<exception str() failed>"


def _standard_exception(module: str, name: str) -> type[BaseException] | None:
    """One such as JSONDecodeError, that a test can name too. None that steers a test run is among them."""
    top = module.partition(".")[0]
    if top in ("unittest", "bdb", "doctest") or not (
        top in sys.stdlib_module_names or top in ("numpy", "pandas")
    ):
        return None
    found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return found if type(found) is type and issubclass(found, BaseException) else None


def _rebuild_error(
    kind: Any, text: str, args: tuple[Any, ...], *attributes: tuple[str, Any]
) -> BaseException:
    """No `__init__` runs but a built-in one: another may want other arguments, or do anything."""
    base = next(
        parent
        for parent in kind.__mro__
        if _standard_exception(parent.__module__, parent.__name__) and parent.__module__ == "builtins"
    )
    error: BaseException = base.__new__(kind, *args)
    try:
        base.__init__(error, *args)
    except TypeError:
        error.args = args
    for name, value in attributes:
        if not name.startswith("_") and not callable(getattr(kind, name, None)):
            try:
                setattr(error, name, value)
            except (AttributeError, TypeError):
                continue
    vars(error)["_text_"] = text
    return error
