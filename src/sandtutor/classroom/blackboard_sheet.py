"""Reads Blackboard's gradebook download, and makes the sheet for its upload.

The upload finds a learner by their username, and a column by the number that ends its heading. In a sheet of
another language than English, the first three columns are taken for the last name, first name and username.
"""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from sandtutor import text
from sandtutor.classroom import sheets
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.sheet_layouts import ColumnChoice, GradeCell, SheetLayout
from sandtutor.classroom.sheets import Sheet
from sandtutor.errors import UsageError

# `Quiz 3 [Total Pts: 10 Score] |664617`. A calculated column's points are `up to 10`.
_HEADING = re.compile(
    r"(?P<title>.{0,500}?) ?\[(?P<label>[^\[\]:]{1,40}): ?(?P<up_to>[^\[\]\d]{0,20})"
    r"(?P<points>\d[\d.,]{0,20}) ?(?P<display>[^\[\]]{0,100})\] ?\|(?P<id>\d{1,20})",
    re.DOTALL,
)
_TOTALS = ("total", "weighted total", "overall grade", "overall mark")
_OWN_HEADINGS = ("last access", "availability")
_NAMES = ("last name", "first name")
_USERNAME_AT = 2
# A grade that was given before the new attempt follows in brackets.
_UNGRADED = re.compile(
    r"(?P<state>needs grading|needs marking|in progress) ?(\((?P<grade>.*)\))?", re.IGNORECASE
)
_ALL_OR_NOTHING = "complete/incomplete"


class BlackboardSheet(SheetLayout):
    """The Grade Center of an Original course, or the gradebook of an Ultra one."""

    system = "Blackboard"
    has_fixed_logins = True
    quoting = csv.QUOTE_ALL
    no_match_advice = "Is it the sheet of this course? If these are groups, leave out --gradebook."

    def __init__(self, sheet: Sheet, header_row: int) -> None:
        super().__init__(sheet, header_row)
        if "username" in self.header:
            self._ids, self.names = self.header.index("username"), self.columns(*_NAMES)
        else:
            self._ids, self.names = _USERNAME_AT, [*range(_USERNAME_AT)]
        self.logins = self.columns("student id")
        self.rows = [row for row in range(header_row + 1, len(sheet.rows)) if self.id(row)]
        self._usernames: dict[int, str] = {}
        self._groups: list[str] = []

    @staticmethod
    def is_header(row: list[str], below: list[str]) -> bool:
        headings, has_grades = set(map(sheets.normalised, row)), any(map(_HEADING.fullmatch, row))
        if "username" in headings:
            return has_grades or headings.issuperset(_OWN_HEADINGS) or "[total pts:" in "".join(headings)
        first = row[: _USERNAME_AT + 1]
        return has_grades and all(re.fullmatch(r"[\w '\u2019-]+", cell) for cell in first)

    def select_column(self, choice: ColumnChoice) -> None:
        headings = {
            column: found
            for column, cell in enumerate(self.sheet.rows[self.header_row])
            if (found := _HEADING.fullmatch(cell)) and not found["up_to"]
        }
        if not choice.name:
            headings = {at: found for at, found in headings.items() if found["title"].lower() not in _TOTALS}
        if not headings:
            raise UsageError(
                f"{self.sheet.origin} has no column to fill in, with a heading like `Quiz [Total Pts: 10 "
                "Score] |123`. Download the assignment's column, and leave its heading as it is."
            )
        self.select_among({at: (found["title"], found["id"]) for at, found in headings.items()}, choice)
        found = headings[self.grade]
        points = found["points"]
        if found["label"].lower() == "total pts":
            points = re.sub(r",(?=\d{3}\b)", "", points)
        self._points, self._display = self.points_in_heading(points), found["display"]
        self._check_display()

    def _check_display(self) -> None:
        """Refuse a column in which a number may mean something else than points."""
        display, where = self._display.lower(), f"{self.sheet.origin}: {self.title}"
        if display == _ALL_OR_NOTHING:
            if not self.choice.grade_as:
                raise UsageError(
                    f"{where} is complete/incomplete. Add --grade-as complete, so that only full marks are "
                    "complete, or --grade-as points to upload the points."
                )
        # Out of 100, points and percentages are the same.
        elif display not in ("", "score") and self._points != 100 and self.choice.grade_as != "points":
            raise UsageError(
                f"{where} is shown as {self._display}, so Blackboard may not take a number for points. Set "
                "its display to Score, and download it again. If it does take points, add --grade-as points."
            )

    def id(self, row: int) -> str:
        return self.sheet.cell(row, self._ids)

    def match(self, learners: Sequence[Learner]) -> list[list[int]]:
        """Find each learner's row by their username. The sheet does not say who is in a group."""
        self._groups = [learner.name for learner in learners if learner.is_group]
        found = [[] if learner.is_group else self.rows_with_id(learner.id) for learner in learners]
        for learner, rows in zip(learners, found, strict=True):
            for row in rows:
                # A spreadsheet may have dropped the zeros at the start of a username.
                self._usernames[row] = self.id(row).rjust(len(learner.id), "0")
                learner.name = self.name(row) or learner.name
                if self.sheet.cell(row, self.grade).lower().startswith("in progress"):
                    learner.review_reason = (
                        learner.review_reason
                        or 'Blackboard says "In Progress", so this may be a draft that was not handed in.'
                    )
        return found

    def old_grade(self, row: int) -> str:
        cell = super().old_grade(row)
        return (found["grade"] or "") if (found := _UNGRADED.fullmatch(cell)) else cell

    def grade_for(self, row: int, score: Decimal, max_score: Decimal) -> GradeCell:
        if self.old_grade(row).lower().startswith("exempt"):
            return GradeCell("", "Blackboard says that this learner is exempt.")
        if self._display.lower() == _ALL_OR_NOTHING and self.choice.grade_as == "complete":
            return GradeCell("Complete" if score >= max_score else "Incomplete")
        return GradeCell(str(self.scaled(score, max_score, self._points)))

    def upload(self, grades: Mapping[int, str]) -> Iterator[list[str]]:
        yield [self.sheet.cell(self.header_row, at) for at in (*self.names, self._ids, self.grade)]
        for row, grade in grades.items():
            username = self._usernames.get(row, self.id(row))
            yield [*(self.sheet.cell(row, at) for at in self.names), username, grade]

    def warnings(self, grades: Mapping[int, str]) -> Iterator[str]:
        if self._groups:
            yield (
                f"These are groups: {text.some(self._groups, '; ')}. The sheet does not name their members, "
                "who are listed as missing here. Enter each group's grade in Blackboard."
            )
