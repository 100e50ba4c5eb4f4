"""Assignments: their file, whose each handed-in file is, and one homework from download to upload."""

import csv
import html
import re
import shutil

import pytest

from sandtutor import UsageError
from sandtutor.classroom import archives, part_files
from sandtutor.classroom.file_selection import SelectedFiles
from sandtutor.exercises import assignment
from sandtutor.exercises.assignment import Part
from tests.support.exercises import write
from tests.support.grading import grade, notebook, rows_in, zipped
from tests.support.homework import ANSWERS, DOUBLE, HALF, MANIFEST, SIGN, write_assignment
from tests.support.paths import ROOT


@pytest.fixture(scope="module")
def homework(tmp_path_factory):
    return assignment.load(write_assignment(tmp_path_factory.mktemp("hw")))


@pytest.mark.parametrize(
    ("manifest", "reason"),
    [
        (MANIFEST.replace("format = 1", "format = 2\nrubric = 1"), "this sandtutor reads format 1"),
        (
            MANIFEST.replace('"half"', '"../hw/half"'),
            "part 2: there is no exercise called '../hw/half' beside",
        ),
        (MANIFEST.replace('"half"', '"double"'), "part 2: double is listed twice"),
        (MANIFEST.replace("points = 6", "point = 6"), "Did you mean `points`?"),
        (MANIFEST.replace("points = 6", "points = -6"), "`points` must lie between"),
        (MANIFEST.replace("points = 6", "points = nan"), "`points` must lie between"),
        (MANIFEST + 'name = "Sign"', "has both `exercise` and `name`"),
        (MANIFEST + '[[part]]\nname = "Style"', "Style is marked by hand, so it needs points"),
        (MANIFEST + '[[part]]\nname = "SIGN"\npoints = 1', "SIGN is listed twice"),
        (MANIFEST + "[[part]]\npoints = 1", "part 4: needs exercise"),
        ('format = 1\n[part]\nexercise = "half"', "starts with \\[\\[part]]"),
        ('format = 1\n[[part]]\nname = "Style"\npoints = 1', "no part has an exercise"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, manifest, reason):
    folder = write(write_assignment(tmp_path / "hw"), {"assignment.toml": manifest})
    with pytest.raises(UsageError, match=reason):
        assignment.load(folder)


def test_a_folder_s_name_may_be_typed_loosely(tmp_path):
    manifest = "\ufeff" + MANIFEST.replace('"half"', "'.\\Half\\'").replace("\n", "\r\n")
    loaded = assignment.load(write(write_assignment(tmp_path), {"assignment.toml": manifest}))
    assert [(part.name, part.points) for part in loaded.parts] == [
        ("double", 10),
        ("half", 6),
        ("sign", None),
    ]


def test_rounding_never_gives_full_marks():
    part = Part("one", None, 1)
    assert [part.scaled(score, 1000) for score in (0, 125, 999, 1000, 1100)] == [0, 0.13, 0.99, 1, 1.1]


def shared_out(folder, work, files, earlier=None):
    """For each part: its entry point's code, 0 if it was not handed in, or the reason for a review."""
    with (
        archives.opened(write(folder / "last", {".keep": "", **files})) as members,
        archives.opened(write(folder / "earlier", earlier or {".keep": ""})) as before,
    ):
        selected = part_files.select(members, work, earlier=before if earlier else ()).values()
    return [
        one.submission.sources[one.submission.entry]
        if isinstance(one, SelectedFiles)
        else (0 if isinstance(one, part_files.OmittedPartError) else str(one))
        for one in selected
    ]


IMPORTS = "from tools import twice\n"
TWO = {"double.py": DOUBLE, "half.py": HALF}
RIVALS = "It is unclear which part is meant by {}."
UNCLEAR = "There is no {}.py. The answer may be in {}."


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"half.py": HALF}, [0, HALF, 0]),
        (
            {"My Half (2).PY": HALF, "sign_final.py": SIGN, "README.txt": "Hi", "data.csv": "1"},
            [0, HALF, SIGN],
        ),
        ({"work.zip": zipped(TWO), "sign.py": "\n", "conftest.py": ""}, [DOUBLE, HALF, 0]),
        ({"double.py": IMPORTS, "tools.py": "twice = 2\n", "half.py": HALF}, [IMPORTS, HALF, 0]),
        *(
            ({**TWO, name: SIGN}, [DOUBLE, HALF, UNCLEAR.format("sign", name)])
            for name in ("dubble.py", "half/q3.py", "sign_test.py", "sign/answer.pdf", "q3")
        ),
        ({"double/answer.py": DOUBLE, "Sign/answer.py": SIGN}, [DOUBLE, 0, SIGN]),
        (
            {
                "hw.ipynb": notebook(
                    f"%%writefile double.py\n{DOUBLE[:-1]}", f"%%writefile sign.py\n{SIGN[:-1]}"
                )
            },
            [DOUBLE, 0, SIGN],
        ),
        (
            {"half.py": HALF, "q1.py": DOUBLE},
            [UNCLEAR.format("double", "q1.py"), HALF, UNCLEAR.format("sign", "q1.py")],
        ),
        ({**TWO, "sign.docx": "PK"}, [DOUBLE, HALF, UNCLEAR.format("sign", "sign.docx")]),
        ({**TWO, "rest.rar": "Rar!"}, [DOUBLE, HALF, UNCLEAR.format("sign", "rest.rar")]),
        (
            {**ANSWERS, "half_v2.py": "half = 1\n"},
            [DOUBLE, "More than one file could be half.py: half.py and half_v2.py.", SIGN],
        ),
        ({"README.md": "Sorry"}, [f"There is no {name}." for name in ANSWERS]),
    ],
)
def test_each_part_gets_its_own_file_or_none(tmp_path, homework, files, expected):
    assert shared_out(tmp_path, homework, files) == expected


