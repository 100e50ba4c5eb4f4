"""Finding each learner's files in realistic and hostile downloads. No program is run."""

import collections
import contextlib
import os
import stat
import struct
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandtutor import Exercise, UsageError
from sandtutor.classroom import archives, file_selection, learner_files, roster
from tests.support.exercises import with_cases, write
from tests.support.grading import RIGHT, WRONG, notebook, zipped

LEAP = Exercise.load("leap-year")
STARTER = LEAP.content.starter["leap.py"]


@pytest.fixture
def read(tmp_path):
    """Gives the roster of a zip's bytes, or of files in a folder."""
    with contextlib.ExitStack() as stack:

        def read(download, exercise=LEAP):
            path = tmp_path / "download"
            path.write_bytes(download) if isinstance(download, bytes) else write(path, download)
            return roster.read(stack.enter_context(archives.opened(path)), exercise.files, "download")

        yield read


def selected(learner, exercise=LEAP):
    """The learner's selected sources and the notes, or else the reason why nothing was selected."""
    try:
        submission, notes = file_selection.select_files(learner.members, exercise, learner.name)
    except learner_files.SelectionError as error:
        return str(error)
    return submission.sources, " ".join(notes)


def people(found):
    return [(one.name, one.id, one.late) for one in found.learners]


