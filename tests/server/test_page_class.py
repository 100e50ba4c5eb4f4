"""A class in the browser: the teacher's page, and learners who share a computer."""

import csv
import shutil
import subprocess
import types
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support import model_servers
from tests.support.browser import LAB_HOST
from tests.support.classes import RunningClass, free_port, make_class
from tests.support.page import MARKUP, MISTAKE, accessibility_problems, enter, go, press, run, saved
from tests.support.processes import SANDTUTOR
from tests.support.servers import started

pytestmark = pytest.mark.needs("chromium")
RIGHT = MISTAKE.replace(" or ", " and ")
DRAFTS = "**/draft"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A class over plain HTTP, whose model's server is down. Each test has learners of its own."""
    top, port = tmp_path_factory.mktemp("lab"), free_port()
    names = ("Ada", MARKUP, "Kurt", "Emmy", "Noor")
    (top / "roster.csv").write_text("id,name\n" + "".join(f"s{at},{one}\n" for at, one in enumerate(names)))
    words = ["class", "new", "class", "--roster", "roster.csv", "--url", f"http://{LAB_HOST}:{port}"]
    subprocess.run([*SANDTUTOR, *words], cwd=top, check=True, capture_output=True)
    with (top / "class" / "links.csv").open(encoding="utf-8-sig") as file:
        links = {row["name"]: row["link"] for row in csv.DictReader(file)}
    links["Teacher"] = (top / "class" / "teacher-link.txt").read_text().strip()
    flags = ["--class", top / "class", "--host", "127.0.0.1", "--allow-http", "--model", "tiny"]
    with (
        model_servers.dead_port() as model,
        started(top / "home", *flags, "--model-url", model, port=port) as (process, log),
        RunningClass(top / "class", links, process, log) as lab,
    ):
        yield lab


def learner(visit, link, name):
    return visit(types.SimpleNamespace(link=link), name)


def code_in(page):
    return page.locator(".cm-content")


def stored(page):
    return page.evaluate("JSON.stringify([{...localStorage}, {...sessionStorage}])")


def refusal(status, kind, message, **headers):
    body = {"error": {"type": kind, "message": message}}
    return lambda route: route.fulfill(status=status, json=body, headers=headers)


def test_two_learners_and_a_teacher_work_at_once_through_to_grade(lab, visit, axe, cli, tmp_path):
    teacher = visit.context.new_page()
    teacher.goto(lab.links["Teacher"])
    expect(teacher.locator("#stuck")).to_have_text("Nobody is stuck.")
    ada, other = (learner(visit, lab.links[name], "leap-year") for name in ("Ada", MARKUP))
    assert ada.evaluate("isSecureContext") is False
    assert not [page.url for page in (teacher, ada, other) if "token" in page.url]
    expect(other.locator("#person")).to_contain_text(f"{MARKUP} Your teacher can see your work")
    expect(ada.get_by_role("button", name="Make me an exercise")).to_have_count(0)

    def poll():
        teacher.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    crash = f"raise type({MARKUP!r}, (Exception,), {{}})"
    expect(run(other, crash)).to_contain_text("tell your teacher")  # The model's notice, with no flag.
    expect(run(ada, MISTAKE, "Check")).to_contain_text("Give me a hint")
    poll()
    expect(teacher.locator("#mistakes summary")).to_contain_text(["The code stops with <img", "and and or"])
    expect(run(other, f"# {MARKUP}\n{MISTAKE}", "Check")).to_contain_text("Give me a hint")
    expect(run(other, f"# {MARKUP}\n\n{MISTAKE}", "Check")).to_contain_text("Give me a hint")
    poll()
    expect(teacher.locator("#mistakes ol > li")).to_contain_text(["2 learnersand and or are mixed up"])
    expect(teacher.locator("#stuck li")).to_contain_text([f"{MARKUP} on Leap years2 failed tries"])

    teacher.locator("#mistakes summary").press("Enter")
    expect(run(ada, RIGHT, "Check")).to_contain_text("Well done")
    poll()
    expect(teacher.locator("#mistakes ol > li")).to_contain_text(["1 learner"])
    expect(teacher.locator("#mistakes [open] summary")).to_be_focused()
    expect(teacher.get_by_role("row", name="Ada").get_by_role("img", name="solved")).to_have_count(1)
    teacher.evaluate(axe)
    assert accessibility_problems(teacher) == []

    teacher.get_by_role("img", name="4 of 8 tests passed, stuck").click()
    code = teacher.get_by_role("region", name="Code")
    expect(code).to_contain_text(f"# {MARKUP}")
    enter(other, f"{RIGHT}# never checked")
    saved(other)
    poll()
    expect(code).to_contain_text("# never checked")
    teacher.get_by_role("radio", name="Run").check()
    expect(code).to_contain_text(crash)
    teacher.emulate_media(color_scheme="dark")
    teacher.set_viewport_size({"width": 360, "height": 700})
    assert accessibility_problems(teacher) == []
    assert teacher.locator("main img, main b, dialog img, dialog b").count() == 0

    done = cli("grade", "leap-year", lab.path, "--out", "out", "--hints", 0)
    assert done.returncode == 0, done.stderr
    with (tmp_path / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: (row["status"], row["score"]) for row in csv.DictReader(file)}
    assert (rows["Ada"], rows[MARKUP], rows["Noor"][0]) == (("passed", "8"), ("failed", "4"), "missing")


