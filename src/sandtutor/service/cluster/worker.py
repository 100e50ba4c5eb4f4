"""Takes orders from Celery, and carries them out in this machine's sandbox."""

import contextlib
import logging
import queue
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import msgspec
import redis
from celery.worker import state

from sandtutor.execution import stopping
from sandtutor.sandbox.cell import Stream
from sandtutor.service import UnavailableError, wire
from sandtutor.service.cluster import controllers, packages, protocol
from sandtutor.service.cluster.broker import Broker, key
from sandtutor.service.cluster.protocol import LEASE_SECONDS, Envelope, Event, WorkerInfo
from sandtutor.service.local import LocalReviewer
from sandtutor.tutor.request import ReviewRequest

log = logging.getLogger("sandtutor.worker")


class Worker:
    """Its log never holds code, a test or a password."""

    def __init__(self, url: str, local: LocalReviewer) -> None:
        self._broker, self._local = Broker(url), local
        self._jobs: dict[str, _ClaimedJob] = {}
        self._is_stopping = self._took_an_order = False
        local.open()
        isolation, missing = local.sandbox()
        self.notice = WorkerInfo(
            socket.gethostname(),
            protocol.RELEASE,
            local.cores,
            local.ceiling,
            isolation,
            dict(missing),
            packages.offered(local.runner.backend),
            environment=local.environment,
        )

    def serve(self, on_ready: Callable[[str], object]) -> None:
        """Until `stop`. Redis must be there at the start, and may come and go after that."""
        broker = self._broker
        if problem := broker.ping():
            raise UnavailableError(problem)

        def carry_out(job: str, mailbox: str, order: str, mode: protocol.Mode) -> None:
            self._carry_out(_ClaimedJob(broker, job, mailbox), order, mode)

        def begin(_consumer: object) -> None:
            broker.listen(self._deliver, self._beat)
            on_ready(broker.place)

        controller = controllers.create(
            broker,
            carry_out,
            hostname=f"{broker.name}@{self.notice.name}",
            queues=[self.notice.queue],
            concurrency=2 * protocol.PEOPLE_PER_CORE * self._local.cores,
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
                broker.withdraw()

    def stop(self) -> None:
        """For a signal handler. The jobs under way go back to their senders."""
        self._is_stopping, state.should_stop = True, 0
        for job in list(self._jobs.values()):
            job.stop.set()

    def _carry_out(self, job: "_ClaimedJob", order: str, mode: protocol.Mode) -> None:
        self._took_an_order = True
        with contextlib.suppress(redis.RedisError), job:  # Its sender sees no lease, and sends it again.
            if not job.claim():
                return
            began, self._jobs[job.name] = time.monotonic(), job
            try:
                if self._is_stopping:
                    job.stop.set()
                answer = stopping.until(job.stop, lambda: self._answer(job, order, mode))
            except stopping.StoppedError:
                answer = protocol.HandedBack()
            except Exception as error:
                answer = wire.RemoteFailure.of(error)
            finally:
                del self._jobs[job.name]
            job.post(answer)
            what = answer.whose if isinstance(answer, wire.RemoteFailure) else None
            log.info("%s %.0f ms", _ENDINGS[what or type(answer)], 1000 * (time.monotonic() - began))

    def _answer(self, job: "_ClaimedJob", packed: str, mode: protocol.Mode) -> Event:
        try:
            order: ReviewRequest = wire.decode(packed, ReviewRequest)
        except msgspec.DecodeError:
            return wire.RemoteFailure(
                "ours", "A worker could not read the order. Install the same release on all."
            )
        if mode == "assess":
            return wire.Assessed(self._local.assess(order))
        console = job if mode == "interactive" else None
        return protocol.Reviewed(
            self._local.review(order, lambda result: job.post(protocol.Judged(result)), console)
        )

    def _deliver(self, letter: Envelope) -> None:
        if isinstance(letter.event, protocol.Typed) and (job := self._jobs.get(letter.job)):
            job.typed.put(letter.event.data)

    def _beat(self) -> None:
        is_busy, self._took_an_order = self._took_an_order or bool(self._jobs), False
        if not self._is_stopping:
            now = msgspec.structs.replace(self.notice, is_busy=is_busy, environment=self._local.environment)
            self._broker.announce(now)
        jobs, asking = list(self._jobs.values()), self._broker.redis.pipeline()
        for job in jobs:
            asking.exists(key("wanted", job.name))
            asking.expire(key("lease", job.name), LEASE_SECONDS)
        for job, is_wanted in zip(jobs, asking.execute()[::2], strict=True):
            if not is_wanted:
                job.stop.set()


_ENDINGS: dict[object, str] = {
    wire.Assessed: "graded",
    protocol.Reviewed: "reviewed",
    protocol.HandedBack: "stopped",
    "exercise": "refused for its exercise",
    "caller": "refused",
    "ours": "failed",
}


class _ClaimedJob:
    """The program's console too. Its mail goes out in order, on a thread, so no limit waits for Redis."""

    is_person = has_input = True
    merges_output = False

    def __init__(self, broker: Broker, name: str, mailbox: str) -> None:
        self.name, self.stop = name, threading.Event()
        self.typed: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._broker, self._mailbox = broker, mailbox
        self._poster = ThreadPoolExecutor(1, thread_name_prefix="sandtutor")
        self._has_asked = self._is_cut_off = False

    def claim(self) -> bool:
        """Celery delivers an order again if it was not acknowledged in time, even one that is under way."""
        asking = self._broker.redis.pipeline()
        asking.exists(key("wanted", self.name))
        asking.set(key("lease", self.name), 1, nx=True, ex=LEASE_SECONDS)
        return all(asking.execute())

    def post(self, event: Event) -> None:
        self._poster.submit(self._post, event)

    def _post(self, event: Event) -> None:
        try:
            if not self._is_cut_off:
                self._broker.post(self._mailbox, self.name, event)
        except redis.RedisError:
            self._is_cut_off = True
            self.stop.set()

    def show(self, stream: Stream, text: str) -> None:
        if text:
            self.post(protocol.OutputChunk(stream, text))

    def poll_input(self) -> bytes | None:
        if not self._has_asked:
            self.post(protocol.WantsInput(self._broker.name))
        self._has_asked = self.typed.empty()
        return None if self._has_asked else self.typed.get()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self._poster.shutdown()  # Celery acknowledges the order only after this.
