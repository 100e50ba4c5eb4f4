"""The evidence packet: all that a cause or a model may see. Hidden tests and the solution are not in it."""

from typing import Literal

from msgspec import field

from sandtutor.execution.reports import Clash, Finding, Frame
from sandtutor.execution.snapshots import ExceptionSnapshot
from sandtutor.execution.traces import CodeFinding, OpenLoop, Trace
from sandtutor.result import Failure, Limit, ProgramError, Record, Result
from sandtutor.submission import Unreadable

# Where the learner reads the feedback, which decides what they can do next: at a terminal they can add a
# flag, on a page they can edit and run again, and with a feedback file they can only hand in again or ask.
Audience = Literal["terminal", "page", "file"]


class Place(Record, frozen=True):
    file: str
    line: int | None = None


class RaisedException(Record, frozen=True):
    """`subject` is the file, module or name at issue; `left_out` that it lies unselected on the disk."""

    type: str
    message: str
    subject: str
    in_source: bool
    retried: bool
    left_out: bool
    snapshot: ExceptionSnapshot | None = field(name="moment")


class StuckLoop(Record, frozen=True):
    """It is `endless` if it has no way out. `turns` are what the trace saw of it."""

    kind: Literal["while", "for"]
    place: Place
    endless: bool
    turns: OpenLoop | None


class Recursion(Record, frozen=True):
    """`depth` counts this function among the innermost hundred frames."""

    function: str
    place: Place
    depth: int


class FailingTest(Record, frozen=True):
    """The simplest visible one. It `runs_program` or calls into it, and is a case or a test `in_file`.

    `none_is_an_answer` if the task or a visible case says so.
    """

    failure: Failure
    setup: str
    printed: str
    runs_program: bool
    in_file: bool
    none_is_an_answer: bool
    should_raise: str = ""  # The exception that the call should have raised, if that is why it failed.
    wrong_output: bool = False  # It failed on the printed text.
    wrong_file: str = ""  # It failed on this file, which the program should have written.
    missing_name: str = ""  # A test file could not import this name from the learner's module.


class Repair(Record, frozen=True):
    """Where an edit helped, and of what kind it was, but not the edit. `part` and `name` are the learner's.

    It is `proven` if every test passed with it and one other at most, and `is_enough` if with it alone.
    `also` are other lines with the same mistake. At `step` of the trace, the mistake took effect.
    """

    kind: str
    place: Place
    function: str
    part: str
    name: str
    also: tuple[int, ...]
    proven: bool
    is_enough: bool
    step: int | None


class Experiments(Record, frozen=True):
    """`signs` are what the text of the code shows. The `suspect` is a plain mistake that the failure met."""

    repair: Repair | None
    findings: tuple[CodeFinding, ...] = field(name="signs")
    suspect: CodeFinding | None = None


class Evidence(Record, frozen=True, kw_only=True):
    """In a check, `error` and all from `raised` on are about `test`.

    `frames` are the learner's own when the program ended, innermost first. If the error is `in_failed_cell`,
    it ended only one cell of a notebook.
    """

    task: str = ""
    code: dict[str, str]
    entry: str
    result: Result
    test: FailingTest | None = None
    error: ProgramError | None
    unreadable: Unreadable | None
    blocked_by: tuple[Finding, ...]
    raised: RaisedException | None
    frames: tuple[Frame, ...]
    limit: Limit | None
    wanted_input: bool
    import_failed: bool
    loop: StuckLoop | None
    recursion: Recursion | None
    clashes: tuple[Clash, ...]
    trace: Trace | None
    experiments: Experiments | None = None
    in_failed_cell: bool = False
    ran_out_of_time: bool = False  # Before every visible test of a check had run.
    audience: Audience = "terminal"

    @property
    def is_check(self) -> bool:
        return self.result.test_results.passes is not None

    @property
    def place(self) -> Place:
        error = self.error
        return Place((error and error.file) or self.entry, error.line if error else None)

    def text_at(self, place: Place) -> str:
        lines = self.code.get(place.file, "").split("\n")
        return lines[place.line - 1] if place.line and place.line <= len(lines) else ""
