"""What senders and workers say to each other."""

import hashlib
from importlib import metadata
from typing import Literal

from msgspec import Struct

from sandtutor.policy import Policy
from sandtutor.result import Isolation, Result
from sandtutor.sandbox.cell import Stream
from sandtutor.service import wire
from sandtutor.tutor import Review
from sandtutor.tutor.environment import Environment, own_code

RELEASE = f"{metadata.version('sandtutor')}+{own_code()[:8]}"
TASK = "sandtutor.carry_out"
BEAT_SECONDS = 1
LEASE_SECONDS = 5
WANTED_SECONDS = 15
PEOPLE_PER_CORE = 4  # Programs that may wait for typed input. A worker has as many threads again.

Mode = Literal["review", "interactive", "assess"]


class WorkerInfo(Struct, frozen=True):
    """What a worker says of itself. An order waits in a queue without limit only while a worker `is_busy`."""

    name: str
    release: str
    cores: int
    ceiling: Policy
    isolation: Isolation
    missing: dict[str, str]
    packages: tuple[str, ...]
    is_busy: bool = False
    environment: Environment | None = None

    @property
    def queue(self) -> str:
        """Workers share a queue if they would take the same orders."""
        as_received = wire.decode(wire.encode(self.ceiling), Policy)  # On the way, 2 seconds become 2.0.
        terms = wire.encode([self.release, as_received, self.packages])
        return "sandtutor." + hashlib.sha256(terms).hexdigest()[:12]


class _Event(Struct, tag=True):
    pass


class OutputChunk(_Event):
    stream: Stream
    text: str


class WantsInput(_Event):
    mailbox: str


class Typed(_Event):
    data: bytes


class Judged(_Event):
    result: Result


class Reviewed(_Event):
    review: Review


class HandedBack(_Event):
    """The worker is stopping."""


Event = OutputChunk | WantsInput | Typed | Judged | Reviewed | HandedBack | wire.Assessed | wire.RemoteFailure


class Envelope(Struct):
    job: str
    event: Event
