"""Runs the tests that the bridge may have misjudged once more, with the learner's code in the tests' cell.

The learner's code controls that cell. So one bit is taken from it for each test, whether its verdict differs,
and that bit can only leave a test unjudged. It never earns a point.
"""

import contextlib

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.suites import SuiteRun

_DIFFERS = "sandtutor cannot judge a test whose verdict changes when it is kept apart from your code."


def settle(context: CheckContext, marks: list[TestOutcome], *, hidden: bool) -> list[TestOutcome]:
    """The marks, with those left unjudged whose verdict in one cell is another."""
    in_files = [mark for mark in marks if not mark.case]
    if context.exercise.shared_process or not any(
        one.is_disputable and one.state != "skipped" for one in in_files
    ):
        return marks
    # The others run too: a disputed test may rely on them, and a pass is confirmed at little cost.
    stopped = {
        mark.number for mark in in_files if not mark.is_disputable and mark.outcome and mark.outcome.limit
    }
    again = context.varied(replace(context.job, watched=False))
    there: list[TestOutcome] = []
    with contextlib.suppress(NotRunError, UsageError):
        files = None if hidden else _without_hidden_tests(context)
        there = SuiteRun(again, hidden=hidden, shared=True, files=files).judge(stopped)
    names = {mark.name for mark in in_files}
    by_name = {mark.name: mark for mark in there} | {(mark.number, mark.name): mark for mark in there}
    # A file that the bridge could not collect is one mark here, and many tests there.
    stray = next((mark for mark in there if mark.name not in names and mark.state == "passed"), None)
    differing = {
        mark.number
        for mark in in_files
        if _differs(mark, by_name.get((mark.number, mark.name)) or by_name.get(mark.name, stray))
    }
    return [mark.unjudged(_DIFFERS) if not mark.case and mark.number in differing else mark for mark in marks]


def settle_by_the_solution(context: CheckContext, marks: list[TestOutcome]) -> list[TestOutcome]:
    """For hidden tests in a learner's check, which must not share a cell with the learner's code.

    A failure is left unjudged if there is a sign that the bridge caused it, or if the bridge cannot judge
    that test for the exercise's solution either.
    """
    marks = [mark.unjudged(_DIFFERS) if mark.fell_short and mark.is_disputable else mark for mark in marks]
    failed = [mark for mark in marks if mark.state == "failed" and mark.is_disputable]
    if not failed or not context.exercise.solution or context.exercise.shared_process:
        return marks
    beyond = context.remember("beyond the bridge", lambda: _unjudged_for_the_solution(context))
    return [mark.unjudged(_DIFFERS) if mark in failed and mark.name in beyond else mark for mark in marks]


def _unjudged_for_the_solution(context: CheckContext) -> set[str]:
    solution, own = context.with_files(context.exercise.solution), []
    with contextlib.suppress(NotRunError, UsageError):
        own = settle(solution, SuiteRun(solution, hidden=True).judge(), hidden=True)
    return {mark.name for mark in own if mark.state == "unjudged"}


def _differs(ours: TestOutcome, there: TestOutcome | None) -> bool:
    if ours.state == "passed" and ours.is_disputable:
        return not there or there.state != "passed"
    if ours.state == "passed":
        # A limit says nothing there, since the test's own work counts towards it. Nor does a spoilt cell.
        has_failed = there and there.state == "failed" and there.outcome and not there.outcome.limit
        return bool(has_failed) and not ours.follows_restart
    is_better = there and (there.state in ("passed", "unjudged") or (there.score or 0) > (ours.score or 0))
    return ours.state == "failed" and ours.is_disputable and bool(is_better)


def _without_hidden_tests(context: CheckContext) -> dict[str, bytes]:
    """The visible files in which a decorator hides tests, with `pass` in the place of each."""
    files: dict[str, list[bytes]] = {}
    for part in context.withheld:
        if source := context.exercise.visible.files.get(part.file):
            lines = files.setdefault(part.file, source.split(b"\n"))
            first = lines[part.first - 1]
            margin = first.removesuffix(first.lstrip())
            lines[part.first - 1 : part.last] = [margin + b"pass", *[b""] * (part.last - part.first)]
    return {name: b"\n".join(lines) for name, lines in files.items()}