CANVAS = {
    "lovelaceada_101_9001_leap.py": RIGHT,
    "turingalan_LATE_102_9002_leap-1.py": RIGHT,
    "turingalan_LATE_102_9003_notes_2_final.pdf": "%PDF",
    "gödelkurt_103_9004_leap-0b3f1c52-7a4e-4d19-9c57-2f6e8d1a7b90.py": RIGHT,
    "lovelaceada_104_9005_leap.py": RIGHT,
}
IN_CANVAS = [
    ("gödelkurt", "103", False),
    ("lovelaceada", "101", False),
    ("lovelaceada", "104", False),
    ("turingalan", "102", True),
]
MOODLE = {
    "Ada Lovelace_11_assignsubmission_file_/leap.py": RIGHT,
    "Ada Lovelace_12_assignsubmission_file/leap.py": RIGHT,
    "Kurt Gödel_13_assignsubmission_file_leap.py": RIGHT,
    "Kurt Gödel_13_assignsubmission_onlinetext_/onlinetext.html": "<p>Hello</p>",
}
IN_MOODLE = [("Ada Lovelace", "11", None), ("Ada Lovelace", "12", None), ("Kurt Gödel", "13", None)]
PLAIN = {"ada.py": RIGHT, "alan/leap.py": RIGHT, "kurt.zip": zipped({"work/leap.py": RIGHT})}
IN_PLAIN = [("ada", "ada", None), ("alan", "alan", None), ("kurt", "kurt", None)]
LITTER = {"__MACOSX/._leap.py": "x", ".DS_Store": "x", "Thumbs.db": "x", "__pycache__/leap.pyc": "x"}
PACKINGS = {
    "folder": lambda files: files,
    "zip": zipped,
    "with litter": lambda files: zipped(files | LITTER),
    "one folder too many": lambda files: zipped({f"Homework 1/{name}": files[name] for name in files}),
    "zip in a zip": lambda files: zipped({"submissions.zip": zipped(files)}),
    "backslashes": lambda files: zipped({name.replace("/", "\\"): files[name] for name in files}),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(
    ("layout", "files", "expected"),
    [("Canvas", CANVAS, IN_CANVAS), ("Moodle", MOODLE, IN_MOODLE), ("plain", PLAIN, IN_PLAIN)],
    ids=["Canvas", "Moodle", "plain"],
)
def test_the_layout_is_detected(read, packing, layout, files, expected):
    found = read(PACKINGS[packing](files))
    assert (found.layout, people(found), found.skipped) == (layout, expected, [])
    assert [selected(one)[0] for one in found.learners] == [{"leap.py": RIGHT}] * len(expected)


@pytest.mark.parametrize("count", [1, 4, 40])
@pytest.mark.parametrize("classmates", [{}, {"ada_333_9000_leap.py": RIGHT}])
def test_a_file_named_as_moodle_would_stays_its_canvas_uploader_s(read, classmates, count):
    files = {f"eve_222_{9001 + n}_x_{333 + n}_assignsubmission_file_leap.py": WRONG for n in range(count)}
    found = read(classmates | files | {"eve_222_8000_leap.py": WRONG})
    assert (found.layout, [(one.id, len(one.members)) for one in found.learners]) == (
        "Canvas",
        [("333", 1)] * len(classmates) + [("222", count + 1)],
    )


def test_files_named_as_canvas_would_stay_their_moodle_uploaders(read):
    found = read({f"{who}_assignsubmission_file_ada_101_9001_leap.py": RIGHT for who in ("Al_1", "Eve_2")})
    assert (found.layout, people(found)) == ("Moodle", [("Al", "1", None), ("Eve", "2", None)])


@pytest.mark.parametrize(
    "file", ["2_leap.py", "01_leap.py", "hw_1_2.py", "ada_101_9000_leap.py", "X_7_9000_a.py"]
)
def test_numbers_in_a_file_s_name_are_not_canvas_s(read, file):
    (ada,) = read({f"ada_101_9001_{file}": RIGHT}).learners
    assert (ada.id, ada.review_reason, ada.members[0].name) == ("101", "", file)


def test_with_no_sheet_a_name_that_reads_two_ways_is_nobody_s(read):
    (team,) = read({"team_12_345_9001_leap.py": RIGHT}).learners
    assert (team.id, "user 12 or 345" in team.review_reason, "Add --gradebook" in team.review_reason) == (
        "",
        True,
        True,
    )
    assert "_" not in team.prefix


def test_anonymous_canvas(read):
    found = read({"anon_aB3x9_77_leap.py": RIGHT, "LATE_anon_Zq81k_78_leap.py": RIGHT})
    assert people(found) == [("anon_Zq81k", "anon_Zq81k", True), ("anon_aB3x9", "anon_aB3x9", False)]


@pytest.mark.parametrize(
    "names",
    [
        ["ada_2026_09_01.py", "alan_2026_09_02.py"],
        ["cs101_2026_1001_ada.py", "cs101_2026_1002_alan.py"],
        ["hw_2026_1001_leap.py", "hw_2026_1002_Leap.py"],
        ["ada.py", "alan.py", "kurt_2026_09_hw.py"],
    ],
)
def test_names_with_numbers_are_not_taken_for_canvas(read, names):
    found = read(dict.fromkeys(names, RIGHT))
    assert (found.layout, len(found.learners)) == ("plain", len(names))


def test_one_id_under_two_names_is_still_canvas(read):
    found = read(CANVAS | {"ada_101_9009_leap.py": RIGHT})
    assert (found.layout, len(found.learners)) == ("Canvas", 5)


@pytest.mark.parametrize(
    "files",
    [
        {"leap.py": RIGHT, "notes.txt": "", "essay.pdf": ""},
        {"leap.py": "import rules\n", "rules.py": "import more\n", "more.py": ""},
    ],
)
def test_a_class_of_one_keeps_its_name(read, files):
    assert people(read({f"ada/{name}": files[name] for name in files})) == [("ada", "ada", None)]


@pytest.mark.parametrize(("files", "expected"), [(CANVAS, IN_CANVAS), (MOODLE, IN_MOODLE), (PLAIN, IN_PLAIN)])
def test_a_loose_file_beside_the_class_does_not_make_it_one_learner(read, files, expected):
    found = read({"grades.csv": "x", "submissions.zip": zipped(files)})
    assert (people(found), found.skipped) == (expected, ["grades.csv lies outside the class's folder"])


@pytest.mark.parametrize("name", ["alan.pdf", "alan.pyc"])
def test_someone_with_no_source_does_not_vanish(read, name):
    ada, alan = read({"ada/mine.py": RIGHT, name: "x"}).learners
    assert (ada.name, selected(alan)) == ("ada", f"There is no leap.py, only {name}.")


@pytest.mark.parametrize("spelled", ["Gödel".encode(), "Go\u0308del".encode(), "Gödel".encode("cp437")])
def test_an_accent_is_read_without_the_utf8_flag(read, spelled):
    blank = "#" * len(spelled)
    data = zipped({f"{blank}.py": RIGHT, "ada.py": RIGHT}).replace(blank.encode(), spelled)
    assert [one.name for one in read(data).learners] == ["Gödel", "ada"]


def test_someone_with_only_system_files_does_not_vanish(read):
    found = read(zipped({"ada/.DS_Store": "x", "alan/": "", "kurt.py": RIGHT}))
    assert [selected(one) for one in found.learners[:2]] == ["No file was handed in."] * 2


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"LEAP.PY": RIGHT}, "Read LEAP.PY as leap.py."),
        ({"leap (2).py": RIGHT}, "Read leap (2).py as leap.py."),
        ({"leap.py.txt": RIGHT}, "Read leap.py.txt as leap.py."),
        ({"leap.py.py": RIGHT, "scratch.py": WRONG}, "Read leap.py.py as leap.py. Left out scratch.py."),
        ({"homework.py": RIGHT, "essay.pdf": "%PDF"}, "Read homework.py as leap.py."),
        ({"homework.py": RIGHT, "test_mine.py": WRONG}, "Read homework.py as leap.py."),
        ({"a/b/leap.py": RIGHT}, ""),
        ({"leap.py": RIGHT, "old/leap.py": WRONG}, "Left out old/leap.py."),
        ({"leap.py": RIGHT, "leap_old.py": WRONG}, "Left out leap_old.py."),
        ({"leap.py": RIGHT, "leap.ipynb": notebook(WRONG), "test_leap.py": WRONG}, "Left out leap.ipynb."),
        ({"leap.py": RIGHT, "leap_demo.py": "import leap"}, "Left out leap_demo.py."),
        ({"leap.py": RIGHT, "leap (2).py": RIGHT, "leap_final.py": RIGHT}, ""),
        ({"leap.py": STARTER, "leap_final.py": RIGHT}, "Read leap_final.py as leap.py."),
        ({"leap (1).py": RIGHT, "leap (2).py": RIGHT}, "Read leap (1).py as leap.py."),
        ({"leap.py": STARTER, "leap (2).py": RIGHT}, "Read leap (2).py as leap.py."),
        ({"work.zip": zipped({"again.zip": zipped({"leap.py": RIGHT})})}, ""),
        ({"leap.py": STARTER, "final.zip": zipped({"leap.py": RIGHT})}, ""),
        ({"mine.py": RIGHT, "mine.pyc": "x"}, "Read mine.py as leap.py."),
        ({"mine.py": RIGHT, "env/pyvenv.cfg": "", "env/lib/six.py": ""}, "Read mine.py as leap.py."),
        ({"Untitled.ipynb": notebook(RIGHT)}, "Read the code cells of Untitled.ipynb as leap.py."),
        ({"leap.py": notebook(RIGHT)}, ""),
        ({"leap.py": b"\xef\xbb\xbf" + RIGHT.replace("\n", "\r\n").encode()}, ""),
    ],
)
def test_an_unambiguous_file_is_selected(read, files, note):
    found = read({f"ada/{name}": content for name, content in files.items()} | {"zed.py": ""})
    is_notebook = "nbformat" in next(iter(map(str, files.values())))
    assert selected(found.learners[0]) == ({"leap.py": "# %% [code cell 1]\n" * is_notebook + RIGHT}, note)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.py": RIGHT, "b.py": WRONG}, "More than one file could be leap.py: a.py and b.py."),
        ({"leap (1).py": RIGHT, "leap (2).py": WRONG}, "More than one file could be leap.py"),
        ({"a/leap.py": RIGHT, "b/leap.py": WRONG}, "More than one file could be leap.py"),
        ({"a/leap.py": RIGHT, "b/c/leap.py": WRONG}, "More than one file could be leap.py"),
        ({"leap.py": STARTER, "README.md": "", "answer.txt": RIGHT}, "the answer may be in answer.txt."),
        *(
            ({"leap.py": WRONG, later: RIGHT}, f"More than one file could be leap.py: leap.py and {later}.")
            for later in ("leap-1.py", "leap (2).py", "leap_final.py", "myLeap2.py", "new/leap.py")
        ),
        ({"leap.py": WRONG, "final.zip": zipped({"leap.py": RIGHT})}, "leap.py and final.zip/leap.py."),
        ({"leap.py": "import my", "my.py": WRONG, "my-1.py": RIGHT}, "More than one file could be my.py"),
        ({"leap.py": "import my", "my-1.py": WRONG, "my-2.py": RIGHT}, "More than one file could be my.py"),
        ({"leap.pdf": "%PDF-1.7"}, "There is no leap.py, only leap.pdf."),
        ({"leap.py": "%PDF-1.7"}, "leap.py is a PDF, not Python source text."),
        ({"leap.py": r"{\rtf1 def is_leap}"}, "leap.py is rich text"),
        ({"leap.py": zipped({"word/document.xml": "x"})}, "leap.py is not Python source text."),
        ({"leap.py": ""}, "leap.py has no code in it."),
        (
            {"leap.py": STARTER, "mine.py": RIGHT},
            "is the starter, unchanged, and the answer may be in mine.py",
        ),
        ({"leap.py": "#" * 1_100_000}, "leap.py is larger than 1 MB."),
        ({"leap.ipynb": "{"}, "leap.ipynb is not a valid notebook."),
        ({"leap.ipynb": '{"x": ' + "[" * 100_000}, "leap.ipynb is not a valid notebook."),
        ({"leap.ipynb": notebook("x <- 1", language="R")}, "is a notebook in R, not in Python."),
        ({"leap.ipynb": notebook(" ")}, "leap.ipynb has no code in it."),
        ({"work.zip": zipped({"leap.py": RIGHT})[:-30]}, "work.zip is a damaged or incomplete zip."),
        ({"work.rar": "Rar!"}, "There is no leap.py, only work.rar."),
    ],
)
def test_an_unclear_submission_gets_a_reason(read, files, reason):
    found = read({f"ada/{name}": content for name, content in files.items()} | {"zed.py": ""})
    assert reason in selected(found.learners[0])


