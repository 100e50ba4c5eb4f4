"""What the page can ask for over its WebSocket. No order has a field for a limit, a path or a model."""

import functools
from collections.abc import Callable
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from sandtutor.authoring import scaffold
from sandtutor.authoring.generating import ATTEMPTS, FailedAttempt, clean_topic, free_name, generate
from sandtutor.errors import BusyError, UsageError
from sandtutor.execution.async_console import run_with_console
from sandtutor.execution.console import Console
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.progress import File, StorageError
from sandtutor.result import Result
from sandtutor.server import files
from sandtutor.server.catalog import PLAYGROUND
from sandtutor.server.state import AppState
from sandtutor.submission import submit
from sandtutor.tutor import Review
from sandtutor.tutor.model import Model
from sandtutor.tutor.model.conversation import Reply
from sandtutor.tutor.request import ReviewRequest


class Said(Struct, forbid_unknown_fields=True):
    """A typed `line`, with no text for the end of the input, or a turn of the conversation."""

    type: Literal["line", "explain", "probe", "ask"]
    text: str | None = None


class Peer_(Protocol):
    def tell(self, kind: str, **fields: object) -> None: ...

    async def hear(self) -> Said: ...


class RunMessage(Struct, tag="run", forbid_unknown_fields=True):
    name: str
    files: list[File]

    async def carry_out(self, site: AppState, line: Peer_) -> None:
        exercise = None if self.name == PLAYGROUND.exercise else site.shelf[self.name].exercise

        def work(console: Console) -> Review:
            request = ReviewRequest(site.policy, self._job(exercise), audience="page", always_trace=True)
            return site.reviewer.review(request, lambda result: line.tell("result", result=result), console)

        async def read_line() -> str | None:
            line.tell("input")
            typed = (await line.hear()).text
            return None if typed is None else f"{typed}\n"

        def show(stream: str, text: str) -> None:
            line.tell("output", stream=stream, text=text)

        await _discuss(site, line, await run_with_console(site.interactive, work, show, read_line))

    def _job(self, exercise: Exercise | None) -> Job:
        if not exercise:
            return Job.of(files.contents(self.files))
        submission = submit(files.contents(self.files), wanted=exercise.files)
        job = Job.of(submission.beside(exercise.content.provided))
        return replace(job, prelude=exercise.content.prelude)


class CheckMessage(Struct, tag="check", forbid_unknown_fields=True):
    name: str
    files: list[File]

    async def carry_out(self, site: AppState, line: Peer_) -> None:
        key, _, exercise = site.shelf[self.name]

        def work() -> Review:
            request = site.check_request(exercise, files.contents(self.files), always_trace=True)
            sources = request.job.submission.beside(exercise.content.provided).sources
            return site.reviewer.review(request, functools.partial(show, sources))

        def show(sources: dict[str, str], result: Result) -> None:
            """It is saved before it is shown, so a pass that the learner has seen is never lost."""
            try:
                site.progress.record(key, sources, result)
            except StorageError as error:
                line.tell("warning", message=str(error))
            line.tell("result", result=result)

        await _discuss(site, line, await site.programs.run(work))


class GenerateMessage(Struct, tag="generate", forbid_unknown_fields=True):
    topic: str

    async def carry_out(self, site: AppState, line: Peer_) -> None:
        model, shelf = _model(site, line), site.shelf
        topic = clean_topic(self.topic)

        def work() -> Exercise | None:
            def note(setback: FailedAttempt) -> None:
                line.tell("setback", message=setback.message)

            name = free_name(topic, shelf.generated, shelf)
            if made := generate(site.local.runner, model, topic, name, attempts=ATTEMPTS, on_failure=note):
                scaffold.write_folder(shelf.generated / name, made.files)
                exercise = Exercise.load(shelf.generated / name)
                shelf.add_generated(exercise)
                return exercise
            return None

        exercise = await site.talks.run(work)
        line.tell("generated", name=exercise and exercise.name)


Order = RunMessage | CheckMessage | GenerateMessage


def _model(site: AppState, line: Peer_) -> Model:
    if not site.model:
        raise UsageError("No model is set. Start the server with --model NAME.")
    return site.model.with_prompt_listener(lambda url, body: line.tell("prompt", url=url, body=body))


async def _discuss(site: AppState, line: Peer_, review: Review) -> None:
    evidence = review.evidence
    line.tell(
        "feedback", feedback=review.feedback, test=evidence.test, trace=evidence.trace, code=evidence.code
    )
    if not site.model:
        return
    talk = _model(site, line).discuss(review)
    while True:
        said = await line.hear()
        turns: dict[str, Callable[[], Reply]] = {
            "explain": talk.explain,
            "probe": talk.probe,
            "ask": functools.partial(talk.ask, said.text or ""),
        }
        try:
            if said.type in turns:  # A line that was typed too late is not a question.
                line.tell("reply", reply=await site.talks.run(turns[said.type]))
        except (UsageError, BusyError) as error:
            line.tell("reply", reply=Reply(reason="refused", notice=str(error)))
