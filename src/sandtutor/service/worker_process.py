"""Another process that assesses for this one, a request to a line. It ends when its input does."""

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
    """For one thread at a time. It starts on first use, and again after it was lost."""

    def __init__(self, backend: BackendName) -> None:
        self._command = [sys.executable, "-P", "-m", "sandtutor.service.worker_process_main", backend]
        self.process: subprocess.Popen[bytes] | None = None
        self._talker = futures.ThreadPoolExecutor(1, thread_name_prefix="sandtutor")

    def assess(self, request: ReviewRequest) -> Assessment:
        self.process = self.process or subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **processes.APART
        )
        asking = self._talker.submit(_ask, self.process, wire.encode(request))
        try:
            while not futures.wait([asking], timeout=0.1).done:
                stopping.check()
            if not (line := asking.result()).endswith(b"\n"):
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
                process.kill()  # Its cells go with it.


def _ask(process: "subprocess.Popen[bytes]", request: bytes) -> bytes:
    assert process.stdin
    assert process.stdout
    try:
        process.stdin.write(request + b"\n")
        process.stdin.flush()
        return process.stdout.readline()
    except (OSError, ValueError):
        return b""
