"""What every cause uses to build its feedback: the Diagnosis, and small functions for writing sentences."""

from collections.abc import Iterable
from typing import NamedTuple

from sandtutor import text
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback


class Diagnosis(NamedTuple):
    """An explanation without a headline, so that it can go under that of a run or of a failing test.

    `observed` says what happened, with the learner's own values, and `why` gives the rule of Python behind
    it. The `hints` are something to think about, a closer look, and the exact place.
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
    """Build the Feedback of a cause that writes its own headline."""
    return Diagnosis(cause, place, "", explanation, hints, question).with_headline(headline)


def all_passed_headline(count: int) -> str:
    return f"All {count} tests passed." if count > 1 else "The test passed."


def where(evidence: Evidence, place: Place) -> str:
    """The place as it stands in a sentence: "line 3", "line 3 of shapes.py" or "your program"."""
    if not place.line:
        return "your program"
    return f"line {place.line}" + ("" if place.file == evidence.entry else f" of {place.file}")


def quote(words: str, limit: int = 120) -> str:
    """Fit text from the learner's program into a sentence: on one line, and at most `limit` characters."""
    return text.shorten(" ".join(words.split()), limit)


def join_words(parts: Iterable[str], word: str = "and") -> str:
    """Join the parts as in "a, b and c"."""
    *first, last = [*parts] or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def capitalise(words: str) -> str:
    return words[:1].upper() + words[1:]
