"""Keeping work on the page: files, the history, several tabs, and a server that stops."""

import contextlib
import json
import re
import signal
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sandtutor.progress import DraftEdit, File, Key, Progress
from tests.support.page import MARKUP, accessibility_problems, enter, go, press, run, saved
from tests.support.processes import wait_until
from tests.support.servers import serving

pytestmark = pytest.mark.needs("chromium")
PROGRAM = "for number in range(3):\n    print(number)"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def server(home):
    """One server for the tests that do not stop it. Each of them has a lesson of its own."""
    with serving(home) as server:
        yield server


def put(server, name, files):
    """Save these files, each a text or a whole file's JSON, as another browser would."""
    listed = [{"name": one} | ({"text": it} if isinstance(it, str) else it) for one, it in files.items()]
    base = server.http.get(f"/page/lessons/{name}").json()["draft"]["revision"]
    server.http.put(f"/page/lessons/{name}/draft", json={"files": listed, "base": base}).raise_for_status()


def draft(server, name):
    files = server.http.get(f"/page/lessons/{name}").json()["draft"]["files"]
    return {file["name"]: file.get("text") for file in files}


def kept(server, name):
    """The history, newest first, as each version's reason and the text of its first file."""
    path = f"/page/lessons/{name}/versions"
    return [
        (one["reason"], server.http.get(f"{path}/{one['id']}").json()[0]["text"])
        for one in server.http.get(path).json()
    ]


def shows(page, code):
    expect(page.locator(".cm-line")).to_have_text(code.split("\n"))


def has_tabs(page, *names):
    expect(page.get_by_role("tab")).to_have_text(list(names))


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def choose(page, version):
    """Choose the newest such version in the open History, and return its preview."""
    page.get_by_role("radio", name=version).first.check()
    return page.get_by_role("region", name="Preview")


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.suggested_filename, Path(started.value.path())


def hold(page, pattern="**/draft"):
    """Keep the tab's requests from the server, and return the list in which they wait."""
    held = []
    page.route(pattern, lambda route: held.append(route))  # noqa: PLW0108 (Playwright marks its handlers)
    return held


def until(page, condition):
    """Wait for a condition. Playwright calls its handlers only while it is itself being called."""
    wait_until(lambda: page.evaluate("true") and condition())


def test_files_are_renamed_removed_brought_back_and_downloaded(server, visit, axe):
    put(server, ".playground", {"main.py": PROGRAM, "data/é.txt": "\ufeff1\r\n", "a.bin": {"base64": "AP8="}})
    page = visit(server, ".playground")
    page.evaluate(axe)
    expect(page.get_by_role("button", name="Remove")).to_be_hidden()
    press(page, "Rename")
    dialog = page.get_by_role("dialog")
    for name, words in (
        ("../a.py", "inside"),
        ("a.bin", "already"),
        ("a.txt", "only"),
        ("a.bin/b.py", "folder"),
    ):
        page.get_by_label("New name").fill(name)
        page.keyboard.press("Enter")
        expect(dialog.get_by_role("status")).to_contain_text(words)
    assert accessibility_problems(page) == []
    page.keyboard.press("Escape")
    press(page, "Rename")
    page.keyboard.type("count\n")
    has_tabs(page, "count.py", "data/é.txt", "a.bin")

    for name in ("data/é.txt", "a.bin"):
        open_tab(page, name)
        press(page, "Remove")
    has_tabs(page, "count.py")
    saved(page)
    assert list(draft(server, ".playground")) == ["count.py"]
    assert accessibility_problems(page) == []
    page.keyboard.press("Enter")
    expect(page.locator("#file-note")).to_contain_text("You removed data/é.txt.")
    press(page, "Undo")
    page.reload()
    has_tabs(page, "count.py", "data/é.txt", "a.bin")
    press(page, "Run")
    expect(page.locator(".output")).to_have_text("0 1 2")

    page.evaluate(axe)
    press(page, "Download")
    assert accessibility_problems(page) == []
    name, path = download(page, "Download a.bin")
    assert (name, path.read_bytes()) == ("a.bin", b"\0\xff")
    name, path = download(page, "Download all as a zip file")
    with zipfile.ZipFile(path) as packed:
        assert (name, {one: packed.read(one) for one in packed.namelist()}) == (
            "playground.zip",
            {
                "playground/count.py": PROGRAM.encode(),
                "playground/data/é.txt": b"\xef\xbb\xbf1\r\n",
                "playground/a.bin": b"\0\xff",
            },
        )
    go(page, "rain-gauge")
    expect(page.get_by_role("button", name=re.compile("Rename|Remove"))).to_have_count(0)
    press(page, "Download")
    expect(dialog).to_contain_text("week.txt")


