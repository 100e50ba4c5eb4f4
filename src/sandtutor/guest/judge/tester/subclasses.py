"""Lets a test subclass a learner's class.

The subclass is made in the learner's cell, and its methods run here.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...bridge.proxies import OPERATORS, ClassInfo, ProxyClass
from ...original_builtins import BUILTINS

if TYPE_CHECKING:
    from .link import TestLink

__builtins__ = BUILTINS


class _Inherited:
    """A descriptor that fetches an inherited attribute from the learner's cell, for `super()`."""

    def __init__(self, subclass: Any, name: str) -> None:
        self._subclass = subclass
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        subject = owner if instance is None else instance
        return self._subclass._peer_.ask("inherited", self._subclass, subject, self._name)


def make(link: TestLink, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> type:
    """Create the class that a test's `class` statement describes, and return its proxy class."""
    if not all(type(base) is ProxyClass or link.locate(base) for base in bases) or any(
        base.__module__.startswith("unittest") for base in bases
    ):
        raise link.unsupported("builds a class on both one of yours and one of its own")
    cell = namespace.pop("__classcell__", None)
    members = tuple((key, *_taken_apart(value)) for key, value in namespace.items() if "dictcell" not in key)
    made = link.ask("subclass", name, bases, members)
    if type(made) is not ProxyClass:
        raise link.unsupported("subclasses this class of yours")
    if cell is not None:
        cell.cell_contents = made
        # `super()` searches the classes on this side, so insert a base class that has the inherited names.
        names = [one for one in dir(made) if one in (*OPERATORS, "__init__") or not one.startswith("__")]
        owned = type.__getattribute__(made, "__dict__")
        inherited = {one: _Inherited(made, one) for one in names if one not in OPERATORS or one in owned}
        parents = type.__getattribute__(made, "__bases__")
        between = ProxyClass(name, parents, {**inherited, "_peer_": link, "_info_": ClassInfo()})
        type.__setattr__(made, "__bases__", (between,))
    return made


def _taken_apart(member: Any) -> tuple[Any, tuple[Any, ...]]:
    """Split a property, static method or class method into its type and its functions, which can cross.

    For any other member, the type is None.
    """
    if type(member) is property:
        return property, (member.fget, member.fset, member.fdel)
    if type(member) in (staticmethod, classmethod):
        return type(member), (member.__func__,)
    return None, (member,)
