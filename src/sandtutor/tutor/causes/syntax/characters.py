"""Syntax rules for single characters that Python cannot use, in code, in a number or inside a string."""

import re
import unicodedata

from sandtutor.tutor.causes.syntax.lines import Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording, part
from sandtutor.tutor.causes.syntax.tokens import Token

_STRAY = Wording(
    "stray_character",
    "There is a character on {where} that Python cannot use.",
    "It is the {name}. {why}.",
    "Outside quotes and comments, Python knows only a small set of symbols.",
    "{advice}.",
    "What did you want that character to do?",
)
_BACKSLASH = Wording(
    "stray_backslash",
    "There is a backslash outside quotes on {where}.",
    "In code, a backslash only joins a line to the next one, and then nothing may follow it, not even a "
    "space.",
    "Two slashes on your keyboard lean in opposite ways, and do different jobs.",
    "Division takes the forward slash. The mark for a new line works only inside quotes.",
    "Did you mean to divide, to start a new line in some text, or to carry on below?",
)
_CHOICE = Wording(
    "foreign_operator",
    "Python has no {it} operator, which is on {where}.",
    "Other languages choose between two values with a question mark and a colon. Python uses words.",
    "Think of how you would say this choice aloud.",
    "An ordinary `if` with an `else` will do it, or look up 'conditional expression'.",
    "What is the test here, and which value goes with each answer?",
)
BACKSLASH_IN_TEXT = Wording(
    "backslash_in_text",
    "A backslash in the text on {where} starts an escape that Python cannot read.",
    "Inside quotes a backslash changes the meaning of what follows it, as in {it}. That trips up Windows "
    "paths.",
    "A file in your program's own folder needs no path at all.",
    "Two backslashes in a row stand for one real one, and a path may use forward slashes.",
    "Did you mean that backslash as an ordinary character?",
)
_FIELD = Wording(
    "fstring_braces",
    "The curly brackets in the f-string on {where} are not complete.",
    "In an f-string, each pair of curly brackets holds a value to fill in. In {it}, {fault}.",
    "Go through the text, and find each place where a value should appear.",
    "Each value needs a bracket on both sides. To show a curly bracket itself, write it twice.",
    "Which values should appear in this text?",
)
_SAME_QUOTES = Wording(
    "fstring_quotes",
    "The f-string on {where} uses its own kind of quote inside its curly brackets.",
    "Before version 3.12, Python takes that inner quote in {it} for the end of the text.",
    "Text ends at the very next quote of the kind that opened it.",
    "Use one kind of quote around the f-string, and the other kind inside its curly brackets.",
    "Which of these quotes belong to the f-string itself?",
)
_LEADING_ZERO = Wording(
    "leading_zero",
    "The number {it} on {where} starts with a zero.",
    "Python does not allow that in a whole number, because it once meant counting in eights.",
    "A number keeps its value, and not the way that it was written.",
    "To do sums, leave the zero off, and put no commas in a number. To keep the zero, make it text.",
    "Is {it} an amount to do sums with, or a label such as a phone number?",
)

_FAULTS = {
    "open_field": "one is opened and not properly closed",
    "empty_field": "one pair has no value in it",
    "lone_brace": "one is closed that was never opened",
}
_PASTED = (
    "Such characters usually come along with code that was copied from elsewhere",
    "Delete it, and type that part of the line again with the plain keys of your keyboard",
)
_MONEY = ("Python's numbers and names carry no such sign", "If it is to be shown, it belongs inside quotes")
_TYPED = {
    "`": (
        "It looks a little like a quote, but is not one",
        "Text goes between straight single or double quotes",
    ),
    "?": ("It has no meaning in Python's code", "If it is to be shown, it belongs inside quotes"),
    **dict.fromkeys("$\u00a3\u20ac\u00b0", _MONEY),
    **dict.fromkeys(
        "\u00d7\u00f7\u00b2\u00b3\u2264\u2265\u2260\u221a",
        ("Python does not use the signs of a maths book", "Look up Python's own operator for it"),
    ),
}
_ESCAPE = re.compile(r"\\(?:(U(?![0-9a-fA-F]{8})|u(?![0-9a-fA-F]{4})|N(?!\{))|(x(?![0-9a-fA-F]{2}))|.)")


def stray(statement: Statement) -> SyntaxProblem | None:
    """A character that is no part of Python's syntax stands outside strings and comments."""
    token = next((token for token in statement.tokens if token.kind == "stray"), None)
    if token is None:
        return None
    if token.text == "\\":
        return _BACKSLASH.at(token)
    colon_follows = any(other.text == ":" and other.start > token.start for other in statement.tokens)
    if token.text == "?" and colon_follows:
        return _CHOICE.at(token)
    index = next((at for at, letter in enumerate(token.text) if not f"a{letter}".isidentifier()), 0)
    character = token.text[index]
    name = "backtick" if character == "`" else unicodedata.name(character, "").lower()
    why, advice = _TYPED.get(character, _PASTED)
    name = name or f"character U+{ord(character):04X}"
    return _STRAY.at(part(token, index, index + 1), name=name, why=why, advice=advice)


def inside_text(statement: Statement) -> SyntaxProblem | None:
    """A string has a bad backslash escape, or an f-string has bad braces or quotes."""
    unsure = None
    for token in statement.tokens:
        if token.kind != "text":
            continue
        if problem := _bad_escape(token):
            return problem
        if token.flaw == "same_quotes":
            unsure = unsure or _SAME_QUOTES.at(token).unsure()
        elif token.flaw:
            return _FIELD.at(token, fault=_FAULTS[token.flaw])
    return unsure


def _bad_escape(token: Token) -> SyntaxProblem | None:
    prefix = token.text[:3].replace('"', "'").partition("'")[0].lower()
    if "r" in prefix or token.flaw == "same_quotes":
        return None
    for found in _ESCAPE.finditer(token.text):
        if found[2] or (found[1] and "b" not in prefix):
            return BACKSLASH_IN_TEXT.at(part(token, *found.span()))
    return None


def leading_zero(statement: Statement) -> SyntaxProblem | None:
    for token in statement.tokens:
        if token.kind == "number" and token.text[0] == "0" and token.text.isdigit() and token.text.strip("0"):
            return _LEADING_ZERO.at(token)
    return None
