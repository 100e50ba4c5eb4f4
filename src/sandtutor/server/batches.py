"""Bounds the size of one message to the page, however much a program prints."""

import itertools
import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from sandtutor.server.messages import LiveEvent, OutputEvent, ResultEvent, SkippedEvent

# The page shows no more than this of each end of the output: see web/src/output.ts.
MAX_END_CHARACTERS = 50_000
MAX_END_EVENTS = 500
MAX_RESULT_CHARACTERS = 1 << 20
# After a carriage return, the page puts new text in place of the line.
_OVERWRITTEN = re.compile(r"\r[^\r\n]*(?=\r[^\r\n])")


def condensed(events: Sequence[LiveEvent]) -> list[LiveEvent]:
    """Join the output that is next to each other, and leave out the middle of a flood."""
    found: list[LiveEvent] = []
    output: list[OutputEvent] = []
    for event in events:
        if isinstance(event, OutputEvent):
            output.append(event)
        else:
            found += [*_both_ends(output), _bounded(event)]
            output = []
    return found + _both_ends(output)


def _bounded(event: LiveEvent) -> LiveEvent:
    """A result has the output once more, for the page to offer as a download. Drop one that is too long."""
    if isinstance(event, ResultEvent):
        result = event.result
        if len(result.stdout) + len(result.stderr) > MAX_RESULT_CHARACTERS:
            return ResultEvent(replace(result, stdout="", stderr=""))
    return event


def _both_ends(output: Sequence[OutputEvent]) -> list[LiveEvent]:
    joined = [
        OutputEvent(stream, _OVERWRITTEN.sub("", "".join(event.text for event in group)))
        for stream, group in itertools.groupby(output, lambda event: event.stream)
    ]
    if len(joined) <= 2 * MAX_END_EVENTS and _characters(joined) <= 2 * MAX_END_CHARACTERS:
        return [*joined]
    start, end = _one_end(joined, is_last=False), _one_end(reversed(joined), is_last=True)[::-1]
    return [*start, SkippedEvent(_lines(joined) - _lines(start) - _lines(end)), *end]


def _one_end(output: Iterable[OutputEvent], *, is_last: bool) -> list[OutputEvent]:
    """Take events, which come from that end inwards, until there is no more room."""
    kept, room = [], MAX_END_CHARACTERS
    for event in itertools.islice(output, MAX_END_EVENTS):
        if room > 0:
            kept.append(replace(event, text=event.text[-room:] if is_last else event.text[:room]))
        room -= len(event.text)
    return kept


def _characters(output: Iterable[OutputEvent]) -> int:
    return sum(len(event.text) for event in output)


def _lines(output: Iterable[OutputEvent]) -> int:
    return sum(event.text.count("\n") for event in output)
