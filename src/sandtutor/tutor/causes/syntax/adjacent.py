"""Syntax rules for two values that stand side by side, with no operator or comma between them."""

from sandtutor.tutor.causes.syntax import foreign, keywords
from sandtutor.tutor.causes.syntax.assignments import DIGIT_FIRST
from sandtutor.tutor.causes.syntax.lines import Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import Token

NO_COMMA = Wording(
    "missing_comma",
    "Something is missing between `{left}` and `{right}`, on {where}.",
    "They stand side by side inside brackets, and Python cannot tell whether they are two items or one.",
    "Count the items that you meant to put inside these brackets.",
    "Separate items have a comma between them. Parts of one item need an operator, and a key needs its "
    "colon.",
    "Are `{left}` and `{right}` separate items, or parts of one?",
)
_NO_OPERATOR = Wording(
    "missing_operator",
    "Something is missing between `{left}` and `{right}`, on {where}.",
    "They stand side by side, and nothing says what Python should do with the two of them.",
    "Read the line aloud, and listen for a word that you say but have not typed.",
    "To store, compare or combine two things takes an operator. Two separate steps take a line each.",
    "What should `{left}` have to do with `{right}`?",
)
_TIMES = Wording(
    "implicit_multiplication",
    "Python cannot read `{left}{right}`, on {where}.",
    "In maths, a number next to a letter multiplies it. Python needs every operation written out.",
    "Read it aloud, and listen for a word that you say but have not typed.",
    "Python's sign for multiplying is the star.",
    "What should happen to `{left}` and `{right}`?",
)
_NO_QUOTES = Wording(
    "missing_quotes",
    "The words `{text}` on {where} have no quotes around them.",
    "Without quotes, Python takes each word for the name of a variable, and each mark for an operator.",
    "Python needs to be told which words are text.",
    "Text has a quote before its first character, and another after its last.",
    "Do you want these very words, or the values of variables with these names?",
)
_NO_CALL = Wording(
    "call_without_brackets",
    "{it} on {where} has no brackets after it.",
    "{it} is a function, and `{right}` stands next to it without being handed to it.",
    "Think of how you call any other function.",
    "What a function works on goes in round brackets, straight after its name.",
    "Which value should {it} be given?",
)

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
            return _NO_QUOTES.before(opener.after, text=statement.source.between(opener.after, token.before))
    return None


def _sentence(statement: Statement) -> SyntaxProblem | None:
    """The whole line is a sentence: unknown words that start with a capital and end in `!` or `?`."""
    tokens = statement.tokens
    names = [token for token in tokens[:-1] if token.text != ","]
    if len(names) < 2 or tokens[-1].text not in ("!", "?") or not tokens[0].text.istitle():
        return None
    if any(token.kind != "name" or statement.source.knows(token) for token in names):
        return None
    return _NO_QUOTES.before(tokens[0], text=statement.source.between(tokens[0], tokens[-1]))


def side_by_side(statement: Statement) -> SyntaxProblem | None:
    """Something is missing between two values. A more specific cause is given where one fits."""
    for left in statement.tokens[:-1]:
        right = left.after
        if "..." in (left.text, right.text) and statement.word in ("from", "lazy"):
            continue  # These are the dots of a relative import.
        is_pair = right.starts_value or (right.text == "not" and right.after.text != "in")
        if left.ends_value and is_pair and not left.kind == right.kind == "text":
            wording = NO_COMMA if left.inside else _NO_OPERATOR
            general = wording.after(left, left=value_ending_at(left, statement), right=right.text)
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
            return _TIMES.after(left, left=left.text, right=right.text)
        return DIGIT_FIRST.at(left, name=left.text + right.text)
    for token in (left, right):
        if token.kind == "name" and token.text.lower() in _JOINING:
            return keywords.CAPITALISED.at(token)
    if left.text == "new" and right.kind == "name" and right.after.text in ("(", "["):
        return foreign.other_word(left, "new")
    if left.text in foreign.TYPES and right.kind == "name" and statement.word == "def":
        return foreign.TYPED.at(left, name=right.text)
    if left.text in _FUNCTIONS and left.before.text != "." and right.text != "not":
        return _NO_CALL.at(left, right=right.text)
    if right.kind == "name" and len(right.text) > 2 and right.after.starts_value and not knows(right):
        for keyword in ("and", "else", "import"):
            if keywords.is_near(right.text, keyword):
                return keywords.MISSPELT.at(right, keyword=keyword)
    are_unknown = left.kind == right.kind == "name" and not knows(left) and not knows(right)
    if are_unknown and left.text.istitle() and left.before.text == "=" and not right.after:
        return _NO_QUOTES.before(left, text=f"{left.text} {right.text}")
    return None
