"""Works out the command that starts this server again, which the page shows when the server has stopped."""

import os
import sys
from pathlib import Path

import click
from click.core import ParameterSource

from sandtutor import storage, text

_GIVEN = (ParameterSource.COMMANDLINE, ParameterSource.ENVIRONMENT)


def restart_command(ctx: click.Context, port: int) -> str | None:
    """The command for a server with the same settings and port. It works in any terminal and any folder.

    It is None in a container, whose own command we cannot know, and if it would show a URL's password.
    """
    words: list[str | Path] = [*_program(), "serve", "--port", str(port)]
    for option in ctx.command.params:
        name = option.name or ""
        if name != "port" and ctx.get_parameter_source(name) in _GIVEN:
            words += _words_for(option, ctx.params[name])
    if ctx.params["host"] == "0.0.0.0" or any("://" in str(word) and "@" in str(word) for word in words):
        return None
    command = text.command(*words)
    if not os.environ.get("SANDTUTOR_HOME"):
        return command
    # Windows' two shells have no way in common to set a variable.
    return (
        None if sys.platform == "win32" else f"SANDTUTOR_HOME={text.command(storage.data_folder())} {command}"
    )


def _program() -> list[str | Path]:
    """What was started, by its full path: neither start.py nor uvx puts `sandtutor` on the user's path."""
    if launcher := os.environ.get("SANDTUTOR_LAUNCHER"):  # start.py names its Python and itself, a line each.
        return [*map(Path, launcher.splitlines())]
    started = Path(sys.argv[0]).absolute()
    return [Path(sys.executable), "-P", "-m", "sandtutor"] if started.suffix == ".py" else [started]


def _words_for(option: click.Parameter, value: object) -> list[str | Path]:
    match value:
        case bool():
            return [*(option.opts if value else option.secondary_opts)]
        case tuple():
            return [word for one in value for word in _words_for(option, one)]
    return [*option.opts, value.resolve() if isinstance(value, Path) else str(value)]
