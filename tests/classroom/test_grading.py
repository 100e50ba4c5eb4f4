"""`grade` on one machine: its rows, feedback files and report, reruns, and faults."""

import contextlib
import csv
import io
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pexpect
import pytest

from sandtutor import ExerciseError, Policy, SandboxError, UsageError
from sandtutor.classroom.out_folder import OutFolder
from sandtutor.exercises import folder
from sandtutor.service.local import LocalReviewer
from tests.support.exercises import EXAMPLES, write
from tests.support.grading import RIGHT, WRONG, grade, notebook, rows_in, scores_in, zipped
from tests.support.processes import SANDTUTOR, named, spinning, wait_until

CLASS = EXAMPLES.parent / "class"


class RecordingReviewer:
    """Wraps the real reviewer, and records each program.

    `faults` maps a program's last word to the number of times that assessing it should fail.
    """

    def __init__(self, real, **faults):
        self._real, self._faults, self.programs = real, faults, []

    def __getattr__(self, name):
        return getattr(self._real, name)

    def assess(self, request):
        self.programs.append(program := next(iter(request.job.submission.sources.values())))
        if self._faults.get(word := program.split()[-1]):
            self._faults[word] -= 1
            raise SandboxError("The sandbox fell over.")
        return self._real.assess(request)


def regraded(tmp_path, local, files=None, **more):
    grade(tmp_path, recording := RecordingReviewer(local), files, **more)
    return set(recording.programs) & {path.read_text() for path in (tmp_path / "in").iterdir()}


@pytest.fixture
def exercise(tmp_path):
    return shutil.copytree(folder.locate("leap-year"), tmp_path / "leap-year")


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
def test_the_readme_s_class(cli, tmp_path):
    ran = cli(
        "grade", "leap-year", CLASS / "submissions", "--gradebook", CLASS / "gradebook.csv", "--out", "out"
    )
    assert (ran.returncode, ran.stderr) == (0, "")
    assert "Graded 5 of 8 learners" in ran.stdout
    assert "s105: More than one file could be leap.py" in ran.stdout
    assert [
        (row["status"], row["score"], row["max_score"], row["cause"]) for row in rows_in(tmp_path / "out")
    ] == [
        ("passed", "8", "8", ""),
        ("failed", "4", "8", "and_or"),
        ("passed", "8", "8", ""),
        ("failed", "4", "8", "flipped_condition"),
        ("needs_review", "", "8", ""),
        ("blocked", "", "8", "blocked_import"),
        ("failed", "0", "8", "print_for_return"),
        ("missing", "", "8", ""),
    ]
    assert (tmp_path / "out/gradebook.csv").read_text().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Leap years (41)",
        "    Points Possible,,,,,20.00",
        *(
            f"Learner {n},900{n},,s10{n},Python 1,{grade}.00"
            for n, grade in {1: 20, 2: 10, 3: 20, 4: 10, 7: 0}.items()
        ),
    ]


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_a_canvas_zip_with_a_bar_and_a_summary(tmp_path):
    download = {"lovelaceada_101_1_leap.py": RIGHT, "turingalan_LATE_102_2_leap-1.py": WRONG, "../x.py": ""}
    write(tmp_path, {"submissions.zip": zipped(download)})
    words = [*SANDTUTOR, "grade", "leap-year", "submissions.zip", "--out", "out"]
    screen, status = pexpect.run(
        " ".join(words), cwd=tmp_path, withexitstatus=True, encoding="utf-8", timeout=60
    )
    assert status == 0
    for said in ("Grading  [", "2/2", "2 learners from Canvas", "Late: 1", "Skipped: ../x.py has a path"):
        assert said in screen
    assert (tmp_path / "out/grades.csv").read_text().splitlines()[:2] == [
        "student,id,status,score,max_score,late,note,cause,feedback",
        "lovelaceada,101,passed,8,8,false,,,feedback/lovelaceada_101_1_feedback.txt",
    ]
    assert rows_in(tmp_path / "out")[1]["late"] == "true"


