"""Back ends. Each does one thing: it starts a fresh cell, offers byte streams to it, and destroys it."""

import sys
from typing import Literal, get_args

from sandtutor.errors import SandboxError, UsageError
from sandtutor.sandbox.cell import Backend

BackendName = Literal["auto", "native", "wasm", "container", "microvm"]


def open_backend(name: str, *, keep_warm: bool) -> Backend:
    """Raises SandboxError unless the back end has proved that it holds."""
    if name not in get_args(BackendName):
        raise UsageError(f"backend must be one of {', '.join(get_args(BackendName))}, not {name!r}.")
    if name not in ("auto", "native"):
        raise SandboxError(f"This version of sandtutor has no {name} back end. Use the native one, on Linux.")
    if sys.platform != "linux":
        raise SandboxError(
            "sandtutor's sandbox needs Linux, so nothing can run here. Use WSL 2 or a Linux virtual machine."
        )
    from sandtutor.sandbox.native.backend import NativeBackend

    return NativeBackend(keep_warm=keep_warm)
