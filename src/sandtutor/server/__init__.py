"""The learner's page and the HTTP API.

request -> gate (Host, Origin, token) -> api or page (HTTP), live (WebSocket) -> site
"""

import asyncio
import contextlib
import errno
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from typing import Any

import uvicorn

from sandtutor.errors import UsageError
from sandtutor.server.app import make_app
from sandtutor.server.opening import OneTimeLink
from sandtutor.server.routing import MAX_BODY
from sandtutor.server.state import AppState

PORT = 8642
_GRACE_SECONDS = 3
_BACKLOG = 2048
_MAX_ON_WINDOWS = 500  # Its `select` fails on more than 512 sockets, which would end the event loop.


def listen(port: int | None, host: str = "127.0.0.1") -> socket.socket:
    """With no port asked for, the first that is free. A browser keeps its unsaved edits by port."""
    *others, last = [*range(PORT, PORT + 10), 0] if port is None else [port]
    for one in others:
        with contextlib.suppress(UsageError):
            return listen(one, host)
    try:
        listener = socket.create_server((host, last), backlog=_BACKLOG)
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise UsageError(f"Port {last} {why}. Choose another with --port.") from None
    # Connections inherit this. asyncio would set it only on a socket that was made with IPPROTO_TCP.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "win32":
        return _Capped(listener)
    return listener


class _Capped(socket.socket):
    """Hangs up on connections past the most."""

    def __init__(self, listener: socket.socket) -> None:
        super().__init__(listener.family, listener.type, listener.proto, listener.detach())
        self._open: list[socket.socket] = []

    def accept(self) -> tuple[socket.socket, Any]:
        try:
            connection, address = super().accept()
        except OSError as error:
            # The client has gone. asyncio passes over that in silence only by this name.
            if error.errno in (errno.ECONNRESET, errno.ENOTCONN):
                raise ConnectionAbortedError from None
            raise
        self._open = [one for one in self._open if one.fileno() >= 0]
        if len(self._open) >= _MAX_ON_WINDOWS:
            connection.close()
            raise ConnectionAbortedError
        self._open.append(connection)
        return connection, address


async def serve(
    site: AppState,
    listener: socket.socket,
    token: str,
    link: OneTimeLink | None,
    on_ready: Callable[[], object],
) -> None:
    """Until SIGINT or SIGTERM. Runs under way get a moment to end, and are then killed and answered."""
    config = uvicorn.Config(
        make_app(site, token, link),
        lifespan="off",
        log_config=None,
        log_level="critical",  # Its messages quote requests, and so learners' code.
        access_log=False,
        server_header=False,
        proxy_headers=False,
        backlog=_BACKLOG,
        ws="websockets-sansio",
        ws_max_size=MAX_BODY,
        ws_per_message_deflate=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS + 2,
    )
    async with site:
        await _Server(config, site, on_ready).serve([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, site: AppState, on_ready: Callable[[], object]) -> None:
        super().__init__(config)
        self._site, self._on_ready = site, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        draining = asyncio.create_task(super().shutdown(sockets))
        await asyncio.wait([draining], timeout=_GRACE_SECONDS)
        await self._site.stop_work()
        await draining

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own raises the signal again afterwards, before the sandbox has been closed."""
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # As under nohup.
                signal.signal(number, self.handle_exit)
        yield
