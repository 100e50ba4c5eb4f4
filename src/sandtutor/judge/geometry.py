"""Compares the lines and the filled areas of two drawings, however each was split into strokes.

A point is a complex number. Both drawings come from cells, so each comparison has a limit on its work.
"""

import cmath
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from sandtutor.result import Box

Segment = tuple[complex, complex]
Run = tuple[complex, float, Sequence[complex]]  # A circle's centre and radius, and a path that lies in it.

_MAX_STEPS = 3_000_000  # A few seconds.
_GRID_CELLS = 200  # Along the longer side of a drawing.
_MAX_ROWS, _MAX_SIDE = 4000, 16_000  # In cells: of the wanted areas, and of all that is compared with them.
_STEPS_PER_ROW, _BITS_PER_STEP = 4, 250  # A row that is kept costs steps too, which bounds their memory.
_MAX_TURNS = 12
_ROUNDING = 0.2  # In pixels. How far the polygon for a dot or a pen's mark may stand out from it.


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


class Paint(NamedTuple):
    """A part of a drawing that has one colour. An `outline` is a line of a stamp.

    The `points` of a filling are its corners. Those of the others are the two ends of the pen's move. Unlike
    a line, a `dot` is compared by the area that it covers.
    """

    kind: Literal["filling", "dot", "line", "outline"]
    points: Sequence[complex]
    colour: str
    size: float = 0
    runs: Sequence[Run] = ()  # A filling's edge in parts, so that those far from a line can be skipped.

    @property
    def is_line(self) -> bool:
        return self.kind in ("line", "outline")

    def corners(self, least_radius: float = 0) -> Sequence[complex]:
        """A polygon of its shape."""
        if self.kind == "filling":
            return self.points
        (start, end), radius = self.points, max(self.size / 2 + _ROUNDING, least_radius)
        count = math.ceil(math.pi * math.sqrt(radius / _ROUNDING / 8)) + 1  # For half of a circle.
        first = cmath.phase(end - start) - math.pi / 2
        half = [cmath.rect(radius, first + math.pi * at / count) for at in range(count + 1)]
        return [*(end + arm for arm in half), *(start - arm for arm in half)]


def box_of(paints: Iterable[Paint], margin: float = 0) -> Box:
    """The box around one or more paints."""
    xs: list[float] = []
    ys: list[float] = []
    for paint in paints:
        reach = paint.size / 2 + margin
        for point in paint.points:
            xs += point.real - reach, point.real + reach
            ys += point.imag - reach, point.imag + reach
    return min(xs), min(ys), max(xs), max(ys)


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
    return all(map(_Grid(lines, tolerance, work).covers, rest))


def covered(lines: set[Segment], wanted: set[Segment], tolerance: float, work: Work) -> set[Segment]:
    """Those of `wanted` that are within `tolerance` of `lines` all along."""
    if not lines or wanted <= lines:
        return wanted & lines
    return set(filter(_Grid(lines, tolerance, work).covers, wanted))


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

    def __init__(self, lines: set[Segment], tolerance: float, work: Work) -> None:
        left, bottom, right, top = _box(lines)
        side = max(right - left, top - bottom) / _GRID_CELLS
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
    """The colours that can be seen of some paints, within a box. Each row of a colour is the bits of an int.

    Later paints hide earlier ones. What has the colour of the `background` is left out. So are lines, and
    what lies on a line of its own colour.
    """

    def __init__(self, paints: Sequence[Paint], background: str, box: Box, cell: float, work: Work) -> None:
        self._cell, self._work = cell, work
        # A margin shows what goes over the edge. Its odd width keeps whole numbers off the rows.
        self._corner = complex(box[0], box[1]) - complex(5.37, 5.37) * cell
        self._width, self._height = (int(side / cell) + 12 for side in (box[2] - box[0], box[3] - box[1]))
        if max(self._width, self._height) > _MAX_SIDE:
            raise TooComplexError
        self.rows: dict[tuple[str, int], int] = {}
        painted: dict[int, int] = {}
        mixed: dict[int, int] = {}  # Where two colours have been met.
        for paint in reversed(paints):
            for row, bits in self._inside(paint).items():
                key, above = (paint.colour, row), painted.get(row, 0)
                painted[row] = above | bits
                own = self.rows.get(key, 0)
                mixed[row] = mixed.get(row, 0) | (bits & above & ~own)
                if paint.is_line:
                    if own:
                        self.rows[key] = own & ~(bits & ~mixed[row])
                elif paint.colour != background and (seen := bits & ~above):
                    if key not in self.rows:
                        work.spend(_STEPS_PER_ROW + seen.bit_length() // _BITS_PER_STEP)
                    self.rows[key] = own | seen

    def _inside(self, paint: Paint) -> dict[int, int]:
        """Each edge flips all that lies to its left, which is the even-odd rule that Tk fills by."""
        # A small dot is enlarged, or it could lie between the places that are compared.
        points = [(point - self._corner) / self._cell for point in paint.corners(self._cell)]
        cost = 1 + self._width // _MAX_ROWS
        rows: dict[int, int] = {}
        for start, end in itertools.pairwise([*points, points[0]]):
            low, high = sorted((start.imag, end.imag))
            crossed = range(max(math.ceil(low), 0), min(math.ceil(high), self._height))
            self._work.spend(len(crossed) * cost + 1)
            for row in crossed:
                x = start.real + (end.real - start.real) * (row - start.imag) / (end.imag - start.imag)
                rows[row] = rows.get(row, 0) ^ ((1 << min(max(math.ceil(x), 0), self._width)) - 1)
        return rows

    def covers(self, other: "Raster", *, with_colours: bool) -> bool:
        """Whether each cell of `other` is at or next to one here, and if asked to one of its colour."""
        rows, wanted = (one.rows if with_colours else _merged(one.rows) for one in (self, other))
        for (colour, row), bits in wanted.items():
            near = 0
            for step in (-1, 0, 1):
                near |= rows.get((colour, row + step), 0)
            if bits & ~(near | near << 1 | near >> 1):
                return False
        return True


def _merged(rows: dict[tuple[str, int], int]) -> dict[tuple[str, int], int]:
    """The rows with all colours as one."""
    found: dict[tuple[str, int], int] = {}
    for (_, row), bits in rows.items():
        found["", row] = found.get(("", row), 0) | bits
    return found
