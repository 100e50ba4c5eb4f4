"""Passes messages between a WebSocket and its coroutine, and stops either when the other ends."""

import asyncio
import contextlib
import threading
from collections.abc import Coroutine
from typing import Any

import msgspec
from litestar import WebSocket
from litestar.exceptions import WebSocketDisconnect

from sandtutor.server.batches import condensed
from sandtutor.server.messages import EndEvent, LiveEvent

_MAX_UNREAD = 100
_MAX_KEPT_CHARACTERS = 20_000
_MAX_SEND_SECONDS = 60
# After each message the page gets time to draw it: more for a long one.
_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.02, 0.25
_CHARACTERS_PER_SECOND = 40_000


class Connection:
    """One WebSocket of the page, with a queue in each direction.

    `may_be_kept` is false after a large message, which the WebSocket's parser would hold while it is idle.
    """

    def __init__(self, socket: WebSocket[Any, Any, Any]) -> None:
        self._socket, self._loop = socket, asyncio.get_running_loop()
        self._loop_thread = threading.current_thread()
        self._unread: asyncio.Queue[str | bytes] = asyncio.Queue(_MAX_UNREAD)
        self._unsent: asyncio.Queue[LiveEvent | None] = asyncio.Queue()  # None follows the last event.
        self._is_listening = asyncio.Event()
        self.may_be_kept = True

    def send(self, event: LiveEvent) -> None:
        """Queue an event for the page. Any thread may call this, and it never waits."""
        if threading.current_thread() is self._loop_thread:
            self._unsent.put_nowait(event)  # If this were deferred, a result could overtake the last output.
        else:
            self._loop.call_soon_threadsafe(self._unsent.put_nowait, event)

    async def next_request(self) -> str | bytes:
        """Receive one message. Until `listen`, nothing more is read, not even that the page has closed."""
        self.listen()  # The reader is still held if the last request was refused.
        self._is_listening.clear()
        return await self.receive()

    def listen(self) -> None:
        """Read on past the message that began the request."""
        self._is_listening.set()

    async def receive(self) -> str | bytes:
        return await self._unread.get()

    async def serve(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work`, send the last of its events, and close. If the page closes first, cancel `work`."""
        working, *pumps = tasks = [asyncio.create_task(one) for one in (work, self._read(), self._write())]
        working.add_done_callback(lambda _: self._unsent.put_nowait(None))
        try:
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        with contextlib.suppress(RuntimeError, OSError, WebSocketDisconnect):  # The page may have closed it.
            await self._socket.close()

    async def _read(self) -> None:
        """Queue the page's messages until it closes. If they fill the queue, the connection ends too."""
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            data = message.get("text") or message.get("bytes") or ""
            self.may_be_kept &= len(data) <= _MAX_KEPT_CHARACTERS
            self._unread.put_nowait(data)
            await self._is_listening.wait()

    async def _write(self) -> None:
        """Send all waiting events as one list, then pause, so that a flood of prints makes few messages."""
        events: list[LiveEvent | None] = []
        while None not in events:
            events = [await self._unsent.get()]
            while not self._unsent.empty():
                events.append(self._unsent.get_nowait())
            if batch := [event for event in events if event]:
                text = msgspec.json.encode(condensed(batch)).decode()
                async with asyncio.timeout(_MAX_SEND_SECONDS):  # Or events would pile up without end.
                    await self._socket.send_text(text)
                if not isinstance(batch[-1], EndEvent):  # The next request need not wait for this one.
                    pause = _MIN_PAUSE_SECONDS + len(text) / _CHARACTERS_PER_SECOND
                    await asyncio.sleep(min(pause, _MAX_PAUSE_SECONDS))
