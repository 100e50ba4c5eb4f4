"""Notices that a check has become slow, because a test took long to reach a limit."""

from collections.abc import Callable

from sandtutor.judge.outcomes import TestOutcome

_SLOW_SECONDS = 0.15
_MAX_AHEAD = 3  # Each may take as much memory as the policy allows.


class Pace:
    """Once `is_slow`, `width` more tests may run at once, and the first limit is reported early.

    Once a test `was_stuck` in a loop that can never end, later ones are asked about that sooner.
    """

    def __init__(self, slots: int = 1) -> None:
        self.width = min(slots - 1, _MAX_AHEAD)
        self.is_slow = self.was_stuck = False
        self.on_first_limit: Callable[[TestOutcome], object] | None = None
        self._first: TestOutcome | None = None

    def note(self, test: TestOutcome) -> None:
        """Call this with each test that has run, in order."""
        if test.limit:
            self.was_stuck |= bool(test.outcome and test.outcome.stuck)
            self.is_slow |= test.seconds >= _SLOW_SECONDS
            self._first = self._first or (None if test.hidden else test)

    def go_on(self) -> None:
        """Call this before starting cells for more tests."""
        if self.is_slow and self._first and (report := self.on_first_limit):
            self.on_first_limit = None
            report(self._first)
