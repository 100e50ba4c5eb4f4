"""Writes Gradescope's results.json for one submission.

The learner can read everything in that file that has no `visibility` of its own, so hidden tests must not
show in it.
"""

import collections
import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sandtutor import text
from sandtutor.classroom import archives, feedback_files, file_selection, scoring
from sandtutor.classroom.checking import CheckedPart
from sandtutor.classroom.feedback_files import GradedPart
from sandtutor.classroom.rows import PartRow, number
from sandtutor.errors import UsageError
from sandtutor.execution.reports import GradescopeInfo
from sandtutor.exercises import Exercise
from sandtutor.exercises.assignment import Part
from sandtutor.tutor.assessment import Assessment, GradedTest

Entry = dict[str, Any]
_DECIMALS = 4

# Gradescope has no way to leave a score open.
_NOT_GRADED = (
    "This was not graded, so it has no points yet. Put it right and hand it in again, or ask your teacher."
)
_NEEDS_THE_TEACHER = (
    "This needs your teacher. Some tests could not be judged by machine. Gradescope shows them with 0 "
    "points, so its score is not final: ask your teacher to look at them."
)
_PARTS_NEED_THE_TEACHER = (
    "THIS SCORE IS NOT FINAL. It lacks points that could not be given by machine, in: {names}. Put right "
    "what is said below and hand it in again, or ask your teacher to look at it."
)
_BY_HAND = "Not in this score, because your teacher marks it by hand: {names}."
_NOT_JUDGED = "This test could not be judged, so its 0 is not final. It needs your teacher."
_HIDDEN = "The hidden tests count too. Their results are not shown yet."
# Gradescope hides the total only while a test is waiting to be shown. A `hidden` test never is, so its points
# would show in the total. This dummy test prevents that.
_HOLDS_BACK_THE_TOTAL: Entry = {
    "name": "The total includes tests that stay hidden",
    "score": 0,
    "max_score": 0,
    "visibility": "after_published",
}
_LATER_ADVICE: Entry = {
    "name": "Advice on your code",
    "score": 0,
    "max_score": 0,
    "output_format": "text",
    "visibility": "after_published",
}


def select_files(path: Path, exercise: Exercise) -> file_selection.SelectedFiles:
    """Select the answer from an upload, which is a file or a folder, as `grade` would."""
    if path.is_file():
        return file_selection.select_files([archives.single_file(path)], exercise)
    with archives.opened(path) as members:
        return file_selection.select_files(members, exercise)


class _Results(NamedTuple):
    """What one exercise adds to results.json. `output` is the text that the learner sees at once."""

    score: float
    output: list[str]
    tests: list[Entry]
    leaderboard: list[Entry]


def write(path: Path, assessment: Assessment, notes: Sequence[str], hints: int) -> None:
    """Write the results of a check. `notes` say how the files were selected."""
    if assessment.result.status == "blocked":
        write_refusal(path, *feedback_files.explanation(assessment, notes, hints))
        return
    review = {"needs_review": True} if assessment.result.test_results.unjudged else None
    _save(path, _tested(assessment, notes, hints), review)


def write_parts(path: Path, checked: Sequence[CheckedPart], hints: int) -> None:
    """Write the results of an assignment. Parts that are marked by hand are named, and not in the score."""
    parts = [one.graded for one in checked]
    tested = [one for one in parts if one.part.exercise]
    each = [_part_results(one, hints) for one in checked if one.graded.part.exercise]
    points = scoring.total([one.score for one in each]) or 0
    if waiting := [one.part.title for one in tested if _is_seen_to_be_open(one)]:
        output = [_PARTS_NEED_THE_TEACHER.format(names=", ".join(waiting))]
    elif any(map(_has_hidden_tests, tested)):
        output = []
    else:
        output = [f"Score: {number(points)} of {number(math.fsum(one.row.max_score for one in tested))}."]
    if by_hand := [one.row for one in parts if one.row.is_by_hand]:
        names = ", ".join(f"{row.name} (out of {number(row.max_score)})" for row in by_hand)
        output.append(_BY_HAND.format(names=names))
    tests: list[Entry] = []
    leaderboard: list[Entry] = []
    for (part, *_), results in zip(tested, each, strict=True):
        output += [f"{part.title}\n{'-' * len(part.title)}", *results.output]
        tests += _named_after(part, results.tests)
        leaderboard += _named_after(part, results.leaderboard)
    open_parts = [one.part.name for one in tested if one.row.score is None]
    review = {"needs_review": True, "parts": open_parts} if open_parts else None
    _save(path, _Results(points, output, tests, leaderboard), review)


