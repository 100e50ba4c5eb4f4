"""Patches the standard library, so that beginners' code works with no shell, screen or temporary folder."""

from __future__ import annotations

import errno
import gc
import os
import sys
from _collections_abc import Callable, Sequence
from types import ModuleType

from . import plots
from .denials import beneath
from .modules import WINDOW_MODULES
from .places import Places
from .turtles import patches
from .turtles.recorder import Recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

PLOT_BACKEND = "sandtutor_plots"
_DEEP = 50_000
_USUAL_LIMIT, _set_limit = sys.getrecursionlimit(), sys.setrecursionlimit
_AFTER_IMPORT: dict[str, Callable[[ModuleType], None]] = {}


def adapt(places: Places, drawing: Recorder) -> None:
    """Install the patches. This is done once, before any fork."""
    os.system = _system  # type: ignore[assignment]
    for name in ("chmod", "utime"):
        _ignore_refusal(name, places)
    sys.meta_path.insert(0, _PatchingFinder(places, drawing))
    if "matplotlib" in sys.modules:
        _plot_to_files(sys.modules["matplotlib"])


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    """Patch a standard module now if it is loaded, or else when the program imports it."""
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        _AFTER_IMPORT[name] = patch


def start_afresh(folder: str) -> None:
    """Reset what a new cell must not inherit: the temporary folder, and numpy's random state."""
    if "tempfile" in sys.modules:
        vars(sys.modules["tempfile"])["tempdir"] = folder
    # A forked cell would repeat its siblings' numbers. `random` sees to this itself; numpy does not.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()


def bound_recursion(ceiling: int) -> None:
    """Give the program its whole recursion limit on top of our own frames, up to `ceiling`.

    Beginners answer a RecursionError with a limit of a million. Unwinding that many frames takes more time
    and memory than a run has, and they would be told of a timeout rather than of their base case.
    """
    asked = _USUAL_LIMIT
    # How much of the limit is in use where our caller calls `exec`.
    ours, frame = 2 if sys.version_info < (3, 12) else 1, sys._getframe(1)
    while frame.f_back:
        ours, frame = ours + 1, frame.f_back

    def setrecursionlimit(limit: int, /) -> None:
        nonlocal asked
        _set_limit(min(limit, ceiling) + ours if isinstance(limit, int) and limit > 0 else limit)
        asked = limit
        if limit > _DEEP and gc.get_threshold()[0]:
            gc.set_threshold(_DEEP)  # Or the collector walks the growing traceback over and over.

    setrecursionlimit(asked)
    vars(sys).update(setrecursionlimit=setrecursionlimit, getrecursionlimit=lambda: asked)


def only_clears_screen(command: str) -> bool:
    """Whether a shell command is just `cls` or `clear`, or empty, which turns on colours on Windows."""
    return set(command.lower().replace("|", " ").replace(";", " ").split()) <= {"cls", "clear"}


def _system(command: str | bytes) -> int:
    """Replaces `os.system`, to raise an error. The real one would only return a status that nobody checks."""
    if only_clears_screen(os.fsdecode(command)):
        return 0
    sys.audit("os.system", command)
    raise PermissionError(errno.EPERM, "The sandbox starts no other programs")


def _ignore_refusal(name: str, places: Places) -> None:
    """Make the function `name` of `os` ignore a PermissionError for files in the work folder.

    Some sandboxes must refuse `chmod` and `utime` everywhere, and `shutil.copy` calls them unasked.
    """
    real = getattr(os, name)

    def call(path: Any, *args: Any, **options: Any) -> None:
        try:
            real(path, *args, **options)
        except PermissionError:
            by_handle = isinstance(path, int) or options.get("dir_fd") is not None
            if by_handle or not beneath(os.path.abspath(os.fsdecode(path)), [places.folder]):
                raise
        else:
            return
        os.stat(path)  # `Path.touch` creates a file only if it is told that there is none.

    setattr(os, name, call)


def _plot_to_files(matplotlib: ModuleType) -> None:
    """Force our matplotlib back end. One with a window could not work, and Agg would show nothing."""
    matplotlib.use(f"module://{PLOT_BACKEND}")
    vars(matplotlib)["use"] = lambda *_args, **_options: None


class _PatchingFinder:
    """An import hook that refuses modules that need a window, and patches tempfile, matplotlib and turtle."""

    def __init__(self, places: Places, drawing: Recorder) -> None:
        self._places = places
        self._drawing = drawing

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in (*WINDOW_MODULES, "tempfile", "matplotlib", "turtle", PLOT_BACKEND, *_AFTER_IMPORT):
            return None
        if name == PLOT_BACKEND:
            return self._spec(name, None, lambda module: plots.fill_backend(module, self._places.folder))
        found = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, found), None)
        if spec and beneath(spec.origin or "", [self._places.folder]):
            return spec  # The learner's own file of that name.
        if name in WINDOW_MODULES:
            raise ImportError(f"{name} needs a window, and there is no window in the sandbox", name=name)
        if spec and name == "turtle":
            return self._spec(name, spec, lambda module: patches.apply(module, self._drawing))
        if spec and name == "tempfile":
            return self._spec(name, spec, lambda module: setattr(module, "tempdir", self._places.folder))
        return spec and self._spec(name, spec, _AFTER_IMPORT.get(name, _plot_to_files))

    def _spec(self, name: str, spec: ModuleSpec | None, then: Callable[[ModuleType], None]) -> ModuleSpec:
        spec = spec or type(sys.__spec__)(name, None)
        assert spec is not None
        spec.loader = _LoaderWithHook(spec.loader, then)  # type: ignore[assignment]
        return spec


class _LoaderWithHook:
    """Wraps a module loader, and calls `then` with the module once it has loaded."""

    def __init__(self, loader: Any, then: Callable[[ModuleType], None]) -> None:
        self._loader = loader
        self._then = then
        self._preloaded: ModuleType | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        self._preloaded = patches.take_preloaded() if spec.name == "turtle" else None
        return self._preloaded

    def exec_module(self, module: ModuleType) -> None:
        if module is self._preloaded:
            self._preloaded = None
        elif module.__name__ == "turtle":
            patches.load(module, self._loader.exec_module)
        elif self._loader:
            self._loader.exec_module(module)
        self._then(module)
