"""The shape that every cause's feedback shares."""

from sandtutor import text
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback


def tell(
    evidence: Evidence,
    cause: str | None,
    place: Place,
    headline: str,
    explanation: str,
    nudge: str | None = None,
    question: str | None = None,
) -> Feedback:
    hints = [nudge] if nudge else []
    if place.line:
        hints.append(f"Look at {where(evidence, place)}.")
    return Feedback(
        headline=headline,
        explanation=explanation,
        cause=cause,
        file=place.file,
        line=place.line,
        hints=tuple(hints),
        question=question,
    )


def where(evidence: Evidence, place: Place) -> str:
    if not place.line:
        return "your program"
    return f"line {place.line}" + ("" if place.file == evidence.entry else f" of {place.file}")


def quote(words: str, most: int = 120) -> str:
    """Text that came from the program, cut to fit in a sentence."""
    return text.shorten(" ".join(words.split()), most)
