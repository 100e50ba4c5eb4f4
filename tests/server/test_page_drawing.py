"""Turtle drawings on the page, in Chromium."""

import pytest
from playwright.sync_api import expect

from sandtutor import Runner
from tests.support import backends
from tests.support.page import MARKUP, accessibility_problems, go, press, run
from tests.support.servers import serving

pytestmark = pytest.mark.needs("chromium")

SQUARE = "from turtle import *\nht(); color('red'); width(20)\nfor _ in range(4): forward(100); left(90)\n"
RED_PIXELS = """(canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data
    .filter((part, at, all) => at % 4 == 0 && part == 255 && all[at + 1] == 0).length"""
# Presses "Draw again", and counts the red pixels before the next frame.
AT_THE_START = (
    f"""(canvas) => (canvas.parentElement.querySelector(".again").click(), ({RED_PIXELS})(canvas))"""
)


def finished(results, name):
    canvas = results.get_by_role("img", name=name)
    expect(canvas).to_have_attribute("aria-busy", "false")
    return canvas


@pytest.mark.parametrize("backend", [backends.as_parameter(name) for name in ("native", "wasm")])
def test_a_drawing_is_shown_as_it_grows_and_stays_after_stop(visit, tmp_path, backend):
    with backends.using(backend), Runner(backend=backend) as runner:
        runner.run("")  # The first use builds wasm, which takes longer than a server may take to start.
    flags = ["--backend", backend, "--cpu-seconds", 100]
    with serving(backends.share_builds(tmp_path / "home"), *flags) as server:
        page = visit(server, ".playground")
        asks = f"title({MARKUP!r}); onkey(print, 'a')\nforward(numinput('', 'How far?'))\ninput()"
        results = run(page, SQUARE + asks)
        canvas = finished(results, "100 wide and 100 high, with 4 straight lines")
        assert canvas.evaluate(AT_THE_START) == 0
        assert finished(results, "4 straight lines").evaluate(RED_PIXELS) > 5000
        expect(results).to_contain_text("keys or mouse clicks")
        expect(results.locator("figcaption")).to_contain_text(MARKUP)

        results.get_by_role("textbox").fill("150")
        page.keyboard.press("Enter")
        finished(results, "150 wide and 100 high, with 5 straight lines")
        press(page, "Stop")
        expect(results).to_contain_text("You stopped it.")
        assert finished(results, "5 straight lines").evaluate(RED_PIXELS) > 5000


def test_a_crash_keeps_its_drawing_and_a_failed_check_shows_both(visit, server, axe):
    page = visit(server, ".playground")
    page.emulate_media(reduced_motion="reduce")
    page.evaluate(axe)
    results = run(page, SQUARE + "1 / 0")
    expect(results).to_contain_text("Give me a hint")
    canvas = finished(results, "4 straight lines")
    assert canvas.evaluate(AT_THE_START) > 5000
    with page.expect_download() as download:
        results.get_by_role("figure").get_by_role("button", name="Download").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    assert accessibility_problems(page) == []

    go(page, "floor-tiles")
    code = (
        "def tile(pen, sides, length):\n  for _ in range(sides): pen.forward(length); pen.left(180 / sides)"
    )
    run(page, code, "Check")
    expect(results.get_by_role("img", name="Expected: A turtle drawing")).to_be_visible()
    expect(results.get_by_role("img", name="Yours: A turtle drawing")).to_be_visible()
    page.set_viewport_size({"width": 360, "height": 700})
    assert accessibility_problems(page) == []
