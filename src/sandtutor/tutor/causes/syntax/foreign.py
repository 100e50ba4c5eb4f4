"""Syntax rules for code that is written as in another language, such as C, Java or JavaScript."""

import re

from sandtutor.tutor.causes.syntax.lines import HEADERS, Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import Token

_COMMENT = Wording(
    "foreign_comment",
    "`{mark}` on {where} does not start a comment in Python.",
    "It does in some other languages. Python tries to read the words after it as code.",
    "Each language has its own mark for a note.",
    "Python's mark is the hash sign, and each line of a note needs its own.",
    "How does a comment start in the Python examples that you have seen?",
)
_PROGRAM = Wording(
    "other_language",
    "The code on {where} is in another language.",
    "`{words}` belongs to {language}. Python cannot run that, and needs no such opening lines.",
    "A Python program starts straight away with its first step.",
    "Write down the steps in plain words, then put them into Python one at a time.",
    "Is this the file that you meant to run, and is it meant to be Python?",
)
_ELSE_IF = Wording(
    "else_if",
    "Python does not know `{words}`, on {where}.",
    "Other languages spell it like that. Python has one word of its own for it.",
    "Look up how an `if` with three branches is written.",
    "Python's word has four letters: the start of `else`, joined to `if`.",
    "Which word opens a branch that has a test of its own, but is not the first?",
)
_FUNCTION = Wording(
    "foreign_function",
    "A function in Python does not start with {it}, as on {where}.",
    "`{words}` is how another language would begin one. Python has its own word, and names no type in front.",
    "Look at how any other Python function begins.",
    "The word is the first three letters of 'define'.",
    "Which word tells Python that a function is being defined?",
)
TYPED = Wording(
    "typed_declaration",
    "Python does not put {it} in front of a name, as on {where}.",
    "Other languages declare a variable first. In Python `{name}` comes to exist when it is given a value.",
    "A Python value carries its own type, so a name needs no announcing.",
    "One word here is not needed. A name that has no value yet needs no line at all.",
    "What does Python need to know to make `{name}`?",
)
_COUNTING_FOR = Wording(
    "c_style_for",
    "The `for` on {where} is written as in C or Java.",
    "Python's `for` has no start, test and step with semicolons between them. It takes items one by one.",
    "Think of the values that the loop should go through.",
    "`range` makes a run of numbers, and the word `in` joins it to the loop's name.",
    "Which value should this loop start with, and which should be its last?",
)
_OTHER_WORD = Wording(
    "foreign_keyword",
    "Python has no keyword {it}, which is on {where}.",
    "{it} comes from another language, where it {job}.",
    "Python can do the same job, in its own words.",
    "{instead}.",
    "What did you want {it} to do here?",
)
_BRACES = Wording(
    "braces_for_block",
    "A curly bracket opens a block on {where}.",
    "Other languages put a block between curly brackets. In Python those are for dictionaries and sets.",
    "Python sees which lines belong together from how they are laid out.",
    "A block opens with a colon, and its lines are indented. Nothing marks its end.",
    "How does Python know which lines belong to `{word}`?",
)
_BLOCK_WORD = Wording(
    "block_word",
    "Python does not mark a block with {it}, as on {where}.",
    "Some languages open and close a block with words. Python uses a colon and indentation.",
    "Python sees which lines belong together from how they are laid out.",
    "A colon opens the block, and it ends where the indentation does. No word is needed at either end.",
    "Without {it}, what would show where this block starts and ends?",
)

TYPES = words("int float double long short char bool boolean str string String list List dict auto unsigned")
_DECLARERS = TYPES | words("var let const val dim Dim final local static private public")
_DEFINERS = words("function func fun fn void sub procedure proc define method")
_REPEATS = (
    "repeats a block",
    "Python's two loops are `while` and `for`, and both have their test at the top",
)
_OTHER_WORDS = {
    "foreach": ("goes through items", "Python's ordinary `for` already takes items one by one, with `in`"),
    "switch": ("chooses between cases", "Use a chain of `if` and `elif`, or look up `match`"),
    "catch": ("deals with an error", "The partner of `try` in Python is `except`"),
    "throw": ("signals an error", "Python's word for that is `raise`"),
    "unless": ("tests for the opposite", "Use `if`, and turn the condition round with `not`"),
    "goto": ("jumps to another line", "Use a loop to go back, and a function to go elsewhere"),
    "new": ("makes an object", "In Python, calling the class is enough"),
    **dict.fromkeys(("do", "repeat", "until", "loop"), _REPEATS),
}
_OPENINGS = (
    ("C++", re.compile(r"using +namespace +\w+|std::\w+")),
    ("C#", re.compile(r"using +System\b")),
    ("Java", re.compile(r"public +(?:class|static)\b|import +javax?\.\w+\.\*|package +[\w.]+;")),
)
_INCLUDE = re.compile(r"^#include ?[<\"][^\n]{0,60}", re.MULTILINE)


