"""Loads the standard turtle.py over `toolkit`, and takes out its animation and its waits.

A run has two seconds of CPU time, and turtle would spend them on showing the turtle walk. So a step only
marks its turtle, which is put on the canvas when the drawing is next reported.
"""

from __future__ import annotations

import os
import sys
from _collections_abc import Callable
from types import ModuleType

from . import toolkit
from .recorder import Recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WORLD_MARGIN = 10
_SETTINGS = "turtle.cfg"  # turtle.py reads it from the current folder as it loads.
_preloaded: list[ModuleType] = []


def preload() -> None:
    """Load turtle.py before the fork, for a cell's first import of it. That takes most of a drawing's time.

    The module stays out of `sys.modules`, so a learner's own turtle.py still comes first.
    """
    from importlib.util import find_spec, module_from_spec

    if (spec := find_spec("turtle")) and spec.loader and not os.path.exists(_SETTINGS):
        load(module := module_from_spec(spec), spec.loader.exec_module)
        _preloaded.append(module)


def take_preloaded() -> ModuleType | None:
    """The preloaded module, once, if loading it now would give the same."""
    return _preloaded.pop() if _preloaded and not os.path.exists(_SETTINGS) else None


def load(module: ModuleType, execute: Callable[[ModuleType], None]) -> None:
    """Fill the empty `module` by calling `execute`, which runs turtle.py in it."""
    own = sys.modules.pop("tkinter", None)  # The learner's file of that name.
    sys.modules["tkinter"] = toolkit.as_tkinter()
    try:
        execute(module)
    finally:
        del sys.modules["tkinter"]
        if own:
            sys.modules["tkinter"] = own


def apply(module: ModuleType, recorder: Recorder) -> None:
    """Patch the loaded module, and make it draw on `recorder`."""
    toolkit.Widget.recorder = recorder
    _draw_late(module, recorder)
    _skip_animation(module)
    _lighten_undo(module, recorder)
    _mark_dots(module, recorder)
    _do_without_window(module, recorder)
    _allow_restarts(module, recorder)


def _replace(owner: Any, name: str, method: Callable[..., object]) -> None:
    """Replace a method, and keep its name and its help."""
    method.__name__, method.__qualname__ = name, f"{owner.__name__}.{name}"
    method.__doc__ = getattr(owner, name).__doc__
    setattr(owner, name, method)


def _draw_late(turtle: Any, recorder: Recorder) -> None:
    moved: dict[int, Any] = {}

    def update(self: Any) -> None:
        if not turtle.TurtleScreen._RUNNING:  # After `bye`.
            turtle.TurtleScreen._RUNNING = True
            raise turtle.Terminator
        moved[id(self)] = self
        recorder.step()

    def catch_up() -> None:
        for key, one in [*moved.items()]:
            if one.screen:  # It has none while it is being cloned.
                if len(one.currentLine) > 1:
                    one.screen._drawline(one.currentLineItem, one.currentLine, one._pencolor, one._pensize)
                one._drawturtle()
                parts = one.turtle._item
                for item in map(recorder.items.get, parts if isinstance(parts, list) else [parts]):
                    if item and item.kind == "polygon":
                        item.kind = "turtle"
                moved.pop(key, None)

    _replace(turtle.RawTurtle, "_update", update)
    _replace(turtle.TurtleScreen, "update", lambda self: recorder.step())
    recorder.catch_up = catch_up


def _skip_animation(turtle: Any) -> None:
    """turtle animates if `_tracing` is 1, and hides the turtles if it is 0. So it is always 2."""
    screen, tracer = turtle.TurtleScreen, turtle.TurtleScreen.tracer

    def asked_tracer(self: Any, n: object = None, delay: object = None) -> object:
        return self._asked_tracing if n is None else tracer(self, n, delay)

    screen._tracing = property(lambda self: 2, lambda self, n: setattr(self, "_asked_tracing", n))
    _replace(screen, "tracer", asked_tracer)


def _lighten_undo(turtle: Any, recorder: Recorder) -> None:
    """For `undo`, each move copies the line so far and the list of all the turtle's items."""
    goto = turtle.RawTurtle._goto

    class Items(list[int]):
        """A copy of it is only asked which items are newer, and their numbers tell that."""

        def __getitem__(self, at: Any) -> Any:
            return range(recorder.last_number + 1) if at == slice(None) else super().__getitem__(at)

    def checked_goto(self: Any, end: Any) -> None:
        (x, y), (from_x, from_y) = end, self._position
        int(abs(x - from_x) + abs(y - from_y))  # The animation raises for text, infinity and NaN.
        if type(self.items) is list:
            self.items = Items(self.items)
        goto(self, end)

    _replace(turtle.RawTurtle, "_goto", checked_goto)
    _replace(turtle.TurtleScreenBase, "_pointlist", lambda self, item: [(0, 0), (0, 0)])  # It is redrawn.


def _mark_dots(turtle: Any, recorder: Recorder) -> None:
    """turtle draws a dot as a move of no length. Give it an item of its own, which says that it was meant."""
    dot = turtle.RawTurtle.dot

    def marked_dot(self: Any, size: object = None, *color: object) -> None:
        self._newLine()
        self.screen.cv.itemconfigure(self.currentLineItem, is_dot=True)
        dot(self, size, *color)
        self._newLine()

    _replace(turtle.RawTurtle, "dot", marked_dot)


def _do_without_window(turtle: Any, recorder: Recorder) -> None:
    def bye(self: Any) -> None:
        turtle.TurtleScreen._RUNNING = False
        recorder.timers.clear()

    def show_region(self: Any, left: float, top: float, right: float, bottom: float) -> None:
        if self._mode == "world":
            margin = _WORLD_MARGIN
            recorder.window = left - margin, top - margin, right + margin, bottom + margin

    _replace(turtle._Screen, "bye", bye)
    _replace(turtle._Screen, "exitonclick", lambda self: self.cv.mainloop())
    _replace(turtle.TurtleScreenBase, "mainloop", lambda self: self.cv.mainloop())
    _replace(turtle.TurtleScreenBase, "_setscrollregion", show_region)


def _allow_restarts(turtle: Any, recorder: Recorder) -> None:
    def start_call() -> None:
        turtle.TurtleScreen._RUNNING = True
        for one in turtle.Turtle._screen.turtles() if turtle.Turtle._screen else ():
            turtle.TNavigator.reset(one)
            one._drawing = True
            turtle.RawTurtle.clear(one)
        recorder.timers.clear()
        recorder.background, recorder.is_new = "white", True
        recorder.changed.update(recorder.items)
        if turtle.Turtle._screen:
            recorder.step()

    def start_over() -> None:
        turtle.TurtleScreen._RUNNING = True
        turtle.Turtle._pen = turtle.Turtle._screen = turtle._Screen._root = turtle._Screen._canvas = None
        turtle.RawTurtle.screens.clear()
        recorder.reset()

    recorder.start_call, recorder.start_over = start_call, start_over
