"""The reports that a cell sends to the host, one JSON object to a line, and the Reader that decodes them.

Once the learner's code has started, it can write anything here, so every report is bounded and checked.
"""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sandtutor.execution.recordings import Ending, RecordedStepRow
from sandtutor.execution.snapshots import ExceptionSnapshot
from sandtutor.execution.traces import CodeFindingRow, OpenLoop, StepRow
from sandtutor.guest.channel import MAX_BRIDGE_BYTES
from sandtutor.guest.turtles import MAX_COORDINATE, MAX_POINTS, MAX_SENT_BYTES, MAX_SIZE, UNITS
from sandtutor.result import Alignment, Denial, Font, StaticEvent, StrokeKind

_MAX_BRACKETS = 700
_MAX_BYTES = MAX_BRIDGE_BYTES + (1 << 20)
_LINE_COST = 100  # Or a million empty lines would cost the host far more than their bytes.
_MAX_STACKS = 130
# What faulthandler writes when the guest crashes or is interrupted.
_DUMPED_FRAME = re.compile(rb'  File "([^"]{1,600})", line (\d{1,8}) in (.{1,600})')

_Short = Annotated[str, Meta(max_length=2000)]
_Long = Annotated[str, Meta(max_length=20_000)]
_Small = Annotated[int, Meta(ge=-1, le=10**8)]
_Number = Annotated[int, Meta(ge=0, le=10**12)]
_Coordinate = Annotated[int, Meta(ge=-MAX_COORDINATE * UNITS, le=MAX_COORDINATE * UNITS)]


