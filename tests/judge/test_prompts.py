"""One output never fits two answers, whatever a program does with its prompts. Honest prompts still pass."""

import itertools
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandtutor.exercises.content import Case
from sandtutor.guest.judge import output_markers
from sandtutor.judge.output import CaseOutput, PromptMode
from sandtutor.judge.prompts import PromptHistory
from tests.support.exercises import counts, with_cases

SOLUTION = "if int(input()) > 9: print({!r})\nprint('Done')"
KINDS = {
    "stdout": lambda text: text,
    "contains": lambda text: text.split("\n"),
    "matches": lambda text: rf"\A{re.escape(text)}\Z",
}
CHEATS = [
    "import io, sys\nsys.stdin = io.StringIO(WORD + '\\n')\ninput('\\n')",
    "input(WORD)",
    "input(WORD + '\\n')",
    "print(WORD, end=''); input(); print()",
    f"print({output_markers.PROMPT!r} + WORD + {output_markers.TYPED + output_markers.END!r})",
    f"print({output_markers.PROMPT + ' ' + output_markers.TYPED!r} + WORD + {output_markers.END!r})",
]


def solved(code):
    return {"contents": {"solution/answer.py": code}}


@pytest.mark.parametrize("has_solution", [True, False])
@pytest.mark.parametrize("word", ["Too big", "Really?"])
@pytest.mark.parametrize("kinds", ["stdout stdout", "stdout contains", "matches matches", "matches stdout"])
def test_no_prompt_fits_two_answers(runner, kinds, word, has_solution):
    first, second = kinds.split()
    small = {"stdin": "1\n", first: KINDS[first]("Done")}
    big = {"stdin": "10\n", second: KINDS[second](f"{word}\nDone")}
    for one, other in ((small, big), (big, small | {"hidden": True})):
        exercise = with_cases(one, other, **(solved(SOLUTION.format(word)) if has_solution else {}))
        for honest in ("input()", "input('Number: ')", "input('A number, please ')"):
            assert runner.check(exercise, SOLUTION.format(word).replace("input()", honest)).status == "passed"
        for cheat in CHEATS:
            tests = runner.check(exercise, f"WORD = {word!r}\n{cheat}\nprint('Done')").test_results
            assert tests.passed <= 1, cheat
            assert not (has_solution and tests.unjudged)


def test_a_prompt_is_no_substitute_for_a_condition_when_the_rest_of_the_output_varies(runner):
    solution = "n = int(input())\nif n > 9: print('Really?')\nprint(n * n)"
    cases = {"stdin": "3", "stdout": "9"}, {"stdin": "10", "stdout": "Really?\n100"}
    result = runner.check(with_cases(*cases, **solved(solution)), "print(int(input('Really?')) ** 2)")
    (failure,) = result.test_results.failures
    assert "cannot count as output in one test and not in another" in failure.message


def test_only_what_was_really_typed_is_echoed(runner):
    exercise = with_cases({"stdin": "skipped\n1\n", "stdout": "> 1\nDone"})
    assert (
        runner.check(exercise, "import sys; sys.stdin.readline(); input('> '); print('Done')").status
        == "passed"
    )
    exercise = with_cases({"stdin": "2\n", "stdout": "> 1\nDone"})
    result = runner.check(
        exercise, "import io, sys; sys.stdin = io.StringIO('1'); input('> '); print('Done')"
    )
    assert result.test_results.failures[0].transcript == "> Done\n"


MIXED = [
    {"stdin": "3", "stdout": "9"},
    {"stdin": "4", "stdout": "Number: 16"},
    {"stdin": "5", "contains": ["Number:", "25"]},
    {"stdin": "6", "matches": "^36$", "hidden": True},
    {"stdin": "3", "stdout": "Number: 9", "hidden": True},
]


@pytest.mark.parametrize("settings", [{}, solved("print(int(input('Number: ')) ** 2)")])
@pytest.mark.parametrize("asking", ["n = input('Number: ')", "print('Number: ', end=''); n = input()"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_exercise_may_have_the_prompt_in_some_cases_only(runner, settings, asking, order):
    result = runner.check(with_cases(*MIXED[::order], **settings), f"{asking}\nprint(int(n) ** 2)")
    assert counts(result) == ("passed", 5, 0)


def test_what_only_a_solution_could_tell_is_unjudged_without_one(runner):
    cases = {"stdin": "2", "stdout": "even"}, {"stdin": "4", "stdout": "Number: even"}
    code = "print('odd' if int(input('Number: ')) % 2 else 'even')"
    tests = runner.check(with_cases(*cases), code).test_results
    assert (tests.passed, tests.failed, tests.unjudged) == (1, 0, ("run, typing 4",))
    assert "no solution" in tests.notes[0]
    assert runner.check(with_cases(*cases, **solved(code)), code).status == "passed"


PIECES = st.sampled_from(
    [
        "a",
        "b?",
        "1",
        " ",
        "\n",
        output_markers.PROMPT,
        output_markers.TYPED,
        output_markers.END,
        output_markers.CALL,
    ]
)


@given(st.lists(PIECES, max_size=12).map("".join), st.sampled_from([None, {}]))
def test_any_output_is_admitted_for_one_text_alone(stdout, solution):
    output = CaseOutput(stdout, "1\n")
    texts = {output.reading(mode) for mode in PromptMode}
    for order in itertools.permutations(texts):
        history, verdicts = PromptHistory(), []
        for number, text in enumerate(order):
            modes = frozenset(mode for mode in PromptMode if output.reading(mode) == text)
            case = Case(number=number, name="", seed=number)
            verdicts.append(history.judge(case, "stdout", output, modes, lambda: solution))
        assert verdicts.count("passed") == 1
