"""CrashContext: what every rule for an exception reads, and builds its Diagnosis with."""

import re
from itertools import islice
from typing import Any

import msgspec
from msgspec.structs import replace

from sandtutor import text
from sandtutor.execution.snapshots import Clue, ExceptionSnapshot, Operand
from sandtutor.tutor.causes.crashes.phrases import WORDING, is_what
from sandtutor.tutor.causes.wording import Diagnosis, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, Place, RaisedException

_MAX_TEXT = 70
_MAX_ITEMS = 10
_MAX_NUMBER = 10**15
_FUNCTIONS = re.compile(r"\b(?:def|lambda|class|import)\b|[\w'\")\]]\.[a-z]\w+")
_BOTH_TYPES = re.compile(
    r"""(?:operand type\(s\) for .+:|between instances of) '(.+)' and '(.+)'"""
    r"""|can only concatenate (\w+) \(not "(.+)"\)"""
)


class CrashContext:
    """An exception, and the snapshot that the cell took when it was raised.

    The snapshot comes from the learner's process, so all of its text and numbers are cut down here to be safe
    to quote.

    type, message   the exception's
    source          the expression that failed
    form, word      its kind, such as "call", and its name or operator: see ExceptionSnapshot
    first, second   the first two of its `operands`, or an empty Operand where there is none
    """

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
        """Correct the operands' types from Python's message.

        The snapshot lacks the type of what it could not evaluate safely, and a variable may have changed
        since the exception.
        """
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
        """Search Python's message. Returns the pattern's first group, or the whole match, or ""."""
        found = re.search(pattern, self.message)
        return found[min(found.re.groups, 1)] if found else ""

    def calls(self, *names: str) -> bool:
        """Whether the failing expression is a call of a function or method with one of these names."""
        return self.form == "call" and self.word in names

    def clue(self, *kinds: str) -> Clue | None:
        """The first of the snapshot's clues that is of one of these kinds."""
        return next((clue for clue in self.snapshot.clues if clue.kind in kinds), None)

    def at(self, line: int, file: str = "") -> Place:
        """The Place of a line that the snapshot names. If no such line exists, that of the exception."""
        place = Place(file or self.place.file, line)
        return place if line > 0 and self.evidence.text_at(place) else self.place

    def where(self, place: Place | None = None) -> str:
        """A place in words, such as "line 3". By default it is that of the exception."""
        return where(self.evidence, place or self.place)

    def line(self, number: int) -> str:
        """`where` for a line number from the snapshot."""
        return self.where(self.at(number))

    @property
    def function(self) -> str:
        """The name of the learner's function that the exception was in, or ""."""
        names = (frame.function for frame in self.evidence.frames)
        return quote(next(filter(str.isidentifier, names), ""), _MAX_TEXT)

    @property
    def knows_functions(self) -> bool:
        """Whether the code has a definition, import or method. If not, functions may be new to its author."""
        return any(_FUNCTIONS.search(code) for code in self.evidence.code.values())

    def said(self) -> str:
        """A sentence with Python's own message, or ""."""
        return self.message and WORDING.say("sentences.said", message=as_sentence(self.message))

    def made(self, *operands: Operand) -> str:
        """A sentence for each of these operands that says which other line or call gave it its value."""
        return " ".join(filter(None, map(self._made, operands)))

    def _made(self, operand: Operand) -> str:
        if not self.is_parameter(operand):
            is_elsewhere = self.at(operand.set_on) != self.place
            return (
                WORDING.say("sentences.made", name=operand.source, line=self.line(operand.set_on))
                * is_elsewhere
            )
        frames = self.evidence.frames
        if len(frames) < 2 or frames[0].function != self.function:
            return ""
        caller = self.where(Place(frames[1].file, frames[1].line))
        return WORDING.say("sentences.passed", name=operand.source, line=caller)

    def is_parameter(self, operand: Operand) -> bool:
        """Whether the operand is a variable that got its value on a `def` line."""
        return bool(operand.set_on) and self.starts_with(operand.set_on, "def")

    def starts_with(self, line: int, word: str) -> bool:
        return self.evidence.text_at(self.at(line)).lstrip().startswith(f"{word} ")

    def definitions(self, name: str) -> list[Place]:
        """The first few lines that seem to define a function of this name, by their text alone."""
        definition = re.compile(rf"^[ \t]*def +{re.escape(name)}\b", re.MULTILINE)
        return [
            Place(file, code.count("\n", 0, found.start()) + 1)
            for file, code in self.evidence.code.items()
            for found in islice(definition.finditer(code), 2)
        ]

    def values(self) -> str:
        """A sentence with the values that the failing expression reads, or ""."""
        values = self.snapshot.values
        if not values and not self.source and self.snapshot.variables:
            words = re.findall(r"\w+", self.evidence.text_at(self.place)[:300])
            values = {name: shown for name, shown in self.snapshot.variables[0].items() if name in words}
        return _values_sentence(values)

    def variables(self) -> str:
        """Like `values`, for the innermost frame's variables, whether or not the line uses them."""
        return _values_sentence(self.snapshot.variables[0] if self.snapshot.variables else {})

    def inside(self) -> str:
        """A sentence that names the function and the line that called it, or ""."""
        frames = self.evidence.frames
        if len(frames) < 2 or not frames[0].function.isidentifier():
            return ""
        caller = self.where(Place(frames[1].file, frames[1].line))
        return WORDING.say("sentences.inside", function=self.function, caller=caller)

    def diagnosis(self, key: str, place: Place | None = None, /, **fields: object) -> Diagnosis:
        """Fill in the table `key` of the wording. Give `place` if the mistake is not on the exception's line.

        Besides `fields`, a template may use those below. `here` is the exception's line, and `there` the
        mistake's.
        """
        place = place or self.place
        usual = {
            "here": self.where(),
            "there": self.where(place),
            "source": self.source,
            "word": self.word,
            "function": self.function,
            "first": self.first.source,
            "second": self.second.source,
            "is_first": is_what(self.first),
            "is_second": is_what(self.second),
            "said": self.said(),
            "values": self.values(),
            "variables": self.variables(),
            "inside": self.inside(),
        }
        return WORDING.diagnosis(key, place, **usual | fields)


def as_sentence(message: str) -> str:
    return message if message.endswith((".", "?", "!", "…")) else f"{message}."


def _values_sentence(values: dict[str, str]) -> str:
    said = [WORDING.say("sentences.value", name=name, shown=shown) for name, shown in values.items()][:3]
    return WORDING.say("sentences.values", values=join_words(said)) if said else ""


def _bounded(value: Any) -> Any:
    """A copy of plain data with its text made short and printable, and its lists and numbers limited."""
    if isinstance(value, str):
        return text.shorten(text.printable(value).replace("\n", " "), _MAX_TEXT)
    if isinstance(value, dict):
        return {_bounded(key): _bounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_bounded(item) for item in value[:_MAX_ITEMS]]
    return max(-_MAX_NUMBER, min(value, _MAX_NUMBER)) if type(value) is int else value
