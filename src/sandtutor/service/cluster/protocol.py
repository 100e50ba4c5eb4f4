"""The messages that reviewers and workers exchange, and the timings that they agree on."""

import hashlib
from importlib import metadata

from msgspec import Struct

from sandtutor.policy import Policy
from sandtutor.result import Isolation
from sandtutor.service import wire
from sandtutor.service.tasks import Event
from sandtutor.tutor.environment import Environment, own_code

RELEASE = f"{metadata.version('sandtutor')}+{own_code()[:8]}"
TASK = "sandtutor.handle_request"
HEARTBEAT_SECONDS = 1
LEASE_SECONDS = 5  # How long a worker's keys outlive it.
WANTED_SECONDS = 15  # How long a reviewer's keys, and answers that it has not collected, outlive it.
INTERACTIVE_PER_CORE = 16  # Programs that may wait for typed input. A worker has twice as many threads.
WORKER_LOST = "The worker that had this program was lost. Try again."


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
