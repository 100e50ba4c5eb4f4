"""Compares a turtle drawing with the solution's, and words the first difference.

Lines are compared first, then filled areas (with dots and stamps), texts and the background. The turtles
themselves do not count.
"""

import cmath
import contextlib
import functools
import math
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution.drawings import LIMITS, bounds, view_of, without_turtles
from sandtutor.exercises.content import Case
from sandtutor.judge import geometry
from sandtutor.judge.geometry import Area, Raster, Segment, TooComplexError, Work
from sandtutor.result import Drawing, Stroke

# In pixels. It takes `circle`, which draws a polygon, for a finer one, and tells 100 steps from 101.
TOLERANCE = 0.8
_LEAST_TOLERANCE = 0.02  # Lengths are rounded to hundredths.
_LEAST_SPOT = 3  # A move of no length leaves a spot. With a pen this wide, it counts as a dot.
_FEWEST_CORNERS, _MOST_CORNERS = 8, 36  # Of the polygon that stands for a dot.
_FEW_STEPS = 500_000


class Difference(NamedTuple):
    """How a drawing differs. `kind` is a key of drawings.toml, or "" if the two could not be compared."""

    kind: str
    message: str


def difference(case: Case, expected: Drawing, actual: Drawing, *, quickly: bool = False) -> Difference | None:
    """The first way in which `actual` differs, if any. `quickly` gives up sooner, and names it roughly."""
    words = _words()
    if actual.is_cut:
        return Difference("", words["unjudged"]["cut"].format(**LIMITS))
    try:
        found = next(_Comparison(case, expected, actual, quickly=quickly).differences(), None)
    except TooComplexError:
        return Difference("", words["unjudged"]["complex"])
    if not found:
        return None
    kind, fields = found
    who = text.shorten(" ".join((case.call or "").split()), 100) or words["parts"]["program"]
    return Difference(
        kind, words[kind].format(who=who, subject=who if case.call else who.capitalize(), **fields)
    )


def side_by_side(expected: Drawing, actual: Drawing) -> tuple[Drawing, Drawing]:
    """Both drawings with one view, so that a difference in place or size shows. Neither has its turtles."""
    one, other = without_turtles(expected), without_turtles(actual)
    view = view_of([*one.strokes, *other.strokes], least_side=0)
    return replace(one, view=view, title="", notes=()), replace(other, view=view)


class _Parts:
    """A drawing's strokes, sorted into what is compared."""

    def __init__(self, drawing: Drawing) -> None:
        self.background = drawing.background
        self.by_pen: dict[tuple[str | None, float], set[Segment]] = {}
        self.texts = [stroke for stroke in drawing.strokes if stroke.kind == "text" and stroke.text.strip()]
        widest: dict[complex, float] = {}
        for stroke in (stroke for stroke in drawing.strokes if stroke.kind == "line"):
            points = _points(stroke)
            if segments := set(geometry.segments_of(points)):
                self.by_pen.setdefault((stroke.colour, stroke.size), set()).update(segments)
                widest |= {point: max(widest.get(point, 0), stroke.size) for point in points}
        self.lines = set().union(*self.by_pen.values())
        self.filled = [
            stroke
            for stroke in drawing.strokes
            if stroke.kind == "dot"
            or (stroke.kind == "polygon" and stroke.fill)
            or (stroke.kind == "line" and _LEAST_SPOT <= stroke.size > widest.get(_points(stroke)[0], 0))
        ]
        self.is_empty = not (self.lines or self.filled or self.texts)

    def lines_by(self, *, with_size: bool) -> dict[object, set[Segment]]:
        found: dict[object, set[Segment]] = {}
        for (colour, size), lines in self.by_pen.items():
            found.setdefault((colour, size * with_size), set()).update(lines)
        return found

    def areas(self, least_radius: float, *, with_colours: bool) -> list[Area]:
        return [
            (_outline(one, least_radius), (one.fill or one.colour or "") if with_colours else "any")
            for one in self.filled
        ]


def _points(stroke: Stroke) -> list[complex]:
    return list(map(complex, stroke.points[::2], stroke.points[1::2]))


def _outline(stroke: Stroke, least_radius: float) -> list[complex]:
    """A small dot is enlarged, or it could lie between the places that are compared."""
    if stroke.kind == "polygon":
        return _points(stroke)
    centre, radius = _points(stroke)[0], max(stroke.size / 2, least_radius)
    corners = min(max(round(2 * stroke.size), _FEWEST_CORNERS), _MOST_CORNERS)
    return [centre + cmath.rect(radius, math.tau * corner / corners) for corner in range(corners)]


_Found = tuple[str, dict[str, object]]  # A key of drawings.toml, and its fields.


