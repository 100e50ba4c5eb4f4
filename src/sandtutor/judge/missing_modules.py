"""Leaves a test unjudged if it failed on a module that the sandbox lacks, since the code may be right."""

import difflib
import sys
from collections.abc import Mapping

from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution.reports import NotFound
from sandtutor.exercises import needs
from sandtutor.guest.modules import WINDOW_MODULES
from sandtutor.judge.context import CheckContext
from sandtutor.judge.outcomes import TestOutcome

_MISSPELT = 0.85  # Similarity above which a name is a typo, as `maths` is for `math`.
_COMMON_PACKAGES = ("matplotlib", "numpy", "pandas")


def leave_unjudged(
    context: CheckContext, tests: list[TestOutcome], not_found: Mapping[bool, list[NotFound]]
) -> list[TestOutcome]:
    """Return the tests, with those that may have failed for a missing module left unjudged.

    `not_found[False]` holds the failed imports up to the end of the visible tests, and `not_found[True]` all
    of them. A test keeps its run, so the learner still gets the error and its explanation.
    """
    names = [_missing_module(context, test) for test in tests]
    for hidden, reports in not_found.items():
        # If the code caught the ImportError, any later failure may be its result.
        caught = {one.module for one in reports if _is_lacking_package(context, one)} - {*names}
        for at, test in enumerate(tests):
            if caught and test.hidden == hidden and test.state == "failed":
                names[at] = names[at] or min(caught)
    return [_unjudged(test, name) if name else test for test, name in zip(tests, names, strict=True)]


def _is_lacking_package(context: CheckContext, report: NotFound) -> bool:
    """Whether a failed import, which the code may have caught, was of a third-party package.

    Standard modules do not count: programs try those of other systems, such as `msvcrt`, and then do without.
    """
    name = report.module
    is_wanted = report.is_for_a_library or _is_lacking(context, name, is_found=False)
    return name.isidentifier() and name not in sys.stdlib_module_names and is_wanted


def _unjudged(test: TestOutcome, name: str) -> TestOutcome:
    why = f"The sandbox cannot import `{text.shorten(name, 60)}`, so the tests that need it are not judged."
    return replace(test.unjudged(why), outcome=test.outcome, import_failed=test.import_failed)


def _missing_module(context: CheckContext, test: TestOutcome) -> str | None:
    """Return the name of the module whose absence failed this test, if there is one."""
    outcome = test.outcome if test.state == "failed" else None
    raised = [outcome.raised, *outcome.failed_cells] if outcome else []
    for error in raised:
        name = error.subject if error and error.type in ("ModuleNotFoundError", "ImportError") else ""
        if error and name.isidentifier() and _is_lacking(context, name, is_found=error.type == "ImportError"):
            return name
    return None


def _is_lacking(context: CheckContext, name: str, *, is_found: bool) -> bool:
    """Whether the sandbox is to blame for a failed import.

    It is not for a misspelt name, or for one of the learner's own files under a wrong path. `is_found` means
    that the module exists, and failed while it loaded.
    """
    if not any(name in source for source in context.job.submission.sources.values()):
        return False  # The name was computed, perhaps from a hidden input, so it must not be shown.
    if name in WINDOW_MODULES:
        return True
    own = {part.removesuffix(".py") for file in context.exercise.files for part in file.split("/")}
    if is_found or name in own:
        return False
    known = [*sys.stdlib_module_names, *_COMMON_PACKAGES, *own]
    is_misspelt = name not in known and difflib.get_close_matches(name.lower(), known, 1, _MISSPELT)
    return needs.is_well_known(name) or not is_misspelt
