"""Leaves a test unjudged if it failed on a module that the sandbox lacks. The code may be right with it."""

import difflib
import sys

from msgspec.structs import replace

from sandtutor import text
from sandtutor.exercises import needs
from sandtutor.guest.habits import WINDOW_MODULES
from sandtutor.judge.bench import Bench
from sandtutor.judge.marks import Mark

_MISSPELT = 0.85  # `maths` is this close to `math`, and no well-known package to a standard module.
_COMMON_PACKAGES = ("matplotlib", "numpy", "pandas")


def leave_unjudged(bench: Bench, marks: list[Mark]) -> list[Mark]:
    """Each keeps its outcome, so the learner still gets the error and its explanation."""
    return [
        replace(mark.unjudged(_reason(name)), outcome=mark.outcome, import_failed=mark.import_failed)
        if (name := _missing_module(bench, mark))
        else mark
        for mark in marks
    ]


def _reason(name: str) -> str:
    return f"The sandbox cannot import `{text.shorten(name, 60)}`, so the tests that need it are not judged."


def _missing_module(bench: Bench, mark: Mark) -> str | None:
    outcome = mark.outcome if mark.state == "failed" else None
    raised = [outcome.raised, *outcome.failed_cells] if outcome else []
    for error in raised:
        name = error.subject if error and error.type in ("ModuleNotFoundError", "ImportError") else ""
        if error and name.isidentifier() and _is_lacking(bench, name, is_found=error.type == "ImportError"):
            return name
    return None


def _is_lacking(bench: Bench, name: str, *, is_found: bool) -> bool:
    """Not for a slip: a misspelt name, or one of the learner's own files under another path."""
    if not any(name in source for source in bench.job.submission.sources.values()):
        return False  # It was made from a test's input.
    if name in WINDOW_MODULES:
        return True
    own = {part.removesuffix(".py") for file in bench.exercise.files for part in file.split("/")}
    if is_found or name in own:
        return False
    known = [*sys.stdlib_module_names, *_COMMON_PACKAGES, *own]
    is_misspelt = name not in known and difflib.get_close_matches(name.lower(), known, 1, _MISSPELT)
    return needs.is_well_known(name) or not is_misspelt
