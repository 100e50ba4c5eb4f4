"""Checks one learner's parts of an assignment, for `check`, and scores them by the rules of `grade`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from sandtutor.classroom import part_files, scoring
from sandtutor.classroom.feedback_files import GradedPart
from sandtutor.classroom.file_selection import SelectedFiles
from sandtutor.classroom.grading import as_failure
from sandtutor.errors import UsageError
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.exercises.assignment import Part
from sandtutor.runner import Runner
from sandtutor.tutor import Review, pipeline
from sandtutor.tutor.assessment import Assessment, assessment
from sandtutor.tutor.early import OnEarly
from sandtutor.tutor.evidence import Audience
from sandtutor.tutor.request import ReviewRequest


class CheckedPart(NamedTuple):
    """A part's grade, with its `review` and the `usual_maximum` of its tests if it was tested.

    `error` is what kept its files from being tested, such as a mistake in the exercise.
    """

    graded: GradedPart
    review: Review | None = None
    usual_maximum: float = 0
    error: UsageError | None = None

    @property
    def status(self) -> str:
        """The Result's status, or else why there is none."""
        if self.review:
            return self.review.result.status
        if not self.graded.part.exercise:
            return "by_hand"
        return (
            "not_checked" if self.error else "missing" if self.graded.row.status == "missing" else "unclear"
        )

    @property
    def reason(self) -> str | None:
        """Why a part that has tests was not tested."""
        outcome = self.graded.outcome
        return None if outcome is None or isinstance(outcome, Assessment) else outcome.reason


class Total(NamedTuple):
    """The sum that a learner is told. `points` is None while a part is open, and `so_far` omits those."""

    points: float | None
    so_far: float
    max_points: float


def total(parts: Sequence[CheckedPart]) -> Total:
    rows = [one.graded.row for one in parts]
    so_far = scoring.total([row.told or 0 for row in rows]) or 0
    return Total(scoring.total([row.told for row in rows]), so_far, math.fsum(row.max_score for row in rows))


class PartChecker(NamedTuple):
    """Checks parts one at a time, in one sandbox."""

    runner: Runner
    audience: Audience
    always_trace: bool = False

    def check(
        self,
        part: Part,
        selection: part_files.Selection | None,
        on_result: pipeline.OnResult | None = None,
        on_early: OnEarly | None = None,
    ) -> CheckedPart:
        """Test and score one part. One that is marked by hand has no `selection`."""
        if not part.exercise or selection is None:
            return CheckedPart(GradedPart(part, scoring.part_row(part, None, 0), None, ()))
        try:
            if isinstance(selection, SelectedFiles):
                return self._test(part, part.exercise, selection, on_result, on_early)
            failure = as_failure(selection)
            usual = self._usual_maximum(part.exercise) if part.points is None else 0
            return CheckedPart(GradedPart(part, scoring.part_row(part, failure, usual), failure, ()))
        except UsageError as error:
            failure = as_failure(error)
            return CheckedPart(GradedPart(part, scoring.part_row(part, failure, 0), failure, ()), error=error)

    def _test(
        self,
        part: Part,
        exercise: Exercise,
        selected: SelectedFiles,
        on_result: pipeline.OnResult | None,
        on_early: OnEarly | None,
    ) -> CheckedPart:
        job, content = Job(selected.submission), exercise.content
        request = ReviewRequest(self.runner.policy, job, exercise, self.audience, self.always_trace)
        review, checked = pipeline.review(self.runner, request, on_result, on_early=on_early)
        assert checked
        assessed, usual = assessment(checked, review, searched=True), review.result.test_results.max_points
        # Otherwise the judge has already matched the tests against the solution's.
        if content.has_test_files and (not content.solution or review.result.status == "blocked"):
            usual = self._usual_maximum(exercise)
        row = scoring.part_row(part, assessed, usual)
        return CheckedPart(GradedPart(part, row, assessed, selected.notes), review, usual)

    def _usual_maximum(self, exercise: Exercise) -> float:
        """What the tests are worth for the solution, or else for the starter, as in `grade`'s trial run."""
        content = exercise.content
        return self.runner.check(exercise, content.starter | content.solution).test_results.max_points
