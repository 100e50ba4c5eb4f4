"""`sandtutor run`: run a program in the sandbox, pass its output on, and explain any failure."""

import contextlib
import itertools
import sys
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from sandtutor import text
from sandtutor.cli import files, model_settings, settings
from sandtutor.cli.display import bullet, paragraph, styled, verdict
from sandtutor.cli.review import explanation, print_review_json, review_options, show_model_replies
from sandtutor.cli.terminal import Terminal
from sandtutor.errors import UsageError
from sandtutor.execution import pictures
from sandtutor.execution.job import Job
from sandtutor.result import Drawing, OutputFile
from sandtutor.runner import Runner
from sandtutor.sandbox.names import BackendName
from sandtutor.submission import submit
from sandtutor.tutor import Review, pipeline
from sandtutor.tutor.request import ReviewRequest

_MAX_LISTED = 10


class _RunCommand(model_settings.AskCommand):
    """Accepts the program's own arguments only after `--`.

    Otherwise `--include a.py b.py` would pass b.py to the program, and not submit it.
    """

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


class _DrawingTerminal(Terminal):
    """A Terminal that keeps the latest turtle drawing, for a run that Ctrl-C leaves with no Result."""

    drawing: Drawing | None = None

    def draw(self, drawing: Drawing) -> None:
        self.drawing = drawing


@click.command(cls=_RunCommand)
@click.argument("program", type=settings.PATH)
@click.argument("args", nargs=-1, metavar="[-- ARGS]")
@settings.path_option("--stdin", "FILE", "Give the program this file as its input.")
@settings.path_option("--out", "DIR", "Save the program's files and its turtle drawing in this folder.")
@review_options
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
    **options: Any,
) -> None:
    """Run a program in the sandbox, and explain what went wrong.

    PROGRAM is a Python file, a notebook, or a folder with a main.py. Its own arguments go after `--`.
    """
    model = model_settings.pop_model(options, ask, as_json=as_json)
    policy = settings.policy(options)
    job = Job.of(submit(program, include), files.read_input(stdin) if stdin else "", args)
    if out:
        files.make_folder(out)
    terminal = _DrawingTerminal(shows_output=not as_json, has_input=stdin is None)
    if "" in ask and not (stdin or terminal.is_person):
        raise UsageError("Piped input is the program's. Put your question after --ask, or use --stdin FILE.")
    with Runner(policy, backend, keep_warm=False) as runner, contextlib.ExitStack() as running:
        running.enter_context(terminal)
        request = ReviewRequest(policy, replace(job, is_watched=terminal.is_watched), always_trace=trace)
        # Close the terminal once the Result is final, so all output shows before the slower explanation.
        try:
            review, _ = pipeline.review(runner, request, lambda _: running.close(), terminal)
        except KeyboardInterrupt:
            if terminal.drawing:
                running.close()
                click.echo("\n" + _bring_back((), terminal.drawing, out), err=True)
            raise
    brought = _bring_back(review.result.files, review.result.drawing, out)
    if as_json:
        print_review_json(review, hints, model, ask, trace=trace)
    else:
        _show_review(review, brought, hints or 0, trace=trace, mid_line=terminal.mid_line)
        show_model_replies(review, model, ask, err=True)
    sys.exit(0 if review.result.status == "passed" else 1)


def _show_review(review: Review, brought: str, hints: int, *, trace: bool, mid_line: bool) -> None:
    """Print the feedback to stderr, so that stdout holds only the program's output.

    `brought` lists the program's files. `mid_line` says that the output did not end with a newline.
    """
    result, feedback = review.result, review.feedback
    passed = result.status == "passed"
    blocks = []
    if trace:
        from sandtutor.cli.trace_table import table

        blocks.append(table(review.evidence))
    if not passed:
        blocks.append(verdict(feedback.headline, good=False))
    elif feedback.cause:
        blocks.append(styled(paragraph(feedback.headline, first="! "), "yellow", bold=True))
    elif sys.stderr and sys.stderr.isatty():
        blocks.append(verdict(feedback.headline, good=True))
    blocks += explanation(review, hints)
    if brought:
        blocks.append(brought)
    if blocks:
        gap = "\n" * (mid_line + bool(result.stdout or result.stderr))
        click.echo(gap + "\n\n".join(blocks), err=True)


def _bring_back(written: tuple[OutputFile, ...], drawing: Drawing | None, out: Path | None) -> str:
    """Save the program's files and a picture of its drawing in `out`, and return the text that lists them."""
    blocks = [_show_drawing(drawing, {file.name for file in written}, out)] if drawing else []
    if written:
        blocks.append(_list_files(written, files.save(written, out) if out else {}))
    return "\n\n".join(blocks)


def _show_drawing(drawing: Drawing, taken: set[str], out: Path | None) -> str:
    """Describe the drawing, and save its picture in `out` under a name that is not `taken`."""
    ending = "To see it, add --out FOLDER."
    if out:
        names = (f"drawing{f'-{number}' * (number > 1)}.svg" for number in itertools.count(1))
        name = next(name for name in names if name not in taken)
        ending = f"Its picture is {files.save([pictures.as_file(drawing, name)], out)[name]}"
    return "\n".join(
        [paragraph(drawing.description), *map(bullet, drawing.notes), "  " + text.printable(ending)]
    )


def _list_files(files: tuple[OutputFile, ...], saved: dict[str, str]) -> str:
    """List the files that the program wrote. `saved` says what `--out` did with each."""
    lines = ["  It wrote:"]
    for file in files[:_MAX_LISTED]:
        outcome = saved.get(file.name, "too large to bring back" if file.data is None else "")
        line = f"{file.name} ({_size(file.size)}){', ' * bool(outcome)}{outcome}"
        lines.append("    " + text.printable(line).replace("\n", "\\n"))
    if len(files) > _MAX_LISTED:
        lines.append(f"    and {len(files) - _MAX_LISTED} more")
    if not saved:
        lines.append("  The sandbox's folder is gone now. To keep such files, add --out FOLDER.")
    return "\n".join(lines)


def _size(size: int) -> str:
    return f"{size} byte{'s' * (size != 1)}" if size < 1024 else f"{size / 1024:,.0f} KB"
