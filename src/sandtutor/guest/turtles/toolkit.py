"""The part of tkinter that turtle.py uses, with a Recorder in place of a window.

Only turtle.py gets this. A program that imports tkinter itself is told that there is no window.
"""

from __future__ import annotations

import builtins
import os
from _collections_abc import Callable
from types import ModuleType, SimpleNamespace

from . import MAX_TIMER_CALLS, colours
from .recorder import Item, Recorder, font_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCREEN = 1600, 800  # turtle opens a window of half its width and three quarters of its height.
_LETTER_WIDTH = 0.55  # Of the font's size, on average.


class TclError(Exception):
    """What Tk raises for a value that it cannot use."""

    __module__ = "_tkinter"


def _nothing(*_args: object, **_options: object) -> None:
    """Stands for a method that only arranges the window."""


class Widget:
    """What the window, its frame and its scroll bars do."""

    recorder: Recorder
    size = 800, 600
    __init__ = grid = grid_forget = pack = rowconfigure = columnconfigure = set = call = _nothing

    def winfo_toplevel(self) -> Widget:
        window: Tk = Tk()
        window.has_size = True
        return window

    def bind(self, event: str, *_args: object, **_options: object) -> None:
        if event != "<Configure>":  # A change of size.
            self.recorder.note("events")


class Tk(Widget):
    """The window."""

    wm_protocol = protocol = resizable = attributes = iconbitmap = destroy = _nothing
    has_size = False

    def title(self, words: object) -> None:
        if self.has_size:  # Until then, it is turtle's own.
            self.recorder.title = str(words)
            self.recorder.step()

    def geometry(self, shape: str) -> None:
        width, height = Widget.size = tuple(map(int, shape.replace("-", "+").split("+")[0].split("x")))
        if self.has_size:
            self.recorder.window = -width / 2, -height / 2, width / 2, height / 2
        self.has_size = True

    def winfo_screenwidth(self) -> int:
        return _SCREEN[0]

    def winfo_screenheight(self) -> int:
        return _SCREEN[1]


