"""The parts of the Evidence that say where and how a program ended."""

from typing import Literal

from msgspec import field

from sandtutor.execution.reports import Finding
from sandtutor.execution.snapshots import ExceptionSnapshot
from sandtutor.execution.traces import OpenLoop
from sandtutor.result import Record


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
    """The loop that a program was in when it was stopped at a limit, or ran out of input.

    It is `endless` if its code has no way out, and `finding` is what the static checks said of that.
    `inner_break` has the lines of a `break` in it that leaves only an inner loop, and of that loop. `turns`
    is what the trace saw of its iterations. If it `is_proved` never to end, it was stopped before the limit.
    """

    kind: Literal["while", "for"]
    place: Place
    endless: bool
    turns: OpenLoop | None
    is_proved: bool = False
    finding: Finding | None = None
    inner_break: tuple[int, int] | None = None


class Recursion(Record, frozen=True):
    """A function that was deep in calls to itself. `depth` counts it among the innermost 100 frames."""

    function: str
    place: Place
    depth: int
