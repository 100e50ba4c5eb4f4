"""What it takes to run a traced program or test again, besides the request for its review."""

import binascii
import re
from typing import Literal

import msgspec
from msgspec import Struct

from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome
from sandtutor.exercises.content import Case

ADDRESS = re.compile(r" at 0x\w+")


class ReplayedTest(Struct, frozen=True):
    """A visible test. Of one in a file, these `calls` are followed, `alone` or after the earlier tests."""

    name: str
    number: int
    case: Case | None
    calls: tuple[int, ...]
    alone: bool


class Replay(Struct, frozen=True):
    """The settings of the traced run, and the `fingerprint` of the run that the learner was shown."""

    trace: Literal["", "all", "calls", "script"]
    typed: bytes
    seed: str  # It is too large for MessagePack's integers.
    stopped_lines: tuple[int, ...]
    stopped_after: float | None
    fingerprint: str
    test: ReplayedTest | None


def encode(job: Job, shown: Outcome | None, test: ReplayedTest | None = None) -> bytes:
    """The Replay of a traced job, as bytes that the page's server keeps and has no need to read."""
    typed, seed = shown.typed if shown else b"", "" if job.seed is None else str(job.seed)
    return msgspec.msgpack.encode(
        Replay(job.trace, typed, seed, job.stopped_lines, job.stopped_after, fingerprint(shown), test)
    )


def fingerprint(outcome: Outcome | None) -> str:
    """A checksum of what a run printed and raised. It is empty for a run that was cut short."""
    if not outcome or outcome.limit:
        return ""
    seen = ADDRESS.sub("", outcome.result.stdout), outcome.raised and outcome.raised.type
    return f"{binascii.crc32(ascii(seen).encode()):08x}"  # Not hashlib, which is slow to import.
