"""Makes short diffs and excerpts that show where an expected and an actual text differ."""

import difflib
from collections.abc import Iterator, Sequence

_MAX_VALUE = 300
_SHORT = 60
_WIDTH = 76
_MARGIN = 40
_CONTEXT = 2
_COMPARED_LINES = 60
_MAX_ROWS = 20


def excerpts(expected: str | None, actual: str | None) -> tuple[str | None, str | None]:
    """Cut both texts to the same window, which includes their first difference."""
    at = first_difference(expected or "", actual or "")
    start = 0 if at < _MAX_VALUE - _MARGIN else at - _MAX_VALUE // 2
    return expected and _window(expected, start, _MAX_VALUE), actual and _window(actual, start, _MAX_VALUE)


def both_ends(text: str, max_length: int) -> str:
    """Shorten a text by leaving out its middle."""
    return (
        text if len(text) <= max_length else f"{text[: max_length // 2]}\n…\n{text[-max_length // 2 + 3 :]}"
    )


def of_values(expected: str | None, actual: str | None) -> str | None:
    """Make a diff of two reprs, or return None if they are equal or short enough to compare by eye."""
    if expected is None or actual is None or expected == actual or max(len(expected), len(actual)) <= _SHORT:
        return None
    return of_lines(*(text.replace("\\n", "\\n\n").split("\n") for text in (expected, actual)))


def of_lines(expected: list[str], actual: list[str]) -> str:
    """Make a diff that starts near the first line that differs. `-` is expected, and `+` is actual."""
    start = max(first_difference(expected, actual) - _CONTEXT, 0)
    rows = list(_rows(*(lines[start : start + _COMPARED_LINES] for lines in (expected, actual))))
    more = ["  …"] if len(rows) > _MAX_ROWS else []
    return "\n".join([*["  …"][:start], *rows[:_MAX_ROWS], *more])


def _rows(expected: list[str], actual: list[str]) -> Iterator[str]:
    """Yield a diff's rows. A `^` points at a difference that is far along the line, or only in spacing."""
    matcher = difflib.SequenceMatcher(None, expected, actual, autojunk=False)
    for kind, old, old_end, new, new_end in matcher.get_opcodes():
        wanted, given = expected[old:old_end], actual[new:new_end]
        if kind == "equal":
            kept = wanted if len(wanted) <= 2 * _CONTEXT else [*wanted[:_CONTEXT], "…", *wanted[-_CONTEXT:]]
            yield from (f"  {_window(line, 0, _WIDTH)}" for line in kept)
            continue
        for one, other in zip(wanted, given, strict=False):
            at = first_difference(one, other)
            start = 0 if at < _WIDTH - _MARGIN // 2 else at - _MARGIN
            yield f"- {_window(one, start, _WIDTH)}"
            yield f"+ {_window(other, start, _WIDTH)}"
            if at > _MARGIN // 2 or one.split() == other.split():
                yield " " * (2 + at - start + bool(start)) + "^"
        yield from (f"- {_window(line, 0, _WIDTH)}" for line in wanted[len(given) :])
        yield from (f"+ {_window(line, 0, _WIDTH)}" for line in given[len(wanted) :])


def first_difference(one: Sequence[str], other: Sequence[str]) -> int:
    """Return the first index at which the two differ, or else the length of the shorter."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (first, second) in pairs if first != second), min(len(one), len(other)))


def first_differing_word(one: str, other: str) -> int:
    """Return the index at which the word with the first difference starts."""
    at = first_difference(one, other)
    while 0 < at < len(one) and one[at - 1 : at + 1].isalpha():
        at -= 1
    return at


def _window(text: str, start: int, width: int) -> str:
    return "…" * bool(start) + text[start : start + width] + "…" * (len(text) > start + width)