def test_every_kind_of_ending_has_a_row_with_its_reason(tmp_path, local):
    files = {
        "crash.py": "1 / 0\n",
        "empty.py": "",
        "loop.py": "def is_leap(year):\n    while year == 2023:\n        pass\n    return True\n",
        "pdf.pdf": "%PDF",
        "socket.py": "import socket\n",
        "syntax.py": "def is_leap(year)\n",
    }
    summary = grade(tmp_path, local, files, policy=Policy(cpu_seconds=0.2))
    assert scores_in(tmp_path / "out") == {
        "crash": ("error", "0"),
        "empty": ("needs_review", ""),
        "loop": ("timeout", "4"),
        "pdf": ("needs_review", ""),
        "socket": ("blocked", ""),
        "syntax": ("error", "0"),
    }
    assert summary.is_complete
    for row in rows_in(tmp_path / "out"):
        assert (bool(row["note"]), row["max_score"]) == (True, "8")
        assert ("no score yet" in (tmp_path / "out" / row["feedback"]).read_text()) == (not row["score"])


def test_only_the_report_shows_hidden_tests_and_classmates(tmp_path, local):
    spy = "def is_leap(year):\n    print('saw', year)\n    assert year != 2200, year\n    return year % 4 == 0\n"
    grade(tmp_path, local, {"eve.py": spy, "classmate.py": RIGHT}, hints=3)
    feedback, grades, report = (
        (tmp_path / "out" / name).read_text() for name in ("feedback/eve.txt", "grades.csv", "report.html")
    )
    assert "is_leap(1900) should give False" in feedback
    assert "FAILED  1 hidden test" in feedback
    for secret in ("saw 2200", "is_leap(2200)", "is_leap(1998)"):
        assert (secret in feedback + grades, secret in report) == (False, True)
    assert "classmate" not in feedback


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_is_a_formula(tmp_path, local, delimiter):
    names = ["=1+1", "+1", "-1", "@SUM(1)", "a;=1+1", "\t=2"]
    files = {f"{name}.py": RIGHT for name in names} | {
        "x/=cmd.py": "%PDF",
        "y.py": "raise Exception(';=1+1')",
    }
    grade(tmp_path, local, files)
    assert {"'=1+1", "'@SUM(1)"} < set(scores_in(tmp_path / "out"))
    rows = list(csv.reader(io.StringIO((tmp_path / "out/grades.csv").read_text()), delimiter=delimiter))
    assert len(rows) == 1 + len(files)
    assert [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_a_name_cannot_choose_a_file_or_drive_the_terminal(cli, tmp_path):
    names = ["Ada", "ada", "CON", "a:b*", "\x1b]0;x\x07", "ö" * 200]
    write(tmp_path, {"in.zip": zipped({f"{name}.pdf": "%PDF" for name in names})})
    ran = cli("grade", "leap-year", "in.zip", "--out", "out")
    files = [path.name for path in (tmp_path / "out/feedback").iterdir()]
    assert len({name.casefold() for name in files}) == len(names)
    assert {"_CON.txt", "a_b_.txt"} < set(files)
    assert "]0;x" in ran.stdout
    assert "\x1b" not in ran.stdout + "".join(files) + (tmp_path / "out/grades.csv").read_text()


@pytest.mark.slow
def test_a_second_run_regrades_only_what_changed(tmp_path, local, exercise):
    def again(files=None, **more):
        return regraded(tmp_path, local, files, exercise=exercise, **more)

    assert again({"ada.py": RIGHT, "alan.py": WRONG, "twin.py": WRONG}) == {RIGHT, WRONG}
    first = {path: path.read_bytes() for path in (tmp_path / "out").rglob("*.*") if path.suffix != ".sqlite"}
    assert again() == again({"ada.py": b"\xef\xbb\xbf" + RIGHT.replace("\n", "\r\n").encode()}) == set()
    assert first == {path: path.read_bytes() for path in first}
    assert again({"ada.py": RIGHT, "twin.py": f"{RIGHT}# mended\n"}) == {f"{RIGHT}# mended\n"}
    assert scores_in(tmp_path / "out")["twin"] == ("passed", "8")

    (tmp_path / "in/twin.py").unlink()
    change(exercise / "exercise.toml", "Leap years", "Another title")
    assert again() == set()
    assert sorted(path.name for path in (tmp_path / "out/feedback").iterdir()) == ["ada.txt", "alan.txt"]
    assert again(hints=1) == {RIGHT, WRONG}  # For the advice and the cause.
    assert again(hints=3) == set()
    assert again(policy=Policy(memory_mb=200)) == {RIGHT, WRONG}
    change(exercise / "exercise.toml", "is_leap(2200)", "is_leap(2201)")
    assert again() == {RIGHT, WRONG}
    assert scores_in(tmp_path / "out")["alan"] == ("failed", "7")


def test_an_exercise_saved_on_windows_is_no_change(tmp_path, local, exercise):
    assert regraded(tmp_path, local, {"alan.py": WRONG}, exercise=exercise) == {WRONG}
    for path in (exercise / "exercise.toml", exercise / "solution/leap.py"):
        path.write_text(
            path.read_text() + "\n\n" * (path.suffix == ".toml"), encoding="utf-8-sig", newline="\r\n"
        )
    assert regraded(tmp_path, local, exercise=exercise) == set()


def test_a_program_that_cannot_be_decoded_is_left_for_review(tmp_path, local):
    russian = f"{RIGHT}word = 'год'\n"
    files = {
        "ada.py": f"# coding: cp1251\n{russian}".encode("cp1251"),
        "alan.py": russian.encode("cp1251"),
        "kurt.py": RIGHT.encode("utf-16"),
        "zed.ipynb": notebook(RIGHT).encode("utf-16"),
    }
    grade(tmp_path, local, files)
    assert list(scores_in(tmp_path / "out").values()) == [("passed", "8"), *[("needs_review", "")] * 3]
    for name in ("alan", "kurt", "zed"):
        assert "UTF-8" in (tmp_path / f"out/feedback/{name}.txt").read_text()


def test_what_the_teacher_edited_is_kept(tmp_path, local):
    grade(tmp_path, local, {"ada.py": RIGHT, "alan.py": WRONG})
    write(tmp_path / "out", {"grades.csv": "my marks", "feedback/alan.txt": "my words", "notes.txt": "mine"})
    (tmp_path / "in/alan.py").unlink()
    assert "edited/grades.csv" in grade(tmp_path, local).warnings[0]
    kept = [
        (tmp_path / "out" / name).read_text()
        for name in ("edited/grades.csv", "edited/alan.txt", "notes.txt")
    ]
    assert (kept, list(scores_in(tmp_path / "out"))) == (["my marks", "my words", "mine"], ["ada"])


def test_a_fault_of_ours_is_retried_and_then_reported_as_ours(tmp_path, local):
    files = {"ada.py": f"{RIGHT}# twice", "alan.py": f"{RIGHT}# always", "kurt.py": WRONG}
    assert not grade(tmp_path, RecordingReviewer(local, twice=2, always=99), files).is_complete
    assert scores_in(tmp_path / "out") == {
        "ada": ("passed", "8"),
        "alan": ("our_fault", ""),
        "kurt": ("failed", "6"),
    }
    assert (
        "the learner is not to blame. Run it again. The sandbox fell over."
        in rows_in(tmp_path / "out")[1]["note"]
    )
    assert "not your fault" in (tmp_path / "out/feedback/alan.txt").read_text()
    assert regraded(tmp_path, local) == {files["alan.py"]}
    assert scores_in(tmp_path / "out")["alan"] == ("passed", "8")


@pytest.mark.slow
def test_a_mistake_in_the_exercise_is_nobody_s_zero(tmp_path, local, exercise):
    write(exercise, {"solution/leap.py": WRONG})
    assert "own solution fails" in grade(tmp_path, local, {"ada.py": RIGHT}, exercise=exercise).warnings[0]
    write(exercise, {"test_leap.py": "def test_it(:\n"})
    with pytest.raises(ExerciseError, match=r"test_leap\.py"):
        grade(tmp_path, local, exercise=exercise)
    assert scores_in(tmp_path / "out") == {"ada": ("passed", "8")}


@pytest.mark.parametrize("forgets", [False, True])
def test_a_failing_solution_leaves_no_sheet_to_upload(tmp_path, local, exercise, forgets):
    more = {"exercise": exercise, "gradebook": CLASS / "gradebook.csv"}
    assert grade(tmp_path, local, {"s101.py": RIGHT}, **more).is_complete
    assert (tmp_path / "out/gradebook.csv").exists()
    if forgets:
        (tmp_path / "out/run.sqlite").unlink()
    write(exercise, {"solution/leap.py": WRONG})
    summary = grade(tmp_path, local, **more)
    assert (summary.is_complete, summary.gradebook, (tmp_path / "out/gradebook.csv").exists()) == (
        False,
        None,
        False,
    )
    assert "There is no gradebook.csv to upload until the solution passes." in summary.warnings


def test_the_export_is_never_the_sheet_that_is_written(tmp_path, local):
    export = (
        write(tmp_path / "out", {"gradebook.csv": (CLASS / "gradebook.csv").read_bytes()}) / "gradebook.csv"
    )
    with pytest.raises(UsageError, match="Keep your export somewhere else"):
        grade(tmp_path, local, {"s101.py": RIGHT}, gradebook=export)


@pytest.mark.slow
def test_a_moodle_run_ends_with_what_the_import_will_not_get(cli, tmp_path):
    sheet = (
        "Identifier,Full name,Status,Grade,Maximum grade,Grade can be changed,Last modified (grade)\n"
        "Participant 1,Ada,Submitted for grading,,10.00,Yes,-\n"
        "Participant 2,Alan,Draft (not submitted),,10.00,Yes,-\n"
        "Participant 3,Kurt,Submitted for grading,,10.00,No,-\n"
    )
    files = {f"in/{who}_assignsubmission_file/leap.py": WRONG for who in ("Ada_1", "Alan_2", "Kurt_3")}
    write(tmp_path, files | {"sheet.csv": sheet})
    ran = cli(
        *[
            "grade",
            "leap-year",
            "in",
            "--gradebook",
            "sheet.csv",
            "--grade-as",
            "complete",
            "--hints",
            "0",
            "--out",
            "out",
        ]
    )
    said = " ".join(ran.stdout.split())
    assert (
        'Alan (2): This was not handed in for grading: Moodle says "Draft (not submitted)". It earns 6 of 8.'
        in said
    )
    assert "Not in the sheet to upload: Kurt. The grade is locked" in said
    assert scores_in(tmp_path / "out") == {
        "Ada": ("failed", "6"),
        "Alan": ("needs_review", ""),
        "Kurt": ("failed", "6"),
    }
    assert (tmp_path / "out/gradebook.csv").read_text().splitlines()[1:] == ["Participant 1,Ada,0.00,-"]
    assert (
        "Your teacher will decide"
        in (tmp_path / "out" / rows_in(tmp_path / "out")[1]["feedback"]).read_text()
    )


@pytest.mark.slow
def test_an_exercise_with_test_files(tmp_path, local):
    exercise = EXAMPLES / "bank-account"
    right = (exercise / "solution/account.py").read_text()
    files = {"ada.py": right, "alan.py": right.replace("+=", "-="), "kurt.py": "class Account(\n"}
    grade(tmp_path, local, files, exercise=exercise)
    rows = rows_in(tmp_path / "out")
    assert [row["status"] for row in rows] == ["passed", "failed", "error"]
    assert {row["max_score"] for row in rows} == {rows[0]["score"]}


@pytest.mark.slow
@pytest.mark.needs("linux")
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_goes_on_where_it_stopped(tmp_path, local, number):
    slow = spinning("spinner")
    write(tmp_path / "in", {"ada.py": RIGHT, "alan.py": WRONG, "kurt.py": slow, "zed.py": f"{RIGHT}# last\n"})
    flags = ["--out", "out", "--checks", "warn", "--cpu-seconds", "30", "--jobs", "1", "--hints", "0"]
    words = [*SANDTUTOR, "grade", "leap-year", "in", *flags]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        (cell, *_) = wait_until(lambda: named("spinner", process.pid))
        process.send_signal(number)
        assert ("Run the same command to go on." in process.stderr.read()) == (number == signal.SIGINT)
    wait_until(lambda: not named("spinner", cell))
    assert not (tmp_path / "out/grades.csv").exists()
    with LocalReviewer(policy := Policy(checks="warn", cpu_seconds=30), "auto") as lenient:
        graded = regraded(tmp_path, lenient, {"kurt.py": f"{WRONG}# quick\n"}, policy=policy)
    assert graded == {f"{WRONG}# quick\n", f"{RIGHT}# last\n"}
    assert [row["score"] for row in rows_in(tmp_path / "out")] == ["8", "6", "6", "8"]


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_more_cores_give_the_same_files_though_a_process_is_killed(tmp_path, local):
    files = {f"{number:02}.py": f"{WRONG if number % 3 else RIGHT}# {number}\n" for number in range(10)}
    grade(tmp_path / "two", local, files, hints=1)

    class Killing(RecordingReviewer):
        def assess(self, request):
            if "# 8" in request.job.submission.sources["leap.py"] and not killed:
                killed.append(wait_until(lambda: many.processes[0].process).pid)
                os.kill(killed[0], signal.SIGKILL)
            return super().assess(request)

    killed = []
    with LocalReviewer(Policy(), "auto", cores=4) as many:
        assert grade(tmp_path / "four", Killing(many), files, hints=1).is_complete
        others = [one.process.pid for one in many.processes if one.process]
    assert killed
    assert others
    assert not [pid for pid in others if Path(f"/proc/{pid}").exists()]
    for name in ("grades.csv", "report.html", "feedback/01.txt"):
        assert (tmp_path / "two/out" / name).read_text() == (tmp_path / "four/out" / name).read_text()


def test_two_runs_cannot_share_a_folder(tmp_path, local):
    with (
        contextlib.closing(OutFolder(tmp_path / "out")),
        pytest.raises(UsageError, match="Another `sandtutor grade`"),
    ):
        grade(tmp_path, local, {"ada.py": RIGHT})


@pytest.mark.slow
def test_the_results_may_lie_among_the_submissions(cli, tmp_path):
    write(tmp_path, {"ada.py": RIGHT, "alan.py": WRONG})
    for out in ("out", "out", "other"):
        assert cli("grade", "leap-year", ".", "--out", out, "--hints", 0).returncode == 0
        assert list(scores_in(tmp_path / out)) == ["ada", "alan"]


@pytest.mark.parametrize(
    ("words", "code", "reason"),
    [
        ("nowhere.zip --out out", 2, "nowhere.zip: there is no such file or folder."),
        ("in --out in", 2, "--out must be a folder of its own"),
        ("in --out in/ada.py", 2, "--out in/ada.py: Not a directory."),
        ("in --out out --column A", 2, "Add --gradebook FILE."),
        ("in --out out --gradebook in/ada.py", 2, "not a sheet of grades from Canvas"),
    ],
)
def test_bad_usage_names_its_cause_and_writes_nothing(cli, tmp_path, words, code, reason):
    write(tmp_path / "in", {"ada.py": RIGHT, "alan.py": RIGHT})
    ran = cli("grade", "leap-year", *words.split())
    assert (ran.returncode, reason in " ".join(ran.stderr.split())) == (code, True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["ada.py", "alan.py", "in"]


def test_feedback_sends_nobody_to_a_flag(tmp_path, local):
    grade(tmp_path, local, {"ada.py": "import helper\n", "alan.py": "open('years.txt')\n"})
    for name in ("ada", "alan"):
        words = " ".join((tmp_path / f"out/feedback/{name}.txt").read_text().split())
        assert ("--include" in words, "ask your teacher" in words) == (False, True)


@pytest.mark.slow
def test_a_learner_s_folder_is_not_written_to(cli, tmp_path):
    write(tmp_path / "in", {"ada/leap.py": RIGHT, "alan/leap.py": RIGHT})
    assert "is among the submissions" in cli("grade", "leap-year", "in", "--out", "in/ada").stderr
    for _ in range(2):
        assert "Graded 2 of 2" in cli("grade", "leap-year", "in", "--out", "in/graded").stdout


@pytest.mark.parametrize(("unless", "alan"), [("leap.more", (1, 2)), ("leap.more == 1", (None, 2))])
def test_a_skip_lowers_no_maximum(tmp_path, local, unless, alan):
    """With no solution, the second condition also holds for the module that lists the tests."""
    tests = f"import leap, pytest\ndef test_a(): pass\ndef test_b():\n    {unless} or pytest.skip()\n"
    files = {
        "exercise.toml": 'format = 1\nfiles = ["leap.py"]\n',
        "leap.py": "more = 1\n",
        "test_it.py": tests,
    }
    exercise = write(tmp_path / "exercise", files)
    summary = grade(tmp_path, local, {"ada.py": "more = 1 \n", "alan.py": "more = 0\n"}, exercise=exercise)
    assert [(row.score, row.max_score) for row in summary.rows] == [(2, 2), alan]
