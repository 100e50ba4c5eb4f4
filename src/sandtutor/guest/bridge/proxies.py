"""Local stand-ins for the other side's objects and classes."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator
from datetime import date, timedelta
from numbers import Number
from typing import Any, ClassVar, Protocol

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = (
    "lt le gt ge neg pos abs invert bool int float complex index round trunc floor ceil "
    "len iter next reversed contains getitem setitem delitem call enter exit"
)
OPTIONAL = frozenset(
    [f"__{side}{name}__" for name in _ARITHMETIC.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in _OTHERS.split()]
)
OPERATORS = OPTIONAL | {"__eq__", "__ne__", "__hash__", "__repr__", "__str__", "__format__"}
_CLOSENESS = {"abs", "fabs", "round"}


class Peer(Protocol):
    trusts_peer: bool

    def ask(self, verb: str, *values: Any) -> Any: ...

    def cannot_cross(self, what: str) -> Exception: ...


def is_proxy(value: object) -> bool:
    return isinstance(type(value), Mirror) or isinstance(value, Mirror)


def _operator(name: str) -> Callable[..., Any]:
    def forward(self: Any, *args: Any) -> Any:
        return self._peer_.ask("operate", self, name, args)

    return forward


class Mirror(type):
    """The type of the other side's classes, so that `isinstance` and `type` work here."""

    _peer_: Peer

    def __new__(cls, name: str, bases: tuple[Any, ...], namespace: dict[str, Any]) -> Mirror:
        if bases and "_peer_" not in namespace:
            raise bases[0]._peer_.cannot_cross(f"a subclass of the other side's class {bases[0].__name__}")
        return super().__new__(cls, name, bases, namespace)

    def __call__(cls, *args: Any, **named: Any) -> Any:
        return cls._peer_.ask("call", cls, args, tuple(named.items()))

    def __getattr__(cls, name: str) -> Any:
        if name in OPTIONAL or name == "_peer_":
            raise AttributeError(name)
        return cls._peer_.ask("get", cls, name)

    def __setattr__(cls, name: str, value: object) -> None:
        cls._peer_.ask("set", cls, name, value)

    def __delattr__(cls, name: str) -> None:
        cls._peer_.ask("delete", cls, name)

    def __dir__(cls) -> Any:
        return cls._peer_.ask("dir", cls)

    def __bool__(cls) -> bool:
        return True

    # An Enum's class is a collection.
    __iter__, __len__ = _operator("__iter__"), _operator("__len__")
    __getitem__, __contains__ = _operator("__getitem__"), _operator("__contains__")


class _Doc:
    def __init__(self, text: str | None) -> None:
        self._text = text

    def __get__(self, instance: Any, _owner: object = None) -> Any:
        return self._text if instance is None else instance._peer_.ask("get", instance, "__doc__")


class Proxy(metaclass=Mirror):
    __slots__ = ("__weakref__",)
    _peer_: ClassVar[Peer]
    _plain_: ClassVar[type | None] = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__array"):
            raise AttributeError(name)  # numpy would take it for an address in our own memory.
        if name in ("__code__", "__globals__", "__signature__") and not self._peer_.trusts_peer:
            self._peer_.cannot_cross("the code or signature of a learner's function")
            raise AttributeError(name)
        return self._peer_.ask("get", self, name)

    def __setattr__(self, name: str, value: object) -> None:
        self._peer_.ask("set", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._peer_.ask("delete", self, name)

    def __dir__(self) -> Any:
        return self._peer_.ask("dir", self)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._plain_ or type(self)  # A named tuple is a tuple to `isinstance`.

    def __eq__(self, other: object) -> Any:
        return self._compare_("__eq__", other)

    def __ne__(self, other: object) -> Any:
        return self._compare_("__ne__", other)

    def _compare_(self, name: str, other: object) -> Any:
        """Whether it equals a value of the test's is never the learner's to say."""
        if is_proxy(other) or self._peer_.trusts_peer:
            return self._peer_.ask("operate", self, name, (other,))
        if self._plain_:
            return (self._peer_.ask("plain", self) == other) == (name == "__eq__")
        return NotImplemented

    def __hash__(self) -> Any:
        if self._plain_ and self._plain_.__hash__ is not None:
            return hash(self._peer_.ask("plain", self))
        return self._peer_.ask("operate", self, "__hash__", ())

    def __copy__(self) -> Any:
        return self._peer_.ask("copy", self, False)

    def __deepcopy__(self, _memo: object) -> Any:
        return self._peer_.ask("copy", self, True)

    __repr__, __str__, __format__ = _operator("__repr__"), _operator("__str__"), _operator("__format__")


def _call(self: Any, *args: Any, **named: Any) -> Any:
    return self._peer_.ask("call", self, args, tuple(named.items()))


def _difference(name: str) -> Callable[..., Any]:
    """`abs(answer - 0.3) < 0.001` is a comparison too, in a test or inside `assertAlmostEqual`."""

    def forward(self: Any, other: Any) -> Any:
        measures = isinstance(other, Number | date | timedelta) and not is_proxy(other)
        if measures and not self._peer_.trusts_peer and _CLOSENESS & {*sys._getframe(1).f_code.co_names}:
            if not self._plain_:
                return NotImplemented
            own = self._peer_.ask("plain", self)
            return own - other if name == "__sub__" else other - own
        return self._peer_.ask("operate", self, name, (other,))

    return forward


def own_items(value: Any) -> Any:
    """As a set of ours, which a test can compare without showing the other side what it expects."""
    return set(value) if is_proxy(value) else value


_METHODS = {name: _operator(name) for name in OPTIONAL} | {
    "__call__": _call,
    "__sub__": _difference("__sub__"),
    "__rsub__": _difference("__rsub__"),
}


def mirror(peer: Peer, name: str, doc: str | None, bases: list[type], operators: list[str]) -> type:
    if any(issubclass(base, BaseException) for base in bases):
        return _mirror_exception(peer, name, doc, bases)
    namespace = {operator: _METHODS[operator] for operator in operators}
    plain = next(filter(None, (getattr(base, "_plain_", base) for base in bases if base is not object)), None)
    parents = tuple(base for base in bases if isinstance(base, Mirror)) or (Proxy,)
    return Mirror(name, parents, {**namespace, "_peer_": peer, "_plain_": plain, "__doc__": _Doc(doc)})


def _mirror_exception(peer: Peer, name: str, doc: str | None, bases: list[type]) -> type:
    """A real exception class, because only those can be raised and caught."""

    def text(self: BaseException) -> str:
        return str(vars(self).get("_text_", BaseException.__str__(self)))

    def attribute(self: BaseException, name: str) -> Any:
        if name.startswith("_") or "_text_" not in vars(self):
            raise AttributeError(name)
        return peer.ask("get", self, name)

    parents = tuple(base for base in bases if issubclass(base, BaseException))
    return type(
        name, parents, {"__doc__": doc, "__module__": "learner", "__str__": text, "__getattr__": attribute}
    )


def as_generator(proxy: Any) -> Generator[Any, Any, Any]:
    """A real one, for `inspect.isgenerator`."""
    sent = None
    while True:
        try:
            item = next(proxy) if sent is None else proxy.send(sent)
        except StopIteration as end:
            return end.value
        sent = yield item
