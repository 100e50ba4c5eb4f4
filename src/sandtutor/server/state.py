"""The state that all routes share. The policy and the model are fixed here: no request can change them."""

import asyncio
import contextlib

from litestar.di import NamedDependency
from litestar.params import SkipValidation

from sandtutor.errors import SandboxError
from sandtutor.execution.executor import BoundedExecutor, interactive_executor
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise, needs, submission_for
from sandtutor.policy import Policy
from sandtutor.server.accounts import Accounts
from sandtutor.server.activity import Activity
from sandtutor.server.catalog import ExerciseCatalog
from sandtutor.server.one_time_link import OneTimeLink
from sandtutor.service import Reviewer
from sandtutor.service.local import LocalReviewer
from sandtutor.submission import Code
from sandtutor.tutor.model import Model
from sandtutor.tutor.request import ReviewRequest


class AppState:
    """The reviewer, exercises, accounts and model, with an executor for each kind of blocking work.

    Learners' code goes to `reviewer`, which is either `local` or a cluster. Exercises that a model drafts are
    always verified by `local`. It opens even without a sandbox, so that the page can say why there is none.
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
    ) -> None:
        self.reviewer, self.local = reviewer, local
        self.catalog, self.accounts, self.model = catalog, accounts, model
        self.activity = Activity(accounts.folder)
        self.link = OneTimeLink()
        self.restart_command = restart_command
        self.programs = BoundedExecutor("programs", slots, max_queue)
        self.interactive = interactive_executor(slots)
        self.model_requests = BoundedExecutor("requests to the model", slots=2, max_queue=4)
        self.disk = BoundedExecutor("saves", slots=1, max_queue=1000)

    @property
    def policy(self) -> Policy:
        return self.local.ceiling

    def run_request(self, job: Job, *, always_trace: bool = False) -> ReviewRequest:
        """The request to run a program, under the server's policy."""
        return ReviewRequest(self.policy, job, None, "page", always_trace)

    def check_request(self, exercise: Exercise, code: Code, *, always_trace: bool = False) -> ReviewRequest:
        """The request to check code, under the server's policy with the exercise's own limits."""
        policy = needs.policy_for(exercise.content, self.policy)
        return ReviewRequest(policy, Job(submission_for(exercise, code)), exercise, "page", always_trace)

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
        await self.disk.aclose()
        self.activity.close()


# The annotation by which a route asks Litestar for the state. The parameter must be called `app`.
App = NamedDependency[SkipValidation[AppState]]
