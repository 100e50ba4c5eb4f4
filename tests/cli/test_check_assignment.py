"""`check` and `exercise` on an assignment. A learner, Gradescope and `grade` must get the same scores."""

import json
import math
import shutil

import pytest
from click.testing import CliRunner

from sandtutor import Exercise, ExerciseError, UsageError
from sandtutor.authoring import handout, verify_assignment
from sandtutor.classroom import gradescope, own_files
from sandtutor.classroom.checking import PartChecker, total
from sandtutor.cli.exercise import exercise as exercise_command
from sandtutor.exercises import assignment, course
from sandtutor.exercises.task import formulas
from tests.support.exercises import EVEN, EXAMPLES, unjudgeable, write
from tests.support.grading import grade, notebook, rows_in, zipped
from tests.support.model_servers import serving

HOMEWORK = EXAMPLES.parent / "homework"
DOUBLE, TRIPLE = "def double(n):\n    return 2 * n\n", "def triple(n):\n    return 3 * n\n"


def part(name, file=None, starter="", more=""):
    """The files of the exercise `double` or `triple`, which has two visible cases and a hidden one."""
    file, factor = file or f"{name}.py", {"double": 2, "triple": 3}[name]
    cases = "".join(
        f'[[case]]\ncall = "{name}({n})"\nreturns = "{factor * n}"\nhidden = {str(n > 2).lower()}\n'
        for n in (1, 2, 4321)
    )
    answer = DOUBLE if name == "double" else TRIPLE
    files = {
        "exercise.toml": f'format = 1\nfiles = ["{file}"]\n{more}\n{cases}',
        "README.md": f"Write {name}.",
        file: starter or f"def {name}(n):\n    pass\n",
        f"solution/{file}": answer,
        "alternatives/other.py": answer + "# Another.\n",
    }
    return {f"{name}/{path}": content for path, content in files.items()}


def homework(folder, files=None, more=""):
    """Write and load an assignment: `triple` for 5 points, then `double` for what its tests are worth."""
    manifest = 'format = 1\ntitle = "Week 1"\n[[part]]\nexercise = "triple"\npoints = 5\n[[part]]\nexercise = "double"\n'
    write(folder, part("double") | part("triple") | (files or {}) | {"assignment.toml": manifest + more})
    return assignment.load(folder)


def sharing(folder):
    starter = "def double(n):\n    pass\n\ndef triple(n):\n    pass\n"
    return homework(folder, part("double", "week.py", starter) | part("triple", "week.py", starter))


def sources(work, path, *include):
    """The text of each part's entry point, or the reason that it has none."""
    return {
        name: str(one) if isinstance(one, Exception) else one.submission.sources[one.submission.entry]
        for name, one in own_files.select(work, path, include).items()
    }


def checked(runner, work, path):
    selected = own_files.select(work, path)
    return [PartChecker(runner, "file").check(one, selected.get(one.name)) for one in work.parts]


def results_of(parts, folder):
    gradescope.write_parts(folder / "results.json", parts, 1)
    return json.loads((folder / "results.json").read_text())


def test_a_folder_a_zip_and_one_file(tmp_path):
    work, both = homework(tmp_path / "hw"), {"Double (1).py": DOUBLE, "src/triple.py": TRIPLE}
    write(tmp_path, {"mine.zip": zipped(both), "bad.zip": zipped(both)[:50]})
    mine, right = write(tmp_path / "mine", both), {"double": DOUBLE, "triple": TRIPLE}
    assert sources(work, mine) == sources(work, tmp_path / "mine.zip") == right
    assert sources(work, mine / "src/triple.py") == {"double": "There is no double.py.", "triple": TRIPLE}
    assert sources(work, mine / "src/triple.py", mine / "Double (1).py") == right
    assert set(sources(work, tmp_path / "bad.zip").values()) == {"bad.zip is a damaged or incomplete zip."}
    with pytest.raises(UsageError, match="gone: there is no such file"):
        sources(work, tmp_path / "gone")


