"""Gets an assessment for each learner into the ledger, with only a few submissions in memory at a time."""

import functools
import queue
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Literal, Self

from msgspec import Struct

from sandtutor.classroom import matching, result_cache
from sandtutor.classroom.roster import Learner
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.execution import stopping
from sandtutor.execution.executor import BoundedExecutor
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.policy import Policy
from sandtutor.service import Reviewer, UnavailableError, wire
from sandtutor.submission import Submission, submit
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.request import ReviewRequest

TRIES = 3
_PAUSE_SECONDS = 0.2
_MAX_THREADS = 512


class GradingFailure(Struct, frozen=True):
    """Why there is no assessment. Only a reason about the learner's own `files` is theirs to read."""

    kind: Literal["files", "exercise", "ours", "missing"]
    reason: str


class LearnerEntry(Struct):
    """It has a `key` into the ledger, or a `setback`. `submission` is a digest of what was handed in."""

    learner: Learner
    key: str = ""
    notes: tuple[str, ...] = ()
    setback: GradingFailure | None = None
    is_new: bool = False
    submission: str = ""


class Grading:
    def __init__(
        self,
        exercise: Exercise,
        policy: Policy,
        reviewer: Reviewer,
        saved: result_cache.ResultCache,
        *,
        search: bool,
    ) -> None:
        self._exercise, self._policy, self._search = exercise, policy, search
        self._reviewer, self._ledger = reviewer, saved
        self._terms = result_cache.terms(exercise, policy)
        self._executor = BoundedExecutor("assessments", _MAX_THREADS)
        self._waiting: dict[str, list[LearnerEntry]] = {}
        self._new: set[str] = set()
        self._done: queue.SimpleQueue[tuple[str, Submission, Future[Assessment]]] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.close()

    def try_the_exercise(self) -> Assessment:
        """With its solution, or else its starter. A mistake in it then stops the run before any learner."""
        content = self._exercise.content
        submission = submit(content.starter | content.solution, wanted=content.files)
        key = result_cache.key_of(f"trial {self._terms}", result_cache.digest_of_submission(submission))
        self._reviewer.open()
        if not self._is_saved(key, submission, search=False):
            self._ledger.save(key, self._assess(submission, search=False), {})
        return self._ledger.assessment(key)

    def grade(self, learners: Iterable[Learner], advance: Callable[[int], object]) -> list[LearnerEntry]:
        entries = []
        for learner in learners:
            entries.append(LearnerEntry(learner))
            if not self._begin(entries[-1]):
                advance(1)
            while (
                len(self._waiting) >= min(self._reviewer.concurrency, _MAX_THREADS) or not self._done.empty()
            ):
                advance(self._finish_one())
        while self._waiting:
            advance(self._finish_one())
        return entries

    def _begin(self, entry: LearnerEntry) -> bool:
        """False if there is nothing to wait for."""
        learner = entry.learner
        try:
            own_name = learner.name if learner.layout == "plain" else None
            submission, entry.notes = matching.pick(learner.members, self._exercise, own_name)
        except Exception as error:
            entry.setback = _setback(error)
            return False
        entry.submission = result_cache.digest_of_submission(submission)
        key = entry.key = result_cache.key_of(self._terms, entry.submission)
        if key not in self._waiting:
            if key in self._new or self._is_saved(key, submission, search=self._search):
                entry.is_new = key in self._new
                return False
            work = functools.partial(self._assess, submission, search=self._search)
            doing = self._executor.submit(work)
            doing.add_done_callback(lambda done: self._done.put((key, submission, done)))
        self._waiting.setdefault(key, []).append(entry)
        return True

    def _is_saved(self, key: str, submission: Submission, *, search: bool) -> bool:
        """Whether an earlier run graded this as it would be graded now."""
        if not (made_in := self._ledger.saved(key, searched=search)):
            return False
        try:
            return made_in in self._reviewer.environments(self._request(submission, search=search))
        except UsageError:  # No worker can take it. Assessing it gives the row that reason.
            return False

    def _finish_one(self) -> int:
        """Returns how many learners that was for."""
        try:
            key, submission, done = self._done.get(timeout=1)  # Meanwhile, more workers may have come.
        except queue.Empty:
            return 0
        entries, error = self._waiting.pop(key), done.exception()
        if isinstance(error, UnavailableError):
            raise error
        if not error:
            self._ledger.save(key, done.result(), submission.sources)
            self._new.add(key)
        for entry in entries:
            entry.is_new, entry.setback = True, _setback(error) if isinstance(error, Exception) else None
        return len(entries)

    def _assess(self, submission: Submission, *, search: bool) -> Assessment:
        request = self._request(submission, search=search)
        for number in range(1, TRIES):
            try:
                return self._reviewer.assess(request)
            except (UsageError, UnavailableError, stopping.StoppedError):
                raise
            except Exception:
                time.sleep(number * _PAUSE_SECONDS)
        # If it is the search for a cause that fails, the learner can still have a grade.
        return self._reviewer.assess(self._request(submission, search=False))

    def _request(self, submission: Submission, *, search: bool) -> ReviewRequest:
        return ReviewRequest(self._policy, Job(submission), self._exercise, "file", search=search)


def _setback(error: Exception) -> GradingFailure:
    if isinstance(error, UsageError):
        return GradingFailure("exercise" if isinstance(error, ExerciseError) else "files", str(error))
    return GradingFailure("ours", wire.RemoteFailure.of(error).message)
