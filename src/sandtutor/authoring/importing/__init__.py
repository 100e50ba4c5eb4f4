"""`exercise import`: makes an exercise from a teacher's nbgrader or Otter notebook, without running it.

`import_notebook` below is the entry point. In this package, "cell" means a notebook's cell.

    nbgrader.py, otter.py   read a notebook into an Assignment; otter_cells.py handles Otter's markup
    assignment.py           that Assignment, which is the same for both tools
    data_files.py           finds the files beside the notebook that the exercise needs
    attachments.py          turns pasted pictures into files
    name_ownership.py       decides which names a test may take from the learner's notebook
    test_files.py           writes the test cells as pytest files
    notebook_tests.py       is copied into the exercise, where it runs those cells
"""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import nbformat

from sandtutor import text
from sandtutor.authoring import scaffold
from sandtutor.authoring.importing import attachments, data_files, nbgrader, otter, test_files
from sandtutor.authoring.importing.assignment import Assignment, FormatError
from sandtutor.authoring.importing.name_ownership import imported_modules
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise, layout, manifest
from sandtutor.exercises.task.comments import without_comments
from sandtutor.guest.notebook import STEPPER
from sandtutor.notebook import reading

_PRELUDE = "notebook_prelude.py"
_PRELUDE_TEXT = f"{STEPPER} = None  # With this name set, the notebook runs only as far as each test asks.\n"
_RUNTIME = "notebook_tests.py"
_ALWAYS_AVAILABLE = {*sys.stdlib_module_names, "IPython", "google", "ipywidgets", "otter", "pytest"}


class ImportedExercise(NamedTuple):
    """What was imported. `notebook` is the file name of the learners' version in the new folder."""

    assignment: Assignment
    notebook: str


def import_notebook(path: Path, out: Path) -> ImportedExercise:
    """Write the exercise to `out`, which must be new or empty."""
    scaffold.check_is_free(out)
    try:
        with path.open("rb") as file:
            notebook = reading.read(str(path), file.read(reading.MAX_NOTEBOOK_BYTES + 1))
        assignment = _read_assignment(notebook, path.parent)
        module = scaffold.module_name(path.stem)
        files = _exercise_files(assignment, module, path)
    except FormatError as error:
        raise UsageError(f"{path}: {error}") from None
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None
    scaffold.write_folder(out, files)
    return ImportedExercise(assignment, f"{module}.ipynb")


def _read_assignment(notebook: Any, folder: Path) -> Assignment:
    if otter.is_otter(notebook):
        assignment = otter.read(notebook, folder)
    elif nbgrader.is_nbgrader(notebook):
        assignment = nbgrader.read(notebook)
    else:
        raise FormatError(
            "it has no nbgrader cells and no Otter questions. Import the teacher's version, with its "
            "solutions: the one in nbgrader's `source` folder, or the one that `otter assign` reads."
        )
    if not assignment.tests:
        raise FormatError(
            "it has no test cells, so all of it is graded by hand and there is nothing to import."
        )
    return assignment


def _exercise_files(assignment: Assignment, module: str, path: Path) -> dict[str, str | bytes]:
    """Every file of the exercise, by path."""
    for cell in assignment.starter:  # Learners get this notebook as well as the task.
        cell.source = without_comments(cell.source) if cell.cell_type == "markdown" else cell.source
    task, pictures = attachments.task_and_pictures(assignment.starter)
    files: dict[str, str | bytes] = {
        manifest.TASK: task,
        **pictures,
        f"{module}.ipynb": _notebook_json(assignment.starter),
        f"{layout.SOLUTION}{module}.ipynb": _notebook_json(assignment.solution),
        _PRELUDE: _PRELUDE_TEXT,
        _RUNTIME: Path(__file__).with_name(_RUNTIME).read_text(encoding="utf-8"),
        **test_files.write(assignment, module),
    }
    data = data_files.gather(assignment, task, path.parent, taken={*files, f"{module}.py"})
    files |= data.provided | data.for_tests | data.learners
    files |= {layout.SOLUTION + name: content for name, content in data.learners.items()}
    own = {name.partition("/")[0].removesuffix(".py") for name in files}
    settings: dict[str, Any] = {
        "format": manifest.FORMAT,
        "title": text.shorten(text.printable(path.stem), 200),
        "files": [f"{module}.py", *data.learners],
        "provided": [*data.provided],
        "prelude": _PRELUDE,
        "requires": sorted(imported_modules(assignment.teachers_code) - _ALWAYS_AVAILABLE - own),
    }
    Exercise.from_dict(settings | {"contents": files})  # Fail before anything is written, if it is invalid.
    # JSON's strings and lists are valid TOML.
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items() if value)
    return files | {manifest.MANIFEST: "".join(lines)}


def _notebook_json(cells: list[Any]) -> str:
    """A notebook file with these cells, without their outputs, which may give an answer away."""
    clean: list[dict[str, Any]] = []
    for cell in cells:
        kept = {key: cell[key] for key in ("cell_type", "metadata", "source")}
        if "attachment:" in cell.source and "attachments" in cell:
            kept["attachments"] = cell.attachments
        clean.append(kept | ({"execution_count": None, "outputs": []} if cell.cell_type == "code" else {}))
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook = {"cells": clean, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    return str(nbformat.v4.writes(nbformat.from_dict(notebook))) + "\n"  # type: ignore[no-untyped-call]
