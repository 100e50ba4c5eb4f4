"""The part of the Evidence that says what the search for a repair found."""

from msgspec import field

from sandtutor.execution.traces import CodeFinding
from sandtutor.result import Record
from sandtutor.tutor.evidence.run import Place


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
