"""The Result: what happened to a program. It is always safe to show its learner. See docs/library.md."""

import binascii
from typing import Any, Literal

import msgspec

Status = Literal["passed", "failed", "blocked", "timeout", "error"]
StaticEvent = Literal[
    "blocked_import", "blocked_call", "risky_import", "dynamic_code", "outside_path", "endless_loop"
]
Denial = Literal["file_denied", "network_denied", "process_denied"]
Limit = Literal["cpu_limit", "wall_limit", "memory_limit", "output_limit", "disk_limit"]
StrokeKind = Literal["line", "polygon", "dot", "text", "turtle"]
Alignment = Literal["left", "center", "right"]
Font = Literal["sans-serif", "serif", "monospace"]
Box = tuple[float, float, float, float]  # Left, bottom, right and top.
RAISES_PREFIX = "raises "  # Starts a Failure's `expected` or `actual` when that is an exception's name.


class Record(msgspec.Struct, frozen=True):
    """Immutable data that converts to what JSON can hold."""

    def to_dict(self) -> dict[str, Any]:
        # The round trip turns tuples into lists, so that this equals the parsed `--json` output.
        return msgspec.json.decode(msgspec.json.encode(self), type=dict[str, Any])


class SafetyEvent(Record, frozen=True, omit_defaults=True):
    """A finding of the static checks, a refusal by the sandbox, or a limit that was reached.

    `file` is set only when `line` lies outside the entry point.
    """

    type: StaticEvent | Denial | Limit
    detail: str
    line: int | None
    file: str | None = None


class ProgramError(Record, frozen=True, omit_defaults=True):
    """The error that ended a program. `file` is set only when `line` lies outside the entry point."""

    type: str
    message: str
    line: int | None
    file: str | None = None


class OutputFile(Record, frozen=True):
    """A file that the program wrote: UTF-8 in `text`, anything else in `base64`, neither if too large."""

    name: str
    size: int
    media_type: str
    text: str | None = None
    base64: str | None = None

    @property
    def data(self) -> bytes | None:
        if self.text is not None:
            return self.text.encode()
        return None if self.base64 is None else binascii.a2b_base64(self.base64)


class Stroke(Record, frozen=True, omit_defaults=True):
    """One part of a drawing. `points` are x, y, x, y and so on, in pixels, with y pointing up.

    Colours are `#rrggbb`. `size` is the width of a line or a dot, or the size of a text's font. A `polygon`
    is a filled shape or a stamp, and a `turtle` is the shape of one where it stopped.
    """

    kind: StrokeKind
    points: tuple[float, ...]
    colour: str | None = None
    fill: str | None = None
    size: float = 1
    text: str = ""
    align: Alignment = "left"
    font: Font = "sans-serif"
    bold: bool = False
    italic: bool = False


class Drawing(Record, frozen=True):
    """What a program drew with turtle, from the lowest stroke to the highest. `view` is the part to show.

    `description` is for someone who cannot see it, and `notes` tell of what a picture cannot show. If it
    `is_cut`, it passed a limit on size or on timers, and strokes may be missing.
    """

    strokes: tuple[Stroke, ...]
    view: Box
    background: str
    title: str
    description: str
    notes: tuple[str, ...]
    is_cut: bool


class Failure(Record, frozen=True, omit_defaults=True):
    """A test that failed. For a hidden test, only a made-up name is set."""

    name: str
    hidden: bool
    message: str | None
    expected: str | None
    actual: str | None
    line: int | None
    file: str | None = None
    call: str | None = None
    diff: str | None = None
    transcript: str | None = None
    expected_drawing: Drawing | None = None
    actual_drawing: Drawing | None = None


class TestResults(Record, frozen=True, omit_defaults=True):
    """The score of a check. In a plain run the counts are zero, and `passes` and the later fields are None.

    `passes` names the visible tests that passed. `unjudged` names the tests that sandtutor could not judge:
    they earn no points, stay in `max_points`, and are not counted in `failed`.
    """

    passed: int
    failed: int
    failures: tuple[Failure, ...]
    points: float
    max_points: float
    passes: tuple[str, ...] | None = None
    skipped: int | None = None
    notes: tuple[str, ...] | None = None
    unjudged: tuple[str, ...] | None = None

    @property
    def total(self) -> int:
        """How many tests count: all but the skipped ones."""
        return self.passed + self.failed + len(self.unjudged or ())

    @property
    def is_undecided(self) -> bool:
        """Whether some tests are unjudged and none failed, so that the code may be right or wrong."""
        return bool(self.unjudged) and not self.failed


class Isolation(Record, frozen=True):
    """The back end that ran a program, and the layers of its sandbox that were seen to hold."""

    backend: str
    layers: tuple[str, ...]


class Result(Record, frozen=True, kw_only=True):
    status: Status
    stdout: str = ""
    stderr: str = ""
    return_code: int
    duration_ms: int = 0
    test_results: TestResults = TestResults(0, 0, (), 0, 0)
    safety_events: tuple[SafetyEvent, ...] = ()
    error: ProgramError | None = None
    files: tuple[OutputFile, ...] = ()
    drawing: Drawing | None = None
    isolation: Isolation
