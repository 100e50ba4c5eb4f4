"""`sandtutor exercise`: `list` and `start` for learners, and the other subcommands for teachers.

Slow imports are inside the subcommands that need them.
"""

import contextlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sandtutor import storage, text
from sandtutor.authoring import scaffold
from sandtutor.cli import model_settings, settings
from sandtutor.cli.display import bullet, paragraph, print_json, styled, verdict
from sandtutor.cli.saved_draft import saved_draft
from sandtutor.errors import UsageError
from sandtutor.exercises import assignment, course
from sandtutor.exercises.assignment import Assignment
from sandtutor.exercises.folder import built_in_names
from sandtutor.progress import Key, Progress, Standing
from sandtutor.runner import Runner
from sandtutor.sandbox.names import BackendName

if TYPE_CHECKING:
    from sandtutor.authoring.gaps import Gap
    from sandtutor.authoring.generating import FailedAttempt, Generated
    from sandtutor.authoring.verify import Verification
    from sandtutor.authoring.verify_assignment import AssignmentVerification

_STANDING_SIGNS = {"new": (" ", None), "started": ("·", "yellow"), "solved": ("✓", "green")}


@click.group()
def exercise() -> None:
    """List, start, write, import and verify exercises.

    `list` and `start` are for taking the course in your own editor. The others are for writing exercises.
    """


@exercise.command("list")
@settings.exercises_option
@settings.json_option
def list_(exercises: Path | None, as_json: bool) -> None:
    """List the course's exercises, and your progress."""
    loaded, standings = course.load(exercises) if exercises else course.built_in(), _standings()
    rows = [
        (unit.title, entry, standings.get(Key(loaded.key, entry.name), "new"))
        for unit in loaded.units
        for entry in unit.exercises
    ]
    for problem in loaded.problems:
        click.echo(paragraph(f"Left out: {problem}", first="! "), err=True)
    if as_json:
        print_json(
            [
                {"name": entry.name, "title": entry.title, "unit": unit, "standing": standing}
                for unit, entry, standing in rows
            ]
        )
        return
    widest, lines = max((len(entry.name) for _, entry, _ in rows), default=0), [text.printable(loaded.title)]
    for number, (unit, entry, standing) in enumerate(rows):
        if not number or unit != rows[number - 1][0]:
            lines += ["", styled(text.printable(unit), None, bold=True)]
        sign = styled(*_STANDING_SIGNS[standing])
        lines.append(f"  {sign} {entry.name:{widest}}  {text.printable(entry.title)}")
    todo = [entry.name for _, entry, standing in rows if standing != "solved"]
    lines += ["", f"{len(rows) - len(todo)} of {len(rows)} solved."]
    if todo and not exercises:
        lines[-1] += f" To go on: sandtutor exercise start {todo[0]}"
    click.echo("\n".join(lines))


def _standings() -> dict[Key, Standing]:
    """The learner's progress in each exercise. Listing it does not create the progress file."""
    if not storage.progress_file().exists():
        return {}
    with contextlib.closing(Progress(storage.progress_file())) as progress:
        return progress.standings()


@exercise.command()
@click.argument("name", metavar="EXERCISE")
@click.argument("folder", type=settings.PATH, required=False)
@click.option("--starter", "is_fresh", is_flag=True, help="Copy the starter, even if you have a saved draft.")
def start(name: str, folder: Path | None, is_fresh: bool) -> None:
    """Copy an exercise's task and your draft into a new folder.

    EXERCISE is a built-in name, or the folder of an exercise or an assignment. FOLDER defaults to its name.
    The draft is what you left on the page. Without one, you get the starter.
    """
    from sandtutor.authoring import handout  # The Markdown parser is slow to import.

    work = assignment.load(name)
    into = folder or Path(work.name)
    if not work.is_one_exercise:
        _start_assignment(work, name, into, is_fresh)
        return
    draft = {} if is_fresh else saved_draft(work.folder)
    files, task, entry, others = handout.of_exercise(work.tested_parts[0][1], draft)
    scaffold.write_folder(into, files)
    includes = [text.command("--include", into / file) for file in others]
    run = " ".join([text.command("sandtutor", "run", into / entry), *includes])
    check = text.command("sandtutor", "check", name, *[into] * (into != Path(name)))
    lines = [
        f"Made {into}, with your saved draft. The task is in {into / task}, and your code in {into / entry}."
        if draft
        else f"Made {into}. The task is in {into / task}, and your code goes in {into / entry}.",
        "",
        f"  To run it:    {run}",
        f"  To check it:  {check}",
    ]
    click.echo(text.printable("\n".join(lines)))


