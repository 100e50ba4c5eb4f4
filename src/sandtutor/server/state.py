"""All that the routes share. The policy and the model are fixed here, and no request can change them."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Self, TypeVar

from sandtutor.errors import SandboxError
from sandtutor.execution.executor import BoundedExecutor, interactive_executor
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise, needs, submission_for
from sandtutor.policy import Policy
from sandtutor.progress import Progress
from sandtutor.server.catalog import ExerciseCatalog
from sandtutor.service import Reviewer
from sandtutor.service.local import LocalReviewer
from sandtutor.submission import Code
from sandtutor.tutor.model import Model
from sandtutor.tutor.request import ReviewRequest

_T = TypeVar("_T")


class AppState:
    """It opens without a sandbox too, so that the page can say why there is none.

    Learners' code goes to `reviewer`, which is `local` or has workers. A model's drafts stay with `local`.
    """

    def __init__(
        self,
        reviewer: Reviewer,
        local: LocalReviewer,
        shelf: ExerciseCatalog,
        progress: Progress,
        model: Model | None,
        slots: int | None,
        max_queue: int,
    ) -> None:
        self.reviewer, self.local = reviewer, local
        self.programs = BoundedExecutor("programs", slots, max_queue)
        self.interactive = interactive_executor(slots)
        self.shelf, self.model = shelf, model
        self.talks = BoundedExecutor("requests to the model", slots=2, max_queue=4)
        self.progress = progress
        self._disk = BoundedExecutor("saves", slots=1, max_queue=1000)

    @property
    def policy(self) -> Policy:
        return self.local.ceiling

    def check_request(self, exercise: Exercise, code: Code, *, always_trace: bool = False) -> ReviewRequest:
        policy = needs.policy_for(exercise.content, self.policy)
        return ReviewRequest(policy, Job(submission_for(exercise, code)), exercise, "page", always_trace)

    async def with_progress(self, work: Callable[[Progress], _T]) -> _T:
        return await self._disk.run(lambda: work(self.progress))

    async def __aenter__(self) -> Self:
        with contextlib.suppress(SandboxError):
            await self.programs.run(self.reviewer.open)
        return self

    async def stop_work(self) -> None:
        await asyncio.gather(self.talks.aclose(), self.programs.aclose(), self.interactive.aclose())
        for reviewer in {self.reviewer, self.local}:
            await asyncio.to_thread(reviewer.close)

    async def __aexit__(self, *_: object) -> None:
        await self.stop_work()
        await self._disk.aclose()
