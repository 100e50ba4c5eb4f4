"""Holds what is on turtle's canvas, and reports each change to the host."""

from __future__ import annotations

from _collections_abc import Callable

from ..channel import Channel, Json, to_json
from ..original_builtins import BUILTINS
from . import MAX_COORDINATE, MAX_POINTS, MAX_SENT_BYTES, MAX_SIZE, UNITS, colours

__builtins__ = BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A report of every step would take most of a large drawing's time. So only the first steps get one each.
_FIRST_STEPS, _STEPS_PER_REPORT = 200, 500
_ROWS_PER_REPORT, _BYTES_PER_REPORT = 200, 200_000  # The host limits a report's brackets and its size.
_ALIGNMENTS = {"sw": "left", "w": "left", "nw": "left", "se": "right", "e": "right", "ne": "right"}
_FAMILIES = {"monospace": ("cour", "mono", "consol"), "serif": ("times", "georgia", "garamond", "roman")}
_PIXELS_PER_POINT = 4 / 3


class Item:
    """One thing on the canvas, with Tk's options. Its y axis points down, and a higher `layer` is on top."""

    __slots__ = ("coords", "kind", "layer", "options")

    def __init__(self, kind: str, coords: tuple[float, ...], options: dict[str, Any], layer: int) -> None:
        self.kind, self.coords, self.options, self.layer = kind, coords, options, layer


class Recorder:
    """The drawing of one cell. It does nothing until the program imports turtle.

    With `is_live`, the host is told of changes as they are made. The other attributes are set by `patches`
    and `toolkit`: `catch_up` puts on the canvas what the turtles have drawn since its last call, `start_call`
    erases what an import drew, and `start_over` undoes a whole program.
    """

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.is_live = False
        self.catch_up: Callable[[], None] = lambda: None
        self.start_call: Callable[[], None] = lambda: None
        self.start_over: Callable[[], None] = lambda: None
        self.last_number = self._steps = self._sent = 0
        self._is_sending = False
        self.reset()

    def reset(self) -> None:
        """Forget the drawing."""
        self.items: dict[int, Item] = {}
        self.timers: list[tuple[float, int, Callable[[], object]]] = []
        self.background, self.title = "white", ""
        self.window: tuple[float, ...] | None = None  # Left, top, right and bottom, if the program chose.
        self.notes: set[str] = set()
        self.changed: set[int] = set()
        self.is_new = True  # The host has none of it, or must forget what it has.

    def next_number(self) -> int:
        """A number for an item or a layer, higher than any before."""
        self.last_number += 1
        return self.last_number

    def note(self, what: str) -> None:
        """Record that the program used something that a picture cannot show."""
        self.notes.add(what)
        self.step()

    def mark(self, number: int) -> None:
        """Record that an item is changing. It is sent with the next step, or before any other report."""
        self.changed.add(number)
        if self.is_live:
            self._channel.send_first = self._send_or_give_up

    def step(self) -> None:
        """Record that something has changed. It is sent soon, and at the latest before any other report."""
        if self.is_live:
            self._channel.send_first = self._send_or_give_up
            self._steps += 1
            if self._steps <= _FIRST_STEPS or not self._steps % _STEPS_PER_REPORT:
                self._send()

    def whole(self) -> str:
        """The whole drawing, as the JSON of an `execution.reports.Drew`."""
        self.catch_up()
        rows = [row for number, item in self.items.items() if (row := _row(number, item))]
        return to_json({"kind": "Drew", "strokes": Json(f"[{','.join(rows)}]"), **self._scene()})

    def _send_or_give_up(self) -> None:
        try:
            self._send()
        except Exception:  # It may be out of memory. The report that waits must still be sent.
            self._give_up()

    def _give_up(self) -> None:
        self.is_live, self._channel.send_first = False, None
        self._channel.send("Drew", is_cut=True)

    def _send(self) -> None:
        if self._is_sending:  # A signal, or another thread.
            return
        self._is_sending = True
        try:
            self.catch_up()
            numbers = [*self.changed]
            self._send_items(numbers)
            self.changed.difference_update(numbers)
            self._channel.send_first = None
        finally:
            self._is_sending = False
        if self._sent > MAX_SENT_BYTES:
            self._give_up()

    def _send_items(self, numbers: list[int]) -> None:
        items = {number: self.items.get(number) for number in sorted(numbers)}
        found = {number: _row(number, item) if item else None for number, item in items.items()}
        erased = [number for number, row in found.items() if not row]
        batches: list[list[str]] = [[]]
        size = 0
        for row in filter(None, found.values()):
            if len(batches[-1]) == _ROWS_PER_REPORT or size > _BYTES_PER_REPORT:
                batches.append([])
                size = 0
            batches[-1].append(row)
            size += len(row)
        for batch in batches:
            rows, gone, scene = Json(f"[{','.join(batch)}]"), Json(erased), self._scene()
            self._channel.send("Drew", strokes=rows, erased=gone, is_new=self.is_new, **scene)
            self._sent += len(rows) + len(gone) + len(self.title) + 300
            erased, self.is_new = [], False

    def _scene(self) -> dict[str, object]:
        return {
            "background": colours.to_hex(self.background) or "#ffffff",
            "title": self.title[:200],
            "window": self.window and _points(self.window),
            "notes": sorted(self.notes),
        }


