"""Reads Brightspace's export of grades, and makes the sheet for its import.

The ids in the names of a download are not in the sheet, so a submission is matched by the name beside them.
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

# `Quiz 3 Points Grade <Numeric MaxPoints:10 Weight:5>`
_HEADING = re.compile(
    r"(?P<item>(?P<title>.{1,500}) Points Grade)"
    r"(?: <(?P<kind>[^:<>]{1,30}) MaxPoints: ?(?P<points>[\d.,]{1,20}).{0,500}>)?",
    re.DOTALL | re.IGNORECASE,
)
_KEYS = {"orgdefinedid": "OrgDefinedId", "org defined id": "OrgDefinedId", "username": "Username"}
_NAMES = ("last name", "first name")
_END = "End-of-Line Indicator"
_NOT_A_GROUP = re.compile(
    r"(points|weighted) grade|grade symbol|text grade|numerator|denominator|<|^sections?$"
)


class BrightspaceSheet(SheetLayout):
    """The grades of a Brightspace course. An id has `#` before it, so that spreadsheets leave it alone."""

    system = "Brightspace"
    has_fixed_logins = True
    no_match_advice = (
        "Is it the sheet of this course? Export it with the last and first names, and for groups with their "
        "membership."
    )

    def __init__(self, sheet: Sheet, header_row: int) -> None:
        super().__init__(sheet, header_row)
        self._keys, self.names = self.columns(*_KEYS), self.columns(*_NAMES)
        self.logins = self._keys + self.columns("email")
        self._end = [at for at, heading in enumerate(self.header) if _is_end(heading)]
        self.rows = [row for row in range(header_row + 1, len(sheet.rows)) if self._is_learner(row)]

    def _is_learner(self, row: int) -> bool:
        """Whether the row is one of the export's, and not a total or a remark that was typed below them."""
        signs = [self.sheet.cell(row, column) for column in (*self.names, *self._end)]
        return bool(self.id(row)) and (any(signs) or not signs or self.sheet.rows[row][0].startswith("#"))

    @staticmethod
    def is_header(row: list[str], below: list[str]) -> bool:
        headings = set(map(sheets.normalised, row))
        is_export = any(map(_is_end, row)) or any(map(_HEADING.fullmatch, row))
        return is_export and not headings.isdisjoint(_KEYS)

    def select_column(self, choice: ColumnChoice) -> None:
        # The points of other kinds of item, such as a formula or a select box, cannot be imported.
        headings = {
            column: found
            for column, cell in enumerate(self.sheet.rows[self.header_row])
            if (found := _HEADING.fullmatch(cell)) and re.match("numeric|pass|$", _kind(found))
        }
        if not headings:
            raise UsageError(
                f"{self.sheet.origin} has no column to fill in, with a heading like `Quiz Points Grade "
                "<Numeric MaxPoints:10>`. Export a numeric or pass/fail item, and tick Points grade."
            )
        self.select_among({at: (found["title"], found["item"]) for at, found in headings.items()}, choice)
        found = headings[self.grade]
        self._points = self.points_in_heading(found["points"] or "0")
        if _kind(found).startswith("pass") and choice.grade_as != "complete":
            raise UsageError(
                f"{self.sheet.origin}: {self.title} is pass/fail. Add --grade-as complete, so that only full "
                "marks pass."
            )

    def login(self, row: int, column: int) -> str:
        return self.sheet.cell(row, column).removeprefix("#")

    def id(self, row: int) -> str:
        return next(filter(None, (self.login(row, column) for column in self._keys)), "")

    def match(self, learners: Sequence[Learner]) -> list[list[int]]:
        """Find each submission's rows by its name. A name that fits several rows is left for review.

        An assignment is either for groups or for individuals, so all names are read in whichever way matches
        most of them. The export has a column for each category of groups, if the teacher asks for those.
        """
        people = _People(self)
        alone = [people.rows_for(learner.name) for learner in learners]
        known = {*self.logins, *self.names, *self._end}
        others = [
            at for at, word in enumerate(self.header) if at not in known and not _NOT_A_GROUP.search(word)
        ]
        ways = [self._as_groups(learners, column, people) for column in others]
        most = max((sum(map(bool, way)) for way in ways), default=0)
        if most > sum(map(bool, alone)):
            best = [way for way in ways if sum(map(bool, way)) == most]
            # Two categories may both have a "Group 1", with other members.
            return [rows if all(way[at] == rows for way in best) else [] for at, rows in enumerate(best[0])]
        for learner, rows in zip(learners, alone, strict=True):
            if len(rows) > 1:
                learner.review_reason = (
                    "This name fits more than one learner in the gradebook: "
                    f"{text.some([self.id(row) for row in rows])}. Look it up in Brightspace."
                )
            elif rows:
                learner.name = self.name(rows[0]) or learner.name
        return [rows if len(rows) == 1 else [] for rows in alone]

    def _as_groups(self, learners: Sequence[Learner], column: int, people: "_People") -> list[list[int]]:
        """Each submission's rows, if its name is `GROUP` or `GROUP - MEMBER` for a group in this column."""
        groups = group_rows((" ".join(name_words(self.sheet.cell(row, column))), row) for row in self.rows)
        groups.pop("", None)

        def members(name: str) -> list[int]:
            pieces = name[:300].split(" - ")
            for at in range(len(pieces), 0, -1):
                rows, member = groups.get(" ".join(name_words(" ".join(pieces[:at]))), []), pieces[at:]
                is_one_group = len({self.sheet.cell(row, column) for row in rows}) == 1
                if is_one_group and (not member or set(rows) & set(people.rows_for(" ".join(member)))):
                    return rows
            return []

        return [members(learner.name) for learner in learners]

    def grade_for(self, row: int, score: Decimal, max_score: Decimal) -> GradeCell:
        if self.old_grade(row).lower().startswith("exempt"):
            return GradeCell("", "Brightspace says that this learner is exempt.")
        grade = self.scaled(score, max_score, self._points)
        note = "Brightspace cuts this grade to the maximum, unless the item can exceed it."
        return GradeCell(str(grade), note * (grade > self._points))

    def upload(self, grades: Mapping[int, str]) -> Iterator[list[str]]:
        yield [*(_KEYS[self.header[at]] for at in self._keys), self.title, _END]
        for row, grade in grades.items():
            yield [*(self.sheet.cell(row, at) for at in self._keys), grade, "#"]


