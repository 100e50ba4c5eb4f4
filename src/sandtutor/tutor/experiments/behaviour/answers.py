"""Finds how a program's answers are wrong. A claim is made only if no run speaks against it."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from sandtutor import text
from sandtutor.judge import values
from sandtutor.judge.values import Value
from sandtutor.tutor.experiments.behaviour.runs import Run

_MIN_WRONG = 4
_MIN_DIFFERENT = 3  # So many different right answers must lie behind a claim about numbers.
_MIN_ONE_SIDED = 8  # Fewer answers may all be too large, or all too small, by chance.
_MAX_SHOWN = 2000
_NUMBER = re.compile(r"((?<![\w.])-?\d{1,40}(?:\.\d{1,40})?(?:e[-+]\d{1,3})?(?!\w))", re.ASCII)
_NUMBERS = ("int", "float")
_COLLECTIONS = ("list", "tuple", "set", "frozenset", "dict", "str")


class Claim(NamedTuple):
    """Three fields of a Regularity. One that `is_about_all` of the runs needs no word on when it fails."""

    kind: str
    value: str = ""
    about: int = 0
    is_about_all: bool = False


class _Pair(NamedTuple):
    """A right answer and the learner's."""

    wanted: Value
    got: Value


def describe(runs: Sequence[Run]) -> Claim:
    """The most telling claim that holds, or one with no kind. The first run is that of the failing test."""
    wrong = [run for run in runs if run.failed and not run.ending]
    if len(wrong) < _MIN_WRONG or not all(run.got for run in wrong):
        return Claim("")
    claims = [_of_all(runs)]
    pairs = [_Pair(run.wanted, run.got) for run in wrong if run.wanted and run.got]
    if len(pairs) == len(wrong) and all(pair.wanted != pair.got for pair in pairs):
        claims += [_type(pairs), _shifted(runs), _ignored(runs), _numbers(pairs), _items(pairs), _size(pairs)]
    return next(itertools.chain(*claims), Claim(""))


def _shown(value: Value | None) -> str:
    return values.show(value) if value else ""


def _quoted(run: Run) -> str:
    """The learner's answer as the feedback may quote it, or "" if it is not a short one."""
    got = run.got
    if got and run.is_text:
        got = got.items[0] if len(got.items) == 1 else None
    shown = "" if not got or got.kind == "other" else _shown(got)
    return shown if shown == text.shorten(shown, 40) else ""


def _of_all(runs: Sequence[Run]) -> Iterator[Claim]:
    """Every run gave the same answer, one of its inputs, or the opposite of the right answer."""
    given = [_shown(run.got) for run in runs]
    if not all(given):
        return
    if len(set(given)) == 1 and len({_shown(run.wanted) for run in runs}) > 1:
        value = _quoted(runs[0])
        yield Claim("same_answer" if value else "same_answer.long", value, is_about_all=True)
    for at in range(len(runs[0].inputs) if runs[0].function and len(set(given)) >= _MIN_DIFFERENT else 0):
        if all(shown == repr(run.inputs[at]) for shown, run in zip(given, runs, strict=True)):
            yield Claim("input_unchanged", about=at, is_about_all=True)
    if {(_shown(run.wanted), _shown(run.got)) for run in runs} == {("True", "False"), ("False", "True")}:
        yield Claim("opposite_answer", is_about_all=True)


def _type(pairs: Sequence[_Pair]) -> Iterator[Claim]:
    (kind, *others) = {"int" if pair.got.kind in _NUMBERS else pair.got.kind for pair in pairs}
    alike = _NUMBERS if kind == "int" else (kind,)
    if not others and all(pair.wanted.kind not in alike for pair in pairs):
        yield Claim("other_type", kind if kind in (*_COLLECTIONS, "int", "bool", "NoneType") else "other")


def _shifted(runs: Sequence[Run]) -> Iterator[Claim]:
    """Each answer is the right one for an input that is one higher, or one lower."""
    for at, step in itertools.product(range(len(runs[0].inputs)), (1, -1)):
        if all(type(run.inputs[at]) is int for run in runs):
            wanted = {(_others(run, at), run.inputs[at]): run.wanted for run in runs}
            found = [(run, wanted.get((_others(run, at), run.inputs[at] + step))) for run in runs]
            found = [(run, other) for run, other in found if other]
            wrong = {_shown(other) for run, other in found if run.failed}
            if len(wrong) >= _MIN_WRONG and all(run.got == other for run, other in found):
                yield Claim(f"one_step_off.{'ahead' if step > 0 else 'behind'}", str(len(found)), at)


def _others(run: Run, at: int) -> tuple[str, ...]:
    return run.texts[:at] + run.texts[at + 1 :]


