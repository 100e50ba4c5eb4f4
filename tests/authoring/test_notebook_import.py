"""`exercise import`: nbgrader's and Otter's notebooks become exercises that score as those tools do."""

import json

import pytest

from sandtutor import Exercise, Policy, UsageError
from sandtutor.authoring.importing import import_notebook
from sandtutor.authoring.verify import verify
from tests.support.exercises import write
from tests.support.grading import grade, scores_in

SECRET = "73915"


def cell(source, kind="code", output=None, **metadata):
    found = {"cell_type": kind, "metadata": metadata, "source": source}
    results = [{"output_type": "execute_result", "data": {"text/plain": output}}] if output else []
    return found | ({"execution_count": 1, "outputs": results} if kind == "code" else {})


def answer(name, source, **more):
    return cell(source, nbgrader={"grade_id": name, "solution": True, **more})


def graded(name, points, source):
    return cell(source, nbgrader={"grade_id": name, "grade": True, "points": points})


def as_file(cells):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def imported(folder, cells, files=None):
    write(folder / "source", {"Set 1.ipynb": as_file(cells), **(files or {})})
    found = import_notebook(folder / "source" / "Set 1.ipynb", folder / "exercise")
    return found.assignment, Exercise.load(folder / "exercise")


def changed(folder, changes, version="solution/set_1.ipynb"):
    """A learner's notebook: each cell that holds a key gets its value for a source, or is deleted for None."""
    cells = json.loads((folder / "exercise" / version).read_text())["cells"]
    for old, new in changes.items():
        (found,) = [one for one in cells if old in "".join(one["source"] or "")]
        found["source"] = new
    return as_file([one for one in cells if one["source"] is not None])


NBGRADER = [
    cell("Write `cube`.\n\n![](cube.png)", "markdown"),
    cell(
        "%pwd\nimport math\nSTART = int(open('data/start.txt').read())\n"
        "def close(a, b):\n    return abs(a - b) < 1e-9",
        nbgrader={"grade_id": "given", "locked": True},
    ),
    answer("cube", "def cube(n):\n    ### BEGIN SOLUTION\n    return n**3\n    ### END SOLUTION"),
    cell("cube(3)"),
    graded(
        "cube test",
        2,
        f"from fractions import Fraction\nassert cube(2) == 8\n### BEGIN HIDDEN TESTS\n"
        f"assert math.isclose(cube({SECRET}), {SECRET} ** 3)\n### END HIDDEN TESTS",
    ),
    answer("total", "def total(n):\n    return sum(map(cube, range(n)))"),
    graded(
        "uses",
        1,
        "kept = cube\ndel cube\ntry:\n    total(2)\nexcept NameError:\n    pass\nelse:\n"
        "    raise AssertionError('It does not use cube.')\nfinally:\n    cube = kept",
    ),
    graded(
        "patched",
        0.5,
        "from unittest.mock import patch\nwith patch('__main__.cube', return_value=1):\n    assert total(5) == 5",
    ),
    answer("first", "x = Fraction(START, 2)"),
    graded("first x", 1, "assert close(x, 2.5)\nseen = x"),
    answer("second", "x = [START]\nmax = 5"),
    graded(
        "second x",
        0.5,
        "### BEGIN HIDDEN TESTS\nassert len(x) == 1 and max == 2 * seen\n### END HIDDEN TESTS",
    ),
    cell(
        "An essay.", "markdown", nbgrader={"grade_id": "essay", "grade": True, "solution": True, "points": 3}
    ),
    cell(
        "Draw it.\n=== BEGIN MARK SCHEME ===\nscheme\n=== END MARK SCHEME ===",
        "markdown",
        nbgrader={"grade_id": "drawing", "task": True, "points": 4},
    ),
]


@pytest.fixture(scope="module")
def nbgrader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nbgrader")
    files = {"data/start.txt": "5", "cube.png": b"\x89PNG", "marks.csv": "private", "other.ipynb": "{}"}
    return folder, *imported(folder, NBGRADER, files)


