"""Runs the tests that the bridge may have misjudged once more, with the learner's code in the tests' cell.

The learner's code controls that cell. So one bit is taken from it for each test, whether its verdict differs,
and that bit can only leave a test unjudged. It never earns a point.
"""

import contextlib

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome, unjudge
from sandtutor.judge.suites import SuiteRun

_DIFFERS = "sandtutor cannot judge a test whose verdict changes when it is kept apart from your code."


def reconsider(context: CheckContext, tests: list[TestOutcome], *, hidden: bool) -> list[TestOutcome]:
    """The tests, with those left unjudged whose verdict in one cell is another."""
    in_files = [test for test in tests if not test.case]
    is_needed = any(test.needs_second_opinion and test.state != "skipped" for test in in_files)
    if not is_needed or context.exercise.shared_process:
        return tests
    # The others run too: a disputed test may rely on them, and a pass is confirmed at little cost.
    stopped = {test.number for test in in_files if test.limit and not test.needs_second_opinion}
    again = context.varied(replace(context.job, watched=False))
    shared: list[TestOutcome] = []
    with contextlib.suppress(NotRunError, UsageError):
        files = None if hidden else _without_hidden_tests(context)
        shared = SuiteRun(again, hidden=hidden, shared=True, files=files).judge(stopped)
    names = {test.name for test in in_files}
    by_name = {test.name: test for test in shared} | {(test.number, test.name): test for test in shared}
    # A file that the bridge could not collect is one test here, and many tests there.
    unlisted = next((test for test in shared if test.name not in names and test.state == "passed"), None)

    def differs(test: TestOutcome) -> bool:
        return _differs(test, by_name.get((test.number, test.name)) or by_name.get(test.name, unlisted))

    return unjudge(tests, _DIFFERS, lambda test: not test.case and differs(test))


def reconsider_with_solution(context: CheckContext, tests: list[TestOutcome]) -> list[TestOutcome]:
    """For hidden tests in a learner's check, which must not share a cell with the learner's code.

    A failure is left unjudged if there is a sign that the bridge caused it, or if the bridge cannot judge
    that test for the exercise's solution either.
    """
    tests = unjudge(tests, _DIFFERS, lambda test: test.suspects_bridge and test.needs_second_opinion)
    failed = [test for test in tests if test.state == "failed" and test.needs_second_opinion]
    if not failed or not context.exercise.solution or context.exercise.shared_process:
        return tests
    unjudgeable = context.cached("unjudged for the solution", lambda: _unjudged_for_the_solution(context))
    return unjudge(tests, _DIFFERS, lambda test: test in failed and test.name in unjudgeable)


def _unjudged_for_the_solution(context: CheckContext) -> set[str]:
    solution, own = context.with_files(context.exercise.solution), []
    with contextlib.suppress(NotRunError, UsageError):
        own = reconsider(solution, SuiteRun(solution, hidden=True).judge(), hidden=True)
    return {test.name for test in own if test.state == "unjudged"}


def _differs(ours: TestOutcome, shared: TestOutcome | None) -> bool:
    if ours.state == "passed" and ours.needs_second_opinion:
        return not shared or shared.state != "passed"
    if ours.state == "passed":
        # A limit says nothing there, since the test's own work counts towards it. Nor does a spoilt cell.
        has_failed = shared and shared.state == "failed" and shared.outcome and not shared.limit
        return bool(has_failed) and not ours.follows_restart
    is_better = shared and (shared.state in ("passed", "unjudged") or (shared.score or 0) > (ours.score or 0))
    return ours.state == "failed" and ours.needs_second_opinion and bool(is_better)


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
