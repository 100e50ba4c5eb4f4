"""Result -> Evidence -> Feedback."""

import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sandtutor.errors import UsageError
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome
from sandtutor.exercises import Exercise
from sandtutor.result import Result
from sandtutor.runner import Runner
from sandtutor.submission import Code
from sandtutor.tutor import causes, tracing
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Review
from sandtutor.tutor.run_evidence import gather

if TYPE_CHECKING:
    from sandtutor.judge import CheckOutcome
    from sandtutor.tutor.experiments import Reference


__all__ = ["Review", "Tutor"]


class Tutor:
    """Thread-safe. It remembers what each exercise's solution does, so keep one for many reviews."""

    def __init__(self, runner: Runner) -> None:
        if not isinstance(runner, Runner):
            raise UsageError(f"A Tutor needs a Runner, not {type(runner).__name__}.")
        self._runner = runner
        self._references: weakref.WeakKeyDictionary[Exercise, Reference] = weakref.WeakKeyDictionary()

    def review(
        self,
        code: Code,
        *,
        exercise: Exercise | None = None,
        stdin: str | bytes = "",
        args: Sequence[str] = (),
        on_result: Callable[[Result], object] | None = None,
    ) -> Review:
        """Run the program, or check it against an exercise, and say in a beginner's words what happened.

        `on_result` gets the Result as soon as it is final, before the search for a cause begins.
        """
        if on_result is not None and not callable(on_result):
            raise UsageError(f"on_result must be a function, not {type(on_result).__name__}.")
        tell = on_result or (lambda _: None)
        if exercise is None:
            job = Job.of(code, stdin, args, watched=True)
            outcome = self._runner._execute(job)
            tell(outcome.result)
            return self._explain_run(job, outcome)
        if stdin or args:
            raise UsageError("An exercise's tests give the program its input. Leave out stdin and args.")
        check = self._runner._check(exercise, code, watched=True)
        tell(check.outcome.result)
        return self._explain_check(exercise, check)

    def _explain_run(self, job: Job, outcome: Outcome, *, always_trace: bool = False) -> Review:
        is_wanted = outcome.has_run and (always_trace or outcome.result.status != "passed")
        return _review(
            gather(outcome, trace=tracing.of_run(self._runner, job, outcome) if is_wanted else None)
        )

    def _explain_check(
        self, exercise: Exercise, check: "CheckOutcome", *, always_trace: bool = False, searches: bool = True
    ) -> Review:
        from sandtutor.tutor import check_evidence, experiments  # A plain run has no use for them.

        def reference() -> "Reference":
            if exercise not in self._references:
                self._references[exercise] = experiments.Reference(check.context)
            return self._references[exercise]

        lab = reference if searches else None
        return _review(
            self._runner._in_turn(lambda: check_evidence.examine(check, lab, always_trace=always_trace))
        )


def _review(evidence: Evidence) -> Review:
    return Review(evidence.result, evidence, causes.explain(evidence))
