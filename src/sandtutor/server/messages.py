"""The messages of the page's WebSocket, in both directions. The page's TypeScript types are made from these.

The page sends a `Hello` with a request, and then any number of `LearnerInput`. The server sends lists of
`LiveEvent`. After an `EndEvent` the page may send another `Hello`. No message has a field for a limit, a path
or a model, so the page cannot change those.
"""

from typing import Any, Literal, Self

from msgspec import Struct

from sandtutor.class_folder import Person
from sandtutor.progress import File
from sandtutor.result import Drawing, Result
from sandtutor.server.errors import ErrorDetail
from sandtutor.tutor.evidence import FailingTest
from sandtutor.tutor.feedback import EarlyFeedback, Feedback
from sandtutor.tutor.model.conversation import Reply

_SETUP_FAULTS = ("down", "slow", "remote", "key", "unknown_model", "rejected")  # Of `Reply.reason`.


class RunMessage(Struct, tag="run", forbid_unknown_fields=True):
    """Run these files, with the provided files and prelude of the exercise `name`, or in the playground.

    `entry` is the file to start with, if not the usual one. `arguments` are split as a POSIX shell would.
    """

    name: str
    files: list[File]
    entry: str | None = None
    arguments: str = ""


class CheckMessage(Struct, tag="check", forbid_unknown_fields=True):
    """Check these files against the exercise `name`, and record the attempt."""

    name: str
    files: list[File]


class GenerateMessage(Struct, tag="generate", forbid_unknown_fields=True):
    """Have the model write a new exercise."""

    topic: str


LiveRequest = RunMessage | CheckMessage | GenerateMessage


class Credentials(Struct):
    """The part of a `Hello` that is checked before the rest is decoded."""

    token: str


class Hello(Credentials):
    """Begins a request. It carries the token, because a browser cannot set a header on a WebSocket."""

    request: LiveRequest


class LearnerInput(Struct, forbid_unknown_fields=True):
    """A `line` typed for the program (with no text, the end of the input), or a turn to the model."""

    type: Literal["line", "explain", "probe", "ask"]
    text: str | None = None


class LiveEvent(Struct):
    """The base of all that the server sends. A subclass's tag is its `type` in the JSON."""


class OutputEvent(LiveEvent, tag="output"):
    """The program printed something."""

    stream: Literal["stdout", "stderr"]
    text: str


class SkippedEvent(LiveEvent, tag="skipped"):
    """More was printed than the page shows, so the output here is left out. It had `lines` line ends."""

    lines: int


class DrawingEvent(LiveEvent, tag="drawing"):
    """The program's turtle drawing so far. It replaces any earlier one."""

    drawing: Drawing


class InputEvent(LiveEvent, tag="input"):
    """The program is waiting for a line."""


class EarlyEvent(LiveEvent, tag="early"):
    """A test has reached a limit, and others are still running. The result and feedback will replace this."""

    early: EarlyFeedback


class ResultEvent(LiveEvent, tag="result"):
    """The result is final. The feedback follows, and can take longer."""

    result: Result


class FeedbackEvent(LiveEvent, tag="feedback"):
    """The feedback, with the parts of the evidence that the page shows beside it.

    `headline_has_values` says that the test's expected and actual values need not be shown again. `steps`
    is the key by which the stepper asks for its recording, if there are steps to show.
    """

    feedback: Feedback
    test: FailingTest | None
    steps: str | None
    code: dict[str, str]
    entry: str
    headline_has_values: bool


class PromptEvent(LiveEvent, tag="prompt"):
    """A request is about to go to the model. The page shows it in full."""

    url: str
    body: dict[str, Any]


class ReplyEvent(LiveEvent, tag="reply"):
    """The model's `text`, or else our `notice` that says why there is none."""

    text: str | None
    notice: str | None

    @classmethod
    def of(cls, reply: Reply, person: Person | None) -> Self:
        """A learner in a class is not told how to mend the model's server, nor where it is."""
        if person and not person.is_teacher and reply.reason in _SETUP_FAULTS:
            return cls(None, "The model cannot answer just now. If this goes on, tell your teacher.")
        return cls(reply.text, reply.notice)


class WarningEvent(LiveEvent, tag="warning"):
    """Something went wrong that does not end the request, such as an attempt that could not be saved."""

    message: str


class DraftDroppedEvent(LiveEvent, tag="draft_dropped"):
    """One of the model's drafts of an exercise was not good enough."""

    message: str


class GeneratedEvent(LiveEvent, tag="generated"):
    """The model has finished. `name` is the new exercise's, or None if every draft was dropped."""

    name: str | None


class EndEvent(LiveEvent, tag="end"):
    """The request is over. The connection stays open for a while, for the next one."""


class FailedEvent(LiveEvent, tag="error"):
    """The request could not be served."""

    error: ErrorDetail
