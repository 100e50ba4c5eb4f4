"""Where this Python would answer otherwise than a laptop's, and so fail a right program."""

import errno
import gc
import math
import random
import re
import sys
import time
from collections import namedtuple
from collections.abc import Sized
from typing import Any

from .requests import is_programs

# The kernel gives the first error of each pair the number that it has on Linux, which programs print.
_SWAPS = (("ENOENT", "EACCES"), ("EEXIST", "EDESTADDRREQ"), ("ENOTEMPTY", "ENETRESET"))
# Python's own C code raises these too, so they get their numbers as they are raised.
LINUX_NUMBERS: dict[type, tuple[str, int]] = {
    IsADirectoryError: ("EISDIR", 21),
    NotADirectoryError: ("ENOTDIR", 20),
}
_TIME_CODE = re.compile(r"%[-_0^#]?(.)", re.DOTALL)
_KNOWN_CODES = "aAbBcCdDeFgGhHIjmMnprRsStTuUVwWxXyYzZEO%"
_HALF_A_YEAR = 183 * 86_400
_HASH_MODULUS = (1 << 61) - 1
_strftime, _seed = time.strftime, random.Random.seed
_Version = namedtuple("_Version", "major minor micro releaselevel serial")


def adopt(version: tuple[int, int, int]) -> None:
    _renumber_errors()
    vars(time)["strftime"] = _format_time
    vars(random)["len"] = _length
    random.Random.seed = _seed_as_on_64_bits  # type: ignore[method-assign]
    vars(random)["seed"] = vars(random)["_inst"].seed
    # Programs take `maxsize` for larger than any number of theirs. The library passes it to C.
    _show_programs(maxsize=(1 << 63) - 1, version_info=_Version(*version, "final", 0))


def _renumber_errors() -> None:
    kinds = next(
        one for one in gc.get_objects() if type(one) is dict and one.get(errno.ENOENT) is FileNotFoundError
    )
    for names in _SWAPS:
        numbers = [getattr(errno, name) for name in names]
        classes = [kinds.pop(number, OSError) for number in numbers]
        for name, kind, number in zip(names, classes, reversed(numbers), strict=True):
            vars(errno)[name], vars(errno)["errorcode"][number], kinds[number] = number, name, kind
    for kind, (name, number) in LINUX_NUMBERS.items():
        vars(errno)[name], vars(errno)["errorcode"][number], kinds[number] = number, name, kind


def renumber(error: Any) -> None:
    if error.errno is not None:
        error.errno = LINUX_NUMBERS[type(error)][1]
        error.args = (error.errno, *error.args[1:])


def _format_time(pattern: str, moment: time.struct_time | None = None, /) -> str:
    """This C library gives up the whole text for one code that it does not know."""
    moment = time.localtime() if moment is None else moment

    def spell_out(code: re.Match[str]) -> str:
        if code[1] in "kl":
            return _strftime("%_H" if code[1] == "k" else "%_I", moment).lstrip(" " * ("-" in code[0]))
        if code[1] == "P":
            return _strftime("%p", moment).lower()
        return code[0] if code[1] in _KNOWN_CODES else f"%{code[0]}"

    return _strftime(_TIME_CODE.sub(spell_out, pattern) if isinstance(pattern, str) else pattern, moment)


def _length(items: Sized) -> int:
    """For `random.choice(range(10**12))`, which is how beginners draw a card's number."""
    if isinstance(items, range) and items:
        return items.index(items[-1]) + 1
    return len(items)


def _seed_as_on_64_bits(self: random.Random, a: Any = None, version: int = 2) -> None:
    """A float seeds by its hash."""
    if isinstance(a, float) and math.isfinite(a):
        above, below = abs(a).as_integer_ratio()
        size = above * pow(below, -1, _HASH_MODULUS) % _HASH_MODULUS
        a = size if a >= 0 else (1 << 64) - max(size, 2)
    _seed(self, a, version)


def _show_programs(**values: object) -> None:
    """Give these attributes of `sys` one value for programs, and keep the real one for libraries."""
    real = {name: vars(sys).pop(name) for name in values}

    def look_up(name: str) -> object:
        if name not in values:
            raise AttributeError(f"module 'sys' has no attribute {name!r}")
        return values[name] if is_programs(sys._getframe(1)) else real[name]

    vars(sys)["__getattr__"] = look_up


def learn_time_zone() -> None:
    """The snapshot has that of the day on which it was built."""
    now = time.time()
    winter, summer = sorted(map(time.localtime, (now, now + _HALF_A_YEAR)), key=lambda one: one.tm_gmtoff)
    vars(time).update(
        timezone=-winter.tm_gmtoff,
        altzone=-summer.tm_gmtoff,
        daylight=int(winter.tm_gmtoff != summer.tm_gmtoff),
        tzname=(winter.tm_zone, summer.tm_zone),
    )
