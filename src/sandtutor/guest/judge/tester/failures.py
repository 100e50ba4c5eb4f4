"""Describes a failed test for a learner who cannot see it: the call, and the expected and actual values.

A call is named only if the test compared its result, if it raised, or if it should have raised.
"""

from __future__ import annotations

import ast
import contextlib
import re
import unittest
from traceback import walk_tb
from typing import Any, NamedTuple

import pytest

from ...bridge.errors import is_foreign
from ...original_builtins import BUILTINS
from .assertions import Assertion, Origin, Rank
from .calls import Call, shown
from .doctests import ExampleError
from .link import TestLink

__builtins__ = BUILTINS

_MAX_SHOWN = 20_000
_MAX_BRIEF = 60
_MAX_EARLIER_CALLS = 7
# An object's address is useless, and differs from run to run.
_ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)")
_NOT_RAISED = re.compile(r"DID NOT RAISE (?:<class ')?([\w.]+)|(\w+) not raised")
# What pytest adds to a failed `assert`, in terms of the test's own variables.
_BREAKDOWN = re.compile(r"^assert |\n \+ +(where|and) .*")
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


class _Message(str):
    """A message of unittest's, with the two parts that it was made from."""

    own: object
    standard: str


class _Check(NamedTuple):
    """What an assertion checked. `subject` is the test's expression for the `actual` value."""

    calls: list[Call]
    call: Call | None = None
    subject: str = ""
    expected_and_actual: tuple[Any, Any] | None = None


def keep_messages_apart() -> None:
    """Make unittest remember which part of a failure's message the test's author wrote."""
    usual = unittest.TestCase._formatMessage

    def format_message(self: unittest.TestCase, msg: Any, standardMsg: str) -> Any:
        if type(text := usual(self, msg, standardMsg)) is not str:
            return text
        message = _Message(text)
        message.own, message.standard = msg, standardMsg
        return message

    unittest.TestCase._formatMessage = format_message  # type: ignore[method-assign]


def describe(
    error: BaseException, link: TestLink, compared: list[tuple[Any, Any]], item: pytest.Item | None
) -> tuple[dict[str, Any], list[int]]:
    """Return the fields of an `Ended` report that describe `error`, and the numbers of the calls behind it.

    `compared` holds the operands of each comparison in the `assert` that failed, if pytest saw any.
    """
    # Read these first: a `repr` over the bridge may add to them.
    calls = [call for call in [*link.log.calls] if call.sites]
    kind = type(error).__name__
    found: dict[str, Any] = {"error_type": kind[:100]}
    if isinstance(error, ExampleError):
        check = _Check([call for call in calls if call.number >= error.first_call])
        found |= error.details(returned_none=bool(check.calls) and check.calls[-1].result == id(None))
    elif _is_verdict(error) or isinstance(error, pytest.fail.Exception):
        check = _Check([])
        with contextlib.suppress(Exception):  # A test's source may be anything. Then less is said.
            check = _read_check(error, link, calls, compared, item)
        found |= _of_assertion(error, check, item.name if item else "the test")
    else:
        raiser = next((call for call in reversed(calls) if call.result == id(error)), None)
        check = _Check([raiser] if raiser else [], raiser)
        parts = [kind * isinstance(error, Exception), shown(error, str).strip()]
        found |= {"message": ": ".join(filter(None, parts)) or kind, "call": raiser and raiser.text()}
    found["message"] = _ADDRESS.sub("", found["message"][:4000])[:2000]
    numbers = link.log.with_causes(check.calls or calls[-1:])
    # A trace holds few steps, and the call that gave the value must be among them.
    return found, numbers[-_MAX_EARLIER_CALLS - 1 :] if check.call else numbers


def _read_check(
    error: BaseException,
    link: TestLink,
    calls: list[Call],
    compared: list[tuple[Any, Any]],
    item: pytest.Item | None,
) -> _Check:
    """Find out from the failed assertion's source which of its values is the learner's."""
    frames = [pair for pair in walk_tb(error.__traceback__) if link.files.is_own(pair[0].f_code.co_filename)]
    frame, line = frames[-1]
    source = link.own_files[link.files.relative(frame.f_code.co_filename) or ""]
    is_test = frame.f_code.co_name == getattr(item, "originalname", None)
    parameters = getattr(getattr(item, "callspec", None), "params", ()) if is_test else ()
    assertion = Assertion(source, frame.f_code, line, calls, parameters)
    nodes, statement = assertion.checked(len(compared)), assertion.statement
    is_assert = isinstance(statement, ast.Assert)
    pair = (compared[-1] if compared else None) if is_assert else _compared_by_assert_method(error)
    if pair and len(nodes) == 2:
        return _of_comparison(pair, *map(assertion.origin, nodes, pair))
    if pair and calls and not is_assert:  # Its source is not in a file, as for a notebook's test cell.
        results = (calls[-1] if calls[-1].result == id(value) else None for value in pair)
        return _of_comparison(pair, *(Origin("", [], call, Rank.UNKNOWN) for call in results))
    if not nodes:
        return _Check([])
    behind = assertion.origin(nodes[0]).calls
    if _NOT_RAISED.match(_parts(error)[1]):
        is_block = isinstance(statement, ast.With)
        return _Check([], assertion.last_call(nodes[0]) if is_block else calls[-1])
    expected = _truth_value(statement)
    for actual in () if expected is None else (not expected, None):
        if call := assertion.origin(nodes[0], actual).result_of:
            return _Check(behind, call, "", (expected, actual))
    return _Check(behind if len(nodes) == 1 or expected is not None else [])