def _start_assignment(work: Assignment, named: str, into: Path, is_fresh: bool) -> None:
    from sandtutor.authoring import handout

    drafts = {
        part.name: {} if is_fresh else saved_draft(work.folder / part.name) for part, _ in work.tested_parts
    }
    files, parts = handout.of_assignment(work, drafts)
    scaffold.write_folder(into, files)
    rows = [("part", "task", "your code")]
    rows += [
        (name, one.task, one.entry + ", from your saved draft" * bool(drafts[name]))
        for name, one in parts.items()
    ]
    first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
    lines = [
        f"Made {into}, for {work.title}.",
        "",
        *(f"  {name:{first}}  {task:{second}}  {entry}" for name, task, entry in rows),
        "",
        f"  To check it:  {text.command('sandtutor', 'check', named, into)}",
    ]
    click.echo(text.printable("\n".join(lines)))


@exercise.command()
@click.argument("folder", type=settings.PATH)
def new(folder: Path) -> None:
    """Create a small example exercise in FOLDER, to edit."""
    written = scaffold.write_scaffold(folder)
    longest = max(map(len, written))
    rows = [f"  {name:{longest}}  {purpose}" for name, purpose in written.items()]
    after = f"Edit them, then run: sandtutor exercise verify {text.command(folder)}"
    click.echo(text.printable("\n".join([f"Made {folder}:", "", *rows, "", after])))


@exercise.command("import")
@click.argument("notebook", type=settings.PATH)
@settings.path_option("--out", "DIR", "A new or empty folder for the exercise.", required=True)
def import_(notebook: Path, out: Path) -> None:
    """Make an exercise from an nbgrader or Otter notebook.

    NOTEBOOK is the teacher's version, with its solutions. None of its code is run.
    """
    from sandtutor.authoring.importing import import_notebook

    imported, starter = import_notebook(notebook, out)
    tests, warnings = imported.tests, [*imported.warnings]
    if imported.manual:
        parts = ", ".join(f"{name} ({worth:g})" for name, worth in imported.manual.items())
        advice = (
            f"To count those {sum(imported.manual.values()):g} points, put an assignment.toml beside {out}. "
            "Give it a [[part]] with this `exercise`, and one with `name` and `points` for each of those."
        )
        warnings.insert(0, f"Not in the score, because they are graded by hand: {parts}. {advice}")
    points = sum(test.points for test in tests)
    blocks = [
        paragraph(
            f"Made {out} from a notebook for {imported.tool}: {len(tests)} test{'s' * (len(tests) > 1)} "
            f"({sum(test.hidden for test in tests)} hidden), for {points:g} points. "
            f"Learners start from {out / starter}, or from the version that {imported.tool} hands out.",
            "",
        ),
        *(bullet(warning) for warning in warnings),
        text.printable(f"Now run: sandtutor exercise verify {text.command(out)}"),
    ]
    click.echo("\n\n".join(blocks))


@exercise.command(cls=settings.ConfigurableCommand)
@click.argument("exercises", nargs=-1, required=True, metavar="EXERCISE...")
@settings.json_option
@settings.sandbox_options
def verify(exercises: tuple[str, ...], as_json: bool, backend: BackendName, **limits: Any) -> None:
    """Check that exercises work before you hand them out.

    The solution must pass every test, with the same results in two runs, and the starter must not. Each
    alternative must pass too. Tests that a cheat can pass get a warning. Small wrong edits of the solution
    that pass every test are listed, with a case that would catch them.

    For an assignment's folder, each part is verified, and the points are added up.
    """
    from sandtutor.authoring.verify import verify as verify_exercise
    from sandtutor.authoring.verify_assignment import combine

    loaded = [assignment.load(one) for one in exercises]
    found: list[Verification | AssignmentVerification] = []
    gap = ""
    with Runner(settings.policy(limits), backend) as runner:
        for work in loaded:
            parts = {}
            for part, one in work.tested_parts:
                parts[part.name] = verify_exercise(runner, one, with_gaps=True)
                if not as_json:
                    click.echo(gap + _describe_verification(parts[part.name]))
                gap = "\n"
            if work.is_one_exercise:
                found += parts.values()
                continue
            found.append(whole := combine(work, parts))
            if not as_json:
                click.echo(gap + _describe_assignment(whole))
    if as_json:
        print_json([one.to_dict() for one in found] if len(found) > 1 else found[0].to_dict())
    sys.exit(0 if all(one.ok for one in found) else 1)


def _describe_assignment(found: "AssignmentVerification") -> str:
    worth = ", ".join(
        f"{part.name} {'?' if part.points is None else f'{part.points:g}'}"
        + " (marked by hand)" * (not part.verification)
        for part in found.parts
    )
    total = "The points are" if found.points is None else f"It is worth {found.points:g} in all:"
    broken = [part.name for part in found.parts if part.verification and not part.verification.ok]
    state = f"{text.some(broken)} must be corrected" if broken else "every exercise works"
    summary = verdict(f"{found.title}: {state}. {total} {worth}.", good=found.ok)
    return "\n\n".join([summary, *map(bullet, found.warnings)])


