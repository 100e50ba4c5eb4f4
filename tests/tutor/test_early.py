"""The first test that is slow to reach a limit is explained while the others are still to run."""

import json

import pytest

from sandtutor import Policy
from sandtutor.execution.job import Job
from sandtutor.exercises import submission_for
from sandtutor.service.pool import PoolReviewer
from sandtutor.tutor import tracing
from sandtutor.tutor.request import ReviewRequest
from tests.support.exercises import with_cases, with_tests, write

SLOW = "def f(n):\n    for _ in range(10**12 if n else 0):\n        pass\n    return 0\n"
CASES = with_cases(*({"call": f"f({n})", "returns": "0"} for n in (0, 1000, 1)))
FILES = with_tests(
    "from answer import f\ndef test_long(): assert f(1000) == 0\n",
    hidden="from answer import f\ndef test_secret(): assert f(4321) == 0\n",
)


def events_of(tutor, exercise, code=SLOW):
    events = []
    review = tutor.review(code, exercise=exercise, on_early=events.append, on_result=events.append)
    assert events.pop() is review.result
    return events, review


@pytest.mark.parametrize(
    ("exercise", "name"), [(CASES, "f(1000)"), (FILES, "test_long")], ids=["case", "file"]
)
def test_the_final_feedback_is_about_the_same_test_which_is_traced_once(hasty, monkeypatch, exercise, name):
    traced, of_test = [], tracing.of_test

    def counted(context, test, **options):
        traced.append((test.name, context.job.submission.sources))
        return of_test(context, test, **options)

    monkeypatch.setattr(tracing, "of_test", counted)
    (early,), review = events_of(hasty, exercise)
    assert early.test == review.evidence.test.failure.name == name
    assert early.feedback.headline == review.feedback.headline
    assert (early.feedback.cause, early.feedback.line, early.feedback.hints) == ("cpu_limit", 2, ())
    assert "`for` loop on line 2" in early.feedback.explanation
    assert review.evidence.trace
    assert traced.count((name, early.code)) == 1
    assert "4321" not in json.dumps(early.to_dict())


def test_a_memory_limit_that_is_reached_slowly_is_explained_early_too(hasty):
    code = """\
from time import process_time
def f(n):
    end = process_time() + 0.16
    while process_time() < end:
        pass
    return len([0] * (n * 10**6))
"""
    (early,), _ = events_of(hasty, CASES, code)
    assert (early.test, early.feedback.cause) == ("f(1000)", "memory_limit")


@pytest.mark.parametrize(
    "exercise",
    [
        with_cases({"call": "f(0)", "returns": "0"}, {"call": "f(1)", "returns": "0"}),
        with_cases(
            {"call": "f(1)", "returns": "0", "hidden": True}, {"call": "f(0)", "returns": "0", "hidden": True}
        ),
    ],
    ids=["the last test", "a hidden test"],
)
def test_some_timeouts_are_not_told_early(hasty, exercise):
    events, review = events_of(hasty, exercise)
    assert (events, review.result.test_results.failed) == ([], 1)


def test_a_failure_that_will_be_excused_is_not_told_early(hasty):
    events, review = events_of(hasty, CASES, f"try:\n    import numba\nexcept ImportError:\n    pass\n{SLOW}")
    assert (events, review.result.test_results.unjudged) == ([], ("f(1000)", "f(1)"))


def test_a_worker_process_passes_it_on():
    policy, events = Policy(cpu_seconds=0.2), []
    request = ReviewRequest(
        policy, Job(submission_for(CASES, SLOW)), CASES, "page", search=False, owner="ada"
    )
    with PoolReviewer(policy, "auto", cores=1) as reviewer:
        review = reviewer.review(request, events.append, on_early=events.append)
    assert [events[0].test, *events[1:]] == ["f(1000)", review.result]


def test_the_terminal_shows_it_before_the_score_and_json_stays_one_answer(cli, tmp_path):
    cases = "".join(f'[[case]]\ncall = "f({n})"\nreturns = "7"\n' for n in (1, 2))
    files = {"week/one/exercise.toml": f'format = 1\nfiles = ["answer.py"]\n{cases}', "answer.py": SLOW}
    write(tmp_path, files | {"week/assignment.toml": 'format = 1\ntitle = "W"\n[[part]]\nexercise = "one"\n'})
    for folder in ("week/one", "week"):
        shown = cli("check", folder, "answer.py", "--cpu-seconds", 0.2).stdout
        before, _, after = shown.partition("The other tests are still running…")
        assert "✗ f(1) was still working" in before
        assert "2 │     for _ in range" in before
        assert "0 of 2 tests passed" in after
        assert shown.count("`for` loop on line 2") == 1
    answer = cli("check", "week/one", "answer.py", "--cpu-seconds", 0.2, "--json").stdout
    assert json.loads(answer)["status"] == "timeout"
