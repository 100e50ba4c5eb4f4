"""A CSV file as a spreadsheet saved it, in which one cell can change while every other byte stays."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from sandtutor.errors import UsageError

MAX_BYTES = 20_000_000
_DELIMITERS = ",;\t|"
_FIRST_ROWS = 30
_NUMBER = re.compile(r"\d{1,3}(?:[.,' \xa0\u202f]\d{3})*(?:[.,]\d+)?|\d+(?:[.,]\d+)?")
_DECIMALS = re.compile(r"[\d.,]*\d([.,])(?:\d{1,2}|\d{4,})")
_NOT_CSV = {
    b"PK\x03\x04": "an Excel or OpenDocument file",
    b"\xd0\xcf\x11\xe0": "an Excel file",
    b"%PDF": "a PDF",
}


class Sheet:
    """`rows` hold the cells with no padding. A row may be shorter than the others."""

    def __init__(self, path: Path) -> None:
        self.origin = str(path)
        data = _read(path)
        try:
            content = data.decode("utf-8-sig")
        except UnicodeError:
            raise UsageError(
                f'{path} is not UTF-8 text. Save it as "CSV UTF-8", or download it again.'
            ) from None
        csv.field_size_limit(MAX_BYTES)
        self._delimiter = max(_DELIMITERS, key=lambda sign: _width(content, sign))
        self._raw: list[str] = []
        self.rows: list[list[str]] = []
        for raw, cells in _records(content, self._delimiter):
            self._raw.append(raw)
            self.rows.append([cell.strip() for cell in cells])
        if self._raw and len(list(_records(f"{self._raw[-1]}\n.", self._delimiter))) == 1:
            raise UsageError(
                f"{path}, row {len(self.rows)}: a quotation mark is never closed. Download it again."
            )
        marks = collections.Counter(
            found[1]
            for row in self.rows[:1000]
            for cell in row
            if len(cell) < 20 and (found := _DECIMALS.fullmatch(cell))
        )
        self._decimal_mark = max(marks, key=marks.__getitem__, default=None)

    def cell(self, row: int, column: int) -> str:
        return self.rows[row][column] if column < len(self.rows[row]) else ""

    def number(self, row: int, column: int) -> Decimal | None:
        cell = self.cell(row, column).lstrip("'")
        if len(cell) > 30 or not _NUMBER.fullmatch(cell):
            return None
        marks = [sign for sign in cell if sign in ".,"]
        mark = marks[-1] if marks and marks.count(marks[-1]) == 1 else None
        if len(marks) == 1 and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
            if not self._decimal_mark:
                raise UsageError(
                    f"{self.origin}, row {row + 1}: {cell} could have decimals or thousands. Write it with "
                    "two decimals, or none."
                )
            mark = self._decimal_mark
        whole, _, fraction = cell.partition(mark) if mark else (cell, "", "")
        return Decimal(f"{''.join(filter(str.isdecimal, whole))}.{fraction}")

    def spelled(self, value: Decimal, like: str) -> str:
        """With the sheet's decimal mark. Canvas and Moodle read a point in any language, not a comma."""
        found = _DECIMALS.fullmatch(like)
        return f"{value:f}".replace(".", found[1] if found else self._decimal_mark or ".")

    def put(self, row: int, column: int, value: str) -> None:
        sign, raw = re.escape(self._delimiter), self._raw[row]
        line = raw.rstrip("\r\n")
        ending, line = raw[len(line) :], line + self._delimiter * (column + 1 - len(self.rows[row]))
        field = rf'(?: *"(?:[^"]|"")*")?[^{sign}]*'
        found = re.match(rf"(?:{field}{sign}){{{column}}}({field})", line)
        assert found
        is_quoted = found[1].startswith('"') or any(one in value for one in f'{self._delimiter}"\r\n')
        written = '"' + value.replace('"', '""') + '"' if is_quoted else value
        self._raw[row] = line[: found.start(1)] + written + line[found.end(1) :] + ending
        self.rows[row] += [""] * (column + 1 - len(self.rows[row]))
        self.rows[row][column] = value

    def as_bytes(self) -> bytes:
        return "".join(self._raw).encode()


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"--gradebook {path}: {error.strerror}.") from None
    for start, kind in _NOT_CSV.items():
        if data.startswith(start):
            raise UsageError(f"{path} is {kind}. Save it as CSV, which is what Canvas and Moodle take back.")
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB. Export fewer columns.")
    return data


def _records(content: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    """Each as it was written, and as cells."""
    read: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(content, newline=""):
            read.append(line)
            yield line

    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        yield "".join(read), cells
        read.clear()


def _width(content: str, delimiter: str) -> int:
    """Of the header, roughly. Decimal commas would make the other rows look wide with the wrong sign."""
    first = itertools.islice(_records(content[:1_000_000], delimiter), _FIRST_ROWS)
    return max((sum(cell.lstrip()[:1].isalpha() for cell in cells) for _, cells in first), default=0)
