"""What the tutor says that a program does do, when no small edit repairs it."""

import pytest

from sandtutor.judge.values import Value
from sandtutor.tutor import experiments
from sandtutor.tutor.causes import regularities
from sandtutor.tutor.experiments.behaviour import answers, inputs
from sandtutor.tutor.experiments.behaviour.runs import Run
from tests.support.exercises import with_cases, with_tests

NUMBERS = [(n,) for n in range(-6, 14)]
PAIRS = [(a, b) for a in range(1, 6) for b in range(1, 6)]
LISTS = [([n % 3, n, 5 - n, n % 4][: n % 5],) for n in range(30)]


def value_of(item):
    if isinstance(item, list | tuple):
        return Value(type(item).__name__, None, tuple(map(value_of, item)))
    return Value(type(item).__name__, item)


def runs_of(given, right, own):
    """The runs of the function `own`, with a failing one first."""
    found = [
        Run(
            "f",
            one,
            (*map(repr, one), ""),
            value_of(right(*one)),
            value_of(own(*one)),
            right(*one) != own(*one),
        )
        for one in given
    ]
    return sorted(found, key=lambda run: not run.failed)


@pytest.mark.parametrize(
    ("given", "right", "own", "claim"),
    [
        (NUMBERS, abs, lambda n: 7, ("same_answer", "7")),
        (LISTS, sorted, lambda xs: xs, ("input_unchanged", "")),
        (NUMBERS, lambda n: n > 2, lambda n: n <= 2, ("opposite_answer", "")),
        (LISTS, sorted, lambda xs: tuple(sorted(xs)), ("other_type", "tuple")),
        (NUMBERS, lambda n: n * n, lambda n: (n + 1) ** 2, ("one_step_off.ahead", "19")),
        (PAIRS, lambda a, b: a * b, lambda a, b: a * a, ("ignores_input", "")),
        (NUMBERS, lambda n: n * n, lambda n: n * n - 3, ("off_by_constant.low", "3")),
        (NUMBERS, lambda n: f"{n * n} m", lambda n: f"{n * n + 2} m", ("off_by_constant.high", "2")),
        (NUMBERS, lambda n: n * 0.1, lambda n: n * 0.1 * 3, ("off_by_factor.large", "3")),
        (PAIRS, lambda a, b: a - b, lambda a, b: b - a, ("wrong_sign", "")),
        (LISTS, sorted, lambda xs: xs[::-1], ("items_out_of_order", "")),
        (LISTS, sorted, lambda xs: sorted(xs * 2), ("too_many_items.repeats", "")),
        (LISTS, sorted, lambda xs: [*sorted(xs), 99], ("too_many_items", "")),
        (LISTS, sorted, lambda xs: sorted(xs)[1:], ("too_few_items", "")),
        (NUMBERS, lambda n: n, lambda n: max(n, 0), ("same_wrong_answer", "0")),
        (NUMBERS, lambda n: n, lambda n: n**4 + 1, ("too_large", "")),
        (NUMBERS, lambda n: n > 8, lambda n: n > -2, ("one_answer_too_often", "True")),
        # One run speaks against the claim, or there are too few for it.
        (NUMBERS, lambda n: n * n, lambda n: n * n + (3 if n else -1), ("", "")),
        (NUMBERS, abs, lambda n: 7 if n else 8, ("", "")),
        (PAIRS, lambda a, b: a * b, lambda a, b: a * a + ((a, b) == (2, 2)), ("", "")),
        (NUMBERS[:3], abs, lambda n: abs(n) + 1, ("", "")),
    ],
)
def test_how_the_answers_are_wrong(given, right, own, claim):
    assert answers.describe(runs_of(given, right, own))[:2] == claim


@pytest.mark.parametrize(
    ("given", "fails", "split"),
    [
        (NUMBERS, lambda n: n < 0, ("negative", True, "")),
        (NUMBERS, lambda n: n % 2, ("even", False, "")),
        (NUMBERS, lambda n: n == 0, ("zero", True, "")),
        (NUMBERS, lambda n: n == 9, ("exactly", True, "9")),
        (NUMBERS, lambda n: n > 6, ("at_least", True, "7")),
        (PAIRS, lambda a, b: a == b, ("equal", True, "")),
        (LISTS, lambda xs: len(set(xs)) < len(xs), ("repeated_item", True, "")),
        (NUMBERS, lambda n: n % 3 == 1, None),
        ([(n, name) for n in range(15) for name in ("a", "bb", "cc")], lambda n, name: name == "a", None),
        (NUMBERS[4:10], lambda n: n < 0, None),
    ],
)
def test_for_which_inputs_they_are_wrong(given, fails, split):
    found = inputs.split(runs_of(given, lambda *_: 0, lambda *one: int(fails(*one))))
    assert (found and (found.kind, found.holds, found.number)) == split


