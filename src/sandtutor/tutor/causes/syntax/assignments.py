"""Syntax rules for names that are not valid, and for assignments to something that cannot hold a value."""

from itertools import takewhile

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import ASSIGNMENTS, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import CLOSERS, OPENERS, Token


def bad_name(statement: Statement) -> SyntaxProblem | None:
    """A name that is being defined has a space or a hyphen in it, or starts with a digit."""
    # Everyday names start with these words: `is valid`, `pass mark`, `class size`.
    is_phrase = (
        statement.word in ("is", "in", "pass", "class") and statement.find("=") and not statement.colon
    )
    introduces = statement.word in ("def", "class", "for", "import", "from") and not is_phrase
    if statement.word and not (introduces or is_phrase):
        return None
    start = statement.tokens.index(statement.head) + 1 if introduces else 0
    rest = statement.tokens[start:]
    name = list(takewhile(lambda token: token.text == statement.word or _fits_name(token), rest))
    if len(name) < 2 or not (introduces or name[-1].after.text in ASSIGNMENTS):
        return None
    if statement.word == "for" and name[-1].after.text != "in":
        return None
    if statement.word == "def" and name[-1].after.text != "(":
        return None
    written = statement.source.between(name[0], name[-1])
    if name[0].kind == "number":
        is_one_word = name[0].touches_next and name[1].kind == "name"
        return problems.at("name_starts_with_digit", name[0], name=written) if is_one_word else None
    for token in name[:-1]:
        if token.text == "-" and token.touches_next and token.before.touches_next:
            return problems.at("hyphen_in_name", token, name=written)
        is_import = statement.word in ("import", "from")
        if token.kind in ("name", "keyword") and token.after.kind in ("name", "number") and not is_import:
            return problems.after("space_in_name", token, name=written)
    return None


def _fits_name(token: Token) -> bool:
    return token.kind in ("name", "number") or token.text in ("-", ".")


def bad_target(statement: Statement) -> SyntaxProblem | None:
    """The left side of an assignment is a call, a literal or a calculation."""
    if statement.word:
        return None
    target: list[Token] = []
    for token in statement.outer:
        if token.text in ("lambda", ":"):
            break
        if token.text not in ASSIGNMENTS:
            target.append(token)
            continue
        if target and (key := _fault(target)):
            is_second = target[0] is not statement.first and any(part.text in (",", "and") for part in target)
            written = statement.source.between(target[0], target[-1])
            return problems.at(("joined_assignments" if is_second else key), token, target=written)
        target = []
    return None


def _fault(target: list[Token]) -> str | None:
    for token in target:
        is_star = token.text == "*" and not token.before.ends_value
        fits_a_target = is_star or token.text in (",", ".", *OPENERS, *CLOSERS)
        if token.kind in ("symbol", "keyword") and not fits_a_target:
            return "assign_to_expression"
    for token in target:
        if token is target[-1] or token.after.text == ",":
            if token.text == ")" and token.partner.is_call:
                return "assign_to_call"
            if token.kind in ("number", "text", "constant"):
                return "assign_to_literal"
    return None
