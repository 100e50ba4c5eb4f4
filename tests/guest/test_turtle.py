"""The standard turtle module in a cell, and the Drawing that comes back."""

import textwrap

import pytest

from sandtutor.guest.turtles import MAX_STROKES, MAX_TIMER_CALLS, colours
from tests.support.exercises import with_cases


def draw(runner, code, stdin=""):
    result = runner.run("from turtle import *\n" + textwrap.dedent(code), stdin)
    assert result.status == "passed", result.stderr
    return result


def points_of(result, kind="line"):
    return [stroke.points for stroke in result.drawing.strokes if stroke.kind == kind]


def test_a_program_without_turtle_has_no_drawing_and_loads_none_of_it(runner):
    result = runner.run("import sys\nprint({'turtle', 'tkinter'} & {*sys.modules})")
    assert (result.stdout, result.drawing) == ("set()\n", None)


def test_tkinter_still_has_no_window_after_turtle(tutor):
    review = tutor.review("import turtle\nturtle.forward(5)\nimport tkinter")
    assert (review.feedback.cause, review.feedback.line) == ("no_window", 3)
    assert points_of(review.result) == [(0, 0, 5, 0)]


def test_a_python_without_turtle_py_says_so_and_gives_no_score(runner, tutor):
    code = "import sys\nsys.path.clear()\nimport turtle"
    assert tutor.review(code).feedback.cause == "no_turtle"
    assert runner.check(with_cases({"stdout": ""}), code).test_results.unjudged == ("run",)


@pytest.mark.parametrize(
    ("last", "kinds"),
    [("stamp()", ["polygon"]), ("write('a'); undo()", []), ("stamp(); forward(0); clearstamps()", [])],
)
def test_the_last_command_shows_although_the_turtle_does_not_move(runner, last, kinds):
    assert [one.kind for one in draw(runner, f"hideturtle(); penup(); {last}").drawing.strokes] == kinds


def test_every_kind_of_stroke_comes_back_in_the_order_of_its_layers(runner):
    code = """
        Screen().bgcolor("Light Grey"); title("Mine"); colormode(255); speed("slowest"); tracer(0)
        color((255, 0, 0), "green"); pensize(3)
        begin_fill(); forward(10); left(90); forward(10); end_fill()
        penup(); goto(20, 20); dot(8, "#00f")
        shape("square"); stamp()
        write("a\\n<b>", align="center", font=("Courier New", 12, "bold"))
        print(speed(), tracer(), pencolor(), window_width())
        exitonclick()
    """
    result = draw(runner, code)
    drawing = result.drawing
    assert result.stdout == "1 0 (255.0, 0.0, 0.0) 800\n"
    assert (drawing.background, drawing.title, drawing.notes) == ("#d3d3d3", "Mine", ())
    assert [(one.kind, one.colour, one.fill, one.size) for one in drawing.strokes] == [
        ("polygon", None, "#008000", 1),
        ("line", "#ff0000", None, 3),
        ("dot", "#0000ff", None, 8),
        ("polygon", "#ff0000", "#008000", 1),
        ("text", "#ff0000", None, 16),
        ("turtle", "#ff0000", "#008000", 1),
    ]
    text = drawing.strokes[4]
    assert (text.points, text.text, text.align, text.font) == ((20, 20), "a\n<b>", "center", "monospace")
    assert drawing.description.endswith('2 straight lines, 2 filled shapes, 1 dot and the text "a <b>".')


def test_undo_clear_reset_and_clone_take_away_only_their_own(runner):
    code = """
        a, b, c = Turtle(), Turtle(), Turtle()
        a.forward(10)
        for _ in range(600):
            a.forward(1)
        for _ in range(600):
            a.undo()
        a.circle(30); a.undo(); a.dot(); a.undo(); a.write("x"); a.undo(); a.clearstamp(a.stamp())
        b.left(90); b.forward(20); b.clear(); b.forward(5)
        c.backward(30); c.reset(); c.clone().goto(-1, -1)
    """
    result = draw(runner, code)
    assert sorted(points_of(result)) == [(0, 0, -1, -1), (0, 0, 10, 0), (0, 20, 0, 25)]
    assert [stroke.kind for stroke in result.drawing.strokes] == ["line"] * 3 + ["turtle"] * 4