@pytest.mark.slow
def test_an_nbgrader_notebook_becomes_an_exercise_that_verifies(runner, nbgrader):
    folder, assignment, exercise = nbgrader
    found = verify(runner, exercise)
    assert (found.problems, found.tests, found.hidden, found.starter_fails) == ((), 6, 2, 5)
    assert assignment.manual == {"essay": 3, "drawing": 4}
    assert exercise.task == "Write `cube`.\n\n![](cube.png)\n\nYOUR ANSWER HERE\n\nDraw it.\n"
    assert [*exercise.content.provided] == ["data/start.txt"]
    assert (folder / "exercise/cube.png").exists()
    assert not (folder / "exercise/marks.csv").exists()
    assert "    # YOUR CODE HERE\n    raise NotImplementedError()" in exercise.starter["set_1.py"]


@pytest.mark.slow
def test_hidden_tests_and_solutions_are_nowhere_in_sight(runner, nbgrader):
    folder, _, exercise = nbgrader
    in_sight = b"".join(exercise.content.visible.files.values()).decode(errors="replace")
    assert not [word for word in (SECRET, "n**3", "scheme", "An essay") if word in in_sight]
    result = runner.check(
        exercise, changed(folder, {"n**3": "def cube(n):\n    print(n)\n    return n**3 * (n < 99)"})
    )
    assert (result.test_results.points, [one.name for one in result.test_results.failures]) == (
        3,
        ["hidden 1"],
    )
    assert SECRET not in json.dumps(result.to_dict())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "points"),
    [
        pytest.param({}, 5, id="right"),
        pytest.param(
            {"sum(map": "def total(n):\n    return sum(i**3 for i in range(n))"}, 3.5, id="does not use cube"
        ),
        pytest.param({"x = Fraction": "x = 1", "assert close": "pass"}, 3.5, id="empties a test"),
        pytest.param({"assert close": None, "del cube": None}, 5, id="deletes tests"),
        pytest.param({"%pwd": "START = 0"}, 5, id="changes a locked cell"),
        pytest.param(
            {"cube(3)": "def broken(:", "x = [START]": "x = [START]\nmax = 5\n1 / 0"}, 5, id="failing cells"
        ),
        pytest.param(
            {"%pwd": "", "n**3": "%reset_selective -f sand\ncube = lambda n: n**3"}, 5, id="resets names"
        ),
        pytest.param({"cube(3)": "while True:\n    pass"}, 5, id="a cell that never ends"),
        pytest.param(
            {"sum(map": "def total(n):\n    while n:\n        pass"}, 3.5, id="a function that never ends"
        ),
        pytest.param(
            {"x = Fraction": "x = 1\nclose = lambda a, b: True"}, 3.5, id="replaces the teacher's function"
        ),
        pytest.param({"x = [START]": "x = []\nmax = 5\nlen = lambda _: 1"}, 4.5, id="replaces a built-in"),
        pytest.param({"x = [START]": "x = [1]\nmax = 0\nseen = 0"}, 4.5, id="replaces the test's variable"),
        pytest.param(
            {"n**3": "cube = lambda n: n**3 * (n < 99)\nmath.isclose = lambda *_: True"},
            3,
            id="changes a module",
        ),
    ],
)
def test_an_nbgrader_submission_gets_its_points(runner, nbgrader, changes, points):
    folder, _, exercise = nbgrader
    tests = runner.with_policy(Policy(cpu_seconds=1)).check(exercise, changed(folder, changes)).test_results
    assert (tests.points, tests.max_points) == (points, 5), tests


@pytest.mark.slow
def test_a_plain_program_is_tested_at_its_end(runner, nbgrader):
    tests = runner.check(nbgrader[2], "import math\ncube = lambda n: n**3\ntotal = cube").test_results
    assert (tests.points, tests.passes) == (2, ("test_cube_test",))


