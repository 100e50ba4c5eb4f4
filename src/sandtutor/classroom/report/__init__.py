"""Renders the teacher's report: one HTML file that loads nothing, and can be read without its script.

    class_stats.py     counts the class as it is graded; wrong_answers.py groups the wrong answers
    overview.py        the charts, and what each learner is sorted and filtered by
    page.html          the page, with summary.html above the list and learner.html for each row of it
    script.js          sorts, filters and follows links. It is used as it is, with no build
    words.toml         the words for statuses, events and groups

Every value is escaped, since much of it comes from learners. The content policy allows only our own script
and style, by their hashes, and pictures in data: URLs.
"""

import base64
import hashlib
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from sandtutor import text
from sandtutor.classroom import pictures
from sandtutor.classroom.report import overview, words
from sandtutor.classroom.report.class_stats import ClassStats
from sandtutor.classroom.rows import GradeRow, PartRow, number
from sandtutor.exercises.assignment import Assignment, Part
from sandtutor.tutor.assessment import Assessment, GradedTest
from sandtutor.tutor.feedback import quotes_all

if TYPE_CHECKING:
    import jinja2

MAX_PICTURE_BYTES = 100 << 20  # In one report. The rest are only in feedback/.
_HERE = Path(__file__).parent
_MAX_LINES = 500
_MAX_CHARACTERS = 50_000


class PartView(NamedTuple):
    """One part of a learner's work. If it was tested, it has an `assessment`, and the `sources` that ran.

    `notes` say how it went and how its files were selected, and leave out the teacher's mark.
    """

    part: Part
    row: PartRow
    assessment: Assessment | None
    sources: dict[str, str]
    notes: Sequence[str] = ()


class LearnerView(NamedTuple):
    """What the report shows of one learner.

    If any part was not tested, or got no score from its tests, `files` has all that they handed in, with the
    text of each file that can be shown. `notes` are about the submission as a whole.
    """

    row: GradeRow
    parts: list[PartView]
    files: dict[str, str | None]
    notes: Sequence[str] = ()

    @property
    def tested_sources(self) -> set[str]:
        return {source for part in self.parts for source in part.sources.values()}


class _PictureBudget:
    """Makes data: URLs until the report holds MAX_PICTURE_BYTES of pictures, and then empty ones."""

    def __init__(self) -> None:
        self._left = MAX_PICTURE_BYTES

    def url(self, picture: pictures.Picture) -> str:
        self._left -= len(picture.data)
        if self._left < 0:
            return ""
        return f"data:{picture.media_type};base64,{base64.b64encode(picture.data).decode()}"


def load_templates() -> "jinja2.Environment":
    """Compile the templates for one report. That is slow, and can be done while the sandbox starts."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        auto_reload=False,
        optimized=False,  # Folding constants takes longer than it saves.
        finalize=lambda value: text.printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent, prose=_prose, listing=_listing, some=text.some)
    environment.filters.update(pictures=pictures.of, data_url=_PictureBudget().url, counted=_count)
    environment.filters.update(reasons=overview.reasons_to_review, shorten=text.shorten)
    environment.filters.update(plain_passes=_plain_passes)
    environment.globals.update(words=words.table, bands=overview.BANDS, quotes_all=quotes_all)
    for name in ("page.html", "summary.html", "learner.html"):
        environment.get_template(name)
    return environment


def render(
    environment: "jinja2.Environment",
    *,
    assignment: Assignment,
    rows: Sequence[GradeRow],
    stats: ClassStats,
    learners: Iterable[LearnerView],
    warnings: Sequence[str],
    searched: bool,
) -> Iterator[bytes]:
    """Render the page in chunks, so that only one learner's work is in memory at a time."""
    environment.globals.update(rows=rows, view=overview.Overview(assignment, rows, stats), searched=searched)
    style, script = ((_HERE / name).read_text(encoding="utf-8") for name in ("style.css", "script.js"))
    pieces = environment.get_template("page.html").stream(
        assignment=assignment,
        stats=stats,
        learners=learners,
        warnings=warnings,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'",
    )
    pieces.enable_buffering(20)
    return (piece.encode() for piece in pieces)


def percent(share: float) -> str:
    """A share from 0 to 1 as a whole percentage. Anything short of 1 shows as 99% at most."""
    return f"{min(math.floor(100 * share + 0.5), 99 + (share >= 1))}%"


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _count(amount: int, noun: str = "learner") -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def _plain_passes(tests: Sequence[GradedTest]) -> list[str]:
    """The names of the tests that passed, and have no score of their own to show."""
    return [test.name for test in tests if test.state == "passed" and test.score is None]


def _prose(said: str) -> Markup:
    """Escape the text, and show what is between backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(Markup.escape(text.printable(said)))))


def _listing(source: str, highlighted: int | None = None) -> Markup:
    """Source code as HTML, with line numbers and one highlighted line."""
    lines = str(Markup.escape(text.printable(source[:_MAX_CHARACTERS].rstrip()))).split("\n")
    shown = [f"{at:3}  {line}" for at, line in enumerate(lines[:_MAX_LINES], 1)]
    if highlighted and 0 < highlighted <= len(shown):
        shown[highlighted - 1] = f"<mark>{shown[highlighted - 1]}</mark>"
    is_cut = len(lines) > _MAX_LINES or len(source) > _MAX_CHARACTERS
    return Markup("\n".join([*shown, *["     (the rest is left out)"] * is_cut]))
