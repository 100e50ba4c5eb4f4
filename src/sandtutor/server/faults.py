"""How each thing that can go wrong is answered, and the log, which never holds what a learner sent."""

import logging
import traceback
from collections.abc import Mapping

import msgspec
from starlette.responses import Response

from sandtutor.errors import BusyError, ExerciseError, SandboxError, UsageError
from sandtutor.progress import StorageError
from sandtutor.result import Record
from sandtutor.server.catalog import NotFoundError

log = logging.getLogger("sandtutor.server")
_BROKEN = "This exercise has a mistake in it, and your code is not to blame. `exercise verify` shows it."


class Problem(Record, frozen=True):
    type: str
    message: str


class Fault(Record, frozen=True):
    """The answer to a request that could not be served."""

    error: Problem


class RefusedError(Exception):
    def __init__(
        self, status: int, kind: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.type, self.headers = status, kind, headers
        self.fault = Fault(Problem(kind, message))

    def response(self) -> Response:
        return Response(msgspec.json.encode(self.fault), self.status, self.headers, "application/json")


def no_token() -> RefusedError:
    message = "This needs the server's token. Open the link that `sandtutor serve` printed."
    return RefusedError(401, "no_token", message, {"WWW-Authenticate": "Bearer"})


def explain(error: Exception) -> RefusedError:
    message = str(error).encode(errors="replace").decode()
    match error:
        case RefusedError():
            return error
        case BusyError():
            return RefusedError(429, "busy", message, {"Retry-After": str(error.retry_after)})
        case NotFoundError():
            return RefusedError(404, "not_found", message)
        case ExerciseError():  # Its own message may quote a hidden test.
            return RefusedError(409, "broken_exercise", _BROKEN)
        case StorageError():
            log.error("%s", message)
            return RefusedError(507, "not_saved", message)
        case UsageError():
            return RefusedError(400, "bad_request", message)
        case SandboxError():
            return RefusedError(503, "no_sandbox", message)
    # An exception's message can hold anything that it met. Its frames are ours.
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return RefusedError(500, "our_fault", "sandtutor failed, and your code is not to blame. Try again.")
