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
from sandtutor.judge.geometry import Work
from sandtutor.result import Stroke
from sandtutor.tutor.assessment import Assessment, assessment
from sandtutor.tutor.causes import drawings as drawing_hints
from sandtutor.tutor.causes.wording import Wording
from tests.support.exercises import counts, verdicts, with_cases
from tests.support.ladder import assert_adds

FLAG = [0, 100j, 60 + 80j, 60j]
SQUARE = [0, 50, 50 + 50j, 50j, 0]
SHEET = [-200 - 200j, 200 - 200j, 200 + 200j, -200 + 200j]
BLACK, WHITE, RED, BLUE = "#000000", "#ffffff", "#ff0000", "#0000ff"


def flat(points):
    return tuple(round(part, 2) for point in points for part in (point.real, point.imag))


def line(points, colour=BLACK, size=1):
    return Stroke("line", flat(points), colour, size=size)


def fill(points, colour=RED):
    return Stroke("polygon", flat(points), fill=colour)


def stamp(points, outline, colour=RED, size=1):
    return Stroke("polygon", flat(points), outline, colour, size)


def text(words, place=0, size=10, colour=BLACK):
    return Stroke("text", flat([place]), colour, size=size, text=words)


def dot(place, size, colour=BLACK):
    return Stroke("dot", flat([place]), colour, size=size)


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
        ([line(FLAG, size=10), dot(0, 16)], [line(FLAG, size=10)], "leaves empty"),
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


@pytest.mark.parametrize("ignore_style", [False, True])
def test_what_cannot_be_seen_does_not_count(ignore_style):
    square, bar, sheet = line(SQUARE), line([0, 100]), fill(SHEET)
    moon = [fill(circle(60)), line(circle(60), RED)]
    bite = [at + 50 for at in circle(60)]
    banks = [fill([at + 2j for at in SQUARE]), fill([at - 52j for at in SQUARE])]
    alike = {
        "erased": ([square], [square, line([0, 50 + 50j]), line([50 + 50j, 0], WHITE)]),
        "end erased": ([bar], [line([0, 150]), line([150, 100], WHITE)]),
        "dashes": ([line([0, 40]), line([60, 100])], [bar, line([50 - 30j, 50 + 30j], WHITE, 20)]),
        "moved in white": ([bar], [line([-70j, 0], WHITE), bar]),
        "under a white shape": ([bar], [line([0, 150]), fill([100 - 9j, 190 - 9j, 100 + 90j], WHITE)]),
        "under a white dot": ([bar], [line([0, 150]), dot(130, 60, WHITE)]),
        "under a shape": ([sheet], [square, sheet]),
        "under a dot": ([dot(0, 200, RED)], [square, dot(0, 200, RED)]),
        "under a wide pen": ([line([0, 9], RED, 200)], [square, line([0, 9], RED, 200)]),
        "drawn again": ([bar], [line([0, 100], RED), bar]),
        "erased and drawn again": ([bar], [bar, line([0, 100], WHITE, 9), bar]),
        "red on red": ([sheet], [sheet, line(SQUARE, RED)]),
        "erased on red": ([sheet], [sheet, square, line(SQUARE, RED, 3)]),
        "dot in a line": ([line(FLAG, size=10)], [line(FLAG, size=10), dot(0, 10)]),
        "dot erased by a line": ([], [dot(0, 20), line([0, 9], WHITE, 20)]),
        "far dot erased": ([fill(FLAG)], [fill(FLAG), dot(900, 9), dot(900, 9, WHITE), dot(1e6, 9, WHITE)]),
        "scribbled out": (
            [],
            [fill(SQUARE), *(line([y * 1j, 50 + y * 1j], WHITE, 9) for y in range(0, 55, 5))],
        ),
        "trimmed": ([fill(SQUARE)], [fill([0, 60, 60 + 50j, 50j]), line([60 - 9j, 60 + 60j], WHITE, 20)]),
        "crescent": ([moon[0], fill(bite, WHITE)], [*moon, fill(bite, WHITE), line(bite, WHITE)]),
        "dot or circle": ([dot(0, 200, RED)], moon),
        "white in a gap": (banks, [line([0, 50], WHITE, 4), *banks]),
        "stamp or lines": ([stamp(SQUARE, BLACK)], [fill(SQUARE), square]),
        "white stamp": ([], [stamp(SQUARE, WHITE, WHITE)]),
        "text erased": ([text("2")], [text("1"), text("1", colour=WHITE), text("2")]),
        "text covered": ([sheet], [text("one\ntwo"), sheet]),
    }
    keys = {"ignore_style": ignore_style}
    found = {name: differs(*pair, **keys) or differs(*pair[::-1], **keys) for name, pair in alike.items()}
    assert {name: difference for name, difference in found.items() if difference} == {}


