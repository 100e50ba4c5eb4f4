"""Writes the text of a learner's feedback file, as a list of blocks.

It uses only an assessment's Result, Feedback and source line, which hold no details of hidden tests.
"""

import textwrap
from collections.abc import Sequence

from msgspec.structs import replace

from sandtutor import text
from sandtutor.classroom.grading import GradingFailure
from sandtutor.classroom.rows import number
from sandtutor.result import Failure, Result
from sandtutor.tutor import advice
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.feedback import quotes_all

_WIDTH = 88
_MAX_DETAILED = 5
_NOT_YOUR_FAULT = (
    "Your code could not be graded by machine. That is not your fault, and your teacher has been told."
)
_UNSCORED = "There is no score yet: your teacher will look at this."


def for_assessment(assessment: Assessment, notes: Sequence[str], hints: int) -> list[str]:
    """The feedback on a submission that was tested. `notes` say how its files were selected."""
    result = assessment.result
    return [
        score(result),
        *explanation(assessment, notes, hints),
        *advice_on(assessment),
        *_list_tests(result),
    ]


def score(result: Result) -> str:
    """The opening line: the score, or that there is none yet."""
    tests = result.test_results
    counted = f"{tests.passed} of {tests.total} tests passed"
    if result.status == "blocked" or not tests.max_points:
        return _UNSCORED
    if tests.unjudged:
        return f"{_UNSCORED}\n{counted}, and {len(tests.unjudged)} could not be judged."
    return f"Score: {number(tests.points)} of {number(tests.max_points)}. {counted}."


def explanation(assessment: Assessment, notes: Sequence[str], hints: int, *, cause: bool = True) -> list[str]:
    """The notes, and then, after a failure and if `cause` is true, what went wrong and the hints."""
    result, feedback, line = assessment.result, assessment.feedback, assessment.line
    blocks = [_wrapped(note) for note in (*notes, *(result.test_results.notes or ()))]
    if result.status == "passed" or not cause:
        return blocks
    blocks.append(_wrapped(feedback.headline))
    if (fresh := feedback.counterexample) and (
        values := _values(replace(fresh, call=None), feedback.headline)
    ):
        blocks.append(textwrap.indent("\n".join(values), "  "))
    blocks += [f"  {feedback.line} | {line.rstrip()}"] * bool(line.strip())
    blocks += [_wrapped(words) for words in (feedback.explanation, feedback.question) if words]
    return blocks + [_wrapped(f"Hint {at}: {hint}") for at, hint in enumerate(feedback.hints[:hints], 1)]


def advice_on(assessment: Assessment) -> list[str]:
    """A block with the advice on the code, or no block if there is none."""
    items = [
        textwrap.indent(_wrapped(f"{advice.label(one)}: {one.text}", _WIDTH - 2), "  ")
        for one in assessment.feedback.advice
    ]
    return ["\n".join([advice.title(), *items])] if items else []


def for_failure(failure: GradingFailure) -> list[str]:
    """The feedback on a submission that was not tested."""
    if failure.kind == "files":
        return [_UNSCORED, _wrapped(failure.reason)]
    return [failure.reason if failure.kind == "missing" else _wrapped(_NOT_YOUR_FAULT)]


def joined(blocks: Sequence[str]) -> str:
    """The blocks as one text, with control characters escaped."""
    return text.printable("\n\n".join(blocks)) + "\n"


def details(failure: Failure) -> str:
    """A failed test's message, followed by the values that the message does not already show."""
    message = (failure.message or "").partition("\nassert ")[0].rstrip()
    return "\n".join([message, *_values(failure, message)])


def _values(failure: Failure, message: str) -> list[str]:
    """Each part of a failure that `message` does not show, beside its label."""
    is_in_message = quotes_all(message, failure.expected, failure.actual)
    fields = {
        "call": failure.call if failure.call != failure.name else None,
        "expected": None if failure.diff or is_in_message else failure.expected,
        "yours": None if failure.diff or is_in_message else failure.actual,
        "diff": failure.diff and f"- is what was expected, and + is yours\n{failure.diff}",
        "screen": failure.transcript,
    }
    return [
        f"{label:10}" + value.rstrip().replace("\n", f"\n{'':10}") for label, value in fields.items() if value
    ]


def _list_tests(result: Result) -> list[str]:
    """A block that lists the tests, or no block if the program never got as far as them."""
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


def _wrapped(words: str, width: int = _WIDTH) -> str:
    return textwrap.fill(words, width, break_on_hyphens=False)
