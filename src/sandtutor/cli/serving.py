"""The `serve` command: loads the course, starts the server, prints its link and opens a browser."""

import asyncio
import contextlib
import os
import secrets
import sys
import threading
import webbrowser
from pathlib import Path
from typing import NamedTuple

import click

from sandtutor import server, storage
from sandtutor.cli import clusters
from sandtutor.cli.display import paragraph, start_log, styled, verdict
from sandtutor.errors import SandboxError, UsageError
from sandtutor.execution.executor import MAX_QUEUE
from sandtutor.exercises import course
from sandtutor.progress import Progress
from sandtutor.sandbox.cell import Backend
from sandtutor.server.catalog import ExerciseCatalog
from sandtutor.server.state import AppState
from sandtutor.service.local import LocalReviewer
from sandtutor.tutor.model import Model

_BROKER_TIMEOUT_SECONDS = 10
_CLUSTER_SLOTS = 128  # How many requests may be with the workers at a time.


class Options(NamedTuple):
    """The command's own flags."""

    exercises: Path | None
    host: str
    port: int | None
    browser: bool
    max_queue: int | None
    broker: str | None


def serve(local: LocalReviewer, model: Model | None, options: Options) -> None:
    """Serve until Ctrl-C or a signal. With a broker, learners' code runs on its workers, not on `local`."""
    exercises, host, port, browser, max_queue, broker = options
    reviewer = clusters.sender(broker, _BROKER_TIMEOUT_SECONDS) if broker else local
    slots, max_queue = _CLUSTER_SLOTS if broker else None, MAX_QUEUE if max_queue is None else max_queue
    token = _token()
    taught = course.load(exercises) if exercises else course.built_in()
    catalog = ExerciseCatalog(
        taught, storage.data_folder() / "generated", local.ceiling, None if broker else _backend(local)
    )
    for problem in catalog.problems:
        click.echo(paragraph(f"Left out: {problem}", first="! "), err=True)
    if catalog.is_empty:
        raise UsageError(f"{exercises} holds no exercise to serve. Make one with: sandtutor exercise new")
    start_log()
    with (
        server.listen(port, host) as listener,
        contextlib.closing(Progress(storage.progress_file())) as progress,
        # Windows' usual loop stops listening for good if a client hangs up before it is accepted.
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as loop,
    ):
        state = AppState(reviewer, local, catalog, progress, model, token, slots, max_queue)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"

        def on_ready() -> None:
            # No browser sends what follows the #, so the token stays out of every request line.
            _announce(state, f"{address}/#token={token}")
            if browser and _has_a_desktop():
                threading.Thread(
                    target=webbrowser.open, args=[address + state.link.path], daemon=True
                ).start()

        loop.run(server.serve(state, listener, on_ready))
    click.echo("\nStopped. Your work is saved.")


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
