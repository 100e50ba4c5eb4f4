"""Builds each learner's row of grades.csv, and writes CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from sandtutor import text
from sandtutor.classroom.grading import TRIES, LearnerEntry
from sandtutor.result import Status
from sandtutor.tutor.assessment import Assessment

RowStatus = Status | Literal["needs_review", "missing", "our_fault"]
COLUMNS = ("student", "id", "status", "score", "max_score", "late", "note", "cause", "feedback")
MAX_REASONS = 3
_OUR_FAULT = f"sandtutor failed {TRIES} times, and the learner is not to blame. Run it again."
# For each kind of GradingFailure: the row's status, and the start of its note.
_FAILURES: dict[str, tuple[RowStatus, str]] = {
    "files": ("needs_review", ""),
    "exercise": ("needs_review", "The exercise has a mistake, which this submission met."),
    "internal": ("our_fault", _OUR_FAULT),
    "missing": ("missing", ""),
}
# A spreadsheet that expects semicolons starts a new cell after each, whatever our quotes say.
_FORMULA = re.compile('(^|;)(?=[ "]{0,50}[=+@\uff1d\uff0b\uff0d\uff20-])')


class GradeRow(Struct, gc=False):
    """One row of grades.csv. If there is no `score`, the `note` says why."""

    student: str
    id: str
    status: RowStatus
    score: float | None
    max_score: float
    late: bool | None
    note: str
    cause: str = ""
    feedback: str = ""

    @property
    def share(self) -> float | None:
        """The score as a fraction of the maximum."""
        return None if self.score is None else self.score / self.max_score

    @property
    def label(self) -> str:
        return self.student if self.id in ("", self.student) else f"{self.student} ({self.id})"


def make_row(entry: LearnerEntry, assessment: Assessment | None, max_points: float) -> GradeRow:
    """Decide a learner's status, score and note. `max_points` is the exercise's usual maximum."""
    learner = entry.learner
    row = GradeRow(
        one_line(learner.name), one_line(learner.id), "needs_review", None, max_points, learner.late, ""
    )
    notes = []
    if entry.failure:
        row.status, opening = _FAILURES[entry.failure.kind]
        notes = [opening, entry.failure.reason]
    elif assessment:
        result, feedback = assessment.result, assessment.feedback
        tests, notes = result.test_results, [feedback.headline] * (result.status != "passed")
        row.cause = feedback.cause or ""
        if result.status == "blocked":
            row.status, notes = "blocked", [_blocked_note(assessment)]
        elif assessment.unjudged:
            row.cause, notes = row.cause * assessment.has_failed_test, [_unjudged_note(assessment)]
        elif tests.points and tests.max_points < max_points:  # Possible only if there is no solution.
            notes = [f"It skips tests that count for others, and earns {number(tests.points)} in the rest."]
        elif tests.max_points:
            row.status, row.score, row.max_score = result.status, tests.points, tests.max_points
        else:
            notes = ["No test with points was run."]
    if learner.review_reason:
        earned = [f"It earns {number(row.score)} of {number(row.max_score)}."] * (row.score is not None)
        notes = [learner.review_reason, *earned, *notes]
        row.status, row.score = "needs_review" if earned else row.status, None
    row.note = one_line(" ".join([*notes, *entry.notes]))
    return row


def _blocked_note(assessment: Assessment) -> str:
    """Name the code that a static check blocked: the safety event that the learner's feedback is about."""
    feedback = assessment.feedback
    for event in assessment.result.safety_events:
        if event.type == feedback.cause and event.line == feedback.line:
            place = f"line {event.line}" + (f" of {event.file}" if event.file else "")
            return f"The program was not run, because of `{text.shorten(event.detail, 120)}` on {place}."
    return "The program was not run."


def _unjudged_note(assessment: Assessment) -> str:
    """Name the unjudged tests, with the reasons and the points that are still open."""
    unjudged, tests = assessment.unjudged, assessment.result.test_results
    reasons = list(dict.fromkeys(text.shorten(test.reason, 400) for test in unjudged))[:MAX_REASONS]
    earned = math.fsum(test.earned for test in assessment.tests)
    names = text.some([text.shorten(test.name, 100) + " (hidden)" * test.hidden for test in unjudged])
    return (
        f"Could not judge {names}. {' '.join(reasons)} "
        f"Points: {number(earned)} earned and {number(math.fsum(test.points for test in unjudged))} open, "
        f"of {number(tests.max_points)}."
    )


def one_line(words: str) -> str:
    """The text as one printable line of limited length."""
    return text.shorten(text.printable(" ".join(words.split())), 2000)


def number(value: float | None) -> str:
    """Format points without trailing zeros. None gives an empty cell."""
    return "" if value is None else f"{value:.9f}".rstrip("0").rstrip(".")


def _escape_formula(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula. A lone dash is safe."""
    return cell if cell == "-" else _FORMULA.sub(r"\1'", cell)


def as_csv(rows: Iterable[GradeRow]) -> bytes:
    return csv_of([COLUMNS, *map(_cells, rows)])


def _cells(row: GradeRow) -> Sequence[str]:
    late = "" if row.late is None else str(row.late).lower()
    scores = number(row.score), number(row.max_score)
    return row.student, row.id, row.status, *scores, late, row.note, row.cause, row.feedback


def csv_of(lines: Iterable[Sequence[str]]) -> bytes:
    """Encode rows as CSV in UTF-8.

    Excel needs a byte order mark to read accents, and many scripts fail on one, so ASCII text gets none.
    """
    sheet = io.StringIO()
    csv.writer(sheet).writerows(map(_escape_formula, cells) for cells in lines)
    content = sheet.getvalue()
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")
