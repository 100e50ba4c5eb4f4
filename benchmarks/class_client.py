"""A learner's browser for class_load.py. It shares the cores with the server, so it writes raw HTTP."""

import asyncio
import json
import re
import ssl
import struct
from collections.abc import AsyncIterator
from typing import NamedTuple

BROKEN = (OSError, asyncio.IncompleteReadError)


class Site(NamedTuple):
    """Where the class is served on loopback. With TLS, `cafile` holds the certificate to trust."""

    port: int
    cafile: str | None = None


class Browser:
    """One person's connections: one that is kept for HTTP, and a new WebSocket for each run or check."""

    def __init__(self, site: Site, token: str, tls: ssl.SSLContext | None) -> None:
        self._port, self._token, self._tls = site.port, token, tls
        self._http: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    def close(self) -> None:
        if self._http:
            self._http[1].close()
        self._http = None

    async def _connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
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
        reader, writer = await self._connect()
        try:
            writer.write(
                f"GET /live HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\nUpgrade: websocket\r\n"
                "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
            )
            if b" 101 " not in await reader.readuntil(b"\r\n\r\n"):
                raise ConnectionRefusedError
            writer.write(_frame(_TEXT, json.dumps({"token": self._token, "request": request}).encode()))
            typed = iter(lines)
            while (received := await _read_frame(reader))[0] != _CLOSE:
                if received[0] == _PING:
                    writer.write(_frame(_PONG, received[1]))
                    continue
                for event in json.loads(received[1]):
                    if event["type"] == "input":
                        line = {"type": "line", "text": next(typed, None)}
                        writer.write(_frame(_TEXT, json.dumps(line).encode()))
                    yield event
        finally:
            writer.close()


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
