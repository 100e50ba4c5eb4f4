"""What all the trials of one check share: the submission, the limits, and the time that is left."""

import contextlib
import copy
import math
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Self, TypeVar, cast

from msgspec.structs import replace

from sandtutor.execution import spec
from sandtutor.execution.console import Console
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome, Verdicts
from sandtutor.execution.reports import Loaded, NotFound, Withheld
from sandtutor.execution.supervisor import Supervisor
from sandtutor.exercises import Exercise, needs, submission_for
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.prompts import PromptHistory
from sandtutor.policy import Policy, lowered
from sandtutor.result import SafetyEvent
from sandtutor.sandbox.cell import Backend, CellSpec
from sandtutor.submission import Code, Submission

_KEPT_OUTPUT = 2000
_T = TypeVar("_T")
_cache: weakref.WeakKeyDictionary[Exercise, dict[Hashable, object]] = weakref.WeakKeyDictionary()


class NotRunError(Exception):
    """The submission cannot be read, or the static checks block it. None of it has run."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class CheckContext:
    def __init__(
        self,
        backend: Backend,
        ceiling: Policy,
        exercise: Exercise,
        code: Code | Submission,
        *,
        watched: bool = False,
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
        self.job = Job(own.beside(self.exercise.provided), forbid=self.exercise.forbid, watched=watched)
        largest = max((case.inputs for case in self.exercise.cases), key=_size, default={})
        self.job.check_fits(self.policy, largest.values())
        self.verdicts = Verdicts(self.job.submission, self.policy, backend.isolation)
        self.static_events: tuple[SafetyEvent, ...] = ()
        self._ceiling = ceiling
        # Of the visible files: the lines of tests that a decorator hides, and the tests that reached a limit.
        self.withheld: set[Withheld] = set()
        self.stopped: set[str] = set()
        self.cell_policy = self.policy
        self.start()

    def start(self) -> None:
        self._seconds_left = self.policy.total_seconds
        self.not_found: list[NotFound] = []
        self._kept: set[bool] = set()
        self.prompts = PromptHistory()

    def with_files(self, files: Mapping[str, str]) -> Self:
        """The same exercise for other code. A file that is not among `files` is empty."""
        code = {name: files.get(name, "") for name in self.exercise.files}
        other = type(self)(self.backend, self._ceiling, self.original, code, for_teacher=self.for_teacher)
        other.job = replace(other.job, forbid=())  # A teacher's solution may use what learners must not.
        return other

    def cached(self, what: Hashable, work: Callable[[], _T]) -> _T:
        """Work out a fact about the exercise, which no submission affects, once for all its checks."""
        known = _cache.setdefault(self.original, {})
        if (key := (what, self._ceiling, self.backend.isolation)) not in known:
            known[key] = work()
        return cast(_T, known[key])

    def varied(self, job: Job | None = None, **limits: float) -> Self:
        """The same check again, for another job or with lower limits."""
        other = copy.copy(self)
        other.job, other.policy = job or self.job, lowered(self.policy, **limits)
        other.verdicts = Verdicts(other.job.submission, other.policy, self.backend.isolation)
        # The host keeps the clocks, so a cell that is waiting for the usual ones will do.
        other.cell_policy = replace(self.cell_policy, memory_mb=other.policy.memory_mb)
        other.start()
        return other

    @property
    def has_time(self) -> bool:
        return self._seconds_left > 0

    @property
    def seconds_used(self) -> float:
        return self.policy.total_seconds - self._seconds_left

    def out_of_time(self, test: TestOutcome) -> TestOutcome:
        """For a test that there was no time left to run. The code might have passed it."""
        why = f"The check used up its {self.policy.total_seconds:g} s, so the other tests are not judged."
        return replace(test.unjudged(why), is_out_of_time=True)

    def charge(self, learner: Supervisor, *, also_starved: float = 0) -> float:
        """Only waiting for a core is free. The bridge's work counts, or nothing would bound it."""
        self._seconds_left -= learner.seconds - min(learner.excused, learner.starved + also_starved)
        return learner.seconds

    def spend(self, seconds: float) -> None:
        self._seconds_left -= seconds

    def cell_spec(self, policy: Policy, side: str, sources: Iterable[str]) -> CellSpec:
        """`sources` are more code that the cell will run, or whose values it will hold."""
        exercise = self.exercise
        given = (data.decode() for name, data in exercise.provided.items() if name.endswith(".py"))
        required = "".join(f"import {name}\n" for name in exercise.requires)
        texts = [*self.job.submission.sources.values(), *given, exercise.prelude or "", required, *sources]
        usual = spec.cell_spec(policy, texts)
        whole_check = usual.cpu_seconds + math.ceil(2 * (policy.total_seconds + policy.cpu_seconds))
        return replace(usual, cpu_seconds=whole_check, packages=(*usual.packages, side))

    @contextlib.contextmanager
    def learner_cell(
        self, role: str, sources: Iterable[str], console: Console | None = None, /, **command: object
    ) -> Iterator[Supervisor]:
        """A cell that holds the learner's files and what the exercise provides."""
        for file, why in self.job.submission.unreadable.items():
            raise NotRunError(self.verdicts.unreadable(file, why))
        with self.backend.start_cell(self.cell_spec(self.cell_policy, "judge", sources)) as cell:
            learner = Supervisor(cell, self.policy, console)
            self.load(learner, role, **command)
            if refusal := self.verdicts.refusal(learner):
                raise NotRunError(refusal)
            self.static_events = self.verdicts.static_events(learner.loaded or Loaded())
            yield learner
            self.not_found += learner.not_found

    def load(self, learner: Supervisor, role: str, **command: object) -> None:
        """Give a cell the learner's code, to be run as the exercise says."""
        exercise = self.exercise
        usual = {"prelude": exercise.prelude, "keep_going": exercise.keep_going}
        learner.load(self.job, role=role, **usual | {"provided": [*exercise.provided]} | command)

    def keeps_output(self, *, hidden: bool, failed: bool) -> bool:
        """Whether a Result may show this trial: it is the first visible one to fail, or the first of all."""
        if hidden or failed in self._kept or True in self._kept:
            return False
        self._kept.add(failed)
        return True


def trimmed(outcome: Outcome) -> Outcome:
    """A thousand trials could each print their fill."""
    result = outcome.result
    ends = {"stdout": result.stdout[-_KEPT_OUTPUT:], "stderr": result.stderr[-_KEPT_OUTPUT:]}
    return replace(outcome, result=replace(result, **ends))


def _size(inputs: dict[str, str]) -> int:
    return sum(map(len, inputs.values()))
