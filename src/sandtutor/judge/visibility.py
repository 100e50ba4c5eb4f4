"""Finds what can be seen of a turtle drawing: what is not covered, and not the colour of all around it.

A line is looked at along a few tracks that run with it: some inside it, and one just outside each edge.
"""

import bisect
import cmath
import itertools
import math
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sandtutor.judge import geometry
from sandtutor.judge.geometry import Paint, Run, Segment, Work
from sandtutor.result import Box, Drawing, Stroke

Pen = tuple[str, float]  # A colour and a size.
Lines = dict[Pen, set[Segment]]

# Lengths are in pixels.
_STEP = 0.05  # Between the places on a track.
_SPECK = 0.5  # A shorter remnant of a line is not noticed.
_CLEARLY, _BARELY, _BESIDE = -0.4, -0.05, 0.25  # From a line's edge to its tracks.
_THIN = 2  # A pen up to this size hides nothing of a line that it crosses.
_BRUSH = 20  # A pen that is wider by this much covers what it crosses, as a filling does.
_ALONG = 0.05  # In radians. At a larger angle, one line crosses the other.
_LEAST_SPOT = 3  # A move of no length leaves a spot. With a pen this wide, it counts as a dot.
_LETTER_WIDTH, _LETTER_HEIGHT, _LINE_HEIGHT = 0.45, 0.5, 1.2  # Of a font's size. Most text is larger.
_BANDS, _DIRECTIONS = 256, 60
_STEPS_PER_TRACK, _PLACES_PER_STEP, _PAINTS_PER_STEP, _EDGES_PER_RUN = 2, 5000, 20_000, 12


