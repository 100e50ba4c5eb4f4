"""The command line. Exit codes: 0 passed, 1 any other status, 2 bad usage or input, 3 no working sandbox."""

import contextlib
import gc
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from sandtutor import text
from sandtutor.cli import authoring, classes, files, model_settings, screens, settings, setup
from sandtutor.cli.terminal import Terminal
from sandtutor.errors import SandboxError, UsageError
from sandtutor.execution.job import Job
from sandtutor.exercises import Exercise
from sandtutor.result import Result
from sandtutor.runner import Runner
from sandtutor.sandbox import BackendName
from sandtutor.submission import submit
from sandtutor.tutor import Review, pipeline
from sandtutor.tutor.model import Model
from sandtutor.tutor.request import ReviewRequest

if sys.platform == "win32":
    from sandtutor.cli import windows

_PATH = click.Path(path_type=Path, readable=False)
_INTERRUPTED = 130
_hints_option = click.option(
    "--hints", type=click.IntRange(0), envvar="SANDTUTOR_HINTS", metavar="N", help="Show the first N hints."
)
_trace_option = click.option(
    "--trace", is_flag=True, envvar="SANDTUTOR_TRACE", help="Show each step, with its variables and output."
)


class _Commands(click.Group):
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


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sandtutor", prog_name="sandtutor")
def commands() -> None:
    """Run any Python program safely, and find out what went wrong."""


