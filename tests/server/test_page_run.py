"""Run on the page, in a real Chromium: its file, its arguments, a flood of output, and the wasm back end."""

import contextlib
import json
import re
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from sandtutor import Runner
from sandtutor.server.batches import MAX_END_CHARACTERS, MAX_END_EVENTS
from tests.support import backends
from tests.support.exercises import write
from tests.support.page import accessibility_problems, enter, go, press, run
from tests.support.paths import ROOT
from tests.support.processes import wait_until
from tests.support.servers import serving

pytestmark = pytest.mark.needs("chromium")

EXERCISES = ROOT / "examples" / "exercises"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server whose limits are so high that only Stop ends a flood."""
    limits = ["--checks", "warn", "--cpu-seconds", 100, "--output-kb", 500_000]
    with serving(tmp_path_factory.mktemp("home"), "--exercises", EXERCISES, *limits) as server:
        yield server


def test_the_sales_report_runs_with_arguments_that_are_remembered(server, visit, axe):
    page = visit(server, "sales-report")
    results, output = page.locator("#results"), page.locator(".output")
    arguments = page.get_by_role("textbox", name="Arguments")
    expect(page.get_by_role("button", name="Run", exact=True)).to_have_accessible_description("report.py")
    enter(page, (EXERCISES / "sales-report/solution/report.py").read_text())
    press(page, "Arguments")
    page.keyboard.type("sales.csv\n")
    expect(output).to_have_text("apples 7.50\npears 4.00")
    expect(results).to_contain_text("python report.py sales.csv")
    page.evaluate(axe)
    assert accessibility_problems(page) == []

    arguments.fill('sales.csv --out "my totals.csv')
    press(page, "Run")
    expect(results).to_contain_text('In the arguments, a " is opened and never closed.')
    arguments.fill('sales.csv --out "my totals.csv"')
    press(page, "Run")
    expect(page.get_by_role("figure", name="my totals.csv")).to_contain_text("apples,7.50")
    press(page, "Check")  # The tests bring their own arguments.
    expect(results).to_contain_text("All 4 tests passed")

    go(page, "median")
    expect(arguments).to_be_hidden()
    page.reload()
    go(page, "sales-report")
    expect(arguments).to_have_value('sales.csv --out "my totals.csv"')
    press(page, "Arguments")
    run(page, "import sys\nprint(sys.argv)")
    expect(output).to_have_text("['report.py']")


def test_another_file_can_be_run_and_the_feedback_and_steps_are_about_it(server, visit):
    page = visit(server, "weather")
    results, choice = page.locator("#results"), page.get_by_label("File to run")
    enter(page, "print('first')")
    press(page, "Add a file")
    page.get_by_label("Name of a new file").fill("extra.py")
    page.keyboard.press("Enter")
    expect(choice).to_have_value("weather.py")
    expect(run(page, "import sys\nword = sys.argv[1]\nprint(int(word))")).to_contain_text("first")

    choice.select_option(label="extra.py (the open file)")
    press(page, "Arguments")
    page.keyboard.type("'twenty one'\n")
    expect(results).to_contain_text("python extra.py 'twenty one'")
    expect(results.get_by_role("heading")).to_contain_text("ValueError")
    expect(page.locator(".line-mistake")).to_have_text("print(int(word))")
    press(page, "Step through it")
    expect(page.get_by_role("region", name="Steps")).to_contain_text("The steps of extra.py")
    page.get_by_role("slider", name="Step").press("End")
    expect(page.get_by_role("region", name="Steps")).to_contain_text(re.compile("word.*'twenty one'"))

    page.get_by_role("tab", name="readings.csv").click()  # It cannot be run, so the choice stays.
    expect(choice.locator(":checked")).to_have_text("extra.py (the open file)")
    page.get_by_role("tab", name="weather.py").click()
    press(page, "Run")
    expect(page.locator(".output")).to_have_text("first")
    choice.select_option("extra.py")
    page.reload()
    expect(choice).to_have_value("extra.py")


@pytest.mark.parametrize("prints", ['print("hi")', 'print("hi", flush=True); print("ho", file=sys.stderr)'])
def test_an_endless_flood_stays_bounded_and_stop_ends_it(server, visit, prints):
    page, messages = visit(server, ".playground"), []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda data: messages.append(json.loads(data)))
    )
    name = "import ctypes, sys\nctypes.CDLL(None).prctl(15, b'flooding')\n"
    results = run(page, f"{name}while True: {prints}")
    expect(results.locator(".gap")).to_have_text(re.compile(r"\d\d,\d{3} lines are not shown here"))
    assert server.cells("flooding")
    press(page, "Stop")
    expect(results.get_by_text("You stopped it.")).to_be_in_viewport()
    wait_until(lambda: not server.cells("flooding"))

    output = page.locator(".output")
    assert output.text_content().count("\n") <= 2000
    nodes = "(one) => document.evaluate('count(.//node())', one).numberValue"
    assert output.evaluate(nodes) < 4 * MAX_END_EVENTS + 10
    assert messages
    for events in messages:
        assert len(events) <= 2 * MAX_END_EVENTS + 1
        assert sum(len(event.get("text", "")) for event in events) <= 2 * MAX_END_CHARACTERS


def test_presses_share_one_websocket_until_one_is_stopped(server, visit):
    page, ends = visit(server, ".playground"), []  # For each WebSocket, how many requests it has served.

    def count(socket):
        number = len(ends)
        ends.append(0)
        socket.on("framereceived", lambda data: ends.__setitem__(number, ends[number] + ('"end"' in data)))

    def run_to_the_end(number):
        served = sum(ends)
        expect(run(page, f"print({number} * 111)")).to_contain_text(str(number * 111))
        wait_until(lambda: page.evaluate("true") and sum(ends) > served)  # The call lets events in.

    page.on("websocket", count)
    run_to_the_end(1)
    run_to_the_end(2)
    expect(run(page, "input('Go? ')").get_by_role("textbox", name="Go?")).to_be_visible()
    press(page, "Stop")
    run_to_the_end(3)
    assert ends == [2, 1]


@pytest.mark.parametrize(("code", "shown", "times"), [(1000, "56", 2), (1011, "does not answer", 1)])
def test_a_press_is_sent_again_only_if_the_server_closed_without_taking_it(server, visit, code, shown, times):
    page, requests, answers = visit(server, ".playground"), [], []

    def serve_once(route):
        real, before = route.connect_to_server(), len(requests)

        def take(request):
            requests.append(request)
            real.send(request) if len(requests) == before + 1 else route.close(code=code)

        route.on_message(take)
        real.on_message(lambda data: route.send(data) or answers.append(data))

    page.route_web_socket("**/live", serve_once)
    page.reload()
    expect(run(page, "print(6 * 7)")).to_contain_text("42")
    wait_until(lambda: page.evaluate("true") and '"end"' in answers[-1])
    page.evaluate("true")  # The page has then got that answer.
    expect(run(page, "print(7 * 8)")).to_contain_text(shown)
    assert sum("7 * 8" in one for one in requests) == times


def test_long_output_shows_both_ends_and_can_be_downloaded_whole(server, visit):
    page = visit(server, ".playground")
    results, lines = run(page, "for n in range(60_000): print(n)\ninput('Go? ')"), range(60_000)
    results.get_by_role("textbox", name="Go?").press("Enter")
    expect(results.locator(".feedback")).to_be_visible()  # It scrolls the button, which could miss a click.
    with page.expect_download() as download:
        press(page, "Download all the output")
    assert Path(download.value.path()).read_text() == "".join(f"{n}\n" for n in lines) + "Go? "
    start, gap, end = page.locator(".output > span").all_text_contents()
    assert start.split() == [*map(str, lines[:1000])]
    assert gap.startswith("58,001 lines are not shown here.")
    assert end.split() == [*map(str, lines[-999:]), "Go?"]

    run(page, "print('x' * 300_000, end='!')")
    expect(results.locator(".gap")).to_contain_text("Part of a long line is not shown here. Download")
    assert page.locator(".output > span").last.text_content() == "x" * (MAX_END_CHARACTERS - 1) + "!"


def test_text_after_a_carriage_return_replaces_the_line(server, visit):
    page = visit(server, ".playground")
    pieces = ["a\r\nb\r", "\n10", " left\r", "9", "\r\x1b[K8\r7\r", "\nend"]
    loop = "print(text, end='', flush=True); time.sleep(0.05)"  # So that a line comes in several messages.
    run(page, f"import time\nfor text in {pieces}: {loop}")
    expect(page.locator(".output")).to_have_js_property("textContent", "a\nb\n7\nend")


@pytest.mark.needs("wasm")
def test_run_input_and_stop_on_wasm(tmp_path, visit):
    flags = ["--backend", "wasm", "--checks", "warn", "--cpu-seconds", 100]
    with backends.using("wasm"), Runner(backend="wasm") as runner:
        runner.run("")  # The first use builds it, which takes longer than a server may take to start.
    with serving(backends.share_builds(tmp_path / "home"), *flags) as server:
        page = visit(server, ".playground")
        expect(page.get_by_role("button", name="Sandbox: wasm")).to_be_visible()
        press(page, "Arguments")
        page.keyboard.type("'Dr é'")
        results = run(
            page, "import sys\nprint('Hi,', sys.argv[1], input('Name? '))\nfor _ in iter(int, 1): pass"
        )
        expect(results.get_by_role("textbox", name="Name?")).to_be_focused()
        page.keyboard.type("Ada\n")
        expect(page.locator(".output")).to_have_text("Name? Ada\nHi, Dr é Ada")

        def is_busy():  # The program is a thread of a process that outlives it.
            family = backends.family(server.process.pid)
            with contextlib.suppress(psutil.NoSuchProcess):
                threads = [psutil.Process(thread.id) for one in family for thread in one.threads()]
                return any(thread.status() == psutil.STATUS_RUNNING for thread in threads)
            return None

        wait_until(is_busy)
        press(page, "Stop")
        expect(results).to_contain_text("You stopped it.")
        wait_until(lambda: is_busy() is False)


def test_a_first_timeout_is_explained_while_the_other_tests_run(visit, axe, tmp_path):
    for name, count in (("long", 150), ("short", 2)):
        cases = "".join(f'[[case]]\ncall = "f({n})"\nreturns = "7"\n' for n in range(count))
        write(tmp_path / "more", {f"{name}/exercise.toml": f'format = 1\nfiles = ["answer.py"]\n{cases}'})
    slow = "def f(n):\n    for _ in range(10**12):\n        pass\n"
    with serving(tmp_path / "home", "--exercises", tmp_path / "more", "--cpu-seconds", 0.3) as server:
        page = visit(server, "long")
        results = run(page, slow, "Check")
        expect(results.get_by_role("heading")).to_contain_text("The others are still running", timeout=30_000)
        expect(results).to_contain_text("It was in the for loop on line 2")
        page.evaluate(axe)
        assert accessibility_problems(page) == []
        press(page, "Stop")
        expect(results).to_contain_text("You stopped it.")
        expect(results).not_to_contain_text("still running")
        expect(results).to_contain_text("f(0) was still working")

        go(page, "short")
        run(page, slow, "Check")
        expect(results.get_by_role("button", name="Give me a hint")).to_be_visible(timeout=30_000)
        expect(results.get_by_role("heading")).to_have_text("✗ 0 of 2 tests passed")
        expect(results.locator(".headline")).to_contain_text("f(0) was still working")
