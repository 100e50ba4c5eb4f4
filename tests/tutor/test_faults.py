"""A fault that comes after the Result is final is logged, and costs only feedback."""

import json
import threading

import pytest
from click.testing import CliRunner

from sandtutor import Exercise, Policy
from sandtutor.cli.group import commands
from sandtutor.execution import stopping
from sandtutor.execution.job import Job
from sandtutor.exercises import submission_for
from sandtutor.sandbox.cell import CellLostError
from sandtutor.tutor import advice, causes, tracing
from sandtutor.tutor.request import ReviewRequest

CRASH = "marks = [1]\nprint(marks[1])"
WRONG = "def is_leap(year):\n    return year % 4 == 0 or year % 100 != 0"
RIGHT = "def is_leap(year):\n    return year % 4 == 0 and year % 100 != 0 or year % 400 == 0"


@pytest.fixture(scope="module")
def leap():
    return Exercise.load("leap-year")


@pytest.fixture
def make_fail(monkeypatch):
    def make_fail(module, name, error=None):
        def fail(*_, **__):
            raise error or CellLostError("the learner's " + "own words", after_seconds=1)

        monkeypatch.setattr(module, name, fail)

    return make_fail


def test_a_crash_is_still_explained_without_its_trace(tutor, make_fail, take_faults, caplog):
    make_fail(tracing, "of_run")
    review = tutor.review(CRASH)
    assert (review.result.status, review.feedback.cause) == ("error", "index_past_end")
    assert (review.evidence.trace, review.is_complete) == (None, False)
    logged = take_faults()
    assert "sandtutor failed while looking for the cause: CellLostError at test_faults.py" in logged
    assert logged.startswith(caplog.messages[0])
    assert "the learner's own words" not in logged


def test_a_check_keeps_its_failing_test_and_may_be_searched_again(local, leap, make_fail, take_faults):
    make_fail(tracing, "of_test", KeyError())
    assessed = local.assess(ReviewRequest(Policy(), Job(submission_for(leap, WRONG)), leap))
    assert (assessed.result.status, assessed.may_improve) == ("failed", True)
    assert assessed.feedback.headline == "is_leap(2023) should give False, but your code gave True."
    assert "KeyError" in take_faults()


@pytest.mark.parametrize(
    ("code", "is_check", "headline", "line"),
    [
        ("print(1)", False, "Your program ran to the end.", None),
        (CRASH, False, "Your code was stopped on line 2 by IndexError: list index out of range", 2),
        ("import socket", False, "The safety checks did not let your program run.", None),
        (RIGHT, True, "Your code passed every test.", None),
        ("def is_leap(year): return 0", True, "Your code did not pass every test.", None),
    ],
)
def test_if_no_cause_works_the_result_is_told(
    tutor, leap, make_fail, take_faults, code, is_check, headline, line
):
    make_fail(causes, "explain", TypeError())
    feedback = tutor.review(code, exercise=leap if is_check else None).feedback
    assert (feedback.headline, feedback.line, feedback.cause) == (headline, line, None)
    assert "while writing the feedback: TypeError" in take_faults()


def test_a_fault_in_advice_leaves_the_rest(tutor, make_fail, take_faults):
    make_fail(advice, "read")
    review = tutor.review(CRASH)
    assert (review.feedback.cause, review.feedback.advice) == ("index_past_end", ())
    assert review.evidence.trace
    assert "while looking for advice" in take_faults()


@pytest.mark.parametrize(("code", "status", "exit_code"), [(WRONG, "failed", 1), (RIGHT, "passed", 0)])
def test_check_exits_with_the_results_code(tmp_path, make_fail, take_faults, code, status, exit_code):
    make_fail(tracing, "of_test")
    (tmp_path / "leap.py").write_text(code, encoding="utf-8")
    arguments = ["check", "leap-year", str(tmp_path), "--trace", "--json"]
    done = CliRunner().invoke(commands, arguments, env={"SANDTUTOR_HOME": str(tmp_path / "home")})
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (exit_code, status)
    assert "CellLostError" in take_faults()


@pytest.mark.parametrize("kind", [KeyboardInterrupt, stopping.StoppedError])
def test_ctrl_c_and_a_request_to_stop_still_stop(tutor, make_fail, kind):
    make_fail(tracing, "of_run", kind())
    with pytest.raises(kind):
        tutor.review(CRASH)


def test_a_cell_that_is_lost_to_a_stop_is_no_fault(tutor, make_fail):
    make_fail(tracing, "of_run")
    stop = threading.Event()
    with pytest.raises(stopping.StoppedError):
        stopping.until(stop, lambda: tutor.review(CRASH, on_result=lambda _: stop.set()))
