"""Syntax rules for names that are not valid, and for assignments to something that cannot hold a value."""

from itertools import takewhile

from sandtutor.tutor.causes.syntax.lines import ASSIGNMENTS, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import CLOSERS, OPENERS, Token

_SPACE = Wording(
    "space_in_name",
    "The name `{name}` on {where} has a space in it.",
    "A space ends a name, so Python sees separate words with nothing to join them.",
    "A name is made of letters, digits and underscores only.",
    "Join the words with an underscore, here and wherever you use the name.",
    "Is `{name}` meant to be one name?",
)
_HYPHEN = Wording(
    "hyphen_in_name",
    "The name `{name}` on {where} has a hyphen in it.",
    "To Python a hyphen is a minus sign, so this reads as a subtraction.",
    "A name is made of letters, digits and underscores only.",
    "Join the words with an underscore, here and wherever you use the name.",
    "Is `{name}` meant to be one name, or a sum?",
)
DIGIT_FIRST = Wording(
    "name_starts_with_digit",
    "`{name}` on {where} starts with a digit.",
    "Python reads whatever starts with a digit as a number, and the letters after it do not fit in one.",
    "A name may hold digits, but not just anywhere. A number holds no letters.",
    "For a name, spell the number out or move it to the end. For an amount, leave off the unit.",
    "Is `{name}` meant to be a name, a number or a piece of text?",
)
_TO_CALL = Wording(
    "assign_to_call",
    "The {it} on {where} tries to store a value in a call.",
    "`{target}` calls a function. What stands on the left of {it} must be a place to keep a value.",
    "An assignment works out its right side, and stores that in its left side.",
    "See whether the sides are the wrong way round. An item of a list or dictionary takes square brackets.",
    "Which name should hold the value after this line?",
)
_TO_LITERAL = Wording(
    "assign_to_literal",
    "The {it} on {where} tries to store a value in `{target}`.",
    "`{target}` is a fixed value. What stands on the left of {it} must be a place to keep one, such as a "
    "name.",
    "An assignment works out its right side, and stores that in its left side.",
    "See whether the sides are the wrong way round. A name has no quotes, and comparing takes another "
    "operator.",
    "Which name should hold the value after this line?",
)
_TO_EXPRESSION = Wording(
    "assign_to_expression",
    "The {it} on {where} tries to store a value in a calculation.",
    "`{target}` is something to work out. Unlike in maths, {it} does not say that two sides are equal: it "
    "stores its right side in its left side.",
    "Python does not solve equations. It needs a place to keep the answer.",
    "The name goes alone on the left, with the whole calculation on the right.",
    "Did you mean to store a value here, or to compare two?",
)
_JOINED = Wording(
    "joined_assignments",
    "There are two assignments in one statement on {where}.",
    "Python reads all of `{target}` as the place to store the last value in.",
    "Python takes one step on each line.",
    "Give each name its value on a line of its own.",
    "How many names should get a value here?",
)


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
        return DIGIT_FIRST.at(name[0], name=written) if is_one_word else None
    for token in name[:-1]:
        if token.text == "-" and token.touches_next and token.before.touches_next:
            return _HYPHEN.at(token, name=written)
        is_import = statement.word in ("import", "from")
        if token.kind in ("name", "keyword") and token.after.kind in ("name", "number") and not is_import:
            return _SPACE.after(token, name=written)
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
        if target and (wording := _fault(target)):
            is_second = target[0] is not statement.first and any(part.text in (",", "and") for part in target)
            written = statement.source.between(target[0], target[-1])
            return (_JOINED if is_second else wording).at(token, target=written)
        target = []
    return None


def _fault(target: list[Token]) -> Wording | None:
    for token in target:
        is_star = token.text == "*" and not token.before.ends_value
        fits_a_target = is_star or token.text in (",", ".", *OPENERS, *CLOSERS)
        if token.kind in ("symbol", "keyword") and not fits_a_target:
            return _TO_EXPRESSION
    for token in target:
        if token is target[-1] or token.after.text == ",":
            if token.text == ")" and token.partner.is_call:
                return _TO_CALL
            if token.kind in ("number", "text", "constant"):
                return _TO_LITERAL
    return None
