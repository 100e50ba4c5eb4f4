"""Defines a learner's row of grades.csv."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from sandtutor import text
from sandtutor.result import Status
from sandtutor.safe_csv import csv_of

RowStatus = Status | Literal["marked", "needs_review", "missing", "our_fault"]
COLUMNS = ("student", "id", "status", "score", "max_score", "late", "note", "cause", "feedback")


class Mark(Struct, frozen=True):
    """The teacher's own score or comment. It `is_outdated` if the submission has changed since.

    `old_max` is what the score was given out of, if that has changed since.
    """

    score: float | None
    comment: str
    is_outdated: bool = False
    old_max: float | None = None


class PartRow(Struct, gc=False):
    """A learner's grade in one part, in that part's points. If there is no `score`, the `note` says why.

    `score` is the teacher's if their `mark` has one, and `tested` is what the tests gave. `told` is the score
    for the learner's feedback, which must not show that a hidden test is unjudged.
    """

    name: str
    status: RowStatus
    score: float | None
    max_score: float
    note: str = ""
    cause: str = ""
    is_by_hand: bool = False
    tested: float | None = None
    told: float | None = None
    mark: Mark | None = None

    @property
    def share(self) -> float | None:
        """The score as a fraction of the maximum. A part that is worth nothing has none."""
        return None if self.score is None or not self.max_score else self.score / self.max_score


class GradeRow(Struct, gc=False):
    """One row of grades.csv, with the total. If there is no `score`, the `note` says why.

    A single exercise has one entry in `parts`. `mark` is the teacher's, for the total. The row
    `is_in_doubt` if the submission as a whole may not count, as a draft may not.
    """

    student: str
    id: str
    status: RowStatus
    score: float | None
    max_score: float
    late: bool | None
    note: str
    cause: str = ""
    feedback: str = ""
    parts: tuple[PartRow, ...] = ()
    mark: Mark | None = None
    is_in_doubt: bool = False

    @property
    def share(self) -> float | None:
        """The score as a fraction of the maximum."""
        return None if self.score is None or not self.max_score else self.score / self.max_score

    @property
    def label(self) -> str:
        return self.student if self.id in ("", self.student) else f"{self.student} ({self.id})"

    @property
    def marks(self) -> list[Mark]:
        return [mark for mark in (*(part.mark for part in self.parts), self.mark) if mark]

    @property
    def only_awaits_marking(self) -> bool:
        """Whether the total is open for no other reason than a part that is marked by hand."""
        open_parts = [part for part in self.parts if part.score is None]
        is_only_by_hand = bool(open_parts) and all(part.is_by_hand for part in open_parts)
        return self.score is None and is_only_by_hand and not self.is_in_doubt


def one_line(words: str) -> str:
    """The text as one printable line of limited length."""
    return text.shorten(text.printable(" ".join(words.split())), 2000)


def number(value: float | None) -> str:
    """Format points without trailing zeros. None gives an empty cell."""
    return "" if value is None else f"{value:.9f}".rstrip("0").rstrip(".")


def as_csv(rows: Iterable[GradeRow], parts: Sequence[str]) -> bytes:
    """grades.csv, with a last column for each of `parts`."""
    headings = [f"{name} (part)" if name.casefold() in COLUMNS else name for name in parts]
    lines = ([*_cells(row), *(number(one.score) for one in row.parts[: len(parts)])] for row in rows)
    return csv_of([[*COLUMNS, *headings], *lines])


def _cells(row: GradeRow) -> Sequence[str]:
    late = "" if row.late is None else str(row.late).lower()
    scores = number(row.score), number(row.max_score)
    return row.student, row.id, row.status, *scores, late, row.note, row.cause, row.feedback