def test_included_data_goes_to_each_part_and_a_module_to_the_one_that_imports_it(tmp_path):
    files = {"double.py": f"import rules\n{DOUBLE}", "triple.py": TRIPLE, "rules.py": "", "n.txt": "5"}
    mine = write(tmp_path / "mine", files)
    selected = own_files.select(homework(tmp_path / "hw"), mine, [mine / "n.txt", mine / "rules.py"])
    assert {name: sorted(one.submission.files()) for name, one in selected.items()} == {
        "double": ["double.py", "n.txt", "rules.py"],
        "triple": ["n.txt", "triple.py"],
    }


def test_the_teachers_answers_are_never_taken_for_the_learners(tmp_path, monkeypatch):
    work = homework(
        tmp_path / "hw", {"triple/Model solution/triple.py": TRIPLE, "double/double.py": "x = 1\n"}
    )
    own = {"triple": "def triple(n):\n    pass\n", "double": "x = 1\n"}
    copy = shutil.copytree(work.folder, tmp_path / "copy")
    assert sources(work, work.folder) == sources(work, copy) == own
    assert sources(work, tmp_path.joinpath(shutil.make_archive(tmp_path / "all", "zip", copy))) == own
    for here in (tmp_path, work.folder, work.folder / "triple/solution"):
        monkeypatch.chdir(here)
        assert sources(work, None) == own
    monkeypatch.chdir(write(tmp_path, {"double.py": DOUBLE, "Downloads/double.py": "old = 1"}))
    assert sources(work, None) == {"double": DOUBLE, "triple": "There is no triple.py."}


@pytest.mark.slow
def test_check_gradescope_and_grade_agree_on_the_example_class(runner, local, tmp_path):
    work = assignment.load(HOMEWORK / "assignment")
    for number in (2, 4, 5, 6, 7):
        for path in HOMEWORK.glob(f"submissions/learner{number}_*"):
            write(tmp_path / f"in/{number}", {path.name.split("_", 3)[3]: path.read_bytes()})
    grade(tmp_path, local, exercise=work.folder)
    found = {}
    for row in rows_in(tmp_path / "out"):
        parts = checked(runner, work, tmp_path / "in" / row["id"])
        scores = found[row["id"]] = [one.graded.row.told for one in parts]
        assert scores == [float(row[one.name]) if row[one.name] else None for one in work.parts]
        results = results_of(parts, tmp_path)
        assert total(parts) == (None, results["score"], 20)
        assert math.fsum(test["score"] for test in results["tests"]) == pytest.approx(results["score"])
        assert math.fsum(test["max_score"] for test in results["tests"]) == pytest.approx(18)
        assert "by hand: Style (out of 2)" in results["output"]
        assert results["output"].startswith("THIS SCORE IS NOT FINAL") == ("extra_data" in results) == (None in scores[:3])  # fmt: skip
    assert found == {
        "2": [5, 5, 4.8, None],
        "4": [5, 5, 0, None],
        "5": [0, 5, 8, None],
        "6": [None, 5, 8, None],
        "7": [5, None, 8, None],
    }


@pytest.mark.slow
def test_gradescope_shows_nothing_of_hidden_tests_at_once(runner, tmp_path):
    work, slip = homework(tmp_path / "hw"), TRIPLE.replace("3 * n", "3 * n % 100")
    right, wrong = (
        results_of(checked(runner, work, write(tmp_path / "mine", {"triple.py": code})), tmp_path)
        for code in (TRIPLE, slip)
    )
    assert (right["score"], wrong["score"]) == (5, 3.33)
    assert [(one["name"], one["score"], one["max_score"], one["visibility"]) for one in wrong["tests"]] == [
        ("triple: triple(1)", 1.6667, 1.6667, "visible"),
        ("triple: triple(2)", 1.6666, 1.6666, "visible"),
        ("triple: hidden 1", 0, 1.6667, "after_published"),
        ("double: not handed in", 0, 3, "visible"),
    ]
    for results in (right, wrong):
        assert "4321" not in json.dumps(results)
        results.update(score=None, tests=[one for one in results["tests"] if one["visibility"] == "visible"])
    assert right == wrong


