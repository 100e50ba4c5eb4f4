"""Tests written for gradescope_utils, and doctests, score as their own tools score them."""

import doctest
import io
import json
import sys
import types
import unittest

import pytest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

from sandtutor import ExerciseError
from tests.support.exercises import counts, verdicts, with_tests

WEIGHTED = """\
import unittest
from gradescope_utils.autograder_utils.decorators import *
import answer
class T(unittest.TestCase):
    @weight(1.5)
    def test_easy(self): self.assertEqual(answer.double(2), 4)
    @weight(9)
    @visibility("after_due_date")
    def test_MARKER(self):
        self.assertEqual(answer.double(7301), 14602, "MARKER")
    @partial_credit(4)
    def test_some(self, set_score=None): set_score(sum(answer.double(n) == 2 * n for n in range(4)))
    def test_unweighted(self): self.assertEqual(answer.double(1), 2)
    @weight(2)
    @hide_errors("Try again.")
    def test_quiet(self): self.assertEqual(answer.double(55), 110)
"""


def module_of(name, source):
    module = types.ModuleType(name)
    exec(source, vars(module))
    return module


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("code", ["def double(n): return 2 * n", "def double(n): return n * n"])
def test_the_score_is_gradescopes(runner, monkeypatch, code, shared):
    monkeypatch.setitem(sys.modules, "answer", module_of("answer", code))
    written = io.StringIO()
    JSONTestRunner(stream=written).run(unittest.TestLoader().loadTestsFromModule(module_of("t", WEIGHTED)))
    theirs = json.loads(written.getvalue())
    ours = runner.check(with_tests(WEIGHTED, shared_process=shared), code).test_results
    assert (ours.points, ours.max_points) == (theirs["score"], 16.5)
    assert ours.failed == sum(test["status"] == "failed" for test in theirs["tests"])


@pytest.mark.slow
def test_nothing_shows_of_a_test_that_a_decorator_hides(runner):
    code = "seen = []\ndef double(n):\n    seen.append(n); print(seen)\n    raise ValueError(seen)"
    result = runner.check(with_tests(WEIGHTED), code)
    shown = json.dumps(result.to_dict())
    assert "MARKER" not in shown
    assert "7301" not in shown
    assert verdicts(result)["hidden 1"] == "failed"
    quiet = next(failure for failure in result.test_results.failures if "quiet" in failure.name)
    assert (quiet.message, quiet.call, quiet.line) == ("Try again.", None, None)
    assert "7301" in json.dumps(
        runner.check(with_tests(WEIGHTED.replace("after_due_date", "visible")), code).to_dict()
    )


@pytest.mark.slow
def test_a_test_that_hides_its_errors_does_not_tell_which_name_it_lacks(tutor):
    tests = WEIGHTED.replace("self.assertEqual(answer.double(55), 110)", "from answer import triple")
    code = "def double(n): return 2 * n"
    for hides in (True, False):
        exercise = with_tests(tests if hides else tests.replace('@hide_errors("Try again.")', "@weight(2)"))
        assert ("triple" in str(tutor.review(code, exercise=exercise).feedback)) != hides


@pytest.mark.slow
def test_a_second_opinion_on_a_visible_test_cannot_read_a_hidden_one_beside_it(runner):
    code = "import os\ndef double(n): return 2 * n * (os.path.exists('test_answer.py') and {!r} in open('test_answer.py').read())"
    exercise = with_tests(WEIGHTED)
    assert verdicts(runner.check(exercise, code.format("double(55)")))["T::test_easy"] == "unjudged"
    assert verdicts(runner.check(exercise, code.format("double(7301)")))["T::test_easy"] == "failed"


def test_submitted_files_are_looked_for_in_the_submission(runner):
    tests = "from gradescope_utils.autograder_utils.files import check_submitted_files as missing\ndef test_it(): assert missing(['answer.py', 'x.py']) == ['x.py']"
    assert runner.check(with_tests(tests), "").status == "passed"


