"""`sandtutor serve`: the command's options. serving.py starts the server."""

from pathlib import Path
from typing import Any

import click

from sandtutor.cli import model_settings, serving, settings
from sandtutor.sandbox import BackendName
from sandtutor.service.local import LocalReviewer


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
    options = serving.Options(exercises, host, port, not no_browser, max_queue, broker)
    serving.serve(LocalReviewer(settings.policy(values), backend), model, options)
