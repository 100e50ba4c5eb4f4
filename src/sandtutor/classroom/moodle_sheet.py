"""Reads Moodle's grading worksheet, and makes the sheet for its import.

The headings are translated, so in other languages than English a column is recognised by its cells and its
position. The order, with optional columns in brackets, is:

    Participant 12, [name, addresses], status, [group], [marker], grade, maximum or scale, [workflow],
    whether it can be changed, time submitted, [online text], time graded, [comments]
"""

import collections
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from sandtutor import text
from sandtutor.classroom import sheets
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.sheet_layouts import ColumnChoice, GradeCell, SheetLayout, group_rows, name_words
from sandtutor.classroom.sheets import Sheet
from sandtutor.errors import UsageError

_PARTICIPANT = re.compile(r"(\D{1,40})(\d{1,18})")
_TIME = re.compile(r"'?-|.{0,80}(\d[:.]\d\d|\d{4}).{0,40}")
# Each translation of "Draft (not submitted)" that we have read has brackets, and no other status does.
_NOT_SUBMITTED = re.compile(r"^(draft|reopened)|[(\uff08]", re.IGNORECASE)
# What Moodle drops from a folder's name. An ampersand is first written as &amp;.
_NOT_IN_A_FOLDER = re.compile(r"""[&<>"`|':\\/]|amp;""")
_STATUS = ("status", "statut", "estado", "stato")
_NO = {"no", "nein", "non", "não", "nee", "nej", "nei", "ei", "nie", "ne", "nem", "nu", "нет", "いいえ", "否"}
_GRADED = "Last modified (grade)"
_ENGLISH = {heading.lower(): heading for heading in ("Identifier", "Full name", "Grade", _GRADED)}
_MIN_COLUMNS = 5