def test_the_untouched_starter_is_graded_under_any_name(read):
    ada, _ = read({"ada.py": STARTER, "zed.py": ""}).learners
    assert selected(ada) == ({"leap.py": STARTER}, "ada.py is the starter, unchanged.")


def test_a_suffix_stays_if_the_exercise_wants_it(read):
    exercise = with_cases({"stdout": "1"}, files=["part.py", "part-1.py"])
    found = read({"ada_1_7_part-1.py": "one = 1\n", "ada_1_8_part-2.py": "zero = 0\n"}, exercise)
    assert selected(found.learners[0], exercise)[0] == {"part.py": "zero = 0\n", "part-1.py": "one = 1\n"}


@pytest.mark.parametrize(
    ("module", "handed_in"),
    [("rules", "rules.py"), ("rules", "rules-1.py"), ("rules", "Rules.py"), ("src.rules", "rules.py")],
)
def test_a_module_that_the_program_imports_comes_along(read, module, handed_in):
    program = f"import math\nfrom {module} import is_leap\n"
    files = {"leap.py": program, handed_in: RIGHT, "math (1).ipynb": "secret"}
    if "." not in module:  # A package comes along whole.
        files["diary.py"] = "secret = 1\n"
    found = read({f"ada/src/{name}": content for name, content in files.items()} | {"zed.py": ""})
    sources, notes = selected(found.learners[0])
    assert sources == {"leap.py": program, module.replace(".", "/") + ".py": RIGHT}
    assert notes.startswith(f"Also used src/{handed_in}, which the program imports. Left out ")


