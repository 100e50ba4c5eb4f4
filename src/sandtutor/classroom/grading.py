"""Has each part of each learner's submission assessed, and saves the results in the cache.

All are scored first. Then the cause of each failure is looked for, guided by the submissions that passed.
That search is saved apart and gives only feedback, so no score depends on a classmate.

Only a few submissions are in memory at a time, and identical ones are assessed once.
"""

import functools
import queue
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from sandtutor.classroom import part_files, peers, result_cache
from sandtutor.classroom.result_cache import ResultCache
from sandtutor.classroom.roster import Learner
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.execution import stopping
from sandtutor.execution.executor import BoundedExecutor
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise, needs
from sandtutor.exercises.assignment import Assignment
from sandtutor.policy import Policy
from sandtutor.service import Reviewer, UnavailableError, wire
from sandtutor.submission import Submission, submit
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.request import ReviewRequest

TRIES = 3
_PAUSE_SECONDS = 0.2
_WAIT_SECONDS = 1
_MAX_THREADS = 512


class GradingFailure(Struct, frozen=True):
    """Why there is no assessment.

    The cause is the learner's `files`, a mistake in the `exercise`, an `internal` fault of sandtutor, a
    `missing` submission, or a part that was `omitted` although others were handed in. The learner is not
    shown the `reason` for `exercise` or `internal`.
    """

    kind: Literal["files", "exercise", "internal", "missing", "omitted"]
    reason: str


class PartEntry(Struct):
    """The outcome of grading one learner's `part`: the `key` of its assessment in the cache, or a `failure`.

    `notes` say how the files were selected, and `submission` is a digest of those files. `is_new` is false if
    the score comes from an earlier run.
    """

    learner: Learner
    part: str
    key: str = ""
    notes: tuple[str, ...] = ()
    failure: GradingFailure | None = None
    is_new: bool = False
    submission: str = ""


class LearnerEntry(NamedTuple):
    """A learner, with an entry under the name of each part that has tests."""

    learner: Learner
    parts: dict[str, PartEntry]

    @property
    def is_absent(self) -> bool:
        return all(one.failure and one.failure.kind == "missing" for one in self.parts.values())


class _Conditions(NamedTuple):
    """What a part is tested with, and a `digest` of that."""

    exercise: Exercise
    policy: Policy
    digest: str


class _Task(NamedTuple):
    """A request under way, and the learners who wait for it. A search has the assessment that is `scored`."""

    request: ReviewRequest
    entries: list[PartEntry]
    scored: Assessment | None = None