STARTER = '''\
"""
>>> LIMIT
3
"""
LIMIT = 3
class Empty(Exception): pass
def half(n):
    r"""
    >>> half(4)
    2
    >>> [half(n) for n in (2, 6)]  # doctest: +NORMALIZE_WHITESPACE
    [1,
     3]
    >>> import inspect
    >>> 'for' in inspect.getsource(half).split('"""')[-1]
    False
    """
    "*** YOUR CODE HERE ***"
def no_examples(): "Nothing."
class Stack:
    """
    >>> Stack()
    Stack[]
    >>> type(Stack()) is Stack
    True
    """
    def pop(self):
        """
        >>> print("popping"); Stack().pop()
        Traceback (most recent call last):
        answer.Empty: nothing
        """
'''.replace(""".split('\"\"\"')""", ".split('>')")
RIGHT = STARTER.replace('"*** YOUR CODE HERE ***"', "return n // 2") + (
    "        raise Empty('nothing')\n    def __repr__(self): return 'Stack[]'\n"
)


@pytest.mark.slow
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("code", [STARTER, RIGHT, RIGHT.replace("n // 2", "n / 2").replace("'nothing'", "'none'")], ids=range(3))  # fmt: skip
def test_each_docstring_gets_doctests_verdict(runner, tmp_path, monkeypatch, code, shared):
    (tmp_path / "answer.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "answer", raising=False)
    found = [test for test in doctest.DocTestFinder().find(__import__("answer")) if test.examples]
    del sys.modules["answer"]
    failed = {test.name: doctest.DocTestRunner(verbose=False).run(test, out=len).failed for test in found}
    exercise = with_tests(contents={"answer.py": STARTER}, doctests=True, shared_process=shared)
    assert verdicts(runner.check(exercise, code)) == {
        name: "failed" if failed[name] else "passed" for name in failed
    }
    assert len(failed) == 4
    assert any(failed.values()) == (code != RIGHT)


@pytest.mark.slow
def test_the_examples_are_the_starters_and_a_failure_shows_one(runner):
    exercise = with_tests(
        contents={"answer.py": 'def f(n):\n    """\n    >>> len(f(2))\n    2\n    """'}, doctests=True
    )
    result = runner.check(exercise, 'def f(n):\n    """\n    >>> 1\n    1\n    """\n    return [0]')
    (failure,) = result.test_results.failures
    assert (failure.name, failure.call, failure.expected, failure.actual) == (
        "answer.f",
        "len(f(2))",
        "2",
        "1",
    )
    assert runner.check(exercise, "f = lambda n: 1 / 0").error.type == "ZeroDivisionError"
    assert runner.check(exercise, "f = abs\nlen = abs").test_results.points == 0
    assert counts(runner.check(exercise, "input()")) == ("error", 0, 1)


@pytest.mark.parametrize(
    ("starter", "message"),
    [("def f(): pass", "no examples"), ("def f(:\n    '>>> 1'", r"answer\.py, line 1: SyntaxError"), ("'>>>1'", "lacks blank")],
)  # fmt: skip
def test_a_starter_whose_examples_cannot_be_read_is_the_exercises_mistake(runner, starter, message):
    with pytest.raises(ExerciseError, match=message):
        runner.check(with_tests(contents={"answer.py": starter}, doctests=True), "")


def test_a_hidden_test_sees_what_the_visible_ones_before_it_have_done(runner):
    tests = """
        import unittest, answer
        from gradescope_utils.autograder_utils.decorators import visibility
        class T(unittest.TestCase):
            def test_a(self): self.assertEqual(answer.add(1), [1])
            @visibility("hidden")
            def test_b(self): self.assertEqual(answer.add(2), [2])
    """
    result = runner.check(with_tests(tests), "def add(n, items=[]): items.append(n); return items")
    assert verdicts(result) == {"T::test_a": "passed", "hidden 1": "failed"}
