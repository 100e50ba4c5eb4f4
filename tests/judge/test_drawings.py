"""Cases with `drawing = true`: what counts as the same drawing, and the words for a difference."""

import cmath
import math
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

from sandtutor import Exercise, ExerciseError, Result
from sandtutor.execution.drawings import blank
from sandtutor.exercises.content import Case
from sandtutor.judge import drawings
from sandtutor.result import Stroke
from sandtutor.tutor.assessment import Assessment, assessment
from sandtutor.tutor.causes import drawings as drawing_hints
from sandtutor.tutor.causes.wording import Wording
from tests.support.exercises import counts, verdicts, with_cases
from tests.support.ladder import assert_adds

FLAG = [0, 100j, 60 + 80j, 60j]
SQUARE = [0, 50, 50 + 50j, 50j, 0]


def flat(points):
    return tuple(round(part, 2) for point in points for part in (point.real, point.imag))


def line(points, colour="#000000", size=1):
    return Stroke("line", flat(points), colour, size=size)


def fill(points, colour="#ff0000"):
    return Stroke("polygon", flat(points), fill=colour)


def text(words, place=0, size=10):
    return Stroke("text", flat([place]), "#000000", size=size, text=words)


def dot(place, size):
    return Stroke("dot", flat([place]), "#000000", size=size)


def circle(corners, radius=100):
    return [cmath.rect(radius, math.tau * at / corners) for at in range(corners + 1)]


def differs(expected, actual, **keys):
    one, other = (replace(blank(), strokes=tuple(strokes)) for strokes in (expected, actual))
    return drawings.difference(Case(number=1, name="", drawing=True, **keys), one, other)


def test_order_direction_and_splitting_do_not_count():
    alike = [
        ([line(SQUARE)], [line([50j, 50 + 50j, 50 + 9j]), line([50j, 0, 20, 50, 10, 50, 50 + 10j])]),
        ([line(circle(28))], [line(circle(360))]),
        ([fill(circle(28))], [fill(circle(360))]),
        ([fill(SQUARE)], [fill([0, 50, 50j]), fill([50, 50j, 50 + 50j])]),
        ([fill(SQUARE)], [fill([-90 - 30j, *SQUARE])]),
        ([fill(SQUARE)], [fill(SQUARE, "#0000ff"), fill(SQUARE)]),
        ([line(FLAG, size=5)], [line([0, 0], size=5), line(FLAG, size=5), line([-40, -40])]),
        ([line(FLAG)], [line(FLAG), Stroke("turtle", flat(SQUARE))]),
        ([dot(9, 20)], [line([9, 9], size=20)]),
        ([text("a"), text("b", 9)], [text("b", 9), text("a")]),
    ]
    assert [pair for pair in alike if differs(*pair) or differs(*pair[::-1])] == []


def test_each_difference_is_named_truly():
    flag, turn = [line(FLAG)], cmath.rect(1, math.radians(-30))
    under, over = fill(SQUARE, "#0000ff"), fill([10 + 10j, 30 + 10j, 30 + 30j])
    wrong = [
        (flag, [], "Your program draws nothing."),
        ([], flag, "should draw nothing"),
        (flag, [text("a")], "draws no lines"),
        (flag, [line([at - 5 + 20j for at in FLAG])], "they are 5 to the left and 20 up from"),
        (flag, [line([at * 1.5 for at in FLAG])], "1.5 times as large"),
        ([line([0, 100])], [line([0, 101])], "1.01 times as large"),
        (flag, [line([at * turn for at in FLAG])], "turned 30 degrees clockwise"),
        (flag, [line([at * turn * 2 for at in FLAG])], "of another size, and turned"),
        (flag, [line([complex(at).conjugate() for at in FLAG])], "upside-down mirror image"),
        (flag, [line([-complex(at).conjugate() for at in FLAG])], "are a mirror image"),
        (flag, [line(FLAG[:3])], "a part of that is missing"),
        ([line(SQUARE)], [line([0, 20]), line([23, *SQUARE[1:]])], "a part of that is missing"),
        (flag, [line([*FLAG, 30])], "and also something"),
        (flag, [line(SQUARE)], "and some expected ones are missing"),
        (flag, [line(FLAG[:2]), line(FLAG[1:], "#ff0000")], "right colour"),
        (flag, [line(FLAG, size=2)], "right pen size"),
        ([*flag, fill(FLAG)], flag, "leaves empty"),
        ([*flag, dot(9, 10)], [*flag, dot(9, 5)], "leaves empty"),
        ([line(FLAG, size=10), dot(0, 8)], [line(FLAG, size=10)], "leaves empty"),
        *(([dot(0, 1), dot(30 + at / 7, 1)], [dot(0, 1)], "leaves empty") for at in range(7)),
        ([under], [under, fill([500, 510, 510 + 9j])], "should be empty"),
        ([under], [fill([at + 20 for at in SQUARE], "#0000ff")], "not the expected ones"),
        ([under, over], [over, under], "right parts, but not all in the right colour"),
        ([text("a")], [text("A")], "should write 'a'"),
        ([text("a")], [text("a"), text("b")], "writes 'b' on the drawing, which should not"),
        ([text("a")], [text("a"), text("a", 9)], "not as many times"),
        ([text("a")], [text("a", 9)], "right place"),
        ([text("a")], [text("a", size=20)], "right colour or size"),
    ]
    said = [(words, differs(expected, actual)) for expected, actual, words in wrong]
    assert [(words, found) for words, found in said if not found or words not in found.message] == []


