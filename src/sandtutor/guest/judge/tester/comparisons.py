"""Decides how a learner's object compares with a test's value, without trusting the object's own answer.

An object that is shown the expected value can claim to equal it, or remember it for a later call. So the
object must first convert itself to a plain value, and that value is compared here. Its own method, such as
`__eq__`, is called only after the test, and must agree.
"""

from __future__ import annotations

import contextlib
import operator
import unittest
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from numbers import Number
from os import urandom
from typing import TYPE_CHECKING, Any, NoReturn, cast

from ...bridge import copies, proxies
from ...bridge.errors import UnsupportedError
from ...bridge.proxies import ProxyClass, is_proxy
from ...original_builtins import BUILTINS
from .identity import same

if TYPE_CHECKING:
    from .link import TestLink

__builtins__ = BUILTINS

_EQUALITY = ("__eq__", "__ne__")
_ORDER = ("__lt__", "__le__", "__gt__", "__ge__")
# `abs(answer - 0.3) < 0.001` and `answer / 0.3` are comparisons too.
_DISTANCES = {
    "__sub__": operator.sub,
    "__rsub__": lambda own, other: other - own,
    "__truediv__": operator.truediv,
    "__rtruediv__": lambda own, other: other / own,
}
_NOT_MEASURES = ("__len__", "__hash__", "__repr__", "__str__", "__format__")
# What a test would use to measure a difference of arrays, or of times.
_REDUCTIONS = {"__array__", "abs", "all", "any", "item", "max", "mean", "pow", "round", "sum", "values"}
_REDUCTIONS |= {"days", "seconds", "total_seconds"}
_MAX_POSTPONED = 1000