@pytest.mark.parametrize("ignore_style", [False, True])
def test_what_should_be_seen_must_be(ignore_style):
    square, sheet, road = line(SQUARE), fill(SHEET), line([-99, 99], size=30)
    wrong = [
        ([square], [line(SQUARE, WHITE)], "unseen"),
        ([square], [square, line(SQUARE, WHITE)], "unseen"),
        ([fill(SQUARE)], [fill(SQUARE, WHITE)], "unseen"),
        ([dot(0, 9)], [dot(0, 9, WHITE)], "unseen"),
        ([text("a")], [text("a", colour=WHITE)], "unseen"),
        ([square], [line(SQUARE[:3]), line(SQUARE[2:], WHITE)], "unseen_lines"),
        ([square], [square, dot(0, 9, WHITE)], "unseen_lines"),
        ([square], [square, line([25 - 9j, 25 + 9j], WHITE, 4)], "unseen_lines"),
        ([sheet, square], [square, sheet], "unseen_lines"),
        ([dot(0, 30, RED), square], [square, dot(0, 30, RED)], "unseen_lines"),
        ([square, sheet], [sheet, square], "extra_lines"),
        ([sheet, line(SQUARE, WHITE)], [sheet], "no_lines"),
        ([road, line([5j, 20 + 5j], WHITE, 2)], [line([5j, 20 + 5j], WHITE, 2), road], "unseen_lines"),
        ([sheet, text("a")], [text("a"), sheet], "unseen_text"),
        ([sheet, text("a", colour=WHITE)], [sheet], "missing_text"),
        ([square, fill(SQUARE)], [square, fill(SQUARE, WHITE)], "missing_area"),
        ([fill(SQUARE)], [fill(SQUARE), line([50, 50 + 50j], WHITE, 20)], "missing_area"),
        ([square, fill(SQUARE)], [square, dot(900, 9)], "missing_area"),
        ([stamp(SQUARE, BLACK, WHITE), dot(90, 9)], [dot(90, 9)], "outline"),
    ]
    found = [differs(expected, actual, ignore_style=ignore_style) for expected, actual, _ in wrong]
    kinds = [kind for *_, kind in wrong]
    assert [one and one.kind for one in found] == kinds


def test_the_colour_on_top_counts_except_where_lines_cross():
    rings = [
        line([at + 70 * n for at in circle(40, 50)], one, 10) for n, one in enumerate([RED, BLUE, BLACK])
    ]
    fan = [line([0, cmath.rect(99, n / 5)], f"#0000{n:02x}", 1 + n % 7) for n in range(30)]
    assert not differs(rings, rings[::-1])
    assert not differs(fan, fan[::2] + fan[1::2])
    twice = [line(FLAG, RED), line(FLAG, BLUE)]
    assert differs(twice, twice[::-1]).kind == "line_colour"
    assert not differs(twice, twice[::-1], ignore_style=True)
    road = [line([-99, 99], size=30), line([0, 40], WHITE, 20)]
    assert differs([*road, dot(20, 9)], road).kind == "missing_area"


def test_the_outline_of_a_stamp_counts():
    for other in (stamp(FLAG, BLUE), stamp(FLAG, RED), stamp(FLAG, BLACK, size=2)):
        assert differs([stamp(FLAG, BLACK)], [other]).kind == "outline_style"
        assert differs([other], [stamp(FLAG, BLACK)]).kind == "outline_style"
        assert not differs([stamp(FLAG, BLACK)], [other], ignore_style=True)


def test_a_message_says_when_it_leaves_out_lines():
    half = [line(SQUARE[:3])]
    assert "can be seen" not in differs([line(SQUARE)], half).message
    assert differs([line(SQUARE)], [*half, line([0, -9], WHITE)]).message.endswith("can be seen count.")


def test_a_drawing_that_is_too_dense_or_too_spread_out_is_not_judged(monkeypatch):
    assert differs([fill(FLAG)], [fill(FLAG), dot(1e6, 9)]).kind == ""
    monkeypatch.setattr(drawings, "Work", lambda steps=100_000: Work(steps))
    tangle = [line([n * 1j, 300 - n * 1j], f"#{n:06x}", 5) for n in range(300)]
    assert differs(tangle, tangle[::-1]).kind == ""
    assert not differs(tangle, tangle)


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


def test_the_preloaded_turtle_gives_way_to_the_folders_own_files(runner):
    def answer(call, **contents):
        cases = {"call": call, "returns": "None"}, {"call": "None", "drawing": True}
        task = with_cases(
            *cases, contents={"solution/answer.py": "import turtle", **contents}, provided=[*contents]
        )
        return runner.check(task, "import turtle").test_results.failures[0].actual

    assert answer("turtle.shape()") == "'classic'"
    assert answer("turtle.shape()", **{"turtle.cfg": "shape = circle"}) == "'circle'"
    assert answer("turtle.shape()", **{"turtle.py": "def shape(): return 'own'"}) == "'own'"


def test_real_turtle_is_judged_by_what_shows(runner):
    erased = "    pen.forward(30)\n    pen.color('white')\n    pen.back(30)\n    pen.color('black')"
    assert counts(runner.check(exercise(), SOLUTION + erased)) == ("passed", 2, 0)
    white = SOLUTION.replace("def", "pen.color('white')\ndef")
    (failure,) = runner.check(exercise({"call": "bar(5)", "ignore_style": True}), white).test_results.failures
    assert failure.message.startswith("Nothing that bar(5) draws can be seen.")
    stamps = "import turtle\nturtle.color('blue', 'red')\nturtle.stamp()"
    (failure,) = runner.check(
        exercise({}, solution=stamps), stamps.replace("blue", "green")
    ).test_results.failures
    assert "outline of a stamp" in failure.message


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
    (kept,) = msgspec.json.decode(stored, type=Assessment).drawings
    assert (kept.expected, kept.drawing) == (shown.expected_drawing, shown.actual_drawing)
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
