"""`sandtutor serve`: loads the course, starts the server, prints its link and opens a browser."""

import asyncio
import contextlib
import os
import secrets
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from sandtutor import server, storage
from sandtutor.cli import clusters, model_settings, settings
from sandtutor.cli.display import paragraph, start_log, styled, verdict
from sandtutor.cli.restart import restart_command
from sandtutor.errors import SandboxError, UsageError
from sandtutor.execution.executor import MAX_QUEUE
from sandtutor.exercises import course
from sandtutor.policy import Policy
from sandtutor.progress import Progress
from sandtutor.sandbox import BackendName
from sandtutor.sandbox.cell import Backend
from sandtutor.server.catalog import ExerciseCatalog
from sandtutor.server.state import AppState
from sandtutor.service.local import LocalReviewer

_BROKER_TIMEOUT_SECONDS = 10
_CLUSTER_SLOTS = 128  # How many requests may be with the workers at a time.


@click.command(cls=settings.ConfigurableCommand)
@settings.setting(
    "port", type=click.IntRange(0, 65535), metavar="N", help="The port.  [8642, or the next free]"
)
@settings.setting(
    "host",
    type=click.Choice(["127.0.0.1", "0.0.0.0"]),
    default="127.0.0.1",
    metavar="ADDRESS",
    help="The address to listen on. In a container, use 0.0.0.0.  [127.0.0.1]",
)
@settings.exercises_option
@settings.setting("no_browser", is_flag=True, help="Print the link, but do not open a browser.")
@settings.setting("max_queue", type=click.IntRange(0), metavar="N", help="How many runs may queue.  [256]")
@settings.broker_option
@model_settings.options
@settings.sandbox_options
def serve(
    host: str,
    port: int | None,
    exercises: Path | None,
    no_browser: bool,
    max_queue: int | None,
    broker: str | None,
    backend: BackendName,
    **values: Any,
) -> None:
    """Open the course in your browser, and serve the HTTP API."""
    model = model_settings.pop_model(values)
    local = LocalReviewer(settings.policy(values), backend)
    reviewer = clusters.reviewer(broker, _BROKER_TIMEOUT_SECONDS) if broker else local
    slots, max_queue = _CLUSTER_SLOTS if broker else None, MAX_QUEUE if max_queue is None else max_queue
    token = _token()
    catalog = _load_catalog(exercises, local.ceiling, None if broker else _backend(local))
    start_log()
    with (
        server.listen(port, host) as listener,
        contextlib.closing(Progress(storage.progress_file())) as progress,
        # Windows' usual loop stops listening for good if a client hangs up before it is accepted.
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop,
    ):
        port = listener.getsockname()[1]
        again = restart_command(click.get_current_context(), port)
        state = AppState(reviewer, local, catalog, progress, model, token, slots, max_queue, again)
        address = f"http://127.0.0.1:{port}"

        def on_ready() -> None:
            # No browser sends what follows the #, so the token stays out of every request line.
            _announce(state, f"{address}/#token={token}")
            if not no_browser and _has_a_desktop():
                link = address + state.link.path
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        loop.run(server.serve(state, listener, on_ready))
    click.echo("\nStopped. Your work is saved.")


def _load_catalog(folder: Path | None, policy: Policy, backend: Backend | None) -> ExerciseCatalog:
    """Load the exercises in `folder`, or else the built-in course, and report those that are left out."""
    taught = course.load(folder) if folder else course.built_in()
    catalog = ExerciseCatalog(taught, storage.data_folder() / "generated", policy, backend)
    for problem in catalog.problems:
        click.echo(paragraph(f"Left out: {problem}", first="! "), err=True)
    if catalog.is_empty:
        raise UsageError(f"{folder} holds no exercise to serve. Make one with: sandtutor exercise new")
    return catalog


def _backend(local: LocalReviewer) -> Backend | None:
    """Start the sandbox and return its back end, or None. Without one, the page opens and says why."""
    try:
        return local.runner.backend
    except SandboxError:
        return None


def _token() -> str:
    """The token from SANDTUTOR_TOKEN, or else a random one."""
    token = os.environ.get("SANDTUTOR_TOKEN", "").strip() or secrets.token_urlsafe(24)
    if not (token.isascii() and all(sign.isalnum() or sign in "-._~+/=" for sign in token)):
        raise UsageError("SANDTUTOR_TOKEN may hold letters, digits and - . _ ~ + / = only.")
    return token


def _announce(state: AppState, link: str) -> None:
    """Print the link to open, with a warning if there is no sandbox."""
    blocks = [verdict("sandtutor is ready. Open this link:", good=True), f"  {styled(link, 'cyan')}"]
    try:
        state.reviewer.sandbox()
    except SandboxError as error:
        blocks = [
            verdict(str(error), good=False),
            paragraph("Until that is put right, the page can show exercises, and run nothing:"),
            blocks[1],
        ]
    click.echo("\n\n".join([*blocks, "  Leave this window open. Ctrl-C stops it.\n"]))


def _has_a_desktop() -> bool:
    """Whether a browser can open a window. If not, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
