"""Renders the teacher's report from report.html: one file, with no scripts or links to load.

Every value is escaped, since much of it comes from learners.
"""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from sandtutor import text
from sandtutor.classroom.rows import GradeRow, PartRow, number
from sandtutor.exercises.assignment import Part
from sandtutor.tutor.assessment import Assessment

_HERE = Path(__file__).parent
_MAX_LINES = 500
_MAX_CHARACTERS = 50_000


class PartView(NamedTuple):
    """One part of a learner's work. If it was tested, it has an `assessment`, and the `sources` that ran."""

    part: Part
    row: PartRow
    assessment: Assessment | None
    sources: dict[str, str]


class LearnerView(NamedTuple):
    """What the report shows of one learner.

    If the tests left any part without a score, `files` has all that they handed in, with the text of each
    file that can be shown.
    """

    row: GradeRow
    parts: list[PartView]
    files: dict[str, str | None]


def render(**values: object) -> Iterator[bytes]:
    """Render the template in chunks, so that only one submission is in memory at a time."""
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
    pieces = environment.get_template("report.html").stream(style=style, **values)
    pieces.enable_buffering(500)
    return (piece.encode() for piece in pieces)


def percent(share: float) -> str:
    """A share from 0 to 1 as a whole percentage. Anything short of 1 shows as 99% at most."""
    return f"{min(math.floor(100 * share + 0.5), 99 + (share >= 1))}%"


def _words(slug: str) -> str:
    """An identifier such as `cpu_limit` as words: "CPU limit"."""
    return slug.replace("_", " ").capitalize().replace("Cpu", "CPU")


def _prose(words: str) -> Markup:
    """Escape the text, and show what is between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(Markup.escape(text.printable(words)))))


def _listing(source: str, highlighted: int | None) -> Markup:
    """Source code as HTML, with line numbers and one highlighted line."""
    lines = text.printable(source[:_MAX_CHARACTERS].rstrip()).split("\n")
    shown = [str(Markup.escape(f"{at:3}  {line}")) for at, line in enumerate(lines[:_MAX_LINES], 1)]
    if highlighted and highlighted <= len(shown):
        shown[highlighted - 1] = f"<mark>{shown[highlighted - 1]}</mark>"
    is_cut = len(lines) > _MAX_LINES or len(source) > _MAX_CHARACTERS
    return Markup("\n".join([*shown, *["     (the rest is left out)"] * is_cut]))