def test_each_kind_of_input_has_its_words():
    described = regularities._WORDING.tables["inputs"]  # noqa: SLF001
    assert described.keys() == {*inputs._KINDS, "exactly", "at_least", "at_most", "should_be_true"}  # noqa: SLF001


@pytest.fixture
def unrepaired(tutor, monkeypatch):
    """Reviews a program as if no edit had helped."""
    monkeypatch.setattr(experiments, "investigate", lambda *_, **__: experiments.ExperimentOutcome())
    return lambda code, exercise: tutor.review(code, exercise=exercise)


UNIQUE = {"solution/answer.py": "def f(xs):\n    return [x for x in xs if xs.count(x) == 1]\n"}
EXAMPLES = [([1, 2, 1], [2]), ([4, 3], [4, 3]), ([], []), ([5, 5, 7, 8], [7, 8])]
CALLS = with_cases(
    *({"call": f"f({xs})", "returns": str(want)} for xs, want in EXAMPLES),
    {"call": "f([4711, 4711])", "returns": "[]", "hidden": True},
    contents=UNIQUE,
)
LOOP = "def f(xs):\n    kept = []\n    for x in xs:\n        if {}:\n            kept.append(x)\n    return kept\n"


def test_a_call_is_described_by_its_input_and_its_answer(unrepaired):
    review = unrepaired(LOOP.format("x not in kept"), CALLS)
    feedback, found = review.feedback, review.evidence.regularity
    assert (feedback.cause, feedback.line, feedback.proven) == ("too_many_items", 5, False)
    assert feedback.explanation == (
        f"Your code was tried on {found.tried} inputs. It was wrong on all {found.failed} where an item of `xs` "
        f"is repeated, and right on all {found.tried - found.failed} others. Each wrong answer had all the "
        "right items, and more besides."
    )
    assert "4711" not in repr(review)


def test_the_condition_that_lets_nothing_through_is_shown(unrepaired):
    feedback = unrepaired(LOOP.format("x not in xs"), CALLS).feedback
    assert (feedback.cause, feedback.line) == ("same_answer", 4)
    assert "never let line 5 run" in feedback.hints[2]


def test_a_crash_is_tied_to_its_kind_of_input(unrepaired):
    feedback = unrepaired("def f(xs):\n    first = xs[0]\n    return [first]\n", with_cases(
        {"call": "f([])", "returns": "[]"}, {"call": "f([4, 3, 9])", "returns": "[4]"},
        contents={"solution/answer.py": "def f(xs):\n    return xs[:1]\n"},
    )).feedback  # fmt: skip
    assert "raised IndexError on the one where `xs` is empty" in feedback.explanation


def test_typed_input(unrepaired):
    solution = "a = int(input())\nb = int(input())\nprint('Area:', a * b)\n"
    cases = ({"stdin": f"{a}\n{b}\n", "stdout": f"Area: {a * b}\n"} for a, b in ((3, 4), (10, 7), (5, 2)))
    exercise = with_cases(*cases, contents={"solution/answer.py": solution})
    feedback = unrepaired(solution.replace("a * b", "a * b * 2"), exercise).feedback
    assert (feedback.cause, feedback.line) == ("off_by_factor", 3)
    feedback = unrepaired(solution.replace("a * b", "a * a"), exercise).feedback
    assert "changing only the second typed line never changed" in feedback.explanation


def test_an_attribute_is_traced_to_the_line_that_set_it(unrepaired):
    right = "class Box:\n    def put(self, n):\n        self.size = n * n\n        return 0\n"
    cases = (
        {"setup": f"box = Box()\nbox.put({n})", "call": "box.size", "returns": str(n * n)} for n in (3, 20)
    )
    exercise = with_cases(*cases, contents={"solution/answer.py": right})
    feedback = unrepaired(right.replace("n * n", "n * n + 5"), exercise).feedback
    assert (feedback.cause, feedback.line) == ("off_by_constant", 3)


@pytest.mark.slow
def test_a_test_file(unrepaired):
    tests = "".join(f"def test_{n}(): assert f({xs}) == {want}\n" for n, (xs, want) in enumerate(EXAMPLES))
    exercise = with_tests(f"from answer import f\n{tests}", contents=UNIQUE)
    feedback = unrepaired("def f(xs):\n    return [x for x in xs]\n", exercise).feedback
    assert (feedback.cause, feedback.line) == ("input_unchanged", 2)
