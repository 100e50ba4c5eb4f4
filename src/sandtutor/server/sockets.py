"""Bounds the connections of a class's server, and what they can send before they show a valid link.

A connection is spare unless it is serving someone's request. Spare ones are closed to make room, so
connections that never authenticate cannot keep a learner out. Use all of this on the event loop only.
"""

import contextlib
import socket
import sys
from collections.abc import Iterator
from typing import Any

from sandtutor.server import limits
from sandtutor.server.errors import MAX_BODY_BYTES

_MAX_BYTES_PER_REQUEST = 2 * MAX_BODY_BYTES  # The HTTP parser has no limit on a header's size.


class Sockets:
    """The open connections. `scale` shrinks the limits, if the system allows few open files."""

    def __init__(self, scale: float = 1) -> None:
        self._max_open, self._max_spare = limits.CONNECTIONS * scale, limits.SPARE_CONNECTIONS * scale
        self._open: set[_Connection] = set()
        self._by_peer: dict[tuple[Any, ...], _Connection] = {}
        self._spare: dict[_Connection, None] = {}  # Oldest first.
        self._spare_bytes = 0

    def watch(self, listener: socket.socket) -> socket.socket:
        """Return a listening socket to use in place of `listener`."""
        return _Listener(listener, self)

    @contextlib.contextmanager
    def in_use(self, peer: tuple[Any, ...] | None) -> Iterator[None]:
        """Keep the connection from this address open during the block."""
        connection = self._by_peer.get(peer or ())
        if connection:
            self._take_from_spares(connection)
        try:
            yield
        finally:
            if connection in self._open and connection and not connection.is_dropped:
                self._add_spare(connection)

    def add(self, accepted: socket.socket, peer: tuple[Any, ...]) -> socket.socket:
        """Take over a new connection. If there is no room for it, close it and raise."""
        if len(self._open) >= self._max_open:
            accepted.close()
            raise ConnectionAbortedError  # asyncio goes on listening after this one.
        connection = self._by_peer[peer] = _Connection(accepted, peer, self)
        self._open.add(connection)
        self._add_spare(connection)
        return connection

    def remove(self, connection: "_Connection") -> None:
        self._take_from_spares(connection)
        self._open.discard(connection)
        if self._by_peer.get(connection.peer) is connection:
            del self._by_peer[connection.peer]

    def count(self, connection: "_Connection", size: int) -> None:
        """Note that a connection has received so many bytes."""
        connection.received += size
        self._spare_bytes += size * (connection in self._spare)
        if connection.received > _MAX_BYTES_PER_REQUEST:
            self._drop(connection)
        elif self._spare_bytes > limits.SPARE_BYTES:
            self._drop(max(self._spare, key=lambda one: one.received))

    def _add_spare(self, connection: "_Connection") -> None:
        self._take_from_spares(connection)
        self._spare[connection] = None
        if len(self._spare) > self._max_spare:
            self._drop(next(iter(self._spare)))

    def _take_from_spares(self, connection: "_Connection") -> None:
        if connection in self._spare:
            del self._spare[connection]
            self._spare_bytes -= connection.received
        connection.received = 0

    def _drop(self, connection: "_Connection") -> None:
        """End a connection. The event loop then finds it at its end, and closes it."""
        self._take_from_spares(connection)
        connection.is_dropped = True
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


class _Connection(socket.socket):
    """An accepted socket that reports what it receives, and its closing."""

    def __init__(self, accepted: socket.socket, peer: tuple[Any, ...], sockets: Sockets) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        self.peer, self._sockets = peer, sockets
        self.received = 0  # Since a request with a valid link last began or ended.
        self.is_dropped = False

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        data = b"" if self.is_dropped else super().recv(size, flags)
        self._sockets.count(self, len(data))
        return data

    def recv_into(self, buffer: Any, nbytes: int = 0, flags: int = 0) -> int:
        size = 0 if self.is_dropped else super().recv_into(buffer, nbytes, flags)
        self._sockets.count(self, size)
        return size

    def close(self) -> None:
        self._sockets.remove(self)
        super().close()


class _Listener(socket.socket):
    def __init__(self, listener: socket.socket, sockets: Sockets) -> None:
        listener.setblocking(False)
        super().__init__(listener.family, listener.type, listener.proto, socket.dup(listener.fileno()))
        self._listener, self._sockets = listener, sockets

    def accept(self) -> tuple[socket.socket, Any]:
        accepted, address = self._listener.accept()
        return self._sockets.add(accepted, address[:2]), address

    def close(self) -> None:
        self._listener.close()
        super().close()


def allow_open_files() -> float:
    """Raise this process's limit on open files. Return the part of `limits.OPEN_FILES` that it now has."""
    if sys.platform == "win32":
        return 500 / limits.CONNECTIONS  # Its `select` fails on over 512 sockets.
    import resource

    soft, hard = (
        limits.OPEN_FILES if one == resource.RLIM_INFINITY else min(one, limits.OPEN_FILES)
        for one in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    if soft < hard:
        with contextlib.suppress(ValueError, OSError):  # macOS has a lower maximum than it reports.
            resource.setrlimit(resource.RLIMIT_NOFILE, (hard, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
            soft = hard
    return soft / limits.OPEN_FILES
