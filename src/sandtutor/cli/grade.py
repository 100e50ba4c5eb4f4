"""`sandtutor grade`: grade a class with the `classroom` package, and print its progress and a summary."""

import collections
import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from sandtutor import classroom, text
from sandtutor.classroom import deadline, out_folder
from sandtutor.classroom.publishing import GradingSummary
from sandtutor.classroom.report import percent
from sandtutor.classroom.roster import Layout
from sandtutor.classroom.rows import GradeRow
from sandtutor.classroom.sheet_layouts import GradeAs
from sandtutor.cli import clusters, settings
from sandtutor.cli.display import paragraph, styled, verdict
from sandtutor.errors import UsageError
from sandtutor.sandbox.names import BackendName
from sandtutor.service import UnavailableError
from sandtutor.service.local import LocalReviewer

_TIMEOUT_SECONDS = 60
_MAX_LISTED = 10
_TO_MARK = "{part} has no mark yet for {count:,} learner{s}. Until it has, there is no total."
_HOW_TO_RESUME = "What was graded is saved. Run the same command to go on."


@click.command(cls=settings.ConfigurableCommand)
@click.argument("exercise")
@click.argument("submissions", type=settings.PATH)
@settings.path_option("--out", "DIR", "Write the grades, feedback and report to this folder.", required=True)
@settings.path_option("--gradebook", "FILE", "Your gradebook's CSV export, to make a sheet to upload.")
@click.option("--column", metavar="NAME", help="Which column of the gradebook to fill in, if it is unclear.")
@click.option(
    "--grade-as",
    type=click.Choice(["points", "complete"]),
    help="Whether that column takes points, or is complete/incomplete, where only full marks count.",
)
@click.option(
    "--deadline",
    "due",
    metavar="TIME",
    help="In a class's folder, grade the last version that was checked by then, as in '2026-03-01 17:00'.",
)
@click.option(
    "--course",
    "courses",
    metavar="NAME",
    multiple=True,
    help="In a class's folder, the name of the --exercises folder that was served, if it is unclear.",
)
@settings.setting(
    "hints",
    type=click.IntRange(0),
    default=3,
    metavar="N",
    help="Hints per learner. 0 is faster: it skips the search for each mistake's cause.  [3]",
)
@settings.jobs_option
@settings.broker_option
@settings.sandbox_options
def grade(
    exercise: str,
    submissions: Path,
    out: Path,
    gradebook: Path | None,
    column: str | None,
    grade_as: GradeAs | None,
    due: str | None,
    courses: tuple[str, ...],
    hints: int,
    jobs: int | None,
    broker: str | None,
    backend: BackendName,
    **limits: Any,
) -> None:
    """Grade the submissions of a whole class against an exercise or an assignment.

    SUBMISSIONS is a zip from Canvas, Moodle, Blackboard or Brightspace, or a folder or zip with one file or
    folder for each learner, or a class's folder, where each learner's last checked version is graded. Run the
    command again to continue after an interruption, to regrade what has changed, or to take in your own marks
    from overrides.csv.
    """
    if (column or grade_as) and not gradebook:
        raise UsageError("--column and --grade-as are about a column of the gradebook. Add --gradebook FILE.")
    policy = settings.policy(limits)
    end = None if due is None else deadline.parse(due)
    options = classroom.GradingOptions(
        exercise, submissions, out, policy, hints, gradebook, column, grade_as, end, courses
    )
    began = time.monotonic()
    reviewer = (
        clusters.reviewer(broker, _TIMEOUT_SECONDS, says_why=True)
        if broker
        else LocalReviewer(policy, backend, jobs)
    )
    with reviewer:
        layout, summary = classroom.grade_class(options, reviewer, _progress_bar)
    blocks = [*_counts(layout, summary, time.monotonic() - began), *_to_mark(summary), *_to_review(summary)]
    if end:
        blocks.insert(1, paragraph(f"Checks count up to {deadline.spelled(end)}."))
    blocks += [styled(paragraph(warning, first="! "), "yellow") for warning in summary.warnings]
    click.echo("\n\n".join([*blocks, _list_files(out, summary)]))
    sys.exit(0 if summary.is_complete else 1)


