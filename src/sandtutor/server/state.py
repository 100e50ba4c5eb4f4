"""The state that all routes share. The policy and the model are fixed here: no request can change them."""

import asyncio
import contextlib
from collections.abc import Coroutine
from typing import Any, TypeVar

from litestar.di import NamedDependency
from litestar.params import SkipValidation

from sandtutor.class_folder import MAX_LEARNERS
from sandtutor.errors import SandboxError
from sandtutor.execution.executor import BoundedExecutor, interactive_executor
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise, needs, submission_for
from sandtutor.policy import Policy
from sandtutor.server import limits, shares
from sandtutor.server.accounts import Account, Accounts
from sandtutor.server.activity import Activity
from sandtutor.server.catalog import ExerciseCatalog
from sandtutor.server.one_time_link import OneTimeLink
from sandtutor.server.shares import FairExecutor, TokenBucket
from sandtutor.server.sockets import Sockets
from sandtutor.service import Reviewer
from sandtutor.service.local import LocalReviewer
from sandtutor.submission import Code
from sandtutor.tutor.model import Model
from sandtutor.tutor.request import ReviewRequest

_T = TypeVar("_T")


class AppState:
    """The reviewer, exercises, accounts and model, with an executor for each kind of blocking work.

    Learners' code goes to `reviewer`, which is either `local` or a cluster. Exercises that a model drafts are
    always verified by `local`. It opens even without a sandbox, so that the page can say why there is none.
    `disk` is for saved work, and `reading` for tasks and uploads. In a class, everyone has a share of each.
    """

    def __init__(
        self,
        reviewer: Reviewer,
        local: LocalReviewer,
        catalog: ExerciseCatalog,
        accounts: Accounts,
        model: Model | None,
        slots: int | None,
        max_queue: int,
        restart_command: str | None,
        sockets: Sockets | None = None,
    ) -> None:
        self.reviewer, self.local = reviewer, local
        self.catalog, self.accounts, self.model = catalog, accounts, model
        self.activity = Activity(accounts.folder)
        self.link = OneTimeLink()
        self.restart_command = restart_command
        self.sockets = sockets or Sockets()
        self.wrong_tokens, self.no_tokens = map(
            TokenBucket, (limits.QUICK_REFUSALS, limits.QUICK_OPEN_REQUESTS)
        )
        self._kept: set[asyncio.Task[Any]] = set()
        if accounts.folder:
            slots = max(slots or 0, limits.REVIEWS_PER_CORE * local.cores)
            self.programs: BoundedExecutor = FairExecutor(shares.PROGRAMS, "programs", slots, max_queue)
            self.interactive: BoundedExecutor = FairExecutor(shares.INTERACTIVE, "programs", slots, 0)
            self.model_requests: BoundedExecutor = FairExecutor(
                shares.QUESTIONS, "requests to the model", 2, limits.QUEUED_QUESTIONS
            )
            # A person has one place at most in the queue, so it is never full.
            self.disk: BoundedExecutor = FairExecutor(shares.DISK, "saves", limits.DISK_THREADS, MAX_LEARNERS)
            self.reading: BoundedExecutor = self.disk
        else:
            self.programs = BoundedExecutor("programs", slots, max_queue)
            self.interactive = interactive_executor(slots)
            self.model_requests = BoundedExecutor("requests to the model", slots=2, max_queue=4)
            self.disk = BoundedExecutor("saves", slots=1, max_queue=1000)
            self.reading = BoundedExecutor("requests for files", max_queue=1000)

    @property
    def policy(self) -> Policy:
        return self.local.ceiling

    def run_request(self, account: Account, job: Job, *, always_trace: bool = False) -> ReviewRequest:
        """The request to run a program, under the server's policy."""
        return ReviewRequest(self.policy, job, None, "page", always_trace, owner=account.key)

    def check_request(
        self, account: Account, exercise: Exercise, code: Code, *, always_trace: bool = False
    ) -> ReviewRequest:
        """The request to check code, under the server's policy with the exercise's own limits."""
        policy = needs.policy_for(exercise.content, self.policy)
        job = Job(submission_for(exercise, code))
        return ReviewRequest(policy, job, exercise, "page", always_trace, owner=account.key)

    def keep(self, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        """Start work that outlives its request. The server waits for it before it closes the saved work."""
        task = asyncio.create_task(work)
        self._kept.add(task)
        task.add_done_callback(self._kept.discard)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # Or asyncio would log it.
        return task

    async def __aenter__(self) -> None:
        with contextlib.suppress(SandboxError):
            await self.programs.run(self.reviewer.open)

    async def stop_work(self) -> None:
        """Kill every program and end every request to the model. Saves can still finish."""
        await asyncio.gather(self.model_requests.aclose(), self.programs.aclose(), self.interactive.aclose())
        for reviewer in {self.reviewer, self.local}:
            await asyncio.to_thread(reviewer.close)

    async def __aexit__(self, *_: object) -> None:
        await self.stop_work()
        while self._kept:
            await asyncio.wait(self._kept)
        await self.reading.aclose()
        await self.disk.aclose()
        self.activity.close()


# The annotation by which a route asks Litestar for the state. The parameter must be called `app`.
App = NamedDependency[SkipValidation[AppState]]
