"""What a rule finds, and the wording that goes with it."""

from typing import Literal, NamedTuple

from sandtutor.tutor.causes.syntax.tokens import Token


class SlipWording(NamedTuple):
    """Any part may hold `{where}`, `{it}` for the token at fault, and the words that its rule supplies.

    The third hint is not here: it is made from the place of the slip.
    """

    cause: str
    headline: str
    explanation: str
    nudge: str
    closer: str
    question: str

    def at(self, token: Token, **words: object) -> "Slip":
        return Slip(self, token, "at", words)

    def after(self, token: Token, **words: object) -> "Slip":
        return Slip(self, token, "after", words)

    def before(self, token: Token, **words: object) -> "Slip":
        return Slip(self, token, "before", words)


class Slip(NamedTuple):
    """A slip that is not `always` one counts only on the line that Python blames.

    Python looks for a `late` one only once the whole file parses. What is `unsure` is valid in some
    versions, or in some rare use.
    """

    lesson: SlipWording
    token: Token
    side: Literal["at", "after", "before"]
    words: dict[str, object]
    weight: Literal["always", "late", "unsure"] = "always"

    def late(self) -> "Slip":
        return self._replace(weight="late")

    def unsure(self) -> "Slip":
        return self._replace(weight="unsure")


def part(token: Token, start: int, end: int) -> Token:
    """A stretch of a token, to point at."""
    above, newline, left = token.text[:start].rpartition("\n")
    line = token.line + (above + newline).count("\n")
    column = len(left) if newline else token.column + start
    return Token(token.kind, token.text[start:end], token.start + start, line, column)
