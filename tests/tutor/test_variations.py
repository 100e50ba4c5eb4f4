"""Generated inputs keep the rules that the visible cases share, and cover what those leave open."""

import ast
from collections.abc import Callable
from typing import Any

import pytest

from sandtutor import Exercise, Runner
from sandtutor.exercises.content import Case
from sandtutor.judge import CheckContext
from sandtutor.tutor.experiments import reference, script_cases
from sandtutor.tutor.experiments.reference import Reference
from sandtutor.tutor.experiments.variations import InputGenerator


def generated(*cases: dict[str, Any], source: str = "def f(): ...") -> list[Case]:
    return InputGenerator([Case(number=1, name="", **case) for case in cases], source).cases()


def holds(rule: Callable[..., object], case: Case) -> bool:
    names = {"f": rule}
    exec(case.setup, names)
    return bool(eval(case.call or "", names))


@pytest.mark.parametrize(
    ("calls", "always", "sometimes"),
    [
        (
            ["f([1, 5, 9])", "f([2, 3])"],
            lambda x: x and x == sorted(set(x)) and x[0] > 0,
            lambda x: len(x) == 1,
        ),
        (["f([4, 1, 4])", "f([])"], lambda x: all(one > 0 for one in x), lambda x: len(set(x)) == 1 < len(x)),
        (["f(0)", "f(-90817263544536271)"], lambda x: abs(x) <= 200, lambda x: x == -1),
        (["f([3, 1], [2, 2])", "f([7], [5])"], lambda x, y: len(x) == len(y), lambda x, y: len(x) > 2),
        (["f([3, 1, 8], 2)", "f([7, 9], 0)"], lambda x, at: 0 <= at < len(x), lambda x, at: at == 1),
        (["f(8, [3, 8, 1])", "f(7, [7, 9])"], lambda one, x: one in x, lambda one, x: one == x[-1]),
        (["f(1, 5)", "f(3, 9)"], lambda low, high: low <= high, lambda low, high: low == high),
        (["f(2.5, up=True)", "f(7.0, up=True)"], lambda x, up: type(x) is float, lambda x, up: up is False),
        (
            ["f({'a': 1, 'b': 1})", "f({})"],
            lambda x: set(x.values()) <= {1, 2, 3, 4, 5},
            lambda x: len(x) == 1,
        ),
        (["f({1, 2})", "f({5})"], lambda x: type(x) is set and x, lambda x: len(x) > 2),
        (["f([('Al', 3), ('Bo', 1)])"], lambda x: all(n.istitle() and a > 0 for n, a in x), lambda x: x[2:]),
        (["f([[1, 2], [4, 3]])", "f([[7]])"], lambda x: {len(row) for row in x} == {len(x)}, lambda x: x[1:]),
        (["f('1101')", "f('10')"], lambda x: set(x) <= {"0", "1"} and x == str(int(x)), lambda x: "00" in x),
        (
            ["f('09:15')", "f('17:40')"],
            lambda x: "09" <= x[:2] <= "17" and len(x) == 5,
            lambda x: x == "09:40",
        ),
        (["f('bd')", "f('cb')", "f('gfe')"], lambda x: x.isalpha() and x.islower(), lambda x: "x" in x),
    ],
)
def test_arguments_keep_the_shared_rules_and_cover_the_rest(calls, always, sometimes):
    cases = generated(*({"call": call} for call in calls))
    assert [case.call for case in cases if not holds(always, case)] == []
    assert any(holds(sometimes, case) for case in cases)
    assert cases == generated(*({"call": call} for call in calls))


def test_the_solutions_bounds_and_words_are_used():
    source = "def f(n, unit):\n    return n >= 90 and unit == 'km'"
    cases = generated(
        {"call": "f(50, 'km')"}, {"call": "f(85, 'mile')"}, {"call": "f(61, 'km')"}, source=source
    )
    numbers, units = zip(*(ast.literal_eval(case.call[1:]) for case in cases), strict=True)
    assert {89, 90, 91} <= set(numbers)
    assert set(units) == {"km", "mile"}


def test_a_variable_from_setup_counts_as_an_argument():
    cases = generated({"setup": "x = [3, 1, 2]", "call": "round(f(x, 2), 3)"}, {"call": "f([5, 4], 0)"})
    assert all(holds(lambda x, at: at < len(x), case) for case in cases)
    assert {case.call[-4:] for case in cases if case.setup} == {", 3)"}
    assert len({case.setup for case in cases}) > 10


def test_typed_lines_keep_their_count_or_their_last_word():
    counted = [case.stdin.split() for case in generated({"stdin": "2\n5\n8\n"}, {"stdin": "1\n4\n"})]
    assert all(int(lines[0]) == len(lines) - 1 for lines in counted)
    ended = [case.stdin.split() for case in generated({"stdin": "3\n9\nend\n"}, {"stdin": "end\n"})]
    assert all(lines.index("end") == len(lines) - 1 for lines in ended)
    assert max(map(len, counted)) > 3 < max(map(len, ended))


