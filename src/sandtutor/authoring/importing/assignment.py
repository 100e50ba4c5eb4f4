"""What a teacher's notebook holds, whichever tool it was written for."""

import ast
import copy
import warnings
from typing import Any, Literal

from msgspec import Struct


class FormatError(Exception):
    """The notebook breaks its tool's rules, or uses what cannot be imported. The message says what to do."""


class TestCell(Struct, frozen=True, kw_only=True):
    """The code of one test cell. It runs once the learner's notebook has run through the id `place`.

    nbgrader's `statements` work on the notebook's own names, and their last step is an expression if they
    `may_score`. Otter's work on a copy: a `doctest` must print `output`, and a `function` is called with the
    names that it asks for. A cell that `replaces` another is that cell with its hidden part put back.
    """

    name: str
    place: str
    kind: Literal["statements", "doctest", "function"]
    steps: tuple[str, ...]
    hidden: bool = False
    replaces: str = ""
    may_score: bool = False
    output: str = ""
    message: str = ""


class NotebookTest(Struct, frozen=True):
    """It earns its points if all of its cells pass."""

    name: str
    cells: tuple[TestCell, ...]
    points: float

    @property
    def hidden(self) -> bool:
        return any(cell.hidden for cell in self.cells)


class Assignment(Struct, kw_only=True):
    """`starter` and `solution` are the cells of two notebooks, and `cells` the test cells, in order.

    `given` has the text that runs in place of a learner's cell, by its id. `order` has the ids of all code
    cells. `manual` has the points of each part that is graded by hand. `named_files` is None if the tool
    hands out every file beside the notebook.
    """

    tool: str
    starter: list[Any] = []
    solution: list[Any] = []
    cells: list[TestCell] = []
    tests: list[NotebookTest] = []
    given: dict[str, str] = {}
    order: list[str] = []
    before_each: str = ""
    manual: dict[str, float] = {}
    named_files: list[str] | None = None
    test_files: list[str] = []
    learners_files: list[str] = []
    warnings: list[str] = []


def with_source(cell: Any, source: str) -> Any:
    changed = copy.deepcopy(cell)
    changed.source = source
    return changed


def parse_test(source: str, name: str) -> ast.Module:
    """A test cell runs outside IPython, so it must be plain Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, name, "exec", dont_inherit=True)
            return ast.parse(source)
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        raise FormatError(
            f"the test cell {name} is not plain Python ({getattr(error, 'msg', 'it is too complex')}). Tests "
            "run outside IPython: take out magics, ! lines and top-level await."
        ) from None


def points_of(value: object, where: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1e6:
        raise FormatError(f"the points of {where} must be a number from 0 to a million. Correct them.")
    return value
