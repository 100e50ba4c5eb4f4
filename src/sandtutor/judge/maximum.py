"""Makes the maximum of a test file the exercise's own, whatever the submission does to its list of tests.

A test may skip itself for code that lacks a function, or be generated from the learner's values. So the
submission's tests are compared with a reference: those that count for the solution or, with no solution, for
a module that has every name.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.suites import MAX_TESTS, SuiteRun

_MAY_SKIP = re.compile(rb"skip|xfail|expectedFailure", re.IGNORECASE)
_SKIPPED = "The test was skipped for your code, so it earns no points."
_NOT_MADE = "The test could not be set up with your code."
_FEWER = "sandtutor cannot judge a test that is made from your values, when they give fewer tests than usual."
_UNCOUNTED = "The tests of this file could not be listed with your code, so their points are not known."


def judge_test_files(context: CheckContext, *, hidden: bool) -> list[TestOutcome]:
    """Run the visible or the hidden test files, and give a mark for each test that the exercise counts."""
    run = SuiteRun(context, hidden=hidden)
    return _as_the_exercise_counts(context, run.judge(), run, hidden)


def fail_test_files(context: CheckContext, why: str, *, hidden: bool) -> list[TestOutcome]:
    """The same for code that cannot be run."""
    run = SuiteRun(context, hidden=hidden)
    return _as_the_exercise_counts(context, [mark.failed(why) for mark in run.counted_tests()], run, hidden)


def _as_the_exercise_counts(
    context: CheckContext, marks: list[TestOutcome], run: SuiteRun, hidden: bool
) -> list[TestOutcome]:
    files = (context.exercise.hidden if hidden else context.exercise.visible).files
    may_skip = any(_MAY_SKIP.search(data) for name, data in files.items() if name.endswith(".py"))
    has_skips = any(mark.state == "skipped" for mark in marks)
    if not (run.list_may_vary or has_skips or (may_skip and context.exercise.solution)):
        return marks
    reference = context.remember(("reference", hidden), lambda: _reference(context, hidden, runs=may_skip))
    return _aligned(marks, reference, is_complete=bool(context.exercise.solution))


def leave_unlisted_files_open(marks: list[TestOutcome]) -> list[TestOutcome]:
    """A file whose tests nobody could list counts as one test, which would make a false share."""
    if not any(mark.earned for mark in marks):
        return marks
    return [mark.unjudged(_UNCOUNTED) if _is_whole_file(mark) else mark for mark in marks]


def _reference(context: CheckContext, hidden: bool, *, runs: bool) -> list[TestOutcome]:
    solution = context.exercise.solution
    with contextlib.suppress(NotRunError, UsageError):
        run = SuiteRun(context.with_files(solution), hidden=hidden, pretends=not solution)
        marks = run.judge(() if runs else range(MAX_TESTS))
        return [
            replace(mark, outcome=None, failure=None) for mark in (marks if runs else run.counted_tests())
        ]
    return []


def _aligned(
    marks: list[TestOutcome], reference: list[TestOutcome], *, is_complete: bool
) -> list[TestOutcome]:
    """If the reference `is_complete`, a test that it lacks or skips counts for nobody."""
    ours, usual = _by_function(marks), _by_function(reference)
    known = {_file_of(mark) for mark in reference if not _is_whole_file(mark)}
    unloaded = {_file_of(mark): mark for mark in marks if _is_whole_file(mark)}
    aligned: list[TestOutcome] = []
    for function, group in ours.items():
        if function in usual:
            aligned += _aligned_group(group, usual[function], is_complete=is_complete)
        elif _file_of(group[0]) not in known:
            aligned += group
        elif not _is_whole_file(group[0]):
            aligned += map(_left_out if is_complete else _counted, group)
    for function, group in usual.items():
        is_listed = _is_whole_file(group[0]) and any(_file_of(mark) == function for mark in marks)
        for mark in () if function in ours or is_listed else group:
            if mark.state != "skipped":
                aligned.append(_absent(mark, unloaded.get(_file_of(mark))))
    return sorted(aligned, key=lambda mark: mark.number)


def _aligned_group(
    ours: list[TestOutcome], usual: list[TestOutcome], *, is_complete: bool
) -> Iterator[TestOutcome]:
    """For the tests that one function makes, with its parameters."""
    if len(ours) == len(usual):
        for mark, other in zip(ours, usual, strict=True):
            has_run = mark.state in ("passed", "unjudged") or (mark.outcome and not mark.import_failed)
            if other.state == "skipped":
                yield mark if has_run and not is_complete else _left_out(mark)
            elif (mark.state, other.state, is_complete) == ("skipped", "unjudged", False):
                yield mark.unjudged(other.reason)
            else:
                yield _counted(mark)
        return
    counted = [mark for mark in usual if mark.state != "skipped"]
    if len(ours) >= len(counted):
        points = sum(mark.points for mark in counted) / len(ours)
        yield from (replace(_counted(mark), points=points) if counted else _left_out(mark) for mark in ours)
        return
    names = {mark.name for mark in ours}
    others = [mark for mark in counted if mark.name not in names][: len(counted) - len(ours)]
    has_run = any(mark.state in ("passed", "unjudged") for mark in ours)
    yield from map(_counted, ours)
    yield from (_absent(mark).unjudged(_FEWER) if has_run else _absent(mark) for mark in others)


def _counted(mark: TestOutcome) -> TestOutcome:
    if mark.state != "skipped":
        return mark
    return replace(mark, is_disputable=True).failed(f"{_SKIPPED} {mark.skip_reason}".rstrip())


def _left_out(mark: TestOutcome) -> TestOutcome:
    return replace(mark, state="skipped", failure=None, score=None, reason="", is_disputable=False)


def _absent(mark: TestOutcome, whole_file: TestOutcome | None = None) -> TestOutcome:
    """The mark for a test of the reference that the submission did not get. It has a number of its own."""
    about = {name: getattr(mark, name) for name in ("name", "function", "points", "weighting", "gradescope")}
    about["number"] = MAX_TESTS + mark.number
    if whole_file:
        failure = whole_file.failure and replace(whole_file.failure, name=mark.name)
        return replace(whole_file, failure=failure, seconds=0, **about)
    return TestOutcome(hidden=mark.hidden, is_disputable=True, **about).failed(_NOT_MADE)


def _by_function(marks: Iterable[TestOutcome]) -> dict[str, list[TestOutcome]]:
    groups = defaultdict(list)
    for mark in marks:
        groups[mark.function].append(mark)
    return dict(groups)


def _file_of(mark: TestOutcome) -> str:
    return mark.function.partition("::")[0]


def _is_whole_file(mark: TestOutcome) -> bool:
    return bool(mark.function) and "::" not in mark.function
