"""When only hidden tests fail, the terminal, feedback files and a model's packet show the generated input."""

import json

import pytest

from sandtutor import Exercise, Policy
from sandtutor.classroom import feedback_files, gradescope
from sandtutor.cli.trace_table import table
from sandtutor.execution.job import Job
from sandtutor.exercises import submission_for
from sandtutor.tutor import pipeline
from sandtutor.tutor.assessment import assessment
from sandtutor.tutor.model import packet
from sandtutor.tutor.request import ReviewRequest
from tests.support.wrong_answers import FIVE_TICKETS_AT_MOST


@pytest.fixture(scope="module")
def outcome(runner):
    exercise = Exercise.load("ticket-machine")
    job = Job(submission_for(exercise, FIVE_TICKETS_AT_MOST))
    return pipeline.review(runner, ReviewRequest(Policy(), job, exercise))


def test_the_feedback_has_it_and_the_result_does_not(outcome):
    review = outcome.review
    assert review.feedback.counterexample.transcript == "How many? 6\nTo pay: 40\n"
    assert [failure.hidden for failure in review.result.test_results.failures] == [True]
    assert "typed = '6'" in table(review.evidence)
    assert "An input on which the code is wrong. It is not a test" in packet.describe(review, 3000)


def test_the_terminal_offers_the_trace(cli, tmp_path):
    (tmp_path / "tickets.py").write_text(FIVE_TICKETS_AT_MOST, encoding="utf-8")
    shown = cli("check", "ticket-machine").stdout
    assert "    │ How many? 6\n    │ To pay: 40\n" in shown
    assert "To step through your code on this input, add --trace." in shown


def test_a_feedback_file_shows_it_but_gradescope_keeps_it_back(outcome, tmp_path):
    assessed = assessment(outcome.check, outcome.review, searched=True)
    written = feedback_files.joined(feedback_files.for_assessment(assessed, (), 0))
    assert "\n\n  screen    How many? 6\n            To pay: 40\n\n" in written
    assert written.count("To pay: 48") == 1
    gradescope.write(tmp_path / "results.json", assessed, (), 3)
    assert "To pay" not in json.loads((tmp_path / "results.json").read_bytes())["output"]
