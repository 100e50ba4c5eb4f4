"""How one test went."""

from collections.abc import Iterable
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution import reports
from sandtutor.execution.outcome import Outcome
from sandtutor.execution.supervisor import Supervisor
from sandtutor.exercises.content import Case
from sandtutor.judge import differences
from sandtutor.result import Failure

GARBLED = "Your code wrote to the connection between it and its test, which fails the test."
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
    number: int
    hidden: bool
    points: float
    case: Case | None = None
    function: str = ""  # Of a test in a file: its pytest id, without the parameters.
    state: State = "passed"
    score: float | None = None
    reason: str = ""
    skip_reason: str = ""
    gradescope: reports.GradescopeInfo | None = None
    failure: Failure | None = None
    outcome: Outcome | None = None
    import_failed: bool = False
    suspects_exercise: bool = False  # It failed in the test's own code, perhaps by the exercise's mistake.
    seconds: float = 0
    notes: tuple[str, ...] = ()
    mistake: reports.Mistake | None = None
    needs_second_opinion: bool = (
        False  # The bridge may have changed its verdict, so it gets a second opinion.
    )
    suspects_bridge: bool = False  # There is a sign that the bridge caused its failure.
    is_out_of_time: bool = False  # The check's time ran out before it.
    follows_restart: bool = False  # An earlier test spoilt its cells, so this one ran in new ones.
    weighting: reports.Weighting = "marker"
    # What its failure is about, so that the tutor need not read the message.
    wrong_output: bool = False  # The printed text.
    wrong_file: str = ""  # This file, which the program should have written.
    missing_name: str = ""  # This name, which a test file could not import from the learner's module.

    @classmethod
    def of(cls, case: Case) -> Self:
        return cls(name=case.name, number=case.number, hidden=case.hidden, points=case.points, case=case)

    @property
    def earned(self) -> float:
        if self.state in ("skipped", "unjudged"):
            return 0
        return self.points * (self.state == "passed") if self.score is None else self.score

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
        error = self.outcome.result.error if self.outcome else None
        expected, actual = differences.excerpts(expected, actual)
        failure = Failure(
            name=self.name,
            hidden=self.hidden,
            message=text.shorten(message, _MAX_MESSAGE),
            expected=expected,
            actual=actual,
            line=error.line if error else None,
            file=error.file if error else None,
            call=text.shorten(call or (self.case and self.case.call) or "", 1000) or None,
            diff=diff,
            transcript=differences.both_ends(transcript, _MAX_TRANSCRIPT) if transcript else None,
        )
        return replace(
            self, state="failed", failure=failure, wrong_output=wrong_output, wrong_file=wrong_file
        )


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


def import_notes(learner: Supervisor) -> tuple[str, ...]:
    return notes_of(learner.heard[:100])


def notes_of(heard: Iterable[object]) -> tuple[str, ...]:
    return tuple(
        f"Line {frame.line} raised {text.shorten(report.type, 60)} as your file loaded, so the tests went on "
        "without it."
        for report in heard
        if isinstance(report, reports.PassedOver)
        for frame in report.frames[:1]
    )
