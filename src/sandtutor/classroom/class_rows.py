"""Finds the gradebook's row for each learner of a class's folder, by the id that the roster gave them.

The roster may be from another source than the sheet, so an id can fit a row by chance. A match that the names
speak against is not made, and the teacher is told that the learner has no row.
"""

import collections
from collections.abc import Iterator, Sequence

from sandtutor.classroom.roster import Learner
from sandtutor.classroom.sheet_layouts import SheetLayout, group_rows, name_words

_MAX_COUNTED_DIGITS = 4  # A number this short may just count the rows of somebody's list.
_Name = tuple[str, ...]


def match(layout: SheetLayout, learners: Sequence[Learner]) -> list[list[int]]:
    """Each learner's one row, or none."""
    by_login = group_rows((login, row) for row in layout.rows for login in set(_logins(layout, row)))
    names = {row: _words(layout.name(row)) for row in layout.rows}
    by_name = group_rows((" ".join(name), row) for row, name in names.items() if name)
    namesakes = collections.Counter(_words(one.name) for one in learners)

    def with_id(learner: Learner) -> list[int]:
        name = () if learner.name == learner.id else _words(learner.name)
        rows, named = by_login.get(_bare(learner.id), []), by_name.get(" ".join(name), [])
        if named:
            rows = [row for row in rows if row in named]
        elif learner.id.isdecimal() and len(learner.id) <= _MAX_COUNTED_DIGITS:
            rows = [row for row in rows if {*name} <= {*names[row]} or {*names[row]} <= {*name}]
        return rows

    def with_name(learner: Learner) -> list[int]:
        # A plain list has no ids, and Moodle numbers the participants anew for each assignment.
        name, has_no_id = _words(learner.name), learner.id == learner.name or layout.system == "Moodle"
        rows = by_name.get(" ".join(name), []) if has_no_id and namesakes[name] == 1 else []
        return rows if len(rows) == 1 and rows[0] not in taken else []

    found = [*map(with_id, learners)]
    taken = {row for rows in found for row in rows}
    found = [rows or with_name(learner) for learner, rows in zip(learners, found, strict=True)]
    return [rows if len(rows) == 1 else [] for rows in found]


def _logins(layout: SheetLayout, row: int) -> Iterator[str]:
    """A row's id, logins and addresses. The start of an address counts if only the school sets it."""
    for cell in filter(None, [layout.id(row), *(layout.login(row, column) for column in layout.logins)]):
        yield _bare(cell)
        if layout.has_fixed_logins:
            yield _bare(cell.partition("@")[0])


def _bare(login: str) -> str:
    """A login without case, and without the zeros that a spreadsheet drops before a number."""
    return login.lstrip("0") if login.isdecimal() else login.casefold()


def _words(name: str) -> _Name:
    return tuple(sorted(name_words(name)))
