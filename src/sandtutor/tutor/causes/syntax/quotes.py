"""Syntax rules for strings that do not start and end where the learner meant them to."""

import re

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, part
from sandtutor.tutor.causes.syntax.tokens import Token

_CURLY_MARK = re.compile(r"[\u2018-\u201f\u00ab\u00bb\u00b4\u2032\u2033]")
_CURLY_END = re.compile(r"[\u201c-\u201f\u00bb]|[\u2018-\u201b\u00b4](?!\w)")
_OTHER_END = re.compile(r"""["'](?= *(?:[]),:+}%]|\.\w|$))""")
_ENDINGS = ("s", "t", "d", "m", "re", "ve", "ll", "clock")


def _opening(token: Token) -> str:
    start = token.text[:5].lstrip("rbfutRBFUT")
    return start[:3] if start[:3] in ("'''", '"""') else start[0]


def curly(statement: Statement) -> SyntaxProblem | None:
    for token in statement.tokens:
        is_open = token.kind == "open_text" and len(_opening(token)) == 1
        marks = _CURLY_MARK if token.kind == "stray" else _CURLY_END if is_open else None
        if marks and (found := marks.search(token.text)):
            return problems.at("curly_quotes", part(token, *found.span()))
    return None


def ended_early(statement: Statement) -> SyntaxProblem | None:
    """An apostrophe or a quote inside a string ends it too soon."""
    is_odd = statement.line.last.kind == "open_text"
    for token in statement.tokens:
        if token.kind != "text":
            continue
        after, size = token.after, len(token.text)
        if len(_opening(token)) == 3:
            if _closed_by_next_opening(token, statement):
                return problems.at("unclosed_quote.long", token)
        elif after.kind == "name" and token.text[-1] == "'" and token.text[-2].isalpha():
            if (token.touches_next and after.text in _ENDINGS) or (is_odd and after.line == token.line):
                word = token.text[:-1].split()[-1].rpartition("'")[2]
                return problems.at("apostrophe_in_text", part(token, size - 1, size), word=word)
        elif after.kind == "name" and token.touches_next and not is_odd:
            last = after
            while last.after.kind in ("name", "keyword") or last.after.text in ("!", "?", ".", ","):
                last = last.after
            if last.touches_next and last.after.kind == "text" and not statement.source.knows(after):
                return problems.at("quote_in_text", part(token, size - 1, size), word=after.text)
    return None


def _closed_by_next_opening(token: Token, statement: Statement) -> bool:
    """Whether a triple-quoted string seems to have been closed by the opening quotes of the next one.

    If one closing triple quote is missing, each later one swaps roles, and only the last is left open.
    """
    last = statement.source.lines[-1].last
    if "\n" not in token.text:
        return False
    if token.after.kind == "name" and token.touches_next:
        return True
    if last.kind != "open_text" or _opening(last) != _opening(token):
        return False
    body = token.text[:-3].rstrip()
    ends_as_header = body.endswith(":") and ("def " in body or "class " in body)
    return ends_as_header or body.endswith(("=", "(")) or token.after.kind == "name"


def unclosed(statement: Statement) -> SyntaxProblem | None:
    """A string is never closed, or is closed with the other kind of quote."""
    token = statement.line.last
    if token.kind != "open_text":
        return None
    opening = _opening(token)
    if len(opening) == 3:
        return problems.at("unclosed_quote.long", token)
    body = token.text.index(opening) + 1
    if end := _OTHER_END.search(token.text, body):
        if end[0] != opening and token.text.count(end[0]) % 2:
            return problems.at("mismatched_quotes", part(token, *end.span()), opening=f"`{opening}`")
        if end[0] == opening and token.text.count("\\" + opening) == 1:
            return problems.at("backslash_in_text", part(token, end.start() - 1, end.end()))
    # Where a quote is missing early in a line, the first text to run into a word is the one that lacks it.
    suspects = (other for other in statement.line.tokens if other.kind == "text" and other.line == token.line)
    return problems.at(
        "unclosed_quote", next((other for other in suspects if other.after.kind == "name"), token)
    )
