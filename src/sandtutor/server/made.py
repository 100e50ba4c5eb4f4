"""The exercises that a model makes for the page: making one, removing it, and putting it back."""

from collections.abc import Callable

from litestar import Controller, put
from litestar.params import FromPath, JSONBody
from msgspec import Struct

from sandtutor.errors import UsageError
from sandtutor.exercises import Exercise
from sandtutor.server.catalog import MadeExercise
from sandtutor.server.errors import HttpError
from sandtutor.server.messages import DraftDroppedEvent, GeneratedEvent, LiveEvent
from sandtutor.server.openapi import error_responses
from sandtutor.server.state import App, AppState
from sandtutor.tutor.model import Model


class Removal(Struct, forbid_unknown_fields=True):
    is_removed: bool


class MadeApi(Controller):
    """The private routes under /page/made."""

    path = "/page/made"

    @put("/{name:str}", responses=error_responses(400, 404))
    async def set_removed(self, app: App, name: FromPath[str], data: JSONBody[Removal]) -> MadeExercise:
        """Take a made exercise off the list, or put it back. The learner's work on it stays saved."""
        return await app.disk.run(lambda: app.catalog.set_removed(name, is_removed=data.is_removed))


async def generate(app: AppState, model: Model, topic: str, send: Callable[[LiveEvent], object]) -> None:
    """Have the model write an exercise, and add it to the catalog if it passes verification."""
    from sandtutor.authoring import generating, scaffold  # Slow to import, and needed only with a model.

    folder, topic = app.catalog.generated_folder, generating.clean_topic(topic)
    if not folder:
        raise UsageError("In a class, the teacher chooses the exercises.")
    failures: list[generating.FailedAttempt] = []

    def report(attempt: generating.FailedAttempt) -> None:
        failures.append(attempt)
        if not attempt.is_server_fault:
            send(DraftDroppedEvent(attempt.message))

    def work() -> str | None:
        name = generating.free_name(topic, folder, app.catalog.taken_names())
        made = generating.generate(app.local.runner, model, topic, name, on_failure=report)
        if not made:
            return None
        scaffold.write_folder(folder / name, made.files)
        app.catalog.add_generated(exercise := Exercise.load(folder / name))
        return exercise.name

    name = await app.model_requests.run(work)
    if not name and (last := failures[-1]).is_server_fault:
        raise HttpError(
            502, "model_failed", f"No exercise was made, because the model cannot be used. {last.message}"
        )
    if not name and not generating.has_draft(failures):
        raise HttpError(502, "model_failed", f"No exercise was made. {generating.NO_DRAFT}")
    send(GeneratedEvent(name))
