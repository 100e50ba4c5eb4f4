"""What the host accepts as a drawing from a cell, and the pictures that it makes of one."""

import json
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from sandtutor.execution import pictures
from sandtutor.execution.drawings import Canvas
from sandtutor.execution.reports import Reader
from sandtutor.guest.turtles import MAX_POINTS
from tests.support.processes import SANDTUTOR

LINE = [1, 1, "line", [0, 0, 100, 100], "#000000", "", 100]
MARKUP = '"></text><script>alert(1)</script>\x00\x1b\uffff'


def drawing_from(*reports):
    canvas, reader = Canvas(), Reader()
    for report in reports:
        for decoded in reader.feed(json.dumps({"kind": "Drew", **report}).encode() + b"\n"):
            canvas.apply(decoded)
    return canvas.drawing()


def test_a_report_with_any_bad_value_is_dropped():
    assert drawing_from({"strokes": [LINE]}).strokes[0].points == (0, 0, 1, 1)
    bad = {
        2: ["svg"],
        3: [[], [0, float("nan")], [0, 10**12], [0, "1"]],
        4: ["red", "#000000\n", MARKUP],
        6: [-1],
    }
    rows = [[*LINE[:at], value, *LINE[at + 1 :]] for at, values in bad.items() for value in values]
    rows.append([*LINE, "text", "left", MARKUP])
    reports = [{"strokes": [row]} for row in rows] + [{"background": MARKUP}, {"notes": [MARKUP]}]
    assert [report for report in reports if drawing_from(report)] == []


def test_strokes_past_the_limit_are_left_out_and_erased_ones_make_room():
    def long(number):
        return {"strokes": [[number, number, "line", [0, 1] * MAX_POINTS, "#000000", "", 100]]}

    cut = drawing_from(long(1), long(2))
    assert (cut.is_cut, len(cut.strokes)) == (True, 1)
    assert not drawing_from(long(1), long(1), {"erased": [1]}, long(2)).is_cut


def test_text_stays_text_in_the_picture():
    odd = [2, 2, "text", [5, 5, 5], "#000000", "", 100, MARKUP]
    drawing = drawing_from({"strokes": [LINE, odd], "title": MARKUP, "window": [0, 0, 0, 0]})
    root = ElementTree.fromstring(pictures.as_file(drawing, "a.svg").data)
    tags = [element.tag.partition("}")[2] for element in root.iter()]
    assert tags == ["svg", "title", "rect", "polyline", "text", "tspan"]
    assert "<script>" in root[3][0].text


@pytest.mark.slow
def test_run_saves_a_picture_and_tells_of_keys(cli, tmp_path):
    code = "import turtle\nturtle.goto(30, 40)\nturtle.onscreenclick(print)\nopen('drawing.svg', 'w').write('own')"
    (tmp_path / "main.py").write_text(code)
    done = cli("run", "main.py", "--out", "out")
    assert "30 wide and 40 high" in done.stderr
    assert "keys or mouse clicks" in done.stderr
    about, written = done.stderr.split("It wrote:")
    assert "drawing-2.svg" in about
    assert "drawing-2.svg" not in written
    assert (tmp_path / "out/drawing.svg").read_text() == "own"
    assert 'points="0.0,0.0 30.0,-40.0"' in (tmp_path / "out/drawing-2.svg").read_text()


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_ctrl_c_still_gives_the_picture(tmp_path):
    (tmp_path / "main.py").write_text("import turtle\nturtle.goto(30, 40)\ninput('Ready\\n')")
    command = [*SANDTUTOR, "run", "main.py", "--out", "out", "--wall-seconds", "600"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"Ready\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert "30.0,-40.0" in (tmp_path / "out/drawing.svg").read_text()


@pytest.mark.needs("science")
def test_a_figure_that_was_neither_shown_nor_saved_is_shown(runner):
    steps = ["plt.plot([1]); plt.show()", "plt.plot([2]); plt.savefig('own.png')", "plt.figure()"]
    code = "\n".join(["import matplotlib.pyplot as plt", *steps, "plt.figure(); plt.plot([3])", "1 / 0"])
    assert sorted(file.name for file in runner.run(code).files) == ["figure-1.png", "figure-2.png", "own.png"]
