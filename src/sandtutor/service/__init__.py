"""Reviews as orders that can travel: to a thread, to another process, or to another machine."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

from sandtutor.errors import SandboxError
from sandtutor.execution.console import Console
from sandtutor.result import Isolation, Result
from sandtutor.service.orders import Assess, Check, Run
from sandtutor.tutor import Review
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.environment import Environment

OnResult = Callable[[Result], object]


class UnavailableError(SandboxError):
    """No order can be carried out for now, so there is no use in trying another."""


class SandboxInfo(NamedTuple):
    """`missing` has each layer that is not in force, with the reason."""

    isolation: Isolation
    missing: Mapping[str, str]


class Reviewer(ABC):
    """Thread-safe. Its work ends early under `stopping.until`."""

    @abstractmethod
    def open(self) -> None:
        """Raises SandboxError if there is no sandbox, or no broker. It may be called again."""

    @abstractmethod
    def sandbox(self) -> SandboxInfo:
        """It never waits. Raises SandboxError if there is none."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many assessments to keep under way, for every core to be busy."""

    @abstractmethod
    def review(
        self, order: Run | Check, on_result: OnResult | None = None, console: Console | None = None
    ) -> Review: ...

    @abstractmethod
    def environments(self, order: Assess) -> set[Environment]:
        """Those in which this order could be assessed now. An assessment from any other is out of date."""

    @abstractmethod
    def assess(self, order: Assess) -> Assessment: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