class MoodleSheet(SheetLayout):
    """The grading worksheet of one Moodle assignment."""

    system = "Moodle"
    has_fixed_logins = False
    no_match_advice = "Is it the sheet of this very assignment?"

    def __init__(self, sheet: Sheet, header_row: int) -> None:
        super().__init__(sheet, header_row)
        self._is_english = "identifier" in self.header
        self._ids = self.header.index("identifier" if self._is_english else next(filter(None, self.header)))
        starts = group_rows(
            (sheets.normalised(found[1]), row)
            for row in range(header_row + 1, len(sheet.rows))
            if (found := _PARTICIPANT.fullmatch(sheet.cell(row, self._ids)))
        )
        self._participant, self.rows = max(starts.items(), key=lambda pair: len(pair[1]), default=("", []))
        self._others = [at for at, word in enumerate(self.header) if word and at != self._ids]
        self._likely_grades = self.columns("grade") or [*filter(self._has_maximum_beside, self._others)]
        self._place_columns(next(iter(self._likely_grades), len(self.header)))

    @property
    def is_export(self) -> bool:
        return self._participant == "participant" or any(map(self._has_maximum_beside, self._likely_grades))

    def select_column(self, choice: ColumnChoice) -> None:
        """Select the column by its heading, or in other languages by the maximum beside it."""
        if not self.rows:
            raise UsageError(f"{self.sheet.origin} has no row that starts like `Participant 12`.")
        self.choice, name = choice, sheets.normalised(choice.name or "")
        choices = [at for at in self._others if self.header[at] == name] if name else self._likely_grades
        if len(choices) != 1:
            raise self.unclear_column_error(self._others)
        self._place_columns(choices[0])
        maximum = self.column("maximum grade", "scale") or self.grade + 1
        self._points = {row: self._maximum(row, maximum) for row in self.rows}

    def _place_columns(self, grade: int) -> None:
        """Find the other columns, given the grade's."""
        self.grade = grade
        status, before = self.column(*_STATUS), range(self._ids + 1, self.grade)
        if self._is_english:
            self.names, self._groups = self.columns("full name"), self.columns("group")
            self._locks, self._times = self.columns("grade can be changed"), self.columns(_GRADED.lower())
            self._statuses = self.columns("status")
        else:
            # With blind marking there is no name, and the status comes next.
            self.names = [*before[:1]] if (status or self.grade - 1) > self._ids + 1 else []
            self._groups = [at for at in before if at > (status or self._ids + 1)]
            self._locks = [self.grade + 2, self.grade + 3]
            self._times = [*filter(self._has_times, range(self.grade + 2, len(self.header)))][-1:]
            self._statuses = [status] if status else [at for at in before if at not in self.names]
        self.logins = [at for at in before if at not in self.names and at < (status or self.grade)]

    @staticmethod
    def is_header(row: list[str], below: list[str]) -> bool:
        cells, learner = [*filter(None, row)], next(filter(None, below), "")
        if "identifier" in map(sheets.normalised, cells):
            return len(cells) > 1
        return len(cells) >= _MIN_COLUMNS and bool(_PARTICIPANT.fullmatch(learner))

    def _cells(self, column: int) -> set[str]:
        return {self.sheet.cell(row, column) for row in self.rows}

    def _has_times(self, column: int) -> bool:
        return all(map(_TIME.fullmatch, self._cells(column)))

    def _has_maximum_beside(self, column: int) -> bool:
        """Whether the next column holds the same maximum or scale in every row, as after the grade."""
        maximum, *others = self._cells(column + 1) or {""}
        grades = self._cells(column) - {"", "-"}
        if "\n" in maximum:
            return not others and grades <= {step.strip() for step in maximum.splitlines()}
        return not others and all(sheets.number(cell) is not None for cell in {maximum, *grades})

    def _maximum(self, row: int, column: int) -> Decimal:
        """The row's maximum grade. Moodle writes no thousands separator, so `100.000` is a hundred."""
        written = self.sheet.cell(row, column)
        is_scale = "\n" in written or column == self.column("scale")
        if is_scale or not (points := self.points_in(row, column)):
            steps = text.shorten(", ".join(map(str.strip, written.splitlines())), 60)
            problem = f"is a scale ({steps})" if is_scale else "has no maximum"
            raise UsageError(
                f"{self.sheet.origin}: {self.title} {problem}. Set the assignment's grade type to Point and "
                "download the worksheet again, or leave out --gradebook."
            )
        return points

    def id(self, row: int) -> str:
        return _PARTICIPANT.sub(r"\2", self.sheet.cell(row, self._ids)).lstrip("0")

    def match(self, learners: Sequence[Learner]) -> list[list[int]]:
        """Find each submission's rows, and flag drafts for review.

        A group's folder has the group's number, which may also be a participant's. An assignment is either
        for groups or for individuals, so all folders are read in whichever way matches most of them.
        """
        ways = [self._as_groups(learners, column) for column in self._groups]
        ways.append([[row for row in self.rows_with_id(one.id) if self._fits(one, row)] for one in learners])
        found = max(ways, key=lambda way: sum(map(bool, way)))
        for learner, rows in zip(learners, found, strict=True):
            cells = (self.sheet.cell(row, column) for row in rows for column in self._statuses)
            if status := next(filter(_NOT_SUBMITTED.search, (cell.split(" - ")[0] for cell in cells)), ""):
                learner.review_reason = f'This was not handed in for grading: Moodle says "{status[:60]}".'
        return found

    def _as_groups(self, learners: Sequence[Learner], column: int) -> list[list[int]]:
        """Each submission's rows, if its folder is named after a group in this column."""
        groups = group_rows((self.sheet.cell(row, column), row) for row in self.rows)
        folders = collections.Counter(map(_as_folder, groups))
        members = {_as_folder(name): rows for name, rows in groups.items() if folders[_as_folder(name)] == 1}
        return [members.get(_as_folder(learner.name), []) for learner in learners]

    def _fits(self, learner: Learner, row: int) -> bool:
        """Whether the folder has this row's whole name. An older Moodle puts their group's before it."""
        groups = ["", *(f"{self.sheet.cell(row, column)}-" for column in self._groups)]
        names = [group + name for group in groups for name in (self.name(row), self._participant)]
        folder, *fitting = (sorted(name_words(_as_folder(name))) for name in (learner.name, *names))
        return folder in fitting or not (self.names or self._groups)

    def grade_for(self, row: int, score: Decimal, max_score: Decimal) -> GradeCell:
        if any(self.sheet.cell(row, column).casefold() in _NO for column in self._locks):
            whose = f" for {self.name(row) or self.id(row)}" * bool(self._groups)
            return GradeCell(
                "", f"The grade is locked or overridden in Moodle{whose}, so the import skips it."
            )
        grade = self.scaled(score, max_score, points := self._points[row])
        note = "Moodle takes no grade outside 0 to the maximum, so this one was cut to fit."
        return GradeCell(str(min(max(grade, Decimal(0)), points)), note * (not 0 <= score <= max_score))

    def upload(self, grades: Mapping[int, str]) -> Iterator[list[str]]:
        columns = [self._ids, *self.names, self.grade, *self._times]
        headings = (self.sheet.cell(self.header_row, at) for at in columns)
        yield [_ENGLISH.get(sheets.normalised(heading), heading) for heading in headings]
        for row, grade in grades.items():
            yield [grade if at == self.grade else self.sheet.cell(row, at) for at in columns]

    def warnings(self, grades: Mapping[int, str]) -> Iterator[str]:
        dated = [row for row in grades for at in self._times if self.sheet.cell(row, at).strip("'-")]
        if not self._times:
            yield (
                f'{self.sheet.origin} lacks the column "{_GRADED}", without which Moodle refuses the '
                "upload. Download the worksheet again."
            )
        elif dated and not self._is_english:
            names = text.some([self.name(row) or self.id(row) for row in dated], "; ")
            yield (
                f"Moodle reads dates only in English, so its import may skip those who were graded before: "
                f"{names}. To replace their grades, tick the box that allows updating newer records."
            )


def _as_folder(name: str) -> str:
    """The name as Moodle writes it in a folder's name."""
    return " ".join(_NOT_IN_A_FOLDER.sub("", name).replace("_", " ").split())
