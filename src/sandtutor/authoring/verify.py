"""Proves an exercise by running it: its solution, its starter, and a submission that only ever agrees."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from sandtutor import text
from sandtutor.exercises import Exercise
from sandtutor.judge import Check
from sandtutor.judge.marks import Mark
from sandtutor.result import Failure, Record
from sandtutor.runner import Runner

_MOST_PROBLEMS = 10
_MOST_NAMED = 5
_CANNOT_CROSS = "cannot cross between the test and the learner's code."

_AGREEABLE = """\
class _Agreeable:
    def _same(self, *args, **named): return self
    def _yes(self, *args): return True
    __call__ = __getitem__ = __abs__ = __round__ = __enter__ = __neg__ = _same
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _same
    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __bool__ = __exit__ = _yes
    def __hash__(self): return 0
    def __iter__(self): return iter(())
    def __getattr__(self, name):
        if name.startswith("__"): raise AttributeError(name)
        return self

def __getattr__(name):
    return getattr(_Agreeable(), name)
"""


class Problem(Record, frozen=True):
    message: str
    failure: Failure | None = None


class Verification(Record, frozen=True):
    """It may quote hidden tests, so it is for a teacher's eyes."""

    name: str
    ok: bool
    tests: int = 0
    hidden: int = 0
    starter_fails: int = 0
    problems: tuple[Problem, ...] = ()
    warnings: tuple[str, ...] = ()


def verify(runner: Runner, exercise: Exercise) -> Verification:
    content = exercise._content
    if missing := [file for file in content.files if file not in content.solution][:1]:
        problem = Problem(f"There is no solution to try. Put yours in solution/{missing[0]}.")
        return Verification(content.name, False, problems=(problem,))
    first, second = (runner._check(exercise, content.solution) for _ in range(2))
    starter = runner._check(exercise, content.starter).outcome.result
    problems = [*_of_solution(runner, exercise, first), *_of_repeat(first, second)]
    if starter.status == "passed":
        advice = "Take the answer out of it, or add a test."
        problems.append(Problem(f"The starter {content.files[0]} passes every test. {advice}"))
    counted = [mark for mark in first.marks if mark.state != "skipped"]
    return Verification(
        name=content.name,
        ok=not problems,
        tests=len(counted),
        hidden=sum(mark.hidden for mark in counted),
        starter_fails=starter.test_results.failed,
        problems=tuple(problems),
        warnings=tuple(_warnings(runner, exercise, first, second)),
    )


def _of_solution(runner: Runner, exercise: Exercise, check: Check) -> Iterator[Problem]:
    outcome, result = check.outcome, check.outcome.result
    entry = f"solution/{exercise.files[0]}"
    failed = [mark for mark in check.marks if mark.state == "failed"]
    if result.status == "blocked":
        found = outcome.screening.blocking[0]
        fix = "Take it out of `forbid`, or do without it" if found.topic == "forbidden" else "Do without it"
        yield Problem(f"solution/{found.file}, line {found.line}: `{found.detail}` is blocked. {fix}.")
    elif result.error and result.status == "error" and not result.test_results.passed:
        place = f"{entry}, line {result.error.line}" if result.error.line else entry
        yield Problem(f"{place}: it does not load ({result.error.type}: {result.error.message}). Correct it.")
    elif not failed and result.status != "passed":
        yield Problem("Every test was skipped, so no submission could pass. Let one run.")
    else:
        pass_unbridged = _passing_without_bridge(runner, exercise, failed)
        for mark in failed[:_MOST_PROBLEMS]:
            why = re.sub("[Yy]our code", "the solution", (mark.failure and mark.failure.message) or "")
            message = f"{_label(exercise, mark)} fails: {text.shorten(why, 300).rstrip('.')}."
            if (mark.hidden, mark.name) in pass_unbridged:
                what = " or ".join(mark.notices) or "something that it relies on"
                message += f" It passes under plain pytest, but {what} {_CANNOT_CROSS} Test through values."
            else:
                message += " Correct the test or the solution."
            yield Problem(message, mark.failure)
        if len(failed) > _MOST_PROBLEMS:
            yield Problem(f"The solution fails {len(failed) - _MOST_PROBLEMS} more tests.")


def _passing_without_bridge(runner: Runner, exercise: Exercise, failed: list[Mark]) -> set[tuple[bool, str]]:
    if all(mark.case for mark in failed):
        return set()
    marks = runner._check(exercise, exercise._content.solution, bridged=False).marks
    return {(mark.hidden, mark.name) for mark in marks if mark.state == "passed" and not mark.case}


def _of_repeat(first: Check, second: Check) -> Iterator[Problem]:
    one, other = ([(mark.name, mark.state) for mark in check.marks] for check in (first, second))
    if one != other:
        names = [name for name, _ in sorted({*one} ^ {*other})]
        yield Problem(
            f"Two runs of the solution differ in {_listed(list(dict.fromkeys(names)))}. A grade must repeat: "
            "do not depend on the time, or on randomness that `random.seed` does not set."
        )


def _warnings(runner: Runner, exercise: Exercise, first: Check, second: Check) -> Iterator[str]:
    content = exercise._content
    if not content.task.strip():
        yield "There is no task for the learner to read. Write it in README.md."
    yield from dict.fromkeys(
        note.replace("your file", "the solution") for mark in first.marks for note in mark.notes
    )
    if changed := [
        one.name
        for one, other in zip(first.marks, second.marks, strict=False)
        if _printed(one) != _printed(other)
    ]:
        yield f"The solution printed something else on its second run, in {_listed(changed)}."
    for mark in first.marks:
        if mark.state == "passed" and mark.notices:
            yield f"{_label(exercise, mark)}: {' and '.join(mark.notices)} {_CANNOT_CROSS}"
    if content.visible.tests or content.hidden.tests:
        lenient = Exercise(replace(content, cases=(), forbid=()))
        agreeable = runner._check(
            lenient, {file: _AGREEABLE * file.endswith(".py") for file in content.files}
        )
        if weak := [mark.name for mark in agreeable.marks if mark.state == "passed"]:
            yield (
                f"An object that agrees with everything passes {_listed(weak)}. Compare with a plain value, "
                "as in `assert answer == True`, where you can."
            )


def _printed(mark: Mark) -> str | None:
    return mark.outcome.result.stdout if mark.outcome else None


def _label(exercise: Exercise, mark: Mark) -> str:
    content = exercise._content
    if mark.case:
        return f"{content.origin.rpartition('/')[2]}, case {mark.case.number}"
    tests = (content.hidden if mark.hidden else content.visible).tests
    return mark.name if mark.name.startswith(tests) else f"{tests[0]}::{mark.name}"


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
