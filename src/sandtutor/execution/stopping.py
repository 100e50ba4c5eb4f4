"""Cancellation: lets one thread end the work of another.

Every loop that waits for a cell calls `check`. The exception that it raises unwinds the work, which kills the
cell.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeVar

from sandtutor.errors import SandboxError

_T = TypeVar("_T")
_signal: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class StoppedError(SandboxError):
    """The work was cancelled."""


class Stop(threading.Event):
    """A request to stop, which also wakes a thread that waits for something else. See `waking`."""

    def __init__(self) -> None:
        super().__init__()
        self.wake: Callable[[], object] | None = None

    def set(self) -> None:
        super().set()
        if wake := self.wake:
            wake()


@contextlib.contextmanager
def waking(wake: Callable[[], object]) -> Iterator[None]:
    """Have `wake` called if a `Stop` cancels this thread's work during the block, so it need not poll."""
    stop = found if isinstance(found := _signal.get(), Stop) else Stop()
    stop.wake = wake
    try:
        yield
    finally:
        stop.wake = None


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
