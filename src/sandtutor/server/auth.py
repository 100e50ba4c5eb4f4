"""Keeps other sites and other users out, with three checks: `Host`, `Origin` and the token.

Another site's page can send requests to 127.0.0.1, which shows in `Origin`. It can also point its own name at
that address (DNS rebinding), which shows in `Host`. Neither it nor another user of the machine has the token.
"""

import hmac
import re
from typing import Any

import msgspec
from litestar.connection import ASGIConnection
from litestar.datastructures import Headers
from litestar.enums import ScopeType
from litestar.handlers import BaseRouteHandler
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Guard, Message, Receive, Scope, Send

from sandtutor.server.errors import ErrorResponse, HttpError, log

# Any port, so that an SSH tunnel or a container may map it to another.
_OUR_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
# Added to every response that does not set them itself. Only the page sets one: its own content policy.
_SECURITY_HEADERS = {
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"no-referrer",
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'; sandbox",
    b"cache-control": b"no-store",
}


def is_token(given: str, token: str) -> bool:
    """Compare in constant time, so that timing does not give the token away."""
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


def no_token() -> HttpError:
    """The error for a token that is missing or wrong."""
    message = "This needs the server's token. Open the link that sandtutor printed when it started."
    return HttpError(401, "no_token", message, {"WWW-Authenticate": "Bearer"})


def token_guard(token: str) -> Guard:
    """Make the Litestar guard that requires the token on every route, unless it has `needs_token=False`."""

    async def guard(connection: ASGIConnection[Any, Any, Any, Any], route: BaseRouteHandler) -> None:
        if route.opt.get("needs_token", True):
            scheme, _, given = connection.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not is_token(given.strip(), token):
                log.warning("refused a request: no_token")
                raise no_token()

    return guard


def same_origin_only(app: ASGIApp) -> ASGIApp:
    """Middleware that refuses another `Host` or `Origin`, and adds the security headers to every response.

    It wraps the whole application, because Litestar runs its own middleware only after a route has matched.
    """

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                defaults = (header for header in _SECURITY_HEADERS.items() if header[0] not in own)
                message["headers"] = [*message["headers"], *defaults]
            await send(message)

        error = _check_host_and_origin(Headers.from_scope(scope))
        if not error:
            await app(scope, receive, send_with_headers)
            return
        log.warning("refused a request: %s", error.detail.type)
        if scope["type"] == ScopeType.WEBSOCKET:
            await send({"type": "websocket.close", "code": 1008, "reason": ""})  # The client gets a 403.
        else:
            body = msgspec.json.encode(ErrorResponse(error.detail))
            await ASGIResponse(body=body, status_code=error.status)(scope, receive, send_with_headers)

    return checked


def _check_host_and_origin(headers: Headers) -> HttpError | None:
    hosts = headers.getall("host", [])
    if len(hosts) != 1 or not _OUR_HOST.fullmatch(hosts[0]):
        return HttpError(403, "wrong_host", "Reach this server as 127.0.0.1 or localhost.")
    if any(origin != f"http://{hosts[0]}" for origin in headers.getall("origin", [])):
        return HttpError(403, "wrong_origin", "Pages of other sites may not use this server.")
    return None
