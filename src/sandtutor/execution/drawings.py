"""Builds a turtle Drawing from a cell's reports, within limits on its size.

The reports' types have checked each number and colour. Text stays text, and is escaped where it is shown.
The cell's side is guest/turtles/.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import msgspec
from msgspec.structs import replace

from sandtutor import clock, text, wording
from sandtutor.execution.reports import Drew, StrokeRow
from sandtutor.guest.turtles import MAX_POINTS, MAX_STROKES, MAX_TIMER_CALLS, UNITS
from sandtutor.result import Box, Drawing, Stroke

LIMITS = {"strokes": MAX_STROKES, "points": MAX_POINTS, "timer_calls": MAX_TIMER_CALLS}  # For messages.
_MARGIN, _LEAST_VIEW = 20, 200
_LETTER_WIDTH, _LINE_HEIGHT = 0.65, 1.2  # Of a font's size. Generous, so that no text is cut off.
_MAX_QUOTED = 5
# A run that is shown live gets ten pictures a second, or fewer if they are large.
_LIVE_SECONDS, _LIVE_POINTS_PER_SECOND = 0.1, 20_000
_POINTS_PER_STROKE = 5  # What a stroke's other fields take in JSON.
_WORDS = wording.Tables(__file__)


@runtime_checkable
class DrawingConsole(Protocol):
    """A Console that is also given the drawing while the program runs."""

    def draw(self, drawing: Drawing) -> None:
        """Show the drawing so far. It must not block."""


class Canvas:
    """What the program in one cell has drawn. A stroke that would pass a limit is left out, with a note."""

    def __init__(self) -> None:
        self._rows: dict[int, StrokeRow] = {}
        self._scene: Drew | None = None
        self._points = 0
        self._is_cut = False
        self._due: float | None = None  # When to show a change that no console has seen yet.

    def apply(self, report: Drew) -> None:
        size = self._points + _POINTS_PER_STROKE * len(self._rows)
        self._due = self._due or clock.now() + _LIVE_SECONDS + size / _LIVE_POINTS_PER_SECOND
        if report.is_new:
            self._rows, self._points, self._is_cut = {}, 0, False
        self._is_cut |= report.is_cut
        self._scene = (report.is_cut and self._scene) or report
        for number in (*report.erased, *(row.number for row in report.strokes)):
            if gone := self._rows.pop(number, None):
                self._points -= _size(gone)
        for row in {row.number: row for row in report.strokes}.values():
            if len(self._rows) < MAX_STROKES and self._points + _size(row) <= MAX_POINTS:
                self._rows[row.number] = row
                self._points += _size(row)
            else:
                self._is_cut = True

    def show(self, console: object, *, at_once: bool = False) -> None:
        """Give the console the drawing if it takes one, and if a change is due."""
        if self._due and (at_once or clock.now() >= self._due):
            self._due = None
            if isinstance(console, DrawingConsole) and (drawing := self.drawing()):
                console.draw(drawing)

    def drawing(self) -> Drawing | None:
        """The drawing as it is now, or None if the program has opened no turtle screen."""
        if not (scene := self._scene):
            return None
        rows = sorted(self._rows.values(), key=lambda row: (row.kind == "turtle", row.layer))
        strokes = tuple(map(_stroke, rows))
        window = scene.window and bounds([Stroke("line", tuple(at / UNITS for at in scene.window))])
        is_usable = window and window[2] - window[0] >= 1 and window[3] - window[1] >= 1
        notes = dict.fromkeys([*scene.notes, *["cut"] * self._is_cut])
        return Drawing(
            strokes=strokes,
            view=window if window and is_usable else view_of(strokes),
            background=scene.background,
            title=scene.title,
            description=_describe(strokes),
            notes=tuple(_WORDS.tables["notes"][note].format(**LIMITS) for note in notes),
            is_cut=self._is_cut or "timers" in scene.notes,
        )


def from_json(report: str) -> Drawing:
    """The drawing in one Drew report. One that cannot be read counts as cut, so that it matches nothing."""
    canvas = Canvas()
    try:
        canvas.apply(msgspec.json.decode(report, type=Drew))
    except msgspec.DecodeError:
        canvas.apply(Drew(is_cut=True))
    return canvas.drawing() or blank()


def blank() -> Drawing:
    """The drawing of a program that has opened no turtle screen."""
    return Drawing((), view_of(()), Drew().background, "", _describe(()), (), is_cut=False)


def without_turtles(drawing: Drawing) -> Drawing:
    strokes = tuple(stroke for stroke in drawing.strokes if stroke.kind != "turtle")
    return replace(drawing, strokes=strokes, description=_describe(strokes))


def size_of(drawing: Drawing) -> int:
    """How many points a drawing has, as the limit counts them."""
    return sum(map(_size, drawing.strokes))


def _size(stroke: Stroke | StrokeRow) -> int:
    return len(stroke.points) // 2 + len(stroke.text)


def _stroke(row: StrokeRow) -> Stroke:
    points = tuple(at / UNITS for at in row.points[: len(row.points) // 2 * 2])
    colour, fill, size = row.colour or None, row.fill or None, row.size / UNITS
    return Stroke(row.kind, points, colour, fill, size, row.text, row.align, row.font, row.bold, row.italic)


def bounds(strokes: Iterable[Stroke], *, with_size: bool = False) -> Box | None:
    """The box around the strokes' points. `with_size` adds the width of the pen, and the room for text."""
    xs: list[float] = []
    ys: list[float] = []
    for stroke in strokes:
        across, up, reach = stroke.points[::2], stroke.points[1::2], stroke.size / 2 * with_size
        xs += min(across) - reach, max(across) + reach
        ys += min(up) - reach, max(up) + reach
        if stroke.text and with_size:
            lines = stroke.text.split("\n")
            width = _LETTER_WIDTH * stroke.size * max(map(len, lines))
            left = across[0] - width * {"left": 0, "center": 0.5, "right": 1}[stroke.align]
            xs += left, left + width
            ys.append(up[0] + _LINE_HEIGHT * stroke.size * len(lines))
    return (min(xs), min(ys), max(xs), max(ys)) if xs else None


