"""Cancellation: lets one thread end the work of another.

Every loop that waits for a cell calls `check`. The exception that it raises unwinds the work, which kills the
cell.
"""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

from sandtutor.errors import SandboxError

_T = TypeVar("_T")
_signal: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class StoppedError(SandboxError):
    """The work was cancelled."""


def until(stop: threading.Event, work: Callable[[], _T]) -> _T:
    """Do the work on this thread. Once `stop` is set, `check` raises inside it."""
    token = _signal.set(stop)
    try:
        check()
        return work()
    finally:
        _signal.reset(token)


def check() -> None:
    """Raise StoppedError if this thread's work has been cancelled."""
    if (stop := _signal.get()) and stop.is_set():
        raise StoppedError("sandtutor was closed before this was done.")
