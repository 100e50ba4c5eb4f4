"""The messages that reviewers and workers exchange, and the timings that they agree on."""

import hashlib
from importlib import metadata
from typing import Literal

from msgspec import Struct

from sandtutor.execution.recordings import Recording
from sandtutor.policy import Policy
from sandtutor.result import Drawing, Isolation, Result
from sandtutor.sandbox.cell import Stream
from sandtutor.service import wire
from sandtutor.tutor import Review
from sandtutor.tutor.environment import Environment, own_code

RELEASE = f"{metadata.version('sandtutor')}+{own_code()[:8]}"
TASK = "sandtutor.handle_request"
HEARTBEAT_SECONDS = 1
LEASE_SECONDS = 5  # How long a worker's keys outlive it.
WANTED_SECONDS = 15  # How long a reviewer's keys, and answers that it has not collected, outlive it.
INTERACTIVE_PER_CORE = 4  # Programs that may wait for typed input. A worker has twice as many threads.
WORKER_LOST = "The worker that had this program was lost. Try again."

Mode = Literal["review", "interactive", "assess", "record"]


class WorkerInfo(Struct, frozen=True):
    """What a worker announces about itself, so that reviewers can choose where to send a request."""

    name: str
    release: str
    cores: int
    ceiling: Policy
    isolation: Isolation
    missing: dict[str, str]
    packages: tuple[str, ...]
    is_busy: bool = False  # A task waits in a queue without limit only while a worker of that queue is busy.
    environment: Environment | None = None

    @property
    def queue(self) -> str:
        """The Celery queue that it reads. Workers that would accept the same requests share one."""
        as_received = wire.decode(wire.encode(self.ceiling), Policy)  # Decoding turns 2 seconds into 2.0.
        terms = wire.encode([self.release, as_received, self.packages])
        return "sandtutor." + hashlib.sha256(terms).hexdigest()[:12]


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
Event = OutputChunk | DrawingSoFar | WantsInput | Judged | Answer


class Envelope(Struct):
    """One event of a task, from its worker. They are numbered from 1, and the last is the answer."""

    # Celery publishes a task's states, so those sent while the reviewer reconnects vanish without an error.
    # The number reveals the gap. See test_progress_is_lost_while_its_receiver_reconnects.
    number: int
    event: Event


class TypedInput(Struct):
    """What a learner typed, for the program of this task."""

    task_id: str
    data: bytes
