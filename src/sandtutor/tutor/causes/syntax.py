"""Source that Python could not read."""

import re
import unicodedata
from typing import NamedTuple

from sandtutor.submission import Unreadable
from sandtutor.tutor.causes.wording import quote, tell, where
from sandtutor.tutor.evidence import Evidence
from sandtutor.tutor.feedback import Feedback

_UNREADABLE: dict[Unreadable, tuple[str, str]] = {
    "binary": (
        "{file} is not a text file.",
        "A Python program is plain text. This looks like something else, such as a Word document, a picture "
        "or a zip. Save your code from a code editor, with a name that ends in .py.",
    ),
    "too_large": (
        "{file} is too large to be a program.",
        "A source file may be 1 MB at most. If most of it is data, move the data to a file of its own, and "
        "add that with --include.",
    ),
    "too_deep": (
        "{file} is too deeply nested for Python to read.",
        "Python gave up on brackets inside brackets, or on one very long expression. Split it into steps, "
        "and give each step a name.",
    ),
}


class _Mistake(NamedTuple):
    """Fits when Python's message matches `message` and the learner's line matches `line`."""

    cause: str
    message: str
    line: str
    headline: str
    explanation: str
    nudge: str


_MISTAKES = (
    _Mistake(
        "pasted_prompt",
        "",
        r"^\s*(>>>|In \[\d+\]:|\.\.\. +\S)",
        "There is a pasted prompt on {where}.",
        "The >>> at the start of a line, like the ... below it, is the prompt that interactive Python shows. "
        "It is not part of the code, so a file must not have it.",
        "Remove the prompts, and any lines of output that were pasted with them.",
    ),
    _Mistake(
        "curly_quotes",
        r"invalid character '[\u2018-\u201f\u00ab\u00bb\u00b4]'|unterminated string",
        r"[\u201c-\u201f\u00ab\u00bb]|(?<!\w)[\u2018-\u201b\u00b4]|[\u2018-\u201b\u00b4](?!\w)",
        "There are curly quotes on {where}.",
        "Word processors and web pages turn straight quotes into curly ones, like \u201c and \u201d. Python "
        "knows only the straight kinds, \" and '.",
        "Delete the quotes and type them again in your editor.",
    ),
    _Mistake(
        "stray_character",
        "invalid (non-printable )?character",
        "",
        "There is a character on {where} that Python cannot use.",
        "It is {character}. Such characters usually come along with code that was copied from elsewhere.",
        "Type that part of the line again by hand.",
    ),
    _Mistake(
        "else_if",
        "",
        r"^\s*else\s+if\b",
        "Python does not know `else if`, on {where}.",
        "Other languages spell it as two words. Python has one word of its own for it.",
        "Look up how an `if` with three branches is written.",
    ),
    _Mistake(
        "else_with_condition",
        "expected ':'",
        r"^\s*else\b\s*[^\s:#]",
        "The `else` on {where} has a condition.",
        "`else` takes whatever is left, so nothing stands between it and its colon.",
        "If this branch needs a test, another word opens it.",
    ),
    _Mistake(
        "pasted_fence",
        "",
        r"^\s*```",
        "There are backticks on {where}.",
        "Three backticks mark code on a web page or in a chat. They are not part of the code.",
        "Remove the line above your code, and its partner below.",
    ),
    _Mistake(
        "shell_command",
        "",
        r"^\s*[!$%]?\s*(pip3? +install|python3? +\S+\.py)\b",
        "There is a terminal command on {where}.",
        "That is something to type in a terminal. It is not Python, so it cannot stand in a program.",
        "Take that line out of the file.",
    ),
    _Mistake(
        "backslash_in_text",
        "'unicodeescape' codec",
        "",
        "A backslash in the text on {where} starts an escape that Python cannot read.",
        "Inside quotes a backslash changes the meaning of what follows it, which trips up Windows paths.",
        "A file in your program's own folder needs no path at all.",
    ),
    _Mistake(
        "missing_colon",
        "expected ':'",
        r"""^(?:"[^"]*+"|'[^']*+'|\[[^]]*+\]|[^:#"'[])*+(?:#|$)""",  # None but in text, a slice or a comment.
        "A colon is missing on {where}.",
        "A line that opens a block, such as `if`, `else`, `for`, `while` or `def`, ends with a colon.",
        "Check how that line ends.",
    ),
    _Mistake(
        "unclosed_quote",
        "unterminated (triple-quoted )?(f-)?string",
        "",
        "A piece of text on {where} is never closed.",
        "Text starts and ends with the same kind of quote. Python found the first and not the second.",
        "Count the quotes on that line. An apostrophe counts as one.",
    ),
    _Mistake(
        "unbalanced_bracket",
        "was never closed|unmatched '|does not match opening",
        "",
        "A bracket on {where} has no partner.",
        "Each (, [ and {{ needs a closing bracket of its own kind. Python says: {message}.",
        "Count the opening brackets, then the closing ones.",
    ),
    _Mistake(
        "print_statement",
        "Missing parentheses in call to 'print'",
        "",
        "`print` on {where} has no brackets.",
        "That is how Python 2 wrote it. Today `print` is a function, and is called like any other.",
        "What is to be printed goes where a function's arguments go.",
    ),
    _Mistake(
        "assignment_in_condition",
        "Maybe you meant '=='",
        r"^\s*(if|elif|while)\b",
        "The condition on {where} has a single `=`.",
        "A single `=` stores a value in a name. A condition has to compare two values.",
        "Which operator asks whether two values are equal?",
    ),
    _Mistake(
        "missing_indent",
        "expected an indented block",
        "",
        "Python expected {where} to be indented.",
        "After a line that ends with a colon, the lines that belong to it start further to the right.",
        "Which lines belong to the block above?",
    ),
    _Mistake(
        "tabs_and_spaces",
        "inconsistent use of tabs",
        "",
        "The indentation on {where} mixes tabs and spaces.",
        "They look alike, but Python cannot tell how wide a tab is meant to be.",
        "Have your editor show whitespace, and keep to spaces.",
    ),
    _Mistake(
        "wrong_indent",
        "unexpected indent|unindent does not match",
        "",
        "The indentation on {where} does not line up.",
        "The lines of one block all start in the same column, and only a colon opens a new block.",
        "Compare where this line starts with the lines above it.",
    ),
)


