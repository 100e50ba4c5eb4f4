"""Puts Results first when many learners share a machine. Nothing here affects a request without an `owner`.

A program runs at the usual priority until it has used more CPU time than ordinary ones do. The work that
follows a Result runs at a low priority, a few reviews at a time, and is left out if its turn does not come.
"""

import contextlib
import threading
import time
from collections.abc import Iterator

from sandtutor.execution import priority, stopping
from sandtutor.result import Result
from sandtutor.tutor.request import ReviewRequest

ORDINARY_CPU_SECONDS = 0.2
_POLL_SECONDS = 0.1


class Turns:
    """Admits `slots` owners at a time, in the order of their arrival. No owner has two slots at once."""

    def __init__(self, slots: int, timeout: float) -> None:
        self._slots, self._timeout = slots, timeout
        self._changed = threading.Condition()
        self._holders: set[str] = set()
        self._waiting: dict[object, str] = {}

    @contextlib.contextmanager
    def take(self, owner: str) -> Iterator[bool]:
        """Wait for a slot, and hold it during the block. Give False if there was none within the timeout."""
        has_slot = self._wait(owner)
        try:
            yield has_slot
        finally:
            if has_slot:
                with self._changed:
                    self._holders.remove(owner)
                    self._changed.notify_all()

    def _wait(self, owner: str) -> bool:
        ticket, until = object(), time.monotonic() + self._timeout
        with self._changed:
            self._waiting[ticket] = owner
            try:
                while self._next_ticket() is not ticket:
                    stopping.check()
                    if time.monotonic() >= until:
                        return False
                    self._changed.wait(_POLL_SECONDS)
                self._holders.add(owner)
                return True
            finally:
                del self._waiting[ticket]
                if self._next_ticket():
                    self._changed.notify_all()

    def _next_ticket(self) -> object:
        if len(self._holders) >= self._slots:
            return None
        return next((ticket for ticket, owner in self._waiting.items() if owner not in self._holders), None)


# For each interpreter. A trace and advice take far less time than a search, so they never queue behind one.
_searches = Turns(slots=2, timeout=5)
_traces = Turns(slots=2, timeout=2)


def first_run(request: ReviewRequest) -> contextlib.AbstractContextManager[None]:
    """The block in which a request's own program runs."""
    return priority.lowered_after(ORDINARY_CPU_SECONDS) if request.owner else contextlib.nullcontext()


@contextlib.contextmanager
def further_runs(request: ReviewRequest, result: Result) -> Iterator[bool]:
    """The block that explains a Result. It gives False if the machine is too busy to run anything more."""
    if not request.owner:
        yield True
        return
    turns = _searches if request.exercise and result.status != "passed" else _traces
    with turns.take(request.owner) as has_turn, priority.lowered_after(0):
        yield has_turn
