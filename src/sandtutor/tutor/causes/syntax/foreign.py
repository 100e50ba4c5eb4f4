"""Syntax rules for code that is written as in another language, such as C, Java or JavaScript."""

import re

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import HEADERS, Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import Token

TYPES = words("int float double long short char bool boolean str string String list List dict auto unsigned")
_DECLARERS = TYPES | words("var let const val dim Dim final local static private public")
_DEFINERS = words("function func fun fn void sub procedure proc define method")
_REPEATS = words("do repeat until loop")
_OTHER_WORDS = _REPEATS | words("foreach switch catch throw unless goto new")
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
            return problems.at("foreign_comment", token, mark="//")
        if token.touches_next and token.text + after.text in ("/*", "/**", "<!"):
            return problems.at("foreign_comment", token, mark="<!--" if token.text == "<" else "/*")
        if token is statement.first and token.text == after.text == "-" and _are_words(after.after):
            return problems.at("foreign_comment", token, mark="--")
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
        return problems.at("other_language", token, words=include[0], language="C or C++")
    for language, opening in _OPENINGS:
        if found := opening.match(statement.line.row, first.column):
            return problems.at("other_language", first, words=found[0], language=language)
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
        return problems.at("else_if", first, words="else if")
    if first.text == "for" and any(token.text == ";" and token.inside for token in statement.tokens[:40]):
        return problems.at("c_style_for", first) if second.text == "(" else None
    if first.text == "for" and second.after.text == "=" and statement.last.after.text == ";":
        return problems.at("c_style_for", first)
    if first.text == "for" and second.text == "each" and second.after.kind == "name":
        return other_word(second, "foreach")
    if first.text in TYPES and second.text == "[" and second.partner.after.kind == "name":
        return problems.at("typed_declaration", first, name=second.partner.after.text)
    if not wants_to_be_keyword(statement):
        return None
    word = first.text.lower()
    if word in ("elseif", "elsif", "else_if", "elsief") or (word, second.text.lower()) == ("else", "if"):
        return problems.at(
            "else_if", first, words=f"{first.text} {second.text}" if word == "else" else first.text
        )
    if second.kind == "name" and second.after.text == "(" and (word in _DEFINERS or first.text in _DECLARERS):
        is_definition = word in _DEFINERS or second.after.partner.after.text in ("{", ":")
        return (
            problems.at("foreign_function", first, words=f"{first.text} {second.text}")
            if is_definition
            else None
        )
    if second.kind == "name" and first.text in _DECLARERS:
        return problems.at(
            "typed_declaration", first, name=(second.after if second.after.kind == "name" else second).text
        )
    return other_word(first, word) if word in _OTHER_WORDS and second.after.text != "=" else None


def other_word(token: Token, word: str) -> SyntaxProblem:
    """The problem for one of `_OTHER_WORDS`, at this token."""
    return problems.at(f"foreign_keyword.{'repeat' if word in _REPEATS else word}", token)


def braces(statement: Statement) -> SyntaxProblem | None:
    if statement.word not in HEADERS or statement.colon:
        return None
    for token in statement.outer:
        if token.text == "{" and (token.before.ends_value or token.before.text in ("else", "try", "finally")):
            return problems.at("braces_for_block", token, word=statement.word)
    following = statement.line.following
    if following and following.first.text == "{" and following.first.after.line != following.first.line:
        return problems.at("braces_for_block", following.first, word=statement.word)
    return None


def block_word(statement: Statement) -> SyntaxProblem | None:
    """A block is marked with a word such as `then`, `do` or `end if`."""
    first = statement.first
    if first.text.lower() == "end" and first.after.text.lower() in ("if", "for", "while", "def", "function"):
        return None if first.after.after else problems.at("block_word", first)
    if statement.word in HEADERS:
        for token in statement.outer:
            follows_test = token.before.ends_value or (token.before is first and first.text == "else")
            if token.text.lower() in ("then", "do", "begin") and follows_test:
                return problems.at("block_word", token)
    return None
