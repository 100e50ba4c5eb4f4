"""Runs assessments in a child process, so that `grade` can use more cores than one interpreter can.

Each request and each answer is one line of JSON. worker_process_main.py is the child's side.
"""

import contextlib
import subprocess
import sys
from concurrent import futures

from sandtutor import processes
from sandtutor.errors import SandboxError
from sandtutor.execution import stopping
from sandtutor.sandbox import BackendName
from sandtutor.service import wire
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.request import ReviewRequest


class WorkerProcess:
    """One child process, for one thread at a time. It starts on first use, and again if it was killed."""

    def __init__(self, backend: BackendName) -> None:
        self._command = [sys.executable, "-P", "-m", "sandtutor.service.worker_process_main", backend]
        self.process: subprocess.Popen[bytes] | None = None
        # Pipes block, so another thread waits on them while the caller's checks for a stop.
        self._pipe_thread = futures.ThreadPoolExecutor(1, thread_name_prefix="sandtutor")

    def assess(self, request: ReviewRequest) -> Assessment:
        self.process = self.process or subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **processes.APART
        )
        exchange = self._pipe_thread.submit(_exchange, self.process, wire.encode(request))
        try:
            while not futures.wait([exchange], timeout=0.1).done:
                stopping.check()
            if not (line := exchange.result()).endswith(b"\n"):
                raise SandboxError("One of the processes that grade was killed.")
        except BaseException:
            self.close()
            raise
        answer: wire.Assessed | wire.RemoteFailure = wire.decode(line, wire.Assessed | wire.RemoteFailure)
        if isinstance(answer, wire.RemoteFailure):
            raise answer.error()
        return answer.assessment

    def close(self) -> None:
        process, self.process = self.process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()  # Its cells die with it.


def _exchange(process: "subprocess.Popen[bytes]", request: bytes) -> bytes:
    """Write one line and read one. The line is incomplete if the process has died."""
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(request + b"\n")
        process.stdin.flush()
        return process.stdout.readline()
    except (OSError, ValueError):
        return b""
