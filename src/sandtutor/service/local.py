"""Handles requests in this machine's sandbox."""

import contextlib
import functools
import threading
import time

from msgspec.structs import replace

from sandtutor import judge
from sandtutor.errors import SandboxError
from sandtutor.execution.console import Console
from sandtutor.execution.executor import BoundedExecutor
from sandtutor.execution.recordings import Recording
from sandtutor.policy import Policy, excess
from sandtutor.processes import usable_cores
from sandtutor.runner import Runner
from sandtutor.sandbox.names import BackendName
from sandtutor.service import Reviewer, SandboxInfo, UnavailableError
from sandtutor.service.slow_checks import SlowChecks
from sandtutor.service.worker_process import WorkerProcess
from sandtutor.tutor import Review, installed, pipeline, recording, sharing
from sandtutor.tutor.assessment import Assessment, assessment
from sandtutor.tutor.early import OnEarly
from sandtutor.tutor.environment import Environment, environment_of
from sandtutor.tutor.request import ReviewRequest

CORES_PER_INTERPRETER = 2  # As many as one interpreter can keep busy. Each further core gets a process.
SLOTS_PER_CORE = 16  # For a worker's checks. Endless loops hold some for long, at a low priority.


class LocalReviewer(Reviewer):
    """Refuses any request whose policy allows more than `ceiling`. It starts its sandbox on first use."""

    def __init__(
        self, ceiling: Policy, backend: BackendName, cores: int | None = None, slots: int | None = None
    ) -> None:
        self.ceiling, self.cores = ceiling, cores or usable_cores()
        self.processes = [WorkerProcess(ceiling, backend) for _ in range(self.cores - CORES_PER_INTERPRETER)]
        self._backend, self._slots = backend, slots
        self._runner: Runner | None = None
        self._problem = "The sandbox has not been started."
        self._opening = threading.Lock()
        self._assessments = BoundedExecutor("assessments", self.concurrency)
        # A stack of idle places for an assessment. None is this process, which is used first.
        self._idle = [*self.processes, *[None] * (self.concurrency - len(self.processes))]
        self._slow_checks = SlowChecks[judge.CheckOutcome]()
        self._slow_processes = SlowChecks[WorkerProcess]()  # Each keeps its own slow checks.

    @property
    def runner(self) -> Runner:
        with self._opening:
            try:
                self._runner = self._runner or Runner(self.ceiling, self._backend, slots=self._slots)
            except SandboxError as error:
                self._problem = str(error)
                raise UnavailableError(self._problem) from None
            return self._runner

    def open(self) -> None:
        _ = self.runner

    @functools.cached_property
    def _first_environment(self) -> tuple[int, Environment]:
        return installed.last_change(), environment_of(self.runner)

    @property
    def environment(self) -> Environment:
        """What grades made here depend on.

        If packages change while the sandbox is warm, it has a mix of old and new that matches nothing.
        """
        then, first = self._first_environment
        now = installed.last_change()
        return first if now == then else replace(first, packages=f"{first.packages} changed at {now}")

    def environments(self, request: ReviewRequest) -> set[Environment]:
        return {self.environment}

    def sandbox(self) -> SandboxInfo:
        if not self._runner:
            raise UnavailableError(self._problem)
        return SandboxInfo(self._runner.backend.isolation, self._runner.backend.missing)

    @property
    def concurrency(self) -> int:
        return self.cores + 2 * (self.cores > 1)

    def review(
        self,
        request: ReviewRequest,
        on_result: pipeline.OnResult | None = None,
        console: Console | None = None,
        on_early: OnEarly | None = None,
    ) -> Review:
        self._check_allowed(request.policy)
        return pipeline.review(self.runner, request, on_result, console, on_early).review

    def record(self, request: ReviewRequest) -> Recording:
        self._check_allowed(request.policy)
        with sharing.first_run(request):
            return recording.record(self.runner, request)

    def assess(self, request: ReviewRequest) -> Assessment:
        self._check_allowed(request.policy)
        return self._assessments.call(lambda: self._assess_where_idle(request))

    def _assess_where_idle(self, request: ReviewRequest) -> Assessment:
        began = time.monotonic()
        try:
            process = self._take_idle(self._slow_processes.take(request))
        except IndexError:  # The caller's own executor has let more in.
            return self._assess_here(request)
        try:
            assessed = process.assess(request) if process else self._assess_here(request)
        finally:
            self._idle.append(process)
        if process and assessed.result.status != "passed":
            self._slow_processes.offer(request, began, process)
        return assessed

    def _take_idle(self, wanted: WorkerProcess | None) -> WorkerProcess | None:
        """Take the `wanted` process if it is idle, and else any idle place."""
        if wanted:
            with contextlib.suppress(ValueError):
                self._idle.remove(wanted)
                return wanted
        return self._idle.pop()

    def _assess_here(self, request: ReviewRequest) -> Assessment:
        environment, began = self.environment, time.monotonic()
        review, check = pipeline.review(self.runner, request, check=self._slow_checks.take(request))
        assert check
        if review.result.status != "passed":
            self._slow_checks.offer(request, began, check)
        advises = request.advise_if_passed and review.result.status == "passed"
        # After the feedback is written, so that nothing in it can depend on a hidden test's second run.
        check = self.runner.in_slot(functools.partial(judge.with_hidden_second_opinions, check))
        return replace(assessment(check, review, searched=request.search or advises), environment=environment)

    def _check_allowed(self, policy: Policy) -> None:
        if too_much := excess(policy, self.ceiling):
            raise UnavailableError(f"This worker's policy does not allow {too_much}.")

    def close(self) -> None:
        for process in self.processes:
            process.close()
        if self._runner:
            self._runner.close()
