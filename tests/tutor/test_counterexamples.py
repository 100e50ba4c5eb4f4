"""When only hidden tests fail, the learner is shown a small input that is in no test."""

import pytest

from sandtutor import Exercise
from sandtutor.tutor.experiments import counterexamples
from sandtutor.tutor.experiments.reference import Reference
from sandtutor.tutor.experiments.repair_cell import RepairCell

SOLUTION = "def best(x):\n    return x.index(max(x))"
LAST_OF_A_TIE = "def best(x):\n    return len(x) - 1 - x[::-1].index(max(x))"
CASES = [
    {"call": "best([1, 1, 5])", "returns": "2"},
    {"call": "best([7, 2])", "returns": "0"},
    {"call": "best([1,1])", "returns": "0", "hidden": True},
]


def found_for(runner, exercise, code):
    check = runner.judge(exercise, code)
    assert {test.hidden for test in check.tests if test.state == "failed"} == {True}
    return counterexamples.find(check, Reference(check.context))


def exercise_with(contents=(), **settings):
    contents = {"solution/main.py": SOLUTION, **dict(contents)}
    return Exercise.from_dict({"files": ["main.py"], "case": CASES, "contents": contents, **settings})


def test_it_is_shrunk_and_no_hidden_input_reaches_the_learners_cell(runner, monkeypatch):
    sent = []

    class LearnersCell(RepairCell):
        def send(self, command):
            sent.extend(probe["call"] for probe in command["probes"])
            return super().send(command)

    monkeypatch.setattr(counterexamples, "RepairCell", LearnersCell)
    found = found_for(runner, exercise_with(), LAST_OF_A_TIE)
    assert (found.case.call, found.failure.expected, found.failure.actual) == ("best([2, 2])", "0", "1")
    assert not found.hidden
    assert "best([2, 2])" in sent
    assert "best([1, 1])" not in sent


def test_test_files_give_the_inputs_and_rule_out_the_hidden_ones(runner):
    test = "from main import best\ndef test_it():\n    assert best({}) == {}\n    assert best({}) == 0"
    files = {
        "test_seen.py": test.format([1, 1, 5], 2, [7, 2]),
        "hidden/test_tie.py": test.format([1, 1], 0, [2, 2]),
    }
    assert found_for(runner, exercise_with(files, case=[]), LAST_OF_A_TIE).case.call == "best([3, 3])"


def test_there_is_none_if_the_exercise_says_so(runner):
    assert found_for(runner, exercise_with(counterexamples=False), LAST_OF_A_TIE) is None


def test_there_is_none_if_one_of_many_alternatives_differs(runner):
    others = {f"alternatives/{number}.py": f"{SOLUTION} + {number} * 0" for number in range(4)}
    exercise = exercise_with(others | {"alternatives/last.py": LAST_OF_A_TIE})
    assert found_for(runner, exercise, LAST_OF_A_TIE) is None


@pytest.mark.parametrize(
    ("name", "code", "call", "inputs"),
    [
        (
            "big-wheel",
            "def can_ride(height, age, with_adult):\n    return age >= 12 or with_adult and height >= 120",
            "can_ride(110, 12, True)",
            [],
        ),
        (
            "rain-gauge",
            "def total_rain(name):\n    return sum({int(line.split()[1]) for line in open(name)})",
            "total_rain('example.txt')",
            ["example.txt"],
        ),
    ],
)
def test_in_the_course(runner, name, code, call, inputs):
    case = found_for(runner, Exercise.load(name), code).case
    assert (case.call, list(case.inputs)) == (call, inputs)