@pytest.mark.slow
def test_an_unjudged_test_leaves_the_total_open(runner, tmp_path):
    entry = Exercise.load(unjudgeable(tmp_path / "hw/even")).files[0]
    work = homework(tmp_path / "hw", more='[[part]]\nexercise = "even"\npoints = 4')
    parts = checked(runner, work, write(tmp_path / "mine", {"triple.py": TRIPLE, entry: EVEN}))
    assert total(parts) == (None, 5, 12)
    results = results_of(parts, tmp_path)
    assert (results["score"], results["extra_data"]) == (6.33, {"needs_review": True, "parts": ["even"]})
    assert results["output"].startswith("THIS SCORE IS NOT FINAL")


@pytest.mark.slow
def test_parts_share_a_file_or_a_notebook(runner, local, tmp_path):
    work = sharing(tmp_path / "hw")
    files = {"ada/Week (1).ipynb": notebook(DOUBLE, "1 / 0", TRIPLE), "bob/mine.py": DOUBLE}
    grade(tmp_path, local, files, exercise=work.folder)
    graded = [row["score"] for row in rows_in(tmp_path / "out")]
    told = [total(checked(runner, work, tmp_path / "in" / name)).points for name in files]
    assert (graded, told) == (["8", "3"], [8, 3])


@pytest.mark.slow
def test_the_command(cli, tmp_path):
    homework(tmp_path / "hw", more='[[part]]\nname = "Style"\npoints = 2')
    write(tmp_path, {"double.py": DOUBLE.replace("2 * n", "2 + n"), "triple.py": TRIPLE})
    with serving() as model:
        ran = cli("check", "hw", "--hints", 1, "--trace", *model.flags, "--ask", "Why is that?")
    said, _, talk = " ".join(ran.stdout.replace("─", "").split()).partition(" About double ")
    assert ("You: Why is that?" in talk, "2 + n" in model.said(), "triple" in model.received) == (
        True,
        True,
        False,
    )
    assert said.startswith("Week 1 Part 1: triple ✓ All 3 tests passed.")
    assert (ran.returncode, "Hint 1" in said, "The steps of triple(1)" in said) == (1, True, True)
    assert said.endswith("✗ double 1 of 3 ? Style ? of 2, marked by your teacher ? 6 of 10 points so far, without Style.")  # fmt: skip

    write(tmp_path, {"double.py": DOUBLE})
    ran = cli("check", "hw/assignment.toml", "--json", "--gradescope", "results.json")
    found = json.loads(ran.stdout)
    parts = found.pop("parts")
    assert (ran.returncode, found) == (0, {"title": "Week 1", "points": None, "points_so_far": 8, "max_points": 10})  # fmt: skip
    assert [(one["name"], one["status"], one["points"]) for one in parts] == [
        ("triple", "passed", 5),
        ("double", "passed", 3),
        ("Style", "by_hand", None),
    ]
    assert parts[0]["result"]["feedback"]["headline"] == "All 3 tests passed."
    assert json.loads((tmp_path / "results.json").read_text())["score"] == 8


@pytest.mark.slow
def test_a_broken_exercise_costs_only_its_part_and_is_no_zero(cli, tmp_path):
    homework(tmp_path / "hw", part("triple", more='requires = ["not_installed_here"]'))
    write(tmp_path, {"double.py": DOUBLE, "triple.py": TRIPLE})
    ran = cli("check", "hw", "--gradescope", "results.json")
    assert (ran.returncode, (tmp_path / "results.json").exists()) == (2, False)
    assert "needs not_installed_here" in ran.stdout
    assert "3 of 8 points so far, without triple." in ran.stdout


@pytest.mark.slow
def test_verify_adds_up_the_parts(cli, tmp_path):
    sharing(tmp_path / "hw")
    write(tmp_path / "hw", {"double/README.md": r"Find $\frac{n}{2$."})
    ran = cli("exercise", "verify", "hw")
    said = " ".join(ran.stdout.split())
    assert (ran.returncode, said.count("!"), "its { and } do not pair up" in said) == (0, 1, True)
    assert said.endswith("Week 1: every exercise works. It is worth 8 in all: triple 5, double 3.")
    (tmp_path / "hw/double/solution/week.py").unlink()
    ran = cli("exercise", "verify", "hw", "--json")
    found = json.loads(ran.stdout)
    assert (ran.returncode, found["ok"], found["points"]) == (1, False, None)
    assert [(one["points"], one["verification"]["ok"]) for one in found["parts"]] == [
        (5, True),
        (None, False),
    ]


