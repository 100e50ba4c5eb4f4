"""Grades a whole class: from a download of submissions to grades, feedback files and a report.

`grade_class` below is the entry point. The files, in the order in which it uses them:

    archives.py            lists the files in the download, a zip or a folder
    roster.py              groups them by learner; download_names.py parses Canvas's and Moodle's file names
    file_selection.py      chooses which of a learner's files are their answer
    grading.py             has each submission assessed; result_cache.py saves the results in run.sqlite
    peers.py               chooses the passing submissions that guide the search for a cause
    publishing.py          writes the output: rows.py (grades.csv), feedback_files.py, and report.py with
                           class_stats.py
    gradebook.py           makes the sheet to upload: sheets.py reads the CSV, sheet_layouts.py is the base
                           of canvas_sheet.py and moodle_sheet.py
    out_folder.py          writes files without losing edits; runs.py tells a rerun from other work

gradescope.py writes the results.json of `check --gradescope`. "LMS" (learning management system) means Canvas
or Moodle.
"""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sandtutor.classroom import archives, gradebook, out_folder, roster
from sandtutor.classroom.gradebook import Gradebook
from sandtutor.classroom.grading import Grader
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.classroom.publishing import GradingSummary, Publisher
from sandtutor.classroom.runs import GradingRun
from sandtutor.classroom.sheet_layouts import ColumnChoice, GradeAs
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise, folder, needs
from sandtutor.exercises.content import SHARED_PROCESS_COST
from sandtutor.policy import Policy
from sandtutor.service import Reviewer
from sandtutor.submission import is_same
from sandtutor.tutor.assessment import Assessment

# Takes the number of learners. The context's value is called with how many more have been graded.
ProgressBar = Callable[[int], contextlib.AbstractContextManager[Callable[[int], object]]]
_MAX_SKIPPED = 20


class GradingOptions(NamedTuple):
    """The arguments of `sandtutor grade`. `exercise` is a folder or a built-in name."""

    exercise: str
    submissions: Path
    out: Path
    policy: Policy
    hints: int
    gradebook: Path | None = None
    column: str | None = None
    grade_as: GradeAs | None = None


def grade_class(
    options: GradingOptions, reviewer: Reviewer, progress: ProgressBar
) -> tuple[roster.Layout, GradingSummary]:
    """Grade every submission and write the output folder. Returns the kind of download, and a summary.

    All of the input is validated before anything is run or written.
    """
    exercise = Exercise.load(options.exercise)
    policy = needs.policy_for(exercise.content, options.policy)
    choice = ColumnChoice(options.column, (exercise.title, exercise.name), options.grade_as)
    sheet = gradebook.read(options.gradebook, choice) if options.gradebook else None
    with archives.opened(options.submissions, _paths_to_ignore(options)) as members:
        found = roster.read(members, exercise.files, str(options.submissions), sheet)
        book = Gradebook(sheet, found) if sheet else None
        with contextlib.closing(OutFolder(options.out)) as out:
            grader = Grader(exercise, policy, reviewer, out.cache, search=options.hints > 0)
            with contextlib.closing(grader):
                trial = grader.trial_run()
                with progress(len(found.learners)) as advance:
                    entries = grader.grade(found.learners, advance)
            warnings = [*_exercise_warnings(exercise, trial), *_skipped_warnings(found.skipped)]
            if kept := out.begin(GradingRun.of(exercise, entries)):
                warnings.append(f"The last run may have been of other work. Its files are now in {kept}.")
            publisher = Publisher(out, exercise.title, trial.result.test_results.max_points, options.hints)
            is_trusted = not _solution_fails(exercise, trial)
            return found.layout, publisher.publish(entries, book, warnings, is_trusted=is_trusted)


def _paths_to_ignore(options: GradingOptions) -> list[Path]:
    """The paths that may lie among the submissions but are not submissions, such as the output folder.

    Raises UsageError if the output would overwrite or hide any input.
    """
    submissions, exercise = options.submissions.resolve(), folder.locate(options.exercise).resolve()
    if is_same(options.out, submissions):
        raise UsageError("--out must be a folder of its own, not the one with the submissions.")
    if options.gradebook and is_same(options.gradebook, options.out / out_folder.GRADEBOOK):
        raise UsageError(
            f"{options.gradebook} is where the sheet to upload is written. Keep your export somewhere else."
        )
    is_inside = any(is_same(parent, submissions) for parent in options.out.resolve().parents)
    if is_inside and any(options.out.glob("*")) and not (options.out / out_folder.CACHE).exists():
        raise UsageError(f"--out {options.out} is among the submissions, and holds files. Name a new folder.")
    if is_same(submissions, exercise):
        raise UsageError(
            "That is the exercise's own folder. Name the exercise first, and the download after it."
        )
    earlier = [
        path.parent
        for path in submissions.glob(f"*/{out_folder.CACHE}")
        if (path.parent / out_folder.REPORT).exists()
    ]
    return [options.out, exercise, *earlier, *filter(None, [options.gradebook])]


def _solution_fails(exercise: Exercise, trial: Assessment) -> bool:
    """Whether the exercise's own solution fails, so that no grade can be trusted.

    An unjudged test is not a failure: it already leaves each learner's row without a score.
    """
    is_undecided = trial.unjudged and not trial.has_failed_test
    return bool(exercise.content.solution) and trial.result.status != "passed" and not is_undecided


def _exercise_warnings(exercise: Exercise, trial: Assessment) -> Iterator[str]:
    content = exercise.content
    advice = "Run `sandtutor exercise verify` before you use these grades."
    if _solution_fails(exercise, trial):
        yield f"The exercise's own solution fails. {advice}"
    elif content.solution and trial.unjudged:
        yield f"The exercise's own solution has a test that cannot be judged. {advice}"
    if content.shared_process and content.has_test_files:
        yield SHARED_PROCESS_COST


def _skipped_warnings(skipped: list[str]) -> list[str]:
    more = [f"{len(skipped) - _MAX_SKIPPED} more were skipped."] * (len(skipped) > _MAX_SKIPPED)
    return [f"Skipped: {one}." for one in skipped[:_MAX_SKIPPED]] + more
