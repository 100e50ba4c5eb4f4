"""Describes a failed test for a learner who cannot see it: the call, and the expected and actual values."""

from __future__ import annotations

import re
from traceback import walk_tb
from typing import Any

from ...bridge.errors import is_foreign
from .link import TestLink

_MAX_SHOWN = 20_000
# An object's address is useless, and differs from run to run.
_ADDRESS = re.compile(r"(?<= object) at 0x[0-9a-f]+(?=>)")
_COMPARED = {
    "assertEqual": ("first", "second"),
    "assertCountEqual": ("first", "second"),
    "assertAlmostEqual": ("first", "second"),
    "assertIs": ("expr1", "expr2"),
    "assertListEqual": ("list1", "list2"),
    "assertTupleEqual": ("tuple1", "tuple2"),
    "assertSetEqual": ("set1", "set2"),
    "assertDictEqual": ("d1", "d2"),
    "assertSequenceEqual": ("seq1", "seq2"),
    "assertMultiLineEqual": ("first", "second"),
    "assert_frame_equal": ("left", "right"),
    "assert_series_equal": ("left", "right"),
}


def describe(error: BaseException, link: TestLink, compared: tuple[Any, Any] | None) -> dict[str, Any]:
    """Return the fields of an `Ended` report that describe `error`.

    `compared` holds the operands of the `assert a == b` that failed, if pytest saw one.
    """
    # Read these first: a `repr` over the bridge would change them.
    call, answer = link.last_call, link.last_value
    is_verdict, kind = _is_verdict(error), type(error).__name__
    prefix = "" if is_verdict or not isinstance(error, Exception) else f"{kind}: "
    message = _ADDRESS.sub("", _shown(error, str).strip()[:4000])
    found = {"message": (prefix + message)[:2000] or "An assertion failed.", "error_type": kind[:100]}
    if is_verdict and (pair := _compared_by_assert_method(error) or compared):
        swapped = pair[1] is answer and pair[0] is not answer
        found["actual"], found["expected"] = _where_they_differ(*map(_shown, pair[::-1] if swapped else pair))
    if call and call[0]:
        name, args, named = call
        arguments = [*map(_argument, args), *(f"{key}={_argument(value)}" for key, value in named)]
        found["call"] = f"{name}({', '.join(arguments)})"[:1000]
    return found


def learners_error(error: BaseException) -> BaseException | None:
    """Return the exception from the learner's cell that caused `error`, if one did."""
    behind = None if _is_verdict(error) or error.__suppress_context__ else error.__context__
    links = (vars(error).get("_instead_of_"), error, behind)
    return next((link for link in links if is_foreign(link)), None)


def _is_verdict(error: BaseException) -> bool:
    """Whether the test's own assertion failed, as opposed to one in the learner's code."""
    return isinstance(error, AssertionError) and not is_foreign(error)


def _where_they_differ(one: str, other: str) -> tuple[str, str]:
    """Cut two long texts to the same window around their first difference."""
    pairs = enumerate(zip(one, other, strict=False))
    at = next((at for at, (first, second) in pairs if first != second), min(len(one), len(other)))
    start = max(at - _MAX_SHOWN // 2, 0)
    return "…" * bool(start) + one[start : start + _MAX_SHOWN], "…" * bool(start) + other[
        start : start + _MAX_SHOWN
    ]


def _compared_by_assert_method(error: BaseException) -> tuple[Any, Any] | None:
    """Find the two values in the traceback of a call such as `assertEqual`."""
    for frame, _ in walk_tb(error.__traceback__):
        names = _COMPARED.get(frame.f_code.co_name)
        if names and all(name in frame.f_locals for name in names):
            return frame.f_locals[names[0]], frame.f_locals[names[1]]
    return None


def _argument(value: Any) -> str:
    """Format an argument of the call, or only its type if its repr would not help."""
    shown = _shown(value)
    return f"<{type(value).__name__}>" if "\n" in shown or " object at 0x" in shown else shown


def _shown(value: Any, how: Any = repr) -> str:
    try:
        return str(how(value))
    except Exception:
        return f"<{type(value).__name__} object>"
