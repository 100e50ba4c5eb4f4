"""Works out what the report says of the class as a whole, and what each learner is sorted and filtered by.

A column is the total, a part, or the sum of the tested parts. script.js keeps a learner in the list if they
have the tag that a filter asks for: `COLUMN:STATUS`, `COLUMN:FLAG`, `COLUMN:BAND`, or the key of a group.
"""

import collections
import math
import re
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sandtutor import text
from sandtutor.classroom import scoring
from sandtutor.classroom.report import words
from sandtutor.classroom.report.class_stats import ClassStats, EventGroup, TestRate
from sandtutor.classroom.report.wrong_answers import AnswerGroup
from sandtutor.classroom.rows import GradeRow, Mark, PartRow
from sandtutor.exercises.assignment import Assignment, Part

BANDS = [*(f"{10 * band}\u2013{10 * band + 9}" for band in range(10)), "100"]
TOTAL, TESTED = "total", "tested"
_ONLY_OF_A_PART = ("blocked", "error", "timeout")  # No sum has these, so the total is found by its parts'.


class Score(NamedTuple):
    """One learner's entry in one column. The list is sorted by `so_far`, which an open total has too."""

    status: str
    points: float | None
    max_points: float
    so_far: float | None
    flags: tuple[str, ...]

    @property
    def share(self) -> float | None:
        return None if self.points is None or not self.max_points else self.points / self.max_points

    @property
    def band(self) -> int | None:
        """Its place in BANDS. Full marks or more have a band of their own."""
        return None if self.share is None else int(min(max(self.share, 0), 1) * 10 + 1e-9)


class Column:
    """The scores of the whole class in the total or in one part, with an item for each row."""

    def __init__(self, key: str, title: str, scores: list[Score]) -> None:
        self.key, self.title, self.scores = key, title, scores
        shares = [one.share for one in scores if one.share is not None]
        bands = collections.Counter(one.band for one in scores)
        self.scored = len(shares)
        self.median, self.mean = statistics.median(shares or [0]), statistics.fmean(shares or [0])
        self.histogram = [bands[band] for band in range(len(BANDS))]
        self.unscored = collections.Counter(one.status for one in scores if one.points is None)


class PartOverview(NamedTuple):
    """One part's section of the report. Each test, group and event comes with its key."""

    part: Part
    column: Column
    tests: list[tuple[str, TestRate]]
    groups: list[tuple[str, AnswerGroup]]
    events: list[tuple[str, EventGroup]]


