"""A clock for time limits. It stands still while this process is suspended, or the machine is paused.

Whoever watches a cell reads it many times a second, so a long gap between two readings is such a pause.
"""

import threading
import time
from collections.abc import Callable

_MAX_GAP = 0.5


class RunningClock:
    def __init__(self, read: Callable[[], float] = time.monotonic) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._last = read()
        self._paused = 0.0

    def now(self) -> float:
        """Seconds, from no fixed start."""
        with self._lock:
            reading = self._read()
            self._paused += max(reading - self._last - _MAX_GAP, 0)
            self._last = reading
            return reading - self._paused

    def paused_seconds(self) -> float:
        """How long it has stood still in all. That includes time in which nothing was being watched."""
        self.now()
        return self._paused


_clock = RunningClock()
now, paused_seconds = _clock.now, _clock.paused_seconds
