"""Starts later tests on idle cores, while the judge waits for a slow one.

The judge still takes the tests in order, and keeps all the records itself. It only finds that some have run
already. So neither the Result nor its order depends on what was started here.
"""

import contextlib
import contextvars
import functools
import itertools
import threading
from collections.abc import Callable, Iterable
from typing import Generic, Self, TypeVar

from sandtutor.execution import cores, stopping
from sandtutor.execution.supervisor import TICK

_T = TypeVar("_T")
_WINDOW_SECONDS = 0.06  # Linux counts idle time in steps of 0.01 s.
_IDLE_SHARE = 0.6  # A core that was idle for this much of the window is free.
_MAX_LATER = 8  # It bounds the cells that have finished and wait to be judged.


class _Run(Generic[_T]):
    """Work on a thread of its own, which can be stopped. `result` stays None if it fails."""

    def __init__(self, work: Callable[[], _T]) -> None:
        # An event, since a Ctrl-C in `Thread.join` can mark a thread as ended while it runs.
        self.stop, self.ended = stopping.Stop(), threading.Event()
        self.result: _T | None = None
        variables = contextvars.copy_context()  # They hold the cells' priority.
        threading.Thread(target=variables.run, args=(self._do, work), name="sandtutor", daemon=True).start()

    def _do(self, work: Callable[[], _T]) -> None:
        try:
            # The judge then runs the test itself, and meets any lasting error in its turn.
            with contextlib.suppress(Exception):
                self.result = stopping.until(self.stop, work)
        finally:
            self.ended.set()


class Lookahead(Generic[_T]):
    """Calls `work` with the numbers of later tests, for at most `width` at a time.

    Leaving the block stops all of it, and passes each result that was not taken to `discard`.
    """

    def __init__(
        self, work: Callable[[int], _T], width: int, discard: Callable[[_T], object] = lambda _: None
    ) -> None:
        self._work, self._width, self._discard = work, width, discard
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._runs: dict[int, _Run[_T]] = {}
        self._scheduler: _Run[None] | None = None
        self._current = -1
        self._later: list[int] = []

    def reach(self, number: int, later: Iterable[int]) -> None:
        """Say that the judge is at this test, and which follow. Work on earlier ones is stopped."""
        with self._lock:
            self._current, self._later = number, [*itertools.islice(later, _MAX_LATER)]
            for earlier, run in self._runs.items():
                if earlier < number:
                    run.stop.set()
        if self._width and self._later and not self._scheduler:
            self._scheduler = _Run(self._schedule)

    def take(self, number: int) -> _T | None:
        """Wait for the result of the test just reached. None if the judge has to run it."""
        if not (run := self._runs.get(number)):
            return None
        while not run.ended.wait(TICK):
            stopping.check()
        result, run.result = run.result, None
        return result

    def _schedule(self) -> None:
        stop, width = self._closed, min(self._width, cores.within_quota() - 1)
        while width and not stop.is_set():
            number = self._current
            free = int(cores.idle_during(lambda: stop.wait(_WINDOW_SECONDS)) + 1 - _IDLE_SHARE)
            with self._lock:
                # Quick tests are quicker still in the cell that they share.
                if number != self._current or stop.is_set():
                    continue
                ahead = sum(not run.ended.is_set() for one, run in self._runs.items() if one != number)
                waiting = [one for one in self._later if one not in self._runs]
                for one in waiting[: max(min(free, width - ahead), 0)]:
                    self._runs[one] = _Run(functools.partial(self._work, one))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()
            for run in self._runs.values():
                run.stop.set()
        if self._scheduler:
            self._scheduler.ended.wait()
        for run in self._runs.values():
            run.ended.wait()
            if run.result is not None:
                self._discard(run.result)
