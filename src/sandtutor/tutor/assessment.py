"""The full record of one check, for the teacher: the learner's feedback, and the hidden tests as well.

Grading runs store these as JSON, so a new field needs a default.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from sandtutor.execution.drawings import size_of, without_turtles
from sandtutor.execution.reports import GradescopeInfo
from sandtutor.judge import CheckOutcome, differences
from sandtutor.judge.outcomes import State, TestOutcome
from sandtutor.result import Drawing, Failure, OutputFile, Result, SafetyEvent
from sandtutor.tutor import Review
from sandtutor.tutor.environment import Environment
from sandtutor.tutor.evidence import Place
from sandtutor.tutor.feedback import Feedback

MAX_DRAWINGS = 3
MAX_FIGURES, MAX_FIGURE_BYTES = 6, 2 << 20  # The size is that of all together.
FIGURE_ENDINGS = {"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif"}
_MAX_POINTS = 50_000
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


class TestDrawing(Struct, frozen=True):
    """What the code drew with turtle in a visible test, with the `expected` drawing if the two differ."""

    test: str
    drawing: Drawing
    expected: Drawing | None = None


class TestFigure(Struct, frozen=True):
    """A picture that the code showed with matplotlib or saved, in a visible test."""

    test: str
    file: OutputFile


class Assessment(Struct, frozen=True, omit_defaults=True):
    """What `grade` keeps of one submission's check.

    `result`, `feedback`, `line` (the source line that the feedback is about), `drawings` and `figures` are
    safe for the learner. The rest is not. The grade comes from `tests`: a hidden test may be unjudged there,
    while `result` counts it as failed. `events` include those of hidden tests. `may_improve` is true if the
    search for a cause and for advice was skipped or failed, so a later run could give better feedback.
    """

    result: Result
    feedback: Feedback
    tests: tuple[GradedTest, ...]
    line: str = ""
    events: tuple[SafetyEvent, ...] = ()
    may_improve: bool = False
    environment: Environment | None = None
    drawings: tuple[TestDrawing, ...] = ()
    figures: tuple[TestFigure, ...] = ()
    figures_left_out: int = 0

    @property
    def unjudged(self) -> list[GradedTest]:
        return [test for test in self.tests if test.state == "unjudged"]

    @property
    def has_failed_test(self) -> bool:
        return any(test.state == "failed" for test in self.tests)


def assessment(check: CheckOutcome, review: Review, *, searched: bool) -> Assessment:
    """Build the Assessment of a check, with its output cut short and only the pictures among its files."""
    result, feedback = review.result, review.feedback
    outcomes = [check.outcome, *(test.outcome for test in check.tests if test.outcome)]
    events = dict.fromkeys(event for outcome in outcomes for event in outcome.result.safety_events)
    visible = sorted((test for test in check.tests if not test.hidden), key=lambda test: not test.failure)
    figures, figures_left_out = _figures(visible)
    return Assessment(
        result=_stored(result),
        feedback=feedback,
        tests=tuple(map(_test, check.tests)),
        line=review.evidence.text_at(Place(feedback.file, feedback.line))[:300] if feedback.file else "",
        events=tuple(events)[:_MAX_EVENTS],
        may_improve=not review.is_complete or (not searched and check.outcome.has_run),
        drawings=_drawings(visible),
        figures=figures,
        figures_left_out=figures_left_out,
    )


def _stored(result: Result) -> Result:
    """The Result without its files and drawings."""
    tests = replace(result.test_results, failures=tuple(map(_without_drawings, result.test_results.failures)))
    stdout, stderr = _shortened(result.stdout), _shortened(result.stderr)
    return replace(result, stdout=stdout, stderr=stderr, files=(), drawing=None, test_results=tests)


def _drawings(visible: Sequence[TestOutcome]) -> tuple[TestDrawing, ...]:
    """A few different drawings, first those that come with an expected one. The first fits at any size."""
    compared: dict[tuple[Drawing, Drawing | None], str] = {}
    others = compared.copy()
    for test in visible:
        if test.failure and (own := test.failure.actual_drawing):
            compared.setdefault((own, test.failure.expected_drawing), test.name)
        elif test.outcome and (own := test.outcome.result.drawing) and without_turtles(own).strokes:
            others.setdefault((own, None), test.name)
    kept, points = list[TestDrawing](), 0
    for (own, expected), name in [*compared.items(), *others.items()][:MAX_DRAWINGS]:
        points += size_of(own) + (size_of(expected) if expected else 0)
        if not kept or points <= _MAX_POINTS:
            kept.append(TestDrawing(name, own, expected))
    return tuple(kept)


def _figures(visible: Sequence[TestOutcome]) -> tuple[tuple[TestFigure, ...], int]:
    """The different pictures that the code saved or showed, within limits, and how many are left out."""
    found: dict[str | None, TestFigure] = {}
    for test in visible:
        for file in test.outcome.result.files if test.outcome else ():
            if file.media_type in FIGURE_ENDINGS:
                found.setdefault(file.base64, TestFigure(test.name, file))
    kept, room = list[TestFigure](), MAX_FIGURE_BYTES
    for figure in found.values():
        if len(kept) < MAX_FIGURES and figure.file.size <= room:
            kept.append(figure)
            room -= figure.file.size
    return tuple(kept), len(found) - len(kept)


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
