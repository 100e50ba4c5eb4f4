"""Syntax rules for the header of a block: a line such as `if x:` or `def f():`."""

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import HEADERS, STATEMENT_WORDS, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem


def definition(statement: Statement) -> SyntaxProblem | None:
    """A `def` or `class` has no name, or a `def` has no brackets."""
    if statement.word not in ("def", "class"):
        return None
    name = statement.head.after
    if name.kind != "name":
        return problems.after("def_without_name", statement.head)
    has_types = name.after.text == "[" and name.after.partner.after.text == "("
    if statement.word == "def" and name.after.text != "(" and not has_types:
        return problems.after("def_without_brackets", name, name=name.text)
    return None


def condition(statement: Statement) -> SyntaxProblem | None:
    """A condition is missing, follows `else`, or has `=` for `==`."""
    head, word = statement.head, statement.word
    if word == "else" and head is not statement.last:
        if statement.colon or statement.line.has_body:
            return problems.at(
                "else_with_condition", head.after, test=statement.source.between(head.after, statement.last)
            )
        return problems.after("missing_colon", head, word=word)
    if word in ("if", "elif", "while") and head is statement.last:
        return problems.after("missing_condition", head)
    if word in ("if", "elif", "while", "assert", "return") and "lambda" not in statement.texts:
        for token in statement.tokens:
            if not statement.colon and word in HEADERS and token.ends_value and token.after.starts_value:
                break  # What follows may be the block itself, on the same line.
            if token.text == "=" and not token.inside.is_call and token.inside.text in ("", "("):
                left = token.before.text if token.before.kind != "symbol" else "one value"
                return problems.at(
                    "assignment_in_condition", token, left=left, right=token.after.text or "another"
                )
    return None


def for_loop(statement: Statement) -> SyntaxProblem | None:
    """A `for` has no `in`."""
    if statement.word != "for" or statement.find("in"):
        return None
    head = statement.head
    if capitalised := statement.find("In", "IN"):
        return problems.at("capitalised_keyword", capitalised)
    if head is statement.last:
        return problems.after("for_without_in", head, rest="for")
    rest = statement.source.between(head.after, statement.last)
    if "in" in statement.texts and head.after.partner is statement.last:
        return problems.at("for_without_in.bracketed", head.after, rest=rest)
    return problems.after("for_without_in", head.after, rest=rest)


def colon(statement: Statement) -> SyntaxProblem | None:
    """The colon at the end of a header is missing, or is a semicolon."""
    word, last = statement.word, statement.last
    if word not in HEADERS or statement.colon:
        return None
    if last.after.text == ";":
        return problems.at("semicolon_for_colon", last.after, word=word)
    if not statement.line.has_body:
        for token in statement.outer[:-1]:
            starts_block = token.after.kind == "name" or token.after.text in STATEMENT_WORDS
            if starts_block and (token.ends_value or token.text in ("try", "finally")):
                return problems.after("missing_colon", token, word=word)
    return problems.after("missing_colon", last, word=word)


def missing_def(statement: Statement) -> SyntaxProblem | None:
    first = statement.first
    if first.kind != "name" or first.text == "print" or first.after.text != "(" or statement.last.text != ":":
        return None
    is_heading = first.after.partner.after is statement.last or first.after.partner.after.text == "->"
    return (
        problems.at("missing_def", first, name=first.text) if is_heading and statement.line.has_body else None
    )


def stray_colon(statement: Statement) -> SyntaxProblem | None:
    if statement.last.text != ":" or "lambda" in statement.texts:
        return None
    return problems.at("stray_colon", statement.last, start=statement.first.text)
