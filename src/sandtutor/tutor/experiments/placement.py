"""Moves a repair that adds missing code to the line where the lack of it showed.

Such an edit is tried at the top of its function, but the learner understands it better at the line that
failed.
"""

import re

from sandtutor.execution.reports import Frame
from sandtutor.execution.traces import CodeFinding, Trace
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import CheckContext
from sandtutor.judge.outcomes import TestOutcome


def move_to_failing_line(
    edit: Edit, context: CheckContext, shown: TestOutcome | None, trace: Trace | None
) -> Edit:
    """The edit at that line, or unchanged if there is no better place."""
    frames = shown.outcome.frames if shown and shown.outcome else ()
    if edit.kind == "missing_start" and frames and _is_in(frames[0], edit):
        return edit._replace(line=frames[0].line)
    skipped = [finding for finding in trace.findings if finding.kind == "skipped_loop"] if trace else []
    failure_places: list[CodeFinding | Frame] = [*skipped, *frames]
    places = (place for place in failure_places if _is_in(place, edit))
    if edit.kind not in ("empty_case", "zero_case") or edit.also or not (place := next(places, None)):
        return edit
    lines = context.job.submission.sources[edit.file].split("\n")
    # Just before the statement of the function's own body that the line is part of.
    ((start, _, guard),) = edit.patches
    opens = re.compile(re.escape(guard[: -len(guard.lstrip())]) + r"(?!elif\b|else\b|except\b|finally\b)\w")
    for number in range(min(place.line, len(lines)), edit.line, -1):
        if opens.match(lines[number - 1]):
            start = sum(len(line) + 1 for line in lines[: number - 1])
            break
    return edit._replace(line=place.line, patches=((start, start, guard),))


def _is_in(place: CodeFinding | Frame, edit: Edit) -> bool:
    return (place.file, place.function) == (edit.file, edit.function)
