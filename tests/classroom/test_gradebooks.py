"""The sheet to upload has each grade in its learner's row, and nothing else that an import would act on."""

import csv
import io

import pytest

from sandtutor import UsageError
from sandtutor.classroom import gradebook, roster
from sandtutor.classroom.archives import Member
from sandtutor.classroom.rows import GradeRow
from sandtutor.classroom.sheet_layouts import ColumnChoice
from tests.support.grading import RIGHT, blackboard_attempt

# ADA and KURT stand where their grades belong.
CANVAS = [
    [
        "Student",
        "ID",
        "SIS User ID",
        "SIS Login ID",
        "Section",
        "Quiz (7)",
        "Leap years (8)",
        "Current Score",
    ],
    ["", "", "", "", "", "", "Manual Posting", ""],
    ["    Points Possible", "", "", "", "", "5.00", "10.00", "(read only)"],
    ["Lovelace, Ada", "101", "007", "ada@school.example", "A; B", "4.50", "ADA", "90.00"],
    ["Gödel, Kurt", "102", "008", "kurt@school.example", 'The "late" one', "", "KURT", ""],
    ["Turing, Alan", "103", "009", "alan@school.example", "A", "EX", "3.00", "30.00"],
]
MOODLE = [
    ["Identifier", "Full name", "Email address", "Status", "Grade", "Maximum grade", "Grade can be changed", "Last modified (grade)", "Feedback comments"],
    ["Participant 101", "Ada Lovelace", "ada@school.example", "Submitted", "ADA", "10.00", "Yes", "-", "Two\nlines"],
    ["Participant 102", "Kurt Gödel", "kurt@school.example", "Submitted", "KURT", "10.00", "Yes", "-", ""],
    ["Participant 103", "Alan Turing", "alan@school.example", "No submission", "3.00", "10.00", "Yes", "-", ""],
]  # fmt: skip
GERMAN = [
    ["ID", "Vollständiger Name", "E-Mail-Adresse", "Status", "Bewertung", "Bestwertung", "Bewertung kann geändert werden", "Zuletzt geändert (Bewertung)", "Feedback als Kommentar"],
    *([row[0].replace("Participant ", "Teilnehmer/in"), *row[1:]] for row in MOODLE[1:]),
]  # fmt: skip

LEAP_IN_BLACKBOARD = "Leap years [Total Pts: 10 Score] |664617"
BLACKBOARD = [
    ["Last Name", "First Name", "Username", "Student ID", "Last Access", "Availability", "Total [Total Pts: up to 1,015 Score] |5", "Quiz, a, b, c [Total Pts: 5 Score] |7", LEAP_IN_BLACKBOARD],
    ["Lovelace", "Ada", "ada", "101", "2024-09-20 09:05:07", "Yes", "4.50", "4.50", "ADA"],
    ["Gödel", "Kurt", "k_godel", "102", "", "Yes", "", "", "KURT"],
    ["Turing", "Alan", "alan", "103", "", "Yes", "3.00", "", "3.00"],
]  # fmt: skip
LEAP_IN_BRIGHTSPACE = "Leap years Points Grade <Numeric MaxPoints:10 Weight:4.35 Category:Weekly work>"
BRIGHTSPACE = [
    ["OrgDefinedId", "Username", "Last Name", "First Name", "Quiz Points Grade <Numeric MaxPoints:5>", LEAP_IN_BRIGHTSPACE, "Calculated Final Grade Numerator", "End-of-Line Indicator"],
    ["#101", "#ada", "Lovelace", "Ada", "4.5", "ADA", "4.5", "#"],
    ["#102", "#kg02", "Gödel", "Kurt", "", "KURT", "0", "#"],
    ["#103", "#alan", "Turing", "Alan", "", "3", "3", "#"],
]  # fmt: skip


def saved(rows, ada="", kurt="", *, decimal=".", encoding="utf-8", before="", after="", **dialect):
    sheet = io.StringIO()
    for row in rows:
        cells = [{"ADA": ada, "KURT": kurt}.get(cell, cell) for cell in row]
        cells = [cell.replace(".", decimal) if cell[:1].isdigit() else cell for cell in cells]
        csv.writer(sheet, **{"lineterminator": "\n", **dialect}).writerow(cells)
    return (before + sheet.getvalue() + after).encode(encoding)


def changed(rows, row, **cells):
    """With other cells in one row, each named by its column's number: `c4="x"`."""
    rows = [list(one) for one in rows]
    for column, cell in cells.items():
        rows[row][int(column[1:])] = cell
    return rows


def with_column(rows, at, *cells):
    return [[*row[:at], cell, *row[at:]] for row, cell in zip(rows, cells, strict=True)]


