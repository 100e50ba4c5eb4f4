"""Reads the attributes that the decorators of gradescope_utils put on a test, as its own runner would."""

from __future__ import annotations

import inspect
import math
import sys
from typing import Any

import pytest

_VISIBILITIES = ("visible", "hidden", "after_due_date", "after_published")
MAX_POINTS = 1e6


def setting(item: pytest.Item, name: str) -> Any:
    """Return the value that a decorator such as `weight` set on the test, or None."""
    is_in_use = "gradescope_utils" in sys.modules and isinstance(item, pytest.Function)
    return getattr(getattr(item, "obj", None), f"__{name}__", None) if is_in_use else None


def is_hidden(item: pytest.Item) -> bool:
    return setting(item, "visibility") not in (None, "visible")


def lines_of(item: Any) -> tuple[str, int, int]:
    """Return the file, the first line and the last line of a test's function."""
    function = inspect.unwrap(item.function)
    lines, first = inspect.getsourcelines(function)
    return inspect.getfile(function), first, first + len(lines) - 1


def describe(test: Any) -> dict[str, Any] | None:
    """Return a test's fields for Gradescope's results, or None if gradescope_utils is not in use.

    `test` is the test's function, which may have set some of them while it ran.
    """
    if "gradescope_utils" not in sys.modules:
        return None

    def value(name: str) -> Any:
        return getattr(test, f"__{name}__", None)

    visibility, column, entry = value("visibility"), value("leaderboard_column"), value("leaderboard_value")
    return {
        "title": _short((value("doc") or "").strip().partition("\n")[0].strip() or None),
        "number": _short(value("number")),
        "tags": [*map(_short, value("tags") or ())][:20],
        "visibility": visibility if visibility in (None, *_VISIBILITIES) else "hidden",
        "leaderboard": column
        and {
            "name": _short(column),
            "order": _short(value("leaderboard_sort_order") or "desc"),
            "value": _short(entry) if number(entry) is None else number(entry),
        },
    }


def number(value: Any) -> float | None:
    """Convert any finite number to a float. Returns None for anything else."""
    is_number = type(value).__name__.startswith(("int", "float", "bool", "Fraction", "Decimal"))
    return float(value) if is_number and math.isfinite(value) else None


def _short(value: Any) -> str | None:
    return None if value is None else str(value)[:300]


def look_for_submissions_in(folder: str) -> None:
    """Point `check_submitted_files` at `folder`, instead of Gradescope's submission path."""
    try:
        files = __import__("gradescope_utils.autograder_utils.files", fromlist=["_"])
    except ImportError:  # The test's own import will say so.
        return
    vars(files)["SUBMISSION_BASE"] = folder
    files.check_submitted_files.__defaults__ = (folder,)
