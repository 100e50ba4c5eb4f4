"""A clock for time limits. It stands still while this process is suspended, or the machine is paused.

A Supervisor reads it many times a second, so a long gap between two readings is taken for such a pause.
"""

import threading
import time
from collections.abc import Callable

_MAX_GAP = 0.5


class RunningClock:
    """A monotonic clock that leaves out long gaps between its readings."""

    def __init__(self, read: Callable[[], float] = time.monotonic) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._last = read()
        self._paused = 0.0

    def now(self) -> float:
        """The time in seconds, from an arbitrary start."""
        with self._lock:
            reading = self._read()
            self._paused += max(reading - self._last - _MAX_GAP, 0)
            self._last = reading
            return reading - self._paused

    def paused_seconds(self) -> float:
        """The total time left out so far. That includes idle time, when no cell was running."""
        self.now()
        return self._paused


_clock = RunningClock()
now, paused_seconds = _clock.now, _clock.paused_seconds