def _named_after(part: Part, entries: Sequence[Entry]) -> list[Entry]:
    return [one | {"name": f"{text.printable(part.title)}: {one['name']}"} for one in entries]


def _has_hidden_tests(graded: GradedPart) -> bool:
    return any(test.hidden for test in graded.assessment.tests) if graded.assessment else False


def _is_seen_to_be_open(graded: GradedPart) -> bool:
    """Whether a part has no score for a reason that the learner may know, and so not for a hidden test's."""
    assessment = graded.assessment
    if not assessment or assessment.result.status == "blocked" or not _has_hidden_tests(graded):
        return graded.row.score is None
    return any(not test.hidden for test in assessment.unjudged)


def _part_results(checked: CheckedPart, hints: int) -> _Results:
    """The results of one part, in that part's points."""
    part, row, outcome, notes = checked.graded
    if not isinstance(outcome, Assessment):
        return _untested(row, [outcome.reason] if outcome else [])
    if outcome.result.status == "blocked":
        return _untested(row, feedback_files.explanation(outcome, notes, hints))
    results, tests = _tested(outcome, notes, hints, part), outcome.result.test_results
    if part.points is None:
        return results
    most = max(tests.max_points, checked.usual_maximum)
    score = part.scaled(tests.points, most) if most else 0
    # The factor is the same for every submission, so a visible test's points tell nothing of hidden ones.
    factor = part.points / checked.usual_maximum if checked.usual_maximum else 0
    return results._replace(score=score, tests=[*_scaled(results.tests, factor)])


def _scaled(entries: Sequence[Entry], factor: float) -> Iterator[Entry]:
    """Multiply the tests' points. Their running sum is what is rounded, so that they still add up."""
    sums = itertools.accumulate((one["max_score"] for one in entries), initial=0)
    marks = (round(one * factor, _DECIMALS) for one in sums)
    for entry, (before, after) in zip(entries, itertools.pairwise(marks), strict=True):
        most, is_full = round(after - before, _DECIMALS), entry["score"] == entry["max_score"]
        yield entry | {
            "max_score": most,
            "score": most if is_full else round(entry["score"] * factor, _DECIMALS),
        }


def _untested(row: PartRow, why: Sequence[str]) -> _Results:
    """One test with 0 points, for a part that is missing, unclear or blocked."""
    is_open = row.score is None
    output = [_NOT_GRADED, *why] if is_open else [*why]
    entry: Entry = {
        "name": "not graded" if is_open else "not handed in",
        "score": 0,
        "max_score": row.max_score,
        **({} if is_open else {"status": "failed"}),
        "output": text.printable(output[0]),
        "visibility": "visible",
    }
    return _Results(0, output, [entry], [])


def _tested(assessment: Assessment, notes: Sequence[str], hints: int, part: Part | None = None) -> _Results:
    """The results of one exercise, in the points of its tests."""
    entries = [*_test_entries(assessment.tests)]
    output, advice = _output(assessment, notes, hints, part), feedback_files.advice_on(assessment)
    if not any(test.hidden for test in assessment.tests):
        output += advice
    elif advice:  # Which advice there is depends on how the hidden tests went.
        entries.append({**_LATER_ADVICE, "output": feedback_files.joined(advice)})
    return _Results(assessment.result.test_results.points, output, entries, [*_leaderboard(assessment.tests)])


