"""What a rule finds, and the wording that goes with it."""

from typing import Literal, NamedTuple

from sandtutor.tutor.causes.syntax.tokens import Token


class Wording(NamedTuple):
    """Any part may hold `{where}`, `{it}` for the token at fault, and the words that its rule supplies.

    The third hint is not here: it is made from the place of the slip.
    """

    cause: str
    headline: str
    explanation: str
    hint1: str
    hint2: str
    question: str

    def at(self, token: Token, **words: object) -> "SyntaxProblem":
        return SyntaxProblem(self, token, "at", words)

    def after(self, token: Token, **words: object) -> "SyntaxProblem":
        return SyntaxProblem(self, token, "after", words)

    def before(self, token: Token, **words: object) -> "SyntaxProblem":
        return SyntaxProblem(self, token, "before", words)


class SyntaxProblem(NamedTuple):
    """A slip that is not `always` one counts only on the line that Python blames.

    Python looks for a `late` one only once the whole file parses. What is `unsure` is valid in some
    versions, or in some rare use.
    """

    wording: Wording
    token: Token
    side: Literal["at", "after", "before"]
    words: dict[str, object]
    certainty: Literal["always", "late", "unsure"] = "always"

    def late(self) -> "SyntaxProblem":
        return self._replace(certainty="late")

    def unsure(self) -> "SyntaxProblem":
        return self._replace(certainty="unsure")


def part(token: Token, start: int, end: int) -> Token:
    """A stretch of a token, to point at."""
    above, newline, left = token.text[:start].rpartition("\n")
    line = token.line + (above + newline).count("\n")
    column = len(left) if newline else token.column + start
    return Token(token.kind, token.text[start:end], token.start + start, line, column)