def _ignored(runs: Sequence[Run]) -> Iterator[Claim]:
    """Changing one input alone never changed the answer, though it often changed the right one."""
    for at in range(len(runs[0].inputs) if len(runs[0].inputs) > 1 else 0):
        groups: dict[tuple[str, ...], list[Run]] = {}
        for run in runs:
            groups.setdefault(_others(run, at), []).append(run)
        changes = [
            len({_shown(run.wanted) for run in group}) - 1 for group in groups.values() if group[0].got
        ]
        is_same = all(len({_shown(run.got) for run in group}) == 1 for group in groups.values())
        # Code with few possible answers, such as True and False, often repeats one by chance.
        is_varied = len({_shown(run.got) for run in runs if run.got}) >= _MIN_DIFFERENT
        if is_same and is_varied and sum(changes) >= _MIN_WRONG and sum(map(bool, changes)) > 1:
            yield Claim("ignores_input", about=at, is_about_all=True)


def _numbers(pairs: Sequence[_Pair]) -> Iterator[Claim]:
    """The answers differ only in numbers, and those by a constant or by a factor."""
    different = []
    for pair in pairs:
        wanted, got = (_NUMBER.split(_shown(one)[:_MAX_SHOWN]) for one in pair)
        numbers = zip(map(Fraction, wanted[1::2]), map(Fraction, got[1::2]), strict=False)
        found = [(right, own) for right, own in numbers if right != own]
        if not found or wanted[::2] != got[::2] or len(_shown(pair.got)) > _MAX_SHOWN:
            return
        different += found
    if len({right for right, _ in different}) < _MIN_DIFFERENT:
        return
    if offset := _common([own - right for right, own in different]):
        yield Claim(f"off_by_constant.{'high' if offset > 0 else 'low'}", f"{float(abs(offset)):.6g}")
    if all(right for right, _ in different) and (
        factor := _common([own / right for right, own in different])
    ):
        if factor == -1:
            yield Claim("wrong_sign")
        elif factor > 0 and f"{float(factor):.6g}" != "1":
            kind = "off_by_factor.large" if factor > 1 else "off_by_factor.small"
            yield Claim(kind, f"{float(max(factor, 1 / factor)):.6g}")


def _common(numbers: Sequence[Fraction]) -> Fraction | None:
    """The number that all of these are, apart from rounding, unless it is very large or very small."""
    first = numbers[0]
    is_common = all(abs(one - first) <= abs(first) / 10**8 for one in numbers)
    return first if is_common and 1e-4 < abs(first) < 1e6 else None


def _items(pairs: Sequence[_Pair]) -> Iterator[Claim]:
    """Each answer has the right items in another order, more than those, or only some of them."""
    if not all(pair.wanted.kind == pair.got.kind in _COLLECTIONS for pair in pairs):
        return
    counted = [[Counter(one.scalar or map(_shown, one.items)) for one in pair] for pair in pairs]
    if all(wanted == got for wanted, got in counted):
        yield Claim("items_out_of_order")
    elif all(wanted < got for wanted, got in counted):
        repeats = all(wanted.keys() == got.keys() for wanted, got in counted) and pairs[0].got.kind != "str"
        yield Claim("too_many_items.repeats" if repeats else "too_many_items")
    elif all(wanted > got for wanted, got in counted):
        yield Claim("too_few_items")


def _size(pairs: Sequence[_Pair]) -> Iterator[Claim]:
    """The weakest claims: the wrong answers are all alike, or all on one side of the right ones."""
    (got, *others) = {_shown(pair.got) for pair in pairs}
    is_quotable = pairs[0].got.kind not in ("other", "list") and got == text.shorten(got, 40)
    if not others and is_quotable and len({_shown(pair.wanted) for pair in pairs}) >= _MIN_DIFFERENT:
        yield Claim("same_wrong_answer", got)
    if len(pairs) < _MIN_ONE_SIDED:
        return
    if not others and all(one.kind == "bool" for pair in pairs for one in pair):
        yield Claim("one_answer_too_often", got)
    if all(one.kind in _NUMBERS for pair in pairs for one in pair):
        sizes, kinds = [(wanted.scalar, got.scalar) for wanted, got in pairs], ("too_large", "too_small")
    elif all(pair.wanted.kind == pair.got.kind in _COLLECTIONS for pair in pairs):
        sizes = [(len(wanted.scalar or wanted.items), len(got.scalar or got.items)) for wanted, got in pairs]
        kinds = "too_many_items.count", "too_few_items.count"
    else:
        return
    if all(own > right for right, own in sizes):
        yield Claim(kinds[0])
    if all(own < right for right, own in sizes):
        yield Claim(kinds[1])