def test_a_name_that_fits_two_parts_goes_to_neither(tmp_path):
    folder = write_assignment(tmp_path / "hw", by_hand=True)
    write(folder, {"sign/exercise.toml": 'format = 1\nfiles = ["half2.py"]\n[[case]]\nstdout = ""'})
    shutil.rmtree(folder / "sign/solution")
    files = {"half.py": HALF, "half2.py": SIGN, "my_style.pdf": "%PDF"}
    assert shared_out(tmp_path / "a", assignment.load(folder), files) == [0, HALF, SIGN]
    found = shared_out(tmp_path / "b", assignment.load(folder), files | {"half-2.py": "half = 1"})
    assert found[1:] == [RIVALS.format("half-2.py")] * 2


def test_a_part_that_only_an_earlier_attempt_has_is_for_review(tmp_path, homework):
    found = shared_out(tmp_path, homework, {"half.py": HALF}, {"double.py": DOUBLE, "half.py": "old"})
    assert found == ["There is no double.py. An earlier attempt may have the answer.", HALF, 0]
    found = shared_out(tmp_path / "b", homework, {"double.py": IMPORTS, "half.py": HALF}, {"tools.py": ""})
    assert found[:2] == ["The program needs tools.py, which only an earlier attempt has.", HALF]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Homework sign/main.py": HALF}, [HALF] * 3),
        ({"answers.py": HALF}, [HALF] * 3),
        ({"double/main.py": DOUBLE, "sign/main.py": SIGN}, [DOUBLE, 0, SIGN]),
        ({"half.py": HALF, "sign.py": SIGN}, [0, HALF, SIGN]),
        ({"half.py": HALF, "main.py": SIGN}, [SIGN, RIVALS.format("half.py and main.py"), SIGN]),
        ({"main.py": HALF, "main-1.py": SIGN}, [RIVALS.format("main-1.py and main.py")] * 3),
    ],
)
def test_parts_that_ask_for_one_name_share_a_file_unless_told_apart(tmp_path, files, expected):
    work = assignment.load(write_assignment(tmp_path / "hw", shared="main.py"))
    assert shared_out(tmp_path, work, files) == expected


@pytest.mark.slow
def test_parts_that_share_a_file_are_scored_apart(tmp_path, local):
    work = write_assignment(tmp_path / "hw", shared="hw.py")
    grade(tmp_path, local, {"ada/mine.py": DOUBLE + SIGN}, exercise=work)
    (row,) = rows_in(tmp_path / "out")
    assert [row[name] for name in ("double", "half", "sign", "score")] == ["10", "0", "4", "14"]
    assert (tmp_path / "out" / row["feedback"]).read_text().count("Read mine.py as hw.py.") == 1


@pytest.mark.slow
def test_the_example_goes_as_the_docs_say(tmp_path, cli):
    example = ROOT / "examples/homework"
    words = ["grade", example / "assignment", example / "submissions", "--out", "out", "--hints", 0]
    words += ["--gradebook", example / "gradebook.csv", "--grade-as", "points"]
    shown = re.search(r"! Style has.*?(?=```)", (ROOT / "docs/grading.md").read_text("utf-8"), re.DOTALL)[0]
    assert " ".join(shown.split()) in " ".join(cli(*words).stdout.split())
    shutil.copy(example / "overrides.csv", tmp_path / "out")
    assert "to upload: 8 grades in Homework 3" in cli(*words).stdout


def canvas(name, number, files):
    return {f"{name}_{number}_{number}{at}00_{file}": code for at, (file, code) in enumerate(files.items())}


CLASS = {
    **canvas("ada", 1, ANSWERS),
    **canvas("alan", 2, {"half.py": HALF}),
    **canvas("bob", 3, {**ANSWERS, "double.py": "def double(n)\n", "half.py": HALF.replace("/", "//")}),
    **canvas("eve", 4, {**ANSWERS, "sign.py": f"import socket\n{SIGN}"}),
    **canvas("kurt_LATE", 5, {**ANSWERS, "half_final.py": "half = 'the other <version>'\n"}),
}
NAMES = ["Ada", "Alan", "Bob", "Eve", "Kurt", "Zed"]
GRADEBOOK = "Student,ID,Homework 1 (7),Quiz (8)\n    Points Possible,,50.00,5.00\n" + "".join(
    f"{name},{number},,3\n" for number, name in enumerate(NAMES, 1)
)
MARKS = """id;part;score;comment
1;Style;5;Clear <names>.
2;style;2,5;
3;Style;3;
3;double;4;Only the colon is missing.
4;Style;4;
5;half;;Which one did you mean?
6;;20;On paper.
"""


