"""Tests that the bridge cannot carry are unjudged, and `shared_process` runs them as plain pytest does."""

import json

import pytest

from sandtutor import ExerciseError, Policy, Runner, judge
from tests.support.exercises import counts, verdicts, with_tests

# The learner's cell lacks this file, and nothing tells the bridge so.
SILENT = "import answer\ndef test_it(): assert answer.f() == '7'"
READS = "def f(): return open('data.txt').read()"
DATA = {"data.txt": "7"}


def test_a_failure_that_one_cell_does_not_have_is_unjudged(runner):
    result = runner.check(with_tests(SILENT + "\ndef test_other(): pass", contents=DATA), READS)
    tests = result.test_results
    assert (result.status, result.error, tests.failed, tests.unjudged) == ("failed", None, 0, ("test_it",))
    assert (tests.points, tests.max_points, tests.failures) == (1, 2, ())
    assert "cannot judge" in tests.notes[0]
    assert runner.check(with_tests(SILENT, contents=DATA, shared_process=True), READS).status == "passed"


def test_a_failure_in_both_is_the_learners_and_tells_nothing_of_the_one_cell(runner):
    code = "def f():\n    try: text = open('data.txt').read()\n    except OSError: return 'apart'\n    print('MARK' + text); raise ValueError('MARK' + text)"
    result = runner.check(with_tests(SILENT, contents=DATA), code)
    assert verdicts(result) == {"test_it": "failed"}
    assert "MARK" not in json.dumps(result.to_dict())


@pytest.mark.slow
def test_the_learners_limits_hold_in_the_one_cell(tight):
    code = "import os\ndef f():\n    if os.path.exists('data.txt'): {}\n    return '7' * os.path.exists('data.txt')"
    exercise = with_tests(SILENT, contents=DATA)
    assert verdicts(tight.check(exercise, code.format("pass"))) == {"test_it": "unjudged"}
    for deed in ("sum(range(10**10))", "bytearray(100 << 20)"):
        assert verdicts(tight.check(exercise, code.format(deed))) == {"test_it": "failed"}


def test_a_hidden_test_shares_a_cell_with_the_learners_code_only_for_the_teacher(runner):
    check = runner.judge(with_tests(hidden=SILENT, contents=DATA), READS)
    assert verdicts(check.outcome.result) == {"hidden 1": "failed"}
    graded = judge.with_hidden_second_opinions(check)
    assert [test.state for test in graded.tests] == ["unjudged"]
    assert graded.outcome.result == check.outcome.result


def test_a_hidden_test_that_the_solution_cannot_pass_over_the_bridge_is_unjudged(runner):
    exercise = with_tests(hidden=SILENT, contents=DATA | {"solution/answer.py": READS})
    assert verdicts(runner.check(exercise, READS)) == {"hidden 1": "unjudged"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "code", "reason"),
    [
        ("assert answer.Money(5) == 5", "class Money:\n    def __init__(self, n): self.n = n\n    def __eq__(self, other): return self.n == other", "how it compares"),
        ("assert len(answer.f()) == 10**7", "f = lambda: 'x' * 10**7", "more than 8 MB"),
        ("assert answer.f('x' * 10**7)", "f = len", "more than 8 MB"),
        ("sys.settrace(lambda *_: None)\n    try: answer.f()\n    finally: sys.settrace(None)", "f = list", "traces your code"),
        ("assert answer.f(sys._getframe())", "f = lambda _: True", "its own frame object"),
    ],
)  # fmt: skip
def test_what_cannot_cross_is_unjudged_even_if_it_is_hidden(runner, test, code, reason):
    tests = f"import sys, answer\ndef test_it():\n    {test}\ndef test_next(): answer.__doc__"
    result = runner.check(with_tests(tests, hidden=tests), code)
    assert (result.test_results.unjudged, result.test_results.passed) == (("test_it", "hidden 1"), 2)
    assert reason in result.test_results.notes[0]
    assert runner.check(with_tests(tests, shared_process=True), code).status == "passed"


@pytest.mark.parametrize("shared", [False, True])
def test_another_program_is_never_started_and_costs_no_point(runner, tmp_path, shared):
    tests = (
        f"import subprocess\ndef test_it(): subprocess.run(['touch', {str(tmp_path / 'made')!r}], check=True)"
    )
    assert verdicts(runner.check(with_tests(tests, shared_process=shared), "")) == {"test_it": "unjudged"}
    assert not (tmp_path / "made").exists()
    exec(tests + "\ntest_it()", {})
    assert (tmp_path / "made").exists()


@pytest.mark.slow
def test_a_timeout_that_the_bridge_caused_is_unjudged():
    tests = "import answer\ndef test_it():\n    for n in range(10**5): answer.f(n)"
    with Runner(Policy(cpu_seconds=0.3, wall_seconds=0.6)) as runner:
        assert verdicts(runner.check(with_tests(tests), "f = abs")) == {"test_it": "unjudged"}


