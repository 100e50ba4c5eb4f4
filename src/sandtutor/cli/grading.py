"""What `grade` shows while it works, and afterwards."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from sandtutor import classroom, text
from sandtutor.classroom import out_folder
from sandtutor.classroom.publishing import Summary
from sandtutor.classroom.report import percent
from sandtutor.classroom.roster import Layout
from sandtutor.cli import clusters
from sandtutor.cli.screens import paragraph, styled, verdict
from sandtutor.sandbox import BackendName
from sandtutor.service import UnavailableError
from sandtutor.service.local import LocalReviewer

_TIMEOUT_SECONDS = 60
_MAX_LISTED = 10
_GO_ON = "What was graded is saved. Run the same command to go on."


def grade(
    request: classroom.GradingOptions, backend: BackendName, broker: str | None, jobs: int | None
) -> bool:
    began = time.monotonic()
    _take_longer_turns()
    reviewer = (
        clusters.sender(broker, _TIMEOUT_SECONDS, says_why=True)
        if broker
        else LocalReviewer(request.policy, backend, jobs)
    )
    with reviewer:
        layout, summary = classroom.grade_class(request, reviewer, _progress)
    blocks = [*_counts(layout, summary, time.monotonic() - began), *_to_review(summary)]
    blocks += [styled(paragraph(warning, first="! "), "yellow") for warning in summary.warnings]
    click.echo("\n\n".join([*blocks, _files(request.out, summary)]))
    return summary.is_whole


def _take_longer_turns() -> None:
    """A thread or cell that wakes then lets the running one go on, whose caches stay warm."""
    with contextlib.suppress(OSError):
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[int], object]]:
    bar = click.progressbar(
        length=total, label="Grading", show_pos=True, width=0, file=sys.stderr, hidden=not sys.stderr.isatty()
    )
    try:
        with bar:
            yield bar.update
    except (KeyboardInterrupt, UnavailableError):
        click.echo(_GO_ON, err=True)
        raise


def _counts(layout: Layout, summary: Summary, seconds: float) -> list[str]:
    shares, total = summary.tally.shares, len(summary.rows)
    source = "" if layout == "plain" else f" from {layout}"
    headline = f"Graded {len(shares):,} of {total:,} learner{'s' * (total != 1)}{source}, in {seconds:.1f} s."
    full, none = sum(share >= 1 for share in shares), shares.count(0)
    said = []
    if shares:
        said = [
            f"Full marks: {full:,}. Some points: {len(shares) - full - none:,}. Zero: {none:,}.",
            f"The median is {percent(summary.tally.median)}, and the mean {percent(summary.tally.mean)}.",
        ]
    if late := sum(bool(row.late) for row in summary.rows):
        said.append(f"Late: {late:,}, with no points taken off.")
    if summary.reused:
        said.append(f"Unchanged, and not graded again: {summary.reused:,}.")
    return [verdict(headline, good=summary.is_whole), *["\n".join(map(paragraph, said))] * bool(said)]


def _to_review(summary: Summary) -> list[str]:
    rows = sorted((row for row in summary.rows if row.score is None), key=lambda row: row.status == "missing")
    if not rows:
        return []
    lines = [styled(f"! {len(rows):,} with no score, for you to review:", "yellow", bold=True)]
    lines += [
        paragraph(text.shorten(f"{row.label}: {row.note}", 400), " " * 6, " " * 4)
        for row in rows[:_MAX_LISTED]
    ]
    lines += [f"    and {len(rows) - _MAX_LISTED:,} more"] * (len(rows) > _MAX_LISTED)
    return ["\n".join(lines)]


def _files(out: Path, summary: Summary) -> str:
    files = {
        out_folder.GRADES: "a row for each learner",
        out_folder.REPORT: "for you alone: it shows the hidden tests",
        out_folder.FEEDBACK: "a file for each learner, safe to hand out",
    }
    if book := summary.gradebook:
        files[out_folder.GRADEBOOK] = (
            f"to upload: {book.filled:,} grade{'s' * (book.filled != 1)} in {book.column}"
        )
    widest = max(len(str(out / name)) for name in files)
    return text.printable("\n".join(f"  {out / name!s:{widest}}  {about}" for name, about in files.items()))
