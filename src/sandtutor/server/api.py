"""The public HTTP API, which docs/api.md describes. To add a route, add a decorated method to `PublicApi`.

Litestar validates `data` against its type, passes the server's state as `app`, and encodes the return value.
The route needs the token, and is listed in /openapi.json with the first line of its docstring.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from litestar import Controller, get, post
from litestar.params import FromPath, JSONBody
from msgspec import Meta
from msgspec.structs import asdict

from sandtutor.errors import SandboxError
from sandtutor.execution.job import Job
from sandtutor.result import Isolation, Record, Result
from sandtutor.server.accounts import Caller
from sandtutor.server.catalog import CatalogEntry
from sandtutor.server.openapi import describe, error_responses
from sandtutor.server.requests import HttpRequest, log_request
from sandtutor.server.state import App, AppState
from sandtutor.tutor.feedback import Feedback
from sandtutor.tutor.request import ReviewRequest

_Code = Annotated[str | dict[str, str], Meta(description="Source text, or file names with their contents.")]
_RUN_ERRORS = error_responses(400, 409, 413, 429, 503)
_CHECK_ERRORS = _RUN_ERRORS | error_responses(404)


class RunRequest(Record, frozen=True, forbid_unknown_fields=True):
    code: _Code
    stdin: str = ""
    args: tuple[str, ...] = ()


class CheckRequest(Record, frozen=True, forbid_unknown_fields=True):
    exercise: Annotated[str, Meta(description="A name from the list of exercises.")]
    code: _Code


class ResultWithFeedback(Result, frozen=True, kw_only=True):
    """The response to a run or a check. It is what `--json` prints."""

    feedback: Feedback


class ExerciseSummary(Record, frozen=True):
    name: str
    title: str
    unit: str
    files: tuple[str, ...]


class ExerciseDetails(ExerciseSummary, frozen=True):
    task: Annotated[str, Meta(description="In Markdown.")]
    starter: dict[str, str]


class Health(Record, frozen=True):
    status: Literal["ok"]
    isolation: Isolation


class PublicApi(Controller):
    """The routes that other programs may rely on."""

    @post("/api/v1/run", status_code=200, middleware=[log_request], responses=_RUN_ERRORS)
    async def run(
        self, app: App, account: Caller, request: HttpRequest, data: JSONBody[RunRequest]
    ) -> ResultWithFeedback:
        """Run a program in the sandbox."""
        return await _review(
            app, request, lambda: app.run_request(account, Job.of(data.code, data.stdin, data.args))
        )

    @post("/api/v1/check", status_code=200, middleware=[log_request], responses=_CHECK_ERRORS)
    async def check(
        self, app: App, account: Caller, request: HttpRequest, data: JSONBody[CheckRequest]
    ) -> ResultWithFeedback:
        """Test a submission against an exercise."""
        exercise = app.catalog[data.exercise].exercise
        if account.share:
            account.share.count("checks")
        return await _review(app, request, lambda: app.check_request(account, exercise, data.code))

    @get("/api/v1/exercises", responses=error_responses())
    async def list_exercises(self, app: App) -> list[ExerciseSummary]:
        """List the exercises, in the order of the course."""
        return [_summary(entry) for entry in app.catalog]

    @get("/api/v1/exercises/{name:str}", responses=error_responses(400, 404))
    async def get_exercise(self, app: App, name: FromPath[str]) -> ExerciseDetails:
        """Get an exercise's task and starter."""
        entry = app.catalog[name]
        task, starter = entry.exercise.task, entry.exercise.starter
        return ExerciseDetails(**asdict(_summary(entry)), task=task, starter=starter)

    @get("/healthz", needs_token=False, security=[{}], responses=error_responses(503))
    async def health(self, app: App) -> Health:
        """Tell whether the server is up, and has a sandbox. It never waits in the queue."""
        try:
            return Health("ok", app.reviewer.sandbox().isolation)
        except SandboxError:  # The reason describes the machine, so it is only for those with the token.
            raise SandboxError("There is no working sandbox. The page says why.") from None

    @get("/openapi.json", needs_token=False, include_in_schema=False)
    async def openapi_document(self) -> dict[str, Any]:
        return describe(PublicApi)


async def _review(app: AppState, http: HttpRequest, build: Callable[[], ReviewRequest]) -> ResultWithFeedback:
    """Build a request and review it, both off the event loop. A client that hangs up stops its program."""
    review = await http.while_connected(app.programs.run(lambda: app.reviewer.review(build())))
    return ResultWithFeedback(**asdict(review.result), feedback=review.feedback)


def _summary(entry: CatalogEntry) -> ExerciseSummary:
    return ExerciseSummary(entry.exercise.name, entry.exercise.title, entry.unit, entry.exercise.files)
