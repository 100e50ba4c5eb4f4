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

# Most checks take less CPU time than the first, those with pytest or a turtle more, and endless loops pass
# the second.
_LIGHT_SECONDS, _HEAVY_SECONDS = 0.04, 0.6
_FIRST_RUN = {_LIGHT_SECONDS: 17, _HEAVY_SECONDS: 19}  # Nice values, by the CPU seconds used so far.
_FURTHER_RUNS = {0.0: 19}
_BACKLOG = 2  # While so many learners wait for a heavy check in one interpreter, nothing more is explained.
_OVERLOAD_SECONDS = 10


class Turns:
    """Admits `slots` owners at a time, in the order of their arrival. No owner has two slots at once.

    A wait of up to `timeout` absorbs a burst. After one in vain, waits are a tenth as long for a while.
    """

    def __init__(self, slots: int, timeout: float) -> None:
        self._slots, self._timeout = slots, timeout
        self._lock = threading.RLock()
        self._holders: dict[threading.Event, str] = {}
        self._waiting: dict[threading.Event, str] = {}
        self._overloaded_until = 0.0

    @contextlib.contextmanager
    def take(self, owner: str) -> Iterator[bool]:
        """Wait for a slot, and hold it during the block. Give False if there was none in time."""
        ticket, is_overloaded = threading.Event(), time.monotonic() < self._overloaded_until
        try:
            with self._lock:
                self._waiting[ticket] = owner
                self.admit()
            with stopping.waking(ticket.set):
                stopping.check()
                ticket.wait(self._timeout / 10 if is_overloaded else self._timeout)
                stopping.check()
            with self._lock:
                if (
                    self._waiting.pop(ticket, None)
                    and owner not in self._holders.values()
                    and not is_overloaded
                ):
                    self._overloaded_until = time.monotonic() + _OVERLOAD_SECONDS
            yield ticket in self._holders
        finally:
            with self._lock:
                self._waiting.pop(ticket, None)
                self._holders.pop(ticket, None)
                self.admit()

    def admit(self) -> None:
        """Hand out the free slots, unless Results are waiting for the cores."""
        with self._lock:
            for ticket, owner in [] if _has_backlog() else list(self._waiting.items()):
                if len(self._holders) < self._slots and owner not in self._holders.values():
                    self._holders[ticket] = self._waiting.pop(ticket)
                    ticket.set()


_checks: dict[priority.Spending, str] = {}  # Those that have no Result yet, with their owners.
# For each interpreter. A trace and advice take far less time than a search, so they never queue behind one.
_searches = Turns(slots=2, timeout=3)
_traces = Turns(slots=2, timeout=1)


@contextlib.contextmanager
def first_run(request: ReviewRequest) -> Iterator[None]:
    """The block in which a request's own program runs."""
    if not request.owner:
        yield
        return
    with priority.falling(_FIRST_RUN) as spending:
        if request.exercise:
            _checks[spending] = request.owner
        try:
            yield
        finally:
            if _checks.pop(spending, None):
                _searches.admit()
                _traces.admit()


def _has_backlog() -> bool:
    checks = _checks.copy().items()
    return (
        len({owner for one, owner in checks if _LIGHT_SECONDS <= one.cpu_seconds < _HEAVY_SECONDS})
        >= _BACKLOG
    )


@contextlib.contextmanager
def further_runs(request: ReviewRequest, result: Result) -> Iterator[bool]:
    """The block that explains a Result. It gives False if the machine is too busy to run anything more."""
    if not request.owner:
        yield True
        return
    turns = _searches if request.exercise and result.status != "passed" else _traces
    with turns.take(request.owner) as has_turn, priority.falling(_FURTHER_RUNS):
        yield has_turn
