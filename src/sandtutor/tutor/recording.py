"""Runs a reviewed program or test once more, to record its frames and objects for the stepper."""

import msgspec
from msgspec.structs import replace

from sandtutor import judge
from sandtutor.execution import reports
from sandtutor.execution.job import Job
from sandtutor.execution.outcome import Outcome
from sandtutor.execution.recordings import Box, RecordedStep, Recording
from sandtutor.guest.tracing import MAX_RECORDED_STEPS
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.runner import Runner
from sandtutor.tutor.replay import Replay, fingerprint
from sandtutor.tutor.request import ReviewRequest
from sandtutor.tutor.tracing import without_markers


def record(runner: Runner, request: ReviewRequest) -> Recording:
    """Record what the review of this request traced. `request.replay` comes from that review's trace."""
    runner, replay = runner.with_policy(request.policy), msgspec.msgpack.decode(request.replay, type=Replay)
    if request.exercise and (test := replay.test):
        context = judge.CheckContext(runner.backend, request.policy, request.exercise, request.job.submission)
        context = context.varied(_job(context.job, replay))
        again = TestOutcome(
            name=test.name, number=test.number, hidden=False, points=0, case=test.case, calls=test.calls
        )
        outcome = runner.in_slot(lambda: judge.repeat(context, again, alone=test.alone)).outcome
    else:
        outcome = runner.execute(_job(request.job, replay))
    return _recording(outcome, replay) if outcome else Recording((), "lost")


def _job(job: Job, replay: Replay) -> Job:
    return replace(
        job,
        stdin=job.stdin or replay.typed,
        seed=int(replay.seed) if replay.seed else None,
        trace=replay.trace,
        stopped_lines=replay.stopped_lines,
        stopped_after=replay.stopped_after,
        records_objects=True,
    )


def _recording(outcome: Outcome, replay: Replay) -> Recording:
    rows = [report.step for report in outcome.trace_reports if isinstance(report, reports.StepRecorded)]
    steps = tuple(
        RecordedStep(*row[:4], without_markers(row[4]), *row[5:8], tuple(Box(*box) for box in row[8]))
        for row in rows[:MAX_RECORDED_STEPS]
    )
    ends = (report.ending for report in outcome.trace_reports if isinstance(report, reports.RecordingEnded))
    ending = next(ends, "limit" if outcome.limit else "lost")
    now = fingerprint(outcome)
    return Recording(
        steps, ending, ending == "end" and bool(replay.fingerprint) and now != replay.fingerprint
    )
