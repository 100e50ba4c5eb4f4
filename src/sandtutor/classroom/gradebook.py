"""Makes the sheet to upload from the teacher's export: only the grade's column, and only graded rows."""

import collections
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from sandtutor import file_names, safe_csv, text
from sandtutor.classroom import class_rows, rows, sheets
from sandtutor.classroom.blackboard_sheet import BlackboardSheet
from sandtutor.classroom.brightspace_sheet import BrightspaceSheet
from sandtutor.classroom.canvas_sheet import CanvasSheet
from sandtutor.classroom.moodle_sheet import MoodleSheet
from sandtutor.classroom.roster import Learner, Roster
from sandtutor.classroom.sheet_layouts import ColumnChoice, SheetLayout
from sandtutor.errors import UsageError

# Moodle's comes last, since in translation it is known only by its shape.
_LAYOUTS: tuple[type[SheetLayout], ...] = (BrightspaceSheet, BlackboardSheet, CanvasSheet, MoodleSheet)
_NO_ROW = "No one row of the gradebook is theirs."
_SHARED_ROW = "More than one submission belongs to their row of the gradebook."


def read(path: Path, choice: ColumnChoice) -> SheetLayout:
    """Read the teacher's export, and select the column to fill in."""
    if not (layout := _layout_of(path)):
        raise UsageError(
            f"{path} is not a sheet of grades from Canvas (with the columns Student and ID), Moodle (with "
            "rows like `Participant 12`), Blackboard (with Username, and a heading like `Quiz [Total Pts: "
            "10 Score] |123`) or Brightspace (with OrgDefinedId or Username, and End-of-Line Indicator)."
        )
    layout.select_column(choice)
    return layout


def learners_in(path: Path) -> list[tuple[str, str]] | None:
    """The id and name of each learner in an LMS's export, or None if the file is some other sheet.

    A learner whom the sheet does not name gets their id as a name. In a plain download, a folder that is
    named by one of these ids belongs to that learner's row.
    """
    if not (layout := _layout_of(path)) or not layout.is_export:
        return None
    people = [row for row in layout.rows if not layout.is_test_student(row)]
    return [(layout.id(row), layout.name(row) or layout.id(row)) for row in people]


def _layout_of(path: Path) -> SheetLayout | None:
    """Read a sheet, and tell from its header which LMS it is from."""
    sheet = sheets.Sheet(path, lambda *pair: any(layout.is_header(*pair) for layout in _LAYOUTS))
    if (header_row := sheet.header_row) is None:
        return None
    header, below = sheet.rows[header_row], next(filter(any, sheet.rows[header_row + 1 :]), [])
    return next(layout for layout in _LAYOUTS if layout.is_header(header, below))(sheet, header_row)


class Gradebook:
    """Matches submissions to the rows of the teacher's sheet, and collects the grades to upload.

    `absent` are the learners who have a row but no submission.
    """

    def __init__(self, layout: SheetLayout, roster: Roster) -> None:
        self._layout, self.column, origin = layout, layout.title, layout.sheet.origin
        self._grades: dict[int, str] = {}
        self._replaced: list[str] = []
        self._left_out = collections.defaultdict[str, list[str]](list)
        if roster.layout not in ("plain", "class", layout.system):
            raise UsageError(
                f"{origin} is from {layout.system}, and the submissions are from {roster.layout}."
            )
        is_class = roster.layout == "class"
        self._rows = (
            class_rows.match(layout, roster.learners) if is_class else self._find_rows(roster.learners)
        )
        for learner, found in zip(roster.learners, self._rows, strict=True):
            learner.listed_as = tuple((layout.id(row), layout.name(row)) for row in found)
        self._claims = collections.Counter(row for found in self._rows for row in found)
        if not self._claims and not any(learner.review_reason for learner in roster.learners):
            raise UsageError(
                f"No submission belongs to anyone in {origin}. {_no_match_advice(layout, roster)}"
            )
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
        named = self._rows_named([one.name for one in learners if one.layout == "plain"])
        return [
            [row for row in named[one.name] if row not in taken] if one.layout == "plain" else next(in_order)
            for one in learners
        ]

    def _rows_named(self, names: list[str]) -> dict[str, list[int]]:
        """The row that each of a plain download's names fits, if any.

        One learner's id may be another's login. It is taken as an id if all the names are ids, and some of
        them can be nothing else.
        """
        found = {name: self._row_named(name) for name in names}
        by_id = {name: self._layout.rows_with_id(name) for name in names}
        are_ids = all(len(rows) == 1 for rows in by_id.values())
        return by_id if are_ids and any(found[name] == by_id[name] for name in names) else found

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
        """Enter a learner's score, and return text for their note.

        `number` counts through the roster's learners, and then the `absent` ones.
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
            name, before = layout.name(sheet_row) or row.label, layout.old_grade(sheet_row)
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
        """The CSV to upload. It has commas and decimal points, whatever the export had."""
        return safe_csv.csv_of(self._layout.upload(dict(sorted(self._grades.items()))), self._layout.quoting)


def _no_match_advice(layout: SheetLayout, roster: Roster) -> str:
    if roster.layout == "plain":
        return "Name each file or folder by its learner's id, login, e-mail address or full name."
    if roster.layout == "class":
        return "Is it the sheet of this class? The roster's ids must be its ids, logins or e-mail addresses."
    if roster.learners[0].id.startswith("anon_"):
        return (
            "Anonymous submissions do not say whose they are. Leave out --gradebook, or turn anonymity off."
        )
    return layout.no_match_advice