def test_a_data_file_keeps_its_heading_and_its_columns():
    cases = generated({"call": "f('a.csv')", "inputs": {"a.csv": "name,age\nAnn,31\nBob,7\n"}})
    assert {case.call for case in cases} == {"f('a.csv')"}
    for case in cases:
        heading, *rows = case.inputs["a.csv"].splitlines()
        assert heading == "name,age"
        assert all(row.split(",")[1].isdigit() for row in rows)


def test_a_script_becomes_cases_with_only_the_steps_that_matter():
    script = ["_module('bank').Card(3)", "_module('bank').fee(1)", "_[0].pay", "_[2](2)", "_[0].balance"]
    cases = [(one.case.setup, one.case.call) for one in script_cases.cases_of(script, "bank")]
    assert cases[1:] == [
        ("", "fee(1)"),
        ("card1 = Card(3)", "card1.pay(2)"),
        ("card1 = Card(3)\ncard1.pay(2)", "card1.balance"),
    ]


def reference_for(runner: Runner, exercise: Exercise) -> tuple[CheckContext, Reference]:
    context = CheckContext(runner.backend, runner.policy, exercise, exercise.content.solution)
    return context, Reference(context)


def exercise_of(solution: str, *cases: dict[str, Any], **contents: str) -> Exercise:
    contents = {"solution/main.py": solution} | {
        name.replace("__", "/") + ".py": text for name, text in contents.items()
    }
    return Exercise.from_dict({"files": ["main.py"], "case": list(cases), "contents": contents})


def rejected(runner: Runner, exercise: Exercise, *programs: str) -> list[bool]:
    context, known = reference_for(runner, exercise)
    assert known.examples
    return [not all(known.votes(context, {exercise.files[0]: one}, known.examples)) for one in programs]


def test_a_lucky_loop_direction_is_rejected(runner):
    solution = "def back(t):\n    return ''.join(chr((ord(c) - 98) % 26 + 97) for c in t)"
    pairs = {"bd": "ac", "cb": "ba", "gfe": "fed"}
    cases = [{"call": f"back({one!r})", "returns": repr(other)} for one, other in pairs.items()]
    lucky = "def back(t):\n    for c in t[::-1]:\n        t = t.replace(c, chr((ord(c) - 98) % 26 + 97))\n    return t"
    assert rejected(runner, exercise_of(solution, *cases), lucky, solution) == [True, False]


def test_a_lucky_key_is_rejected(runner):
    lucky = (
        "def total_rain(name):\n    return sum({w: int(w) for w in open(name).read().split()[1::2]}.values())"
    )
    right = "def total_rain(name):\n    return sum(map(int, open(name).read().split()[1::2]))"
    assert rejected(runner, Exercise.load("rain-gauge"), lucky, right) == [True, False]


def test_contains_asks_only_for_the_number(runner):
    cases = [{"stdin": f"{n}\n", "contains": [str(2 * n)]} for n in (2, 9)]
    exercise = exercise_of("print('Twice that is', 2 * int(input()))", *cases)
    wrong = "n = int(input())\nprint({2: 4, 9: 18}.get(n))"
    assert rejected(runner, exercise, wrong, "print(int(input('n? ')) * 2, 'in all')") == [True, False]


def test_an_input_on_which_right_answers_differ_is_dropped(runner):
    solution = "def best(x):\n    return x.index(max(x))"
    last = "def best(x):\n    return len(x) - 1 - x[::-1].index(max(x))"
    cases = {"call": "best([1, 1, 5])", "returns": "2"}, {"call": "best([7, 2])", "returns": "0"}
    assert rejected(runner, exercise_of(solution, *cases), last) == [True]
    assert rejected(runner, exercise_of(solution, *cases, alternatives__last=last), last) == [False]


def test_the_calls_in_a_test_file_are_varied_for_any_module(runner):
    context, known = reference_for(runner, Exercise.load("kitchen-scales"))
    probes = [probe for probe in known.variations() if probe.subject == "to_grams"]
    verdicts = []
    for formula in ("448 * pounds + 28 * ounces", "448 * min(pounds, 1) + 28 * ounces"):
        files = {"kitchen.py": f"def to_grams(pounds, ounces):\n    return {formula}"}
        with reference.cell_for(context, files) as cell:
            (run,) = cell.attempt([()], [probe.input for probe in probes], cover=True)
        verdicts.append(all(probe.accepts(one) for probe, one in zip(probes, run.behaviours, strict=True)))
    assert verdicts == [True, False]
