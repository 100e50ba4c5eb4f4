"""Downloads from Blackboard and Brightspace, which hold every attempt. No program is run."""

import contextlib

import pytest

from sandtutor.classroom import archives, roster
from tests.support.grading import RIGHT, WRONG, blackboard_attempt, zipped

EARLY, LATE = "2024-09-20-09-05-07", "2024-09-21-22-35-00"
LEAP = {"leap.py": RIGHT}


@pytest.fixture
def read(tmp_path):
    """Gives the roster of a zip of these files."""
    with contextlib.ExitStack() as stack:

        def read(files):
            path = tmp_path / f"{len(list(tmp_path.iterdir()))}.zip"
            path.write_bytes(zipped(files))
            return roster.read(stack.enter_context(archives.opened(path)), ["leap.py"], "download")

        yield read


def contents(members):
    return [(one.name, one.read(1000).decode()) for one in members if not one.is_folder]


def work(found):
    return {one.id: dict(contents(one.members)) for one in found.learners}


def without_receipts(files):
    return {name: content for name, content in files.items() if not content.startswith("Name:")}


BLACKBOARD = {
    **blackboard_attempt("Ada Lovelace (ada)", EARLY, {"leap.py": WRONG, "coke.py": "first"}),
    **blackboard_attempt("Ada Lovelace (ada)", "2024-09-20-23-00-00", {"coke.py": "second"}),
    **blackboard_attempt("Ada Lovelace (ada)", LATE, LEAP),
    **blackboard_attempt("Kurt Gödel (kurt)", EARLY, LEAP),
}
IN_FOLDERS = {
    "index.html": "<html>",
    "11-900 - Ada Lovelace - Sep 20, 2024 905 AM/leap.py": WRONG,
    "11-900 - Ada Lovelace - Sep 20, 2024 905 AM/coke.py": "first",
    "11-900 - Ada Lovelace - Sep 20, 2024 1100 PM/coke.py": "second",
    "11-900 - Ada Lovelace - Sep 21, 2024 1035 PM/leap.py": RIGHT,
    "12-900 - Kurt Gödel - Sep 20, 2024 905 AM/leap.py": RIGHT,
}
FLAT = {name.replace("/", " - "): content for name, content in IN_FOLDERS.items()}


@pytest.mark.parametrize("around", ["", "Homework 1/"])
@pytest.mark.parametrize(
    ("layout", "files", "ids"),
    [
        ("Blackboard", BLACKBOARD, ["ada", "kurt"]),
        ("Brightspace", IN_FOLDERS, ["11-900", "12-900"]),
        ("Brightspace", FLAT, ["11-900", "12-900"]),
    ],
    ids=["Blackboard", "folders", "flat"],
)
def test_only_the_latest_attempt_counts_and_the_others_are_kept(read, around, layout, files, ids):
    found = read({around + name: content for name, content in files.items()})
    assert (found.layout, work(found), found.skipped) == (layout, dict.fromkeys(ids, LEAP), [])
    ada, kurt = found.learners
    assert (ada.name, ada.review_reason, ada.late) == ("Ada Lovelace", "", None)
    assert ada.notes == ("Of 3 attempts, only the latest counts, from 2024-09-21 22:35.",)
    assert contents(ada.earlier) == [("coke.py", "second"), ("coke.py", "first"), ("leap.py", WRONG)]
    assert (kurt.name, kurt.notes, kurt.earlier) == ("Kurt Gödel", (), [])


@pytest.mark.parametrize(
    "title", ["HW_1", "lab_1_2", "cs_101_200_3", "second_attempt", "Q_attempt_2", "a - b"]
)
@pytest.mark.parametrize(
    "users", [("van_dyke", "dyke"), ("665421", "007"), ("attempt", "a_attempt_b"), ("a_b",)]
)
def test_a_title_or_username_may_have_underscores_and_numbers(read, title, users):
    files = {}
    for user in users:
        files |= blackboard_attempt(f"Some (One) ({user})", EARLY, LEAP, title=title)
    found = read(files)
    assert (found.layout, work(found)) == ("Blackboard", dict.fromkeys(users, LEAP))
    assert {one.name for one in found.learners} == {"Some (One)"}


@pytest.mark.parametrize("title", ["HW_1", "lab_1_2"])
def test_the_names_are_enough_if_the_receipts_were_deleted(read, title):
    files = {}
    for user, time in [("van_dyke", EARLY), ("van_dyke", LATE), ("ada", EARLY)]:
        files |= blackboard_attempt(f"X ({user})", time, {"my%20leap.py": time}, title=title)
    assert work(read(without_receipts(files))) == {
        "ada": {"my leap.py": EARLY},
        "van_dyke": {"my leap.py": LATE},
    }


