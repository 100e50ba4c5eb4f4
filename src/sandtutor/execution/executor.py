"""The one limit on concurrent work: a fixed number of slots, with a bounded queue in front of them."""

import functools
import math
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from sandtutor.errors import BusyError
from sandtutor.execution import stopping
from sandtutor.processes import usable_cores

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

MAX_QUEUE = 256
PROGRAMS_PER_CORE = 4
_MAX_RETRY_SECONDS = 30
_POLL_SECONDS = 0.1
_T = TypeVar("_T")
_has_slot: ContextVar[bool] = ContextVar("has_slot", default=False)


class BoundedExecutor:
    """Runs at most `slots` functions at a time, for threads (`call`, `submit`) or an event loop (`run`).

    Work takes one slot, where it comes in. While it holds that, it passes any other executor without waiting.
    `what` names the work, in the plural, for the message of a BusyError.
    """

    def __init__(self, what: str, slots: int | None = None, max_queue: int = MAX_QUEUE) -> None:
        self._what, self._max_queue = what, max_queue
        self._slots = slots or PROGRAMS_PER_CORE * usable_cores()
        self._free = threading.Semaphore(self._slots)
        self._unfinished: dict[Future[Any], threading.Event] = {}
        self._usual_seconds = 0.0
        self._is_closed = False

    def call(self, work: Callable[[], _T]) -> _T:
        """Wait for a slot, and do the work on this thread."""
        if _has_slot.get():
            return work()
        while not self._free.acquire(timeout=_POLL_SECONDS):
            stopping.check()
        token = _has_slot.set(True)
        try:
            return work()
        finally:
            _has_slot.reset(token)
            self._free.release()

    def submit(self, work: Callable[[], _T]) -> "Future[_T]":
        """Queue the work for another thread, or raise BusyError. One thread at a time may submit."""
        if self._is_closed:
            raise stopping.StoppedError("sandtutor has been closed.")
        if len(self._unfinished) >= self._slots + self._max_queue:
            seconds = min(max(math.ceil(self._usual_seconds / 4), 1), _MAX_RETRY_SECONDS)
            raise BusyError(f"Too many {self._what} are under way. Try again in {seconds} s.", seconds)
        stop = stopping.Stop()
        future = self._threads.submit(stopping.until, stop, lambda: self.call(work))
        self._unfinished[future] = stop
        future.add_done_callback(self._unfinished.pop)
        return future

    async def run(self, work: Callable[[], _T]) -> _T:
        """Await the work. Cancelling stops it, and returns only when its cells are gone."""
        import asyncio  # It is slow to import, and a plain run has no use for it.

        began, future = time.monotonic(), self.submit(work)
        stop, done = self._unfinished.get(future), asyncio.wrap_future(future)
        done.add_done_callback(lambda _: done.cancelled() or done.exception())  # Or asyncio would log it.
        try:
            await asyncio.wait([done])
        except asyncio.CancelledError:
            if stop:
                stop.set()
            future.cancel()
            await asyncio.wait([done])
            raise
        self._usual_seconds += (time.monotonic() - began - self._usual_seconds) / 10
        return future.result()

    def close(self) -> None:
        """Stop all submitted work, and wait until it has ended."""
        self._stop_all()
        self._threads.shutdown()

    async def aclose(self) -> None:
        """Like `close`, without blocking the event loop."""
        import asyncio

        self._stop_all()
        await asyncio.to_thread(self._threads.shutdown)

    def _stop_all(self) -> None:
        self._is_closed = True
        for stop in list(self._unfinished.values()):
            stop.set()

    @functools.cached_property
    def _threads(self) -> "ThreadPoolExecutor":
        from concurrent.futures import ThreadPoolExecutor  # As slow, and `call` needs no thread.

        return ThreadPoolExecutor(self._slots, thread_name_prefix="sandtutor")


def interactive_executor(slots: int | None = None) -> BoundedExecutor:
    """Slots for programs that read from a person. Those can wait for minutes, so none is queued."""
    return BoundedExecutor("interactive programs, perhaps in other tabs,", slots, max_queue=0)
