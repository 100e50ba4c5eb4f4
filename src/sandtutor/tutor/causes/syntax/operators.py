"""Syntax rules for operators that Python does not have, or that lack an operand."""

from sandtutor.tutor.causes.syntax.lines import ASSIGNMENTS, STATEMENT_WORDS, Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem, Wording
from sandtutor.tutor.causes.syntax.tokens import CLOSERS, OPENERS, Token

_FOREIGN = Wording(
    "foreign_operator",
    "Python has no {it} operator, which is on {where}.",
    "In some other languages it {job}. Python writes that differently.",
    "Say aloud what this part of the line should do.",
    "{instead}.",
    "What do you want {it} to do here?",
)
_STEP = Wording(
    "increment_operator",
    "Python has no `{mark}` operator, which is on {where}.",
    "Other languages use it to make `{name}` one {change}. Python sees two signs with no number after them.",
    "In Python, a name changes only when it is given a new value.",
    "Work out the new value from the old one, and store it under the same name.",
    "What should `{name}` be after this line, compared with before?",
)
_REVERSED = Wording(
    "reversed_operator",
    "Python has no `{mark}` operator, which is on {where}.",
    "Its comparisons are made of the same signs, but their order matters.",
    "Say the comparison aloud, and listen to which part comes first.",
    "In a comparison of two signs, the equals sign is always the second.",
    "Which comparison do you want `{mark}` to make?",
)
_SPLIT = Wording(
    "split_operator",
    "There is a space inside an operator on {where}.",
    "Python reads `{mark}` as two operators, with nothing between them to work on.",
    "Spaces may go around an operator, but some places cannot have one.",
    "An operator of two signs is like one word.",
    "Is `{mark}` meant to be one operator or two?",
)
_HALF = Wording(
    "half_comparison",
    "The {it} after `{joiner}` on {where} has nothing on its left.",
    "In English you can leave out what you are talking about. In Python, each side of `{joiner}` is a whole "
    "test of its own.",
    "Cover up all that comes before `{joiner}`, and read what is left.",
    "A comparison needs a value on both sides, even if that repeats a name.",
    "What is being compared with `{value}`?",
)
_NO_RIGHT = Wording(
    "missing_value",
    "Something is missing after {it} on {where}.",
    "{it} needs {need} after it, but {found}.",
    "Read the line aloud, and listen for where it breaks off.",
    "Either something was left out, or {it} is not needed. A line can carry on below only inside brackets.",
    "What did you mean to come after {it}?",
)
_NO_LEFT = Wording(
    "missing_value",
    "Something is missing before {it} on {where}.",
    "{it} needs a name or a value on its left, and there is none.",
    "Read the line aloud, and listen for what it leaves out.",
    "Either something was left out, or {it} is not needed. A line can carry on below only inside brackets.",
    "What did you mean to come before {it}?",
)

_UNEQUAL = (
    "asks whether two values differ",
    "Python's sign for that is an exclamation mark, then one equals sign",
)
_OTHERS = {
    "&&": ("asks whether two things are both true", "Python uses the plain English word that joins the two"),
    "||": ("asks whether either of two things is true", "Python uses the plain English word for a choice"),
    "!": ("turns true into false, and false into true", "Python uses a plain English word of three letters"),
    "===": ("asks whether two values are equal", "Python's sign for that is one character shorter"),
    "!==": _UNEQUAL,
    "<>": _UNEQUAL,
    "->": ("reaches into an object", "Python reaches into an object with a dot"),
    "=>": ("makes a small function", "Define a function with `def`, or look up `lambda`"),
}
_COMPARISONS = words("< > <= >= == !=")
_BETWEEN = _COMPARISONS | ASSIGNMENTS | words("/ // % & | ^ << >> := and or in is")
_NEED_RIGHT = _BETWEEN | words("+ - * ** ~ not")
_CAN_START = words("+ - ~ * ** not lambda await yield") | set(OPENERS)


def foreign(statement: Statement) -> SyntaxProblem | None:
    """An operator is from another language (`&&`, `++`), reversed (`=<`) or split (`> =`)."""
    is_test = statement.word in ("if", "elif", "while", "return", "assert")
    for token in statement.tokens:
        if token.kind != "symbol":
            continue
        text, after = token.text, token.after
        is_arrow = text == "=>" and not is_test and (after.text == "{" or _follows_parameters(token))
        if text in ("=<", "=>") and not is_arrow:
            return _REVERSED.at(token, mark=text)
        if text == "=" and after.text == "!" and token.touches_next and is_test:
            return _REVERSED.at(token, mark="=!")
        if after.text == "=" and text in ("<", ">", "=", "!", "+", "-", "*", "/") and token.before.ends_value:
            return _SPLIT.after(token, mark=f"{text} =")
        is_in_use = (text == "->" and statement.word == "def") or (text == "!" and token.before.ends_value)
        if text in _OTHERS and not is_in_use:
            job, instead = _OTHERS[text]
            return _FOREIGN.at(token, job=job, instead=instead)
        is_doubled = text in ("+", "-") and after.text == text and token.touches_next
        if is_doubled and token.before.ends_value and after.after.text in ("", ";", ",", ":", *CLOSERS):
            name = token.before.text if token.before.kind == "name" else "the value"
            return _STEP.at(token, mark=text * 2, name=name, change="larger" if text == "+" else "smaller")
    return None


def _follows_parameters(arrow: Token) -> bool:
    before = arrow.before
    if before.text == ")":
        return not before.partner.is_call and before.partner.before.text in ("=", "(", ",")
    return before.before.text == "(" and arrow.after.text == before.text


def missing_value(statement: Statement) -> SyntaxProblem | None:
    """An operator, a dot or a comma has nothing on one side of it."""
    if statement.word in ("import", "from", "lazy"):
        is_open = statement.last.text in ("import", "from", "as", ",")
        return _nothing_after(statement.last, "a name") if is_open else None
    for token in statement.tokens:
        text, before, after = token.text, token.before, token.after
        if text in ("and", "or") and after.text in _COMPARISONS and after.after:
            return _HALF.at(after, joiner=text, value=after.after.text)
        if text in ("*", "/") and before.text in ("(", ",", "lambda") and after.text in (",", ")", ":"):
            continue  # Among parameters, these stand alone.
        if text == "." and after.kind != "name":
            return _nothing_after(token, "a name")
        starts = token is statement.first or before.text in (*OPENERS, "if", "elif", "while", "return")
        if (starts and (text in _BETWEEN or text in (",", "."))) or text == before.text == ",":
            return _NO_LEFT.at(token)
        goes_on = after.starts_value or after.text in _CAN_START or (text, after.text) == ("not", "in")
        if text in _NEED_RIGHT and not goes_on and after.text not in STATEMENT_WORDS:
            return _nothing_after(token, "a value")
    return None


def _nothing_after(token: Token, need: str) -> SyntaxProblem:
    found = f"next comes `{token.after.text}`" if token.after else "the line ends there"
    return _NO_RIGHT.after(token, need=need, found=found)