class _Row(Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    """A Struct that travels as a JSON array."""


class Frame(_Row, frozen=True):
    """One frame of a call stack."""

    file: _Short
    line: _Small
    function: _Short


class Finding(_Row, frozen=True):
    """Something that a static check found.

    `topic` says what the program was trying to do, so that feedback can offer another way to do it.
    """

    type: StaticEvent
    detail: str
    file: str
    line: int
    severity: Literal["risky", "dangerous", "denied"]
    topic: str


class Loop(_Row, frozen=True):
    """A loop in the source. A `menu` has a way out of an always true condition, and `endless` has none."""

    file: str
    function: str
    line: int
    last_line: int
    kind: Literal["for", "while", "menu", "endless"]


class Clash(_Row, frozen=True):
    """A learner's file that hides a well-known module."""

    module: str
    imports_itself: bool


class StrokeRow(_Row, frozen=True):
    """A `result.Stroke`, with its lengths in `UNITS`. It replaces any earlier one with its `number`."""

    number: _Number
    layer: _Number
    kind: StrokeKind
    points: Annotated[tuple[_Coordinate, ...], Meta(min_length=2, max_length=2 * MAX_POINTS + 2)]
    colour: Annotated[str, Meta(pattern=r"\A(#[0-9a-f]{6})?\Z")]
    fill: Annotated[str, Meta(pattern=r"\A(#[0-9a-f]{6})?\Z")]
    size: Annotated[int, Meta(ge=UNITS, le=MAX_SIZE * UNITS)]
    text: Annotated[str, Meta(max_length=10 * MAX_POINTS)] = ""
    align: Alignment = "left"
    font: Font = "sans-serif"
    bold: bool = False
    italic: bool = False


# The fields of an Edit, in guest/repair/editing.py.
EditRow = tuple[
    str,
    str,
    int,
    str,
    str,
    str,
    int,
    int,
    tuple[int, ...],
    tuple[tuple[int, int, str], ...],
    int,
    bool,
    tuple[str, ...],
]
_Frames = Annotated[tuple[Frame, ...], Meta(max_length=200)]


class _Report(Struct, frozen=True, tag_field="kind", tag=True, forbid_unknown_fields=True):
    """A message from a cell. Its class name is its `kind` on the wire, so the guest spells that too."""


class Loading(_Report, frozen=True):
    """The cell has started to load the submission. A failure after this is caused by the source."""

    fits: bool
    ipython_error: _Short = ""


class Loaded(_Report, frozen=True):
    """What the static checks found. It is sent before the learner's code starts, so it can be believed."""

    blocking: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    loops: tuple[Loop, ...] = ()
    clashes: tuple[Clash, ...] = ()
    catches_memory_error: bool = False


class Waiting(_Report, frozen=True):
    """The program has started, or stopped, waiting for input."""

    on: bool


class Sleeping(_Report, frozen=True):
    """The program says that it will sleep for this long at most."""

    milliseconds: _Small


class Stuck(_Report, frozen=True):
    """The program is in the `while` loop that starts on this line, and has proved that it can never end."""

    file: _Short
    line: _Small


class Denied(_Report, frozen=True):
    """The sandbox refused something that the program tried."""

    type: Denial
    detail: _Short
    frames: _Frames


class Drew(_Report, frozen=True):
    """The turtle drawing has changed. If it `is_new`, it starts empty. If it `is_cut`, no more will come.

    `window` has two opposite corners of the part to show, if the program chose one.
    """

    strokes: tuple[StrokeRow, ...] = ()
    erased: tuple[_Number, ...] = ()
    is_new: bool = False
    is_cut: bool = False
    background: Annotated[str, Meta(pattern=r"\A#[0-9a-f]{6}\Z")] = "#ffffff"
    title: _Short = ""
    window: tuple[_Coordinate, _Coordinate, _Coordinate, _Coordinate] | None = None
    notes: Annotated[tuple[Literal["events", "timers", "images"], ...], Meta(max_length=3)] = ()


class Raised(_Report, frozen=True):
    """An exception ended the trial.

    `frames` are the learner's own, innermost first. `subject` is the file, module or name at issue.
    """

    type: _Short
    message: _Long
    frames: _Frames = ()
    subject: _Short = ""
    errno: _Short | None = None
    in_source: bool = False  # A syntax error in one of the learner's files, not in text given to `eval`.
    retried: bool = False
    snapshot: ExceptionSnapshot | None = None


class CellFailed(Raised, frozen=True):
    """A notebook's cell raised, and the check went on. It `is_excused` if the sandbox may be the reason."""

    is_excused: bool = False


class NotFound(_Report, frozen=True):
    """The learner's code, or a library at its call, tried to import a module that is not there."""

    module: _Short
    is_for_a_library: bool = False


class Finished(_Report, frozen=True):
    """The trial has ended. If `reusable`, the cell can run another test of the same submission.

    If the code is also `self_contained`, the cell can run several cases as one trial.
    """

    code: Annotated[int, Meta(ge=0, le=255)]
    reusable: bool = False
    self_contained: bool = False


class Imported(_Report, frozen=True):
    """The learner's module has loaded, and the case's own call begins."""


class PassedOver(_Report, frozen=True):
    """A top-level statement failed, and the exercise asked to go on."""

    type: _Short
    frames: _Frames


class Answered(_Report, frozen=True):
    """The result of a case's call: its value as a flat list of words, or the classes of its exception."""

    words: tuple[str, ...] = ()
    raised: tuple[_Short, ...] = ()


class Stepped(_Report, frozen=True):
    """One step of a trace."""

    step: StepRow


class Traced(_Report, frozen=True):
    """The trace is over. The program has `ended`, or else was stopped for taking too many steps."""

    ended: bool
    cut: bool
    findings: Annotated[tuple[CodeFindingRow, ...], Meta(max_length=50)]
    loops: Annotated[tuple[OpenLoop, ...], Meta(max_length=50)]


class Recorded(_Report, frozen=True):
    """The calls that one test made to the solution, as expressions that can be replayed."""

    script: tuple[str, ...]


class StepRecorded(_Report, frozen=True):
    """One step for the stepper, with its frames and objects."""

    step: RecordedStepRow


class RecordingEnded(_Report, frozen=True):
    """The steps for the stepper are over."""

    ending: Ending


TraceReport = Stepped | Traced | Recorded | StepRecorded | RecordingEnded


class Proposed(_Report, frozen=True):
    """Edits to try, and findings in the source. It is sent before any of the learner's code has run.

    `structure` is as in guest/repair/structure.py, and `statements` is their count. A `route`
    lists edits by number that together lead to a right answer.
    """

    edits: tuple[EditRow, ...] = ()
    findings: tuple[CodeFindingRow, ...] = ()
    structure: tuple[EditRow, ...] = ()
    statements: int = 0
    route: tuple[int, ...] = ()


class Watched(_Report, frozen=True):
    """The values at each visit of one line, by the code that gave them. That of `code` itself is under ""."""

    code: _Short
    opening: _Short  # What stands before `code` in its statement, such as "total+=".
    visits: tuple[dict[_Short, _Short], ...]


class Operations(_Report, frozen=True):
    """The operations that a repair brings in, by their names in guest/repair/operations.py."""

    names: tuple[_Short, ...]


class Behaved(_Report, frozen=True):
    """What an edited program did. Each distinct behaviour is sent once, and goes by its number after that.

    `effects` are what a script's calls did besides giving their values. The `line` of an exception tells
    a candidate that got further from one that did not.
    """

    words: tuple[str, ...] = ()
    raised: tuple[_Short, ...] = ()
    line: _Small = 0
    loaded: bool = True
    overran: bool = False
    stdout: str = ""
    exit_code: _Small = 0
    files: dict[str, str] = {}
    effects: tuple[str, ...] = ()
    drawing: str = ""  # The JSON of a Drew with all of it, if the probe asks for that.


class Tried(_Report, frozen=True):
    """What some edited programs did: the `steps` of each, and in turn its behaviour on each test input.

    `covered` lists the lines and functions that ran.
    """

    behaviours: tuple[_Small, ...]
    steps: tuple[_Small, ...]
    covered: tuple[_Short, ...] = ()


class Remark(_Row, frozen=True):
    """Code that may be worth advice. `key` names its words, which quote `part` and `other`.

    It is on the first of `lines`. The rest belong to the same mistake.
    """

    key: _Short
    file: _Short
    lines: Annotated[tuple[_Small, ...], Meta(min_length=1, max_length=50)]
    part: _Short
    other: _Short

    @property
    def cause(self) -> str:
        return self.key.partition(".")[0]


class Advised(_Report, frozen=True):
    """The remarks on a submission, from a cell in which none of it has run."""

    remarks: tuple[Remark, ...]


# The rest come from the cell that runs pytest, and mean nothing from a learner's.


Weighting = Literal["marker", "weight", "none"]


class LeaderboardEntry(Struct, frozen=True, forbid_unknown_fields=True):
    """A value that a test gave to Gradescope's leaderboard."""

    name: _Short
    order: _Short
    value: float | _Short | None = None


class GradescopeInfo(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What gradescope_utils' decorators say of a test. `title` is the first line of its docstring."""

    title: _Short | None = None
    number: _Short | None = None
    tags: tuple[_Short, ...] = ()
    visibility: Literal["visible", "hidden", "after_due_date", "after_published"] | None = None
    leaderboard: LeaderboardEntry | None = None


class Listed(_Report, frozen=True):
    """pytest has collected this test.

    `weighting` says what set its points: our marker, gradescope_utils' `weight`, or nothing.
    """

    name: _Short
    points: Annotated[float, Meta(ge=0, le=1e6)]
    function: _Short = ""
    counts: bool = True  # If not, it runs only for the sake of later tests.
    weighting: Weighting = "none"
    gradescope: GradescopeInfo | None = None


class Withheld(_Report, frozen=True):
    """The lines of a visible file that hold a test which a decorator marks as hidden."""

    file: _Short
    first: _Small
    last: _Small


class Collected(_Report, frozen=True):
    """pytest has listed all the tests."""

    may_vary: bool = False  # The list of tests may depend on the learner's code.


class Started(_Report, frozen=True):
    """The test with this number has started."""

    number: _Small


class Mistake(Struct, frozen=True, forbid_unknown_fields=True):
    """An error in a test file's own code.

    `module` is the one that it could not import. `after_a_call` applies to a run with a stub in place of the
    learner's code, and says that the test had already called the stub.
    """

    where: _Short
    line: _Small | None
    message: _Long
    module: _Short | None = None
    after_a_call: bool = False


class Ended(_Report, frozen=True):
    """How a test ended. If it is unjudged, `message` says what it does that the bridge cannot carry.

    - `is_final`: the failure gets no second opinion.
    - `needs_second_opinion`: the bridge had to guess, so a pass must be confirmed in one cell.
    - `suspects_bridge`, `suspects_exercise`: the bridge, or a mistake in the test, may be why it failed.
    - `needs_restart`: both cells must be replaced before the next test.
    """

    number: _Small
    outcome: Literal["passed", "failed", "skipped", "unjudged"]
    score: Annotated[float, Meta(ge=-1e6, le=1e6)] | None = None
    gradescope: GradescopeInfo | None = None
    is_final: bool = False
    needs_second_opinion: bool = False
    suspects_bridge: bool = False
    needs_restart: bool = False
    missing_name: _Short = ""  # What the test could not import from the learner's module.
    import_failed: bool = False
    suspects_exercise: bool = False
    calls: Annotated[tuple[_Small, ...], Meta(max_length=500)] = ()  # The calls that a failure comes from.
    error_type: _Short = ""
    mistake: Mistake | None = None
    message: _Long | None = None
    expected: str | None = None
    actual: str | None = None
    call: _Long | None = None
    transcript: str | None = None


class GaveUp(_Report, frozen=True):
    """The tests cannot be collected."""

    mistake: Mistake


class BridgeMessage(Struct, frozen=True):
    """A message between the tests' cell and the learner's. The host passes it on without reading it."""

    data: bytes


Report = (
    Loading
    | Loaded
    | Waiting
    | Sleeping
    | Stuck
    | Denied
    | Drew
    | Raised
    | CellFailed
    | NotFound
    | Finished
    | Imported
    | PassedOver
    | Answered
    | TraceReport
    | Proposed
    | Behaved
    | Tried
    | Advised
    | Watched
    | Operations
    | Listed
    | Collected
    | Started
    | Ended
    | Withheld
    | GaveUp
)

_DECODER: msgspec.json.Decoder[Report] = msgspec.json.Decoder(Report)


class Reader:
    """Splits a cell's control stream into reports, up to a limit on its size.

    `garbled` says that a line was not a report. Such lines may be a dump by faulthandler: `stacks` then has
    one entry for each thread, with the main thread's last.
    """

    def __init__(self) -> None:
        self._partial = bytearray()
        self.renew()

    def renew(self) -> None:
        """Reset the size limit and the stacks, for the next trial."""
        self.stacks: list[list[Frame]] = []
        self.garbled = False
        self._room = _MAX_BYTES
        self._room_for_drawing = 2 * MAX_SENT_BYTES

    @property
    def overflowed(self) -> bool:
        return self._room < 0

    @property
    def used(self) -> int:
        return _MAX_BYTES - self._room

    def passed_on(self, message: BridgeMessage) -> None:
        """Stop counting a message against the size limit, since the host no longer holds it."""
        self._room = min(self._room + len(message.data) + _LINE_COST + 3, _MAX_BYTES)

    def feed(self, data: bytes) -> Iterator[Report | BridgeMessage]:
        """Take more bytes, and yield the reports that they complete."""
        self._room -= len(data)
        if self.overflowed:
            return
        self._partial += data
        if b"\n" not in data:
            return
        *lines, rest = bytes(self._partial).split(b"\n")
        self._partial = bytearray(rest)
        for line in filter(None, lines):
            self._room -= _LINE_COST
            if line.startswith(b"@"):
                yield BridgeMessage(line[1:])
            elif report := _decode(line):
                if isinstance(report, Drew) and self._room_for_drawing > 0:
                    # The host keeps only the latest drawing, which has limits of its own.
                    self._room_for_drawing -= len(line) + _LINE_COST
                    self._room += len(line) + _LINE_COST + 2
                yield report
            else:
                self.garbled = True
                self._note_dumped(line)

    def _note_dumped(self, line: bytes) -> None:
        if line.endswith(b"(most recent call first):") and len(self.stacks) < _MAX_STACKS:
            self.stacks.append([])
        elif self.stacks and len(self.stacks[-1]) < 100 and (found := _DUMPED_FRAME.fullmatch(line)):
            file, function = (part.decode("ascii", "replace") for part in found.group(1, 3))
            self.stacks[-1].append(Frame(file, int(found[2]), function))


def _decode(line: bytes) -> Report | None:
    # The decoder recurses in C, and the guest escapes the brackets inside its strings.
    if not line.startswith(b"{") or line.count(b"[") + line.count(b"{") > _MAX_BRACKETS:
        return None
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
