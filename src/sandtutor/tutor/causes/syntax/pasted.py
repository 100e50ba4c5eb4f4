"""Syntax rules for text pasted along with code: prompts, line numbers, output, commands and prose."""

import re

from sandtutor.tutor.causes.syntax.lines import Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import Token

_RICH_TEXT = Wording(
    "rich_text",
    "{file} was saved as rich text.",
    "It holds fonts and layout as well as your code. Save it as plain text, or use a code editor.",
    "A word processor saves more than the words that you see.",
    "In TextEdit, the Format menu has Make Plain Text. A code editor shows what is really in the file.",
    "Which program did you save {file} from?",
)
_PROMPT = Wording(
    "pasted_prompt",
    "There is a pasted prompt on {where}.",
    "{it} is the prompt that interactive Python shows while it waits for you. It is not part of the code, "
    "so a file must not have it.",
    "An example in a book shows both what was typed and what the computer showed.",
    "Remove each prompt with the space after it, and any lines of output that were pasted too.",
    "Which parts of this example did a person type, and which did Python show?",
)
_FENCE = Wording(
    "pasted_fence",
    "There are backticks on {where}.",
    "Three backticks mark code on a web page or in a chat. They are not part of the code.",
    "More than the code was copied.",
    "Such marks come in pairs: one row above the code, and one below.",
    "Where does the Python itself start and end?",
)
_COMMAND = Wording(
    "shell_command",
    "There is a terminal command on {where}.",
    "{it} is something to type in a terminal or a notebook. It is not Python, so it cannot stand in a "
    "program.",
    "Instructions often mix commands for the terminal with code for the file.",
    "Take that whole line out of the file.",
    "Where were you meant to type {it}?",
)
_OUTPUT = Wording(
    "pasted_output",
    "There is pasted output on {where}.",
    "{it} is the kind of thing that Python shows when it runs. Here it is in the file, so Python tries to "
    "read it as code.",
    "Not everything in this file was written as code.",
    "Take out that line and those that came with it, or make each a comment with `#`.",
    "Which lines of the file did you mean Python to run?",
)
_NUMBERS = Wording(
    "pasted_line_numbers",
    "There is a pasted line number on {where}.",
    "The {it} at its start looks like a number from the margin of a book or a web page. Python reads it as "
    "part of the code.",
    "Your editor counts the lines for you, outside the text.",
    "Remove the number from each line, and keep the indentation that comes after it.",
    "Does the {it} do anything in your program?",
)
_WORDS = Wording(
    "plain_words",
    "The words on {where} read like a sentence, not like code.",
    "Python tries to run every line, and cannot make sense of `{words}`.",
    "Python needs to be told which words are meant for people.",
    "A note starts with `#`. Words to show go in quotes, inside a call of `print`. Pasted output can go.",
    "Is this line a note, something to show, or output that was pasted in?",
)

_PATTERNS = (
    (_RICH_TEXT, re.compile(r"\{\\rtf")),
    (_PROMPT, re.compile(r">>>|In \[[\d ]+\]:|\.\.\.(?= +(?!(?:if|in|is|not|and|or)\b)\w)")),
    (_FENCE, re.compile(r"```")),
    (
        _COMMAND,
        re.compile(
            r"(?:[!$%>] ?)?(?:(?:pip3?|conda) +(?:un)?install\b|sudo +apt|(?:python3?|py) +-m +\w"
            r"|(?:python3?|py) +[\w/\\-]+\.py\b).*|%%?(?:matplotlib|timeit|time|run|pylab)\b.*"
        ),
    ),
    (
        _OUTPUT,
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
    for wording, pattern in _PATTERNS:
        if found := pattern.match(text):
            return wording.at(Token("stray", found[0], first.start, first.line, first.column))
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
        return _NUMBERS.at(first)
    if not second or not (counts_on or (number == first.line and second.kind == "keyword")):
        return None
    is_sum = second.kind == "symbol" or second.text in ("if", "in", "is", "not", "and", "or")
    if not is_sum or second.text in (":", ")") or statement.line.last.text == ":":
        return _NUMBERS.at(first)
    if second.text == "|":
        return _NUMBERS.at(first) if statement.find("=") else _NUMBERS.at(first).unsure()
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
        return _WORDS.at(first, words=statement.source.between(first, statement.last))
    return None
