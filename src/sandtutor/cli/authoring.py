"""`sandtutor exercise`: the commands for those who do exercises, and for those who write them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sandtutor import text
from sandtutor.cli import model_settings, screens, settings
from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.runner import Runner
from sandtutor.sandbox import BackendName

if TYPE_CHECKING:
    from sandtutor.authoring.verify import Verification


@click.group()
def exercise() -> None:
    """Take the course in your own editor, or write exercises and prove that they work."""


@exercise.command("list")
@settings.exercises_option
@settings.json_option
def list_(exercises: Path | None, as_json: bool) -> None:
    """Show the course, and how far you have come."""
    from sandtutor.cli import learning

    learning.show_list(exercises, as_json=as_json)


@exercise.command()
@click.argument("name", metavar="EXERCISE")
@click.argument("folder", type=click.Path(path_type=Path, readable=False), required=False)
def start(name: str, folder: Path | None) -> None:
    """Copy an exercise's task and starter into a new folder, to work on."""
    from sandtutor.cli import learning

    learning.start(name, folder)


@exercise.command()
@click.argument("folder", type=click.Path(path_type=Path, readable=False))
def new(folder: Path) -> None:
    """Make a small working exercise in FOLDER, to change into your own."""
    from sandtutor.authoring.scaffold import write_scaffold

    written = write_scaffold(folder)
    longest = max(map(len, written))
    rows = [f"  {name:{longest}}  {purpose}" for name, purpose in written.items()]
    after = f"Edit them, then run: sandtutor exercise verify {text.command(folder)}"
    click.echo(text.printable("\n".join([f"Made {folder}:", "", *rows, "", after])))


@exercise.command("import")
@click.argument("notebook", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--out",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    required=True,
    help="A new folder.",
)
def import_(notebook: Path, out: Path) -> None:
    """Make an exercise from the teacher's version of an nbgrader or Otter notebook."""
    from sandtutor.authoring.importing import import_notebook

    assignment, starter = import_notebook(notebook, out)
    tests, warnings = assignment.tests, [*assignment.warnings]
    if assignment.manual:
        parts = ", ".join(f"{name} ({worth:g})" for name, worth in assignment.manual.items())
        warnings.insert(
            0,
            f"Not in the score, because they are graded by hand: {parts}. Add those "
            f"{sum(assignment.manual.values()):g} points yourself.",
        )
    points = sum(test.points for test in tests)
    blocks = [
        screens.paragraph(
            f"Made {out} from a notebook for {assignment.tool}: {len(tests)} test{'s' * (len(tests) > 1)} "
            f"({sum(test.hidden for test in tests)} hidden), for {points:g} points. "
            f"Learners start from {out / starter}, or from the version that {assignment.tool} hands out.",
            "",
        ),
        *(screens.paragraph(warning, "    ", "  ! ") for warning in warnings),
        text.printable(f"Now run: sandtutor exercise verify {text.command(out)}"),
    ]
    click.echo("\n\n".join(blocks))


@exercise.command(cls=settings.ConfigurableCommand)
@click.argument("exercises", nargs=-1, required=True, metavar="EXERCISE...")
@settings.json_option
@settings.policy_options
@settings.backend_option
def verify(exercises: tuple[str, ...], as_json: bool, backend: BackendName, **limits: Any) -> None:
    """Check that the solution passes every test, twice alike, and that the starter does not."""
    from sandtutor.authoring import verify as verifying

    loaded = [Exercise.load(one) for one in exercises]
    found = []
    with Runner(settings.policy(limits), backend) as runner:
        for one in loaded:
            found.append(verifying.verify(runner, one))
            if not as_json:
                click.echo("\n" * (len(found) > 1) + _screen(found[-1]))
    if as_json:
        screens.print_json([one.to_dict() for one in found] if len(found) > 1 else found[0].to_dict())
    sys.exit(0 if all(one.ok for one in found) else 1)


@exercise.command(cls=settings.ConfigurableCommand)
@click.argument("topic", nargs=-1, required=True, metavar="TOPIC")
@click.option(
    "--out", type=click.Path(path_type=Path, readable=False), metavar="DIR", help="[named after the topic]"
)
@settings.setting("attempts", type=click.IntRange(1, 20), metavar="N", help="How many drafts to try.  [4]")
@settings.json_option
@model_settings.options
@settings.policy_options
@settings.backend_option
def generate(
    topic: tuple[str, ...],
    out: Path | None,
    attempts: int | None,
    as_json: bool,
    backend: BackendName,
    **chosen: Any,
) -> None:
    """Have a model draft an exercise on TOPIC. It is written only if it passes every check in the sandbox."""
    from sandtutor.cli.generating import make_exercise

    if not (model := model_settings.take(chosen)):
        raise UsageError("It takes a model to draft an exercise. Add --model NAME.")
    with Runner(settings.policy(chosen), backend) as runner:
        is_made = make_exercise(runner, model, " ".join(topic), out, attempts, as_json=as_json)
    sys.exit(0 if is_made else 1)


def _screen(found: "Verification") -> str:
    from sandtutor.cli.checking import details

    count = len(found.problems)
    summary = f"{found.name} has {count} problem{'s' * (count > 1)}."
    if found.ok:
        summary = (
            f"{found.name}: the solution passes {found.tests} test{'s' * (found.tests > 1)} "
            f"({found.hidden} hidden), twice alike. The starter fails {found.starter_fails}."
        )
    blocks = [screens.verdict(summary, good=found.ok)]
    for problem in found.problems:
        blocks.append(screens.paragraph(problem.message, "    ", "  ✗ "))
        blocks += details(problem.failure, told=problem.message) if problem.failure else []
    blocks += [screens.paragraph(warning, "    ", "  ! ") for warning in found.warnings]
    return "\n\n".join(blocks)