def _output(assessment: Assessment, notes: Sequence[str], hints: int, part: Part | None) -> list[str]:
    """The text that the learner sees at once. It is the same whether the hidden tests pass or fail."""
    result, visible = assessment.result, [test for test in assessment.tests if not test.hidden]
    states = collections.Counter(test.state for test in visible)
    has_hidden = len(visible) < len(assessment.tests)
    is_cause_hidden = has_hidden and not states["failed"] and result.status not in ("error", "timeout")
    opening = feedback_files.score(result, part)
    if states["unjudged"]:
        opening = _NEEDS_THE_TEACHER
    elif has_hidden:
        counted = f"{states['passed']} of {len(visible) - states['skipped']} visible tests passed. "
        opening = counted * bool(visible) + _HIDDEN
    return [opening, *feedback_files.explanation(assessment, notes, hints, cause=not is_cause_hidden)]


def _public_info(test: GradedTest) -> GradescopeInfo | None:
    """The test's decorator values, or None if its name and details must stay out of the file.

    Those of a hidden test go in only if its own `@visibility` makes Gradescope hide them.
    """
    info = test.gradescope or GradescopeInfo()
    return None if test.hidden and info.visibility in (None, "visible") else info


def _test_entries(tests: Sequence[GradedTest]) -> Iterator[Entry]:
    """The `tests` of results.json."""
    hidden = 0
    for test in tests:
        hidden += test.hidden
        is_leaderboard_only = (
            test.gradescope and test.gradescope.leaderboard and not (test.points or test.earned)
        )
        if test.state == "skipped" or (is_leaderboard_only and test.state == "passed"):
            continue
        info, is_unjudged = _public_info(test), test.state == "unjudged"
        name = (info.title or test.name) if info else f"hidden {hidden}"
        output = [_NOT_JUDGED] * is_unjudged
        if info:
            output.append(feedback_files.details(test.failure) if test.failure else test.reason)
        yield {
            "name": text.printable(name) + " (not judged)" * is_unjudged,
            "name_format": "text",
            "score": test.earned,
            "max_score": test.points,
            **({} if is_unjudged else {"status": test.state}),
            "output": text.printable("\n".join(output)),
            "output_format": "text",
            "visibility": (info.visibility or "visible") if info else "after_published",
            **({"number": info.number} if info and info.number else {}),
            **({"tags": info.tags} if info and info.tags else {}),
        }


def _leaderboard(tests: Sequence[GradedTest]) -> Iterator[Entry]:
    """The `leaderboard` of results.json."""
    for test in tests:
        info = _public_info(test) if test.state in ("passed", "failed") else None
        if info and (entry := info.leaderboard):
            value = entry.value
            if isinstance(value, str):
                value = text.printable(value)
            elif value is None or not math.isfinite(value):
                continue
            elif float(value).is_integer():
                value = int(value)
            yield {"name": entry.name, "value": value, "order": entry.order}


def write_refusal(path: Path, *why: str) -> None:
    """Write results with 0 points and the reason, for an upload that was not tested."""
    _save(path, _Results(0, [_NOT_GRADED, *why], [], []))


def _save(path: Path, found: _Results, extra_data: Mapping[str, object] | None = None) -> None:
    stays_hidden = any(
        one["visibility"] == "hidden" and (one.get("max_score") or one.get("score")) for one in found.tests
    )
    results = {
        "score": found.score,
        "output": feedback_files.joined(found.output),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": found.tests + [_HOLDS_BACK_THE_TOTAL] * stays_hidden,
        **({"extra_data": extra_data} if extra_data else {}),
        **({"leaderboard": found.leaderboard} if found.leaderboard else {}),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(results, indent=2) + "\n", encoding="ascii")
    except OSError as error:
        raise UsageError(f"--gradescope {path}: {error.strerror}.") from None
