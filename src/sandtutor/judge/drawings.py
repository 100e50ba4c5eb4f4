"""Compares a turtle drawing with the solution's, and words the first difference.

Only what can be seen is compared, which `visibility` finds: first the background, then lines, filled areas
(with dots and stamps), the outlines of stamps, and texts. The turtles themselves do not count.
"""

import contextlib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from sandtutor import text, wording
from sandtutor.execution.drawings import LIMITS, view_of, without_turtles
from sandtutor.exercises.content import Case
from sandtutor.judge import geometry
from sandtutor.judge.geometry import Raster, Segment, TooComplexError, Work
from sandtutor.judge.visibility import Lines, Pen, Picture, paints_of, points_of
from sandtutor.result import Drawing, Stroke

# In pixels. It takes `circle`, which draws a polygon, for a finer one, and tells 100 steps from 101.
TOLERANCE = 0.8
_LEAST_TOLERANCE = 0.02  # Lengths are rounded to hundredths.
_FEW_STEPS = 500_000
_WORDS = wording.Tables(__file__)

_Found = tuple[str, dict[str, object]]  # A key of drawings.toml, and its fields.
# What two pens must have in common for their lines to match, by the kind of difference if they do not.
_PEN_KEYS: dict[str, Callable[[Pen], object]] = {
    "lines": lambda _: None,
    "line_colour": lambda pen: pen[0],
    "line_width": lambda pen: pen,
}


class Difference(NamedTuple):
    """How a drawing differs. `kind` is a key of drawings.toml, or "" if the two could not be compared."""

    kind: str
    message: str


def difference(case: Case, expected: Drawing, actual: Drawing, *, quickly: bool = False) -> Difference | None:
    """The first way in which `actual` differs, if any. `quickly` gives up sooner, and names it roughly."""
    words = _WORDS.tables
    if actual.is_cut:
        return Difference("", words["unjudged"]["cut"].format(**LIMITS))
    if _as_drawn(expected) == _as_drawn(actual):
        return None
    try:
        comparison = _Comparison(case, expected, actual, quickly=quickly)
        found = comparison.first_difference()
    except TooComplexError:
        return Difference("", words["unjudged"]["complex"])
    if not found:
        return None
    kind, fields = found
    who = text.shorten(" ".join((case.call or "").split()), 100) or words["parts"]["program"]
    message = words[kind].format(who=who, subject=who if case.call else who.capitalize(), **fields)
    if comparison.given.has_unseen_lines and kind in words["unseen_note"]["kinds"]:
        message += " " + words["unseen_note"]["text"]
    return Difference(kind, message)


def side_by_side(expected: Drawing, actual: Drawing) -> tuple[Drawing, Drawing]:
    """Both drawings with one view, so that a difference in place or size shows. Neither has its turtles."""
    one, other = without_turtles(expected), without_turtles(actual)
    view = view_of([*one.strokes, *other.strokes], least_side=0)
    return replace(one, view=view, title="", notes=()), replace(other, view=view)


