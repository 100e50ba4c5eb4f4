"""The HTTP routes that our own page uses. They are private, and may change with it.

Runs and checks from the page go over the WebSocket in live.py.
"""

from typing import Annotated

from litestar import Controller, get, post, put
from litestar.params import FromPath, JSONBody, PathParameter

from sandtutor.errors import SandboxError
from sandtutor.execution.recordings import Recording
from sandtutor.exercises.task import tree
from sandtutor.policy import Policy
from sandtutor.progress import Draft, DraftEdit, File, SavedDraft, Standing, Version
from sandtutor.progress.drafts import MAX_FILES
from sandtutor.result import Isolation, Record
from sandtutor.server import files, task_files
from sandtutor.server.accounts import Caller
from sandtutor.server.catalog import PLAYGROUND, CatalogEntry, MadeExercise, NotFoundError
from sandtutor.server.openapi import error_responses
from sandtutor.server.state import App, AppState
from sandtutor.submission import MAIN

RowId = Annotated[int, PathParameter(ge=0, lt=10**17)]  # SQLite refuses an integer over 64 bits.
_MAX_SHOWN_BYTES = 200_000
_NO_SANDBOX = "The server cannot run code just now. Your edits are still saved. Tell your teacher."
_PLAYGROUND_STARTER = [File(MAIN, 'print("Hello!")\n')]
_PLAYGROUND_TASK = """\
Nothing is tested here. Write any Python that you like, and run it.

A program can read the files in the tabs above the editor, and no others. Files that it writes, and
pictures that it draws with turtle or matplotlib, appear below its output.
"""


class CourseItem(Record, frozen=True):
    """One exercise in the page's list, with how far the learner has come."""

    name: str
    title: str
    unit: str
    standing: Standing


class ModelInUse(Record, frozen=True):
    name: str
    may_be_remote: bool


class Viewer(Record, frozen=True):
    """Whose page it is, in a class."""

    key: str
    name: str
    is_teacher: bool


class Overview(Record, frozen=True):
    """The course, and how the server is set up. If there is no sandbox, `problem` says why.

    `restart_command` starts the server again, if such a command is known.
    """

    title: str
    exercises: list[CourseItem]
    made: list[MadeExercise]
    isolation: Isolation | None
    missing_layers: dict[str, str]
    problem: str | None
    policy: Policy
    model: ModelInUse | None
    restart_command: str | None
    viewer: Viewer | None


class Lesson(Record, frozen=True):
    """All that the page needs to open an exercise or the playground.

    The browser keeps unsaved edits under `key`, which in a class differs from person to person.
    `provided` are the exercise's read-only files. For a large or binary one, only the name is provided.
    `required` names the files that a draft always has. Until it is edited, the draft is the starter.
    """

    key: str
    title: str
    task: list[tree.TaskNode | str]
    starter: list[File]
    provided: list[File]
    required: list[str]
    draft: Draft


