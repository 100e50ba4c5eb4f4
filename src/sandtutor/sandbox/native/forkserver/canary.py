"""Checks a finished lockdown from inside, by trying something that each layer must refuse.

The first cell of each fork server runs this, and so does every cell in a container or a VM.
"""

from __future__ import annotations

import _socket
import errno
import os
import sys
from _collections_abc import Callable

from .wire import SetupError

if sys.platform != "linux":
    raise ImportError("Linux only")


def verify(layers: list[str], address_space: int) -> list[str]:
    """Return `layers` if each of them is seen to hold, and otherwise raise SetupError."""
    held = {
        "seccomp": _refusal(_socket.socket) == _refusal(_fork) == errno.EPERM,
        "landlock": _refusal(lambda: os.listdir("/")) == errno.EACCES,
        "limits": _refusal(lambda: bytes(address_space)) == errno.ENOMEM,
        "namespaces": os.getpid() == 2 and _refusal(lambda: os.stat("/proc")) == errno.ENOENT,
        "restricted_user": 0 not in os.getresuid() + os.getresgid() and not os.getgroups(),
    }
    for layer in layers:
        if not held[layer]:
            raise SetupError(f"the {layer} layer was applied, but did not hold")
    try:
        __import__("colorsys")
    except (ImportError, OSError):
        raise SetupError(
            "the sandbox's user cannot read Python's standard library; make it readable by all "
            "(chmod -R a+rX), or start sandtutor as an ordinary user"
        ) from None
    return layers


def _refusal(attempt: Callable[[], object]) -> int | None:
    """The errno with which `attempt` fails, or None if it succeeds."""
    try:
        attempt()
    except OSError as error:
        return error.errno
    except MemoryError:
        return errno.ENOMEM
    return None


def _fork() -> None:
    if not os.fork():
        os._exit(0)
