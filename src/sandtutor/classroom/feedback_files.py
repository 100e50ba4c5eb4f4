"""Feedback as plain text. It is made from the Result and the Feedback, which hold nothing hidden."""

import textwrap
from collections.abc import Sequence

from sandtutor import text
from sandtutor.classroom.grading import GradingFailure
from sandtutor.classroom.rows import number
from sandtutor.result import Failure, Result
from sandtutor.tutor.feedback import Feedback

_WIDTH = 88
_MAX_DETAILED = 5
_NOT_YOURS = (
    "Your code could not be graded by machine. That is not your fault, and your teacher has been told."
)
_UNSCORED = "There is no score yet: your teacher will look at this."


def of_a_result(result: Result, feedback: Feedback, line: str, notes: Sequence[str], hints: int) -> list[str]:
    return [*summary(result, feedback, line, notes, hints), *_tests(result)]


def summary(result: Result, feedback: Feedback, line: str, notes: Sequence[str], hints: int) -> list[str]:
    tests = result.test_results
    counted = f"{tests.passed} of {tests.total} tests passed"
    score = f"Score: {number(tests.points)} of {number(tests.max_points)}. {counted}."
    if result.status == "blocked" or not tests.max_points:
        score = _UNSCORED
    elif tests.unjudged:
        score = f"{_UNSCORED}\n{counted}, and {len(tests.unjudged)} could not be judged."
    blocks = [score, *map(_wrapped, (*notes, *(tests.notes or ())))]
    if result.status == "passed":
        return blocks
    blocks += [_wrapped(feedback.headline), *[f"  {feedback.line} | {line.rstrip()}"] * bool(line.strip())]
    blocks += [_wrapped(words) for words in (feedback.explanation, feedback.question) if words]
    return blocks + [_wrapped(f"Hint {at}: {hint}") for at, hint in enumerate(feedback.hints[:hints], 1)]


def of_a_setback(setback: GradingFailure) -> list[str]:
    if setback.kind == "files":
        return [_UNSCORED, _wrapped(setback.reason)]
    return [setback.reason if setback.kind == "missing" else _wrapped(_NOT_YOURS)]


def joined(blocks: Sequence[str]) -> str:
    return text.printable("\n\n".join(blocks)) + "\n"


def details(failure: Failure) -> str:
    message = (failure.message or "").partition("\nassert ")[0].rstrip()
    is_all_said = all(value and value in message for value in (failure.expected, failure.actual))
    told = {
        "call": failure.call if failure.call != failure.name else None,
        "expected": None if failure.diff or is_all_said else failure.expected,
        "yours": None if failure.diff or is_all_said else failure.actual,
        "diff": failure.diff and f"- is what was expected, and + is yours\n{failure.diff}",
        "screen": failure.transcript,
    }
    values = [
        f"{label:10}" + value.rstrip().replace("\n", f"\n{'':10}") for label, value in told.items() if value
    ]
    return "\n".join([message, *values])


def _tests(result: Result) -> list[str]:
    tests = result.test_results
    if result.status == "blocked" or (result.status == "error" and not tests.passed):
        return []
    passes, failures = tests.passes or (), [one for one in tests.failures if not one.hidden]
    lines = ["The tests", *(f"  passed  {' '.join(name.split())}" for name in passes)]
    for at, failure in enumerate(failures):
        lines.append(f"  FAILED  {' '.join(failure.name.split())}")
        lines += [textwrap.indent(details(failure), " " * 10)] * (at < _MAX_DETAILED)
    for count, word in ((tests.passed - len(passes), "passed"), (tests.failed - len(failures), "FAILED")):
        lines += [f"  {word}  {count} hidden test{'s' * (count > 1)}"] * bool(count)
    lines += [f"  not judged: {' '.join(name.split())}" for name in tests.unjudged or ()]
    return ["\n".join(lines)]


def _wrapped(words: str) -> str:
    return textwrap.fill(words, _WIDTH, break_on_hyphens=False)
