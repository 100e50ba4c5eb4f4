"""Puts Results first when many learners share a machine. Nothing here affects a request without an `owner`.

A program runs at the usual priority until it has used more CPU time than ordinary ones do. The work that
follows a Result runs at a low priority, a few reviews at a time. It is left out if its turn does not come,
or if even ordinary programs keep waiting for a core.
"""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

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


class Congestion:
    """Tells from the latest ordinary programs whether the cores are short for more than a moment."""

    RUNS, SECONDS = 40, 10  # More programs than a burst brings, when a whole room presses Check at once.

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._runs: deque[tuple[float, bool]] = deque(maxlen=self.RUNS)

    def note(self, spending: priority.Spending) -> None:
        """Note a finished program. A heavy one has a low priority, so its waiting says nothing."""
        if spending.cpu_seconds < _LIGHT_SECONDS:
            self._runs.append((self._clock(), spending.starved_seconds > 2 * spending.cpu_seconds))

    def is_lasting(self) -> bool:
        """Whether many have run lately, and most waited for a core over twice as long as they ran."""
        since = self._clock() - self.SECONDS
        recent = [waited for at, waited in self._runs.copy() if at > since]
        return len(recent) == self.RUNS and 2 * sum(recent) > self.RUNS


_congestion = Congestion()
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
            _congestion.note(spending)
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
    # Even at the lowest priority, each cell has to be forked, watched and removed at the usual one.
    if not request.owner or _congestion.is_lasting():
        yield not request.owner
        return
    turns = _searches if request.exercise and result.status != "passed" else _traces
    with turns.take(request.owner) as has_turn, priority.falling(_FURTHER_RUNS):
        yield has_turn
