"""Syntax rules for strings that do not start and end where the learner meant them to."""

import re

from sandtutor.tutor.causes.syntax.characters import BACKSLASH_IN_TEXT
from sandtutor.tutor.causes.syntax.lines import Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording, part
from sandtutor.tutor.causes.syntax.tokens import Token

_CURLY = Wording(
    "curly_quotes",
    "There are curly quotes on {where}.",
    "Word processors and web pages turn straight quotes into curly ones, like {it}. Python knows only the "
    "straight kinds, \" and '.",
    "Code that was copied from a document can look right and still hold other characters.",
    "Delete each curly quote, and type it again in your code editor.",
    "Was this line typed in your editor, or copied from somewhere?",
)
_APOSTROPHE = Wording(
    "apostrophe_in_text",
    "An apostrophe on {where} ends the text too early.",
    "The text starts with a single quote, so Python takes the apostrophe after `{word}` for its end.",
    "To Python, an apostrophe and a single quote are the same character.",
    "Text that holds one kind of quote can be wrapped in the other kind.",
    "Where does Python think that this text ends, and where should it end?",
)
_INNER = Wording(
    "quote_in_text",
    "A quote on {where} ends the text too early.",
    "Python takes the quote before `{word}` for the end of the text, and so reads `{word}` as code.",
    "Text ends at the very next quote of the kind that opened it.",
    "Text that holds one kind of quote can be wrapped in the other kind. A variable needs joining on.",
    "Is `{word}` part of the text, or the name of a variable?",
)
_MISMATCHED = Wording(
    "mismatched_quotes",
    "The text on {where} starts with one kind of quote and ends with the other.",
    "It opens with {opening}, so Python does not take {it} for its end, and finds no end at all.",
    "Python has two kinds of quote, and they do not pair with each other.",
    "Either kind will do, as long as both ends agree.",
    "Which quote opens this text, and which is meant to close it?",
)
_UNCLOSED = Wording(
    "unclosed_quote",
    "A piece of text on {where} is never closed.",
    "Text starts and ends with the same kind of quote, on one line. Python reads {it} as text, and one quote "
    "on this line is left without a partner.",
    "Your editor colours text. See where the colour starts and stops.",
    "Pair up the quotes from the left. The missing one may be at the start of the text or at its end.",
    "Which words on this line are meant to be text?",
)
_UNCLOSED_LONG = Wording(
    "unclosed_quote",
    "A piece of text that starts on {where} is never closed.",
    "Three quotes open a text that goes on, over any number of lines, until three more of the same kind. "
    "{it} swallows the code below it.",
    "Your editor colours text. See where the colour starts and stops.",
    "Find the last words that belong to this text, and count the quotes after them.",
    "On which line is this text meant to end?",
)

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
            return _CURLY.at(part(token, *found.span()))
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
                return _UNCLOSED_LONG.at(token)
        elif after.kind == "name" and token.text[-1] == "'" and token.text[-2].isalpha():
            if (token.touches_next and after.text in _ENDINGS) or (is_odd and after.line == token.line):
                word = token.text[:-1].split()[-1].rpartition("'")[2]
                return _APOSTROPHE.at(part(token, size - 1, size), word=word)
        elif after.kind == "name" and token.touches_next and not is_odd:
            last = after
            while last.after.kind in ("name", "keyword") or last.after.text in ("!", "?", ".", ","):
                last = last.after
            if last.touches_next and last.after.kind == "text" and not statement.source.knows(after):
                return _INNER.at(part(token, size - 1, size), word=after.text)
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
        return _UNCLOSED_LONG.at(token)
    body = token.text.index(opening) + 1
    if end := _OTHER_END.search(token.text, body):
        if end[0] != opening and token.text.count(end[0]) % 2:
            return _MISMATCHED.at(part(token, *end.span()), opening=f"`{opening}`")
        if end[0] == opening and token.text.count("\\" + opening) == 1:
            return BACKSLASH_IN_TEXT.at(part(token, end.start() - 1, end.end()))
    # Where a quote is missing early in a line, the first text to run into a word is the one that lacks it.
    suspects = (other for other in statement.line.tokens if other.kind == "text" and other.line == token.line)
    return _UNCLOSED.at(next((other for other in suspects if other.after.kind == "name"), token))
