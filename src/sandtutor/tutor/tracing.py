"""Records a step-by-step trace, by running a program or one test again in a new cell."""

import contextlib
import functools
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sandtutor.errors import ExerciseError
from sandtutor.execution import reports
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome
from sandtutor.execution.traces import CodeFinding, Step, StepRow, Trace
from sandtutor.guest.judge import output_markers
from sandtutor.guest.tracing import MAX_TRACED_STEPS
from sandtutor.runner import Runner
from sandtutor.sandbox.cell import UnsupportedFeatureError
from sandtutor.tutor import replay

if TYPE_CHECKING:
    from sandtutor.judge import CheckContext
    from sandtutor.judge.outcomes import TestOutcome

_LIMITS = {"cpu_seconds": 0.6, "wall_seconds": 1.2}
_MARKER_TEXT = {output_markers.PROMPT: "", output_markers.TYPED: "", output_markers.END: "\n"}


def of_run(runner: Runner, job: Job, outcome: Outcome) -> Trace | None:
    """Trace a run, with the same input and random numbers as it had. None if it cannot be repeated."""
    if outcome.wanted_input:
        return None  # A second run would meet the end of its input there, and not wait.
    again = replace(job, stdin=job.stdin or outcome.typed, takes_snapshot=False, trace="all")
    again = replace(again, stuck_at=_stuck_at(outcome))
    if outcome.limit and not outcome.stuck:
        again = replace(again, stopped_after=outcome.result.duration_ms / 1000)
    # With its sleeps skipped, it may get further than it did, to something that the back end lacks.
    with contextlib.suppress(UnsupportedFeatureError):
        trace = _trace_of(runner.execute(again, None, **_LIMITS), outcome)
        return trace and replace(trace, replay=replay.encode(again, outcome))
    return None


def of_test(context: "CheckContext", test: "TestOutcome", *, as_before: bool = True) -> Trace | None:
    """Trace one visible test. With `as_before`, None unless it ends as it did in the check.

    Of a failed test in a file, only the calls that its failure comes from are traced.
    """
    from sandtutor import judge

    assert not test.hidden
    is_whole = test.import_failed or (test.case is not None and test.case.call is None)
    job = replace(context.job, takes_snapshot=False, trace="all" if is_whole and test.case else "calls")
    job = replace(job, stuck_at=_stuck_at(test.outcome))
    with contextlib.suppress(ExerciseError, UnsupportedFeatureError):
        repeat = functools.partial(judge.repeat, context.varied(job, **_LIMITS))
        again, alone, calls = repeat(test), True, test.calls
        if as_before and test.failure and not test.case:
            # It may depend on earlier tests, if only for its random numbers.
            if not (alone := _fails_alike(test, again)):
                again = repeat(test, alone=False)
            if not _fails_alike(test, again):
                return None
            # Shared fixtures shift the numbers, and with `shared_process` the check saw no calls at all.
            if again.calls != test.calls and (test.limit or not _was_stopped(again)):
                calls = again.calls
                again = repeat(replace(test, calls=calls), alone=alone)
        trace = _trace_of(again.outcome, test.outcome if as_before else None) if again.outcome else None
        if trace and again.outcome:
            replayed = replay.ReplayedTest(test.name, test.number, test.case, calls, alone)
            ran = None if _was_stopped(again) else again.outcome
            trace = replace(trace, replay=replay.encode(job, ran, replayed))
        is_compared = test.case or not again.failure or again.failure.call
        return trace if is_compared or not trace else _without_answer(trace)
    return None


def _stuck_at(outcome: Outcome | None) -> tuple[str, int] | None:
    return (outcome.stuck.file, outcome.stuck.line) if outcome and outcome.stuck else None


def _fails_alike(test: "TestOutcome", again: "TestOutcome") -> bool:
    """Whether a traced run of a test in a file failed on the same values as the check did."""
    if _was_stopped(again):
        return bool(test.limit) or set(again.calls) <= set(test.calls)
    if not test.failure or not again.failure:
        return False
    first, second = test.failure, again.failure
    if test.calls and first.call != second.call:
        return False
    if first.expected is not None and second.expected is not None:
        texts = [f"{failure.expected} {failure.actual}" for failure in (first, second)]
    else:
        texts = [first.message or "", second.message or ""]
    return replay.ADDRESS.sub("", texts[0]) == replay.ADDRESS.sub("", texts[1])


def _was_stopped(again: "TestOutcome") -> bool:
    """Whether a traced run was ended early: by its limits, which are lower, or for its number of steps."""
    received = again.outcome.trace_reports if again.outcome else ()
    return bool(again.limit) or any(isinstance(one, reports.Traced) and not one.ended for one in received)


def _without_answer(trace: Trace) -> Trace:
    """Remove the findings about how the last call ended, for a test that did not compare its result."""
    findings = (one for one in trace.findings if one.kind not in ("answered", "skipped_loop"))
    return replace(trace, findings=tuple(findings))


def _trace_of(again: Outcome, first: Outcome | None) -> Trace | None:
    """Read the trace from the second run's reports. None if that run ended differently from the `first`."""
    rows = [report.step for report in again.trace_reports if isinstance(report, reports.Stepped)]
    sources = again.submission.sources
    steps = tuple(_step(row) for row in rows[:MAX_TRACED_STEPS] if row[1] in sources)
    end = next((report for report in again.trace_reports if isinstance(report, reports.Traced)), None)
    if not steps:
        return None
    if not end:
        return Trace(steps, cut=bool(again.limit) or len(steps) == MAX_TRACED_STEPS)
    if first and end.ended and not first.limit and _ending(first) != _ending(again):
        return None
    findings = tuple(CodeFinding(*row) for row in end.findings if row[1] in sources)
    return Trace(steps, end.cut, findings, end.loops)


def _ending(outcome: Outcome) -> object:
    """How a run ended, in a form that can be compared between a traced run and a plain one."""
    kind = outcome.raised and outcome.raised.type
    return kind if kind == "RecursionError" else (kind, outcome.frames[:1])  # The tracer takes frames too.


def _step(row: StepRow) -> Step:
    event, file, line, function, depth, variables, output, value = row
    if event == "enter":
        return Step("line", file, line, function, depth, variables, without_markers(output), "", enters=value)
    return Step(event, file, line, function, depth, variables, without_markers(output), value)


def without_markers(output: str) -> str:
    """Remove the markers that the judge puts around prompts and typed input."""
    for marker, instead in _MARKER_TEXT.items():
        output = output.replace(marker, instead)
    return output
