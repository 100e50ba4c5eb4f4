"""The part of the Evidence that says what the search for a repair found."""

from msgspec import field

from sandtutor.execution.traces import CodeFinding
from sandtutor.result import Record
from sandtutor.tutor.evidence.run import Place

# Kinds of finding that are a mistake in any program, each with the kind of mistake.
PLAIN_MISTAKES = {
    "one_turn": "single_turn",
    "cuts_off": "extra_return",
    "not_called": "not_called",
    "lone_comparison": "comparison_for_assignment",
    "incomplete_condition": "incomplete_condition",
    "overwritten_parameter": "overwritten_parameter",
    "replaced_parameter": "replaced_parameter",
}


class Observation(Record, frozen=True):
    """The values at one line of the learner's, at one moment of a visible test.

    `code` is the line's condition or value, and `parts` are pieces of it. It gave `value`, and the repaired
    line gave `needed`, if that is known. `is_only` is false if the line ran at other times too.
    """

    variables: dict[str, str]
    parts: dict[str, str]
    code: str
    value: str
    needed: str
    is_only: bool


class Repair(Record, frozen=True):
    """The place and kind of an edit that helped. The edit itself is left out, since it is the answer.

    kind           a key of the tables in `causes/mistakes/`
    part, name     the learner's own code at that place, for the feedback to quote
    also           the other lines of a proven repair, or else those with the same mistake
    uses           the learner's variables that the repaired code there is made from, if that is worth telling
    operations     what the repaired code there does anew, as keys of `operations` in `causes/repairs.toml`
    is_slip        it is a general edit that stands alone or undoes a common slip, so its words are exact
    proven         every test passed with this edit and a few others, and the code agreed with the solution
    goes_further   one of those is in another file, or adds a function
    """

    kind: str
    place: Place
    function: str
    part: str
    name: str
    also: tuple[int, ...]
    uses: tuple[str, ...]
    operations: tuple[str, ...]
    is_slip: bool
    proven: bool
    goes_further: bool
    observation: Observation | None


class Experiments(Record, frozen=True):
    """What the search for a repair found.

    `findings` come from reading the source, not from running it. `suspect` is set if only hidden tests
    failed: it is a finding that is always a mistake, in code that those tests ran.
    """

    repair: Repair | None
    findings: tuple[CodeFinding, ...] = field(name="signs")
    suspect: CodeFinding | None = None
