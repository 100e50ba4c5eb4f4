"""The Reviewer behind `--broker`: sends each request to a worker, and again if it is lost on the way."""

import contextlib
import queue
import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from sandtutor.errors import BusyError, SandboxError
from sandtutor.execution import stopping
from sandtutor.execution.console import Console
from sandtutor.execution.recordings import Recording
from sandtutor.policy import Policy, excess
from sandtutor.service import Reviewer, SandboxInfo, UnavailableError, wire
from sandtutor.service.cluster import packages, protocol
from sandtutor.service.cluster.broker import CONNECTION_ERRORS, Broker, key
from sandtutor.service.cluster.protocol import HEARTBEAT_SECONDS, Envelope, WorkerInfo
from sandtutor.service.tasks import Answer, Mode, Recipient, Replayed, Reviewed
from sandtutor.tutor import Review
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.early import OnEarly
from sandtutor.tutor.environment import Environment
from sandtutor.tutor.pipeline import OnResult
from sandtutor.tutor.request import ReviewRequest

_MAX_LOST_WORKERS = 4  # For one request. After that, the request itself is the likely cause.
_MAX_SILENT_HEARTBEATS = 4
_RETRY_SECONDS = 0.2
_POLL_SECONDS = 0.1
_QUEUE_SECONDS = 60  # How long a queue outlives the last reviewer that waits for it.


class _TaskLostError(Exception):
    """No answer will come for this task."""