def _row(number: int, item: Item) -> str | None:
    """The item as the JSON of an `execution.reports.StrokeRow`, or None if it cannot be seen."""
    kind, options = item.kind, item.options
    colour, fill = _colour(options.get("fill")), ""
    if kind in ("polygon", "turtle"):
        colour, fill = _colour(options.get("outline")), colour
    if not (colour or fill) or not (points := _points(item.coords[: 2 * MAX_POINTS + 2])):
        return None
    size, more = _size(options.get("width", 1)), ""
    if kind == "text":
        size, family, styles = font_of(options.get("font"))
        align = _ALIGNMENTS.get(options.get("anchor", ""), "center")
        text = str(options.get("text", ""))[: MAX_POINTS + 1]
        more = "," + to_json([text, align, family, "bold" in styles, "italic" in styles])[1:-1]
        points[:] = points[0] + UNITS * (points[0] < UNITS * (MAX_COORDINATE - 1)), points[1]  # See `_write`.
    elif points[2:] == points[:-2]:
        if kind != "line":
            return None
        kind, points = ("dot", points[:2]) if options.get("is_dot") else (kind, points[:2] * 2)
    return f'[{number},{item.layer},"{kind}",{points},"{colour}","{fill}",{round(size * UNITS)}{more}]'


def _points(coords: tuple[float, ...]) -> list[int]:
    """Tk's coordinates as whole numbers, with the y axis pointing up."""
    limit = MAX_COORDINATE
    points = [round(UNITS * (at if -limit < at < limit else limit if at > 0 else -limit)) for at in coords]
    points[1::2] = [-y for y in points[1::2]]
    return points[: len(points) // 2 * 2]


def _colour(name: object) -> str:
    return (isinstance(name, str) and colours.to_hex(name)) or ""


def _size(value: Any) -> float:
    try:
        size = float(value)
    except (TypeError, ValueError, OverflowError):
        return 1
    return min(size, MAX_SIZE) if size > 1 else 1


def font_of(font: Any) -> tuple[float, str, str]:
    """The size in pixels, the generic family and the styles of a font such as `("Arial", 8, "bold")`."""
    words = (
        [str(part).lower() for part in font] if isinstance(font, tuple | list) else str(font).lower().split()
    )
    sizes = (float(word) for word in words if word.removeprefix("-").replace(".", "", 1).isdecimal())
    size, named = next(sizes, 0) or 10, " ".join(words)
    families = (family for family, names in _FAMILIES.items() if any(name in named for name in names))
    return _size(-size if size < 0 else size * _PIXELS_PER_POINT), next(families, "sans-serif"), named
