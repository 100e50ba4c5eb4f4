"""Proxies: local stand-ins for the other side's objects and classes, which forward every use to the real one.

A proxy must never answer with its own attributes in place of the real object's, or a test could pass or fail
for the wrong reason.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from types import FunctionType, MethodType, ModuleType
from typing import Any, ClassVar, NamedTuple, Protocol

from ..original_builtins import BUILTINS
from .copies import PLAIN_BASES
from .names import Location

__builtins__ = BUILTINS

_ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
_OTHERS = (
    "lt le gt ge neg pos abs invert bool int float complex bytes index round trunc floor ceil "
    "len iter next reversed contains getitem setitem delitem call enter exit"
)
OPTIONAL = frozenset(
    [f"__{side}{name}__" for name in _ARITHMETIC.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in _OTHERS.split()]
)
_UNIVERSAL = frozenset({"__eq__", "__ne__", "__hash__", "__repr__", "__str__", "__format__"})
OPERATORS = OPTIONAL | _UNIVERSAL
_ON_THE_PROXY_CLASS = OPERATORS | {
    "__get__"
}  # Since 3.14, Python binds a method by asking the object for this.
# Python and `copy` look these up to do their own work on a proxy.
_OF_AN_OBJECT = {"_peer_", "__class__", "__copy__", "__deepcopy__", "__reduce__", "__reduce_ex__"}
_OF_A_CLASS = {"_peer_", "_info_", "__class__", "__name__", "__qualname__", "__module__", "__copy__"}
_ADDRESSES = ("__array_interface__", "__array_struct__")  # numpy would take them for our own memory.


class Peer(Protocol):
    """What a proxy needs from its end of the bridge."""

    trusts_peer: bool

    def ask(self, verb: str, *values: Any) -> Any: ...

    def get(self, target: Any, name: str) -> Any: ...

    def operate(self, target: Any, name: str, args: tuple[Any, ...]) -> Any: ...

    def subclass(self, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> type: ...

    def ask_second_opinion(self) -> None: ...

    def library_class(self, place: Location | None) -> type | None: ...


class ClassInfo(NamedTuple):
    """What this side knows about a class of the other side.

    `custom` are the operators that it does not inherit from `object` or from a built-in base such as `list`.
    `place` is set if it is a library's class, and `builtin_bases` are its bases that cross by name.
    """

    custom: frozenset[str] = frozenset()
    place: Location | None = None
    builtin_bases: tuple[type, ...] = ()


def is_proxy(value: object) -> bool:
    return isinstance(type(value), ProxyClass) or type(value) is ProxyClass


def own_copy(kind: Any) -> type | None:
    """Return this side's copy of the library class that a proxy class stands for, if there is one."""
    return kind._peer_.library_class(kind._info_.place) if kind._info_.place else None


def library_bases(kind: Any) -> list[type]:
    """Return this side's copies of a proxy class and of its bases, nearest first, where it has them."""
    proxy_classes = [base for base in type.__getattribute__(kind, "__mro__") if type(base) is ProxyClass]
    return [real for base in proxy_classes for real in (own_copy(base), *base._info_.builtin_bases) if real]


def plain_base(kind: Any) -> type | None:
    """Return the built-in type that a proxy class derives from, such as `tuple` for a named tuple."""
    bases = library_bases(kind)
    return next((plain for plain in PLAIN_BASES for base in bases if issubclass(base, plain)), None)


def _operator(name: str) -> Callable[..., Any]:
    def forward(self: Any, *args: Any) -> Any:
        return self._peer_.operate(self, name, args)

    return forward


def _call(self: Any, /, *args: Any, **named: Any) -> Any:
    return self._peer_.ask("call", self, args, tuple(named.items()))


def _set(self: Any, name: str, value: object) -> None:
    self._peer_.ask("set", self, name, value)


def _delete(self: Any, name: str) -> None:
    self._peer_.ask("delete", self, name)


def _dir(self: Any) -> Any:
    return self._peer_.ask("dir", self)


_METHODS = {name: _operator(name) for name in OPERATORS} | {"__call__": _call}