IN_CANVAS = ("lovelaceada_101_9001_leap.py", "gödelkurt_102_9002_leap.py")
IN_MOODLE = ("Ada Lovelace_101_assignsubmission_file_leap.py", "Kurt Gödel_102_assignsubmission_file_leap.py")
IN_BLACKBOARD = tuple(f"HW_1_{user}_attempt_2024-09-20-22-35-07_leap.py" for user in ("ada", "k_godel"))


def in_brightspace(*names):
    return tuple(f"{11 + at}-900 - {name} - Sep 20, 2024 935 PM - leap.py" for at, name in enumerate(names))


IN_BRIGHTSPACE = in_brightspace("Ada Lovelace", "Kurt Gödel")
NO_ROW = "No one row of the gradebook is theirs."


class FilledGradebook:
    """The sheet to upload for a download with these file names, whose learners get `scores` out of 3."""

    def __init__(self, path, names, scores, column, grade_as):
        sheet = gradebook.read(path, ColumnChoice(column, ["Leap years"], grade_as))
        members = [Member((name,), 1, lambda _: RIGHT.encode()) for name in names]
        found = roster.read(members, ["leap.py"], "download", sheet)
        learners = dict(zip(sorted(names), enumerate(found.learners), strict=True))
        book = gradebook.Gradebook(sheet, found)
        self.learners, self.notes = [learners[name][1] for name in names], []
        for name, score in zip(names, scores, strict=False):
            number, learner = learners[name]
            row = GradeRow(
                learner.name, learner.id, "failed", None if learner.review_reason else score, 3, None, ""
            )
            self.notes.append(book.fill(number, row))
        self.rows = list(csv.reader(io.StringIO(book.as_bytes().decode("utf-8-sig"), newline="")))
        self.warnings, self.absent = list(book.warnings()), [one.id for one in book.absent]
        if sheet.system == "Canvas":
            self.grades = {row[1]: row[-1] for row in self.rows[1:] if row[1]}
        elif sheet.system == "Blackboard":
            self.grades = {row[-2]: row[-1] for row in self.rows[1:]}
        elif sheet.system == "Brightspace":
            self.grades = {row[0].lstrip("#"): row[-2] for row in self.rows[1:]}
        else:
            self.grades = {row[0][-3:]: row[1 + bool(sheet.names)] for row in self.rows[1:]}


@pytest.fixture
def fill(tmp_path):
    def fill(sheet, names=IN_CANVAS, scores=(3, 2), *, column=None, grade_as=None):
        (tmp_path / "book.csv").write_bytes(sheet if isinstance(sheet, bytes) else saved(sheet))
        return FilledGradebook(tmp_path / "book.csv", names, scores, column, grade_as)

    return fill


BOTH = {"101": "10.00", "102": "6.67"}
SAVINGS = {
    "clean": {},
    "BOM and CRLF": {"encoding": "utf-8-sig", "lineterminator": "\r\n"},
    "CR": {"lineterminator": "\r", "quoting": csv.QUOTE_ALL},
    "semicolons and decimal commas": {"delimiter": ";", "decimal": ","},
    "tabs": {"delimiter": "\t"},
    "Unicode text": {"delimiter": "\t", "encoding": "utf-16", "lineterminator": "\r\n"},
    "all quoted": {"quoting": csv.QUOTE_ALL, "decimal": ","},
    "empty rows": {"before": "\n,,,\n", "after": ",,,,,,,\n\n", "lineterminator": "\n\n"},
    "Excel's sep line": {"before": "sep=;\n", "delimiter": ";"},
    "a title": {"before": "Python 1\nMondays, room A, spring term\n", "delimiter": ";"},
}
UPLOADS = {
    "Canvas": (CANVAS, IN_CANVAS, [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Leap years (8)"],
        ["    Points Possible", "", "", "", "", "10.00"],
        ["Lovelace, Ada", "101", "007", "ada@school.example", "A; B", "10.00"],
        ["Gödel, Kurt", "102", "008", "kurt@school.example", 'The "late" one', "6.67"],
    ]),
    "Moodle": (MOODLE, IN_MOODLE, [
        ["Identifier", "Full name", "Grade", "Last modified (grade)"],
        ["Participant 101", "Ada Lovelace", "10.00", "-"],
        ["Participant 102", "Kurt Gödel", "6.67", "-"],
    ]),
    "Blackboard": (BLACKBOARD, IN_BLACKBOARD, [
        ["Last Name", "First Name", "Username", LEAP_IN_BLACKBOARD],
        ["Lovelace", "Ada", "ada", "10.00"],
        ["Gödel", "Kurt", "k_godel", "6.67"],
    ]),
    "Brightspace": (BRIGHTSPACE, IN_BRIGHTSPACE, [
        ["OrgDefinedId", "Username", LEAP_IN_BRIGHTSPACE, "End-of-Line Indicator"],
        ["#101", "#ada", "10.00", "#"],
        ["#102", "#kg02", "6.67", "#"],
    ]),
    "German": (GERMAN, IN_MOODLE, [
        ["ID", "Vollständiger Name", "Bewertung", "Zuletzt geändert (Bewertung)"],
        ["Teilnehmer/in101", "Ada Lovelace", "10.00", "-"],
        ["Teilnehmer/in102", "Kurt Gödel", "6.67", "-"],
    ]),
}  # fmt: skip
EITHER_LANGUAGE = pytest.mark.parametrize("rows", [MOODLE, GERMAN], ids=["English", "German"])


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("system", UPLOADS)
def test_the_upload_has_only_what_the_import_needs_however_the_sheet_was_saved(fill, system, saving):
    rows, names, expected = UPLOADS[system]
    found = fill(saved(rows, **SAVINGS[saving]), names)
    absent = ["alan" if system == "Blackboard" else "103"]
    assert (found.rows, found.absent, found.warnings, found.notes) == (expected, absent, [], ["", ""])


