"""Lets a request into a class's server, within its person's share, before any route has a cost for it."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

import msgspec
from litestar.datastructures import Headers
from litestar.enums import ScopeType
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp, Message, Receive, ReceiveMessage, Scope, Send

from sandtutor.errors import SandtutorError
from sandtutor.server import auth, errors, limits, shares
from sandtutor.server.accounts import Account
from sandtutor.server.shares import OverShareError, TokenBucket
from sandtutor.server.state import AppState

_TOO_MANY_OPEN = "Too many requests with your link are under way. Close some tabs, and try again."


@contextlib.asynccontextmanager
async def admitted(app: AppState, account: Account, scope: Scope, size: int = 0) -> AsyncIterator[None]:
    """Serve a request of `size` bytes as part of the account's share, or raise OverShareError."""
    if not (share := account.share):
        yield
        return
    try:
        if share.open_requests >= limits.OPEN_REQUESTS:
            raise OverShareError(_TOO_MANY_OPEN)
        share.count("requests")
    except OverShareError:
        await share.refusals.pace()
        raise
    share.rates["requests"].charge(size / limits.BYTES_PER_REQUEST)
    share.open_requests += 1
    shares.current.set(share)
    try:
        with app.sockets.in_use(scope["client"]):
            yield
    finally:
        share.open_requests -= 1


def within_shares(inner: ASGIApp, app: AppState) -> ASGIApp:
    """Middleware that admits each HTTP request. A WebSocket is admitted in live.py, by each `Hello`."""

    async def admit(scope: Scope, receive: Receive, send: Send) -> None:
        shares.current.set(None)  # A proxy's connection can bring the context of another person's request.
        if scope["type"] == ScopeType.WEBSOCKET:
            return await inner(scope, receive, send)
        try:
            account = auth.account_of(headers := Headers.from_scope(scope), app.accounts)
            if not account or not account.share:
                await (app.wrong_tokens if "authorization" in headers else app.no_tokens).pace()
                return await inner(scope, receive, send)
            receive = _while_valid(app, headers, receive)
            scope["user"] = account
            async with admitted(app, account, scope):
                return await inner(scope, *_metered(account.share.rates["requests"], receive, send))
        except SandtutorError as refusal:  # `inner` answers for its own errors.
            error = errors.as_http_error(refusal)
            body = msgspec.json.encode(errors.ErrorResponse(error.detail))
            response = ASGIResponse(body=body, status_code=error.status, headers=dict(error.headers or {}))
            return await response(scope, receive, send)

    return admit


def _while_valid(app: AppState, headers: Headers, receive: Receive) -> Receive:
    """Refuse a body that takes too long to arrive, or whose link has been stopped by the time it has."""
    deadline: float | None = asyncio.get_running_loop().time() + limits.BODY_SECONDS

    async def checked_receive() -> ReceiveMessage:
        nonlocal deadline
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise errors.HttpError(408, "bad_request", "The request took too long to arrive.") from None
        if message["type"] == "http.request" and not message["more_body"]:
            deadline = None
            if not auth.account_of(headers, app.accounts):
                raise auth.no_token(app.accounts)
        return message

    return checked_receive


def _metered(requests: TokenBucket, receive: Receive, send: Send) -> tuple[Receive, Send]:
    """Count the bytes of a request and of its response as further requests."""

    async def metered_receive() -> ReceiveMessage:
        message = await receive()
        if message["type"] == "http.request":
            requests.charge(len(message["body"]) / limits.BYTES_PER_REQUEST)
        return message

    async def metered_send(message: Message) -> None:
        if message["type"] == "http.response.body":
            requests.charge(len(message["body"]) / limits.BYTES_PER_REQUEST)
        await send(message)

    return metered_receive, metered_send


class LogLimit(logging.Filter):
    """Leaves out the lines that pass `limits.LOG_LINES`. The next line of that level says how many."""

    def __init__(self) -> None:
        super().__init__()
        self._rates: dict[int, TokenBucket] = {}
        self._left_out: dict[int, int] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        level = record.levelno
        if self._rates.setdefault(level, TokenBucket(limits.LOG_LINES)).take():
            self._left_out[level] = self._left_out.get(level, 0) + 1
            return False
        if count := self._left_out.pop(level, 0):
            record.msg, record.args = f"{record.getMessage()} (and {count:,} more, not logged)", ()
        return True