@pytest.mark.parametrize(
    ("original", "in_zip", "name"),
    [
        ("leap (2).py", "HW_ada_attempt_{}_leap%20%282%29.py", "leap (2).py"),
        ("my leap.py", "HW_ada_attempt_{}_my20leap.py", "my leap.py"),
        ("100%25.py", "HW_ada_attempt_{}_100%25.py", "100%25.py"),
        ("C:\\work\\leap.py", "HW_ada_attempt_{}_leap.py", "leap.py"),
        ("..", "HW_ada_attempt_{}_..%2Fleap.py", "leap.py"),
        ("闰年.py", "5f3a9c0e.py", "闰年.py"),
    ],
)
def test_a_file_gets_its_original_name_back(read, original, in_zip, name):
    in_zip = in_zip.format(EARLY)
    receipt = (
        f"\ufeffName: Ada (ada)\r\n\r\nFiles:\r\n\tOriginal filename: {original}\r\n\tFilename: {in_zip}\r\n"
    )
    found = read({f"HW_ada_attempt_{EARLY}.txt": receipt, in_zip: RIGHT})
    assert (work(found), found.learners[0].review_reason) == ({"ada": {name: RIGHT}}, "")


def test_a_translated_download_is_known_by_its_receipts(read):
    name = f"Taak_1_ada_poging_{EARLY}"
    receipt = f"Naam: Ada (ada)\n\nBestanden:\n\tOorspronkelijke naam: leap.py\n\tBestandsnaam: {name}_x.py\n"
    assert work(read({f"{name}.txt": receipt, f"{name}_x.py": RIGHT})) == {"ada": LEAP}
    assert read({f"{name}_x.py": RIGHT}).layout == "plain"


def test_nothing_that_a_learner_names_or_types_changes_an_owner(read):
    forged = blackboard_attempt("Ada Lovelace (ada)", "2030-01-01-00-00-00", {"leap.py": WRONG})
    comment = (
        f"Name: Ada (ada)\n\nFiles:\n\tOriginal filename: a.py\n\tFilename: extra.py\n\tFilename: {EARLY}"
    )
    files = blackboard_attempt("Ada Lovelace (ada) (eve)", LATE, forged | {".txt": "x"}, comment=comment)
    found = read(files | blackboard_attempt("Ada Lovelace (ada)", EARLY, LEAP) | {"extra.py": RIGHT})
    assert work(found) == {"ada": LEAP, "eve": forged | {".txt": "x"}, "extra": {"extra.py": RIGHT}}
    assert not any(one.notes for one in found.learners)


@pytest.mark.parametrize(
    ("layout", "eve", "ada"),
    [
        ("Moodle", "Eve_2_assignsubmission_file_", "Ada_1_assignsubmission_file_leap.py"),
        ("Canvas", "eve_2_9002_", "ada_1_9001_leap.py"),
        ("Brightspace", "2-9 - Eve - Sep 1, 2024 100 PM - ", "1-9 - Ada - Sep 1, 2024 100 PM - leap.py"),
    ],
)
@pytest.mark.parametrize("is_alone", [False, True])
def test_a_receipt_that_is_uploaded_to_another_lms_claims_nothing(read, layout, eve, ada, is_alone):
    receipt = f"Name: Eve (eve)\n\nFiles:\n\tOriginal filename: {'x' * 200}.py\n\tFilename: {ada}\n"
    found = read({f"{eve}HW_eve_attempt_{EARLY}.txt": receipt} | ({} if is_alone else {ada: RIGHT}))
    assert (found.layout, [len(one.members) for one in found.learners]) == (layout, [1] * (2 - is_alone))


def test_a_group_is_not_taken_for_a_learner_of_its_name(read):
    files = blackboard_attempt("Team_ada", EARLY, {"leap.py": WRONG}) | blackboard_attempt(
        "Team_ada", LATE, LEAP
    )
    (team,) = read(files).learners
    assert (team.id, team.is_group, contents(team.members)) == ("Team_ada", True, [("leap.py", RIGHT)])


def test_a_latest_attempt_with_no_file_keeps_the_earlier_ones_in_view(read):
    (ada,) = read(
        blackboard_attempt("A (ada)", EARLY, LEAP) | blackboard_attempt("A (ada)", LATE, {})
    ).learners
    assert (ada.members, contents(ada.earlier)) == ([], [("leap.py", RIGHT)])


