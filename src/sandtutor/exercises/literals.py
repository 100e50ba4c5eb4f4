"""Parses the Python literal in a case's `returns`, without running any code."""

import ast
import functools
import math

from sandtutor import text
from sandtutor.guest.judge import answer

_NAMES = {"inf": math.inf, "nan": math.nan}


class LiteralError(Exception):
    """The text is not a usable literal. The message reads as the end of a sentence about the key."""


class _Infinities(ast.NodeTransformer):
    """Accepts `inf`, `nan` and `float("inf")`, for which Python has no literal."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_NAMES[node.id]) if node.id in _NAMES else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("float"), [ast.Constant(str(digits))], []):
                return ast.Constant(float(digits))
        return node


@functools.lru_cache(maxsize=256)
def words_of(source: str) -> tuple[str, ...]:
    """Parse a literal, and flatten it into the list of strings that a cell would send for that value."""
    try:
        value = ast.literal_eval(_Infinities().visit(ast.parse(source.strip(), mode="eval")))
    except (SyntaxError, ValueError, TypeError, OverflowError, MemoryError, RecursionError):
        shown = text.shorten(" ".join(source[:100].split()), 30)
        raise LiteralError(
            f"is not a Python literal such as True, 3.5 or [1, 2]. Text needs quotes of its own, as in "
            f"returns = \"'{shown}'\". For any other value, turn it into one of these in `call`."
        ) from None
    words = answer.flatten(value)
    if "other" in words[::2]:
        raise LiteralError(
            f"is larger than {answer.MAX_CHARACTERS:,} characters, nested over {answer.MAX_DEPTH} deep, "
            "or holds `...`. Test a part of the value, or use a test file."
        )
    return tuple(words)
