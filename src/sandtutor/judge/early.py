"""Reports the first visible test that reached a limit, before the check is over."""

from collections.abc import Callable

from sandtutor import clock
from sandtutor.judge import max_points, missing_modules
from sandtutor.judge.context import CheckContext
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.score import CheckOutcome, score
from sandtutor.notebook.cells import is_notebook

PAUSE_SECONDS = 0.5  # A check with a timeout is repeated if the machine was suspended for longer.


def report_to(context: CheckContext, listener: Callable[[CheckOutcome], object]) -> None:
    """Have `listener` called with a check of that test alone, if the other tests will keep a person waiting.

    It is called once at most, on the judge's thread, while no test is running.
    """
    paused = clock.paused_seconds()

    def report(test: TestOutcome) -> None:
        if clock.paused_seconds() - paused <= PAUSE_SECONDS and _will_stand(context, test):
            listener(score(context, [test]))

    context.pace.on_first_limit = report


def _will_stand(context: CheckContext, test: TestOutcome) -> bool:
    """Whether the failure is the learner's, with no step still to come that might excuse it."""
    outcome = test.outcome
    if not outcome or test.state != "failed" or test.needs_second_opinion:
        return False
    if test.mistake or (context.exercise.prelude and not outcome.frames):  # See exercise_mistakes.py.
        return False
    is_at_top = test.import_failed and any(map(is_notebook, outcome.submission.sources.values()))
    if is_at_top or outcome.failed_cells:  # See failed_cells.py.
        return False
    if missing_modules.leave_unjudged(context, [test], {False: context.not_found})[0].state != "failed":
        return False
    return bool(test.case) or max_points.is_counted(context, test)
