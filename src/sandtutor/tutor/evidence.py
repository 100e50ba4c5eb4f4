"""Evidence: all that a cause or a language model may know about one run or check.

Hidden tests, the solution and corrected code have no field here, so feedback cannot give them away.
"""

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
    """A line in one of the learner's files, or the whole file if `line` is None."""

    file: str
    line: int | None = None


class RaisedException(Record, frozen=True):
    """The exception that ended the program or the test.

    subject     the file, module or name that it is about
    in_source   it is a syntax error in the learner's source
    retried     the program kept catching the end of its input, and was stopped for that
    left_out    the subject is on the learner's disk, but was not submitted
    snapshot    the variables and the failing expression when it was raised
    """

    type: str
    message: str
    subject: str
    in_source: bool
    retried: bool
    left_out: bool
    snapshot: ExceptionSnapshot | None = field(name="moment")


class StuckLoop(Record, frozen=True):
    """The loop that a program was in when it was stopped at a limit.

    It is `endless` if its code has no way out. `turns` is what the trace saw of its iterations.
    """

    kind: Literal["while", "for"]
    place: Place
    endless: bool
    turns: OpenLoop | None


class Recursion(Record, frozen=True):
    """A function that was deep in calls to itself. `depth` counts it among the innermost 100 frames."""

    function: str
    place: Place
    depth: int


class FailingTest(Record, frozen=True):
    """The test that the feedback is about: the simplest visible one that failed.

    printed             what the learner's code printed during it
    runs_program        it runs the whole program, and does not call a function
    in_file             it comes from a test file, and is not a case
    none_is_an_answer   the task or a visible case gives None as a right answer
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
    """The place and kind of an edit that helped. The edit itself is left out, since it is the answer.

    kind         a key of the tables in `causes/mistakes/`
    part, name   the learner's own code at that place, for the feedback to quote
    also         other lines with the same mistake
    proven       every test passed with this edit and at most one other
    is_enough    every test passed with this edit alone
    step         the step of the trace at which the mistake took effect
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
    """What the search for a repair found.

    `findings` come from reading the source, not from running it. `suspect` is set if only hidden tests
    failed: it is a finding that is always a mistake, in code that those tests ran.
    """

    repair: Repair | None
    findings: tuple[CodeFinding, ...] = field(name="signs")
    suspect: CodeFinding | None = None


class Evidence(Record, frozen=True, kw_only=True):
    """The facts that feedback is made from.

    In a check, `result` covers all of the tests, while `error` and the fields from `raised` to `trace` are
    about `test`.

    unreadable       why the source could not even be given to Python's parser
    blocked_by       the findings of the static checks that kept the program from running
    frames           the learner's own stack frames when the program ended, innermost first
    wanted_input     the program spent most of its time waiting for input
    clashes          submitted files that have the name of a module
    in_failed_cell   the error ended only one cell of a notebook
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
        """Where the error was. With no error, this is the entry file as a whole."""
        error = self.error
        return Place((error and error.file) or self.entry, error.line if error else None)

    def text_at(self, place: Place) -> str:
        """The source of that line, or "" if there is no such line."""
        lines = self.code.get(place.file, "").split("\n")
        return lines[place.line - 1] if place.line and place.line <= len(lines) else ""
