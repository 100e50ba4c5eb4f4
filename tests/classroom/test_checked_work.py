"""`grade` on a class's folder takes each learner's last check, exactly as it was checked."""

import contextlib
import csv
import io
import shutil
from datetime import UTC, datetime

import pytest

from sandtutor import Exercise, UsageError
from sandtutor.class_folder import ClassFolder
from sandtutor.classroom import checked_work, class_rows, gradebook, served
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.sheet_layouts import ColumnChoice
from sandtutor.exercises import assignment
from sandtutor.exercises.course import BUILT_IN
from sandtutor.progress import DraftEdit, File, Key
from sandtutor.progress.in_class import ClassProgress
from tests.support.classes import make_class, serving_class
from tests.support.exercises import write
from tests.support.grading import RIGHT, WRONG, grade, rows_in, scores_in
from tests.support.homework import DOUBLE, HALF, write_assignment
from tests.support.servers import events

LEAP = Key(BUILT_IN, "leap-year")
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
NAMES = ("Ada", "Alan", "Eve", "Kurt", "Zoe")


@pytest.fixture(scope="module")
def results(runner):
    return {code: runner.check(Exercise.load("leap-year"), code) for code in (RIGHT, WRONG)}


@pytest.fixture
def work(tmp_path):
    """Each person's open `ClassProgress`, by their name. The class is in `tmp_path/in`."""
    make_class(tmp_path / "in", "https://a.example", [(f"s{at}", name) for at, name in enumerate(NAMES)])
    with contextlib.ExitStack() as stack, contextlib.closing(ClassFolder(tmp_path / "in")) as folder:
        people = [folder.teacher(), *folder.learners()[:-1]]  # Zoe has never opened her link.
        yield {
            one.name: stack.enter_context(contextlib.closing(ClassProgress(folder.work_file(one))))
            for one in people
        }


def notes_in(out):
    return {row["student"]: row["note"] for row in rows_in(out)}


def test_the_last_check_by_the_deadline_counts_and_the_notes_tell_of_the_others(
    tmp_path, work, results, local
):
    checks = {
        "Ada": [(0, RIGHT), (-60, WRONG)],
        "Alan": [(-60, RIGHT), (-30, WRONG), (1, RIGHT)],
        "Eve": [(60, RIGHT)],
        "Teacher": [(0, RIGHT)],
    }
    for name, made in checks.items():
        for seconds, code in made:
            work[name].record(LEAP, {"leap.py": code}, results[code], at=NOON.timestamp() + seconds)
    for name in ("Ada", "Kurt"):
        work[name].save(LEAP, DraftEdit([File("leap.py", "unchecked")], 0))
    book = "Student,ID,SIS Login ID,Leap (1)\nPoints Possible,,,4\nTuring,7,s1,\nLovelace,8,s0,\n"
    (tmp_path / "book.csv").write_text(book)
    stored = {path: path.read_bytes() for path in (tmp_path / "in/work").iterdir() if "-shm" not in path.name}

    summary, out = grade(tmp_path, local, deadline=NOON, gradebook=tmp_path / "book.csv"), tmp_path / "out"
    assert scores_in(out) == {
        "Ada": ("passed", "8"),
        "Alan": ("failed", "6"),
        **dict.fromkeys(NAMES[2:], ("missing", "")),
    }
    notes = notes_in(out)
    assert notes.pop("Alan").endswith(
        "The check that counts is the last one, from 2026-03-01 11:59:30 UTC. An earlier one, from "
        "2026-03-01 11:59:00 UTC, passed more tests: 8 of 8. A check from 2026-03-01 12:00:01 UTC "
        "is after the deadline, and does not count: it passed 8 of 8 tests."
    )
    assert notes == {
        "Ada": "",
        "Eve": "Nothing was checked by the deadline. The first check came at 2026-03-01 12:01:00 UTC.",
        "Kurt": "There is a draft, which was never checked.",
        "Zoe": "Nothing was checked.",
    }
    upload = list(csv.reader(io.StringIO((out / "gradebook.csv").read_text())))
    assert ([(row[1], row[-1]) for row in upload[2:]], summary.warnings[:-1]) == (
        [("7", "3.00"), ("8", "4.00")],
        [],
    )

    (out / "overrides.csv").write_text("id,part,score,comment\ns3,,5,Shown in person\n")
    grade(tmp_path, local)
    assert [score for _, score in scores_in(out).values()] == ["8", "8", "8", "5", ""]
    assert {path: path.read_bytes() for path in stored} == stored
    assert len(list((tmp_path / "in/work").glob("*.sqlite"))) == len(work)


