"""The contents of a teacher's notebook, in one form for nbgrader and Otter."""

import ast
import copy
import warnings
from typing import Any, Literal

from msgspec import Struct


class FormatError(Exception):
    """The notebook is invalid or cannot be imported. The message follows its path, and says what to do."""


class TestCell(Struct, frozen=True, kw_only=True):
    """One test cell. It runs after the learner's notebook has run through the cell whose id is `place`.

    `steps` is its code, and `kind` says how that runs:

      statements   nbgrader's, on the notebook's own variables. If `may_score`, the last step gives the score
      doctest      Otter's, on a copy of the variables. It must print `output`
      function     Otter's, called with the variables that its parameters name

    A cell that `replaces` another is that cell with its hidden part included.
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
    """One test of the exercise. It earns its points if all of its cells pass."""

    name: str
    cells: tuple[TestCell, ...]
    points: float

    @property
    def hidden(self) -> bool:
        return any(cell.hidden for cell in self.cells)


class Assignment(Struct, kw_only=True):
    """A teacher's notebook, split into the learners' version, the solution and the tests."""

    tool: str
    starter: list[Any] = []  # The cells of the learners' notebook.
    solution: list[Any] = []  # The cells of the teacher's, without hidden tests.
    cells: list[TestCell] = []  # The test cells, in order.
    tests: list[NotebookTest] = []
    given: dict[str, str] = {}  # By cell id, the code that runs in place of the learner's copy of that cell.
    order: list[str] = []  # The ids of the code cells.
    before_each: str = ""  # Code that sets the random seed before each cell.
    manual: dict[str, float] = {}  # The points of each part that is graded by hand.
    named_files: list[str] | None = None  # The files to hand out. None if the tool hands out all of them.
    test_files: list[str] = []  # Files for the tests alone.
    learners_files: list[str] = []  # Other files that the learner writes.
    warnings: list[str] = []

    @property
    def teachers_code(self) -> list[str]:
        """The source of the solution's code cells and of the tests."""
        answers = [cell.source for cell in self.solution if cell.cell_type == "code"]
        return answers + [step for cell in self.cells for step in cell.steps]


def with_source(cell: Any, source: str) -> Any:
    """A copy of a notebook's cell with other source."""
    changed = copy.deepcopy(cell)
    changed.source = source
    return changed


def parse_test(source: str, name: str) -> ast.Module:
    """Parse a test cell. It will run outside IPython, so anything but plain Python is a FormatError."""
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
    """Validate a number of points. `where` names their owner in the error."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1e6:
        raise FormatError(f"the points of {where} must be a number from 0 to a million. Correct them.")
    return value
