"""Keeps the two copies of a list, dict, set, array or table equal.

Before each message, every shared container is compared with a snapshot, and those that changed are sent
again.
"""

from __future__ import annotations

from collections.abc import Iterable
from operator import is_
from sys import getrefcount
from typing import Any

from ..original_builtins import BUILTINS
from . import copies, tables

__builtins__ = BUILTINS


class SharedContainers:
    """The containers that both sides have a copy of, each under a number that both sides use."""

    def __init__(self) -> None:
        self.number_of: dict[int, int] = {}
        self._entries: dict[int, tuple[Any, list[Any]]] = {}

    def __getitem__(self, number: int) -> Any:
        return self._entries[number][0]

    def add(self, number: int, value: Any, parts: list[Any] | None = None) -> None:
        if number in self._entries:
            raise ValueError("a number that is taken")
        self._entries[number] = value, _parts(value) if parts is None else parts
        self.number_of[id(value)] = number

    def changes(self) -> list[tuple[int, list[Any]]]:
        """Return the number and the new parts of each container that this side has changed."""
        found = []
        for number, (value, before) in list(self._entries.items()):
            now = _parts(value)
            plain = type(value) in copies.MUTABLE
            if len(now) != len(before) or not (all(map(is_, now, before)) if plain else _equal(now, before)):
                self._entries[number] = value, now
                found.append((number, now))
        return found

    def refill(self, number: int, parts: list[Any]) -> None:
        """Replace a container's contents in place with what the other side sent."""
        value = self[number]
        if type(value) in copies.MUTABLE:
            copies.MUTABLE[type(value)].fill(value, parts)
        else:
            kind = next(kind.__name__ for kind in type(value).__mro__ if kind.__name__ in tables.IN_PLACE)
            tables.overwrite(value, copies.BUILDERS[kind](*parts))
        self._entries[number] = value, _parts(value)

    @property
    def size(self) -> int:
        """About how many items must be compared for each message."""
        return sum(getattr(value, "size", len(parts)) + 4 for value, parts in self._entries.values())

    def drop_unused(self) -> tuple[int, ...]:
        """Stop sharing the containers that nothing else here refers to, and return their numbers.

        Call it only when no change is waiting to be sent. A container comes before those inside it, so one
        pass frees those too.
        """
        unused, dropped = _references({0: ([], [])}, 0), []
        for number in list(self._entries):
            if _references(self._entries, number) <= unused:
                self.drop([number])
                dropped.append(number)
        return tuple(dropped)

    def drop(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            if number in self._entries:
                del self.number_of[id(self._entries.pop(number)[0])]


def _references(entries: dict[int, tuple[Any, list[Any]]], number: int) -> int:
    return getrefcount(entries[number][0])


def _parts(value: Any) -> list[Any]:
    if type(value) in copies.MUTABLE:
        return copies.MUTABLE[type(value)].parts(value)
    return (tables.take_apart(value) or ("", []))[1]


def _equal(now: list[Any], before: list[Any]) -> bool:
    try:
        return now == before
    except (TypeError, ValueError):  # pandas.NA, or an array inside a table.
        return False
