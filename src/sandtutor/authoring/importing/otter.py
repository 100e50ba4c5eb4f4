"""Reads the teacher's version of an Otter notebook, as `otter assign` does."""

import ast
import re
from pathlib import Path
from typing import Any

import yaml
from msgspec.structs import replace

from sandtutor import text
from sandtutor.authoring.importing import otter_cells
from sandtutor.authoring.importing.assignment import (
    Assignment,
    FormatError,
    NotebookTest,
    TestCell,
    parse_test,
    points_of,
    with_source,
)
from sandtutor.authoring.importing.data_files import read_beside
from sandtutor.notebook.reading import as_id, metadata_of

_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.IGNORECASE)
_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.IGNORECASE)
_TEST_CONFIG = re.compile(
    r'(?:.\s*=\s*)?"{1,3}\s*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^"{1,3};?\s*#\s*END\s*TEST\s*CONFIG[^\n]*',
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_OLD_FORMAT = re.compile(r"^```\s*\nBEGIN QUESTION", re.MULTILINE)
_Settings = dict[str, Any]


def is_otter(notebook: Any) -> bool:
    """Whether the notebook has Otter's blocks. Raises FormatError for the format before Otter 4."""
    if any(cell.cell_type == "markdown" and _OLD_FORMAT.search(cell.source) for cell in notebook.cells):
        raise FormatError(
            "it has the format of Otter before version 4. Convert it with that version's "
            "`python -m otter.assign.v0.convert`, and import the result."
        )
    return any(map(_boundary, otter_cells.unfenced(notebook.cells)))


def _boundary(cell: Any) -> tuple[str, str] | None:
    """For a cell such as `# BEGIN QUESTION`, its two words in lower case. None for any other cell."""
    found = _BOUNDARY.match(cell.source) if cell.cell_type == "raw" else None
    return (found[1].lower(), found[2].lower()) if found else None


def read(notebook: Any, folder: Path) -> Assignment:
    """Split the notebook into a starter, a solution and tests. Raises FormatError."""
    cells = [cell for cell in otter_cells.unfenced(notebook.cells) if not _IGNORED_CELL.match(cell.source)]
    settings: _Settings = {}
    for cell in [cell for cell in cells if cell.cell_type == "raw" and _CONFIG.match(cell.source)]:
        cells.remove(cell)
        own = _parse_settings(cell.source, "the assignment")
        if name := own.get("config_file"):
            settings |= _parse_settings(text.from_utf8(read_beside(folder, str(name)), str(name)), str(name))
        settings |= own
    reader = _OtterReader(settings)
    for cell in cells:
        reader.add(cell)
    return reader.finish()


def _parse_settings(source: str, where: str) -> _Settings:
    try:
        found = yaml.safe_load(source) or {}
    except (yaml.YAMLError, RecursionError, ValueError):
        found = None
    if not isinstance(found, dict):
        raise FormatError(f"the settings of {where} are not YAML with `key: value` lines. Correct them.")
    return found


def _table(settings: _Settings, key: str) -> _Settings:
    """The nested settings under `key`, or none."""
    return found if isinstance(found := settings.get(key), dict) else {}


def _names(settings: _Settings, key: str) -> list[str]:
    """The file names under `key`, which may be one name or a list."""
    found = settings.get(key) or []
    return [str(name) for name in (found if isinstance(found, list) else [found])]


class _OtterReader:
    """Builds an Assignment from the cells, one at a time. `_blocks` are the open blocks, outermost first."""

    def __init__(self, settings: _Settings) -> None:
        self._settings = settings
        self._assignment = Assignment(
            tool="Otter",
            named_files=_names(settings, "files"),
            test_files=_names(settings, "autograder_files"),
            learners_files=_names(settings, "student_files"),
        )
        self._blocks: list[str] = []
        self._question: _Settings = {}
        self._seen: set[str] = set()
        self._cases: list[tuple[TestCell, float | None]] = []

    def add(self, cell: Any) -> None:
        if boundary := _boundary(cell):
            self._handle_boundary(*boundary, cell.source)
        elif self._blocks[-1:] == ["tests"]:
            self._add_case(cell)
        else:
            self._add_to_notebooks(with_source(cell, otter_cells.without_ignored(cell.source)))

    def _handle_boundary(self, side: str, block: str, source: str) -> None:
        """Open or close a block. `side` is "begin" or "end"."""
        begins = self._blocks == ([] if block == "question" else ["question"])
        if not (begins if side == "begin" else self._blocks[-1:] == [block]):
            after = f"after the start of {self._name}" if self._question else "before the first question"
            raise FormatError(f"# {side.upper()} {block.upper()} is out of place, {after}. Pair the blocks.")
        if side == "end":
            self._blocks.pop()
        else:
            self._blocks.append(block)
        if block == "question" and side == "begin":
            self._question, self._cases = _parse_settings(source, "a question"), []
            if self._question.get("name") is None or self._name in self._seen:
                raise FormatError("each question needs a `name:` of its own. Add or change one.")
            self._seen.add(self._name)
        elif block == "question":
            self._end_question()

    @property
    def _name(self) -> str:
        return str(self._question["name"])

    def _add_to_notebooks(self, cell: Any) -> None:
        """Add a cell to the solution, and to the starter without its answers."""
        assignment, is_solution = self._assignment, self._blocks[-1:] == ["solution"]
        assignment.solution.append(cell)
        tags = cell.metadata.get("tags")
        if cell.cell_type == "code":
            strips = is_solution or self._settings.get("strip_solutions_from_all_cells")
            source = otter_cells.without_solutions(cell.source) if strips else cell.source
            seed = _table(self._settings, "seed")
            if variable := seed.get("variable"):
                setting = re.compile(rf"^([ \t]*{re.escape(str(variable))})[ \t]*=(?!=).*", re.MULTILINE)
                source = setting.sub(lambda found: f"{found[1]} = {seed.get('student_value')}", source)
            assignment.starter.append(with_source(cell, source))
        elif not is_solution or (isinstance(tags, list) and "otter_include" in tags):
            assignment.starter.append(with_source(cell, cell.source))
        elif self._question.get("manual"):
            assignment.starter.append(otter_cells.new_cell("markdown", "_Write your answer here._"))

    def _add_case(self, cell: Any) -> None:
        """Add a cell of a TESTS block to the current question."""
        name = f"{self._name} - {len(self._cases) + 1}"
        if cell.cell_type != "code":
            raise FormatError(f"the tests of {self._name} have a cell that is not code. Move it out.")
        config = _TEST_CONFIG.match(cell.source)
        settings = _parse_settings(config[1], f"the test {name}") if config else {}
        body = parse_test(cell.source[config.end() if config else 0 :], name).body
        is_marked = re.match(r"[ \t]*#.*\bhidden\b", cell.source, re.IGNORECASE)
        case = TestCell(
            name=name,
            place=as_id(self._name),
            kind="doctest",
            steps=tuple(map(ast.unparse, body)),
            hidden=bool(settings.get("hidden", is_marked)),
            output=_output_of(cell),
            message=str(settings.get("failure_message") or ""),
        )
        was_never_run = not case.output and cell.get("execution_count") is None
        if _table(self._settings, "tests").get("ok_format") is False:
            if not body or len(body) > 2 or not isinstance(body[0], ast.FunctionDef):
                raise FormatError(f"the test {name} must be one function and a call to it. Correct it.")
            case = replace(case, kind="function", steps=case.steps[:1], output="")
        elif was_never_run and body and isinstance(body[-1], ast.Expr):
            self._assignment.warnings.append(
                f"The test {name} has no saved output, so it expects none. If it should have some, run the "
                "notebook, save it, and import it again."
            )
        points = settings.get("points")
        self._cases.append((case, None if points is None else points_of(points, f"the test {name}")))

    def _end_question(self) -> None:
        """Share out the question's points, and turn its test cells into tests."""
        assignment, name, cells = self._assignment, self._name, [cell for cell, _ in self._cases]
        if not cells:
            if self._question.get("manual"):
                assignment.manual[name] = points_of(self._question.get("points", 1), name)
            return
        for notebook in (assignment.starter, assignment.solution):
            for last in notebook[-1:]:  # Otter's own way to say where a question is checked.
                tests = [*metadata_of(last, "otter").get("tests", ()), name]
                last.metadata["otter"] = {"tests": tests}
        points = _share_points(name, self._question.get("points"), [own for _, own in self._cases])
        assignment.cells += cells
        if not self._question.get("all_or_nothing"):
            assignment.tests += [
                NotebookTest(cell.name, (cell,), own) for cell, own in zip(cells, points, strict=True)
            ]
            return
        whole = NotebookTest(name, tuple(cells), sum(points))
        assignment.tests += [
            NotebookTest(cell.name, (cell,), 0) for cell in cells if whole.hidden and not cell.hidden
        ]
        assignment.tests.append(whole)

    def finish(self) -> Assignment:
        """Apply the assignment's random seed, and return the Assignment."""
        assignment = self._assignment
        if self._blocks:
            raise FormatError(f"{self._name} has no # END {self._blocks[-1].upper()}. Add it.")
        seed, generate = _table(self._settings, "seed"), _table(self._settings, "generate")
        variable = seed.get("variable") or generate.get("seed_variable")
        value = seed.get("autograder_value", generate.get("seed"))
        if type(value) is int and variable and str(variable).isidentifier():
            assignment.before_each = f"{variable} = {value}"
        elif type(value) is int:
            uses_numpy = any(re.search("numpy|pandas", cell.source) for cell in assignment.solution)
            modules = ["random", "numpy.random"][: 1 + uses_numpy]
            assignment.before_each = "\n".join(
                f"__import__({one!r}, fromlist='_').seed({value})" for one in modules
            )
        if self._settings.get("plugins") or generate.get("plugins"):
            assignment.warnings.append(
                "Otter's plugins are not imported, so nothing that they do to a score is."
            )
        return assignment


def _output_of(cell: Any) -> str:
    """The output that is saved in a test cell from the teacher's run, which the test then expects."""
    try:
        return "".join(
            one.get("text", "") + one.get("data", {}).get("text/plain", "") for one in cell.outputs
        )
    except (AttributeError, TypeError):
        raise FormatError("a test cell's saved output is damaged. Run the notebook, and save it.") from None


def _share_points(name: str, total: Any, own: list[float | None]) -> list[float]:
    """The points of each test, from the question's `total` and the tests' `own`.

    Tests without points share what is left of the total, or share one point if no points are given at all.
    """
    if isinstance(total, list):
        if len(total) != len(own):
            raise FormatError(f"{name} lists {len(total)} points for {len(own)} tests. Give one for each.")
        own, total = [None if one is None else points_of(one, name) for one in total], None
    elif isinstance(total, dict):
        total = points_of(total.get("each", 1), name) * len(own)
    given = sum(filter(None, own))
    rest = points_of(total, name) - given if total is not None else float(not given)
    if rest < -1e-9:
        raise FormatError(f"the tests of {name} have more points than the question. Correct either.")
    return [max(rest, 0) / own.count(None) if one is None else one for one in own]
