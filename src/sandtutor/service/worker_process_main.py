"""The main program of a WorkerProcess: reads commands from stdin, and handles each task on a thread."""

import contextlib
import logging
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from sandtutor.errors import SandboxError
from sandtutor.execution import stopping
from sandtutor.policy import Policy
from sandtutor.sandbox.names import BackendName
from sandtutor.service import wire
from sandtutor.service.local import SLOTS_PER_CORE, LocalReviewer
from sandtutor.service.tasks import Event, RunningTask
from sandtutor.service.worker_process import Command, Start, Stop, Typed

_MAX_THREADS = 10_000  # The parent bounds the number of tasks.
_writing = threading.Lock()


class _Task(RunningTask):
    def __init__(self, number: int) -> None:
        super().__init__()
        self._number = number

    def report(self, event: Event) -> None:
        line = b"%d %s\n" % (self._number, wire.encode(event))
        with _writing:  # The parent reads all the time, so this does not hold a program's limits up.
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()


def serve(local: LocalReviewer) -> None:
    """Handle commands until the parent closes stdin."""
    tasks: dict[int, _Task] = {}
    threads = ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="sandtutor")

    def handle(number: int, start: Start) -> None:
        task = tasks[number]
        try:
            task.report(stopping.until(task.stop, lambda: task.answer(local, start.request, start.mode)))
        except Exception as error:
            task.report(wire.RemoteFailure.of(error))
        finally:
            del tasks[number]

    def open_sandbox() -> None:
        with contextlib.suppress(SandboxError):  # Each request meets it again.
            local.open()

    threads.submit(open_sandbox)
    for line in sys.stdin.buffer:
        if not line.endswith(b"\n"):
            return
        head, _, encoded = line.partition(b" ")
        number, task = int(head), tasks.get(int(head))
        match command := wire.decode(encoded, Command):
            case Start():
                tasks[number] = _Task(number)
                threads.submit(handle, number, command)
            case Typed() if task:
                task.input.put(command.data)
            case Stop() if task:
                task.stop.set()


if __name__ == "__main__":
    try:
        serve(
            LocalReviewer(wire.decode(sys.argv[2], Policy), cast(BackendName, sys.argv[1]), 1, SLOTS_PER_CORE)
        )
    except Exception as error:
        logging.getLogger("sandtutor").error(
            "A worker process failed: %s", wire.RemoteFailure.of(error).message
        )
    finally:
        os._exit(0)  # Even in the middle of a check.
