"""The report in a real browser, for a class that has markup in every string that a learner can choose."""

import contextlib
import re

import pytest
from msgspec.structs import replace

from sandtutor import Policy
from sandtutor.classroom import report
from sandtutor.classroom.report.class_stats import ClassStats
from sandtutor.classroom.rows import GradeRow, PartRow, csv_of
from sandtutor.exercises import assignment
from sandtutor.service.local import LocalReviewer
from tests.support.exercises import write
from tests.support.grading import grade
from tests.support.page import accessibility_problems

pytestmark = pytest.mark.needs("chromium")

MARKUP = "\"'><img src=x onerror=alert(1)>`</pre></details><script>alert(1)</script>`"
NAME = "<img src=x onerror=alert(1)>\"' Zoë"  # No file's name can have a slash.
DOUBLE = "def double(n):\n    return 2 * n\n"
PRINTS = DOUBLE.replace("return 2 * n", "print(2 * n)")
BAR = "import turtle\ndef bar(n):\n    turtle.forward(n)\n"
HOSTILE = f"""def double(n):
    print({MARKUP!r})
    with open({NAME!r}, "wb") as file:
        file.write(b"GIF89a\\1\\0\\1\\0\\0\\0\\0,\\0\\0\\0\\0\\1\\0\\1\\0\\0\\2\\2D\\1\\0;" + {MARKUP!r}.encode())
    if n == 1:
        raise type({MARKUP!r}, (Exception,), {{}})({MARKUP!r})
    return {MARKUP!r}
"""
HOMEWORK = {
    "assignment.toml": f"""format = 1
title = '''{MARKUP} '''
part = [{{ exercise = "double", points = 10 }}, {{ exercise = "bar", points = 5 }}, {{ name = "Style", points = 5 }}]
""",
    "double/exercise.toml": """format = 1
title = "Double"
files = ["double.py"]
case = [{ call = "double(1)", returns = "2" }, { call = "double(2)", returns = "4", hidden = true }]
""",
    "double/solution/double.py": DOUBLE,
    "bar/exercise.toml": 'format = 1\ntitle = "Bar"\nfiles = ["bar.py"]\ncase = [{ call = "bar(50)", drawing = true }]\n',
    "bar/solution/bar.py": BAR,
}
CLASS = {
    "Ada/double.py": DOUBLE,
    "Ada/bar.py": BAR,
    "Bob/double.py": PRINTS,
    "Bob/bar.py": BAR,
    "Cy/double.py": f"# Mine\n{PRINTS}",
    "Dee/double.py": DOUBLE.replace("2 * n", "n + 1"),
    "Dee/bar.py": BAR,
    "Eve/double.py": HOSTILE,
    "Eve/bar.py": f"{BAR}    turtle.title({MARKUP!r})\n    turtle.write({MARKUP!r})\n",
    f"{NAME}/double.py": HOSTILE,
    f"{NAME}/bar.py": BAR,
    f"Flo/{NAME}.py": f"{DOUBLE}# first {MARKUP}\n",
    "Flo/second.py": f"{DOUBLE}# second try\n",
    "Flo/bar.py": BAR,
    "Gus/double.py": f"open({'../../' + MARKUP!r})",
}
EVERYONE = [NAME, "Ada", "Bob", "Cy", "Dee", "Eve", "Flo", "Gus"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The report after the teacher has marked Ada and Dee, and Dee has handed in again."""
    folder = tmp_path_factory.mktemp("class")
    homework = write(folder / "homework", HOMEWORK)
    marks = [("id", "part", "score", "comment"), ("Ada", "Style", "4", MARKUP), ("Dee", "double", "7", "")]
    with LocalReviewer(Policy(), "auto", cores=2) as local:
        grade(folder, local, CLASS, exercise=homework, hints=1)
        write(folder / "out", {"overrides.csv": csv_of(marks)})
        grade(folder, local, {"Dee/double.py": DOUBLE.replace("2 * n", "1 + n")}, exercise=homework, hints=1)
    return (folder / "out/report.html").as_uri()


@contextlib.contextmanager
def opened(browser, address, **options):
    """The report in a new page, which must load nothing, and have no error or dialog."""
    with browser.new_context(offline=True, **options) as context:
        page, problems = context.new_page(), []
        page.on(
            "request", lambda one: one.url.startswith(address.partition("#")[0]) or problems.append(one.url)
        )
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        yield page
        assert problems == []


def assert_listed(page, names):
    from playwright.sync_api import expect

    expect(page.locator("#list .name:visible")).to_have_text(
        [re.compile(rf"^{re.escape(one)}(\s|$)") for one in names]
    )


def assert_landed(page, name):
    """The learner's row is open, has the focus, and is on the screen with nothing over it."""
    from playwright.sync_api import expect

    summary = page.locator("#list > [open] > summary:focus")
    expect(summary).to_contain_text(name)
    box = summary.bounding_box()
    assert summary.evaluate("(row, { x, y }) => row.contains(document.elementFromPoint(x + 5, y + 5))", box)


def work_of(page, name):
    return page.locator("#list > details").nth(EVERYONE.index(name))


def marks_of(page, name):
    return work_of(page, name).locator(".mark p").all_text_contents()


def text_of(locator):
    return " ".join(locator.text_content().split())


def test_it_shows_parts_marks_groups_and_files_and_markup_stays_text(browser, address, axe):
    with opened(browser, address) as page:
        assert_listed(page, EVERYONE)
        assert page.locator("#review td a").all_inner_texts() == ["Flo", "Gus"]
        assert "Changed since you marked it: Dee" in text_of(page.locator("#review"))
        assert page.locator("#part-1 .spread b").all_inner_texts() == list("40000001001")
        assert "double(2) hidden 17% 5 failed" in text_of(page.locator("#part-1 .rates"))
        group = page.locator(".group", has_text="The answer is printed instead of returned")
        assert group.locator(".variants a").all_inner_texts() == ["Bob", "Cy"]
        assert "apart from comments and spacing: all of them" in text_of(group)
        assert f"outside its folder in Double: ../../{MARKUP[:30]}" in text_of(page.locator("#events"))
        assert page.locator("#events td + td a").all_inner_texts() == ["Gus"]

        assert marks_of(page, "Ada") == ["Your mark: 4 of 5.", f"Your comment: {MARKUP}"]
        assert "19 / 20" in text_of(work_of(page, "Ada").locator("summary"))
        changed = "The submission has changed since you marked it."
        assert marks_of(page, "Dee") == ["Your mark: 7 of 10. The tests gave 5.", changed]
        assert "Id for overrides.csv: Dee." in text_of(work_of(page, "Dee"))
        for shown in (f"{NAME}.py", f"# first {MARKUP}", "second.py", "# second try"):
            assert shown in text_of(work_of(page, "Flo"))

        page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
        assert page.locator("h1").inner_text() == MARKUP
        assert f"Printed{MARKUP}" in text_of(work_of(page, "Eve"))
        captions = work_of(page, "Eve").locator("figcaption").all_inner_texts()
        assert captions == [
            "Their figure in double(1)",
            "Their drawing in bar(50)",
            "The expected drawing in bar(50)",
        ]
        assert page.evaluate(
            "[...document.images].every((one) => one.src.startsWith('data:') && one.naturalWidth)"
        )
        assert (page.locator("script").count(), page.locator("[onerror], details details").count()) == (1, 0)

        page.evaluate(axe)
        assert accessibility_problems(page) == []
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 360, "height": 700})
        assert accessibility_problems(page) == []


