"""Reads the roster of `class new` and `class add`: a gradebook's export, or a list that a teacher made.

A list has a name on each line, or columns. Without headings, a column is known by what it holds. What could
be read in two ways is refused, and each row that is left out is reported.
"""

import collections
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sandtutor import text
from sandtutor.class_folder import Person
from sandtutor.classroom import gradebook, sheets
from sandtutor.classroom.sheet_layouts import name_words
from sandtutor.errors import UsageError

# What a heading can be, without case, accents and punctuation. Of two in one sheet, the earlier counts.
_HEADINGS = {
    "id": "id|studentid|studentnumber|studentno|studentnr|learnerid|idnumber|userid|sisid|sisuserid|"
    "identifier|matriculationnumber|matrikelnummer|matrikelnr|matrnr|matricula|rollnumber|rollno|sid|uid|"
    "netid|username|login|loginid|user",
    "email": "email|emailaddress|studentemail|mail|emailadresse|courriel|correo",
    "first": "firstname|first|givenname|givennames|forename|preferredname|vorname|voornaam|prenom|nombre",
    "last": "lastname|last|surname|familyname|nachname|achternaam|apellido|apellidos",
    "name": "fullname|studentname|learnername|name|names|namelastfirst|displayname|student|students|learner|"
    "learners|pupil|participant|nom",
}
_KNOWN = {heading for headings in _HEADINGS.values() for heading in headings.split("|")}
_ALSO_NAMES = {"sid", "uid", "user", "mail", "first", "last", "nom"}
_EMAIL = re.compile(r"[^\s@<>]+@[^\s@<>]+")
_WITH_EMAIL = re.compile(rf'"?(.*?)"? ?[<(]({_EMAIL.pattern})[>)]')
_ID_WORD = rf"{_EMAIL.pattern}|[A-Za-z]{{0,3}}\d{{4,}}"
_BESIDE_NAME = re.compile(rf"(?:(?P<before>{_ID_WORD}) )?(?P<name>[^\d@]+)(?(before)| (?P<after>{_ID_WORD}))")
_BULLET = re.compile(r"\A(\d{1,4}[.)]|[-*\u2022]) ")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_SUFFIX = re.compile(r"(jr|sr|ii|iii|iv)\.?", re.IGNORECASE)
# `Class` with a capital, as the last word, may be a surname.
_TITLE_WORD = re.compile(
    r"\b((?-i:class|CLASS)|class(?= )|course|roster|group|section|semester|students|learners|pupils|"
    r"participants|programming|computing|python|intro|introduction|list of)\b",
    re.IGNORECASE,
)
_ADD_HEADINGS = "Put headings above the columns, such as: id,name"
_MAX_TITLE_ROWS = 10
_MAX_CELL = 1000


class Listed(NamedTuple):
    """A learner of the roster. Without an id of their own, they have their name as one."""

    id: str
    name: str

    @property
    def label(self) -> str:
        return self.name if self.id == self.name else f"{self.name} ({self.id})"


class ClassList(NamedTuple):
    """The learners, and `notes` for the teacher on what was left out or may be mixed up."""

    learners: list[Listed]
    notes: list[str]


class _Row(NamedTuple):
    """A row that is not empty. `number` is as a spreadsheet counts."""

    number: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return "" if column is None else "".join(self.cells[column : column + 1])


def read(path: Path) -> ClassList:
    """Raises UsageError unless the file lists at least one learner, and each can be told from the others."""
    if (exported := gradebook.learners_in(path)) is not None:
        found = ClassList([Listed(*pair) for pair in exported], [])
    else:
        found = _ListReader(path).read()
    by_id: dict[str, Listed] = {}
    for one in found.learners:
        first = by_id.setdefault(text.folded(one.id), one)
        if first is one:
            continue
        if first.name != one.name and text.folded(first.name) != text.folded(one.name):
            raise UsageError(f"{path}: {first.name} and {one.name} have the same id, {one.id}. Correct one.")
        if one.id == one.name and not _is_id(one.id):
            raise UsageError(
                f"{path} lists {one.name} twice. If they are two people, give every learner an id, under the "
                "headings id,name, or make the names differ."
            )
        found.notes.append(f"{one.label} is listed more than once, and gets one link.")
    if not by_id:
        raise UsageError(f"{path} lists no learner. Write a name on each line, or rows below: id,name")
    names = collections.Counter(text.folded(one.name) for one in by_id.values())
    if namesakes := [one.label for one in by_id.values() if names[text.folded(one.name)] > 1]:
        found.notes.append(
            f"These share a name, so hand out their links by id: {text.some(namesakes, '; ')}."
        )
    return ClassList([*by_id.values()], found.notes)