class Comparisons:
    """Handles every operator that a test applies to a learner's object.

    `has_shown_a_value` says that the learner's side has seen an expected value in the current test.
    """

    def __init__(self, link: TestLink) -> None:
        self._link = link
        # The number that each object has given as its value, by the object's id, until it may have changed.
        self._numbers: dict[int, Any] = {}
        # The ids of objects that were computed from a test's number, and whether only by division.
        self._distances: dict[int, bool] = {}
        self.begin_test()

    def begin_test(self) -> None:
        self.has_shown_a_value = False
        # Each has a copy of the object, the operator, the test's value, and the answer that the test was
        # given.
        self._postponed: list[tuple[Any, str, Any, Any]] = []

    def end_test(self, *, has_passed: bool) -> None:
        """Call the objects' own methods for the postponed comparisons, and check that they agree."""
        postponed, self._postponed = self._postponed, []
        with contextlib.suppress(UnsupportedError, AssertionError):
            for proxy, name, other, ours in postponed[:_MAX_POSTPONED]:
                try:
                    theirs = self._show(proxy, name, other)
                except Exception:
                    self._link.suspects_bridge |= ours is not NotImplemented
                    if has_passed:
                        self._distrust(proxy)
                else:
                    self._confirm(proxy, name, other, ours, theirs)
        if len(postponed) > _MAX_POSTPONED:
            self._link.ask_second_opinion()

    def _confirm(self, proxy: Any, name: str, other: Any, ours: Any, theirs: Any) -> None:
        """Distrust the object if its own answer, `theirs`, contradicts `ours`, which the test was given."""
        if theirs is NotImplemented:
            # Python would then ask the other operand, which can answer only for a subclass of a built-in
            # type.
            is_contradicted = ours is not NotImplemented and (name in _ORDER or ours is (name == "__eq__"))
            if is_contradicted and not proxies.plain_base(type(proxy)):
                self._distrust(proxy)
        elif theirs is not None and type(theirs) not in (bool, int):
            self._distrust(proxy)
        elif name in _EQUALITY and ours is NotImplemented and bool(theirs) == (name == "__ne__"):
            if type(other) not in copies.TYPES.values():  # The test's object has decided.
                self._link.ask_second_opinion()
        elif bool(theirs) is not ours:
            self._distrust(proxy)

    def _postpone(self, proxy: Any, name: str, other: Any, ours: Any) -> Any:
        """Return `ours` to the test, and keep copies of both operands for `end_test`."""
        with contextlib.suppress(Exception):
            proxy = self._link.ask("copy", proxy, True)
        is_mutable = type(other) in copies.MUTABLE
        self._postponed.append((proxy, name, other.copy() if is_mutable else other, ours))
        return ours

    def forget_values(self) -> None:
        """Forget the numbers that objects have stated, since the learner's code may change them."""
        self._numbers.clear()

    def check_read(self, proxy: Any, name: str) -> None:
        """Distrust a difference from a test's value if the test reads its size from an attribute."""
        if id(proxy) in self._distances and name in _REDUCTIONS:
            self._distrust(proxy)

    def operate(self, proxy: Any, name: str, args: tuple[Any, ...]) -> Any:
        """Apply the special method `name` to a proxy, guarding it if a test's value is involved."""
        if type(proxy) is ProxyClass:
            return self._ask(proxy, name, *args)
        is_with_ours = len(args) == 1 and not is_proxy(args[0])
        if name in (*_EQUALITY, *_ORDER):
            return self._compare(proxy, name, args[0]) if is_with_ours else self._ask(proxy, name, *args)
        if name in _DISTANCES and is_with_ours and _is_measure(args[0]):
            return self._distance(proxy, name, args[0])
        if name == "__contains__" and is_with_ours and proxies.plain_base(type(proxy)):
            ours = args[0] in self._value(proxy, None)
            is_custom = name in type(proxy)._info_.custom
            return self._postpone(proxy, name, args[0], ours) if is_custom else ours
        if name == "__hash__" and proxies.plain_base(type(proxy)) and name not in type(proxy)._info_.custom:
            return hash(self._value(proxy, None))
        if name.startswith(("__i", "__set", "__del")) and args:
            self._numbers.pop(id(proxy), None)
        return self._checked(proxy, name, self._ask(proxy, name, *args))

    def _checked(self, proxy: Any, name: str, result: Any) -> Any:
        """Return an operator's result, unless the object could have made it up to pass.

        An object that was computed from a test's number has seen that number, so any number that it gives is
        suspect.
        """
        if id(proxy) in self._distances:
            is_divided = self._distances[id(proxy)]
            if is_proxy(result):
                self._distances[id(result)] = is_divided
            # The length and the items of a divided vector say nothing about closeness.
            elif name not in (*_NOT_MEASURES, *("__abs__", "__getitem__", "__next__") * is_divided):
                self._distrust(proxy)
        if (
            name == "__float__"
            and (stated := self._numbers.get(id(proxy))) is not None
            and result != float(stated)
        ):
            self._distrust(proxy)
        return result

    def _compare(self, proxy: Any, name: str, other: Any) -> Any:
        """Answer `==`, `!=` or an ordering between a proxy and a test's value."""
        kind = type(proxy)
        if type(other).__module__.startswith(("_pytest", "unittest.mock")):
            return NotImplemented  # `approx` and `ANY` make the comparison from their side.
        plain = _plain(other)
        if (
            plain is NotImplemented
            and name in _EQUALITY
            and (alike := self._is_alike(proxy, other)) is not None
        ):
            return alike == (name == "__eq__")
        is_custom = bool({name, "__eq__" if name == "__ne__" else name} & kind._info_.custom)
        if id(proxy) in self._distances and not is_custom and proxies.plain_base(kind):
            self._distrust(proxy)
        if not is_custom and not proxies.plain_base(kind):
            return NotImplemented
        ours = _try(getattr(operator, name), self._value(proxy, plain), plain, kind)
        if not is_custom:
            return ours
        if name in _ORDER and plain is NotImplemented:  # The test's own object is an argument here.
            return self._show(proxy, name, other)
        if other is not None and not (name in _EQUALITY and ours is (name == "__eq__")):
            return self._postpone(proxy, name, other, ours)
        # Safe now: the object learns nothing from None, or from its own value.
        theirs = self._show(proxy, name, other)
        if theirs is not NotImplemented and (theirs is not (name == "__ne__")):
            self._confirm(proxy, name, other, ours, theirs)
        return theirs

    def _is_alike(self, proxy: Any, other: Any) -> bool | None:
        """Whether the proxy equals this side's copy of a library's object, such as `list[int]`.

        Returns None if that cannot be told.
        """
        if same(proxy, other):
            return True
        if proxies.own_copy(type(proxy)) is not type(other):
            return None
        self._link.ask_second_opinion()
        return repr(proxy) == repr(other) and " at 0x" not in repr(other)

    def _distance(self, proxy: Any, name: str, other: Any) -> Any:
        """Subtract or divide a proxy and a test's value, as in `abs(answer - 0.3) < 0.001`."""
        ours = _try(_DISTANCES[name], self._value(proxy, other), other, type(proxy))
        if ours is not NotImplemented and name not in type(proxy)._info_.custom:
            return ours
        theirs = self._show(proxy, name, other)
        if is_proxy(theirs) and isinstance(other, Number | timedelta):
            self._distances[id(theirs)] = "div" in name and self._distances.get(id(proxy), True)
        elif theirs is NotImplemented:
            if type(other) not in (int, float):  # Python would now let `other` read the object.
                self._distrust(proxy)
        elif is_proxy(theirs) or not _agree(theirs, ours):
            self._distrust(proxy)
        return theirs

    def _value(self, proxy: Any, like: Any) -> Any:
        """Ask the object for its plain value, of the same sort as `like`. NotImplemented if it has none."""
        if id(proxy) in self._distances:
            return NotImplemented
        is_number = isinstance(like, Number)
        if not is_number or id(proxy) not in self._numbers:
            value = self._link.ask("value", proxy, "number" if is_number else type(like).__name__)
            value = value if type(value) in (*copies.PLAIN_BASES, Fraction) else None
            if not is_number:
                return NotImplemented if value is None else value
            self._numbers[id(proxy)] = value if isinstance(value, Number) else None
        return NotImplemented if self._numbers[id(proxy)] is None else self._numbers[id(proxy)]

    def _show(self, proxy: Any, name: str, other: Any) -> Any:
        """Call the object's own method, which lets the learner's code see the test's value."""
        self.has_shown_a_value = True
        return self._ask(proxy, name, other)

    def _ask(self, proxy: Any, name: str, *args: Any) -> Any:
        return self._link.ask("operate", proxy, name, args)

    def _distrust(self, proxy: Any) -> NoReturn:
        """End the test: as a failure if the object equals even a random number, or else as unjudged."""
        try:
            agrees = self._ask(proxy, "__eq__", int.from_bytes(urandom(6)) + 0.5) is True
        except Exception:
            agrees = False
        if agrees:
            raise self._link.fail_test("Your code gave an object that claims to equal everything.")
        raise self._link.unsupported("asks one of your objects how it compares with a value of the test's")