class ClusterReviewer(Reviewer):
    """Handles requests on the workers of the Redis at `url`.

    A request waits up to `timeout` seconds for Redis or a worker to appear. Meanwhile `on_wait` is told why.
    """

    def __init__(self, url: str, timeout: float, on_wait: Callable[[str], object] = lambda _: None) -> None:
        self._broker, self._timeout, self._on_wait = Broker(url), timeout, on_wait
        self._results = self._broker.app.backend.result_consumer
        self._results.on_message = self._on_task_state
        self._workers: list[WorkerInfo] = []
        self._tasks: dict[str, _SentTask] = {}
        self._consoles: set[Console] = set()
        self._accepted_policies: set[Policy] = set()
        self._sending = threading.Lock()

    def open(self) -> None:
        try:
            self._heartbeat()
        except CONNECTION_ERRORS as error:
            self._broker.problem = self._broker.explain(error)
            raise UnavailableError(self._broker.problem) from None
        finally:
            self._broker.listen(self._results.drain_events, self._heartbeat)

    def _heartbeat(self) -> None:
        self._workers = self._broker.workers()
        # Until it has a subscription, Celery's consumer sleeps, which would delay the first answer.
        self._results.consume_from(self._broker.name)

    def _on_task_state(self, state: dict[str, Any]) -> None:
        """Pass progress or an answer from Celery to the thread that waits for it."""
        if task := self._tasks.get(state["task_id"]):
            task.inbox.put(wire.decode(state["result"], Envelope))

    def workers(self) -> list[WorkerInfo]:
        """Return the workers seen at the last heartbeat. Raise UnavailableError if there are none."""
        if problem := self._broker.problem:
            raise UnavailableError(problem)
        if not (workers := self._workers):
            raise UnavailableError(
                f"No worker is connected to Redis at {self._broker.address}. "
                "Start one with: sandtutor worker --broker URL"
            )
        return workers

    def sandbox(self) -> SandboxInfo:
        weakest = min(self.workers(), key=lambda worker: len(worker.isolation.layers))
        return SandboxInfo(weakest.isolation, weakest.missing)

    @property
    def concurrency(self) -> int:
        return sum(2 * worker.cores + 2 for worker in self._workers) or 1

    def review(
        self,
        request: ReviewRequest,
        on_result: OnResult | None = None,
        console: Console | None = None,
        on_early: OnEarly | None = None,
    ) -> Review:
        with self._interactive_slot(console) if console else contextlib.nullcontext():
            answer = self._handle(
                request, "interactive" if console else "review", Recipient(on_result, console, on_early)
            )
        assert isinstance(answer, Reviewed)
        return answer.review

    def record(self, request: ReviewRequest) -> Recording:
        answer = self._handle(request, "record", Recipient())
        assert isinstance(answer, Replayed)
        return answer.recording

    def environments(self, request: ReviewRequest) -> set[Environment]:
        workers = self._wait_for_workers(request, "assess", time.monotonic())
        return {worker.environment for worker in workers if worker.environment}

    def assess(self, request: ReviewRequest) -> Assessment:
        answer = self._handle(request, "assess", Recipient())
        assert isinstance(answer, wire.Assessed)
        return answer.assessment

    @contextlib.contextmanager
    def _interactive_slot(self, console: Console) -> Iterator[None]:
        """Limit interactive programs, so that those waiting for input cannot fill every worker's threads."""
        self._consoles.add(console)
        try:
            cores = sum(worker.cores for worker in self._workers) or 1
            if len(self._consoles) > protocol.INTERACTIVE_PER_CORE * cores:
                raise BusyError("Too many interactive programs are under way. Try again in 5 s.", 5)
            yield
        finally:
            self._consoles.discard(console)

    def _handle(self, request: ReviewRequest, mode: Mode, recipient: Recipient) -> Answer:
        """Send the request as a task, and as a new task whenever one is lost, until there is an answer."""
        # Celery never sends a task a second time, so one that Redis has lost stays pending for ever.
        # See test_a_task_that_redis_lost_stays_pending.
        encoded, lost_workers, since = wire.encode(request).decode(), 0, time.monotonic()
        while True:
            task = _SentTask(self._broker, self.choose_queue(request, mode, since), recipient)
            self._tasks[task.id] = task
            try:
                with self._sending:  # Celery creates its connections on first use, without a lock.
                    task.send(encoded, mode)
                return task.wait(lambda: {worker.queue for worker in self._workers if worker.is_busy})
            except (_TaskLostError, *CONNECTION_ERRORS) as error:
                lost_workers += task.has_started
                since = time.monotonic() if task.has_started else max(since, task.last_seen_queued)
                if lost_workers >= _MAX_LOST_WORKERS or (recipient.console and task.has_started):
                    raise SandboxError(protocol.WORKER_LOST) from None
                if time.monotonic() - since > self._timeout + HEARTBEAT_SECONDS * _MAX_SILENT_HEARTBEATS:
                    is_outage = not isinstance(error, _TaskLostError)
                    why = self._broker.explain(error) if is_outage else "The workers take no requests."
                    raise UnavailableError(why) from None
            finally:
                del self._tasks[task.id]
                task.withdraw()
            time.sleep(_RETRY_SECONDS)

    def choose_queue(self, request: ReviewRequest, mode: Mode, since: float) -> str:
        """Pick a queue whose workers accept the request, at random, weighted by their cores."""
        workers = self._wait_for_workers(request, mode, since)
        return random.choices(workers, [worker.cores for worker in workers])[0].queue

    def _wait_for_workers(self, request: ReviewRequest, mode: Mode, since: float) -> list[WorkerInfo]:
        """Return the workers that accept the request. Wait for one until `timeout` after `since`."""
        policy, names = request.policy, packages.named_by(request)
        while True:
            stopping.check()
            is_hopeless = False
            try:
                workers = self.workers()
                if willing := [worker for worker in workers if not _refusal(worker, policy)]:
                    self._accepted_policies.add(policy)
                    return packages.workers_with(names, willing, to_grade=mode == "assess")
                # If a worker accepted this policy earlier, it may only be restarting.
                is_hopeless = policy not in self._accepted_policies
                raise UnavailableError(f"No worker will take this. {_refusal(workers[0], policy)}")
            except UnavailableError as error:
                if is_hopeless or time.monotonic() - since > self._timeout:
                    raise
                self._on_wait(str(error))
            time.sleep(_RETRY_SECONDS)

    def close(self) -> None:
        self._broker.close()


def _refusal(worker: WorkerInfo, policy: Policy) -> str | None:
    """Return why the worker would refuse a request with this policy, or None if it would accept it."""
    if worker.release != protocol.RELEASE:
        return f"{worker.name} has sandtutor {worker.release}, not {protocol.RELEASE}. Make them the same."
    too_much = excess(policy, worker.ceiling)
    return too_much and f"The policy of {worker.name} does not allow {too_much}. Change that there, or here."


