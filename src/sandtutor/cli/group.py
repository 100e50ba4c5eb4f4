"""The `sandtutor` command itself, which finds the command that is named and reports its errors."""

import gc
import importlib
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
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # Python's 700 would scan each later import several times.


class _MainGroup(click.Group):
    """Imports only the command that is used, and turns its errors into a message and an exit code."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        module = f"{name}_" if keyword.iskeyword(name or "") else name
        command = module and getattr(importlib.import_module(f"{__package__}.{module}"), module)
        gc.freeze()  # Imported modules live until we exit, so the garbage collector need not scan them.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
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
