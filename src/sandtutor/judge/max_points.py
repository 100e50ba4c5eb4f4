"""Keeps the maximum score of the test files the same for every submission.

A submission can change the list of tests: a test may skip itself when a function is missing, or take its
parameters from the learner's values. So its tests are matched against a reference list. That is the list for
the solution or, with no solution, for a mock module that has every name.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import LISTED_FIELDS, TestOutcome, fields_of, unjudge
from sandtutor.judge.suites import MAX_TESTS, SuiteRun

_MAY_SKIP = re.compile(rb"skip|xfail|expectedFailure", re.IGNORECASE)
_SKIPPED = "The test was skipped for your code, so it earns no points."
_NOT_MADE = "The test could not be set up with your code."
_FEWER = "sandtutor cannot judge a test that is made from your values, when they give fewer tests than usual."
_UNCOUNTED = "The tests of this file could not be listed with your code, so their points are not known."


def judge_test_files(context: CheckContext, *, hidden: bool, fail_with: str = "") -> list[TestOutcome]:
    """Run the visible or the hidden test files, and return an outcome for each test that counts.

    With `fail_with`, the learner's code is not run, and every test fails with that message.
    """
    run = SuiteRun(context, hidden=hidden)
    tests = [test.failed(fail_with) for test in run.counted_tests()] if fail_with else run.judge()
    may_skip = _may_skip(context, hidden)
    has_skips = any(test.state == "skipped" for test in tests)
    if not (run.list_may_vary or has_skips or (may_skip and context.exercise.solution)):
        return tests
    return _aligned(tests, _reference(context, hidden), is_complete=bool(context.exercise.solution))


def is_counted(context: CheckContext, test: TestOutcome) -> bool:
    """Whether a test in a file is sure to count, as it is not one that the solution skips."""
    if not (context.exercise.solution and _may_skip(context, test.hidden)):
        return True
    return any(one.name == test.name and one.state != "skipped" for one in _reference(context, test.hidden))


def unjudge_unlisted_files(tests: list[TestOutcome]) -> list[TestOutcome]:
    """Leave unjudged each file whose tests could not be listed, if any test earned points.

    Such a file counts as one test, so the share of points would be wrong.
    """
    return unjudge(tests, _UNCOUNTED, _is_whole_file) if any(test.earned for test in tests) else tests


def _may_skip(context: CheckContext, hidden: bool) -> bool:
    files = (context.exercise.hidden if hidden else context.exercise.visible).files
    return any(_MAY_SKIP.search(data) for name, data in files.items() if name.endswith(".py"))


def _reference(context: CheckContext, hidden: bool) -> list[TestOutcome]:
    return context.cached(
        ("reference", hidden), lambda: _list_reference(context, hidden, runs=_may_skip(context, hidden))
    )


def _list_reference(context: CheckContext, hidden: bool, *, runs: bool) -> list[TestOutcome]:
    """List the tests that the exercise counts. They are run too if `runs`, to see which are skipped."""
    solution = context.exercise.solution
    with contextlib.suppress(NotRunError, UsageError):
        run = SuiteRun(context.with_files(solution), hidden=hidden, stubbed=not solution)
        tests = run.judge(leave_out=() if runs else range(MAX_TESTS))
        tests = tests if runs else run.counted_tests()
        return [replace(test, outcome=None, failure=None) for test in tests]
    return []


def _aligned(
    tests: list[TestOutcome], reference: list[TestOutcome], *, is_complete: bool
) -> list[TestOutcome]:
    """Adjust the submission's tests to the reference: add those it lacks, and settle those it skipped.

    The reference `is_complete` if it is the solution's. A test that it lacks or skips then counts for nobody.
    """
    ours, expected = _by_function(tests), _by_function(reference)
    known = {_file_of(test) for test in reference if not _is_whole_file(test)}
    unloaded = {_file_of(test): test for test in tests if _is_whole_file(test)}
    aligned: list[TestOutcome] = []
    for function, group in ours.items():
        if function in expected:
            aligned += _aligned_group(group, expected[function], is_complete=is_complete)
        elif _file_of(group[0]) not in known:
            aligned += group
        elif not _is_whole_file(group[0]):
            aligned += map(_left_out if is_complete else _counted, group)
    for function, group in expected.items():
        is_listed = _is_whole_file(group[0]) and any(_file_of(test) == function for test in tests)
        for test in () if function in ours or is_listed else group:
            if test.state != "skipped":
                aligned.append(_missing_test(test, unloaded.get(_file_of(test))))
    return sorted(aligned, key=lambda test: test.number)


def _aligned_group(
    ours: list[TestOutcome], expected: list[TestOutcome], *, is_complete: bool
) -> Iterator[TestOutcome]:
    """Adjust the tests that one function makes from its parameters, so that they keep their total points."""
    if len(ours) == len(expected):
        for test, other in zip(ours, expected, strict=True):
            has_run = test.state in ("passed", "unjudged") or (test.outcome and not test.import_failed)
            if other.state == "skipped":
                yield test if has_run and not is_complete else _left_out(test)
            elif (test.state, other.state, is_complete) == ("skipped", "unjudged", False):
                yield test.unjudged(other.reason)
            else:
                yield _counted(test)
        return
    counted = [test for test in expected if test.state != "skipped"]
    if len(ours) >= len(counted):
        points = sum(test.points for test in counted) / len(ours)
        yield from (replace(_counted(test), points=points) if counted else _left_out(test) for test in ours)
        return
    names = {test.name for test in ours}
    others = [test for test in counted if test.name not in names][: len(counted) - len(ours)]
    has_run = any(test.state in ("passed", "unjudged") for test in ours)
    yield from map(_counted, ours)
    yield from (_missing_test(test).unjudged(_FEWER) if has_run else _missing_test(test) for test in others)


def _counted(test: TestOutcome) -> TestOutcome:
    """Make a test count: a skip becomes a failure."""
    if test.state != "skipped":
        return test
    return replace(test, needs_second_opinion=True).failed(f"{_SKIPPED} {test.skip_reason}".rstrip())


def _left_out(test: TestOutcome) -> TestOutcome:
    """Make a test count for nothing."""
    return replace(test, state="skipped", failure=None, score=None, reason="", needs_second_opinion=False)


def _missing_test(test: TestOutcome, whole_file: TestOutcome | None = None) -> TestOutcome:
    """Make the outcome of a reference test that the submission's run did not have.

    It fails, as `whole_file` did if its file did not load. Its number is one that no listed test has.
    """
    about = fields_of(test, LISTED_FIELDS)
    about["number"] = MAX_TESTS + test.number
    if whole_file:
        failure = whole_file.failure and replace(whole_file.failure, name=test.name)
        return replace(whole_file, failure=failure, seconds=0, **about)
    return TestOutcome(hidden=test.hidden, needs_second_opinion=True, **about).failed(_NOT_MADE)


def _by_function(tests: Iterable[TestOutcome]) -> dict[str, list[TestOutcome]]:
    groups: dict[str, list[TestOutcome]] = {}
    for test in tests:
        groups.setdefault(test.function, []).append(test)
    return groups


def _file_of(test: TestOutcome) -> str:
    return test.function.partition("::")[0]


def _is_whole_file(test: TestOutcome) -> bool:
    """Whether this outcome stands for a whole file, whose tests could not be listed."""
    return bool(test.function) and "::" not in test.function
