"""All that the routes share. The policy and the model are fixed here, and no request can change them."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Self, TypeVar

from sandtutor.errors import SandboxError
from sandtutor.exercises import Exercise, needs
from sandtutor.lanes import Lanes
from sandtutor.lanes.lane import Lane
from sandtutor.policy import Policy
from sandtutor.progress import Progress
from sandtutor.server.catalog import ExerciseCatalog
from sandtutor.service import Reviewer, orders
from sandtutor.service.local import LocalReviewer
from sandtutor.submission import Code, submit
from sandtutor.tutor.model import Model

_T = TypeVar("_T")


class AppState:
    """It opens without a sandbox too, so that the page can say why there is none.

    Learners' code goes to `reviewer`, which is `local` or has workers. A model's drafts stay with `local`.
    """

    def __init__(
        self,
        reviewer: Reviewer,
        local: LocalReviewer,
        lanes: Lanes,
        shelf: ExerciseCatalog,
        progress: Progress,
        model: Model | None,
    ) -> None:
        self.reviewer, self.local, self.lanes = reviewer, local, lanes
        self.shelf, self.model = shelf, model
        self.talks = Lane("requests to the model", workers=2, queue=4)
        self.progress = progress
        self._disk = Lane("saves", workers=1, queue=1000)

    @property
    def policy(self) -> Policy:
        return self.local.ceiling

    def check_order(self, exercise: Exercise, code: Code, *, always_trace: bool = False) -> orders.Check:
        policy = needs.policy_for(exercise.content, self.policy)
        return orders.Check(policy, exercise, submit(code, wanted=exercise.files), always_trace)

    async def with_progress(self, work: Callable[[Progress], _T]) -> _T:
        return await self._disk.do(lambda: work(self.progress))

    async def __aenter__(self) -> Self:
        with contextlib.suppress(SandboxError):
            await self.lanes.do(self.reviewer.open)
        return self

    async def stop_work(self) -> None:
        await self.talks.close()
        await self.lanes.close()
        for reviewer in {self.reviewer, self.local}:
            await asyncio.to_thread(reviewer.close)

    async def __aexit__(self, *_: object) -> None:
        await self.stop_work()
        await self._disk.close()
