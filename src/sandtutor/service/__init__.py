"""Decides where a ReviewRequest is handled: in this process, in worker processes, or on a cluster.

The server and `grade` know only the `Reviewer` interface. Every request ends up in `tutor.pipeline`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple, Self

from sandtutor.errors import SandboxError
from sandtutor.execution.console import Console
from sandtutor.execution.recordings import Recording
from sandtutor.result import Isolation
from sandtutor.tutor import Review
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.early import OnEarly
from sandtutor.tutor.environment import Environment
from sandtutor.tutor.pipeline import OnResult
from sandtutor.tutor.request import ReviewRequest


class UnavailableError(SandboxError):
    """No request can be handled for now, so there is no use in trying the next one."""


class SandboxInfo(NamedTuple):
    """The layers of isolation that are in force, and in `missing` each one that is not, with the reason."""

    isolation: Isolation
    missing: Mapping[str, str]


class Reviewer(ABC):
    """Handles review requests somewhere. It is thread-safe, and `stopping.until` ends its work early."""

    @abstractmethod
    def open(self) -> None:
        """Start the sandbox, or connect to the broker. After a SandboxError it may be called again."""

    @abstractmethod
    def sandbox(self) -> SandboxInfo:
        """Describe the sandbox, without waiting for it. Raises SandboxError if there is none."""

    @property
    @abstractmethod
    def concurrency(self) -> int:
        """How many assessments to keep under way, for every core to be busy."""

    @abstractmethod
    def review(
        self,
        request: ReviewRequest,
        on_result: OnResult | None = None,
        console: Console | None = None,
        on_early: OnEarly | None = None,
    ) -> Review:
        """Run or check a program for its learner. See `pipeline.review`."""

    @abstractmethod
    def record(self, request: ReviewRequest) -> Recording:
        """Run a reviewed program again for the stepper. See `recording.record`."""

    @abstractmethod
    def assess(self, request: ReviewRequest) -> Assessment:
        """Check a submission for the teacher, who also gets the outcome of each hidden test."""

    @abstractmethod
    def environments(self, request: ReviewRequest) -> set[Environment]:
        """Where this request could be assessed now. A saved assessment from anywhere else is out of date."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