def unreadable(evidence: Evidence) -> Feedback | None:
    if not evidence.unreadable:
        return None
    headline, explanation = _UNREADABLE[evidence.unreadable]
    place = evidence.place
    return tell(
        evidence, f"source_{evidence.unreadable}", place, headline.format(file=place.file), explanation
    )


def invalid(evidence: Evidence) -> Feedback | None:
    raised, place = evidence.raised, evidence.place
    if not raised or not raised.in_source:
        return None
    if evidence.code.get(place.file, "").startswith("{\\rtf"):
        return tell(
            evidence,
            "rich_text",
            place,
            f"{place.file} was saved as rich text.",
            "It holds fonts and layout as well as your code. Save it as plain text, or use a code editor.",
        )
    line = evidence.text_at(place)[:1000]
    words = {"where": where(evidence, place), "message": quote(raised.message)}
    for mistake in _MISTAKES:
        if re.search(mistake.message, raised.message) and re.search(mistake.line, line):
            explanation = mistake.explanation.format(**words, character=_character(raised.message))
            return tell(
                evidence, mistake.cause, place, mistake.headline.format(**words), explanation, mistake.nudge
            )
    return tell(
        evidence,
        "syntax_error",
        place,
        f"Python could not read {words['where']}.",
        f"Python says: {words['message'].rstrip('.')}" + ("" if raised.message.endswith("?") else "."),
        "The mistake may be just before the place that Python marks, or at the end of the line above.",
    )


def _character(message: str) -> str:
    found = re.search(r"U\+([0-9A-F]{4,5})\b", message)
    return (
        f"the {unicodedata.name(chr(int(found[1], 16)), 'character ' + found[0]).lower()}"
        if found
        else "not code"
    )
