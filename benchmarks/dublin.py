"""Reads Dublin City University's programs (github.com/KoutchemeCharles/aied2023, in data/refactory)."""

import ast
import csv
from pathlib import Path

from refactory import Assignment

FILES = ("training_dataset.csv", "dublin_evaluation_results.csv")
BROKEN_TESTS = {"sort", "selectionsort", "quicksort", "remove_zeros", "print_keys", "weird_case"}


def read(folder: Path) -> list[Assignment]:
    """Return each problem that has a reference. A program's name is `PROBLEM/YEAR/LABEL/LEARNER/ROW`."""
    rows = []
    for name in FILES:
        with (folder / name).open(newline="", encoding="utf-8") as file:
            rows += [row for row in csv.DictReader(file) if row["assignment_id"] not in BROKEN_TESTS]
    assignments = []
    for reference in (row for row in rows if not row["academic_year"]):
        own = [row for row in rows if row["assignment_id"] == reference["assignment_id"]]
        programs = {_name(row, at): row["func_code"] for at, row in enumerate(own) if row["academic_year"]}
        assignments.append(Assignment("", _tests(reference["test"]), reference["func_code"], programs))
    return assignments


def _name(row: dict[str, str], number: int) -> str:
    label = "correct" if row["correct"] == "True" else "wrong"
    return f"{row['assignment_id']}/{row['academic_year'][:4]}/{label}/{row['user']}/{number}"


def _tests(test: str) -> list[tuple[str, str]]:
    """Split `assert f(1)==2 and f(3)==4` into its distinct calls, each with its value."""
    condition = ast.parse(test).body[0].test
    parts = condition.values if isinstance(condition, ast.BoolOp) else [condition]
    return [*{ast.unparse(part.left): ast.unparse(part.comparators[0]) for part in parts}.items()]
