"""The page's main path, in a real Firefox."""

import pytest

from tests.support.firefox import CONTROL, ENTER, firefox, firefox_path

pytestmark = pytest.mark.needs("firefox")

WIDTH = "(one) => one.offsetWidth"


@pytest.fixture
def tab(tmp_path):
    if not firefox_path():
        pytest.skip("Firefox is not installed.")
    with firefox(tmp_path / "profile") as tab:
        yield tab
    assert tab.errors == []


def type_code(tab, *lines):
    """Replace the editor's text, key by key. The editor does the indenting."""
    tab.click(".cm-content")
    tab.hold(CONTROL, "a")
    tab.type(ENTER.join(lines))


def test_open_edit_run_check_hint_step_resize_and_reload(server, tab):
    tab.open(server.link, 1280, 800)
    tab.find("h1", "Hello, world")
    tab.find("nav a", "Leap years", "(one) => (one.focus(), true)")
    tab.type(ENTER)
    tab.find("h1", "Leap years")

    type_code(tab, "print(int(input('Year? ')) + 1)")
    tab.click("#run")
    tab.find(".output input:focus")
    tab.type(f"2023{ENTER}")
    tab.find(".output", "Year? 2023\n2024")

    answer = "return year % 400 == 0 or year % 4 == 0 or year % 100 != 0"
    type_code(tab, "def is_leap(year):", answer)
    tab.click("#check")
    tab.find("#results h2", "4 of 8 tests passed")
    tab.find(".line-mistake", f"    {answer}")
    tab.click("button", "Give me a hint")
    tab.find(".hints li", "Hint 1")

    tab.click("button", "Step through it")
    tab.find(".line-step", "def is_leap")
    tab.find(".stepper", "2023")
    tab.click(".stepper button", "Next")
    tab.find(".line-step", answer)

    width = tab.find("#task", then=WIDTH)
    tab.click("#task-divider", drag_by=-80)
    tab.find("#saved", "Saved")
    tab.reload()
    tab.find(".cm-content", answer)
    assert tab.find("#task", then=WIDTH) == pytest.approx(width - 80, abs=2)
