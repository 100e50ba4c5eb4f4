"""The command line. It reads the options, calls the rest of sandtutor, and prints the outcome.

Each command in `_COMMANDS` is the function of that name in the file of that name: `run` is in run.py.
A keyword gets an underscore: `class` is `class_`. The other files support them:

    settings.py, model_settings.py   shared options, and the config file
    display.py                       wrapping and colours
    review.py                        what `run` and `check` share: options, hints and `--json`
    check_assignment.py              `check` for an assignment of several parts
    trace_table.py, model_chat.py    the output of `--trace`, and of `--model`
    terminal.py, files.py            the input, output and files of the program that `run` runs
    saved_draft.py                   finds the page's draft, for `exercise start`
    listening.py                     the address, port and certificate of `serve --class`
    restart.py                       the command that starts `serve` again
    clusters.py                      connects to a broker
    windows.py                       console and pipe support on Windows

Exit codes: 0 passed, 1 any other status, 2 bad usage or input, 3 no working sandbox, 130 Ctrl-C.
"""

import gc
import importlib
import io
import keyword
import sys
from typing import Any

import click

from sandtutor import text
from sandtutor.errors import SandboxError, UsageError

if sys.platform == "win32":
    from sandtutor.cli import windows

_COMMANDS = {
    "run": "Run a program in the sandbox, and explain what went wrong.",
    "check": "Test a program against an exercise.",
    "serve": "Open the course in your browser, and serve the HTTP API.",
    "class": "Make a class, with a secret link for each learner.",
    "grade": "Grade the submissions of a whole class.",
    "exercise": "List, start, write, import and verify exercises.",
    "doctor": "Test the sandbox on this machine.",
    "setup": "Build a sandbox back end: wasm, container or microvm.",
    "worker": "Take work from `grade` and `serve` on other machines.",
}
_INTERRUPTED = 130


class _MainGroup(click.Group):
    """Imports only the command that is used, and turns its errors into a message and an exit code."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        module = f"{name}_" if keyword.iskeyword(name or "") else name
        command = module and getattr(importlib.import_module(f"{__name__}.{module}"), module)
        gc.freeze()  # Imported modules live until we exit, so the garbage collector need not scan them.
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UsageError, SandboxError) as error:
            click.echo(f"sandtutor: {text.printable(str(error))}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 3)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects.
        except OSError as error:
            if sys.platform == "win32" and windows.is_broken_pipe(error):
                sys.stdout = sys.stderr = None  # Or Python would try again to flush them, and complain.
                ctx.exit(1)
            click.echo(f"sandtutor: {error.strerror or error}.", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_MainGroup,
    commands=[click.Command(name, short_help=summary) for name, summary in _COMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="sandtutor", prog_name="sandtutor")
def commands() -> None:
    """Run any Python program safely, and find out what went wrong."""


def main() -> None:
    """The entry point of the `sandtutor` command."""
    if sys.platform == "win32":
        windows.set_up()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # click would expand * and %NAME% even in quotes, and so in a question or a program's arguments.
    commands(prog_name="sandtutor", windows_expand_args=False)