class _Comparison:
    def __init__(self, case: Case, expected: Drawing, actual: Drawing, *, quickly: bool) -> None:
        self._wanted, self._given = _Parts(expected), _Parts(actual)
        self._tolerance = TOLERANCE if case.tolerance is None else max(case.tolerance, _LEAST_TOLERANCE)
        self._has_style, self._quickly = not case.ignore_style, quickly
        self._work = Work(_FEW_STEPS) if quickly else Work()

    def differences(self) -> Iterator[_Found]:
        """Only the first is sure to be true, since each assumes that there was none before it."""
        wanted, given = self._wanted, self._given
        if given.is_empty and not wanted.is_empty:
            yield "nothing", {}
        if not geometry.same_lines(wanted.lines, given.lines, self._tolerance, self._work):
            yield ("unwanted", {}) if wanted.is_empty else self._how_lines_differ()
        for kind in ("line_colour", "line_width") * self._has_style:
            one, other = (parts.lines_by(with_size=kind == "line_width") for parts in (wanted, given))
            if one.keys() != other.keys() or not all(
                geometry.same_lines(one[pen], other[pen], self._tolerance, self._work) for pen in one
            ):
                yield kind, {}
        if self._has_style and wanted.background != given.background:
            yield "background", {}
        yield from self._in_areas()
        yield from self._in_texts()

    def _how_lines_differ(self) -> _Found:
        wanted, given, tolerance = self._wanted.lines, self._given.lines, self._tolerance
        if not given:
            return "no_lines", {}
        if self._quickly:
            return "lines", {}
        with contextlib.suppress(TooComplexError):
            if wanted and (found := self._same_shape(Work(_FEW_STEPS))):
                return found
        with contextlib.suppress(TooComplexError):
            if geometry.covers(wanted, given, tolerance, self._work):
                return "missing_lines", {}
            return "extra_lines" if geometry.covers(
                given, wanted, tolerance, self._work
            ) else "other_lines", {}
        return "lines", {}

    def _same_shape(self, work: Work) -> _Found | None:
        wanted, given, tolerance = self._wanted.lines, self._given.lines, self._tolerance
        if geometry.same_lines(geometry.upside_down(wanted), given, tolerance, work):
            return "swapped", {}
        if not (found := geometry.placement(wanted, given, tolerance, work)):
            return None
        parts, degrees = _words()["parts"], round(found.degrees, 1)
        if found.scale != 1:
            is_straight = not found.is_mirrored and not degrees
            digits = max(3, 2 - math.floor(math.log10(abs(found.scale - 1))))
            return ("resized", {"scale": f"{found.scale:.{digits}g}"}) if is_straight else ("altered", {})
        if found.is_mirrored:
            return "mirrored", {}
        if degrees:
            direction = parts["anticlockwise" if degrees > 0 else "clockwise"]
            return "turned", {"degrees": f"{abs(degrees):g}", "direction": direction}
        across, up = round(found.shift.real, 1), round(found.shift.imag, 1)
        moves = (("right", across), ("left", -across), ("up", up), ("down", -up))
        distances = parts["and"].join(parts[way].format(far) for way, far in moves if far > 0)
        return ("moved", {"distances": distances}) if distances else None

    def _in_areas(self) -> Iterator[_Found]:
        """What is filled in the background's colour counts as empty."""
        wanted, given = self._wanted, self._given
        if not (box := bounds(wanted.filled, with_size=True) or bounds(given.filled, with_size=True)):
            return

        cell = geometry.cell_size(box, self._tolerance)

        def covering(*, with_colours: bool) -> tuple[bool, bool]:
            one, other = (
                Raster(parts.areas(cell, with_colours=with_colours), box, cell, self._work)
                for parts in (wanted, given)
            )
            return other.covers(one, but=wanted.background), one.covers(other, but=wanted.background)

        if all(found := covering(with_colours=self._has_style)):
            return
        try:
            has_all, has_no_more = covering(with_colours=False) if self._has_style else found
        except TooComplexError:
            yield "areas", {}
            return
        if has_all:
            yield "area_colour" if has_no_more else "extra_area", {}
        yield "missing_area" if has_no_more else "other_area", {}

    def _in_texts(self) -> Iterator[_Found]:
        wanted, given = self._wanted.texts, self._given.texts
        one, other = (Counter(stroke.text.strip() for stroke in texts) for texts in (wanted, given))
        yield from (("missing_text", _quoted(words)) for words in one if words not in other)
        yield from (("extra_text", _quoted(words)) for words in other if words not in one)
        for with_style in sorted({False, self._has_style}):
            for texts, others in ((wanted, given), (given, wanted)):
                alike: dict[object, list[complex]] = {}
                for stroke in others:
                    alike.setdefault(_text_key(stroke, with_style=with_style), []).append(_points(stroke)[0])
                for stroke in texts:
                    places = alike.get(_text_key(stroke, with_style=with_style), [])
                    self._work.spend(1 + len(places) // 5)
                    (place,), words = _points(stroke), stroke.text.strip()
                    if not any(abs(place - near) <= self._tolerance for near in places):
                        kind = "text_place" if one[words] == other[words] else "text_count"
                        yield "text_style" if with_style else kind, _quoted(words)


def _text_key(stroke: Stroke, *, with_style: bool) -> object:
    return stroke.text.strip(), stroke.align, with_style and (stroke.colour, stroke.size)


def _quoted(words: str) -> dict[str, object]:
    return {"text": repr(text.shorten(words, 60))}


@functools.cache
def _words() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
