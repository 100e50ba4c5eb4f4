"""The exercise format, its errors, and the commands that teachers and learners use on it."""

import codecs
import json
import os
import shutil

import pytest

from sandtutor import Exercise, ExerciseError
from sandtutor.authoring.verify import verify
from sandtutor.exercises.cases import CASE_KEYS
from tests.support.exercises import EXAMPLES, counts, with_cases, with_tests, write
from tests.support.paths import ROOT

HEAD = 'format = 1\ntitle = "Café"\nfiles = ["answer.py"]\n'
CASE = '[[case]]\ncall = "f()"\nreturns = "1"\n'
SOLUTION = {"solution/answer.py": "def f(): return 1\n", "README.md": "Write f."}


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        (HEAD + CASE * 2 + CASE + 'stdout = "1"', r"case 3: has both `returns` and `stdout`\. Keep one, or split"),
        (HEAD + '[[case]]\ncall = "f()"\nreturn = "1"', "case 1: there is no key called `return` here. Did you mean `returns`"),
        (HEAD + '[[case]]\ncall = "f()"\nreturns = 1', "case 1: `returns` must be text in quotes, not a number"),
        (HEAD + '[[case]]\ncall = "f()"\nreturns = "hello"', "returns = \"'hello'\""),
        (HEAD + '[[case]]\ncall = "f()"\nreturns = "open(\'x\', \'w\')"', "is not a Python literal"),
        (HEAD + f'[[case]]\ncall = "f()"\nreturns = "{"[" * 60}{"]" * 60}"', "nested over 50 deep"),
        (HEAD + f'[[case]]\ncall = "{"-" * 50_000}1"\nreturns = "1"', "`call` is not valid Python"),
        (HEAD + f'[[case]]\ncall = "f()"\nreturns = "{"9" * 400}+1j"', "is not a Python literal"),
        (HEAD + '[[case]]\ncall = "x = f()"\nreturns = "1"', "put statements in `setup`"),
        (HEAD + '[[case]]\ncall = "f()"', "does not say what to expect"),
        (HEAD + '[[case]]\nreturns = "1"', "has `returns` and no `call`"),
        (HEAD + '[[case]]\ncontains = "4"', "`contains` must be a list"),
        (HEAD + '[[case]]\nstdout = ""\nargs = [3]', "not a list that holds a number"),
        (HEAD + '[[case]]\nmatches = "("', "not a regular expression"),
        (HEAD + '[[case]]\nstdout = ""\ninputs = { a.txt = "x" }', "needs quotes of its own"),
        (HEAD + '[[case]]\nstdout = ""\ninputs = { "../a" = "x" }', "must be a path inside the exercise"),
        (HEAD + '[[case]]\nstdout = ""\ninputs = { "answer.py" = "x" }', "would take the place of answer.py"),
        (HEAD + CASE + "points = -1", "`points` must lie between"),
        (HEAD + CASE + "points = nan", "`points` must lie between"),
        (HEAD + CASE + 'hidden = "yes"', "must be true or false"),
        (HEAD + CASE + "hidden = True", "line 7.*TOML spells it true"),
        (HEAD + CASE + 'forbid = ["sorted"]', r"Move it above the first \[\[case\]\]"),
        (HEAD + '[case]\ncall = "f()"', "two pairs of brackets"),
        (HEAD + "[[case]]\ncall = \u201cf()\u201d", "curly quotes"),
        (f"```toml\n{HEAD}{CASE}```", "Backticks"),
        (HEAD.replace("= 1", "=\xa01") + CASE, "no-break space"),
        (HEAD + 'provided = ["gone.txt"]\n' + CASE, "there is no such file"),
        (HEAD + 'provided = ["/etc/hostname"]\n' + CASE, "must be a path inside"),
        (HEAD + 'provided = ["solution/answer.py"]\n' + CASE, "learners must not get"),
        (HEAD + 'provided = ["exercise.toml"]\n' + CASE, "learners must not get"),
        (HEAD + 'prelude = "../given.py"\n' + CASE, "must be a path inside"),
        (HEAD + 'requires = ["x; rm"]\n' + CASE, "not a plain name"),
        (HEAD + "[limits]\ncpu = 1\n" + CASE, r"\[limits\]: there is no key called `cpu`"),
        (HEAD, "there are no tests"),
        (HEAD.replace("format = 1", "format = 2") + "novel = 1\n", "reads format 1, not 2. Upgrade"),
        (HEAD.replace("format = 1", "") + CASE, "`format` is missing"),
        ("format = 1\n" + CASE, "`files` is missing"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[-30:],
)  # fmt: skip
def test_a_mistake_names_the_file_the_case_and_the_fix(tmp_path, manifest, message):
    write(tmp_path, {"exercise.toml": manifest, **SOLUTION})
    with pytest.raises(ExerciseError, match=message) as caught:
        Exercise.load(tmp_path)
    assert str(caught.value).startswith(str(tmp_path / "exercise.toml"))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
    ],
)
def test_an_exercise_is_the_same_however_it_was_saved(runner, tmp_path, save):
    files = {
        "exercise.toml": HEAD + 'provided = ["word.txt"]\n[[case]]\nexact = true\nstdout = """\né\n"""\n',
        "README.md": "Say é.\n",
        "word.txt": "é\n",
        "test_answer.py": "import answer\ndef test_it():\n    assert answer.word == 'é\\n'\n",
    }
    exercise = Exercise.load(write(tmp_path, {name: save(text) for name, text in files.items()}))
    assert (exercise.title, exercise.task) == ("Café", "Say é.\n")
    assert counts(
        runner.check(exercise, "print(word := open('word.txt', encoding='utf-8-sig').read(), end='')")
    ) == (
        "passed",
        2,
        0,
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", ["exercise.toml", "README.md", "test_a.py", "solution/answer.py", "my.txt"])
def test_a_file_that_cannot_be_decoded_is_named_with_the_fix(tmp_path, name, encoding):
    files = {"exercise.toml": HEAD.replace('"answer.py"', '"answer.py", "my.txt"') + CASE}
    write(tmp_path, files | {name: files.get(name, "word = 'é'\n").encode(encoding)})
    with pytest.raises(ExerciseError, match=f"{name} is not .*Save.* UTF-8"):
        Exercise.load(tmp_path)


def test_data_files_arrive_byte_for_byte(runner):
    files = {
        "a.csv": "é;ü\r\n".encode("latin-1"),
        "b.txt": "表示\r".encode("shift_jis"),
        "c.json": "[]".encode("utf-16"),
        "d.md": codecs.BOM_UTF8,
    }
    exercise = with_cases(
        *({"call": f"read({name!r})", "returns": repr(data)} for name, data in files.items()),
        provided=[*files],
        contents=files
        | {"test_a.py": f"def test_it(): assert open('a.csv', 'rb').read() == {files['a.csv']}"},
    )
    assert counts(runner.check(exercise, "def read(name): return open(name, 'rb').read()")) == (
        "passed",
        5,
        0,
    )


@pytest.mark.parametrize("exact", [False, True])
def test_how_a_provided_file_was_saved_does_not_fail_what_is_made_of_it(runner, exact):
    code = "open('copy.txt', 'wb').write(open('log.txt', 'rb').read())\nprint(2, file=open('log.txt', 'a'))"
    case = {"outputs": {"log.txt": "1\n2\n", "copy.txt": "1\n"}, "exact": exact}
    exercise = with_cases(case, provided=["log.txt"], contents={"log.txt": codecs.BOM_UTF8 + b"1\r\n"})
    assert runner.check(exercise, code).status == "passed"
    assert runner.check(exercise, code.replace("print(2", "print(3")).status == "failed"
    with pytest.raises(ExerciseError, match=r"case 1: `outputs` compares text, and log\.txt is not"):
        with_cases(case, provided=["log.txt"], contents={"log.txt": b"\xe9"})


def test_a_program_s_own_line_endings_count_when_exact(runner):
    exercise = with_cases({"outputs": {"a.txt": "1\n"}, "exact": True})
    assert runner.check(exercise, "open('a.txt', 'wb').write(b'1\\r\\n')").status == "failed"


def test_a_byte_order_mark_that_is_printed_does_not_count(runner):
    exercise = with_cases({"stdout": "1"}, provided=["a.txt"], contents={"a.txt": codecs.BOM_UTF8 + b"1"})
    assert runner.check(exercise, "print(open('a.txt').read())").status == "passed"


@pytest.mark.parametrize("name", ["data.txt", "README.md", "hidden", "solution/answer.py", "exercise.toml"])
def test_a_link_cannot_leave_the_folder(tmp_path, name):
    folder = write(
        tmp_path / "exercise", {"exercise.toml": HEAD + CASE, "inside": HEAD + CASE, "solution/a": ""}
    )
    (tmp_path / "outside").write_text(HEAD + CASE)
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(folder / "inside")
    assert Exercise.load(folder).title == "Café"
    (folder / name).unlink()
    (folder / name).symlink_to(tmp_path / "outside")
    with pytest.raises(ExerciseError, match="leads outside"):
        Exercise.load(folder)


def test_a_loop_of_links_does_not_hide_the_way_out(tmp_path):
    folder = write(tmp_path / "exercise", {"exercise.toml": HEAD + CASE})
    (tmp_path / "outside").write_text("private")
    for name, target in ((".loop", ".loop"), (".up", ".."), ("data.txt", ".loop/../.up/outside")):
        (folder / name).symlink_to(target)
    with pytest.raises(ExerciseError, match=r"symbolic links|leads outside"):
        Exercise.load(folder)


def test_a_link_cannot_hand_over_the_solution(tmp_path):
    write(tmp_path, {"exercise.toml": HEAD + 'provided = ["notes.txt"]\n' + CASE, **SOLUTION})
    (tmp_path / "notes.txt").symlink_to("solution/answer.py")
    with pytest.raises(ExerciseError, match="learners must not get"):
        Exercise.load(tmp_path)


@pytest.mark.needs("linux")
def test_a_pipe_or_a_huge_file_is_refused_at_once(tmp_path):
    write(tmp_path, {"exercise.toml": HEAD + CASE, "huge": ""})
    os.truncate(tmp_path / "huge", 1 << 33)
    with pytest.raises(ExerciseError, match="64 MB at most"):
        Exercise.load(tmp_path)
    (tmp_path / "huge").unlink()
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ExerciseError, match="not an ordinary file"):
        Exercise.load(tmp_path)


