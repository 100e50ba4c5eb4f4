"""Remembers slow checks, so that the search for a cause need not wait out their time limits again.

`grade` asks twice about a failing submission: for its score, and later for its cause.
"""

import threading
import time
from collections import deque
from typing import Generic, TypeVar

from sandtutor.tutor.request import ReviewRequest

_SLOW_SECONDS = 0.5
_MAX_KEPT = 32
_T = TypeVar("_T")


class SlowChecks(Generic[_T]):
    """Keeps one value for each of the latest slow requests, until the search for the same submission."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: deque[tuple[object, _T]] = deque(maxlen=_MAX_KEPT)

    def offer(self, request: ReviewRequest, began: float, value: _T) -> None:
        """Keep `value` if a search may follow, and the request has taken long since the time `began`."""
        if request.advise_if_passed and not request.search and time.monotonic() - began > _SLOW_SECONDS:
            with self._lock:
                self._kept.appendleft((_checked(request), value))

    def take(self, request: ReviewRequest) -> _T | None:
        """Remove and return what was kept for a search, if anything."""
        with self._lock:
            for at, (checked, value) in enumerate(self._kept if request.search else ()):
                if checked == _checked(request):
                    del self._kept[at]
                    return value
        return None


def _checked(request: ReviewRequest) -> object:
    """All that a check depends on."""
    return request.exercise, request.policy, request.job
