"""The web server: the learner's page and the HTTP API, as a Litestar application run by uvicorn.

A request passes the checks in auth.py, and then reaches a route in one of three files: api.py (the public
API), page.py (the page's own routes) or live.py (the page's WebSocket). app.py puts those together, and
state.py holds what they share, and accounts.py what is each person's own.
 This module opens the port, and starts and stops uvicorn.
"""

import asyncio
import contextlib
import errno
import signal
import socket
import ssl
import sys
from collections.abc import Callable, Iterator
from typing import Any

import uvicorn

from sandtutor.errors import UsageError
from sandtutor.server.app import make_app
from sandtutor.server.errors import MAX_BODY_BYTES
from sandtutor.server.state import AppState

PORT = 8642
_GRACE_SECONDS = 3
_BACKLOG = 2048
_MAX_WINDOWS_CONNECTIONS = 500  # Its `select` fails on over 512 sockets, which would end the event loop.


def listen(port: int | None, host: str = "127.0.0.1") -> socket.socket:
    """Open the listening socket, on `port` or else on the first free one from PORT.

    The same port is preferred each time, because a browser stores unsaved edits by port.
    """
    *others, last = [*range(PORT, PORT + 10), 0] if port is None else [port]
    for one in others:
        with contextlib.suppress(UsageError):
            return listen(one, host)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, last), family=family, backlog=_BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            raise UsageError(
                f"{host} is not an address of this machine. Choose another with --host."
            ) from None
        why = "is in use" if error.errno == errno.EADDRINUSE else "cannot be used"
        raise UsageError(f"Port {last} {why}. Choose another with --port.") from None
    # Connections inherit this. asyncio would set it only on a socket that was made with IPPROTO_TCP.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if sys.platform == "win32":
        return _CappedListener(listener)
    return listener


class _CappedListener(socket.socket):
    """A listening socket that closes each new connection while too many are open."""

    def __init__(self, listener: socket.socket) -> None:
        super().__init__(listener.family, listener.type, listener.proto, listener.detach())
        self._open: list[socket.socket] = []

    def accept(self) -> tuple[socket.socket, Any]:
        try:
            connection, address = super().accept()
        except OSError as error:
            # The client has gone. asyncio ignores that only if it is a ConnectionAbortedError.
            if error.errno in (errno.ECONNRESET, errno.ENOTCONN):
                raise ConnectionAbortedError from None
            raise
        self._open = [one for one in self._open if one.fileno() >= 0]
        if len(self._open) >= _MAX_WINDOWS_CONNECTIONS:
            connection.close()
            raise ConnectionAbortedError
        self._open.append(connection)
        return connection, address


async def serve(
    state: AppState,
    listener: socket.socket,
    on_ready: Callable[[], object],
    tls: ssl.SSLContext | None = None,
) -> None:
    """Serve until a signal stops it. Runs under way get a few seconds, and are then killed with a 503."""
    config = uvicorn.Config(
        make_app(state),
        lifespan="off",
        log_config=None,
        log_level="critical",  # Its messages quote requests, and so learners' code.
        access_log=False,
        server_header=False,
        proxy_headers=False,
        backlog=_BACKLOG,
        ws="websockets-sansio",
        ws_max_size=MAX_BODY_BYTES,
        ws_per_message_deflate=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS + 2,
    )
    config.load()
    config.ssl = tls
    async with state:
        await _UvicornServer(config, state, on_ready).serve([listener])


class _UvicornServer(uvicorn.Server):
    """uvicorn's server, changed to report when it is ready and to kill running programs when it stops."""

    def __init__(self, config: uvicorn.Config, state: AppState, on_ready: Callable[[], object]) -> None:
        super().__init__(config)
        self._state, self._on_ready = state, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        draining = asyncio.create_task(super().shutdown(sockets))
        await asyncio.wait([draining], timeout=_GRACE_SECONDS)
        await self._state.stop_work()
        await draining

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Stop on a signal. uvicorn's version raises it again afterwards, before the sandbox is closed."""
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # As under nohup.
                signal.signal(number, self.handle_exit)
        yield
