"""Quick cases run together in one trial. That must change nothing but the time that it takes."""

import math

import pytest
from msgspec.structs import replace

from sandtutor import Policy
from sandtutor.execution.supervisor import Supervisor
from sandtutor.judge import batches
from tests.support.exercises import with_cases

CASES = with_cases(
    *({"call": f"f({n})", "returns": str(n)} for n in range(5)),
    {"call": "f('a') + 1", "raises": "TypeError"},
    *({"call": f"f({n})", "returns": str(n), "hidden": n > 6} for n in range(5, 11)),
)


@pytest.fixture
def trials(monkeypatch):
    """How many cases each trial was given. A busy machine is not allowed to prevent a batch."""
    sizes, run = [], Supervisor.run

    def counted(self, command, **options):
        sizes.append(len(command.get("batch", [command])))
        run(self, command, **options)

    monkeypatch.setattr(Supervisor, "run", counted)
    monkeypatch.setattr(batches, "_QUICK_SECONDS", math.inf)
    monkeypatch.setattr(batches, "_PATIENCE_SECONDS", math.inf)
    return sizes


def on_three(statement):
    return f"import json\nseen = []\ndef f(n):\n    seen.append(n)\n    if n == 3:\n        {statement}\n    return n * len(seen)\n"


def test_right_and_wrong_answers_are_batched_alike(runner, trials):
    assert runner.check(CASES, on_three("pass")).status == "passed"
    assert runner.check(CASES, "def f(n): return 3 if n != 'a' else n").test_results.passed == 2
    assert trials == [1, 4, 1, 1, 1, 1, 3] * 2


@pytest.mark.parametrize(
    ("statement", "passed"),
    [
        ("return 0", 11),
        ("print('here')", 12),
        ("raise ValueError('no')", 11),
        ("raise SystemExit(0)", 11),
        ("return f(n)", 11),
        ("json.dumps = None", 12),
        ("seen.append([0] * 10**10)", 11),
        ("for _ in iter(int, 1): pass", 11),
        ("while n: pass", 11),
    ],
)
def test_the_result_is_the_same_as_one_by_one(runner, trials, monkeypatch, statement, passed):
    runner = runner.with_policy(Policy(cpu_seconds=0.2))
    batched = runner.check(CASES, on_three(statement))
    assert max(trials) > 1
    monkeypatch.setattr(batches, "_MAX_CASES", 1)
    assert replace(batched, duration_ms=0) == replace(runner.check(CASES, on_three(statement)), duration_ms=0)
    assert batched.test_results.passed == passed


def test_a_failed_batch_leaves_nothing_behind(runner, trials):
    result = runner.check(CASES, "import re\n" + on_three("return len(re.findall('[[a-z]]', 'b'))"))
    assert 4 in trials
    assert "FutureWarning" in result.stderr


def test_code_that_may_write_a_file_is_not_batched(runner, trials):
    result = runner.check(CASES, on_three("open('made.txt', 'w').write('x'); return 0"))
    assert (max(trials), [file.name for file in result.files]) == (1, ["made.txt"])


@pytest.mark.parametrize("patience", [0.03, math.inf])
def test_cases_that_fit_the_limit_only_one_by_one_pass(runner, trials, monkeypatch, patience):
    monkeypatch.setattr(batches, "_PATIENCE_SECONDS", patience)
    exercise = with_cases(*({"call": f"f({n})", "returns": "None"} for n in range(25)))
    code = "def f(n):\n    for _ in range(2 * 10**6 * bool(n)): pass"
    assert runner.with_policy(Policy(cpu_seconds=0.15)).check(exercise, code).status == "passed"
    assert trials[:3] == [1, 24, 1]
