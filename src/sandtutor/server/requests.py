"""What we add to Litestar's handling of an HTTP request: reading the body, noticing a hang-up, the log."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any, TypeVar

import msgspec
from litestar import Request
from litestar.exceptions import InternalServerException
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from sandtutor.errors import UsageError
from sandtutor.server.errors import HttpError, log

_T = TypeVar("_T")


class HttpRequest(Request[Any, Any, Any]):
    """Litestar's Request, changed so that an unreadable body is the client's error and never a 500."""

    async def body(self) -> bytes:
        try:
            body = await super().body()
        except InternalServerException:  # Litestar's name for a client that hangs up part-way.
            raise _client_gone() from None
        if not body:
            raise UsageError("The body is empty, and this route takes JSON.")
        return body.removeprefix(b"\xef\xbb\xbf")  # Windows tools add a byte order mark.

    async def json(self) -> Any:
        return decode_json(await self.body(), object)  # Litestar then validates it against the route's type.

    async def while_connected(self, work: Awaitable[_T]) -> _T:
        """Await `work`, and cancel it if the client hangs up first."""
        # The body has been read, so the only message that can still come is the disconnect.
        working, gone = asyncio.ensure_future(work), asyncio.ensure_future(self.receive())
        try:
            await asyncio.wait([working, gone], return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise _client_gone()
            return working.result()
        finally:
            working.cancel()
            gone.cancel()


def _client_gone() -> HttpError:
    return HttpError(499, "client_gone", "The client hung up.")  # Only the log sees it. The code is nginx's.


def decode_json(data: bytes | str, expected: type[_T]) -> _T:
    """Decode a body or a WebSocket message as the `expected` type, or raise a UsageError that says why."""
    try:
        return msgspec.json.decode(data, type=expected)
    except msgspec.DecodeError as error:
        what = (
            "does not fit this route" if isinstance(error, msgspec.ValidationError) else "is not valid JSON"
        )
        raise UsageError(f"The body {what}: {error}.") from None
    except (UnicodeError, RecursionError):
        raise UsageError("The body must be JSON in UTF-8, and not deeply nested.") from None


def log_request(app: ASGIApp) -> ASGIApp:
    """Middleware that logs the route, status and time of a request, and nothing that the client wrote."""

    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()

        async def log_and_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = f"{scope.get('method')} {scope['path_template']}"
                log.info("%s %d %.0f ms", route, message["status"], 1000 * (time.monotonic() - began))
            await send(message)

        await app(scope, receive, log_and_send)

    return logged
