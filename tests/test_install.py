"""Installs sandtutor as users do: outside the checkout, with no Node. Needs PyPI and the npm registry."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest
from playwright.sync_api import expect

from sandtutor.sandbox.wasm.backend import build
from tests.support import backends
from tests.support.browser import chromium, chromium_path
from tests.support.exercises import EXAMPLES
from tests.support.paths import ROOT
from tests.support.servers import serving

pytestmark = pytest.mark.needs("network", "chromium", "wasm")


@pytest.fixture(autouse=True)
def compiling_on_import(monkeypatch):
    """Have Python compile the modules that are used, in place of pip compiling all of them."""
    monkeypatch.setenv("PIP_COMPILE", "no")
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE")


@pytest.fixture(scope="module")
def without_node(tmp_path_factory):
    """Environment variables for a machine with only git on its PATH, and an empty Deno cache."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "git").symlink_to(shutil.which("git"))
    return {"PATH": str(folder), "DENO_DIR": str(tmp_path_factory.mktemp("deno"))}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A new git repository with the working tree's files, less those that git ignores."""
    copy = tmp_path_factory.mktemp("repository")
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name)
    for words in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "Copy"],
    ):
        subprocess.run(["git", *words], cwd=copy, check=True)
    assert not (copy / "src/sandtutor/server/static").exists()
    return copy


def pip(*words, environment):
    ran = subprocess.run(
        [sys.executable, "-m", "pip", *words],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, repository, without_node):
    """The wheel that pip builds from a git URL, as `pip install` does before it installs one."""
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--no-deps", "--wheel-dir", folder, f"git+{repository.as_uri()}", environment=without_node)
    (path,) = folder.glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        assert b"Permission is hereby granted" in wheel.read("sandtutor/server/static/licences.txt")
    return path


def test_the_gradescope_example_sets_itself_up(tmp_path, wheel):
    source = shutil.copytree(ROOT / "examples/gradescope", tmp_path / "source")
    shutil.copytree(EXAMPLES / "median", source / "exercise")
    shutil.copytree(EXAMPLES / "median/solution", tmp_path / "submission")
    shutil.copy(wheel, source)
    # `setup wasm` would build Python itself again, as `.ci/images` has. A first run builds only what is missing.
    with backends.using("wasm"):
        shutil.copytree(python := build()[0], source / "home/cache/wasm" / python.name)
    before, after = (source / "setup.sh").read_text().split("sandtutor setup wasm")
    first_run = ["sandtutor", "run", "--backend", "wasm", str(ROOT / "examples/average.py")]
    (source / "setup.sh").write_text(before + shlex.join(first_run) + after)
    subprocess.run(["bash", source / "setup.sh"], check=True)
    script, written = shutil.copy(source / "run_autograder", tmp_path), tmp_path / "results/results.json"
    for machine in ("as-is", "no-namespaces,no-landlock"):  # On the second, only WebAssembly holds.
        command = [sys.executable, ROOT / "tests/support/imitate_machine.py", machine, script]
        assert "Building" not in subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
        results = json.loads(written.read_text())
        assert results["score"] == sum(test["max_score"] for test in results["tests"]) > 0
        written.unlink()

    # This environment has no `cluster`, and the report's template must have come with the wheel.
    grade = [source / "venv/bin/sandtutor", "grade", "leap-year", ROOT / "examples/class/submissions"]
    subprocess.run([*grade, "--out", tmp_path / "out"], check=True)
    assert "Spread of scores" in (tmp_path / "out/report.html").read_text()
    worker = [grade[0], "worker", "--broker", "redis://host.invalid:1"]
    assert (
        "needs the extra `cluster`"
        in subprocess.run(worker, capture_output=True, text=True, check=False).stderr
    )


def test_it_serves_the_page_and_passes_an_exercise(tmp_path, wheel, without_node):
    venv.create(tmp_path / "env", symlinks=True)
    there = ["--python", tmp_path / "env/bin/python"]
    pip(*there, "install", wheel, environment=without_node)
    assert chromium_path()
    with (
        serving(tmp_path / "home", command=[tmp_path / "env/bin/sandtutor"], **without_node) as site,
        chromium() as browser,
    ):
        page = browser.new_page()
        page.goto(site.link)
        page.locator(".cm-content").click()
        page.keyboard.type('print("Hello, world!")')
        page.get_by_role("button", name="Check").click()
        expect(page.locator("#results")).to_contain_text("All 2 tests passed", timeout=30_000)
        # The course now lies in site-packages, most of which a program may read.
        packages = next(tmp_path.glob("env/lib/python*/site-packages"))
        for name, status in (
            ("click/core.py", "passed"),
            ("sandtutor/course/hello/solution/hello.py", "error"),
        ):
            assert (packages / name).exists()
            assert site.run("open(input())", stdin=str(packages / name)).json()["status"] == status
