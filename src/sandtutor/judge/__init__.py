"""Tests a submission from outside its process: cases on the host, and test files in a cell of their own."""

import re

from sandtutor.guest.loading import module_name
from sandtutor.judge import blame
from sandtutor.judge.bench import Bench, RefusedError
from sandtutor.judge.cases import import_alone, judge_cases
from sandtutor.judge.marks import Mark
from sandtutor.judge.score import Check, score
from sandtutor.judge.suites import SuiteRun
from sandtutor.sandbox.cell import LackError

__all__ = ["Bench", "Check", "check", "repeat"]


def check(bench: Bench, *, bridged: bool = True) -> Check:
    """With `bridged` off, the code shares the tests' cell. That is for an exercise's own solution alone."""
    bench.start()
    try:
        # The visible tests go first, so that nothing about them can depend on a hidden one.
        marks = _marks(bench, hidden=False, bridged=bridged)
        try:
            marks += _marks(bench, hidden=True, bridged=bridged)
        except LackError:  # A program could choose what it asks for by a hidden input.
            raise LackError("a module or a thread in a hidden test") from None
        probe = import_alone(bench) if _may_not_load(bench, marks) else None
    except RefusedError as refused:
        return score(bench, _none_run(bench), refusal=refused.outcome)
    blame.rule_out_the_exercise(bench, marks)
    return score(bench, marks, probe=probe)


def repeat(bench: Bench, mark: Mark) -> Mark:
    """Run one test of an earlier check by itself."""
    if mark.case:
        return judge_cases(bench, [mark.case])[0]
    return SuiteRun(bench, hidden=mark.hidden).judge_one(mark)


def _marks(bench: Bench, *, hidden: bool, bridged: bool) -> list[Mark]:
    cases = [case for case in bench.exercise.cases if case.hidden == hidden]
    return judge_cases(bench, cases) + SuiteRun(bench, hidden=hidden, bridged=bridged).judge()


def _none_run(bench: Bench) -> list[Mark]:
    marks, why = [], "The test was not run."
    for hidden in (False, True):
        marks += [Mark.of(case).failed(why) for case in bench.exercise.cases if case.hidden == hidden]
        marks += [mark.failed(why) for mark in SuiteRun(bench, hidden=hidden).list_tests()]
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
