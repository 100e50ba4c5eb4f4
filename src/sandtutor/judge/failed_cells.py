"""Checks a notebook so that a failing code cell costs only the tests that need it, and tells the learner.

In this file a cell is a notebook's cell, not a sandbox.
"""

from collections.abc import Callable

from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution.outcome import Outcome
from sandtutor.execution.reports import CellFailed
from sandtutor.judge.cases import import_alone
from sandtutor.judge.context import CheckContext
from sandtutor.judge.outcomes import TestOutcome, unjudge
from sandtutor.judge.score import CheckOutcome, score
from sandtutor.notebook import cells

MAX_STOPPED_STATEMENTS = 3
_EXCUSED = (
    "A cell failed after the notebook asked for a shell command, or for Colab or widgets, which the sandbox "
    "does not have. So the tests that did not pass have no verdict."
)


def check_notebook(context: CheckContext, check: Callable[[CheckContext], CheckOutcome]) -> CheckOutcome:
    """Run `check` on a notebook, and return the best of its attempts.

    If a top-level statement reaches a limit, the check is repeated without it, up to MAX_STOPPED_STATEMENTS
    times.
    """
    best = last = check(context)
    for _ in range(MAX_STOPPED_STATEMENTS):
        if not (line := _line_at_limit(last)):
            break
        job = last.context.job
        last = check(context.varied(replace(job, stopped_lines=(*job.stopped_lines, line))))
        best = max(best, last, key=lambda one: one.outcome.result.test_results.points)
    return _with_failed_cells(best) if best.outcome.has_run else best


def _with_failed_cells(check: CheckOutcome) -> CheckOutcome:
    """Add a note for each cell that failed.

    If one failed for something that the sandbox lacks, the failed tests become unjudged.
    """
    tests, import_test = [*check.tests], None
    # A test whose file was not collected has no run, and a hidden test's run must not be shown. An import by
    # itself then finds the cells that fail.
    unseen = [
        test.state in ("failed", "unjudged") and not (test.outcome or test.is_out_of_time) for test in tests
    ]
    if any(unseen) or all(test.hidden for test in tests):
        import_test = _with_notes(import_alone(check.context.varied()))
        if import_test.outcome and import_test.outcome.failed_cells:
            tests = [
                replace(test, outcome=import_test.outcome) if is_unseen else test
                for test, is_unseen in zip(tests, unseen, strict=True)
            ]
    failed = [cell for test in tests if test.outcome for cell in test.outcome.failed_cells]
    if not failed:
        return check
    if any(cell.is_excused for cell in failed):
        tests = unjudge(tests, _EXCUSED, lambda test: test.state == "failed")
    return score(check.context, [*map(_with_notes, tests)], import_test=import_test)


def _line_at_limit(check: CheckOutcome) -> int | None:
    """Return the line of the top-level statement that reached a limit, if one did.

    Only visible tests count. The learner sees the line, so a hidden test's input must not choose it.
    """
    job = check.context.job
    shown = [test.outcome for test in check.tests if not test.hidden and not _runs_program(test)]
    shown += [check.outcome] * check.outcome.import_failed
    for outcome in shown:
        for frame in outcome.frames[-1:] if outcome and outcome.limit else ():
            is_top = (frame.file, frame.function) == (job.submission.entry, "<module>")
            if is_top and frame.line not in job.stopped_lines:
                return frame.line
    return None


def _runs_program(test: TestOutcome) -> bool:
    return test.case.call is None if test.case else bool(test.failure and test.failure.transcript)


def _with_notes(test: TestOutcome) -> TestOutcome:
    outcome = test.outcome
    notes = (_note(outcome, cell) for cell in outcome.failed_cells) if outcome else ()
    return replace(test, notes=(*test.notes, *filter(None, notes)))


def _note(outcome: Outcome, failed: CellFailed) -> str | None:
    """Say which cell failed and where, or return None if the error has no frame in the learner's files."""
    sources, kind = outcome.submission.sources, text.shorten(failed.type, 60)
    if not (frame := next((one for one in reversed(failed.frames) if one.file in sources), None)):
        return None
    place = f"Line {frame.line}"
    if cells.is_from_ipynb(sources[frame.file]) and (found := cells.locate(sources[frame.file], frame.line)):
        place = f"Line {frame.line - found[1].line + 1} of code cell {found[0]}"
    if frame.file != outcome.submission.entry:
        place += f" in {frame.file}"
    lost = "that cell" if failed.in_source else "it"
    return f"{place} raised {kind}, so the notebook went on without {lost}."
