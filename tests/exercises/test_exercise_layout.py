"""Hidden tests and solutions, however their files and folders are named."""

import json

import pytest

from sandtutor import Exercise, ExerciseError
from tests.support.exercises import counts, with_tests, write

VISIBLE = "from answer import f\ndef test_one(): assert f(1) == 1\n"
SECRET = "from answer import f\ndef test_sesame(): assert f(4711) == 4711\n"
ANSWER = "def f(n): return n\n"
HEAD = 'format = 1\nfiles = ["answer.py"]\n'


def content_of(files, **settings):
    return with_tests(VISIBLE, contents=files, **settings).content


@pytest.mark.parametrize(
    "path",
    [
        *(f"{folder}/test_more.py" for folder in ("Hidden", "HIDDEN", "tests/hidden", "hidden_tests", "_hidden")),
        *(f"{folder}/test_more.py" for folder in ("HiddenTests", "hiddentests", "tests-hidden", "hidden tests")),
        *("secret/test_more.py", "tests/private/q1/test_a.py", "hidden2/more_test.py", "test_private.py"),
        *("test_hidden.py", "hidden_test.py", "tests/test_answer_hidden.py", "test_hidden_edges.py"),
    ],
)  # fmt: skip
def test_a_test_that_is_named_as_hidden_is_hidden(path):
    content = content_of({path: SECRET, "answer.py": "# Some tests are hidden.\n"})
    assert (content.visible.tests, content.hidden.tests) == (("test_answer.py",), (path,))
    assert path not in content.visible.files


@pytest.mark.slow
@pytest.mark.parametrize("path", ["tests/Hidden/test_more.py", "test_hidden.py"])
def test_such_a_test_counts_and_stays_out_of_the_feedback(tutor, path):
    exercise = with_tests(VISIBLE, contents={path: SECRET})
    review = tutor.review("def f(n): return 1\n", exercise=exercise)
    assert counts(review.result) == ("failed", 1, 1)
    assert not [word for word in ("4711", "sesame") if word in json.dumps(review.to_dict())]


def test_the_data_beside_hidden_tests_is_hidden_too():
    content = content_of({"Hidden/test_more.py": SECRET, "Hidden/wanted.txt": "", "secret/key.txt": ""})
    assert content.hidden.files.keys() - content.visible.files.keys() == {
        "Hidden/test_more.py",
        "Hidden/wanted.txt",
    }


@pytest.mark.parametrize(
    ("path", "files", "starter"),
    [
        ("test_hidden_word.py", ["answer.py"], "def hidden_word(): ..."),
        ("test_hidden_markov.py", ["hidden_markov.py"], ""),
        ("test_secret.py", ["secret.py"], ""),
        ("test_secret_number.py", ["answer.py"], ""),
        ("test_private_fields.py", ["answer.py"], ""),
        ("test_solution.py", ["solution.py"], ""),
    ],
)
def test_a_test_about_something_hidden_stays_visible(path, files, starter):
    content = Exercise.from_dict({"files": files, "contents": {path: VISIBLE, files[0]: starter}}).content
    assert (content.visible.tests, content.hidden.tests) == ((path,), ())


@pytest.mark.parametrize(
    ("files", "fix"),
    [
        ({"hidden/tests.py": SECRET}, "hidden/test_more.py"),
        ({"hidden/edges.py": SECRET, "hidden/test_a.py": SECRET}, "hidden/test_edges.py"),
        ({"hidden/Test_edges.py": SECRET}, "hidden/test_edges.py"),
        ({"hidden/test-edges.py": SECRET}, "hidden/test_edges.py"),
        ({"hidden/test_edges.py.txt": SECRET}, "hidden/test_edges.py"),
        ({"hidden_tests.py": SECRET}, "hidden/test_more.py"),
        ({"Hidden/run.py": "import answer\nassert answer.f(2) == 2\n"}, "hidden/test_run.py"),
        ({"hidden/examples.txt": ">>> f(2)\n2\n"}, "hidden/test_examples.py"),
        ({"hidden/exercise.toml": '[[case]]\nstdout = ""\n'}, "hidden = true"),
        ({"hidden/test_a.py": "import answer\ndef check_it():\n    assert answer.f(1)\n"}, "with test_"),
        ({"hidden/test_a.py": "class Edges:\n    def test_it(self): ...\n"}, "class with Test"),
        ({"tests.py": SECRET}, "like test_more.py"),
        ({"tests/TestEdges.py": SECRET}, "like test_edges.py"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_tests_that_would_never_run_are_refused(files, fix):
    with pytest.raises(ExerciseError, match=f"{next(iter(files))} would never run.*{fix}"):
        content_of(files)


@pytest.mark.slow
def test_helpers_and_notes_among_hidden_tests_are_no_mistake():
    files = {
        "hidden/test_a.py": "from shared import *\n",
        "hidden/shared.py": SECRET,
        "hidden/make_data.py": "assert 1\n",
        "private/notes.txt": "Mark the style by hand.",
    }
    assert content_of(files).hidden.tests == ("hidden/test_a.py",)


def test_tests_in_a_folder_that_is_never_read_are_refused(tmp_path):
    write(tmp_path, {"exercise.toml": HEAD, "test_answer.py": VISIBLE, ".hidden/test_more.py": SECRET})
    with pytest.raises(ExerciseError, match="move them to hidden/"):
        Exercise.load(tmp_path)


@pytest.mark.parametrize("folder", ["Solution", "solutions", "model_solution"])
def test_a_solution_under_another_name_is_the_solution(folder):
    content = content_of({f"{folder}/answer.py": ANSWER, f"{folder}/test_answer.py": SECRET})
    assert content.solution == {"answer.py": ANSWER}
    assert [*content.visible.files] == [*content.hidden.files] == ["test_answer.py"]


def test_an_answer_reaches_the_tests_only_if_one_uses_it():
    files = {"solution/answer.py": ANSWER, "Solutions/answer.py": "", "answer_solution.py": ANSWER}
    assert (content_of(files).solution, [*content_of(files).hidden.files]) == (
        {"answer.py": ANSWER},
        ["test_answer.py"],
    )
    content = content_of(files | {"test_same.py": "import answer_solution\nfrom Solutions import answer\n"})
    assert {"answer_solution.py", "Solutions/answer.py"} < content.visible.files.keys()


@pytest.mark.parametrize("target", ["hidden_tests/test_more.py", "solutions/answer.py"])
def test_a_link_cannot_hand_those_over(tmp_path, target):
    write(tmp_path, {"exercise.toml": HEAD + 'provided = ["a.txt"]', "test_a.py": VISIBLE, target: SECRET})
    (tmp_path / "a.txt").symlink_to(target)
    with pytest.raises(ExerciseError, match="learners must not get"):
        Exercise.load(tmp_path)
