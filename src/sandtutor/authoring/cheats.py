"""Finds weak tests, which a submission can pass without doing the task, by running such submissions.

A test is reported only if it also fails a control: the same submission without the trick. So a test whose
right answer happens to be empty, None or constant is not reported.
"""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from sandtutor import text
from sandtutor.authoring.cheat_programs import EQUALS_EVERYTHING, with_fixed_output, with_trick
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.exercises.content import Case, Content
from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.runner import Runner

MAX_OUTPUT_CHARS = 20_000
_PROMPT = re.compile(r"^.*[:?>] ?", re.MULTILINE)


class _CheatRunner:
    """Runs cheats against the test files, and against the cases for which `is_exposed` is true.

    `tests` are those of them that earn points for the solution.
    """

    def __init__(self, runner: Runner, solved: CheckOutcome, is_exposed: Callable[[Case], object]) -> None:
        content = solved.context.exercise
        self._runner = runner
        self._exercise = Exercise(replace(content, cases=tuple(filter(is_exposed, content.cases)), forbid=()))
        earning = (test for test in solved.tests if test.state == "passed" and test.points)
        self.tests = [test for test in earning if not test.case or is_exposed(test.case)]

    def passed(self, code: Mapping[str, str]) -> list[TestOutcome]:
        return self._with_state("passed", code, self.tests)

    def failed(self, code: Mapping[str, str], among: list[TestOutcome]) -> list[TestOutcome]:
        return self._with_state("failed", code, among)

    def _with_state(self, state: str, code: Mapping[str, str], among: list[TestOutcome]) -> list[TestOutcome]:
        try:
            tests = self._runner.judge(self._exercise, code).tests if among else ()
        except UsageError:  # A cheat that cannot be run shows nothing.
            return []
        found = {_key(test) for test in tests if test.state == state}
        return [test for test in among if _key(test) in found]


def weak_tests(runner: Runner, solved: CheckOutcome) -> Iterator[str]:
    """A warning for each kind of cheat that passes some test. `solved` is the check of the solution."""
    content = solved.context.exercise
    in_files = _CheatRunner(runner, solved, lambda _: False)
    always_equal = {file: EQUALS_EVERYTHING * file.endswith(".py") for file in content.files}
    # In one cell such an object passes every comparison, which the warning about `shared_process` covers.
    if not content.shared_process and (weak := in_files.passed(always_equal)):
        yield (
            f"An object that agrees with everything passes {_names(weak)}. Compare with a plain value, "
            "as in `assert answer == True`, where you can."
        )
    if weak := _by_changing_an_argument(_CheatRunner(runner, solved, lambda case: case.setup), content):
        yield (
            f"A function that takes items out of the list, dict or set it is given passes {_names(weak)}. "
            "Work out the expected value before the call, or hand the function a copy."
        )
    silent = in_files.passed(with_trick(content.solution, "returns_none"))
    if weak := in_files.failed(with_trick(content.solution, "returns_true"), silent):
        yield (
            f"A function that returns nothing passes {_names(weak)}, because None counts as false. Compare "
            "with the value itself, as in `assert f(x) is False` or `assert f(x) == []`."
        )
    if weak := _by_every_answer(
        _CheatRunner(runner, solved, lambda case: case.contains or case.matches), content
    ):
        yield (
            f"Output with every answer in it, whatever the input, passes {_names(weak)}. Compare the "
            r"whole text, as `stdout` or a pattern between \A and \Z does, or test that the wrong answers "
            "are absent."
        )


def _by_changing_an_argument(cheats: _CheatRunner, content: Content) -> list[TestOutcome]:
    """The tests that pass if the function shrinks its argument, but not if it shrinks a copy."""
    found = set()
    for size in (0, 1):  # Some functions, such as `max`, have no answer for an empty list.
        passed = cheats.passed(with_trick(content.solution, "shrinks", size))
        found |= {*map(_key, cheats.failed(with_trick(content.solution, "shrinks_a_copy", size), passed))}
    return [test for test in cheats.tests if _key(test) in found]


def _by_every_answer(cheats: _CheatRunner, content: Content) -> list[TestOutcome]:
    """The tests that pass if the output has every expected answer in it, whatever the input."""
    solution, answers = content.solution, _every_answer(cheats.tests, content)
    weak = cheats.failed(
        with_fixed_output(solution, "?"), cheats.passed(with_fixed_output(solution, answers))
    )
    # If one answer satisfies them all, a program that always gives it is no cheat.
    one_answer = next(filter(None, map(_printed, weak)), None)
    if one_answer and cheats.failed(with_fixed_output(solution, one_answer), weak):
        return weak
    return weak if cheats.failed(with_trick(solution, "repeats"), weak) else []


def _every_answer(tests: list[TestOutcome], content: Content) -> str:
    """One text with what the cases look for, what the solution printed, and the test files' literals."""
    answers = ["\n".join(test.case.contains) for test in tests if test.case]
    answers += map(_printed, tests)
    for suite in (content.visible, content.hidden):
        answers += (literal for name in suite.tests for literal in _literals(suite.files[name]))
    return "\n".join(dict.fromkeys(answers))[:MAX_OUTPUT_CHARS]


def _printed(test: TestOutcome) -> str:
    """What the solution printed in this test, once as it is and once without what may be prompts."""
    printed = test.outcome.result.stdout if test.outcome else ""
    return printed and f"{printed}\n{_PROMPT.sub('', printed)}"[:MAX_OUTPUT_CHARS]


def _literals(source: bytes) -> list[str]:
    """The strings and numbers in one of the teacher's test files."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(source))
        values = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return [str(value) for value in values if type(value) in (str, int, float)]
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return []


def _key(test: TestOutcome) -> tuple[bool, bool, int]:
    """Identifies a test across checks of different submissions."""
    return bool(test.case), test.hidden, test.number


def _names(tests: list[TestOutcome]) -> str:
    return text.some([f'"{test.name}"' if test.case else test.name for test in tests])
