"""Selects a sandbox back end for a test, and finds what it left running. As a script, it builds one.

python -m tests.support.backends container [--base IMAGE]    needs podman or Docker, and the network
python -m tests.support.backends microvm [--kernel FILE]     needs QEMU
python -m tests.support.backends wasm                        or else the tests build it themselves

These builds have no science packages. They are kept apart from a user's own: in .cache, and in an image
called `sandtutor-test`.
"""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from sandtutor import SandboxError
from sandtutor.sandbox import status_of
from sandtutor.sandbox.container.engine import ContainerEngine
from tests.support import processes
from tests.support.paths import ROOT

HOME = ROOT / ".cache" / "sandtutor"
IMAGE = "sandtutor-test"
NAMES = ("native", "wasm", "container", "gvisor", "microvm")
SLOW = ("gvisor", "microvm")
SETTINGS = {"SANDTUTOR_HOME": str(HOME), "SANDTUTOR_CONTAINER_IMAGE": IMAGE}
_ENGINE = HOME / "engine"  # A file with the path of the container engine that built the image.

eventually = functools.partial(processes.eventually, seconds=60)


def as_parameter(name):
    """Return the name as a pytest parameter that is marked with what the back end needs."""
    return pytest.param(name, marks=pytest.mark.needs("linux" if name == "native" else setting_of(name)))


def setting_of(name):
    """Return the `--backend` value for one of NAMES. gVisor is the container back end with runsc."""
    return "container" if name == "gvisor" else name


@contextlib.contextmanager
def using(name):
    """Set the environment to use this back end, or skip the test if it is not set up."""
    with pytest.MonkeyPatch.context() as patch:
        for variable, value in {**SETTINGS, "SANDTUTOR_BACKEND": setting_of(name)}.items():
            patch.setenv(variable, value)
        patch.setenv("SANDTUTOR_CONTAINER_RUNTIME", "runsc" if name == "gvisor" else "")
        if setting_of(name) == "container":
            if not _ENGINE.exists():
                pytest.skip("needs an image: python -m tests.support.backends container")
            patch.setenv("SANDTUTOR_CONTAINER_ENGINE", _ENGINE.read_text())
        if name == "gvisor" and not shutil.which("runsc"):
            pytest.skip("gVisor's runsc is not installed")
        try:
            status_of(setting_of(name))
        except SandboxError as error:
            pytest.skip(f"{error} For the tests, see tests/support/backends.py.")
        yield setting_of(name)


def share_builds(home):
    """Link another SANDTUTOR_HOME to the tests' builds, so that it need not build again."""
    (HOME / "cache").mkdir(parents=True, exist_ok=True)
    home.mkdir(parents=True, exist_ok=True)
    if os.name == "nt":  # A symbolic link needs a privilege there, and a junction does not.
        import _winapi

        _winapi.CreateJunction(str(HOME / "cache"), str(home / "cache"))
    else:
        (home / "cache").symlink_to(HOME / "cache", target_is_directory=True)
    return home


def prepare_home(home):
    """Return a folder for SANDTUTOR_HOME. Where wasm is the default back end, it gets the shared build."""
    if sys.platform != "linux" and not Path(home, "cache").exists():
        share_builds(Path(home))
    return str(home)


def family(pid):
    """Return the descendants of a process, and the processes in the containers that those started."""
    found = psutil.Process(pid).children(recursive=True)
    names = containers_of(found)
    for process in psutil.process_iter(["cmdline"]) if names else ():
        if names & {*(process.info["cmdline"] or ())}:  # podman's monitor, which is no child of podman.
            with contextlib.suppress(psutil.Error):
                found += [process, *process.children(recursive=True)]
    return found


def behind_launcher(pid):
    """Return the real Python process. On Windows, a virtual environment's python.exe only starts it."""
    process = psutil.Process(pid)
    return process.children()[0] if os.name == "nt" and sys.prefix != sys.base_prefix else process


def containers_of(candidates):
    """Return the names of the cells' containers that these processes started."""
    words = []
    for process in candidates:
        with contextlib.suppress(psutil.Error):
            words += process.cmdline()
    return {word.removeprefix("--name=") for word in words if word.startswith("--name=sandtutor-cell-")}


def living(candidates):
    """Return those of the processes that have not ended."""
    found = []
    for process in candidates:
        with contextlib.suppress(psutil.Error):
            found += [process] * (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return found


def engine():
    """Return the path of the container engine that built the tests' image."""
    return _ENGINE.read_text()


def still_there(containers):
    """Return those of the containers that the engine has not removed."""
    if not containers:
        return set()
    listed = subprocess.check_output([engine(), "ps", "--all", "--format", "{{.Names}}"], text=True)
    return containers & {*listed.split()}


if __name__ == "__main__":
    command = [
        sys.executable,
        "-m",
        "sandtutor",
        "setup",
        *sys.argv[1:],
        *["--no-science"] * (sys.argv[1] != "wasm"),
    ]
    subprocess.run(command, env=os.environ | SETTINGS, check=True)
    if sys.argv[1] == "container":
        HOME.mkdir(parents=True, exist_ok=True)
        _ENGINE.write_text(ContainerEngine().path)