class _Run(model_settings.Asking):
    """Takes the program's arguments only after `--`, or `--include a.py b.py` would quietly drop b.py."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        expected = len(args) - args.index("--") - 1 if "--" in args else 0
        advice = "The program's own arguments go after `--`, and each file needs an --include of its own."
        try:
            rest = super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            raise click.UsageError(f"{error.format_message()} {advice}", ctx) from None
        if len(ctx.params["args"]) > expected:
            raise click.UsageError(f"{ctx.params['args'][0]!r} was not expected. {advice}", ctx)
        return rest


@commands.command(cls=_Run)
@click.argument("program", type=_PATH)
@click.argument("args", nargs=-1, metavar="[-- ARGS]")
@click.option("--stdin", type=_PATH, metavar="FILE", help="Give the program this file as its typed input.")
@click.option("--include", type=_PATH, multiple=True, metavar="FILE", help="Hand in this file or folder too.")
@click.option("--out", type=_PATH, metavar="DIR", help="Keep the files that the program writes here.")
@_hints_option
@_trace_option
@settings.json_option
@model_settings.ask_option
@model_settings.options
@settings.policy_options
@settings.backend_option
def run(
    program: Path,
    args: tuple[str, ...],
    stdin: Path | None,
    include: tuple[Path, ...],
    out: Path | None,
    hints: int | None,
    trace: bool,
    as_json: bool,
    ask: tuple[str, ...],
    backend: BackendName,
    **limits: Any,
) -> None:
    """Run a file or notebook, or a folder with a main.py, in the sandbox."""
    model = model_settings.take(limits, ask, as_json=as_json)
    policy = settings.policy(limits)
    job = Job.of(submit(program, include), files.read_input(stdin) if stdin else "", args)
    if out:
        files.check_folder(out)
    terminal = Terminal(shows_output=not as_json, has_input=stdin is None)
    if "" in ask and not (stdin or terminal.is_person):
        raise UsageError("Piped input is the program's. Put your question after --ask, or use --stdin FILE.")
    with Runner(policy, backend, keep_warm=False) as runner, contextlib.ExitStack() as running:
        running.enter_context(terminal)
        request = ReviewRequest(policy, job, always_trace=trace)
        review, _ = pipeline.review(runner, request, lambda _: running.close(), terminal)
    saved = files.save(review.result.files, out) if out else {}
    if as_json:
        _print_json(review, hints, model, ask, trace=trace)
    else:
        screens.show_review(review, saved, hints or 0, trace=trace, mid_line=terminal.mid_line)
        _talk(review, model, ask, err=True)
    sys.exit(0 if review.result.status == "passed" else 1)


@commands.command(cls=model_settings.Asking)
@click.argument("exercise")
@click.argument("submission", type=_PATH, required=False)
@click.option("--include", type=_PATH, multiple=True, metavar="FILE", help="Hand in this file or folder too.")
@click.option("--gradescope", type=_PATH, metavar="FILE", help="Write Gradescope's results.json there.")
@_hints_option
@_trace_option
@settings.json_option
@model_settings.ask_option
@model_settings.options
@settings.policy_options
@settings.backend_option
def check(
    exercise: str,
    submission: Path | None,
    include: tuple[Path, ...],
    gradescope: Path | None,
    hints: int | None,
    trace: bool,
    as_json: bool,
    ask: tuple[str, ...],
    backend: BackendName,
    **limits: Any,
) -> None:
    """Test a file or folder against an exercise: a folder, or a built-in name.

    With no SUBMISSION, it takes the exercise's files from the current folder, or else from EXERCISE's.
    """
    from sandtutor.cli import checking, learning

    model = model_settings.take(limits, ask, as_json=as_json)
    policy, task = settings.policy(limits), Exercise.load(exercise)
    path = submission or checking.find_submission(exercise, task)
    code, notes = (
        checking.take_upload(path, include, task, gradescope)
        if gradescope
        else (submit(path, include, task.files), ())
    )

    def show_and_save(result: Result) -> None:
        if not as_json:
            checking.show_score(result)
        learning.record(task, code.sources, result)

    request = ReviewRequest(policy, Job(code), task, "file" if gradescope else "terminal", always_trace=trace)
    with Runner(policy, backend, keep_warm=False) as runner:
        review, checked = pipeline.review(runner, request, show_and_save)
    if gradescope and checked:
        checking.write_results(gradescope, checked, review, notes, hints or 0)
    if as_json:
        _print_json(review, hints, model, ask, trace=trace)
    else:
        checking.show_feedback(review, hints or 0, trace=trace)
        _talk(review, model, ask, err=False)
    sys.exit(0 if review.result.status == "passed" else 1)


def _talk(review: Review, model: Model | None, questions: Sequence[str], *, err: bool) -> None:
    if model:
        from sandtutor.cli import talking

        talking.talk(model, review, questions, err=err)


def _print_json(
    review: Review, hints: int | None, model: Model | None, questions: Sequence[str], *, trace: bool
) -> None:
    feedback = review.feedback
    more = {"trace": review.evidence.to_dict()["trace"]} if trace else {}
    if model:
        from sandtutor.cli import talking

        feedback, more["model"] = talking.as_data(model, review, questions)
    feedback = replace(feedback, hints=feedback.hints[:hints])
    screens.print_json({**review.result.to_dict(), "feedback": feedback.to_dict(), **more})


@commands.command(cls=settings.ConfigurableCommand)
@settings.setting("port", type=click.IntRange(0, 65535), metavar="N", help="[8642, or the next that is free]")
@settings.setting(
    "host",
    type=click.Choice(["127.0.0.1", "0.0.0.0"]),
    default="127.0.0.1",
    metavar="ADDRESS",
    help="In a container, 0.0.0.0.  [127.0.0.1]",
)
@settings.exercises_option
@settings.setting("no_browser", is_flag=True, help="Only print the link.")
@settings.setting("max_queue", type=click.IntRange(0), metavar="N", help="How many runs may wait.  [256]")
@settings.broker_option
@model_settings.options
@settings.policy_options
@settings.backend_option
def serve(
    host: str,
    port: int | None,
    exercises: Path | None,
    no_browser: bool,
    max_queue: int | None,
    broker: str | None,
    backend: BackendName,
    **chosen: Any,
) -> None:
    """Open the page on which to learn Python, and serve the HTTP API."""
    from sandtutor.cli import serving
    from sandtutor.service.local import LocalReviewer

    model = model_settings.take(chosen)
    options = serving.Options(exercises, host, port, not no_browser, max_queue, broker)
    serving.serve(LocalReviewer(settings.policy(chosen), backend), model, options)


commands.add_command(classes.grade)
commands.add_command(classes.worker)
commands.add_command(authoring.exercise)
commands.add_command(setup.setup)


@commands.command(cls=settings.ConfigurableCommand)
@settings.json_option
@model_settings.options
@settings.backend_option
def doctor(as_json: bool, backend: BackendName, **chosen: Any) -> None:
    """Attack the sandbox on this machine, and report what held. If a model is set, try that too."""
    from sandtutor.cli.diagnosis import show_checkup, show_diagnosis, try_model
    from sandtutor.doctor import examine

    diagnosis = examine(backend)
    if not as_json:
        show_diagnosis(diagnosis)
    checkup = try_model(chosen) if chosen["model"] else None
    if as_json:
        screens.print_json({**diagnosis.to_dict(), "model": checkup and checkup.to_dict()})
    elif checkup:
        show_checkup(checkup)
    sys.exit(3 if not diagnosis.ok else 1 if checkup and not checkup.ok else 0)


def main() -> None:
    gc.freeze()  # All that was imported lives until we exit, so the collector need not look at it, even then.
    if sys.platform == "win32":
        windows.set_up()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # click would expand * and %NAME% even in quotes, and so in a question or a program's arguments.
    commands(prog_name="sandtutor", windows_expand_args=False)
