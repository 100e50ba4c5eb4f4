"""Keeps an exercise's own mistake from being charged to the learner.

A cell's word that the fault lay elsewhere could be the learner's. So a failure that is in doubt is tried
again with no learner's code: on the solution, or on empty files. An ExerciseError quotes that run alone.
"""

import contextlib
from collections.abc import Iterator

from sandtutor.errors import ExerciseError
from sandtutor.execution.reports import Frame
from sandtutor.guest.loading import module_name
from sandtutor.judge import second_opinion
from sandtutor.judge.cases import import_alone, judge_cases
from sandtutor.judge.context import CheckContext, NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.suites import SuiteRun, hidden_mistake_error, mistake_error

# Empty files make most tests fail, but not in these ways.
_NOT_FOR_WANT_OF_CODE = ("ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")
_MAY_BE_THE_TESTS = "A test stopped on an error in its own code, so it is not judged. Tell your teacher."


def rule_out_the_exercise(context: CheckContext, marks: list[TestOutcome]) -> list[TestOutcome]:
    """Raises ExerciseError if a failure would befall any submission. One that may is left unjudged."""
    if mistaken := [mark for mark in marks if mark.failure and mark.mistake]:
        _check_mistakes(context, mistaken)
        if not context.exercise.solution:
            marks = [mark.unjudged(_MAY_BE_THE_TESTS) if mark in mistaken else mark for mark in marks]
    doubtful = [mark for mark in marks if mark.failure and not mark.mistake and _is_in_doubt(context, mark)]
    if doubtful and context.exercise.prelude:
        _check_prelude(context, doubtful[0])
    doubtful = [mark for mark in doubtful if not (mark.outcome and mark.outcome.limit)]
    if not context.exercise.solution:
        doubtful = [mark for mark in doubtful if _needs_no_code(context, mark)]
    if doubtful:
        _check_with_other_code(context, doubtful)
    return marks


def _check_mistakes(context: CheckContext, mistaken: list[TestOutcome]) -> None:
    """For errors in a test's own code. With no solution, the tests run on a module that has every name."""
    solution = context.exercise.solution
    other = context.with_files(solution)
    for hidden in sorted({mark.hidden for mark in mistaken}):
        names = {mark.name for mark in mistaken if mark.hidden == hidden}
        with contextlib.suppress(NotRunError):
            for mark in SuiteRun(other, hidden=hidden, pretends=not solution).judge():
                mistake = mark.mistake
                if mistake and mark.name in names and not mistake.after_a_call:
                    raise mistake_error(context, mistake, in_hidden_test=hidden)


def _check_with_other_code(context: CheckContext, doubtful: list[TestOutcome]) -> None:
    ours = {_key(mark) for mark in doubtful}
    other = context.with_files(context.exercise.solution or _only_imports(context, doubtful))
    with contextlib.suppress(NotRunError):
        for mark in _again(other, doubtful):
            if _key(mark) in ours:
                raise _mistake(context, mark)


def _is_in_doubt(context: CheckContext, mark: TestOutcome) -> bool:
    outcome = mark.outcome
    if mark.in_doubt or not outcome or not outcome.result.error:
        return mark.in_doubt
    return not outcome.frames or (mark.import_failed and bool(_frame_in_provided(context, mark)))


def _frame_in_provided(context: CheckContext, mark: TestOutcome) -> Frame | None:
    frames = mark.outcome.raised.frames if mark.outcome and mark.outcome.raised else ()
    return frames[0] if frames and frames[0].file in context.exercise.provided else None


def _only_imports(context: CheckContext, marks: list[TestOutcome]) -> dict[str, str]:
    """A submission that imports the provided modules that failed, and does nothing else."""
    files = {frame.file for mark in marks if (frame := _frame_in_provided(context, mark))}
    return {context.exercise.files[0]: "".join(f"import {module_name(file)}\n" for file in sorted(files))}


def _needs_no_code(context: CheckContext, mark: TestOutcome) -> bool:
    kind, _, message = _error(mark).partition(": ")
    is_foreign_name = kind == "ImportError" and not any(
        f"'{module_name(file)}'" in message for file in context.exercise.files
    )
    return (kind in _NOT_FOR_WANT_OF_CODE and not mark.in_doubt) or is_foreign_name


def _again(context: CheckContext, marks: list[TestOutcome]) -> Iterator[TestOutcome]:
    yield from judge_cases(context, [mark.case for mark in marks if mark.case])
    for hidden in sorted({mark.hidden for mark in marks if not mark.case}):
        yield from second_opinion.settle(context, SuiteRun(context, hidden=hidden).judge(), hidden=hidden)


def _error(mark: TestOutcome) -> str:
    if not mark.in_doubt and mark.outcome and (error := mark.outcome.result.error):
        return f"{error.type}: {error.message}"
    return (mark.failure and mark.failure.message) or ""


def _key(mark: TestOutcome) -> tuple[object, ...]:
    return bool(mark.case), mark.hidden, mark.number, mark.state, _error(mark)


def _mistake(context: CheckContext, mark: TestOutcome) -> ExerciseError:
    exercise = context.exercise
    where = (
        f"{exercise.origin}, case {mark.number}" if mark.case else f"{exercise.name}: the test {mark.name}"
    )
    if mark.hidden and not mark.case and not context.for_teacher:
        return hidden_mistake_error(exercise.name)
    if frame := _frame_in_provided(context, mark):
        where = f"{exercise.name}/{frame.file}, line {frame.line}"
    other = "the solution" if exercise.solution else "none of the learner's code"
    return ExerciseError(
        f"{where}: {_error(mark).rstrip('.')}. The same happens with {other}, so that is a mistake in the "
        "exercise, not in the submission. Correct it."
    )


def _check_prelude(context: CheckContext, like: TestOutcome) -> None:
    mark = import_alone(context.with_files({}), like.case)
    if mark.outcome and (error := mark.outcome.result.error):
        raise ExerciseError(
            f"{context.exercise.origin}: the prelude {context.exercise.prelude_name} fails before any "
            f"learner's code runs ({error.type}: {error.message}). Correct it."
        )
