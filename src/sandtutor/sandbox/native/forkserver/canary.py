"""Run by a server's first cell, once locked down: a layer counts only if it is seen to hold."""

from __future__ import annotations

import _socket
import errno
import os
import sys
from _collections_abc import Callable

from .lockdown import Plan
from .wire import SetupError

if sys.platform != "linux":
    raise ImportError("Linux only")


def layers_that_hold(plan: Plan, limits: dict[str, int]) -> list[str]:
    held = {
        "seccomp": _refusal(_socket.socket) == _refusal(_fork) == errno.EPERM,
        "landlock": _refusal(lambda: os.listdir("/")) == errno.EACCES,
        "limits": _refusal(lambda: bytes(limits["address_space"])) == errno.ENOMEM,
        "namespaces": os.getpid() == 2 and _refusal(lambda: os.stat("/proc")) == errno.ENOENT,
        "restricted_user": plan.as_root and 0 not in os.getresuid() + os.getresgid() and not os.getgroups(),
    }
    planned = {
        "seccomp": True,
        "landlock": plan.landlock is not None,
        "limits": True,
        "namespaces": plan.in_namespaces,
        "restricted_user": plan.as_root,
    }
    for layer, expected in planned.items():
        if expected and not held[layer]:
            raise SetupError(f"the {layer} layer was applied, but did not hold")
    try:
        __import__("colorsys")
    except (ImportError, OSError):
        raise SetupError(
            "the sandbox's user cannot read Python's standard library; make it readable by all "
            "(chmod -R a+rX), or start sandtutor as an ordinary user"
        ) from None
    return [layer for layer, expected in planned.items() if expected]


def _refusal(attempt: Callable[[], object]) -> int | None:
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
