"""Reads Canvas's gradebook export, and makes the sheet for its import.

The import sets every cell that it is given, and a blank clears a grade, for a whole group too. So the sheet
to upload has only the rows that get a grade.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from sandtutor import text
from sandtutor.classroom import sheets
from sandtutor.classroom.download_names import is_canvas_name
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.sheet_layouts import ColumnChoice, GradeCell, SheetLayout
from sandtutor.classroom.sheets import Sheet
from sandtutor.errors import UsageError

_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)", re.DOTALL)
_ID = re.compile(r"""(?:'|=")?(\d{1,3}(?:[., '\xa0\u202f]\d{3})+|\d+)(?:[.,]0{1,2})?"?""")
_NAMES = ("student", "lastname", "firstname")
_LOGINS = ("sis user id", "sis login id", "integration id")
# The import refuses a header in which these do not follow Student and ID, in this order.
_COPIED_COLUMNS = ("SIS User ID", "SIS Login ID", "Section")
_POINTS = "Points Possible"
_NOT_TO_GRADE = {"ex": "is excused", "n/a": "is not given this assignment, or is marked anonymously"}
_ALL_OR_NOTHING = {"complete", "incomplete", "pass", "fail"}
_MIN_GRADES_TO_INFER = 3
_ADD_GRADE_AS = "Add --grade-as complete if it is, so that only full marks count"