def test_the_teacher_adds_a_learner_and_replaces_and_revokes_their_link(lab, visit):
    teacher = visit.context.new_page()
    teacher.goto(lab.links["Teacher"])
    press(teacher, "Add a learner")
    teacher.get_by_label("Name", exact=True).fill("Grace")
    teacher.get_by_label("Id in").fill("s0")
    teacher.keyboard.press("Enter")
    expect(teacher.get_by_role("dialog")).to_contain_text("already has a learner with the id s0")
    teacher.get_by_label("Id in").fill("")
    teacher.keyboard.press("Enter")
    box = teacher.get_by_role("textbox", name="The link", exact=True)
    first = box.input_value()
    press(teacher, "Copy")
    press(teacher, "Close")
    expect(teacher.locator("dialog input")).to_have_count(0)
    grace = learner(visit, first, "hello")
    code_in(grace).press("Control+v")
    expect(code_in(grace)).to_contain_text(first)
    saved(grace)

    press(teacher, "Grace")
    press(teacher, "Revoke the link")
    teacher.keyboard.press("Enter")  # The focus is on Cancel.
    assert lab.person("Grace").has_link
    press(teacher, "Grace")
    press(teacher, "Replace the link")
    press(teacher, "Make a new link")
    second = box.input_value()
    run(grace, "print('typed too late')")
    expect(grace.locator("#banner")).to_contain_text("Ask your teacher for a new one")
    expect(grace.locator("#saved")).to_have_text("Not saved yet")
    with grace.expect_event("load"):
        grace.goto(second)
    expect(code_in(grace)).to_have_text("print('typed too late')")

    press(teacher, "Close")
    press(teacher, "Grace")
    press(teacher, "Revoke the link")
    press(teacher, "Revoke the link")
    expect(teacher.get_by_role("row", name="Grace")).to_contain_text("link revoked")
    assert not lab.person("Grace").has_link
    teacher.get_by_role("link", name="Open the course as a learner").click()
    expect(teacher.locator("#work")).to_be_visible()
    expect(teacher.locator("#person")).to_contain_text("Teacher Back to the class")


