"""The teacher's report: one HTML file, with no script and nothing to load. Every value in it is escaped."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import jinja2
from markupsafe import Markup

from sandtutor import text
from sandtutor.classroom.rows import number

_HERE = Path(__file__).parent
_MAX_LINES = 500
_MAX_CHARACTERS = 50_000


def render(**facts: object) -> Iterator[bytes]:
    """In pieces, so that only one submission is in memory at a time."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        finalize=lambda value: text.printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent, words=_words, prose=_prose, listing=_listing)
    style = Markup((_HERE / "report.css").read_text(encoding="utf-8"))
    pieces = environment.get_template("report.html").stream(style=style, **facts)
    pieces.enable_buffering(500)
    return (piece.encode() for piece in pieces)


def percent(share: float) -> str:
    """Only all is 100%."""
    return f"{min(math.floor(100 * share + 0.5), 99 + (share >= 1))}%"


def _words(slug: str) -> str:
    return slug.replace("_", " ").capitalize().replace("Cpu", "CPU")


def _prose(words: str) -> Markup:
    """What stands between backticks is code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(Markup.escape(text.printable(words)))))


def _listing(source: str, marked: int | None) -> Markup:
    lines = text.printable(source[:_MAX_CHARACTERS].rstrip()).split("\n")
    shown = [str(Markup.escape(f"{at:3}  {line}")) for at, line in enumerate(lines[:_MAX_LINES], 1)]
    if marked and marked <= len(shown):
        shown[marked - 1] = f"<mark>{shown[marked - 1]}</mark>"
    is_cut = len(lines) > _MAX_LINES or len(source) > _MAX_CHARACTERS
    return Markup("\n".join([*shown, *["     (the rest is left out)"] * is_cut]))
