"""Follows what a class's learners do, in memory, so that the teacher's page opens none of their files."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from sandtutor import text
from sandtutor.class_folder import ClassFolder, Person
from sandtutor.class_folder.activity import ActivityTable, Effort, Mistake
from sandtutor.progress import Key, Standing
from sandtutor.result import Result
from sandtutor.tutor import Review

BREAK_MINUTES = 15  # A learner who does nothing for this long has stopped working.
_STORE_EDITS_SECONDS = 60


class LearnerActivity(NamedTuple):
    """One learner's efforts, and the exercise of the latest. It is replaced, and never changed.

    `revision` is the count of all learners' changes, at this one's last change of standing or score.
    """

    efforts: Mapping[Key, Effort] = {}
    latest: Key | None = None
    revision: int = 0


class Activity:
    """Is told of every save, check and run, from any thread. It ignores the teacher's, and plain `serve`'s.

    `epoch` differs each time that the server starts, since `revision` then counts from 0 again.
    """

    def __init__(self, folder: ClassFolder | None, clock: Callable[[], float] = time.time) -> None:
        self.epoch, self.revision = secrets.token_hex(4), 0
        self._clock, self._lock = clock, threading.Lock()
        self._table = ActivityTable(folder) if folder else None
        self._learners = {
            person: LearnerActivity(efforts, max(efforts, key=lambda key: efforts[key].active_at))
            for person, efforts in (self._table.read() if self._table else {}).items()
        }

    def close(self) -> None:
        with self._lock:
            table, self._table = self._table, None
        if table:
            table.close()

    def of(self, person: Person) -> LearnerActivity:
        return self._learners.get(person.key) or LearnerActivity()

    def edited(self, person: Person | None, key: Key) -> None:
        self._act(person, key, lambda effort: effort)

    def checked(self, person: Person | None, key: Key, result: Result) -> None:
        """Note a score at once: the learner may leave before there is feedback."""
        tests = result.test_results

        def change(effort: Effort) -> Effort:
            is_solved = effort.is_solved or result.status == "passed"
            if is_solved or tests.passed > effort.best:
                effort = replace(effort, failures=0, best=max(effort.best, tests.passed))
            effort = replace(effort, is_solved=is_solved, passed=tests.passed, total=tests.total)
            if not _has_failed(result):
                return replace(effort, failures=0, check_mistake=None, run_mistake=None)
            mistake = Mistake(effort.active_at, error=_error_type(result))
            return replace(_with_failure(effort), check_mistake=mistake, run_mistake=None)

        self._act(person, key, change)

    def explained(self, person: Person | None, key: Key, review: Review) -> None:
        """Add the feedback to the check that `checked` has noted."""
        if _has_failed(review.result):
            self._act(
                person,
                key,
                lambda one: replace(one, check_mistake=one.check_mistake and _mistake(review, one)),
            )

    def ran(self, person: Person | None, key: Key, review: Review) -> None:
        def change(effort: Effort) -> Effort:
            if _has_failed(review.result):
                return replace(_with_failure(effort), run_mistake=_mistake(review, effort))
            # A run that ends well shows that a crash is mended, and not that the tests would pass.
            return replace(effort, run_mistake=None, failures=effort.failures if effort.check_mistake else 0)

        self._act(person, key, change)

    def reconcile(self, person: Person | None, standings: Mapping[Key, Standing]) -> None:
        """Take over what the learner's own file says, in case a server was killed before it could note it."""
        with self._lock:
            if not (self._table and person) or person.is_teacher:
                return
            for key, standing in standings.items():
                effort = self.of(person).efforts.get(key)
                if not effort or (standing == "solved" and not effort.is_solved):
                    active_at = effort.active_at if effort else 0
                    self._put(person, key, Effort(active_at, standing == "solved"), self.of(person).latest)

    def _act(self, person: Person | None, key: Key, change: Callable[[Effort], Effort]) -> None:
        with self._lock:
            if not (self._table and person) or person.is_teacher:
                return
            now, effort = self._clock(), self.of(person).efforts.get(key, Effort())
            failures = 0 if now - effort.active_at > BREAK_MINUTES * 60 else effort.failures
            self._put(person, key, change(replace(effort, active_at=now, failures=failures)), key)

    def _put(self, person: Person, key: Key, effort: Effort, latest: Key | None) -> None:
        efforts, _, revision = self.of(person)
        old = efforts.get(key)
        is_news = not old or replace(old, active_at=effort.active_at) != effort
        revision = self.revision + 1 if is_news else revision
        self._learners[person.key] = LearnerActivity({**efforts, key: effort}, latest, revision)
        self.revision = max(self.revision, revision)  # Last, since readers take no lock.
        is_due = old and old.active_at // _STORE_EDITS_SECONDS != effort.active_at // _STORE_EDITS_SECONDS
        if self._table and (is_news or is_due):
            self._table.write_soon(person.key, key, effort)


def _has_failed(result: Result) -> bool:
    return result.status != "passed" and not result.test_results.is_undecided


def _with_failure(effort: Effort) -> Effort:
    since = effort.failing_since if effort.failures else effort.active_at
    return replace(effort, failures=effort.failures + 1, failing_since=since)


def _error_type(result: Result) -> str | None:
    return text.shorten(result.error.type, 60) if result.error else None


def _mistake(review: Review, effort: Effort) -> Mistake:
    feedback = review.feedback
    headline = text.shorten(feedback.headline, 300)
    return Mistake(effort.active_at, feedback.cause, _error_type(review.result), headline)
