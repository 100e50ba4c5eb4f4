"""TestOutcome, the record of how one test went, and the messages that cases and test files share."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution import reports
from sandtutor.execution.outcome import Outcome
from sandtutor.exercises.content import Case
from sandtutor.judge import differences
from sandtutor.result import Drawing, Failure, Limit, ProgramError

GARBLED = "Your code wrote to the connection between it and its test, which fails the test."
# What is known of a test in a file before it runs.
LISTED_FIELDS = ("name", "function", "points", "weighting", "gradescope")
_MAX_MESSAGE = 2000
_MAX_TRANSCRIPT = 4000


State = Literal["passed", "failed", "skipped", "unjudged"]


class TestOutcome(Struct, frozen=True, kw_only=True):
    """The verdict on one test, with everything that happened in it.

    That includes the details of a hidden test, so never show one to a learner. `score.score` makes the Result
    that a learner may see.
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
    wrong_drawing: str = ""  # The turtle drawing, which differs in this way: a key of drawings.toml.
    missing_name: str = ""  # This name, which a test file could not import from the learner's module.
    error_type: str = ""  # An exception of this class, in a test file.
    in_setup: bool = False  # An exception in a case's `setup`, so that its call never ran.
    calls: tuple[int, ...] = ()  # The numbers of these calls, among all that a test in a file made.
    printed: str | None = None  # What was printed in those calls or in the case's, and not by an import.

    mistake: reports.Mistake | None = None  # An error in the test's own code, as its cell describes it.
    suspects_exercise: bool = False  # It failed outside the learner's code, perhaps by the author's mistake.
    suspects_bridge: bool = False  # There is evidence that the bridge caused the failure.
    needs_second_opinion: bool = False  # The bridge may have changed the verdict.

    @classmethod
    def of(cls, case: Case) -> Self:
        """Start the record of a case. It counts as passed until `failed` or `unjudged` says otherwise."""
        return cls(name=case.name, number=case.number, hidden=case.hidden, points=case.points, case=case)

    @property
    def earned(self) -> float:
        if self.state in ("skipped", "unjudged"):
            return 0
        return self.points * (self.state == "passed") if self.score is None else self.score

    @property
    def limit(self) -> Limit | None:
        """The limit at which the learner's code was stopped in this test, if any."""
        return self.outcome.limit if self.outcome else None

    @property
    def error(self) -> ProgramError | None:
        """The error that ended the learner's code in this test, if any."""
        return self.outcome.result.error if self.outcome else None

    def unjudged(self, reason: str) -> Self:
        """Return a copy that neither passed nor failed, and has no details of its run."""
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
        wrong_drawing: str = "",
        drawings: tuple[Drawing | None, Drawing | None] = (None, None),
    ) -> Self:
        """Return a failed copy, with each part of its Failure cut to a length that can be shown.

        `drawings` are the expected one and the learner's.
        """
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
            expected_drawing=drawings[0],
            actual_drawing=drawings[1],
        )
        about = {"wrong_output": wrong_output, "wrong_file": wrong_file, "wrong_drawing": wrong_drawing}
        return replace(self, state="failed", failure=failure, **about)

    def failed_like(self, other: "TestOutcome") -> Self:
        """Return a copy that shares another test's failure, for a test that would fail the same way."""
        test = replace(self, **fields_of(other, ("outcome", "import_failed", "needs_second_opinion")))
        return test.failed((other.failure and other.failure.message) or "")


def fields_of(source: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def unjudge(tests: list[TestOutcome], why: str, when: Callable[[TestOutcome], bool]) -> list[TestOutcome]:
    """Return the tests, with those for which `when` is true left unjudged."""
    return [test.unjudged(why) if when(test) else test for test in tests]


def how_it_ended(outcome: Outcome, *, importing: bool = False) -> str:
    """Say in one sentence why the learner's code did not reach the end of a test."""
    error = outcome.result.error
    when = " while it was being imported" if importing else ""
    if not error or error.type == "SystemExit":
        return f"Your code ended the program{when or ' before the test was over'}."
    if outcome.stuck:
        return f"Your code was stopped{when}: it was in a loop that can never end."
    if outcome.limit:
        amount = next(event.detail for event in outcome.result.safety_events if event.type == outcome.limit)
        return f"Your code was stopped{when}: it reached its limit of {amount}."
    if error.type == "Crash":
        return f"Your code was stopped{when}: {error.message}."
    return f"Your code raised {error.type}{when}" + (f": {error.message}" if error.message else ".")


def import_notes(received: Sequence[object]) -> tuple[str, ...]:
    """Make a note for each top-level statement that failed and was skipped under `keep_going`."""
    return tuple(
        f"Line {frame.line} raised {text.shorten(report.type, 60)} as your file loaded, so the tests went on "
        "without it."
        for report in received[:100]
        if isinstance(report, reports.PassedOver)
        for frame in report.frames[:1]
    )
