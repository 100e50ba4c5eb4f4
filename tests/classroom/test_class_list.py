"""A roster is read as people write and save it, and refused where it could be read in two ways."""

import pytest

from sandtutor import UsageError
from sandtutor.class_folder import Person
from sandtutor.classroom import class_list

ADA, KURT = "Ada Lovelace", "Kurt Gödel"
NAMES, WITH_IDS = [(ADA, ADA), (KURT, KURT)], [("s1", ADA), ("s2", KURT)]
WITH_MAIL = [("a@b.example", ADA), ("k@b.example", KURT)]
TURNED = ["Lovelace, Ada", "Gödel, Kurt"]
CANVAS = "Student,ID,SIS User ID,SIS Login ID,Quiz (7)\n    Points Possible,,,,5\n"


def named(*names):
    return [(name, name) for name in names]


READ = {
    f"ID,Start time,Email,Name\n1,9:00,a@b.example,{ADA}\n2,9:05,k@b.example,{KURT}\n": WITH_MAIL,
    f"ID,Student ID,Name\n1,s1,{ADA}\n2,s2,{KURT}\n": WITH_IDS,
    "Student Preferred Name,Student Last Name\nAda,Lovelace\nKurt,Gödel\n": NAMES,
    f"Period 1:\n{ADA}\n\nPeriod 2:\n{KURT}\nTotal: 2\n": NAMES,
    "Intro to Python\n\nAda\nKurt\nEve\n": named("Ada", "Kurt", "Eve"),
    "Intro to Python\nAda\nKurt\n": named("Ada", "Kurt"),
    f"Ms Hopper's class list\n{ADA}\n{KURT}\n": NAMES,
    f"CS 101\nIntro to Python\nGroup A\n{ADA}\n{KURT}\n": NAMES,
    "Ada Class\nKurt List\n": named("Ada Class", "Kurt List"),
    f"{ADA} <a@b.example>\n{KURT} <k@b.example>\nEve\n": WITH_MAIL + named("Eve"),
    "Learner 1\nLearner 2\nEve\n": named("Learner 1", "Learner 2", "Eve"),
    "Learner 1\nLearner 2\n": named("Learner 1", "Learner 2"),
    f"900101 {ADA}\n{KURT} k@b.example\n": [("900101", ADA), WITH_MAIL[1]],
    f"{ADA}\n{KURT}": NAMES,
    f"\ufeff\r\n  {ADA} \r\n\r\nKurt\xa0 Gödel,\r\n": NAMES,
    f"Python 101\n\n1. {ADA}\n2. {KURT}\n# Eve has left\n": NAMES,
    f"Students:\n- {ADA}\n- {KURT}\n": NAMES,
    "Ada\tLovelace\nKurt\tGödel\n": NAMES,
    "Ada\nSid\nLearner 1\n": named("Ada", "Sid", "Learner 1"),
    'Lovelace, Ada\n"Gödel, Kurt"\nStudent, Test\nLast, Al, Jr.': named(
        *TURNED, "Student, Test", "Last, Al, Jr."
    ),
    "Name\nLovelace, Ada\nGödel, Kurt\n": named(*TURNED),
    "ada\nk@b.example\n007\n": named("ada", "k@b.example", "007"),
    f"id,name\ns1,{ADA}\ns2,{KURT}\nid,name\ns1,{ADA}\n": WITH_IDS,
    f"sep=;\nClass of 2026;;\n#;Full Name;Student-ID;E-mail\n1;{ADA};s1;a@b\n2;{KURT};s2;\n": WITH_IDS,
    "Surname\tFirst name\tusername\nLovelace\tAda\ts1\nGödel\tKurt\ts2\n": WITH_IDS,
    "Name;Vorname;Matr.-Nr.\nLovelace;Ada;s1\nGödel;Kurt;s2\n": WITH_IDS,
    f"s1,{ADA}\ns2,{KURT}\n": WITH_IDS,
    f"My class\n\ns1,{ADA}\ns2,{KURT}\n": WITH_IDS,
    "1 001;Ada\n\uff11\uff10\uff10\uff12;Kurt\n": [("1001", "Ada"), ("1002", "Kurt")],
    "s1,Ada; A.\ns2,Kurt\n": [("s1", "Ada; A."), ("s2", "Kurt")],
    f"1;{ADA};a@b.example;s1\n2;{KURT};k@b.example;s2\n": WITH_IDS,
    "Lovelace, Ada\ts1\nGödel, Kurt\ts2\n": [("s1", TURNED[0]), ("s2", TURNED[1])],
    f"ada,{ADA}\nkurt,{KURT}\n": [("ada", ADA), ("kurt", KURT)],
    f"name,email,section\n{ADA},a@b.example,A\n{KURT},k@b.example,A\n": WITH_MAIL,
    f"{ADA} <a@b.example>\n{KURT} <k@b.example>\n": WITH_MAIL,
    f"1,{ADA},a@b.example\n2,{KURT},k@b.example\n": WITH_MAIL,
    "id,name\n'007,Bo Li\n8.0,Bo Li\nTotal: 2,\n": [("007", "Bo Li"), ("8", "Bo Li")],
    f'{CANVAS}"Lovelace, Ada",1,,a,\n"Student, Test",2,,,\nEstudiante de prueba,3,,{"0f" * 20},\n': [
        ("1", TURNED[0])
    ],
}
REFUSED = {
    f"{ADA} <a@b.example>; {KURT} <k@b.example>": "several people",
    f"{ADA}, {KURT}\nGrace Hopper, Eve Adams": "this may be two people",
    "{\\rtf1\\ansi Ada}": "is rich text",
    "": "lists no learner",
    "id,name\n": "lists no learner",
    "Bo Li\nbo li\n": "lists bo li twice. If they are two people, give every learner an id",
    "s1,Ada\nS1,Kurt\n": "Ada and Kurt have the same id",
    "id,name\ns1,Ada\n,Kurt\n": "row 3: Kurt has no id",
    "s1,Ada\n,Kurt\n": "row 2: it has no id",
    "id,name\ns1,Lovelace, Ada\n": "row 2: it has more cells than headings",
    "Kennung,Wer\ns1,Ada\n": "row 1: other rows have an id where this has 'Kennung'",
    "s1,Ada,2024\ns2,Kurt,2025\n": "more than one column could be the id",
    "Ada, Kurt, Eve\n": "Give each learner a line",
    "Ada,Monday\nKurt,Monday\nEve,Friday\nBo,Friday\n": "column 2 repeats itself",
    "id,name\n1.23457E+11,Ada\n": "a spreadsheet has rounded the id",
}


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        (tmp_path / "roster.csv").write_bytes(content.encode(encoding))
        return class_list.read(tmp_path / "roster.csv")

    return read


