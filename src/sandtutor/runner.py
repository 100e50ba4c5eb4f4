"""Source in, Result out."""

import copy
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self, TypeVar

from sandtutor.errors import UsageError
from sandtutor.execution.console import Console
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome, Verdicts
from sandtutor.execution.spec import cell_spec
from sandtutor.execution.supervisor import Supervisor
from sandtutor.exercises import Exercise
from sandtutor.notebook.cells import is_notebook
from sandtutor.policy import Policy, lowered
from sandtutor.result import Result
from sandtutor.sandbox import BackendName, open_backend
from sandtutor.sandbox.cell import Backend, CellLostError
from sandtutor.submission import Code, Submission

if TYPE_CHECKING:
    from sandtutor.judge import CheckOutcome

_T = TypeVar("_T")
_ALREADY_DYING_SECONDS = 0.2


class Runner:
    """Keeps a sandbox warm, for any number of threads. Raises SandboxError if there is none that holds."""

    _keeps_warm = True
    _cells_per_core = 4

    def __init__(self, policy: Policy | None = None, backend: BackendName = "auto") -> None:
        if policy is not None and not isinstance(policy, Policy):
            raise UsageError(f"policy must be a Policy, not {type(policy).__name__}.")
        self._policy = policy or Policy()
        self._turns = threading.Semaphore(self._cells_per_core * (os.cpu_count() or 1))
        self._pid = os.getpid()
        self._backend = open_backend(backend, cell_spec(self._policy), keep_warm=self._keeps_warm)
        self._close = weakref.finalize(self, _close_in_owner, self._backend, self._pid)
        self._backend.prepare(cell_spec(self._policy))

    @property
    def policy(self) -> Policy:
        return self._policy

    def run(self, code: Code, stdin: str | bytes = "", args: Sequence[str] = ()) -> Result:
        """Run source text, a mapping of file names to contents, or the file or folder at a Path."""
        return self._execute(Job.of(code, stdin, args)).result

    def check(self, exercise: Exercise, code: Code) -> Result:
        """Test a submission against an exercise. The Result holds nothing of the hidden tests."""
        return self._check(exercise, code).outcome.result

    def _under(self, policy: Policy) -> Self:
        """The same sandbox with another policy. It lasts as long as this Runner does."""
        other = copy.copy(self)
        other._policy = policy
        return other

    def _execute(self, job: Job, console: Console | None = None, **limits: float) -> Outcome:
        job.check_fits(self._policy)
        policy = lowered(self._policy, **limits) if limits else self._policy
        return self._in_turn(lambda: self._attempt(job, policy, console), may_retry=not console)

    def _check(
        self, exercise: Exercise, code: Code | Submission, *, watched: bool = False, for_teacher: bool = False
    ) -> "CheckOutcome":
        from sandtutor import judge  # It is slow to import, and a plain run has no use for it.
        from sandtutor.judge.failed_cells import check_notebook

        context = judge.CheckContext(
            self._backend, self._policy, exercise, code, watched=watched, for_teacher=for_teacher
        )
        if any(map(is_notebook, context.job.submission.sources.values())):
            return self._in_turn(lambda: check_notebook(context, judge.check))
        return self._in_turn(lambda: judge.check(context))

    def _in_turn(self, work: Callable[[], _T], *, may_retry: bool = True) -> _T:
        if not self._close.alive:
            raise UsageError("This Runner is closed. Make a new one.")
        if os.getpid() != self._pid:
            raise UsageError("This Runner belongs to the process that made it. Make a new one after a fork.")
        with self._turns:
            try:
                return work()
            except CellLostError as lost:
                # A sandbox that was killed just before this run may take a moment to fall.
                if not may_retry or lost.after_seconds > _ALREADY_DYING_SECONDS:
                    raise
            return work()

    def _attempt(self, job: Job, policy: Policy, console: Console | None) -> Outcome:
        verdicts = Verdicts(job.submission, policy, self._backend.isolation)
        for file, why in job.submission.unreadable.items():
            return verdicts.unreadable(file, why)
        with self._backend.start_cell(
            cell_spec(self._policy, [*job.submission.sources.values(), job.prelude or ""])
        ) as cell:
            supervisor = Supervisor(cell, policy, console)
            supervisor.load(job)
            if refusal := verdicts.refusal(supervisor):
                return refusal
            supervisor.run({})
            supervisor.stop()
            return verdicts.ran(supervisor)

    def close(self) -> None:
        """Stop the sandbox. A run that is still under way in another thread raises SandboxError."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class SingleUseRunner(Runner):
    """Forks no child that would only be thrown away."""

    _keeps_warm = False


class TwoLaneRunner(Runner):
    """Has room for as many programs again that wait for a person."""

    _cells_per_core = 2 * Runner._cells_per_core


def run(
    code: Code, stdin: str | bytes = "", args: Sequence[str] = (), *, policy: Policy | None = None
) -> Result:
    """Run one program in a sandbox that is gone afterwards. For many, keep a Runner."""
    job = Job.of(code, stdin, args)
    with SingleUseRunner(policy) as runner:
        return runner._execute(job).result


def _close_in_owner(backend: Backend, pid: int) -> None:
    if os.getpid() == pid:  # A fork of the host must not stop its parent's sandbox on the way out.
        backend.close()
