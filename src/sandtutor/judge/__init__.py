"""Tests a submission from outside its process: cases on the host, and test files in a cell of their own."""

import re

from sandtutor.errors import ExerciseError
from sandtutor.exercises.content import Case
from sandtutor.guest.loading import module_name
from sandtutor.judge.bench import Bench, RefusedError
from sandtutor.judge.cases import judge_cases
from sandtutor.judge.marks import Mark
from sandtutor.judge.score import Check, score
from sandtutor.judge.suites import SuiteRun

__all__ = ["Bench", "Check", "check"]


def check(bench: Bench, *, bridged: bool = True) -> Check:
    """With `bridged` off, the code shares the tests' cell. That is for an exercise's own solution alone."""
    bench.start()
    try:
        # The visible tests go first, so that nothing about them can depend on a hidden one.
        marks = _marks(bench, hidden=False, bridged=bridged)
        marks += _marks(bench, hidden=True, bridged=bridged)
        probe = _import_alone(bench) if _may_not_load(bench, marks) else None
    except RefusedError as refused:
        return score(bench, _none_run(bench), refusal=refused.outcome)
    if bench.exercise.prelude and (odd := next(filter(_failed_outside_learners_code, marks), None)):
        _check_prelude(bench, odd.case)
    return score(bench, marks, probe=probe)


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


def _import_alone(bench: Bench, inputs: dict[str, str] | None = None) -> Mark:
    bench.start()
    case = Case(number=0, name="import", call="", returns="None", inputs=inputs or {})
    return judge_cases(bench, [case])[0]


def _failed_outside_learners_code(mark: Mark) -> bool:
    return bool(mark.outcome and mark.outcome.result.error and not mark.outcome.frames)


def _check_prelude(bench: Bench, case: Case | None) -> None:
    """A cell's word that the prelude failed could be the learner's, so try it with no learner's code."""
    mark = _import_alone(bench.with_empty_files(), case.inputs if case else None)
    if mark.outcome and (error := mark.outcome.result.error):
        raise ExerciseError(
            f"{bench.exercise.origin}: the prelude {bench.exercise.prelude_name} fails before any learner's "
            f"code runs ({error.type}: {error.message}). Correct it."
        )