def test_history_previews_runs_checks_and_deletions_and_goes_back_exactly(server, visit, axe):
    put(server, "hello", {"notes.txt": MARKUP})
    page = visit(server, "hello")
    expect(run(page, "print('checked')", "Check")).to_contain_text("tests passed")
    expect(run(page, "print('ran')")).to_contain_text("ran")
    page.locator(".cm-content").click()
    page.keyboard.type(" # a slip")
    for _ in " # a slip" + "n')":
        page.keyboard.press("Backspace")
    saved(page)
    assert kept(server, "hello") == [
        ("deletion", "print('ran') # a slip"),
        ("run", "print('ran')"),
        ("deletion", "print('checked')"),
        ("check", "print('checked')"),
    ]
    put(server, "hello", {"later.txt": "later", "notes.txt": "changed"})
    press(page, "History")
    preview = choose(page, "Check: 0 of 2 tests passed")
    expect(preview).to_have_text(f"Going back removes later.txt.hello.pyprint('checked')notes.txt{MARKUP}")
    page.evaluate(axe)
    for scheme, width in (("dark", 360), ("light", 1360)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 820})
        assert accessibility_problems(page) == []
    press(page, "Go back to this")
    saved(page)
    assert draft(server, "hello") == {"hello.py": "print('checked')", "notes.txt": MARKUP}
    for version, words, names in (("Before a file", "later", 3), ("The starter", "# Write", 1)):
        press(page, "History")
        expect(choose(page, version)).to_contain_text(words)
        press(page, "Go back to this")
        expect(page.get_by_role("tab")).to_have_count(names)


def test_neither_going_back_nor_a_huge_paste_locks_saving(server, home, visit):
    def many(prefix, count):
        return [File(f"{prefix}{number}.txt", "") for number in range(count)]

    with contextlib.closing(Progress(home / "progress.sqlite")) as progress:
        key = Key(":built-in", "picnic")
        progress.save(key, DraftEdit(many("huge", 31), 0, keep="replaced"))
        progress.save(key, DraftEdit(many("old", 20), 0, keep="run"))
        progress.save(key, DraftEdit(many("new", 20), 0))
    page = visit(server, "picnic")
    press(page, "History")
    expect(choose(page, "Before a file")).to_contain_text("huge30.txt")
    press(page, "Go back to this")
    expect(page.get_by_role("dialog")).to_contain_text("nothing was changed")
    expect(choose(page, "Run")).to_contain_text("old0.txt")
    press(page, "Go back to this")
    page.locator(".cm-content").evaluate(
        """(editor) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", "é".repeat(2_000_000));
            editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }"""
    )
    expect(page.locator("#file-note")).to_contain_text("too much text")
    expect(run(page, "print('still saved')")).to_contain_text("still saved")
    saved(page)
    old = {file.name: "" for file in many("old", 20)}
    assert draft(server, "picnic") == {"picnic.py": "print('still saved')"} | old


def test_select_all_one_key_and_a_reload_lose_nothing_that_was_never_saved(server, visit):
    page = visit(server, "postcard")
    page.route("**/draft", lambda route: route.abort())
    enter(page, PROGRAM)
    enter(page, "x")
    page.reload()
    shows(page, "x")
    expect(page.get_by_role("alert")).to_contain_text("Keep this tab open")
    page.locator(".cm-content").click()
    page.keyboard.type("y")
    page.unroute("**/draft")
    page.reload()
    shows(page, "xy")
    press(page, "History")
    expect(choose(page, "Before a large deletion")).to_contain_text(PROGRAM)
    assert kept(server, "postcard") == [("deletion", PROGRAM)]
    press(page, "Go back to this")
    shows(page, PROGRAM)
    expect(page.get_by_role("alert")).to_be_empty()


def test_two_tabs_keep_edits_to_different_files_and_to_the_same(server, visit):
    put(server, "kitchen-scales", {"main.py": "", "kitchen.py": ""})
    one, other = visit(server, "kitchen-scales"), visit(server)
    held = hold(other)
    open_tab(other, "kitchen.py")
    enter(other, "b")
    until(other, lambda: held)
    enter(one, "a")
    saved(one)
    # The other tab has not shown that edit, since its own request is still under way.
    held.pop().continue_()
    saved(other)
    assert (draft(server, "kitchen-scales"), kept(server, "kitchen-scales")) == (
        {"main.py": "a", "kitchen.py": "b"},
        [],
    )
    open_tab(one, "kitchen.py")
    shows(one, "b")
    open_tab(other, "main.py")
    shows(other, "a")

    open_tab(one, "main.py")
    enter(other, "late")
    until(other, lambda: held)
    enter(one, "soon")
    saved(one)
    held.pop().continue_()
    for page in (one, other):
        expect(page.get_by_role("alert")).to_contain_text("another tab")
        shows(page, "late")
    assert kept(server, "kitchen-scales") == [("clash", "soon")]


def test_a_redraw_while_the_mouse_is_down_swallows_no_click(server, visit):
    put(server, "leap-year", {"notes.txt": ""})
    page = visit(server, "leap-year")
    page.get_by_role("tab", name="notes.txt").hover()
    page.mouse.down()
    put(server, "leap-year", {"leap.py": "# from elsewhere"})
    page.evaluate("dispatchEvent(new Event('focus'))")
    shows(page, "# from elsewhere")
    page.mouse.up()
    expect(page.get_by_role("tab", selected=True)).to_have_text("notes.txt")

    page.get_by_role("link", name="Playground").hover()
    page.mouse.down()
    put(server, "ticket-machine", {"notes.txt": ""})
    overview = server.http.get("/page/overview").json() | {"isolation": None}  # The badge shows its arrival.
    page.route("**/overview", lambda route: route.fulfill(json=overview))
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#sandbox")).to_have_text("No sandbox")
    page.mouse.up()
    expect(page.get_by_role("heading", level=1)).to_have_text("Playground")
    expect(page.get_by_role("link", name="Started: The ticket machine")).to_be_attached()