def test_canvas_gets_the_header_that_it_insists_on(fill):
    found = fill(b"ID,LastName,FirstName,Leap years (8)\n,Points Possible,,4\n101,Lovelace,Ada\n")
    assert found.rows[::2] == [UPLOADS["Canvas"][2][0], ["Lovelace, Ada", "101", "", "", "", "4.00"]]


def test_no_score_gives_no_row_and_a_replaced_grade_is_named(fill):
    found = fill(saved(CANVAS, "9.00", "1.00"), scores=(None, 1.5))
    assert (found.grades, found.notes[1]) == ({"102": "5.00"}, "The gradebook had 1.00, which 5.00 replaces.")
    assert found.warnings == ["The upload replaces grades that are there: Gödel, Kurt (1.00 to 5.00)."]


@pytest.mark.parametrize(("cell", "state"), [("EX", "is excused"), ("N/A", "is not given this")])
def test_an_excused_learner_stays_excused(fill, cell, state):
    found = fill(saved(CANVAS, cell))
    assert (found.grades, state in found.notes[0]) == ({"102": "6.67"}, True)
    assert found.warnings == [f"Not in the sheet to upload: Lovelace, Ada. {found.notes[0]}"]


def test_without_points_canvas_gets_percentages(fill):
    assert fill([CANVAS[0], *CANVAS[3:]]).grades == {"101": "100.00%", "102": "66.67%"}


@pytest.mark.parametrize("marks", [("", "", "complete"), ("10.00", "0.00", "10.00")])
def test_a_partial_score_stays_out_of_a_column_that_looks_complete_or_incomplete(fill, marks):
    sheet = saved(changed(CANVAS, 5, c6=marks[2]), *marks[:2])
    found = fill(sheet)
    assert found.grades == {"101": "10.00"}
    assert "Gödel, Kurt. Leap years (8) seems to be complete/incomplete" in found.warnings[0]
    assert fill(sheet, grade_as="complete").grades == {"101": "10.00", "102": "0.00"}
    assert fill(sheet, grade_as="points").grades == BOTH


def test_an_empty_column_could_be_either(fill):
    rows = changed(CANVAS, 5, c6="")
    assert "would make 1 partial score complete" in fill(rows).warnings[0]
    assert fill(rows, scores=(3, 0)).warnings == fill(rows, grade_as="points").warnings == []


def test_a_column_with_no_points_needs_the_teacher_s_word(fill):
    rows = changed(CANVAS, 2, c6="0.00")
    with pytest.raises(UsageError, match="has no points"):
        fill(rows)
    assert fill(rows, grade_as="complete").grades == {"101": "complete", "102": "incomplete"}
    assert fill(rows, grade_as="points").grades == {"101": "3.00", "102": "2.00"}


def test_extra_credit_is_kept_where_it_can_be(fill):
    assert fill(CANVAS, scores=[4.5]).grades == {"101": "15.00"}
    found = fill(MOODLE, IN_MOODLE, scores=[4.5])
    assert (found.grades, "cut to fit" in found.notes[0]) == ({"101": "10.00"}, True)


