"""`alternatives/` and `counterexamples`, as an exercise is read."""

import json

import pytest

from sandtutor import Exercise, ExerciseError
from sandtutor.classroom.result_cache import digest_of_tests
from sandtutor.exercises import alternatives
from tests.support.exercises import with_tests, write

TEST = "from answer import f\ndef test_one(): assert f(1) == 1\n"
HEAD = 'format = 1\nfiles = ["answer.py"]\n'
ONE, TWO = "def f(n): return n\n", "def f(n): return +n\n"


def content_of(contents, **settings):
    return with_tests(TEST, contents=contents, **settings).content


@pytest.mark.parametrize(
    "name",
    ["a.py", "test_first.py", "conftest.py", "hidden.py", "solution2.py", "a/answer.py", "hidden/mine.py"],
)
def test_an_alternative_may_have_any_name_and_reaches_no_cell(name):
    content = content_of({f"alternatives/{name}": ONE, "alternatives/README.md": "Notes"})
    assert (content.alternatives, content.solution) == (({"answer.py": ONE},), {})
    assert [*content.visible.files] == [*content.hidden.files] == ["test_answer.py"]
    assert (content.visible.tests, content.hidden.tests) == (("test_answer.py",), ())


def test_they_are_in_the_order_of_their_names_and_the_solution_completes_them():
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}}
    notebook["cells"] = [{"cell_type": "code", "source": TWO, "metadata": {}, "outputs": []}]
    contents = {
        "solution/answer.py": "1",
        "solution/more.py": "2",
        "alternatives/c.ipynb": json.dumps(notebook),
    }
    contents |= {"alternatives/b/more.py": TWO, "alternatives/a.py": ONE}
    first, second, third = content_of(contents, files=["answer.py", "more.py"]).alternatives
    assert (first, second) == ({"answer.py": ONE, "more.py": "2"}, {"answer.py": "1", "more.py": TWO})
    assert TWO.strip() in third["answer.py"]


@pytest.mark.parametrize(
    ("contents", "settings", "message"),
    [
        ({"alternatives/a.py": "\n"}, {}, "alternatives/a.py is empty"),
        ({"alternatives/a/x.py": ONE, "alternatives/a/y.py": ONE}, {}, "alternatives/a/ has no answer.py"),
        ({"alternatives/a.py": ONE}, {"provided": ["alternatives"]}, "learners must not get"),
        ({"alternatives/a.py": ONE}, {"prelude": "alternatives/a.py"}, "learners must not get"),
        ({f"alternatives/{n}.py": ONE for n in range(alternatives.MAX_ALTERNATIVES + 1)}, {}, "300 answers"),
        ({}, {"counterexamples": "no"}, "true or false"),
    ],
)
def test_a_bad_one_is_refused(contents, settings, message):
    with pytest.raises(ExerciseError, match=message):
        content_of(contents, **settings)


def test_a_folder_of_that_name_with_another_use_keeps_it():
    data = content_of({"alternatives/menu.csv": "tea"}, provided=["alternatives"])
    tests = content_of({"alternatives/test_more.py": TEST})
    package = content_of({"alternatives/a.py": ONE, "answer.py": "from alternatives import a"})
    assert data.alternatives == tests.alternatives == package.alternatives == ()
    assert data.provided == {"alternatives/menu.csv": b"tea"}
    assert "alternatives/test_more.py" in tests.visible.tests
    assert "alternatives/a.py" in package.visible.files


def test_a_link_cannot_show_one(tmp_path):
    write(tmp_path, {"exercise.toml": HEAD, "test_answer.py": TEST, "alternatives/a.py": ONE})
    assert Exercise.load(tmp_path).content.alternatives == ({"answer.py": ONE},)
    try:
        (tmp_path / "answer.py").symlink_to("alternatives/a.py")
    except OSError:
        pytest.skip("This user may not make links.")
    with pytest.raises(ExerciseError, match="learners must not get"):
        Exercise.load(tmp_path)


def test_neither_setting_is_a_change_to_the_tests():
    plain = with_tests(TEST)
    other = with_tests(TEST, contents={"alternatives/a.py": ONE}, counterexamples=False)
    assert (plain.content.counterexamples, other.content.counterexamples) == (True, False)
    assert digest_of_tests(plain) == digest_of_tests(other)
