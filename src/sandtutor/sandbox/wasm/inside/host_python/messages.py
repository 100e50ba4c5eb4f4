"""Gives errors the wording that they have in an older host's Python, which tests may compare."""

import ast
import functools
import re
from collections.abc import Callable
from importlib import import_module
from types import CodeType, FrameType
from typing import Any

from ..requests import is_user_code

_safe_eval = import_module("guest.tracing.safe_eval")
_ABSENT = _safe_eval.ABSENT

# The last version that had the old words, the new ones, and the old.
_REWORDED: dict[type, list[tuple[int, str, str]]] = {
    AttributeError: [(12, r"(.*) and no __dict__ for setting new attributes", r"\1")],
    TypeError: [
        (13, r"cannot use .* as a (?:dict key|set element) \((.*)\)", r"\1"),
        (13, r"(argument of type .* is not) a container or iterable", r"\1 iterable"),
        (13, r"(.* the context manager protocol) \(missed __exit__ method\)", r"\1"),
        (12, r"(.* got an unexpected keyword argument '\w+')\. Did you mean .*", r"\1"),
        (11, r"(Can't instantiate .*) without an implementation for (abstract methods? .*)", r"\1 with \2"),
    ],
    ValueError: [
        (13, r"expected (a nonnegative|a positive|a finite) input.*", "math domain error"),
        (13, r"expected (a number|argument value|a noninteger) .*, got \S+", "math domain error"),
        (13, r"(too many values to unpack \(expected \d+), got \d+\)", r"\1)"),
        (13, r"day -?\d+ must be in range 1\.\.\d+ for month .*", "day is out of range for month"),
        (13, r"year must be in 1\.\.9999, not (.*)", r"year \1 is out of range"),
        (13, r"((?:month|hour|minute|second) must be in \d\.\.\d+), not .*", r"\1"),
        (11, r"(max|min)\(\) iterable argument is empty", r"\1() arg is an empty sequence"),
    ],
    ZeroDivisionError: [(13, r"zero to a negative power", "0.0 cannot be raised to a negative power")],
}
_BY_ZERO = {  # For whole numbers, and for floats.
    "Div": ("division by zero", "float division by zero"),
    "FloorDiv": ("integer division or modulo by zero", "float floor division by zero"),
    "Mod": ("integer modulo by zero", "float modulo"),
    "divmod": ("integer division or modulo by zero", "float divmod()"),
}
_NOT_FOUND = re.compile(r"(list|range|deque)\.index\(x\): x not in \1")

Evaluate = Callable[[ast.AST], Any]


class Rewording:
    """The rules for one host version. `may_apply(text)` is a quick test of whether any could match."""

    def __init__(self, version: tuple[int, int]) -> None:
        self._minor = version[1]
        self._rules = {
            kind: [(re.compile(new), old) for last, new, old in rules if self._minor <= last]
            for kind, rules in _REWORDED.items()
        }
        patterns = [new.pattern for rules in self._rules.values() for new, _ in rules]
        self.may_apply = re.compile("|".join([_NOT_FOUND.pattern, "division by zero", *patterns])).fullmatch

    def apply(self, error: BaseException, frame: FrameType) -> bool:
        """Reword an error that Python has just raised in `frame`. False if its old words cannot be told."""
        if self._minor > 13 or type(error) not in self._rules or len(error.args) != 1:
            return True
        (text,) = error.args
        if text == "division by zero" or _NOT_FOUND.fullmatch(text):
            text = self._from_operands(text, frame) if is_user_code(frame) else text
        else:
            rules = self._rules[type(error)]
            text = next((found.expand(old) for new, old in rules if (found := new.fullmatch(text))), text)
            if text.startswith("Can't instantiate") and self._minor == 11:
                text = re.sub(r"'(\w+)'", r"\1", text)
        error.args = (text or error.args[0],)
        return text is not None

    def _from_operands(self, text: str, frame: FrameType) -> str | None:
        """Work out the old wording from the source and the variables, as it names a type or a value."""

        def look_up(name: ast.Name) -> Any:
            scopes = frame.f_locals, frame.f_globals, frame.f_builtins
            return next((scope[name.id] for scope in scopes if name.id in scope), _ABSENT)

        def evaluate(node: ast.AST) -> Any:
            return _safe_eval.SafeEvaluator().value(node, look_up)

        match _code_at(frame.f_code, frame.f_lasti):
            case ast.Call(ast.Attribute(attr="index"), [item, *_]) if found := _NOT_FOUND.fullmatch(text):
                return None if (value := evaluate(item)) is _ABSENT else f"{value!r} is not in {found[1]}"
            case ast.BinOp(left, sign, right) | ast.AugAssign(left, sign, right):
                return self._by_zero(
                    type(sign).__name__, {_type_of(left, evaluate), _type_of(right, evaluate)}
                )
            case ast.Call(ast.Name("divmod"), [left, right]):
                return self._by_zero("divmod", {_type_of(left, evaluate), _type_of(right, evaluate)})
        return None

    def _by_zero(self, sign: str, types: set[type | None]) -> str | None:
        """The old message for dividing by zero with this operator and these types, or None if unknown."""
        if sign not in _BY_ZERO or not (float in types or types <= {int, bool}):
            return None
        words = _BY_ZERO[sign][float in types]
        return f"{words} by zero" if (words, self._minor) == ("float modulo", 13) else words


def _type_of(node: ast.AST, evaluate: Evaluate) -> type | None:
    """The type of an expression's value, if that can be told without running the program's code."""
    if (value := evaluate(node)) is not _ABSENT:
        return type(value)
    match node:
        case ast.Call(ast.Name("int" | "len")):
            return int
        case ast.Call(ast.Name("float")):
            return float
        case ast.Call(ast.Name("sum"), [items], []) if (
            _safe_eval.length(items := evaluate(items)) is not None
        ):
            types = {*map(type, items)}
            return float if float in types else int if types <= {int, bool} else None
    return None


@functools.lru_cache(100)
def _code_at(code: CodeType, offset: int) -> ast.AST | None:
    """The expression or statement that an instruction belongs to."""
    first, last, start, end = [*code.co_positions()][offset // 2]
    try:
        with open(code.co_filename, "rb") as file:
            lines = file.read().splitlines()[(first or 0) - 1 : last]
        lines[-1] = lines[-1][:end]
        text = b"\n".join(lines)[start:]
        (statement,) = ast.parse(b"(%s)" % text if len(lines) > 1 else text).body
    except (OSError, SyntaxError, ValueError, IndexError):
        return None
    return statement.value if isinstance(statement, ast.Expr) else statement