@pytest.mark.parametrize(
    ("name", "owner"),
    [
        ("team_12_102_9001_leap.py", "102"),
        ("team_101_102_9001_leap.py", "102"),
        ("team_101_LATE_102_9001_leap.py", "102"),
        ("team_101_102_text.html", "102"),
        ("gödelkurt_102_9001_20260042_leap.py", "102"),
        ("team_101_999_9001_leap.py", None),
        ("gödelkurt_102_9001_lovelaceada_101_9000_leap.py", None),
        ("lovelaceada_101_9000_102_9001_leap.py", None),
        ("stranger_999_9001_101_9000_leap.py", None),
    ],
)
def test_the_sheet_settles_a_canvas_name_that_reads_two_ways_or_nobody_gets_it(fill, name, owner):
    found = fill(CANVAS, [name])
    assert found.grades == ({owner: "10.00"} if owner else {})
    assert bool(found.learners[0].review_reason) == (not owner)


def test_a_canvas_group_has_one_row_and_its_other_members_none(fill):
    found = fill(CANVAS, ["red_102_9001_leap.py"])
    assert (found.grades, found.warnings[0][:30]) == ({"102": "10.00"}, "These look like groups: red. C")


@pytest.mark.parametrize(
    "names", [("ada", "kurt"), ("7", "008"), ("ada_lovelace", "Kurt Godel"), ("101", "102")]
)
@pytest.mark.parametrize("column", [None, "leap YEARS", "Leap years (8)", "8"])
def test_a_plain_folder_is_matched_by_login_id_or_name(fill, names, column):
    assert fill(CANVAS, [f"{name}.py" for name in names], column=column).grades == BOTH


def test_a_name_that_two_share_is_never_guessed(fill):
    found = fill([*CANVAS, ["Lovelace, Ada", "104"]], ["Ada Lovelace.py", "kurt.py"])
    assert (found.grades, found.notes[0]) == ({"102": "6.67"}, NO_ROW)


def test_a_login_s_parts_keep_their_order(fill):
    rows = changed(changed(CANVAS, 3, c3="li.wei"), 4, c3="wei.li")
    assert fill(rows, ["li_wei.py", "wei_li.py"]).grades == BOTH


def test_two_plain_copies_for_one_row_leave_it_open(fill):
    found = fill(CANVAS, ["ada.py", "ada (2).py", "kurt.py"], (0, 3, 2))
    assert (found.grades, found.absent) == ({"102": "6.67"}, ["103"])
    assert "More than one submission" in found.warnings[0]


def test_a_cell_that_a_learner_can_edit_wins_no_plain_folder(fill):
    found = fill(changed(MOODLE, 3, c2="ada_lovelace@example.org"), ["ada_lovelace.py", "102.py"])
    assert found.grades == {"102": "6.67"}


@EITHER_LANGUAGE
@pytest.mark.parametrize(
    ("groups", "folders"),
    [
        (("Lab 1 Team 2", "Lab 2 Team 1"), ("Lab 1 Team 2", "Lab 2 Team 1")),
        (("Team 1.2", "Team 12"), ("Team 1.2", "Team 12")),
        (("A_B: C", "R & D"), ("A B C", "R amp; D")),
        (("Kurt Gödel", "Ada Lovelace"), ("Kurt Gödel", "Ada Lovelace")),
    ],
)
def test_a_moodle_group_s_grade_goes_to_its_own_members(fill, rows, groups, folders):
    rows = with_column(rows, 4, "Group" if rows is MOODLE else "Gruppe", *groups, groups[1])
    names = [
        f"{name}_{number}_assignsubmission_file_leap.py"
        for name, number in zip(folders, (102, 101), strict=True)
    ]
    assert fill(rows, names).grades == BOTH | {"103": "6.67"}
    if "Gödel" not in groups[0]:
        assert fill(rows, names[:1]).grades == {"101": "10.00"}


def test_an_older_moodle_has_a_folder_for_each_member(fill):
    rows = with_column(MOODLE, 4, "Group", "Red", "Red", "Blue")
    assert fill(rows, [f"Red-{name}" for name in IN_MOODLE]).grades == BOTH


@EITHER_LANGUAGE
@pytest.mark.parametrize("name", ["Someone Else", "Rudolf Gödel", "Gödel", "Team Kurt Gödel"])
def test_a_moodle_folder_needs_the_row_s_whole_name(fill, rows, name):
    found = fill(rows, [IN_MOODLE[0], IN_MOODLE[1].replace("Kurt Gödel", name)])
    assert (found.grades, found.notes[1]) == ({"101": "10.00"}, NO_ROW)


@EITHER_LANGUAGE
def test_blind_marking_goes_by_number(fill, rows):
    names = [f"Participant_{number}_assignsubmission_file_leap.py" for number in (101, 102)]
    assert fill([[row[0], *row[3:]] for row in rows], names).grades == BOTH


