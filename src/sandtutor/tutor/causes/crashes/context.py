"""An exception and its Moment, made safe for the rules to read and to quote."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution.snapshots import Clue, ExceptionSnapshot, Operand
from sandtutor.tutor.causes.wording import Diagnosis, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, Place, RaisedException

_MAX_TEXT = 70
_MAX_NUMBER = 10**15
_BOTH_TYPES = re.compile(
    r"""(?:operand type\(s\) for .+:|between instances of) '(.+)' and '(.+)'"""
    r"""|can only concatenate (\w+) \(not "(.+)"\)"""
)


class CrashContext:
    """`first` and `second` are the operands, and are empty where the Moment has none."""

    def __init__(self, evidence: Evidence, raised: RaisedException) -> None:
        self.evidence = evidence
        self.type = quote(raised.type)
        self.message = text.printable(text.shorten(raised.message, 200)).replace("\n", " ")
        self.place = evidence.place
        untrusted = msgspec.to_builtins(raised.snapshot or ExceptionSnapshot())
        self.snapshot = msgspec.convert(_bounded(untrusted), ExceptionSnapshot)
        self.form, self.word, self.source = self.snapshot.form, self.snapshot.word, self.snapshot.source
        self.operands = self._with_types(self.snapshot.operands)
        self.first, self.second = (*self.operands, Operand(), Operand())[:2]

    def _with_types(self, operands: tuple[Operand, ...]) -> tuple[Operand, ...]:
        """Python's message tells the types of what could not be worked out again, and it is never stale."""
        types: list[str] = []
        if self.form == "operator" and len(operands) == 2 and (both := _BOTH_TYPES.search(self.message)):
            types = [name for name in both.groups() if name]
        elif self.form == "operator" and len(operands) == 1:
            types = [self.matches(r"for unary .: '(.+)'")]
        elif self.form in ("attribute", "subscript", "loop", "unpack"):
            types = [self.matches(r"^'([\w.]+)' object ") or self.matches(r"non-iterable ([\w.]+) object")]
        elif self.form == "call":
            types = [self.matches(r"^'([\w.]+)' object is not callable")]
        if self.snapshot.in_library:
            return operands
        typed = list(operands)
        for number, (operand, name) in enumerate(zip(operands, types, strict=False)):
            if name and operand.type != (name := quote(name.rpartition(".")[2], _MAX_TEXT)):
                typed[number] = replace(operand, type=name, shown="", number=None, length=None)
        return tuple(typed)

    def matches(self, pattern: str) -> str:
        """The first group of `pattern` in Python's message, or else all that it matches."""
        found = re.search(pattern, self.message)
        return found[min(found.re.groups, 1)] if found else ""

    def calls(self, *names: str) -> bool:
        """Whether the failing expression is a call of a function or method with one of these names."""
        return self.form == "call" and self.word in names

    def clue(self, *kinds: str) -> Clue | None:
        return next((clue for clue in self.snapshot.leads if clue.kind in kinds), None)

    def at(self, line: int, file: str = "") -> Place:
        """The line that failed, if the one that the cell named does not exist."""
        place = Place(file or self.place.file, line)
        return place if line > 0 and self.evidence.text_at(place) else self.place

    def where(self, place: Place | None = None) -> str:
        return where(self.evidence, place or self.place)

    def line(self, number: int) -> str:
        return self.where(self.at(number))

    def values(self) -> str:
        """A sentence, after a space, or nothing."""
        values = self.snapshot.values
        if not values and not self.source and self.snapshot.variables:
            words = re.findall(r"\w+", self.evidence.text_at(self.place)[:300])
            values = {name: shown for name, shown in self.snapshot.variables[0].items() if name in words}
        return _values_sentence(values)

    def variables(self) -> str:
        """The same for the innermost frame's variables, whether or not the line uses them."""
        return _values_sentence(self.snapshot.variables[0] if self.snapshot.variables else {})

    def inside(self) -> str:
        """A sentence, after a space, or nothing."""
        frames = self.evidence.frames
        if len(frames) < 2 or not frames[0].function.isidentifier():
            return ""
        caller = self.where(Place(frames[1].file, frames[1].line))
        return f" That was inside `{quote(frames[0].function, _MAX_TEXT)}`, called from {caller}."

    def diagnosis(
        self,
        cause: str | None,
        observed: str,
        why: str,
        *,
        hint1: str,
        hint2: str,
        look_at: str,
        question: str,
        place: Place | None = None,
    ) -> Diagnosis:
        """`spot` is the part of the line that the last hint points at."""
        place = place or self.place
        hint3 = f"On {self.where(place)}, look at {look_at}." if place.line else f"Look at {look_at}."
        return Diagnosis(cause, place, observed, why, (hint1, hint2, hint3), question)


def _values_sentence(values: dict[str, str]) -> str:
    said = [f"`{name}` is {shown}" for name, shown in values.items()][:3]
    return f" At that moment, {join_words(said)}." if said else ""


def _bounded(value: Any) -> Any:
    if isinstance(value, str):
        return text.shorten(text.printable(value).replace("\n", " "), _MAX_TEXT)
    if isinstance(value, dict):
        return {_bounded(key): _bounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_bounded(item) for item in value[:8]]
    return max(-_MAX_NUMBER, min(value, _MAX_NUMBER)) if type(value) is int else value