class _Comparison:
    def __init__(self, case: Case, expected: Drawing, actual: Drawing, *, quickly: bool) -> None:
        self._tolerance = TOLERANCE if case.tolerance is None else max(case.tolerance, _LEAST_TOLERANCE)
        self._has_style, self._quickly, self._actual = not case.ignore_style, quickly, actual
        self._work = Work(_FEW_STEPS) if quickly else Work()
        self.wanted, self.given = (
            Picture(one, self._work, has_style=self._has_style) for one in (expected, actual)
        )

    def first_difference(self) -> _Found | None:
        found = next(self._differences(), None)
        if found and self.given.is_empty and not self.wanted.is_empty:
            if self.given.is_blank:
                return "nothing", {}
            if found[0] != "background":
                return "unseen", {}
        return found

    def _differences(self) -> Iterator[_Found]:
        """Only the first is sure to be true, since each assumes that there was none before it."""
        wanted, given = self.wanted, self.given
        if self._has_style and wanted.background != given.background:
            yield "background", {}
        needed, drawn = self._needed(wanted.lines, wanted, given), self._needed(given.lines, given, wanted)
        if kind := self._in_lines(needed, drawn):
            yield self._how_lines_differ(needed, drawn) if kind == "lines" else (kind, {})
        yield from self._in_areas()
        needed, drawn = (
            self._needed(wanted.outlines, wanted, given),
            self._needed(given.outlines, given, wanted),
        )
        if kind := self._in_lines(needed, drawn):
            yield "outline" if kind == "lines" else "outline_style", {}
        yield from self._in_texts()

    def _needed(self, lines: Lines, own: Picture, other: Picture) -> Lines:
        """The lines that `other` must have too. For a border, the bare edge of a filling or dot will do."""
        needed = dict(lines)
        for pen in lines.keys() & own.borders.keys():
            if borders := (own.borders[pen] & lines[pen]) - other.possible.get(pen, set()):
                self._work.spend(len(other.filled))
                alike = (one.corners() for one in other.filled if one.colour == pen[0] or not self._has_style)
                edges: set[Segment] = set()
                for corners in alike:
                    self._work.spend(len(corners))
                    edges.update(geometry.segments_of([*corners, corners[0]]))
                needed[pen] = lines[pen] - geometry.covered(edges, borders, self._tolerance, self._work)
        return needed

    def _in_lines(self, needed: Lines, drawn: Lines) -> str:
        """The first key of _PEN_KEYS by which one picture lacks a line of the other, or ""."""
        for kind in _PEN_KEYS if self._has_style else ["lines"]:
            if not (self._has(self.given, needed, kind) and self._has(self.wanted, drawn, kind)):
                return kind
        return ""

    def _has(self, picture: Picture, lines: Lines, kind: str = "lines") -> bool:
        own, wanted = (_grouped(one, _PEN_KEYS[kind]) for one in (picture.possible, lines))
        return all(
            geometry.covers(own.get(key, set()), group, self._tolerance, self._work)
            for key, group in wanted.items()
        )

    def _how_lines_differ(self, needed: Lines, drawn: Lines) -> _Found:
        if self.wanted.is_empty:
            return "unwanted", {}
        if self._quickly:
            return "lines", {}
        wanted, given = (_together(one.lines.values()) for one in (self.wanted, self.given))
        with contextlib.suppress(TooComplexError):
            if self.given.has_unseen_lines and not self._has(self.given, needed):
                paints = (paint for stroke in self._actual.strokes for paint in paints_of(stroke))
                made = {(one.points[0], one.points[1]) for one in paints if one.is_line}
                if geometry.covers(made, _together(needed.values()), self._tolerance, self._work):
                    return "unseen_lines", {}
        if not given:
            return "no_lines", {}
        with contextlib.suppress(TooComplexError):
            if wanted and (found := self._same_shape(wanted, given, Work(_FEW_STEPS))):
                return found
        with contextlib.suppress(TooComplexError):
            if self._has(self.wanted, drawn):
                return "missing_lines", {}
            return "extra_lines" if self._has(self.given, needed) else "other_lines", {}
        return "lines", {}

    def _same_shape(self, wanted: set[Segment], given: set[Segment], work: Work) -> _Found | None:
        tolerance = self._tolerance
        if geometry.same_lines(geometry.upside_down(wanted), given, tolerance, work):
            return "swapped", {}
        if not (found := geometry.placement(wanted, given, tolerance, work)):
            return None
        parts, degrees = _WORDS.tables["parts"], round(found.degrees, 1)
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
        wanted, given = self.wanted, self.given
        if not (wanted.filled or given.filled):
            return
        # The wanted part comes first, so that something huge or far away seldom has to be looked at.
        box, whole = (
            geometry.box_of(wanted.filled or given.filled),
            geometry.box_of(wanted.filled + given.filled),
        )
        cell = geometry.cell_size(box, self._tolerance)
        is_inside = all(abs(one - other) < 4 * cell for one, other in zip(box, whole, strict=True))
        has_colours = True
        for part in [box] if is_inside else [box, whole]:
            one, other = (
                Raster(each.areas, each.background, part, cell, self._work) for each in (wanted, given)
            )
            if all(a.covers(b, with_colours=self._has_style) for a, b in ((one, other), (other, one))):
                continue
            # They may differ only under a wide line.
            needed, drawn = (
                Raster(each.layers, each.background, part, cell, self._work) for each in (wanted, given)
            )
            has_all, has_no_more = (
                other.covers(needed, with_colours=False),
                one.covers(drawn, with_colours=False),
            )
            if not has_all:
                yield "missing_area" if has_no_more else "other_area", {}
            if not has_no_more:
                yield "extra_area", {}
            has_colours &= other.covers(needed, with_colours=True) and one.covers(drawn, with_colours=True)
        if self._has_style and not has_colours:
            yield "area_colour", {}

    def _in_texts(self) -> Iterator[_Found]:
        wanted, given = self.wanted, self.given
        one, other = (Counter(stroke.text.strip() for stroke in each.texts) for each in (wanted, given))
        allowed, shown = ({stroke.text.strip() for stroke in each.possible_texts} for each in (wanted, given))
        written = {stroke.text.strip() for stroke in self._actual.strokes}
        for words in (words for words in one if words not in shown):
            yield "unseen_text" if words in written else "missing_text", _quoted(words)
        yield from (("extra_text", _quoted(words)) for words in other if words not in allowed)
        for with_style in sorted({False, self._has_style}):
            for texts, others in ((wanted.texts, given.possible_texts), (given.texts, wanted.possible_texts)):
                alike: dict[object, list[complex]] = {}
                for stroke in others:
                    alike.setdefault(_text_key(stroke, with_style=with_style), []).append(
                        points_of(stroke)[0]
                    )
                for stroke in texts:
                    places = alike.get(_text_key(stroke, with_style=with_style), [])
                    self._work.spend(1 + len(places) // 5)
                    place, words = points_of(stroke)[0], stroke.text.strip()
                    if not any(abs(place - near) <= self._tolerance for near in places):
                        kind = "text_place" if one[words] == other[words] else "text_count"
                        yield "text_style" if with_style else kind, _quoted(words)


def _as_drawn(drawing: Drawing) -> object:
    return drawing.background, [stroke for stroke in drawing.strokes if stroke.kind != "turtle"]


def _grouped(lines: Lines, key: Callable[[Pen], object]) -> dict[object, set[Segment]]:
    found: dict[object, set[Segment]] = {}
    for pen, group in lines.items():
        found.setdefault(key(pen), set()).update(group)
    return found


def _together(groups: Iterable[set[Segment]]) -> set[Segment]:
    return {line for group in groups for line in group}


def _text_key(stroke: Stroke, *, with_style: bool) -> object:
    return stroke.text.strip(), stroke.align, with_style and (stroke.colour, stroke.size)


def _quoted(words: str) -> dict[str, object]:
    return {"text": repr(text.shorten(words, 60))}
