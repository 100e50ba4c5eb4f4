"""The public API. The first line of each handler's docstring is its summary in the OpenAPI document."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import asdict

from sandtutor.errors import SandboxError
from sandtutor.execution.job import Job
from sandtutor.result import Isolation, Record, Result
from sandtutor.server.catalog import CatalogEntry
from sandtutor.server.routing import Route
from sandtutor.server.state import AppState
from sandtutor.tutor.feedback import Feedback, Review
from sandtutor.tutor.request import ReviewRequest

_Code = Annotated[str | dict[str, str], Meta(description="Source text, or file names with their contents.")]


class RunRequest(Record, frozen=True, forbid_unknown_fields=True):
    code: _Code
    stdin: str = ""
    args: tuple[str, ...] = ()


class CheckRequest(Record, frozen=True, forbid_unknown_fields=True):
    exercise: Annotated[str, Meta(description="A name from the list of exercises.")]
    code: _Code


class Answer(Result, frozen=True, kw_only=True):
    """The Result with its feedback, as `--json` prints them."""

    feedback: Feedback


class ExerciseSummary(Record, frozen=True):
    name: str
    title: str
    unit: str
    files: tuple[str, ...]


class ExerciseDetails(ExerciseSummary, frozen=True):
    """`task` is in Markdown."""

    task: str
    starter: dict[str, str]


class Health(Record, frozen=True):
    status: Literal["ok"]
    isolation: Isolation


def answer(review: Review) -> Answer:
    return Answer(**asdict(review.result), feedback=review.feedback)


def listed(entry: CatalogEntry) -> ExerciseSummary:
    return ExerciseSummary(entry.exercise.name, entry.exercise.title, entry.unit, entry.exercise.files)


async def run(site: AppState, body: RunRequest) -> Answer:
    """Run a program in the sandbox."""

    def work() -> Review:
        return site.reviewer.review(
            ReviewRequest(site.policy, Job.of(body.code, body.stdin, body.args), audience="page")
        )

    return answer(await site.programs.run(work))


async def check(site: AppState, body: CheckRequest) -> Answer:
    """Test a submission against an exercise."""
    task = site.shelf[body.exercise].exercise
    return answer(await site.programs.run(lambda: site.reviewer.review(site.check_request(task, body.code))))


async def list_exercises(site: AppState) -> list[ExerciseSummary]:
    """List the exercises, in the order of the course."""
    return [listed(entry) for entry in site.shelf]


async def get_exercise(site: AppState, name: str) -> ExerciseDetails:
    """Get an exercise's task and starter."""
    entry = site.shelf[name]
    return ExerciseDetails(**asdict(listed(entry)), task=entry.exercise.task, starter=entry.exercise.starter)


async def health(site: AppState) -> Health:
    """Tell whether the server is up, and has a sandbox. It never waits in the queue."""
    try:
        return Health("ok", site.reviewer.sandbox().isolation)
    except SandboxError:  # Its reason is not for those without the token.
        raise SandboxError("There is no working sandbox. The page says why.") from None


ROUTES = (
    Route("POST", "/api/v1/run", run, runs_code=True),
    Route("POST", "/api/v1/check", check, runs_code=True),
    Route("GET", "/api/v1/exercises", list_exercises),
    Route("GET", "/api/v1/exercises/{name}", get_exercise),
    Route("GET", "/healthz", health),
)
