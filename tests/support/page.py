"""Using the page as a learner does, through Playwright."""

import re

from playwright.sync_api import expect

from tests.support.browser import LAB_HOST
from tests.support.paths import ROOT

MISTAKE = (ROOT / "examples" / "leap_mistake.py").read_text()
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script><b>bold</b>"
expect.set_options(timeout=20_000)


def visiting(browser):
    """Yield a function that opens a tab, and fail afterwards if any tab misbehaved.

    No tab may have thrown, opened a box, broken the content policy or asked another host for anything.
    """
    context, problems = browser.new_context(viewport={"width": 1360, "height": 820}), []
    context.on("weberror", lambda error: problems.append(error.error))
    context.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    context.on(
        "request",
        lambda request: (
            re.match(rf"http://(127\.0\.0\.1|{LAB_HOST}):|data:|blob:", request.url)
            or problems.append(request.url)
        ),
    )
    # Chromium itself tries to style what is typed over coloured text, and the policy rightly stops it.
    context.on(
        "console",
        lambda line: (
            re.search("Security Policy|Trusted", line.text)
            and "Applying inline style" not in line.text
            and problems.append(line.text)
        ),
    )

    def open_(server, name=None):
        page = context.new_page()
        page.goto(server.link)
        expect(page.locator("#work")).to_be_visible()
        if name:
            go(page, name)
        return page

    open_.context = context
    yield open_
    context.close()
    assert problems == []


def go(page, name):
    page.evaluate("name => location.hash = `#/${name}`", name)
    expect(page.locator("a[aria-current]")).to_have_attribute("href", f"#/{name}")


def enter(page, code):
    page.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def run(page, code, button="Run"):
    enter(page, code)
    press(page, button)
    return page.locator("#results")


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def accessibility_problems(page):
    """What axe finds, and whether the page is wider than the window. Evaluate the `axe` fixture first."""
    for _ in range(3):  # After a change of size, the page takes two frames to adapt.
        page.evaluate("new Promise(requestAnimationFrame)")
    found = page.evaluate(
        "async () => (await axe.run()).violations.map((one) => [one.id, one.nodes[0].html])"
    )
    return found + ["overflows"] * page.evaluate("document.documentElement.scrollWidth > innerWidth")
