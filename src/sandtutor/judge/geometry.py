"""Compares the lines and the filled areas of two drawings, however each was split into strokes.

A point is a complex number. Both drawings come from cells, so each comparison has a limit on its work.
"""

import cmath
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from sandtutor.result import Box

Segment = tuple[complex, complex]
Area = tuple[Sequence[complex], str]  # An outline, and the colour inside it.

_MAX_STEPS = 3_000_000  # A few seconds.
_GRID_CELLS = 200  # Along the longer side of a drawing.
_MAX_ROWS = 4000
_STEPS_PER_ROW, _BITS_PER_STEP = 4, 250  # A row that is kept costs steps too, which bounds their memory.
_MAX_TURNS = 12


class TooComplexError(Exception):
    """The comparison has used up its steps."""


class Work:
    """Counts the steps of one comparison."""

    def __init__(self, steps: int = _MAX_STEPS) -> None:
        self._left = steps

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise TooComplexError


def segments_of(points: Sequence[complex]) -> Iterator[Segment]:
    """The straight pieces of a path, each with its ends in the same order whichever way it was drawn."""
    for start, end in itertools.pairwise(points):
        if start != end:
            yield (start, end) if (start.real, start.imag) < (end.real, end.imag) else (end, start)


def covers(lines: set[Segment], wanted: set[Segment], tolerance: float, work: Work) -> bool:
    """Whether every point of `wanted` is within `tolerance` of `lines`."""
    if not (rest := wanted - lines):
        return True
    if not lines:
        return False
    box, inner = _box(lines), _box(rest)
    if any(
        sign * (own - other) > tolerance for own, other, sign in zip(box, inner, (1, 1, -1, -1), strict=True)
    ):
        return False
    grid = _Grid(lines, max(box[2] - box[0], box[3] - box[1]) / _GRID_CELLS, tolerance, work)
    return all(map(grid.covers, rest))


def same_lines(one: set[Segment], other: set[Segment], tolerance: float, work: Work) -> bool:
    return covers(one, other, tolerance, work) and covers(other, one, tolerance, work)


def _box(lines: Iterable[Segment]) -> Box:
    points = [point for line in lines for point in line]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return min(xs), min(ys), max(xs), max(ys)


def _distance(point: complex, line: Segment) -> float:
    start, end = line
    return abs(start + (end - start) * min(1, max(0, ((point - start) / (end - start)).real)) - point)


