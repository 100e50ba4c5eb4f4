"""Makes a check's Result from its marks. Only here does a hidden test touch a Result, and only as a count."""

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
    """`outcome` holds the Result, and what lies behind the test that it shows. `marks` are for a teacher."""

    outcome: Outcome
    marks: tuple[TestOutcome, ...]
    context: CheckContext


def score(
    context: CheckContext,
    marks: list[TestOutcome],
    *,
    refusal: Outcome | None = None,
    probe: TestOutcome | None = None,
) -> CheckOutcome:
    if not marks:
        raise ExerciseError(
            f"{context.exercise.origin}: pytest found no test to run. A test's name starts with test_."
        )
    in_sight = [*([probe] if probe else []), *(mark for mark in marks if not mark.hidden)]
    tests = _count(marks, in_sight)
    if refusal:
        return CheckOutcome(
            replace(refusal, result=replace(refusal.result, test_results=tests)), tuple(marks), context
        )

    outcomes = [mark.outcome for mark in in_sight if mark.outcome]
    ran = sorted(
        (mark for mark in in_sight if mark.outcome), key=lambda mark: (mark.state != "failed", mark is probe)
    )
    nothing = Result(status="passed", return_code=0, isolation=context.backend.isolation)
    shown = (ran and ran[0].outcome) or Outcome(nothing, context.job.submission)
    import_failed = any(mark.import_failed for mark in in_sight)
    events = dict.fromkeys(
        (*context.static_events, *(event for outcome in outcomes for event in outcome.result.safety_events))
    )
    result = replace(
        shown.result,
        status=_status(tests, outcomes, import_failed=import_failed),
        duration_ms=round(1000 * sum(mark.seconds for mark in in_sight)),
        test_results=tests,
        safety_events=tuple(events)[:_MAX_EVENTS],
    )
    return CheckOutcome(
        replace(shown, result=result, import_failed=bool(ran) and ran[0].import_failed), tuple(marks), context
    )


def _status(tests: TestResults, visible: list[Outcome], *, import_failed: bool) -> Status:
    if any(outcome.result.status == "timeout" for outcome in visible):
        return "timeout"
    if import_failed:
        return "error"
    return "failed" if tests.failed or tests.unjudged or not tests.passed else "passed"


def _count(marks: list[TestOutcome], in_sight: list[TestOutcome]) -> TestResults:
    visible = [mark for mark in marks if not mark.hidden]
    hidden = {f"hidden {number}": mark for number, mark in enumerate((m for m in marks if m.hidden), 1)}
    states = Counter(mark.state for mark in marks)
    failures = [
        *(mark.failure for mark in visible if mark.failure),
        *(Failure(name, True, None, None, None, None) for name in hidden if hidden[name].state == "failed"),
    ]
    notes = [*(note for mark in in_sight for note in mark.notes), *(mark.reason for mark in visible)]
    return TestResults(
        passed=states["passed"],
        failed=states["failed"],
        failures=tuple(failures),
        points=_total(mark.earned for mark in marks),
        max_points=_total(mark.points for mark in marks if mark.state != "skipped"),
        passes=tuple(mark.name for mark in visible if mark.state == "passed"),
        skipped=states["skipped"],
        notes=tuple(dict.fromkeys(filter(None, notes)))[:_MAX_NOTES],
        unjudged=(
            *(mark.name for mark in visible if mark.state == "unjudged"),
            *(name for name in hidden if hidden[name].state == "unjudged"),
        ),
    )


def _total(points: Iterable[float]) -> float:
    total = round(math.fsum(points), 9)
    return int(total) if total.is_integer() else total
