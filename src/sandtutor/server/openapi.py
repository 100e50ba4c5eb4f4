"""The OpenAPI document. Litestar makes it from the routes' types, and this adds what Litestar leaves out."""

import functools
from typing import Any

import msgspec
from litestar import Controller, Litestar
from litestar.di import Provide
from litestar.openapi import OpenAPIConfig, ResponseSpec
from litestar.openapi.spec import Components, SecurityScheme

from sandtutor.server.errors import MAX_BODY_BYTES, ErrorResponse
from sandtutor.server.requests import HttpRequest

_MEANINGS = {
    400: "The request is not valid.",
    401: "The token is missing or wrong.",
    403: "The Host or Origin header is not this server's.",
    404: "There is no such exercise.",
    409: "The exercise has a mistake in it.",
    413: f"The body is over {MAX_BODY_BYTES >> 20} MB.",
    429: "The queue is full.",
    503: "There is no working sandbox, or the server is stopping.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


def error_responses(*statuses: int) -> dict[int, ResponseSpec]:
    """Describe the errors that a route can give, for its `responses`. Any route can give 401 and 403."""
    return {
        status: ResponseSpec(ErrorResponse, generate_examples=False, description=_MEANINGS[status])
        for status in sorted({401, 403, *statuses})
    }


@functools.cache
def describe(*controllers: type[Controller]) -> dict[str, Any]:
    """Return the OpenAPI document for these controllers' routes.

    They get an application of their own, which is never served. With an OpenAPIConfig, the real one would
    also serve Litestar's documentation pages, which load scripts from a CDN.
    """
    config = OpenAPIConfig(
        title="sandtutor",
        version="1",
        description="Runs and tests learners' Python.",
        components=Components(security_schemes={"token": SecurityScheme(type="http", scheme="bearer")}),
        security=[{"token": []}],
        use_handler_docstrings=True,
        operation_id_creator=lambda route, *_: route.handler_name,
    )
    unused = {name: Provide(lambda: None, sync_to_thread=False) for name in ("app", "account")}
    app = Litestar(
        controllers,
        openapi_config=config,
        dependencies=unused,
        request_class=HttpRequest,
        logging_config=None,
    )
    document: dict[str, Any] = msgspec.to_builtins(
        app.openapi_schema.to_schema()
    )  # Some defaults are Structs.
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        operation["summary"] = operation.pop("description", "").partition("\n")[0]
        if operation.get("security") == [{}]:  # OpenAPI's way to say that no token is needed.
            del operation["responses"]["401"]
        if "429" in operation["responses"]:
            operation["responses"]["429"]["headers"] = _RETRY_AFTER
        if "requestBody" in operation:  # Each body's type forbids unknown keys, which Litestar does not say.
            reference = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"]
            document["components"]["schemas"][reference.rpartition("/")[2]]["additionalProperties"] = False
    return document
