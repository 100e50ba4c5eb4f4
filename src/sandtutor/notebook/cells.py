"""Splits a notebook's script into code cells: a script of ours, or one that another tool exported."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from sandtutor.lazy_regex import lazy_regex

_OUR_START = "# %% [code cell "
_OUR_MARKER = lazy_regex(r"# %% \[code cell \d{1,9}\]((?: \S+)*)")
_EXPORT_MARKER = lazy_regex(r"# In\[[ \d*]{0,9}\]:? *|# ?%%(?: .*)?")
_EXPORT = lazy_regex(
    r"""
    \A\s{0,99}\#\ ?%%(?:\ .*)?$                      # ours, VS Code, and jupytext's percent format
    | \A(?:\#.*\n){0,3}\#\ ---\n(?:\#.*\n){0,20}?\#\ jupyter:$     # jupytext's header
    | ^\#\ In\[[\ \d*]{0,9}\]:?\ *$                  # nbconvert
    | ^Automatically\ generated\ by\ Colab
    | ^get_ipython\(\)\.
    """,
    re.MULTILINE | re.VERBOSE,
)
_EXPORT_KEYWORDS = ("%%", "# jupyter:", "# In[", "by Colab", "get_ipython")
_COLAB_COMMENT = "# Commented out IPython magic to ensure Python compatibility."
_COMMENTED_CELL_MAGIC = lazy_regex(r"# %%[a-z]")
_COMMENTED_TIME = lazy_regex(r"(\s*)# ((?:[\w, ]{1,99}= *)?%time .*)")
_WRITES = lazy_regex(r"%%(?:writefile|file) +(-a +|--append +)?(.*)\n?")


class CodeCell(NamedTuple):
    """One code cell. `line` is where `text` starts in the script, and `ids` are from a grading tool."""

    line: int
    text: str
    ids: tuple[str, ...] = ()

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")


def is_notebook(source: str) -> bool:
    """Whether a Python file is a notebook's script: one of ours, or an export from another tool."""
    return any(word in source for word in _EXPORT_KEYWORDS) and bool(_EXPORT.search(source))


def is_from_ipynb(source: str) -> bool:
    """Whether we made the script from an .ipynb file, whose author sees cells and not our line numbers."""
    return source.startswith(_OUR_START)


def has_marks(source: str) -> bool:
    """Whether comments show where each cell starts. Colab's export and jupytext's light format have none."""
    return any(map(_EXPORT_MARKER.fullmatch, source.split("\n")))


def join(cells: Iterable[tuple[str, list[str]]]) -> str:
    """Make the script from each code cell's text and ids. An empty cell with no id is left out."""
    kept = [(text, ids) for text, ids in cells if text.strip() or ids]
    parts = []
    for number, (text, ids) in enumerate(kept, 1):
        # A space at the end keeps a pasted marker from starting a cell.
        lines = (line + " " * bool(_OUR_MARKER.fullmatch(line)) for line in text.rstrip("\n").split("\n"))
        parts.append("\n".join([" ".join([f"{_OUR_START}{number}]", *ids]), *lines, ""]))
    return "\n".join(parts)


@functools.lru_cache(4)  # A check asks again for each of its tests.
def split(source: str) -> tuple[CodeCell, ...]:
    """The code cells of a script, without empty ones that have no id."""
    lines = source.split("\n")
    if is_from_ipynb(source):
        markers = {
            at: found[1].split() for at, line in enumerate(lines) if (found := _OUR_MARKER.fullmatch(line))
        }
    else:
        markers = {at: [] for at, line in enumerate(lines) if _EXPORT_MARKER.fullmatch(line)}
        markers |= {at: [] for at in _restore_magics(lines)}
    starts = sorted({-1, *markers})
    cells = (
        CodeCell(start + 2, "\n".join(lines[start + 1 : end]).rstrip("\n"), tuple(markers.get(start, ())))
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)
    )
    return tuple(cell for cell in cells if cell.text.strip() or cell.ids)


def _restore_magics(lines: list[str]) -> list[int]:
    """Undo the comments that exporters put before magics that hold code. Returns the lines that end a cell.

    Colab comments out the whole of a cell that starts with a magic.
    """
    ends, in_colab_cell = [], False
    for at, line in enumerate(lines):
        before = lines[at - 1] if at else ""
        if in_colab_cell and line.startswith("#"):
            lines[at] = line[2:]
        elif in_colab_cell:
            in_colab_cell = False
            ends += [at] * (not line.strip())
        elif _COMMENTED_CELL_MAGIC.match(line) and before == _COLAB_COMMENT:
            lines[at], in_colab_cell = line[2:], True
            ends.append(at - 1)
        elif _COMMENTED_CELL_MAGIC.match(line) and _EXPORT_MARKER.fullmatch(before):
            lines[at] = line[2:]
        elif timed := _COMMENTED_TIME.fullmatch(line):
            lines[at] = timed[1] + timed[2]
    return ends


def locate(source: str, line: int) -> tuple[int, CodeCell] | None:
    """The cell that holds this line of the script, with its number."""
    numbered = enumerate(split(source), 1)
    return next(((number, cell) for number, cell in numbered if cell.line <= line <= cell.last_line), None)


def written_files(source: str) -> dict[str, str]:
    """What the `%%writefile` cells write, by each file's name without its folder."""
    written: dict[str, str] = {}
    for cell in split(source):
        if magic := _WRITES.match(text := cell.text.lstrip()):
            name = re.split(r"[/\\]", magic[2].strip().strip("'\""))[-1]
            written[name] = (written.get(name, "") if magic[1] else "") + text[magic.end() :] + "\n"
    return written
