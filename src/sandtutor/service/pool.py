"""Handles a class's reviews in worker processes, one for each core, so that the server itself stays quick."""

import threading

from sandtutor.execution.console import Console
from sandtutor.execution.recordings import Recording
from sandtutor.policy import Policy
from sandtutor.sandbox.names import BackendName
from sandtutor.service.local import LocalReviewer
from sandtutor.service.tasks import Answer, Mode, Recipient, Replayed, Reviewed
from sandtutor.service.worker_process import WorkerProcess
from sandtutor.tutor import Review
from sandtutor.tutor.early import OnEarly
from sandtutor.tutor.pipeline import OnResult
from sandtutor.tutor.request import ReviewRequest


class PoolReviewer(LocalReviewer):
    """Gives each review to the process that has the fewest. A process starts when it is first needed."""

    def __init__(self, ceiling: Policy, backend: BackendName, cores: int | None = None) -> None:
        super().__init__(ceiling, backend, cores)
        self._loads = {WorkerProcess(ceiling, backend): 0 for _ in range(self.cores)}
        self._choosing = threading.Lock()

    def open(self) -> None:
        super().open()
        next(iter(self._loads)).start()

    def review(
        self,
        request: ReviewRequest,
        on_result: OnResult | None = None,
        console: Console | None = None,
        on_early: OnEarly | None = None,
    ) -> Review:
        answer = self._handle(
            request, "interactive" if console else "review", Recipient(on_result, console, on_early)
        )
        assert isinstance(answer, Reviewed)
        return answer.review

    def record(self, request: ReviewRequest) -> Recording:
        answer = self._handle(request, "record", Recipient())
        assert isinstance(answer, Replayed)
        return answer.recording

    def _handle(self, request: ReviewRequest, mode: Mode, recipient: Recipient) -> Answer:
        with self._choosing:
            process = min(self._loads, key=self._loads.__getitem__)
            self._loads[process] += 1
        try:
            return process.handle(request, mode, recipient)
        finally:
            with self._choosing:
                self._loads[process] -= 1

    def close(self) -> None:
        for process in self._loads:
            process.close()
        super().close()
