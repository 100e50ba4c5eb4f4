"""Restores what the library did in an older host's Python, where a first course would see a difference."""

import asyncio
import builtins
import calendar
import random
import unittest
from collections.abc import Callable
from functools import reduce, wraps
from operator import add
from typing import Any

_OLD_ASSERTIONS = {
    "assertAlmostEqual": "assertAlmostEquals failUnlessAlmostEqual",
    "assertEqual": "assertEquals failUnlessEqual",
    "assertFalse": "failIf",
    "assertNotAlmostEqual": "assertNotAlmostEquals failIfAlmostEqual",
    "assertNotEqual": "assertNotEquals failIfEqual",
    "assertNotRegex": "assertNotRegexpMatches",
    "assertRaises": "failUnlessRaises",
    "assertRaisesRegex": "assertRaisesRegexp",
    "assertRegex": "assertRegexpMatches",
    "assertTrue": "assert_ failUnless",
}
_RANGE_PARTS = ("arg 1", "stop", "step")
_sum: Any = sum
_get_event_loop = asyncio.get_event_loop
_iter, _type = iter, type  # A test may patch the built-ins.


def adopt(version: tuple[int, int]) -> None:
    """Patch the library to behave as in the Python `version`."""
    if version < (3, 14):
        vars(asyncio)["get_event_loop"] = _get_or_make_event_loop
    if version < (3, 12):
        vars(builtins)["sum"] = _PlainSum()
        vars(calendar)["Day"] = int
        for name in ("randint", "randrange"):
            setattr(random.Random, name, _taking_whole_floats(getattr(random.Random, name)))
            setattr(random, name, getattr(vars(random)["_inst"], name))
        for name, aliases in _OLD_ASSERTIONS.items():
            for alias in aliases.split():
                setattr(unittest.TestCase, alias, getattr(unittest.TestCase, name))


class _PlainSum:
    """`sum` without the correction of rounding errors that 3.12 added. It passes for the built-in one."""

    __name__ = "sum"

    def __call__(self, *args: Any, **named: Any) -> Any:
        start: Any = 0
        if named or not args or args[1:]:  # The real one checks the arguments.
            start = _sum((), *args[1:], **named) if args else _sum()
        items = args[0]
        if _type(items) in (list, tuple, set, range):  # Whole numbers need not take the slow way.
            total = _sum(items, start)
            if _type(total) is not float:
                return total
        return reduce(add, _iter(items), start)

    def __repr__(self) -> str:
        return "<built-in function sum>"


_PlainSum.__name__ = _PlainSum.__qualname__ = "builtin_function_or_method"  # Error messages name it.
_PlainSum.__module__ = "builtins"


def _taking_whole_floats(draw: Callable[..., int]) -> Callable[..., int]:
    """Wrap `randint` or `randrange` to accept whole floats, as in `randint(1, n / 2)`, which 3.11 does."""

    @wraps(draw)
    def call(self: random.Random, *bounds: Any, **named: Any) -> int:
        try:
            return draw(self, *bounds, **named)
        except TypeError:
            if not any(isinstance(bound, float) for bound in bounds):
                raise
        for bound, part in zip(bounds, _RANGE_PARTS, strict=False):
            if bound != int(bound):
                raise ValueError(f"non-integer {part} for randrange()")
        return draw(self, *map(int, bounds), **named)

    return call


def _get_or_make_event_loop() -> asyncio.AbstractEventLoop:
    try:
        return _get_event_loop()
    except RuntimeError:
        asyncio.set_event_loop(asyncio.new_event_loop())
        return _get_event_loop()
