"""The syntax rule for brackets that are never closed, never opened, or closed by another kind."""

from sandtutor.tutor.causes.syntax.lines import LogicalLine, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import CLOSERS, OPENERS, Token

_UNCLOSED = Wording(
    "unbalanced_bracket",
    "A bracket on {where} has no partner.",
    "The {it} in `{start}` is never closed, so Python reads on as if all that follows were inside it.",
    "Count the opening brackets, then the closing ones.",
    "Pair them up from the inside out. A `{closer}` is missing, and it may belong before the end of the "
    "line.",
    "Where should the part that starts with `{start}` end?",
)
_UNOPENED = Wording(
    "unbalanced_bracket",
    "A bracket on {where} has no partner.",
    "The {it} there closes a bracket, but none is open by then.",
    "Count the opening brackets, then the closing ones.",
    "Pair them up from the inside out. Either one closes too many, or an opening one is missing.",
    "Which opening bracket is this {it} meant to close?",
)
_MISMATCHED = Wording(
    "unbalanced_bracket",
    "A bracket on {where} has no partner of its own kind.",
    "The {it} in `{start}` is still open when a `{other}` comes, on line {other_line}. Brackets close in the "
    "opposite order to how they opened, each with its own kind.",
    "Round, square and curly brackets do not pair with each other.",
    "Pair them up from the inside out. Either a `{closer}` is missing, or one bracket is of the wrong kind.",
    "Which bracket is meant to close this {it}?",
)

_CLOSER_OF = dict(zip(OPENERS, CLOSERS, strict=True))


def unbalanced(statement: Statement) -> SyntaxProblem | None:
    if statement.first.before:
        return None
    line, unclosed = statement.line, None
    for token in line.tokens:
        if token.text in OPENERS and not token.partner:
            unclosed = token
        elif token.text in CLOSERS and not token.partner:
            return _UNOPENED.at(token)
        elif token.text in CLOSERS and token.text != _CLOSER_OF[token.partner.text]:
            opener = token.partner
            return _MISMATCHED.at(opener, other=token.text, other_line=token.line, **_fields(opener, line))
    if not unclosed:
        return None
    opener = _left_behind(line) or unclosed
    return _UNCLOSED.at(opener, **_fields(opener, line))


def _left_behind(line: LogicalLine) -> Token | None:
    """Guess from the indentation which bracket of a statement over several lines was left open.

    Pairing alone blames the outermost, because the unclosed inner one takes its closing bracket.
    """
    margins = {}
    for token in line.tokens:
        if token.line not in margins:
            margins[token.line] = token.column
            closes = token.text in CLOSERS
            opener = token.partner if closes else token.inside
            is_hanging = opener.after.line != opener.line
            if opener and not is_hanging and token.column + closes <= margins[opener.line]:
                return opener
    return None


def _fields(opener: Token, line: LogicalLine) -> dict[str, str]:
    """The values for `{start}` and `{closer}` in the wording."""
    first = opener.before if opener.before.kind == "name" and opener.before.line == opener.line else opener
    last = opener.after if opener.after.line == opener.line else opener
    return {"start": line.source.between(first, last), "closer": _CLOSER_OF[opener.text]}