class _People:
    """Finds the rows that a name in a download fits. Some schools put a login before or after the name."""

    def __init__(self, layout: BrightspaceSheet) -> None:
        self._by_name = collections.defaultdict[str, set[int]](set)
        self._by_login = collections.defaultdict[str, set[int]](set)
        for row in layout.rows:
            names = [layout.sheet.cell(row, column) for column in layout.names]
            for name in filter(None, map(_letters, (" ".join(names), " ".join(reversed(names))))):
                self._by_name[name].add(row)
            for login in filter(None, (layout.login(row, column) for column in layout.logins)):
                self._by_login[login.casefold()].add(row)

    def rows_for(self, name: str) -> list[int]:
        words = name.split() or [""]
        rows = self._named(name)
        rows |= self._with_login(words[0]) & self._named(" ".join(words[1:]))
        rows |= self._with_login(words[-1]) & self._named(" ".join(words[:-1]))
        if re.search(r"\d", words[0]):  # Without a digit, it could be somebody's first name.
            rows |= self._with_login(words[0])
        return sorted(rows)

    def _named(self, name: str) -> set[int]:
        return set(self._by_name.get(_letters(name), ()))

    def _with_login(self, word: str) -> set[int]:
        return self._by_login.get(word.strip("(),").casefold(), set())


def _is_end(heading: str) -> bool:
    return _letters(heading) == _letters(_END)


def _kind(heading: re.Match[str]) -> str:
    return (heading["kind"] or "").lower()


def _letters(name: str) -> str:
    """A name without spaces and punctuation, some of which Brightspace drops from a file's name."""
    return "".join(name_words(name))
