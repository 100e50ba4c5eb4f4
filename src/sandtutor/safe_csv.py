"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Literal

# A spreadsheet that expects semicolons starts a new cell after each, whatever our quotes say.
_FORMULA = re.compile('(^|;)(?=[ "]{0,50}[=+@\uff1d\uff0b\uff0d\uff20-])')


def csv_of(lines: Iterable[Sequence[str]], quoting: Literal[0, 1] = csv.QUOTE_MINIMAL) -> bytes:
    """Encode rows as CSV in UTF-8.

    Excel needs a byte order mark to read accents, and many scripts fail on one, so ASCII text gets none.
    """
    sheet = io.StringIO()
    csv.writer(sheet, quoting=quoting).writerows(map(_escape_formula, cells) for cells in lines)
    content = sheet.getvalue()
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def _escape_formula(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula. A lone dash is safe."""
    return cell if cell == "-" else _FORMULA.sub(r"\1'", cell)
