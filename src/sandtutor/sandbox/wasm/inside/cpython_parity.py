"""Patches what CPython does differently in WebAssembly than on 64 bits, where a right program could fail."""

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

from .requests import frame_at, is_user_code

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
    """Apply the patches. `version` is the host's, which programs then see as `sys.version_info`."""
    _renumber_errors()
    vars(time)["strftime"] = _format_time
    vars(random)["len"] = _length
    random.Random.seed = _seed_as_on_64_bits  # type: ignore[method-assign]
    vars(random)["seed"] = vars(random)["_inst"].seed
    # Programs take `maxsize` for larger than any number of theirs. The library passes it to C.
    _override_for_user_code(maxsize=(1 << 63) - 1, version_info=_Version(*version, "final", 0))


def _renumber_errors() -> None:
    """Give common errors Linux's numbers, in `errno` and in Python's own table of OSError subclasses."""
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
    """Give an error of a class in LINUX_NUMBERS its number on Linux."""
    if error.errno is not None:
        error.errno = LINUX_NUMBERS[type(error)][1]
        error.args = (error.errno, *error.args[1:])


def _format_time(pattern: str, when: time.struct_time | None = None, /) -> str:
    """`time.strftime` with glibc's %k, %l and %P. wasi-libc returns nothing if one code is unknown."""
    when = time.localtime() if when is None else when

    def spell_out(code: re.Match[str]) -> str:
        if code[1] in "kl":
            return _strftime("%_H" if code[1] == "k" else "%_I", when).lstrip(" " * ("-" in code[0]))
        if code[1] == "P":
            return _strftime("%p", when).lower()
        return code[0] if code[1] in _KNOWN_CODES else f"%{code[0]}"

    return _strftime(_TIME_CODE.sub(spell_out, pattern) if isinstance(pattern, str) else pattern, when)


def _length(items: Sized) -> int:
    """A `len` for `random` that takes long ranges, as in `random.choice(range(10**12))`."""
    if isinstance(items, range) and items:
        return items.index(items[-1]) + 1
    return len(items)


def _seed_as_on_64_bits(self: random.Random, a: Any = None, version: int = 2) -> None:
    """`Random.seed`, where a float seeds by the hash that it has on 64 bits."""
    if isinstance(a, float) and math.isfinite(a):
        above, below = abs(a).as_integer_ratio()
        size = above * pow(below, -1, _HASH_MODULUS) % _HASH_MODULUS
        a = size if a >= 0 else (1 << 64) - max(size, 2)
    _seed(self, a, version)


def _override_for_user_code(**values: object) -> None:
    """Give these attributes of `sys` one value for programs, and keep the real one for libraries."""
    real = {name: vars(sys).pop(name) for name in values}

    def look_up(name: str) -> object:
        if name not in values:
            raise AttributeError(f"module 'sys' has no attribute {name!r}")
        return values[name] if is_user_code(frame_at(1)) else real[name]

    vars(sys)["__getattr__"] = look_up


def learn_time_zone() -> None:
    """Set the time zone's constants in `time` again. The snapshot has those from when it was built."""
    now = time.time()
    winter, summer = sorted(map(time.localtime, (now, now + _HALF_A_YEAR)), key=lambda one: one.tm_gmtoff)
    vars(time).update(
        timezone=-winter.tm_gmtoff,
        altzone=-summer.tm_gmtoff,
        daylight=int(winter.tm_gmtoff != summer.tm_gmtoff),
        tzname=(winter.tm_zone, summer.tm_zone),
    )