class Picture:
    """What shows of a drawing.

    `lines`, the `outlines` of stamps and `texts` are clearly seen, so a drawing that is the same must have
    them. It may have them among its `possible` lines and `possible_texts`. Those add the doubtful ones: a
    line that passes under another, or has the colour of the filling around it. So the order of lines that
    cross does not count. `borders` are the thin lines that run round a filling of their own colour.

    `areas` are the fillings, the dots, and the lines that erase parts of them. `layers` has wide lines too,
    and `filled` has only the fillings and dots that differ from the background.
    """

    def __init__(self, drawing: Drawing, work: Work, *, has_style: bool) -> None:
        self.background, self._work, self._has_style = drawing.background, work, has_style
        self.lines: Lines = defaultdict(set)
        self.outlines: Lines = defaultdict(set)
        self.possible: Lines = defaultdict(set)
        self.borders: Lines = defaultdict(set)
        self.areas: list[Paint] = []
        self.layers: list[Paint] = []
        self.texts: list[Stroke] = []
        self.possible_texts: list[Stroke] = []
        self.has_unseen_lines = False

        self._paints: list[Paint] = []
        written: dict[
            object, tuple[int, Stroke]
        ] = {}  # The same text, written again, covers the earlier one.
        for one in drawing.strokes:
            self._paints += paints_of(one)
            if one.kind == "text" and one.text.strip():
                key = one.points, one.text, one.size, one.align, one.font, one.bold, one.italic
                written[key] = len(self._paints), one
        self.is_blank = not (self._paints or written)
        pens = {(paint.colour, paint.size, paint.is_line) for paint in self._paints}
        is_plain = len(pens) == 1 and all(is_line and one != self.background for one, _, is_line in pens)
        self._index = None if is_plain and not written else _Index(self._paints, self.background, work)
        for at, paint in enumerate(self._paints):
            if paint.is_line:
                self._add_line(paint, at)
            else:
                self.areas.append(paint)
                self.layers.append(paint)
        for at, one in written.values():
            view = self._look_at(_band_of(one), at)
            self.texts += [one] * bool(view.clear)
            self.possible_texts += [one] * bool(view.possible)
        self.filled = [one for one in self._paints if not one.is_line and one.colour != self.background]
        self.is_empty = not (self.lines or self.outlines or self.filled or self.texts)

    def _add_line(self, line: Paint, at: int) -> None:
        pen, view = (line.colour, line.size), self._look_at(line, at)
        if clear := view.ruler.pieces(view.clear, least=_SPECK):
            (self.outlines if line.kind == "outline" else self.lines)[pen].update(clear)
            if line.size == 1 and 2 * view.bordering.bit_count() > view.clear.bit_count():
                self.borders[pen].update(clear)
        self.possible[pen].update(view.ruler.pieces(view.possible))
        self.has_unseen_lines |= not clear or view.possible != view.ruler.whole
        erasers = [line._replace(points=piece) for piece in view.ruler.pieces(view.erasing)]
        self.areas += [one._replace(kind="dot") for one in erasers]
        self.layers += [line] if line.size > 1 else erasers

    def _look_at(self, line: Paint, at: int) -> "_View":
        """Look at a line that lies under the paints from number `at` on."""
        ruler, is_eraser = _Ruler(line, self._work), line.colour == self.background
        numbers = [*self._index.near(line)] if self._index else []
        if not numbers and not is_eraser:
            return _View(ruler, ruler.whole, ruler.whole)
        near = [self._paints[number] for number in numbers]
        count = bisect.bisect_left(numbers, at)
        below, above = near[:count], near[count:]

        def is_wider(paint: Paint) -> bool:
            return not paint.is_line or paint.size > line.size

        hiding = [one for one in above if one.colour != line.colour or (is_eraser and is_wider(one))]
        clear = possible = ruler.uncovered(hiding, _CLEARLY)
        if clear != ruler.whole:
            possible |= ruler.uncovered([one for one in hiding if self._covers(one, line)], _BARELY)
        # A line in the background's colour shows only on another colour, that is still there on both sides.
        around = [one for one in near if is_wider(one) or (is_eraser and one.colour == line.colour)]
        left, right = ruler.own_colour(around, self.background, _BESIDE)
        blended = left | right if is_eraser else left & right
        if is_eraser:
            bare = operator.and_(*ruler.own_colour(filter(is_wider, below), self.background, _CLEARLY))
            clear, possible = clear & ~bare, possible & ~bare
        erases = any(not one.is_line and one.colour != line.colour for one in below)
        erasing = left & right if line.size == 1 else blended  # A thin border takes off too little to count.
        return _View(ruler, clear & ~blended, possible, clear & (left ^ right), erasing * erases)

    def _covers(self, paint: Paint, line: Paint) -> bool:
        """Whether a later paint hides the line: it does not just cross it, or change an ignored colour."""
        if not paint.is_line or paint.colour == self.background or paint.size >= line.size + _BRUSH:
            return True
        (start, end), middle = paint.points, sum(line.points) / 2
        aside = abs(((middle - start) / (end - start)).imag) * abs(end - start)
        is_along = aside < _SPECK and abs(math.sin(_direction(paint) - _direction(line))) < _ALONG
        return self._has_style and is_along


def paints_of(stroke: Stroke) -> Iterator[Paint]:
    """The fillings, dots and straight lines that make up a stroke, from the lowest."""
    points = points_of(stroke)
    if stroke.kind == "polygon" and stroke.fill:
        yield Paint("filling", points, stroke.fill, runs=[*_runs_of([*points, points[0]])])
    if not stroke.colour:
        return
    if stroke.kind == "polygon":
        pieces = geometry.segments_of([*points, points[0]])
        yield from (Paint("outline", piece, stroke.colour, stroke.size) for piece in pieces)
    elif stroke.kind == "line" and len(set(points)) > 1:
        yield from (
            Paint("line", piece, stroke.colour, stroke.size) for piece in geometry.segments_of(points)
        )
    elif stroke.kind == "dot" or (stroke.kind == "line" and stroke.size >= _LEAST_SPOT):
        yield Paint("dot", points[:1] * 2, stroke.colour, stroke.size)


def _runs_of(path: Sequence[complex]) -> Iterator[Run]:
    for first in range(0, len(path) - 1, _EDGES_PER_RUN):
        run = path[first : first + _EDGES_PER_RUN + 1]
        centre = sum(run) / len(run)
        yield centre, max(abs(point - centre) for point in run), run


def points_of(stroke: Stroke) -> list[complex]:
    return list(map(complex, stroke.points[::2], stroke.points[1::2]))


