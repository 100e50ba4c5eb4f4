"""Builds the Litestar application from the controllers, and serves the page's own files."""

import functools
import secrets
from pathlib import Path

from litestar import Controller, Litestar, Response, get
from litestar.di import Provide
from litestar.enums import ScopeType
from litestar.params import FromPath
from litestar.response import Redirect
from litestar.types import ASGIApp, ControllerRouterHandler, Receive, Scope, Send

from sandtutor.errors import UsageError
from sandtutor.server import admission, auth, errors
from sandtutor.server.accounts import OneLearner
from sandtutor.server.api import PublicApi
from sandtutor.server.live import live
from sandtutor.server.made import MadeApi
from sandtutor.server.page import PageApi
from sandtutor.server.requests import HttpRequest
from sandtutor.server.state import App, AppState
from sandtutor.server.teacher import TeacherApi

STATIC = Path(__file__).parent / "static"
_MEDIA_TYPES = {"app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml"}
# The nonce is for the one style sheet that the editor writes. A program's pictures come as data: URLs.
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data:; "
    "connect-src 'self' {sockets}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)


def routes(*, is_class: bool) -> list[ControllerRouterHandler]:
    """Every route of a server. A class has no made exercises, since all would see what one asked for."""
    own: list[ControllerRouterHandler] = [TeacherApi, TeacherFiles] if is_class else [MadeApi, follow_link]
    return [PublicApi, PageApi, PageFiles, live, *own]


def make_app(state: AppState) -> ASGIApp:
    """Return the ASGI application, with every route and every check of who may reach it."""
    for name in ("index.html", "teacher.html", "teacher.js", *_MEDIA_TYPES):
        _static_file(name)  # If one is missing, say so at the start.
    folder = state.accounts.folder
    app = Litestar(
        routes(is_class=bool(folder)),
        dependencies={
            "app": Provide(lambda: state, sync_to_thread=False),
            "account": Provide(auth.caller, sync_to_thread=False),
        },
        guards=[auth.token_guard(state.accounts)],
        request_class=HttpRequest,
        request_max_body_size=errors.MAX_BODY_BYTES,
        exception_handlers={Exception: errors.error_response},
        openapi_config=None,  # See `openapi.describe`.
        logging_config=None,  # Litestar's log would quote requests, and so learners' code.
        debug=False,  # Left unset, these two are read from the environment.
        pdb_on_exception=False,
    )

    async def answer_head_as_get(scope: Scope, receive: Receive, send: Send) -> None:
        # Health checks often send HEAD, which Litestar does not derive from GET. uvicorn drops the body.
        if scope["type"] == ScopeType.HTTP and scope["method"] == "HEAD":
            scope = scope.copy()
            scope["method"] = "GET"
        await app(scope, receive, send)

    admitting = admission.within_shares(answer_head_as_get, state) if folder else answer_head_as_get
    return auth.same_origin_only(admitting, folder.address if folder else None)


class PageFiles(Controller):
    """What a browser fetches before it has the token: the page and its files."""

    @get("/", needs_token=False)
    async def index(self, app: App, request: HttpRequest) -> Response[str]:
        return _page("index.html", app, request)

    @get([f"/{name}" for name in _MEDIA_TYPES], needs_token=False)
    async def asset(self, request: HttpRequest) -> Response[bytes]:
        name = request.scope["path"].lstrip("/")
        return Response(_static_file(name), media_type=_MEDIA_TYPES[name])


class TeacherFiles(Controller):
    """The teacher's page and its script. They hold nothing of the class."""

    @get("/teacher", needs_token=False)
    async def teacher_page(self, app: App, request: HttpRequest) -> Response[str]:
        return _page("teacher.html", app, request)

    @get("/teacher.js", needs_token=False)
    async def teacher_script(self) -> Response[bytes]:
        return Response(_static_file("teacher.js"), media_type=_MEDIA_TYPES["app.js"])


@get("/open/{ticket:str}", needs_token=False)
async def follow_link(app: App, request: HttpRequest, ticket: FromPath[str]) -> Redirect:
    """Pass the token to the browser that plain `serve` has started."""
    if isinstance(app.accounts, OneLearner) and app.link.redeem(ticket, request.scope):
        return Redirect(f"/#token={app.accounts.token}", status_code=303)
    return Redirect("/", status_code=303)


def _page(name: str, app: AppState, request: HttpRequest) -> Response[str]:
    nonce, folder = secrets.token_urlsafe(16), app.accounts.folder
    html = _static_file(name).decode().format(nonce=nonce, server="class" if folder else "own")
    origin = folder.address.url if folder else f"http://{request.headers['host']}"
    policy = _CONTENT_POLICY.format(nonce=nonce, sockets=origin.replace("http", "ws", 1))
    return Response(html, media_type="text/html", headers={"Content-Security-Policy": policy})


@functools.cache
def _static_file(name: str) -> bytes:
    try:
        return (STATIC / name).read_bytes()
    except FileNotFoundError:
        raise UsageError("The page has not been built. Install sandtutor again, which builds it.") from None