def new_in(roster: ClassList, enrolled: Sequence[Person]) -> ClassList:
    """The learners of a newer roster who are not in the class yet. Nobody is given a second account."""
    by_id = {_id_key(one.id): one for one in enrolled}
    listed = {_id_key(one.id) for one in roster.learners}
    unlisted = {_name_key(one.name): one for key, one in by_id.items() if key not in listed}
    new, doubtful, matched = [], [], set()
    for one in roster.learners:
        if known := by_id.get(_id_key(one.id)):
            words, known_words = {*name_words(one.name)}, {*name_words(known.name)}
            if one.id != one.name and known.id != known.name and words.isdisjoint(known_words):
                doubtful.append(f"{one.label} has the id of {known.name}")
        elif known := unlisted.get(_name_key(one.name)):
            matched.add(known)
            if one.id != one.name:
                doubtful.append(f"{one.label} is in the class with the id {known.id}")
        else:
            new.append(one)
    notes = [*roster.notes]
    if doubtful:
        notes.append(
            f"Not added, as they may be in the class already: {text.some(doubtful, '; ')}. Add anyone who is "
            "new with: sandtutor class add DIR NAME --id ID"
        )
    gone = [one for key, one in by_id.items() if key not in listed and one not in matched and one.has_link]
    if gone:
        names = text.some([Listed(one.id, one.name).label for one in gone], "; ")
        notes.append(f"Not on this roster, and still in the class: {names}. `class revoke` stops a link.")
    return ClassList(new, notes)


def find(written: str, enrolled: Sequence[Person]) -> Person:
    """The one learner with this id, or else with this name."""
    found = [one for one in enrolled if text.folded(one.id) == text.folded(written.strip())]
    found = found or [one for one in enrolled if _name_key(one.name) == _name_key(written)]
    shown = text.shorten(written, 80)
    if not found:
        raise UsageError(f"No learner has the id or name {shown!r}. `sandtutor class list` shows them.")
    if len(found) > 1:
        raise UsageError(
            f"More than one learner is called {shown}. Give an id: {text.some([one.id for one in found])}."
        )
    return found[0]


