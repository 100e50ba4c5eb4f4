"""The `worker` command: takes requests from Celery, and handles them in this machine's sandbox."""

import contextlib
import logging
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import celery
import msgspec
import redis
from celery.exceptions import Ignore, Reject
from celery.worker import state

from sandtutor.execution import stopping
from sandtutor.service import UnavailableError, wire
from sandtutor.service.cluster import celery_worker, packages, protocol
from sandtutor.service.cluster.broker import Broker, key
from sandtutor.service.cluster.protocol import LEASE_SECONDS, Envelope, WorkerInfo
from sandtutor.service.local import LocalReviewer
from sandtutor.service.tasks import Answer, Event, Mode, RunningTask
from sandtutor.tutor.request import ReviewRequest

log = logging.getLogger("sandtutor.worker")

_FAILURE_WORDS = {"exercise": "refused for its exercise", "caller": "refused", "ours": "failed"}


class Worker:
    """Serves one Redis with a LocalReviewer. Its log never holds code, a test or a password."""

    def __init__(self, url: str, local: LocalReviewer) -> None:
        self._broker, self._local = Broker(url), local
        self._running: dict[str, _RunningTask] = {}
        self._is_stopping = self._has_taken_task = False
        local.open()
        isolation, missing = local.sandbox()
        self.info = WorkerInfo(
            socket.gethostname(),
            protocol.RELEASE,
            local.cores,
            local.ceiling,
            isolation,
            dict(missing),
            packages.offered(local.runner.backend),
        )

    def serve(self, on_ready: Callable[[str], object]) -> None:
        """Handle requests until `stop`. `on_ready` gets the address of Redis, once connected.

        Redis must be up at the start, and may come and go after that.
        """
        broker = self._broker
        if problem := broker.ping():
            raise UnavailableError(problem)

        def handle(task: celery.Task, request: str, mode: Mode) -> str:
            try:
                with contextlib.closing(_RunningTask(broker, task)) as running:
                    return running.envelope(self._handle(running, request, mode))
            except redis.RedisError:
                raise Ignore from None  # The reviewer will find no lease, and send the request again.

        def begin(_consumer: object) -> None:
            broker.listen(self._receive_input, self._heartbeat)
            on_ready(broker.address)

        controller = celery_worker.create(
            broker,
            handle,
            hostname=f"{broker.name}@{self.info.name}",
            queues=[self.info.queue],
            concurrency=2 * protocol.INTERACTIVE_PER_CORE * self._local.cores,
            ready_callback=begin,
        )
        try:
            controller.start()
            if not self._is_stopping:
                raise UnavailableError(
                    "Celery stopped on an error. Does another program write to its queues?"
                )
        finally:
            self.stop()
            broker.close()
            with contextlib.suppress(redis.RedisError):
                broker.redis.delete(key("worker", broker.name))

    def stop(self) -> None:
        """Make `serve` return, and requeue the tasks under way. It is safe in a signal handler."""
        self._is_stopping, state.should_stop = True, 0  # The 0 is Celery's exit code.
        for task in list(self._running.values()):
            task.stop.set()

    def _handle(self, task: "_RunningTask", request: str, mode: Mode) -> Answer:
        """Answer one task. Raise Ignore for Celery to drop it, or Reject for Celery to requeue it."""
        self._has_taken_task = True
        if not task.claim():
            raise Ignore
        began, ending = time.monotonic(), "stopped"
        self._running[task.id] = task
        try:
            if self._is_stopping:
                task.stop.set()
            answer = stopping.until(task.stop, lambda: self._answer(task, request, mode))
            ending = "graded" if mode == "assess" else "reviewed"
        except stopping.StoppedError:
            if (
                not self._is_stopping
            ):  # Nobody wants it, or Redis is down and the reviewer will send it again.
                raise Ignore from None
            if mode == "interactive":  # The learner has seen part of this run, so it must not start again.
                return wire.RemoteFailure("ours", protocol.WORKER_LOST)
            self._broker.redis.delete(key("lease", task.id))
            raise Reject(requeue=True) from None
        except Exception as error:
            answer = wire.RemoteFailure.of(error)
            ending = _FAILURE_WORDS[answer.whose]
        finally:
            del self._running[task.id]
            log.info("%s %.0f ms", ending, 1000 * (time.monotonic() - began))
        return answer

    def _answer(self, task: "_RunningTask", encoded: str, mode: Mode) -> Answer:
        try:
            request: ReviewRequest = wire.decode(encoded, ReviewRequest)
        except msgspec.DecodeError:
            raise UnavailableError(
                "A worker could not read the request. Install the same release on all."
            ) from None
        return task.answer(self._local, request, mode)

    def _receive_input(self, timeout: float) -> None:
        """Wait for one piece of typed input, and pass it to its program."""
        if found := self._broker.redis.blpop([key("input", self._broker.name)], timeout):
            typed: protocol.TypedInput = wire.decode(found[1], protocol.TypedInput)
            if task := self._running.get(typed.task_id):
                task.input.put(typed.data)

    def _heartbeat(self) -> None:
        """Announce this worker, renew its leases, and stop the tasks that are no longer wanted."""
        is_busy, self._has_taken_task = self._has_taken_task or bool(self._running), False
        if not self._is_stopping:
            info = msgspec.structs.replace(self.info, is_busy=is_busy, environment=self._local.environment)
            self._broker.announce(info)
        tasks, commands = list(self._running.values()), self._broker.redis.pipeline()
        for task in tasks:
            commands.exists(key("wanted", task.id))
            commands.expire(key("lease", task.id), LEASE_SECONDS)
        for task, is_wanted in zip(tasks, commands.execute()[::2], strict=True):
            if not is_wanted:
                task.stop.set()


class _RunningTask(RunningTask):
    """The worker's side of one Celery task."""

    def __init__(self, broker: Broker, task: celery.Task) -> None:
        super().__init__(broker.name)
        self.id: str = task.request.id
        self._broker, self._task = broker, task
        # One thread sends the progress, in order, so that checking a program's limits never waits for Redis.
        self._reporter = ThreadPoolExecutor(1, thread_name_prefix="sandtutor")
        self._events = 0

    def claim(self) -> bool:
        """Take the task's lease. Return False if it is not wanted, or another delivery of it is running."""
        commands = self._broker.redis.pipeline()
        commands.exists(key("wanted", self.id))
        commands.set(key("lease", self.id), 1, nx=True, ex=LEASE_SECONDS)
        return all(commands.execute())

    def envelope(self, event: Event) -> str:
        """Number the next event, and encode it."""
        self._events += 1
        return wire.encode(Envelope(self._events, event)).decode()

    def report(self, event: Event) -> None:
        """Send progress to the reviewer, without waiting."""
        self._reporter.submit(self._update_state, self.envelope(event))

    def _update_state(self, envelope: str) -> None:
        try:
            if not self.stop.is_set():
                self._task.update_state(self.id, "PROGRESS", envelope)
        except redis.RedisError:
            self.stop.set()

    def close(self) -> None:
        """Wait until all progress has been sent, so that the answer comes last."""
        self._reporter.shutdown()