class Overview:
    """All that the report shows above the list of learners.

    For each row, `anchors` has the id of its element, and `names` the text of a link to it.
    """

    def __init__(self, assignment: Assignment, rows: Sequence[GradeRow], stats: ClassStats) -> None:
        self.total = Column(TOTAL, "Total", [_total(row) for row in rows])
        self.parts: list[PartOverview] = []
        self.is_single = len(assignment.parts) == 1
        self.total_statuses = words.table("statuses") | ({} if self.is_single else words.table("totals"))
        self._groups_of: list[list[str]] = [[] for _ in rows]
        for at, part in enumerate(assignment.parts):
            key, own = str(at + 1), stats.parts[part.name]
            scores = [_of_part(row, row.parts[at]) for row in rows]
            column = self.total if self.is_single else Column(key, part.title, scores)
            tests = [(self._key(f"t{key}", n, one.failed_rows), one) for n, one in enumerate(own.tests)]
            groups = enumerate(own.wrong_answers.groups())
            answers = [(self._key(f"g{key}", n, one.row_numbers), one) for n, one in groups]
            events = [(self._key(f"e{key}", n, one.row_numbers), one) for n, one in enumerate(own.events)]
            self.parts.append(PartOverview(part, column, tests, answers, events))
        # Until a part is marked by hand, every total is open, and this sum is the best summary there is.
        has_sum = 1 < len(assignment.tested_parts) < len(assignment.parts)
        self.tested = Column(TESTED, "Tested parts", list(map(_tested, rows))) if has_sum else None
        self.part_columns = [] if self.is_single else [one.column for one in self.parts]
        self.columns = [self.total, *filter(None, [self.tested]), *self.part_columns]
        self.anchors = _anchors(rows)
        namesakes = collections.Counter(row.student for row in rows)
        self.names = [row.label if namesakes[row.student] > 1 else row.student for row in rows]

    def _key(self, prefix: str, number: int, row_numbers: Iterable[int]) -> str:
        """Make a group's key, and tag its members with it."""
        key = f"{prefix}-{number + 1}"
        for row_number in row_numbers:
            self._groups_of[row_number].append(key)
        return key

    def tags(self, row_number: int) -> str:
        tags = []
        for column in self.columns:
            score = column.scores[row_number]
            own = (score.status, *score.flags, "none" if score.band is None else score.band)
            tags += [f"{column.key}:{tag}" for tag in own]
            tags += [f"{TOTAL}:{score.status}"] * (score.status in _ONLY_OF_A_PART)
        return " ".join([*tags, *self._groups_of[row_number]])

    def rows_with(self, tag: str) -> list[int]:
        """The rows whose total has this status or flag."""
        return [at for at, one in enumerate(self.total.scores) if tag == one.status or tag in one.flags]

    @property
    def statuses(self) -> dict[str, str]:
        """The statuses and flags that occur in any column, with their words."""
        used = {tag for column in self.columns for one in column.scores for tag in (one.status, *one.flags)}
        known = words.table("flags") | words.table("statuses")
        known |= {
            tag: f"{known[tag]}, or {said.lower()}"
            for tag, said in self.total_statuses.items()
            if said != known[tag]
        }
        return {tag: said for tag, said in known.items() if tag in used}


def reasons_to_review(row: GradeRow) -> list[str]:
    """Why a row has no score, without what it says of the parts that have one."""
    notes = {part.name: part.note for part in row.parts if part.score is None and not part.is_by_hand}
    if row.is_in_doubt or len(row.parts) == 1:
        return [row.note]
    if len(notes) > 1 and len(said := set(notes.values())) == 1:
        return [*said]
    return [f"{name}: {note}" for name, note in notes.items()]


def _flags(row: GradeRow, marks: Sequence[Mark], status: str, points: float | None) -> tuple[str, ...]:
    flags = {
        "review": points is None and status not in ("missing", "unmarked"),
        "outdated": any(mark.is_outdated for mark in marks),
        "own": bool(marks),
        "late": bool(row.late),
    }
    return tuple(flag for flag in flags if flags[flag])


def _total(row: GradeRow) -> Score:
    status = "unmarked" if row.only_awaits_marking and row.status != "missing" else row.status
    so_far = math.fsum(part.score or 0 for part in row.parts) if status == "unmarked" else row.score
    return Score(status, row.score, row.max_score, so_far, _flags(row, row.marks, status, row.score))


def _of_part(row: GradeRow, part: PartRow) -> Score:
    status = "unmarked" if part.is_by_hand and part.status == "needs_review" else part.status
    flags = _flags(row, [part.mark] if part.mark else [], status, part.score)
    return Score(status, part.score, part.max_score, part.score, flags)


def _tested(row: GradeRow) -> Score:
    parts = [part for part in row.parts if not part.is_by_hand]
    points, most = scoring.total([part.score for part in parts]), math.fsum(one.max_score for one in parts)
    status = scoring.status_of(parts)
    flags = _flags(row, [part.mark for part in parts if part.mark], status, points)
    return Score(status, points, most, points, flags)


def _anchors(rows: Sequence[GradeRow]) -> list[str]:
    """An id for each learner's element, made from their own so that a link outlives a change of the class."""
    anchors, counts = [], collections.Counter[str]()
    for row in rows:
        stem = "learner-" + re.sub(r"\W+", "-", text.as_typed(row.id or row.student)[:80])
        counts[stem] += 1
        anchors.append(stem + f".{counts[stem]}" * (counts[stem] > 1))
    return anchors
