"""The state that all tests of one check share: the submission, the limits, and the time that is left."""

import contextlib
import copy
import math
import re
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Self, TypeVar, cast

from msgspec.structs import replace

from sandtutor.execution import spec
from sandtutor.execution.console import Console
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome, OutcomeBuilder
from sandtutor.execution.reports import Loaded, NotFound, Withheld
from sandtutor.execution.supervisor import Supervisor
from sandtutor.exercises import Exercise, needs, submission_for
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.pace import Pace
from sandtutor.judge.prompts import PromptHistory
from sandtutor.policy import Policy, lowered
from sandtutor.result import SafetyEvent
from sandtutor.sandbox.cell import Backend, CellSpec
from sandtutor.submission import Code, Submission

_KEPT_OUTPUT = 2000
_KEPT_POINTS = 50_000
_PICTURE_TESTS = 8
_MAKES_PICTURES = re.compile(r"\b(turtle|matplotlib|pylab|seaborn|savefig)\b")
_T = TypeVar("_T")
_cache: weakref.WeakKeyDictionary[Exercise, dict[Hashable, object]] = weakref.WeakKeyDictionary()


class NotRunError(Exception):
    """The submission cannot be read, or the static checks block it, so none of it has run."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class CheckContext:
    """One submission, one exercise and one policy, with the means to start cells for them.

    `ceiling` is the operator's policy, which the exercise may lower. With `takes_snapshot`, the cell
    records the variables at an exception. With `for_teacher`, no learner will see the outcome, so errors may
    quote hidden tests.
    """

    def __init__(
        self,
        backend: Backend,
        ceiling: Policy,
        exercise: Exercise,
        code: Code | Submission,
        *,
        takes_snapshot: bool = False,
        for_teacher: bool = False,
    ) -> None:
        """With `for_teacher`, no learner will see the outcome, so it may tell of hidden tests."""
        own = submission_for(exercise, code)
        self.backend = backend
        self.for_teacher = for_teacher
        self.original = exercise
        self.exercise = exercise.content
        self.policy = needs.policy_for(self.exercise, ceiling)
        needs.check_installed(self.exercise, backend)
        self.job = Job(
            own.beside(self.exercise.provided), forbid=self.exercise.forbid, takes_snapshot=takes_snapshot
        )
        largest = max((case.inputs for case in self.exercise.cases), key=_size, default={})
        self.job.check_fits(self.policy, largest.values())
        self.outcome_builder = OutcomeBuilder(self.job.submission, self.policy, backend.isolation)
        self.static_events: tuple[SafetyEvent, ...] = ()
        self._ceiling = ceiling
        # Found in the visible test files: the lines of tests that a decorator hides, and the names of tests
        # that reached a limit.
        self.withheld: set[Withheld] = set()
        self.stopped: set[str] = set()
        self.cell_policy = self.policy
        self.pace = Pace()
        self.start()

    def start(self) -> None:
        """Reset the time budget and everything that earlier tests have recorded."""
        self._seconds_left = self.policy.total_seconds
        self.not_found: list[NotFound] = []
        self._kept: set[bool] = set()
        self._points_kept = 0
        may_draw = any(map(_MAKES_PICTURES.search, self.job.submission.sources.values()))
        self._picture_tests_left = _PICTURE_TESTS * may_draw
        self.prompts = PromptHistory()

    def with_files(self, files: Mapping[str, str]) -> Self:
        """Make a context for other code, such as the solution. A file that `files` lacks is empty."""
        code = {name: files.get(name, "") for name in self.exercise.files}
        other = type(self)(self.backend, self._ceiling, self.original, code, for_teacher=self.for_teacher)
        other.job = replace(other.job, forbid=())  # A teacher's solution may use what learners must not.
        return other

    def cached(self, what: Hashable, work: Callable[[], _T]) -> _T:
        """Compute a fact about the exercise once, and reuse it in all its checks.

        `what` names the fact, which must not depend on the submission.
        """
        known = _cache.setdefault(self.original, {})
        if (key := (what, self._ceiling, self.backend.isolation)) not in known:
            known[key] = work()
        return cast(_T, known[key])

    def varied(self, job: Job | None = None, **limits: float) -> Self:
        """Make a fresh copy of this context, with another job or with lower limits."""
        other = copy.copy(self)
        other.job, other.policy = job or self.job, lowered(self.policy, **limits)
        other.outcome_builder = OutcomeBuilder(other.job.submission, other.policy, self.backend.isolation)
        # Time limits are enforced by the host. So keep the cell's own as they were, and a warm cell can be
        # used.
        other.cell_policy = replace(self.cell_policy, memory_mb=other.policy.memory_mb)
        other.pace = Pace()
        other.start()
        return other

    def merge(self, other: Self, tests: list[TestOutcome]) -> list[TestOutcome] | None:
        """Record tests that ran in a `varied` copy as if they had run here just now, and return them so.

        Returns None, and records nothing, if the check's time might have run out between two of them.
        """
        if len(tests) > 1 and other.seconds_used >= self._seconds_left:
            return None
        self.spend(other.seconds_used)
        self.not_found += other.not_found
        return [
            replace(test, outcome=trimmed(test.outcome))
            if test.outcome and not self.keeps_output(hidden=test.hidden, failed=test.state == "failed")
            else test
            for test in tests
        ]

    @property
    def has_time(self) -> bool:
        return self._seconds_left > 0

    @property
    def seconds_used(self) -> float:
        return self.policy.total_seconds - self._seconds_left

    def out_of_time(self, test: TestOutcome) -> TestOutcome:
        """Leave a test unjudged because the check's total time ran out before it could run."""
        why = f"The check used up its {self.policy.total_seconds:g} s, so the other tests are not judged."
        return replace(test.unjudged(why), is_out_of_time=True)

    def charge(self, learner: Supervisor, *, also_starved: float = 0) -> float:
        """Subtract a test's running time from the check's budget, and return that time.

        Waiting for a core is not subtracted. The bridge's work is, or nothing would bound it.
        """
        self._seconds_left -= learner.seconds - min(learner.uncounted_seconds, learner.starved + also_starved)
        return learner.seconds

    def spend(self, seconds: float) -> None:
        self._seconds_left -= seconds

    def cell_spec(self, policy: Policy, side: str, sources: Iterable[str]) -> CellSpec:
        """Describe a cell that can last for the whole check.

        `side` names the guest code to preload: "judge" or "pytest". `sources` are further code that the cell
        will run, or whose values it will hold; their imports are preloaded too.
        """
        exercise = self.exercise
        given = (data.decode() for name, data in exercise.provided.items() if name.endswith(".py"))
        required = "".join(f"import {name}\n" for name in exercise.requires)
        texts = [*self.job.submission.sources.values(), *given, exercise.prelude or "", required, *sources]
        usual = spec.cell_spec(policy, texts)
        whole_check = usual.cpu_seconds + math.ceil(2 * (policy.total_seconds + policy.cpu_seconds))
        # Each test of a drawing has a new cell, which would import all that turtle needs again.
        draws = side == "judge" and any(case.drawing for case in self.exercise.cases)
        return replace(usual, cpu_seconds=whole_check, packages=(*usual.packages, *["turtle"] * draws, side))

    @contextlib.contextmanager
    def learner_cell(
        self, role: str, sources: Iterable[str], console: Console | None = None, /, **command: object
    ) -> Iterator[Supervisor]:
        """Start a cell with the learner's files and the provided ones, and run the static checks.

        `role` selects the guest's main function, and `command` overrides fields of the load command. Raises
        NotRunError if the code must not run.
        """
        for file, why in self.job.submission.unreadable.items():
            raise NotRunError(self.outcome_builder.unreadable(file, why))
        with self.backend.start_cell(self.cell_spec(self.cell_policy, "judge", sources)) as cell:
            learner = Supervisor(cell, self.policy, console)
            self.load(learner, sources, role, **command)
            if refusal := self.outcome_builder.refusal(learner):
                raise NotRunError(refusal)
            self.static_events = self.outcome_builder.static_events(learner.loaded or Loaded())
            yield learner
            self.not_found += learner.not_found

    def load(self, learner: Supervisor, sources: Iterable[str], /, role: str, **command: object) -> None:
        """Send a cell the learner's code, with the exercise's settings for running it.

        `sources` are those of the tests that will call it.
        """
        exercise = self.exercise
        given = (data.decode() for name, data in exercise.provided.items() if name.endswith(".py"))
        usual: dict[str, object] = {"prelude": exercise.prelude, "keep_going": exercise.keep_going}
        usual |= {"role": role, "provided": [*exercise.provided]}
        learner.expects_stuck = self.pace.was_stuck
        learner.load(self.job, [*sources, *given, exercise.prelude or ""], **usual | command)

    def keeps_output(self, *, hidden: bool, failed: bool) -> bool:
        """Whether to keep this test's full output and files, because the Result may show them.

        That is so for the first visible test, and for the first visible one that fails. Of code that may make
        pictures, the first few are kept too, for `grade` to show. Call it once for each test.
        """
        if hidden:
            return False
        self._picture_tests_left -= 1
        if failed in self._kept or True in self._kept:
            return self._picture_tests_left >= 0
        self._kept.add(failed)
        return True

    def keeps_drawings(self, points: int) -> bool:
        """Whether a failure can keep drawings of this size. The first always can, and others if they fit."""
        if self._points_kept and self._points_kept + points > _KEPT_POINTS:
            return False
        self._points_kept += points
        return True


def trimmed(outcome: Outcome) -> Outcome:
    """Keep only the end of a run's output, so that a thousand tests cannot fill the host's memory."""
    result = outcome.result
    ends = {"stdout": result.stdout[-_KEPT_OUTPUT:], "stderr": result.stderr[-_KEPT_OUTPUT:]}
    return replace(outcome, result=replace(result, drawing=None, files=(), **ends))


def _size(inputs: dict[str, str]) -> int:
    return sum(map(len, inputs.values()))