def test_each_form_gives_the_learners(read):
    assert {content: read(content).learners for content in READ} == READ
    assert read(f"id\tname\ns1\t{ADA}\ns2\t{KURT}", "utf-16").learners == WITH_IDS


def test_what_is_unclear_is_refused_with_the_reason(read):
    for content, reason in REFUSED.items():
        with pytest.raises(UsageError, match=reason):
            read(content)


def test_the_teacher_is_told_what_was_left_out_or_may_be_mixed_up(read):
    assert read("id,name,year\ns1,Ada,1\n").notes == []
    assert read("Term 1\nid,name\n1,Bo Li\n2,Bo Li\n2,Bo Li\n").notes == [
        "Not taken for a learner: row 1, 'Term 1'.",
        "Bo Li (2) is listed more than once, and gets one link.",
        "These share a name, so hand out their links by id: Bo Li (1); Bo Li (2).",
    ]
    assert "If one of Kennung has them, call it `id`" in read("Kennung,Name\ns1,Ada\n").notes[0]


ENROLLED = [
    Person(f"key{at}", *pair, is_teacher=False, has_link=True)
    for at, pair in enumerate([("007", ADA), ("s2", KURT), ("s3", "Bo Li"), ("s4", "Bo Li"), ("s5", "Eve")])
]


def test_a_newer_roster_gives_nobody_a_second_account(read):
    roster = read('id,name\n7,Ada King\nx2,"Gödel, Kurt"\nS3,Bo Li\ns4,Zoe\ns6,Ada King\ns7,Alan\n')
    new, (_, doubtful, gone) = class_list.new_in(roster, ENROLLED)
    assert new == [("s6", "Ada King"), ("s7", "Alan")]
    assert "Gödel, Kurt (x2) is in the class with the id s2; Zoe (s4) has the id of Bo Li." in doubtful
    assert "still in the class: Eve (s5)." in gone


def test_a_learner_is_found_by_id_or_by_a_name_that_only_they_have():
    assert [class_list.find(one, ENROLLED).id for one in ("S3", "godel, kurt")] == ["s3", "s2"]
    for written, reason in {"Bo Li": "Give an id: s3, s4", "Kurt": "No learner has"}.items():
        with pytest.raises(UsageError, match=reason):
            class_list.find(written, ENROLLED)
