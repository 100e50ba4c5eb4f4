"""Interval arithmetic, for a number that changes on every turn of a loop and so never comes back.

An Interval takes the number's place in Python's own operators. Any operation that it does not define raises
TypeError, which ends the proof.
"""

from __future__ import annotations

from ..original_builtins import BUILTINS
from .budget import UnprovableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

_INFINITY = float("inf")
_LARGEST = 1 << 200  # Bounds of whole numbers are rounded outwards to this, so that they convert to floats.


class Branches:
    """Answers the comparisons that an Interval cannot decide, so that each combination is tried in turn."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._answers: list[bool] = []
        self._asked = 0

    def choose(self) -> bool:
        if self._asked == len(self._answers):
            self._answers.append(False)
        self._asked += 1
        return self._answers[self._asked - 1]

    def advance(self) -> bool:
        """Move on to the next combination. Returns False after the last."""
        self._asked = 0
        while self._answers and self._answers[-1]:
            self._answers.pop()
        if self._answers:
            self._answers[-1] = True
        return bool(self._answers)


class Interval:
    """Any number of one `kind`, int or float, from `low` to `high`. It is never NaN.

    An int also differs from `example` by a multiple of `stride`. With a stride of 0, it is the example.
    """

    __slots__ = ("_branches", "example", "high", "kind", "low", "stride")
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, branches: Branches, kind: type, low: Any, high: Any, example: int = 0, stride: int = 1
    ) -> None:
        if kind is int:
            low = -_INFINITY if low < -_LARGEST else min(low, _LARGEST)
            high = _INFINITY if high > _LARGEST else max(high, -_LARGEST)
        if not low <= high:
            raise UnprovableError
        self._branches, self.kind, self.low, self.high = branches, kind, low, high
        self.example, self.stride = (
            (example % stride if stride else example, stride) if kind is int else (0, 1)
        )

    @classmethod
    def of(cls, branches: Branches, number: Any) -> Interval:
        if type(number) is cls:
            return number
        if type(number) not in (int, bool, float):
            raise UnprovableError
        return cls(branches, float if type(number) is float else int, number, number, number, 0)

    def widened(self, number: Any) -> Interval:
        """An Interval that also holds `number`, with no bound on a side that had to move. Or else itself."""
        other = self._operand(number)
        stride = _gcd(_gcd(self.stride, other.stride), self.example - other.example)
        if other.kind is not self.kind or type(number) is bool:
            raise UnprovableError
        if self.low <= other.low and other.high <= self.high and stride == self.stride:
            return self
        low = self.low if self.low <= other.low else -_INFINITY
        high = self.high if other.high <= self.high else _INFINITY
        return Interval(self._branches, self.kind, low, high, self.example, stride)

    def _operand(self, number: Any) -> Interval:
        return Interval.of(self._branches, number)

    @property
    def _is_bounded(self) -> bool:
        return bool(self.low != -_INFINITY and self.high != _INFINITY)

    def _as_floats(self, other: Interval, corners: list[float]) -> Interval:
        """The result of a float operation, from its results at the bounds. Rounding keeps their order."""
        may_overflow = any(one.kind is int and not one._is_bounded for one in (self, other))
        if may_overflow or any(corner != corner for corner in corners):
            raise UnprovableError
        return Interval(self._branches, float, min(corners), max(corners))

    def __add__(self, number: Any) -> Interval:
        other = self._operand(number)
        if float in (self.kind, other.kind):
            return self._as_floats(other, [a + b for a in self._bounds() for b in other._bounds()])
        low, high = self.low + other.low, self.high + other.high
        stride = _gcd(self.stride, other.stride)
        return Interval(self._branches, int, low, high, self.example + other.example, stride)

    def __mul__(self, number: Any) -> Interval:
        other = self._operand(number)
        if float in (self.kind, other.kind):
            if any(a.low <= 0 <= a.high and not b._is_bounded for a, b in ((self, other), (other, self))):
                raise UnprovableError  # Zero times infinity is NaN.
            return self._as_floats(other, [a * b for a in self._bounds() for b in other._bounds()])
        if not self._is_bounded and not other._is_bounded:
            raise UnprovableError  # Squaring could reach the memory limit before the time limit.
        corners = [a and b and a * b for a in self._bounds() for b in other._bounds()]
        stride = _gcd(
            _gcd(self.stride * other.example, other.stride * self.example), self.stride * other.stride
        )
        example = self.example * other.example
        return Interval(self._branches, int, min(corners), max(corners), example, stride)

    __radd__, __rmul__ = __add__, __mul__

    def _bounds(self) -> tuple[Any, Any]:
        return self.low, self.high

    def __neg__(self) -> Interval:
        return Interval(self._branches, self.kind, -self.high, -self.low, -self.example, self.stride)

    def __abs__(self) -> Interval:
        return -self if self < 0 else self

    def __sub__(self, number: Any) -> Interval:
        return self + -self._operand(number)

    def __rsub__(self, number: Any) -> Interval:
        return self._operand(number) - self

    def __truediv__(self, divisor: Any) -> Interval:
        if type(divisor) not in (int, float):
            raise UnprovableError
        return self._as_floats(self._operand(divisor), [bound / divisor for bound in self._bounds()])

    def __floordiv__(self, divisor: Any) -> Interval:
        self._check_divisor(divisor)
        low, high = (bound if abs(bound) == _INFINITY else bound // divisor for bound in self._bounds())
        return Interval(self._branches, int, low, high)

    def __mod__(self, divisor: Any) -> Any:
        self._check_divisor(divisor)
        if self.stride % divisor == 0:
            return self.example % divisor
        return Interval(self._branches, int, 0, divisor - 1, self.example, _gcd(self.stride, divisor))

    def __rmod__(self, number: Any) -> Any:
        """Known only once the divisor has passed the number, as in a search for a factor that has none."""
        if self.kind is not int or type(number) is not int or not 0 <= number < self.low:
            raise UnprovableError
        return number

    def _check_divisor(self, divisor: Any) -> None:
        if self.kind is not int or type(divisor) is not int or divisor <= 0:
            raise UnprovableError

    def __lt__(self, number: Any) -> bool:
        other = self._operand(number)
        return bool(self.high < other.low or (self.low < other.high and self._branches.choose()))

    def __gt__(self, number: Any) -> bool:
        return self._operand(number) < self

    def __le__(self, number: Any) -> bool:
        return not self > number

    def __ge__(self, number: Any) -> bool:
        return not self < number

    def __eq__(self, number: object) -> bool:
        if number is None or type(number) is str:
            return False
        other = self._operand(number)
        stride = _gcd(self.stride, other.stride)
        is_apart = self.high < other.low or other.high < self.low
        return not is_apart and not (self.example - other.example) % (stride or 1) and self._branches.choose()

    def __bool__(self) -> bool:
        return self != 0


def _gcd(a: int, b: int) -> int:
    """`math.gcd`. Importing `math` here would make every sandbox slower to start."""
    if max(abs(a), abs(b)) > _LARGEST:
        return 1
    while b:
        a, b = b, a % b
    return abs(a)