def test_a_module_named_after_the_program_is_no_version_of_it(read):
    files = {"leap.py": "from leap_rules import is_leap\n", "leap_rules.py": RIGHT}
    found = read({f"ada/{name}": content for name, content in files.items()} | {"zed.py": ""})
    assert selected(found.learners[0])[0] == files


@pytest.mark.parametrize(
    ("first", "second", "is_taken"),
    [
        ("leap.py", "leap-1.py", True),
        ("leap.py", "leap (2).py", True),
        ("leap-2.py", "leap-10.py", True),
        ("homework.py", "homework-1.py", True),
        ("leap (2).py", "leap.py", False),
        ("leap.py", "leap_final.py", False),
        ("leap.py", "leap copy.py", False),
    ],
)
def test_canvas_s_last_upload_is_taken_if_its_name_agrees(read, first, second, is_taken):
    files = {f"ada_101_999_{first}": WRONG, f"ada_101_1000_{second}": RIGHT, "zed_102_5_leap.py": ""}
    found = selected(read(files).learners[0])
    if is_taken:
        assert found[0] == {"leap.py": RIGHT}
        assert f"{second} was uploaded after {first}." in found[1]
    else:
        assert found.startswith("More than one file could be leap.py")


def test_canvas_s_last_upload_of_a_module_is_taken(read):
    files = {"ada_1_7_leap.py": "import my\n", "ada_1_8_my.py": WRONG, "ada_1_9_my-1.py": RIGHT}
    assert selected(read(files).learners[0])[0] == {"leap.py": "import my\n", "my.py": RIGHT}


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


