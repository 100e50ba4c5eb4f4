"""The routes that our own page uses. They are private, and may change with it."""

import asyncio

from sandtutor.errors import SandboxError
from sandtutor.policy import Policy
from sandtutor.progress import Draft, DraftEdit, File, Standing, Version
from sandtutor.result import Isolation, Record
from sandtutor.server import files, markup
from sandtutor.server.catalog import PLAYGROUND, CatalogEntry, NotFoundError
from sandtutor.server.routing import Route
from sandtutor.server.state import AppState
from sandtutor.submission import MAIN

_MAX_SHOWN = 200_000
_PLAYGROUND_TASK = """\
Nothing is tested here. Write any Python that you like, and run it.

A program can read the files in the tabs above the editor, and no others. Files that it writes, and
pictures that it draws with matplotlib, appear below its output.
"""


class Item(Record, frozen=True):
    name: str
    title: str
    unit: str
    standing: Standing


class ModelInUse(Record, frozen=True):
    name: str
    may_be_remote: bool


class Overview(Record, frozen=True):
    """`problem` is why there is no sandbox."""

    title: str
    exercises: list[Item]
    isolation: Isolation | None
    missing_layers: dict[str, str]
    problem: str | None
    policy: Policy
    model: ModelInUse | None


class Lesson(Record, frozen=True):
    """`provided` are the exercise's own files. Of a large or binary one there is only the name."""

    key: str
    title: str
    task: list[markup.Node | str]
    starter: list[File]
    provided: list[File]
    draft: Draft | None


class Saved(Record, frozen=True):
    revision: int
    has_clashed: bool


async def overview(site: AppState) -> Overview:
    """The course with the learner's progress, and what the server has."""
    standings = await site.with_progress(lambda progress: progress.standings())
    sandbox, problem = None, None
    try:
        sandbox = site.reviewer.sandbox()
    except SandboxError as error:
        problem = str(error)
    return Overview(
        title=site.shelf.title,
        exercises=[
            Item(one.exercise.name, one.exercise.title, one.unit, standings.get(one.key, "new"))
            for one in site.shelf
        ],
        isolation=sandbox.isolation if sandbox else None,
        missing_layers=dict(sandbox.missing) if sandbox else {},
        problem=problem,
        policy=site.policy,
        model=ModelInUse(site.model.name, site.model.endpoint.allow_remote) if site.model else None,
    )


async def lesson(site: AppState, name: str) -> Lesson:
    """One exercise, or the playground, with its draft."""
    key = site.shelf.key_of(name)
    draft = await site.with_progress(lambda progress: progress.draft(key))
    if key == PLAYGROUND:
        starter = [File(MAIN, 'print("Hello!")\n')]
        return Lesson("/".join(key), "Playground", markup.tree(_PLAYGROUND_TASK), starter, [], draft)
    return await asyncio.to_thread(_lesson, site.shelf[name], draft)


def _lesson(entry: CatalogEntry, draft: Draft | None) -> Lesson:
    exercise = entry.exercise
    given = list(exercise.content.provided.items())[: files.MAX_FILES]
    return Lesson(
        key="/".join(entry.key),
        title=exercise.title,
        task=markup.tree(exercise.task),
        starter=[File(*one) for one in exercise.starter.items()],
        provided=[
            File(name, files.as_text(data) if len(data) <= _MAX_SHOWN else None) for name, data in given
        ],
        draft=draft,
    )


async def save(site: AppState, name: str, body: DraftEdit) -> Saved:
    """Save a draft. It is on the disk when this answers."""
    key = site.shelf.key_of(name)
    files.contents(body.files)
    return Saved(*await site.with_progress(lambda progress: progress.save(key, body)))


async def versions(site: AppState, name: str) -> list[Version]:
    """The latest attempts, and the drafts that were set aside."""
    key = site.shelf.key_of(name)
    return await site.with_progress(lambda progress: progress.versions(key))


async def version(site: AppState, name: str, number: str) -> list[File]:
    """The files of one of those."""
    key, found = site.shelf.key_of(name), None
    if number.isdecimal() and len(number) < 18:
        found = await site.with_progress(lambda progress: progress.files_of(key, int(number)))
    if found is None:
        raise NotFoundError("There is no such version.")
    return found


async def read_file(site: AppState, body: File) -> File:
    """Read a file that the learner picked, as the command line would. It is not kept."""
    return await asyncio.to_thread(files.picked, body)


ROUTES = (
    Route("GET", "/page/overview", overview),
    Route("GET", "/page/lessons/{name}", lesson),
    Route("PUT", "/page/lessons/{name}/draft", save),
    Route("GET", "/page/lessons/{name}/versions", versions),
    Route("GET", "/page/lessons/{name}/versions/{number}", version),
    Route("POST", "/page/read-file", read_file),
)
