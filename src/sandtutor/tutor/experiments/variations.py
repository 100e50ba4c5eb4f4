"""Makes more inputs like those of the visible cases, to tell a real repair from one that passes by luck.

Each is one or two small changes from a real input, so that most keep its unstated rules, such as being
sorted.
"""

import ast
import itertools
import random
import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from sandtutor.exercises.content import Case

_MAX_VARIATIONS = 200
_MAX_CALL_LENGTH = 400
_MAX_CASES = 40
_MAX_LEAVES = 12
_WHOLE_NUMBER = re.compile(r"^-?\d{1,6}$", re.MULTILINE)


def vary(cases: Sequence[Case]) -> list[Case]:
    """New cases with varied inputs, always the same ones.

    Their expected values are stale, and must not be used.
    """
    rng = random.Random(0)
    plain = [case for case in cases[:_MAX_CASES] if case.returns is not None or case.stdout is not None]
    near = [other for case in plain for other in _nearby_cases(case, rng, _MAX_VARIATIONS // len(plain))]
    further = [
        other
        for case in rng.sample(near, min(len(near), _MAX_CASES))
        for other in _nearby_cases(case, rng, 1)
    ]
    known = {(case.call, case.stdin) for case in cases}
    distinct = {(case.call, case.stdin): case for case in (*further, *near)}
    return [case for key, case in distinct.items() if key not in known]


def subject(case: Case) -> str:
    """The name of the function that a case calls."""
    return (case.call or "").partition("(")[0]


def _nearby_cases(case: Case, rng: random.Random, count: int) -> Iterator[Case]:
    """Up to `count` copies of the case with a typed number changed, and as many with an argument changed."""
    numbers = itertools.islice(_WHOLE_NUMBER.finditer(case.stdin[:_MAX_CALL_LENGTH]), 5)
    typed = [(found, other) for found in numbers for other in _nearby_values(int(found[0]), [])]
    for found, number in rng.sample(typed, min(len(typed), count)):
        yield replace(case, stdin=f"{case.stdin[: found.start()]}{number}{case.stdin[found.end() :]}")
    if not case.call or len(case.call) > _MAX_CALL_LENGTH:
        return
    try:
        tree = ast.parse(case.call.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    literals = [(call, at, value) for call in calls for at, value in _literals(call)]
    leaves = list(_leaves([value for _, _, value in literals]))[:_MAX_LEAVES]
    changes = [(call, at, other) for call, at, value in literals for other in _nearby_values(value, leaves)]
    for call, at, other in rng.sample(changes, min(len(changes), count)):
        usual, call.args[at] = call.args[at], ast.Name(repr(other))
        yield replace(case, call=ast.unparse(tree))
        call.args[at] = usual


def _literals(call: ast.Call) -> Iterator[tuple[int, Any]]:
    for at, argument in enumerate(call.args):
        try:
            yield at, ast.literal_eval(argument)
        except (ValueError, TypeError, OverflowError):
            continue


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _nearby_values(value: Any, leaves: list[Any]) -> Iterator[Any]:
    """Small changes of a value. `leaves` are the call's other values, which may take its place."""
    yield from (leaf for leaf in leaves if type(leaf) is type(value) and leaf != value)
    if type(value) is int:
        yield from (
            near for near in (value + 1, value - 1, value * 2, value // 2) if near * value > 0 or not value
        )
    elif isinstance(value, list | tuple | str):
        items: Any = value
        for at in range(min(len(items), 8)):
            if len(items) > 1:
                yield items[:at] + items[at + 1 :]
            yield items[: at + 1] + items[at:]
        if len(items) > 2 and not isinstance(value, str) and not _is_in_order(items):
            yield from (items[::-1], items + items, items[1:] + items[:1])


def _is_in_order(items: Sequence[Any]) -> bool:
    try:
        return all(first <= second for first, second in itertools.pairwise(items))
    except TypeError:
        return False
