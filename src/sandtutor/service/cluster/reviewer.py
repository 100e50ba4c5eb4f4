"""Sends orders to workers, and sends each again until it has been answered."""

import contextlib
import queue
import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator

import redis
from kombu.exceptions import KombuError

from sandtutor.errors import BusyError, SandboxError
from sandtutor.execution import stopping
from sandtutor.execution.console import Console
from sandtutor.execution.supervisor import TICK
from sandtutor.policy import Policy, excess
from sandtutor.result import Result
from sandtutor.service import Reviewer, SandboxInfo, UnavailableError, wire
from sandtutor.service.cluster import packages, protocol
from sandtutor.service.cluster.broker import Broker, key
from sandtutor.service.cluster.protocol import BEAT_SECONDS, WANTED_SECONDS, Envelope, Event, WorkerInfo
from sandtutor.tutor import Review
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.environment import Environment
from sandtutor.tutor.pipeline import OnResult
from sandtutor.tutor.request import ReviewRequest

_MAX_LOSSES = 4
_SILENT_BEATS = 4
_OUTAGES = (redis.RedisError, KombuError, OSError)


class _LostError(Exception):
    pass


class ClusterReviewer(Reviewer):
    """An order waits `patience` seconds for Redis or a worker to appear. `on_wait` is told why."""

    def __init__(self, url: str, patience: float, on_wait: Callable[[str], object] = lambda _: None) -> None:
        self._broker, self._patience, self._on_wait = Broker(url), patience, on_wait
        self._workers: list[WorkerInfo] = []
        self._inboxes: dict[str, queue.SimpleQueue[Event]] = {}
        self._people: set[Console] = set()
        self._was_served: set[Policy] = set()
        self._sending = threading.Lock()

    def open(self) -> None:
        try:
            self._look_for_workers()
        except redis.RedisError as error:
            self._broker.problem = self._broker.explain(error)
            raise UnavailableError(self._broker.problem) from None
        finally:
            self._broker.listen(self._deliver, self._look_for_workers)

    def _look_for_workers(self) -> None:
        self._workers = self._broker.workers()

    def _deliver(self, letter: Envelope) -> None:
        if inbox := self._inboxes.get(letter.job):
            inbox.put(letter.event)

    def sandbox(self) -> SandboxInfo:
        weakest = min(self._present(), key=lambda worker: len(worker.isolation.layers))
        return SandboxInfo(weakest.isolation, weakest.missing)

    def _present(self) -> list[WorkerInfo]:
        if problem := self._broker.problem:
            raise UnavailableError(problem)
        if not (workers := self._workers):
            raise UnavailableError(
                f"No worker is connected to Redis at {self._broker.place}. "
                "Start one with: sandtutor worker --broker URL"
            )
        return workers

    @property
    def concurrency(self) -> int:
        return sum(2 * worker.cores + 2 for worker in self._workers) or 1

    def review(
        self, request: ReviewRequest, on_result: OnResult | None = None, console: Console | None = None
    ) -> Review:
        told: list[Result] = []

        def tell_once(result: Result) -> None:
            if on_result and not told:
                told.append(result)
                on_result(result)

        with self._seat_for(console):
            answer = self._carry(request, "interactive" if console else "review", tell_once, console)
        assert isinstance(answer, protocol.Reviewed)
        return answer.review

    def environments(self, request: ReviewRequest) -> set[Environment]:
        return {
            one.environment
            for one in self._wait_for_able(request, "assess", time.monotonic())
            if one.environment
        }

    def assess(self, request: ReviewRequest) -> Assessment:
        answer = self._carry(request, "assess", lambda _: None, None)
        assert isinstance(answer, wire.Assessed)
        return answer.assessment

    @contextlib.contextmanager
    def _seat_for(self, console: Console | None) -> Iterator[None]:
        """People who take their time to type must not fill every thread of every worker."""
        if not console:
            yield
            return
        self._people.add(console)
        try:
            if len(self._people) > protocol.PEOPLE_PER_CORE * (sum(one.cores for one in self._workers) or 1):
                raise BusyError("Too many interactive programs are under way. Try again in 5 s.", 5)
            yield
        finally:
            self._people.discard(console)

    def _carry(
        self, request: ReviewRequest, mode: protocol.Mode, on_result: OnResult, console: Console | None
    ) -> Event:
        packed, losses, since = wire.encode(request).decode(), 0, time.monotonic()
        while True:
            job = _SentJob(self._broker, self._choose_queue(request, mode, since), on_result, console)
            self._inboxes[job.name] = job.inbox
            try:
                with self._sending:  # Celery sets its connections up as it goes, with no lock.
                    job.send(packed, mode)
                return job.follow(lambda: {worker.queue for worker in self._workers if worker.is_busy})
            except (_LostError, *_OUTAGES) as error:
                losses += job.has_started
                since = time.monotonic() if job.has_started else max(since, job.last_waiting)
                if losses >= _MAX_LOSSES or (console and job.has_started):
                    raise SandboxError("The worker that had this program was lost. Try again.") from None
                if time.monotonic() - since > self._patience + BEAT_SECONDS * _SILENT_BEATS:
                    why = self._broker.explain(error) if str(error) else "The workers take no orders."
                    raise UnavailableError(why) from None
            finally:
                del self._inboxes[job.name]
                job.withdraw()
            time.sleep(10 * TICK)

    def _choose_queue(self, request: ReviewRequest, mode: protocol.Mode, since: float) -> str:
        able = self._wait_for_able(request, mode, since)
        return random.choices(able, [worker.cores for worker in able])[0].queue

    def _wait_for_able(self, request: ReviewRequest, mode: protocol.Mode, since: float) -> list[WorkerInfo]:
        """The workers that would take this request."""
        policy, names = request.policy, packages.named_by(request)
        while True:
            stopping.check()
            is_hopeless = False
            try:
                workers = self._present()
                if able := [worker for worker in workers if not _refusal(worker, policy)]:
                    self._was_served.add(policy)
                    return packages.equipped(able, names, to_grade=mode == "assess")
                is_hopeless = policy not in self._was_served
                raise UnavailableError(f"No worker will take this. {_refusal(workers[0], policy)}")
            except UnavailableError as error:
                if is_hopeless or time.monotonic() - since > self._patience:
                    raise
                self._on_wait(str(error))
            time.sleep(10 * TICK)

    def close(self) -> None:
        self._broker.close()


