"""The example autograder, in the folders that Gradescope gives it. test_install.py runs its setup.sh."""

import json
import shutil
import subprocess
import sys

import pytest

from sandtutor.exercises import folder
from tests.support.exercises import EXAMPLES, write
from tests.support.grading import RIGHT, WRONG, grade, notebook, scores_in


@pytest.fixture
def autograde(tmp_path):
    shutil.copytree(folder.locate("leap-year"), tmp_path / "source/exercise")
    (tmp_path / "source/venv").symlink_to(sys.prefix)
    script = shutil.copy(EXAMPLES.parent / "gradescope/run_autograder", tmp_path)

    def autograde(files):
        write(tmp_path / "submission", files)
        ran, results = subprocess.run([script], cwd="/", check=False), tmp_path / "results/results.json"
        assert results.exists() == (ran.returncode == 0)
        return json.loads(results.read_text()) if results.exists() else None

    return autograde


@pytest.mark.slow
def test_each_test_has_its_score_and_a_hidden_one_nothing_more(autograde):
    results = autograde({"Leap (1).ipynb": notebook(WRONG)})
    tests = results["tests"]
    assert results["score"] == sum(test["score"] for test in tests) == 6
    assert [
        (test["name"], test["status"], test["max_score"], test["visibility"]) for test in tests[2::4]
    ] == [
        ("is_leap(1900)", "failed", 1, "visible"),
        ("hidden 3", "failed", 1, "after_published"),
    ]
    assert "should give False" in tests[2]["output"]
    assert "Read the code cells of Leap (1).ipynb as leap.py." in results["output"]
    assert ("Hint 1" in results["output"], "Hint 2" in results["output"]) == (True, False)
    assert {one["output_format"] for one in (results, *tests)} == {"text"}
    assert results["output"].startswith("3 of 4 visible tests passed.")
    assert "6 of 8" not in results["output"]
    assert "2200" not in json.dumps(results)


@pytest.mark.slow
def test_what_a_learner_reads_at_once_says_nothing_of_the_hidden_tests(autograde):
    right, slip = (
        autograde({"leap.py": code}) for code in (RIGHT, RIGHT.replace("return", "return year == 2200 or"))
    )
    assert (right["score"], slip["score"]) == (8, 7)
    assert right["output"] == slip["output"]
    assert right["output"].startswith("4 of 4 visible tests passed. The hidden tests count too.")


@pytest.mark.needs("linux")
@pytest.mark.parametrize(
    ("files", "reason"),
    [({"leap.pdf": "%PDF"}, "only leap.pdf"), ({"leap.py": f"import socket\n{RIGHT}"}, "`socket`")],
)
def test_what_is_not_graded_says_why(autograde, files, reason):
    results = autograde(files)
    assert (results["score"], results["tests"]) == (0, [])
    assert "This was not graded" in results["output"]
    assert reason in results["output"]


def test_a_broken_exercise_is_an_error_and_no_zero(autograde, tmp_path):
    (tmp_path / "source/exercise/exercise.toml").write_text("files = [")
    assert autograde({"leap.py": RIGHT}) is None


@pytest.mark.needs("linux")
def test_a_program_cannot_borrow_the_solution(autograde, tmp_path):
    solution = str(tmp_path / "source/exercise/solution/leap.py")
    program, names = f"with open({solution[::-1]!r}[::-1]) as file:\n    exec(file.read())\n", {}
    exec(program, names)
    assert names["is_leap"](2000)
    assert autograde({"leap.py": program})["score"] == 0


@pytest.mark.slow
def test_one_file_is_read_as_grade_would(cli, tmp_path):
    write(tmp_path, {"mine.ipynb": notebook(WRONG)})
    cli("check", "leap-year", tmp_path / "mine.ipynb", "--gradescope", tmp_path / "results.json")
    assert json.loads((tmp_path / "results.json").read_text())["score"] == 6


