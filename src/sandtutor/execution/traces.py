"""A step-by-step trace of a program. It comes from the learner's process, so it may be false."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

_Text = Annotated[str, Meta(max_length=1000)]
_Number = Annotated[int, Meta(ge=0, le=10**8)]
_Values = Annotated[dict[_Text, _Text], Meta(max_length=20)]

StepRow = tuple[
    Literal["call", "line", "enter", "return", "raise"], _Text, _Number, _Text, _Number, _Values, _Text, _Text
]
CodeFindingRow = tuple[_Text, _Text, _Number, _Text, _Text]


class Step(Struct, frozen=True):
    """One executed line, call, return or exception.

    `variables` are as the step left them. `value` is what it returned or raised. A line that `enters` a
    function, class or file has not finished: the next steps are those of the code that it waits for.
    """

    event: Literal["call", "line", "return", "raise"]
    file: str
    line: int
    function: str
    depth: int
    variables: dict[str, str]
    output: str
    value: str
    enters: str = ""


class CodeFinding(Struct, frozen=True):
    """Something about a line that often goes with a mistake. `name` is the variable at issue, if any."""

    kind: str
    file: str
    line: int
    function: str
    name: str


class OpenLoop(Struct, frozen=True, forbid_unknown_fields=True):
    """A loop that was still going when the trace ended, with the variables that its ending depends on.

    It is `stuck` if none of them changed. `changed` has first and last values. `updates` are the lines in
    the loop that set or change them.

    If the loop came back to a state that it had been in, and so can never end, `repeated` has the values
    that it sets, as they were both times.
    """

    file: _Text
    line: _Number
    turns: _Number
    unchanged: _Values
    changed: Annotated[dict[_Text, tuple[_Text, _Text]], Meta(max_length=20)]
    stuck: bool
    grows: _Text
    repeated: _Values = {}
    updates: Annotated[tuple[_Number, ...], Meta(max_length=20)] = ()


class Trace(Struct, frozen=True):
    """The steps that a program took. It is `cut` if there were more than it can hold.

    Only the page's reviews have a `replay`, with which tutor/recording.py can run the program again.
    """

    steps: tuple[Step, ...]
    cut: bool
    findings: tuple[CodeFinding, ...] = field(default=(), name="signs")
    loops: tuple[OpenLoop, ...] = ()
    replay: bytes | UnsetType = UNSET
