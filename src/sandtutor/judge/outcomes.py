"""How one test went."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution import reports
from sandtutor.execution.outcome import Outcome
from sandtutor.exercises.content import Case
from sandtutor.judge import differences
from sandtutor.result import Failure, Limit, ProgramError

GARBLED = "Your code wrote to the connection between it and its test, which fails the test."
# What is known of a test in a file before it runs.
LISTED_FIELDS = ("name", "function", "points", "weighting", "gradescope")
_MAX_MESSAGE = 2000
_MAX_TRANSCRIPT = 4000


State = Literal["passed", "failed", "skipped", "unjudged"]


class TestOutcome(Struct, frozen=True, kw_only=True):
    """For a hidden test it holds all that happened, so it is for a teacher's eyes. `score` makes the Result.

    `number` counts the tests of its kind: the cases, or the tests in the visible or the hidden files.
    `score` is what a test with partial credit gave itself. `reason` is a sentence that says why the test is
    unjudged. A learner is not shown that of a hidden test.
    """

    name: str
    number: int  # Its place among the cases, or among the tests of the visible or of the hidden files.
    hidden: bool
    points: float
    case: Case | None = None  # None for a test in a file.
    function: str = ""  # For a test in a file: its pytest id, without the parameters.
    weighting: reports.Weighting = "marker"
    gradescope: reports.GradescopeInfo | None = None

    state: State = "passed"
    score: float | None = None  # The points that a test with partial credit awarded.
    reason: str = ""  # Why it is unjudged, as a sentence.
    skip_reason: str = ""
    failure: Failure | None = None
    outcome: Outcome | None = None  # The run of the learner's code: its output, error and limit.
    seconds: float = 0
    notes: tuple[str, ...] = ()
    import_failed: bool = False
    is_out_of_time: bool = False  # The check's total time ran out before this test.
    follows_restart: bool = False  # It ran in new cells, because an earlier test had ruined the old ones.

    # What its failure is about, so that nothing has to read the message.
    wrong_output: bool = False  # The printed text.
    wrong_file: str = ""  # This file, which the program should have written.
    missing_name: str = ""  # This name, which a test file could not import from the learner's module.
    error_type: str = ""  # An exception of this class, in a test file.

    mistake: reports.Mistake | None = None  # An error in the test's own code, as its cell describes it.
    suspects_exercise: bool = False  # It failed outside the learner's code, perhaps by the author's mistake.
    suspects_bridge: bool = False  # There is evidence that the bridge caused the failure.
    needs_second_opinion: bool = False  # The bridge may have changed the verdict.

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(name=case.name, number=case.number, hidden=case.hidden, points=case.points, case=case)

    @property
    def earned(self) -> float:
        if self.state in ("skipped", "unjudged"):
            return 0
        return self.points * (self.state == "passed") if self.score is None else self.score

    @property
    def limit(self) -> Limit | None:
        return self.outcome.limit if self.outcome else None

    @property
    def error(self) -> ProgramError | None:
        return self.outcome.result.error if self.outcome else None

    def unjudged(self, reason: str) -> Self:
        return replace(
            self,
            state="unjudged",
            reason=reason,
            score=None,
            failure=None,
            outcome=None,
            import_failed=False,
            needs_second_opinion=False,
        )

    def failed(
        self,
        message: str,
        *,
        expected: str | None = None,
        actual: str | None = None,
        diff: str | None = None,
        call: str | None = None,
        transcript: str | None = None,
        wrong_output: bool = False,
        wrong_file: str = "",
    ) -> Self:
        expected, actual = differences.excerpts(expected, actual)
        failure = Failure(
            name=self.name,
            hidden=self.hidden,
            message=text.shorten(message, _MAX_MESSAGE),
            expected=expected,
            actual=actual,
            line=self.error.line if self.error else None,
            file=self.error.file if self.error else None,
            call=text.shorten(call or (self.case and self.case.call) or "", 1000) or None,
            diff=diff,
            transcript=differences.both_ends(transcript, _MAX_TRANSCRIPT) if transcript else None,
        )
        return replace(
            self, state="failed", failure=failure, wrong_output=wrong_output, wrong_file=wrong_file
        )

    def failed_like(self, other: "TestOutcome") -> Self:
        test = replace(self, **fields_of(other, ("outcome", "import_failed", "needs_second_opinion")))
        return test.failed((other.failure and other.failure.message) or "")


def fields_of(source: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def unjudge(tests: list[TestOutcome], why: str, when: Callable[[TestOutcome], bool]) -> list[TestOutcome]:
    return [test.unjudged(why) if when(test) else test for test in tests]


def how_it_ended(outcome: Outcome, *, importing: bool = False) -> str:
    error = outcome.result.error
    when = " while it was being imported" if importing else ""
    if not error or error.type == "SystemExit":
        return f"Your code ended the program{when or ' before the test was over'}."
    if outcome.limit:
        amount = next(event.detail for event in outcome.result.safety_events if event.type == outcome.limit)
        return f"Your code was stopped{when}: it reached its limit of {amount}."
    if error.type == "Crash":
        return f"Your code was stopped{when}: {error.message}."
    return f"Your code raised {error.type}{when}" + (f": {error.message}" if error.message else ".")


def import_notes(heard: Sequence[object]) -> tuple[str, ...]:
    return tuple(
        f"Line {frame.line} raised {text.shorten(report.type, 60)} as your file loaded, so the tests went on "
        "without it."
        for report in heard[:100]
        if isinstance(report, reports.PassedOver)
        for frame in report.frames[:1]
    )
