"""What `exercise generate` shows, and where it writes."""

from pathlib import Path

import click

from sandtutor import text
from sandtutor.authoring import scaffold
from sandtutor.authoring.generating import (
    ATTEMPTS,
    FailedAttempt,
    Generated,
    clean_topic,
    free_name,
    generate,
)
from sandtutor.cli.screens import paragraph, print_json, verdict
from sandtutor.exercises.folder import built_in_names
from sandtutor.runner import Runner
from sandtutor.tutor.model import Model


def make_exercise(
    runner: Runner, model: Model, topic: str, out: Path | None, attempts: int | None, *, as_json: bool
) -> bool:
    topic = clean_topic(topic)
    folder = out or Path(free_name(topic, Path(), built_in_names()))
    scaffold.check_is_free(folder)
    setbacks: list[FailedAttempt] = []

    def note(setback: FailedAttempt) -> None:
        setbacks.append(setback)
        if not as_json:
            click.echo("\n" + paragraph(f"Draft {len(setbacks)}: {setback.message}", "    ", "  ✗ "))

    if not as_json:
        click.echo(paragraph(f"Asking {model.name} for an exercise on {topic}. This can take minutes.", ""))
    made = generate(
        runner, model, topic, folder.resolve().name, attempts=attempts or ATTEMPTS, on_setback=note
    )
    if made:
        scaffold.write_folder(folder, made.files)
    if as_json:
        found = made and {"title": made.title, "edits_caught": made.edits, **made.verification.to_dict()}
        listed = [{"reason": one.reason, "message": one.message} for one in setbacks]
        print_json({"ok": bool(made), "folder": made and str(folder), "exercise": found, "setbacks": listed})
    else:
        click.echo("\n" + (_success(made, folder) if made else _failure(setbacks)))
    return bool(made)


def _success(made: Generated, folder: Path) -> str:
    found = made.verification
    summary = (
        f"Two solutions agree on {found.tests} tests ({found.hidden} hidden). The starter fails, and so do "
        f"{made.edits} small edits of the solution. One model wrote both, so they can share a mistake: read "
        f"{folder / 'README.md'} before you hand it out."
    )
    command = text.printable(f"  To try it: sandtutor check {text.command(folder)}")
    return "\n\n".join([verdict(f"Made {folder}: {made.title}", good=True), paragraph(summary), command])


def _failure(setbacks: list[FailedAttempt]) -> str:
    tried = len(setbacks)
    if setbacks[-1].is_the_servers:
        return verdict("Gave up, because the model cannot be used. Nothing was written.", good=False)
    summary = f"Gave up after {tried} draft{'s' * (tried > 1)}. Nothing was written."
    return "\n\n".join([verdict(summary, good=False), paragraph("Try a narrower topic, or a larger model.")])