def test_each_part_gets_its_own_files_and_one_never_checked_scores_nothing(tmp_path, work, results, local):
    homework = write_assignment(tmp_path / "term/hw", shared="main.py", by_hand=True)
    reads = "def half(n):\n    return n / int(open('two.bin', 'rb').read()[0])\n"
    checks = {
        "double": {"main.py": "from old import double\n", "old.py": DOUBLE, "half.py": HALF},
        "half": {"main.py": reads, "two.bin": b"\x02\xff"},
    }
    for part, files in checks.items():
        work["Ada"].record(Key("term", part), files, results[RIGHT])
    (tmp_path / "out").mkdir()
    (tmp_path / "out/overrides.csv").write_text("id,part,score,comment\ns0,Style,5,\n")
    (warning,) = grade(tmp_path, local, exercise=homework).warnings  # The stored results are of other tests.
    assert warning.startswith("The tests went differently on the page for Ada.")
    ada, alan, *_ = rows_in(tmp_path / "out")
    assert [ada[name] for name in ("double", "half", "sign", "score")] == ["10", "6", "0", "21"]
    assert ada["note"].startswith("sign: Nothing was checked.")
    assert (alan["status"], alan["score"], alan["note"]) == ("missing", "", "Nothing was checked.")


def test_work_is_found_under_the_course_s_name_and_never_guessed(tmp_path, work, results):
    homework = write_assignment(tmp_path / "term/hw")

    def found(where, *courses):
        roster = checked_work.read(tmp_path / "in", assignment.load(where), None, courses)
        return [one.name for one in roster.learners if one.members], " ".join(roster.warnings)

    def check(name, course, part="double"):
        work[name].record(Key(course, part), {f"{part}.py": ""}, results[RIGHT])

    check("Teacher", "term")
    with pytest.raises(UsageError, match="no learner has checked hw"):
        found(homework)
    check("Ada", "term")
    assert found(homework) == found(homework / "double/exercise.toml") == (["Ada"], "")
    moved = shutil.copytree(homework, tmp_path / "renamed/other")
    assert found(moved)[0] == ["Ada"]
    assert "from the course term" in found(moved)[1]

    check("Alan", "summer", "half")
    assert found(homework)[0] == ["Ada"]
    assert "same name in summer were left out" in found(homework)[1]
    with pytest.raises(UsageError, match=r"more than one course.*--course NAME: summer, term"):
        found(moved)
    assert found(moved, "summer") == (["Alan"], "")
    assert found(moved, "summer", "term") == (["Ada", "Alan"], "")
    with pytest.raises(UsageError, match="not checked in winter"):
        found(moved, "winter")

    work["Eve"].save(Key("term", "half"), DraftEdit([File("half.py", "")], 0))
    with pytest.raises(UsageError, match="only in another course"):
        found(homework / "half")
    check("Kurt", "hw")
    with pytest.raises(UsageError, match="more than one course"):
        found(homework)


def test_damaged_work_gets_no_score_and_only_the_teacher_is_told_where_it_is(tmp_path, work, results, local):
    work["Ada"].record(LEAP, {"leap.py": RIGHT}, results[RIGHT])
    with contextlib.closing(ClassFolder(tmp_path / "in")) as folder:
        damaged = folder.work_file(folder.learners()[-1])
    damaged.write_text("not a database" * 100)
    assert str(damaged) in grade(tmp_path, local).warnings[0]
    assert scores_in(tmp_path / "out")["Zoe"] == ("needs_review", "")
    assert damaged.name not in (tmp_path / "out/feedback/Zoe_s4.txt").read_text()


def test_a_deadline_is_refused_for_a_download(tmp_path, local):
    with pytest.raises(UsageError, match="are for a class's folder"):
        grade(tmp_path, local, {"ada.py": RIGHT}, deadline=NOON)