def test_only_dot_makes_a_dot_and_it_never_joins_a_line(runner):
    result = draw(runner, "goto(0, 0); pu(); fd(9); pd(); fd(1); dot(1); fd(1); dot(); undo(); fd(1)")
    assert points_of(result, "dot") == [(10, 0)]
    assert points_of(result) == [(0, 0, 0, 0), (9, 0, 10, 0), (10, 0, 11, 0), (11, 0, 12, 0)]


def test_the_view_is_the_window_only_if_the_program_chose_one(runner):
    assert draw(runner, "ht(); forward(1000)").drawing.view == (-20, -100, 1020, 100)
    assert draw(runner, "setup(300, 200); forward(1000)").drawing.view == (-150, -100, 150, 100)
    world = draw(runner, "setworldcoordinates(0, 0, 1, 1); goto(1, 1)")
    assert (points_of(world), world.drawing.view) == ([(0, 0, 780, 580)], (-10, -10, 790, 590))


def test_a_game_can_arrange_its_window_and_shows_its_turtles(runner):
    drawing = draw(
        runner,
        "window = getcanvas().winfo_toplevel(); window.resizable(0, 0); window.title('Pong'); Turtle()",
    ).drawing
    assert (drawing.title, drawing.notes) == ("Pong", ())
    assert "only where the turtles are" in drawing.description


def test_dialogs_ask_as_input_does(runner):
    code = "print(textinput('T', 'Name?'), numinput('T', 'Sides?', minval=3), numinput('T', 'Size?', 50))"
    asked_again = "Type a number, at least 3. Sides? "
    stdout = draw(runner, code, "Ada\nfive\n2\n5\n\n").stdout
    assert stdout == f"Name? Sides? {asked_again * 2}Size? [50] Ada 5.0 50.0\n"


def test_timers_run_in_order_and_what_cannot_work_is_noted(runner):
    code = """
        def tick():
            forward(1)
            ontimer(tick, 1000)
        ontimer(lambda: print(xcor()), 2500); ontimer(tick); onkey(tick, "Up"); listen()
        open("a.gif", "w").close(); bgpic("a.gif")
        mainloop()
    """
    result = draw(runner, code)
    assert (result.stdout, points_of(result)[-1][-2]) == ("3.0\n", MAX_TIMER_CALLS - 1)
    events, images, timers = result.drawing.notes
    assert ("keys or mouse" in events, "from a file" in images, "timers" in timers) == (True, True, True)


@pytest.mark.parametrize(
    ("mistake", "error"),
    [
        ("color('bleu')", "TurtleGraphicsError"),
        ("goto('1', '2')", "TypeError"),
        ("forward(float('nan'))", "ValueError"),
        ("bgpic('none.gif')", "TclError"),
        ("bye(); forward(1)", "Terminator"),
        ("(f := lambda: (left(1), f()))()", "RecursionError"),
    ],
)
def test_a_mistake_raises_what_it_does_with_a_window_and_the_drawing_stays(runner, mistake, error):
    result = runner.run(f"from turtle import *\nforward(7)\n{mistake}")
    assert (result.error.type, result.error.line) == (error, 3)
    assert points_of(result)[0][:4] == (0, 0, 7, 0)
    assert "guest" not in result.stderr


@pytest.mark.slow
def test_a_drawing_past_the_limit_says_so_and_an_animation_never_reaches_it(runner):
    roomy = runner.with_policy(type(runner.policy)(cpu_seconds=30))
    dashes = f"for _ in range({MAX_STROKES + 1}):\n    pendown(); forward(1); penup()"
    drawing = draw(roomy, dashes).drawing
    assert (drawing.is_cut, len(drawing.strokes)) == (True, MAX_STROKES)
    assert "too large" in drawing.notes[0]
    frames = "for _ in range(200):\n    clear(); write('x' * 50_000); [left(1) for _ in range(500)]"
    result = draw(roomy, frames)
    assert (result.status, result.drawing.is_cut, len(points_of(result, "text"))) == ("passed", False, 1)


def test_colours_are_read_as_tk_reads_them():
    known = {"green": "#008000", "DarkSlateGrey": "#2f4f4f", "red3": "#cd0000", "gray50": "#7f7f7f"}
    known |= {"#F80": "#ff8800", "#123456789": "#124578"}
    assert {name: colours.to_hex(name) for name in known} == known
    assert {colours.to_hex(name) for name in ("", "#12", "#ggg", "red5", "url(#a)")} == {None}