def test_a_case_can_loosen_the_comparison():
    plain, styled = [line(FLAG), fill(FLAG)], [line(FLAG, "#00ff00", 4), fill(FLAG, "#00ff00")]
    assert not differs(plain, styled, ignore_style=True)
    assert differs(plain, styled[:1], ignore_style=True).kind == "missing_area"
    assert not differs([line([0, 100])], [line([0, 103])], tolerance=4)


def test_the_memory_for_many_colours_is_bounded():
    strips = [fill([at, at + 1, at + 1 + 3200j, at + 3200j], f"#{at:06x}") for at in range(3000, 3080, 2)]
    assert differs([fill([0, 3200, 3200j])], strips).kind == ""


def test_the_hints_for_each_kind_of_difference_climb():
    kinds, hints = Wording(drawings.__file__).tables, Wording(drawing_hints.__file__).tables["wrong_drawing"]
    assert {kind for table in hints.values() if isinstance(table, dict) for kind in table["kinds"]} < {*kinds}
    for kind in (kind for kind, message in kinds.items() if isinstance(message, str)):
        evidence = SimpleNamespace(entry="a.py", test=SimpleNamespace(wrong_drawing=kind))
        assert_adds(drawing_hints.diagnose(evidence).with_headline(kinds[kind]))


SOLUTION = "import turtle\npen = turtle.Turtle()\ndef bar(n):\n    pen.forward(n)\n"


def exercise(*cases, solution=SOLUTION):
    cases = cases or ({"call": "bar(50)"}, {"call": "bar(777)", "hidden": True})
    return with_cases(
        *(case | {"drawing": True} for case in cases), contents={"solution/answer.py": solution}
    )


def test_what_the_file_draws_as_it_loads_is_no_part_of_a_call(runner):
    demo = "pen.left(40)\nbar(9)\npen.penup()\nturtle.bgcolor('red')\nturtle.done()\nturtle.bye()"
    assert counts(runner.check(exercise(), SOLUTION + demo)) == ("passed", 2, 0)


def test_a_failure_has_both_drawings_and_nothing_of_a_hidden_case(runner, tutor):
    task, code = exercise(), SOLUTION.replace("(n)\n", "(n + 1)\n")
    review = tutor.review(code, exercise=task)
    shown, hidden = review.result.test_results.failures
    assert (shown.expected_drawing.strokes[0].points, shown.actual_drawing.strokes[0].points[2]) == (
        (0, 0, 50, 0),
        51,
    )
    assert shown.expected_drawing.view == shown.actual_drawing.view
    assert (hidden.expected_drawing, hidden.actual_drawing, hidden.message) == (None, None, None)
    assert not {"777.0", "778.0"} & {
        *str([review.result.to_dict(), review.evidence.to_dict()]).replace(",", "").split()
    }
    assert (review.feedback.proven, review.feedback.line) == (True, 4)

    stored = msgspec.json.encode(assessment(runner.judge(task, code), review, searched=True))
    assert msgspec.json.decode(stored, type=Assessment).result.test_results.failures[0] == shown
    older = {key: value for key, value in review.result.to_dict().items() if key != "drawing"}
    assert msgspec.convert(older, Result).drawing is None


def test_a_drawing_that_is_too_large_is_not_judged(runner):
    result = runner.check(exercise({"call": "bar(5)"}), SOLUTION + "    pen.write('x' * 200_000)")
    assert verdicts(result) == {"bar(5)": "unjudged"}
    assert "too large to compare" in result.test_results.notes[0]


def test_a_drawing_whose_timers_were_stopped_is_not_judged(runner):
    slowly = "    if n:\n        pen.forward(1)\n        turtle.ontimer(lambda: bar(n - 1))\n    if n == 600:\n        turtle.done()"
    result = runner.check(exercise({"call": "bar(600)"}), SOLUTION.replace("    pen.forward(n)", slowly))
    assert verdicts(result) == {"bar(600)": "unjudged"}


def test_a_hidden_case_gets_as_much_work_as_a_visible_one(runner, monkeypatch):
    monkeypatch.setattr(drawings, "_FEW_STEPS", 0)
    assert counts(runner.check(exercise(), SOLUTION + "    pen.back(1)")) == ("passed", 2, 0)


def test_mistakes_in_the_exercise_are_the_authors(runner):
    with pytest.raises(ExerciseError, match=r"Add solution/answer\.py"):
        with_cases({"drawing": True})
    with pytest.raises(ExerciseError, match="no drawing to compare"):
        with_cases({"stdout": "", "ignore_style": True})
    with pytest.raises(ExerciseError, match="case 1: the solution does not run to its end"):
        runner.check(exercise(solution=SOLUTION + "    1 / 0"), SOLUTION)


@pytest.mark.slow
def test_check_saves_both_drawings_of_a_whole_program(cli, tmp_path):
    solution = Exercise.load("staircase").content.solution["stairs.py"]
    (tmp_path / "stairs.py").write_text(solution.replace("pen.forward(20)", "pen.backward(20)"))
    done = cli("check", "staircase", "--out", "both")
    assert "upside-down mirror image" in done.stdout
    assert "0.0,-20.0 30.0,-20.0" in (tmp_path / "both/expected.svg").read_text()
    assert "0.0,20.0 30.0,20.0" in (tmp_path / "both/yours.svg").read_text()


def test_the_headline_says_which_input_the_drawings_are_for(tutor):
    code = "import turtle\ninput()\nturtle.circle(5)"
    headline = tutor.review(code, exercise=Exercise.load("staircase")).feedback.headline
    assert headline.endswith("This test's input: typing '1'.")
