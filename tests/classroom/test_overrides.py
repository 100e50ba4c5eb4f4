"""overrides.csv: how it is read, and what becomes of a mark in later runs."""

import os
import shutil

import pytest

from sandtutor import UsageError
from sandtutor.classroom import overrides, rows
from sandtutor.classroom.roster import Learner
from sandtutor.classroom.rows import Mark
from sandtutor.exercises import assignment
from tests.support.exercises import write
from tests.support.grading import RIGHT, WRONG, grade, rows_in, scores_in
from tests.support.homework import HALF, MANIFEST, write_assignment

LEARNERS = [
    Learner("Zoë One", "007", "plain"),
    Learner("Two, Sam", "1234", "Canvas"),
    Learner("Sam Two", "=x", "plain"),
    Learner("Red", "5", "Moodle", listed_as=(("6", "Ann A"), ("8", "Bo B"))),
    Learner("Blue", "6", "Moodle"),
]
WORTH = {"double": 10, "half": 6, "sign": 4, "Style": 5, "": 25}
HEADER = "id,part,score,comment\n"
CLEAN = HEADER + '007,half,2.5,"Très bien, but late"\n1234,,20,\n=x,Style,,Tidy\n'
MARKS = {
    0: {"half": Mark(2.5, "Très bien, but late")},
    1: {"": Mark(20, "")},
    2: {"Style": Mark(None, "Tidy")},
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    work = assignment.load(write_assignment(tmp_path_factory.mktemp("hw"), by_hand=True))

    def read(content):
        folder = write(tmp_path_factory.mktemp("out"), {"overrides.csv": content})
        return overrides.read(folder / "overrides.csv", work, LEARNERS, WORTH)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r").encode("utf-8-sig"),
        "ID\tPart\tScore\tComment\r\n7\tHalf\t2,5\tTrès bien, but late\r\n1,234\t\t20\r\n'=x\tstyle\t\tTidy".encode(
            "utf-16"
        ),
        "sep=;\nMy marks\n\nname;comment;score;part;id;\nZ;Très bien, but late;2,50;The half;'007;\n;;;;;\n"
        "S;;20,0;Total;1234,00;\nS;Tidy;;Style;=X;\nLeft the course;;;Style;99;\n",
        HEADER
        + "one zoe, half, 2.5, Très bien, but late\n"
        + HEADER
        + "1234,,20\n=x,Style,,Tidy\n1234,,20\n",
    ],
)
def test_the_file_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == MARKS


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (HEADER + "99,,5,", "row 2: no learner has the id 99"),
        (HEADER + "6,,5,", "6 fits more than one learner: Ann A; Blue"),
        (HEADER + "8,,5,", "Bo B is in the group Red, and a mark is for a whole group"),
        (HEADER + '007,,5,"Good\n1234,,3,See "b"', "row 2: a quotation mark is not closed"),
        (HEADER + ",,5,", "row 2: it has no id"),
        (HEADER + "Sam Two,,5,", "Sam Two fits more than one learner"),
        (HEADER + "007,third,5,", "no part called third. Write one of double, half, sign, Style"),
        (HEADER + "007,half,5/6,", "5/6 is not a number of points. Write one from 0 to 6"),
        (HEADER + "007,half,-1,", "-1 is not a number of points"),
        (HEADER + "007,half,85,", "more than twice the 6 points"),
        (HEADER + "007,half,2,5,Good", "row 2: a `,` seems to split one value in two"),
        (HEADER + "007,half,2,\n7,Half,3,", "row 3: row 2 is for the same learner and part"),
        (HEADER + "98,,1,\n99,,1,", "has 2 wrong rows.\nrow 2: no learner .*\nrow 3: no learner"),
        ("id,exercise,score,comment\n007,half,2,", "has no column called part"),
        ("id,part,points,comment\n007,half,2,", "has no column called score"),
        ("007,half,2,", "has no headings"),
        (CLEAN.encode("cp1252"), 'Save it as "CSV UTF-8"'),
    ],
)
def test_a_wrong_row_is_refused_with_its_cause(read, content, reason):
    with pytest.raises(UsageError, match=reason):
        read(content)


