"""The syntax rule for brackets that are never closed, never opened, or closed by another kind."""

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import LogicalLine, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import CLOSERS, OPENERS, Token

_CLOSER_OF = dict(zip(OPENERS, CLOSERS, strict=True))


def unbalanced(statement: Statement) -> SyntaxProblem | None:
    if statement.first.before:
        return None
    line, unclosed = statement.line, None
    for token in line.tokens:
        if token.text in OPENERS and not token.partner:
            unclosed = token
        elif token.text in CLOSERS and not token.partner:
            return problems.at("unbalanced_bracket.unopened", token)
        elif token.text in CLOSERS and token.text != _CLOSER_OF[token.partner.text]:
            opener = token.partner
            return problems.at(
                "unbalanced_bracket.mismatched",
                opener,
                other=token.text,
                other_line=token.line,
                **_fields(opener, line),
            )
    if not unclosed:
        return None
    opener = _left_behind(line) or unclosed
    return problems.at("unbalanced_bracket.unclosed", opener, **_fields(opener, line))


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
