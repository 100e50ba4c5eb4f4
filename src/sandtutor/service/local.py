"""Carries orders out in this machine's sandbox, under a ceiling that no order can raise."""

import functools
import queue
import threading

from msgspec.structs import replace

from sandtutor import judge
from sandtutor.errors import SandboxError
from sandtutor.execution import stopping
from sandtutor.execution.console import Console
from sandtutor.execution.supervisor import TICK
from sandtutor.policy import Policy, excess
from sandtutor.runner import Runner, TwoLaneRunner
from sandtutor.sandbox import BackendName
from sandtutor.service import OnResult, Reviewer, SandboxInfo, UnavailableError, usable_cores
from sandtutor.service.orders import Assess, Check, Run
from sandtutor.service.worker_process import WorkerProcess
from sandtutor.tutor import Review, Tutor, installed
from sandtutor.tutor.assessment import Assessment, assessment
from sandtutor.tutor.environment import Environment, environment_of

_OWN_CORES = 2  # As many as one interpreter can keep busy. Each further one gets a process.


class LocalReviewer(Reviewer):
    def __init__(self, ceiling: Policy, backend: BackendName, cores: int | None = None) -> None:
        self.ceiling, self.cores = ceiling, cores or usable_cores()
        self._backend = backend
        self._runner: Runner | None = None
        self._problem = "The sandbox has not been started."
        self._opening = threading.Lock()
        self._tutor = functools.lru_cache(32)(lambda policy: Tutor(self.runner._under(policy)))
        self._deputies = [WorkerProcess(backend) for _ in range(self.cores - _OWN_CORES)]
        self._free: queue.LifoQueue[WorkerProcess | None] = queue.LifoQueue()
        for hand in (*self._deputies, *[None] * (self.width - len(self._deputies))):
            self._free.put(hand)

    @property
    def runner(self) -> Runner:
        with self._opening:
            try:
                self._runner = self._runner or TwoLaneRunner(self.ceiling, self._backend)
            except SandboxError as error:
                self._problem = str(error)
                raise UnavailableError(self._problem) from None
            return self._runner

    def open(self) -> None:
        _ = self.runner

    @functools.cached_property
    def _at_first(self) -> tuple[int, Environment]:
        return installed.last_change(), environment_of(self.runner)

    @property
    def environment(self) -> Environment:
        """Once packages change under a warm sandbox, it has some old and some new, like no other."""
        then, first = self._at_first
        now = installed.last_change()
        return first if now == then else replace(first, packages=f"{first.packages} changed at {now}")

    def environments(self, order: Assess) -> set[Environment]:
        return {self.environment}

    def sandbox(self) -> SandboxInfo:
        if not self._runner:
            raise UnavailableError(self._problem)
        return SandboxInfo(self._runner._backend.isolation, self._runner._backend.missing)

    @property
    def width(self) -> int:
        return self.cores + 2 * (self.cores > 1)

    def review(
        self, order: Run | Check, on_result: OnResult | None = None, console: Console | None = None
    ) -> Review:
        self._check_allowed(order.policy)
        tutor, tell = self._tutor(order.policy), on_result or (lambda _: None)
        if isinstance(order, Run):
            outcome = tutor._runner._execute(order.job, console)
            tell(outcome.result)
            return tutor._explain_run(order.job, outcome, always_trace=order.always_trace)
        check = tutor._runner._check(order.exercise, order.submission, watched=True)
        tell(check.outcome.result)
        return tutor._explain_check(order.exercise, check, always_trace=order.always_trace)

    def assess(self, order: Assess) -> Assessment:
        self._check_allowed(order.policy)
        deputy = self._take_a_hand()
        try:
            return deputy.assess(order) if deputy else self._assess_here(order)
        finally:
            self._free.put(deputy)

    def _assess_here(self, order: Assess) -> Assessment:
        tutor, environment = self._tutor(order.policy), self.environment
        check = tutor._runner._check(order.exercise, order.submission, watched=True)
        review = tutor._explain_check(order.exercise, check, searches=order.search)
        # Only now, so that nothing in the learner's feedback can depend on it.
        check = tutor._runner._in_turn(functools.partial(judge.with_hidden_second_opinions, check))
        return replace(assessment(check, review, searched=order.search), environment=environment)

    def _take_a_hand(self) -> WorkerProcess | None:
        while True:
            try:
                return self._free.get(timeout=5 * TICK)
            except queue.Empty:
                stopping.check()

    def _check_allowed(self, policy: Policy) -> None:
        if too_much := excess(policy, self.ceiling):
            raise UnavailableError(f"This worker's policy does not allow {too_much}.")

    def close(self) -> None:
        for deputy in self._deputies:
            deputy.close()
        if self._runner:
            self._runner.close()
