"""Syntax rules for text pasted along with code: prompts, line numbers, output, commands and prose."""

import re

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import Token

_PATTERNS = (
    ("rich_text", re.compile(r"\{\\rtf")),
    ("pasted_prompt", re.compile(r">>>|In \[[\d ]+\]:|\.\.\.(?= +(?!(?:if|in|is|not|and|or)\b)\w)")),
    ("pasted_fence", re.compile(r"```")),
    (
        "shell_command",
        re.compile(
            r"(?:[!$%>] ?)?(?:(?:pip3?|conda) +(?:un)?install\b|sudo +apt|(?:python3?|py) +-m +\w"
            r"|(?:python3?|py) +[\w/\\-]+\.py\b).*|%%?(?:matplotlib|timeit|time|run|pylab)\b.*"
        ),
    ),
    (
        "pasted_output",
        re.compile(
            r"Traceback \(most recent call last\)|File \"[^\"]*\", line \d+|Python \d\.\d+\.\d+"
            r"|={3,} ?RESTART|Process finished with exit code|Out\[\d+\]:"
            r"|[A-Z][a-z]+(?:(?!Error)[A-Z][a-z]+)*Error: \w+ (?!(?:if|in|is|not|and|or)\b)[\w'].*"
        ),
    ),
)
_CODE_TOKENS = words("= += -= == < > ( [ + * / import")
_MARGIN = re.compile(r"[ \t]*([0-9]{1,4})(?:[.:)]?(?:\s|$)|[|\u2502])")


def by_pattern(statement: Statement) -> SyntaxProblem | None:
    """The line starts with one of `_PATTERNS`, such as `>>>` or `pip install`."""
    first = statement.first
    if first.before:
        return None
    text = statement.line.row[first.column : first.column + 200]
    for key, pattern in _PATTERNS:
        if found := pattern.match(text):
            return problems.at(key, Token("stray", found[0], first.start, first.line, first.column))
    return None


def line_numbers(statement: Statement) -> SyntaxProblem | None:
    """The line starts with a number that was copied from the margin of a listing."""
    first, second = statement.first, statement.first.after
    if first.before or first.kind != "number" or not (margin := _MARGIN.match(statement.line.row)):
        return None
    if second.text == "=":
        return None
    number, rows = int(margin[1]), statement.source.rows
    around = (_MARGIN.match(row) for row in rows[max(first.line - 2, 0) : first.line + 1])
    counts_on = any(abs(int(other[1]) - number) == 1 for other in around if other)
    if second.kind == "name" and (counts_on or number == first.line):
        return problems.at("pasted_line_numbers", first)
    if not second or not (counts_on or (number == first.line and second.kind == "keyword")):
        return None
    is_sum = second.kind == "symbol" or second.text in ("if", "in", "is", "not", "and", "or")
    if not is_sum or second.text in (":", ")") or statement.line.last.text == ":":
        return problems.at("pasted_line_numbers", first)
    if second.text == "|":
        return (
            problems.at("pasted_line_numbers", first)
            if statement.find("=")
            else problems.at("pasted_line_numbers", first).unsure()
        )
    return None


def plain_words(statement: Statement) -> SyntaxProblem | None:
    """The line is a sentence of English."""
    first = statement.first
    if first.before or first.kind != "name" or statement.texts & _CODE_TOKENS:
        return None
    pairs = sum(token.kind == token.after.kind == "name" for token in statement.tokens)
    count = sum(token.kind in ("name", "keyword", "open_text") for token in statement.tokens)
    is_code = statement.line.last.text == ":" and statement.line.has_body
    if pairs and not is_code and (count >= 3 or first.text.istitle()):
        return problems.at("plain_words", first, words=statement.source.between(first, statement.last))
    return None
