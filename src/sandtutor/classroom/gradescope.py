"""Writes Gradescope's results.json for one submission.

The learner can read everything in that file that has no `visibility` of its own, so hidden tests must not
show in it.
"""

import collections
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from sandtutor import text
from sandtutor.classroom import archives, feedback_files, file_selection
from sandtutor.errors import UsageError
from sandtutor.execution.reports import GradescopeInfo
from sandtutor.exercises import Exercise
from sandtutor.tutor.assessment import Assessment, GradedTest

# Gradescope has no way to leave a score open.
_NOT_GRADED = (
    "This was not graded, so it has no points yet. Put it right and hand it in again, or ask your teacher."
)
_NEEDS_THE_TEACHER = (
    "This needs your teacher. Some tests could not be judged by machine. Gradescope shows them with 0 "
    "points, so its score is not final: ask your teacher to look at them."
)
_NOT_JUDGED = "This test could not be judged, so its 0 is not final. It needs your teacher."
_HIDDEN = "The hidden tests count too. Their results are not shown yet."
# Gradescope hides the total only while a test is waiting to be shown. A `hidden` test never is, so its points
# would show in the total. This dummy test prevents that.
_HOLDS_BACK_THE_TOTAL: dict[str, object] = {
    "name": "The total includes tests that stay hidden",
    "score": 0,
    "max_score": 0,
    "visibility": "after_published",
}
_LATER_ADVICE: dict[str, object] = {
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


def write(path: Path, assessment: Assessment, notes: Sequence[str], hints: int) -> None:
    """Write the results of a check. `notes` say how the files were selected."""
    result = assessment.result
    if result.status == "blocked":
        write_refusal(path, *feedback_files.explanation(assessment, notes, hints))
        return
    tests, entries = result.test_results, [*_test_entries(assessment.tests)]
    if any(entry["visibility"] == "hidden" and (entry["max_score"] or entry["score"]) for entry in entries):
        entries.append(_HOLDS_BACK_THE_TOTAL)
    output, advice = _output(assessment, notes, hints), feedback_files.advice_on(assessment)
    if not any(test.hidden for test in assessment.tests):
        output += advice
    elif advice:  # Which advice there is depends on how the hidden tests went.
        entries.append({**_LATER_ADVICE, "output": feedback_files.joined(advice)})
    more: dict[str, object] = {"extra_data": {"needs_review": True}} if tests.unjudged else {}
    if leaderboard := [*_leaderboard(assessment.tests)]:
        more["leaderboard"] = leaderboard
    _save(path, tests.points, output, entries, **more)


def _output(assessment: Assessment, notes: Sequence[str], hints: int) -> list[str]:
    """The text that the learner sees at once. It is the same whether the hidden tests pass or fail."""
    result, visible = assessment.result, [test for test in assessment.tests if not test.hidden]
    states = collections.Counter(test.state for test in visible)
    has_hidden = len(visible) < len(assessment.tests)
    is_cause_hidden = has_hidden and not states["failed"] and result.status not in ("error", "timeout")
    opening = feedback_files.score(result)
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


def _test_entries(tests: Sequence[GradedTest]) -> Iterator[dict[str, object]]:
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


def _leaderboard(tests: Sequence[GradedTest]) -> Iterator[dict[str, object]]:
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
    _save(path, 0, [_NOT_GRADED, *why], [])


def _save(path: Path, score: float, blocks: Sequence[str], tests: Sequence[object], **more: object) -> None:
    results = {
        "score": score,
        "output": feedback_files.joined(blocks),
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
        **more,
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(results, indent=2) + "\n", encoding="ascii")
    except OSError as error:
        raise UsageError(f"--gradescope {path}: {error.strerror}.") from None
