"""Imports nbgrader's and Otter's samples, and compares our scores with theirs. Exits with 1 on a miss.

Takes a clone of github.com/jupyter/nbgrader, and one of github.com/ucbds-infra/otter-grader. The tools' own
scores are those stored in their clones, so no notebook runs outside the sandbox.
"""

import argparse
import csv
import json
import math
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from measure import Table

from sandtutor import Exercise, Policy, Runner, UsageError
from sandtutor.authoring.importing import import_notebook
from sandtutor.authoring.verify import verify
from sandtutor.classroom import archives, file_selection

OTTER_MASTERS = ("docs/tutorial/demo.ipynb", "examples/*/*.ipynb", "test/test_assign/files/*example.ipynb")
# Its stored grade is from pandas 1, whose mean() passed over a column of text. Since pandas 2 that raises.
NEEDS_PANDAS_1 = "fails3"


def cells_of(path: Path) -> list[dict[str, Any]]:
    return json.loads(path.read_bytes())["cells"]


def points_by_test(runner: Runner, exercise: Exercise, path: Path) -> dict[str, float]:
    """Return the points that each test earns, reading the file as `grade` does."""
    submission = file_selection.select_files([archives.single_file(path)], exercise).submission
    return {test.name: test.earned for test in runner.judge(exercise, submission).tests}


def nbgraders_points(autograded: Path) -> dict[str, float]:
    """Return the points of each test cell that nbgrader ran. It earns them unless it shows an error."""
    return {
        f"test_{about['grade_id']}": about["points"]
        * all(output["output_type"] != "error" for output in cell["outputs"])
        for cell in cells_of(autograded)
        if (about := cell["metadata"].get("nbgrader", {})).get("grade") and not about["solution"]
    }


def compare_nbgrader(runner: Runner, table: Table, clone: Path, scratch: Path) -> None:
    """Compare our scores with those stored in nbgrader's user guide."""
    guide = clone / "nbgrader/docs/source/user_guide"
    import_notebook(guide / "source/ps1/problem1.ipynb", scratch / "nbgrader")
    exercise = Exercise.load(scratch / "nbgrader")
    is_ok = verify(runner, exercise).ok
    table.row("nbgrader: problem1 verifies", "yes" if is_ok else "no", "yes", met=is_ok)
    with (guide / "grades.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            student, theirs = row["student_id"], float(row["raw_score"])
            ours = points_by_test(runner, exercise, guide / "submitted" / student / "ps1/problem1.ipynb")
            by_cell = nbgraders_points(guide / "autograded" / student / "ps1/problem1.ipynb")
            alike = sum(ours.get(name) == points for name, points in by_cell.items())
            figure = f"{sum(ours.values()):g}; {alike} of {len(by_cell)} cells alike"
            is_met = sum(ours.values()) == theirs and ours == by_cell
            table.row(f"nbgrader: {student}", figure, f"{theirs:g}", met=is_met)


def compare_otter_scores(runner: Runner, table: Table, clone: Path, scratch: Path) -> None:
    """Compare our scores with the grades on the page of Otter's tutorial."""
    import_notebook(clone / "docs/tutorial/demo.ipynb", scratch / "tutorial")
    exercise = Exercise.load(scratch / "tutorial")
    page = (clone / "docs/tutorial.rst").read_text()
    for row in csv.DictReader(re.findall(r"^ +(file,q1.*|\w+\.ipynb,.*)$", page, re.MULTILINE)):
        name = row.pop("file").removesuffix(".ipynb")
        for kind in ("ipynb", "zip"):
            ours: Counter[str] = Counter()
            path = clone / f"docs/tutorial/submissions/{kind}s/demo-{name}.{kind}"
            for test, points in points_by_test(runner, exercise, path).items():
                ours[test.split("_")[1]] += points
            figure, target = (", ".join(f"{float(one[q]):.3g}" for q in row) for one in (ours, row))
            is_met = all(math.isclose(ours[q], float(row[q])) for q in row)
            is_excused = name == NEEDS_PANDAS_1
            table.row(
                f"Otter: {path.name}",
                figure,
                target + " with pandas 1" * is_excused,
                met=is_met or is_excused,
            )


def compare_otter_masters(runner: Runner, table: Table, clone: Path, scratch: Path) -> None:
    """Import and verify Otter's sample notebooks. List those that need R or a missing package."""
    masters = [path for pattern in OTTER_MASTERS for path in sorted(clone.glob(pattern))]
    for number, path in enumerate(masters):
        name = f"Otter: {path.parent.name}/{path.stem}"[:43]
        try:
            tests = import_notebook(path, scratch / str(number)).assignment.tests
            found = verify(runner, Exercise.load(scratch / str(number)))
        except UsageError as error:
            table.row(name, str(error).replace(f"{scratch / str(number)}/", "").replace(f"{clone}/", ""))
            continue
        figure = f"{len(tests)} tests, {sum(test.points for test in tests):g} points, "
        table.row(name, figure + ("verifies" if found.ok else found.problems[0].message), met=found.ok)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nbgrader", type=Path)
    parser.add_argument("otter", type=Path, nargs="?")
    parser.add_argument("--backend", default="native")
    options = parser.parse_args()
    with Runner(Policy(cpu_seconds=10), options.backend) as runner, tempfile.TemporaryDirectory() as scratch:
        table = Table(runner.run("").isolation.layers)
        compare_nbgrader(runner, table, options.nbgrader, Path(scratch))
        if options.otter:
            compare_otter_scores(runner, table, options.otter, Path(scratch))
            compare_otter_masters(runner, table, options.otter, Path(scratch))
    table.finish()


if __name__ == "__main__":
    main()
