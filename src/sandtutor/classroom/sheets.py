"""Reads a CSV file that an LMS or a spreadsheet saved, with any usual delimiter and decimal mark."""

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path

from sandtutor.errors import UsageError

MAX_BYTES = 20_000_000
_DELIMITERS = ",;\t|"
_FIRST_ROWS = 100
_END = "end of the sheet"
_NUMBER = re.compile(r"\d{1,3}(?:[.,' \xa0\u202f]\d{3})*(?:[.,]\d+)?|\d+(?:[.,]\d+)?")
# What a spreadsheet makes of an id: 007 as 7, '007 or ="007", and 1234 as 1,234 or 1234.00.
NUMERIC_ID = re.compile(r"""(?:['#]|=")?(\d{1,3}(?:[.,' \xa0\u202f]\d{3})+|\d+)(?:[.,]0{1,2})?"?""")
_NOT_CSV = {
    b"PK\x03\x04": "an Excel or OpenDocument file",
    b"\xd0\xcf\x11\xe0": "an Excel file",
    b"%PDF": "a PDF",
}


class Sheet:
    """The cells of a CSV file, stripped of spaces. Rows may differ in length.

    `is_header` is given a row and the next one that is not empty. `header_row` is the first that it accepts,
    if any, and that row decides the `delimiter`, so nothing that was typed further down can affect it.
    """

    def __init__(self, path: Path, is_header: Callable[[list[str], list[str]], bool]) -> None:
        self.origin = str(path)
        content = _read(path)
        csv.field_size_limit(MAX_BYTES)
        headers = (
            (index, candidate)
            for candidate in _DELIMITERS
            for (index, row), (_, below) in itertools.pairwise([*_first_rows(content, candidate), (0, [])])
            if is_header(row, below)
        )
        first = min(headers, key=lambda pair: pair[0], default=None)
        self.header_row: int | None
        self.header_row, self.delimiter = first or (None, ",")
        # If the sentinel does not come back as a row of its own, an open quotation mark swallowed it.
        *self.rows, last = _rows(f"{content}\n{_END}", self.delimiter)
        if last != [_END]:
            raise UsageError(
                f"{path}, row {len(self.rows) + 1}: a quotation mark is never closed. Close it, or remove it."
            )

    def cell(self, row: int, column: int | None) -> str:
        return self.rows[row][column] if column is not None and column < len(self.rows[row]) else ""


def number(cell: str) -> Decimal | None:
    """Parse a number in any country's style, or return None. A single point or comma starts decimals."""
    cell = cell.lstrip("'")
    if len(cell) > 20 or not _NUMBER.fullmatch(cell):
        return None
    separators = [sign for sign in cell if sign in ".,"]
    whole, _, fraction = (
        cell.partition(separators[-1])
        if separators and separators.count(separators[-1]) == 1
        else (cell, "", "")
    )
    return Decimal(f"{''.join(filter(str.isdecimal, whole))}.{fraction}")


def is_ambiguous(cell: str) -> bool:
    """Whether the separator in a number could mark either decimals or thousands, as in `1,000`."""
    return bool(re.fullmatch(r"'?[1-9]\d{0,2}[.,]\d{3}", cell))


def normalised(cell: str) -> str:
    """A heading in lower case with single spaces, for comparing."""
    return " ".join(cell.casefold().replace("_", " ").split())


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    for start, kind in _NOT_CSV.items():
        if data.startswith(start):
            raise UsageError(f"{path} is {kind}. Save it as CSV.")
    if len(data) > MAX_BYTES:
        raise UsageError(
            f"{path} is larger than {MAX_BYTES // 1_000_000} MB. Remove the columns that you do not need."
        )
    try:
        return data.decode(json.detect_encoding(data))  # Tab-separated exports are often UTF-16.
    except UnicodeError:
        raise UsageError(f'{path} is not UTF-8 or UTF-16 text. Save it as "CSV UTF-8".') from None


def _rows(content: str, delimiter: str) -> Iterator[list[str]]:
    for cells in csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True):
        yield [cell.strip() for cell in cells]


def _first_rows(content: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    rows = enumerate(_rows(content[:1_000_000], delimiter))
    return itertools.islice(((at, row) for at, row in rows if any(row)), _FIRST_ROWS)