class _Grid:
    """Finds the lines near a point. Each is listed in the squares of points along it, one side apart."""

    def __init__(self, lines: Iterable[Segment], side: float, tolerance: float, work: Work) -> None:
        self._side, self._tolerance, self._work = max(side, 2 * tolerance), tolerance, work
        self._squares: dict[tuple[int, int], list[Segment]] = {}
        for line in lines:
            start, end = line
            count = math.ceil(abs(end - start) / self._side)
            work.spend(count + 1)
            for square in {self._square(start + (end - start) * at / count) for at in range(count + 1)}:
                self._squares.setdefault(square, []).append(line)

    def _square(self, point: complex) -> tuple[int, int]:
        return int(point.real // self._side), int(point.imag // self._side)

    def covers(self, line: Segment) -> bool:
        """Walk along the line. Between two points that are near one straight line, all are near it."""
        start, end = line
        length, at = abs(end - start), 0.0
        heading = (end - start) / length
        while True:
            point, reach = start + heading * at, None
            column, row = self._square(point)
            around = itertools.product((column, column - 1, column + 1), (row, row - 1, row + 1))
            for other in itertools.chain.from_iterable(self._squares.get(one, ()) for one in around):
                self._work.spend(1)
                if _distance(point, other) <= self._tolerance:
                    far = min(length, max(at, *(((tip - start) / heading).real for tip in other)))
                    is_near = _distance(start + heading * far, other) <= self._tolerance
                    reach = max(reach or at, far if is_near else at)
                    if reach >= length:
                        return True
            if reach is None:
                return False
            at = min(length, reach + self._tolerance / 4)


class Placement(NamedTuple):
    """How a figure lies, compared with another of its shape. The centre has moved by `shift`."""

    shift: complex
    scale: float
    degrees: float  # Anticlockwise, after any mirroring.
    is_mirrored: bool


def placement(model: set[Segment], other: set[Segment], tolerance: float, work: Work) -> Placement | None:
    """Find how `model` must be moved, resized, turned or mirrored to give `other`, if it can be.

    The plainest way comes first. Each is checked in full, so a way that is found is true.
    """
    centre, own_centre = _centre(model), _centre(other)
    arm = max((point - centre for line in model for point in line), key=abs)
    arms = {point - own_centre for line in other for point in line}
    scale = max(map(abs, arms)) / abs(arm)
    scale = 1 if abs(scale - 1) * abs(arm) <= tolerance / 4 else scale
    longest = [one for one in arms if abs(one) >= scale * abs(arm) - tolerance]

    def fits(angle: float, is_mirrored: bool) -> bool:
        factor = cmath.rect(scale, angle)
        work.spend(len(model))
        moved = _mapped(model, lambda at: own_centre + factor * _mirrored(at - centre, is_mirrored))
        return same_lines(moved, other, tolerance * min(scale, 1), work)

    ways = [(0.0, False), (0.0, True), (math.pi, True)]
    for is_mirrored in (False, True):
        angles = sorted({cmath.phase(one / _mirrored(arm, is_mirrored)) for one in longest}, key=abs)
        ways += [(angle, is_mirrored) for angle in angles[:_MAX_TURNS]]
    found = next((way for way in ways if fits(*way)), None)
    return found and Placement(own_centre - centre, scale, math.degrees(found[0]), found[1])


def upside_down(lines: set[Segment]) -> set[Segment]:
    """The lines as a turtle that starts at home would draw them, if its left and right turns were swapped."""
    return _mapped(lines, complex.conjugate)


def _mirrored(point: complex, is_mirrored: bool) -> complex:
    return point.conjugate() if is_mirrored else point


def _mapped(lines: set[Segment], move: Callable[[complex], complex]) -> set[Segment]:
    return {piece for start, end in lines for piece in segments_of((move(start), move(end)))}


def _centre(lines: set[Segment]) -> complex:
    """The centre of mass of the lines."""
    total = sum(abs(end - start) for start, end in lines)
    return sum((start + end) / 2 * abs(end - start) for start, end in lines) / total


def cell_size(box: Box, tolerance: float) -> float:
    """The side of a cell in a Raster of this box."""
    return max(tolerance, max(box[2] - box[0], box[3] - box[1]) / _MAX_ROWS)


class Raster:
    """The colours that can be seen of some areas, within a box. Each row of a colour is the bits of an int.

    Later areas hide earlier ones. `has_more` says that one of them lies wholly outside the box.
    """

    def __init__(self, areas: Sequence[Area], box: Box, cell: float, work: Work) -> None:
        span = max(box[2] - box[0], box[3] - box[1])
        self._cell = cell
        # A margin shows what goes over the edge. Its odd width keeps whole numbers off the rows.
        self._corner = complex(box[0], box[1]) - complex(5.37, 5.37) * self._cell
        self._size = int(span / self._cell) + 12
        self.rows: dict[tuple[str, int], int] = {}
        self.has_more = False
        hidden: dict[int, int] = {}
        for outline, colour in reversed(areas):
            for row, bits in self._inside(outline, work).items():
                if seen := bits & ~hidden.get(row, 0):
                    if (colour, row) not in self.rows:
                        work.spend(_STEPS_PER_ROW + seen.bit_length() // _BITS_PER_STEP)
                    self.rows[colour, row] = self.rows.get((colour, row), 0) | seen
                    hidden[row] = hidden.get(row, 0) | bits

    def _inside(self, outline: Sequence[complex], work: Work) -> dict[int, int]:
        """Each edge flips all that lies to its left, which is the even-odd rule that Tk fills by."""
        points = [(point - self._corner) / self._cell for point in outline]
        left, bottom, right, top = _box(zip(points, points, strict=True))
        self.has_more |= min(right, top) < 0 or max(left, bottom) > self._size
        rows: dict[int, int] = {}
        for start, end in itertools.pairwise([*points, points[0]]):
            low, high = sorted((start.imag, end.imag))
            crossed = range(max(math.ceil(low), 0), min(math.ceil(high), self._size))
            work.spend(len(crossed) + 1)
            for row in crossed:
                x = start.real + (end.real - start.real) * (row - start.imag) / (end.imag - start.imag)
                rows[row] = rows.get(row, 0) ^ ((1 << min(max(math.ceil(x), 0), self._size)) - 1)
        return rows

    def covers(self, other: "Raster", *, but: str = "") -> bool:
        """Whether each cell of `other` is at or next to one of its colour here. `but` is left out."""
        for (colour, row), bits in other.rows.items():
            near = 0
            for step in (-1, 0, 1):
                near |= self.rows.get((colour, row + step), 0)
            if colour != but and bits & ~(near | near << 1 | near >> 1):
                return False
        return not other.has_more
