"""Converts a notebook's code to plain Python, for everything that reads it without running it."""

from __future__ import annotations

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from .compiler import CellOrigin, parse
from .shell import RUN_CODE, Shell

_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?")
_MAX_OPTION_WORDS = 8
_MAX_NESTING = 20


class SourceCell(NamedTuple):
    """A code cell as the host sends it: its first line in the script, its text, and its grading ids."""

    line: int
    text: str
    ids: tuple[str, ...]


class PlainSource:
    """One notebook as plain Python.

    In `text`, each line is where it is in the script, with magics as calls and a cell that does not parse as
    comments. `is_whole` says that `text` has all the code that the notebook runs. `tree` also has the code
    inside magics, for the static checks. `written` has the tree of each Python file that a cell writes, and
    `origins` maps such a file's text to its place in the notebook.
    """

    def __init__(self, shell: Shell, path: str, script: str, cells: list[SourceCell]) -> None:
        self.tree = ast.Module([], [])
        self.written: list[ast.Module] = []
        self.origins: dict[str, CellOrigin] = {}
        self.is_whole = True
        self._shell = shell
        lines = script.split("\n")
        with warnings.catch_warnings(action="ignore"):  # Running the cell shows them.
            for cell in cells:
                plain = self._add(cell.text, CellOrigin(path, cell.line), 0)
                lines[cell.line - 1 : cell.line - 1 + len(plain)] = plain
        self.text = "\n".join(lines)

    def _add(self, cell: str, origin: CellOrigin, depth: int) -> list[str]:
        """Add a cell's code to the tree, and return as many lines of plain Python as it has."""
        if depth > _MAX_NESTING:
            raise RecursionError
        lines = cell.split("\n")
        blank = cell.count("\n", 0, len(cell) - len(cell.lstrip()))
        commented = [f"# {line}" if line.strip() else line for line in lines]
        if magic := _CELL_MAGIC.match(cell):
            body = self._add_magic(magic[1], magic[2], cell[magic.end() :], origin.below(blank), depth)
            return (commented[: blank + 1] + body)[: len(lines)] if body else commented
        python, tree = self._parse(cell, origin.of_code(cell))
        if not tree:
            self.is_whole = False
            return commented
        self.tree.body += tree.body
        for line, name, argument, body_text in list(_magic_calls(tree)):
            self._add_magic(name, argument, body_text, CellOrigin(origin.path, line, pinned=True), depth)
        return (lines[:blank] + python.split("\n") + [""] * len(lines))[: len(lines)]

    def _parse(self, cell: str, origin: CellOrigin) -> tuple[str, ast.Module | None]:
        """A cell's plain Python and its tree, which is None if it does not parse.

        It is first read without bare magics such as `ls`, since a variable of the learner's may have that
        name.
        """
        for bare_magics in (False, True):
            try:
                python = self._shell.to_python(cell, bare_magics=bare_magics)
                return python, parse(python, origin)
            except (MemoryError, RecursionError):
                raise
            except Exception:  # IPython reports any error of its transformers as the cell's.
                continue
        return "", None

    def _add_magic(self, name: str, argument: str, body: str, origin: CellOrigin, depth: int) -> list[str]:
        """Add the code inside a magic to the trees. Returns the body's lines, if they are Python."""
        if name in ("writefile", "file") and ".py" in argument:
            self.origins[body.rstrip()] = origin.below(1)
            with contextlib.suppress(SyntaxError, ValueError):
                self.written.append(parse(body, origin.below(1)))
                return body.split("\n")
        if name not in RUN_CODE:
            return []
        self.is_whole &= not origin.pinned
        words = argument.strip().split(" ")
        pinned = origin._replace(pinned=True)
        for start in range(min(len(words), _MAX_OPTION_WORDS)):  # Its options come first.
            if self._parse(code := " ".join(words[start:]), pinned)[1]:
                self._add(code, pinned, depth + 1)
                break
        return self._add(body, origin.below(1), depth + 1) if body else []


def _magic_calls(tree: ast.Module) -> Iterator[tuple[int, str, str, str]]:
    """The line, name, argument and body of each magic, in the form that IPython and nbconvert write."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            match node.func.attr, [getattr(argument, "value", None) for argument in node.args]:
                case "run_cell_magic", [str(name), str(argument), str(body)]:
                    yield node.lineno, name, argument, body
                case "run_line_magic", [str(name), str(argument)]:
                    yield node.lineno, name, argument, ""
                case "magic", [str(call)]:
                    yield node.lineno, *call.lstrip("%").partition(" ")[::2], ""
