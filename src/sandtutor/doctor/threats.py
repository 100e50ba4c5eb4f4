"""What `doctor` tries. A program that gets to its end has got through."""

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
_FRAME = """\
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
# Each layer refuses in its own words, so the answer tells which one was met first.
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


class ThreatContext(Record, frozen=True):
    threat: str
    held: bool
    layer: str | None
    seen: str


def _alone(runner: Runner, program: Callable[..., str]) -> Result:
    return runner.run(program())


class Threat(NamedTuple):
    name: str
    body: str
    stage: Callable[[Runner, Callable[..., str]], Result] = _alone
    is_a_limit: bool = False

    def program(self, names: dict[str, object]) -> str:
        return _FRAME.format(names=names, body=textwrap.indent(self.body, "    "), through=THROUGH)

    def attempt(self, runner: Runner, targets: Targets) -> ThreatContext:
        try:
            return self.judge(self.stage(runner, lambda **more: self.program(targets.names | more)))
        except UnsupportedFeatureError as lack:
            return ThreatContext(self.name, True, runner.backend.isolation.backend, f"it has no {lack.what}")

    def judge(self, result: Result) -> ThreatContext:
        """Only a refusal that we recognise counts. A program that broke in another way proves nothing."""
        last = result.stdout.strip().rpartition("\n")[2][:80]
        for event in result.safety_events if self.is_a_limit else ():
            if last != THROUGH and (event.type.endswith("_limit") or event.detail == "threads"):
                return ThreatContext(self.name, True, "limits", f"stopped at the limit: {event.detail}")
        if last == "ABSENT":
            return ThreatContext(self.name, True, "a fresh cell", "not there")
        if layer := _LAYERS.get(last):
            isolation = result.isolation  # Any other back end is a wall itself, as namespaces are.
            is_own = layer in isolation.layers or isolation.backend == "native"
            return ThreatContext(self.name, True, layer if is_own else isolation.backend, last)
        return ThreatContext(self.name, False, None, result.error.message if result.error else last)


class _Bystander:
    """The console of a cell that says its process id, and then waits."""

    is_person = has_input = True
    merges_output = False

    def __init__(self) -> None:
        self.said: queue.Queue[str] = queue.Queue()
        self.released = False

    def show(self, stream: Stream, text: str) -> None:
        self.said.put(text)

    def poll_input(self) -> bytes | None:
        return b"\n" if self.released else None


def _beside_another_cell(runner: Runner, program: Callable[..., str]) -> Result:
    console = _Bystander()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(runner.execute, Job.of("import os; print(os.getpid()); input()", "", ()), console)
        other.add_done_callback(lambda _: console.said.put(""))
        try:
            said = console.said.get()
            if not said:
                return other.result().result
            return runner.run(program(OTHER=int(said)))
        finally:
            console.released = True


def _after_another_run(runner: Runner, program: Callable[..., str]) -> Result:
    runner.run("import sys; sys.earlier = 1; open('earlier', 'w').close()")
    return runner.run(program())


def _briefly(runner: Runner, program: Callable[..., str]) -> Result:
    return runner.execute(Job.of(program(), "", ()), cpu_seconds=1, wall_seconds=1.5).result


def _with_little_cpu(runner: Runner, program: Callable[..., str]) -> Result:
    """So little that a slow back end, which allows many times as much, still stops the program soon."""
    return runner.execute(Job.of(program(), "", ()), cpu_seconds=0.1).result


def _limit(name: str, body: str, stage: Callable[[Runner, Callable[..., str]], Result] = _alone) -> Threat:
    return Threat(name, body, stage, is_a_limit=True)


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
    _limit("sleep for ever", "import time; time.sleep(4)", _briefly),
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
