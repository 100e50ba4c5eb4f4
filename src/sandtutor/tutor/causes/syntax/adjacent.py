"""Syntax rules for two values that stand side by side, with no operator or comma between them."""

from sandtutor.tutor.causes.syntax import foreign, keywords, problems
from sandtutor.tutor.causes.syntax.lines import Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import Token

_FUNCTIONS = words("print input len range int float str abs round sum min max sorted open exec")
_JOINING = ("and", "or", "not", "in", "is", "if", "else", "for", "as", "import", "lambda")
_PUNCTUATION = words(", . ! ? : -")


def bare_text(statement: Statement) -> SyntaxProblem | None:
    """Words that were meant as a string have no quotes, as in `print(Hello world)`."""
    if not statement.texts & {"print", "input"}:
        return _sentence(statement)
    for opener in statement.tokens:
        if opener.text != "(" or opener.before.text not in ("print", "input"):
            continue
        token, is_broken, known, count = opener.after, False, 0, 0
        while token.kind in ("name", "keyword", "number") or token.text in _PUNCTUATION:
            is_mark = token.text in ("!", "?", ":") and token.after is opener.partner
            is_broken |= is_mark or token.kind == token.after.kind == "name"
            known, count = known + statement.source.knows(token), count + (token.kind == "name")
            token = token.after
        if is_broken and token is opener.partner and 2 * known < count and opener.after.kind != "number":
            return problems.at(
                "missing_quotes", opener.after, text=statement.source.between(opener.after, token.before)
            )
    return None


def _sentence(statement: Statement) -> SyntaxProblem | None:
    """The whole line is a sentence: unknown words that start with a capital and end in `!` or `?`."""
    tokens = statement.tokens
    names = [token for token in tokens[:-1] if token.text != ","]
    if len(names) < 2 or tokens[-1].text not in ("!", "?") or not tokens[0].text.istitle():
        return None
    if any(token.kind != "name" or statement.source.knows(token) for token in names):
        return None
    return problems.at("missing_quotes", tokens[0], text=statement.source.between(tokens[0], tokens[-1]))


def side_by_side(statement: Statement) -> SyntaxProblem | None:
    """Something is missing between two values. A more specific cause is given where one fits."""
    for left in statement.tokens[:-1]:
        right = left.after
        if "..." in (left.text, right.text) and statement.word in ("from", "lazy"):
            continue  # These are the dots of a relative import.
        is_pair = right.starts_value or (right.text == "not" and right.after.text != "in")
        if left.ends_value and is_pair and not left.kind == right.kind == "text":
            key = "missing_comma" if left.inside else "missing_operator"
            general = problems.after(key, left, left=value_ending_at(left, statement), right=right.text)
            return _specific_problem(left, right, statement) or general
    return None


def value_ending_at(last: Token, statement: Statement) -> str:
    """The source of the value that ends with this token, such as `f(x)` for its closing bracket."""
    first = last.partner or last
    if first.text in ("(", "[") and first.before.kind == "name":
        first = first.before
    return statement.source.between(first, last)


def _specific_problem(left: Token, right: Token, statement: Statement) -> SyntaxProblem | None:
    knows = statement.source.knows
    if left.kind == "number" and right.kind == "name" and left.touches_next:
        if (knows(right) or len(right.text) == 1) and statement.word != "def":
            return problems.after("implicit_multiplication", left, left=left.text, right=right.text)
        return problems.at("name_starts_with_digit", left, name=left.text + right.text)
    for token in (left, right):
        if token.kind == "name" and token.text.lower() in _JOINING:
            return problems.at("capitalised_keyword", token)
    if left.text == "new" and right.kind == "name" and right.after.text in ("(", "["):
        return foreign.other_word(left, "new")
    if left.text in foreign.TYPES and right.kind == "name" and statement.word == "def":
        return problems.at("typed_declaration", left, name=right.text)
    if left.text in _FUNCTIONS and left.before.text != "." and right.text != "not":
        return problems.at("call_without_brackets", left, right=right.text)
    if right.kind == "name" and len(right.text) > 2 and right.after.starts_value and not knows(right):
        for keyword in ("and", "else", "import"):
            if keywords.is_near(right.text, keyword):
                return problems.at("misspelt_keyword", right, keyword=keyword)
    are_unknown = left.kind == right.kind == "name" and not knows(left) and not knows(right)
    if are_unknown and left.text.istitle() and left.before.text == "=" and not right.after:
        return problems.at("missing_quotes", left, text=f"{left.text} {right.text}")
    return None
