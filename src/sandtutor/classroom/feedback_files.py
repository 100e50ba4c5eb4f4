"""Writes the text of a learner's feedback file, as a list of blocks.

It uses only an assessment's Result, Feedback and source line, which hold no details of hidden tests.
"""

import collections
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sandtutor import text
from sandtutor.classroom import scoring
from sandtutor.classroom.grading import GradingFailure
from sandtutor.classroom.rows import GradeRow, Mark, PartRow, number
from sandtutor.exercises.assignment import Assignment, Part
from sandtutor.result import Failure, Result, TestResults
from sandtutor.tutor import advice
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.feedback import quotes_all

_WIDTH = 88
_MAX_DETAILED = 5
_NOT_YOUR_FAULT = (
    "Your code could not be graded by machine. That is not your fault, and your teacher has been told."
)
_UNDECIDED = "Your teacher will decide whether this score counts."
_NO_TOTAL = "There is no total yet: your teacher has more to mark."
_UNSCORED = "There is no score yet: your teacher will look at this."


class GradedPart(NamedTuple):
    """One learner's part, with its grade and what that rests on. `notes` say how its files were selected."""

    part: Part
    row: PartRow
    outcome: Assessment | GradingFailure | None
    notes: Sequence[str]

    @property
    def assessment(self) -> Assessment | None:
        return self.outcome if isinstance(self.outcome, Assessment) else None


def for_learner(
    assignment: Assignment, row: GradeRow, parts: Sequence[GradedPart], notes: Sequence[str], hints: int
) -> list[str]:
    """A learner's whole feedback file. `notes` are about their submission as a whole."""
    blocks = [f"{assignment.title}: feedback for {row.student}"]
    is_marked = bool(row.mark and row.mark.score is not None)
    blocks += [_UNDECIDED] * (row.is_in_doubt and not is_marked)
    if len(parts) == 1:
        return blocks + _for_part(parts[0]._replace(notes=[*notes, *parts[0].notes]), row.mark, hints)
    if all(one.row.status == "missing" and not one.row.mark for one in parts):
        return blocks + _for_part(
            parts[0]._replace(row=replace(parts[0].row, max_score=row.max_score)), row.mark, 0
        )
    told = scoring.total([one.row.told for one in parts])
    opening = _NO_TOTAL if told is None else f"Score: {number(told)} of {number(row.max_score)}."
    blocks += [_marked(row.mark, row.max_score) or opening, *_comment(row.mark), _list_parts(parts)]
    counts = collections.Counter(note for one in parts for note in one.notes)
    blocks += map(_wrapped, [*notes, *(note for note in counts if counts[note] > 1)])
    for number_, one in enumerate(parts, 1):
        heading = f"Part {number_}: {one.part.title}"
        own = one._replace(notes=[note for note in one.notes if counts[note] == 1])
        if one.outcome or (one.row.mark and one.row.mark.comment):
            blocks.append(f"\n{heading}\n{'-' * min(len(heading), _WIDTH)}")
            blocks += _for_part(own, one.row.mark, hints, is_settled=is_marked)
    return blocks


def _list_parts(parts: Sequence[GradedPart]) -> str:
    """A line for each part, with its score."""
    widest, lines = max(len(one.part.title) for one in parts), []
    for part, row, _, _ in parts:
        score = f"{number(row.told)} of" if row.told is not None else "no score, out of"
        about = {"marked": ", marked by your teacher", "missing": ", not handed in"}.get(row.status, "")
        lines.append(f"  {part.title:{widest}}  {score} {number(row.max_score)}{about}")
    return "\n".join(lines)


def _for_part(graded: GradedPart, mark: Mark | None, hints: int, *, is_settled: bool = False) -> list[str]:
    """The feedback on one part. If it `is_settled`, the teacher has set the total, so no score is to come."""
    part, row, outcome, notes = graded
    marked = _marked(mark, row.max_score)
    if isinstance(outcome, Assessment):
        tests = outcome.result.test_results
        opening = score(outcome.result, part)
        if marked or (row.told is None and is_settled):
            opening = f"{marked} {_counted(tests) * bool(tests.total and outcome.result.status != 'blocked')}"
        rest = for_assessment(outcome, notes, hints)[1:]
    elif outcome and outcome.kind in ("exercise", "internal"):
        opening, rest = marked or _wrapped(_NOT_YOUR_FAULT), []
    elif outcome:
        openings = {"omitted": f"Score: 0 of {number(row.max_score)}.", "files": _UNSCORED * (not is_settled)}
        opening, rest = marked or openings.get(outcome.kind, ""), [*map(_wrapped, [*notes, outcome.reason])]
        rest *= not (marked and outcome.kind == "missing")
    else:
        opening, rest = marked, []
    return [*filter(None, [opening.strip()]), *_comment(mark), *rest]


def _marked(mark: Mark | None, max_score: float) -> str:
    """The line with the teacher's score, or nothing if they gave none."""
    if not mark or mark.score is None:
        return ""
    return f"Score: {number(mark.score)} of {number(max_score)}, marked by your teacher."


