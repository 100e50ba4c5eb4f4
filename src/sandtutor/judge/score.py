"""Turns the outcomes of a check's tests into its Result.

This is the only place where a hidden test affects a Result, and it does so only through counts and points.
"""

import math
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from sandtutor.errors import ExerciseError
from sandtutor.execution.outcome import Outcome
from sandtutor.judge.context import CheckContext
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.result import Failure, Result, Status, TestResults

_MAX_EVENTS = 120
_MAX_NOTES = 10


class CheckOutcome(Struct, frozen=True):
    """Everything that a check found.

    `outcome` is safe to show a learner: it holds the Result, and the run of the one visible test that the
    Result shows. `tests` includes the hidden tests in full, so it is for a teacher.
    """

    outcome: Outcome
    tests: tuple[TestOutcome, ...]
    context: CheckContext


def score(
    context: CheckContext,
    tests: list[TestOutcome],
    *,
    refusal: Outcome | None = None,
    import_test: TestOutcome | None = None,
) -> CheckOutcome:
    """Count the tests, and choose the run that the Result shows: the first visible failure, if there is one.

    `refusal` is the outcome of code that was never run. `import_test` is an extra run that only imports the
    code. It can supply the error to show, and earns no points.
    """
    if not tests:
        raise ExerciseError(
            f"{context.exercise.origin}: pytest found no test to run. A test's name starts with test_."
        )
    visible_runs = [*([import_test] if import_test else []), *(test for test in tests if not test.hidden)]
    results = _count(tests, visible_runs)
    if refusal:
        refusal = replace(refusal, result=replace(refusal.result, test_results=results))
        return CheckOutcome(refusal, tuple(tests), context)

    ran = [test for test in visible_runs if test.outcome]
    outcomes = [test.outcome for test in ran if test.outcome]
    first = min(ran, key=lambda test: (test.state != "failed", test is import_test), default=None)
    nothing = Result(status="passed", return_code=0, isolation=context.backend.isolation)
    shown = (first and first.outcome) or Outcome(nothing, context.job.submission)
    events = [*context.static_events, *(event for one in outcomes for event in one.result.safety_events)]
    result = replace(
        shown.result,
        status=_status(results, outcomes, import_failed=any(test.import_failed for test in visible_runs)),
        duration_ms=round(1000 * sum(test.seconds for test in visible_runs)),
        test_results=results,
        safety_events=tuple(dict.fromkeys(events))[:_MAX_EVENTS],
    )
    shown = replace(shown, result=result, import_failed=bool(first and first.import_failed))
    return CheckOutcome(shown, tuple(tests), context)


def _status(tests: TestResults, visible: list[Outcome], *, import_failed: bool) -> Status:
    if any(outcome.result.status == "timeout" for outcome in visible):
        return "timeout"
    if import_failed:
        return "error"
    return "failed" if tests.failed or tests.unjudged or not tests.passed else "passed"


def _count(tests: list[TestOutcome], visible_runs: list[TestOutcome]) -> TestResults:
    """Make the TestResults. Hidden tests appear only as `hidden 1`, `hidden 2` and so on."""
    visible = [test for test in tests if not test.hidden]
    hidden = {f"hidden {number}": test for number, test in enumerate((t for t in tests if t.hidden), 1)}
    named = [*((test.name, test) for test in visible), *hidden.items()]
    states = Counter(test.state for test in tests)
    failures = [
        *(test.failure for test in visible if test.failure),
        *(Failure(name, True, None, None, None, None) for name in hidden if hidden[name].state == "failed"),
    ]
    notes = [*(note for test in visible_runs for note in test.notes), *(test.reason for test in visible)]
    return TestResults(
        passed=states["passed"],
        failed=states["failed"],
        failures=tuple(failures),
        points=_total(test.earned for test in tests),
        max_points=_total(test.points for test in tests if test.state != "skipped"),
        passes=tuple(test.name for test in visible if test.state == "passed"),
        skipped=states["skipped"],
        notes=tuple(dict.fromkeys(filter(None, notes)))[:_MAX_NOTES],
        unjudged=tuple(name for name, test in named if test.state == "unjudged"),
    )


def _total(points: Iterable[float]) -> float:
    """Add up points, without floating-point noise. A whole number is returned as an int."""
    total = round(math.fsum(points), 9)
    return int(total) if total.is_integer() else total