def _is_measure(value: Any) -> bool:
    """Whether a test might subtract it from an answer, to see how far off that is."""
    is_array = type(value).__module__.startswith(("numpy", "pandas"))
    return is_array or isinstance(value, Number | date | timedelta | set | frozenset)


def _plain(value: Any) -> Any:
    """Convert a test's value to a built-in one, or return NotImplemented if it is another kind of object."""
    if value is None or type(value) in (bool, *copies.MUTABLE) or copies.take_apart(value):
        return value
    plain = (copy(value) for base, copy in copies.PLAIN_BASES.items() if isinstance(value, base))
    return next(plain, NotImplemented)


def _try(operation: Any, own: Any, other: Any, kind: type) -> Any:
    """Apply an operator to two plain values, or return NotImplemented if it does not apply."""
    if own is NotImplemented or other is NotImplemented:
        return NotImplemented
    try:
        # A number from the learner's own class was converted to a float or a Fraction, so compare both as
        # floats.
        is_rounded = isinstance(own, float) or isinstance(other, float)
        if is_rounded and not proxies.plain_base(kind) and isinstance(other, float | Fraction | Decimal):
            own, other = float(own), float(other)
        result = operation(own, other)
    except (TypeError, ArithmeticError):
        return NotImplemented
    return bool(result) if type(result).__name__ in ("bool", "bool_") else result


def _agree(theirs: Any, ours: Any) -> bool:
    """Whether the object's own result matches the one that was computed here."""
    if isinstance(ours, set | frozenset):
        return bool(theirs == ours)
    if not isinstance(ours, Number) or not isinstance(theirs, Number):
        return False
    return bool(theirs == ours or (isinstance(theirs, float) and theirs == float(cast(Any, ours))))


def compare_sets_here() -> None:
    """Make `assertSetEqual` copy a proxy into a real set first.

    Otherwise unittest would pass the expected set to the `difference` method of whatever the learner
    returned.
    """
    usual = unittest.TestCase.assertSetEqual

    def compare(self: unittest.TestCase, set1: Any, set2: Any, msg: object = None) -> None:
        one, other = (set(items) if is_proxy(items) else items for items in (set1, set2))
        usual(self, one, other, msg)

    unittest.TestCase.assertSetEqual = compare  # type: ignore[method-assign]