def _comment(mark: Mark | None) -> list[str]:
    if not mark or not mark.comment:
        return []
    lines = "\n".join(_wrapped(line, _WIDTH - 2) for line in mark.comment.split("\n"))
    return [f"Your teacher's comment\n{textwrap.indent(lines, '  ')}"]


def for_assessment(assessment: Assessment, notes: Sequence[str], hints: int) -> list[str]:
    """The feedback on a submission that was tested. `notes` say how its files were selected."""
    result = assessment.result
    return [
        score(result),
        *explanation(assessment, notes, hints),
        *advice_on(assessment),
        *_list_tests(result),
    ]


def score(result: Result, part: Part | None = None) -> str:
    """The opening line: the score, in the `part`'s points if it has any, or that there is none yet."""
    tests, part = result.test_results, part or Part("", None)
    if (points := scoring.told_score(part, result)) is None:
        return _UNSCORED + f"\n{_counted(tests)}" * bool(tests.unjudged and tests.max_points)
    most = tests.max_points if part.points is None else part.points
    return f"Score: {number(points)} of {number(most)}. {_counted(tests)}"


def _counted(tests: TestResults) -> str:
    unjudged = f", and {len(tests.unjudged)} could not be judged" if tests.unjudged else ""
    return f"{tests.passed} of {tests.total} tests passed{unjudged}."


def explanation(assessment: Assessment, notes: Sequence[str], hints: int, *, cause: bool = True) -> list[str]:
    """The notes, and then, after a failure and if `cause` is true, what went wrong and the hints."""
    result, feedback, line = assessment.result, assessment.feedback, assessment.line
    blocks = [_wrapped(note) for note in (*notes, *(result.test_results.notes or ()))]
    if result.status == "passed" or not cause:
        return blocks
    blocks.append(_wrapped(feedback.headline))
    if (fresh := feedback.counterexample) and (
        values := _values(replace(fresh, call=None), feedback.headline)
    ):
        blocks.append(textwrap.indent("\n".join(values), "  "))
    blocks += [f"  {feedback.line} | {line.rstrip()}"] * bool(line.strip())
    blocks += [_wrapped(words) for words in (feedback.explanation, feedback.question) if words]
    return blocks + [_wrapped(f"Hint {at}: {hint}") for at, hint in enumerate(feedback.hints[:hints], 1)]


def advice_on(assessment: Assessment) -> list[str]:
    """A block with the advice on the code, or no block if there is none."""
    items = [
        textwrap.indent(_wrapped(f"{advice.label(one)}: {one.text}", _WIDTH - 2), "  ")
        for one in assessment.feedback.advice
    ]
    return ["\n".join([advice.title(), *items])] if items else []


def joined(blocks: Sequence[str]) -> str:
    """The blocks as one text, with control characters escaped."""
    return text.printable("\n\n".join(blocks)) + "\n"


def details(failure: Failure) -> str:
    """A failed test's message, followed by the values that the message does not already show."""
    message = (failure.message or "").partition("\nassert ")[0].rstrip()
    return "\n".join([message, *_values(failure, message)])


def _values(failure: Failure, message: str) -> list[str]:
    """Each part of a failure that `message` does not show, beside its label."""
    is_in_message = quotes_all(message, failure.expected, failure.actual)
    fields = {
        "call": failure.call if failure.call != failure.name else None,
        "expected": None if failure.diff or is_in_message else failure.expected,
        "yours": None if failure.diff or is_in_message else failure.actual,
        "diff": failure.diff and f"- is what was expected, and + is yours\n{failure.diff}",
        "screen": failure.transcript,
    }
    return [
        f"{label:10}" + value.rstrip().replace("\n", f"\n{'':10}") for label, value in fields.items() if value
    ]


def _list_tests(result: Result) -> list[str]:
    """A block that lists the tests, or no block if the program never got as far as them."""
    tests = result.test_results
    if result.status == "blocked" or (result.status == "error" and not tests.passed):
        return []
    passes, failures = tests.passes or (), [one for one in tests.failures if not one.hidden]
    lines = ["The tests", *(f"  passed  {' '.join(name.split())}" for name in passes)]
    for at, failure in enumerate(failures):
        lines.append(f"  FAILED  {' '.join(failure.name.split())}")
        lines += [textwrap.indent(details(failure), " " * 10)] * (at < _MAX_DETAILED)
    for count, word in ((tests.passed - len(passes), "passed"), (tests.failed - len(failures), "FAILED")):
        lines += [f"  {word}  {count} hidden test{'s' * (count > 1)}"] * bool(count)
    lines += [f"  not judged: {' '.join(name.split())}" for name in tests.unjudged or ()]
    return ["\n".join(lines)]


def _wrapped(words: str, width: int = _WIDTH) -> str:
    return textwrap.fill(words, width, break_on_hyphens=False)