class _ListReader:
    """Reads a list that is no LMS's export."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._left_out: list[_Row] = []
        self._notes: list[str] = []

    def read(self) -> ClassList:
        sheet = sheets.Sheet(self._path, _is_header)
        if sheet.header_row is None:
            sheet = sheets.Sheet(self._path, _has_columns)
            learners = [*self._without_headings(self._rows(sheet), sheet.delimiter)]
        else:
            learners = [*self._below_headings(self._rows(sheet), sheet.header_row + 1)]
        rows = [
            f"row {row.number}, {text.shorten(' '.join(row.cells), 40)!r}" for row in sorted(self._left_out)
        ]
        return ClassList(
            learners, self._notes + [f"Not taken for a learner: {text.some(rows, '; ')}."] * bool(rows)
        )

    def _rows(self, sheet: sheets.Sheet) -> list[_Row]:
        rows = []
        for number, cells in enumerate(sheet.rows, 1):
            row = _Row(number, [" ".join(cell[:_MAX_CELL].split()) for cell in cells])
            if row.cell(0).startswith("{\\rtf"):
                raise UsageError(f"{self._path} is rich text. Save it as plain text or as CSV.")
            if sum(bool(_WITH_EMAIL.fullmatch(cell)) for cell in row.cells) > 1 or row.cell(0).count("@") > 1:
                raise self._refuse(row, "it has several people. Give each learner a line.")
            is_label = sum(map(bool, row.cells)) == 1 and re.search(r": ?\d*\Z", row.cell(0))
            if (is_label or re.match(r"#( |\D*\Z)|sep=", row.cell(0))) and number - 1 != sheet.header_row:
                self._left_out.append(row)
            elif any(row.cells):
                rows.append(row)
        return rows

    def _refuse(self, row: _Row, problem: str) -> UsageError:
        return UsageError(f"{self._path}, row {row.number}: {problem}")

    def _below_headings(self, rows: list[_Row], header_number: int) -> Iterator[Listed]:
        titles = [row for row in rows if row.number < header_number]
        header, *rows = rows[len(titles) :]
        if len(titles) > _MAX_TITLE_ROWS:
            raise self._refuse(header, "this looks like headings. Move them to the top, or remove them.")
        self._left_out += titles
        headings = [*map(_heading, header.cells)]
        rows = [row for row in rows if [*map(_heading, row.cells)] != headings]
        if len(headings) == 1:  # A comma below it is then part of a name.
            yield from self._without_headings(rows, ",", has_title=False)
            return
        # A form's `ID` only counts its answers.
        signs = {*_HEADINGS["id"].split("|"), "starttime"}
        if "id" in headings and len(signs.intersection(headings)) > 1 and _counts(rows, headings.index("id")):
            headings[headings.index("id")] = ""
        at = {
            role: next((headings.index(one) for one in known.split("|") if one in headings), None)
            for role, known in _HEADINGS.items()
        }
        unused = [cell for column, cell in enumerate(header.cells) if cell and column not in at.values()]
        for heading, kinds in (("id", ("id", "email")), ("name", ("name", "first", "last"))):
            if unused and all(at[role] is None for role in kinds):
                self._notes.append(
                    f"No column was taken for the {heading}s. If one of {text.some(unused)} has them, "
                    f"call it `{heading}`, and start again."
                )
        for row in rows:
            if any(row.cells[len(headings) :]):
                raise self._refuse(
                    row, "it has more cells than headings. Put quotation marks round a name with a comma."
                )
            first, last, name = (row.cell(at[role]) for role in ("first", "last", "name"))
            if first and last:
                name = f"{first} {last}"
            elif {*name_words(first or last)} - {*name_words(name)}:  # `Name` is then the other half.
                name = f"{first} {name} {last}".strip()
            learner_id = row.cell(at["id"]) or row.cell(at["email"])
            if at["id"] is not None and not learner_id and name:
                raise self._refuse(row, f"{text.shorten(name, 40)} has no id. Fill it in, or remove the row.")
            if name or _is_id(learner_id) or _is_login(learner_id):
                yield self._learner(row, learner_id, name)
            else:
                self._left_out.append(row)

    def _without_headings(
        self, rows: list[_Row], delimiter: str, *, has_title: bool = True
    ) -> Iterator[Listed]:
        titles = _titles(rows) if has_title else []
        self._left_out += titles
        rows = rows[len(titles) :]
        columns = sorted({at for row in rows for at, cell in enumerate(row.cells) if cell})
        ids = [at for at in columns if len(columns) > 1 and self._holds_ids(rows, at)]
        names = [at for at in columns if at not in ids]
        own_ids = [at for at in ids if not any("@" in row.cell(at) for row in rows)]
        if len(ids) > 1:  # One may only count the rows.
            own_ids = [at for at in own_ids if not _counts(rows, at)]
        ids = own_ids or [at for at in ids if any("@" in row.cell(at) for row in rows)] or ids
        if len(ids) > 1:
            raise self._refuse(rows[0], f"more than one column could be the id. {_ADD_HEADINGS}")
        if not ids and len(names) == 2 and all(" " in row.cell(at) for row in rows for at in names):
            raise self._refuse(
                rows[0],
                "this may be two people. Give each a line, or put quotation marks round a whole name.",
            )
        for row in rows:
            parts = [*filter(None, map(row.cell, names))]
            if len([one for one in parts if not _SUFFIX.fullmatch(one)]) > 2:
                raise self._refuse(
                    row,
                    f"it is unclear which cells are a name. Give each learner a line. {_ADD_HEADINGS}",
                )
            name = _BULLET.sub("", (", " if delimiter == "," else " ").join(parts))
            if ids and not row.cell(ids[0]):
                raise self._refuse(
                    row,
                    f"it has no id, and other rows have one. Fill it in, or remove the row. {_ADD_HEADINGS}",
                )
            yield self._learner(row, row.cell(ids[0]) if ids else "", name)
        for at in names[1:]:
            cells = [*filter(None, (row.cell(at) for row in rows))]
            if len(cells) > 3 and 2 * len(set(cells)) <= len(cells):
                raise UsageError(
                    f"{self._path}: column {at + 1} repeats itself, so it may be no part of a name. "
                    f"{_ADD_HEADINGS}"
                )

    def _holds_ids(self, rows: list[_Row], column: int) -> bool:
        """Whether a column has ids, logins or e-mail addresses, and so is no part of the names."""
        filled = [row for row in rows if row.cell(column)]
        if not any(_is_id(row.cell(column)) for row in filled):
            has_capitals = all(not " ".join(row.cells).islower() for row in filled)
            return has_capitals and all(_is_login(row.cell(column)) for row in filled)
        for row in filled:
            if not (_is_id(cell := row.cell(column)) or _is_login(cell)):
                raise self._refuse(
                    row, f"other rows have an id where this has {text.shorten(cell, 40)!r}. {_ADD_HEADINGS}"
                )
        return True

    def _learner(self, row: _Row, learner_id: str, name: str) -> Listed:
        if _ROUNDED.fullmatch(learner_id or name):
            raise self._refuse(
                row, f"a spreadsheet has rounded the id to {learner_id or name}. Format its column as text."
            )
        if found := _WITH_EMAIL.fullmatch(name):
            name, learner_id = found[1], learner_id or found[2]
        elif not learner_id and (found := _BESIDE_NAME.fullmatch(name)):
            name, learner_id = found["name"], found["before"] or found["after"]
        if found := sheets.NUMERIC_ID.fullmatch(learner_id):
            learner_id = "".join(str(int(digit)) for digit in re.findall(r"\d", found[1]))
        return Listed(learner_id or name, name or learner_id)


def _heading(cell: str) -> str:
    """A heading for comparing. `Student First Name` is `firstname`."""
    words = "".join(name_words(cell))
    rest = re.sub(r"\A(students?|learner|pupil)", "", words)
    return rest if words not in _KNOWN and rest in _KNOWN else words


def _is_header(row: list[str], below: list[str]) -> bool:
    """One word such as `student` is no heading in a name, beside an id, or if the next row has it too."""
    if any(re.search(r"[\t;|]", cell) for cell in row):  # It was split at the wrong sign.
        return False
    known = [cell for cell in row if _heading(cell) in _KNOWN and "," not in cell.partition("(")[0]]
    if len(known) != 1:
        return bool(known)
    may_be_a_name = _heading(known[0]) in _ALSO_NAMES or _name_key(" ".join(row)) == "student test"
    return not (may_be_a_name or known[0] in below or any(map(_is_id, row)))


def _has_columns(row: list[str], below: list[str]) -> bool:
    return len(row) > 1 and len(below) != 1 and not any(re.search(r"[\t;|]", cell) for cell in row)


def _titles(rows: list[_Row]) -> list[_Row]:
    """The first rows, if each is one cell of words, above rows with ids or unlike the names below it."""
    single = [*itertools.takewhile(lambda row: sum(map(bool, row.cells)) == 1, rows[:_MAX_TITLE_ROWS])]
    single = [*itertools.takewhile(lambda row: not any(map(_is_id, row.cells)), single)]
    rest = rows[len(single) :]
    if len(rest) > len(single) and all(len(row.cells) > 1 and any(map(_is_id, row.cells)) for row in rest):
        return single
    numbers = [row.number for row in rows[:4]]
    if len(numbers) == 4 and numbers[1] > numbers[0] + 1 and numbers[3] == numbers[1] + 2:
        return single[:1]  # A line by itself, above the list.
    # Past the first row, a digit or an address is more likely a learner's, so only words make a title.
    titles = [*single[:1], *itertools.takewhile(_has_title_word, single[1:])]
    is_odd = [_is_unlike_a_name(row) for row in rows[: len(titles) + 1]]
    return titles if is_odd == [True] * len(titles) + [False] else []


def _has_title_word(row: _Row) -> bool:
    return bool(_TITLE_WORD.search(_EMAIL.sub("", " ".join(row.cells))))


def _is_unlike_a_name(row: _Row) -> bool:
    return _has_title_word(row) or bool(re.search(r"[\d:@]", _BULLET.sub("", " ".join(row.cells))))


def _counts(rows: list[_Row], column: int) -> bool:
    return all(row.cell(column).rstrip(".") == str(number) for number, row in enumerate(rows, 1))


def _is_id(cell: str) -> bool:
    return bool(sheets.NUMERIC_ID.fullmatch(cell) or (" " not in cell and re.search(r"[\d@]", cell)))


def _is_login(cell: str) -> bool:
    return bool(re.fullmatch(r"[a-z._-]+", cell))


def _id_key(learner_id: str) -> str:
    """A spreadsheet may have dropped the zeros before a number."""
    return learner_id.lstrip("0") if learner_id.isdecimal() else text.folded(learner_id)


def _name_key(name: str) -> str:
    return " ".join(sorted(name_words(name))) or name