def _truth_value(statement: ast.stmt) -> bool | None:
    """The truth value that a statement asserts its one expression to have, if it does."""
    match statement:
        case ast.Assert(test):
            return not isinstance(test, ast.UnaryOp)
        case ast.Expr(ast.Call(ast.Attribute(_, "assertTrue" | "assertFalse" as method))):
            return method == "assertTrue"
    return None


def _of_comparison(pair: tuple[Any, Any], left: Origin, right: Origin) -> _Check:
    """Tell the expected value from the actual one. If nothing shows which is which, neither is named."""
    first, second = ((side.rank is Rank.LITERAL, not side.result_of, side.rank) for side in (left, right))
    if first == second:
        return _Check(left.calls + right.calls)
    actual, values = (right, pair) if first > second else (left, (pair[1], pair[0]))
    calls = [*actual.calls, *filter(None, [actual.result_of])]
    return _Check(calls, actual.result_of, actual.text, values)


def _of_assertion(error: BaseException, check: _Check, test: str) -> dict[str, Any]:
    """Word a failed assertion. A message that its author wrote takes the place of ours."""
    own, standard = _parts(error)
    call = check.call and check.call.text()
    found: dict[str, Any] = {"call": call}
    name = _brief(call or "", 100)
    if check.expected_and_actual:
        expected, actual = _where_they_differ(*map(_shown, check.expected_and_actual))
        found |= {"expected": expected, "actual": actual}
        subject = f"In {test}, " + (f"`{_brief(check.subject, 100)}`" if check.subject else "the result")
        if max(len(expected), len(actual)) > _MAX_BRIEF or "\n" in expected + actual:
            ours = f"{name} gave another value than expected." if call else f"{subject} is not as expected."
        elif call:
            ours = f"{name} should give {expected}, but your code gave {actual}."
        else:
            ours = f"{subject} should be {expected}, but it is {actual}."
    elif missed := _NOT_RAISED.match(standard):
        kind = "".join(missed.groups("")).rpartition(".")[2]
        ours = f"{name or f'In {test}, your code'} should raise {kind}, but it did not."
    elif _BREAKDOWN.sub("", standard) in ("", "False is not true", "True is not false", "False"):
        ours = f"A check in {test} failed."
    else:
        ours = f"A check in {test} failed: {_BREAKDOWN.sub('', standard)}"
    # A test may catch a failure of its own, and quote that in another.
    inner = error.__context__
    if inner and inner.args and type(quoted := inner.args[0]) is _Message and quoted.own is not None:
        own = own.replace(quoted.strip(), _parts(inner)[0])
    return found | {"message": own or ours}


def _parts(error: BaseException) -> tuple[str, str]:
    """Split a failure's message into what the test's author wrote, and what pytest or unittest did."""
    if error.args and type(message := error.args[0]) is _Message:
        return "" if message.own is None else shown(message.own, str).strip(), message.standard.strip()
    text = shown(error, str).strip()
    if text.startswith(("assert ", "DID NOT RAISE")):
        return "", text
    own, found, rest = text.partition("\nassert ")
    return own.replace("\n  ", "\n").strip() if found else own, found.lstrip() + rest


def _shown(value: Any) -> str:
    return shown(value) if type(value) is str else _ADDRESS.sub("", shown(value))


def _brief(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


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
    cut = "…" * bool(start)
    return cut + one[start : start + _MAX_SHOWN], cut + other[start : start + _MAX_SHOWN]


def _compared_by_assert_method(error: BaseException) -> tuple[Any, Any] | None:
    """Find the two values in the traceback of a call such as `assertEqual`."""
    for frame, _ in walk_tb(error.__traceback__):
        names = _COMPARED.get(frame.f_code.co_name)
        if names and all(name in frame.f_locals for name in names):
            return frame.f_locals[names[0]], frame.f_locals[names[1]]
    return None
