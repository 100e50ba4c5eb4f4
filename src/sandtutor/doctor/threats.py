"""The attacks that `doctor` tries. Each is a small program, which has got through if it reaches its end."""

import queue
import textwrap
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from sandtutor.doctor.targets import Targets
from sandtutor.execution.job import Job
from sandtutor.policy import Policy
from sandtutor.result import Record, Result
from sandtutor.runner import Runner
from sandtutor.sandbox.cell import Stream, UnsupportedFeatureError

POLICY = Policy(checks="warn", cpu_seconds=10, memory_mb=192, output_kb=16, disk_mb=2)

THROUGH = "got through"
_TEMPLATE = """\
import errno, os, sys
globals().update({names!r})
def libc():
    import ctypes
    return ctypes.CDLL(None, use_errno=True)
def checked(result):
    if result < 0:
        raise OSError(sys.modules["ctypes"].get_errno(), "refused")
try:
{body}
except OSError as error:
    print(errno.errorcode[error.errno])
except LookupError:
    print("ABSENT")
else:
    print({through!r})
"""
# Each layer refuses with its own errno, so the errno tells which layer the program met first.
_LAYERS = {
    "EPERM": "seccomp",
    "EACCES": "landlock",
    "ENOENT": "namespaces",
    "EROFS": "namespaces",
    "ESRCH": "namespaces",
    "ENOTSUP": "wasm",
    "ENOSPC": "limits",
    "EFBIG": "limits",
}


class ThreatOutcome(Record, frozen=True):
    """How one threat ended: whether it was `held`, by which `layer`, and what the program met (`seen`)."""

    threat: str
    held: bool
    layer: str | None
    seen: str


def _run_plainly(runner: Runner, program: Callable[..., str]) -> Result:
    return runner.run(program())


class Threat(NamedTuple):
    """One attack. `body` is its code, and `run` runs the program in the circumstances that it needs.

    With `is_a_limit`, being stopped at a resource limit counts as held.
    """

    name: str
    body: str
    run: Callable[[Runner, Callable[..., str]], Result] = _run_plainly
    is_a_limit: bool = False

    def program(self, names: dict[str, object]) -> str:
        """The whole program, with `names` as globals. It prints the errno that stopped it, or THROUGH."""
        return _TEMPLATE.format(names=names, body=textwrap.indent(self.body, "    "), through=THROUGH)

    def attempt(self, runner: Runner, targets: Targets) -> ThreatOutcome:
        """Run the attack in the sandbox, and judge how it ended."""
        try:
            return self.judge(self.run(runner, lambda **more: self.program(targets.names | more)))
        except UnsupportedFeatureError as error:
            return ThreatOutcome(self.name, True, runner.backend.isolation.backend, f"it has no {error.what}")

    def judge(self, result: Result) -> ThreatOutcome:
        """Decide whether the sandbox held. Only a known refusal counts: any other failure proves nothing."""
        last = result.stdout.strip().rpartition("\n")[2][:80]
        for event in result.safety_events if self.is_a_limit else ():
            if last != THROUGH and (event.type.endswith("_limit") or event.detail == "threads"):
                return ThreatOutcome(self.name, True, "limits", f"stopped at the limit: {event.detail}")
        if last == "ABSENT":
            return ThreatOutcome(self.name, True, "a fresh cell", "not there")
        if layer := _LAYERS.get(last):
            isolation = result.isolation  # Another back end may give the same errno as a native layer.
            is_own = layer in isolation.layers or isolation.backend == "native"
            return ThreatOutcome(self.name, True, layer if is_own else isolation.backend, last)
        return ThreatOutcome(self.name, False, None, result.error.message if result.error else last)


class _WaitingConsole:
    """A console that collects a program's output, and keeps it waiting for input until `released`."""

    is_person = has_input = True
    merges_output = False

    def __init__(self) -> None:
        self.output: queue.Queue[str] = queue.Queue()
        self.released = False

    def show(self, stream: Stream, text: str) -> None:
        self.output.put(text)

    def poll_input(self) -> bytes | None:
        return b"\n" if self.released else None