SHEETS = {
    "Canvas": "Student,ID,SIS Login ID,Leap (1)\n" + '"{1}, {0}",{2},{3},\n',
    "Moodle": "Identifier,Full name,Email address,Grade,Maximum grade\n"
    + "Participant {2},{0} {1},{3}@a.example,,10\n",
    "Blackboard": "Last Name,First Name,Username,Student ID,Leap [Total Pts: 10 Score] |1\n"
    + "{1},{0},{3},{2},\n",
    "Brightspace": "OrgDefinedId,Username,Last Name,First Name,Leap Points Grade <Numeric MaxPoints:10>\n"
    + "#{2},#{3},{1},{0},\n",
}
PEOPLE = [("Ada", "King", "1", "ak"), ("Bo", "Li", "2", "bl"), ("Bo", "Li", "70003", "bl2")]


@pytest.mark.parametrize("system", SHEETS)
def test_a_learner_gets_their_own_row_of_the_gradebook_or_none(tmp_path, system):
    header, row = SHEETS[system].splitlines(keepends=True)
    (tmp_path / "book.csv").write_text(header + "".join(row.format(*one) for one in PEOPLE))
    layout = gradebook.read(tmp_path / "book.csv", ColumnChoice(None, ["Leap"]))

    def rows(*learners):
        return class_rows.match(layout, [Learner(name, one, "class") for one, name in learners])

    assert rows(*gradebook.learners_in(tmp_path / "book.csv")) == [[1], [2], [3]]
    login = "AK@a.example" if system == "Moodle" else "AK"
    assert rows((login, "Countess Lovelace"), ("070003", "Bo Zhang")) == [[1], [3]]
    assert rows(("Ada King", "Ada King"), ("Bo Li", "Bo Li")) == [[1], []]
    assert rows(("1", "Eve King"), ("70003", "70003")) == [[], [3]]  # Her own list's first, by chance.
    # Moodle gives Ada another number in each assignment.
    assert rows(("70003", "Ada King")) == [[1] if system == "Moodle" else []]
    assert rows(("1", "Ada"), ("99", "Ada King")) == [[1], []]


@pytest.mark.slow
def test_the_command_grades_what_the_page_checked_while_the_server_runs(tmp_path, cli):
    with serving_class(tmp_path) as running:
        for name, code in (("Ada", RIGHT), ("Alan", WRONG)):
            with running[name].request("check", "leap-year", {"leap.py": code}) as socket:
                events(socket, "result")
        done = cli("grade", "leap-year", "class", "--out", "out", "--hints", 0, "--deadline", "2999-01-01Z")
    assert "Checks count up to Tuesday 1 January 2999, 23:59:59 UTC." in done.stdout, done.stderr
    assert "The deadline has not passed yet" in done.stdout
    assert scores_in(tmp_path / "out") == {
        "Ada": ("passed", "8"),
        "Alan": ("failed", "6"),
        "Eve": ("missing", ""),
    }


@pytest.mark.slow
def test_work_is_not_taken_for_that_on_another_exercise_of_the_same_name(tmp_path, local):
    for week in (1, 2):
        manifest = f'format = 1\nfiles = ["q.py"]\n[[case]]\nstdout = "{week}"'
        write(tmp_path / f"week{week}/course/q1", {"exercise.toml": manifest, "README.md": f"Print {week}."})
    with (
        serving_class(tmp_path, "--exercises", tmp_path / "week1/course") as lab,
        lab["Ada"].request("check", "q1", {"q.py": "print(1)"}) as socket,
    ):
        events(socket, "result")
    (tmp_path / "class").rename(tmp_path / "in")
    with pytest.raises(
        UsageError, match="the q1 that was served had another folder, task, tests and solution"
    ):
        grade(tmp_path, local, exercise=tmp_path / "week2/course/q1")
    other = {Key("course", "q1"): Exercise.load(tmp_path / "week2/course/q1")}
    with (
        contextlib.closing(ClassFolder(tmp_path / "in")) as folder,
        pytest.raises(UsageError, match="has work on another exercise called q1"),
    ):
        served.record(folder, other)
    moved = (tmp_path / "week1").rename(tmp_path / "moved") / "course/q1"
    write(moved, {"README.md": "Print one."})
    assert grade(tmp_path, local, exercise=moved).rows[0].score == 1
