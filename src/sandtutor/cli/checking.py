"""What `check` takes by default, and what it prints."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from sandtutor import text
from sandtutor.cli.screens import SIGNS, advice, paragraph, styled, verbatim, verdict, width
from sandtutor.cli.trace_table import table
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.judge import CheckOutcome
from sandtutor.result import Failure, Result, TestResults
from sandtutor.submission import NOTEBOOK, Submission, submit
from sandtutor.tutor import Review
from sandtutor.tutor.causes.wording import clean_sweep

_MAX_LISTED = 12
_MAX_LINES = 16


def find_submission(named: str, exercise: Exercise) -> Path:
    for folder in (Path(), Path(named)):
        entry = folder / exercise.files[0]
        if os.path.lexists(entry) or os.path.lexists(entry.with_suffix(NOTEBOOK)):
            return folder
    raise UsageError(
        f"There is no {exercise.files[0]} here. Name your file or its folder after the exercise."
    )


def take_upload(
    path: Path, include: Sequence[Path], exercise: Exercise, results: Path
) -> tuple[Submission, tuple[str, ...]]:
    """As `grade` would read it, with its notes. Gradescope must get an answer even if there is no code."""
    from sandtutor.classroom import gradescope, matching

    if include or not (path.is_dir() or path.is_file()):
        return submit(path, include, exercise.files), ()
    try:
        return gradescope.pick(path, exercise)
    except matching.UnclearError as error:
        gradescope.write_refusal(results, str(error))
        click.echo(verdict(str(error), good=False), err=True)
        sys.exit(1)


def write_results(
    results: Path, check: CheckOutcome, review: Review, notes: Sequence[str], hints: int
) -> None:
    from sandtutor.classroom import gradescope
    from sandtutor.tutor.assessment import assessment

    gradescope.write(results, assessment(check, review, searched=True), notes, hints)


def _has_score(result: Result) -> bool:
    """Whether the code got far enough for a score to mean anything."""
    return result.status != "blocked" and (result.status != "error" or result.test_results.passed > 0)


def show_score(result: Result) -> None:
    """Print the score and the list of tests, which are known before the cause of a failure is."""
    tests, passed = result.test_results, result.status == "passed"
    if not _has_score(result):
        return
    score = clean_sweep(tests.passed) if passed else _score(tests)
    blocks = [verdict(score, good=None if tests.is_undecided else passed), _listing(tests), *_notes(tests)]
    click.echo("\n\n".join(filter(None, blocks)))


def show_feedback(review: Review, hints: int, *, trace: bool) -> None:
    headline, test = review.feedback.headline, review.evidence.test
    blocks, after_score = [], _has_score(review.result)
    if not after_score:
        blocks += [verdict(headline, good=False), *_notes(review.result.test_results)]
    elif review.result.status != "passed":
        blocks += [paragraph(headline), *(details(test.failure, told=headline) if test else [])]
        if test and "\n" in test.setup.strip():
            blocks.append(_quoted("The test first does this:", test.setup.strip()))
        if test and test.printed.strip() and not test.failure.transcript:
            blocks.append(_quoted("Your code printed:", test.printed))
    if trace:
        passes = () if test or not review.evidence.trace else review.result.test_results.passes or ()
        blocks += [
            *(paragraph(f"The steps of {name}, which passed:") for name in passes[:1]),
            table(review.evidence),
        ]
    if blocks := blocks + advice(review, hints):
        click.echo("\n" * after_score + "\n\n".join(blocks))


def _notes(tests: TestResults) -> list[str]:
    return [paragraph(note, "    ", "  ! ") for note in tests.notes or ()]


def _score(tests: TestResults) -> str:
    total, unjudged = tests.total, len(tests.unjudged or ())
    points = (
        ""
        if (tests.points, tests.max_points) == (tests.passed, total)
        else f", for {tests.points:g} of {tests.max_points:g} points{' so far' * bool(unjudged)}"
    )
    rest = f", and {unjudged} could not be judged" * bool(unjudged)
    return f"{tests.passed} of {total} test{'s' * (total != 1)} passed{points}{rest}"


def _listing(tests: TestResults) -> str:
    passes, failures = tests.passes or (), [failure.name for failure in tests.failures if not failure.hidden]
    rows = [_row(name, good=True) for name in passes]
    if len(passes) + len(failures) > _MAX_LISTED and len(passes) > 1:
        rows = [_row(f"{len(passes)} tests", good=True)] if failures else []
    rows += [_row(name, good=False) for name in failures[:_MAX_LISTED]]
    if len(failures) > _MAX_LISTED:
        rows.append(_row(f"and {len(failures) - _MAX_LISTED} more", good=False))
    for count, good in ((tests.passed - len(passes), True), (tests.failed - len(failures), False)):
        if count:
            rows.append(_row(f"{count} hidden test{'s' * (count > 1)}", good=good))
    unjudged = tests.unjudged or ()
    rows += [_row(f"not judged: {name}", good=None) for name in unjudged[:_MAX_LISTED]]
    if len(unjudged) > _MAX_LISTED:
        rows.append(_row(f"and {len(unjudged) - _MAX_LISTED} more", good=None))
    if tests.skipped:
        rows.append(f"  - {tests.skipped} skipped by the exercise")
    return "\n".join(rows)


def _row(name: str, *, good: bool | None) -> str:
    mark = styled(*SIGNS[good])
    return f"  {mark} {text.shorten(text.printable(' '.join(name.split())), max(width() - 4, 20))}"


def details(failure: Failure, *, told: str) -> list[str]:
    """All of a failure that the sentence `told` has not said."""
    compared = {"expected": failure.expected, "yours": failure.actual} if not failure.diff else {}
    values = {label: value for label, value in {"call": failure.call, **compared}.items() if value}
    is_told = all(value.removeprefix("raises ").replace("\\n'", "'") in told for value in values.values())
    blocks = [] if is_told else ["\n".join(_labelled(*pair) for pair in values.items())]
    # What follows a line that starts with `assert` is pytest's working, in the test's own names.
    first, _, rest = (failure.message or "").partition("\nassert ")[0].partition("\n")
    if rest.strip() and first == told and not failure.diff:
        blocks.append(_quoted("The test adds:", rest.strip("\n")))
    if failure.diff:
        colours = {"-": "green", "+": "red"}
        lines = [
            styled(f"    {text.printable(line)}", colours.get(line[:1])) for line in failure.diff.split("\n")
        ]
        blocks.append("\n".join(["  With - for what was expected, and + for yours:", *lines]))
    if failure.transcript:
        blocks.append(_quoted("What was on the screen:", failure.transcript))
    return blocks


def _labelled(label: str, value: str) -> str:
    margin = " " * 14
    if "\n" not in value:
        return paragraph(value, margin, f"    {label:10}")
    lines = [margin + text.printable(line) for line in value.split("\n")[:_MAX_LINES]]
    return f"    {label:10}" + "\n".join(lines).removeprefix(margin)


def _quoted(title: str, output: str) -> str:
    lines = output.rstrip("\n").split("\n")
    if len(lines) > _MAX_LINES:
        lines = [*lines[: _MAX_LINES // 2], "…", *lines[-_MAX_LINES // 2 :]]
    return "\n".join([f"  {title}", *(verbatim(line, "    │ ") for line in lines)])
