"""Turns each exception into an HTTP status and an error body. The table in docs/api.md lists them."""

import logging
import traceback
from collections.abc import Mapping

from litestar import Response, exceptions

from sandtutor.errors import BusyError, ExerciseError, SandboxError, UsageError
from sandtutor.progress import StorageError
from sandtutor.result import Record
from sandtutor.server.catalog import NotFoundError

MAX_BODY_BYTES = 4 << 20
log = logging.getLogger("sandtutor.server")  # Never give it anything that a learner sent.
_BROKEN = "This exercise has a mistake in it, and your code is not to blame. `exercise verify` shows it."


class ErrorDetail(Record, frozen=True):
    """What went wrong: `type` is for programs, and `message` for people."""

    type: str
    message: str


class ErrorResponse(Record, frozen=True):
    """The body of the response to a request that could not be served."""

    error: ErrorDetail


class HttpError(Exception):
    """An error with the status, body and headers that the client should get."""

    def __init__(
        self, status: int, kind: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.headers, self.detail = status, headers, ErrorDetail(kind, message)


def error_response(_request: object, error: Exception) -> Response[ErrorResponse]:
    """The application's handler for every exception."""
    known = as_http_error(error)
    return Response(ErrorResponse(known.detail), status_code=known.status, headers=known.headers)


def as_http_error(error: Exception) -> HttpError:
    """Decide what the client is told about an exception. One that we do not expect is logged, as a bug."""
    message = str(error).encode(errors="replace").decode()
    match error:
        case HttpError():
            return error
        case exceptions.NotFoundException() | exceptions.MethodNotAllowedException():
            message = "There is no such route. /openapi.json lists them."
            return HttpError(error.status_code, "no_route", message, error.headers)
        case exceptions.http_exceptions.RequestEntityTooLarge():
            return HttpError(413, "too_large", f"A request may be {MAX_BODY_BYTES >> 20} MB at most.")
        case exceptions.ValidationException(extra=[{"key": key, "message": why}, *_]):
            place = "" if key == "data" else f" - at `$.{key}`"  # `data` is the whole body.
            return HttpError(400, "bad_request", f"The request does not fit this route: {why}{place}.")
        case BusyError():
            return HttpError(429, "busy", message, {"Retry-After": str(error.retry_after)})
        case NotFoundError():
            return HttpError(404, "not_found", message)
        case ExerciseError():  # Its own message may quote a hidden test.
            return HttpError(409, "broken_exercise", _BROKEN)
        case StorageError():
            log.error("%s", message)
            return HttpError(507, "not_saved", message)
        case UsageError():
            return HttpError(400, "bad_request", message)
        case SandboxError():
            return HttpError(503, "no_sandbox", message)
    # The message could quote a learner's code, so only the type and the traceback are logged.
    log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return HttpError(500, "our_fault", "sandtutor failed, and your code is not to blame. Try again.")
