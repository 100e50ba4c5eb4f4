"""Finds the draft that the page has saved for an exercise's folder."""

import contextlib
from pathlib import Path

import click

from sandtutor import storage
from sandtutor.cli.display import paragraph
from sandtutor.errors import UsageError
from sandtutor.exercises import course
from sandtutor.exercises.folder import COURSE
from sandtutor.progress import OWN_COURSE, Key, Progress, drafts


def saved_draft(folder: Path) -> dict[str, str | bytes]:
    """The draft's files by name, if it has one. A draft that cannot be read gives a warning, and none."""
    if not storage.progress_file().exists():
        return {}
    try:
        with contextlib.closing(Progress(storage.progress_file())) as progress:
            draft = next(filter(None, map(progress.draft, _keys(folder.resolve()))), None)
        return drafts.contents(draft.files) if draft else {}
    except UsageError as error:
        click.echo(paragraph(f"You get the starter, and not your draft. {error}", first="! "), err=True)
        return {}


def _keys(folder: Path) -> list[Key]:
    """Where its progress may be: `serve --exercises` can name the folder, or one of the two above it."""
    special = {COURSE.resolve(): course.BUILT_IN, (storage.data_folder() / "generated").resolve(): OWN_COURSE}
    if folder.parent in special:
        return [Key(special[folder.parent], folder.name)]
    return [Key(top.name, folder.name) for top in (folder.parent, folder.parent.parent, folder)]
