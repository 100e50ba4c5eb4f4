"""A request that another process handles: its modes, its events, and what each side does with them.

A worker process (worker_process.py) and a cluster's worker differ only in how these travel.
"""

import queue
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from sandtutor.execution import stopping
from sandtutor.execution.console import Console
from sandtutor.execution.drawings import DrawingConsole
from sandtutor.execution.recordings import Recording
from sandtutor.execution.supervisor import TICK
from sandtutor.result import Drawing, Result
from sandtutor.sandbox.cell import Stream
from sandtutor.service import Reviewer, wire
from sandtutor.tutor import Review
from sandtutor.tutor.early import OnEarly
from sandtutor.tutor.feedback import EarlyFeedback
from sandtutor.tutor.pipeline import OnResult
from sandtutor.tutor.request import ReviewRequest

Mode = Literal["review", "interactive", "assess", "record"]


class OutputChunk(Struct, tag=True):
    """Output of an interactive program."""

    stream: Stream
    text: str


class DrawingSoFar(Struct, tag=True):
    """The turtle drawing of an interactive program has changed."""

    drawing: Drawing


class WantsInput(Struct, tag=True):
    """An interactive program is waiting for input, which should be sent to this worker."""

    worker: str


class ExplainedEarly(Struct, tag=True):
    """A test has reached a limit. The other tests are still to run."""

    early: EarlyFeedback


class Judged(Struct, tag=True):
    """The Result is final. The feedback is still to come."""

    result: Result


class Reviewed(Struct, tag=True):
    """The answer to a request in the mode "review" or "interactive"."""

    review: Review


class Replayed(Struct, tag=True):
    """The answer to a request in the mode "record"."""

    recording: Recording


Answer = Reviewed | Replayed | wire.Assessed | wire.RemoteFailure
Event = OutputChunk | DrawingSoFar | WantsInput | ExplainedEarly | Judged | Answer


class RunningTask(ABC):
    """The side that does the work. It reports progress, and is the Console of an interactive program."""

    is_person = has_input = True
    merges_output = False

    def __init__(self, worker: str = "") -> None:
        self.stop = stopping.Stop()
        self.input: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._worker, self._has_asked = worker, False

    @abstractmethod
    def report(self, event: Event) -> None:
        """Send progress to the other side, without waiting."""

    def answer(self, reviewer: Reviewer, request: ReviewRequest, mode: Mode) -> Answer:
        if mode == "assess":
            return wire.Assessed(reviewer.assess(request))
        if mode == "record":
            return Replayed(reviewer.record(request))
        console = self if mode == "interactive" else None
        return Reviewed(
            reviewer.review(
                request,
                lambda result: self.report(Judged(result)),
                console,
                lambda early: self.report(ExplainedEarly(early)),
            )
        )

    def show(self, stream: Stream, text: str) -> None:
        if text:
            self.report(OutputChunk(stream, text))

    def draw(self, drawing: Drawing) -> None:
        self.report(DrawingSoFar(drawing))

    def poll_input(self) -> bytes | None:
        if not self._has_asked:
            self.report(WantsInput(self._worker))
        self._has_asked = self.input.empty()
        return None if self._has_asked else self.input.get()


class Recipient:
    """The side that asked. It passes a task's events on to the caller's functions and `console`."""

    def __init__(
        self,
        on_result: OnResult | None = None,
        console: Console | None = None,
        on_early: OnEarly | None = None,
    ) -> None:
        self._on_result, self.console, self._on_early = on_result, console, on_early
        self._wants_input: WantsInput | None = None
        self._asked_at = 0.0

    def poll_seconds(self, usual: float) -> float:
        """How long to wait for an event. It is less than `usual` while typed input has to be looked for."""
        return (
            min(max((time.monotonic() - self._asked_at) / 4, TICK / 4), 5 * TICK)
            if self._wants_input
            else usual
        )

    def pass_input(self, send: Callable[[str, bytes], object]) -> None:
        """If the program waits for input and there is some, call `send` with the worker's name and it."""
        if self._wants_input and self.console and (data := self.console.poll_input()) is not None:
            send(self._wants_input.worker, data)
            self._wants_input = None

    def receive(self, event: Event) -> Answer | None:
        """Act on one event. Return it if it is the answer, and raise it if it is a failure."""
        match event:
            case OutputChunk() if self.console:
                self.console.show(event.stream, event.text)
            case DrawingSoFar() if isinstance(self.console, DrawingConsole):
                self.console.draw(event.drawing)
            case WantsInput():
                self._wants_input, self._asked_at = event, time.monotonic()
            case ExplainedEarly() if self._on_early:
                explain, self._on_early = self._on_early, None
                explain(event.early)
            case Judged() if self._on_result:
                self._on_early = None
                report, self._on_result = self._on_result, None  # A second worker would report it again.
                report(event.result)
            case wire.RemoteFailure():
                raise event.error()
            case Reviewed() | Replayed() | wire.Assessed():
                return event
        return None
