"""Syntax rules for operators that Python does not have, or that lack an operand."""

from sandtutor.tutor.causes.syntax import problems
from sandtutor.tutor.causes.syntax.lines import ASSIGNMENTS, STATEMENT_WORDS, Statement, words
from sandtutor.tutor.causes.syntax.problems import SyntaxProblem
from sandtutor.tutor.causes.syntax.tokens import CLOSERS, OPENERS, Token

_OTHERS = {
    "&&": "and",
    "||": "or",
    "!": "not",
    "===": "equal",
    "!==": "unequal",
    "->": "arrow",
    "=>": "lambda",
    "<>": "unequal",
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
            return problems.at("reversed_operator", token, mark=text)
        if text == "=" and after.text == "!" and token.touches_next and is_test:
            return problems.at("reversed_operator", token, mark="=!")
        if after.text == "=" and text in ("<", ">", "=", "!", "+", "-", "*", "/") and token.before.ends_value:
            return problems.after("split_operator", token, mark=f"{text} =")
        is_in_use = (text == "->" and statement.word == "def") or (text == "!" and token.before.ends_value)
        if text in _OTHERS and not is_in_use:
            return problems.at(f"foreign_operator.{_OTHERS[text]}", token)
        is_doubled = text in ("+", "-") and after.text == text and token.touches_next
        if is_doubled and token.before.ends_value and after.after.text in ("", ";", ",", ":", *CLOSERS):
            name = token.before.text if token.before.kind == "name" else "the value"
            return problems.at(
                "increment_operator" + ".down" * (text == "-"), token, mark=text * 2, name=name
            )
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
            return problems.at("half_comparison", after, joiner=text, value=after.after.text)
        if text in ("*", "/") and before.text in ("(", ",", "lambda") and after.text in (",", ")", ":"):
            continue  # Among parameters, these stand alone.
        if text == "." and after.kind != "name":
            return _nothing_after(token, "a name")
        starts = token is statement.first or before.text in (*OPENERS, "if", "elif", "while", "return")
        if (starts and (text in _BETWEEN or text in (",", "."))) or text == before.text == ",":
            return problems.at("missing_value.left", token)
        goes_on = after.starts_value or after.text in _CAN_START or (text, after.text) == ("not", "in")
        if text in _NEED_RIGHT and not goes_on and after.text not in STATEMENT_WORDS:
            return _nothing_after(token, "a value")
    return None


def _nothing_after(token: Token, need: str) -> SyntaxProblem:
    found = f"next comes `{token.after.text}`" if token.after else "the line ends there"
    return problems.after("missing_value.right", token, need=need, found=found)
