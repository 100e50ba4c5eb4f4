"""The commands for a whole class: `grade`, and `worker` for other machines to help with it."""

import sys
from pathlib import Path
from typing import Any, Literal

import click

from sandtutor.cli import settings
from sandtutor.errors import UsageError
from sandtutor.sandbox import BackendName

_PATH = click.Path(path_type=Path, readable=False)


@click.command(cls=settings.ConfigurableCommand)
@click.argument("exercise")
@click.argument("submissions", type=_PATH)
@click.option(
    "--out", type=_PATH, required=True, metavar="DIR", help="Write grades, feedback and the report here."
)
@click.option(
    "--gradebook",
    type=_PATH,
    metavar="FILE",
    help="Make a sheet to upload from this one of Canvas or Moodle.",
)
@click.option("--column", metavar="NAME", help="The gradebook's column, if that is not clear.")
@click.option(
    "--grade-as",
    type=click.Choice(["points", "complete"]),
    help="Whether that column takes points, or is complete/incomplete and only full marks count.",
)
@settings.setting(
    "hints",
    type=click.IntRange(0),
    default=3,
    metavar="N",
    help="Hints for each learner; 0 skips the search for causes.  [3]",
)
@settings.jobs_option
@settings.broker_option
@settings.policy_options
@settings.backend_option
def grade(
    exercise: str,
    submissions: Path,
    out: Path,
    gradebook: Path | None,
    column: str | None,
    grade_as: Literal["points", "complete"] | None,
    hints: int,
    jobs: int | None,
    broker: str | None,
    backend: BackendName,
    **limits: Any,
) -> None:
    """Grade a class: a zip from Canvas or Moodle, or a folder or zip with a file or folder for each learner.

    Run it again to go on after a stop, or to regrade what has changed.
    """
    from sandtutor.classroom import GradingOptions
    from sandtutor.cli import grading

    if (column or grade_as) and not gradebook:
        raise UsageError("--column and --grade-as are about a column of the gradebook. Add --gradebook FILE.")
    request = GradingOptions(
        exercise, submissions, out, settings.policy(limits), hints, gradebook, column, grade_as
    )
    sys.exit(0 if grading.grade(request, backend, broker, jobs) else 1)


@click.command(cls=settings.ConfigurableCommand)
@settings.setting("broker", required=True, metavar="URL", help="The Redis that `grade` and `serve` send to.")
@settings.jobs_option
@settings.policy_options
@settings.backend_option
def worker(broker: str, jobs: int | None, backend: BackendName, **limits: Any) -> None:
    """Work for `grade` and `serve` on other machines. It takes nothing that its own limits do not allow."""
    from sandtutor.cli import clusters
    from sandtutor.service.local import LocalReviewer

    clusters.work(broker, LocalReviewer(settings.policy(limits), backend, jobs))
