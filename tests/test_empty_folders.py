"""`--include` keeps a folder that has no file in it."""

import os

import pytest

from sandtutor import UsageError
from sandtutor.submission import MAX_FILES, submit
from tests.support.exercises import with_tests, write


def test_the_empty_folders_of_an_include_are_listed(tmp_path):
    write(tmp_path, {"a.py": "", "data/in.txt": "", "data/kept/.gitkeep": ""})
    for name in ("out", "data/x/y", "data/.git", "unnamed"):
        os.makedirs(tmp_path / name)
    submission = submit(tmp_path / "a.py", [tmp_path / "out", tmp_path / "data"])
    assert sorted(submission.empty_folders) == ["data/kept", "data/x/y", "out"]
    assert submission.beside({"data/x": b"", "data/kept": b""}).empty_folders == ("out",)


@pytest.mark.parametrize(
    ("include", "folders", "message"),
    [
        (".cache", [".cache"], "starts with a dot"),
        ("other/a.py", ["other/a.py"], "as a folder, but that is a file"),
        ("many", [f"many/{number}" for number in range(MAX_FILES)], "at most"),
    ],
)
def test_a_folder_that_cannot_enter_is_refused(tmp_path, include, folders, message):
    write(tmp_path, {"mine/a.py": ""})
    for name in folders:
        os.makedirs(tmp_path / name)
    with pytest.raises(UsageError, match=message):
        submit(tmp_path / "mine/a.py", [tmp_path / include])


def test_each_test_of_a_check_finds_the_folder_empty(runner, tmp_path):
    tests = "from answer import f\ndef test_folder(): assert f(0) == []"
    exercise = with_tests(tests, case=[{"call": f"f({number})", "returns": "[]"} for number in (1, 2)])
    code = "import os\ndef f(_):\n    found = os.listdir('out')\n    open('out/a', 'w').close()\n    return found"
    write(tmp_path, {"a.py": code})
    (tmp_path / "out").mkdir()
    submission = submit(tmp_path / "a.py", [tmp_path / "out"], exercise.files)
    assert runner.judge(exercise, submission).outcome.result.test_results.passed == 3


@pytest.mark.slow
def test_the_feedback_names_the_folder_to_include_and_that_works(cli, tmp_path):
    write(tmp_path, {"a.py": "open('out/a.txt', 'w').write('a')"})
    (tmp_path / "out").mkdir()
    assert "`--include out`" in " ".join(cli("run", "a.py").stderr.split())
    assert cli("run", "a.py", "--include", "out").returncode == 0