class _SentTask:
    """The reviewer's side of one Celery task, which is one attempt at a request."""

    def __init__(self, broker: Broker, queue_name: str, recipient: Recipient) -> None:
        self.id, self.has_started = secrets.token_hex(16), False
        self.last_seen_queued = 0.0  # When it was last known to be waiting for busy workers.
        self.inbox: queue.SimpleQueue[Envelope] = queue.SimpleQueue()
        self._broker, self._queue, self._recipient = broker, queue_name, recipient
        self._result = broker.app.AsyncResult(self.id)
        self._last_number = self._silent_heartbeats = 0

    def send(self, request: str, mode: Mode) -> None:
        # Celery's `revoke` cannot stop a task on a thread, and a reviewer that is killed revokes nothing.
        # So a task runs only while this key is renewed. See test_revoke_does_not_stop_a_running_task.
        self._broker.redis.set(key("wanted", self.id), 1, ex=protocol.WANTED_SECONDS)
        self._broker.app.backend.add_pending_result(self._result)
        self._broker.app.send_task(
            protocol.TASK, [request, mode], task_id=self.id, queue=self._queue, argsrepr="()"
        )

    def wait(self, busy_queues: Callable[[], set[str]]) -> Answer:
        """Relay progress and input until the answer comes. Raise _TaskLostError if it never will."""
        next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
        while True:
            stopping.check()
            self._recipient.pass_input(self._send_input)
            with contextlib.suppress(queue.Empty):
                if answer := self._receive(
                    self.inbox.get(timeout=self._recipient.poll_seconds(_POLL_SECONDS))
                ):
                    return answer
            if time.monotonic() >= next_heartbeat:
                self._heartbeat(is_queue_busy=self._queue in busy_queues())
                next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS

    def _send_input(self, worker: str, data: bytes) -> None:
        # Celery's way to reach a running task is a control command. That is lost if the worker is
        # reconnecting, and the program would wait in vain.
        # See test_a_control_command_is_lost_while_a_worker_reconnects.
        commands = self._broker.redis.pipeline()
        commands.rpush(key("input", worker), wire.encode(protocol.TypedInput(self.id, data)))
        commands.expire(key("input", worker), protocol.WANTED_SECONDS)
        commands.execute()

    def _receive(self, envelope: Envelope) -> Answer | None:
        """Act on one event from the worker. Return it if it is the answer."""
        self.has_started, self._silent_heartbeats = True, 0
        if envelope.number > self._last_number + 1:
            raise _TaskLostError
        # After it reconnects, Celery repeats the latest state.
        is_new, self._last_number = envelope.number > self._last_number, envelope.number
        return self._recipient.receive(envelope.event) if is_new else None

    def _heartbeat(self, *, is_queue_busy: bool) -> None:
        """Renew the task's `wanted` key. Raise _TaskLostError unless it is running or still queued."""
        # Celery redelivers a task a fixed time after it was taken, whether or not its worker is alive. A time
        # short enough to replace a dead worker would run every long task twice, so workers renew a lease.
        # See test_redelivery_repeats_a_task_that_is_still_running.
        commands = self._broker.redis.pipeline()
        commands.expire(key("wanted", self.id), protocol.WANTED_SECONDS)
        commands.exists(key("lease", self.id))
        commands.llen(self._queue)
        # Learners' code must not stay in a queue that no worker reads, and Celery's own expiry of queues
        # misses requeued tasks. See test_a_requeued_task_never_expires.
        commands.expire(self._queue, _QUEUE_SECONDS)
        is_wanted, is_leased, queue_length, _ = commands.execute()
        self.has_started |= bool(is_leased)
        if may_be_queued := not self.has_started and is_queue_busy and queue_length:
            self.last_seen_queued = time.monotonic()
        self._silent_heartbeats = 0 if is_leased or may_be_queued else self._silent_heartbeats + 1
        if not is_wanted or self._silent_heartbeats >= _MAX_SILENT_HEARTBEATS:
            raise _TaskLostError

    def withdraw(self) -> None:
        """Stop the task if it runs, and remove its answer from Redis. In an outage, the keys expire."""
        with contextlib.suppress(*CONNECTION_ERRORS):
            self._result.forget()
            self._broker.redis.delete(key("wanted", self.id))