def test_a_formula_whose_brackets_do_not_pair_up():
    assert [
        formulas.unpaired(tex) for tex in ("x^{2", r"\left(x)", r"\left\{x\right. \rightarrow {y} % {")
    ] == [
        "{ and }",
        r"\left and \right",
        None,
    ]


PROVIDING = part("triple", more='provided = ["double.py"]') | {"triple/double.py": DOUBLE}


def test_warnings_of_files_that_could_be_mixed_up(tmp_path):
    for number, (files, expected) in enumerate(
        [
            ({}, None),
            (part("double", "a.py", "# a") | part("triple", "a.py", "# a"), None),
            (part("double", "a.py") | part("triple", "a.py"), "with different starters"),
            (part("double", "q_1.py") | part("triple", "q1.py"), "too alike"),
            (part("double", "q.py") | part("triple", "q-1.py"), "a second copy of double's q.py"),
            (PROVIDING, "triple provides a file with the name of double's double.py"),
            (part("double", "a.py", "# a", 'forbid = ["sum"]') | part("triple", "a.py", "# a"), "what double forbids (sum)"),
            ({"spare/exercise.toml": ""}, "not graded: spare"),
        ]
    ):  # fmt: skip
        warnings = verify_assignment.warnings(homework(tmp_path / str(number), files))
        assert [expected in one for one in warnings] == [True] * bool(expected)


def test_start_gives_one_folder_without_secrets(tmp_path):
    work = homework(tmp_path / "hw", more='[[part]]\nname = "Style"\npoints = 1')
    assert (
        CliRunner().invoke(exercise_command, ["start", f"{tmp_path}/hw", f"{tmp_path}/mine"]).exit_code == 0
    )
    assert {path.name: path.read_text() for path in (tmp_path / "mine").iterdir()} == {
        "README.md": "# Week 1\n\n1. [triple](triple.md) (5 points): write `triple.py`.\n"
        "2. [double](double.md): write `double.py`.\n3. Style (1 point): marked by your teacher.\n",
        "triple.md": "Write triple.",
        "double.md": "Write double.",
        "triple.py": "def triple(n):\n    pass\n",
        "double.py": "def double(n):\n    pass\n",
    }
    assert sources(work, tmp_path / "mine") == sources(work, work.folder)
    files, _ = handout.of_assignment(sharing(tmp_path / "shared"), {"double": {}, "triple": {}})
    assert sorted(files) == ["README.md", "double.md", "triple.md", "week.py"]


def test_parts_whose_files_clash_get_folders_in_which_check_finds_them(tmp_path):
    for number, clashing in enumerate([part("double", "a.py") | part("triple", "a.py"), PROVIDING]):
        work = homework(tmp_path / f"hw{number}", clashing)
        files, _ = handout.of_assignment(work, {"double": {}, "triple": {}})
        assert {name.partition("/")[0] for name in files} == {"README.md", "double", "triple"}
        starters = {name: f"def {name}(n):\n    pass\n" for name in ("double", "triple")}
        assert (
            sources(work, write(tmp_path / f"mine{number}", files)) == sources(work, work.folder) == starters
        )


def test_a_course_takes_an_assignments_title_and_order(tmp_path):
    homework(tmp_path / "hw", {"spare/exercise.toml": ""})

    def outline(top):
        found = course.load(top)
        return found.title, [(unit.title, [one.name for one in unit.exercises]) for unit in found.units]

    assert outline(tmp_path / "hw") == ("Week 1", [("Parts", ["triple", "double"])])
    assert outline(tmp_path)[1] == [("Week 1", ["triple", "double"])]
    with pytest.raises(ExerciseError, match="is an assignment, and one exercise is needed"):
        Exercise.load(tmp_path / "hw")
