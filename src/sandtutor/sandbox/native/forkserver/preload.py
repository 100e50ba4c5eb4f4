"""Sets up the interpreter and imports packages before the fork, so they cost a learner no time or memory."""

from __future__ import annotations

import _thread
import os
import site
import sys
from _collections_abc import Callable

from . import libc

_COMMON_MODULES = ("collections", "functools", "itertools", "math", "random", "time")
# Give numeric libraries one thread and no memory pool: reserved address space counts against the limit.
_LIBRARY_SETTINGS = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MKL_NUM_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
_THREAD_STACK = 1 << 20
_M_ARENA_MAX = -8


def prepare_interpreter() -> None:
    """Empty the environment, keep threads cheap in address space, and import the commonest modules."""
    os.environ.clear()
    for name, value in _LIBRARY_SETTINGS.items():
        os.putenv(name, value)  # C libraries see these; `os.environ` stays empty.
    if libc.function("mallopt"):
        libc.call("mallopt", _M_ARENA_MAX, 1)
    _thread.stack_size(_THREAD_STACK)
    site.setquit()
    site.setcopyright()
    site.sethelper()
    for name in _COMMON_MODULES:
        __import__(name)


def load_packages(names: list[str], cache: str) -> None:
    """Import and warm up those of `names` that have a loader here. matplotlib keeps its fonts in `cache`."""
    for name in filter(names.__contains__, _LOADERS):
        try:
            _LOADERS[name](cache)
        except Exception:  # The learner's own import will show what is wrong with it.
            continue
    os.environ.clear()


def _numpy(_cache: str) -> None:
    numpy = __import__("numpy.random")
    numpy.ones((256, 256)) @ numpy.ones((256, 256))  # BLAS maps its buffer on first use, or aborts.


def _pandas(_cache: str) -> None:
    str(__import__("pandas").DataFrame({"text": ["a"]}))


def _matplotlib(cache: str) -> None:
    os.environ["MPLCONFIGDIR"] = f"{cache}/matplotlib"
    matplotlib = __import__("matplotlib")
    matplotlib.use("agg")
    __import__("matplotlib.pyplot")
    __import__("matplotlib.backends.backend_agg")
    __import__("PIL.Image").Image.preinit()
    # The system's fonts are out of a cell's reach, so it must not pick one.
    fonts = sys.modules["matplotlib.font_manager"].fontManager
    own = matplotlib.get_data_path()
    fonts.ttflist = [font for font in fonts.ttflist if font.fname.startswith(own)]


def _judge(_cache: str) -> None:
    __import__("guest.judge.learner")
    # Changing datetime's classes empties the interpreter's caches, which would cost each cell a millisecond.
    __import__("guest.repair.serving").sleeps.move_datetime()


_LOADERS: dict[str, Callable[[str], object]] = {
    "numpy": _numpy,
    "pandas": _pandas,
    "matplotlib": _matplotlib,
    "turtle": lambda _cache: __import__("guest.turtles.patches").turtles.patches.preload(),
    "notebook": lambda _cache: __import__("guest.notebook.running").notebook.shell.shell(),
    "judge": _judge,
    "pytest": lambda _cache: __import__("guest.judge.tester"),
}