@pytest.mark.parametrize(("rows", "no"), [(MOODLE, "No"), (GERMAN, "Nein")])
def test_a_locked_row_is_left_out_and_named(fill, rows, no):
    found = fill(changed(rows, 2, c6=no), IN_MOODLE)
    assert found.grades == {"101": "10.00"}
    assert found.warnings[0].startswith("Not in the sheet to upload: Kurt Gödel. The grade is locked")


@pytest.mark.parametrize(
    ("rows", "status", "is_draft"),
    [
        (MOODLE, "Draft (not submitted) - 2 days late", True),
        (MOODLE, "Reopened", True),
        (GERMAN, "Entwurf (nicht abgegeben)", True),
        (changed(GERMAN, 0, c3="狀態"), "草稿\uff08尚未繳交\uff09", True),
        (MOODLE, "Submitted for grading - Extension granted until: 5 May (Friday)", False),
    ],
)
def test_a_draft_is_the_teacher_s_to_decide(fill, rows, status, is_draft):
    found = fill(changed(rows, 2, c3=status), IN_MOODLE)
    assert (bool(found.learners[1].review_reason), "102" not in found.grades) == (is_draft, is_draft)


@EITHER_LANGUAGE
@pytest.mark.parametrize("maximum", ["100.000", "100,000", "100", "100.00000"])
def test_moodle_s_maximum_may_have_any_decimals(fill, rows, maximum):
    rows = [[maximum if cell == "10.00" else cell for cell in row] for row in rows]
    assert fill(rows, IN_MOODLE).grades == {"101": "100.00", "102": "66.67"}


@pytest.mark.parametrize("steps", ["1\n2\n3", "poor\nfair\ngood"])
@pytest.mark.parametrize(
    ("rows", "heading", "column"),
    [(MOODLE, "Scale", None), (GERMAN, "Skala", None), (GERMAN, "Skala", "Bewertung")],
)
def test_a_scale_is_refused_in_any_language(fill, rows, heading, column, steps):
    rows = with_column([[*row[:5], *row[6:]] for row in changed(rows, 3, c4="")], 5, heading, *[steps] * 3)
    with pytest.raises(UsageError, match=r"is a scale \(\w+, \w+, \w+\)"):
        fill(rows, IN_MOODLE, column=column)


def test_moodle_gets_the_time_of_the_grade_back_and_no_other(fill):
    then = "Montag, 5. Mai 2025, 10:30"
    rows = with_column(
        changed(GERMAN, 2, c7=then), 7, "Zuletzt geändert (Abgabe)", *["4. Mai 2025, 09:00"] * 3
    )
    found = fill(rows, IN_MOODLE)
    assert [row[-1] for row in found.rows] == ["Zuletzt geändert (Bewertung)", "-", then]
    assert "may skip those who were graded before: Kurt Gödel." in found.warnings[0]
    assert "Moodle refuses the upload" in fill([row[:7] for row in MOODLE], IN_MOODLE).warnings[0]


@pytest.mark.parametrize("delimiter", [",", ";"])
@pytest.mark.parametrize("typed", ["a|b;c,d\t" * 40, "\nStudent,ID,A (1)\nStudent;ID;A (1)\n", "=1+1"])
def test_a_learner_s_online_text_changes_nothing(fill, typed, delimiter):
    rows = with_column(MOODLE, 7, "Online text", "", "", typed)
    assert fill(saved(rows, delimiter=delimiter), IN_MOODLE).rows == UPLOADS["Moodle"][2]


@pytest.mark.parametrize(("name", "written"), [("=1+1", "'=1+1"), ("Points Possible", "points possible")])
def test_a_learner_s_name_stays_a_name(fill, name, written):
    found = fill(changed(CANVAS, 3, c0=name))
    assert (found.rows[2][0], found.grades) == (written, BOTH)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "is not a sheet of grades from Canvas"),
        (b"name,mark\nAda,1\n", "is not a sheet of grades from Canvas"),
        (b"PK\x03\x04rest", "is an Excel or OpenDocument file. Save it as CSV"),
        (saved(MOODLE), "is from Moodle, and the submissions are from Canvas"),
        (saved(MOODLE).replace(b"10.00", b""), "Grade has no maximum"),
        (saved(CANVAS).replace(b"Leap years", b"Homework"), r"--column: 'Quiz \(7\)', 'Homework \(8\)'"),
        (saved(CANVAS).replace(b",101,", b",1.01E+02,"), r"row 4: the ID 1.01E\+02 is not a whole number"),
        (saved(CANVAS).replace(b"10.00", b"ten"), "row 3: the points of Leap years .8. are 'ten'"),
        (saved(CANVAS).replace(b",10", b",20"), "No submission belongs to anyone"),
        (saved(CANVAS) + b'"Hopper, Grace,104\n', "row 7: a quotation mark is never closed"),
        (b'Student,ID,A (1)\nPoints Possible,,"1,000"\nAda,101,\n', "1,000 could have decimals or thousands"),
        (b"x" * 20_000_001, "larger than 20 MB"),
        (saved(CANVAS, encoding="cp1252"), 'Save it as "CSV UTF-8"'),
        (saved(CANVAS, encoding="utf-16")[:-1], 'Save it as "CSV UTF-8"'),
    ],
    ids=range(14),
)
def test_a_sheet_that_cannot_be_filled_in_says_why(fill, data, reason):
    with pytest.raises(UsageError, match=reason):
        fill(data)


