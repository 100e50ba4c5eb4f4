"""Reads overrides.csv, the teacher's own scores and comments, and finds whose each row is."""

import collections
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sandtutor import safe_csv, text
from sandtutor.classroom import rows, sheets
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.rows import GradeRow, Mark, number
from sandtutor.classroom.sheet_layouts import name_words
from sandtutor.errors import UsageError
from sandtutor.exercises.assignment import Assignment

COLUMNS = ("id", "part", "score", "comment")
TOTAL = ""
MAX_COMMENT = 10_000
MAX_SHARE = 2  # A score may be this many times its points, for extra credit.
_MAX_PROBLEMS = 10
_OTHER_COPY = re.compile(r"overrides(\.csv)?\.(csv|xlsx?|ods|numbers|tsv|txt)", re.IGNORECASE)

# Each mark, by the learner's place in the class and by the part's name or TOTAL.
Marks = dict[int, dict[str, Mark]]


class _Row(NamedTuple):
    """A row that has a score or a comment, as it is written. `number` is as a spreadsheet counts."""

    number: int
    id: str
    part: str
    score: str
    comment: str


class _RowError(UsageError):
    """One row is wrong. The message follows the row's number."""


def read(
    path: Path, assignment: Assignment, learners: Sequence[Learner], worth: Mapping[str, float]
) -> Marks:
    """Read the marks, if the file exists. `worth` has the points of each part, and of the TOTAL.

    Raises UsageError with the first few wrong rows.
    """
    _check_no_newer_copy(path)
    marks: Marks = collections.defaultdict(dict)
    if not os.path.lexists(path):
        return marks
    index, problems = _LearnerIndex(learners), []
    first_rows: dict[tuple[int, str], int] = {}
    for row in _rows(path):
        try:
            _check_has_no_rows(row.comment, index)
            learner, part = index.find(row.id), _find_part(row.part, assignment)
            mark = Mark(_score(row.score, worth[part]), _comment(row.comment))
            first = first_rows.setdefault((learner, part), row.number)
            marks[learner][part] = _merged(marks[learner].get(part), mark, first)
        except _RowError as error:
            problems.append(f"row {row.number}: {error}")
    if len(problems) > 1:
        more = [f"and {len(problems) - _MAX_PROBLEMS:,} more."] * (len(problems) > _MAX_PROBLEMS)
        raise UsageError(
            "\n".join([f"{path} has {len(problems):,} wrong rows.", *problems[:_MAX_PROBLEMS], *more])
        )
    if problems:
        raise UsageError(f"{path}, {problems[0]}")
    return marks


def template(graded: Sequence[GradeRow], learners: Sequence[Learner], assignment: Assignment) -> bytes:
    """A file to start from, with an empty row for each score that is the teacher's to give.

    It starts with a byte order mark, so that Excel saves it as UTF-8 again.
    """
    lines: list[Sequence[str]] = [COLUMNS]
    index = _LearnerIndex(learners)
    for row in graded:
        who = row.id if len(index.fits(row.id)) == 1 else row.student
        parts = [part.name for part in row.parts if part.score is None and not assignment.is_one_exercise]
        parts += [TOTAL] * (row.is_in_doubt or (row.score is None and assignment.is_one_exercise))
        lines += [(who, part, "", "") for part in parts if row.status != "missing"]
    return safe_csv.csv_of(lines).decode("utf-8-sig").encode("utf-8-sig")


def _check_no_newer_copy(path: Path) -> None:
    """Refuse to go on without marks that a spreadsheet has saved under another ending."""
    saved_at = path.stat().st_mtime if path.exists() else 0
    for other in path.parent.iterdir():
        if _OTHER_COPY.fullmatch(other.name) and other.is_file() and other.stat().st_mtime > saved_at:
            raise UsageError(
                f"{other} may have your latest marks, but only {path.name} is read. Save it under that name, "
                'as "CSV UTF-8", or move it away.'
            )


def _rows(path: Path) -> Iterator[_Row]:
    def is_header(row: list[str], _: list[str]) -> bool:
        headings = set(map(sheets.normalised, row))
        return "id" in headings and not headings.isdisjoint(("score", "comment"))

    sheet = sheets.Sheet(path, is_header)
    if sheet.header_row is None:
        if any(map(any, sheet.rows)):
            raise UsageError(f"{path} has no headings. Make its first row: {','.join(COLUMNS)}")
        return
    header = [sheets.normalised(cell) for cell in sheet.rows[sheet.header_row]]
    while not header[-1]:
        header.pop()
    _check_header(path, header)
    columns = [header.index(name) if name in header else None for name in COLUMNS]
    for at, cells in enumerate(sheet.rows[sheet.header_row + 1 :], sheet.header_row + 1):
        row = _Row(at + 1, *(sheet.cell(at, column) for column in columns))
        rest = [cell for cell in cells[len(header) :] if cell]
        is_split_number = sheet.delimiter == "," and row.score.isdigit() and row.comment.isdigit()
        if is_split_number or (rest and header[-1] != "comment"):
            raise UsageError(
                f"{path}, row {row.number}: a `{sheet.delimiter}` seems to split one value in two. Put "
                "quotation marks round that value, or write decimals with a point."
            )
        # A comment that was typed without quotation marks is split at each separator.
        row = row._replace(comment=f"{sheet.delimiter} ".join(filter(None, [row.comment, *rest])))
        if (row.score or row.comment) and [*map(sheets.normalised, cells[: len(header)])] != header:
            yield row