class PageApi(Controller):
    """The routes under /page, for the course and the learner's saved work."""

    path = "/page"

    @get("/overview", responses=error_responses())
    async def overview(self, app: App, account: Caller) -> Overview:
        """Get the course with the learner's progress, and the server's sandbox, limits and model."""
        standings = await app.disk.run(account.progress.standings)
        app.activity.reconcile(account.person, standings)
        sandbox, problem, person = None, None, account.person
        is_learner = (
            person and not person.is_teacher
        )  # In a class, who cannot act on advice about the server.
        try:
            sandbox = app.reviewer.sandbox()
        except SandboxError as error:
            problem = _NO_SANDBOX if is_learner else str(error)
        return Overview(
            title=app.catalog.title,
            exercises=[
                CourseItem(exercise.name, exercise.title, unit, standings.get(key, "new"))
                for key, unit, exercise in app.catalog
            ],
            made=app.catalog.made(),
            isolation=sandbox.isolation if sandbox else None,
            missing_layers=dict(sandbox.missing) if sandbox and not is_learner else {},
            problem=problem,
            policy=app.policy,
            model=ModelInUse(app.model.name, app.model.endpoint.allow_remote) if app.model else None,
            restart_command=app.restart_command,
            viewer=Viewer(person.key, person.name, person.is_teacher) if person else None,
        )

    @get("/lessons/{name:str}", responses=error_responses(400, 404))
    async def lesson(self, app: App, account: Caller, name: FromPath[str]) -> Lesson:
        """Get one exercise, or the playground, with its draft."""
        key = app.catalog.key_of(name)
        saved = await app.disk.run(lambda: account.progress.draft(key)) or Draft(0, [])
        draft = Draft(saved.revision, completed(app, name, saved.files))
        full_key = "/".join([account.person.key, *key] if account.person else key)
        if key == PLAYGROUND:
            task = tree.parse(_PLAYGROUND_TASK)
            return Lesson(full_key, "Playground", task, _PLAYGROUND_STARTER, [], [], draft)
        return await app.reading.run(lambda: _lesson(full_key, app.catalog[name], draft))

    @get("/lessons/{name:str}/linked/{number:int}", responses=error_responses(400, 404))
    async def linked_file(self, app: App, name: FromPath[str], number: RowId) -> File:
        """Get a picture or other file that an exercise's task links to."""
        return await app.reading.run(lambda: task_files.linked_file(app.catalog[name].exercise, number))

    @put("/lessons/{name:str}/draft", responses=error_responses(400, 404, 413))
    async def save(
        self, app: App, account: Caller, name: FromPath[str], data: JSONBody[DraftEdit]
    ) -> SavedDraft:
        """Save an edit, and get the draft with every tab's edits. It is on the disk by then."""
        key, starter = app.catalog.key_of(name), completed(app, name, [])
        files.contents(data.files)  # Nothing is saved that could not be run.
        saved = await app.disk.run(lambda: account.progress.save(key, data, starter))
        app.activity.edited(account.person, key)
        draft = Draft(saved.draft.revision, completed(app, name, saved.draft.files))
        return SavedDraft(draft, saved.has_clashed)

    @get("/lessons/{name:str}/versions", responses=error_responses(400, 404))
    async def versions(self, app: App, account: Caller, name: FromPath[str]) -> list[Version]:
        """List the versions in the history."""
        key = app.catalog.key_of(name)
        return await app.disk.run(lambda: account.progress.versions(key))

    @get("/lessons/{name:str}/versions/{number:int}", responses=error_responses(400, 404))
    async def version(self, app: App, account: Caller, name: FromPath[str], number: RowId) -> list[File]:
        """Get the files of one earlier version."""
        key = app.catalog.key_of(name)
        found = await app.disk.run(lambda: account.progress.files_of(key, number))
        if found is None:
            raise NotFoundError("There is no such version.")
        return completed(app, name, found)

    @get("/steps/{key:str}", responses=error_responses(400, 404, 429, 503))
    async def steps(self, app: App, account: Caller, key: FromPath[str]) -> Recording:
        """Run the code of a recent run or check again, and get its frames and objects at each step."""
        request = account.replays[key]
        return await app.programs.run(lambda: app.reviewer.record(request))

    @post("/read-file", status_code=200, responses=error_responses(400, 413))
    async def read_file(self, app: App, data: JSONBody[File]) -> File:
        """Check and decode a file that the learner picked. The server does not keep it."""
        return await app.reading.run(lambda: files.decode_upload(data))


def completed(app: AppState, name: str, saved: list[File]) -> list[File]:
    """Saved files, with any that the exercise needs: a teacher may have added one since they were saved."""
    if name == PLAYGROUND.exercise:
        return saved or _PLAYGROUND_STARTER
    starter = {one: File(one, source) for one, source in app.catalog[name].exercise.starter.items()}
    return list((starter | {file.name: file for file in saved}).values())


def _lesson(key: str, entry: CatalogEntry, draft: Draft) -> Lesson:
    exercise = entry.exercise
    provided = list(exercise.content.provided.items())[:MAX_FILES]
    return Lesson(
        key=key,
        title=exercise.title,
        task=task_files.task_of(exercise).nodes,
        starter=[File(*one) for one in exercise.starter.items()],
        provided=[
            File(name, files.as_text(data) if len(data) <= _MAX_SHOWN_BYTES else None)
            for name, data in provided
        ],
        required=list(exercise.starter),
        draft=draft,
    )