def blackboard_with(heading):
    return changed(BLACKBOARD, 0, c8=f"Leap years [{heading}] |664617")


def test_blackboard_gets_every_cell_quoted_and_an_absent_learner_can_get_a_mark(tmp_path):
    (tmp_path / "book.xls").write_bytes(saved(BLACKBOARD, encoding="utf-16", delimiter="\t"))
    sheet = gradebook.read(tmp_path / "book.xls", ColumnChoice("664617", []))
    book = gradebook.Gradebook(
        sheet, roster.read([Member((IN_BLACKBOARD[0],), problem="x")], ["leap.py"], "")
    )
    book.fill(2, GradeRow("Turing, Alan", "alan", "missing", 1, 2, None, ""))
    assert book.as_bytes().splitlines()[1:] == [b'"Turing","Alan","alan","5.00"']


@pytest.mark.parametrize(
    ("cell", "grade", "note"),
    [
        ("Needs Grading", "10.00", ""),
        ("Needs Marking", "10.00", ""),
        ("Needs Grading(8.00)", "10.00", "The gradebook had 8.00, which 10.00 replaces."),
        ("Exempt", None, "Blackboard says that this learner is exempt."),
        ("In Progress", None, ""),
        ("In Progress(8.00)", None, ""),
    ],
)
def test_blackboard_s_words_in_a_cell_are_not_grades(fill, cell, grade, note):
    found = fill(saved(BLACKBOARD, cell), IN_BLACKBOARD)
    assert (found.grades.get("ada"), found.notes[0]) == (grade, note)
    assert ("may be a draft" in found.learners[0].review_reason) == cell.startswith("In")


@pytest.mark.parametrize(
    ("heading", "grade_as", "grades"),
    [
        ("Total Pts: 10", None, ["10.00", "6.67"]),
        ("Total Pts: 7.5 Score", None, ["7.50", "5.00"]),
        ("Total Pts: 1,500 Score", None, ["1500.00", "1000.00"]),
        ("Total Pts: 100 Percentage", None, ["100.00", "66.67"]),
        ("Total Pts: 100 Letter +/- 2", None, ["100.00", "66.67"]),
        ("Total Pts: 10 Complete/Incomplete", "complete", ["Complete", "Incomplete"]),
        ("Total Pts: 10 Complete/Incomplete", "points", ["10.00", "6.67"]),
        ("Total Pts: 10 Score", "complete", ["10.00", "0.00"]),
        ("Puntos totales: 7,5 Puntuación", "points", ["7.50", "5.00"]),
    ],
)
def test_blackboard_s_heading_gives_the_points(fill, heading, grade_as, grades):
    assert list(fill(blackboard_with(heading), IN_BLACKBOARD, grade_as=grade_as).grades.values()) == grades


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_translated_blackboard_sheet_goes_by_position(fill, delimiter):
    rows = changed(
        blackboard_with("Puntos: 100 Nota"), 0, c0="Apellidos", c1="Nombre", c2="Nombre de usuario"
    )
    assert fill(saved(rows, delimiter=delimiter), IN_BLACKBOARD).grades == {
        "ada": "100.00",
        "k_godel": "66.67",
    }


def test_a_username_gets_back_the_zeros_that_a_spreadsheet_dropped(fill):
    names = [name.replace("ada", "0071").replace("k_godel", "K_Godel") for name in IN_BLACKBOARD]
    assert fill(changed(BLACKBOARD, 1, c2="71"), names).grades == {"0071": "10.00", "k_godel": "6.67"}


