"""Explains to a beginner what their program did: Result, then Evidence, then Feedback.

request, pipeline              what is asked, and the one function that handles it
run_evidence, check_evidence   build the Evidence, with `tracing` and `experiments`
early                          explains a first timeout while the other tests go on
causes/                        turn the Evidence into Feedback
advice                         adds remarks on the code, beside the one cause
faults                         keeps a fault in any of those steps from costing the Result
assessment, environment        what `grade` keeps of a check, and what that depended on
model/                         an optional language model, which only adds words afterwards
"""

from collections.abc import Sequence
from typing import get_args

from sandtutor.errors import UsageError
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise, submission_for
from sandtutor.runner import Runner
from sandtutor.submission import Code
from sandtutor.tutor import pipeline
from sandtutor.tutor.early import OnEarly
from sandtutor.tutor.evidence import Audience
from sandtutor.tutor.feedback import Review
from sandtutor.tutor.request import ReviewRequest

__all__ = ["Review", "Tutor"]


class Tutor:
    """Runs or checks programs in a Runner's sandbox, and explains what happened. Threads may share one."""

    def __init__(self, runner: Runner) -> None:
        if not isinstance(runner, Runner):
            raise UsageError(f"A Tutor needs a Runner, not {type(runner).__name__}.")
        self._runner = runner

    def review(
        self,
        code: Code,
        *,
        exercise: Exercise | None = None,
        stdin: str | bytes = "",
        args: Sequence[str] = (),
        on_result: pipeline.OnResult | None = None,
        on_early: OnEarly | None = None,
        audience: Audience = "terminal",
    ) -> Review:
        """Run the program, or check it against an exercise, and say in a beginner's words what happened.

        `on_result` gets the Result as soon as it is final, before the search for a cause begins.
        `on_early` gets feedback on a first timeout before that, while other tests are still to run.
        `audience` says where the learner will read the feedback.
        """
        for name, given in (("on_result", on_result), ("on_early", on_early)):
            if given is not None and not callable(given):
                raise UsageError(f"{name} must be a function, not {type(given).__name__}.")
        if audience not in get_args(Audience):
            raise UsageError(f"audience must be 'terminal', 'page' or 'file', not {audience!r}.")
        if exercise is not None and (stdin or args):
            raise UsageError("An exercise's tests give the program its input. Leave out stdin and args.")
        job = Job.of(code, stdin, args) if exercise is None else Job(submission_for(exercise, code))
        request = ReviewRequest(self._runner.policy, job, exercise, audience)
        return pipeline.review(self._runner, request, on_result, on_early=on_early).review