def _refusal(worker: WorkerInfo, policy: Policy) -> str | None:
    if worker.release != protocol.RELEASE:
        return f"{worker.name} has sandtutor {worker.release}, not {protocol.RELEASE}. Make them the same."
    too_much = excess(policy, worker.ceiling)
    return too_much and f"The policy of {worker.name} does not allow {too_much}. Change that there, or here."


class _SentJob:
    """One sending of an request. `last_waiting` is when it was last seen in a queue that moves."""

    def __init__(self, broker: Broker, line: str, on_result: OnResult, console: Console | None) -> None:
        self.name, self.has_started, self.last_waiting = secrets.token_hex(16), False, 0.0
        self.inbox: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._broker, self._queue, self._on_result, self._console = broker, line, on_result, console
        self._asker: str | None = None
        self._silent_beats = 0

    def send(self, request: str, mode: protocol.Mode) -> None:
        self._broker.redis.set(key("wanted", self.name), 1, ex=WANTED_SECONDS)
        given = [self.name, self._broker.name, request, mode]
        self._broker.app.send_task(protocol.TASK, given, queue=self._queue, argsrepr="()", ignore_result=True)

    def follow(self, served_queues: Callable[[], set[str]]) -> Event:
        next_beat = time.monotonic() + BEAT_SECONDS
        while True:
            stopping.check()
            if self._console and self._asker and (data := self._console.poll_input()) is not None:
                self._broker.post(self._asker, self.name, protocol.Typed(data))
                self._asker = None
            with contextlib.suppress(queue.Empty):
                if answer := self._hear(self.inbox.get(timeout=TICK if self._console else 5 * TICK)):
                    return answer
            if time.monotonic() >= next_beat:
                self._check_alive(is_served=self._queue in served_queues())
                next_beat = time.monotonic() + BEAT_SECONDS

    def _hear(self, event: Event) -> Event | None:
        self.has_started, self._silent_beats = True, 0
        match event:
            case protocol.OutputChunk() if self._console:
                self._console.show(event.stream, event.text)
            case protocol.WantsInput():
                self._asker = event.mailbox
            case protocol.Judged():
                self._on_result(event.result)
            case protocol.HandedBack():
                raise _LostError
            case wire.RemoteFailure():
                raise event.error()
            case protocol.Reviewed() | wire.Assessed():
                return event
        return None

    def _check_alive(self, *, is_served: bool) -> None:
        asking = self._broker.redis.pipeline()
        asking.expire(key("wanted", self.name), WANTED_SECONDS)
        asking.exists(key("lease", self.name))
        asking.llen(self._queue)
        is_known, is_leased, waiting = asking.execute()
        self.has_started |= bool(is_leased)
        if may_be_queued := not self.has_started and is_served and waiting:
            self.last_waiting = time.monotonic()
        self._silent_beats = 0 if is_leased or may_be_queued else self._silent_beats + 1
        if not is_known or self._silent_beats >= _SILENT_BEATS:
            raise _LostError

    def withdraw(self) -> None:
        with contextlib.suppress(redis.RedisError):  # Then it expires.
            self._broker.redis.delete(key("wanted", self.name))
