"""Writes an assignment's test cells as pytest files: one with the visible tests, and one with the hidden."""

import re
from collections.abc import Iterator

from sandtutor.authoring.importing import name_ownership
from sandtutor.authoring.importing.assignment import Assignment, NotebookTest, TestCell
from sandtutor.exercises.layout import HIDDEN


def write(assignment: Assignment, module: str) -> dict[str, str]:
    """The source of each test file, by path."""
    ownership = name_ownership.find(assignment)
    files = {}
    for hidden, name in ((False, f"test_{module}.py"), (True, f"{HIDDEN}test_{module}_hidden.py")):
        if tests := [test for test in assignment.tests if test.hidden == hidden]:
            cells = [cell for cell in assignment.cells if hidden or not cell.hidden]
            replaced = {cell.replaces for cell in cells}
            cells = [cell for cell in cells if cell.name not in replaced]
            files[name] = "\n".join(_lines(assignment, module, ownership, cells, tests)) + "\n"
    return files


def _lines(
    assignment: Assignment,
    module: str,
    ownership: name_ownership.NameOwnership,
    cells: list[TestCell],
    tests: list[NotebookTest],
) -> Iterator[str]:
    """The lines of one test file: the Notebook of notebook_tests.py, its cells, and a function per test."""
    yield f'"""Imported from a notebook for {assignment.tool}. The tests are below their cells."""\n'
    yield "import pytest"
    if any(cell.may_score for test in tests for cell in test.cells):
        yield "from gradescope_utils.autograder_utils.decorators import partial_credit"
    yield f"from notebook_tests import Notebook\n\nimport {module} as learner\n"
    yield "notebook = Notebook(\n    learner,"
    settings = {
        "learners_names": ownership.learners,
        "read_by_answers": ownership.read_by_answers,
        "tests_names": ownership.tests,
        "imports": ownership.imports,
        "definitions": ownership.definitions,
        "given": assignment.given,
        "order": assignment.order,
        "before_each": assignment.before_each,
    }
    yield from (f"    {key}={value!r}," for key, value in settings.items() if value)
    yield ")"
    for cell in cells:
        yield f"\nnotebook.add_{cell.kind}(\n    {cell.name!r},\n    {cell.place!r},"
        yield from (f"    {_literal(step)}," for step in cell.steps)
        options = {"may_score": cell.may_score, "output": cell.output, "message": cell.message}
        yield from (f"    {key}={value!r}," for key, value in options.items() if value)
        yield ")"
    taken: set[str] = set()
    for test in tests:
        function = "test_" + "_".join(re.findall(r"[A-Za-z0-9]+", test.name))
        while function in taken:
            function += "_"
        taken.add(function)
        listed = ", ".join(repr(cell.name) for cell in test.cells)
        if test.cells[0].may_score:
            yield f"\n\n@partial_credit({test.points!r})\ndef {function}(set_score=None):"
            yield f"    notebook.score({listed}, {test.points!r}, set_score)"
        else:
            yield f"\n\n@pytest.mark.points({test.points!r})\ndef {function}():\n    notebook.test({listed})"


def _literal(code: str) -> str:
    """The code as a string literal, on several lines if possible, so that a teacher can edit it."""
    code = code.strip("\n")
    if "\n" not in code or "'''" in code or not code.replace("\n", "").isprintable():
        return repr(code)
    return f"r'''\n{code}\n'''"
