"""Puts the routes together, with the page's own files."""

import functools
import secrets
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.types import ASGIApp

from sandtutor.errors import UsageError
from sandtutor.server import api, faults, live, openapi, opening, page
from sandtutor.server.auth import AuthMiddleware
from sandtutor.server.state import AppState

STATIC = Path(__file__).parent / "static"
_ASSETS = {"app.js": "text/javascript", "app.css": "text/css", "icon.svg": "image/svg+xml"}
# The editor writes one style sheet of its own, which takes the nonce. Pictures come as data.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data:; "
    "connect-src 'self' ws://{host}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)


def make_app(site: AppState, token: str, link: opening.OneTimeLink | None = None) -> ASGIApp:
    routes: list[BaseRoute] = [
        Route(one.path, functools.partial(one.answer, site), methods=[one.method])
        for one in (*api.ROUTES, *page.ROUTES)
    ]
    routes += [
        _fixed("/openapi.json", msgspec.json.encode(openapi.describe(api.ROUTES)), "application/json"),
        *(_fixed(f"/{name}", _built(name), kind) for name, kind in _ASSETS.items()),
        Route("/", functools.partial(_index, _built("index.html").decode())),
        WebSocketRoute("/live", functools.partial(live.connect, site, token)),
    ]
    routes += [Route(opening.ROUTE, link.answer)] if link else []
    app = Starlette(routes=routes, exception_handlers={HTTPException: _no_route})
    app.router.redirect_slashes = False
    return AuthMiddleware(app, token)


def _built(name: str) -> bytes:
    try:
        return (STATIC / name).read_bytes()
    except FileNotFoundError:
        raise UsageError("The page has not been built. Install sandtutor again, which builds it.") from None


def _fixed(path: str, content: bytes, media_type: str) -> Route:
    async def answer(_: Request) -> Response:
        return Response(content, media_type=media_type)

    return Route(path, answer)


async def _index(html: str, request: Request) -> Response:
    nonce = secrets.token_urlsafe(16)
    policy = _POLICY.format(nonce=nonce, host=request.headers["host"])
    return HTMLResponse(html.replace("{nonce}", nonce), headers={"Content-Security-Policy": policy})


async def _no_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = "There is no such route. /openapi.json lists them."
    return faults.RefusedError(error.status_code, "no_route", message, error.headers).response()
