"""Hands the token to the browser that `serve` starts, without putting it on a command line.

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
from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from sandtutor.server import faults
from sandtutor.server.auth import is_token

ROUTE = "/open/{ticket}"
_VALID_SECONDS = 300
_ESTABLISHED = "01"

_Address = tuple[str, int]


class OneTimeLink:
    """`path` redirects to the page with its token, once. After that it leads to the page without it."""

    def __init__(self, token: str) -> None:
        self._token, self._ticket = token, secrets.token_urlsafe(24)
        self._valid_until = time.monotonic() + _VALID_SECONDS
        self.path = ROUTE.format(ticket=self._ticket)

    async def answer(self, request: Request) -> Response:
        if is_token(request.path_params["ticket"], self._ticket) and time.monotonic() < self._valid_until:
            if _may_be_this_user(request.scope["client"], request.scope["server"]):
                self._valid_until = 0
                return RedirectResponse(f"/#token={self._token}", 303)
            faults.log.warning("refused the browser's link to another user")
        return RedirectResponse("/", 303)


def _may_be_this_user(client: _Address, server: _Address) -> bool:
    """Windows shows no other user's command line, and macOS opens a link without one."""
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
    words = memoryview(prefix + socket.inet_aton(address[0])).cast("I")
    return "".join(f"{word:08X}" for word in words) + f":{address[1]:04X}"
