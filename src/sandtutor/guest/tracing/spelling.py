"""Finds the word that a misspelt one was meant to be."""

from __future__ import annotations

from ..original_builtins import BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

__builtins__ = BUILTINS

_MAX_LENGTH = 40
_DIGITS = "0123456789"


def nearest(word: str, candidates: Iterable[str]) -> str:
    """The first of the candidates closest to `word`, or "" if none is only a typo away."""
    if len(word) > _MAX_LENGTH:
        return ""
    best, fewest, plain = "", 3, _normalise(word)
    for candidate in candidates:
        if candidate != word and abs(len(candidate) - len(word)) <= 4:
            typos = _count_typos(plain, _normalise(candidate))
            if typos < fewest:
                best, fewest = candidate, typos
    return best


def _normalise(word: str) -> str:
    return word.lower().replace("_", "")


def _count_typos(one: str, other: str) -> int:
    """The number of typos between two words, where 3 stands for too many.

    Short words, and numbered ones such as `total2`, are often similar by chance, so the rules for them are
    stricter.
    """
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
        return 3  # `item` is more often one of the `items` than a typo for them.
    if _is_within(one, other, 1):
        return 1
    return 2 if shorter >= 7 and one[:2] == other[:2] and _is_within(one, other, 2) else 3


def _is_doubled(one: str, other: str) -> bool:
    return one == other + other[-1] or other == one + one[-1]


def _is_within(one: str, other: str, typos: int) -> bool:
    """Whether the words are at most so many typos apart. A typo adds, drops, changes or swaps letters."""
    same = 0
    while same < len(one) and one[same] == other[same : same + 1]:
        same += 1
    one, other = one[same:], other[same:]
    if not one or not other or not typos:
        return max(len(one), len(other)) <= typos
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return any(left == right or (typos > 1 and _is_within(left, right, typos - 1)) for left, right in rests)