@pytest.mark.parametrize("name", ["../escape.py", "/escape.py", "C:\\escape.py", "..\\..\\escape.py"])
def test_a_path_out_of_the_zip_is_skipped_by_name(read, name):
    found = read(zipped({name: RIGHT, "ada.py": RIGHT, "alan.py": RIGHT}))
    assert [one.name for one in found.learners] == ["ada", "alan"]
    assert found.skipped == [name.replace("\\", "/") + " has a path that leads out of its folder"]


def test_nobody_can_write_into_a_classmate_s_folder(read):
    inner = zipped({"../ada/leap.py": WRONG, "/leap.py": WRONG})
    found = read(zipped({"ada/leap.py": RIGHT, "eve/../ada/leap.py": WRONG, "mal.zip": inner}))
    ada, *others = map(selected, found.learners)
    assert ada == ({"leap.py": RIGHT}, "")
    assert ["/leap.py has a path that leads out of its folder" in one for one in others] == [True, True]


def test_a_link_in_a_zip_is_skipped_by_name(read):
    found = read(zipped({link("ada/leap.py"): "../alan/leap.py", "alan/leap.py": RIGHT}))
    assert [selected(one) for one in found.learners] == ["leap.py is a link.", ({"leap.py": RIGHT}, "")]


@pytest.mark.needs("linux")
def test_links_and_pipes_in_a_folder_are_skipped_by_name(read, tmp_path):
    folder = write(tmp_path / "download", {"zed/leap.py": RIGHT})
    (folder / "ada.py").symlink_to(folder / "zed/leap.py")
    (folder / "alan").symlink_to(folder / "zed")
    os.mkfifo(folder / "kurt.py")
    assert (folder / "ada.py").read_text() == RIGHT
    assert [selected(one) for one in read({}).learners] == [
        "ada.py is a link.",
        "alan is a link.",
        "kurt.py is not an ordinary file.",
        ({"leap.py": RIGHT}, ""),
    ]


def test_what_is_past_a_limit_is_never_unpacked(read, monkeypatch):
    files = {
        "ada/leap.py": b"#" * 5_000_000,
        "alan/leap.ipynb": b" " * (learner_files.MAX_FILE_BYTES + 1),
        "kurt/" + "deep/" * archives.MAX_DEPTH + "leap.py": RIGHT,
    }
    found = read(zipped(files))
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("It was unpacked."))
    ada, alan, kurt = map(selected, found.learners)
    assert (ada, alan) == ("leap.py is larger than 1 MB.", "leap.ipynb is larger than 50 MB.")
    assert kurt.endswith("lies more than 32 folders deep.")


def test_a_file_that_lies_about_its_size_is_damaged(read):
    data = zipped({"ada.py": b"#" * 5_000_000, "zed.py": RIGHT})
    found = read(data.replace(struct.pack("<I", 5_000_000), struct.pack("<I", 50)))
    assert selected(found.learners[0]) == "ada.py is damaged."


def test_nested_zips_have_a_limit(read):
    inner = zipped({"leap.py": RIGHT})
    for _ in range(learner_files.MAX_ZIPS):
        inner = zipped({"more.zip": inner})
    found = read({"ada.zip": inner, "zed.py": RIGHT})
    assert selected(found.learners[0]) == "There are more than 10 zips to look through."