def test_without_a_receipt_the_sheet_settles_a_username_or_nobody_gets_it(fill):
    assert fill(BLACKBOARD, IN_BLACKBOARD[1:]).grades == {"k_godel": "10.00"}
    found = fill(changed(BLACKBOARD, 3, c2="godel"), IN_BLACKBOARD[1:])
    assert (found.grades, "whether k_godel or godel" in found.learners[0].review_reason) == ({}, True)


def test_a_blackboard_group_never_gets_a_learner_s_row(tmp_path):
    (tmp_path / "book.csv").write_bytes(saved(BLACKBOARD))
    sheet = gradebook.read(tmp_path / "book.csv", ColumnChoice(None, ["Leap years"]))
    files = blackboard_attempt("ada", "2024-09-20-22-35-07", {"leap.py": RIGHT})
    members = [Member((name,), 1, lambda _, name=name: files[name].encode()) for name in files]
    with pytest.raises(UsageError, match="If these are groups, leave out --gradebook"):
        gradebook.Gradebook(sheet, roster.read(members, ["leap.py"], "download", sheet))


@pytest.mark.parametrize(
    "names",
    [
        ("Lovelace, Ada", "Godel Kurt"),
        ("ada Ada Lovelace", "kg02 Kurty G"),
        ("101 - Lovelace- Ada", "Kurt Gödel (kg02)"),
    ],
)
def test_brightspace_s_names_are_matched_as_schools_write_them(fill, names):
    found = fill(BRIGHTSPACE, in_brightspace(*names))
    assert (found.grades, [one.name for one in found.learners]) == (BOTH, ["Lovelace, Ada", "Gödel, Kurt"])


@pytest.mark.parametrize("name", ["Kurt", "Kurt Rudolf Gödel", "alan Smith", "Red - Kurt Gödel", "Team 102"])
def test_a_part_of_a_name_wins_no_brightspace_row(fill, name):
    found = fill(BRIGHTSPACE, in_brightspace("Ada Lovelace", name))
    assert (found.grades, found.notes[1]) == ({"101": "10.00"}, NO_ROW)


def test_brightspace_s_own_ids_are_not_the_sheet_s(fill):
    assert fill(BRIGHTSPACE, [IN_BRIGHTSPACE[0].replace("11-900", "102-103")]).grades == {"101": "10.00"}


@pytest.mark.parametrize("twin", [("Lovelace", "Ada"), ("Ada", "Lovelace")])
def test_a_name_that_two_share_in_brightspace_is_left_for_review(fill, twin):
    rows = changed(BRIGHTSPACE, 3, c2=twin[0], c3=twin[1])
    found = fill(rows, IN_BRIGHTSPACE)
    assert (found.grades, found.absent) == ({"102": "6.67"}, ["101", "103"])
    assert "more than one learner in the gradebook: 101, 103." in found.learners[0].review_reason
    assert fill(rows, in_brightspace("ada Ada Lovelace", "alan Ada Lovelace")).grades == {
        "101": "10.00",
        "103": "6.67",
    }


def test_a_brightspace_group_s_grade_goes_to_its_members(fill):
    rows = with_column(BRIGHTSPACE, 4, "Projects", "Team 1", "Team 1 - B", "Team 1")
    names = in_brightspace("Team 1 - Alan Turing", "Team 1 - B - Kurt Gödel")
    assert fill(rows, names).grades == BOTH | {"103": "10.00"}
    assert fill(rows, IN_BRIGHTSPACE).grades == BOTH
    rows = with_column(rows, 4, "Labs", "Team 1", "Team 1", "Team 2")
    with pytest.raises(UsageError, match="No submission belongs to anyone"):
        fill(rows, in_brightspace("Team 1"))


def test_brightspace_needs_only_one_key_and_no_hash(fill):
    rows = [[cell.lstrip("#") for cell in row[1:-1]] for row in BRIGHTSPACE]
    assert fill(rows, IN_BRIGHTSPACE).rows[1:] == [["ada", "10.00", "#"], ["kg02", "6.67", "#"]]


def test_a_total_below_brightspace_s_rows_is_no_learner(fill):
    assert fill([*BRIGHTSPACE, ["Total", "", "", "", "4.5", "3"]], IN_BRIGHTSPACE).absent == ["103"]


def test_brightspace_s_limits_on_a_grade(fill):
    rows = changed(BRIGHTSPACE, 0, c5="Leap years Points Grade <PassFail MaxPoints:2>")
    assert fill(rows, IN_BRIGHTSPACE, grade_as="complete").grades == {"101": "2.00", "102": "0.00"}
    found = fill(saved(BRIGHTSPACE, kurt="Exempt"), IN_BRIGHTSPACE, (4.5, 1))
    assert (found.grades, "cuts this grade" in found.notes[0]) == ({"101": "15.00"}, True)


