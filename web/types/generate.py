"""Writes schema.ts, the page's TypeScript types, from the server's own. `python3 start.py lint` runs this.

The file is not committed, so it cannot go stale. Only the type check needs it, not the bundle.
"""

import json
import subprocess
from pathlib import Path
from typing import Union

from deno import find_deno_bin
from litestar import Controller, get

from sandtutor.server.made import MadeApi
from sandtutor.server.messages import Hello, LearnerInput, LiveEvent
from sandtutor.server.openapi import describe
from sandtutor.server.page import PageApi
from sandtutor.server.teacher import TeacherApi

HERE = Path(__file__).resolve().parent
AnyEvent = Union[*LiveEvent.__subclasses__()]


class WebSocketMessages(Controller):
    """OpenAPI cannot describe a WebSocket, so this route names its message types. It is never served."""

    @get("/live")
    async def messages(self) -> tuple[AnyEvent, Hello, LearnerInput]:
        raise NotImplementedError


if __name__ == "__main__":
    document = describe(PageApi, MadeApi, TeacherApi, WebSocketMessages)
    # The generator knows that a field with a default is always sent, but misses a default that is a Struct.
    document["components"]["schemas"]["Result"]["required"].append("test_results")
    # The generator has its own deno.json and lock file, so that building the page does not download it.
    generator = [
        "run",
        "--frozen-lockfile",
        "--allow-env",
        "--allow-read",
        "--allow-sys",
        "openapi-typescript",
    ]
    generated = subprocess.check_output(
        [find_deno_bin(), *generator, "--root-types", "--root-types-no-schema-prefix"],
        input=json.dumps(document).encode(),
        cwd=HERE,
    )
    (HERE / "schema.ts").write_bytes(generated)