@contextlib.contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int], object]]:
    """Show a progress bar at a terminal. After an interruption, say how to resume."""
    bar = click.progressbar(
        length=total, label="Grading", show_pos=True, width=0, file=sys.stderr, hidden=not sys.stderr.isatty()
    )
    try:
        with bar:
            yield bar.update
    except (KeyboardInterrupt, UnavailableError):
        click.echo(_HOW_TO_RESUME, err=True)
        raise


def _counts(layout: Layout, summary: GradingSummary, seconds: float) -> list[str]:
    """The headline and the class's statistics."""
    shares, total = summary.stats.shares, len(summary.rows)
    source = "" if layout in ("plain", "class") else f" from {layout}"
    graded = sum(row.score is not None or row.only_awaits_marking for row in summary.rows)
    headline = f"Graded {graded:,} of {total:,} learner{'s' * (total != 1)}{source}, in {seconds:.1f} s."
    full, none = sum(share >= 1 for share in shares), shares.count(0)
    sentences = []
    if shares:
        sentences = [
            f"Full marks: {full:,}. Some points: {len(shares) - full - none:,}. Zero: {none:,}.",
            f"The median is {percent(summary.stats.median)}, and the mean {percent(summary.stats.mean)}.",
        ]
    if late := sum(bool(row.late) for row in summary.rows):
        sentences.append(f"Late: {late:,}, with no points taken off.")
    if marked := sum(bool(row.marks) for row in summary.rows):
        sentences.append(f"With a mark or comment of yours: {marked:,}.")
    if summary.reused:
        sentences.append(f"Unchanged, and not graded again: {summary.reused:,}.")
    return [
        verdict(headline, good=summary.is_complete),
        *["\n".join(map(paragraph, sentences))] * bool(sentences),
    ]


def _to_mark(summary: GradingSummary) -> list[str]:
    """Say how many marks each part that is marked by hand still needs."""
    parts = (part for row in summary.rows if row.score is None for part in row.parts)
    counts = collections.Counter(one.name for one in parts if one.is_by_hand and one.status == "needs_review")
    return [
        styled(paragraph(_TO_MARK.format(part=name, count=count, s="s" * (count > 1)), first="! "), "yellow")
        for name, count in counts.items()
    ]


def _to_review(summary: GradingSummary) -> list[str]:
    """List the first few rows that have no score. Missing submissions come last."""
    rows = [row for row in summary.rows if row.score is None and not row.only_awaits_marking]
    rows.sort(key=lambda row: row.status == "missing")
    if not rows:
        return []
    lines = [styled(f"! {len(rows):,} with no score, for you to review:", "yellow", bold=True)]
    lines += [
        paragraph(text.shorten(f"{row.label}: {_why_open(row)}", 400), " " * 6, " " * 4)
        for row in rows[:_MAX_LISTED]
    ]
    lines += [f"    and {len(rows) - _MAX_LISTED:,} more"] * (len(rows) > _MAX_LISTED)
    return ["\n".join(lines)]


def _why_open(row: GradeRow) -> str:
    """The row's note, or only what it says of the open parts if others have a score."""
    if row.is_in_doubt or all(part.score is None for part in row.parts):
        return row.note
    return " ".join(
        f"{one.name}: {one.note}" for one in row.parts if one.score is None and not one.is_by_hand
    )


def _list_files(out: Path, summary: GradingSummary) -> str:
    files = {
        out_folder.GRADES: "a row for each learner",
        out_folder.REPORT: "for you alone: it shows the hidden tests",
        out_folder.OVERRIDES: "your own marks and comments: edit it, and run this again",
        out_folder.FEEDBACK: "a file for each learner, safe to hand out",
    }
    if book := summary.gradebook:
        files[out_folder.GRADEBOOK] = (
            f"to upload: {book.filled:,} grade{'s' * (book.filled != 1)} in {book.column}"
        )
    widest = max(len(str(out / name)) for name in files)
    return text.printable("\n".join(f"  {out / name!s:{widest}}  {about}" for name, about in files.items()))
