"""Canvas's gradebook export, and the sheet that its import takes.

The import sets every cell that it is given, and a blank clears a grade, for a whole group too.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from sandtutor import text
from sandtutor.classroom import sheets
from sandtutor.classroom.download_names import is_canvas_name
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.sheet_layouts import ColumnChoice, Grade, SheetLayout
from sandtutor.classroom.sheets import Sheet
from sandtutor.errors import UsageError

_ASSIGNMENT = re.compile(r"(.*) \((\d+)\)", re.DOTALL)
_ID = re.compile(r"""(?:'|=")?(\d{1,3}(?:[., '\xa0\u202f]\d{3})+|\d+)(?:[.,]0{1,2})?"?""")
_NAMES = ("student", "lastname", "firstname")
_LOGINS = ("sis user id", "sis login id", "integration id")
# The import refuses a header in which these do not follow Student and ID, in this order.
_COPIED = ("SIS User ID", "SIS Login ID", "Section")
_POINTS = "Points Possible"
_LEFT_ALONE = {"ex": "is excused", "n/a": "is not given this assignment, or is marked anonymously"}
_ALL_OR_NOTHING = {"complete", "incomplete", "pass", "fail"}
_MIN_FOR_A_PATTERN = 3
_WHICH_GRADES = "Add --grade-as complete if it is, so that only full marks count"


class CanvasSheet(SheetLayout):
    system = "Canvas"
    has_fixed_logins = True

    def __init__(self, sheet: Sheet, top: int, choice: ColumnChoice) -> None:
        super().__init__(sheet, top, choice)
        self._ids, self.grade = self.header.index("id"), self._assignment()
        self.names = [at for at, heading in enumerate(self.header) if heading in _NAMES]
        self.logins = [at for at, heading in enumerate(self.header) if heading in _LOGINS]
        below = range(top + 1, len(sheet.rows))
        self.rows = [row for row in below if re.search(r"\d", sheet.cell(row, self._ids))]
        others = sorted(set(below) - set(self.rows))
        found = (row for row in others if _POINTS.lower() in map(sheets.plain, sheet.rows[row]))
        self._points = next(map(self._points_possible, found), None)
        self._groups: list[str] = []

        cells = [sheet.cell(row, self.grade).lower() for row in self.rows]
        marks = [mark for cell in cells if (mark := sheets.number(cell)) is not None]
        # The export does not say how a column is graded, and gives complete and incomplete as numbers.
        self._has_partial_marks = any(mark not in (0, self._points) for mark in marks)
        self._seems_all_or_nothing = not _ALL_OR_NOTHING.isdisjoint(cells) or (
            len(marks) >= _MIN_FOR_A_PATTERN and not self._has_partial_marks
        )

    @staticmethod
    def is_header(row: list[str], below: list[str]) -> bool:
        headings = set(map(sheets.plain, row))
        return "id" in headings and not headings.isdisjoint(("student", "lastname"))

    def _assignment(self) -> int:
        name, titles, _ = self.choice
        assignments = {
            at: found.groups()
            for at, word in enumerate(self.header)
            if (found := _ASSIGNMENT.fullmatch(word))
        }
        wanted = set(map(sheets.plain, [name] if name else titles))
        fitting = [
            at
            for at, word in enumerate(self.header)
            if wanted & {word, *assignments.get(at, ())} and word not in (*_NAMES, *_LOGINS, "id", "section")
        ]
        if not name and len(assignments) == 1:
            fitting = list(assignments)
        if len(fitting) == 1:
            return fitting[0]
        if not assignments:
            raise UsageError(
                f"{self.sheet.origin} has no assignment's column. Publish the assignment, and export again."
            )
        raise self.which_column(list(assignments))

    def _points_possible(self, row: int) -> Decimal:
        written, where = self.sheet.cell(row, self.grade), f"{self.sheet.origin}, row {row + 1}"
        if re.fullmatch(r"'?[1-9]\d{0,2}[.,]\d{3}", written):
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
                if not is_canvas_name(learner.name, name):
                    self._groups.append(learner.name)
                learner.name = name
        return [self.rows_with_id(learner.id) for learner in learners]

    def grade_for(self, row: int, score: Decimal, most: Decimal) -> Grade:
        if state := _LEFT_ALONE.get(self.sheet.cell(row, self.grade).lower()):
            return Grade("", f"Canvas says that this learner {state}.")
        if 0 < score < most and self._seems_all_or_nothing and not self.choice.grade_as:
            return Grade(
                "",
                f"{self.title} seems to be complete/incomplete, where Canvas makes a partial score complete. "
                f"{_WHICH_GRADES}, or else --grade-as points.",
            )
        if self._points is None:  # Canvas works out a percentage from the points that the sheet lacks.
            return Grade(f"{self.scaled(score, most, Decimal(100))}%")
        if not self._points and self.choice.grade_as == "complete":
            return Grade("complete" if score >= most else "incomplete")
        return Grade(str(self.scaled(score, most, self._points or most)))

    def upload(self, grades: Mapping[int, str]) -> Iterator[list[str]]:
        yield ["Student", "ID", *_COPIED, self.title]
        if self._points is not None:
            yield [f"    {_POINTS}", "", *[""] * len(_COPIED), f"{self._points:.2f}"]
        columns = [self.column(heading.lower()) for heading in _COPIED]
        for row, grade in grades.items():
            # The import would take a learner with those words in their name for the row of points.
            name = self.name(row).replace(_POINTS, _POINTS.lower())
            yield [name, self.id(row), *(self.sheet.cell(row, column) for column in columns), grade]

    def warnings(self, grades: Mapping[int, str]) -> Iterator[str]:
        marks = (sheets.number(grade.removesuffix("%")) for grade in grades.values())
        partial = sum(0 < (mark or 0) < (self._points or 100) for mark in marks)
        if partial and not self._has_partial_marks and not self.choice.grade_as:
            yield (
                f"Canvas's export does not say whether {self.title} is complete/incomplete. There, its "
                f"import would make {partial:,} partial score{'s' * (partial > 1)} complete. {_WHICH_GRADES}."
            )
        if self._groups and len(grades) < len(self.rows):
            yield (
                f"These look like groups: {text.some(self._groups, '; ')}. Canvas gives one member's grade "
                "to the others, who are listed as missing here."
            )