def table(out):
    columns = ("status", "score", "double", "half", "sign", "Style")
    return {row["student"]: " ".join(row[name] or "-" for name in columns) for row in rows_in(out)}


def uploaded(out):
    with (out / "gradebook.csv").open(newline="") as file:
        return {row["Student"]: row["Homework 1 (7)"] for row in csv.DictReader(file) if row["ID"]}


@pytest.mark.slow
def test_a_homework_from_download_to_upload(tmp_path, local):
    work, out = write_assignment(tmp_path / "hw", by_hand=True), tmp_path / "out"
    # The teacher's mistake: a test and the solution agree that the sign of 0 is 1.
    cases, solution = work / "sign/exercise.toml", work / "sign/solution/sign.py"
    right_cases = cases.read_text()
    cases.write_text(right_cases.replace('"sign(0)"\nreturns = "0"', '"sign(0)"\nreturns = "1"'))
    solution.write_text("def sign(n):\n    return -1 if n < 0 else 1\n")
    write(tmp_path, {"export.csv": GRADEBOOK})

    def run(files=None):
        more = {"gradebook": tmp_path / "export.csv", "grade_as": "points"}
        return grade(tmp_path, local, files, exercise=work, hints=3, **more)

    def feedback(name):
        return next((out / row["feedback"]).read_text() for row in rows_in(out) if row["student"] == name)

    def note(name):
        return next(row["note"] for row in rows_in(out) if row["student"] == name)

    run(CLASS)
    assert table(out) == {
        "Ada": "needs_review - 10 6 3 -",
        "Alan": "needs_review - 0 6 0 -",
        "Bob": "needs_review - 0 3 3 -",
        "Eve": "needs_review - 10 6 - -",
        "Kurt": "needs_review - 10 - 3 -",
        "Zed": "missing - - - - -",
    }
    assert uploaded(out) == {}
    assert "There is no double.py." in feedback("Alan")
    assert " as " not in note("Alan")
    assert "There is no total yet" in feedback("Ada")
    assert "the other <version>" in html.unescape((out / "report.html").read_text())
    to_mark = (out / "overrides.csv").read_text(encoding="utf-8-sig").split()
    assert to_mark[-4:] == ["4,sign,,", "4,Style,,", "5,half,,", "5,Style,,"]

    (out / "overrides.csv").write_text(MARKS)
    assert run().reused == 5
    assert uploaded(out) == {"Ada": "48.00", "Alan": "17.00", "Bob": "26.00", "Zed": "40.00"}

    # The test is put right, and Bob hands in one part again.
    write(work, {cases: right_cases, solution: SIGN})
    summary = run({"bob_3_9000_double-1.py": DOUBLE})
    assert table(out) == {
        "Ada": "passed 25 10 6 4 5",
        "Alan": "failed 8.5 0 6 0 2.5",
        "Bob": "failed 14 4 3 4 3",
        "Eve": "needs_review - 10 6 - 4",
        "Kurt": "needs_review - 10 - 4 -",
        "Zed": "marked 20 - - - -",
    }
    assert uploaded(out) == {"Ada": "50.00", "Alan": "17.00", "Bob": "28.00", "Zed": "40.00"}
    assert (out / "overrides.csv").read_text() == MARKS
    assert sorted(path.name for path in out.iterdir() if path.is_dir()) == ["feedback"]
    assert len([*(out / "feedback").iterdir()]) == len(NAMES)

    assert "double: The submission has changed since it was marked. The teacher's mark is 4." in note("Bob")
    assert "The tests gave 10." in note("Bob")
    assert "changed" not in note("Ada") + note("Zed")
    assert ["Bob (3), double; Bob (3), Style." in one for one in summary.warnings] == [True]

    assert "Score: 25 of 25." in feedback("Ada")
    assert "Style       5 of 5, marked by your teacher" in feedback("Ada")
    assert "Score: 4 of 10, marked by your teacher." in feedback("Bob")
    assert "Your teacher's comment\n  Only the colon is missing." in feedback("Bob")
    assert "half(5)" not in feedback("Bob")
    assert "Which one did you mean?" in feedback("Kurt")
    assert feedback("Zed").endswith(
        "20 of 25, marked by your teacher.\n\nYour teacher's comment\n  On paper.\n"
    )

    report = (out / "report.html").read_text()
    assert "<names>" not in report
    for shown in ("Homework 1", "Clear <names>.", "half(5)", "changed since", "import socket", *NAMES):
        assert shown in html.unescape(report)
