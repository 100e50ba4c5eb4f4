"""Handles requests in a child process, so that more cores can be used than one interpreter can keep busy.

Each message is one line: a task's number, a space, and JSON. worker_process_main.py is the child's side.
"""

import contextlib
import itertools
import queue
import subprocess
import sys
import threading

from msgspec import Struct

from sandtutor import processes
from sandtutor.errors import SandboxError
from sandtutor.execution import stopping
from sandtutor.policy import Policy
from sandtutor.sandbox.names import BackendName
from sandtutor.service import wire
from sandtutor.service.tasks import Answer, Event, Mode, Recipient
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.request import ReviewRequest

_STOP_SECONDS = 10
_NOTHING = wire.encode(None)
_KILLED = wire.encode(wire.RemoteFailure("ours", "The process that had this program was killed. Try again."))


class Start(Struct, tag=True):
    mode: Mode
    request: ReviewRequest


class Typed(Struct, tag=True):
    data: bytes


class Stop(Struct, tag=True):
    """End the task. Its answer, which is then a failure, says that its cells are gone."""


Command = Start | Typed | Stop


class WorkerProcess:
    """One child process, which threads may share. It starts on first use, and again if it was killed."""

    def __init__(self, ceiling: Policy, backend: BackendName) -> None:
        main = "sandtutor.service.worker_process_main"
        self._command = [sys.executable, "-P", "-m", main, backend, wire.encode(ceiling).decode()]
        self._lock = threading.Lock()
        self._child: _Child | None = None

    @property
    def process(self) -> "subprocess.Popen[bytes] | None":
        return self._child.process if self._child else None

    def start(self) -> "_Child":
        with self._lock:
            if not self._child or self._child.has_ended:
                self._child = _Child(self._command)
            return self._child

    def assess(self, request: ReviewRequest) -> Assessment:
        answer = self.handle(request, "assess", Recipient())
        assert isinstance(answer, wire.Assessed)
        return answer.assessment

    def handle(self, request: ReviewRequest, mode: Mode, recipient: Recipient) -> Answer:
        """Send a request, and pass its events to `recipient` until the answer comes."""
        child = self.start()
        number, inbox = child.add_task()
        event: Event | None = None
        try:
            child.send(number, Start(mode, request))
            with stopping.waking(lambda: inbox.put(_NOTHING)):
                while True:
                    stopping.check()
                    recipient.pass_input(lambda _, data: child.send(number, Typed(data)))
                    with contextlib.suppress(queue.Empty):
                        event = wire.decode(inbox.get(timeout=recipient.poll_seconds(1)), Event | None)
                        if event and (answer := recipient.receive(event)):
                            return answer
        finally:
            with contextlib.suppress(queue.Empty):
                if not isinstance(event, Answer):
                    child.send(number, Stop())
                while not isinstance(event, Answer):
                    event = wire.decode(inbox.get(timeout=_STOP_SECONDS), Event | None)
            del child.inboxes[number]

    def close(self) -> None:
        with self._lock:
            child, self._child = self._child, None
        if child:
            child.kill()


class _Child:
    """A running process, with a thread that sorts its lines into the tasks' inboxes."""

    def __init__(self, command: list[str]) -> None:
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **processes.APART
            )
        except OSError as error:
            raise SandboxError(f"A worker process could not be started: {error.strerror}.") from None
        self.inboxes: dict[int, queue.SimpleQueue[bytes]] = {}
        self.has_ended = False
        self._numbers, self._writing = itertools.count(), threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def add_task(self) -> tuple[int, queue.SimpleQueue[bytes]]:
        number = next(self._numbers)
        inbox = self.inboxes[number] = queue.SimpleQueue()
        if self.has_ended:
            inbox.put(_KILLED)
        return number, inbox

    def send(self, number: int, command: Command) -> None:
        assert self.process.stdin
        line = b"%d %s\n" % (number, wire.encode(command))
        with self._writing, contextlib.suppress(OSError, ValueError):  # The reader reports that it has died.
            self.process.stdin.write(line)
            self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        with contextlib.suppress(OSError), self.process:
            try:
                for line in self.process.stdout:
                    number, _, event = line.partition(b" ")
                    if line.endswith(b"\n") and (inbox := self.inboxes.get(int(number))):
                        inbox.put(event)
            finally:
                self.has_ended = True
                self.process.kill()
                for inbox in list(self.inboxes.values()):
                    inbox.put(_KILLED)

    def kill(self) -> None:
        self.process.kill()  # Its cells die with it.
        self._reader.join()
