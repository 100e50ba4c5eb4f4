"""The teacher's own sheet gets its grades, and keeps every other byte."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandtutor import Exercise, UsageError
from sandtutor.classroom.gradebook import Gradebook
from sandtutor.classroom.roster import Learner, Roster
from sandtutor.classroom.sheets import Sheet

LEAP = Exercise.load("leap-year")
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


def saved(rows, ada="", kurt="", *, decimal=".", encoding="utf-8", before="", after="", **dialect):
    sheet = io.StringIO()
    for row in rows:
        cells = [{"ADA": ada, "KURT": kurt}.get(cell, cell) for cell in row]
        cells = [cell.replace(".", decimal) if cell[:1].isdigit() else cell for cell in cells]
        csv.writer(sheet, **{"lineterminator": "\n", **dialect}).writerow(cells)
    return (before + sheet.getvalue() + after).encode(encoding)


def class_of(layout, *names):
    learners = [
        Learner(name, name if layout == "plain" else str(101 + at), layout) for at, name in enumerate(names)
    ]
    return Roster(layout, learners, [])


@pytest.fixture
def book(tmp_path):
    def book(data, roster=None, column=None):
        (tmp_path / "book.csv").write_bytes(data)
        return Gradebook(tmp_path / "book.csv", column, LEAP, roster or class_of("Canvas", "ada", "kurt"))

    return book


def filled(book):
    assert [book.fill(0, 8, 8), book.fill(1, 2, 3)] == [None, None]
    return book.as_bytes()


SAVINGS = {
    "clean": {},
    "BOM and CRLF": {"encoding": "utf-8-sig", "lineterminator": "\r\n"},
    "CR": {"lineterminator": "\r", "quoting": csv.QUOTE_ALL},
    "semicolons and decimal commas": {"delimiter": ";", "decimal": ","},
    "semicolons alone": {"delimiter": ";"},
    "tabs": {"delimiter": "\t"},
    "all quoted": {"quoting": csv.QUOTE_ALL, "decimal": ","},
    "empty rows": {"before": "\n,,,\n", "after": ",,,,,,,\n\n", "lineterminator": "\n\n"},
    "Excel's sep line": {"before": "sep=;\n", "delimiter": ";"},
    "a title": {"before": "Python 1\n"},
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    ("layout", "rows"),
    [("Canvas", CANVAS), ("Moodle", MOODLE), ("Moodle", GERMAN)],
    ids=["Canvas", "Moodle", "German"],
)
def test_only_the_grades_change_however_it_was_saved(book, layout, rows, saving):
    found = book(saved(rows, **SAVINGS[saving]), class_of(layout, "Ada Lovelace", "Kurt Gödel"))
    assert filled(found) == saved(rows, "10.00", "6.67", **SAVINGS[saving] | {"encoding": "utf-8"})
    assert ([one.id for one in found.absent], found.warnings) == (["103"], [])


def test_a_decimal_comma_is_quoted_among_commas(book):
    assert filled(book(saved(CANVAS, decimal=","))) == saved(CANVAS, "10.00", "6.67", decimal=",")


def test_a_short_row_grows(book):
    data = b"Student,ID,Section,Leap years (8)\nPoints Possible,,,4\nAda,101\nKurt,102"
    assert filled(book(data)).endswith(b"\nAda,101,,4.00\nKurt,102,,2.67")


def test_no_score_leaves_an_earlier_grade(book):
    found = book(saved(CANVAS, "9.00", "1.00"))
    found.fill(0, None, 8)
    found.fill(1, 4, 8)
    assert (found.as_bytes(), found.filled, found.replaced) == (saved(CANVAS, "9.00", "5.00"), 1, 1)


def test_an_excused_learner_stays_excused(book):
    found = book(saved(CANVAS, "EX"))
    assert "is excused" in found.fill(0, 8, 8)
    assert found.as_bytes() == saved(CANVAS, "EX")


def test_without_points_it_says_that_nothing_is_scaled(book):
    rows = [CANVAS[0], *CANVAS[3:]]
    found = book(saved(rows))
    assert filled(found) == saved(rows, "8.00", "2.00")
    assert "not scaled" in found.warnings[0]


@pytest.mark.parametrize(
    "names", [("ada", "kurt"), ("7", "008"), ("ada_lovelace", "Kurt Godel"), ("101", "102")]
)
@pytest.mark.parametrize("column", [None, "leap YEARS", "Leap years (8)", "8"])
def test_a_plain_folder_is_matched_by_login_id_or_name(book, names, column):
    assert filled(book(saved(CANVAS), class_of("plain", *names), column)) == saved(CANVAS, "10.00", "6.67")


def test_a_name_that_two_share_is_never_guessed(book):
    rows = [*CANVAS, ["Lovelace, Ada", "104", "", "", "", "", "", ""]]
    found = book(saved(rows), class_of("plain", "Ada Lovelace", "kurt"))
    assert found.fill(0, 8, 8) == "No one row of the gradebook is theirs."
    assert found.as_bytes() == saved(rows)


def test_a_group_s_grade_goes_to_each_member(book):
    groups = ["Group", "Red", "Blue A:B", "Blue A:B"]
    rows = [[*row[:4], group, *row[4:]] for row, group in zip(MOODLE, groups, strict=True)]
    found = book(saved(rows), Roster("Moodle", [Learner("Blue AB", "101", "Moodle")], []))
    found.fill(0, 4, 8)
    assert [row[5] for row in csv.reader(io.StringIO(found.as_bytes().decode()))] == [
        "Grade",
        "",
        "5.00",
        "5.00",
    ]


def test_a_name_that_is_a_formula_becomes_text(book):
    rows = [*CANVAS, ["=1+1", "104", "", "", "", "", "", "=SUM(F7:G7)"]]
    found = book(saved(rows))
    assert found.as_bytes().endswith(b"\n'=1+1,104,,,,,,=SUM(F7:G7)\n")
    assert "would run as a formula" in found.warnings[0]


def test_a_moodle_grade_never_goes_to_another_person(book):
    header, first, second, third = map(list, MOODLE)
    second[2] = first[1].lower().replace(" ", ".") + "@example.org"
    learners = [Learner(first[1], "101", "Moodle"), Learner("Someone Else", "103", "Moodle")]
    found = book(saved([header, first, second, third]), Roster("Moodle", learners, []))
    assert [found.fill(0, 4, 8), found.fill(1, 4, 8)] == [None, "No one row of the gradebook is theirs."]
    assert [row[4] for row in csv.reader(io.StringIO(found.as_bytes().decode()))][1:] == ["5.00", "", "3.00"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "neither a Canvas gradebook"),
        (b"name,mark\nAda,1\n", "neither a Canvas gradebook"),
        (b"PK\x03\x04rest", "is an Excel or OpenDocument file. Save it as CSV"),
        (saved(MOODLE), "is from Moodle, and the submissions are from Canvas"),
        (saved(CANVAS).replace(b"Leap years", b"Homework"), r"--column: 'Quiz \(7\)', 'Homework \(8\)'"),
        (saved(CANVAS).replace(b",101,", b",1.01E+02,"), r"row 4: the ID 1.01E\+02 is not a whole number"),
        (saved(CANVAS).replace(b"10.00", b"ten"), "row 3: the points of Leap years .8. are 'ten'"),
        (saved(CANVAS).replace(b",10", b",20"), "No submission belongs to anyone"),
        (saved(CANVAS) + b'"Hopper, Grace,104\n', "row 7: a quotation mark is never closed"),
        (b'Student,ID,A (1)\nPoints Possible,,"1,000"\nAda,101,\n', "1,000 could have decimals or thousands"),
        (b"x" * 20_000_001, "larger than 20 MB"),
        (saved(CANVAS, encoding="cp1252"), 'Save it as "CSV UTF-8"'),
        (saved(CANVAS, encoding="utf-16"), 'Save it as "CSV UTF-8"'),
    ],
    ids=range(13),
)
def test_a_sheet_that_cannot_be_filled_in_says_why(book, data, reason):
    with pytest.raises(UsageError, match=reason):
        book(data)


CELLS = st.text('ab ,;"\n=1.', max_size=6).map(str.strip)


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=3), CELLS, st.integers(0, 8))
def test_putting_a_cell_changes_no_other(tmp_path_factory, rows, value, place):
    rows = [["w", "x", "y", "z"], *rows]
    (path := tmp_path_factory.getbasetemp() / "sheet.csv").write_bytes(saved(rows))
    sheet, row = Sheet(path), 1 + place % (len(rows) - 1)
    sheet.put(row, place % 3, value)
    rows[row][place % 3] = value
    assert list(csv.reader(io.StringIO(sheet.as_bytes().decode(), newline=""))) == rows