def test_a_shared_process_tells_the_learner_as_much_as_the_bridge(runner):
    tests = "from answer import f\ndef test_good(): assert f(1) == 1\ndef test_bad(): f(0)\ndef test_wrong(): assert f(2) == 2"
    exercise = with_tests(tests, shared_process=True, prelude="one.py", contents={"one.py": "ONE = 1"})
    result = runner.check(exercise, "def f(n):\n    print('got', n)\n    return ONE / n")
    assert (result.stdout, result.error.type, result.error.line) == ("got 0\n", "ZeroDivisionError", 3)
    assert "test_answer" not in result.stderr
    assert (result.test_results.failures[1].expected, result.test_results.failures[1].actual) == ("2", "0.5")
    assert counts(runner.check(exercise, "1 / 0")) == ("error", 0, 3)
    assert runner.check(exercise, "import socket").status == "blocked"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trouble", "status"),
    [
        ("while True: pass", "timeout"),
        ("__import__('os')._exit(0)", "failed"),
        ("bytearray(1 << 30)", "failed"),
        ("""while True: __import__('os').write(4, b'\\n{"kind":"Started","number":1}\\n'); sum(range(10**5))""", "timeout"),
    ],
)  # fmt: skip
def test_trouble_in_a_shared_process_costs_that_test_alone(tight, trouble, status):
    tests = "import pytest, answer\n@pytest.mark.parametrize('n', range(3))\ndef test_it(n): answer.f(n)"
    result = tight.check(
        with_tests(tests, shared_process=True), f"def f(n):\n    if n == 1:\n        {trouble}"
    )
    assert counts(result) == (status, 2, 1)


def test_the_exercises_files_win_in_a_shared_process_and_the_sandbox_holds(tight, tmp_path):
    tests = "import answer\ndef test_it(): answer.f()"
    code = f"def f(): open({str(tmp_path / 'made')!r}, 'w').close()"
    skips = "import pytest\n@pytest.fixture(autouse=True)\ndef skip(): pytest.skip()"
    files = {"answer.py": code, "test_answer.py": "def test_it(): pass", "conftest.py": skips}
    assert counts(tight.check(with_tests(tests, shared_process=True), files)) == ("failed", 0, 1)
    assert not (tmp_path / "made").exists()
    exec(code + "\nf()", {})
    assert (tmp_path / "made").exists()


def test_a_conversation_works_in_a_shared_process(runner):
    exercise = with_tests("def test_it(program): assert program().send(2) == '4\\n'", shared_process=True)
    assert runner.check(exercise, "print(2 * int(input()))").status == "passed"
    assert runner.check(exercise, "input(); 1 / 0").error.type == "ZeroDivisionError"


@pytest.mark.needs("linux")
@pytest.mark.parametrize("tests", ["import bs4_x", "def test_it(): import bs4_x"])
def test_a_package_that_the_tests_lack_gets_its_install_command(runner, tests):
    with pytest.raises(ExerciseError, match="pip install bs4_x"):
        runner.check(with_tests(tests), "")


@pytest.mark.parametrize(
    ("test", "code"),
    [
        ("a = numpy.zeros(2); b = answer.f(a); b[0] = 1; assert a[0] == 0", "f = lambda a: a[:]"),
        ("d = {1: 1}; keys = answer.f(d); d[2] = 2; assert len(keys) == 1", "f = lambda d: d.keys()"),
        ("t = (1, [2]); assert answer.f(t) is not t", "f = lambda t: t"),
        ("here = os.getcwd(); answer.f(); assert os.getcwd() == here", "import os\ndef f(): os.mkdir('in'); os.chdir('in')"),
        ("out = sys.stdout; answer.f(); assert sys.stdout is out", "import io, sys\ndef f(): sys.stdout = io.StringIO()"),
    ],
)  # fmt: skip
def test_a_pass_that_only_the_bridge_gives_is_unjudged(runner, test, code):
    tests = f"import os, sys, answer\n{'import numpy' * ('numpy' in test)}\ndef test_it(): {test}"
    assert verdicts(runner.check(with_tests(tests), code)) == {"test_it": "unjudged"}


@pytest.mark.slow
def test_time_between_forged_tests_counts_towards_the_total():
    code = """\
import json, os, sys, threading
def say(kind, **fields): os.write(4, b"\\n%b\\n" % json.dumps({"kind": kind, **fields}).encode())
if "pytest" in sys.modules:
    for n in range(50): say("Listed", name=str(n), points=1)
    say("Collected")
    for n in range(50): threading.Event().wait(0.3); say("Started", number=n); say("Ended", number=n, outcome="passed")
"""
    with Runner(Policy(checks="warn", cpu_seconds=1, total_seconds=2)) as runner:
        tests = runner.check(with_tests("import answer", shared_process=True), code).test_results
    assert tests.passed < 10
