"""A route is a typed function. This reads its body, calls it, and writes its answer."""

import asyncio
import functools
import time
import typing
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypeVar

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from sandtutor.errors import UsageError
from sandtutor.server import faults
from sandtutor.server.state import AppState

MAX_BODY = 4 << 20
_T = TypeVar("_T")


class Route:
    """`handler` takes the site, the path's parameters by name, and a `body` if it has one.

    One that `runs_code` is logged, and is stopped if its client hangs up.
    """

    def __init__(
        self,
        method: Literal["GET", "POST", "PUT"],
        path: str,
        handler: Callable[..., Awaitable[object]],
        *,
        runs_code: bool = False,
    ) -> None:
        self.method, self.path, self.handler, self.runs_code = method, path, handler, runs_code
        types = typing.get_type_hints(handler)
        self.takes, self.gives = types.get("body"), types["return"]

    async def answer(self, site: AppState, request: Request) -> Response:
        began, given = time.monotonic(), dict(request.path_params)
        try:
            if self.takes:
                given["body"] = decode(await _body(request), self.takes)
            work = functools.partial(self.handler, site, **given)
            data = await (_while_connected(request, work) if self.runs_code else work())
            response = Response(msgspec.json.encode(data), media_type="application/json")
        except ClientDisconnect:
            response = Response(status_code=499)
        except Exception as error:
            response = faults.explain(error).response()
        if self.runs_code:
            milliseconds = 1000 * (time.monotonic() - began)
            faults.log.info("%s %s %d %.0f ms", self.method, self.path, response.status_code, milliseconds)
        return response


def decode(data: bytes | str, kind: Any) -> Any:
    try:
        return msgspec.json.decode(
            data.removeprefix(b"\xef\xbb\xbf") if isinstance(data, bytes) else data, type=kind
        )
    except msgspec.DecodeError as error:
        what = (
            "does not fit this route" if isinstance(error, msgspec.ValidationError) else "is not valid JSON"
        )
        raise UsageError(f"The body {what}: {error}.") from None
    except (UnicodeError, RecursionError):
        raise UsageError("The body must be JSON in UTF-8, and not deeply nested.") from None


async def _body(request: Request) -> bytes:
    too_large = faults.RefusedError(413, "too_large", f"A request may be {MAX_BODY >> 20} MB at most.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise too_large
    return bytes(body)


async def _while_connected(request: Request, work: Callable[[], Awaitable[_T]]) -> _T:
    # The body has been read, so all that can come now is word that the client has gone.
    doing, gone = asyncio.ensure_future(work()), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([doing, gone], return_when=asyncio.FIRST_COMPLETED)
        if not doing.done():
            raise ClientDisconnect
        return doing.result()
    finally:
        doing.cancel()
        gone.cancel()
