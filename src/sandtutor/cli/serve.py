"""`sandtutor serve`: loads the course, starts the server, prints its link and opens a browser."""

import asyncio
import contextlib
import logging
import os
import secrets
import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from sandtutor import processes, server, storage
from sandtutor.class_folder import ClassFolder
from sandtutor.classroom import served
from sandtutor.cli import clusters, listening, model_settings, settings
from sandtutor.cli.display import paragraph, start_log, styled, verdict
from sandtutor.cli.restart import restart_command
from sandtutor.errors import SandboxError, UsageError
from sandtutor.execution.executor import MAX_QUEUE
from sandtutor.exercises import course
from sandtutor.policy import Policy
from sandtutor.progress import Progress
from sandtutor.sandbox.cell import Backend
from sandtutor.sandbox.names import BackendName
from sandtutor.server import limits, sockets
from sandtutor.server.accounts import Accounts, ClassAccounts, OneLearner
from sandtutor.server.admission import LogLimit
from sandtutor.server.catalog import ExerciseCatalog
from sandtutor.server.sockets import Sockets
from sandtutor.server.state import AppState
from sandtutor.service.local import LocalReviewer
from sandtutor.service.pool import PoolReviewer

_BROKER_TIMEOUT_SECONDS = 10
_CLUSTER_SLOTS = 128  # How many requests may be with the workers at a time.


@click.command(cls=settings.ConfigurableCommand)
@settings.setting(
    "port", type=click.IntRange(0, 65535), metavar="N", help="The port.  [8642, or the next free]"
)
@settings.setting(
    "host", metavar="ADDRESS", help="The address to listen on. In a container, use 0.0.0.0.  [127.0.0.1]"
)
@settings.exercises_option
@click.option(
    "--class",
    "class_path",
    type=settings.PATH,
    metavar="DIR",
    help="Serve this class. See `sandtutor class`.",
)
@settings.path_option("--cert", "FILE", "For a class: serve HTTPS with this certificate.")
@settings.path_option("--key", "FILE", "The certificate's private key, unless its file has that too.")
@click.option(
    "--allow-http", is_flag=True, help="For a class: let its secret links cross a network unencrypted."
)
@settings.setting("no_browser", is_flag=True, help="Print the link, but do not open a browser.")
@settings.setting("max_queue", type=click.IntRange(0), metavar="N", help="How many runs may queue.  [256]")
@settings.broker_option
@model_settings.options
@settings.sandbox_options
def serve(
    host: str | None,
    port: int | None,
    exercises: Path | None,
    class_path: Path | None,
    cert: Path | None,
    key: Path | None,
    allow_http: bool,
    no_browser: bool,
    max_queue: int | None,
    broker: str | None,
    backend: BackendName,
    **values: Any,
) -> None:
    """Open the course in your browser, or serve it to a class. The HTTP API is served too."""
    model = model_settings.pop_model(values)
    local = (PoolReviewer if class_path and not broker else LocalReviewer)(settings.policy(values), backend)
    scale = sockets.allow_open_files() if class_path else 1
    reviewer = clusters.reviewer(broker, _BROKER_TIMEOUT_SECONDS) if broker else local
    slots, max_queue = _CLUSTER_SLOTS if broker else None, MAX_QUEUE if max_queue is None else max_queue
    with contextlib.ExitStack() as stack:
        accounts = stack.enter_context(contextlib.closing(_accounts(class_path, scale)))
        if accounts.folder:
            where = listening.for_class(accounts.folder.address, host, port, cert, key, allow_http=allow_http)
        elif cert or key or allow_http or host not in (None, "127.0.0.1", "0.0.0.0"):
            raise UsageError(
                "--cert, --key, --allow-http and any --host but 127.0.0.1 or 0.0.0.0 need --class."
            )
        else:
            where = listening.Listening(host or "127.0.0.1", port, None)
        generated = None if class_path else storage.data_folder() / "generated"
        catalog = _load_catalog(exercises, generated, local.ceiling, None if broker else _backend(local))
        if accounts.folder:
            served.record(accounts.folder, {entry.key: entry.exercise for entry in catalog})
        start_log()
        listener = stack.enter_context(server.listen(where.port, where.host))
        port = listener.getsockname()[1]
        again = None if class_path else restart_command(click.get_current_context(), port)
        state = AppState(reviewer, local, catalog, accounts, model, slots, max_queue, again, Sockets(scale))
        if class_path:
            listener = stack.enter_context(state.sockets.watch(listener))
            for handler in logging.getLogger().handlers:
                handler.addFilter(LogLimit())
            processes.prefer_this_thread()  # Every request and Result passes through it.

        def on_ready() -> None:
            if isinstance(accounts, OneLearner):
                _invite_learner(state, accounts.token, port, opens_browser=not no_browser)
            elif accounts.folder:
                _announce_class(state, accounts.folder, where._replace(port=port))

        # Windows' usual loop stops listening for good if a client hangs up before it is accepted.
        loop = stack.enter_context(asyncio.Runner(loop_factory=asyncio.SelectorEventLoop))
        loop.run(server.serve(state, listener, on_ready, where.tls))
    click.echo(f"\nStopped. {'All' if class_path else 'Your'} work is saved.")


def _accounts(class_path: Path | None, scale: float) -> Accounts:
    if class_path:
        return ClassAccounts(ClassFolder(class_path), round(limits.OPEN_PROGRESS_FILES * scale))
    return OneLearner(_token(), Progress(storage.progress_file()))


def _load_catalog(
    folder: Path | None, generated: Path | None, policy: Policy, backend: Backend | None
) -> ExerciseCatalog:
    """Load the exercises in `folder`, or else the built-in course, and report those that are left out."""
    catalog = ExerciseCatalog(
        course.load(folder) if folder else course.built_in(), generated, policy, backend
    )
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


def _invite_learner(state: AppState, token: str, port: int, *, opens_browser: bool) -> None:
    address = f"http://127.0.0.1:{port}"
    # No browser sends what follows the #, so the token stays out of every request line.
    _announce(state, "sandtutor is ready. Open this link:", f"{address}/#token={token}")
    if opens_browser and _has_a_desktop():
        threading.Thread(target=webbrowser.open, args=[address + state.link.path], daemon=True).start()


def _announce_class(state: AppState, folder: ClassFolder, where: listening.Listening) -> None:
    address, count = folder.address, len(folder.learners())
    notes = ["Each learner opens their own link, and you open the teacher's."]
    if address.scheme == "https" and not where.tls:
        notes = [
            f"With no --cert, a proxy must pass that address on to http://{where.host}:{where.port}.",
            *notes,
        ]
    _announce(state, f"The class of {count:,} is served at:", address.url, *map(paragraph, notes))


def _announce(state: AppState, headline: str, link: str, *notes: str) -> None:
    """Print the link to open, with a warning if there is no sandbox."""
    blocks = [verdict(headline, good=True), f"  {styled(link, 'cyan')}"]
    try:
        state.reviewer.sandbox()
    except SandboxError as error:
        blocks = [
            verdict(str(error), good=False),
            paragraph("Until that is put right, the page can show exercises, and run nothing:"),
            blocks[1],
        ]
    click.echo("\n\n".join([*blocks, *notes, "  Leave this window open. Ctrl-C stops it.\n"]))


def _has_a_desktop() -> bool:
    """Whether a browser can open a window. If not, Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
