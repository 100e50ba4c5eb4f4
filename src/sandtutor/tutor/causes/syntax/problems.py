"""SyntaxProblem, which a syntax rule returns, and the functions that make one for a token."""

from typing import Literal, NamedTuple

from sandtutor.tutor.causes.syntax.tokens import Token


class SyntaxProblem(NamedTuple):
    """A syntax error that a rule found: the key of its wording, its position, and the values to fill in.

    The wording may also use `{where}`, `{file}`, and `{it}` for the token.

    `certainty` says when it counts. Unless it is "always", it counts only on the line that Python blames.
    Python looks for a "late" one only after the whole file has parsed. An "unsure" one is valid in some
    versions of Python, or in some rare use.
    """

    key: str
    token: Token
    side: Literal["at", "after"]
    words: dict[str, object]
    certainty: Literal["always", "late", "unsure"] = "always"

    def late(self) -> "SyntaxProblem":
        return self._replace(certainty="late")

    def unsure(self) -> "SyntaxProblem":
        return self._replace(certainty="unsure")


def at(key: str, token: Token, **words: object) -> SyntaxProblem:
    """A problem at the start of this token."""
    return SyntaxProblem(key, token, "at", words)


def after(key: str, token: Token, **words: object) -> SyntaxProblem:
    """A problem just past the end of this token."""
    return SyntaxProblem(key, token, "after", words)


def part(token: Token, start: int, end: int) -> Token:
    """A new token for a slice of this one, so that a problem can point inside a string."""
    above, newline, left = token.text[:start].rpartition("\n")
    line = token.line + (above + newline).count("\n")
    column = len(left) if newline else token.column + start
    return Token(token.kind, token.text[start:end], token.start + start, line, column)
