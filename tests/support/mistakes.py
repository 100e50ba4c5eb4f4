"""Programs with one mistake each, and exercises made from their corrected form."""

import contextlib
import io
import re
import textwrap
from unittest import mock

from tests.support.exercises import with_cases

_MARKED = re.compile(r"«([^|]*)\|([^»]*)»")


def versions(marked):
    """Split a program that has `«right|wrong»` in it into the right one, the wrong one, and that line."""
    text = textwrap.dedent(marked).strip("\n") + "\n"
    before_mistake = _MARKED.split(text)[0]
    return _MARKED.sub(r"\1", text), _MARKED.sub(r"\2", text), before_mistake.count("\n") + 1


def exercise_for(solution, *tests, hidden=(), alternatives=(), **settings):
    """Return an exercise whose cases expect whatever `solution` does.

    A test that ends in a newline is the program's input. Any other is a call.
    """
    cases = [_case(solution, test) | {"hidden": test in hidden} for test in (*tests, *hidden)]
    contents = {f"alternatives/{number}.py": code for number, code in enumerate(alternatives)}
    return with_cases(*cases, contents={"solution/answer.py": solution, **contents}, **settings)


def _case(solution, test):
    printed, names = io.StringIO(), {"__name__": "answer"}
    with contextlib.redirect_stdout(printed), mock.patch("builtins.input", side_effect=test.splitlines()):
        exec(solution, names)
        if test.endswith("\n"):
            return {"stdin": test, "stdout": printed.getvalue()}
        setup, _, call = test.rpartition("; ")
        exec(setup, names)
        try:
            value = eval(call, names)
        except ValueError:
            return {"call": call, "raises": "ValueError"}
    expects = {"stdout": printed.getvalue()} if printed.getvalue() else {"returns": repr(value)}
    return {"setup": setup, "call": call, **expects}


def said(feedback):
    """Return all the text of a Feedback."""
    return " ".join([feedback.headline, feedback.explanation, *feedback.hints, feedback.question or ""])
