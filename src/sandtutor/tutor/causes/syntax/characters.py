"""Syntax rules for single characters that Python cannot use, in code, in a number or inside a string."""

import re
import unicodedata

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, part
from sandtutor.tutor.causes.syntax.tokens import Token

_TYPED = {
    "`": "backtick",
    **dict.fromkeys("?$\u00a3\u20ac\u00b0", "unit"),
    **dict.fromkeys("\u00d7\u00f7\u00b2\u00b3\u2264\u2265\u2260\u221a", "maths"),
}
_ESCAPE = re.compile(r"\\(?:(U(?![0-9a-fA-F]{8})|u(?![0-9a-fA-F]{4})|N(?!\{))|(x(?![0-9a-fA-F]{2}))|.)")


def stray(statement: Statement) -> SyntaxProblem | None:
    """A character that is no part of Python's syntax stands outside strings and comments."""
    token = next((token for token in statement.tokens if token.kind == "stray"), None)
    if token is None:
        return None
    if token.text == "\\":
        return problems.at("stray_backslash", token)
    colon_follows = any(other.text == ":" and other.start > token.start for other in statement.tokens)
    if token.text == "?" and colon_follows:
        return problems.at("foreign_operator.choice", token)
    index = next((at for at, letter in enumerate(token.text) if not f"a{letter}".isidentifier()), 0)
    character = token.text[index]
    name = unicodedata.name(character, "").lower() or f"character U+{ord(character):04X}"
    key = f"stray_character.{_TYPED.get(character, 'pasted')}"
    return problems.at(key, part(token, index, index + 1), name=name)


def inside_text(statement: Statement) -> SyntaxProblem | None:
    """A string has a bad backslash escape, or an f-string has bad braces or quotes."""
    unsure = None
    for token in statement.tokens:
        if token.kind != "text":
            continue
        if problem := _bad_escape(token):
            return problem
        if token.flaw == "same_quotes":
            unsure = unsure or problems.at("fstring_quotes", token).unsure()
        elif token.flaw:
            return problems.at(f"fstring_braces.{token.flaw}", token)
    return unsure


def _bad_escape(token: Token) -> SyntaxProblem | None:
    prefix = token.text[:3].replace('"', "'").partition("'")[0].lower()
    if "r" in prefix or token.flaw == "same_quotes":
        return None
    for found in _ESCAPE.finditer(token.text):
        if found[2] or (found[1] and "b" not in prefix):
            return problems.at("backslash_in_text", part(token, *found.span()))
    return None


def leading_zero(statement: Statement) -> SyntaxProblem | None:
    for token in statement.tokens:
        if token.kind == "number" and token.text[0] == "0" and token.text.isdigit() and token.text.strip("0"):
            return problems.at("leading_zero", token)
    return None
