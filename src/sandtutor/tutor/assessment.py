"""The full record of one check, for the teacher: the learner's feedback, and the hidden tests as well.

Grading runs store these as JSON, so a new field needs a default.
"""

from msgspec import Struct
from msgspec.structs import replace

from sandtutor.execution.reports import GradescopeInfo
from sandtutor.judge import CheckOutcome, differences
from sandtutor.judge.outcomes import State, TestOutcome
from sandtutor.result import Failure, Result, SafetyEvent
from sandtutor.tutor import Review
from sandtutor.tutor.environment import Environment
from sandtutor.tutor.evidence import Place
from sandtutor.tutor.feedback import Feedback

_MAX_PRINTED = 1000
_MAX_EVENTS = 100


class GradedTest(Struct, frozen=True, omit_defaults=True):
    """One test as the teacher sees it: under its real name and with all its details, even if it is hidden.

    `score` is set only for partial credit. `reason` says why the test is unjudged.
    """

    name: str
    points: float = 1
    hidden: bool = False
    state: State = "passed"
    failure: Failure | None = None
    printed: str = ""
    score: float | None = None
    reason: str = ""
    gradescope: GradescopeInfo | None = None

    @property
    def earned(self) -> float:
        return self.points * (self.state == "passed") if self.score is None else self.score


class Assessment(Struct, frozen=True, omit_defaults=True):
    """What `grade` keeps of one submission's check.

    `result`, `feedback` and `line` (the source line that the feedback is about) are safe for the learner. The
    rest is not. The grade comes from `tests`: a hidden test may be unjudged there, while `result` counts it
    as failed. `events` include those of hidden tests. `may_improve` is true if the search for a cause and
    for advice was skipped or failed, so a later run could give better feedback.
    """

    result: Result
    feedback: Feedback
    tests: tuple[GradedTest, ...]
    line: str = ""
    events: tuple[SafetyEvent, ...] = ()
    may_improve: bool = False
    environment: Environment | None = None

    @property
    def unjudged(self) -> list[GradedTest]:
        return [test for test in self.tests if test.state == "unjudged"]

    @property
    def has_failed_test(self) -> bool:
        return any(test.state == "failed" for test in self.tests)


def assessment(check: CheckOutcome, review: Review, *, searched: bool) -> Assessment:
    """Build the Assessment of a check, with its output cut short and its written files left out."""
    result, feedback = review.result, review.feedback
    outcomes = [check.outcome, *(test.outcome for test in check.tests if test.outcome)]
    events = dict.fromkeys(event for outcome in outcomes for event in outcome.result.safety_events)
    return Assessment(
        result=_stored(result),
        feedback=feedback,
        tests=tuple(map(_test, check.tests)),
        line=review.evidence.text_at(Place(feedback.file, feedback.line))[:300] if feedback.file else "",
        events=tuple(events)[:_MAX_EVENTS],
        may_improve=not review.is_complete or (not searched and check.outcome.has_run),
    )


def _stored(result: Result) -> Result:
    """The Result without its files, and with the drawings of one failure at most."""
    failures = result.test_results.failures
    first = next((failure for failure in failures if failure.expected_drawing), None)
    kept = tuple(failure if failure is first else _without_drawings(failure) for failure in failures)
    stdout, stderr, tests = _shortened(result.stdout), _shortened(result.stderr), result.test_results
    return replace(result, stdout=stdout, stderr=stderr, files=(), test_results=replace(tests, failures=kept))


def _without_drawings(failure: Failure) -> Failure:
    return replace(failure, expected_drawing=None, actual_drawing=None)


def _test(test: TestOutcome) -> GradedTest:
    printed = _shortened(test.outcome.result.stdout) if test.failure and test.outcome else ""
    score = None if test.score is None else test.earned
    return GradedTest(
        test.name,
        test.points,
        test.hidden,
        test.state,
        test.failure and _without_drawings(test.failure),
        printed,
        score,
        test.reason,
        test.gradescope,
    )


def _shortened(output: str) -> str:
    return differences.both_ends(output, _MAX_PRINTED)
