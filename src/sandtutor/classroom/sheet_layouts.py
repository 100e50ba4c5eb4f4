"""The base class of each LMS's sheet: a row for each learner, with an id, a name and a grade."""

import abc
import collections
import csv
import functools
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import ClassVar, Literal, NamedTuple

from sandtutor import text
from sandtutor.classroom import sheets
from sandtutor.classroom.download_names import System
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.sheets import Sheet
from sandtutor.errors import UsageError

GradeAs = Literal["points", "complete"]
_MAX_LISTED = 12


class ColumnChoice(NamedTuple):
    """Which column to fill in, and how: `--column` and `--grade-as`.

    Without a `name`, a column that has one of the exercise's `titles` is taken.
    """

    name: str | None
    titles: Sequence[str]
    grade_as: GradeAs | None = None


class GradeCell(NamedTuple):
    """The text of the `cell` to upload, which is empty to leave the row out, and a `note` for the teacher."""

    cell: str
    note: str = ""


class SheetLayout(abc.ABC):
    """Where one LMS's sheet keeps things, and what its import needs.

    `rows` are the indexes of the learners' rows. `grade`, `names` and `logins` are indexes of columns.
    The constructor reads only who the learners are. Whatever concerns grades needs `select_column` first.
    """

    system: ClassVar[System]
    has_fixed_logins: ClassVar[bool]  # Whether only the school can change them.
    no_match_advice: ClassVar[str] = "Is it the sheet of this course?"
    quoting: ClassVar[Literal[0, 1]] = csv.QUOTE_MINIMAL  # Of the sheet to upload.
    rows: list[int]
    choice: ColumnChoice
    grade: int
    names: list[int]
    logins: list[int]

    def __init__(self, sheet: Sheet, header_row: int) -> None:
        self.sheet, self.header_row = sheet, header_row
        self.header = [sheets.normalised(cell) for cell in sheet.rows[header_row]]

    @staticmethod
    @abc.abstractmethod
    def is_header(row: list[str], below: list[str]) -> bool:
        """Whether `row` is the header of this LMS's sheet. `below` is the next row that is not empty."""

    @property
    def is_export(self) -> bool:
        """Whether the LMS made this sheet. A teacher's own list may have enough to pass `is_header`."""
        return True

    def is_test_student(self, row: int) -> bool:
        """Whether the row is of an account with which the teacher previews the course."""
        return False

    @abc.abstractmethod
    def select_column(self, choice: ColumnChoice) -> None:
        """Set `choice` and `grade`, or raise UsageError if no one column can be filled in."""

    @abc.abstractmethod
    def id(self, row: int) -> str:
        """The learner's id. Except in Brightspace, the names of a download have it too."""

    @abc.abstractmethod
    def match(self, learners: Sequence[Learner]) -> list[list[int]]:
        """Find each learner's rows, for a download from this LMS. It may set a name or review reason."""

    @abc.abstractmethod
    def grade_for(self, row: int, score: Decimal, max_score: Decimal) -> GradeCell:
        """The cell that gives this row `score` out of `max_score` when it is imported."""

    @abc.abstractmethod
    def upload(self, grades: Mapping[int, str]) -> Iterator[list[str]]:
        """The rows of a sheet that sets these grades, and changes nothing else."""

    def warnings(self, grades: Mapping[int, str]) -> Iterator[str]:
        """What the teacher must know before they upload these grades."""
        return iter(())

    def old_grade(self, row: int) -> str:
        """The grade that the row has in the sheet, if any."""
        return self.sheet.cell(row, self.grade)

    @property
    def title(self) -> str:
        """The heading of the grade's column."""
        return self.sheet.cell(self.header_row, self.grade)

    def column(self, *headings: str) -> int | None:
        """The first column with any of these headings."""
        return next((at for at, heading in enumerate(self.header) if heading in headings), None)

    def columns(self, *headings: str) -> list[int]:
        """The first column with each of these headings, if there is one."""
        return [self.header.index(heading) for heading in headings if heading in self.header]

    def login(self, row: int, column: int) -> str:
        return self.sheet.cell(row, column)

    def name(self, row: int) -> str:
        return ", ".join(filter(None, (self.sheet.cell(row, column) for column in self.names)))

    def rows_with_id(self, user_id: str) -> list[int]:
        """The rows with this id, in any case. A spreadsheet may have dropped the zeros before a number."""
        bare = user_id.lstrip("0") if user_id.isdecimal() else ""
        return self._by_id.get(user_id.casefold()) or self._by_id.get(bare, [])

    def name_of(self, user_id: str) -> str | None:
        return next(map(self.name, self.rows_with_id(user_id)), None)

    def rows_named(self, name: str) -> list[int]:
        """The rows that a file or folder with this name could belong to.

        A match on something that a learner cannot choose (an id, a whole address, a fixed login) wins over
        others.
        """
        exact, loose = self._by_alias
        words = name_words(name)
        near = {*loose.get((True, *words), ()), *loose.get((False, *sorted(words)), ())}
        return sorted(exact.get(name.casefold()) or near)

    @functools.cached_property
    def _by_id(self) -> dict[str, list[int]]:
        return group_rows((self.id(row).casefold(), row) for row in self.rows if self.id(row))

    @functools.cached_property
    def _by_alias(self) -> tuple[dict[str, set[int]], dict[tuple[object, ...], set[int]]]:
        """Two indexes of the rows: by exact login, and by the words of a login or a name.

        A key of the second starts with whether the order of the words matters, as it does in a login.
        """
        exact = collections.defaultdict[str, set[int]](set)
        loose = collections.defaultdict[tuple[object, ...], set[int]](set)
        for row in self.rows:
            cells = [self.id(row), *(self.login(row, column) for column in self.logins)]
            for login in {*cells, *(cell.partition("@")[0] for cell in cells)}:
                if words := name_words(login):
                    loose[True, *words].add(row)
                    if self.has_fixed_logins or login == cells[0] or "@" in login:
                        exact[login.casefold()].add(row)
            if words := name_words(self.name(row)):
                loose[False, *sorted(words)].add(row)
        return exact, loose

    def select_among(self, assignments: Mapping[int, Sequence[str]], choice: ColumnChoice) -> None:
        """Select the column that --column names, or else the only one, or the one with our title.

        `assignments` has the names by which each column is known, beside its whole heading.
        """
        self.choice = choice
        wanted = set(map(sheets.normalised, [choice.name] if choice.name else choice.titles))
        matches = [
            column
            for column, names in assignments.items()
            if wanted & {self.header[column], *map(sheets.normalised, names)}
        ]
        if not choice.name and len(assignments) == 1:
            matches = list(assignments)
        if len(matches) != 1:
            raise self.unclear_column_error(list(assignments))
        self.grade = matches[0]

    def unclear_column_error(self, choices: Sequence[int]) -> UsageError:
        names = [repr(text.shorten(self.sheet.cell(self.header_row, at), 60)) for at in choices]
        more = len(names) - _MAX_LISTED
        listed = ", ".join(names[:_MAX_LISTED]) + f" and {more} more" * (more > 0)
        name = self.choice.name
        problem = f"no one column is called {name!r}" if name else "it is unclear which column to fill in"
        return UsageError(f"{self.sheet.origin}: {problem}. Name one of these with --column: {listed}.")

    def points_in(self, row: int, column: int | None) -> Decimal:
        """The maximum points in a cell. An empty cell is 0."""
        written = self.sheet.cell(row, column)
        if (points := sheets.number(written or "0")) is None:
            raise UsageError(
                f"{self.sheet.origin}, row {row + 1}: the points of {self.title} are "
                f"{text.shorten(written, 40)!r}, not a number. sandtutor fills in only a column with points."
            )
        return points

    def points_in_heading(self, written: str) -> Decimal:
        """The maximum points, as they are `written` in the heading of the grade's column."""
        where = f"{self.sheet.origin}: {self.title}"
        if sheets.is_ambiguous(written):
            raise UsageError(f"{where}: {written} could have decimals or thousands. Write it with neither.")
        if not (points := sheets.number(written)):
            raise UsageError(f"{where} has no points. Give it some in {self.system}, and export it again.")
        return points

    def scaled(self, score: Decimal, max_score: Decimal, points: Decimal) -> Decimal:
        """Scale a score to a column that is worth `points`, and round it to two decimals."""
        if self.choice.grade_as == "complete":
            score = max_score * (score >= max_score)
        return (score * points / max_score).quantize(Decimal("0.01"), ROUND_HALF_UP)


def group_rows(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    """Group (key, row) pairs by their key."""
    found: dict[str, list[int]] = {}
    for key, row in pairs:
        found.setdefault(key, []).append(row)
    return found


def name_words(name: str) -> list[str]:
    """The words of a name, without case, accents or leading zeros, which a spreadsheet may have dropped."""
    characters = unicodedata.normalize("NFKD", name[:300])
    bare = "".join(itertools.filterfalse(unicodedata.combining, characters)).casefold()
    return [word.lstrip("0") or "0" for word in re.findall(r"[^\W_]+", bare)]
