"""One submission as Gradescope's results.json. A learner may read all that has no visibility of its own."""

import collections
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from sandtutor import text
from sandtutor.classroom import archives, feedback_files, matching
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
# Gradescope shows the total unless a test is waiting to be shown, and one that is `hidden` for good is not.
_HOLDS_BACK_THE_TOTAL: dict[str, object] = {
    "name": "The total includes tests that stay hidden",
    "score": 0,
    "max_score": 0,
    "visibility": "after_published",
}


def pick(path: Path, exercise: Exercise) -> matching.Handed:
    if path.is_file():
        return matching.pick([archives.lone_file(path)], exercise)
    with archives.opened(path) as members:
        return matching.pick(members, exercise)


def write(path: Path, assessment: Assessment, notes: Sequence[str], hints: int) -> None:
    result = assessment.result
    if result.status == "blocked":
        write_refusal(
            path, *feedback_files.summary(result, assessment.feedback, assessment.line, notes, hints)[1:]
        )
        return
    tests, entries = result.test_results, [*_entries(assessment.tests)]
    if any(entry["visibility"] == "hidden" and (entry["max_score"] or entry["score"]) for entry in entries):
        entries.append(_HOLDS_BACK_THE_TOTAL)
    more: dict[str, object] = {"extra_data": {"needs_review": True}} if tests.unjudged else {}
    if leaderboard := [*_leaderboard(assessment.tests)]:
        more["leaderboard"] = leaderboard
    _save(path, tests.points, _output(assessment, notes, hints), entries, **more)


def _output(assessment: Assessment, notes: Sequence[str], hints: int) -> list[str]:
    """What a learner reads at once. It is the same whether the hidden tests pass or fail."""
    result, visible = assessment.result, [test for test in assessment.tests if not test.hidden]
    states = collections.Counter(test.state for test in visible)
    has_hidden = len(visible) < len(assessment.tests)
    if has_hidden and not states["failed"] and result.status not in ("error", "timeout"):
        result = replace(result, status="passed")  # Any feedback would be about a hidden test.
    blocks = feedback_files.summary(result, assessment.feedback, assessment.line, notes, hints)
    if states["unjudged"]:
        blocks[0] = _NEEDS_THE_TEACHER
    elif has_hidden:
        counted = f"{states['passed']} of {len(visible) - states['skipped']} visible tests passed. "
        blocks[0] = counted * bool(visible) + _HIDDEN
    return blocks


def _shown(test: GradedTest) -> GradescopeInfo | None:
    """What may be told of a test: nothing of a hidden one, unless its own visibility keeps it hidden."""
    info = test.gradescope or GradescopeInfo()
    return None if test.hidden and info.visibility in (None, "visible") else info


def _entries(tests: Sequence[GradedTest]) -> Iterator[dict[str, object]]:
    hidden = 0
    for test in tests:
        hidden += test.hidden
        is_only_a_rank = test.gradescope and test.gradescope.leaderboard and not (test.points or test.earned)
        if test.state == "skipped" or (is_only_a_rank and test.state == "passed"):
            continue
        info, is_unjudged = _shown(test), test.state == "unjudged"
        name = (info.title or test.name) if info else f"hidden {hidden}"
        said = [_NOT_JUDGED] * is_unjudged
        if info:
            said.append(feedback_files.details(test.failure) if test.failure else test.reason)
        yield {
            "name": text.printable(name) + " (not judged)" * is_unjudged,
            "name_format": "text",
            "score": test.earned,
            "max_score": test.points,
            **({} if is_unjudged else {"status": test.state}),
            "output": text.printable("\n".join(said)),
            "output_format": "text",
            "visibility": (info.visibility or "visible") if info else "after_published",
            **({"number": info.number} if info and info.number else {}),
            **({"tags": info.tags} if info and info.tags else {}),
        }


def _leaderboard(tests: Sequence[GradedTest]) -> Iterator[dict[str, object]]:
    for test in tests:
        info = _shown(test) if test.state in ("passed", "failed") else None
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
