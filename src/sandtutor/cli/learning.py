"""The built-in course, for those who use their own editor. It shares its progress with the page."""

import contextlib
from pathlib import Path

import click

from sandtutor import storage, text
from sandtutor.authoring import scaffold
from sandtutor.cli.screens import paragraph, print_json, styled
from sandtutor.exercises import Exercise, course, folder
from sandtutor.exercises.manifest import TASK
from sandtutor.notebook.cells import is_from_ipynb
from sandtutor.progress import Key, Progress, Standing, StorageError
from sandtutor.result import Result
from sandtutor.submission import NOTEBOOK

_MARKS = {"new": (" ", None), "started": ("·", "yellow"), "solved": ("✓", "green")}


def show_list(exercises: Path | None, *, as_json: bool) -> None:
    taught, standings = course.load(exercises) if exercises else course.built_in(), _standings()
    rows = [
        (unit.title, one, standings.get(Key(taught.key, one.name), "new"))
        for unit in taught.units
        for one in unit.exercises
    ]
    for problem in taught.problems:
        click.echo(paragraph(f"Left out: {problem}", first="! "), err=True)
    if as_json:
        print_json(
            [{"name": one.name, "title": one.title, "unit": unit, "standing": how} for unit, one, how in rows]
        )
        return
    widest, lines = max((len(one.name) for _, one, _ in rows), default=0), [text.printable(taught.title)]
    for number, (unit, one, standing) in enumerate(rows):
        if not number or unit != rows[number - 1][0]:
            lines += ["", styled(text.printable(unit), None, bold=True)]
        lines.append(f"  {styled(*_MARKS[standing])} {one.name:{widest}}  {text.printable(one.title)}")
    todo = [one.name for _, one, standing in rows if standing != "solved"]
    lines += ["", f"{len(rows) - len(todo)} of {len(rows)} solved."]
    if todo and not exercises:
        lines[-1] += f" To go on: sandtutor exercise start {todo[0]}"
    click.echo("\n".join(lines))


def _standings() -> dict[Key, Standing]:
    if not storage.progress_file().exists():
        return {}
    with contextlib.closing(Progress(storage.progress_file())) as progress:
        return progress.standings()


def start(named: str, into: Path | None) -> None:
    """The folder gets what a learner may see, and so no exercise.toml."""
    exercise = Exercise.load(named)
    into, entry = into or Path(exercise.name), exercise.files[0]
    files: dict[str, str | bytes] = {TASK: exercise.task, **exercise.content.provided, **exercise.starter}
    notebook = entry.removesuffix(".py") + NOTEBOOK
    if is_from_ipynb(exercise.starter[entry]) and notebook in exercise.content.visible.files:
        del files[entry]
        entry, files[notebook] = notebook, exercise.content.visible.files[notebook]
    scaffold.write_folder(into, files)
    others = [*exercise.files[1:], *exercise.content.provided]
    includes = [text.command("--include", into / name) for name in others]
    run = " ".join([text.command("sandtutor", "run", into / entry), *includes])
    check = text.command("sandtutor", "check", named, *[into] * (into != Path(named)))
    lines = [
        f"Made {into}. The task is in {into / TASK}, and your code goes in {into / entry}.",
        "",
        f"  To run it:    {run}",
        f"  To check it:  {check}",
    ]
    click.echo(text.printable("\n".join(lines)))


def record(exercise: Exercise, sources: dict[str, str], result: Result) -> None:
    """Only for the built-in course. If it cannot be saved, the check says so and goes on."""
    if Path(exercise.content.origin).parent.parent == folder.COURSE:
        try:
            with contextlib.closing(Progress(storage.progress_file())) as progress:
                progress.record(Key(course.BUILT_IN, exercise.name), sources, result)
        except StorageError as error:
            click.echo(paragraph(f"This attempt is not in your progress. {error}", first="! "), err=True)
