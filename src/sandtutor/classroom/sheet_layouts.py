"""What the sheets of all systems share: a row for each learner, with an id, a name and a grade."""

import abc
import collections
import functools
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
    """The teacher's `--column` and `--grade-as`. With no `name`, one of the exercise's `titles` may do."""

    name: str | None
    titles: Sequence[str]
    grade_as: GradeAs | None = None


class Grade(NamedTuple):
    """The `cell` to upload, which is empty if there is none, and a `note` for the teacher."""

    cell: str
    note: str = ""


class SheetLayout(abc.ABC):
    """One LMS's sheet. `rows` are the learners'; `grade`, `names` and `logins` are columns."""

    system: ClassVar[System]
    has_fixed_logins: ClassVar[bool]  # Whether only the school can change them.
    rows: list[int]
    grade: int
    names: list[int]
    logins: list[int]

    def __init__(self, sheet: Sheet, top: int, choice: ColumnChoice) -> None:
        self.sheet, self.top, self.choice = sheet, top, choice
        self.header = [sheets.plain(cell) for cell in sheet.rows[top]]

    @staticmethod
    @abc.abstractmethod
    def is_header(row: list[str], below: list[str]) -> bool:
        """Whether `row` heads a sheet of this LMS."""

    @abc.abstractmethod
    def id(self, row: int) -> str:
        """The id that the LMS also puts into its downloads."""

    @abc.abstractmethod
    def match(self, learners: Sequence[Learner]) -> list[list[int]]:
        """The rows of each learner in a download from this LMS. It may add a name or a doubt to them."""

    @abc.abstractmethod
    def grade_for(self, row: int, score: Decimal, most: Decimal) -> Grade:
        """What the import needs to give this row `score` out of `most`."""

    @abc.abstractmethod
    def upload(self, grades: Mapping[int, str]) -> Iterator[list[str]]:
        """The rows of a sheet that sets these grades, and changes nothing else."""

    @abc.abstractmethod
    def warnings(self, grades: Mapping[int, str]) -> Iterator[str]:
        """What the teacher must know before they upload these grades."""

    @property
    def title(self) -> str:
        return self.sheet.cell(self.top, self.grade)

    def column(self, *headings: str) -> int | None:
        return next((at for at, heading in enumerate(self.header) if heading in headings), None)

    def name(self, row: int) -> str:
        return ", ".join(filter(None, (self.sheet.cell(row, column) for column in self.names)))

    def rows_with_id(self, user: str) -> list[int]:
        return self._by_id.get(user.lstrip("0"), []) if user else []

    def name_of(self, user: str) -> str | None:
        return next(map(self.name, self.rows_with_id(user)), None)

    def rows_named(self, name: str) -> list[int]:
        """What no learner can choose comes first: an id, a whole address or a fixed login."""
        exact, loose = self._by_alias
        words = words_of(name)
        near = {*loose.get((True, *words), ()), *loose.get((False, *sorted(words)), ())}
        return sorted(exact.get(name.casefold()) or near)

    @functools.cached_property
    def _by_id(self) -> dict[str, list[int]]:
        return rows_by((self.id(row), row) for row in self.rows)

    @functools.cached_property
    def _by_alias(self) -> tuple[dict[str, set[int]], dict[tuple[object, ...], set[int]]]:
        """Rows by exact login, and by words, which start with whether their order counts."""
        exact = collections.defaultdict[str, set[int]](set)
        loose = collections.defaultdict[tuple[object, ...], set[int]](set)
        for row in self.rows:
            cells = [self.id(row), *(self.sheet.cell(row, column) for column in self.logins)]
            for login in {*cells, *(cell.partition("@")[0] for cell in cells)}:
                if words := words_of(login):
                    loose[True, *words].add(row)
                    if self.has_fixed_logins or login == cells[0] or "@" in login:
                        exact[login.casefold()].add(row)
            if words := words_of(self.name(row)):
                loose[False, *sorted(words)].add(row)
        return exact, loose

    def which_column(self, choices: Sequence[int]) -> UsageError:
        names = [repr(text.shorten(self.sheet.cell(self.top, at), 60)) for at in choices]
        more = len(names) - _MAX_LISTED
        listed = ", ".join(names[:_MAX_LISTED]) + f" and {more} more" * (more > 0)
        name = self.choice.name
        problem = f"no one column is called {name!r}" if name else "it is unclear which column to fill in"
        return UsageError(f"{self.sheet.origin}: {problem}. Name one of these with --column: {listed}.")

    def points_in(self, row: int, column: int | None) -> Decimal:
        written = self.sheet.cell(row, column)
        if (points := sheets.number(written or "0")) is None:
            raise UsageError(
                f"{self.sheet.origin}, row {row + 1}: the points of {self.title} are "
                f"{text.shorten(written, 40)!r}, not a number. sandtutor fills in only a column with points."
            )
        return points

    def scaled(self, score: Decimal, most: Decimal, points: Decimal) -> Decimal:
        if self.choice.grade_as == "complete":
            score = most * (score >= most)
        return (score * points / most).quantize(Decimal("0.01"), ROUND_HALF_UP)


def rows_by(pairs: Iterable[tuple[str, int]]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for key, row in pairs:
        found.setdefault(key, []).append(row)
    return found


def words_of(name: str) -> list[str]:
    """Without capitals and accents. 007 is the 7 that a spreadsheet made of it."""
    signs = unicodedata.normalize("NFKD", name[:300])
    bare = "".join(sign for sign in signs if not unicodedata.combining(sign)).casefold()
    return [word.lstrip("0") or "0" for word in re.findall(r"[^\W_]+", bare)]