def test_an_exercise_that_cells_could_read_is_refused(tmp_path, monkeypatch):
    folder = write(tmp_path / "site-packages" / "exercise", {"exercise.toml": HEAD + CASE})
    assert Exercise.load(folder).name == "exercise"
    monkeypatch.syspath_prepend(folder.parent)
    with pytest.raises(ExerciseError, match="programs can read"):
        Exercise.load(folder)


EXERCISM = {
    ".meta/config.json": json.dumps(
        {"files": {"solution": ["two.py"], "test": ["two_test.py"], "example": [".meta/example.py"], "editor": ["units.py", "two_test_data.py"]}}
    ),
    ".meta/example.py": "from units import ONE\ndef two(): return ONE + ONE",
    ".docs/instructions.md": "# Instructions\n",
    "two.py": "def two(): pass",
    "units.py": "ONE = 1",
    "two_test_data.py": "WANTED = 2",
    "two_test.py": "from two import two\nfrom two_test_data import WANTED\ndef test_it(): assert two() == WANTED",
}  # fmt: skip


@pytest.mark.slow
def test_an_exercism_folder_loads_as_it_is(runner, tmp_path):
    exercise = Exercise.load(write(tmp_path / "add-up", EXERCISM))
    assert (exercise.title, exercise.task, exercise.starter) == (
        "Add up",
        "# Instructions\n",
        {"two.py": "def two(): pass"},
    )
    assert verify(runner, exercise).ok
    cheat = runner.check(exercise, "from two_test_data import WANTED\ndef two(): return WANTED")
    assert (cheat.test_results.points, len(cheat.test_results.unjudged)) == (0, 1)


