"""The shape that every cause's feedback shares."""

from collections.abc import Iterable
from typing import NamedTuple

from sandtutor import text
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback


class Diagnosis(NamedTuple):
    """A cause without its headline. `seen` gives the learner's own values, and `why` the lesson in them.

    `hints` are a nudge, a closer look, and the exact place.
    """

    cause: str | None
    place: Place
    observed: str
    why: str
    hints: tuple[str, str, str]
    question: str

    def with_headline(self, headline: str) -> Feedback:
        return Feedback(
            headline=headline,
            explanation=f"{self.observed} {self.why}".strip(),
            cause=self.cause,
            file=self.place.file,
            line=self.place.line,
            hints=self.hints,
            question=self.question,
        )


def make_feedback(
    cause: str | None,
    place: Place,
    headline: str,
    explanation: str,
    *,
    hints: tuple[str, str, str],
    question: str,
) -> Feedback:
    return Diagnosis(cause, place, "", explanation, hints, question).with_headline(headline)


def all_passed_headline(count: int) -> str:
    return f"All {count} tests passed." if count > 1 else "The test passed."


def where(evidence: Evidence, place: Place) -> str:
    if not place.line:
        return "your program"
    return f"line {place.line}" + ("" if place.file == evidence.entry else f" of {place.file}")


def quote(words: str, limit: int = 120) -> str:
    """Text that came from the program, cut to fit in a sentence."""
    return text.shorten(" ".join(words.split()), limit)


def join_words(parts: Iterable[str], word: str = "and") -> str:
    *first, last = [*parts] or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def capitalise(words: str) -> str:
    return words[:1].upper() + words[1:]
