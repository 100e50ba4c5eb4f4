"""Formats text for the terminal: wrapping, colours and signs. Control characters are spelled out."""

import os
import sys
import textwrap

import click

from sandtutor import text

SIGNS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}


def width() -> int:
    """The number of columns to wrap text to."""
    return min(_columns() or 80, 100) - 1


def _columns() -> int:
    """The width as `shutil.get_terminal_size` finds it, or 0. That module is slow to import."""
    if (chosen := os.environ.get("COLUMNS", "").strip()).isdecimal() and int(chosen):
        return int(chosen)
    try:
        return os.get_terminal_size(sys.__stdout__.fileno()).columns if sys.__stdout__ else 0
    except (OSError, ValueError):
        return 0


def paragraph(words: str, indent: str = "  ", first: str | None = None) -> str:
    """Wrap text to the terminal's width. `first` replaces `indent` on the first line."""
    return textwrap.fill(
        text.printable(words),
        width(),
        initial_indent=indent if first is None else first,
        subsequent_indent=indent,
        break_on_hyphens=False,
    )


def bullet(words: str, sign: str = "!") -> str:
    """An indented list item, such as a note or a warning."""
    return paragraph(words, "    ", f"  {sign} ")


def styled(words: str, colour: str | None, *, bold: bool = False) -> str:
    """Add colour, unless NO_COLOR is set."""
    return words if os.environ.get("NO_COLOR") else click.style(words, fg=colour, bold=bold)


def verdict(words: str, *, good: bool | None) -> str:
    """A bold line that starts with ✓ or ✗, or with ? if `good` is None, for what could not be judged."""
    mark, colour = SIGNS[good]
    return styled(paragraph(words, first=f"{mark} "), colour, bold=True)


def sign(good: bool | None) -> str:
    """A coloured ✓, ✗ or ?."""
    return styled(*SIGNS[good])


def heading(words: str) -> str:
    """A bold title on a rule, which starts a section."""
    return styled(f"── {text.printable(words)} ".ljust(width(), "─"), None, bold=True)


def verbatim(line: str, margin: str) -> str:
    """One line of code or output behind a margin. It is cut to fit, not wrapped."""
    shown = text.shorten(text.printable(line.expandtabs(4).rstrip()), max(width() - len(margin), 20))
    return styled(margin, "cyan") + shown


def print_json(data: object) -> None:
    import json

    click.echo(json.dumps(data, indent=2))  # In ASCII, so that no control character reaches a terminal.


def start_log() -> None:
    """Send sandtutor's log to stderr, for the commands that keep running."""
    import logging

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    logging.getLogger("sandtutor").setLevel(logging.INFO)
