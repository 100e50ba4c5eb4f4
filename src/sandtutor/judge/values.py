"""Compares a call's value with the expected one, and formats both for messages.

The cell sends a value as a flat list of strings, called words (see guest/judge/answer.py). They are parsed
into a tree of `Value`, so no object of the learner's ever exists on the host.
"""

import cmath
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sandtutor.exercises import literals
from sandtutor.exercises.content import Case
from sandtutor.guest.judge.answer import MAX_CHARACTERS, MAX_DEPTH

_CLOSE = 1e-9
_NUMBERS = ("bool", "int", "float", "complex")
_SETS = ("set", "frozenset")
_BRACKETS = {"list": "[]", "tuple": "()", "set": "{}", "frozenset": "{}", "dict": "{}"}
_SCALARS: dict[str, Callable[[str], object]] = {
    "NoneType": lambda _: None,
    "bool": lambda word: word == "True",
    "int": lambda digits: int(digits, 16),
    "float": float,
    "complex": complex,
    "str": str,
    "bytes": bytes.fromhex,
    "other": str,
}


class Value(NamedTuple):
    """One node of a value: a scalar, or a collection of `items`. `kind` is the name of its type.

    A dict's items have the kind `pair`. The kind `other` holds an object's repr, and equals no expected
    value.
    """

    kind: str
    scalar: Any = None
    items: tuple["Value", ...] = ()


_TRUNCATED = Value("other", "...")


def build(words: Sequence[str]) -> Value | None:
    """Parse words into a Value. Returns None if they are malformed, which means that they were forged."""
    try:
        if len(words) > MAX_CHARACTERS or not words:
            return None
        return _parse(zip(words[::2], words[1::2], strict=True), 0)
    except (KeyError, ValueError):
        return None


def _parse(words: Iterator[tuple[str, str]], depth: int) -> Value:
    kind, text = next(words, (None, ""))
    if kind is None:
        return _TRUNCATED
    if kind not in _BRACKETS:
        return Value(kind, _SCALARS[kind](text))
    if depth >= MAX_DEPTH:
        raise ValueError("too deep")
    items: list[Value] = []
    for _ in range(int(text[:12])):
        item = _parse(words, depth + 1)
        items.append(Value("pair", None, (item, _parse(words, depth + 1))) if kind == "dict" else item)
        if item is _TRUNCATED:
            break
    return Value(kind, None, tuple(items))


def equal(expected: Value, actual: Value, case: Case, *, outermost: bool = True) -> bool:
    """Compare as `==` would, but with a margin for floats and with the case's options."""
    kinds = {expected.kind, actual.kind}
    if len(kinds) > 1 and (case.exact or not (kinds <= {*_NUMBERS} or kinds == {*_SETS})):
        return False
    if expected.kind in _NUMBERS:
        return close(expected.scalar, actual.scalar, case)
    if expected.kind == "str" and case.ignore_case:
        return bool(expected.scalar.casefold() == actual.scalar.casefold())
    if expected.scalar != actual.scalar or len(expected.items) != len(actual.items):
        return False
    wanted, given = expected.items, actual.items
    if expected.kind in (*_SETS, "dict") or (case.unordered and outermost):
        wanted, given = (_in_order(items, fold=case.ignore_case) for items in (wanted, given))
    return all(equal(*pair, case, outermost=False) for pair in zip(wanted, given, strict=True))


def close(expected: complex, actual: complex, case: Case) -> bool:
    """Whether two numbers are equal within the case's `tolerance`, or by default within a billionth."""
    try:
        if expected == actual or (cmath.isnan(expected) and cmath.isnan(actual)):
            return True
        if case.tolerance is not None:  # The margin keeps 3.15 within 0.01 of 3.14.
            return abs(expected - actual) <= case.tolerance * (1 + _CLOSE)
        if case.exact or (isinstance(expected, int) and isinstance(actual, int)):
            return False
        if isinstance(expected, int) or not expected:
            return abs(expected - actual) <= _CLOSE and abs(expected) < 2**53
        return cmath.isclose(expected, actual, rel_tol=_CLOSE)
    except OverflowError:
        return False


def _in_order(items: tuple[Value, ...], *, fold: bool) -> tuple[Value, ...]:
    """Sort items so that they can be compared in pairs.

    A set or dict would be simpler, but a learner could choose keys whose hashes all collide.
    """
    return tuple(sorted(items, key=lambda item: (_key(item, fold, ".6g"), _key(item, fold, ".17g"))))


def _key(value: Value, fold: bool, digits: str) -> tuple[Any, ...]:
    """A sort key that works across types. Floats are rounded to `digits`, so that close ones sort alike."""
    if value.kind in _NUMBERS:
        number = value.scalar.real
        is_huge = isinstance(number, int) and abs(number) > 2**53
        rounded = number if is_huge else float(format(float(number), digits))
        return ("nan",) if rounded != rounded else ("number", rounded, value.scalar.imag)
    if value.kind in (*_BRACKETS, "pair"):
        keys = [_key(item, fold, digits) for item in value.items]
        return _BRACKETS.get(value.kind, ""), sorted(keys) if value.kind in (*_SETS, "dict") else keys
    return value.kind, str(value.scalar).casefold() if fold else str(value.scalar)


def show(value: Value) -> str:
    """Format a value as `repr` would, but with sets sorted."""
    if value.kind == "pair":
        return ": ".join(map(show, value.items))
    if value.kind in _BRACKETS:
        if value.kind in _SETS and not value.items:
            return f"{value.kind}()"
        inside = ", ".join(_shown_items(value)) + "," * (value.kind == "tuple" and len(value.items) == 1)
        shown = inside.join(_BRACKETS[value.kind])
        return f"frozenset({shown})" if value.kind == "frozenset" else shown
    if value.kind == "int" and value.scalar.bit_length() > 2000:
        return f"<a whole number of about {int(value.scalar.bit_length() * 0.30103):,} digits>"
    return str(value.scalar) if value.kind == "other" else repr(value.scalar)


def _shown_items(value: Value) -> Iterable[str]:
    if value.kind not in _SETS:
        return map(show, value.items)
    if any(item.items for item in value.items):  # `_key` would be slow on nested sets.
        return sorted(map(show, value.items))
    return map(show, _in_order(value.items, fold=False))


def as_literal(words: Sequence[str], max_length: int) -> str | None:
    """A value that a cell sent as `words`, as a Python literal. None if it has none that is short enough."""
    value = build(words) if sum(map(len, words)) < 10 * max_length else None
    if not value or "other" in words[::2] or len(shown := show(value)) > max_length:
        return None
    try:
        literals.words_of(shown)
    except literals.LiteralError:
        return None
    return shown
