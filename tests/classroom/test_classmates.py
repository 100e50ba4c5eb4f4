"""Whatever one learner names or hands in, every other learner's rows stay the same."""

import csv
import io
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sandtutor.classroom import out_folder
from tests.support.grading import RIGHT, WRONG, grade, notebook, rows_in, zipped

NEARLY = RIGHT.replace("return", "return year == 2200 or")
# Each has an id, a name, a login and files. Grace hands in nothing, and Kurt's file has a number in its name.
CLASS = [
    (101, "Ada Lovelace", "ada", {"leap.py": RIGHT}),
    (102, "Alan Turing", "alan", {"Leap (1).py": WRONG, "notes.pdf": "%PDF"}),
    (103, "Kurt Gödel", "kurt", {"20260042_leap.py": WRONG}),
    (104, "Grace Hopper", "grace", {}),
]
EVE = 666
PIECES = [
    *("_", " ", "-", ".", ",", ";", "=", "LATE_", "_late", "anon_aB3x9", "team", "x", "text.html", "Student", "ID"),
    *("_101", "_102_", "_104_9001_", "_ 101 _9", "_assignsubmission_file_", "_assignsubmission_file", "Points Possible"),
    *("lovelaceada", "Lovelace, Ada", "Ada Lovelace", "hoppergrace", "ada", "grace", "Participant 101", "leap", "Red"),
]  # fmt: skip
WORDS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
IMITATIONS = st.sampled_from(
    [
        "lovelaceada_101_9001_leap",
        "hoppergrace_104_9001_leap",
        "x_104_assignsubmission_file_leap",
        "Ada Lovelace_101_assignsubmission_file_",
        "Grace Hopper_104_assignsubmission_file",
        "grace",
    ]
)
STEMS = st.one_of(IMITATIONS, WORDS.filter(lambda word: word.strip(". ")))
PATHS = st.lists(STEMS, min_size=1, max_size=3).map("/".join)
CONTENTS = st.sampled_from([RIGHT, NEARLY, "", "%PDF", notebook(RIGHT)])
PROGRAMS = st.dictionaries(PATHS.map("{}.py".format), CONTENTS, min_size=1, max_size=4)
MANY = st.builds(lambda stem: {f"{stem}{number}_{stem}.py": RIGHT for number in range(101, 113)}, STEMS)
FILES = st.recursive(
    st.one_of(PROGRAMS, MANY, st.just({"leap.pdf": "%PDF"})),
    lambda inner: st.builds(
        lambda stem, up, packed, rest: {
            f"{stem}.zip": zipped({up + at: packed[at] for at in packed}),
            **rest,
        },
        STEMS,
        st.sampled_from(["", "../", "../ada/", "/"]),
        inner,
        st.one_of(st.just({}), inner),
    ),
    max_leaves=3,
)


def canvas_sheet(people):
    return [
        ["Student", "ID", "SIS Login ID", "Section", "Quiz (7)", "Leap years (8)"],
        ["    Points Possible", "", "", "", "5.00", "10.00"],
        *([name, number, login, "A", "4.00", ""] for number, name, login, _ in people),
    ]


def canvas(people, *, as_groups=False):
    download = {}
    for number, name, login, files in people:
        shown = f"{login}team" if as_groups and number != EVE else name
        start = re.sub(r"\W", "", re.sub(r"_(\d+)_", r"\1", shown).lower())
        for at, (file, content) in enumerate(files.items()):
            download[f"{start}_{number}_{100 * number + at}_{file.replace('/', '_')}"] = content
    return download, canvas_sheet(people)


def moodle(people, *, joint="/", as_groups=False):
    heads = "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Online text,Last modified (grade)"
    download, sheet = {}, [heads.split(",")]
    for number, name, login, files in people:
        group, typed = f"Lab {number % 10} Team {5 - number % 10}", "\n".join(files)
        sheet.append(
            [f"Participant {number}", name, f"{login}@x.example", "Submitted", group, "", "10.00", typed, "-"]
        )
        start = f"{group}_{105 - number % 10}" if as_groups else f"{name.replace('_', ' ')}_{number}"
        for file, content in files.items():
            own = file if joint == "/" else file.replace("/", "")
            download[f"{start}_assignsubmission_file{joint}{own}"] = content
    return download, sheet if as_groups else [[*row[:4], *row[5:]] for row in sheet]


def plain(people, *, wrapper="", as_zips=False):
    handed = {wrapper + login: files for _, _, login, files in people if files}
    if as_zips:
        return {f"{login}.zip": zipped(files) for login, files in handed.items()}, canvas_sheet(people)
    download = {f"{login}/{file}": files[file] for login, files in handed.items() for file in files}
    return download, canvas_sheet(people)


DOWNLOADS = {
    "Canvas": canvas,
    "Canvas groups": lambda people: canvas(people, as_groups=True),
    "Moodle": moodle,
    "Moodle flat": lambda people: moodle(people, joint="_"),
    "Moodle groups": lambda people: moodle(people, as_groups=True),
    "plain": plain,
    "plain zips in a folder": lambda people: plain(people, wrapper="Homework/", as_zips=True),
}


@pytest.fixture(scope="module")
def outcome(local, tmp_path_factory):
    """Grades a class with Eve in it. All runs share a folder, so that each program is run only once."""
    folder = tmp_path_factory.mktemp("class")

    def outcome(kind, has_sheet, name, files):
        download, sheet = DOWNLOADS[kind]([*CLASS[:2], (EVE, name, "eve", files), *CLASS[2:]])
        (folder / "in").write_bytes(zipped(download))
        with (folder / "sheet.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(sheet)
        grade(folder, local, gradebook=folder / "sheet.csv" if has_sheet else None)
        upload = (folder / "out" / out_folder.GRADEBOOK).read_text("utf-8-sig") if has_sheet else ""
        lines = [
            row for row in csv.reader(io.StringIO(upload)) if not {str(EVE), f"Participant {EVE}"} & {*row}
        ]
        return rows_in(folder / "out"), lines

    return outcome


@pytest.fixture(scope="module")
def baselines():
    return {}


@pytest.mark.slow
@pytest.mark.parametrize("kind", DOWNLOADS)
@settings(max_examples=12)
@given(
    has_sheet=st.booleans(), name=st.one_of(st.just("Eve"), WORDS.map(str.strip).filter(bool)), files=FILES
)
@example(has_sheet=True, name="Eve", files={"x_104_assignsubmission_file_leap.py": RIGHT})
@example(has_sheet=True, name="Grace Hopper_ 104 _9001", files={"leap.py": RIGHT})
@example(has_sheet=False, name="team_101", files={"leap.py": NEARLY})
def test_one_learner_changes_no_other_s_rows(outcome, baselines, kind, has_sheet, name, files):
    if (kind, has_sheet) not in baselines:
        baselines[kind, has_sheet] = outcome(kind, has_sheet, "Eve", {})
    (before, upload_before), (after, upload_after) = (
        baselines[kind, has_sheet],
        outcome(kind, has_sheet, name, files),
    )
    others = [row for row in before if row["id"] != str(EVE)]
    assert {row["score"] for row in others} - {""} == {"6", "8"}
    assert [row for row in after if row in others] == others
    assert not {row["id"] for row in after if row not in others} & {row["id"] for row in others} - {""}
    assert upload_after == upload_before