@pytest.mark.parametrize(
    ("lost", "is_flagged"), [("rules.py", True), ("work.zip", True), ("essay.pdf", False)]
)
def test_a_program_that_the_receipt_lists_must_be_there(read, lost, is_flagged):
    files = blackboard_attempt("A (ada)", EARLY, LEAP | {lost: ""})
    (ada,) = read({name: files[name] for name in files if not name.endswith(lost)}).learners
    assert ada.review_reason == f"Blackboard's receipt lists {lost}, which the download lacks." * is_flagged


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Sep 20, 2024 959 AM", "Sep 20, 2024 1000 AM"),
        ("Sep 20, 2024 1259 AM", "Sep 20, 2024 100 AM"),
        ("Sep 20, 2024 1159 AM", "Sep 20, 2024 1200 PM"),
        ("Sep 20, 2024 1259 PM", "Sep 20, 2024 101 PM"),
        ("Sep 20, 2024 115 PM", "Sep 20, 2024 1105 PM"),
        ("Sep 9, 2024 1159 PM", "Sep 10, 2024 1200 AM"),
        ("Sept. 30, 2024 0741 p.m.", "Oct. 1, 2024 741\u202fAM"),
        ("31 December, 2024 1035PM", "1 January, 2025 905AM"),
        ("2 May 2024 959", "2 May 2024 2135"),
    ],
)
def test_brightspace_s_times_are_put_in_order(read, earlier, later):
    found = read({f"1-9 - Ada - {earlier} - leap.py": WRONG, f"1-9 - Ada - {later}/leap.py": RIGHT})
    assert (work(found), found.learners[0].review_reason) == ({"1-9": LEAP}, "")


@pytest.mark.parametrize(
    "files",
    [
        {"1-9 - A - 2 mei 2024 959/leap.py": WRONG, "1-9 - A - 3 mei 2024 959/leap.py": RIGHT},
        {"1-9 - A - 01-02-2024 1000/leap.py": WRONG, "1-9 - A - 02-01-2024 1000/leap.py": RIGHT},
        {"1-9 - A - Feb 30, 2024 100 PM/leap.py": WRONG, "1-9 - A - Mar 1, 2024 100 PM/leap.py": RIGHT},
        {"1-9 - A - May 2, 2024 100 PM/leap.py": WRONG, "1-9 - A - May 2, 2024 100 PM (1)/leap.py": RIGHT},
        blackboard_attempt("A (a)", "2024-13-01-00-00-00", LEAP) | blackboard_attempt("A (a)", LATE, LEAP),
    ],
)
def test_attempts_that_cannot_be_ordered_are_left_for_review(read, files):
    (ada,) = read(files).learners
    assert ada.review_reason == "The download does not say which of 2 attempts is the latest."
    assert (len(contents(ada.members)), ada.earlier, ada.notes) == (2, [], ())


def test_one_attempt_needs_no_readable_time(read):
    (ada,) = read({"1-9 - Ada - 2 mei 2024 959/leap.py": RIGHT}).learners
    assert (ada.id, ada.review_reason) == ("1-9", "")


def test_attempts_at_two_assignments_do_not_replace_each_other(read):
    files = blackboard_attempt("A (a)", EARLY, LEAP) | blackboard_attempt("A (a)", LATE, LEAP, title="Quiz")
    assert "different assignments: HW; Quiz." in read(files).learners[0].review_reason


@pytest.mark.parametrize(
    ("name", "who", "file"),
    [
        ("1-9 - Ada Byron - King - May 2, 2024 100 PM - leap - Copy.py", "Ada Byron - King", "leap - Copy.py"),
        ("1-9 - Ada Lovelace- May 2, 2024 100 PM - leap.py", "Ada Lovelace", "leap.py"),
        ("1-9 - s2024001 - Ada Smith-May - May 2, 2024 100 PM - a_1_200_b.py", "s2024001 - Ada Smith-May", "a_1_200_b.py"),
        ("1-9 - Team 2024 12 - Ada - May 2, 2024 100 PM/index.html", "Team 2024 12 - Ada", "index.html"),
        ("1-9 - A - Team 2024 12 - May 2, 2024 100 PM/leap.py", "A - Team 2024 12", "leap.py"),
        ("1-9 - Eve - May 2, 2024 100 PM - 2-9 - Ada - May 3, 2024 100 PM - leap.py", "Eve", "2-9 - Ada - May 3, 2024 100 PM - leap.py"),
    ],
)  # fmt: skip
def test_brightspace_s_name_ends_at_the_first_time(read, name, who, file):
    (one,) = read({name: RIGHT}).learners
    assert (one.id, one.name, one.members[0].name) == ("1-9", who, file)
    assert name.replace("/", " - ") == one.prefix + file


def test_a_brightspace_group_s_attempts_are_one_submission(read):
    files = {
        "5-9 - Red - Kurt - May 2, 2024 100 PM/leap.py": WRONG,
        "5-9 - Red - Ada - May 3, 2024 100 PM/leap.py": RIGHT,
    }
    assert work(read(files)) == {"5-9": LEAP}


def test_two_learners_with_one_name_are_not_two_attempts(read):
    found = read({f"{number}-9 - Li Wei - May {number}, 2024 100 PM/leap.py": RIGHT for number in (1, 2)})
    assert [(one.id, "has the same name" in one.review_reason) for one in found.learners] == [
        ("1-9", True),
        ("2-9", True),
    ]
