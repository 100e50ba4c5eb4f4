"""The report's groups of wrong answers, and the pictures that `grade` keeps. See also test_report_page.py."""

import base64
import re
from typing import get_args

import pytest

from sandtutor import result
from sandtutor.classroom import report
from sandtutor.classroom.report import words
from sandtutor.classroom.report.wrong_answers import digest_of_code
from sandtutor.classroom.rows import RowStatus
from sandtutor.tutor import assessment
from sandtutor.tutor.causes import mistakes
from tests.support.exercises import write
from tests.support.grading import RIGHT, WRONG, grade

CODE = "def f(x):\n    if x:\n        return 'a # b'\n    return 2\n"
PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
BAR = "import turtle\ndef bar(n):\n    turtle.forward(n)\ndef one():\n    return 1\n"
BAR_CASES = """format = 1
files = ["main.py"]
case = [
    { call = "one()", returns = "1" },
    { call = "bar(50)", drawing = true },
    { call = "bar(777)", drawing = true, hidden = true },
]
"""


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("# mine\n\ndef f( x ) :  # it's f\n\tif x:\n\n\t\treturn  'a # b'\n\treturn 2", True),
        (CODE.replace("    return 2", "        return 2"), False),
        (CODE.replace("# b", "# c"), False),
        (CODE.replace("a # b", "a  # b"), False),
        (CODE.replace("return 2", "return2"), False),
        (CODE + '"""\\"' * 20_000 + "\\", False),
    ],
    ids=["layout", "indentation", "hash in text", "space in text", "joined words", "open quotes"],
)
def test_code_is_the_same_apart_from_comments_and_spacing(other, is_same):
    assert (digest_of_code([CODE]) == digest_of_code([other])) == is_same


def test_every_mistake_status_and_event_has_words():
    assert set(mistakes.table()) <= set(words.table("causes"))
    assert set(get_args(result.Status)) | set(get_args(get_args(RowStatus)[1])) <= set(
        words.table("statuses")
    )
    events = {kind for one in (result.StaticEvent, result.Denial, result.Limit) for kind in get_args(one)}
    assert events == set(words.table("events"))


def test_every_wrong_answer_is_in_one_group_whose_heading_is_true(tmp_path, local):
    start = "def is_leap(year):\n    "
    files = {f"four{number}.py": f"# {number}\n{WRONG}" for number in range(3)} | {
        "like.py": f"{start}return not year % 4\n",
        "colon.py": "def is_leap(year)\n",
        "bracket.py": f"{start}return (\n",
        "one.py": f"{start}return year + 1\n",
        "two.py": f"{start}return year + 2\n",
        "lone.py": f"{start}return year == 2024\n",
        "right.py": RIGHT,
    }
    summary = grade(tmp_path, local, files)

    def names(row_numbers):
        return sorted(summary.rows[at].student for at in row_numbers)

    groups = summary.stats.parts["leap-year"].wrong_answers.groups()
    assert {group.heading: names(group.row_numbers) for group in groups} == {
        "The test `is_leap(1900)` gets `True` instead of `False` (2 failures in common)": [
            *("four0", "four1", "four2", "like")
        ],
        "Python cannot read the file, which has a syntax error": ["bracket", "colon"],
        "The same 8 tests fail, in different ways": ["one", "two"],
        "Wrong answers that fit no group": ["lone"],
    }
    assert [names(same) for same in groups[0].identical] == [["four0", "four1", "four2"]]
    assert WRONG in groups[0].example[1]


def pictures_in(out, learner):
    """The pictures beside a learner's feedback file, which must be those that it names."""
    files = {path.name: path.read_bytes() for path in (out / "feedback").glob(f"{learner}-*")}
    named = re.findall(
        r"^  (\S+\.(?:png|svg)): ", (out / f"feedback/{learner}.txt").read_text(), re.MULTILINE
    )
    assert sorted(named) == sorted(files)
    return files


def test_drawings_are_beside_the_feedback_and_none_is_of_a_hidden_test(tmp_path, local, monkeypatch):
    bars = write(tmp_path / "bars", {"exercise.toml": BAR_CASES, "solution/main.py": BAR})
    grade(tmp_path, local, {"ada.py": BAR, "bob.py": BAR.replace("(n)\n", "(n + 1)\n")}, exercise=bars)
    out = tmp_path / "out"
    ada, bob = pictures_in(out, "ada"), pictures_in(out, "bob")
    assert (set(ada), set(bob)) == ({"ada-drawing-1.svg"}, {"bob-drawing-1.svg", "bob-expected-1.svg"})
    assert (b" 51.0," in bob["bob-drawing-1.svg"], b" 50.0," in bob["bob-expected-1.svg"]) == (True, True)
    for picture in (ada | bob).values():
        assert not re.search(rb"77[78]", picture)
        assert base64.b64encode(picture) in (out / "report.html").read_bytes()

    monkeypatch.setattr(report, "MAX_PICTURE_BYTES", len(ada["ada-drawing-1.svg"]))
    grade(tmp_path, local, exercise=bars)
    page = (out / "report.html").read_text()
    assert (page.count("<img "), page.count("no room for more pictures")) == (1, 2)
    grade(tmp_path, local, {"bob.py": "def one(): return 1"}, exercise=bars)
    assert pictures_in(out, "bob") == {}


def test_only_a_few_real_pictures_are_kept(tmp_path, local):
    code = f"""{RIGHT}
for name, content in {{"a.png": b"<svg onload=x>", "b.svg": b"<svg/>", "c.html": {PNG!r}}}.items():
    open(name, "wb").write(content)
open("big.png", "wb").write({PNG!r} + bytes({assessment.MAX_FIGURE_BYTES}))
for number in range({assessment.MAX_FIGURES}):
    open(f"d{{number}}.png", "wb").write({PNG!r} + bytes([number]))
"""
    grade(tmp_path, local, {"eve.py": code})
    files = pictures_in(tmp_path / "out", "eve")
    assert set(files) == {f"eve-figure-{number + 1}.png" for number in range(assessment.MAX_FIGURES)}
    assert all(content.startswith(PNG) and len(content) < 100 for content in files.values())
    assert "too many or too large: 2 figures" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
@pytest.mark.needs("science")
def test_a_figure_of_a_later_test_is_kept_and_none_of_a_hidden_one(tmp_path, local):
    code = "import matplotlib.pyplot as plt\ndef plot(size):\n    plt.figure(figsize=(size, size))\n    plt.show()\n"
    tests = "from main import plot\ndef test_there():\n    assert plot\ndef test_plots():\n    plot(1)\n"
    hidden = 'format = 1\nfiles = ["main.py"]\n[[case]]\ncall = "plot(2)"\nreturns = "None"\nhidden = true\n'
    plots = write(
        tmp_path / "plots", {"exercise.toml": hidden, "test_main.py": tests, "solution/main.py": code}
    )
    assert grade(tmp_path, local, {"ada.py": code}, exercise=plots).stats.shares == [1]
    (figure,) = pictures_in(tmp_path / "out", "ada").values()
    assert (figure[:8], int.from_bytes(figure[16:20])) == (PNG[:8], 100)
