"""The sandbox back ends. Each starts a fresh cell, offers byte streams to it, and destroys it.

A cell is one sandboxed process for one run. cell.py has the interface, and `open_backend` picks an
implementation: native, wasm, container or microvm.
"""

import sys
from importlib import import_module

from sandtutor.errors import SandboxError, UsageError

TYPE_CHECKING = False  # `start_early` must not wait for `typing` to be imported.
if TYPE_CHECKING:
    from sandtutor.sandbox.cell import Backend, CellSpec


def start_early(name: str, packages: tuple[str, ...]) -> None:
    """Have the back end that will probably be opened start on another core, while this process imports.

    `packages` are those of most of the cells to come. Nothing is decided or skipped here: `open_backend`
    checks the sandbox as always, and reports any failure. A wrong guess costs only time.
    """
    if name in ("auto", "native") and sys.platform == "linux":
        from sandtutor.sandbox.native.launch import launch

        try:
            launched = launch()
        except OSError:
            return
        import_module(f"{__name__}.native.backend").start_early(launched, packages)
    elif name in ("auto", "wasm"):
        import_module(f"{__name__}.wasm.backend").start_early(needs_several=bool(packages))


def open_backend(name: str, first: "CellSpec", *, keep_warm: bool) -> "Backend":
    """Start the back end called `name`. Raises SandboxError unless it has shown that its sandbox holds.

    "auto" is native where that works, and otherwise wasm. `first` describes the first cell that will be
    needed, which a back end may start as its test. With `keep_warm`, it keeps spare cells waiting.
    """
    from sandtutor.sandbox.names import BACKENDS

    if name not in ("auto", *BACKENDS):
        raise UsageError(f"backend must be one of auto, {', '.join(BACKENDS)}, not {name!r}.")
    if name != "auto":
        return _open(name, first, keep_warm)
    if sys.platform != "linux":
        return _open("wasm", first, keep_warm)
    try:
        return _open("native", first, keep_warm)
    except SandboxError as no_native:
        try:
            return _open("wasm", first, keep_warm)
        except SandboxError as no_wasm:
            raise SandboxError(f"{no_native}\nWebAssembly would hold on any machine. {no_wasm}") from None


def status_of(name: str) -> str:
    """Describe a back end in a few words, or raise SandboxError if it is not set up. It builds nothing."""
    check_system(name)
    return str(import_module(f"{__name__}.{name}.backend").status())


def _open(name: str, first: "CellSpec", keep_warm: bool) -> "Backend":
    check_system(name)
    kind = getattr(import_module(f"{__name__}.{name}.backend"), f"{name.title()}Backend")
    backend: Backend = kind(first, keep_warm=keep_warm)
    return backend


def check_system(name: str) -> None:
    """Raise SandboxError if that back end cannot work on this operating system."""
    if name in ("native", "microvm") and sys.platform != "linux":
        raise SandboxError(f"The {name} back end needs Linux, such as WSL 2. Here, use wasm or container.")