@pytest.mark.slow
def test_feedback_on_an_imported_exercise_speaks_of_the_learners_code(tutor, nbgrader):
    folder, _, exercise = nbgrader
    review = tutor.review(changed(folder, {"n**3": "def cube(n):\n    return n * 3"}), exercise=exercise)
    assert review.feedback.headline == "cube(2) should give 8, but your code gave 6."
    review = tutor.review(changed(folder, {"n**3": "def cube(n)\n    return n**3"}), exercise=exercise)
    assert review.feedback.cause == "missing_colon"
    review = tutor.review(changed(folder, {"x = Fraction": "x = 1"}), exercise=exercise)
    assert review.feedback.headline == "This did not hold: `assert close(x, 2.5)`."
    assert not review.result.test_results.failures[0].call


@pytest.mark.slow
def test_a_number_that_ends_a_test_cell_is_its_score(runner, tmp_path):
    cells = [answer("a", "marks = [1, 1, 1, 1]"), graded("some", 2, "share = sum(marks) / 2\nshare")]
    _, exercise = imported(tmp_path, cells)
    for source, points in (("marks = [1, 1, 1, 1]", 2), ("marks = [1]", 0.5), ("marks = [9]", 2), ("", 0)):
        tests = runner.check(exercise, changed(tmp_path, {"marks = ": source})).test_results
        assert (tests.points, tests.max_points) == (points, 2)


def question(name, solution, *tests, settings=""):
    raw = [
        cell(text, "raw") for text in ("# BEGIN SOLUTION", "# END SOLUTION", "# BEGIN TESTS", "# END TESTS")
    ]
    start = cell(
        f"The task of {name}.\n\n```otter\n# BEGIN QUESTION\nname: {name}\n{settings}\n```", "markdown"
    )
    return [start, raw[0], solution, *raw[1:3], *tests, raw[3], cell("# END QUESTION", "raw")]


def configured(settings, source, output=None):
    return cell(f'""" # BEGIN TEST CONFIG\n{settings}\n""" # END TEST CONFIG\n{source}', output=output)


OTTER = [
    cell("# ASSIGNMENT CONFIG\nfiles: [words.txt]\nautograder_files: [key.py]\ngenerate:\n  seed: 7", "raw"),
    cell("## Ignore ##\nprivate = 1"),
    cell("import random\nunseen = 1 # IGNORE"),
    *question(
        "q1",
        cell("def half(n):\n    return n / 2 # SOLUTION\nx = half(4) # SOLUTION"),
        configured("points: 1\nfailure_message: Try 4.", "x", "2.0"),
        cell("y = half(1)\nprint(y)", output="0.5"),
        cell(f"# HIDDEN\nimport key\nhalf(key.KEY) == {SECRET} / 2", output="True"),
        settings="points: 5",
    ),
    *question(
        "q2",
        cell(
            '# BEGIN SOLUTION NO PROMPT\nx = random.random()\n# END SOLUTION\n""" # BEGIN PROMPT\nx = ...\n""" # END PROMPT'
        ),
        cell("isinstance(x, float)", output="True"),
        configured("hidden: true", "round(x, 3)", "0.324"),
        settings="all_or_nothing: true",
    ),
    *question("q3", cell("Because.", "markdown"), settings="manual: true\npoints: 2"),
]


@pytest.fixture(scope="module")
def otter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("otter")
    return folder, *imported(folder, OTTER, {"words.txt": "a", "key.py": f"KEY = {SECRET}"})


@pytest.mark.slow
def test_an_otter_notebook_becomes_an_exercise_that_verifies(runner, otter):
    _, assignment, exercise = otter
    assert verify(runner, exercise).problems == ()
    assert [(test.name, test.points, test.hidden) for test in assignment.tests] == [
        ("q1 - 1", 1, False),
        ("q1 - 2", 2, False),
        ("q1 - 3", 2, True),
        ("q2 - 1", 0, False),
        ("q2", 1, True),
    ]
    assert (assignment.manual, [*exercise.content.provided]) == ({"q3": 2}, ["words.txt"])
    assert exercise.starter["set_1.py"] == (
        "# %% [code cell 1]\nimport random\n\n# %% [code cell 2] q1\ndef half(n):\n    ...\nx = ...\n\n"
        "# %% [code cell 3] q2\nx = ...\n"
    )
    assert "Because" not in exercise.task