def test_an_exercism_config_cannot_name_a_file_outside(tmp_path):
    config = EXERCISM[".meta/config.json"].replace(".meta/example.py", "../secret.py")
    write(tmp_path, {"secret.py": ""})
    with pytest.raises(ExerciseError, match="leads outside"):
        Exercise.load(write(tmp_path / "add-up", EXERCISM | {".meta/config.json": config}))


def test_an_exercise_shows_nothing_hidden():
    exercise = with_cases({"stdout": "secret", "hidden": True}, name="one", task="Do it.")
    assert (repr(exercise), exercise.task, exercise.files) == ("<Exercise 'one'>", "Do it.", ("answer.py",))
    assert {name for name in dir(exercise) if name[0] != "_"} == {
        "load",
        "from_dict",
        "name",
        "title",
        "task",
        "files",
        "starter",
        "content",  # Internal: for the judge and the tutor, and in no documented output.
    }


@pytest.mark.slow
@pytest.mark.needs("science")
@pytest.mark.parametrize("where", sorted(EXAMPLES.glob("*/")), ids=os.path.basename)
def test_our_own_exercises_verify(runner, where):
    """test_course.py does the same for the built-in ones."""
    found = verify(runner, Exercise.load(where))
    assert (found.problems, found.warnings) == ((), ())
    assert found.hidden > 0


