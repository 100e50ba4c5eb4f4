"""Decides the status, score and note of each part, and adds a learner's parts up to their row of grades."""

import math
from collections.abc import Sequence

from sandtutor import text
from sandtutor.classroom.grading import TRIES, GradingFailure
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.rows import GradeRow, Mark, PartRow, RowStatus, number, one_line
from sandtutor.exercises.assignment import Part
from sandtutor.result import Result
from sandtutor.tutor.assessment import Assessment

MAX_REASONS = 3
OUTDATED = "The submission has changed since it was marked."
_OUR_FAULT = f"sandtutor failed {TRIES} times, and the learner is not to blame. Run it again."
# For each kind of GradingFailure: the status, and the start of the note.
_FAILURES: dict[str, tuple[RowStatus, str]] = {
    "files": ("needs_review", ""),
    "exercise": ("needs_review", "The exercise has a mistake, which this submission met."),
    "internal": ("our_fault", _OUR_FAULT),
    "missing": ("missing", ""),
    "omitted": ("missing", ""),
}


def part_row(
    part: Part, outcome: Assessment | GradingFailure | None, max_points: float, mark: Mark | None = None
) -> PartRow:
    """A part's grade. `max_points` is the usual maximum of its tests. One with no tests has no `outcome`."""
    worth = max_points if part.points is None else part.points
    row = PartRow(part.name, "needs_review", None, worth, is_by_hand=not part.exercise, mark=mark)
    if isinstance(outcome, GradingFailure):
        row.status, opening = _FAILURES[outcome.kind]
        row.note = f"{opening} {outcome.reason}".strip()
        row.score = row.told = 0 if outcome.kind == "omitted" else None
    elif outcome:
        _enter_assessment(row, part, outcome, max_points)
    else:
        row.note = "Not marked yet."
    row.tested = row.score
    if mark and mark.score is not None:
        row.status, row.score, row.told = "marked", mark.score, mark.score
        row.note = "" if row.is_by_hand else row.note
    row.note = " ".join(filter(None, [*_about_mark(mark, row.tested), row.note]))
    return row


def told_score(part: Part, result: Result) -> float | None:
    """A part's score as its learner is told it, from the Result alone. None if that gives no score."""
    tests = result.test_results
    is_open = result.status == "blocked" or tests.unjudged or not tests.max_points
    return None if is_open else part.scaled(tests.points, tests.max_points)


def _enter_assessment(row: PartRow, part: Part, assessment: Assessment, max_points: float) -> None:
    result, feedback, tests = assessment.result, assessment.feedback, assessment.result.test_results
    row.note, row.cause = feedback.headline * (result.status != "passed"), feedback.cause or ""
    row.told = told_score(part, result)
    if result.status == "blocked":
        row.status, row.note = "blocked", _blocked_note(assessment)
    elif assessment.unjudged:
        row.cause, row.note = row.cause * assessment.has_failed_test, _unjudged_note(assessment)
    elif tests.points and tests.max_points < max_points:  # Possible only if there is no solution.
        row.note = f"It skips tests that count for others, and earns {number(tests.points)} in the rest."
        row.told = None
    elif tests.max_points:
        row.status, row.score = result.status, row.told
        row.max_score = tests.max_points if part.points is None else part.points
    else:
        row.note = "No test with points was run."


def grade_row(
    learner: Learner, parts: Sequence[PartRow], notes: Sequence[str], mark: Mark | None = None
) -> GradeRow:
    """Add up a learner's parts. `notes` say how the parts' files were selected. `mark` is for the total."""
    maximum = math.fsum(part.max_score for part in parts)
    row = GradeRow(
        student=one_line(learner.name),
        id=one_line(learner.id),
        status=status_of(parts),
        score=total([part.score for part in parts]),
        max_score=maximum,
        late=learner.late,
        note="",
        cause=parts[0].cause,
        parts=tuple(parts),
        mark=mark,
    )
    sentences = [parts[0].note]
    if len(parts) > 1:
        row.cause = ", ".join(f"{part.name}: {part.cause}" for part in parts if part.cause)
        said = {part.note for part in parts if not part.is_by_hand}
        is_said_once = len(said) == 1 and all(part.tested is None and not part.mark for part in parts)
        sentences = (
            [*said] if is_said_once else [f"{one.name}: {_ended(one.note)}" for one in parts if one.note]
        )
    tested = row.score
    if learner.review_reason:
        earned = [f"It earns {number(row.score)} of {number(maximum)}."] * (row.score is not None)
        sentences = [learner.review_reason, *earned, *sentences]
        row.status, row.score, row.is_in_doubt = "needs_review" if earned else row.status, None, True
    if mark and mark.score is not None:
        row.status, row.score = "marked", mark.score
    selection = dict.fromkeys([*learner.notes, *notes])
    is_sum = len(parts) > 1
    row.note = one_line(" ".join([*_about_mark(mark, tested, is_sum=is_sum), *sentences, *selection]))
    return row


def total(scores: Sequence[float | None]) -> float | None:
    """The sum of the parts' scores, which is open if any of them is."""
    return None if None in scores else round(math.fsum(score or 0 for score in scores), 9)


def status_of(parts: Sequence[PartRow]) -> RowStatus:
    """The status of several parts together."""
    if len(parts) == 1:
        return parts[0].status
    open_statuses = {part.status for part in parts if part.score is None}
    if not open_statuses:
        return "passed" if all((part.score or 0) >= part.max_score for part in parts) else "failed"
    if all(part.status == "missing" and part.score is None for part in parts):
        return "missing"
    return "our_fault" if "our_fault" in open_statuses else "needs_review"


def _about_mark(mark: Mark | None, replaced: float | None, *, is_sum: bool = False) -> list[str]:
    """The sentences that show a mark to be the teacher's, with the score that it replaces."""
    if not mark:
        return []
    sentences = [OUTDATED] * mark.is_outdated
    if mark.score is not None:
        source = "The parts add up to" if is_sum else "The tests gave"
        sentences += [f"The teacher's mark is {number(mark.score)}."]
        sentences += [f"It was given out of {number(mark.old_max)}."] * (mark.old_max is not None)
        sentences += [f"{source} {number(replaced)}."] * (replaced is not None)
    return sentences + [f"The teacher's comment: {_ended(text.shorten(mark.comment, 300))}"] * bool(
        mark.comment
    )


def _ended(words: str) -> str:
    return words if words.endswith((".", "!", "?", "…")) else f"{words}."


def _blocked_note(assessment: Assessment) -> str:
    """Name the code that a static check blocked: the safety event that the learner's feedback is about."""
    feedback = assessment.feedback
    for event in assessment.result.safety_events:
        if event.type == feedback.cause and event.line == feedback.line:
            place = f"line {event.line}" + (f" of {event.file}" if event.file else "")
            return f"The program was not run, because of `{text.shorten(event.detail, 120)}` on {place}."
    return "The program was not run."


def _unjudged_note(assessment: Assessment) -> str:
    """Name the unjudged tests, with the reasons and the points that are still open."""
    unjudged, tests = assessment.unjudged, assessment.result.test_results
    reasons = list(dict.fromkeys(text.shorten(test.reason, 400) for test in unjudged))[:MAX_REASONS]
    earned = math.fsum(test.earned for test in assessment.tests)
    names = text.some([text.shorten(test.name, 100) + " (hidden)" * test.hidden for test in unjudged])
    return (
        f"Could not judge {names}. {' '.join(reasons)} "
        f"Points: {number(earned)} earned and {number(math.fsum(test.points for test in unjudged))} open, "
        f"of {number(tests.max_points)}."
    )
