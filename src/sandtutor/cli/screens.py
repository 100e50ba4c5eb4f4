"""The parts that screens are made of, and what `run` says after the program's own output."""

import os
import shutil
import sys
import textwrap

import click

from sandtutor import text
from sandtutor.result import OutputFile
from sandtutor.tutor import Review
from sandtutor.tutor.evidence import Place

_MAX_LISTED = 10

SIGNS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}


def width() -> int:
    return min(shutil.get_terminal_size().columns, 100) - 1


def paragraph(words: str, indent: str = "  ", first: str | None = None) -> str:
    return textwrap.fill(
        text.printable(words),
        width(),
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )


def styled(words: str, colour: str | None, *, bold: bool = False) -> str:
    return words if os.environ.get("NO_COLOR") else click.style(words, fg=colour, bold=bold)


def verdict(words: str, *, good: bool | None) -> str:
    """`good` is None for what could not be judged."""
    sign, colour = SIGNS[good]
    return styled(paragraph(words, first=f"{sign} "), colour, bold=True)


def verbatim(line: str, margin: str) -> str:
    shown = text.shorten(text.printable(line.expandtabs(4).rstrip()), max(width() - len(margin), 20))
    return styled(margin, "cyan") + shown


def source_line(review: Review) -> list[str]:
    feedback = review.feedback
    line = feedback.file and review.evidence.text_at(Place(feedback.file, feedback.line))
    return [verbatim(line, f"  {feedback.line} │ ")] if line else []


def advice(review: Review, hints: int) -> list[str]:
    """All of the feedback that comes after its headline."""
    feedback = review.feedback
    blocks = source_line(review)
    blocks += [paragraph(words) for words in (feedback.explanation, feedback.question) if words]
    blocks += [paragraph(f"Hint {number}: {hint}") for number, hint in enumerate(feedback.hints[:hints], 1)]
    if hints < len(feedback.hints):
        blocks.append(styled(f"  For {'another' if hints else 'a'} hint, add --hints {hints + 1}.", "cyan"))
    return blocks


def print_json(data: object) -> None:
    import json

    click.echo(json.dumps(data, indent=2))  # In ASCII, so that no control character reaches a terminal.


def start_log() -> None:
    import logging

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("sandtutor").setLevel(logging.INFO)


def show_review(review: Review, saved: dict[str, str], hints: int, *, trace: bool, mid_line: bool) -> None:
    """It goes to stderr, so that stdout is the program's."""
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
    blocks += advice(review, hints)
    if result.files:
        blocks.append(_files(result.files, saved))
    if blocks:
        gap = "\n" * (mid_line + bool(result.stdout or result.stderr))
        click.echo(gap + "\n\n".join(blocks), err=True)


def _files(files: tuple[OutputFile, ...], saved: dict[str, str]) -> str:
    lines = ["  It wrote:"]
    for file in files[:_MAX_LISTED]:
        fate = saved.get(file.name, "too large to bring back" if file.data is None else "")
        line = f"{file.name} ({_size(file.size)}){', ' * bool(fate)}{fate}"
        lines.append("    " + text.printable(line).replace("\n", "\\n"))
    if len(files) > _MAX_LISTED:
        lines.append(f"    and {len(files) - _MAX_LISTED} more")
    if not saved:
        lines.append("  The sandbox's folder is gone now. To keep such files, add --out FOLDER.")
    return "\n".join(lines)


def _size(size: int) -> str:
    return f"{size} byte{'s' * (size != 1)}" if size < 1024 else f"{size / 1024:,.0f} KB"
