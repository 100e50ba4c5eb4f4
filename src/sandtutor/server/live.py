"""The page's WebSocket. One connection is one run, check or new exercise, and to close it is to stop that.

The page sends an order, then typed lines or things to say to the model. It gets `{type, ...}` events.
"""

import asyncio
import contextlib
import time
from typing import Any

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from sandtutor.errors import UsageError
from sandtutor.server import auth, faults, messages
from sandtutor.server.routing import decode
from sandtutor.server.state import AppState

_TOKEN_SECONDS = 10
_MAX_UNREAD = 100


class _Hello(msgspec.Struct):
    token: str
    order: msgspec.Raw


class Connection:
    """What an order's work holds of its connection. `tell` may be called from any thread."""

    def __init__(self) -> None:
        self.said: asyncio.Queue[messages.Said] = asyncio.Queue(_MAX_UNREAD)
        self.unsent: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()

    def tell(self, kind: str, **fields: object) -> None:
        self._loop.call_soon_threadsafe(self.unsent.put_nowait, {"type": kind, **fields})

    async def hear(self) -> messages.Said:
        return await self.said.get()

    def end(self) -> None:
        self._loop.call_soon(self.unsent.put_nowait, None)


async def connect(site: AppState, token: str, socket: WebSocket) -> None:
    await socket.accept()
    line, first = Connection(), asyncio.get_running_loop().create_future()
    working = asyncio.create_task(_work(site, token, first, line))
    ends = [asyncio.create_task(one) for one in (_listen(socket, first, line), _send(socket, line))]
    try:
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in (working, *ends):
            task.cancel()
        await asyncio.gather(working, *ends, return_exceptions=True)
    with contextlib.suppress(RuntimeError, WebSocketDisconnect):  # The page may have closed it first.
        await socket.close()


async def _work(site: AppState, token: str, first: "asyncio.Future[str | bytes]", line: Connection) -> None:
    began = time.monotonic()
    try:
        hello = None
        with contextlib.suppress(TimeoutError, UsageError):
            hello = decode(await asyncio.wait_for(first, _TOKEN_SECONDS), _Hello)
        if not hello or not auth.is_token(hello.token, token):
            raise faults.no_token()
        await decode(bytes(hello.order), messages.Order).carry_out(site, line)
    except Exception as error:
        refusal = faults.explain(error)
        faults.log.warning("page: %s after %.0f ms", refusal.type, 1000 * (time.monotonic() - began))
        line.tell("fault", error=refusal.fault.error)
    line.end()


async def _listen(socket: WebSocket, first: "asyncio.Future[str | bytes]", line: Connection) -> None:
    """It ends, and so ends everything, on a message that our page would never send."""
    while (message := await socket.receive())["type"] == "websocket.receive":
        data = message.get("text") or message.get("bytes") or ""
        if first.done():
            line.said.put_nowait(decode(data, messages.Said))
        else:
            first.set_result(data)


async def _send(socket: WebSocket, line: Connection) -> None:
    """All that has gathered goes as one list, so that a flood of prints makes few messages."""
    while True:
        events = [await line.unsent.get()]
        while not line.unsent.empty():
            events.append(line.unsent.get_nowait())
        await socket.send_text(msgspec.json.encode([event for event in events if event]).decode())
        if None in events:
            return
