"""Nothing outlives its run, its Runner or its host."""

import contextlib
import gc
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import sandtutor
from sandtutor import Policy, Runner, SandboxError, UsageError
from sandtutor.sandbox.native import backend
from tests.support import machines
from tests.support.processes import NAME_ITSELF, descendants, eventually, processes, running, wait_for_named

pytestmark = pytest.mark.needs("linux")
machine = machines.fixture(machines.FEW)

STUBBORN = (
    "import signal, time; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
    + "time.sleep(0.3)\n"
    + NAME_ITSELF.format("stubborn")
    + "time.sleep(100)"
)


def fork_servers(host_pid, guest):
    """The guest's ancestors below the host: one process, or two with namespaces."""
    table, found = processes(), []
    while (guest := table[guest][0]) != host_pid:
        found.append(guest)
    return found


@pytest.mark.slow
@pytest.mark.parametrize(
    "number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=lambda number: number.name
)
def test_a_killed_host_leaves_nothing(machine, number):
    folder = machine.folder()
    (folder / "main.py").write_text(STUBBORN)
    arguments = ("-m", "sandtutor", "run", folder, "--checks", "warn", "--wall-seconds", "100")
    with machine.start(*arguments, stderr=subprocess.PIPE) as process:
        assert wait_for_named(process.pid, "stubborn")
        family = descendants(process.pid)
        process.send_signal(number)
        stderr = process.communicate()[1]
    assert eventually(lambda: not running(family))
    assert not [*machine.temporary.iterdir()]
    if number == signal.SIGINT:
        assert (process.returncode, stderr.strip()) == (130, "Stopped.")


def test_a_killed_host_leaves_nothing_though_its_own_fork_lives(machine):
    code = (
        "import os, sandtutor\nrunner = sandtutor.Runner(sandtutor.Policy(checks='warn', wall_seconds=100))\n"
        f"if child := os.fork():\n    print(child, flush=True); runner.run({STUBBORN!r})\nelse: input()"
    )
    with machine.start("-c", code, stderr=subprocess.DEVNULL) as process:
        child = int(process.stdout.readline())
        assert wait_for_named(process.pid, "stubborn")
        family = set(descendants(process.pid)) - {child}
        process.kill()
        assert eventually(lambda: not running(family))
        assert running([child])


@pytest.mark.slow
@pytest.mark.parametrize("which", [0, -1], ids=["inner", "outer"])
def test_a_killed_fork_server_leaves_no_guest_and_the_runner_recovers(machine, which):
    with machine.host() as host:
        host.begin(STUBBORN, wall_seconds=100)
        guest = wait_for_named(host.process.pid, "stubborn")
        family = descendants(host.process.pid)
        os.kill(fork_servers(host.process.pid, guest)[which], signal.SIGKILL)
        assert host.answer()["raised"] == "SandboxError"  # Our fault is never the learner's status.
        assert eventually(lambda: not running(family))
        assert host.run("print(6 * 7)", wall_seconds=100)["stdout"] == "42\n"
    assert not [*machine.temporary.iterdir()]


@pytest.mark.slow
def test_recovers_when_any_idle_process_is_killed(machine):
    with machine.host() as host:
        for index in range(12):
            assert host.run("print(6 * 7)").get("stdout") == "42\n"
            family = running(descendants(host.process.pid))
            if not family:
                continue  # The last kill took effect only after that run.
            victim = family[index % min(len(family), 3)]
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim, signal.SIGKILL)
            if index % 3 == 2:
                time.sleep(0.1)  # Unlike a dying server, a cell that dies mid-run looks like a crash.
        assert host.run("print(6 * 7)").get("stdout") == "42\n"


@pytest.mark.slow
def test_the_next_server_clears_what_a_double_kill_left():
    with machines.make("user,no-namespaces") as machine:
        with machine.host() as host:
            host.begin(STUBBORN, wall_seconds=100)
            guest = wait_for_named(host.process.pid, "stubborn")
            family = [*fork_servers(host.process.pid, guest), host.process.pid]
            for number in (signal.SIGSTOP, signal.SIGKILL):
                for pid in family:
                    os.kill(pid, number)
        assert eventually(lambda: not running([guest, *family]))
        (left,) = machine.temporary.iterdir()
        os.utime(left, (0, 0))
        with machine.host() as host:
            host.run("pass")
            assert not left.exists()


MIXED = [
    "print(6 * 7)",
    "open('a', 'w').write('x')",
    "1 / 0",
    "def (",
    "import os; os.abort()",
    "import os; os._exit(4)",
    "import threading, time; threading.Thread(target=time.sleep, args=(9,), daemon=True).start()",
    "print('x' * 999_999)",
    "bytes(1 << 30)",
    "input()",
]


@pytest.mark.slow
def test_mixed_runs_leave_files_processes_and_folders_as_they_were(machine):
    """benchmarks/soak.py does the same ten thousand times, and watches memory."""
    with machine.host() as host:

        def census():
            family = descendants(host.process.pid)
            servers = [pid for pid in family if processes().get(pid, [0])[0] == host.process.pid]
            files = [len(os.listdir(f"/proc/{pid}/fd")) for pid in (host.process.pid, *servers)]
            return len(family), files, len([*machine.temporary.glob("*/*")])

        host.run("pass")
        at_rest = 6 if machine.has_namespaces else 3  # The server, and two waiting cells.
        assert eventually(lambda: len(running(descendants(host.process.pid))) == at_rest == census()[0])
        before = census()
        statuses = {host.run(code)["status"] for code in MIXED * 15}
        assert statuses == {"passed", "error"}
        assert eventually(lambda: census() == before), (before, census())


def open_files():
    return len(os.listdir("/proc/self/fd"))


@pytest.mark.parametrize("how", ["close", "forget", "run"])
def test_nothing_is_left_of_a_runner(how):
    before = set(descendants(os.getpid())), open_files()
    if how == "run":
        assert sandtutor.run("print(1)").status == "passed"
    else:
        runner = Runner()
        assert runner.run("print(1)").status == "passed"
        if how == "close":
            runner.close()
        del runner
        gc.collect()
    assert not set(descendants(os.getpid())) - before[0]
    assert open_files() <= before[1]


def test_closing_ends_a_run_in_another_thread():
    runner = Runner(Policy(checks="warn", wall_seconds=100))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(runner.run, STUBBORN)
        guest = wait_for_named(os.getpid(), "stubborn")
        runner.close()
        with pytest.raises(SandboxError):
            run.result()
    assert not running([guest])
    with pytest.raises(UsageError, match="closed"):
        runner.run("pass")


def test_a_runner_outlives_the_thread_that_made_it():
    made = []
    thread = threading.Thread(target=lambda: made.append(Runner()))
    before = set(descendants(os.getpid()))
    thread.start()
    thread.join()
    with made[0] as runner:
        family = set(descendants(os.getpid())) - before
        assert runner.run("print(1)").stdout == "1\n"
        assert running([min(family)])


@pytest.mark.needs("science")
def test_a_server_with_packages_goes_when_idle_and_comes_back(monkeypatch):
    monkeypatch.setattr(backend, "_PACKAGES_IDLE_SECONDS", 0.2)
    with Runner() as runner:
        before = {pid for pid, about in processes().items() if about[0] == os.getpid()}
        for _ in range(2):
            assert runner.run("import numpy, time; time.sleep(0.5); print(numpy.int8(1))").stdout == "1\n"
            assert eventually(
                lambda: {pid for pid, about in processes().items() if about[0] == os.getpid()} <= before
            )
