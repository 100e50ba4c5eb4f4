"""Chooses which of a class's passing submissions guide the search for the cause of the others' mistakes."""

import hashlib
import heapq
import itertools
from collections.abc import Collection, Iterable

import msgspec

MAX_PEERS = 60
MAX_BYTES = 200_000
_MAX_BYTES_EACH = 20_000

Sources = dict[str, str]


def choose(passing: Iterable[Sources], files: Collection[str]) -> tuple[Sources, ...]:
    """Sample the distinct programs that consist of the exercise's `files` alone.

    Those with the lowest digests are taken. So the order of `passing` does not matter, and in a large class a
    late submission seldom changes the sample.
    """
    kept: dict[bytes, bytes] = {}
    for sources in passing:
        encoded = msgspec.json.encode({name: _code_only(sources[name]) for name in sorted(sources)})
        if sources.keys() <= set(files) and len(encoded) <= _MAX_BYTES_EACH:
            kept[hashlib.sha256(encoded).digest()] = encoded
            kept = dict(heapq.nsmallest(MAX_PEERS, kept.items()))
    totals = itertools.accumulate(map(len, kept.values()))
    return tuple(
        msgspec.json.decode(encoded, type=Sources)
        for encoded, total in zip(kept.values(), totals, strict=True)
        if total <= MAX_BYTES
    )


def _code_only(source: str) -> str:
    """Drop empty lines and comment lines, which often hold a name, unless they may be part of a string."""
    if any(mark in source for mark in ('"""', "'''", "\\\n")):
        return source
    return "".join(f"{line.rstrip()}\n" for line in source.split("\n") if line.strip()[:1] not in ("", "#"))
