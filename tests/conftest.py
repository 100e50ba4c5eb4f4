"""Settings and fixtures for all tests. tests/support/selection.py decides which tests run."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from sandtutor import Policy, Runner, Tutor
from sandtutor.sandbox.cell import UnsupportedFeatureError
from sandtutor.service.local import LocalReviewer
from sandtutor.tutor.faults import LOG_VARIABLE
from tests.support import backends, machines
from tests.support.browser import chromium, chromium_path
from tests.support.processes import SANDTUTOR

AXE = "npm:axe-core@4.14.1"
WINDOWS_PRIVILEGE_NOT_HELD = 1314

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")

# A background job starts with SIGINT ignored. Children would inherit that, and fail the tests of Ctrl-C.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


def system_limit(failure):
    """Return the limit of macOS or Windows that made a test fail, or None if something else did."""
    error = failure and failure.value
    if getattr(error, "winerror", None) == WINDOWS_PRIVILEGE_NOT_HELD:
        return "Symbolic links need Windows' Developer Mode."
    return str(error) if isinstance(error, UnsupportedFeatureError) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI, turn every skip into a failure. Off Linux, skip a test that the system cannot run."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    elif report.failed and sys.platform != "linux" and (reason := system_limit(call.excinfo)):
        report.outcome, report.longrepr = "skipped", (*item.location[:2], reason)
    return report


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """Keep the tests away from the user's own settings and saved work."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("SANDTUTOR_")]:
            patch.delenv(name)
        # No test speaks to a container engine, or its socket, unless `backends` has built an image with it.
        patch.setenv("SANDTUTOR_CONTAINER_ENGINE", "no-engine")
        # Or each plain pytest that a test starts takes 2 s.
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        # Or plain Python leaves __pycache__ in folders that tests go on to submit or compare.
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("SANDTUTOR_HOME", backends.prepare_home(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session", autouse=True)
def fault_log(own_home, tmp_path_factory):
    """The file in which reviews, in this process and in all that it starts, log the faults that they contain."""
    path = tmp_path_factory.mktemp("faults") / "faults.log"
    path.touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LOG_VARIABLE, str(path))
        yield path


@pytest.fixture(autouse=True)
def take_faults(fault_log):
    """Fail a test in which a review contained a fault. One that provokes a fault calls this to get its log."""

    def take():
        logged = fault_log.read_text(encoding="utf-8")
        if logged:
            fault_log.write_bytes(b"")
        return logged

    yield take
    if logged := take():
        pytest.fail(logged, pytrace=False)


@pytest.fixture(scope="session")
def runner():
    with Runner() as runner:
        yield runner


@pytest.fixture(scope="session")
def tutor(runner):
    return Tutor(runner)


@pytest.fixture(scope="session")
def hasty():
    """A Tutor with short time limits, for endless loops."""
    with Runner(Policy(cpu_seconds=0.3, wall_seconds=3)) as runner:
        yield Tutor(runner)


@pytest.fixture(scope="session")
def lenient(runner):
    """A Runner with the default limits, whose static checks only warn."""
    return runner.with_policy(Policy(checks="warn"))


@pytest.fixture(scope="session")
def tight():
    """A Runner with small limits, whose static checks only warn."""
    policy = Policy(checks="warn", cpu_seconds=0.5, wall_seconds=1, memory_mb=48, output_kb=8, disk_mb=1)
    with Runner(policy) as runner:
        yield runner


@pytest.fixture(scope="session")
def local():
    """A reviewer that grades on this machine."""
    with LocalReviewer(Policy(), "auto", cores=2) as local:
        yield local


machine = machines.fixture(machines.MACHINES)


@pytest.fixture(scope="module")
def host(machine):
    """A process that runs programs in the sandbox, on each kind of Linux machine in turn."""
    with machine.host() as host:
        yield host


@pytest.fixture
def cli(tmp_path):
    """A function that runs a sandtutor command in `tmp_path`. Its keywords set environment variables."""

    def run(*arguments, stdin="", **environment):
        backends.prepare_home((os.environ | environment)["SANDTUTOR_HOME"])
        return subprocess.run(
            [*SANDTUTOR, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            env={**os.environ, "COLUMNS": "100", "PYTHONIOENCODING": "utf-8", **environment},
            timeout=120,
            check=False,
        )

    return run


@pytest.fixture(scope="module")
def browser():
    if not chromium_path():
        pytest.skip("Chromium is not installed.")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def axe():
    """The JavaScript of axe-core, which checks a page's accessibility."""
    import deno  # The quick run lacks it.

    command = [deno.find_deno_bin(), "info", "--json", "--no-config", "--no-lock", AXE]
    settings = {"DENO_TLS_CA_STORE": "system,mozilla", "DENO_NO_UPDATE_CHECK": "1"}
    found = subprocess.run(command, env=settings | os.environ, capture_output=True, check=False)
    if found.returncode:
        pytest.skip("axe-core could not be fetched from the npm registry.")
    (package,) = json.loads(found.stdout)["npmPackages"].values()
    return Path(package["localPath"], "axe.min.js").read_text()
