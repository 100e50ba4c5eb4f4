"""Encodes values as JSON trees and decodes them, preserving the identity of objects across the bridge.

A tree is a JSON scalar, or a list that starts with a tag:

    build              a copy of an immutable value, an array or a table
    fill               a copy of a mutable container, which is shared from then on
    shared, known      a container or an object that has crossed before, by its number
    type, library      a built-in type or a library's object, by its name
    class, error       a class or an exception, described for the other side to rebuild
    object, generator, coroutine
                       an object that stays on its side, and gets a proxy on the other
"""

from __future__ import annotations

import itertools
from types import CoroutineType, GeneratorType, TracebackType
from typing import Any

from ..original_builtins import BUILTINS
from . import copies, errors, proxies, tables
from .names import Libraries
from .sharing import SharedContainers

__builtins__ = BUILTINS

_SMALL = 1 << 62
_TAGS = {GeneratorType: "generator", CoroutineType: "coroutine"}
_FOLLOWERS = {"generator": proxies.as_generator, "coroutine": proxies.as_coroutine}
_CAN_BE_SUBCLASSED = 1 << 10


class Codec:
    """One end's encoder and decoder, with the numbers of all objects that have crossed.

    `first` is 0 on one side and 1 on the other. So one side's numbers are even and the other's odd.
    """

    def __init__(self, peer: proxies.Peer, libraries: Libraries, first: int) -> None:
        self.shared = SharedContainers()
        self._peer = peer
        self._libraries = libraries
        self._first = first
        self._numbers = itertools.count(first, 2)
        self._objects: dict[int, Any] = {}
        self._number_of: dict[int, int] = {}

    def is_theirs(self, value: Any) -> bool:
        """Whether the value stands for an object of the other side."""
        return self._number_of.get(id(value), self._first) % 2 != self._first

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind is str or kind is bool or kind is float:
            return value
        if kind is int and -_SMALL < value < _SMALL:
            return value
        if self.is_theirs(value):
            return ["known", self._number_of[id(value)]]
        if id(value) in self.shared.number_of:
            return ["shared", self.shared.number_of[id(value)]]
        if kind in copies.MUTABLE:
            number, parts = next(self._numbers), copies.MUTABLE[kind].parts(value)
            self.shared.add(number, value, parts)
            return ["fill", kind.__name__, number, *map(self.encode, parts)]
        if id(value) not in self._number_of and (taken := copies.take_apart(value)):
            name, parts = taken
            if name.startswith("dict_") or (name == "ndarray" and id(value.base) in self.shared.number_of):
                # A view crosses as a copy, and no longer follows what it shows.
                self._peer.ask_second_opinion()
            number = next(self._numbers) if name in tables.IN_PLACE else -1
            if number >= 0:
                self.shared.add(number, value, parts)
            return ["build", name, number, *map(self.encode, parts)]
        if kind is TracebackType:
            return None  # Every `__exit__` is passed one, and few look at it.
        return self.offer(value)

    def offer(self, value: Any) -> Any:
        """Encode an object that cannot be copied. The tests' end overrides this to restrict what crosses."""
        return self._refer(value)

    def _refer(self, value: Any) -> Any:
        """Give an object a number, and encode that number with the object's class."""
        kind = type(value)
        if id(value) in self._number_of:
            return ["known", self._number_of[id(value)]]
        if issubclass(kind, type):
            return self._describe_class(value)
        described = self._refer(kind)
        number = self._keep(next(self._numbers), value)
        if issubclass(kind, BaseException):
            return ["error", number, described, self.encode(errors.take_apart(value))]
        return [_TAGS.get(kind, "object"), number, described]

    def _describe_class(self, kind: type) -> Any:
        """Encode what a proxy class needs: the name, the bases, and which operators the class has."""
        if copies.TYPES.get(kind.__name__) is kind:
            return ["type", kind.__name__]
        bases = [self._refer(base) for base in kind.__bases__]
        owners = {
            name: parent for parent in kind.__mro__[::-1] for name in proxies.OPERATORS & {*vars(parent)}
        }
        has = [name for name, owner in owners.items() if vars(owner)[name] is not None]
        operators = sorted(name for name in has if owners[name] is not object or name == "__hash__")
        custom = sorted(name for name in has if owners[name] not in (object, *copies.PLAIN_BASES))
        is_error = issubclass(kind, BaseException) and self._peer.trusts_peer
        doc = kind.__doc__ if is_error and isinstance(kind.__doc__, str) else None
        names = [str(kind.__module__), kind.__qualname__, doc, bool(self._libraries.locate(kind))]
        return ["class", self._keep(next(self._numbers), kind), *names, bases, operators, custom]

    def decode(self, tree: Any) -> Any:
        """Decode a tree. Raises some Exception for one that `encode` could not have made."""
        match tree:
            case None | bool() | int() | float() | str():
                return tree
            case ["shared", int(number)]:
                return self.shared[number]
            case ["known", int(number)]:
                return self._objects[number]
            case ["fill", str(name), int(number), *parts]:
                value = copies.CONTAINERS[name].make()
                self.shared.add(number, value, [])
                self.shared.refill(number, [*map(self.decode, parts)])
                return value
            case ["build", str(name), int(number), *parts]:
                value = copies.BUILDERS[name](*map(self.decode, parts))
                if name in tables.IN_PLACE:
                    self.shared.add(number, value)
                return value
            case ["type", str(name)]:
                return copies.TYPES[name]
        return self._decode_reference(tree)

    def _decode_reference(self, tree: Any) -> Any:
        """Make the local stand-in for a class, exception or object that crosses for the first time."""
        match tree:
            case ["class", int(number), str(module), str(name), str() | None as doc, bool(is_library), *rest]:
                value: Any = self._build_class(module, name, doc, is_library, *rest)
            case ["error", int(number), described, state]:
                value = errors.rebuild(self._decode_class(described), *self.decode(state))
            case ["object" | "generator" | "coroutine" as tag, int(number), described]:
                kind: Any = self._decode_class(described)
                if kind is object:
                    kind = proxies.make_class(
                        self._peer, "builtins", "object", [], ["__hash__"], proxies.ClassInfo()
                    )
                if type(kind) is not proxies.ProxyClass:
                    raise TypeError("an object of one of our own classes")
                value = object.__new__(kind)  # type: ignore[arg-type]
                if tag in _FOLLOWERS:
                    # Keep the proxy alive, under a number of the other side's parity that is never used.
                    self._keep(-number - 2, value)
                    self._number_of[id(value)] = number
                    value = _FOLLOWERS[tag](value)
            case _:
                raise ValueError("not a value")
        if number % 2 == self._first:
            raise ValueError("a number of our own")
        self._keep(number, value)
        return value

    def _build_class(
        self,
        module: str,
        name: str,
        doc: str | None,
        is_library: bool,
        trees: Any,
        operators: Any,
        custom: Any,
    ) -> type:
        """Make the local class for one that `_describe_class` encoded.

        A library's exception class becomes this side's own copy, so that `except` catches it.
        """
        bases = [self._decode_class(tree) for tree in trees]
        if not all(type.__getattribute__(base, "__flags__") & _CAN_BE_SUBCLASSED for base in bases):
            raise TypeError("not a base class")
        place = (module, name) if is_library else None
        real = self._peer.library_class(place)
        if real and issubclass(real, BaseException):
            return real
        if any(issubclass(base, BaseException) for base in bases):
            return errors.make_class(self._peer, module, name, doc, bases)
        return proxies.make_class(
            self._peer, module, name, bases, operators, proxies.ClassInfo(frozenset(custom), place)
        )

    def _decode_class(self, tree: Any) -> type:
        kind = self.decode(tree)
        if not issubclass(type(kind), type):
            raise TypeError("not a class")
        return kind  # type: ignore[no-any-return]

    def _keep(self, number: int, value: Any) -> int:
        if number in self._objects:
            raise ValueError("a number that is taken")
        self._objects[number] = value
        self._number_of.setdefault(id(value), number)
        return number

    def changes(self) -> list[Any]:
        """Encode the shared containers that this side has changed."""
        return [[number, *map(self.encode, parts)] for number, parts in self.shared.changes()]

    def apply(self, changes: list[Any]) -> None:
        """Apply the other side's `changes` to the shared containers."""
        for number, *parts in changes:
            self.shared.refill(number, [*map(self.decode, parts)])
