"""The size of one message to the page."""

from msgspec.structs import replace

from sandtutor.server.batches import MAX_END_CHARACTERS, MAX_END_EVENTS, MAX_RESULT_CHARACTERS, condensed
from sandtutor.server.messages import InputEvent, OutputEvent, ResultEvent, SkippedEvent


def test_output_is_joined_and_keeps_its_order():
    one, other, error = OutputEvent("stdout", "a"), OutputEvent("stdout", "b"), OutputEvent("stderr", "c")
    events = [one, other, error, one, InputEvent(), other]
    assert condensed(events) == [OutputEvent("stdout", "ab"), *events[2:]]


def test_a_flood_keeps_both_ends_and_counts_the_lines_between():
    text = "".join(f"{number}\n" for number in range(100_000))
    start, skipped, end = condensed([OutputEvent("stdout", line) for line in text.splitlines(keepends=True)])
    assert (start.text, end.text) == (text[:MAX_END_CHARACTERS], text[-MAX_END_CHARACTERS:])
    assert skipped == SkippedEvent(text[MAX_END_CHARACTERS:-MAX_END_CHARACTERS].count("\n"))


def test_a_line_that_is_overwritten_again_and_again_is_no_flood():
    texts = ["a\r\n", *(f"{number}\r" for number in range(100_000)), "\nb"]
    assert condensed([OutputEvent("stdout", one) for one in texts]) == [
        OutputEvent("stdout", "a\r\n0\r99999\r\nb")
    ]


def test_a_flood_that_switches_streams_makes_few_events():
    events = [OutputEvent(stream, f"{n}\n") for n in range(2000) for stream in ("stdout", "stderr")]
    skipped = SkippedEvent(len(events) - 2 * MAX_END_EVENTS)
    assert condensed(events) == [*events[:MAX_END_EVENTS], skipped, *events[-MAX_END_EVENTS:]]


def test_a_result_does_not_bring_a_flood_back(runner):
    result = runner.run("print('hi')")
    assert condensed([ResultEvent(result)]) == [ResultEvent(result)]
    flood = replace(result, stdout="x" * (MAX_RESULT_CHARACTERS + 1))
    assert condensed([ResultEvent(flood)]) == [ResultEvent(replace(result, stdout=""))]