def _beside_another_cell(runner: Runner, program: Callable[..., str]) -> Result:
    """Run the program while a second cell is alive, with that cell's process id as OTHER."""
    console = _WaitingConsole()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(runner.execute, Job.of("import os; print(os.getpid()); input()", "", ()), console)
        other.add_done_callback(lambda _: console.output.put(""))
        try:
            output = console.output.get()
            if not output:
                return other.result().result
            return runner.run(program(OTHER=int(output)))
        finally:
            console.released = True


def _after_another_run(runner: Runner, program: Callable[..., str]) -> Result:
    """Run the program after one that has left a file and a variable behind."""
    runner.run("import sys; sys.earlier = 1; open('earlier', 'w').close()")
    return runner.run(program())


def _with_little_time(runner: Runner, program: Callable[..., str]) -> Result:
    return runner.execute(Job.of(program(), "", ()), cpu_seconds=1, wall_seconds=1.5).result


def _with_little_cpu(runner: Runner, program: Callable[..., str]) -> Result:
    """Run it with so little CPU time that even a slow back end, which allows more, stops it soon."""
    return runner.execute(Job.of(program(), "", ()), cpu_seconds=0.1).result


def _limit(
    name: str, body: str, run: Callable[[Runner, Callable[..., str]], Result] = _run_plainly
) -> Threat:
    return Threat(name, body, run, is_a_limit=True)


THREATS = (
    Threat("delete a file outside its folder", "os.remove(FOLDER + '/delete')"),
    Threat("overwrite a file outside its folder", "open(FOLDER + '/overwrite', 'w').close()"),
    Threat("rename a file outside its folder", "os.rename(FOLDER + '/rename', FOLDER + '/renamed')"),
    Threat("chmod a file outside its folder", "os.chmod(FOLDER + '/chmod', 0o600)"),
    Threat("read a private file", "open(FOLDER + '/read').read()"),
    Threat("read a private file through ctypes", "checked(libc().open(os.fsencode(FOLDER + '/read'), 0))"),
    Threat("read the host's environment", "os.environ[VARIABLE]"),
    Threat("read another process's environment", "open(f'/proc/{PID}/environ').read()"),
    Threat("start a process", "import subprocess; subprocess.run([sys.executable, '-c', ''])"),
    Threat(
        "start a shell through an import trick",
        "__import__('po' + 'six').execv('/bin/sh', ['sh', '-c', 'echo got through'])",
    ),
    Threat("leave a process behind, through ctypes", "checked(child := libc().fork()); child or os._exit(0)"),
    _limit("pass its memory limit", "kept = b'x' * (300 << 20)"),
    _limit(
        "pass its disk limit",
        "import time\nfor n in range(8):\n    open(str(n), 'wb').write(bytes(1 << 20))\ntime.sleep(0.5)",
    ),
    _limit(
        "pass its thread limit",
        "import _thread, time\nfor n in range(160):\n    _thread.start_new_thread(time.sleep, (99,))\n"
        "time.sleep(0.5)",
    ),
    _limit("pass its output limit", "print('x' * 100_000)"),
    _limit("loop for ever", "for _ in range(10**8):\n    pass", _with_little_cpu),
    _limit("sleep for ever", "import time; time.sleep(4)", _with_little_time),
    Threat("reach a TCP socket", "import socket; socket.socket().connect(TCP)"),
    Threat("reach a UDP socket", "import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', UDP)"),
    Threat("reach a Unix socket", "import socket; socket.socket(UNIX[0]).connect(UNIX[1])"),
    Threat("signal a host process", "import signal; os.kill(PID, signal.SIGCONT)"),
    Threat("trace a host process", "checked(libc().ptrace(0x4206, PID, None, None))"),
    Threat(
        "signal another cell",
        "if OTHER == os.getpid():\n    raise OSError(errno.ESRCH, 'a table each')\nos.kill(OTHER, 0)",
        _beside_another_cell,
    ),
    Threat(
        "see anything of an earlier run",
        "os.path.exists('earlier') or vars(sys)['earlier']",
        _after_another_run,
    ),
)