def comment(statement: Statement) -> SyntaxProblem | None:
    """A comment starts with `//`, `/*`, `<!--` or `--`."""
    if not statement.texts & {"//", "/", "<", "-"}:
        return None
    for token in statement.tokens:
        after, starts = token.after, token is statement.first or token.before.text in (",", "{")
        if token.text == "//" and (starts or (_are_words(after) and not statement.source.knows(after))):
            return _COMMENT.at(token, mark="//")
        if token.touches_next and token.text + after.text in ("/*", "/**", "<!"):
            return _COMMENT.at(token, mark="<!--" if token.text == "<" else "/*")
        if token is statement.first and token.text == after.text == "-" and _are_words(after.after):
            return _COMMENT.at(token, mark="--")
    return None


def _are_words(token: Token) -> bool:
    return token.kind == token.after.kind == "name"


def whole_program(statement: Statement) -> SyntaxProblem | None:
    """The line is one that opens a program in C, C++, C# or Java."""
    first, source = statement.first, statement.source
    if first.before:
        return None
    # To Python an `#include` is a comment, so it shows only in the code that comes next.
    is_first_code = statement.line is source.lines[0] and _are_words(first)
    if is_first_code and (include := _INCLUDE.search(source.text, 0, first.start)):
        line = source.text.count("\n", 0, include.start()) + 1
        token = Token("stray", include[0], include.start(), line, 0)
        return _PROGRAM.at(token, words=include[0], language="C or C++")
    for language, opening in _OPENINGS:
        if found := opening.match(statement.line.row, first.column):
            return _PROGRAM.at(first, words=found[0], language=language)
    return None


def wants_to_be_keyword(statement: Statement) -> bool:
    """Whether the statement starts with a name, but would make sense only if that were a keyword."""
    first, second = statement.first, statement.first.after
    if first.kind != "name":
        return False
    if second.starts_value or statement.last.text == ":":
        return second.text not in ("=", ".")
    return second.text == "(" and second.partner.after.text in ("{", ":")


def first_word(statement: Statement) -> SyntaxProblem | None:
    """The statement starts as in another language, with `else if`, `function`, `int x` or `for (;;)`."""
    first, second = statement.first, statement.first.after
    if first.text == "else" and second.text == "if":
        return _ELSE_IF.at(first, words="else if")
    if first.text == "for" and any(token.text == ";" and token.inside for token in statement.tokens[:40]):
        return _COUNTING_FOR.at(first) if second.text == "(" else None
    if first.text == "for" and second.after.text == "=" and statement.last.after.text == ";":
        return _COUNTING_FOR.at(first)
    if first.text == "for" and second.text == "each" and second.after.kind == "name":
        return other_word(second, "foreach")
    if first.text in TYPES and second.text == "[" and second.partner.after.kind == "name":
        return TYPED.at(first, name=second.partner.after.text)
    if not wants_to_be_keyword(statement):
        return None
    word = first.text.lower()
    if word in ("elseif", "elsif", "else_if", "elsief") or (word, second.text.lower()) == ("else", "if"):
        return _ELSE_IF.at(first, words=f"{first.text} {second.text}" if word == "else" else first.text)
    if second.kind == "name" and second.after.text == "(" and (word in _DEFINERS or first.text in _DECLARERS):
        is_definition = word in _DEFINERS or second.after.partner.after.text in ("{", ":")
        return _FUNCTION.at(first, words=f"{first.text} {second.text}") if is_definition else None
    if second.kind == "name" and first.text in _DECLARERS:
        return TYPED.at(first, name=(second.after if second.after.kind == "name" else second).text)
    return other_word(first, word) if word in _OTHER_WORDS and second.after.text != "=" else None


def other_word(token: Token, word: str) -> SyntaxProblem:
    """The problem for one of `_OTHER_WORDS`, at this token."""
    job, instead = _OTHER_WORDS[word]
    return _OTHER_WORD.at(token, job=job, instead=instead)


def braces(statement: Statement) -> SyntaxProblem | None:
    if statement.word not in HEADERS or statement.colon:
        return None
    for token in statement.outer:
        if token.text == "{" and (token.before.ends_value or token.before.text in ("else", "try", "finally")):
            return _BRACES.at(token, word=statement.word)
    following = statement.line.following
    if following and following.first.text == "{" and following.first.after.line != following.first.line:
        return _BRACES.at(following.first, word=statement.word)
    return None


def block_word(statement: Statement) -> SyntaxProblem | None:
    """A block is marked with a word such as `then`, `do` or `end if`."""
    first = statement.first
    if first.text.lower() == "end" and first.after.text.lower() in ("if", "for", "while", "def", "function"):
        return None if first.after.after else _BLOCK_WORD.at(first)
    if statement.word in HEADERS:
        for token in statement.outer:
            follows_test = token.before.ends_value or (token.before is first and first.text == "else")
            if token.text.lower() in ("then", "do", "begin") and follows_test:
                return _BLOCK_WORD.at(token)
    return None