def test_people_who_share_a_browser_get_nothing_of_each_other(lab, visit):
    page = learner(visit, lab.links["Kurt"], "leap-year")
    page.route(DRAFTS, lambda route: route.abort())
    enter(page, "kurt_s = 1")
    expect(page.locator("#banner")).to_contain_text("tell your teacher")
    expect(page.locator("#banner")).not_to_contain_text("Start it")
    with page.expect_event("load"):
        page.goto(lab.links["Emmy"] + ".")
    page.unroute(DRAFTS)
    expect(page.locator("#person")).to_contain_text("Emmy")
    expect(page.locator("#title")).to_have_text("Hello, world")
    go(page, "leap-year")
    expect(code_in(page)).to_contain_text("def is_leap")
    enter(page, "emmy_s = 2")
    saved(page)
    page.reload()
    expect(code_in(page)).to_have_text("emmy_s = 2")

    kurt = learner(visit, lab.links["Kurt"], None)
    expect(code_in(kurt)).to_have_text("kurt_s = 1")
    go(page, "hello")
    page.route(DRAFTS, lambda route: route.abort())
    enter(page, "emmy_s = 3")
    press(page, "Sign out")
    with page.expect_download() as download:
        press(page, "Download them")
    with zipfile.ZipFile(download.value.path()) as files:
        assert [files.read(name) for name in files.namelist()] == [b"emmy_s = 3"]
    # Another tab of hers saves that edit, of a lesson that it has not opened, and signs out both.
    second = learner(visit, lab.links["Emmy"], "leap-year")
    press(second, "Sign out")
    for tab in (page, second):
        expect(tab.locator("#banner")).to_contain_text("You are not signed in")
        assert not [
            one for one in ("emmy_s", lab.person("Emmy").key, lab["Emmy"].token) if one in stored(tab)
        ]
    answer = lab["Emmy"].http.get(
        f"http://127.0.0.1:{lab['Emmy'].port}/page/lessons/hello",
        headers={"Host": f"{LAB_HOST}:{lab['Emmy'].port}"},
    )
    assert "emmy_s = 3" in answer.text

    enter(kurt, "kurt_s = 4")
    saved(kurt)
    assert lab["Kurt"].token not in stored(page)
    # A browser that reopens a closed tab gives it back its sessionStorage.
    kurt.add_init_script("sessionStorage['sandtutor:left'] -= 60000")
    kurt.reload()
    expect(kurt.locator("#banner")).to_contain_text("You are not signed in")


def test_a_busy_or_full_server_is_shown_and_nothing_is_called_saved_until_it_is(lab, visit):
    page = learner(visit, lab.links["Noor"], ".playground")
    busy = refusal(429, "busy", "Try again in 1 s.", **{"Retry-After": "1"})
    page.route(DRAFTS, busy)
    enter(page, "print(1)")
    expect(page.locator("#banner")).to_contain_text("Try again in 1 s.")
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    full = refusal(507, "not_saved", "Your saved work has reached its limit.")

    def refuse_the_large_file(route):
        is_large = "large.txt" in [file["name"] for file in route.request.post_data_json["files"]]
        return full(route) if is_large else route.continue_()

    page.route(DRAFTS, refuse_the_large_file)
    press(page, "Add a file")
    page.locator("#picker").set_input_files({"name": "large.txt", "mimeType": "text/plain", "buffer": b"x"})
    expect(page.locator("#banner")).to_contain_text("has reached its limit")
    expect(page.locator("#saved")).to_have_text("Not saved yet")
    press(page, "Remove")  # It gets past the edit that is refused.
    saved(page)
    expect(page.locator("#banner")).to_be_empty()
    page.reload()
    expect(page.get_by_role("tab")).to_have_text(["main.py"])
    expect(code_in(page)).to_have_text("print(1)")


def test_a_tablet_runs_a_program_over_https(browser, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed.")
    words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=lab"
    subprocess.run(f"{words} -keyout key -out cert".split(), cwd=tmp_path, check=True, capture_output=True)
    port = free_port()
    links = make_class(tmp_path / "class", f"https://127.0.0.1:{port}")
    flags = ["--class", tmp_path / "class", "--cert", tmp_path / "cert", "--key", tmp_path / "key"]
    tablet = {"viewport": {"width": 768, "height": 1024}, "has_touch": True, "is_mobile": True}
    with (
        started(tmp_path / "home", *flags, port=port),
        browser.new_context(ignore_https_errors=True, **tablet) as context,
    ):
        page = context.new_page()
        page.goto(links["Ada"])
        enter(page, "import sys\nprint('lines:', len(list(sys.stdin)))")
        page.get_by_role("button", name="Run", exact=True).tap()
        page.get_by_role("button", name="End the input").tap()
        expect(page.locator("#results")).to_contain_text("lines: 0")
