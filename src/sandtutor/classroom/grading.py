"""Has each learner's submission assessed, and saves the results in the cache.

Only a few submissions are in memory at a time, and identical ones are assessed once.
"""

import queue
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Literal

from msgspec import Struct

from sandtutor.classroom import file_selection, result_cache
from sandtutor.classroom.result_cache import ResultCache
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
    """Why a learner has no assessment.

    The cause is their `files`, a mistake in the `exercise`, an `internal` fault of sandtutor, or a `missing`
    submission. The learner is not shown the `reason` for `exercise` or `internal`.
    """

    kind: Literal["files", "exercise", "internal", "missing"]
    reason: str


class LearnerEntry(Struct):
    """The outcome of grading one learner: the `key` of their assessment in the cache, or a `failure`.

    `notes` say how their files were selected, and `submission` is a digest of those files. `is_new` is false
    if the assessment comes from an earlier run.
    """

    learner: Learner
    key: str = ""
    notes: tuple[str, ...] = ()
    failure: GradingFailure | None = None
    is_new: bool = False
    submission: str = ""


class Grader:
    """Sends submissions to a Reviewer, several at a time. `search` asks for the cause of each failure too."""

    def __init__(
        self, exercise: Exercise, policy: Policy, reviewer: Reviewer, cache: ResultCache, *, search: bool
    ) -> None:
        self._exercise, self._policy, self._search = exercise, policy, search
        self._reviewer, self._cache = reviewer, cache
        self._conditions = result_cache.digest_of_conditions(exercise, policy)
        self._executor = BoundedExecutor("assessments", _MAX_THREADS)
        self._waiting: dict[str, list[LearnerEntry]] = {}
        self._new: set[str] = set()
        self._done: queue.SimpleQueue[tuple[str, Submission, Future[Assessment]]] = queue.SimpleQueue()

    def close(self) -> None:
        self._executor.close()

    def trial_run(self) -> Assessment:
        """Assess the exercise's solution, or else its starter, so a broken exercise fails early."""
        content = self._exercise.content
        submission = submit(content.starter | content.solution, wanted=content.files)
        key = result_cache.cache_key(
            f"trial {self._conditions}", result_cache.digest_of_submission(submission)
        )
        self._reviewer.open()
        if not self._is_saved(key, submission, search=False):
            self._cache.save(key, self._assess(submission, search=False), {})
        return self._cache.assessment(key)

    def grade(self, learners: Iterable[Learner], advance: Callable[[int], object]) -> list[LearnerEntry]:
        """Grade all the learners. `advance` is called with how many more are done."""
        entries = []
        for learner in learners:
            entries.append(LearnerEntry(learner))
            if not self._start(entries[-1]):
                advance(1)
            # The concurrency is read each time, since workers may join or leave.
            while self._done.qsize() or len(self._waiting) >= min(self._reviewer.concurrency, _MAX_THREADS):
                advance(self._finish_one())
        while self._waiting:
            advance(self._finish_one())
        return entries

    def _start(self, entry: LearnerEntry) -> bool:
        """Select a learner's files and start their assessment. Returns whether there is one to wait for."""
        learner = entry.learner
        try:
            own_name = learner.name if learner.layout == "plain" else None
            submission, entry.notes = file_selection.select_files(learner.members, self._exercise, own_name)
        except Exception as error:
            entry.failure = _as_failure(error)
            return False
        entry.submission = result_cache.digest_of_submission(submission)
        key = entry.key = result_cache.cache_key(self._conditions, entry.submission)
        if key not in self._waiting:
            if key in self._new or self._is_saved(key, submission, search=self._search):
                entry.is_new = key in self._new
                return False
            future = self._executor.submit(lambda: self._assess(submission, search=self._search))
            future.add_done_callback(lambda done: self._done.put((key, submission, done)))
        self._waiting.setdefault(key, []).append(entry)
        return True

    def _is_saved(self, key: str, submission: Submission, *, search: bool) -> bool:
        """Whether the cache has an assessment from an environment that could make this one now."""
        if not (environment := self._cache.saved_environment(key, searched=search)):
            return False
        try:
            return environment in self._reviewer.environments(self._request(submission, search=search))
        except UsageError:  # No worker can take it. Assessing it gives the row that reason.
            return False

    def _finish_one(self) -> int:
        """Wait up to a second for an assessment, and save it. Returns how many learners share it."""
        try:
            key, submission, done = self._done.get(timeout=1)  # Then see whether more workers have joined.
        except queue.Empty:
            return 0
        entries, error = self._waiting.pop(key), done.exception()
        if isinstance(error, UnavailableError):
            raise error
        if not error:
            self._cache.save(key, done.result(), submission.sources)
            self._new.add(key)
        for entry in entries:
            entry.is_new, entry.failure = True, _as_failure(error) if isinstance(error, Exception) else None
        return len(entries)

    def _assess(self, submission: Submission, *, search: bool) -> Assessment:
        """Assess a submission, and retry after an internal fault."""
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


def _as_failure(error: Exception) -> GradingFailure:
    """Classify an error by who is to blame: the exercise, the learner's files, or sandtutor."""
    if isinstance(error, UsageError):
        return GradingFailure("exercise" if isinstance(error, ExerciseError) else "files", str(error))
    return GradingFailure("internal", wire.RemoteFailure.of(error).message)
