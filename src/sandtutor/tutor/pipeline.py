"""The only path from a learner's source to feedback: run or check it, report the Result, and explain it.

The library, the commands, the server, `grade` and the workers all come through `review`. Once the Result is
final, each further step has a simpler one to fall back on, so that no fault can cost the Result.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from sandtutor.execution.console import Console
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome
from sandtutor.result import Result
from sandtutor.runner import Runner
from sandtutor.tutor import advice, causes, faults, run_evidence, sharing
from sandtutor.tutor.causes import fallback
from sandtutor.tutor.early import EarlyExplainer, OnEarly
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback, Review
from sandtutor.tutor.request import ReviewRequest

if TYPE_CHECKING:
    from sandtutor.judge import CheckOutcome
    from sandtutor.tutor.check_evidence import TracedTest

OnResult = Callable[[Result], object]


class ReviewOutcome(NamedTuple):
    """`review` is safe to show the learner. `check` is not: it has the hidden tests. A run has no check."""

    review: Review
    check: "CheckOutcome | None"


def review(
    runner: Runner,
    request: ReviewRequest,
    on_result: OnResult | None = None,
    console: Console | None = None,
    on_early: OnEarly | None = None,
    *,
    check: "CheckOutcome | None" = None,
) -> ReviewOutcome:
    """Handle one request in the runner's sandbox.

    `on_result` gets the Result as soon as it is final, before the slower search for a cause.
    `console` shows the output of a run as it comes, and supplies its input.
    `on_early` gets feedback on a check's first test that was slow to reach a limit, before the Result.
    `check` is an earlier check of the same submission, which is then explained and not run again.
    """
    runner = runner.with_policy(request.policy)
    early = EarlyExplainer(request, on_early) if on_early else None
    with sharing.first_run(request):
        if request.exercise:
            check = check or runner.judge(
                request.exercise,
                request.job.submission,
                takes_snapshot=True,
                uses_idle_cores=request.audience
                != "file",  # Nobody waits for one check, and `--jobs` must hold.
                on_first_limit=early,
            )
            outcome = check.outcome
        else:
            request = replace(request, job=request.job.to_be_explained())
            outcome = runner.execute(request.job, console)
    if on_result:
        on_result(outcome.result)

    with faults.collected() as failed_steps, sharing.further_runs(request, outcome.result) as has_turn:
        if not has_turn:
            request = replace(request, search=False, advise_if_passed=False)
        evidence, feedback = _best_feedback(runner, request, outcome, check, early.traced if early else None)
        advises = request.search or (request.advise_if_passed and outcome.result.status == "passed")
        if advises and outcome.has_run:
            with faults.contained("looking for advice"):
                feedback = replace(feedback, advice=advice.find(runner, evidence, feedback))
    is_complete = has_turn and not failed_steps
    return ReviewOutcome(Review(outcome.result, evidence, feedback, is_complete=is_complete), check)


def _best_feedback(
    runner: Runner,
    request: ReviewRequest,
    outcome: Outcome,
    check: "CheckOutcome | None",
    known: "TracedTest | None",
) -> tuple[Evidence, Feedback]:
    """Search for the cause. If that fails, explain what the first run showed, or else only the Result."""
    for search in (True, False) if request.search else (False,):
        with faults.contained("looking for the cause" if search else "writing the feedback"):
            if check:
                evidence = _check_evidence(runner, request, check, known, search=search)
            else:
                traces = search and (request.always_trace or outcome.result.status != "passed")
                evidence = _run_evidence(runner, request.job, outcome, traces=traces)
            evidence = replace(evidence, audience=request.audience)
            if evidence.trace and not (request.always_trace and request.audience == "page"):
                evidence = replace(evidence, trace=replace(evidence.trace, replay=UNSET))
            fresh = evidence.test.failure if evidence.test and evidence.test.is_fresh else None
            return evidence, replace(causes.explain(evidence), counterexample=fresh)
    evidence = fallback.evidence_of(outcome.result, outcome.submission, request.audience)
    return evidence, fallback.explain(evidence)


def _run_evidence(runner: Runner, job: Job, outcome: Outcome, *, traces: bool) -> Evidence:
    if not traces or not outcome.has_run:
        return run_evidence.gather(outcome)
    from sandtutor.tutor import tracing  # A run that passes has no use for it.

    return run_evidence.gather(outcome, trace=tracing.of_run(runner, job, outcome))


def _check_evidence(
    runner: Runner, request: ReviewRequest, check: "CheckOutcome", known: "TracedTest | None", *, search: bool
) -> Evidence:
    from sandtutor.tutor import check_evidence  # It is slow to import, and a plain run has no use for it.

    def examine() -> Evidence:
        return check_evidence.examine(
            check, request.peers, search=search, always_trace=request.always_trace, known=known
        )

    return runner.in_slot(examine) if search else examine()
