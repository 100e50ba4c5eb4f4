"""The commands and the page on an imitated system that lacks what Windows lacks, where `auto` picks wasm."""

import csv
import json
import shutil

import pytest
from playwright.sync_api import expect

from sandtutor.sandbox.wasm.backend import build
from tests.support import backends, machines
from tests.support.exercises import EXAMPLES
from tests.support.paths import SUPPORT
from tests.support.servers import serving

pytestmark = pytest.mark.needs("wasm", "chromium")

WITHOUT_POSIX = {"PYTHONPATH": str(SUPPORT / "without_posix"), "SANDTUTOR_BACKEND": "auto"}


@pytest.fixture(scope="module", autouse=True)
def built():
    with backends.using("wasm"):
        yield build()


def test_the_native_back_end_is_out_of_reach_there(cli):
    ran = cli("run", EXAMPLES.parent / "average.py", "--backend", "native", **WITHOUT_POSIX)
    assert (ran.returncode, ran.stdout) == (3, "")
    assert "needs Linux" in ran.stderr


def test_run_check_and_doctor(cli, tmp_path):
    environment = WITHOUT_POSIX | {"SANDTUTOR_HOME": str(backends.share_builds(tmp_path / "home"))}
    (tmp_path / "hello.py").write_text("print('Hello,', input())")
    ran = json.loads(cli("run", "hello.py", "--json", stdin="Ada\n", **environment).stdout)
    assert (ran["stdout"], ran["isolation"]["backend"]) == ("Hello, Ada\n", "wasm")
    checked = json.loads(
        cli("check", "leap-year", EXAMPLES.parent / "leap_mistake.py", "--json", **environment).stdout
    )
    assert (checked["feedback"]["line"], checked["feedback"]["proven"]) == (4, True)
    with_test_files = EXAMPLES / "bank-account"
    assert cli("check", with_test_files, with_test_files / "solution", **environment).returncode == 0
    assert cli("exercise", "verify", "hello", **environment).returncode == 0
    report = json.loads(cli("doctor", "--json", **environment).stdout)
    assert (report["ok"], report["backend"]) == (True, "wasm")
    assert [offer["name"] for offer in report["backends"] if offer["ready"]] == ["wasm"]


def test_grade_gives_what_it_gives_on_linux(cli, tmp_path):
    def grades(out, *flags, **environment):
        ran = cli(
            "grade", "leap-year", EXAMPLES.parent / "class/submissions", "--out", out, *flags, **environment
        )
        assert ran.returncode == 0, ran.stderr
        with (tmp_path / out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return [(row["status"], row["score"], row["cause"]) for row in csv.DictReader(file)]

    assert grades("elsewhere", "--jobs", 4, **WITHOUT_POSIX) == grades("linux", SANDTUTOR_BACKEND="native")


def test_the_page(browser, tmp_path):
    with serving(backends.share_builds(tmp_path / "home"), **WITHOUT_POSIX) as site:
        assert site.run("print(1)").json()["isolation"]["backend"] == "wasm"
        page = browser.new_page()
        page.goto(site.link)
        page.locator(".cm-content").click()
        page.keyboard.type('print("Hello, world!")')
        page.get_by_role("button", name="Check").click()
        expect(page.locator("#results")).to_contain_text("All 2 tests passed", timeout=30_000)
        page.locator(".cm-content").click()
        page.keyboard.press("Control+End")
        page.keyboard.type("\nimport numpy ")
        page.get_by_role("button", name="Check").click()
        expect(page.locator("#results")).to_contain_text("This needs numpy", timeout=30_000)


def test_auto_picks_wasm_on_a_kernel_where_native_cannot_hold(built):
    with machines.make("root,no-namespaces,no-landlock") as machine:
        cache = machine.home / "home/cache/wasm"
        for folder in built:
            shutil.copytree(folder, cache / folder.name)
        command = ("-m", "sandtutor", "run", EXAMPLES.parent / "average.py", "--json")
        assert json.loads(machine.python(*command).stdout)["isolation"]["backend"] == "wasm"
        assert machine.python(*command, "--backend", "native").returncode == 3

        cache.chmod(0o777)
        refused = machine.python(*command)
        assert (refused.returncode, refused.stdout) == (3, "")
        assert "Landlock is missing" in refused.stderr
        assert "Another user can change" in refused.stderr
