"""The file and the arguments of a run from the page."""

import pytest

from sandtutor import Exercise, UsageError
from sandtutor.progress import File
from sandtutor.server.messages import RunMessage
from sandtutor.server.run_command import MAX_ARGUMENTS_CHARACTERS, job_for, split_arguments
from tests.support.exercises import write


def message(files, **more):
    return RunMessage("any", [File(*one) for one in files.items()], **more)


def test_arguments_are_split_as_in_a_shell_and_nothing_is_expanded():
    assert split_arguments("  ") == []
    typed = r"""a.csv --to="b c" 'it"s' d\ e "" é #1 * $HOME > x"""
    assert split_arguments(typed) == [
        "a.csv",
        "--to=b c",
        'it"s',
        "d e",
        "",
        "é",
        "#1",
        "*",
        "$HOME",
        ">",
        "x",
    ]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ('"a" it\'s', "a `'` is opened and never closed"),
        ("'a' \"b c", 'a `"` is opened and never closed'),
        ("folder\\", "end with a backslash"),
        ("x" * (MAX_ARGUMENTS_CHARACTERS + 1), "10,000 characters at most"),
    ],
    ids=["single", "double", "backslash", "long"],
)
def test_arguments_that_cannot_be_split_are_refused(typed, words):
    with pytest.raises(UsageError, match=words):
        split_arguments(typed)


def test_only_a_python_file_that_is_there_can_be_run():
    files = {"main.py": "", "notes.txt": ""}
    assert job_for(message(files), None).submission.entry == "main.py"
    for entry in ("notes.txt", "gone.py", "../main.py"):
        with pytest.raises(UsageError, match="no Python file called"):
            job_for(message(files, entry=entry), None)


def test_any_file_of_an_exercise_runs_beside_the_others(runner, tmp_path):
    manifest = "format = 1\nfiles = ['a.py']\nprovided = ['demo.py']\n[[case]]\nstdout = 'x'\n"
    demo = "import a, sys\nprint(a.word, sys.argv)"
    write(tmp_path, {"exercise.toml": manifest, "README.md": "# A", "demo.py": demo, "solution/a.py": ""})
    exercise = Exercise.load(tmp_path)
    files = {"a.py": "word = 'mine'", "more/b.py": "print(__name__)", "demo.py": "print('replaced')"}

    def output(**choice):
        return runner.execute(job_for(message(files, **choice), exercise)).result.stdout

    assert output(entry="demo.py", arguments="'x y'") == "mine ['demo.py', 'x y']\n"
    assert output(entry="more/b.py") == "__main__\n"
    with pytest.raises(UsageError, match="no Python file called"):
        output(entry="solution/a.py")
