"""Builds the Evidence from the Outcome of one run, or of one test in a check."""

import re
from collections import Counter

from sandtutor.execution.outcome import Outcome, loops_around
from sandtutor.execution.reports import CellFailed, Frame, Loop
from sandtutor.execution.traces import Trace
from sandtutor.notebook.cells import is_notebook
from sandtutor.result import Result
from sandtutor.tutor.evidence import Evidence, Place, RaisedException, Recursion, StuckLoop

_MANY_TURNS = 10
_BREAK = re.compile(r"(?:^|[:;])\s*break\s*(?:#|$)")


def gather(outcome: Outcome, result: Result | None = None, trace: Trace | None = None) -> Evidence:
    """Build the Evidence for a run. In a check, `outcome` is one test's, and `result` covers them all."""
    lacks_input = outcome.raised and outcome.raised.type == "EOFError"
    return Evidence(
        code=outcome.submission.sources,
        entry=outcome.submission.entry,
        result=result or outcome.result,
        error=outcome.result.error,
        unreadable=outcome.unreadable,
        blocked_by=outcome.screening.blocking,
        raised=_raised(outcome),
        frames=outcome.frames,
        limit=outcome.limit,
        wanted_input=outcome.wanted_input,
        was_watched=outcome.was_watched,
        waited_out=outcome.waited_out,
        import_failed=outcome.import_failed,
        loop=_loop(outcome, trace) if outcome.limit or lacks_input else None,
        recursion=_recursion(outcome.frames),
        clashes=outcome.screening.clashes,
        trace=trace,
        in_failed_cell=_is_in_failed_cell(outcome, is_check=result is not None),
    )


def _is_in_failed_cell(outcome: Outcome, *, is_check: bool) -> bool:
    raised, submission = outcome.raised, outcome.submission
    if is_check or not raised or outcome.limit or raised.retried or raised.type == "SystemExit":
        return isinstance(raised, CellFailed)
    return is_notebook(submission.sources.get(submission.entry, ""))


def _raised(outcome: Outcome) -> RaisedException | None:
    """Describe the exception, and find out whether a file that it is about was left out of the submission."""
    if not (raised := outcome.raised):
        return None
    subject = raised.subject
    names = [subject, subject.rpartition("/")[0]] if raised.type == "FileNotFoundError" else []
    if raised.type == "ModuleNotFoundError":
        names = [subject.replace(".", "/") + ".py", subject.replace(".", "/")]
    elif raised.type == "ImportError" and raised.message.startswith("cannot import name '"):
        names = [f"{subject.replace('.', '/')}/{raised.message.split(chr(39))[1]}.py"]
    left_out = next((name for name in names if outcome.submission.left_out(name.removeprefix("./"))), "")
    facts = raised.in_source, raised.retried, bool(left_out)
    return RaisedException(raised.type, raised.message, left_out or subject, *facts, raised.snapshot)


def _recursion(frames: tuple[Frame, ...]) -> Recursion | None:
    """The function that has the most frames on the stack, if it has five or more."""
    named = [frame for frame in frames if frame.function != "<module>"]
    for (file, function), depth in Counter((frame.file, frame.function) for frame in named).most_common(1):
        if depth >= 5:
            lines = Counter(frame.line for frame in named if (frame.file, frame.function) == (file, function))
            return Recursion(function, Place(file, lines.most_common(1)[0][0]), depth)
    return None


def _loop(outcome: Outcome, trace: Trace | None) -> StuckLoop | None:
    """Of the loops that the program was in when it was stopped, the one most likely to be at fault.

    A `menu` loop, which is `while True` with a way out, is the least likely, because it is meant to go on.
    """
    likelihood = ("endless", "while", "for", "menu")
    traced = {(loop.file, loop.line): loop for loop in trace.loops} if trace else {}
    if not (
        around := [outcome.stuck] if outcome.stuck else loops_around(outcome.frames, outcome.screening.loops)
    ):
        return None
    # A loop that ends is begun again and again, so it has fewer turns to show than the one around it.
    busy = {
        loop: trace_of_loop
        for loop in around
        if (trace_of_loop := traced.get((loop.file, loop.line)))
        and trace_of_loop.turns >= _MANY_TURNS
        and (loop.kind != "for" or trace_of_loop.grows)
    }
    likeliest = min(around, key=lambda loop: likelihood.index(loop.kind))
    loop = max(busy, key=lambda loop: busy[loop].turns, default=likeliest)
    place, is_proved = Place(loop.file, loop.line), bool(outcome.stuck)
    if loop.kind != "endless":
        return StuckLoop("for" if loop.kind == "for" else "while", place, False, busy.get(loop), is_proved)
    findings = (one for one in outcome.screening.warnings if one.type == "endless_loop")
    finding = next((one for one in findings if Place(one.file, one.line) == place), None)
    return StuckLoop("while", place, True, busy.get(loop), is_proved, finding, _inner_break(outcome, loop))


def _inner_break(outcome: Outcome, loop: Loop) -> tuple[int, int] | None:
    """The line of the first `break` in a loop inside `loop`, and that of the innermost loop around it."""
    lines = outcome.submission.sources.get(loop.file, "").split("\n")[loop.line : loop.last_line]
    line = next((number for number, text in enumerate(lines, loop.line + 1) if _BREAK.search(text[:300])), 0)
    loops = (one for one in outcome.screening.loops if one.file == loop.file)
    inner = [one.line for one in loops if loop.line < one.line <= line <= one.last_line]
    return (line, max(inner)) if inner else None
