"""Formats `--trace` as a table: each step's line, the variables that it changed, and what it printed."""

import itertools
import textwrap

from sandtutor import text
from sandtutor.cli.display import paragraph, styled, width
from sandtutor.execution.traces import Step
from sandtutor.tutor.evidence import Evidence, Place

_GAP = "  "
_MAX_INDENT = 8
_MIN_COLUMN_WIDTH = 12
_Row = tuple[str, str, list[str], list[str]]


def table(evidence: Evidence) -> str:
    """The evidence's trace as a table, or a sentence that says why there is none."""
    trace = evidence.trace
    if not trace:
        return paragraph(_why_no_trace(evidence))
    rows = [("line", "code", ["variables"], ["output"])]
    last: dict[int, dict[str, str]] = {}
    for step in trace.steps:
        before = {} if step.event == "call" else last.get(step.depth, {})
        last[step.depth] = step.variables
        number = str(step.line) if step.file == evidence.entry else f"{step.file}:{step.line}"
        line = evidence.text_at(Place(step.file, step.line)).expandtabs(4)
        code = " " * min((len(line) - len(line.lstrip())) // 2, _MAX_INDENT) + line.strip()
        rows.append((number, code, _changes(step, before), step.output.splitlines()))
    widths = _widths(rows, has_output=any(step.output.strip() for step in trace.steps))
    head, *body = (_format_row(row, widths) for row in rows)
    ending = [paragraph(f"It went on after these first {len(trace.steps)} steps.")] * trace.cut
    return "\n".join([styled(head, "cyan"), *body, *ending])


def _widths(rows: list[_Row], *, has_output: bool) -> list[int]:
    """The width of each column. The widest is narrowed until the table fits the terminal."""
    widths = [
        min(max(len(row[0]) for row in rows), 20),
        max(len(row[1]) for row in rows),
        max(len(", ".join(row[2])) for row in rows),
        max(len(line) for row in rows for line in row[3]) * has_output,
    ]
    widths = [min(size, width()) for size in widths]
    while sum(widths) + 4 * len(_GAP) > width() and max(widths[1:]) > _MIN_COLUMN_WIDTH:
        widths[max((1, 2, 3), key=widths.__getitem__)] -= 1
    return widths


def _changes(step: Step, before: dict[str, str]) -> list[str]:
    """What a step did: the variables that it changed, and any call, return or exception."""
    changed = [f"{name} = {value}" for name, value in step.variables.items() if before.get(name) != value]
    if step.event == "call":
        return [f"called with {', '.join(changed) or 'nothing'}"]
    ending = {"return": f"gives {step.value}", "raise": f"raises {step.value}".strip()}
    return [*changed, *filter(None, [ending.get(step.event), step.enters and f"enters {step.enters}"])]


def _format_row(row: _Row, widths: list[int]) -> str:
    number, code, changes, output = row
    cells = [
        [text.shorten(_one_line(number), widths[0]).rjust(widths[0])],
        [text.shorten(_one_line(code), widths[1])],
        _wrapped([", ".join(changes)] if len(", ".join(changes)) <= widths[2] else changes, widths[2]),
        _wrapped(output, widths[3]) if widths[3] else [],
    ]
    return "\n".join(
        (_GAP + _GAP.join(cell.ljust(size) for cell, size in zip(line, widths, strict=True))).rstrip()
        for line in itertools.zip_longest(*cells, fillvalue="")
    )


def _wrapped(parts: list[str], size: int) -> list[str]:
    return [line for part in parts for line in textwrap.wrap(_one_line(part), size)]


def _one_line(words: str) -> str:
    return text.printable(words.expandtabs(4)).replace("\n", "\\n")


def _why_no_trace(evidence: Evidence) -> str:
    if evidence.test and not evidence.frames and evidence.error and not evidence.limit:
        return "There is no trace, because the test did not get as far as your code."
    if evidence.unreadable or evidence.blocked_by or (evidence.raised and evidence.raised.in_source):
        return "There is no trace, because none of the code ran."
    tests = evidence.result.test_results
    if evidence.is_check and not evidence.test and not tests.passes:
        why = "no visible test was judged" if tests.unjudged else "the tests are hidden"
        return f"There is no trace, because {why}."
    return "There is no trace: a second run took too long over its first step, or did not repeat the first."