def _check_header(path: Path, header: list[str]) -> None:
    """Refuse a repeated column, and a missing one that another heading may stand for."""
    lacking, others = [name for name in COLUMNS if name not in header], set(header) - {*COLUMNS, ""}
    if twice := [name for name in COLUMNS if header.count(name) > 1]:
        raise UsageError(f"{path} has two columns called {twice[0]}. Keep one.")
    if lacking and others:
        raise UsageError(
            f"{path} has no column called {lacking[0]}. Its headings must be: {','.join(COLUMNS)}"
        )


class _LearnerIndex:
    """Finds a learner by an id, by an id as a spreadsheet may have changed it, or else by a name.

    Those of the gradebook work too, since a learner has them while they are missing.
    """

    def __init__(self, learners: Sequence[Learner]) -> None:
        self._learners = learners
        # For each key: the learner's place, and the name of the member if it is a group's.
        self._found = collections.defaultdict[tuple[str, ...], dict[tuple[int, str], None]](dict)
        for place, learner in enumerate(learners):
            is_group = len(learner.listed_as) > 1
            members = [(id_, name, name * is_group) for id_, name in learner.listed_as]
            for id_, name, member in [(learner.id, learner.name, ""), *members]:
                for key in self._keys(rows.one_line(id_), rows.one_line(name)):
                    self._found[key][place, member] = None

    @staticmethod
    def _keys(written_id: str, name: str) -> list[tuple[str, ...]]:
        numeric = sheets.NUMERIC_ID.fullmatch(written_id)
        loose = re.sub(r"\D", "", numeric[1]).lstrip("0") or "0" if numeric else written_id.lstrip("'")
        keys = [("id", written_id), ("loose", text.folded(loose)), ("name", *sorted(name_words(name)))]
        return [key for key in keys if any(key[1:])]

    def fits(self, written: str) -> list[tuple[int, str]]:
        return [*next(filter(None, map(self._found.get, self._keys(written, written))), {})]

    def find(self, written: str) -> int:
        if not (written := rows.one_line(written)):
            raise _RowError("it has no id. Copy the learner's from grades.csv.")
        found, shown = self.fits(written), text.shorten(written, 80)
        if not found:
            raise _RowError(f"no learner has the id {shown}. Copy it from grades.csv, or remove the row.")
        if len(found) > 1:
            names = text.some([member or self._learners[at].name for at, member in found], "; ")
            raise _RowError(
                f"{shown} fits more than one learner: {names}. Write a name or id that only one has."
            )
        ((place, member),) = found
        if member:
            raise _RowError(
                f"{member} is in the group {self._learners[place].name}, and a mark is for a whole group. "
                "Write the group's name, or change this one grade after the upload."
            )
        return place


def _find_part(written: str, assignment: Assignment) -> str:
    """The name of the part that a cell means, or TOTAL. A single exercise's only part is its total."""
    if not written:
        return TOTAL
    parts, words = assignment.parts, name_words(written)
    found = (
        [part for part in parts if part.name == written]
        or [part for part in parts if name_words(part.name) == words]
        or [part for part in parts if name_words(part.title) == words]
    )
    if len(found) == 1:
        return TOTAL if len(parts) == 1 else found[0].name
    if not found and words == ["total"]:
        return TOTAL
    raise _RowError(
        f"there is no part called {text.shorten(written, 80)}. Write one of "
        f"{', '.join(part.name for part in parts)}, or nothing for the total."
    )


def _score(written: str, points: float) -> float | None:
    if not written:
        return None
    if (score := sheets.number(re.sub(r"\A[.,]", "0.", written))) is None:
        raise _RowError(
            f"the score {text.shorten(written, 40)} is not a number of points. Write one from 0 to "
            f"{number(points)}."
        )
    if points and score > MAX_SHARE * points:
        raise _RowError(
            f"the score {written} is more than twice the {number(points)} points that can be had. Write "
            "it in points, and not in per cent."
        )
    return float(score)


def _check_has_no_rows(comment: str, index: _LearnerIndex) -> None:
    """Refuse a comment that has swallowed the next rows, which its learner would otherwise get to read."""
    for line in comment.splitlines()[1:]:
        if len(cells := re.split(r"[,;\t|]", line)) > 2 and index.fits(cells[0].strip(' "')):
            raise _RowError(
                "a quotation mark is not closed, so the comment takes in the rows below. Close it."
            )


def _comment(written: str) -> str:
    if len(written) > MAX_COMMENT:
        raise _RowError(f"the comment is longer than {MAX_COMMENT:,} characters. Shorten it.")
    return text.normalise(written)


def _merged(earlier: Mark | None, mark: Mark, first_row: int) -> Mark:
    """Join two rows for one learner and part. Their comments add up, and their scores must agree."""
    if not earlier:
        return mark
    if len({earlier.score, mark.score} - {None}) > 1:
        raise _RowError(f"row {first_row} is for the same learner and part, and the scores differ. Keep one.")
    comment = "\n".join(filter(None, dict.fromkeys([earlier.comment, mark.comment])))
    return Mark(earlier.score if mark.score is None else mark.score, comment)
