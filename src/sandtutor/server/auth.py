"""Stands before every route, so that no other site can run code here.

A page elsewhere can send requests to loopback, and can point a name of its own at it. The first shows in
`Origin`, and the second in `Host`. Neither can know the token.
"""

import hmac
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sandtutor.server import faults

# Any port, so that an SSH tunnel or a container may map it to another.
_OUR_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
_NEEDS_THE_TOKEN = ("/api/", "/page/")
_FOR_DATA = "default-src 'none'; frame-ancestors 'none'; sandbox"
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_UNLESS_SET = [(b"content-security-policy", _FOR_DATA.encode()), (b"cache-control", b"no-store")]


def is_token(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


class AuthMiddleware:
    """A browser cannot put a header on a WebSocket, so that one's token comes in its first message."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                named = {name for name, _ in message["headers"]}
                defaults = (header for header in _UNLESS_SET if header[0] not in named)
                message["headers"] = [*message["headers"], *_HEADERS, *defaults]
            await send(message)

        refusal = self._refusal(scope)
        if not refusal:
            await self._app(scope, receive, send_with_headers)
            return
        faults.log.warning("refused a request: %s", refusal.type)
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal.response()(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> faults.RefusedError | None:
        headers = Headers(scope=scope)
        hosts = headers.getlist("host")
        if len(hosts) != 1 or not _OUR_HOST.fullmatch(hosts[0]):
            return faults.RefusedError(403, "wrong_host", "Reach this server as 127.0.0.1 or localhost.")
        if any(origin != f"http://{hosts[0]}" for origin in headers.getlist("origin")):
            return faults.RefusedError(403, "wrong_origin", "Pages of other sites may not use this server.")
        if scope["type"] == "http" and scope["path"].startswith(_NEEDS_THE_TOKEN):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not is_token(given.strip(), self._token):
                return faults.no_token()
        return None