IMPORT = "import answer, os, pytest\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"solution/answer.py": None}, "There is no solution"),
        ({"answer.py": SOLUTION["solution/answer.py"]}, "The starter answer.py passes"),
        ({"solution/answer.py": "def f(): return 2"}, "case 1 fails: f() should give 1, but your code gave 2. Correct"),
        ({"solution/answer.py": "def f(:"}, "solution/answer.py, line 1: it does not load (SyntaxError"),
        ({"solution/answer.py": "import socket"}, "line 1: `socket` is blocked"),
        ({"hidden/test_more.py": IMPORT + "def test_it(): assert answer.f() == 2"}, "hidden/test_more.py::test_it fails"),
        ({"test_answer.py": IMPORT + "@pytest.mark.parametrize('n', [os.urandom(9).hex()])\ndef test_it(n): pass"}, "Two runs of the solution differ"),
    ],
)  # fmt: skip
def test_verify_finds_problems(runner, files, problem):
    found = verify(runner, with_tests(contents=SOLUTION | files, case=[{"call": "f()", "returns": "1"}]))
    assert not found.ok
    assert problem in found.problems[0].message


@pytest.mark.slow
def test_verify_warns_of_a_test_that_agreement_passes(runner):
    tests = "import answer\ndef test_weak(): assert answer.f()\ndef test_strong(): assert answer.f() == 1"
    found = verify(runner, with_tests(tests, contents=SOLUTION))
    assert found.ok
    (warning,) = found.warnings
    assert "passes test_weak." in warning


@pytest.mark.slow
def test_a_new_exercise_works_at_once_and_replaces_nothing(cli, tmp_path):
    assert cli("exercise", "new", "my task").returncode == 0
    verified = cli("exercise", "verify", "my task")
    assert (verified.returncode, verified.stdout) == (
        0,
        "✓ my task: the solution passes 4 tests (2 hidden), twice alike. The starter fails 4.\n",
    )
    (tmp_path / "my task/solution/my_task.py").write_text("double = abs")
    assert cli("exercise", "new", "my task").returncode == 2
    failed = cli("exercise", "verify", "my task", "--json")
    assert (failed.returncode, len(json.loads(failed.stdout)["problems"])) == (1, 3)


@pytest.mark.slow
def test_check_shows_the_tests_and_the_first_failure(cli, tmp_path):
    (tmp_path / "leap.py").write_text("def is_leap(year):\n    return year % 4 == 0 and year % 100 != 0\n")
    ran = cli("check", "leap-year")
    assert ran.returncode == 1
    assert ran.stdout.startswith(
        "✗ 6 of 8 tests passed\n\n  ✓ is_leap(2023)\n  ✓ is_leap(2024)\n  ✓ is_leap(1900)\n  ✗ is_leap(2000)\n"
        "  ✓ 3 hidden tests\n  ✗ 1 hidden test\n\n  is_leap(2000) should give True, but your code gave False.\n"
    )
    data = json.loads(cli("check", "leap-year", "leap.py", "--json").stdout)
    assert (data["status"], data["feedback"]["headline"][:13]) == ("failed", "is_leap(2000)")


@pytest.mark.slow
def test_check_passes_a_solution_and_escapes_what_a_program_prints(cli, tmp_path):
    shutil.copytree(EXAMPLES / "sales-report", tmp_path / "report")
    passed = cli("check", "report", "report/solution")
    assert (passed.returncode, passed.stdout.split("\n")[0]) == (0, "✓ All 4 tests passed.")
    (tmp_path / "mine.py").write_text("print('\\x1b]0;title\\x07' * 9, end='\\n\\x1b[2J')")
    shown = cli("check", "report", "mine.py").stdout
    assert "\x1b" not in shown
    assert "\\x1b]0;title" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["leap-yaer"], "Did you mean leap-year?"),
        (["leap-year"], "There is no leap.py here"),
        (["mine.py", "leap-year"], "Name the exercise first"),
        (["leap-year", "gone.py"], "no such file"),
    ],
)
def test_check_explains_bad_usage(cli, tmp_path, arguments, message):
    (tmp_path / "mine.py").write_text("")
    ran = cli("check", *arguments)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert message in ran.stderr


def test_every_key_of_a_case_is_documented():
    page = (ROOT / "docs/exercises.md").read_text(encoding="utf-8")
    assert [key for key in CASE_KEYS if f"`{key}`" not in page and f"`{key} = " not in page] == []
