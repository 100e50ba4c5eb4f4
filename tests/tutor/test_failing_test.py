"""What is said of the failing test: its call, its values, its message, its output and its trace."""

import pytest
from msgspec.structs import replace

from sandtutor import Exercise
from sandtutor.tutor import tracing
from sandtutor.tutor.causes import headlines
from tests.support.exercises import with_cases, with_tests
from tests.support.mistakes import said

CODE = """\
print("loading")
def half(n):
    return n // 2
def split(text):
    return [text]
def drop(items):
    items.pop()
    return len(items)
def show(n):
    print(n + 1)
class Box:
    def __init__(self):
        self.size = 0
    def grow(self, n):
        self.size += 2 * n
    def __str__(self):
        return 1 / 0
"""
TESTS = """\
import unittest, pytest
from answer import *

def test_second():
    assert half(2) == 1
    assert half(7) == 3.5
def test_first():
    a = half(7)
    b = half(6)
    assert a == 3.5
def test_joined():
    assert half(2) == 1 and half(7) == 3.5 and half(9) == 4.5
def test_turned():
    for n in (2, 7):
        right = n / 2
        assert right == half(n)
def test_derived():
    assert len(split("a b")) == 2
def test_by_chance():
    assert half(6) - 1 == 3
def test_changed():
    assert drop([1, 2]) == 2
def test_true():
    assert drop([1]) is not None
    assert show(1)
def test_message():
    assert half(7) == 3.5, "Keep the fraction"
def test_other():
    assert half(7) > 3
def test_attribute():
    box = Box()
    other = Box()
    box.grow(1)
    other.grow(5)
    assert box.size == 1
def test_later():
    box = Box()
    box.grow(1)
    str(box)
def test_not_raised():
    with pytest.raises(ValueError):
        Box().grow(-1)
def test_no_call_to_raise():
    with pytest.raises(ValueError):
        Box().size
@pytest.mark.parametrize("text", ["7"])
def test_output(capsys, text):
    show(7)
    assert text == capsys.readouterr().out.strip()
def test_function():
    assert split(half) == 1
def test_from_argument(capsys):
    n = 7
    show(n)
    assert str(n) == capsys.readouterr().out[0]
def test_in_place():
    items, rest = [1, 2, 3], [1]
    drop(items)
    assert rest == items
def test_unclear(tmp_path, capsys):
    assert capsys.readouterr().out == tmp_path.anchor

class Test(unittest.TestCase):
    def test_swapped(self):
        rows = split("a b")[0].split("\\n")
        self.assertEqual(8, len(rows), "It should have 8 rows")
    def test_plain(self):
        rows = ["a", "b"]
        self.assertEqual(len(rows), len(split("a b")))
    def test_noise(self):
        self.assertTrue(half(7) > 3, "Too small:\\n3")
    def test_quoted(self):
        try:
            self.assertEqual(half(7), 3.5, "Keep the fraction")
        except Exception as error:
            self.fail(f"It went wrong: {error}")
    def test_silent(self):
        self.assertTrue(half(7) > 3)
"""
HALF = ("half(7) should give 3.5, but your code gave 3.", "half(7)", "3.5", "3")
FAILURES = {
    "test_second": HALF,
    "test_first": HALF,
    "test_joined": HALF,
    "test_turned": HALF,
    "test_derived": ("In test_derived, `len(split('a b'))` should be 2, but it is 1.", None, "2", "1"),
    "test_by_chance": ("In test_by_chance, `half(6) - 1` should be 3, but it is 2.", None, "3", "2"),
    "test_changed": ("drop([1, 2]) should give 2, but your code gave 1.", "drop([1, 2])", "2", "1"),
    "test_true": ("show(1) should give True, but your code gave None.", "show(1)", "True", "None"),
    "test_message": ("Keep the fraction", *HALF[1:]),
    "test_other": ("A check in test_other failed: 3 > 3", None, None, None),
    "test_attribute": ("In test_attribute, `box.size` should be 1, but it is 2.", None, "1", "2"),
    "test_later": ("ZeroDivisionError: division by zero", None, None, None),
    "test_not_raised": ("grow(-1) should raise ValueError, but it did not.", "grow(-1)", None, None),
    "test_no_call_to_raise": ("In test_no_call_to_raise, your code should raise ValueError, but it did not.", None, None, None),
    "test_output[7]": ("In test_output[7], `capsys.readouterr().out.strip()` should be '7', but it is '8'.", None, "'7'", "'8'"),
    "test_function": ("split(half) should give 1, but your code gave [<function half>].", "split(half)", "1", "[<function half>]"),
    "test_from_argument": ("In test_from_argument, `capsys.readouterr().out[0]` should be '7', but it is '8'.", None, "'7'", "'8'"),
    "test_in_place": ("In test_in_place, `items` should be [1], but it is [1, 2].", None, "[1]", "[1, 2]"),
    "Test::test_swapped": ("It should have 8 rows", None, "8", "1"),
    "Test::test_plain": ("In test_plain, `len(split('a b'))` should be 2, but it is 1.", None, "2", "1"),
    "Test::test_noise": ("Too small:\n3", None, None, None),
    "Test::test_quoted": ("It went wrong: Keep the fraction", None, None, None),
    "Test::test_silent": ("A check in test_silent failed.", None, None, None),
}  # fmt: skip


@pytest.fixture(scope="module")
def tests(runner):
    return {test.name: test for test in runner.judge(with_tests(TESTS), CODE).tests}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_names_only_what_was_compared(tests, name):
    failure = tests[name].failure
    assert (failure.message, failure.call, failure.expected, failure.actual) == FAILURES[name]


