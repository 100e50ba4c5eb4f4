"""The only path from a learner's source to feedback: run or check it, report the Result, and explain it.

The library, the commands, the server, `grade` and the workers all come through `review`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from sandtutor.execution.console import Console
from sandtutor.result import Result
from sandtutor.runner import Runner
from sandtutor.tutor import causes, run_evidence, tracing
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Review
from sandtutor.tutor.request import ReviewRequest

if TYPE_CHECKING:
    from sandtutor.judge import CheckOutcome

OnResult = Callable[[Result], object]


class ReviewOutcome(NamedTuple):
    """`review` is safe to show the learner. `check` is not: it has the hidden tests. A run has no check."""

    review: Review
    check: "CheckOutcome | None"


def review(
    runner: Runner, request: ReviewRequest, on_result: OnResult | None = None, console: Console | None = None
) -> ReviewOutcome:
    """Handle one request in the runner's sandbox.

    `on_result` gets the Result as soon as it is final, before the slower search for a cause.
    `console` shows the output of a run as it comes, and supplies its input.
    """
    runner, check = runner.with_policy(request.policy), None
    if request.exercise:
        check = runner.judge(request.exercise, request.job.submission, takes_snapshot=True)
        outcome = check.outcome
    else:
        job = request.job.to_be_explained()
        outcome = runner.execute(job, console)
    if on_result:
        on_result(outcome.result)

    if check:
        evidence = _check_evidence(runner, request, check)
    else:
        wants_trace = outcome.has_run and (request.always_trace or outcome.result.status != "passed")
        evidence = run_evidence.gather(
            outcome, trace=tracing.of_run(runner, job, outcome) if wants_trace else None
        )
    evidence = replace(evidence, audience=request.audience)
    return ReviewOutcome(Review(evidence.result, evidence, causes.explain(evidence)), check)


def _check_evidence(runner: Runner, request: ReviewRequest, check: "CheckOutcome") -> Evidence:
    from sandtutor.tutor import check_evidence  # It is slow to import, and a plain run has no use for it.

    return runner.in_slot(
        lambda: check_evidence.examine(
            check, request.peers, search=request.search, always_trace=request.always_trace
        )
    )
