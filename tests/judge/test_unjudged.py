"""A test that could not be judged is neither failed nor passed, wherever it is shown."""

import json

import pytest

from sandtutor import Exercise, Model, Policy
from sandtutor.authoring.verify import verify
from sandtutor.execution.job import Job
from sandtutor.exercises.content import SHARED_PROCESS_COST
from sandtutor.service.worker_process import WorkerProcess
from sandtutor.submission import submit
from sandtutor.tutor import experiments
from sandtutor.tutor.model import guard, packet
from sandtutor.tutor.request import ReviewRequest
from tests.support.exercises import EVEN, unjudgeable, with_tests, write
from tests.support.grading import grade, rows_in
from tests.support.model_servers import serving as model_serving
from tests.support.servers import serving

ODD = "3", "odd", "hidden = true"
SLIP = EVEN.replace("'odd'", "'uneven'")


@pytest.fixture
def folder(tmp_path):
    return unjudgeable(tmp_path / "course/parity", ODD)


def test_the_terminal(cli, folder, tmp_path):
    write(tmp_path, {"answer.py": EVEN})
    ran = cli("check", folder)
    assert ran.returncode == 1
    assert ran.stdout.startswith(
        "? 2 of 3 tests passed, for 2 of 4 points so far, and 1 could not be judged\n\n"
        "  ✓ run, typing 2\n  ✓ 1 hidden test\n  ? not judged: <b>four</b>\n\n  ! One test expects a prompt"
    )
    assert "✗" not in ran.stdout
    data = json.loads(cli("check", folder, "--json").stdout)
    assert [data["test_results"][key] for key in ("failed", "unjudged", "max_points")] == [
        0,
        ["<b>four</b>"],
        4,
    ]


@pytest.mark.slow
def test_the_api(folder, tmp_path):
    with serving(tmp_path / "home", "--exercises", folder.parent) as site:
        assert site.check("parity", EVEN).json()["test_results"]["unjudged"] == ["<b>four</b>"]
        schemas = site.http.get("/openapi.json").json()["components"]["schemas"]
    assert "unjudged" in schemas["TestResults"]["properties"]


def test_feedback_blames_nothing_and_runs_no_experiment(tutor, folder, monkeypatch):
    monkeypatch.delattr(experiments, "investigate")
    feedback = tutor.review(EVEN, exercise=Exercise.load(folder)).feedback
    assert feedback.headline == "No test failed, but 1 test could not be judged."
    assert (feedback.cause, feedback.line, feedback.hints, feedback.proven) == ("unjudged", None, (), False)


def test_a_repair_is_not_proven_while_a_test_is_unjudged(tutor, folder, tmp_path):
    wrong = "n = int(input('Number: '))\nprint('odd' if n > 5 else 'even')"
    five = "5", "odd", ""
    judged = write(unjudgeable(tmp_path / "judged", five), {"solution/answer.py": EVEN})
    assert tutor.review(wrong, exercise=Exercise.load(judged)).feedback.proven
    feedback = tutor.review(wrong, exercise=Exercise.load(unjudgeable(tmp_path / "open", five))).feedback
    assert not feedback.proven
    assert "every test passes" not in feedback.explanation


def test_a_hidden_failure_does_not_make_the_visible_tests_pass(tutor, folder):
    feedback = tutor.review(SLIP, exercise=Exercise.load(folder)).feedback
    assert feedback.headline == "Your code does not pass all of the hidden tests."


def test_a_model_is_told_no_verdict_and_may_give_none(tutor, folder):
    review = tutor.review(EVEN, exercise=Exercise.load(folder))
    told = packet.describe(review, 3000)
    assert "2 of 3 tests passed.\n" in told
    assert "could not judge 1" in told
    assert "The code is wrong" not in told
    for claim in ("Your code is wrong.", "Your code is correct.", "One test failed.", "2 of 2 tests passed."):
        assert guard.objection(claim, review, []) == "contradicts", claim
    assert guard.objection("No test failed, and 2 of 3 tests passed.", review, []) is None
    sent = []
    with model_serving("There is a bug.") as server:
        model = Model("m", server.url, on_prompt=lambda *request: sent.append(request))
        assert (model.discuss(review).explain().reason, sent) == ("passed", [])