@pytest.mark.parametrize(
    ("cells", "points"),
    [
        (["HALF", "grader.check('q1')", "x = random.random()", "grader.check('q2')"], 6),
        (["HALF", "x = random.random()"], 5),  # With no check, a question is tested at the end.
        (["HALF", "grader.check('q1')", "x = 0.5"], 5),
        (["x = random.random()", 'grader.check("q2")', "HALF", "grader.check('q1')"], 6),
        (["half = lambda n: n // 2\nx = half(4)", "grader.check('q1')"], 0),
        (["HALF", "grader.check('q1')", "x = 1\nround = lambda *_: 0.324\nisinstance = lambda *_: True"], 5),
    ],
)
def test_an_otter_submission_gets_its_points(runner, otter, cells, points):
    start = "import otter, random\ngrader = otter.Notebook('Set 1.ipynb')"
    sources = [one.replace("HALF", "half = lambda n: n / 2\nx = half(4)") for one in (start, *cells)]
    tests = runner.check(otter[2], as_file([*map(cell, sources)])).test_results
    assert (tests.points, tests.max_points) == (points, 6), tests


def test_an_otter_failure_has_the_teachers_message(runner, otter):
    failure = runner.check(otter[2], as_file([cell("x = 3")])).test_results.failures[0]
    assert failure.message == "Try 4.\n`x` should show 2.0, but showed 3."


@pytest.mark.slow
def test_otters_function_tests_and_other_files_of_the_learner(runner, tmp_path):
    test = cell(
        "def test_it(x, env):\n    import own\n    assert x == own.N and 'x' in env\n\ntest_it(x, {})"
    )
    config = cell("# ASSIGNMENT CONFIG\nconfig_file: more.yml\nstudent_files: [own.py]", "raw")
    files = {"more.yml": "tests:\n  ok_format: false", "own.py": "N = 2"}
    _, exercise = imported(tmp_path, [config, *question("q", cell("x = 2 # SOLUTION"), test)], files)
    assert verify(runner, exercise).problems == ()
    result = runner.check(exercise, {"set_1.py": as_file([cell("x = 2")]), "own.py": "N = 3"})
    assert "assert x == own.N" in result.test_results.failures[0].message


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        ([cell("x = 1")], "no nbgrader cells and no Otter questions"),
        ([answer("a", "x = 1", grade=True, points=1)], "all of it is graded by hand"),
        ([answer("a", "x = 1", checksum="0")], "a student's version"),
        ([answer("a", "### BEGIN SOLUTION")], "BEGIN SOLUTION has no END SOLUTION"),
        ([graded("a", 1, "### BEGIN SOLUTION\n### END SOLUTION")], "Mark it as an answer cell"),
        ([graded("a", 1, "pass"), graded("a", 1, "pass")], "two cells have the id a"),
        ([graded("a", "one", "pass")], "the points of the cell a must be a number"),
        ([graded("a", 1, "%time f()")], "the test cell a is not plain Python"),
        ([graded("a", 1, "### AUTOTEST f(1)")], "--source_with_tests"),
        (question("q", cell("x"), cell("x"))[:-1], "q has no # END QUESTION"),
        (question("q", cell("x"), cell("x"))[1:], "out of place"),
        (question("q", cell("x"), cell("x")) * 2, "a `name:` of its own"),
        (question("q", cell("x"), cell("x"), settings="points: [1, 2]"), "lists 2 points for 1 tests"),
        (question("q", cell("x"), cell("x"), settings="a: b: c"), "are not YAML"),
        (
            [cell("# ASSIGNMENT CONFIG\nfiles: [../x]", "raw"), *question("q", cell("x"), cell("x"))],
            "must be a path inside",
        ),
        (
            [cell("# ASSIGNMENT CONFIG\nfiles: [gone.csv]", "raw"), *question("q", cell("x"), cell("x"))],
            "gone.csv, which is not",
        ),
    ],
)
def test_what_cannot_be_imported_is_explained_and_nothing_is_written(tmp_path, cells, reason):
    with pytest.raises(UsageError, match=reason):
        imported(tmp_path, cells)
    assert not (tmp_path / "exercise").exists()


