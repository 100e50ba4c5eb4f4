"""On the page: programs that sleep or need a window, and the exercises that a model makes."""

import pytest
from playwright.sync_api import expect

from tests.support import model_drafts, model_servers
from tests.support.page import accessibility_problems, enter, press, run
from tests.support.servers import serving

pytestmark = pytest.mark.needs("chromium")


def test_a_program_sleeps_past_the_wall_limit_and_pygame_is_explained(tmp_path, visit):
    with serving(tmp_path, "--wall-seconds", 3) as server:  # A busy machine may take a second to start it.
        page = visit(server, ".playground")
        code = "import time\nprint('two')\ntime.sleep(3.1)\nprint('one')\ntime.sleep(500)"
        results = run(page, code)
        assert server.run(code).json()["status"] == "timeout"
        expect(page.locator(".output")).to_contain_text("one")
        press(page, "Stop")
        expect(results).to_contain_text("You stopped it.")

        run(page, "import sys; sys.modules['pygame'] = None\nimport pygame")
        expect(results.get_by_role("heading")).to_contain_text("pygame, which needs a window")
        expect(results).not_to_contain_text("install")


def make(page):
    page.get_by_label("A topic").fill("marks")
    page.keyboard.press("Enter")


def test_making_removing_and_putting_back_an_exercise(tmp_path, visit, axe):
    good = [model_drafts.draft(), model_drafts.SECOND]
    replies = [model_servers.answer(b"", 500), *good, model_drafts.draft("Count again"), model_drafts.SECOND]
    with model_servers.serving(*replies) as model, serving(tmp_path, *model.flags) as server:
        page = visit(server)
        dialog, title = page.get_by_role("dialog"), page.get_by_role("heading", level=1)
        press(page, "Make me an exercise")
        make(page)
        expect(dialog.get_by_role("status")).to_have_text(
            "No exercise was made, because the model cannot be used. The model server failed (HTTP 500)."
        )
        make(page)
        expect(title).to_have_text("Count the passes")
        expect(page.locator("li.made")).to_have_count(1)

        enter(page, "# mine")
        press(page, "Remove Count the passes")
        press(page, "Remove it")
        expect(title).to_have_text("Playground")
        expect(page.locator("li.made")).to_have_count(0)

        press(page, "Make me an exercise")
        make(page)
        expect(title).to_have_text("Count again")
        expect(page.locator(".cm-content")).not_to_contain_text("# mine")
        page.evaluate(axe)
        assert accessibility_problems(page) == []
        press(page, "Removed exercises")
        assert accessibility_problems(page) == []
        press(page, "Put it back")
        expect(title).to_have_text("Count the passes")
        expect(page.locator(".cm-content")).to_have_text("# mine")
