"""Tests a submission from outside its process: cases on the host, and test files in a cell of their own."""

import re

from msgspec.structs import replace

from sandtutor import clock
from sandtutor.guest.loading import module_name
from sandtutor.judge import blame, maximum, missing_modules, second_opinion
from sandtutor.judge.bench import Bench, RefusedError
from sandtutor.judge.cases import import_alone, judge_cases
from sandtutor.judge.marks import Mark
from sandtutor.judge.score import Check, score
from sandtutor.judge.suites import SuiteRun
from sandtutor.sandbox.cell import LackError

__all__ = ["Bench", "Check", "check", "passes", "repeat", "with_hidden_second_opinions"]

_PAUSE_SECONDS = 0.5


def check(bench: Bench) -> Check:
    """Run all of an exercise's tests on the submission."""
    paused = clock.paused_seconds()
    found = _check_once(bench)
    # The clock leaves a pause out, but a paused machine may charge it to the program as CPU time.
    has_timeout = any(mark.outcome and mark.outcome.result.status == "timeout" for mark in found.marks)
    if has_timeout and clock.paused_seconds() - paused > _PAUSE_SECONDS:
        bench.stopped.clear()
        return _check_once(bench)
    return found


def _check_once(bench: Bench) -> Check:
    bench.start()
    try:
        # The visible tests go first, so that nothing about them can depend on a hidden one.
        marks = second_opinion.settle(bench, _marks(bench, hidden=False), hidden=False)
        not_found = {False: [*bench.not_found]}
        try:
            hidden = _marks(bench, hidden=True)
        except LackError:  # A program could choose what it asks for by a hidden input.
            raise LackError("a module or a thread in a hidden test") from None
        if bench.for_teacher:
            marks += second_opinion.settle(bench, hidden, hidden=True)
        else:
            marks += second_opinion.settle_by_the_solution(bench, hidden)
        not_found[True] = bench.not_found
        probe = import_alone(bench) if _may_not_load(bench, marks) else None
    except RefusedError as refused:
        return score(bench, _weighted(_none_run(bench)), refusal=refused.outcome)
    marks = missing_modules.leave_unjudged(bench, blame.rule_out_the_exercise(bench, marks), not_found)
    marks = maximum.leave_unlisted_files_open(marks)
    return score(bench, _weighted(marks), probe=probe)


def with_hidden_second_opinions(check: Check) -> Check:
    """The check with the marks that a teacher gets. Its Result, which is the learner's, does not change."""
    visible = [mark for mark in check.marks if not mark.hidden]
    hidden = second_opinion.settle(check.bench, [mark for mark in check.marks if mark.hidden], hidden=True)
    return replace(check, marks=(*visible, *hidden))


def passes(bench: Bench) -> bool:
    """Whether the code passes every test. Unlike `check`, it does not look into failures."""
    states = set()
    for hidden in (False, True):
        states |= {mark.state for mark in _marks(bench, hidden=hidden)} - {"skipped"}
        if states - {"passed"}:
            return False
    return bool(states)


def repeat(bench: Bench, mark: Mark) -> Mark:
    """Run one test of an earlier check by itself."""
    if mark.case:
        return judge_cases(bench, [mark.case])[0]
    return SuiteRun(bench, hidden=mark.hidden).judge_one(mark)


def _marks(bench: Bench, *, hidden: bool) -> list[Mark]:
    cases = [case for case in bench.exercise.cases if case.hidden == hidden]
    return judge_cases(bench, cases) + maximum.judge_test_files(bench, hidden=hidden)


def _weighted(marks: list[Mark]) -> list[Mark]:
    """Where tests have gradescope_utils' weights, one without is worth nothing, as in Gradescope."""
    if not any(mark.weighting == "weight" for mark in marks):
        return marks
    return [replace(mark, points=0) if mark.weighting == "none" else mark for mark in marks]


def _none_run(bench: Bench) -> list[Mark]:
    marks, why = [], "The test was not run."
    for hidden in (False, True):
        marks += [Mark.of(case).failed(why) for case in bench.exercise.cases if case.hidden == hidden]
        marks += maximum.fail_test_files(bench, why, hidden=hidden)
    if bench.job.submission.unreadable:  # The code itself may well be right.
        return [mark.unjudged("The code could not be read, so no test was run.") for mark in marks]
    return marks


def _may_not_load(bench: Bench, marks: list[Mark]) -> bool:
    """If only hidden tests import the module, it needs a trial of its own to tell that it does not load."""
    exercise = bench.exercise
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