class ProxyClass(type):
    """The metaclass of proxies. Each instance stands for one class of the other side.

    That gives each proxy a class of its own kind, so that `isinstance` and `type` work here.
    """

    _peer_: Peer
    _info_: ClassInfo

    def __new__(cls, name: str, bases: tuple[Any, ...], namespace: dict[str, Any]) -> Any:
        if "_info_" in namespace:
            return super().__new__(cls, name, bases, namespace)
        return next(filter(is_proxy, bases))._peer_.subclass(name, bases, namespace)

    def __getattribute__(cls, name: str) -> Any:
        peer = None if name in _OF_A_CLASS else cls._peer_
        # The learner's side may not read a test's special names, but Python itself needs them, so answer
        # locally.
        if not peer or (peer.trusts_peer and name.startswith("__")):
            return type.__getattribute__(cls, name)
        return peer.get(cls, name)

    def __eq__(cls, other: object) -> bool:
        return cls is other or (other is not None and own_copy(cls) is other)

    def __hash__(cls) -> int:
        return type.__hash__(own_copy(cls) or cls)

    def __bool__(cls) -> bool:
        return True

    __call__, __setattr__, __delattr__, __dir__ = _call, _set, _delete, _dir
    # An Enum's class is a collection.
    __iter__, __len__, __reversed__ = _METHODS["__iter__"], _METHODS["__len__"], _METHODS["__reversed__"]
    __getitem__, __contains__ = _METHODS["__getitem__"], _METHODS["__contains__"]


class Proxy(metaclass=ProxyClass):
    """The base class of all proxies for objects."""

    __slots__ = ("__weakref__",)
    _peer_: ClassVar[Peer] = None  # type: ignore[assignment]
    _info_: ClassVar[ClassInfo] = ClassInfo()

    def __getattribute__(self, name: str) -> Any:
        kind = type(self)
        if name in _OF_AN_OBJECT or (
            name in _ON_THE_PROXY_CLASS and type.__getattribute__(kind, "__dict__").get(name)
        ):
            return object.__getattribute__(self, name)
        if name in _ADDRESSES:
            raise AttributeError(name)
        return kind._peer_.get(self, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """The nearest real class. `isinstance` falls back on this, so a named tuple's proxy is a tuple."""
        kind = type(self)
        return own_copy(kind) or plain_base(kind) or next(iter(library_bases(kind)), kind)

    def __copy__(self) -> Any:
        return self._peer_.ask("copy", self, False)

    def __deepcopy__(self, _memo: object) -> Any:
        return self._peer_.ask("copy", self, True)

    __setattr__, __delattr__, __dir__ = _set, _delete, _dir


def make_class(
    peer: Peer, module: str, name: str, bases: list[type], operators: list[str], info: ClassInfo
) -> type:
    """Make the proxy class for a class of the other side. `name` is its qualified name."""
    namespace: dict[str, Any] = {operator: _METHODS[operator] for operator in (*operators, *_UNIVERSAL)}
    if "__hash__" not in operators:
        namespace["__hash__"] = None
    if info.place == ("builtins", FunctionType.__name__):
        namespace["__get__"] = lambda self, owner, _kind=None: (
            self if owner is None else MethodType(self, owner)
        )
    info = info._replace(
        builtin_bases=tuple(b for b in bases if type(b) is not ProxyClass and b is not object)
    )
    namespace |= {"_peer_": peer, "_info_": info, "__module__": module, "__qualname__": name}
    parents = tuple(base for base in bases if type(base) is ProxyClass) or (Proxy,)
    kind: type = ProxyClass(name.rpartition(".")[2], parents, namespace)
    return kind


def is_module(proxy: Any) -> bool:
    return type(proxy) is not ProxyClass and ModuleType in library_bases(type(proxy))


def as_generator(proxy: Any) -> Generator[Any, Any, Any]:
    """Wrap a generator's proxy in a real generator, so that `inspect.isgenerator` accepts it."""
    method, sent = "send", None
    while True:
        try:
            item = next(proxy) if sent is None else getattr(proxy, method)(sent)
        except StopIteration as end:
            return end.value
        try:
            method, sent = "send", (yield item)
        except GeneratorExit:
            proxy.close()
            raise
        except Exception as error:
            method, sent = "throw", error


async def as_coroutine(proxy: Any) -> Any:
    """Wrap a coroutine's proxy in a real coroutine. Awaiting it runs the original to its end remotely."""
    return proxy._peer_.ask("await", proxy)