DECORATED = '''\
import unittest
from gradescope_utils.autograder_utils.decorators import leaderboard, number, partial_credit, tags, visibility, weight
import answer

class TestIt(unittest.TestCase):
    @weight(1.5)
    @number("1.1")
    @tags("easy", "even")
    def test_a(self):
        """Two makes four"""
        self.assertEqual(answer.double(2), 4)

    @weight(5)
    @visibility("after_due_date")
    def test_b(self):
        """A large number"""
        self.assertEqual(answer.double(1234), 2468)

    @partial_credit(4)
    def test_c(self, set_score=None):
        """Some of four"""
        set_score(sum(answer.double(n) == 2 * n for n in range(4)))

    @leaderboard("steps", "asc")
    def test_d(self, set_leaderboard_value=None):
        set_leaderboard_value(answer.double(2))
'''
IN_THE_HIDDEN_FOLDER = '''\
import unittest
from gradescope_utils.autograder_utils.decorators import leaderboard, tags, visibility, weight
import answer

class TestMore(unittest.TestCase):
    @weight(2)
    @tags("SECRET")
    @visibility("visible")
    def test_e(self):
        """SECRET"""
        self.assertEqual(answer.double(9876), 19752)

    @leaderboard("SECRET")
    def test_f(self, set_leaderboard_value=None):
        set_leaderboard_value(answer.double(9876))
'''
SQUARES = "def double(n): return n * n\n"


@pytest.fixture
def decorated(tmp_path):
    files = {"test_it.py": DECORATED, "hidden/test_more.py": IN_THE_HIDDEN_FOLDER}
    write(tmp_path, {"answer.py": SQUARES})
    return write(tmp_path / "doubles", {"exercise.toml": 'format = 1\nfiles = ["answer.py"]', **files})


@pytest.mark.slow
def test_decorators_reach_the_results(cli, decorated, tmp_path):
    ran = cli("check", decorated, "answer.py", "--gradescope", "results.json", "--hints", 3)
    assert "for 3.5 of 12.5 points" in ran.stdout
    assert not any(secret in ran.stdout for secret in ("1234", "test_b", "large number"))
    results = json.loads((tmp_path / "results.json").read_text())
    first, partial, hidden, late = results["tests"]
    assert [(one["name"], one["score"], one["max_score"], one["status"], one["visibility"]) for one in results["tests"]] == [
        ("Two makes four", 1.5, 1.5, "passed", "visible"),
        ("Some of four", 2, 4, "failed", "visible"),
        ("hidden 1", 0, 2, "failed", "after_published"),
        ("A large number", 0, 5, "failed", "after_due_date"),
    ]  # fmt: skip
    assert (results["score"], first["number"], first["tags"]) == (3.5, "1.1", ["easy", "even"])
    assert results["leaderboard"] == [{"name": "steps", "value": 4, "order": "asc"}]
    assert "2468" in late["output"]
    rest = json.dumps(results | {"tests": [first, partial, hidden]})
    assert not any(secret in rest for secret in ("2468", "1234", "9876", "SECRET"))


@pytest.mark.slow
def test_tests_that_stay_hidden_do_not_show_in_the_total(cli, decorated, tmp_path):
    shutil.rmtree(decorated / "hidden")
    write(decorated, {"test_it.py": DECORATED.replace("after_due_date", "hidden")})
    cli("check", decorated, "answer.py", "--gradescope", "results.json")
    *_, hidden, last = json.loads((tmp_path / "results.json").read_text())["tests"]
    assert (hidden["visibility"], last["visibility"], last["max_score"]) == ("hidden", "after_published", 0)


@pytest.mark.slow
def test_decorators_decide_a_grade(local, decorated, tmp_path):
    grade(tmp_path, local, {"ada.py": SQUARES, "bob.py": "def double(n): return n + n"}, exercise=decorated)
    assert scores_in(tmp_path / "out") == {"ada": ("failed", "3.5"), "bob": ("passed", "12.5")}
    assert "2 of 4 points" in (tmp_path / "out/report.html").read_text()
    assert "1234" not in (tmp_path / "out/feedback/ada.txt").read_text()


@pytest.mark.slow
def test_the_example_autograder_takes_an_assignment(autograde, tmp_path):
    shutil.rmtree(tmp_path / "source/exercise")
    work = shutil.copytree(EXAMPLES.parent / "homework/assignment", tmp_path / "source/exercise")
    results = autograde({"streak.py": (work / "streak/solution/streak.py").read_text()})
    assert results["score"] == 8
    assert [(test["name"], test["max_score"], test["output"]) for test in results["tests"][:2]] == [
        ("Postage: not handed in", 5, "There is no postage.py."),
        ("Initials: not handed in", 5, "There is no initials.py."),
    ]
