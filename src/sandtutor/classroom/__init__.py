"""Grades a whole class.

download -> roster -> matching -> grading (through the ledger) -> rows, handouts, gradebook and report
"""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from sandtutor.classroom import archives, gradebook, out_folder, roster
from sandtutor.classroom.gradebook import Gradebook
from sandtutor.classroom.grading import Grading
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.classroom.publishing import Publisher, Summary
from sandtutor.classroom.runs import GradingRun
from sandtutor.classroom.sheet_layouts import ColumnChoice, GradeAs
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise, folder, needs
from sandtutor.exercises.content import SHARED_PROCESS_COST
from sandtutor.policy import Policy
from sandtutor.service import Reviewer
from sandtutor.submission import is_same
from sandtutor.tutor.assessment import Assessment

# Called with the number of learners, it gives a function to call as they are done.
Progress = Callable[[int], contextlib.AbstractContextManager[Callable[[int], object]]]
_MAX_SKIPPED = 20


class GradingOptions(NamedTuple):
    exercise: str
    submissions: Path
    out: Path
    policy: Policy
    hints: int
    gradebook: Path | None = None
    column: str | None = None
    grade_as: GradeAs | None = None


def grade_class(
    request: GradingOptions, reviewer: Reviewer, progress: Progress
) -> tuple[roster.Layout, Summary]:
    """All of the input is checked before anything is run or written."""
    exercise = Exercise.load(request.exercise)
    policy = needs.policy_for(exercise.content, request.policy)
    choice = ColumnChoice(request.column, (exercise.title, exercise.name), request.grade_as)
    sheet = gradebook.read(request.gradebook, choice) if request.gradebook else None
    with archives.opened(request.submissions, _not_submissions(request)) as members:
        found = roster.read(members, exercise.files, str(request.submissions), sheet)
        book = Gradebook(sheet, found) if sheet else None
        with contextlib.closing(OutFolder(request.out)) as out:
            with Grading(exercise, policy, reviewer, out.ledger, search=request.hints > 0) as grading:
                trial = grading.try_the_exercise()
                with progress(len(found.learners)) as advance:
                    entries = grading.grade(found.learners, advance)
            warnings = [*_about_the_exercise(exercise, trial), *_about_skipped(found.skipped)]
            if kept := out.begin(GradingRun.of(exercise, entries)):
                warnings.append(f"The last run may have been of other work. Its files are now in {kept}.")
            publisher = Publisher(out, exercise.title, trial.result.test_results.max_points, request.hints)
            is_trusted = not _solution_fails(exercise, trial)
            return found.layout, publisher.publish(entries, book, warnings, is_trusted=is_trusted)


def _not_submissions(request: GradingOptions) -> list[Path]:
    submissions, exercise = request.submissions.resolve(), folder.locate(request.exercise).resolve()
    if is_same(request.out, submissions):
        raise UsageError("--out must be a folder of its own, not the one with the submissions.")
    if request.gradebook and is_same(request.gradebook, request.out / out_folder.GRADEBOOK):
        raise UsageError(
            f"{request.gradebook} is where the sheet to upload is written. Keep your export somewhere else."
        )
    is_inside = any(is_same(parent, submissions) for parent in request.out.resolve().parents)
    if is_inside and any(request.out.glob("*")) and not (request.out / out_folder.LEDGER).exists():
        raise UsageError(f"--out {request.out} is among the submissions, and holds files. Name a new folder.")
    if is_same(submissions, exercise):
        raise UsageError(
            "That is the exercise's own folder. Name the exercise first, and the download after it."
        )
    earlier = [
        path.parent
        for path in submissions.glob(f"*/{out_folder.LEDGER}")
        if (path.parent / out_folder.REPORT).exists()
    ]
    return [request.out, exercise, *earlier, *filter(None, [request.gradebook])]


def _solution_fails(exercise: Exercise, trial: Assessment) -> bool:
    """A test that cannot be judged is no failure: it leaves each learner's row open by itself."""
    is_undecided = trial.unjudged and not trial.has_failed_test
    return bool(exercise.content.solution) and trial.result.status != "passed" and not is_undecided


def _about_the_exercise(exercise: Exercise, trial: Assessment) -> Iterator[str]:
    content = exercise.content
    if content.solution and (trial.result.status != "passed" or trial.unjudged):
        is_undecided = not _solution_fails(exercise, trial)
        yield (
            f"The exercise's own solution {'has a test that cannot be judged' if is_undecided else 'fails'}. "
            "Run `sandtutor exercise verify` before you use these grades."
        )
    if content.shared_process and content.has_test_files:
        yield SHARED_PROCESS_COST


def _about_skipped(skipped: list[str]) -> list[str]:
    more = [f"{len(skipped) - _MAX_SKIPPED} more were skipped."] * (len(skipped) > _MAX_SKIPPED)
    return [f"Skipped: {one}." for one in skipped[:_MAX_SKIPPED]] + more
