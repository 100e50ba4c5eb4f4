"""Tests a submission from outside its process: cases on the host, and test files in a cell of their own."""

import re

from msgspec.structs import replace

from sandtutor import clock
from sandtutor.guest.loading import module_name
from sandtutor.judge import blame, maximum, missing_modules, second_opinion
from sandtutor.judge.cases import import_alone, judge_cases
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.score import CheckOutcome, score
from sandtutor.judge.suites import SuiteRun
from sandtutor.sandbox.cell import UnsupportedFeatureError

__all__ = ["CheckContext", "CheckOutcome", "check", "passes", "repeat", "with_hidden_second_opinions"]

_PAUSE_SECONDS = 0.5


def check(context: CheckContext) -> CheckOutcome:
    """Run all of an exercise's tests on the submission."""
    paused = clock.paused_seconds()
    found = _check_once(context)
    # The clock leaves a pause out, but a paused machine may charge it to the program as CPU time.
    has_timeout = any(mark.outcome and mark.outcome.result.status == "timeout" for mark in found.marks)
    if has_timeout and clock.paused_seconds() - paused > _PAUSE_SECONDS:
        context.stopped.clear()
        return _check_once(context)
    return found


def _check_once(context: CheckContext) -> CheckOutcome:
    context.start()
    try:
        # The visible tests go first, so that nothing about them can depend on a hidden one.
        marks = second_opinion.settle(context, _marks(context, hidden=False), hidden=False)
        not_found = {False: [*context.not_found]}
        try:
            hidden = _marks(context, hidden=True)
        except UnsupportedFeatureError:  # A program could choose what it asks for by a hidden input.
            raise UnsupportedFeatureError("a module or a thread in a hidden test") from None
        if context.for_teacher:
            marks += second_opinion.settle(context, hidden, hidden=True)
        else:
            marks += second_opinion.settle_by_the_solution(context, hidden)
        not_found[True] = context.not_found
        probe = import_alone(context) if _may_not_load(context, marks) else None
    except NotRunError as refused:
        return score(context, _weighted(_none_run(context)), refusal=refused.outcome)
    marks = missing_modules.leave_unjudged(context, blame.rule_out_the_exercise(context, marks), not_found)
    marks = maximum.leave_unlisted_files_open(marks)
    return score(context, _weighted(marks), probe=probe)


def with_hidden_second_opinions(check: CheckOutcome) -> CheckOutcome:
    """The check with the marks that a teacher gets. Its Result, which is the learner's, does not change."""
    visible = [mark for mark in check.marks if not mark.hidden]
    hidden = second_opinion.settle(check.context, [mark for mark in check.marks if mark.hidden], hidden=True)
    return replace(check, marks=(*visible, *hidden))


def passes(context: CheckContext) -> bool:
    """Whether the code passes every test. Unlike `check`, it does not look into failures."""
    states = set()
    for hidden in (False, True):
        states |= {mark.state for mark in _marks(context, hidden=hidden)} - {"skipped"}
        if states - {"passed"}:
            return False
    return bool(states)


def repeat(context: CheckContext, mark: TestOutcome) -> TestOutcome:
    """Run one test of an earlier check by itself."""
    if mark.case:
        return judge_cases(context, [mark.case])[0]
    return SuiteRun(context, hidden=mark.hidden).judge_one(mark)


def _marks(context: CheckContext, *, hidden: bool) -> list[TestOutcome]:
    cases = [case for case in context.exercise.cases if case.hidden == hidden]
    return judge_cases(context, cases) + maximum.judge_test_files(context, hidden=hidden)


def _weighted(marks: list[TestOutcome]) -> list[TestOutcome]:
    """Where tests have gradescope_utils' weights, one without is worth nothing, as in Gradescope."""
    if not any(mark.weighting == "weight" for mark in marks):
        return marks
    return [replace(mark, points=0) if mark.weighting == "none" else mark for mark in marks]


def _none_run(context: CheckContext) -> list[TestOutcome]:
    marks, why = [], "The test was not run."
    for hidden in (False, True):
        marks += [
            TestOutcome.of(case).failed(why) for case in context.exercise.cases if case.hidden == hidden
        ]
        marks += maximum.fail_test_files(context, why, hidden=hidden)
    if context.job.submission.unreadable:  # The code itself may well be right.
        return [mark.unjudged("The code could not be read, so no test was run.") for mark in marks]
    return marks


def _may_not_load(context: CheckContext, marks: list[TestOutcome]) -> bool:
    """If only hidden tests import the module, it needs a trial of its own to tell that it does not load."""
    exercise = context.exercise
    if any(mark.state == "passed" and mark.hidden for mark in marks):
        return False
    entry = re.escape(module_name(exercise.files[0]).partition(".")[0]).encode()
    imports = re.compile(rb"^[ \t]*(?:from|import) [\w ,.]{0,200}\b%b\b" % entry, re.MULTILINE)
    visible, hidden = (
        any(case.call and case.hidden == (suite is exercise.hidden) for case in exercise.cases)
        or any(imports.search(suite.files[test]) for test in suite.tests)
        for suite in (exercise.visible, exercise.hidden)
    )
    return hidden and not visible