@pytest.mark.parametrize(
    ("rows", "column", "reason"),
    [
        (blackboard_with("Total Pts: 10 Percentage"), None, "is shown as Percentage"),
        (blackboard_with("Total Pts: 10 Letter"), None, "is shown as Letter"),
        (blackboard_with("Total Pts: 100 Complete/Incomplete"), None, "Add --grade-as complete"),
        (blackboard_with("Total Pts: 0 Text"), None, "has no points"),
        (blackboard_with("Puntos: 1.500 Nota"), None, "1.500 could have decimals or thousands"),
        (BLACKBOARD, "Total", "no one column is called 'Total'"),
        ([row[:7] for row in BLACKBOARD], None, "has no column to fill in"),
        ([["Username", "Leap years [Total Pts: 10 Score]"], ["ada", ""]], None, "leave its heading as it is"),
        (changed(BRIGHTSPACE, 0, c5="Leap years Points Grade"), None, "has no points"),
        (changed(BRIGHTSPACE, 0, c5="Leap years Points Grade <PassFail MaxPoints:2>"), None, "is pass/fail"),
        (
            changed(BRIGHTSPACE, 0, c5="X Points Grade <SelectBox MaxPoints:2>"),
            "X",
            "no one column is called",
        ),
        ([[*row[:4], row[-1]] for row in BRIGHTSPACE], None, "tick Points grade"),
        ([[*row[:2], *row[4:]] for row in BRIGHTSPACE], None, "Export it with the last and first names"),
        (BLACKBOARD, None, "is from Blackboard, and the submissions are from Brightspace"),
    ],
    ids=range(14),
)
def test_a_column_whose_import_is_in_doubt_is_refused(fill, rows, column, reason):
    with pytest.raises(UsageError, match=reason):
        fill(rows, IN_BRIGHTSPACE, column=column)


@pytest.mark.parametrize(
    ("rows", "ids", "name"),
    [
        (CANVAS, ["101", "102", "103"], "Lovelace, Ada"),
        (changed(CANVAS, 4, c2="101"), ["101", "102", "103"], "Lovelace, Ada"),
        (MOODLE, ["101", "102", "103"], "Ada Lovelace"),
        (GERMAN, ["101", "102", "103"], "Ada Lovelace"),
        (BLACKBOARD, ["ada", "k_godel", "alan"], "Lovelace, Ada"),
        (changed(BRIGHTSPACE, 2, c0="#"), ["101", "kg02", "103"], "Lovelace, Ada"),
    ],
)
def test_any_export_lists_the_class_by_ids_that_a_plain_download_can_use(fill, tmp_path, rows, ids, name):
    found = fill(rows, [f"{one}.py" for one in ids], (3, 2, 1))
    assert (list(found.grades.values()), found.absent) == (["10.00", "6.67", "3.33"], [])
    listed = gradebook.learners_in(tmp_path / "book.csv")
    assert ([one for one, _ in listed], listed[0][1]) == (ids, name)


@pytest.mark.parametrize(
    ("rows", "first"),
    [
        ([row[:5] for row in CANVAS], ("101", "Lovelace, Ada")),
        (changed(CANVAS, 2, c5="0", c6="many"), ("101", "Lovelace, Ada")),
        ([row[:4] for row in MOODLE], ("101", "Ada Lovelace")),
        ([[row[0], *row[3:]] for row in MOODLE], ("101", "101")),
        (
            [GERMAN[0], *([*row[:4], "", "gut\nschlecht", *row[6:]] for row in GERMAN[1:])],
            ("101", "Ada Lovelace"),
        ),
        ([row[:6] for row in BLACKBOARD], ("ada", "Lovelace, Ada")),
        ([[row[1], row[-1]] for row in BRIGHTSPACE], ("ada", "ada")),
        ([["Ada Lovelace"], ["Kurt Gödel"]], None),
        ([["id", "name"], ["101", "Ada"]], None),
        ([["id", "student"], ["ada", "Ada"]], None),
        ([["identifier", "name"], ["s101", "Ada"]], None),
        ([["username", "first name", "last name"], ["ada", "Ada", "Lovelace"]], None),
        ([["id", "name", "email", "year", "room"], ["s101", "Ada", "a@b.example", "first", "A"]], None),
        ([], None),
    ],
)
def test_a_class_list_needs_no_column_of_grades_but_must_be_an_export(tmp_path, rows, first):
    (tmp_path / "class.csv").write_bytes(saved(rows))
    listed = gradebook.learners_in(tmp_path / "class.csv")
    assert (listed if first is None else listed[0]) == first
