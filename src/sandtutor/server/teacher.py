"""The private routes of the teacher's page. auth.py keeps every path in /teacher/ for the teacher."""

import asyncio
import time
from typing import Annotated

from litestar import Controller, delete, get, post
from litestar.params import FromPath, JSONBody, QueryParameter
from msgspec import Struct

from sandtutor.class_folder import ClassFolder, Invitation, Person
from sandtutor.progress import File, Progress, Version
from sandtutor.result import Record
from sandtutor.server import teacher_board
from sandtutor.server.accounts import ClassAccounts
from sandtutor.server.catalog import NotFoundError
from sandtutor.server.openapi import error_responses
from sandtutor.server.page import RowId, completed
from sandtutor.server.state import App, AppState
from sandtutor.server.teacher_board import Board


class Work(Record, frozen=True):
    """A learner's draft of one exercise, and its history. `headline` is of a mistake that is not mended."""

    files: list[File]
    is_edited: bool
    versions: list[Version]
    headline: str | None


class NewLearner(Struct, forbid_unknown_fields=True):
    name: str
    id: str = ""


class NewLink(Record, frozen=True):
    """A secret link. No route gives it again."""

    name: str
    link: str


class TeacherApi(Controller):
    """The class, each learner's work, and their links. No route here changes anyone's work."""

    path = "/teacher"

    @get("/board", responses=error_responses(400))
    async def board(self, app: App, known: Annotated[str, QueryParameter(max_length=40)] = "") -> Board:
        """Get the class as it is now. `known` is the revision that the page has."""
        people = await asyncio.to_thread(_folder(app).learners)
        return teacher_board.board(app.catalog, people, app.activity, time.time(), known)

    @get("/learners/{learner:str}/lessons/{name:str}", responses=error_responses(400, 404))
    async def learner_work(self, app: App, learner: FromPath[str], name: FromPath[str]) -> Work:
        """Get a learner's draft of an exercise or the playground, and list its versions."""
        key, person = app.catalog.key_of(name), _learner(app, learner)
        progress = _progress(app, person)
        draft, versions = await app.disk.run(lambda: (progress.draft(key), progress.versions(key)))
        effort = app.activity.of(person).efforts.get(key)
        headline = effort.mistake.headline if effort and effort.mistake else None
        return Work(completed(app, name, draft.files if draft else []), bool(draft), versions, headline)

    @get(
        "/learners/{learner:str}/lessons/{name:str}/versions/{number:int}",
        responses=error_responses(400, 404),
    )
    async def learner_version(
        self, app: App, learner: FromPath[str], name: FromPath[str], number: RowId
    ) -> list[File]:
        """Get the files of one of a learner's versions."""
        key, progress = app.catalog.key_of(name), _progress(app, _learner(app, learner))
        found = await app.disk.run(lambda: progress.files_of(key, number))
        if found is None:
            raise NotFoundError("There is no such version.")
        return found

    @post("/learners", status_code=200, responses=error_responses(400))
    async def add_learner(self, app: App, data: JSONBody[NewLearner]) -> NewLink:
        """Add a learner, and get their link."""
        (invitation,) = await asyncio.to_thread(_folder(app).add, [(data.id, data.name)])
        return _new_link(invitation)

    @post("/learners/{learner:str}/link", status_code=200, responses=error_responses(404))
    async def replace_link(self, app: App, learner: FromPath[str]) -> NewLink:
        """Give a learner a new link. Any earlier one stops working."""
        return _new_link(await asyncio.to_thread(_folder(app).replace_link, _learner(app, learner)))

    @delete("/learners/{learner:str}/link", status_code=200, responses=error_responses(404))
    async def revoke_link(self, app: App, learner: FromPath[str]) -> dict[str, str]:
        """Stop a learner's link from working. Their work stays."""
        await asyncio.to_thread(_folder(app).revoke, _learner(app, learner))
        return {}


def _accounts(app: AppState) -> ClassAccounts:
    assert isinstance(app.accounts, ClassAccounts)  # Only a class has these routes.
    return app.accounts


def _folder(app: AppState) -> ClassFolder:
    return _accounts(app).folder


def _progress(app: AppState, person: Person) -> Progress:
    return _accounts(app).of(person).progress


def _learner(app: AppState, key: str) -> Person:
    if not (person := _folder(app).learner(key)):
        raise NotFoundError("The class has no such learner.")
    return person


def _new_link(invitation: Invitation) -> NewLink:
    return NewLink(invitation.person.name, invitation.link)
