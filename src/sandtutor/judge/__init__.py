"""Runs an exercise's tests on a submission, and scores it. `check` is the entry point.

The learner's process never decides its own grade. For a `[[case]]`, the learner's cell gets only the input,
and the host compares the output. Test files run under pytest in a second cell, which reaches the learner's
code through the bridge (guest/bridge/). The code inside both cells is in guest/judge/.

    context            what all tests of one check share: submission, limits, remaining time
    outcomes           TestOutcome, the record of one test
    score              TestOutcomes to a Result
    pace               notices slow tests. `early` then reports the first, and `lookahead` uses idle cores

    cases              runs `[[case]]` tests, and `batches` several quick ones at once
    expectations       compares one run with its case, using `values`, `output` and `prompts`
    drawings           compares a turtle drawing with the solution's, using `visibility` and `geometry`
    differences        diffs and excerpts for failure messages

    suites             runs test files, in the cells that `suite_cells` starts and `relay` connects
    second_opinion     reruns, in one cell, the tests that the bridge may have misjudged
    max_points         keeps the maximum the same for every submission

    exercise_mistakes  keeps the author's errors from costing the learner points
    missing_modules    the same for packages that the sandbox lacks
    failed_cells       limits what a failing notebook cell costs
"""

from msgspec.structs import replace

from sandtutor import clock
from sandtutor.guest.modules import module_name
from sandtutor.judge import early, exercise_mistakes, max_points, missing_modules, second_opinion
from sandtutor.judge.cases import import_alone, judge_cases
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.score import CheckOutcome, score
from sandtutor.judge.suite_cells import any_imports
from sandtutor.judge.suites import SuiteRun
from sandtutor.sandbox.cell import UnsupportedFeatureError

__all__ = [
    "CheckContext",
    "CheckOutcome",
    "check",
    "early",
    "passes",
    "repeat",
    "with_hidden_second_opinions",
]


def check(context: CheckContext) -> CheckOutcome:
    """Run all of an exercise's tests on the submission, and return the scored result.

    Raises ExerciseError if the exercise itself has a mistake.
    """
    paused = clock.paused_seconds()
    found = _check_once(context)
    # If the machine was suspended, our clock skips the pause, but the kernel may count it as the program's
    # CPU time.
    has_timeout = any(test.outcome and test.outcome.result.status == "timeout" for test in found.tests)
    if has_timeout and clock.paused_seconds() - paused > early.PAUSE_SECONDS:
        context.stopped.clear()
        return _check_once(context)
    return found


def _check_once(context: CheckContext) -> CheckOutcome:
    """Run the visible tests and then the hidden ones, rule out faults of ours, and score."""
    context.start()
    try:
        # The visible tests go first, so that nothing about them can depend on a hidden one.
        tests = second_opinion.reconsider(context, _run_tests(context, hidden=False), hidden=False)
        not_found = {False: [*context.not_found]}
        try:
            hidden = _run_tests(context, hidden=True)
        # Hide the feature's name: a program could leak a hidden input through it.
        except UnsupportedFeatureError:
            raise UnsupportedFeatureError("a module or a thread in a hidden test") from None
        if context.for_teacher:
            tests += second_opinion.reconsider(context, hidden, hidden=True)
        else:
            tests += second_opinion.reconsider_with_solution(context, hidden)
        not_found[True] = context.not_found
        import_test = import_alone(context) if _needs_import_test(context, tests) else None
    except NotRunError as refused:
        return score(context, _weighted(_all_not_run(context)), refusal=refused.outcome)
    tests = missing_modules.leave_unjudged(context, exercise_mistakes.rule_out(context, tests), not_found)
    tests = max_points.unjudge_unlisted_files(tests)
    return score(context, _weighted(tests), import_test=import_test)


def with_hidden_second_opinions(check: CheckOutcome) -> CheckOutcome:
    """Give the hidden tests of a learner's check their second opinion, for grading.

    Only `tests` changes. The Result is what the learner sees, so it must not depend on that run.
    """
    visible = [test for test in check.tests if not test.hidden]
    hidden = second_opinion.reconsider(
        check.context, [test for test in check.tests if test.hidden], hidden=True
    )
    return replace(check, tests=(*visible, *hidden))


def passes(context: CheckContext) -> bool:
    """Whether the code passes every test. It is faster than `check`, as it does not investigate failures."""
    states = set()
    for hidden in (False, True):
        states |= {test.state for test in _run_tests(context, hidden=hidden)} - {"skipped"}
        if states - {"passed"}:
            return False
    return bool(states)


def repeat(context: CheckContext, test: TestOutcome, *, alone: bool = True) -> TestOutcome:
    """Run one test of an earlier check again. Unless `alone`, the earlier tests of its files run first."""
    if test.case:
        return judge_cases(context, [test.case])[0]
    return SuiteRun(context, hidden=test.hidden).judge_one(test, alone=alone)


def _run_tests(context: CheckContext, *, hidden: bool) -> list[TestOutcome]:
    cases = context.exercise.cases_of(hidden=hidden)
    return judge_cases(context, cases) + max_points.judge_test_files(context, hidden=hidden)


def _weighted(tests: list[TestOutcome]) -> list[TestOutcome]:
    """Apply Gradescope's rule: if any test has a `@weight`, a test without one is worth nothing."""
    if not any(test.weighting == "weight" for test in tests):
        return tests
    return [replace(test, points=0) if test.weighting == "none" else test for test in tests]


def _all_not_run(context: CheckContext) -> list[TestOutcome]:
    """List every test as failed, or as unjudged, for a submission that was blocked or cannot be read."""
    tests, why = [], "The test was not run."
    for hidden in (False, True):
        tests += [TestOutcome.of(case).failed(why) for case in context.exercise.cases_of(hidden=hidden)]
        tests += max_points.judge_test_files(context, hidden=hidden, fail_with=why)
    if context.job.submission.unreadable:  # The code itself may well be right.
        return [test.unjudged("The code could not be read, so no test was run.") for test in tests]
    return tests


def _needs_import_test(context: CheckContext, tests: list[TestOutcome]) -> bool:
    """Whether only hidden tests import the learner's module, and none of them passed.

    An import error would then stay hidden too, so the module is imported once more, in view of the learner.
    """
    exercise = context.exercise
    if any(test.state == "passed" and test.hidden for test in tests):
        return False
    package = module_name(exercise.files[0]).partition(".")[0]
    visible, hidden = (
        any(case.call for case in exercise.cases_of(hidden=suite is exercise.hidden))
        or any_imports(package, (suite.files[file].decode() for file in suite.tests))
        for suite in (exercise.visible, exercise.hidden)
    )
    return hidden and not visible
