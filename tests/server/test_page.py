"""The page, in a real Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import model_drafts, model_servers
from tests.support.exercises import EVEN, unjudgeable, write
from tests.support.page import MARKUP, MISTAKE, accessibility_problems, enter, go, press, run
from tests.support.processes import spinning, wait_until
from tests.support.servers import serving
from tests.support.wrong_answers import FIVE_TICKETS_AT_MOST

pytestmark = pytest.mark.needs("chromium")


def test_a_wrong_answer_a_hint_the_stepper_the_fix_and_a_reload(server, visit):
    page = visit(server)
    expect(page.get_by_role("heading", level=1)).to_have_text("Hello, world")
    assert "token" not in page.url
    page.get_by_role("link", name="Leap years").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Leap years")
    results = run(page, MISTAKE, "Check")
    expect(results).to_contain_text("4 of 8 tests passed")
    expect(page.get_by_role("list", name="Tests").get_by_role("listitem")).to_have_text(
        [
            "✗is_leap(2023)",
            "✗is_leap(1900)",
            "✓is_leap(2024)",
            "✓is_leap(2000)",
            "✗2 hidden tests",
            "✓2 hidden tests",
        ]
    )
    expect(page.locator(".line-mistake")).to_contain_text("return year % 4")

    hints = page.locator(".hints li")
    for shown, label in enumerate(("Give me a hint", "Another hint", "Another hint")):
        expect(hints).to_have_count(shown)
        press(page, label)
    expect(hints).to_have_count(3)
    expect(page.get_by_role("button", name="No more hints")).to_be_disabled()

    press(page, "Step through it")
    expect(page.get_by_role("group", name="Variables")).to_contain_text("year2023")
    for line in ("def is_leap", "if year % 400", "return year"):
        expect(page.locator(".line-step")).to_contain_text(line)
        press(page, "Next")
    expect(page.get_by_role("region", name="Steps")).to_contain_text("is_leap gives True")

    run(page, MISTAKE.replace(" or ", " and "), "Check")
    expect(results).to_contain_text("All 8 tests passed")
    expect(page.locator(".line-mistake, .line-step")).to_have_count(0)
    page.reload()
    expect(page.locator(".cm-content")).to_contain_text("== 0 and year")
    expect(page.get_by_role("link", name="Solved: Leap years")).to_be_visible()
    expect(page.get_by_role("navigation")).to_contain_text("1 of 30 solved")


def test_advice_is_shown_with_its_line_after_a_run_that_passed(server, visit):
    page = visit(server, ".playground")
    run(page, "grid = [[0] * 2] * 2\ngrid[0][0] = 1\nprint(grid)")
    advice = page.get_by_role("region", name="Advice")
    expect(advice).to_contain_text(
        "line 1 grid = [[0] * 2] * 2The rows of grid are all one and the same list"
    )
    press(page, "Go to line 1")
    expect(page.locator(".cm-content")).to_be_focused()


def test_a_generated_input_can_be_stepped_through(server, visit):
    page = visit(server, "ticket-machine")
    results = run(page, FIVE_TICKETS_AT_MOST, "Check")
    expect(results.get_by_role("row")).to_have_text(["On the screenHow many? 6\nTo pay: 40"])
    press(page, "Step through it")
    expect(page.get_by_role("region", name="Steps")).to_contain_text("The steps of your code on this input")
    press(page, "Next")
    press(page, "Next")
    expect(page.get_by_role("group", name="Variables")).to_contain_text("typed'6'")


def test_input_is_typed_where_the_program_asks(server, visit):
    page = visit(server, ".playground")
    results = run(page, 'print("Hi,", input("Name? "))\nprint(repr(input("Again? ")))\ninput("Last? ")')
    for prompt, keys in (("Name?", ["é", "Enter"]), ("Again?", ["Enter"]), ("Last?", ["Control+d"])):
        expect(results.get_by_role("textbox", name=prompt)).to_be_focused()
        for key in keys:
            page.keyboard.press(key) if key.isascii() else page.keyboard.insert_text(key)
    expect(page.locator(".output")).to_contain_text("Name? é\nHi, é\nAgain? \n''\nLast? ")
    expect(results.get_by_role("heading")).to_contain_text("input")


def test_stop_ends_an_endless_loop_whose_output_is_live(tmp_path, visit):
    with serving(tmp_path, "--checks", "warn", "--cpu-seconds", 100) as server:
        page = visit(server, ".playground")
        results = run(page, "print('started')\n" + spinning("looping"))
        expect(results).to_contain_text("started")
        wait_until(lambda: server.cells("looping"))
        press(page, "Stop")
        expect(results).to_contain_text("You stopped it.")
        wait_until(lambda: not server.cells("looping"))
        expect(page.get_by_role("button", name="Stop")).to_be_disabled()
        expect(run(page, "while True: print('x' * 20)").get_by_role("heading")).to_contain_text("print")


def test_a_blocked_import_is_explained_and_the_sandbox_is_named(server, visit):
    page = visit(server, ".playground")
    results = run(page, "print('ran')\nimport socket\n")
    expect(results).to_contain_text("uses the network")
    expect(results).to_contain_text("add it to your program's files")
    expect(page.locator(".line-mistake")).to_have_text("import socket")
    expect(page.locator(".output")).to_be_empty()
    press(page, "Sandbox: native")
    expect(page.get_by_role("dialog")).to_contain_text("seccomp")
    expect(page.get_by_role("dialog").locator("input, select")).to_have_count(0)


def test_it_says_why_there_is_no_sandbox_or_no_token(tmp_path, visit):
    with serving(tmp_path, "--backend", "microvm") as server:
        stranger = visit.context.new_page()
        stranger.goto(server.url)
        expect(stranger.get_by_role("alert")).to_contain_text("Open the link")
        page = visit(server)
        expect(page.get_by_role("alert")).to_contain_text("microvm")
        expect(page.get_by_role("button", name="No sandbox")).to_be_visible()
        expect(run(page, "print(1)")).to_contain_text("microvm")


def test_pictures_and_written_files_are_shown(server, visit):
    page = visit(server, ".playground")
    run(
        page,
        "import matplotlib.pyplot as plt\nplt.plot([1, 3])\nplt.show()\nopen('a.txt', 'w').write('kept')",
    )
    expect(page.get_by_role("img", name="figure-1.png")).to_have_js_property("naturalWidth", 640)
    expect(page.locator(".feedback")).to_be_visible()  # It scrolls the button, which could miss a click.
    with page.expect_download() as download:
        page.get_by_role("figure", name="a.txt").get_by_role("button").click()
    assert Path(download.value.path()).read_text() == "kept"


def test_markup_stays_text(tmp_path, visit):
    task = f"# T\n\n{MARKUP}\n\n[go](javascript:alert(3)) ![picture](https://site.invalid/a.png)\n\n```python\n{MARKUP}\n```\n"
    manifest = f"format = 1\ntitle = '{MARKUP}'\nfiles = ['a.py']\n[[case]]\nname = '{MARKUP}'\nstdout = '{MARKUP}!'\n"
    write(tmp_path / "course/one", {"exercise.toml": manifest, "README.md": task})
    words = f"Look at what your code prints: `{MARKUP}` is not all of it."
    program = f"text = '{MARKUP}'\nprint(text)\nopen('<b>.svg', 'w').write(text)\nraise ValueError(text)\n"
    with (
        model_servers.serving(words) as model,
        serving(tmp_path, "--exercises", tmp_path / "course", *model.flags) as server,
    ):
        page = visit(server)
        for button, places in (("Run", [".output", ".stepper"]), ("Check", [".tests", ".stepper"])):
            run(page, program, button)
            press(page, "Step through it")
            for place in ("h1", "nav", "#lesson pre", ".chat .model", ".prompt", *places):
                expect(page.locator(place)).to_contain_text(MARKUP)
            assert page.locator("body :is(b, script, img[src=x], img[src^=http], a[href^=java])").count() == 0
        # Were any text ever parsed as HTML, the page's policy would refuse it. A page without one does not.
        parses = "() => { try { document.createElement('p').innerHTML = '<b>'; return true } catch { return false } }"
        other = visit.context.browser.new_page()
        assert other.evaluate(parses)
        other.goto(server.url)
        assert not other.evaluate(parses)
        other.close()


def test_another_site_cannot_run_code_even_with_the_token(server, browser):
    attack = """async ([url, token]) => {
        const body = JSON.stringify({code: "print(1)"});
        const fetched = await fetch(`${url}/api/v1/run`, {method: "POST", body, headers: {Authorization: `Bearer ${token}`}})
            .then((answer) => answer.ok, () => false);
        const socket = new WebSocket(`${url.replace("http", "ws")}/live`);
        return [fetched, await new Promise((done) => { socket.onopen = () => done(true); socket.onerror = () => done(false) })];
    }"""
    with (
        model_servers.serving(tags=model_servers.answer(b"<p>", Content_Type="text/html")) as elsewhere,
        browser.new_page() as page,
    ):
        for url, gets_through in ((elsewhere.address, False), (server.url, True)):
            page.goto(url)
            assert page.evaluate(attack, [server.url, server.token]) == [gets_through] * 2


def test_a_file_reaches_the_sandbox_only_when_it_is_picked(server, visit, tmp_path):
    write(
        tmp_path,
        {"marks.txt": "é\r\n7".encode("utf-8-sig"), "huge.txt": "x" * 1_000_001, "a.bin": b"\0\1\2\xff\0"},
    )
    page = visit(server, ".playground")
    results = run(page, "print(open('marks.txt', 'rb').read(), open('a.bin', 'rb').read())")
    expect(results).to_contain_text("FileNotFoundError")
    press(page, "Add a file")
    page.get_by_label("From this computer").set_input_files(tmp_path / "huge.txt")
    expect(page.get_by_role("dialog")).to_contain_text("over 1 MB")
    page.get_by_label("From this computer").set_input_files([tmp_path / "marks.txt", tmp_path / "a.bin"])
    expect(page.get_by_role("tab")).to_have_text(["main.py", "marks.txt", "a.bin"])
    press(page, "Run")
    expect(results).to_contain_text(r"b'\xef\xbb\xbf\xc3\xa9\r\n7' b'\x00\x01\x02\xff\x00'")
    press(page, "Remove")
    expect(page.get_by_role("tab")).to_have_text(["main.py", "a.bin"])
    press(page, "Run")
    expect(results).to_contain_text("FileNotFoundError")


def test_a_mistake_in_another_file_opens_its_tab(server, visit):
    page = visit(server, ".playground")
    enter(page, "import shapes")
    press(page, "Add a file")
    for name, words in (("../a.py", "inside the submission"), ("main.py", "already"), ("shapes.py", None)):
        page.get_by_label("Name of a new file").fill(name)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text(words) if words else expect(
            page.get_by_role("dialog")
        ).to_be_hidden()
    enter(page, "side = 2\nprint(sied)")
    page.get_by_role("tab", name="main.py").click()
    press(page, "Run")
    expect(page.get_by_role("tab", selected=True)).to_have_text("shapes.py")
    expect(page.locator(".line-mistake")).to_have_text("print(sied)")
    go(page, "rain-gauge")
    page.get_by_role("tab", name="week.txt (read only)").click()
    enter(page, "changed")
    expect(page.locator(".cm-content")).not_to_contain_text("changed")


def test_going_back_closes_the_history_of_the_lesson_that_was_left(server, visit):
    page = visit(server, "picnic")
    press(page, "History")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Hello, world")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_check_names_a_syntax_error_in_the_second_file(server, visit):
    page = visit(server, "kitchen-scales")
    page.get_by_role("tab", name="kitchen.py").click()
    expect(run(page, "def to_grams(a, b)\n    pass", "Check")).to_contain_text("colon")
    expect(page.locator(".line-mistake")).to_have_text("def to_grams(a, b)")


@pytest.mark.parametrize("size", [(375, 667), (683, 384), (1024, 600)])
def test_what_matters_is_in_view_in_a_small_window(server, visit, size):
    page = visit(server, "picnic")
    page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    enter(page, "for row in range(60): print(row)\n" + "\n" * 30 + "input('Go? ')\n1 / 0")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("textbox", name="Go?")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Stop")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="ZeroDivisionError")).to_be_in_viewport()
    press(page, "Step through it")
    expect(page.get_by_role("group", name="Variables")).to_be_in_viewport()


def test_a_model_explains_answers_and_shows_what_it_was_sent(tmp_path, server, visit):
    page = visit(server, "leap-year")
    expect(run(page, MISTAKE, "Check")).to_contain_text("A change at line 4")
    assert page.get_by_text(re.compile("model|Make me")).count() == 0
    replies = [model_servers.HARMLESS, "Use `and` instead of `or`.", "What is each part for 2023?"]
    with model_servers.serving(*replies) as model, serving(tmp_path / "other", *model.flags) as server:
        page = visit(server, "leap-year")
        run(page, MISTAKE, "Check")
        chat = page.get_by_role("region", name="The model")
        expect(chat).to_contain_text(replies[0])
        page.get_by_label("Ask about this attempt").fill("What is the fix?")
        page.keyboard.press("Enter")
        expect(chat).to_contain_text("held back")
        press(page, "Ask me a question")
        expect(chat.locator(".model")).to_have_text([replies[0], replies[2]])
        for shown, sent in zip(chat.locator(".prompt").all_text_contents(), model.prompts, strict=True):
            assert shown.endswith(
                "\n".join(f"── {turn['role']}\n{turn['content']}" for turn in sent["messages"])
            )


def test_a_model_makes_an_exercise_that_is_there_after_a_restart(tmp_path, visit):
    with (
        model_servers.serving("No.", model_drafts.draft(), model_drafts.SECOND) as model,
        serving(tmp_path, *model.flags) as server,
    ):
        page = visit(server)
        press(page, "Make me an exercise")
        page.get_by_label("A topic").fill("hello")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Count the passes")
        expect(page.locator("#lesson")).to_contain_text("Generated by a language model")
        expect(run(page, model_drafts.SOLUTION, "Check")).to_contain_text("Well done")
    with serving(tmp_path) as server:
        expect(visit(server).get_by_role("link", name="Solved: Count the passes")).to_have_attribute(
            "href", "#/hello-2"
        )


def test_an_exercise_can_be_done_by_keyboard_and_ear(server, visit):
    page = visit(server)
    spoken, keys = page.locator("#announcer"), page.keyboard
    for key in ("Tab", "Enter"):
        keys.press(key)
    expect(page.get_by_role("textbox", name="hello.py")).to_be_focused()
    keys.type('print("hello")')
    for key in ("Escape", "Tab", "Tab", "Enter"):
        keys.press(key)
    expect(spoken).to_contain_text("0 of 2 tests passed")
    for _ in range(5):  # Past Stop, Arguments, the divider and the results.
        keys.press("Tab")
    keys.press("Enter")
    expect(spoken).to_contain_text("Hint 1 of 3")
    page.get_by_role("textbox").focus()
    keys.press("Control+a")
    keys.type('if True:\nprint("Hello, world!")')
    keys.press("Control+Enter")
    expect(spoken).to_contain_text("Hello, world!")
    keys.press("Control+Shift+Enter")
    page.get_by_role("link", name="Next: ").press("Enter")
    expect(page.get_by_role("heading", level=1, name="picnic")).to_be_focused()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1360), ("dark", 1000), ("light", 320)])
def test_axe_finds_nothing_and_nothing_overflows(tmp_path, visit, axe, scheme, width):
    with model_servers.serving() as model, serving(tmp_path, *model.flags) as server:
        page = visit(server, "leap-year")
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate(axe)
        run(page, MISTAKE + "# 'comment' " + "long " * 40, "Check")
        press(page, "Give me a hint")
        expect(page.locator(".chat .model")).to_be_visible()
        assert accessibility_problems(page) == []
        press(page, "Step through it")
        page.get_by_text("Exactly what the model was sent").click()
        if width < 1300:
            press(page, "Exercises")
        assert accessibility_problems(page) == []
        for dialog in ("History", "Add a file", "Sandbox: native", "Make me an exercise"):
            press(page, dialog)
            assert accessibility_problems(page) == []
            page.keyboard.press("Escape")
        run(page, "import sys\nprint('x' * 500, file=sys.stderr)\ninput('Name? ')")
        expect(page.get_by_role("textbox", name="Name?")).to_be_focused()
        assert accessibility_problems(page) == []
        page.evaluate("document.querySelector('main').append(document.createElement('button'))")
        assert [name for name, _ in accessibility_problems(page)] == ["button-name"]


def test_a_test_that_could_not_be_judged_is_not_shown_as_a_failure(tmp_path, visit):
    folder = unjudgeable(tmp_path / "course/parity")
    with serving(tmp_path / "home", "--exercises", folder.parent) as server:
        page = visit(server, "parity")
        results = run(page, EVEN, "Check")
        expect(results).to_contain_text("does not mean that your code is wrong")
        expect(results.get_by_role("heading")).to_have_text(
            "? 1 of 2 tests passed, and 1 could not be judged"
        )
        expect(results.get_by_role("listitem")).to_have_text(["?<b>four</b>", "✓run, typing 2"])
        press(page, "History")
        expect(page.get_by_role("dialog")).to_contain_text(
            "1 of 2 tests passed, and the rest could not be judged"
        )