def _band_of(text: Stroke) -> Paint:
    """A wide line through the middle of a text. Where its letters are is not known."""
    rows, size = text.text.split("\n"), max(text.size, 1)
    width = _LETTER_WIDTH * size * max(map(len, rows))
    height = size * (_LETTER_HEIGHT + _LINE_HEIGHT * (len(rows) - 1))
    share = {"left": 0, "center": 0.5, "right": 1}[text.align]
    start = points_of(text)[0] + complex(-width * share, (height + size * _LETTER_HEIGHT) / 2)
    return Paint("line", (start, start + width), text.colour or "", height)


def _direction(line: Paint) -> float:
    return cmath.phase(line.points[1] - line.points[0]) % math.pi


class _View(NamedTuple):
    """The places on a line where it is `clear`, and so on, as in Picture."""

    ruler: "_Ruler"
    clear: int
    possible: int
    bordering: int = 0
    erasing: int = 0


class _Ruler:
    """Measures along one line. A set of places on it, or on a track beside it, is the bits of an int."""

    def __init__(self, line: Paint, work: Work) -> None:
        self._line, self._work = line, work
        self._start, self._end = line.points
        length = abs(self._end - self._start)
        self._count = math.ceil(length / _STEP)
        self._step, self._unturn = length / self._count, length / (self._end - self._start)
        self._cost = _STEPS_PER_TRACK + self._count // _PLACES_PER_STEP
        work.spend(self._cost)
        self.whole = (1 << self._count) - 1

    def pieces(self, places: int, least: float = 0) -> list[Segment]:
        """The places as segments. A part of the line that is shorter than `least` is left out."""
        if places in (0, self.whole):
            return [(self._start, self._end)] * bool(places)
        self._work.spend(50 * self._cost)
        runs = (run.span() for run in re.finditer("1+", f"{places:b}"[::-1]))
        step = (self._end - self._start) / self._count
        return [
            (self._start + step * first, self._start + step * last)
            for first, last in runs
            if (last - first) * self._step >= least
        ]

    def uncovered(self, paints: Iterable[Paint], margin: float) -> int:
        """Where some of the line's width is under none of the paints."""
        edge = self._line.size / 2 + margin
        offsets = (-edge, edge, 0)[: 2 + (self._line.size > _THIN)]
        tracks = [self.whole] * len(offsets)
        for paint in paints:
            tracks = [free & ~under for free, under in zip(tracks, self._under(paint, offsets), strict=True)]
            if not any(tracks):
                break
        return tracks[0] | tracks[1] | tracks[-1]

    def own_colour(self, paints: Iterable[Paint], background: str, margin: float) -> list[int]:
        """At each edge of the line, where the paints and the background show the line's own colour."""
        colour, edge = self._line.colour, self._line.size / 2 + margin
        sides = [self.whole * (colour == background)] * 2
        for paint in paints:
            if paint.colour == colour or any(sides):
                pairs = zip(sides, self._under(paint, (-edge, edge)), strict=True)
                sides = [same | under if paint.colour == colour else same & ~under for same, under in pairs]
        return sides

    def _under(self, paint: Paint, offsets: Sequence[float]) -> list[int]:
        """The places that the paint covers, on the track at each of these distances from the centre."""
        self._work.spend(self._cost * len(offsets))
        start, unturn = self._start, self._unturn
        if paint.kind != "filling":
            one, other = ((point - start) * unturn for point in paint.points)
            return [self._under_pen(one, other, paint.size / 2, y) for y in offsets]
        low, high = offsets[:2]
        near = [
            run
            for centre, radius, run in paint.runs
            if abs(((centre - start) * unturn).imag) <= radius + high
        ]
        self._work.spend(len(paint.runs) // 5 + sum(map(len, near)) // 3)
        edges = [
            (one, other)
            for run in near
            for one, other in itertools.pairwise([(point - start) * unturn for point in run])
            if (one.imag > low or other.imag > low) and (one.imag <= high or other.imag <= high)
        ]
        self._work.spend(len(edges) * self._cost)
        tracks = [0] * len(offsets)
        for at, y in enumerate(offsets):
            for x in _crossings(edges, y):  # The even-odd rule, which Tk fills by.
                tracks[at] ^= self._before(x)
        return tracks

    def _under_pen(self, start: complex, end: complex, radius: float, y: float) -> int:
        """A pen leaves a convex mark, with two straight sides and two round ends."""
        if min(start.imag, end.imag) - radius > y or max(start.imag, end.imag) + radius < y:
            return 0
        side = cmath.rect(radius, cmath.phase(end - start) + math.pi / 2)
        xs = _crossings([(start + side, end + side), (start - side, end - side)], y)
        for centre in (start, end):
            if (square := radius**2 - (centre.imag - y) ** 2) > 0:
                xs += centre.real - math.sqrt(square), centre.real + math.sqrt(square)
        return self._before(max(xs)) ^ self._before(min(xs)) if xs else 0

    def _before(self, distance: float) -> int:
        count = round(distance / self._step)
        return 0 if count <= 0 else self.whole if count >= self._count else (1 << count) - 1


def _crossings(edges: Iterable[Segment], y: float) -> list[float]:
    return [
        one.real + (other.real - one.real) * (y - one.imag) / (other.imag - one.imag)
        for one, other in edges
        if (one.imag > y) != (other.imag > y)
    ]


class _Index:
    """Finds the paints that can change how a line looks. A set of paints is the bits of an int."""

    def __init__(self, paints: Sequence[Paint], background: str, work: Work) -> None:
        self._background, self._work = background, work
        self._cost = 1 + len(paints) // _PAINTS_PER_STEP
        work.spend(4 * len(paints) * self._cost)
        boxes = [geometry.box_of([paint]) for paint in paints]
        self._box = geometry.box_of(paints) if paints else (0, 0, 0, 0)
        # For each side of a box and each band of the drawing, the paints that reach that band from that side.
        self._reaching = [[0] * _BANDS for _ in range(4)]
        self._thin, self._others = [0] * _DIRECTIONS, 0
        usual = Counter((paint.colour, paint.size) for paint in paints if paint.is_line).most_common(
            _DIRECTIONS
        )
        self._by_pen = {pen: 0 for pen, _ in usual if pen[0] != background}
        for number, (paint, box) in enumerate(zip(paints, boxes, strict=True)):
            bit, pen = 1 << number, (paint.colour, paint.size)
            for reaching, band in zip(self._reaching, self._bands(box), strict=True):
                reaching[band] |= bit
            if paint.is_line and pen in self._by_pen:
                self._by_pen[pen] |= bit
            if paint.is_line and paint.size <= _THIN and paint.colour != background:
                self._thin[self._heading(paint)] |= bit
            else:
                self._others |= bit
        for side, reaching in enumerate(self._reaching):
            way = 1 if side < 2 else -1
            reaching[::way] = itertools.accumulate(reaching[::way], int.__or__)

    def near(self, line: Paint) -> Iterator[int]:
        """Their numbers, from the lowest. Lines of its own pen, and thin ones that cross, may be missing."""
        left, bottom, right, top = self._bands(geometry.box_of([line], _BESIDE))
        found, heading = self._others, self._heading(line)
        for step in (-1, 0, 1):
            found |= self._thin[(heading + step) % _DIRECTIONS]
        found &= ~self._by_pen.get((line.colour, line.size), 0)
        for reaching, band in zip(self._reaching, (right, top, left, bottom), strict=True):
            found &= reaching[band]
        self._work.spend(self._cost * (5 + found.bit_count()))
        while found:
            lowest = found & -found
            found ^= lowest
            yield lowest.bit_length() - 1

    def _bands(self, box: Box) -> list[int]:
        left, bottom, right, top = self._box
        scale = _BANDS / (max(right - left, top - bottom) + 1)
        places = (box[0] - left, box[1] - bottom, box[2] - left, box[3] - bottom)
        return [min(max(int(place * scale), 0), _BANDS - 1) for place in places]

    @staticmethod
    def _heading(line: Paint) -> int:
        return int(_direction(line) / math.pi * _DIRECTIONS) % _DIRECTIONS
