"""The types that cross the bridge as copies: how each is split into parts, and rebuilt from them.

To add one, give it an entry in IMMUTABLE or MUTABLE. A hostile learner can pass any parts to a builder, so no
builder may import, evaluate or open what it is given.
"""

from __future__ import annotations

import os
from binascii import a2b_base64, b2a_base64
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from ..original_builtins import BUILTINS
from . import tables

__builtins__ = BUILTINS

Parts = list[Any]
# The built-in names of the hooks in tester/identity.py. No source code can spell them.
HOOK_NAMES = ("@same", "@adapted", "@class")
# In a dict that serves as globals, each side keeps its own value for these.
_LOCAL_KEYS = frozenset({"__builtins__", "__loader__", "__spec__", *HOOK_NAMES})


class Immutable(NamedTuple):
    """How to copy a type whose values never change: split one into parts, and build one from them."""

    parts: Callable[[Any], Any]
    build: Callable[..., Any]


class Mutable(NamedTuple):
    """How to copy a container: it is made empty, and then filled.

    That lets it contain itself, and be filled again after the other side changes it.
    """

    parts: Callable[[Any], Parts]
    make: Callable[[], Any]
    fill: Callable[[Any, Parts], object]


def _clock(value: time | datetime) -> Parts:
    """Split a time of day into parts. Its zone crosses by name, or else as a fixed offset."""
    zone = value.tzinfo
    if zone is not None and type(zone) is not timezone:
        zone = getattr(zone, "key", None) or timezone(value.utcoffset() or timedelta())
    return [value.hour, value.minute, value.second, value.microsecond, zone]


def _with_zone(kind: Callable[..., Any]) -> Callable[..., Any]:
    def build(*parts: Any) -> Any:
        zone = parts[-1]
        return kind(*parts[:-1], __import__("zoneinfo").ZoneInfo(zone) if isinstance(zone, str) else zone)

    return build


def _pairs(mapping: dict[Any, Any]) -> Parts:
    """List a dict's keys and values in turn, without the `_LOCAL_KEYS` of a dict of globals."""
    if "__builtins__" not in mapping and "__spec__" not in mapping:
        return list(chain.from_iterable(mapping.items()))
    return [part for pair in mapping.items() if not _is_local(pair[0]) for part in pair]


def _is_local(key: object) -> bool:
    return type(key) is str and key in _LOCAL_KEYS


def _refill_mapping(mapping: dict[Any, Any], parts: Parts) -> None:
    """Replace a dict's items, but keep this side's values for `_LOCAL_KEYS`."""
    kept = {key: mapping[key] for key in _LOCAL_KEYS if key in mapping}
    mapping.clear()
    for key, value in zip(parts[::2], parts[1::2], strict=True):
        mapping[key] = value
    for key in _LOCAL_KEYS:  # By lookup, since a key of another type may claim to equal one of them.
        mapping.pop(key, None)
    for key, value in kept.items():
        mapping[key] = value


def _refill_default(mapping: defaultdict[Any, Any], parts: Parts) -> None:
    mapping.default_factory = parts[0]
    _refill_mapping(mapping, parts[1:])


def _refill(collection: Any, parts: Parts) -> None:
    type(collection).__init__(collection, parts)


IMMUTABLE: dict[type, Immutable] = {
    tuple: Immutable(list, lambda *items: items),
    frozenset: Immutable(list, lambda *items: frozenset(items)),
    int: Immutable(lambda number: [hex(number)], lambda digits: int(digits, 16)),
    bytes: Immutable(lambda data: [b2a_base64(data, newline=False).decode()], a2b_base64),
    complex: Immutable(lambda number: [number.real, number.imag], complex),
    range: Immutable(lambda span: [span.start, span.stop, span.step], range),
    slice: Immutable(lambda span: [span.start, span.stop, span.step], slice),
    type(...): Immutable(lambda _: [], lambda: ...),
    type(NotImplemented): Immutable(lambda _: [], lambda: NotImplemented),
    type({}.keys()): Immutable(list, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.values()): Immutable(list, lambda *values: dict(enumerate(values)).values()),
    type({}.items()): Immutable(list, lambda *items: dict(items).items()),
    Decimal: Immutable(lambda number: [str(number)], Decimal),
    Fraction: Immutable(Fraction.as_integer_ratio, Fraction),
    date: Immutable(lambda day: [day.year, day.month, day.day], date),
    time: Immutable(_clock, _with_zone(time)),
    datetime: Immutable(lambda when: [when.year, when.month, when.day, *_clock(when)], _with_zone(datetime)),
    timedelta: Immutable(lambda span: [span.days, span.seconds, span.microseconds], timedelta),
    timezone: Immutable(lambda zone: [zone.utcoffset(None)], timezone),
    Path: Immutable(lambda path: [os.fsdecode(path)], Path),
}
MUTABLE: dict[type, Mutable] = {
    list: Mutable(list, list, _refill),
    set: Mutable(list, set, _refill),
    bytearray: Mutable(list, bytearray, _refill),
    dict: Mutable(_pairs, dict, _refill_mapping),
    Counter: Mutable(_pairs, Counter, _refill_mapping),
    OrderedDict: Mutable(_pairs, OrderedDict, _refill_mapping),
    defaultdict: Mutable(lambda items: [items.default_factory, *_pairs(items)], defaultdict, _refill_default),
    deque: Mutable(
        lambda items: [items.maxlen, *items],
        deque,
        lambda items, parts: deque.__init__(items, parts[1:], parts[0]),
    ),
}
BUILDERS: dict[str, Callable[..., Any]] = {
    kind.__name__: how.build for kind, how in IMMUTABLE.items()
} | tables.BUILDERS
CONTAINERS = {kind.__name__: how for kind, how in MUTABLE.items()}

# An instance of a subclass of these gets a proxy. To compare it with a plain value, it is converted by this
# function, which no subclass can override.
PLAIN_BASES: dict[type, Callable[[Any], Any]] = {
    str: str.__str__,
    bytes: lambda data: bytes(memoryview(data)),
    int: int.__int__,
    float: float.__float__,
    tuple: lambda items: (*tuple.__iter__(items),),
    list: list.copy,
    dict: lambda items: dict(dict.items(items)),
    set: lambda items: {*set.__iter__(items)},
    frozenset: lambda items: frozenset(frozenset.__iter__(items)),
}
# Both sides have these, so they cross by name. Calling one can do no harm.
TYPES = {
    kind.__name__: kind
    for kind in (*IMMUTABLE, *MUTABLE, str, float, bool, object, type(None))
    if kind is not Path
}


def take_apart(value: object) -> tuple[str, Parts] | None:
    """Return the builder's name and the parts for a value that is copied whole, or else None."""
    kind = type(value)
    is_path = kind not in IMMUTABLE and issubclass(kind, os.PathLike)
    if is_path and kind.__module__.startswith(("pathlib", "_pytest")):
        kind = Path  # Never a proxy: the methods of a path would open the test's own files.
    if kind in IMMUTABLE:
        return kind.__name__, list(IMMUTABLE[kind].parts(value))
    return tables.take_apart(value)
