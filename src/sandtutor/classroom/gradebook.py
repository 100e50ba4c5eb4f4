"""Makes the sheet to upload from the teacher's export: only the grade's column, and only graded rows."""

import collections
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from sandtutor import file_names, text
from sandtutor.classroom import rows, sheets
from sandtutor.classroom.canvas_sheet import CanvasSheet
from sandtutor.classroom.moodle_sheet import MoodleSheet
from sandtutor.classroom.roster import Learner, Roster
from sandtutor.classroom.sheet_layouts import ColumnChoice, SheetLayout
from sandtutor.errors import UsageError

_LAYOUTS: tuple[type[SheetLayout], ...] = (CanvasSheet, MoodleSheet)
_NO_ROW = "No one row of the gradebook is theirs."
_SHARED_ROW = "More than one submission belongs to their row of the gradebook."


def read(path: Path, choice: ColumnChoice) -> SheetLayout:
    """Read the teacher's export, and tell from its header whether it is Canvas's or Moodle's."""
    sheet = sheets.Sheet(path, lambda *pair: any(layout.is_header(*pair) for layout in _LAYOUTS))
    if (header_row := sheet.header_row) is None:
        raise UsageError(
            f"{path} is neither a Canvas gradebook, with the columns Student and ID, nor the grading "
            "worksheet of a Moodle assignment, whose rows start like `Participant 12`."
        )
    below = next(filter(any, sheet.rows[header_row + 1 :]), [])
    return next(layout for layout in _LAYOUTS if layout.is_header(sheet.rows[header_row], below))(
        sheet, header_row, choice
    )


class Gradebook:
    """Matches submissions to the rows of the teacher's sheet, and collects the grades to upload.

    `absent` are the learners who have a row but no submission.
    """

    def __init__(self, layout: SheetLayout, roster: Roster) -> None:
        self._layout, self.column, origin = layout, layout.title, layout.sheet.origin
        self._grades: dict[int, str] = {}
        self._replaced: list[str] = []
        self._left_out = collections.defaultdict[str, list[str]](list)
        if roster.layout not in ("plain", layout.system):
            raise UsageError(
                f"{origin} is from {layout.system}, and the submissions are from {roster.layout}."
            )
        self._rows = self._find_rows(roster.learners)
        self._claims = collections.Counter(row for found in self._rows for row in found)
        if not self._claims and not any(learner.review_reason for learner in roster.learners):
            raise UsageError(f"No submission belongs to anyone in {origin}. {_no_match_advice(roster)}")
        self.absent = [
            Learner(layout.name(row) or layout.id(row), layout.id(row), layout.system)
            for row in layout.rows
            if row not in self._claims
        ]
        self._rows += [[row] for row in layout.rows if row not in self._claims]

    def _find_rows(self, learners: list[Learner]) -> list[list[int]]:
        """The sheet's rows for each learner.

        A file that the LMS did not name is matched by its name, but only to a row that no file of the LMS
        claims.
        """
        matched = self._layout.match([one for one in learners if one.layout != "plain"])
        taken, in_order = {row for found in matched for row in found}, iter(matched)
        return [
            [row for row in self._row_named(one.name) if row not in taken]
            if one.layout == "plain"
            else next(in_order)
            for one in learners
        ]

    def _row_named(self, name: str) -> list[int]:
        """The one row that this file name fits, if any.

        `ada (2)` claims Ada's row too, so that `ada` is not mistaken for her only submission.
        """
        found = self._layout.rows_named(name) or self._layout.rows_named(file_names.COPIED.sub("", name))
        return found if len(found) == 1 else []

    @property
    def filled(self) -> int:
        """How many grades the upload has."""
        return len(self._grades)

    def fill(self, number: int, row: rows.GradeRow) -> str:
        """Enter the score of the learner at index `number`, where the absent follow the roster's.

        Returns text for their note.
        """
        layout, sheet_rows = self._layout, self._rows[number]
        why_not = _SHARED_ROW * any(self._claims[one] > 1 for one in sheet_rows) if sheet_rows else _NO_ROW
        if row.score is None:
            return why_not if row.id else ""
        if why_not:
            self._left_out[why_not].append(row.label)
            return why_not
        notes = []
        for sheet_row in sheet_rows:
            grade, note = layout.grade_for(sheet_row, Decimal(repr(row.score)), Decimal(repr(row.max_score)))
            name, before = layout.name(sheet_row) or row.label, layout.sheet.cell(sheet_row, layout.grade)
            notes.append(note)
            if not grade:
                self._left_out[note].append(name)
                continue
            self._grades[sheet_row] = grade
            if before not in ("", "-", grade) and sheets.number(before) != (sheets.number(grade) or 0):
                self._replaced.append(f"{name} ({text.shorten(before, 20)} to {grade})")
                notes.append(f"The gradebook had {text.shorten(before, 20)}, which {grade} replaces.")
        return " ".join(filter(None, dict.fromkeys(notes)))

    def warnings(self) -> Iterator[str]:
        """Warn of the grades that the upload leaves out or overwrites."""
        for reason, names in self._left_out.items():
            yield f"Not in the sheet to upload: {text.some(names, '; ')}. {reason}"
        if self._replaced:
            yield f"The upload replaces grades that are there: {text.some(self._replaced, '; ')}."
        yield from self._layout.warnings(self._grades)

    def as_bytes(self) -> bytes:
        """The CSV to upload. It has commas and decimal points, which both systems read in any language."""
        return rows.csv_of(self._layout.upload(dict(sorted(self._grades.items()))))


def _no_match_advice(roster: Roster) -> str:
    if roster.layout == "plain":
        return "Name each file or folder by its learner's id, login, e-mail address or full name."
    if roster.learners[0].id.startswith("anon_"):
        return (
            "Anonymous submissions do not say whose they are. Leave out --gradebook, or turn anonymity off."
        )
    return f"Is it the sheet of this {'course' if roster.layout == 'Canvas' else 'very assignment'}?"
