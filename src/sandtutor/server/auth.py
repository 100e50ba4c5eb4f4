"""Keeps other sites and other users out, with three checks: `Host`, `Origin` and the token.

Another site's page can send requests to 127.0.0.1, which shows in `Origin`. It can also point its own name at
that address (DNS rebinding), which shows in `Host`. Neither it nor another user of the machine has the token.
In a class, each person's link has a token of its own.
"""

import re
from typing import Any

import msgspec
from litestar.connection import ASGIConnection
from litestar.datastructures import Headers
from litestar.enums import ScopeType
from litestar.handlers import BaseRouteHandler
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Guard, Message, Receive, Scope, Send

from sandtutor.class_folder.address import ClassAddress
from sandtutor.server.accounts import Account, Accounts
from sandtutor.server.errors import ErrorResponse, HttpError, log
from sandtutor.server.state import App

TEACHER_ROUTES = "/teacher/"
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


def no_token(accounts: Accounts) -> HttpError:
    """The error for a token that is missing or wrong."""
    message = "This needs the server's token. Open the link that sandtutor printed when it started."
    if accounts.folder:
        message = "This needs your own link. If it no longer works, ask your teacher for a new one."
    return HttpError(401, "no_token", message, {"WWW-Authenticate": "Bearer"})


def token_guard(accounts: Accounts) -> Guard:
    """Make the Litestar guard that requires a token on every route, unless it has `needs_token=False`.

    A route under TEACHER_ROUTES requires the teacher's. The guard sets the account that `caller` gives.
    """

    async def guard(connection: ASGIConnection[Any, Any, Any, Any], route: BaseRouteHandler) -> None:
        if not route.opt.get("needs_token", True):
            return
        # In a class, admission.py has found it already.
        if not (account := connection.scope.get("user") or account_of(connection.headers, accounts)):
            log.warning("refused a request: no_token")
            raise no_token(accounts)
        if connection.scope["path_template"].startswith(TEACHER_ROUTES) and not account.is_teacher:
            raise HttpError(403, "not_teacher", "This needs the teacher's link.")
        connection.scope["user"] = account

    return guard


def account_of(headers: Headers, accounts: Accounts) -> Account | None:
    """The account whose token is in a request's headers, if any."""
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return accounts.find(given.strip()) if scheme.lower() == "bearer" else None


def caller(scope: Scope, app: App) -> Account:
    """The account whose token a request came with.

    It asks for `app` only to come after it. Litestar starts a task for each of two independent dependencies.
    """
    account: Account = scope["user"]
    return account


def same_origin_only(app: ASGIApp, address: ClassAddress | None) -> ASGIApp:
    """Middleware that refuses another `Host` or `Origin`, and adds the security headers to every response.

    A class's server answers only to its `address`, and any other only to this machine's own names.
    It wraps the whole application, because Litestar runs its own middleware only after a route has matched.
    """

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                defaults = (header for header in _SECURITY_HEADERS.items() if header[0] not in own)
                message["headers"] = [*message["headers"], *defaults]
            await send(message)

        headers = Headers.from_scope(scope)
        error = _check_for_class(headers, address) if address else _check_for_one_learner(headers)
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


def _check_for_one_learner(headers: Headers) -> HttpError | None:
    hosts = headers.getall("host", [])
    if len(hosts) != 1 or not _OUR_HOST.fullmatch(hosts[0]):
        return HttpError(403, "wrong_host", "Reach this server as 127.0.0.1 or localhost.")
    return _check_origin(headers, f"http://{hosts[0]}")


def _check_for_class(headers: Headers, address: ClassAddress) -> HttpError | None:
    hosts = headers.getall("host", [])
    if len(hosts) != 1 or hosts[0].lower() not in address.hosts:
        return HttpError(403, "wrong_host", "Reach this server by the address in your link.")
    # A proxy that also passes plain HTTP on would have the page send its token unencrypted.
    if address.scheme == "https" and {"http", "ws"} & set(headers.getall("x-forwarded-proto", [])):
        return HttpError(403, "wrong_host", "Reach this server with https.")
    return _check_origin(headers, address.url)


def _check_origin(headers: Headers, own: str) -> HttpError | None:
    if any(origin != own for origin in headers.getall("origin", [])):
        return HttpError(403, "wrong_origin", "Pages of other sites may not use this server.")
    return None
