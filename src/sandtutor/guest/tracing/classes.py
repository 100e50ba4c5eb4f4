"""Inspects classes and objects without running any of the learner's code.

It goes through the interpreter's own descriptors, which no metaclass can override. A learner's class is never
hashed or compared with `==` here, because either would call its metaclass.
"""

from __future__ import annotations

from itertools import islice
from sys import _getframe
from types import GetSetDescriptorType, MappingProxyType, MemberDescriptorType

from ..original_builtins import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

ABSENT: Any = object()  # Stands for a value that does not exist, or that cannot be read safely.
_TYPE_DESCRIPTORS = dict(vars(type))
_IMMUTABLE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE
_MAX_NAMES = 1000
_MAX_PARENTS = 20
_LOCALS = type((lambda: _getframe().f_locals)())


def _read(kind: type, name: str) -> Any:
    return _TYPE_DESCRIPTORS[name].__get__(kind)


def is_one_of(kind: object, *kinds: object) -> bool:
    """Like `kind in kinds`, but by identity alone."""
    for other in kinds:  # noqa: SIM110 (a generator would double the cost of showing a value)
        if kind is other:
            return True
    return False


def class_name(kind: type) -> str:
    return str.__getitem__(_read(kind, "__name__"), slice(60))


def type_name(value: object) -> str:
    return class_name(type(value))


def module_of(kind: type) -> str:
    module = _read(kind, "__module__") if is_c_class(kind) else inherited(kind, "__module__")
    return module if type(module) is str else ""


def is_c_class(kind: type) -> bool:
    """Whether the class is written in C, so that a program can neither have made nor changed it."""
    return bool(_read(kind, "__flags__") & _IMMUTABLE)


def names_in(namespace: Any, limit: int = _MAX_NAMES) -> dict[str, Any]:
    """A copy of a namespace with only its plain `str` keys: a look-up could call another key's `__eq__`."""
    if not is_one_of(type(namespace), dict, MappingProxyType, _LOCALS):
        return {}
    return {name: item for name, item in islice(namespace.items(), limit) if type(name) is str}


def namespaces(kind: type) -> list[Any]:
    """The `__dict__` of the class and of each of its bases, in method resolution order."""
    parents = _read(kind, "__mro__")[:_MAX_PARENTS]
    return [_read(parent, "__dict__") for parent in parents]


def inherited(kind: type, name: str) -> Any:
    """A class attribute as it is stored in the class or a base, or ABSENT."""
    for namespace in namespaces(kind):
        for key, item in islice(namespace.items(), _MAX_NAMES):
            if type(key) is str and key == name:
                return item
    return ABSENT


def attributes(value: object, limit: int = 200) -> dict[str, Any]:
    """An object's `__dict__`, bypassing any `__getattr__` or property of its class."""
    slot = inherited(type(value), "__dict__")
    if not is_one_of(type(slot), GetSetDescriptorType, MemberDescriptorType) or slot.__name__ != "__dict__":
        return {}
    try:
        return names_in(slot.__get__(value), limit)
    except (AttributeError, TypeError):  # The descriptor was taken from another class.
        return {}


def in_slot(value: object, name: str) -> Any:
    """The value in one of an object's `__slots__`, or ABSENT."""
    slot = inherited(type(value), name)
    try:
        return slot.__get__(value) if type(slot) is MemberDescriptorType else ABSENT
    except (AttributeError, TypeError):
        return ABSENT