def _describe_verification(found: "Verification") -> str:
    from sandtutor.authoring.verify import WORDS
    from sandtutor.cli.check import details

    count = len(found.problems)
    summary = f"{found.name} has {count} problem{'s' * (count > 1)}."
    if found.ok:
        summary = (
            f"{found.name}: the solution passes {found.tests} test{'s' * (found.tests > 1)} "
            f"({found.hidden} hidden), twice alike. The starter fails {found.starter_fails}."
        )
        if found.alternatives:
            summary += " " + WORDS.say(
                f"passing.{'one' if found.alternatives == 1 else 'many'}", count=found.alternatives
            )
    blocks = [verdict(summary, good=found.ok)]
    for problem in found.problems:
        blocks.append(bullet(problem.message, "✗"))
        blocks += details(problem.failure, headline=problem.message) if problem.failure else []
    blocks += [bullet(warning) for warning in found.warnings]
    blocks += map(_describe_gap, found.gaps)
    return "\n\n".join(blocks)


def _describe_gap(gap: "Gap") -> str:
    from sandtutor.authoring.verify import WORDS

    lines = []
    for edit in gap.edits:
        lines += [WORDS.say("gap.place", file=edit.file, line=edit.line), *(f"  {one}" for one in edit.diff)]
    lines += [WORDS.say("gap.more", count=gap.more)] * bool(gap.more)
    lines += ["", WORDS.say("gap.test" if gap.is_test_function else "gap.case"), ""]
    lines += [f"  {one}" for one in gap.test.splitlines()]
    body = "\n".join(f"    {one}".rstrip() for one in lines)
    return f"{bullet(WORDS.say('gap.heading'))}\n\n{text.printable(body)}"


@exercise.command(cls=settings.ConfigurableCommand)
@click.argument("topic", nargs=-1, required=True, metavar="TOPIC")
@settings.path_option("--out", "DIR", "A new or empty folder for the exercise.  [named after the topic]")
@settings.setting("attempts", type=click.IntRange(1, 20), metavar="N", help="How many drafts to try.  [4]")
@settings.json_option
@model_settings.options
@settings.sandbox_options
def generate(
    topic: tuple[str, ...],
    out: Path | None,
    attempts: int | None,
    as_json: bool,
    backend: BackendName,
    **values: Any,
) -> None:
    """Have a language model draft an exercise on TOPIC.

    The draft is tested in the sandbox, and saved only if it passes every check.
    """
    from sandtutor.authoring import generating

    if not (model := model_settings.pop_model(values)):
        raise UsageError("It takes a model to draft an exercise. Add --model NAME.")
    subject = generating.clean_topic(" ".join(topic))
    folder = out or Path(generating.free_name(subject, Path(), built_in_names()))
    scaffold.check_is_free(folder)
    failures: list[FailedAttempt] = []

    def on_failure(failure: "FailedAttempt") -> None:
        failures.append(failure)
        if not as_json:
            click.echo(
                "\n"
                + bullet(f"Draft {len(failures)}: " * (not failure.is_server_fault) + failure.message, "✗")
            )

    with Runner(settings.policy(values), backend) as runner:
        if not as_json:
            asking = f"Asking {model.name} for an exercise on {subject}. This can take minutes."
            click.echo(paragraph(asking, ""))
        name, attempts = folder.resolve().name, attempts or generating.ATTEMPTS
        made = generating.generate(runner, model, subject, name, attempts=attempts, on_failure=on_failure)
    if made:
        scaffold.write_folder(folder, made.files)
    if as_json:
        found = made and {"title": made.title, "edits_caught": made.edits, **made.verification.to_dict()}
        listed = [{"reason": one.reason, "message": one.message} for one in failures]
        print_json({"ok": bool(made), "folder": made and str(folder), "exercise": found, "setbacks": listed})
    else:
        click.echo("\n" + (_describe_generated(made, folder) if made else _describe_failures(failures)))
    sys.exit(0 if made else 1)


def _describe_generated(made: "Generated", folder: Path) -> str:
    found = made.verification
    summary = (
        f"Two solutions agree on {found.tests} tests ({found.hidden} hidden). The starter fails, and so do "
        f"{made.edits} small edits of the solution. One model wrote both, so they can share a mistake: read "
        f"{folder / 'README.md'} before you hand it out."
    )
    command = text.printable(f"  To try it: sandtutor check {text.command(folder)}")
    return "\n\n".join([verdict(f"Made {folder}: {made.title}", good=True), paragraph(summary), command])


def _describe_failures(failures: list["FailedAttempt"]) -> str:
    from sandtutor.authoring.generating import NO_DRAFT, has_draft

    tried = len(failures)
    if failures[-1].is_server_fault:
        return verdict("Gave up, because the model cannot be used. Nothing was written.", good=False)
    advice = "Try a narrower topic, or a larger model." if has_draft(failures) else NO_DRAFT
    summary = f"Gave up after {tried} draft{'s' * (tried > 1)}. Nothing was written."
    return "\n\n".join([verdict(summary, good=False), paragraph(advice)])
