"""Finds the word that a misspelt one was meant to be."""

from __future__ import annotations

from ..original_builtins import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

__builtins__ = BUILTINS

_LONGEST = 40
_DIGITS = "0123456789"


def nearest(word: str, candidates: Iterable[str]) -> str:
    """The first of the closest candidates, or nothing if none is a mere slip away."""
    if len(word) > _LONGEST:
        return ""
    best, fewest, plain = "", 3, _plain(word)
    for candidate in candidates:
        if candidate != word and abs(len(candidate) - len(word)) <= 4:
            slips = _slips(plain, _plain(candidate))
            if slips < fewest:
                best, fewest = candidate, slips
    return best


def _plain(word: str) -> str:
    return word.lower().replace("_", "")


def _slips(one: str, other: str) -> int:
    """3 stands for too many. Short words, and numbered ones such as `total2`, are alike by chance."""
    if one == other:
        return 0
    shorter, longer = sorted((len(one), len(other)))
    if shorter < 3 or longer - shorter > 2 or one.rstrip(_DIGITS) == other.rstrip(_DIGITS):
        return 3
    if longer == 3:
        return 1 if sorted(one) == sorted(other) and _is_within(one, other, 1) else 3
    if shorter == 3 and (one[0], one[-1]) != (other[0], other[-1]) and not _is_doubled(one, other):
        return 3
    if shorter < 7 and "s" in (one.removeprefix(other), other.removeprefix(one)):
        return 3  # `mark` is more often one of the `marks` than a slip for them.
    if _is_within(one, other, 1):
        return 1
    return 2 if shorter >= 7 and one[:2] == other[:2] and _is_within(one, other, 2) else 3


def _is_doubled(one: str, other: str) -> bool:
    return one == other + other[-1] or other == one + one[-1]


def _is_within(one: str, other: str, slips: int) -> bool:
    """A slip adds, drops or changes a letter, or swaps two."""
    same = 0
    while same < len(one) and one[same] == other[same : same + 1]:
        same += 1
    one, other = one[same:], other[same:]
    if not one or not other or not slips:
        return max(len(one), len(other)) <= slips
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return any(left == right or (slips > 1 and _is_within(left, right, slips - 1)) for left, right in rests)
