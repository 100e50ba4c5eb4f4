"""Reruns tests that the bridge may have misjudged, with the learner's code in the tests' own cell.

The learner's code controls that cell. So only one bit is taken from it for each test: whether the verdict
differs. That bit can leave a test unjudged, and can never earn a point.
"""

import contextlib

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome, unjudge
from sandtutor.judge.suites import SuiteRun

_DIFFERS = "sandtutor cannot judge a test whose verdict changes when it is kept apart from your code."


def reconsider(context: CheckContext, tests: list[TestOutcome], *, hidden: bool) -> list[TestOutcome]:
    """Rerun the tests in one cell if any needs it, and leave unjudged those whose verdict differs there."""
    in_files = [test for test in tests if not test.case]
    is_needed = any(test.needs_second_opinion and test.state != "skipped" for test in in_files)
    if not is_needed or context.exercise.shared_process:
        return tests
    # Run the other tests too: the disputed ones may rely on them, and it confirms passes cheaply. Only those
    # that reached a limit are left out.
    stopped = {test.number for test in in_files if test.limit and not test.needs_second_opinion}
    again = context.varied(replace(context.job, takes_snapshot=False))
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
    """Stand in for the second opinion on hidden tests, in a check that a learner sees.

    There, hidden tests must not share a cell with the learner's code. A failure is left unjudged if there is
    evidence that the bridge caused it, or if the test is unjudged for the exercise's solution too.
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
    """Whether the outcome in the `shared` cell casts doubt on `ours`, the outcome over the bridge."""
    if ours.state == "passed" and ours.needs_second_opinion:
        return not shared or shared.state != "passed"
    if ours.state == "passed":
        # Ignore a limit in the shared cell, where the test's own work counts towards it. Also ignore a
        # failure there if this test had fresh cells here.
        has_failed = shared and shared.state == "failed" and shared.outcome and not shared.limit
        return bool(has_failed) and not ours.follows_restart
    is_better = shared and (shared.state in ("passed", "unjudged") or (shared.score or 0) > (ours.score or 0))
    return ours.state == "failed" and ours.needs_second_opinion and bool(is_better)


def _without_hidden_tests(context: CheckContext) -> dict[str, bytes]:
    """Return the visible files in which a decorator hides tests, with `pass` in place of each."""
    files: dict[str, list[bytes]] = {}
    for part in context.withheld:
        if source := context.exercise.visible.files.get(part.file):
            lines = files.setdefault(part.file, source.split(b"\n"))
            first = lines[part.first - 1]
            margin = first.removesuffix(first.lstrip())
            lines[part.first - 1 : part.last] = [margin + b"pass", *[b""] * (part.last - part.first)]
    return {name: b"\n".join(lines) for name, lines in files.items()}