class Counted(str):
    """A name whose comparisons are calls, so that `calls_to_select` sees a search through a list."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        return str.__eq__(self, other)


def calls_to_select(files):
    """How many calls it takes, and how often the most-read file is read."""
    calls, reads = collections.Counter(), collections.Counter()
    members = [
        archives.Member(
            tuple(map(Counted, name.split("/"))),
            len(data),
            lambda _, name=name, data=data: reads.update([name]) or data.encode(),
        )
        for name, data in files.items()
    ]
    sys.setprofile(lambda _, event, __: calls.update([event]))
    try:
        selected(roster.Learner("ada", "ada", "plain", members=members))
    finally:
        sys.setprofile(None)
    return calls["call"] + calls["c_call"], max(reads.values(), default=0)


@pytest.mark.parametrize(
    "files",
    [
        lambda n: {f"{at}/{name}": RIGHT for at in range(n) for name in ("leap.py", "leap-1.py")},
        lambda n: {"leap.py": RIGHT} | {f"{at}.py": WRONG for at in range(n)},
        lambda n: {"leap.py": STARTER} | {f"{at}.txt": "" for at in range(n)},
        lambda n: {"leap.py": "import m0", **{f"m{at}.py": f"import m{at + 1}, m0" for at in range(n)}},
        lambda n: {"leap.py": "import p", **{f"p/m{at}.py": "import p" for at in range(n)}},
    ],
    ids=["versions", "programs", "data", "modules", "package"],
)
def test_the_work_is_linear_in_the_number_of_files(files):
    calls_to_select(files(1))  # Caches fill.
    (few, _), (many, reads) = calls_to_select(files(50)), calls_to_select(files(200))
    assert many < 4.4 * few
    assert reads <= 1


def test_a_learner_s_zips_share_one_limit(read, monkeypatch):
    monkeypatch.setattr(archives, "MAX_INNER_MEMBERS", 100)
    litter, opened = zipped({f"__MACOSX/{at}": "" for at in range(60)}), []
    found = read({"ada.zip": zipped({f"{at}.zip": litter for at in range(9)}), "zed.py": ""})
    monkeypatch.setattr(zipfile, "ZipFile", lambda file, real=zipfile.ZipFile: opened.append(1) or real(file))
    assert (selected(found.learners[0]), len(opened)) == ("There are more than 100 files to look through.", 3)


@pytest.mark.parametrize(
    ("limit", "files", "reason"),
    [
        ("MAX_PROGRAMS", {f"{at}.py": "" for at in range(101)}, "more than 100 programs"),
        ("MAX_CODE_BYTES", {"leap.py": RIGHT, "leap-1.py": RIGHT}, "MB of code to look through"),
        ("MAX_NOTEBOOK_PARTS", {f"{at}.ipynb": notebook(*"abcdefghijkl") for at in range(3)}, "saved output"),
    ],
)
def test_a_learner_s_files_share_one_budget(read, monkeypatch, limit, files, reason):
    monkeypatch.setattr(learner_files, limit, 100)
    assert reason in selected(read({"ada.zip": zipped(files), "zed.py": ""}).learners[0])


def test_a_very_long_name_is_cut_before_it_is_normalised(read):
    ada, _ = read(zipped({"ada/" + "\u0301\u0316" * 15_000: "", "zed.py": ""})).learners
    assert (len(ada.members[0].parts[0]) < 1024, ada.members[0].problem) == (True, "has too long a name")


def test_a_password_and_a_rare_compression_are_named(read):
    locked = bytearray(zipped({"leap.py": RIGHT}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    found = read({"ada.zip": bytes(locked), "alan.zip": zipped({"leap.py": RIGHT}, zipfile.ZIP_BZIP2)})
    assert [selected(one) for one in found.learners] == [
        "ada.zip/leap.py needs a password.",
        "alan.zip/leap.py is compressed in an unusual way (not Deflate).",
    ]


def overlapping():
    data = zipped({"ada.py": "#" * 5000}, zipfile.ZIP_STORED)
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    return (
        data[:start]
        + data[start:end] * 9
        + struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 9, 9, 9 * (end - start), start, 0)
    )


@pytest.mark.parametrize(
    ("download", "reason"),
    [
        (b"print(1)", "is not a zip"),
        (zipped(PLAIN | {"z": ""}, zipfile.ZIP_STORED)[:60], "is a damaged or incomplete zip"),
        (zipped(LITTER), "holds no submission"),
        (overlapping(), "whose files overlap"),
        (zipped({f"{number}.py": "" for number in range(21)}), "holds more than 20 files"),
        ({f"{number}.py": "" for number in range(21)}, "holds more than 20 files"),
        (zipped({f"{number}.py": "" for number in range(200)}), "too long a list of files"),
    ],
    ids=range(7),
)
def test_a_download_that_cannot_be_used_is_refused(read, monkeypatch, download, reason):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 20)
    with pytest.raises(UsageError, match=reason):
        read(download)


@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_learner_s_damaged_zip_gives_the_code_or_a_reason(changes):
    data = bytearray(
        zipped({zipfile.ZipInfo("work/leap.py"): RIGHT, zipfile.ZipInfo("work/notes.txt"): "hi"})
    )
    for place, value in changes:
        data[place % len(data)] = value
    member = archives.Member(("ada.zip",), len(data), lambda _: bytes(data))
    found = selected(roster.Learner("ada", "ada", "plain", members=[member]))
    assert isinstance(found, str) or found[0] == {"leap.py": RIGHT}