class CanvasSheet(SheetLayout):
    """A Canvas gradebook. It has a column for each assignment, headed like `Leap years (123)`."""

    system = "Canvas"
    has_fixed_logins = True

    def __init__(self, sheet: Sheet, header_row: int) -> None:
        super().__init__(sheet, header_row)
        self._ids = self.header.index("id")
        self._assignments = {
            column: found.groups()
            for column, word in enumerate(self.header)
            if (found := _ASSIGNMENT.fullmatch(word))
        }
        self.names = [column for column, heading in enumerate(self.header) if heading in _NAMES]
        self.logins = [column for column, heading in enumerate(self.header) if heading in _LOGINS]
        below = range(header_row + 1, len(sheet.rows))
        self.rows = [row for row in below if re.search(r"\d", sheet.cell(row, self._ids))]
        self._other_rows = sorted(set(below) - set(self.rows))
        self._groups: list[str] = []

    @staticmethod
    def is_header(row: list[str], below: list[str]) -> bool:
        headings = set(map(sheets.normalised, row))
        return "id" in headings and not headings.isdisjoint(("student", "lastname"))

    @property
    def is_export(self) -> bool:
        return bool(self._assignments or self.logins) or any(map(self._is_points_row, self._other_rows))

    def is_test_student(self, row: int) -> bool:
        # Its name may be translated, but its only login is always a SHA-1 digest.
        logins = "".join(self.login(row, column) for column in self.logins)
        return bool(re.fullmatch("[0-9a-f]{40}", logins)) or self.name(row) in (
            "Student, Test",
            "Test Student",
        )

    def _is_points_row(self, row: int) -> bool:
        return _POINTS.lower() in map(sheets.normalised, self.sheet.rows[row])

    def select_column(self, choice: ColumnChoice) -> None:
        # A column that the teacher added has no number, and the import offers to make an assignment of it.
        wanted = set(map(sheets.normalised, [choice.name] if choice.name else choice.titles))
        wanted -= {*_NAMES, *_LOGINS, "id", "section"}
        added = {column: () for column, word in enumerate(self.header) if word in wanted}
        if not choice.name and len(self._assignments) == 1:
            added = {}
        if not (assignments := added | self._assignments):
            raise UsageError(
                f"{self.sheet.origin} has no assignment's column. Publish the assignment, and export again."
            )
        self.select_among(assignments, choice)
        self._points = next(map(self._points_possible, filter(self._is_points_row, self._other_rows)), None)

        cells = [self.old_grade(row).lower() for row in self.rows]
        scores = [score for cell in cells if (score := sheets.number(cell)) is not None]
        # The export does not say how a column is graded, and gives complete and incomplete as numbers.
        self._has_partial_scores = any(score not in (0, self._points) for score in scores)
        self._seems_all_or_nothing = not _ALL_OR_NOTHING.isdisjoint(cells) or (
            len(scores) >= _MIN_GRADES_TO_INFER and not self._has_partial_scores
        )

    def _points_possible(self, row: int) -> Decimal:
        """The assignment's maximum, from the `Points Possible` row."""
        written, where = self.sheet.cell(row, self.grade), f"{self.sheet.origin}, row {row + 1}"
        if sheets.is_ambiguous(written):
            raise UsageError(
                f"{where}: {written} could have decimals or thousands. Write it with two decimals, or none."
            )
        if not (points := self.points_in(row, self.grade)) and not self.choice.grade_as:
            raise UsageError(
                f"{where}: {self.title} has no points. Give it some and export again. Or add --grade-as "
                "complete for complete/incomplete, or --grade-as points to give the score as extra credit."
            )
        return points

    def id(self, row: int) -> str:
        cell = self.sheet.cell(row, self._ids)
        if not _ID.fullmatch(cell):
            raise UsageError(
                f"{self.sheet.origin}, row {row + 1}: the ID {text.shorten(cell, 40)} is not a whole number. "
                "A spreadsheet may have rounded it: export the gradebook again."
            )
        return re.sub(r"\D", "", _ID.sub(r"\1", cell)).lstrip("0")

    def match(self, learners: Sequence[Learner]) -> list[list[int]]:
        for learner in learners:
            if name := self.name_of(learner.id):
                # A group's files have the group's name, with the id of one member.
                if not is_canvas_name(learner.name, name):
                    self._groups.append(learner.name)
                learner.name = name
        return [self.rows_with_id(learner.id) for learner in learners]

    def grade_for(self, row: int, score: Decimal, max_score: Decimal) -> GradeCell:
        if state := _NOT_TO_GRADE.get(self.sheet.cell(row, self.grade).lower()):
            return GradeCell("", f"Canvas says that this learner {state}.")
        if 0 < score < max_score and self._seems_all_or_nothing and not self.choice.grade_as:
            return GradeCell(
                "",
                f"{self.title} seems to be complete/incomplete, where Canvas makes a partial score complete. "
                f"{_ADD_GRADE_AS}, or else --grade-as points.",
            )
        if self._points is None:  # Canvas works out a percentage from the points that the sheet lacks.
            return GradeCell(f"{self.scaled(score, max_score, Decimal(100))}%")
        if not self._points and self.choice.grade_as == "complete":
            return GradeCell("complete" if score >= max_score else "incomplete")
        return GradeCell(str(self.scaled(score, max_score, self._points or max_score)))

    def upload(self, grades: Mapping[int, str]) -> Iterator[list[str]]:
        yield ["Student", "ID", *_COPIED_COLUMNS, self.title]
        if self._points is not None:
            yield [f"    {_POINTS}", "", *[""] * len(_COPIED_COLUMNS), f"{self._points:.2f}"]
        columns = [self.column(heading.lower()) for heading in _COPIED_COLUMNS]
        for row, grade in grades.items():
            # The import would take a learner with those words in their name for the row of points.
            name = self.name(row).replace(_POINTS, _POINTS.lower())
            yield [name, self.id(row), *(self.sheet.cell(row, column) for column in columns), grade]

    def warnings(self, grades: Mapping[int, str]) -> Iterator[str]:
        scores = (sheets.number(grade.removesuffix("%")) for grade in grades.values())
        partial = sum(0 < (score or 0) < (self._points or 100) for score in scores)
        if partial and not self._has_partial_scores and not self.choice.grade_as:
            yield (
                f"Canvas's export does not say whether {self.title} is complete/incomplete. There, its "
                f"import would make {partial:,} partial score{'s' * (partial > 1)} complete. {_ADD_GRADE_AS}."
            )
        if self._groups and len(grades) < len(self.rows):
            yield (
                f"These look like groups: {text.some(self._groups, '; ')}. Canvas gives one member's grade "
                "to the others, who are listed as missing here."
            )
