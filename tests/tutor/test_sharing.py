"""Results first on a shared machine: turns at searching, priorities, and verdicts without a core."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from sandtutor import Exercise
from sandtutor.execution import priority
from sandtutor.execution.job import Job
from sandtutor.exercises import submission_for
from sandtutor.tutor import pipeline, sharing
from sandtutor.tutor.request import ReviewRequest
from tests.support.grading import WRONG
from tests.support.processes import wait_until


def test_no_owner_has_two_turns_and_a_full_house_turns_one_away():
    turns = sharing.Turns(slots=2, timeout=0)
    with (
        turns.take("eve") as first,
        turns.take("eve") as second,
        turns.take("ada") as ada,
        turns.take("alan") as alan,
    ):
        assert (first, second, ada, alan) == (True, False, True, False)
    with turns.take("alan") as alan:
        assert alan


def test_turns_go_in_the_order_of_arrival():
    turns, order = sharing.Turns(slots=1, timeout=60), []

    def wait(owner):
        with turns.take(owner) as has_turn:
            order.append(has_turn and owner)

    with ThreadPoolExecutor(3) as threads, turns.take("eve"):
        for count, owner in enumerate("abc", 1):
            threads.submit(wait, owner)
            wait_until(lambda count=count: len(turns._waiting) == count)  # noqa: SLF001
    assert order == ["a", "b", "c"]


def test_without_a_turn_the_result_is_the_same_and_the_feedback_claims_less(runner, monkeypatch):
    exercise = Exercise.load("leap-year")
    request = ReviewRequest(runner.policy, Job(submission_for(exercise, WRONG)), exercise, owner="ada")
    full = pipeline.review(runner, request).review
    monkeypatch.setattr(sharing, "_searches", sharing.Turns(slots=0, timeout=0))
    plain = pipeline.review(runner, request).review
    assert plain.result.test_results == full.result.test_results
    assert plain.feedback.headline == full.feedback.headline
    assert (full.is_complete, full.feedback.proven) == (True, True)
    assert (plain.is_complete, plain.feedback.proven) == (False, False)
    assert pipeline.review(runner, replace(request, owner="")).review.feedback.proven


@pytest.mark.needs("linux")
def test_a_wait_for_a_core_counts_before_it_has_ended(monkeypatch):
    from sandtutor.sandbox.native import monitor

    now, files = [0], {"status": b"\nState:\tR (running)\n", "schedstat": b"5 2000000000 7"}
    monkeypatch.setattr(monitor.ProcessMonitor, "_proc", lambda _, name: files.get(name, b""))
    monkeypatch.setattr(monitor, "time", type("Clock", (), {"monotonic": lambda: now[0]}))
    watched = monitor.ProcessMonitor(os.getpid(), 0, [], None)

    def starved_at(seconds):
        now[0] = seconds
        return watched.usage(disk_full=False).starved_seconds

    assert [starved_at(seconds) for seconds in (0, 1, 9)] == [2, 2, 10]
    files.update(status=b"\nState:\tS (sleeping)\n", schedstat=b"6 11000000000 8")
    assert [starved_at(seconds) for seconds in (10, 20, 30)] == [11, 11, 11]


def test_nothing_more_is_explained_while_others_wait_for_heavy_checks(runner):
    turns, exercise = sharing.Turns(slots=2, timeout=0), Exercise.load("leap-year")
    with contextlib.ExitStack() as checks:
        for owner, expected in (("eve", True), ("eve", True), ("ada", False)):
            checks.enter_context(
                sharing.first_run(ReviewRequest(runner.policy, Job.of(""), exercise, owner=owner))
            )
            assert [priority.charge(seconds) > 0 for seconds in (0.01, 0.1)] == [False, True]
            with turns.take("alan") as has_turn:
                assert has_turn == expected
    with turns.take("alan") as has_turn:
        assert (has_turn, priority.charge(9)) == (True, 0)


@pytest.mark.parametrize(
    ("runs", "apart", "cpu", "starved", "is_lasting"),
    [
        (40, 0.1, 0.01, 0.05, True),
        (30, 0.1, 0.01, 0.05, False),  # A room that presses Check at once.
        (80, 1, 0.01, 0.05, False),
        (80, 0.1, 0.01, 0.01, False),
        (80, 0.1, 2, 30, False),  # Endless loops, at their low priority.
    ],
)
def test_the_cores_are_short_only_if_many_ordinary_programs_wait(runs, apart, cpu, starved, is_lasting):
    now = [0]
    congestion = sharing.Congestion(lambda: now[0])
    for _ in range(runs):
        now[0] += apart
        with priority.falling({}) as spending:
            priority.charge(cpu, starved)
        congestion.note(spending)
    assert congestion.is_lasting() == is_lasting
    now[0] += congestion.SECONDS
    assert not congestion.is_lasting()


@pytest.mark.needs("linux")
def test_programs_that_wait_for_a_core_switch_the_search_off(runner, monkeypatch):
    from sandtutor.sandbox.native.monitor import ProcessMonitor

    exercise = Exercise.load("leap-year")
    request = ReviewRequest(runner.policy, Job(submission_for(exercise, WRONG)), exercise, owner="ada")
    monkeypatch.setattr(sharing.Congestion, "RUNS", 1)
    monkeypatch.setattr(sharing, "_LIGHT_SECONDS", 9)  # However slow this machine is.
    for waited, owner, is_proven in ((0, "ada", True), (20, "ada", False), (20, "", True)):
        monkeypatch.setattr(sharing, "_congestion", sharing.Congestion(lambda: 0))
        monkeypatch.setattr(ProcessMonitor, "_waits", lambda *_, waited=waited: [waited])
        review = pipeline.review(runner, replace(request, owner=owner)).review
        assert (review.result.status, review.feedback.proven) == ("failed", is_proven)
