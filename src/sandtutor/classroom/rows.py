"""Each learner's line of grades.csv."""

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
_STATUSES: dict[str, RowStatus] = {
    "files": "needs_review",
    "exercise": "needs_review",
    "ours": "our_fault",
    "missing": "missing",
}
_REASONS = {
    "exercise": "The exercise has a mistake, which this submission met. ",
    "ours": f"sandtutor failed {TRIES} times, and the learner is not to blame. Run it again. ",
}
# A spreadsheet that expects semicolons starts a new cell after each, whatever our quotes say.
_FORMULA = re.compile('(^|;)(?=[ "]{0,50}[=+@\uff1d\uff0b\uff0d\uff20-])')


class Row(Struct, gc=False):
    """With no `score`, the `note` says why."""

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
        return None if self.score is None else self.score / self.max_score

    @property
    def label(self) -> str:
        return self.student if self.id in ("", self.student) else f"{self.student} ({self.id})"


def row_of(entry: LearnerEntry, assessment: Assessment | None, usual_most: float) -> Row:
    learner = entry.learner
    row = Row(
        one_line(learner.name), one_line(learner.id), "needs_review", None, usual_most, learner.late, ""
    )
    said = []
    if entry.setback:
        row.status = _STATUSES[entry.setback.kind]
        said = [_REASONS.get(entry.setback.kind, "") + entry.setback.reason]
    elif assessment:
        result, feedback = assessment.result, assessment.feedback
        tests, said = result.test_results, [feedback.headline] * (result.status != "passed")
        row.cause = feedback.cause or ""
        if result.status == "blocked":
            row.status, said = "blocked", [_about_block(assessment)]
        elif assessment.unjudged:
            row.cause, said = row.cause * assessment.has_failed_test, [_about_unjudged(assessment)]
        elif tests.points and tests.max_points < usual_most:  # Only an exercise with no solution allows it.
            said = [f"It skips tests that count for others, and earns {number(tests.points)} in the rest."]
        elif tests.max_points:
            row.status, row.score, row.max_score = result.status, tests.points, tests.max_points
        else:
            said = ["No test with points was run."]
    if learner.doubt:
        earned = [f"It earns {number(row.score)} of {number(row.max_score)}."] * (row.score is not None)
        said = [learner.doubt, *earned, *said]
        row.status, row.score = "needs_review" if earned else row.status, None
    row.note = one_line(" ".join([*said, *entry.notes]))
    return row


def _about_block(assessment: Assessment) -> str:
    feedback = assessment.feedback
    for event in assessment.result.safety_events:
        if (event.type, event.line) == (feedback.cause, feedback.line):
            place = f"line {event.line}" + f" of {event.file}" * bool(event.file)
            return f"The program was not run, because of `{text.shorten(event.detail, 120)}` on {place}."
    return "The program was not run."


def _about_unjudged(assessment: Assessment) -> str:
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
    return text.shorten(text.printable(" ".join(words.split())), 2000)


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.9f}".rstrip("0").rstrip(".")


def as_text(cell: str) -> str:
    """With an apostrophe before whatever a spreadsheet would take for a formula. A lone dash is none."""
    return cell if cell == "-" else _FORMULA.sub(r"\1'", cell)


def as_csv(rows: Iterable[Row]) -> bytes:
    return csv_of([COLUMNS, *map(_cells, rows)])


def _cells(row: Row) -> Sequence[str]:
    late = "" if row.late is None else str(row.late).lower()
    scores = number(row.score), number(row.max_score)
    return row.student, row.id, row.status, *scores, late, row.note, row.cause, row.feedback


def csv_of(lines: Iterable[Sequence[str]]) -> bytes:
    """Excel needs a byte order mark to read accents, and many scripts trip over one. So only if need be."""
    sheet = io.StringIO()
    csv.writer(sheet).writerows(map(as_text, cells) for cells in lines)
    content = sheet.getvalue()
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")