def test_an_edit_that_is_saved_while_another_tab_loads_is_shown_there(server, visit):
    old = visit(server, "taxi-fare")
    saving = hold(old)
    enter(old, "# edit")
    until(old, lambda: saving)
    new = visit.context.new_page()
    loading = hold(new, "**/lessons/taxi-fare")
    new.goto(server.link)
    until(new, lambda: loading)
    before_the_edit = loading[0].fetch()
    saving.pop().continue_()
    saved(old)
    # Now the edit is neither in the lesson that the new tab gets, nor in the browser's storage.
    loading.pop().fulfill(response=before_the_edit)
    until(new, lambda: loading)
    loading.pop().continue_()
    shows(new, "# edit")


def test_a_late_request_and_a_lost_answer_undo_nothing_and_make_no_clash(server, visit):
    old = visit(server, "times-table")
    held = hold(old)
    enter(old, "a")
    until(old, lambda: held)
    new = visit(server)
    shows(new, "a")
    enter(new, "b")
    saved(new)
    held.pop().continue_()  # The new tab has sent this edit too, and a later one.
    shows(old, "b")

    enter(old, "c")
    until(old, lambda: held)
    held[0].fetch()
    enter(old, "d")
    held.pop().abort()
    until(old, lambda: held)
    held.pop().continue_()
    shows(new, "d")
    saved(old)
    assert kept(server, "times-table") == []


def test_a_refused_edit_holds_up_no_other_and_none_goes_to_another_course(server, visit):
    page = visit(server)
    left_over = {"files": [{"name": "../a.py", "text": "mine"}], "base": 0, "at": 1}
    for key, text in (("refused", json.dumps(left_over)), ("damaged", "{")):
        page.evaluate(
            "pair => localStorage.setItem(...pair)", [f"sandtutor:unsaved::built-in/big-wheel:{key}", text]
        )
    go(page, "big-wheel")
    expect(page.locator("#file-note")).to_contain_text("could not be saved")
    with zipfile.ZipFile(download(page, "Download it")[1]) as packed:
        assert [packed.read(name) for name in packed.namelist()] == [b"mine"]
    enter(page, "# next")
    saved(page)
    assert list(draft(server, "big-wheel").values()) == ["# next"]

    # A server that was started with another course may have an exercise of the same name.
    namesake = server.http.get("/page/lessons/big-wheel").json() | {"key": "biology/big-wheel"}
    page.route("**/lessons/big-wheel", lambda route: route.fulfill(json=namesake))
    page.evaluate("dispatchEvent(new Event('focus'))")
    enter(page, "# for the first course")
    expect(page.get_by_role("alert")).to_contain_text("another course")
    assert list(draft(server, "big-wheel").values()) == ["# next"]


def test_a_tab_says_what_to_do_after_a_restart_and_loses_no_edit(tmp_path, visit):
    with serving(tmp_path / "home") as server:
        page, other = visit(server, ".playground"), visit(server, "picnic")
        server.stop(signal.SIGKILL)
    enter(other, PROGRAM)
    enter(other, "x")
    expect(other.get_by_role("alert")).to_contain_text("does not answer")  # The banner moves the buttons.
    press(other, "History")
    expect(choose(other, "Before a large deletion")).to_contain_text(PROGRAM)
    other.close()
    enter(page, "print('offline')")
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    press(page, "Run")
    expect(page.locator("#results")).to_contain_text("does not answer")
    banner = page.get_by_role("alert")
    expect(banner.locator("code")).to_contain_text(f"sandtutor serve --port {server.port} --no-browser")

    with serving(tmp_path / "home", port=server.port, SANDTUTOR_TOKEN="a-new-token") as server:
        expect(banner).to_contain_text("Open the link that it printed")
        new = visit(server, "picnic")
        shows(new, "x")
        saved(new)
        assert kept(server, "picnic") == [("deletion", PROGRAM)]
        new.close()
        saved(page)
        expect(banner).to_be_empty()
        assert kept(server, ".playground") == [("run", "print('offline')")]
        run(page, "input()")
        expect(page.locator("#results").get_by_role("textbox")).to_be_visible()
        saved(page)
        server.stop(signal.SIGKILL)
    expect(banner).to_contain_text("Start it again")
    # This server has lost the saved work, as a new container has. Its link is pasted into the open tab.
    with serving(tmp_path / "empty", port=server.port) as server:
        page.goto(server.link)
        until(page, lambda: draft(server, ".playground") == {"main.py": "input()"})
        expect(banner).to_be_empty()
        expect(page.get_by_role("heading", level=1)).to_have_text("Playground")
