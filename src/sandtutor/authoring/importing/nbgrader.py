"""Reads the teacher's version of an nbgrader notebook, as `nbgrader generate_assignment` does."""

import ast
import re
import textwrap
from typing import Any

from sandtutor.authoring.importing.assignment import (
    Assignment,
    FormatError,
    NotebookTest,
    TestCell,
    parse_test,
    points_of,
    with_source,
)
from sandtutor.notebook.reading import as_id, metadata_of

_CODE_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
_TEXT_STUB = "YOUR ANSWER HERE"
_AUTOTEST = re.compile(r"^\s*#+\s*(HASHED\s+)?AUTOTEST\b", re.MULTILINE)


def is_nbgrader(notebook: Any) -> bool:
    return any(metadata_of(cell, "nbgrader").get("grade_id") for cell in notebook.cells)


def read(notebook: Any) -> Assignment:
    """Split the notebook into a starter, a solution and tests. Raises FormatError."""
    assignment, seen = Assignment(tool="nbgrader"), set()
    for number, cell in enumerate(notebook.cells, 1):
        metadata = metadata_of(cell, "nbgrader")
        name = str(metadata.get("grade_id") or f"number {number}")
        if name in seen:
            raise FormatError(f"two cells have the id {name}. Give one another id.")
        seen.add(name)
        is_code, is_solution = cell.cell_type == "code", bool(metadata.get("solution"))
        if is_solution and "checksum" in metadata:
            raise FormatError(
                "it is a student's version, without the solutions and hidden tests. Import the notebook in "
                "nbgrader's `source` folder."
            )
        shown = _replace_regions(_replace_regions(cell.source, "HIDDEN TESTS", name), "MARK SCHEME", name)
        assignment.solution.append(with_source(cell, shown))
        assignment.starter.append(with_source(cell, _without_solution(shown, name, is_code, is_solution)))
        if is_code and metadata.get("grade_id"):
            assignment.order.append(as_id(name))
        if metadata.get("task") or (metadata.get("grade") and (is_solution or not is_code)):
            assignment.manual[name] = points_of(metadata.get("points", 0), f"the cell {name}")
        elif metadata.get("grade"):
            points = points_of(metadata.get("points"), f"the cell {name}")
            _add_test(assignment, name, cell.source, shown, points)
        elif is_code and metadata.get("locked") and not is_solution:
            assignment.given[as_id(name)] = shown
    return assignment


def _replace_regions(source: str, region: str, name: str, stub: str = "") -> str:
    """The text with `stub` in place of each part between `BEGIN region` and `END region`."""
    lines, is_inside = [], False
    for line in source.split("\n"):
        if f"BEGIN {region}" in line:
            if is_inside:
                break
            is_inside = True
            lines += textwrap.indent(stub, line.removesuffix(line.lstrip())).splitlines()
        elif f"END {region}" in line:
            is_inside = False
        elif not is_inside:
            lines.append(line)
    if is_inside:
        raise FormatError(f"in the cell {name}, BEGIN {region} has no END {region}. Add it.")
    return "\n".join(lines)


def _without_solution(source: str, name: str, is_code: bool, is_solution: bool) -> str:
    """A cell as the learner gets it, with nbgrader's placeholder in place of the answer."""
    stub = _CODE_STUB if is_code else _TEXT_STUB
    if "BEGIN SOLUTION" not in source:
        return stub if is_solution else source
    if not is_solution:
        raise FormatError(f"the cell {name} has a solution in it. Mark it as an answer cell.")
    return _replace_regions(source, "SOLUTION", name, stub)


def _add_test(assignment: Assignment, name: str, whole: str, shown: str, points: float) -> None:
    """Add the tests of one cell, whose source is `whole`, or `shown` without its hidden part.

    The whole cell has the points. If a part of it is hidden, the rest is also a visible test worth 0.
    """
    if _AUTOTEST.search(whole):
        raise FormatError(
            f"the cell {name} has AUTOTEST lines, from which nbgrader makes the tests. Run `nbgrader "
            "generate_assignment --source_with_tests`, and import the notebook that it writes."
        )
    whole = "\n".join(line for line in whole.split("\n") if not re.search("(BEGIN|END) HIDDEN TESTS", line))
    try:
        visible = parse_test(shown, name).body
    except FormatError:
        visible = []  # For example, the hidden part is a loop's body. The whole cell is checked below.
    # The learner's later cells may count on what the visible part imports.
    imports = (node for node in visible if isinstance(node, ast.Import | ast.ImportFrom))
    assignment.given[as_id(name)] = "\n".join(map(ast.unparse, imports))
    tests = [NotebookTest(name, (_test_cell(name, name, whole),), points)]
    if whole != shown:
        cell = _test_cell(f"{name} in full", name, whole, hidden=True)
        tests = [NotebookTest(name, (cell,), points)]
        if any(not isinstance(getattr(node, "value", None), ast.Constant) for node in visible):
            tests.insert(0, NotebookTest(name, (_test_cell(name, name, shown, is_visible_part=True),), 0))
    assignment.tests += tests
    assignment.cells += [test.cells[0] for test in tests]


def _test_cell(
    title: str, name: str, source: str, *, hidden: bool = False, is_visible_part: bool = False
) -> TestCell:
    """Make a TestCell. If its last expression may be a score, that becomes a step of its own."""
    source = _with_assert_equal(source, parse_test(source, name))
    body, steps = parse_test(source, name).body, [source]
    # A number as the cell's last value is its score, unless a semicolon hides it.
    last = body[-1] if body and not is_visible_part and not source.rstrip().endswith(";") else None
    if isinstance(last, ast.Expr) and not _is_never_a_score(last.value):
        steps = [source.encode()[: _offset(source, last.lineno, last.col_offset)].decode(), ast.unparse(last)]
    return TestCell(
        name=title,
        place=as_id(name),
        kind="statements",
        steps=tuple(steps),
        hidden=hidden,
        replaces=name * hidden,
        may_score=len(steps) > 1,
    )


def _is_never_a_score(value: ast.expr) -> bool:
    if isinstance(value, ast.Call):
        return ast.unparse(value.func).rpartition(".")[2].startswith(("assert", "print"))
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def _with_assert_equal(source: str, tree: ast.Module) -> str:
    """Write `assert a == b` as `assertEqual(a, b)`, whose failure can show the learner both values."""
    data = source.encode()
    asserts = [node for node in ast.walk(tree) if isinstance(node, ast.Assert) and not node.msg]
    for node in sorted(asserts, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        match node.test:
            case ast.Compare(left, [ast.Eq()], [right]):
                call = ast.unparse(ast.Call(ast.Name("assertEqual"), [left, right], []))
                start = _offset(source, node.lineno, node.col_offset)
                end = _offset(source, node.end_lineno or 0, node.end_col_offset or 0)
                data = data[:start] + call.encode() + data[end:]
    return data.decode()


def _offset(source: str, line: int, column: int) -> int:
    """The position of an AST node in the UTF-8 source. Python counts its columns in bytes too."""
    return sum(len(one) + 1 for one in source.encode().split(b"\n")[: line - 1]) + column