def test_grade_leaves_the_row_and_the_gradebook_open(local, folder, tmp_path):
    book = "Student,ID,parity (1)\n    Points Possible,,4\nada,1,3.5\nbob,2,\ncy,3,\n"
    write(tmp_path, {"book.csv": book})
    files = {"ada.py": EVEN, "bob.py": SLIP, "cy.py": "print('even')"}
    summary = grade(tmp_path, local, files, exercise=folder, hints=1, gradebook=tmp_path / "book.csv")
    ada, bob, cy = rows_in(tmp_path / "out")
    assert [(row["status"], row["score"], row["max_score"]) for row in (ada, bob, cy)] == [
        ("needs_review", "", "4"), ("needs_review", "", "4"), ("failed", "1", "4"),
    ]  # fmt: skip
    assert ada["note"].startswith("Could not judge <b>four</b>. One test expects a prompt")
    assert ("2 earned and 2 open, of 4" in ada["note"], ada["cause"]) == (True, "")
    assert (tmp_path / "out/gradebook.csv").read_text().splitlines()[2:] == ["cy,3,,,,1.00"]
    assert (summary.stats.shares, summary.is_complete) == ([0.25], True)
    assert summary.warnings[0].startswith("2 submissions have a test that could not be judged")
    feedback_file = (tmp_path / "out" / ada["feedback"]).read_text()
    assert "no score yet" in feedback_file
    assert not any(word in feedback_file for word in ("Score:", "FAILED"))
    assert '<li class="unjudged"><code>&lt;b&gt;four' in (tmp_path / "out/report.html").read_text()


def test_gradescope_is_told_that_it_needs_the_teacher(cli, folder, tmp_path):
    cli("check", folder, write(tmp_path / "in", {"answer.py": EVEN}), "--gradescope", "results.json")
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["output"].startswith("This needs your teacher.")
    assert (results["score"], results["extra_data"]) == (2, {"needs_review": True})
    test = results["tests"][1]
    assert (test["name"], test["score"], test["max_score"]) == ("<b>four</b> (not judged)", 0, 2)
    assert "status" not in test


def test_it_comes_back_from_a_worker_process(folder):
    process = WorkerProcess(Policy(), "auto")
    try:
        found = process.assess(
            ReviewRequest(Policy(), Job(submit(EVEN, wanted=["answer.py"])), Exercise.load(folder))
        )
    finally:
        process.close()
    (test,) = found.unjudged
    assert (test.earned, test.reason) == (0, found.result.test_results.notes[0])


# Whether a learner's object equals a plain value is not taken on its word, even an honest one's.
MONEY = "class Money:\n    def __init__(self, n): self.n = n\n    def __eq__(self, other): return self.n == other\n"
COMPARES = "import answer\ndef test_equal(): assert answer.Money(5) == 5\ndef test_n(): assert answer.Money(5).n == 5\n"


def in_a_folder(tmp_path, files, settings=""):
    return write(
        tmp_path / "exercise", {"exercise.toml": f'format = 1\nfiles = ["answer.py"]\n{settings}', **files}
    )


@pytest.mark.slow
def test_verify_suggests_one_cell_only_where_it_helps(runner):
    wrong = "import answer\ndef test_wrong(): assert answer.Money(5).n == 6"
    found = verify(runner, with_tests(COMPARES, hidden=wrong, contents={"solution/answer.py": MONEY}))
    unjudged, failed = (problem.message for problem in found.problems)
    assert unjudged.startswith("test_answer.py::test_equal gets no verdict: ")
    assert ("`shared_process = true`" in unjudged, "shared_process" in failed) == (True, False)
    assert SHARED_PROCESS_COST in found.warnings


@pytest.mark.slow
def test_verify_and_the_report_say_what_one_cell_gives_up(runner, local, tmp_path):
    files = {"test_answer.py": COMPARES, "solution/answer.py": MONEY, "README.md": "Write Money."}
    folder = in_a_folder(tmp_path, files, "shared_process = true")
    found = verify(runner, Exercise.load(folder))
    assert (found.ok, found.warnings) == (True, (SHARED_PROCESS_COST,))
    assert grade(tmp_path, local, {"ada.py": MONEY}, exercise=folder).stats.shares == [1]
    assert "hidden ones too, and forge a pass" in (tmp_path / "out/report.html").read_text()

    in_a_folder(tmp_path, {})
    summary = grade(tmp_path, local, exercise=folder)
    assert (summary.reused, summary.rows[0].status) == (0, "needs_review")
    assert summary.warnings[0].startswith("The exercise's own solution has a test that cannot be judged.")
    assert SHARED_PROCESS_COST not in summary.warnings


@pytest.mark.slow
def test_a_hidden_tests_second_opinion_decides_the_row_and_stays_out_of_the_feedback(local, tmp_path):
    """Over the bridge the code cannot see secret.txt. In one cell it can, and is right only if it holds 7."""
    code = "import os\ndef f(): return open('secret.txt').read() if os.path.exists('secret.txt') else ''\n"
    files = {"hidden/test_it.py": "import answer\ndef test_secret(): assert answer.f() == '7'"}
    rows, feedback_files = [], []
    for secret in "78":
        place = tmp_path / secret
        grade(
            place,
            local,
            {"ada.py": code},
            exercise=in_a_folder(place, files | {"secret.txt": secret}),
            hints=3,
        )
        rows += rows_in(place / "out")
        feedback_files.append((place / "out" / rows[-1]["feedback"]).read_text())
    assert [(row["status"], row["score"]) for row in rows] == [("needs_review", ""), ("failed", "0")]
    assert rows[0]["note"].startswith("Could not judge test_secret (hidden).")
    assert feedback_files[0] == feedback_files[1]
