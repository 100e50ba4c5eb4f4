"""A matplotlib back end that saves each shown figure as a PNG file in the work folder."""

from __future__ import annotations

import atexit
import os
import sys
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_FIGURES = 50
_closes_when_shown = [True]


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

    methods = {"show": lambda self: on_screen.setdefault(self.canvas.figure)}
    manager = type("Manager", (canvas.manager_class,), methods)
    vars(module).update(show=show, FigureCanvas=type("Canvas", (canvas,), {"manager_class": manager}))
    atexit.register(save_shown)
