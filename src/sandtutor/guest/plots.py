"""A matplotlib back end that saves figures as PNG files in the work folder, in place of showing them."""

from __future__ import annotations

import atexit
import os
import sys
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_FIGURES = 50
_MAX_FORGOTTEN = 5  # Saving them takes the program's CPU time, and it did not ask for that.
_PICTURES = ("", ".png", ".jpg", ".jpeg")  # The endings of the files that a page can show.
_closes_when_shown = [True]
_shows_forgotten: list[bool] = []


def show_forgotten_figures() -> None:
    """At the end of the program, also show the open figures that it has neither shown nor saved."""
    _shows_forgotten.append(True)


def keep_figures_open() -> None:
    """Make `show` leave a figure open, as it does under pytest, so that a test can look at it."""
    _closes_when_shown.clear()


def fill_backend(module: ModuleType, folder: str) -> None:
    """Give the empty `module` the names that matplotlib expects of a back end."""
    canvas = __import__("matplotlib.backends.backend_agg", fromlist=["_"]).FigureCanvasAgg
    saved: list[str] = []
    on_screen: dict[Any, None] = {}  # Shown without blocking, so the program may go on drawing in them.

    def save_shown() -> None:
        for figure in [*on_screen][: _MAX_FIGURES - len(saved)]:
            number = len(saved) + 1
            while os.path.exists(path := os.path.join(folder, f"figure-{number}.png")):
                number += 1
            saved.append(path)
            figure.savefig(path, format="png")
        on_screen.clear()

    def show(*_args: object, block: bool | None = None) -> None:
        pyplot = sys.modules["matplotlib.pyplot"]
        managers = sys.modules["matplotlib._pylab_helpers"].Gcf.get_all_fig_managers()
        for manager in sorted(managers, key=lambda manager: manager.num):
            manager.show()
        if block or (block is None and not pyplot.isinteractive()):
            save_shown()
            if _closes_when_shown:
                pyplot.close("all")

    def print_figure(self: Any, file: Any, *args: Any, **options: Any) -> Any:
        if isinstance(file, str | os.PathLike) and os.path.splitext(file)[1].lower() in _PICTURES:
            self.is_saved = True
        return canvas.print_figure(self, file, *args, **options)

    def finish() -> None:
        managers = sys.modules["matplotlib._pylab_helpers"].Gcf.get_all_fig_managers()
        figures = [one.canvas.figure for one in sorted(managers, key=lambda one: one.num) if _shows_forgotten]
        drawn = (
            one for one in figures if one.get_children()[1:] and one not in on_screen
        )  # [0] is its paper.
        forgotten = [one for one in drawn if not getattr(one.canvas, "is_saved", False)]
        on_screen.update(dict.fromkeys(forgotten[:_MAX_FORGOTTEN]))
        save_shown()

    methods = {"show": lambda self: on_screen.setdefault(self.canvas.figure)}
    manager = type("Manager", (canvas.manager_class,), methods)
    own_canvas = type("Canvas", (canvas,), {"manager_class": manager, "print_figure": print_figure})
    vars(module).update(show=show, FigureCanvas=own_canvas)
    atexit.register(finish)
