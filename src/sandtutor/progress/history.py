"""The versions in an exercise's history, and which of them are dropped to keep its size bounded."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from sandtutor.result import Record

# Why a version was kept: it was checked or run; much of a file was then deleted; a file was then removed or
# overwritten; or it lost to another tab's edit.
Reason = Literal["check", "run", "deletion", "replaced", "clash"]
MAX_VERSIONS_OF_A_KIND = 50
MAX_BYTES_OF_A_KIND = 20_000_000


class Version(Record, frozen=True):
    """An entry in an exercise's history. Only a check has a `status` and a score.

    `status` is the Result's, or `unjudged` if no test failed and some could not be judged.
    """

    id: int
    saved_at: float
    reason: Reason
    status: str | None
    passed: int | None
    total: int | None


class Unchanged(NamedTuple):
    """In a class's check, this is stored in place of a file that an earlier check holds already."""

    version: int
    name: str


def surplus(newest_first: Iterable[tuple[int, str, int]]) -> Iterator[int]:
    """Given each version's id, kind and size, yield the ids of those to drop.

    Each kind has limits of its own, so that many runs push out nothing but runs. The newest always stays.
    """
    by_kind = defaultdict(list)
    for number, kind, size in newest_first:
        by_kind[kind].append((number, size))
    for versions in by_kind.values():
        totals = itertools.accumulate(size for _, size in versions)
        for newer, ((number, _), total) in enumerate(zip(versions, totals, strict=True)):
            if newer and (newer >= MAX_VERSIONS_OF_A_KIND or total > MAX_BYTES_OF_A_KIND):
                yield number
