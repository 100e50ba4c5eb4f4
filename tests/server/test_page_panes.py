"""The page's layout, in a real Chromium: the panes, and what is in view."""

import pytest
from playwright.sync_api import expect

from sandtutor import Exercise
from tests.support import course_answers
from tests.support.exercises import write
from tests.support.page import accessibility_problems, enter, go, press, run
from tests.support.servers import serving

pytestmark = pytest.mark.needs("chromium")

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
# The text of each of these elements that is cut off by the results' edge, or lies behind the row of buttons.
OUT_OF_VIEW = """(elements) => elements.filter((one) => {
    const {left, top, bottom} = one.getBoundingClientRect();
    return [top + 1, bottom - 1].some((y) => !one.contains(document.elementFromPoint(left + 12, y)));
}).map((one) => one.textContent)"""
# Playwright's own waiting looks less and less often, which adds up over a whole course.
APPEARS = """async (selector) => {
    for (let turn = 0; !document.querySelector(selector); turn++) {
        if (turn === 3000) throw new Error(`There is no ${selector}.`);
        await new Promise((resume) => setTimeout(resume, 20));
    }
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home")) as server:
        yield server


def size_of(page, pane):
    return page.locator(f"#{pane}").bounding_box()["height" if pane == "editor" else "width"]


def near(pixels):
    return pytest.approx(pixels, abs=2)


def middle_of(page, pane):
    box = page.locator(f"#{pane}-divider").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_panes_are_resized_by_mouse_touch_and_keys_and_stay_so(server, visit):
    page = visit(server, "hello")
    page.set_viewport_size(LAPTOP)
    usual = {pane: size_of(page, pane) for pane in ("course", "task", "editor")}

    page.get_by_role("separator", name="Width of the list").press("ArrowLeft")
    assert size_of(page, "course") == near(usual["course"] - 24)

    x, y = middle_of(page, "task")
    width = size_of(page, "task")
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 100, y)
    page.mouse.up()
    page.mouse.move(x, y)
    assert size_of(page, "task") == near(width + 100)

    x, y = middle_of(page, "editor")
    screen = visit.context.new_cdp_session(page)
    for kind, points in (("Start", [y]), ("Move", [y + 60]), ("Move", [y + 120]), ("End", [])):
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": at} for at in points]}
        screen.send("Input.dispatchTouchEvent", touch)
    divider = page.get_by_role("separator", name="Height of the editor")
    expect(divider).to_have_attribute("aria-valuenow", "55")

    chosen = {pane: near(size_of(page, pane)) for pane in usual}
    page.reload()
    expect(page.locator("#work")).to_be_visible()
    assert {pane: size_of(page, pane) for pane in usual} == chosen

    for key in ("End", "Home"):  # No pane can be pushed out of the window.
        for pane in usual:
            page.locator(f"#{pane}-divider").press(key)
        for part in ("#course", "#task", "#editor", "#check", "#results"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.locator("#course-divider").press("Enter")
    page.locator("#task-divider").dblclick()
    divider.press("Enter")
    assert {pane: size_of(page, pane) for pane in usual} == usual


def test_the_list_folds_away_and_stays_folded(server, visit):
    page = visit(server, "hello")
    course, width = page.get_by_role("navigation"), size_of(page, "work")
    press(page, "Exercises")
    expect(course).to_be_hidden()
    assert size_of(page, "work") > width
    go(page, "picnic")
    page.reload()
    expect(page.locator("#work")).to_be_visible()
    expect(page.get_by_role("button", name="Exercises")).to_have_attribute("aria-expanded", "false")
    press(page, "Exercises")
    course.get_by_role("link", name="Leap years").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Leap years")
    expect(course).to_be_visible()

    page.set_viewport_size(PHONE)  # Here it has no room to stay.
    expect(course).to_be_hidden()
    press(page, "Exercises")
    course.get_by_role("link", name="Taxi fare").click()
    expect(course).to_be_hidden()


def test_on_a_laptop_the_code_the_cause_and_the_hint_button_are_in_view_all_through_the_course(server, visit):
    page = visit(server, ".playground")
    page.set_viewport_size(LAPTOP)
    enter(page, "pass\n" * 40)
    page.keyboard.press("Control+Home")
    expect(page.locator(".cm-line").nth(14)).to_be_in_viewport(ratio=1)
    for name in list(course_answers.NAMES)[::4]:
        page.evaluate("name => location.hash = `#/${name}`", name)
        page.evaluate(APPEARS, f"a[aria-current][href='#/{name}']")
        for file, code in next(course_answers.mistakes(Exercise.load(name))).items():
            page.locator(f"[role=tab]:text-is('{file}')").dispatch_event("click")
            page.locator(".cm-content").fill(code)
        page.keyboard.press("Control+Shift+Enter")
        page.evaluate(APPEARS, ".feedback")
        hint = page.locator(".feedback button", has_text="Give me a hint")
        assert hint.count() == 1, name
        cause = page.locator("#results > h2, .feedback > :is(.headline, .source, .explanation, .drawings)")
        assert cause.count() > 1, name
        assert cause.or_(hint).evaluate_all(OUT_OF_VIEW) == [], name


def test_on_a_phone_output_keeps_its_columns_and_a_comparison_is_readable(server, visit, axe):
    page = visit(server, ".playground")
    page.set_viewport_size(PHONE)
    page.evaluate(axe)
    results, output = page.locator("#results"), page.locator(".output")
    lines = "(one) => Math.round(one.offsetHeight / parseFloat(getComputedStyle(one).lineHeight))"
    expect(run(page, "for row in range(3): print(*['column'] * 20)")).to_contain_text("Step through")
    assert output.evaluate(lines) == 3
    assert results.evaluate("(one) => one.scrollWidth > one.clientWidth")
    assert accessibility_problems(page) == []
    run(page, "input('How many tickets would you like to buy for the film tonight? ')")
    expect(results.get_by_role("textbox")).to_be_in_viewport(ratio=1)
    assert results.evaluate("(one) => one.scrollLeft") == 0
    page.get_by_label("Wrap lines").check()
    assert results.evaluate("(one) => one.scrollWidth === one.clientWidth")

    go(page, "hello")
    run(page, "print('Hello, world!')\nprint('and', 'more ' * 12)", "Check")
    diff = page.locator(".compared pre:has(.diff)")
    expect(diff).to_contain_text("+ and more")
    assert diff.bounding_box()["width"] > 0.85 * PHONE["width"]
    assert diff.locator(".diff").evaluate(lines) == len(diff.text_content().splitlines())
    assert accessibility_problems(page) == []


def test_a_difference_far_along_a_line_is_marked_and_scrolled_to(tmp_path, visit):
    line = "apples        pears         plums         total 41"
    manifest = f"format = 1\nfiles = ['a.py']\n[[case]]\nstdout = '''fruit\n{line}'''\n"
    write(tmp_path / "course/table", {"exercise.toml": manifest, "README.md": "# A table"})
    with serving(tmp_path / "home", "--exercises", tmp_path / "course") as server:
        page = visit(server)
        page.set_viewport_size(PHONE)
        run(page, f"print('fruit')\nprint('{line.replace('41', '57')}')", "Check")
        expect(page.locator(".diff mark")).to_have_text(["41", "57"])
        for part in page.locator(".diff :is(mark, .sign)").all():
            expect(part).to_be_in_viewport(ratio=0.9)
