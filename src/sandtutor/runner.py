"""Runs a program, or checks it against an exercise, in the sandbox: source in, Result out."""

import copy
import os
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self, TypeVar

from sandtutor.errors import UsageError
from sandtutor.execution.console import Console
from sandtutor.execution.executor import BoundedExecutor
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome, OutcomeBuilder
from sandtutor.execution.spec import cell_spec
from sandtutor.execution.supervisor import Supervisor
from sandtutor.exercises import Exercise
from sandtutor.notebook.cells import is_notebook
from sandtutor.policy import Policy, lowered, policy_or_default
from sandtutor.processes import usable_cores
from sandtutor.result import Result
from sandtutor.sandbox import open_backend
from sandtutor.sandbox.cell import Backend, CellLostError
from sandtutor.sandbox.names import BackendName
from sandtutor.submission import Code, Submission

if TYPE_CHECKING:
    from sandtutor.judge import CheckOutcome

_T = TypeVar("_T")
_ALREADY_DYING_SECONDS = 0.2


class Runner:
    """Keeps a sandbox ready to run programs. Threads may share one. Raises SandboxError if no sandbox works.

    `policy`, `run`, `check` and `close` are public. The other members are the interface for the rest of
    sandtutor: what they return can hold hidden tests. Without `keep_warm`, no spare cell is started ahead,
    which suits a Runner for one program. `slots` is how many programs may run at once: by default 4 a core.
    """

    def __init__(
        self,
        policy: Policy | None = None,
        backend: BackendName = "auto",
        *,
        keep_warm: bool = True,
        slots: int | None = None,
    ) -> None:
        self._policy = policy_or_default(policy)
        self._executor = BoundedExecutor("programs", slots)
        self._slots = slots or usable_cores()
        self._pid = os.getpid()
        self.backend = open_backend(backend, cell_spec(self._policy), keep_warm=keep_warm)
        self._close = weakref.finalize(self, _close_in_owner, self.backend, self._pid)
        self.backend.prepare(cell_spec(self._policy))

    @property
    def policy(self) -> Policy:
        return self._policy

    def run(self, code: Code, stdin: str | bytes = "", args: Sequence[str] = ()) -> Result:
        """Run source text, a mapping of file names to contents, or the file or folder at a Path."""
        return self.execute(Job.of(code, stdin, args)).result

    def check(self, exercise: Exercise, code: Code) -> Result:
        """Test a submission against an exercise. The Result holds nothing of the hidden tests."""
        return self.judge(exercise, code).outcome.result

    def close(self) -> None:
        """Stop the sandbox. A run that is still under way in another thread raises SandboxError."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The internal interface.

    def with_policy(self, policy: Policy) -> Self:
        """A view of the same sandbox under another policy. It lasts as long as this Runner does."""
        other: Self = copy.copy(self)
        other._policy = policy
        return other

    def execute(self, job: Job, console: Console | None = None, **limits: float) -> Outcome:
        """Like `run`, but return all that was seen of the program. `limits` lower the policy's."""
        job.check_fits(self._policy)
        policy = lowered(self._policy, **limits) if limits else self._policy
        return self.in_slot(lambda: self._run_in_cell(job, policy, console), console)

    def judge(
        self,
        exercise: Exercise,
        code: Code | Submission,
        *,
        takes_snapshot: bool = False,
        for_teacher: bool = False,
        uses_idle_cores: bool = True,
        on_first_limit: "Callable[[CheckOutcome], object] | None" = None,
    ) -> "CheckOutcome":
        """Like `check`, but return the outcome of every test, with the hidden ones.

        With `uses_idle_cores`, the tests after a slow one run side by side. For `on_first_limit`, see
        `judge.early`.
        """
        from sandtutor import judge  # It is slow to import, and a plain run has no use for it.
        from sandtutor.judge.failed_cells import check_notebook
        from sandtutor.judge.pace import Pace

        context = judge.CheckContext(
            self.backend, self._policy, exercise, code, takes_snapshot=takes_snapshot, for_teacher=for_teacher
        )
        if uses_idle_cores:
            context.pace = Pace(self._slots)
        if on_first_limit:
            judge.early.report_to(context, on_first_limit)
        if any(map(is_notebook, context.job.submission.sources.values())):
            return self.in_slot(lambda: check_notebook(context, judge.check))
        return self.in_slot(lambda: judge.check(context))

    def in_slot(self, work: Callable[[], _T], console: Console | None = None) -> _T:
        """Do work that starts cells, when a slot is free. Try again once if the sandbox had just died.

        Work with a console is never repeated, since a person has seen it. It takes no slot here, since it
        can wait minutes for input: whoever made the console limits those.
        """
        if not self._close.alive:
            raise UsageError("This Runner is closed. Make a new one.")
        if os.getpid() != self._pid:
            raise UsageError("This Runner belongs to the process that made it. Make a new one after a fork.")
        if console:
            return work()
        try:
            return self._executor.call(work)
        except CellLostError as lost:
            # A sandbox that was killed just before this run can still look alive when the run starts.
            if lost.after_seconds > _ALREADY_DYING_SECONDS:
                raise
        return self._executor.call(work)

    def _run_in_cell(self, job: Job, policy: Policy, console: Console | None) -> Outcome:
        builder = OutcomeBuilder(job.submission, policy, self.backend.isolation)
        for file, why in job.submission.unreadable.items():
            return builder.unreadable(file, why)
        with self.backend.start_cell(
            cell_spec(self._policy, [*job.submission.sources.values(), job.prelude or ""])
        ) as cell:
            supervisor = Supervisor(cell, policy, console)
            supervisor.load(job)
            if refusal := builder.refusal(supervisor):
                return refusal
            supervisor.run({})
            supervisor.stop()
            return builder.ran(supervisor)


def run(
    code: Code, stdin: str | bytes = "", args: Sequence[str] = (), *, policy: Policy | None = None
) -> Result:
    """Run one program in a sandbox that is gone afterwards. For many, keep a Runner."""
    job = Job.of(code, stdin, args)
    with Runner(policy, keep_warm=False) as runner:
        return runner.execute(job).result


def _close_in_owner(backend: Backend, pid: int) -> None:
    if os.getpid() == pid:  # A fork of the host must not stop its parent's sandbox on the way out.
        backend.close()
