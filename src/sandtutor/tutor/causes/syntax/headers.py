"""Syntax rules for the header of a block: a line such as `if x:` or `def f():`."""

from sandtutor.tutor.causes.syntax.keywords import CAPITALISED
from sandtutor.tutor.causes.syntax.lines import HEADERS, STATEMENT_WORDS, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording

_NO_COLON = Wording(
    "missing_colon",
    "A colon is missing on {where}.",
    "`{word}` opens a block, and a colon has to come between its own part and the lines that belong to it.",
    "Compare this line with another one that opens a block.",
    "Check how the part that starts with `{word}` ends. A colon in quotes, brackets or a comment does not "
    "count.",
    "What tells Python that the block of this `{word}` starts next?",
)
_SEMICOLON = Wording(
    "semicolon_for_colon",
    "The `{word}` on {where} ends with a semicolon.",
    "A semicolon ends a statement, but `{word}` opens a block, and that takes a colon.",
    "Two marks on your keyboard look almost the same.",
    "They often share a key, and the one that you need has two dots.",
    "Which mark tells Python that a block starts next?",
)
_STRAY_COLON = Wording(
    "stray_colon",
    "The colon at the end of {where} opens no block.",
    "Only a keyword such as `if`, `for`, `while` or `def` opens a block, and this starts with `{start}`.",
    "Look at both ends of the line.",
    "If the lines below belong to this one, a keyword is missing at its start. If not, it needs no colon.",
    "Is this line meant to open a block, or just to do one thing?",
)
_NO_DEF = Wording(
    "missing_def",
    "`{name}` on {where} looks like the start of a function, but no keyword says so.",
    "A name with brackets after it calls a function. The colon and the indented lines suggest a definition.",
    "Calling a function and defining one look much alike.",
    "A definition has one short word in front of the name. A call has no colon.",
    "Do you want to define `{name}` here, or to call it?",
)
_ELSE_TEST = Wording(
    "else_with_condition",
    "The `else` on {where} has a condition.",
    "`else` takes whatever is left, so nothing stands between it and its colon. Here it has `{test}`.",
    "Think about which cases are left by the time Python gets here.",
    "If this branch needs a test, another word opens it. If it is for all the rest, it needs none.",
    "Should this branch run in every case that is left, or only in some?",
)
_NO_TEST = Wording(
    "missing_condition",
    "The {it} on {where} has no condition.",
    "{it} runs its block only when a test is true, and there is no test after it.",
    "Finish the sentence: this block should run when...",
    "The test goes between {it} and the colon. Only `else` does without one.",
    "When should this block run?",
)
SINGLE_EQUALS = Wording(
    "assignment_in_condition",
    "The condition on {where} has a single `=`.",
    "A single `=` stores a value in a name. A condition has to compare `{left}` with `{right}`.",
    "Storing and comparing are different jobs, with different operators.",
    "The operator that compares is made of the same sign, but is longer.",
    "Which operator asks whether two values are equal?",
)
_NO_NAME = Wording(
    "def_without_name",
    "The {it} on {where} has no name.",
    "A name has to come straight after {it}, so that the rest of the program can use what it defines.",
    "Think of how you will use it later.",
    "The name goes between {it} and any brackets, with no quotes around it.",
    "What do you want to call it?",
)
_NO_BRACKETS = Wording(
    "def_without_brackets",
    "The function `{name}` on {where} has no round brackets after its name.",
    "They hold the names of the values that it is given, and are needed even when there are none.",
    "Compare this line with the way that you would call `{name}`.",
    "The brackets come straight after the name, and before the colon.",
    "Which values, if any, does `{name}` need to be given?",
)
_NO_IN = Wording(
    "for_without_in",
    "The `for` on {where} has no `in`.",
    "A `for` loop names a variable, and then what it takes its values from. Here it has `{rest}`.",
    "Say it aloud: for each item in some collection.",
    "It needs three parts: a name, the word `in`, and something to go through, such as a list or a `range`.",
    "Which values should this loop go through, and what is each one called?",
)
_BRACKETED_FOR = _NO_IN._replace(
    headline="The `in` of the `for` on {where} is inside brackets.",
    hint2="Python puts no brackets around the whole of a loop's heading.",
)


def definition(statement: Statement) -> SyntaxProblem | None:
    """A `def` or `class` has no name, or a `def` has no brackets."""
    if statement.word not in ("def", "class"):
        return None
    name = statement.head.after
    if name.kind != "name":
        return _NO_NAME.after(statement.head)
    has_types = name.after.text == "[" and name.after.partner.after.text == "("
    if statement.word == "def" and name.after.text != "(" and not has_types:
        return _NO_BRACKETS.after(name, name=name.text)
    return None


def condition(statement: Statement) -> SyntaxProblem | None:
    """A condition is missing, follows `else`, or has `=` for `==`."""
    head, word = statement.head, statement.word
    if word == "else" and head is not statement.last:
        if statement.colon or statement.line.has_body:
            return _ELSE_TEST.at(head.after, test=statement.source.between(head.after, statement.last))
        return _NO_COLON.after(head, word=word)
    if word in ("if", "elif", "while") and head is statement.last:
        return _NO_TEST.after(head)
    if word in ("if", "elif", "while", "assert", "return") and "lambda" not in statement.texts:
        for token in statement.tokens:
            if not statement.colon and word in HEADERS and token.ends_value and token.after.starts_value:
                break  # What follows may be the block itself, on the same line.
            if token.text == "=" and not token.inside.is_call and token.inside.text in ("", "("):
                left = token.before.text if token.before.kind != "symbol" else "one value"
                return SINGLE_EQUALS.at(token, left=left, right=token.after.text or "another")
    return None


def for_loop(statement: Statement) -> SyntaxProblem | None:
    """A `for` has no `in`."""
    if statement.word != "for" or statement.find("in"):
        return None
    head = statement.head
    if capitalised := statement.find("In", "IN"):
        return CAPITALISED.at(capitalised)
    if head is statement.last:
        return _NO_IN.after(head, rest="for")
    rest = statement.source.between(head.after, statement.last)
    if "in" in statement.texts and head.after.partner is statement.last:
        return _BRACKETED_FOR.at(head.after, rest=rest)
    return _NO_IN.after(head.after, rest=rest)


def colon(statement: Statement) -> SyntaxProblem | None:
    """The colon at the end of a header is missing, or is a semicolon."""
    word, last = statement.word, statement.last
    if word not in HEADERS or statement.colon:
        return None
    if last.after.text == ";":
        return _SEMICOLON.at(last.after, word=word)
    if not statement.line.has_body:
        for token in statement.outer[:-1]:
            starts_block = token.after.kind == "name" or token.after.text in STATEMENT_WORDS
            if starts_block and (token.ends_value or token.text in ("try", "finally")):
                return _NO_COLON.after(token, word=word)
    return _NO_COLON.after(last, word=word)


def missing_def(statement: Statement) -> SyntaxProblem | None:
    first = statement.first
    if first.kind != "name" or first.text == "print" or first.after.text != "(" or statement.last.text != ":":
        return None
    is_heading = first.after.partner.after is statement.last or first.after.partner.after.text == "->"
    return _NO_DEF.before(first, name=first.text) if is_heading and statement.line.has_body else None


def stray_colon(statement: Statement) -> SyntaxProblem | None:
    if statement.last.text != ":" or "lambda" in statement.texts:
        return None
    return _STRAY_COLON.at(statement.last, start=statement.first.text)
