"""A learner's browser for class_load.py. It shares the cores with the server, so it writes raw HTTP."""

import asyncio
import json
import re
import ssl
import struct
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

BROKEN = (OSError, asyncio.IncompleteReadError)
KEEP_SECONDS = 60  # As in web/src/server.ts.
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Site(NamedTuple):
    """Where the class is served on loopback. With TLS, `cafile` holds the certificate to trust."""

    port: int
    cafile: str | None = None


class Browser:
    """One person's connections: one for HTTP, and a WebSocket. It keeps them as the page does."""

    def __init__(self, site: Site, token: str, tls: ssl.SSLContext | None) -> None:
        self._port, self._token, self._tls = site.port, token, tls
        self._http: Streams | None = None
        self._kept: WebSocket | None = None

    def close_websocket(self) -> None:
        if self._kept:
            self._kept.close()
        self._kept = None

    def close(self) -> None:
        if self._http:
            self._http[1].close()
        self._http = None

    async def _connect(self) -> Streams:
        return await asyncio.open_connection("127.0.0.1", self._port, ssl=self._tls)

    async def request(self, method: str, path: str, data: object = None) -> tuple[int, object]:
        body = b"" if data is None else json.dumps(data).encode()
        head = f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n"
        head += f"Authorization: Bearer {self._token}\r\nContent-Length: {len(body)}\r\n\r\n"
        if self._http and self._http[0].at_eof():
            self.close()
        reader, writer = self._http = self._http or await self._connect()
        try:
            writer.write(head.encode() + body)
            answer = (await reader.readuntil(b"\r\n\r\n")).lower()
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", answer)[1]))
        except BaseException:
            self.close()
            raise
        if b"connection: close" in answer:
            self.close()
        return int(answer.split()[1]), json.loads(body) if b"application/json" in answer else None

    async def events(self, request: dict, lines: tuple[str, ...] = ()) -> AsyncIterator[dict]:
        """Send a run or a check, and yield its events. The program is given `lines`, and then no more."""
        if self._kept and not self._kept.is_fresh():
            self.close_websocket()
        kept, self._kept = self._kept, None
        socket = kept or WebSocket(await self._connect(), self._port)
        typed, has_ended = iter(lines), False
        try:
            await socket.send({"token": self._token, "request": request})
            while not has_ended and (batch := await socket.receive()):
                for event in batch:
                    if event["type"] == "input":
                        await socket.send({"type": "line", "text": next(typed, None)})
                    has_ended = event["type"] == "end"
                    yield event
        finally:
            if has_ended and not self._kept:
                self._kept = socket
            else:
                socket.close()


class WebSocket:
    """A connection to /live. Like a browser, it answers pings even while nobody uses it."""

    def __init__(self, streams: Streams, port: int) -> None:
        self._reader, self._writer = streams
        self._writer.write(
            f"GET /live HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\n"
            "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        self._received: asyncio.Queue[list[dict] | Exception | None] = asyncio.Queue()
        self._is_upgraded, self._used_at = asyncio.Event(), time.monotonic()
        self._reading = asyncio.create_task(self._read())

    def is_fresh(self) -> bool:
        return not self._reading.done() and time.monotonic() - self._used_at < KEEP_SECONDS

    def close(self) -> None:
        self._reading.cancel()
        self._writer.close()

    async def send(self, message: dict) -> None:
        await self._is_upgraded.wait()
        self._writer.write(_frame(_TEXT, json.dumps(message).encode()))

    async def receive(self) -> list[dict] | None:
        """The next list of events, or None if the server has closed the connection."""
        received, self._used_at = await self._received.get(), time.monotonic()
        if isinstance(received, Exception):
            raise received
        return received

    async def _read(self) -> None:
        try:
            if b" 101 " not in await self._reader.readuntil(b"\r\n\r\n"):
                raise ConnectionRefusedError
            self._is_upgraded.set()
            while (frame := await _read_frame(self._reader))[0] != _CLOSE:
                if frame[0] == _PING:
                    self._writer.write(_frame(_PONG, frame[1]))
                else:
                    self._received.put_nowait(json.loads(frame[1]))
            self._received.put_nowait(None)
        except BROKEN as error:
            self._received.put_nowait(error)
        finally:
            self._is_upgraded.set()


_TEXT, _CLOSE, _PING, _PONG = 1, 8, 9, 10


def _frame(kind: int, data: bytes) -> bytes:
    """A client's frame. Its mask is all zeros, which leaves the data as it is."""
    size = bytes([128 + len(data)]) if len(data) < 126 else struct.pack("!BH", 128 + 126, len(data))
    return bytes([128 + kind]) + size + bytes(4) + data


async def _read_frame(reader: asyncio.StreamReader) -> tuple[int, bytes]:
    first, size = await reader.readexactly(2)
    if size >= 126:
        size = int.from_bytes(await reader.readexactly(2 if size == 126 else 8))
    return first & 15, await reader.readexactly(size)
