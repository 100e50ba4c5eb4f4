"""Passes the token to the browser that `serve` starts, without putting it on a command line.

Other users of a machine can read command lines. So the browser gets a link that works once, and on Linux only
for a connection that this user made. A private file that redirects, as Jupyter has, cannot be opened by a
browser in a snap or a flatpak, or by Windows' browser from WSL.
"""

import contextlib
import os
import platform
import secrets
import socket
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sandtutor.server.accounts import is_token
from sandtutor.server.errors import log

_VALID_SECONDS = 300
_ESTABLISHED = "01"  # The state of an open connection in /proc/net/tcp.

_Address = tuple[str, int]


class OneTimeLink:
    """A secret `path` that redirects to the page with its token, once. Later it leads to the bare page."""

    def __init__(self) -> None:
        self._ticket = secrets.token_urlsafe(24)
        self._valid_until = time.monotonic() + _VALID_SECONDS
        self.path = f"/open/{self._ticket}"

    def redeem(self, ticket: str, scope: Mapping[str, Any]) -> bool:
        """Whether the request with this ticket and ASGI scope may have the token. It is True once at most."""
        if is_token(ticket, self._ticket) and time.monotonic() < self._valid_until:
            if _may_be_this_user(scope["client"], scope["server"]):
                self._valid_until = 0
                return True
            log.warning("refused the browser's link to another user")
        return False


def _may_be_this_user(client: _Address, server: _Address) -> bool:
    """Whether this user or root made the connection.

    Only Linux needs the check: Windows hides other users' command lines, and macOS opens links without one.
    """
    if sys.platform != "linux":
        return True
    if owners := _owners(client, server):
        return owners <= {os.getuid(), 0}
    return "microsoft" in platform.release().lower()  # In WSL, the browser's socket is Windows' own.


def _owners(client: _Address, server: _Address) -> set[int]:
    """The user ids that Linux lists for the client's end of a connection."""
    owners = set()
    for table, prefix in (("tcp", b""), ("tcp6", bytes(10) + b"\xff\xff")):
        wanted = [*(_as_listed(prefix, address) for address in (client, server)), _ESTABLISHED]
        with contextlib.suppress(OSError), Path("/proc/net", table).open(encoding="ascii") as rows:
            owners |= {int(row[7]) for row in map(str.split, rows) if row[1:4] == wanted}
    return owners


def _as_listed(prefix: bytes, address: _Address) -> str:
    """Write an address as /proc/net/tcp does. The `prefix` maps it into IPv6, for /proc/net/tcp6."""
    words = memoryview(prefix + socket.inet_aton(address[0])).cast("I")
    return "".join(f"{word:08X}" for word in words) + f":{address[1]:04X}"
