"""Syntax rules for keywords that are misspelt, misplaced, used as names, or used as in Python 2."""

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.foreign import wants_to_be_keyword
from sandtutor.tutor.causes.syntax.lines import ASSIGNMENTS, HEADERS, STATEMENT_WORDS, Statement
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import Token

_SIMPLE = ("return", "import", "from", "global", "nonlocal", "raise", "assert", "yield", "del")
_OPENING = ("elif", "if", "for", "while", "def", "class", "except", "with")
_ALONE = ("else", "try", "except", "finally")


def used_as_name(statement: Statement) -> SyntaxProblem | None:
    for token in statement.tokens:
        if token.kind != "keyword":
            continue
        before, after = token.before, token.after
        is_set = after.text in ASSIGNMENTS and not before.ends_value and before.text != "is"
        ends_a_name = after.text in ("(", ":", "in", ",", "")
        is_introduced = ends_a_name and before.text in ("def", "class", "for", "as")
        is_attribute = before.text == "." and before.touches_next and token.text != "import"
        is_item = before.text in ("(", ",") and after.text in (",", ")") and token.text != "yield"
        if is_set or is_introduced or is_attribute or is_item:
            return problems.at("keyword_as_name", token)
    return None


def print_statement(statement: Statement) -> SyntaxProblem | None:
    first, second = statement.first, statement.first.after
    if first.text.lower() == "print" and second.starts_value and second.after.text != "=":
        return problems.at("print_statement", first, value=second.text)
    return None


def misspelt(statement: Statement) -> SyntaxProblem | None:
    """The first word is nearly a keyword: it has a typo or a capital, or lacks the space after it."""
    first = statement.first
    if not wants_to_be_keyword(statement):
        may_be_return = first.kind == "name" and first.after.text in ("[", "(", "not")
        return _nearly_return(first) if may_be_return else None
    word, opens = first.text.lower(), bool(statement.find(":", "{"))
    is_sentence = sum(token.kind == token.after.kind == "name" for token in statement.tokens) > 1
    if (statement.find("=") or is_sentence) and not opens:
        return None
    if word in _SIMPLE or word in HEADERS:
        return problems.at("capitalised_keyword", first) if word != first.text else None
    choices: tuple[str, ...] = _ALONE if first.after.text == ":" else _OPENING
    if statement.last.text != ":":
        choices = _SIMPLE + _OPENING * (opens or statement.line.has_body)
    for keyword in choices:
        if len(word) > 1 and is_near(word, keyword):
            return problems.at("misspelt_keyword", first, keyword=keyword)
    for keyword in ("def", "class", "elif", "if", "while", "for") if statement.last.text == ":" else ():
        rest = first.text.removeprefix(keyword)
        if rest != first.text and (len(rest) == 1 or rest.startswith("__") or rest[0].isupper()):
            return problems.at("missing_space", first, keyword=keyword)
    return None


def _nearly_return(first: Token) -> SyntaxProblem | None:
    """A misspelt `return` before a bracket or `not`. Before a bracket it could be a valid call or index."""
    if first.touches_next:
        return None
    if first.text.lower() == "return":
        problem = problems.at("capitalised_keyword", first)
    elif is_near(first.text, "return"):
        problem = problems.at("misspelt_keyword", first, keyword="return")
    else:
        return None
    return problem if first.after.text == "not" and first.after.after.text != "in" else problem.unsure()


def is_near(word: str, keyword: str) -> bool:
    """Whether the word is one typo from the keyword: a letter missing, extra or wrong, or two swapped."""
    if abs(len(word) - len(keyword)) > 1 or word == keyword:
        return False
    same = 0
    while word[same : same + 1] == keyword[same : same + 1]:
        same += 1
    ours, theirs = word[same:], keyword[same:]
    swapped = ours[1:2] + ours[:1] + ours[2:]
    return theirs in (ours[1:], swapped) or theirs[1:] in (ours, ours[1:])


def out_of_order(statement: Statement) -> SyntaxProblem | None:
    """A keyword stands where it cannot, as in `import x from y`, or `raise` is written as in Python 2."""
    first, word = statement.first, statement.word
    if word == "import" and (late := statement.find("from")):
        return problems.at("import_order", late, name=first.after.text)
    if word == "raise" and (comma := statement.find(",")):
        return problems.at("python2_raise", comma, name=comma.before.text)
    if word in HEADERS and first.before:
        return problems.at(
            "needs_own_line", first, left=statement.source.between(statement.line.first, first.before)
        )
    for token in statement.outer:
        belongs = token is statement.head or (token.text == "import" and word in ("from", "lazy"))
        if token.text in STATEMENT_WORDS and not belongs:
            return problems.at("needs_own_line", token, left=statement.source.between(first, token.before))
    return None


def comma_in_except(statement: Statement) -> SyntaxProblem | None:
    """Python 2's `except Error, name`. It is `unsure` because Python 3.14 reads that as a list of errors."""
    if statement.word == "except" and (comma := statement.find(",")):
        return problems.at("python2_except", comma, name=comma.after.text).unsure()
    return None
