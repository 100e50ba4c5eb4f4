"""Reads classes and objects through the interpreter's own descriptors, which no metaclass can override.

A learner's class is never hashed or compared with `==` here: either would call its metaclass.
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

ABSENT: Any = object()
_OF_TYPE = dict(vars(type))
_IMMUTABLE = 1 << 8
_MAX_NAMES = 1000
_MAX_PARENTS = 20
_LOCALS = type((lambda: _getframe().f_locals)())


def is_one_of(kind: object, *kinds: object) -> bool:
    for other in kinds:  # noqa: SIM110 (a generator would double the cost of showing a value)
        if kind is other:
            return True
    return False


def class_name(kind: type) -> str:
    return str.__getitem__(_OF_TYPE["__name__"].__get__(kind), slice(60))


def type_name(value: object) -> str:
    return class_name(type(value))


def module_of(kind: type) -> str:
    module = _OF_TYPE["__module__"].__get__(kind) if is_fixed(kind) else inherited(kind, "__module__")
    return module if type(module) is str else ""


def is_fixed(kind: type) -> bool:
    """Written in C, so that a program can neither have made it nor changed it."""
    return bool(_OF_TYPE["__flags__"].__get__(kind) & _IMMUTABLE)


def names_in(namespace: Any, most: int = _MAX_NAMES) -> dict[str, Any]:
    """A copy that is safe to look things up in: a key of the learner's own class would be compared."""
    if not is_one_of(type(namespace), dict, MappingProxyType, _LOCALS):
        return {}
    return {name: item for name, item in islice(namespace.items(), most) if type(name) is str}


def namespaces(kind: type) -> list[Any]:
    parents = _OF_TYPE["__mro__"].__get__(kind)[:_MAX_PARENTS]
    return [_OF_TYPE["__dict__"].__get__(parent) for parent in parents]


def inherited(kind: type, name: str) -> Any:
    for namespace in namespaces(kind):
        for key, item in islice(namespace.items(), _MAX_NAMES):
            if type(key) is str and key == name:
                return item
    return ABSENT


def attributes(value: object, most: int = 200) -> dict[str, Any]:
    """What an object has stored, past any `__getattr__` or property of its class."""
    slot = inherited(type(value), "__dict__")
    if not is_one_of(type(slot), GetSetDescriptorType, MemberDescriptorType) or slot.__name__ != "__dict__":
        return {}
    try:
        return names_in(slot.__get__(value), most)
    except (AttributeError, TypeError):  # The descriptor was taken from another class.
        return {}


def in_slot(value: object, name: str) -> Any:
    slot = inherited(type(value), name)
    try:
        return slot.__get__(value) if type(slot) is MemberDescriptorType else ABSENT
    except (AttributeError, TypeError):
        return ABSENT