def view_of(strokes: Iterable[Stroke], least_side: float = _LEAST_VIEW) -> Box:
    """A box that shows all of the strokes, with a margin."""
    left, bottom, right, top = bounds(strokes, with_size=True) or (0, 0, 0, 0)
    across, up = (max(_MARGIN, (least_side - span) / 2) for span in (right - left, top - bottom))
    return round(left - across), round(bottom - up), round(right + across), round(top + up)


def _describe(strokes: Sequence[Stroke]) -> str:
    """One sentence about the drawing, for someone who cannot see it."""
    words, drawn = _WORDS.tables["description"], [stroke for stroke in strokes if stroke.kind != "turtle"]
    if not (box := bounds(drawn, with_size=all(stroke.kind != "line" for stroke in drawn))):
        return str(words["turtles" if strokes else "empty"])
    counts = dict.fromkeys(("line", "polygon", "dot", "text"), 0)
    for stroke in drawn:
        counts[stroke.kind] += len(stroke.points) // 2 - 1 if stroke.kind == "line" else 1
    texts = [f'"{text.shorten(" ".join(one.text.split()), 60)}"' for one in drawn if one.kind == "text"]
    texts[_MAX_QUOTED:] = [words["more"].format(count=len(texts) - _MAX_QUOTED)] * (len(texts) > _MAX_QUOTED)

    def joined(parts: list[str]) -> str:
        return str(words["and"]).join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

    parts = [words[kind][n > 1].format(count=n, texts=joined(texts)) for kind, n in counts.items() if n]
    width, height = round(box[2] - box[0]), round(box[3] - box[1])
    return str(words["whole" if parts else "empty"].format(width=width, height=height, parts=joined(parts)))
