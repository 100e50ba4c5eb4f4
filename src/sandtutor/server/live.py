"""The page's WebSocket. It serves one run, check or new exercise at a time, and closing it stops that.

A run or a check includes the conversation with the model, if there is one. A connection is kept for further
requests, since a new one costs a TLS handshake and several round trips. Each request carries the token.
"""

import asyncio
import contextlib
import functools
import time
from collections.abc import Coroutine, Iterator
from typing import Any

from litestar import WebSocket, websocket
from litestar.types import Scope

from sandtutor.errors import BusyError, UsageError
from sandtutor.execution.async_console import run_with_console
from sandtutor.execution.console import Console
from sandtutor.server import admission, auth, errors, made, messages, shares
from sandtutor.server.accounts import Account
from sandtutor.server.catalog import PLAYGROUND
from sandtutor.server.checks import Check, Reviewed
from sandtutor.server.connection import Connection
from sandtutor.server.requests import decode_json
from sandtutor.server.run_command import job_for
from sandtutor.server.state import App, AppState
from sandtutor.tutor import Review
from sandtutor.tutor.feedback import quotes_all
from sandtutor.tutor.model import Model
from sandtutor.tutor.request import ReviewRequest

_HELLO_TIMEOUT_SECONDS = 10
_KEEP_SECONDS = 75  # Longer than the page keeps a connection: see web/src/server.ts.
_RECHECK_SECONDS = 1
_SAYS_LESS = "sandtutor could not look closely for the cause this time. Try again in a moment to learn more."


@websocket("/live", needs_token=False)  # The token comes in a message. See `_authenticate`.
async def live(app: App, socket: WebSocket[Any, Any, Any]) -> None:
    await socket.accept()
    connection = Connection(socket)
    await connection.serve(_handle(app, connection, socket.scope))


async def _handle(app: AppState, connection: Connection, scope: Scope) -> None:
    """Serve the connection's requests, for as long as they have a valid token."""
    with _reporting_errors(connection):
        if not await _serve_next(app, connection, scope, _HELLO_TIMEOUT_SECONDS):
            if app.accounts.folder:
                await app.wrong_tokens.pace()
            raise auth.no_token(app.accounts)
        # Anything else, such as a line typed too late, closes the connection, and the page opens another.
        while connection.may_be_kept and await _serve_next(app, connection, scope, _KEEP_SECONDS):
            pass


async def _serve_next(app: AppState, connection: Connection, scope: Scope, timeout: float) -> bool:
    """Wait for a request, and serve or refuse it. False if none came in time with a valid token."""
    if not (found := await _authenticate(app, connection, timeout)):
        return False
    account, data = found
    with _reporting_errors(connection):
        async with admission.admitted(app, account, scope, len(data)):
            hello = decode_json(data, messages.Hello)
            await _while_valid(app, hello.token, _answer(app, account, connection, hello.request))
    connection.send(messages.EndEvent())
    return True


@contextlib.contextmanager
def _reporting_errors(connection: Connection) -> Iterator[None]:
    """Send the page any exception as an event."""
    began = time.monotonic()
    try:
        yield
    except Exception as error:
        detail = errors.as_http_error(error).detail
        errors.log.warning("page: %s after %.0f ms", detail.type, 1000 * (time.monotonic() - began))
        connection.send(messages.FailedEvent(detail))


async def _authenticate(
    app: AppState, connection: Connection, timeout: float
) -> tuple[Account, str | bytes] | None:
    """Wait for a request. If it comes in time and has a valid token, return whose it is and the message."""
    with contextlib.suppress(TimeoutError, UsageError):
        async with asyncio.timeout(timeout):
            data = await connection.next_request()
        if account := app.accounts.find(decode_json(data, messages.Credentials).token):
            return account, data
    return None


async def _while_valid(app: AppState, token: str, work: Coroutine[Any, Any, None]) -> None:
    """Await the work, and stop it if the token is revoked meanwhile."""
    working = asyncio.create_task(work)
    try:
        while not (await asyncio.wait([working], timeout=_RECHECK_SECONDS))[0]:
            if not app.accounts.find(token):
                raise auth.no_token(app.accounts)
        working.result()
    finally:
        working.cancel()
        await asyncio.wait([working])


async def _answer(
    app: AppState, account: Account, connection: Connection, request: messages.LiveRequest
) -> None:
    connection.listen()
    match request:
        case messages.RunMessage():
            reviewed = await _run(app, account, connection, request)
            app.activity.ran(account.person, app.catalog.key_of(request.name), reviewed[1])
            await _discuss(app, account, connection, *reviewed)
        case messages.CheckMessage():
            reviewed = await Check(app, account, request, connection.send).run()
            app.activity.explained(account.person, app.catalog.key_of(request.name), reviewed[1])
            await _discuss(app, account, connection, *reviewed)
        case messages.GenerateMessage(topic):
            await made.generate(app, _model(app, connection), topic, connection.send)


async def _run(
    app: AppState, account: Account, connection: Connection, message: messages.RunMessage
) -> Reviewed:
    """Run the program, with its output sent as it is printed and its input typed on the page."""
    exercise = None if message.name == PLAYGROUND.exercise else app.catalog[message.name].exercise

    def work(console: Console) -> Reviewed:
        request = app.run_request(account, job_for(message, exercise), always_trace=True)
        return request, app.reviewer.review(
            request, lambda result: connection.send(messages.ResultEvent(result)), console
        )

    async def read_line() -> str | None:
        connection.send(messages.InputEvent())
        text = (await _next_input(connection)).text
        return None if text is None else f"{text}\n"

    return await run_with_console(
        app.interactive,
        work,
        lambda *output: connection.send(messages.OutputEvent(*output)),
        read_line,
        lambda drawing: connection.send(messages.DrawingEvent(drawing)),
    )


async def _discuss(
    app: AppState, account: Account, connection: Connection, request: ReviewRequest, review: Review
) -> None:
    """Send the feedback. With a model, then answer the learner's turns until the page closes."""
    evidence, feedback, test = review.evidence, review.feedback, review.evidence.test
    has_values = bool(test and quotes_all(feedback.headline, test.failure.expected, test.failure.actual))
    steps = account.replays.keep(request, review)
    connection.send(messages.FeedbackEvent(feedback, test, steps, evidence.code, evidence.entry, has_values))
    if account.share and not review.is_complete and review.result.status != "passed":
        connection.send(messages.WarningEvent(_SAYS_LESS))
    if not app.model:
        return
    conversation = _model(app, connection).discuss(review)

    def answer(turn: messages.LearnerInput) -> None:
        if turn.type == "ask":
            reply = conversation.ask(turn.text or "")
        else:
            reply = conversation.explain() if turn.type == "explain" else conversation.probe()
        connection.send(messages.ReplyEvent.of(reply, account.person))

    while turn := await _next_input(connection):
        try:
            if turn.type != "line":  # A line that was typed just as the program ended is not a question.
                await app.model_requests.run(functools.partial(answer, turn))
        except (UsageError, BusyError) as error:
            connection.send(messages.ReplyEvent(None, str(error)))


def _model(app: AppState, connection: Connection) -> Model:
    """The server's model, set to show the page each request that it is sent."""
    if not app.model:
        raise UsageError("No model is set. Start the server with --model NAME.")
    return app.model.with_prompt_listener(lambda url, body: connection.send(messages.PromptEvent(url, body)))


async def _next_input(connection: Connection) -> messages.LearnerInput:
    data = await connection.receive()
    if share := shares.current.get():
        await share.rates["requests"].pace()
    return decode_json(data, messages.LearnerInput)
