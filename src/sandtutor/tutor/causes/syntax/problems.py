"""SyntaxProblem, which a syntax rule returns, and the Wording that explains it."""

from typing import Literal, NamedTuple

from sandtutor.tutor.causes.syntax.tokens import Token


class Wording(NamedTuple):
    """The sentences for one kind of syntax error.

    `at`, `after` and `before` make a problem that points at a token.

    A sentence may use `{where}`, `{file}`, `{it}` for the token, and any keyword argument given to those
    methods. The third hint is not here, because it is made from the problem's position.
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
    """A syntax error that a rule found: its wording, its position, and the values to fill in.

    `certainty` says when it counts. Unless it is "always", it counts only on the line that Python blames.
    Python looks for a "late" one only after the whole file has parsed. An "unsure" one is valid in some
    versions of Python, or in some rare use.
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
    """A new token for a slice of this one, so that a problem can point inside a string."""
    above, newline, left = token.text[:start].rpartition("\n")
    line = token.line + (above + newline).count("\n")
    column = len(left) if newline else token.column + start
    return Token(token.kind, token.text[start:end], token.start + start, line, column)
