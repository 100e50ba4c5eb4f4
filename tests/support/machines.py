"""The kinds of Linux machine that the sandbox must hold on, each imitated by imitate_machine.py.

A machine's name is a list of traits, such as "user,no-namespaces".
"""

import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.imitate_machine import USER

HERE = Path(__file__).parent
NOBODY = 65534
SECRET = "host-secret-8d41f2"
MACHINES = [f"{who}{lacks}" for who in ("root", "user") for lacks in ("", ",no-namespaces", ",no-landlock")]
FEW = ["root", "user,no-namespaces", "user,no-landlock"]  # Each kind of user and of kernel, at least once.


def as_parameter(name):
    """Return the name as a pytest parameter that is marked with what the machine needs."""
    return pytest.param(name, marks=pytest.mark.needs("root" if "root" in name.split(",") else "linux"))


class Machine:
    """Starts Python processes under one machine's restrictions, with a home folder of their own."""

    def __init__(self, name, home):
        self.name = name
        self.traits = name.split(",")
        self.home = home
        self.uid = USER if "user" in self.traits and os.geteuid() == 0 else os.geteuid()
        self.cell_uid = self.uid or NOBODY
        self.has_namespaces = not {"no-namespaces", "no-mounts"} & set(self.traits)
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("SANDTUTOR_")},
            "SANDTUTOR_HOME": str(home / "home"),
            "SANDTUTOR_CONTAINER_ENGINE": "no-engine",
            "TMPDIR": str(home / "tmp"),
            "HOST_SECRET": SECRET,
        }
        self.temporary = self.folder("tmp")

    def folder(self, name=None):
        """Make a folder that the cell's user owns, so that only the sandbox can protect it, not file modes."""
        path = self.home / (name or os.urandom(4).hex())
        path.mkdir()
        path.chmod(0o777)
        return self.give(path)

    def give(self, path):
        """Make the cell's user the owner of a path."""
        os.chown(path, self.cell_uid, -1)
        return path

    def start(self, *arguments, **options):
        """Start Python with these arguments, and return the Popen."""
        command = [sys.executable, HERE / "imitate_machine.py", self.name, sys.executable, *arguments]
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": self.home, **options}
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def python(self, *arguments, cwd=None):
        """Run plain Python to its end, with no sandbox: for the tests' own programs and the command line."""
        with self.start(*arguments, stderr=subprocess.PIPE, cwd=cwd or self.folder()) as process:
            stdout, stderr = process.communicate("", timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    @contextlib.contextmanager
    def host(self):
        """Start a process on this machine that runs programs in the sandbox."""
        with self.start(HERE / "host_process.py") as process:
            try:
                yield Host(process)
            except BaseException:
                process.kill()
                raise


class Host:
    """Talks to host_process.py. `run` is `begin` and then `answer`."""

    def __init__(self, process):
        self.process = process

    def begin(self, code, stdin="", **policy):
        request = {"code": code, "stdin": stdin, "policy": {"checks": "warn", **policy}}
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def answer(self):
        return json.loads(self.process.stdout.readline())

    def run(self, code, stdin="", **policy):
        self.begin(code, stdin, **policy)
        return self.answer()


def fixture(names):
    """Return a fixture that gives each of these machines in turn."""

    @pytest.fixture(scope="module", params=map(as_parameter, names))
    def machine(request):
        with make(request.param) as made:
            yield made

    return machine


@contextlib.contextmanager
def make(name):
    """Yield the Machine of this name, or skip the test if it cannot be imitated here."""
    traits = name.split(",")
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    if "root" in traits and os.geteuid():
        pytest.skip("needs root")
    # pytest's own temporary folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="st-", dir="/tmp") as home:
        Path(home).chmod(0o777)
        machine = Machine(name, Path(home))
        if not _can_start("user" if "user" in traits else "root"):
            pytest.skip("an ordinary user cannot reach this Python")
        if machine.has_namespaces and not _has_namespaces("user" if "user" in traits else "root"):
            pytest.skip("this machine refuses namespaces")
        if not machine.has_namespaces and "no-landlock" not in traits and not has_landlock():
            pytest.skip("this machine has no Landlock")
        yield machine


def _works(who, code):
    command = [sys.executable, HERE / "imitate_machine.py", who, sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, check=False, cwd="/").returncode == 0


@functools.cache
def _can_start(who):
    return _works(who, "import sandtutor")


@functools.cache
def _has_namespaces(who):
    return _works(
        who,
        "import ctypes, os; libc = ctypes.CDLL(None); flags = 0x60020000 | (0x10000000 if os.geteuid() else 0)\n"
        "assert libc.unshare(flags) == libc.mount(None, b'/', None, ctypes.c_ulong(0x44000), None) == 0",
    )


@functools.cache
def has_landlock():
    return _works("as-is", "import ctypes; assert ctypes.CDLL(None).syscall(444, None, 0, 1) > 0")
