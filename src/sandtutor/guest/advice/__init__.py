"""Reads the learner's source for advice, in a cell that runs none of it. `tutor/advice.toml` has the words.

    source       one file, with what is sure about the values of its expressions
    conditions   rules for conditions that cannot mean what they say
    mistakes     rules for other sure mistakes
    notes        rules for code that works, but is clumsy

A rule takes the file and a node, and yields remarks. In doubt it yields nothing.
"""

from __future__ import annotations

import _ast as ast
import warnings

from . import conditions, mistakes, notes
from .source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..program import GuestProgram

_RULES = (*conditions.RULES, *mistakes.RULES, *notes.RULES)
_MAX_OF_A_KIND = 5
_MAX_LINES = 20
_MAX_QUOTED = 200
_MAGICS_WITH_CODE = ("%time", "%run", "%load", "%store", "%prun")

RemarkRow = tuple[str, str, list[int], str, str]  # The fields of `execution.reports.Remark`.


def serve(guest: GuestProgram, job: dict[str, Any]) -> None:
    """The role that reads a submission, and sends its remarks."""
    try:
        rows = find(job["code"], job["entry"], job["cells"], is_check=job["is_check"])
    except (MemoryError, RecursionError):
        rows = []
    guest.channel.send("Advised", remarks=rows)


def find(
    code: dict[str, str], entry: str, cells: dict[str, list[tuple[int, str]]], *, is_check: bool
) -> list[RemarkRow]:
    """The remarks on each file that is in use. `cells` has the first line and text of notebooks' cells.

    A run uses the entry point and what that imports. Tests may import any file.
    """
    by_kind: dict[str, list[RemarkRow]] = {}
    files = sorted(code, key=lambda file: file != entry) if is_check else [entry]
    for file in files:
        text, is_whole = _python_of(cells[file]) if file in cells else (code[file], True)
        if not (root := _parse(text)):
            continue
        stands_alone = not is_check and len(code) == 1 and file not in cells
        source = Source(file, root, text, is_whole, is_notebook=file in cells, stands_alone=stands_alone)
        files += [other for other in code if other not in files and _module_of(other) in source.imported]
        for node in source.nodes:
            for found in (
                found for kinds, rule in _RULES if isinstance(node, kinds) for found in rule(source, node)
            ):
                lines = [*dict.fromkeys(one.lineno for one in (found.node, *found.related))][:_MAX_LINES]
                part, other = (source.quoted(one)[:_MAX_QUOTED] for one in (found.part, found.other))
                by_kind.setdefault(found.key, []).append((found.key, file, lines, part, other))
    rows = [row for of_kind in by_kind.values() for row in of_kind[:_MAX_OF_A_KIND]]
    return sorted(rows, key=lambda row: (files.index(row[1]), row[2][0]))


def _module_of(file: str) -> str:
    return file.removesuffix("/__init__.py").removesuffix(".py").rpartition("/")[2]


def _parse(text: str) -> ast.AST | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            root: ast.AST = compile(text, "<advice>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    except (SyntaxError, ValueError):
        return None
    return root


def _python_of(cells: list[tuple[int, str]]) -> tuple[str, bool]:
    """A notebook's Python, with each line where it is in the script, and whether that is all of its code."""
    lines: list[str] = []
    is_whole = True
    for first, text in cells:
        own = text.split("\n")
        if not _parse(text):
            is_whole &= not any(magic in text for magic in _MAGICS_WITH_CODE)
            own = [_without_magic(line) for line in own]
            if text.lstrip().startswith("%%") or not _parse("\n".join(own)):
                own, is_whole = [], False
        lines += [""] * (first - 1 - len(lines)) + own
    return "\n".join(lines), is_whole


def _without_magic(line: str) -> str:
    """Replace a magic or a shell command with a call that quotes it, as IPython does."""
    code = line.lstrip()
    return f"{line.removesuffix(code)}get_ipython({code!r})" if code.startswith(("%", "!")) else line
