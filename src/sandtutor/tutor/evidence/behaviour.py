"""The part of the Evidence that says what a wrong program does on many inputs."""

from typing import Literal

from sandtutor.result import Record
from sandtutor.tutor.evidence.run import Place


class InputSplit(Record, frozen=True):
    """A kind of input on which the code mostly fails, while it mostly works on the rest.

    kind      a key of `inputs` in `causes/regularities.toml`
    holds     the code fails where that description is true. Otherwise it fails where it is false
    about     the positions of the inputs that it describes
    number    the number in it, if it has one
    size      how many of the runs were of the failing kind
    failed    how many of those failed
    """

    kind: str
    holds: bool
    about: tuple[int, ...]
    number: str
    size: int
    failed: int


class Regularity(Record, frozen=True):
    """What held in the runs of the learner's code on visible and generated inputs.

    kind      a key of `causes/regularities.toml`, such as "same_answer.always"
    role      why `place` matters: it gave the `answer`, it ran only in the failing runs (`path`), it kept the
              line `skipped` from running (`guard`), or the code `stopped` there
    value     the learner's own answer or exception, or the size of their error
    about     the position of the input that `kind` is about
    names     the learner's names for the inputs, where they are known
    is_typed  the inputs are typed lines, and not arguments
    item      what an answer consists of
    """

    kind: str
    place: Place
    role: Literal["answer", "path", "guard", "stopped"]
    tried: int
    failed: int
    split: InputSplit | None = None
    value: str = ""
    about: int = 0
    names: tuple[str, ...] = ()
    is_typed: bool = False
    item: Literal["item", "line", "character"] = "item"
    skipped: int = 0
    omits_slow: bool = False  # Runs that reached the limit on steps are not counted.