class Grader:
    """Sends submissions to a Reviewer, several at a time. `search` asks for the cause of each failure too."""

    def __init__(
        self, assignment: Assignment, policy: Policy, reviewer: Reviewer, cache: ResultCache, *, search: bool
    ) -> None:
        self._assignment, self._reviewer, self._cache, self._search = assignment, reviewer, cache, search
        self._conditions: dict[str, _Conditions] = {}
        for part, exercise in assignment.tested_parts:
            limits = needs.policy_for(exercise.content, policy)
            digest = result_cache.digest_of_conditions(exercise, limits)
            self._conditions[part.name] = _Conditions(exercise, limits, digest)
        self._last_selection: tuple[Learner | None, dict[str, part_files.Selection]] = None, {}
        self._executor = BoundedExecutor("assessments", _MAX_THREADS)
        self._waiting: dict[str, _Task] = {}
        self._new: set[str] = set()
        self._done: queue.SimpleQueue[tuple[str, Future[Assessment]]] = queue.SimpleQueue()

    def close(self) -> None:
        self._executor.close()

    def trial_run(self, part: str) -> Assessment:
        """Assess a part's solution, or else its starter, so that a broken exercise fails early."""
        exercise, _, conditions = self._conditions[part]
        content = exercise.content
        submission = submit(content.starter | content.solution, wanted=content.files)
        key = result_cache.cache_key(f"trial {conditions}", result_cache.digest_of_submission(submission))
        self._reviewer.open()
        if not self._is_saved(key, request := self._request(part, submission)):
            self._cache.save(key, self._assess(request), {})
        return self._cache.assessment(key)

    def grade(self, learners: Iterable[Learner], advance: Callable[[int], object]) -> list[LearnerEntry]:
        """Grade all the learners. `advance` is called with how many more of their parts are done."""
        graded = [
            LearnerEntry(learner, {part: PartEntry(learner, part) for part in self._conditions})
            for learner in learners
        ]
        entries = [entry for _, parts in graded for entry in parts.values()]
        passing: dict[str, set[str]] = {part: set() for part in self._conditions}
        unexplained: deque[PartEntry] = deque()
        upcoming: deque[PartEntry] = deque()

        @functools.lru_cache(len(passing))
        def guides_of(part: str, _passed_so_far: int) -> tuple[tuple[peers.Sources, ...], str]:
            exercise = self._conditions[part].exercise
            chosen = peers.choose(map(self._cache.sources, passing[part]), exercise.files)
            return chosen, result_cache.digest_of_guides(exercise, chosen)

        def start_search(entry: PartEntry, *, waits: bool = True) -> bool:
            return self._start_search(entry, *guides_of(entry.part, len(passing[entry.part])), waits=waits)

        def search_ahead() -> bool:
            # A submission that is slow to score has most likely failed, and so will not change the guides.
            # If it does change them, this search has another key than the one that is asked for later.
            if not upcoming:
                return False
            start_search(upcoming.popleft(), waits=False)
            return True

        for entry in self._each(entries, self._start_scoring, search_ahead):
            scored = self._cache.assessment(entry.key) if self._search and not entry.failure else None
            if scored and scored.result.status == "passed" and not scored.unjudged:
                passing[entry.part].add(entry.key)
            if scored and scored.may_improve:
                # The slowest go first, or the other cores would stand idle at the end.
                for line in (unexplained, upcoming):
                    line.insert(0 if scored.result.status == "timeout" else len(line), entry)
            else:
                advance(1)
        for _ in self._each(unexplained, start_search, lambda: False):
            advance(1)
        return graded

    def _each(
        self, entries: Iterable[PartEntry], start: Callable[[PartEntry], bool], ahead: Callable[[], bool]
    ) -> Iterator[PartEntry]:
        """Yield each entry as it is done. `start` begins one, and says whether there is work to wait for.

        If the last entries take long, `ahead` is called to start later work in an idle slot, if it has any.
        """
        for entry in entries:
            if not start(entry):
                yield entry
            while self._done.qsize() or self._is_full:
                yield from self._finish_one()
        began = time.monotonic()
        while any(task.entries for task in self._waiting.values()):
            if time.monotonic() - began < _WAIT_SECONDS or self._is_full or not ahead():
                yield from self._finish_one()

    @property
    def _is_full(self) -> bool:
        """Whether every slot is in use. The concurrency is read each time, as workers may join or leave."""
        return len(self._waiting) >= min(self._reviewer.concurrency, _MAX_THREADS)

    def _start_scoring(self, entry: PartEntry) -> bool:
        try:
            selected = self._selection(entry)
        except Exception as error:
            entry.failure = as_failure(error)
            return False
        if isinstance(selected, Exception):
            entry.failure = as_failure(selected)
            return False
        submission, entry.notes = selected
        entry.submission = result_cache.digest_of_submission(submission)
        entry.key = result_cache.cache_key(self._conditions[entry.part].digest, entry.submission)
        entry.is_new = entry.key in self._new
        request = replace(self._request(entry.part, submission), advise_if_passed=self._search)
        return self._start(entry, entry.key, _Task(request, []))

    def _start_search(
        self, entry: PartEntry, chosen: tuple[peers.Sources, ...], guides: str, *, waits: bool
    ) -> bool:
        """Start the search for a cause. The files are read again, and must be those that were scored.

        Unless the entry `waits` for it, the outcome is only saved.
        """
        selected = self._selection(entry)
        if isinstance(selected, Exception):
            return False
        if result_cache.digest_of_submission(selected.submission) != entry.submission:
            return False
        scored = self._cache.assessment(entry.key)
        if scored.result.status == "passed":  # It gets only advice, which nothing guides.
            chosen, guides = (), ""
        request = replace(self._request(entry.part, selected.submission), search=True, peers=chosen)
        key = result_cache.search_key(entry.key, scored, guides)
        return self._start(entry if waits else None, key, _Task(request, [], scored))

    def _selection(self, entry: PartEntry) -> part_files.Selection:
        """The files of an entry. All of a learner's parts are selected at once, and kept for the next."""
        learner = entry.learner
        if self._last_selection[0] is not learner:
            own_name = learner.name if learner.layout == "plain" else None
            selected = (
                learner.chosen()
                if learner.chosen
                else part_files.select(learner.members, self._assignment, own_name, learner.earlier)
            )
            self._last_selection = learner, selected
        return self._last_selection[1][entry.part]

    def _start(self, entry: PartEntry | None, key: str, task: _Task) -> bool:
        """Start a task, unless it is saved or under way. Returns whether there is one to wait for."""
        if key not in self._waiting:
            if key in self._new or self._is_saved(key, task.request):
                if entry:
                    entry.key = key
                return False
            future = self._executor.submit(lambda: self._assess(task.request))
            future.add_done_callback(lambda done: self._done.put((key, done)))
        self._waiting.setdefault(key, task).entries.extend(filter(None, [entry]))
        return True

    def _is_saved(self, key: str, request: ReviewRequest) -> bool:
        """Whether the cache has an assessment from an environment that could make this one now."""
        if not (environment := self._cache.saved_environment(key, searched=request.search)):
            return False
        try:
            return environment in self._reviewer.environments(request)
        except UsageError:  # No worker can take it. Assessing it gives the row that reason.
            return False

    def _finish_one(self) -> list[PartEntry]:
        """Wait up to a second for an assessment, and save it. Returns the learners who share it."""
        try:
            key, done = self._done.get(timeout=_WAIT_SECONDS)  # Then see whether more workers have joined.
        except queue.Empty:
            return []
        (request, entries, scored), error = self._waiting.pop(key), done.exception()
        if isinstance(error, UnavailableError):
            raise error
        if not error:
            assessment = _with_feedback(scored, done.result()) if scored else done.result()
            self._save(key, assessment, request)
        for entry in entries:
            entry.key = entry.key if error else key
            if not scored:  # A search that fails leaves the score as it is, and is tried again next time.
                entry.is_new = True
                entry.failure = as_failure(error) if isinstance(error, Exception) else None
        return entries

    def _save(self, key: str, assessment: Assessment, request: ReviewRequest) -> None:
        """Save an assessment. Advice that came with a score is saved apart, as if a search had found it."""
        sources = request.job.submission.sources
        if request.advise_if_passed and assessment.result.status == "passed":
            self._cache.save(result_cache.search_key(key, assessment, ""), assessment, sources)
            assessment = replace(
                assessment, feedback=replace(assessment.feedback, advice=()), may_improve=True
            )
        self._cache.save(key, assessment, sources)
        self._new.add(key)

    def _assess(self, request: ReviewRequest) -> Assessment:
        """Assess a submission, and retry after an internal fault."""
        for number in range(1, TRIES):
            try:
                return self._reviewer.assess(request)
            except (UsageError, UnavailableError, stopping.StoppedError):
                raise
            except Exception:
                time.sleep(number * _PAUSE_SECONDS)
        return self._reviewer.assess(request)

    def _request(self, part: str, submission: Submission) -> ReviewRequest:
        exercise, policy, _ = self._conditions[part]
        return ReviewRequest(policy, Job(submission), exercise, "file", search=False)


def _with_feedback(scored: Assessment, searched: Assessment) -> Assessment:
    """Give an assessment the feedback of the search, unless the tests went differently for the search."""
    told = searched if result_cache.verdicts(searched) == result_cache.verdicts(scored) else scored
    return replace(scored, feedback=told.feedback, line=told.line, may_improve=searched.may_improve)


def as_failure(error: Exception) -> GradingFailure:
    """Classify an error by who is to blame: the exercise, the learner's files, or sandtutor."""
    if isinstance(error, part_files.OmittedPartError):
        return GradingFailure("omitted", str(error))
    if isinstance(error, part_files.AbsentError):
        return GradingFailure("missing", str(error))
    if isinstance(error, UsageError):
        return GradingFailure("exercise" if isinstance(error, ExerciseError) else "files", str(error))
    return GradingFailure("internal", wire.RemoteFailure.of(error).message)
