"""The stepper on the page: frames, objects and arrows."""

import pytest
from playwright.sync_api import expect

from tests.support.page import accessibility_problems, enter, press, run

pytestmark = pytest.mark.needs("chromium")

PROGRAM = """\
a = [1, 2]
b = a
b.append(input())
grid = [[0]] * 2
ring = {"pair": (a, {3})}
ring["ring"] = ring
def down(n, xs):
    return down(n - 1, xs) if n else xs
down(2, a)
for n in range(3000):
    pass
"""
# For each arrow as it is drawn: the box that it starts in, its row's label, and the box at its tip.
ARROWS = """() => {
    const {x, y} = document.querySelector(".diagram svg").getBoundingClientRect();
    const at = (selector, point) => [...document.querySelectorAll(selector)].find((one) => {
        const box = one.getBoundingClientRect(), [left, top] = [x + point.x, y + point.y];
        return box.left - 2 < left && left < box.right + 2 && box.top < top && top < box.bottom;
    });
    return [...document.querySelectorAll(".diagram path")].map((path) => {
        const [start, tip] = [0, path.getTotalLength() - Math.hypot(6, 4)].map((far) => path.getPointAtLength(far));
        const label = at(".diagram tr", start).firstChild.textContent;
        return `${at(".box", start).ariaLabel} ${label} > ${at(".box", tip).ariaLabel}`;
    }).sort();
}"""


def test_frames_and_objects_are_drawn_for_the_code_that_was_run(server, visit, axe):
    page = visit(server, ".playground")
    run(page, PROGRAM).get_by_role("textbox").fill("Ada")
    page.keyboard.press("Enter")
    press(page, "Step through it")
    steps, spoken = page.get_by_role("region", name="Steps"), page.locator("#announcer")
    expect(spoken).to_have_text("Step 1 of the first 5,000. Line 1 is next.")
    for words in (
        "Line 1 has run. Line 2 is next. a is a new object, list #1.",
        "b is list #1, which is also a.",
        "In list #1, item 2 is 'Ada'.",
    ):
        page.keyboard.press("Enter")
        expect(spoken).to_contain_text(words)
    expect(page.locator(".line-step")).to_have_text("grid = [[0]] * 2")
    expect(steps.get_by_role("group", name="list #1")).to_contain_text("Named a and b.")
    expect(steps.get_by_role("row", name="b list #1")).to_be_visible()

    slider = steps.get_by_role("slider")
    slider.fill("13")
    expect(steps.locator(".controls p")).to_have_text("down is called.")
    expect(steps.locator(".frame .title")).to_have_text(
        ["Globals waits at line 9", "down waits at line 8", "down waits at line 8", "down"]
    )
    expect(steps.locator(".running")).to_be_in_viewport()
    arrows = [
        *("Globals a > list #1", "Globals b > list #1", "Globals grid > list #2", "Globals ring > dict #4"),
        *("dict #4 'pair' > tuple #5", "dict #4 'ring' > dict #4", *["down xs > list #1"] * 3),
        *("list #2 0 > list #3", "list #2 1 > list #3", "tuple #5 0 > list #1", "tuple #5 1 > set #6"),
    ]
    assert page.evaluate(ARROWS) == arrows
    page.evaluate(axe)
    assert accessibility_problems(page) == []

    enter(page, "\n" * 9 + "other = 1")
    expect(steps.get_by_text("This is the code that was run.")).to_be_visible()
    press(page, "Next")
    expect(steps.locator(".listing .at")).to_contain_text("return down(n - 1, xs)")
    expect(page.locator(".line-step")).to_have_count(0)

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    expect(steps.locator(".column")).to_have_count(2)
    assert page.evaluate(ARROWS) == arrows
    assert steps.locator(".diagram").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert accessibility_problems(page) == []
    slider.press("End")
    expect(steps).to_contain_text("The code went on, but no more steps than these are recorded.")
    assert server.http.get("/page/steps/unknown").status_code == 404
