"""Keeps a mistake in the exercise from being counted against the learner.

A cell may report that a failure was not the learner's, but the learner's code could have forged that report.
So a suspect failure is reproduced with no learner's code: on the solution, or on empty files. An
ExerciseError quotes only that second run.
"""

import contextlib
from collections.abc import Iterator

from sandtutor.errors import ExerciseError
from sandtutor.execution.reports import Frame
from sandtutor.guest.modules import module_name
from sandtutor.judge import second_opinion
from sandtutor.judge.cases import import_alone, judge_cases
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome, unjudge
from sandtutor.judge.suites import SuiteRun, hidden_mistake_error, mistake_error

# Empty files make most tests fail, but not in these ways.
_NOT_CAUSED_BY_EMPTY_FILES = ("ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")
_MAY_BE_THE_TESTS = "A test stopped on an error in its own code, so it is not judged. Tell your teacher."


def rule_out(context: CheckContext, tests: list[TestOutcome]) -> list[TestOutcome]:
    """Raise ExerciseError if a test would fail for any submission. Otherwise return the tests.

    If a test has an error in its own code and there is no solution to confirm that with, it is left unjudged.
    """
    if mistaken := [test for test in tests if test.failure and test.mistake]:
        _check_errors_in_test_code(context, mistaken)
        if not context.exercise.solution:
            tests = unjudge(tests, _MAY_BE_THE_TESTS, lambda test: test in mistaken)
    suspects = [test for test in tests if test.failure and not test.mistake and _is_suspect(context, test)]
    if suspects and context.exercise.prelude:
        _check_prelude(context, suspects[0])
    suspects = [test for test in suspects if not test.limit]
    if not context.exercise.solution:
        suspects = [test for test in suspects if _is_testable_on_empty_files(context, test)]
    if suspects:
        _check_with_other_code(context, suspects)
    return tests


def _check_errors_in_test_code(context: CheckContext, mistaken: list[TestOutcome]) -> None:
    """Raise if an error in a test's own code recurs with the solution, or else with a mock module."""
    solution = context.exercise.solution
    other = context.with_files(solution)
    for hidden in sorted({test.hidden for test in mistaken}):
        names = {test.name for test in mistaken if test.hidden == hidden}
        with contextlib.suppress(NotRunError):
            for test in SuiteRun(other, hidden=hidden, stubbed=not solution).judge():
                mistake = test.mistake
                if mistake and test.name in names and not mistake.after_a_call:
                    raise mistake_error(context, mistake, in_hidden_test=hidden)


def _check_with_other_code(context: CheckContext, suspects: list[TestOutcome]) -> None:
    """Raise if a suspect test fails in the same way with the solution, or else with empty files."""
    ours = {_key(test) for test in suspects}
    other = context.with_files(context.exercise.solution or _only_imports(context, suspects))
    with contextlib.suppress(NotRunError):
        for test in _rerun(other, suspects):
            if _key(test) in ours:
                raise _exercise_error(context, test)


def _is_suspect(context: CheckContext, test: TestOutcome) -> bool:
    """Whether a test failed outside the learner's code: in a fixture, `setup`, prelude or provided module."""
    if test.suspects_exercise or not test.outcome or not test.error:
        return test.suspects_exercise
    return not test.outcome.frames or (test.import_failed and bool(_frame_in_provided(context, test)))


def _frame_in_provided(context: CheckContext, test: TestOutcome) -> Frame | None:
    """Return the frame that raised the test's exception, if it is in a provided file."""
    frames = test.outcome.raised.frames if test.outcome and test.outcome.raised else ()
    return frames[0] if frames and frames[0].file in context.exercise.provided else None


def _only_imports(context: CheckContext, tests: list[TestOutcome]) -> dict[str, str]:
    """Make a submission that imports the provided modules that failed, and does nothing else."""
    files = {frame.file for test in tests if (frame := _frame_in_provided(context, test))}
    return {context.exercise.files[0]: "".join(f"import {module_name(file)}\n" for file in sorted(files))}


def _is_testable_on_empty_files(context: CheckContext, test: TestOutcome) -> bool:
    """Whether the error is one that empty files would not cause by themselves."""
    kind = test.error.type if test.error and not test.suspects_exercise else test.error_type
    if kind == "ImportError":  # Empty files cause that only for a name in one of the learner's modules.
        return not any(f"'{module_name(file)}'" in _error(test) for file in context.exercise.files)
    return kind in _NOT_CAUSED_BY_EMPTY_FILES and not test.suspects_exercise


def _rerun(context: CheckContext, tests: list[TestOutcome]) -> Iterator[TestOutcome]:
    yield from judge_cases(context, [test.case for test in tests if test.case])
    for hidden in sorted({test.hidden for test in tests if not test.case}):
        yield from second_opinion.reconsider(context, SuiteRun(context, hidden=hidden).judge(), hidden=hidden)


def _error(test: TestOutcome) -> str:
    if not test.suspects_exercise and test.error:
        return f"{test.error.type}: {test.error.message}"
    return (test.failure and test.failure.message) or ""


def _key(test: TestOutcome) -> tuple[object, ...]:
    """What must be equal for two runs of a test to count as the same failure."""
    return bool(test.case), test.hidden, test.number, test.state, _error(test)


def _exercise_error(context: CheckContext, test: TestOutcome) -> ExerciseError:
    """Word the error for a test that failed with no learner's code."""
    exercise = context.exercise
    if test.hidden and not test.case and not context.for_teacher:
        return hidden_mistake_error(exercise.name)
    if frame := _frame_in_provided(context, test):
        where = f"{exercise.name}/{frame.file}, line {frame.line}"
    elif test.case:
        where = f"{exercise.origin}, case {test.number}"
    else:
        where = f"{exercise.name}: the test {test.name}"
    other = "the solution" if exercise.solution else "none of the learner's code"
    return ExerciseError(
        f"{where}: {_error(test).rstrip('.')}. The same happens with {other}, so that is a mistake in the "
        "exercise, not in the submission. Correct it."
    )


def _check_prelude(context: CheckContext, like: TestOutcome) -> None:
    """Raise if the prelude fails with no learner's code, under the conditions of the test `like`."""
    if error := import_alone(context.with_files({}), like.case).error:
        raise ExerciseError(
            f"{context.exercise.origin}: the prelude {context.exercise.prelude_name} fails before any "
            f"learner's code runs ({error.type}: {error.message}). Correct it."
        )