def test_sorting_filtering_and_links_by_keyboard(browser, address):
    with opened(browser, address, viewport={"width": 1000, "height": 500}) as page:
        by_double = page.get_by_role("button", name="Double")
        by_double.press("Enter")
        assert_listed(page, [NAME, "Bob", "Cy", "Eve", "Dee", "Ada", "Flo", "Gus"])
        by_double.press("Space")
        assert_listed(page, ["Ada", "Dee", NAME, "Bob", "Cy", "Eve", "Flo", "Gus"])
        page.get_by_role("button", name="Name").press("Enter")

        page.get_by_label("Name or id").press_sequentially("ZOE")
        assert_listed(page, [NAME])
        page.get_by_role("button", name="Clear filters").press("Enter")
        page.get_by_label("Status").select_option(label="Changed since you marked it")
        assert_listed(page, ["Dee"])
        page.get_by_label("Status").select_option(label="Blocked")
        assert_listed(page, ["Gus"])
        page.get_by_role("link", name="4 learners with 0\u20139 per cent in Double").press("Enter")
        assert_listed(page, [NAME, "Bob", "Cy", "Eve"])
        assert page.evaluate("document.activeElement.textContent") == "Learners"
        page.locator("#part-2 .rates a").press("Enter")
        assert_listed(page, ["Eve"])
        page.locator(".group", has_text="printed instead").get_by_text("List these 2").press("Enter")
        assert_listed(page, ["Bob", "Cy"])

        for _ in range(2):  # The first time a filter hides her, and the second time the URL stays the same.
            page.locator("#review").get_by_role("link", name="Flo").press("Enter")
            assert_landed(page, "Flo")
            page.keyboard.press("Enter")
        page.locator(".group").get_by_role("link", name=NAME).click()
        assert_landed(page, NAME)
        link = page.url
        page.go_back()
        assert_landed(page, "Flo")
        page.go_back()
        assert_listed(page, ["Bob", "Cy"])
        page.goto("about:blank")
        page.goto(link)
        assert_landed(page, NAME)


def test_it_can_be_read_without_script(browser, address):
    with opened(browser, address, java_script_enabled=False) as page:
        assert_listed(page, EVERYONE)
        assert not page.locator("#filters").is_visible()
        page.locator("#review").get_by_role("link", name="Flo").click()
        page.get_by_text("# second try").wait_for()


def test_a_large_class_is_paged_and_links_reach_every_page(browser, tmp_path):
    part = PartRow("leap-year", "failed", 6, 8, tested=6)
    row = GradeRow("", "", "failed", 6, 8, None, "", parts=(part,))
    rows = [replace(row, student=f"Learner {number}", id=f"s{number}") for number in range(650)]
    pieces = report.render(
        report.load_templates(),
        assignment=assignment.load("leap-year"),
        rows=rows,
        stats=ClassStats(),
        learners=(report.LearnerView(one, [], {}) for one in rows),
        warnings=[],
        searched=True,
    )
    write(tmp_path, {"report.html": b"".join(pieces)})
    with opened(browser, (tmp_path / "report.html").as_uri() + "#learner-s450") as page:
        assert_landed(page, "Learner 450")
        page.get_by_role("button", name="Next").click()
        assert page.locator("#pages span").inner_text() == "Rows 601 to 650 of 650"
        page.get_by_label("Name or id").fill("s64")
        assert_listed(page, [f"Learner {number}" for number in (64, *range(640, 650))])
        page.get_by_role("button", name="Clear filters").click()
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.locator("#list > details").count() == 650