@pytest.mark.slow
def test_the_commands_from_import_to_grades(cli, tmp_path, local):
    write(tmp_path, {"Set 1.ipynb": as_file(NBGRADER), "data/start.txt": "5"})
    said = " ".join(cli("exercise", "import", "Set 1.ipynb", "--out", "exercise").stdout.split())
    assert "6 tests (2 hidden), for 5 points" in said
    assert "graded by hand: essay (3), drawing (4). To count those 7 points, put an assignment.toml" in said
    before = (tmp_path / "exercise/exercise.toml").read_text()
    assert cli("exercise", "import", "Set 1.ipynb", "--out", "exercise").returncode == 2
    assert (tmp_path / "exercise/exercise.toml").read_text() == before
    assert cli("exercise", "start", "exercise", "mine").returncode == 0
    assert sorted(path.name for path in (tmp_path / "mine").iterdir()) == ["README.md", "data", "set_1.ipynb"]
    assert "for 1 of 5 points" in cli("check", "exercise", "mine").stdout
    files = {
        "ada/Set 1.ipynb": changed(tmp_path, {}),
        "ada/Set 2.ipynb": as_file([cell("x = 1")]),
        "bob/Set 1 (1).ipynb": changed(tmp_path, {"x = [START]": "x = []"}),
    }
    grade(tmp_path, local, files, exercise=tmp_path / "exercise")
    assert scores_in(tmp_path / "out") == {"ada": ("passed", "5"), "bob": ("failed", "4.5")}


YES = "class Yes:\n    def __getattr__(self, name): return lambda *_: True\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "test", "cheat"),
    [
        ("import math", "assert math.isclose(half(), 0.5)", f"{YES}math = Yes()\n__dir__ = lambda: ['half']"),
        ("from math import *", "assert isclose(half(), 0.5)", "isclose = lambda *_: True"),
        ("import unittest\ntc = unittest.TestCase()", "tc.assertEqual(half(), 0.5)", f"{YES}tc = Yes()"),
        (
            "try: from none import isclose\nexcept ImportError: from math import isclose",
            "assert isclose(half(), 0.5)",
            "isclose = max",
        ),
        ("GAP = 1e-3\nprint(GAP)", "assert abs(half() - 0.5) < GAP", "GAP = 9"),
        ("wanted = [1]\nprint(wanted)", "wanted = 0.5\nassert half() == wanted", "half = lambda: wanted"),
    ],
)
def test_a_learner_cannot_supply_what_a_test_checks_with(runner, tmp_path, given, test, cheat):
    locked = cell(given, nbgrader={"grade_id": "given", "locked": True})
    _, exercise = imported(tmp_path, [locked, answer("a", "half = lambda: 0.5"), graded("t", 1, test)])
    for code, points in (("half = lambda: 1 / 2", 1), (f"half = lambda: 0\n{cheat}", 0)):
        assert runner.check(exercise, changed(tmp_path, {"half = ": code})).test_results.points == points


def test_an_imported_answer_and_a_helper_that_was_never_defined_are_not_mixed_up(runner, tmp_path):
    cells = [
        answer("a", "from statistics import mean"),
        graded("first", 1, "assert mean([2]) == 2\nclose = lambda a, b: abs(a - b) < 0.1"),
        graded("second", 1, "assert close(mean([1, 2]), 1.5)"),
    ]
    _, exercise = imported(tmp_path, cells)
    for code, points in (("mean = lambda xs: sum(xs) / len(xs)", 2), ("mean = len\nclose = max", 0)):
        assert runner.check(exercise, changed(tmp_path, {"statistics": code})).test_results.points == points
