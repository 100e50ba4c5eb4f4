"""Grades a whole class: from a download of submissions to grades, feedback files and a report.

`grade_class` below is the entry point. The files, in the order in which it uses them:

    archives.py            lists the files in the download, a zip or a folder
    roster.py              groups them by learner, and keeps the latest attempt; each *_names.py parses
                           the names that an LMS gives
    checked_work.py        in place of those two, reads each learner's last checks from a class's folder;
                           deadline.py parses --deadline, and class_rows.py finds their gradebook rows
    learner_files.py       opens one learner's files; part_files.py shares them out among an assignment's
                           parts, and file_selection.py chooses which are the answer to one exercise
    overrides.py           reads the teacher's own marks; marks.py finds those whose submission has changed
    grading.py             has each submission assessed; result_cache.py saves the results in run.sqlite
    peers.py               chooses the passing submissions that guide the search for a cause
    scoring.py             decides each part's score, and the total
    publishing.py          writes the output: rows.py (grades.csv), feedback_files.py with pictures.py,
                           and report/
    gradebook.py           makes the sheet to upload: sheets.py reads the CSV, sheet_layouts.py is the base
                           of each LMS's *_sheet.py
    out_folder.py          writes files without losing edits; runs.py tells a rerun from other work

For `check`, own_files.py finds one learner's files, checking.py scores their parts, and gradescope.py writes
results.json. For `class`, class_list.py reads a roster. "LMS" (learning management system) means Canvas,
Moodle, Blackboard or Brightspace.
"""

import contextlib
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from sandtutor.class_folder import is_class
from sandtutor.classroom import (
    archives,
    checked_work,
    gradebook,
    out_folder,
    overrides,
    publishing,
    report,
    roster,
)
from sandtutor.classroom.gradebook import Gradebook
from sandtutor.classroom.grading import Grader
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.classroom.publishing import GradingSummary, Publisher
from sandtutor.classroom.runs import GradingRun
from sandtutor.classroom.sheet_layouts import ColumnChoice, GradeAs, SheetLayout
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise, assignment, needs
from sandtutor.exercises.assignment import Assignment
from sandtutor.exercises.content import SHARED_PROCESS_COST
from sandtutor.policy import Policy
from sandtutor.service import Reviewer
from sandtutor.submission import is_same
from sandtutor.tutor.assessment import Assessment

# Takes the number of parts to grade. The context's value is called with how many more have been graded.
ProgressBar = Callable[[int], contextlib.AbstractContextManager[Callable[[int], object]]]
_MAX_SKIPPED = 20


class GradingOptions(NamedTuple):
    """The arguments of `sandtutor grade`. `exercise` may be an assignment too."""

    exercise: str
    submissions: Path
    out: Path
    policy: Policy
    hints: int
    gradebook: Path | None = None
    column: str | None = None
    grade_as: GradeAs | None = None
    deadline: datetime | None = None
    courses: tuple[str, ...] = ()


def grade_class(
    options: GradingOptions, reviewer: Reviewer, progress: ProgressBar
) -> tuple[roster.Layout, GradingSummary]:
    """Grade every submission and write the output folder. Returns the kind of download, and a summary.

    All of the input is validated before any submission is run.
    """
    work = assignment.load(options.exercise)
    for _, exercise in work.tested_parts:
        needs.policy_for(exercise.content, options.policy)
    choice = ColumnChoice(options.column, (work.title, work.name), options.grade_as)
    sheet = gradebook.read(options.gradebook, choice) if options.gradebook else None
    with _handed_in(options, work, sheet) as found:
        book = Gradebook(sheet, found) if sheet else None
        with contextlib.closing(OutFolder(options.out)) as out:
            return found.layout, _grade(options, work, found, book, out, reviewer, progress)


@contextlib.contextmanager
def _handed_in(
    options: GradingOptions, work: Assignment, sheet: SheetLayout | None
) -> Iterator[roster.Roster]:
    """Open a class's folder or a download, and yield its learners."""
    ignored = _paths_to_ignore(options, work)
    if is_class(options.submissions):
        yield checked_work.read(options.submissions, work, options.deadline, options.courses)
    elif options.deadline or options.courses:
        raise UsageError(
            f"--deadline and --course are for a class's folder, and {options.submissions} is not one."
        )
    else:
        with archives.opened(options.submissions, ignored) as members:
            wanted = [name for _, exercise in work.tested_parts for name in exercise.files]
            yield roster.read(members, wanted, str(options.submissions), sheet)


def _grade(
    options: GradingOptions,
    work: Assignment,
    found: roster.Roster,
    book: Gradebook | None,
    out: OutFolder,
    reviewer: Reviewer,
    progress: ProgressBar,
) -> GradingSummary:
    absent = book.absent if book else []
    grader = Grader(work, options.policy, reviewer, out.cache, search=options.hints > 0)
    with contextlib.closing(grader), ThreadPoolExecutor(1) as thread:
        templates = thread.submit(report.load_templates)
        trials = {part.name: grader.trial_run(part.name) for part, _ in work.tested_parts}
        max_points = {part.name: 0.0 for part in work.parts}
        max_points |= {name: trial.result.test_results.max_points for name, trial in trials.items()}
        worth = {one.name: max_points[one.name] if one.points is None else one.points for one in work.parts}
        worth[overrides.TOTAL] = math.fsum(worth.values())
        marks = overrides.read(out.path / out_folder.OVERRIDES, work, [*found.learners, *absent], worth)
        with progress(len(found.learners) * len(trials)) as advance:
            entries = grader.grade(found.learners, advance)
    run, last = GradingRun.of(work, entries), out.last_run()
    if marks and last and not run.is_same_work(last):
        raise UsageError(
            f"{out.path / out_folder.OVERRIDES} has your marks for {last.title}, and this seems to be other "
            "work. Name a new folder with --out. If the marks are for this work, copy that file there."
        )
    warnings = [
        f"{part.name}: {warning}" if len(work.parts) > 1 else warning
        for part, exercise in work.tested_parts
        for warning in _exercise_warnings(exercise, trials[part.name])
    ]
    warnings += [
        *found.warnings,
        *checked_work.changed_results(entries, out.cache),
        *_skipped_warnings(found.skipped),
    ]
    if kept := out.begin(run):
        warnings.append(f"The last run may have been of other work. Its files are now in {kept}.")
    entries += [publishing.absent_entry(learner, work) for learner in absent]
    is_trusted = not any(_solution_fails(exercise, trials[part.name]) for part, exercise in work.tested_parts)
    publisher = Publisher(out, work, worth, max_points, options.hints, templates.result())
    return publisher.publish(entries, marks, book, warnings, is_trusted=is_trusted)


def _paths_to_ignore(options: GradingOptions, work: Assignment) -> list[Path]:
    """The paths that may lie among the submissions but are not submissions, such as the output folder.

    Raises UsageError if the output would overwrite or hide any input.
    """
    submissions, exercise = options.submissions.resolve(), work.folder.resolve()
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
