"""The main program of a WorkerProcess: reads requests from stdin, and writes assessments to stdout."""

import os
import queue
import sys
import threading
from typing import cast

from sandtutor.sandbox import BackendName
from sandtutor.service import wire
from sandtutor.service.local import LocalReviewer
from sandtutor.tutor.request import ReviewRequest


def serve(backend: BackendName, lines: queue.SimpleQueue[bytes]) -> None:
    """Answer each request, for ever."""
    local: LocalReviewer | None = None
    while True:
        request = wire.decode(lines.get(), ReviewRequest)
        try:
            local = local or LocalReviewer(request.policy, backend, cores=1)
            local.ceiling = request.policy  # The parent has already checked it against the real ceiling.
            answer = wire.encode(wire.Assessed(local.assess(request)))
        except Exception as error:
            answer = wire.encode(wire.RemoteFailure.of(error))
        sys.stdout.buffer.write(answer + b"\n")
        sys.stdout.buffer.flush()


def read_requests(lines: queue.SimpleQueue[bytes]) -> None:
    """Queue the lines of stdin, and exit as soon as the parent closes it, even in the middle of a check."""
    for line in sys.stdin.buffer:
        lines.put(line)
    os._exit(0)


if __name__ == "__main__":
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=read_requests, args=[requests], daemon=True).start()
    try:
        serve(cast(BackendName, sys.argv[1]), requests)
    finally:
        os._exit(1)
