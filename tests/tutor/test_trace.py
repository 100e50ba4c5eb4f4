"""The step-by-step trace: in the evidence, and as a table."""

import json

import pytest

from sandtutor import Tutor
from tests.support.exercises import with_cases, with_tests

TOTAL = "def total(xs):\n    t = 0\n    for x in xs:\n        t += x\n        print(t)\n    return t\n"


def rows(review):
    return [
        (step.event, step.line, step.variables, step.output, step.value)
        for step in review.evidence.trace.steps
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    "exercise",
    [
        with_cases({"call": "total([4, 5, 6, 7])", "returns": "'a'"}, {"call": "total([4])", "returns": "'b'"}),
        with_tests("from answer import total\ndef test_a(): assert total([4, 5, 6, 7]) == 'a'\ndef test_b(): assert total([4]) == 'b'"),
    ],
)  # fmt: skip
def test_it_follows_the_failing_test_that_is_shown(tutor, exercise):
    xs = {"xs": "[4]"}
    assert rows(tutor.review(TOTAL + "total([9, 9])", exercise=exercise)) == [
        ("call", 1, xs, "", ""),
        ("line", 2, xs | {"t": "0"}, "", ""),
        ("line", 3, xs | {"t": "0", "x": "4"}, "", ""),
        ("line", 4, xs | {"t": "4", "x": "4"}, "", ""),
        ("line", 5, xs | {"t": "4", "x": "4"}, "4\n", ""),
        ("line", 3, xs | {"t": "4", "x": "4"}, "", ""),
        ("return", 6, xs | {"t": "4", "x": "4"}, "", "4"),
    ]


def test_it_follows_a_run_into_calls_and_up_to_its_exception(tutor):
    review = tutor.review(
        "def half(n):\n    return [1 / m for m in [n]]\nx = half(int(input('n? ')))\nhalf(0)", stdin="2\n"
    )
    assert rows(review) == [
        ("line", 1, {}, "", ""),
        ("line", 3, {}, "n? ", ""),
        ("call", 1, {"n": "2"}, "", ""),
        ("return", 2, {"n": "2"}, "", "[0.5]"),
        ("line", 3, {"x": "[0.5]"}, "", ""),
        ("line", 4, {"x": "[0.5]"}, "", ""),
        ("call", 1, {"n": "0"}, "", ""),
        ("raise", 2, {"n": "0"}, "", "ZeroDivisionError"),
        ("raise", 4, {"x": "[0.5]"}, "", "ZeroDivisionError"),
    ]


def test_a_case_shows_what_was_typed(tutor):
    review = tutor.review(
        "name = input('Name? ')\nprint(name)", exercise=with_cases({"stdin": "Ada\n", "stdout": "no"})
    )
    assert [step.output for step in review.evidence.trace.steps] == ["Name? Ada\n", "Ada\n"]


def test_it_draws_the_same_random_numbers_as_the_run(tutor):
    reviews = [tutor.review("import random\nx = random.random()\nprint(x)\n1 / 0") for _ in range(2)]
    assert reviews[0].result.stdout != reviews[1].result.stdout
    for review in reviews:
        assert review.evidence.trace.steps[-1].variables["x"] == review.result.stdout.strip()


def test_a_second_run_that_goes_another_way_is_not_shown(tutor):
    review = tutor.review("import sys\nif sys.gettrace(): [][0]\n1 / 0")
    assert (review.result.error.type, review.evidence.trace) == ("ZeroDivisionError", None)


@pytest.mark.parametrize(
    "code",
    [
        "xs = []\nwhile True:\n    xs.append('x' * 999)\n    print('y' * 9)",
        "def f(n):\n    return f(n + 1)\nf(0)",
        "\n".join(f"v{n} = ['é' * 500] * 500" for n in range(300)) + "\n1 / 0",
    ],
)
def test_it_is_bounded(tight, code):
    trace = Tutor(tight).review(code).evidence.to_dict()["trace"]
    assert (len(trace["steps"]), trace["cut"]) == (200, True)
    assert max(len(json.dumps(step, ensure_ascii=False)) for step in trace["steps"]) < 1700


