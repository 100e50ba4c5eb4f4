"""The variables and the failing expression at the time of an exception, as a cell reports them.

They come from the learner's process, so they may be false. Each `kind` is a plain string, not a Literal,
because a report that failed to decode would change the result.
"""

from typing import Annotated

from msgspec import Meta, Struct

_Text = Annotated[str, Meta(max_length=1000)]
_Texts = Annotated[tuple[_Text, ...], Meta(max_length=20)]


class _SnapshotPart(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Origin(_SnapshotPart, frozen=True):
    """Where a None or a piece of text was made. `name` is the method or function that made it.

    A None's `kind` is method, no_return, prints, some_paths, returns_none, lookup, environment or literal.
    That of text is input, split, file, formatted or literal.
    """

    kind: _Text
    file: _Text
    line: int
    name: _Text = ""


class Operand(_SnapshotPart, frozen=True):
    """A part of the failing expression. `type` and `shown` are empty if only running code could tell.

    `set_on` is the line that gave a name its value. `loop` is what the `for` on `loop_line` goes through,
    if the operand uses that loop's variable. A function or class of the learner's has `parameters`.
    `came_empty` marks a parameter that is empty, though its function takes nothing out of it.
    """

    source: _Text = ""
    type: _Text = ""
    shown: _Text = ""
    is_literal: bool = False
    number: int | None = None
    length: int | None = None
    item_types: _Texts = ()
    keys: _Texts = ()
    set_on: int = 0
    came_empty: bool = False
    loop: _Text = ""
    loop_line: int = 0
    parameters: _Texts | None = None
    defined_in: _Text = ""
    defined_on: int = 0
    none_from: Origin | None = None
    text_from: Origin | None = None


class Clue(_SnapshotPart, frozen=True):
    """A fact that may explain the exception, such as a similar name or a line that changes a list."""

    kind: _Text
    name: _Text = ""
    line: int = 0


_Operands = Annotated[tuple[Operand, ...], Meta(max_length=20)]


class ExceptionSnapshot(_SnapshotPart, frozen=True):
    """The state of a program when an exception ended it.

    `variables` has an entry for each of the learner's innermost frames, innermost first. The other fields
    describe the expression that failed in the innermost one:

    form       word           operands
    name       the name
    attribute  the attribute  what is before the dot
    subscript  load or store  the container, the index
    call       what is called the function, its arguments; `owner` is what is before the dot
    operator   its sign       each side
    loop                      what is gone through
    unpack     how many names what is unpacked, if it is not a loop's item
    format                    each value that has a format
    assert, raise

    `values` are the names and items that it reads. `in_library` says that code which it called raised.
    A RecursionError has no failing expression, and its `clues` are about the function that called itself.
    """

    variables: tuple[dict[_Text, _Text], ...] = ()
    form: _Text = ""
    source: _Text = ""
    word: _Text = ""
    operands: _Operands = ()
    owner: Operand | None = None
    values: dict[_Text, _Text] = {}
    clues: Annotated[tuple[Clue, ...], Meta(max_length=20)] = ()
    in_library: bool = False