class Canvas(Widget):
    """Keeps its items in the Recorder. Keys and clicks never come, and timers do not wait."""

    xview = yview = xview_moveto = yview_moveto = unbind = tag_unbind = focus_force = _nothing
    _now = 0.0

    def create_line(self, *coords: Any, **options: Any) -> int:
        return self._create("line", coords, {"fill": "black"} | options)

    def create_polygon(self, *coords: Any, **options: Any) -> int:
        return self._create("polygon", coords, {"fill": "black"} | options)

    def create_text(self, *coords: Any, **options: Any) -> int:
        return self._create("text", coords, {"fill": "black"} | options)

    def create_image(self, *coords: Any, **_options: Any) -> int:
        return self._create("image", coords, {})

    def _create(self, kind: str, coords: tuple[Any, ...], options: dict[str, Any]) -> int:
        number = self.recorder.next_number()
        self.recorder.items[number] = Item(kind, _numbers(coords), options, number)
        if options.get("fill"):
            self.recorder.mark(number)
            self.recorder.step()
        return number

    def _change(self, number: int) -> Item:
        """The item that is about to change. Like Tk, this ignores one that has been deleted."""
        self.recorder.mark(number)
        return self.recorder.items.get(number) or Item("", (), {}, 0)

    def coords(self, number: int, *coords: Any) -> list[float] | None:
        if not coords:
            return [*self._change(number).coords]
        self._change(number).coords = _numbers(coords)
        return None

    def itemconfigure(self, number: int, **options: Any) -> None:
        self._change(number).options.update(options)

    itemconfig = itemconfigure

    def tag_raise(self, number: int) -> None:
        self._change(number).layer = self.recorder.next_number()

    def tag_lower(self, number: int) -> None:
        self._change(number).layer = 0

    def delete(self, which: int | str) -> None:
        for number in self.find_all() if isinstance(which, str) else [which]:
            if self.recorder.items.pop(number, None):
                self.recorder.mark(number)

    def find_all(self) -> list[int]:
        return [*self.recorder.items]

    def type(self, number: int) -> str | None:
        return self.recorder.items[number].kind if number in self.recorder.items else None

    def bbox(self, number: int) -> tuple[int, int, int, int]:
        """The box around a text. It is a guess, since no font is at hand."""
        item = self.recorder.items[number]
        (x, y), size, lines = item.coords, font_of(item.options["font"])[0], item.options["text"].split("\n")
        width = _LETTER_WIDTH * size * max(map(len, lines))
        left = x - width * {"sw": 0, "se": 1}.get(item.options["anchor"], 0.5)
        return round(left), round(y - size * len(lines)), round(left + width) + 2, round(y)

    def configure(self, bg: str | None = None, **_options: Any) -> None:
        if bg:
            self.winfo_rgb(bg)
            self.recorder.background = bg
            self.recorder.step()

    config = configure

    def cget(self, name: str) -> object:
        return {"bg": self.recorder.background, "width": self.size[0], "height": self.size[1]}[name]

    def winfo_width(self) -> int:
        return self.size[0]

    def winfo_height(self) -> int:
        return self.size[1]

    def winfo_rgb(self, colour: str) -> tuple[int, ...]:
        if not (found := colours.to_hex(colour)):
            raise TclError(f'unknown color name "{colour}"')
        return tuple(257 * part for part in bytes.fromhex(found[1:]))

    def update(self) -> None:
        self.recorder.step()

    def tag_bind(self, *_args: object, **_options: object) -> None:
        self.recorder.note("events")

    def after(self, milliseconds: float, function: Callable[[], object] | None = None) -> None:
        if function:
            self.recorder.timers.append((self._now + milliseconds, self.recorder.next_number(), function))

    def after_idle(self, function: Callable[[], object]) -> None:
        self.after(0, function)

    def mainloop(self) -> None:
        """Call the functions of the timers in their order. An animation would never run out of them."""
        timers = self.recorder.timers
        for _ in range(MAX_TIMER_CALLS):
            if timers:
                timers.remove(first := min(timers))
                self._now, _, function = first
                function()
        if timers:
            timers.clear()
            self.recorder.note("timers")

    def postscript(self, **_options: object) -> None:
        raise TclError("There is no window to save as PostScript. The drawing is shown without that.")


def _numbers(coords: tuple[Any, ...]) -> tuple[float, ...]:
    return tuple(map(float, coords[0] if len(coords) == 1 else coords))


class PhotoImage(Widget):
    """A picture from a file. It is never shown."""

    blank = _nothing

    def __init__(self, file: str | None = None, **_options: object) -> None:
        if file is not None:
            if not os.path.isfile(file):
                raise TclError(f'couldn\'t open "{file}": no such file or directory')
            self.recorder.note("images")


def _ask_text(_title: object, prompt: object, **_options: object) -> str:
    return builtins.input(f"{str(prompt).rstrip()} ")


def _ask_number(
    title: object, prompt: object, initialvalue: Any, minvalue: Any, maxvalue: Any, **_options: object
) -> float:
    """Ask until the answer is a number within the bounds, as Tk's dialog does."""
    least = float("-inf") if minvalue is None else minvalue
    most = float("inf") if maxvalue is None else maxvalue
    bounds = f", at least {least}" * (minvalue is not None) + f", at most {most}" * (maxvalue is not None)
    question = prompt if initialvalue is None else f"{str(prompt).rstrip()} [{initialvalue}]"
    answer = _ask_text(title, question)
    while True:
        try:
            number = float(answer.strip() or str(initialvalue))
        except ValueError:
            number = float("nan")
        if least <= number <= most:
            return number
        answer = _ask_text(title, f"Type a number{bounds}. {question}")


def as_tkinter() -> ModuleType:
    """Make the module that turtle.py imports as `tkinter`."""
    module = ModuleType("tkinter")
    vars(module).update(
        {kind.__name__: kind for kind in (Canvas, PhotoImage, TclError, Tk)},
        Frame=Widget,
        Scrollbar=Widget,
        HORIZONTAL="horizontal",
        ROUND="round",
        SUNKEN="sunken",
        simpledialog=SimpleNamespace(askstring=_ask_text, askfloat=_ask_number),
    )
    return module