def test_it_runs_no_repr_of_the_learners_and_holds_no_host_path(tutor):
    code = "import os\nclass P:\n    def __repr__(self):\n        while True: pass\np = P()\np.x = [1]\nhere, lib = os.getcwd(), os.__file__\n1 / 0"
    review = tutor.review(code)
    shown = {"p": "P(x=[1])", "here": "'.'", "lib": "'<python>/os.py'"}
    assert review.evidence.trace.steps[-1].variables == shown
    assert review.evidence.raised.snapshot.variables == (shown,)


def test_the_table_shows_what_each_line_changed(cli, tmp_path):
    (tmp_path / "a.py").write_text(TOTAL + "total([4])")
    ran = cli("run", "a.py", "--trace")
    assert (ran.returncode, ran.stdout) == (0, "4\n")
    assert ran.stderr.strip("\n").split("\n") == [
        "  line  code            variables             output",
        "     1  def total(xs):",
        "     7  total([4])      enters total",
        "     1  def total(xs):  called with xs = [4]",
        "     2    t = 0         t = 0",
        "     3    for x in xs:  x = 4",
        "     4      t += x      t = 4",
        "     5      print(t)                          4",
        "     3    for x in xs:",
        "     6    return t      gives 4",
    ]


def test_the_table_fits_a_narrow_terminal_and_commands_none(cli, tmp_path):
    (tmp_path / "a.py").write_text(
        "words = input().split() * 9  # \x1b[2J and a long comment\nprint(*words)\n1 / 0"
    )
    ran = cli("run", "a.py", "--trace", "--hints", "3", stdin="\x1b]0;x\x07 b\n", COLUMNS="60")
    table = ran.stderr[ran.stderr.index("  line  code") :]
    assert "\x1b" not in table
    assert max(map(len, table.split("\n"))) < 60
    assert "Hint 3: Replace the 0" in table


@pytest.mark.slow
def test_check_shows_the_score_the_trace_and_then_the_cause(cli, tmp_path):
    (tmp_path / "leap.py").write_text(
        "def is_leap(year):\n    return year % 4 == 0 or year % 100 != 0 or year % 400 == 0"
    )
    shown = cli("check", "leap-year", "--trace", "--hints", "1").stdout
    parts = [
        "tests passed",
        "is_leap(2023) should give False",
        "year = 2023",
        "2 │ ",
        "What did you expect",
        "Hint 1",
        "--hints 2",
    ]
    assert [shown.index(part) for part in parts] == sorted(shown.index(part) for part in parts)
    answer = json.loads(cli("check", "leap-year", "--trace", "--json").stdout)
    assert (answer["feedback"]["proven"], answer["trace"]["steps"][-1]["value"]) == (True, "True")


@pytest.mark.parametrize(
    ("code", "words"),
    [("def is_leap(:", "none of the code ran"), ("def is_leap(y):\n    return y % 4 == 0 and y % 100 != 0 or y % 400 == 0", "The steps of is_leap(2023), which passed")],
)  # fmt: skip
def test_check_says_what_it_traces_when_no_visible_test_failed(cli, tmp_path, code, words):
    (tmp_path / "leap.py").write_text(code)
    assert words in cli("check", "leap-year", "--trace").stdout


def test_a_loop_that_is_proved_endless_is_followed_for_fewer_turns(tutor):
    code = "def f(n):\n    i = 0\n    while i < 3000:\n        i += 1\n    while n != 0:\n        n -= 2\n"
    loop = tutor.review(code, exercise=with_cases({"call": "f(5)", "returns": "0"})).evidence.loop
    assert (loop.place.line, loop.turns.turns) == (5, 2000)
