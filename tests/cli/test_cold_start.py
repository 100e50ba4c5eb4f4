"""`run` and `check` start their sandbox first, and import only what they need."""

import os
import subprocess
import sys

import platformdirs
import pytest

from sandtutor import storage

pytestmark = pytest.mark.needs("linux")

# Prints each import and each new process as it happens.
WATCHED = """\
import sys
class Finder:
    def find_spec(name, *_): print(name, file=sys.stderr)
sys.meta_path.insert(0, Finder)
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("PROCESS", file=sys.stderr))
from sandtutor.cli import main
main()
"""
WRONG = (
    "def is_leap(year):\n    if year % 100 == 0:\n        return year % 400 == 0\n    return year % 4 != 0\n"
)
SLOW_FOR_BOTH = {
    *("asyncio", "hashlib", "html", "httpx", "logging", "markdown_it", "platformdirs", "socket", "tempfile"),
    *("gettext", "ipaddress", "shutil", "sandtutor.judge.geometry", "sandtutor.tutor.experiments.behaviour"),
    *("sandtutor.guest.loading", "sandtutor.guest.stdlib_patches", "sandtutor.guest.tracing.tracer"),
    *("sandtutor.classroom", "sandtutor.service", "sandtutor.tutor.model.client"),
}
SLOW_FOR_RUN = {
    "inspect",
    "platform",
    "textwrap",
    "tokenize",
    "sqlite3",
    "tomllib",
    "sandtutor.judge",
    "sandtutor.tutor.causes.order",
}


def watch(folder, *words):
    """Run the command, and return its output and the events in their order."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SANDTUTOR_")}
    environment |= {f"XDG_{kind}_HOME": str(folder / kind) for kind in ("CONFIG", "CACHE", "DATA")}
    command = [sys.executable, "-c", WATCHED, *words]
    done = subprocess.run(
        command, cwd=folder, env=environment, input="", capture_output=True, encoding="utf-8", check=False
    )
    return done.stdout, done.stderr.splitlines()


def test_a_run_starts_its_sandbox_first_and_imports_nothing_slow(tmp_path):
    (tmp_path / "main.py").write_bytes(b"print(6 * 7)")
    output, events = watch(tmp_path, "run", "main.py")
    assert output == "42\n"
    assert events.index("PROCESS") < min(map(events.index, ("click", "msgspec", "sandtutor.sandbox.names")))
    assert (SLOW_FOR_BOTH | SLOW_FOR_RUN) & {*events} == set()


def test_a_check_starts_one_fork_server_and_imports_nothing_slow(tmp_path):
    (tmp_path / "leap.py").write_bytes(WRONG.encode())
    output, events = watch(tmp_path, "check", "leap-year", "--json")
    assert '"proven": true' in output
    assert events.count("PROCESS") == 1
    assert SLOW_FOR_BOTH & {*events} == set()


@pytest.mark.parametrize("words", [["--help"], ["--backend", "microvm"], ["--backend=container"]])
def test_no_fork_server_is_started_for_nothing(tmp_path, words):
    _, events = watch(tmp_path, "run", "missing.py", *words)
    assert "click" in events
    assert "PROCESS" not in events


def test_a_deferred_module_answers_as_the_real_one():
    asked = (
        "import click, inspect, ipaddress, msgspec, platform, textwrap, typing_extensions\n"
        "print([inspect.cleandoc(doc) for doc in ('', 'a b', ' a ', 'a\\tb', 'a\\n  b')], platform.system())\n"
        "print(platform.machine(), ipaddress.ip_address(1), textwrap.dedent(' a'), msgspec.json.schema(int))\n"
        "print(msgspec.inspect.type_info(int), inspect.signature(textwrap.dedent), typing_extensions.Any)"
    )
    deferred = "from sandtutor.cli.deferred_imports import deferring\nwith deferring(): pass\n"
    plain, ours = (subprocess.check_output([sys.executable, "-c", start + asked]) for start in ("", deferred))
    assert ours == plain


@pytest.mark.parametrize("chosen", ["", "/chosen"])
def test_our_folders_are_where_platformdirs_puts_them(monkeypatch, chosen):
    monkeypatch.delenv("SANDTUTOR_HOME", raising=False)
    for kind in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", chosen and f"{chosen}/{kind}")
    usual = platformdirs.PlatformDirs("sandtutor", appauthor=False)
    assert storage.config_file().parent == usual.user_config_path
    assert storage.cache_folder() == usual.user_cache_path
    assert storage.data_folder() == usual.user_data_path
