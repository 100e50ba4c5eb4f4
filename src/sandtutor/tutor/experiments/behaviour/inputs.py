"""Finds the kind of input on which a program fails.

To add a kind, add its test below, and its two descriptions to `inputs` in `causes/regularities.toml`.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from sandtutor.tutor.evidence.behaviour import InputSplit
from sandtutor.tutor.experiments.behaviour.runs import Run

_MAX_INPUTS = 4
_MAX_CHANCE = 0.005  # That any of the kinds which are tried fits so well by luck.
_MIN_INSIDE, _MIN_OUTSIDE = 0.4, 0.75  # The shares that must fail within the kind, and pass outside it.
_MIN_FOR_LONE_CASE = 15  # With so many runs, the few that fail may be named by a special value.
_NUMBER, _TEXT, _SEQUENCE = (int, float), (str,), (list, tuple)
_COLLECTION = (*_SEQUENCE, set, dict)
_SIZED = (*_COLLECTION, str)
_ANY = (*_SIZED, *_NUMBER, bool)


def _items(value: Any) -> list[Any]:
    return list(value.values() if isinstance(value, dict) else value)


def _leaves(value: Any) -> list[Any]:
    return (
        [leaf for item in _items(value) for leaf in _leaves(item)] if type(value) in _COLLECTION else [value]
    )


def _repeats(items: list[Any]) -> bool:
    return len(set(map(repr, items))) < len(items)


# Each kind has the types of the inputs that it is about, and its test. In a tie, the first wins.
_KINDS: dict[str, tuple[tuple[tuple[type, ...], ...], Callable[..., object]]] = {
    "empty": ((_SIZED,), lambda a: not a),
    "zero": ((_NUMBER,), lambda a: a == 0),
    "negative": ((_NUMBER,), lambda a: a < 0),
    "true": (((bool,),), lambda a: a),
    "several_items": ((_COLLECTION,), lambda a: len(a) > 1),
    "one_item": ((_COLLECTION,), lambda a: len(a) == 1),
    "several_characters": ((_TEXT,), lambda a: len(a) > 1),
    "even": (((int,),), lambda a: a % 2 == 0),
    "whole": ((_NUMBER,), lambda a: a % 1 == 0),
    "even_length": ((_SIZED,), lambda a: len(a) % 2 == 0),
    "repeated_item": ((_SEQUENCE,), _repeats),
    "repeated_value": (((dict,),), lambda a: _repeats(_items(a))),
    "repeated_character": ((_TEXT,), lambda a: _repeats(list(a))),
    "sorted": ((_SEQUENCE,), lambda a: list(a) == sorted(a)),
    "all_negative": ((_SEQUENCE,), lambda a: a and max(a) < 0),
    "has_negative": ((_SEQUENCE,), lambda a: any(item < 0 for item in a)),
    "has_positive": ((_SEQUENCE,), lambda a: any(item > 0 for item in a)),
    "has_zero": ((_SEQUENCE,), lambda a: 0 in a),
    "has_capital": ((_TEXT,), lambda a: a != a.lower()),
    "has_space": ((_TEXT,), lambda a: " " in a),
    "has_digit": ((_TEXT,), lambda a: any(map(str.isdigit, a))),
    "equal": ((_ANY, _ANY), lambda a, b: a == b),
    "less": ((_NUMBER, _NUMBER), lambda a, b: a < b),
    "divides": (((int,), (int,)), lambda a, b: b and a % b == 0),
    "occurs": (((*_NUMBER, str), _COLLECTION), lambda a, b: a in _leaves(b) or a in list(b)),
    "occurs_twice": (((*_NUMBER, str), _COLLECTION), lambda a, b: _leaves(b).count(a) > 1),
    "is_part": ((_TEXT, _TEXT), lambda a, b: a in b),
    "above_all": ((_NUMBER, _SEQUENCE), lambda a, b: all(a > item for item in b)),
    "below_all": ((_NUMBER, _SEQUENCE), lambda a, b: all(a < item for item in b)),
    "same_length": ((_SIZED, _SIZED), lambda a, b: len(a) == len(b)),
    "shorter": ((_SIZED, _SIZED), lambda a, b: len(a) < len(b)),
    "share_an_item": ((_SEQUENCE, _SEQUENCE), lambda a, b: any(item in b for item in a)),
}
_SPECIAL_VALUES = ("empty", "zero", "exactly", "true")


class _Description(NamedTuple):
    """A kind of input, and whether each run is of it."""

    kind: str
    about: tuple[int, ...]
    fits: list[bool]
    number: str = ""


def split(runs: Sequence[Run]) -> InputSplit | None:
    """The kind of input that best tells the failing runs from the rest. The first run has to be of it.

    Either all of that kind fail, or none of the rest do.
    """
    total, failures = len(runs), sum(run.failed for run in runs)
    best, least = None, math.inf
    described = list(_descriptions(runs)) if failures < total else []
    for kind, about, fits, number in described:
        rows = [(fit == fits[0], run.failed) for run, fit in zip(runs, fits, strict=True)]
        size, failed = fits.count(fits[0]), rows.count((True, True))
        inside, outside = failed / size, rows.count((False, False)) / max(total - size, 1)
        if kind in ("at_least", "at_most"):  # The bound was chosen to fit, so it has to fit fully.
            is_clear = inside == outside == 1
        else:
            is_clear = (outside == 1 and inside >= _MIN_INSIDE) or (inside == 1 and outside >= _MIN_OUTSIDE)
        if not is_clear:
            continue
        chance = _chance(rows)
        if kind in _SPECIAL_VALUES:
            is_sure = inside == outside == 1 and total >= _MIN_FOR_LONE_CASE
            luck = 0 if is_sure else chance
        else:  # Runs with the same value in these inputs are one piece of evidence, and not several.
            keys = ([run.texts[at] for at in about] or run.texts for run in runs)
            luck = _chance([*{(*key, row): row for key, row in zip(keys, rows, strict=True)}.values()])
        if chance < least and luck * len(described) < _MAX_CHANCE:
            best, least = InputSplit(kind, fits[0], about, number, size, failed), chance
    return best


def _chance(rows: Sequence[tuple[bool, bool]]) -> float:
    """How likely failures at random are to fall like this. A row says: is of the kind, and failed."""
    size, failures = sum(fits for fits, _ in rows), sum(failed for _, failed in rows)
    both = rows.count((True, True))
    return (
        math.comb(size, both) * math.comb(len(rows) - size, failures - both) / math.comb(len(rows), failures)
    )


def _descriptions(runs: Sequence[Run]) -> Iterator[_Description]:
    columns = list(zip(*(run.inputs for run in runs), strict=True))[:_MAX_INPUTS]
    types = [set(map(type, column)) for column in columns]
    for kind, (wanted, test) in _KINDS.items():
        for about in itertools.permutations(range(len(columns)), len(wanted)):
            if all(types[at] <= set(allowed) for at, allowed in zip(about, wanted, strict=True)):
                try:
                    yield _Description(kind, about, [*map(bool, map(test, *(columns[at] for at in about)))])
                except (TypeError, OverflowError):  # Items that cannot be compared.
                    continue
    for at, column in enumerate(columns):
        if types[at] <= set(_NUMBER):
            failing = [value for value, run in zip(column, runs, strict=True) if run.failed]
            low, high = min(failing), max(failing)
            if max(abs(low), abs(high)) < 1e9:
                yield _Description("exactly", (at,), [value == low for value in column], repr(low))
                yield _Description("at_least", (at,), [value >= low for value in column], repr(low))
                yield _Description("at_most", (at,), [value <= high for value in column], repr(high))
    if all(run.wanted and run.wanted.kind == "bool" for run in runs):
        yield _Description("should_be_true", (), [bool(run.wanted and run.wanted.scalar) for run in runs])