def test_neither_side_is_called_the_expected_one_if_nothing_shows_which_is(tests):
    failure = tests["test_unclear"].failure
    assert (failure.expected, failure.actual) == (None, None)


def test_a_failure_comes_from_its_own_call_and_those_that_prepared_it(tests):
    calls = {"test_second": (2,), "test_first": (1,), "test_joined": (2,), "test_turned": (2,), "test_attribute": (1, 3)}  # fmt: skip
    assert {name: tests[name].calls for name in calls} == calls


def traced(runner, exercise, code):
    """Return the last test's outcome, and the arguments of each call in its trace."""
    check = runner.judge(exercise, code)
    steps = tracing.of_test(check.context, check.tests[-1]).steps
    return check.tests[-1], [step.variables for step in steps if step.event == "call"]


def test_the_trace_and_the_output_are_those_of_the_failing_call(runner):
    source = """
        import random
        def test_before():
            random.random()
        def test_it():
            from answer import f
            for n in [*range(80), random.randrange(1000, 9000)]:
                assert f(n) == n
    """
    test, calls = traced(
        runner, with_tests(source), "print('x')\ndef f(n):\n    print(n)\n    return n % 999"
    )
    assert (calls, test.printed) == ([{"n": test.failure.expected}], f"{test.failure.expected}\n")


def test_the_trace_of_a_test_that_hangs_is_that_of_its_last_call(runner):
    source = "from answer import f\ndef test_it():\n    for n in range(80, -1, -1): f(n)"
    exercise = with_tests(source, limits={"cpu_seconds": 0.3})
    assert traced(runner, exercise, "def f(n):\n    while not n:\n        n *= 2")[1] == [{"n": "0"}]


def test_a_doctest_that_gets_none_is_told_so(runner):
    starter = "def f(n):\n    '''\n    >>> f(0)\n    0\n    >>> f(4)\n    4\n    '''\n"
    exercise = Exercise.from_dict(
        {"files": ["answer.py"], "doctests": True, "contents": {"answer.py": starter}}
    )
    test, calls = traced(runner, exercise, "def f(n):\n    if not n:\n        return 0")
    assert (test.failure.message, calls) == ("f(4) should give 4, but your code gave None.", [{"n": "4"}])


@pytest.mark.parametrize("case", [{"contains": ["75"]}, {"matches": "[7-8]"}])
def test_a_part_of_the_output_is_not_called_a_list(tutor, case):
    review = tutor.review("print('Total:', 12)", exercise=with_cases(case))
    assert review.evidence.test.failure.expected in ("text with '75'", "text that matches [7-8]")
    assert "list" not in said(review.feedback)


def test_a_call_is_not_blamed_for_its_setup_or_for_the_import(tutor):
    case = {"setup": "box = Box(); str(box)", "call": "half(2)", "returns": "1"}
    review = tutor.review(CODE, exercise=with_cases(case))
    assert review.feedback.headline == (
        "During box = Box(); str(box): Your code stopped on line 17 before the test got to half(2): "
        "ZeroDivisionError."
    )
    assert (review.evidence.test.printed, review.result.stdout) == ("", "loading\n")
    assert not [finding for finding in review.evidence.trace.findings if finding.kind == "answered"]


def test_an_error_that_a_test_quotes_is_not_a_name_that_it_misses(tutor):
    test = "import answer\ndef test_it():\n    try: answer.f()\n    except Exception as error: assert False, error"
    evidence = tutor.review("def f(): gone", exercise=with_tests(test)).evidence
    assert "'gone' is not defined" in evidence.test.failure.message
    assert not headlines.missing_name(evidence, evidence.test)


@pytest.mark.parametrize(
    ("body", "cause"), [("print('$0')", "print_for_return"), ("len(word)", "missing_return")]
)
def test_a_none_in_the_output_is_traced_to_its_function(tutor, body, cause):
    code = f"def fee(word):\n    {body}\n\nprint(f'${{fee(input())}}')"
    feedback = tutor.review(code, exercise=with_cases({"stdin": "hi\n", "stdout": "$none!"})).feedback
    assert (feedback.cause, feedback.line) == (cause, 2)
    assert feedback.explanation == "The None that line 4 printed is what `fee` gave."


def test_the_word_none_in_a_task_changes_nothing(tutor):
    case, code = {"call": "f(1)", "returns": "'far'"}, "def f(n):\n    if not n:\n        return 0"
    first, second = (
        tutor.review(code, exercise=with_cases(case, contents={"README.md": task})).feedback
        for task in ("None of the numbers is large.", "All of the numbers are small.")
    )
    assert first == second
    assert first.cause == "missing_return"


@pytest.mark.parametrize(
    ("case", "ending"),
    [
        ({"call": "f(2)", "returns": "9"}, ". f(2) should give 9, but your code gave None."),
        ({"call": "f(2)", "stdout": "9"}, ": the call f(2). The output should be '9', but it is '2'."),
        (
            {"stdin": "a\nb\n", "args": ["-v"], "inputs": {"in.txt": "1\n"}, "stdout": "9"},
            ": typing 'a', then 'b', the argument '-v' and a file in.txt that holds '1\\n'. "
            "The output is empty, and should be '9'.",
        ),
    ],
)
def test_a_fresh_input_is_shown_in_the_headline(tutor, case, ending):
    exercise = with_cases({"call": "1", "returns": "1"}, case)
    evidence = tutor.review("f = print", exercise=exercise).evidence
    assert headlines.of_failure(replace(evidence, test=replace(evidence.test, is_fresh=True))) == (
        "Your code passes the tests that you can see, but not a hidden one. "
        f"Here is another input, which is in no test{ending}"
    )