def mark(folder, lines):
    write(folder / "out", {"overrides.csv": HEADER + lines})


@pytest.mark.slow
def test_a_single_exercise_keeps_its_columns_and_a_changed_submission_stays_flagged(tmp_path, local):
    def flagged(files=None):
        return [row.student for row in grade(tmp_path, local, files).rows if "has changed" in row.note]

    grade(tmp_path, local, {"ada.py": WRONG, "alan/a.py": RIGHT, "alan/b.py": WRONG, "eve.py": WRONG})
    assert (
        tmp_path / "out/overrides.csv"
    ).read_bytes() == b"\xef\xbb\xbfid,part,score,comment\r\nalan,,,\r\n"
    mark(tmp_path, "ada,leap-year,7,=1+1\nalan,,8,\neve,,,See me\n")
    # The marks were entered before this download, so they are for the earlier files.
    assert flagged({"ada.py": RIGHT}) == ["ada"]
    expected = {"ada": ("marked", "7"), "alan": ("marked", "8"), "eve": ("failed", "6")}
    assert scores_in(tmp_path / "out") == expected
    assert tuple(rows_in(tmp_path / "out")[0]) == rows.COLUMNS
    alan = (tmp_path / "out/feedback/alan.txt").read_text()
    assert "Score: 8 of 8, marked by your teacher." in alan
    assert "no score" not in alan
    assert flagged({"alan/b.py": "other = 1"}) == ["ada", "alan"]
    mark(tmp_path, "ada,,7,Looked again\nalan,,8,\n")
    assert flagged() == ["alan"]
    mark(tmp_path, "")
    assert flagged() == []
    mark(tmp_path, "alan,,8,\n")
    assert flagged() == []


@pytest.mark.slow
def test_a_mark_is_flagged_after_late_work_under_another_id_and_after_a_change_of_points(tmp_path, local):
    work = write_assignment(tmp_path / "hw")
    write(tmp_path, {"export.csv": "Student,ID,Homework 1 (7)\nPoints Possible,,20\nAda,1,\nAlan,2,\n"})

    def notes(files=None):
        return [
            one.note
            for one in grade(tmp_path, local, files, exercise=work, gradebook=tmp_path / "export.csv").rows
        ]

    notes({"Ada/half.py": HALF})
    mark(tmp_path, "2,,0,Nothing handed in\nAda,half,5,\n")
    assert "changed" not in "".join(notes())
    assert "has changed" in notes({"Alan/half.py": HALF})[1]
    head, *parts = MANIFEST.replace("points = 6", "points = 60").split("[[part]]")
    write(work, {"assignment.toml": "[[part]]".join([head, *reversed(parts)])})
    assert "The teacher's mark is 5. It was given out of 6." in notes()[0]


@pytest.mark.slow
def test_marks_are_never_dropped_or_used_for_other_work(tmp_path, local):
    grade(tmp_path, local, {"ada.py": WRONG})
    mark(tmp_path, "ada,,1,\n")
    before = (tmp_path / "out/grades.csv").read_bytes()
    with pytest.raises(UsageError, match="has your marks for Leap years, and this seems to be other work"):
        grade(tmp_path, local, {"ada.py": "print('Hello')"}, exercise="hello")
    copy = shutil.copy(tmp_path / "out/overrides.csv", tmp_path / "out/overrides.xlsx")
    os.utime(tmp_path / "out/overrides.csv", (0, 0))
    with pytest.raises(UsageError, match=r"overrides\.xlsx may have your latest marks"):
        grade(tmp_path, local)
    os.remove(copy)
    mark(tmp_path, "nobody,,1,\n")
    with pytest.raises(UsageError, match="no learner has the id nobody"):
        grade(tmp_path, local)
    assert (tmp_path / "out/grades.csv").read_bytes() == before
