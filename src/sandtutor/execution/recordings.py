"""A program's frames and objects at each step, for the stepper. It comes from the learner's process."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sandtutor.guest.tracing import MAX_RECORDED_OUTPUT

_Text = Annotated[str, Meta(max_length=1000)]
_Number = Annotated[int, Meta(ge=0, le=10**8)]
_Numbers = Annotated[tuple[_Number, ...], Meta(max_length=30)]
_Span = tuple[_Number, _Number]
_BoxKind = Literal["module", "call", "sequence", "set", "mapping", "fields"]
_Event = Literal["line", "call", "return", "yield", "resume", "raise", "unwind"]
_Labels = Annotated[tuple[_Text, ...], Meta(max_length=60)]
_Values = Annotated[tuple[_Text | _Number, ...], Meta(max_length=60)]
_Boxes = Annotated[
    tuple[tuple[_Number, _BoxKind, _Text, _Text, _Labels, _Values, _Number], ...], Meta(max_length=100)
]
_Output = Annotated[
    str, Meta(max_length=7 * MAX_RECORDED_OUTPUT)
]  # A lone surrogate arrives as six characters.

RecordedStepRow = tuple[_Event, _Span, _Span, _Text, _Output, _Numbers, _Numbers, _Number, _Boxes]
# The code ran to its `end`. Or else it went on, past the limit on `steps` or on `size`, past a `limit` of the
# sandbox, or to where it could not be followed and was `lost`.
Ending = Literal["end", "steps", "size", "limit", "lost"]


class Box(Struct, frozen=True):
    """A frame or an object. Each of its `values` is text, or the `number` of another box.

    `name` is the function's or the class's. `note` is a frame's file, or the text of an object that has no
    values to show. A frame's return value has an empty label. `more` counts the values that are left out.
    """

    number: int
    kind: _BoxKind
    name: str
    note: str
    labels: tuple[str, ...]
    values: tuple[str | int, ...]
    more: int


class RecordedStep(Struct, frozen=True):
    """One moment of a program. `boxes` are those that are new or have changed since the step before.

    `at` has the first and last line of the statement that the event is about; for "line" and "resume" it is
    the next to run. `has_run` is the statement that has just finished. Either is (0, 0) if there is none.

    `frames` are the numbers of the stack's boxes, outermost first, and `lines` say where each is. Of a deep
    stack, `skipped` calls in the middle are left out.
    """

    event: _Event
    at: tuple[int, int]
    has_run: tuple[int, int]
    error: str
    output: str
    frames: tuple[int, ...]
    lines: tuple[int, ...]
    skipped: int
    boxes: tuple[Box, ...]


class Recording(Struct, frozen=True):
    """The steps of a program that was run again. It `differs` if it then printed or raised something else."""

    steps: tuple[RecordedStep, ...]
    ending: Ending
    differs: bool = False
