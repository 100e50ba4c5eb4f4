"""Each limit holds on every kind of machine, against a program that plain Python lets through."""

import pytest

from tests.support import machines

TIGHT = {"cpu_seconds": 0.15, "wall_seconds": 0.6, "output_kb": 16}
ROOMY = {"cpu_seconds": 20, "memory_mb": 48, "disk_mb": 2}
BUSY = "import time\nwhile time.process_time() < 1: pass"
DEAF = "import signal\nsignal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\n"
LINGER = "\nimport time; time.sleep(0.5)"

PAST_A_LIMIT = {
    "loop": ("cpu_limit", BUSY),
    "loop, deaf to signals": ("cpu_limit", DEAF + BUSY),
    "loop in a thread": (
        "cpu_limit",
        f"import threading; thread = threading.Thread(target=exec, args=({BUSY!r}, {{}}))\n"
        "thread.start(); thread.join()",
    ),
    "loop with its streams closed": ("cpu_limit", f"import os; out = os.dup(1); os.closerange(2, 5)\n{BUSY}"),
    "sleep": ("wall_limit", "import time; time.sleep(1.5)"),
    "sleep, deaf, in ctypes": ("wall_limit", DEAF + "import ctypes; ctypes.CDLL(None).usleep(1_500_000)"),
    "output": ("output_limit", "print('x' * 200_000)"),
    "error output, by descriptor": (
        "output_limit",
        "import os\nfor _ in range(50): os.write(2, b'x' * 4000)",
    ),
    "memory at once": ("memory_limit", "kept = b'x' * (100 << 20)"),
    "memory bit by bit": ("memory_limit", "kept = [b'x' * 1000 + bytes(n % 2) for n in range(100_000)]"),
    "memory by mmap": ("memory_limit", "import mmap; mmap.mmap(-1, 100 << 20, mmap.MAP_PRIVATE)"),
    "memory by ctypes": (
        "memory_limit",
        "import ctypes\nif not all([ctypes.CDLL(None).malloc(1 << 20) for _ in range(100)]): raise MemoryError",
    ),
    "one large file": ("disk_limit", "with open('a', 'wb') as file: file.write(bytes(4 << 20))"),
    "many files": ("disk_limit", "for n in range(9): open(f'f{n}', 'wb').write(bytes(1 << 20))"),
    "countless empty files": ("disk_limit", "for n in range(2500): open(f'f{n}', 'w').close()"),
    "a full disk, caught": (
        "disk_limit",
        "try:\n    for n in range(9): open(f'f{n}', 'wb').write(bytes(1 << 20))\nexcept OSError: pass"
        + LINGER,
    ),
    "files in a folder that cannot be listed": (
        "disk_limit",
        "import os; os.mkdir('d', 0o300)\nfor n in range(9): open(f'd/{n}', 'wb').write(bytes(1 << 20))"
        + LINGER,
    ),
    "deleted files": (
        "disk_limit",
        "import tempfile\nkept = [tempfile.TemporaryFile(buffering=0) for _ in range(9)]\n"
        "for file in kept: file.write(bytes(1 << 20))" + LINGER,
    ),
    "files that only a mapping holds": (
        "disk_limit",
        "import ctypes, tempfile\nfor _ in range(9):\n    with tempfile.TemporaryFile(buffering=0) as file:\n"
        "        file.write(bytes(1 << 20)); ctypes.CDLL(None).mmap(None, 4096, 1, 2, file.fileno(), 0)"
        + LINGER,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("how", PAST_A_LIMIT)
def test_cannot_pass_a_limit(machine, host, how):
    limit, code = PAST_A_LIMIT[how]
    code += "\nprint('through')"
    policy = ROOMY if limit in ("memory_limit", "disk_limit") else TIGHT
    result = host.run(code, **policy)
    assert result["status"] == ("timeout" if limit in ("cpu_limit", "wall_limit") else "error")
    assert [event["type"] for event in result["safety_events"] if event["type"].endswith("_limit")] == [limit]
    assert len(result["stdout"]) + len(result["stderr"]) <= 16 << 10
    if limit not in ("disk_limit", "output_limit"):  # Those two may be noticed only as the program ends.
        assert "through" not in result["stdout"]
    if machine.name == "user,no-namespaces":  # Once is enough for the slow side.
        assert machine.python("-c", code).stdout.endswith("through\n")


@pytest.mark.slow
@pytest.mark.parametrize("code", ["for _ in iter(int, 1): pass", "import time\nwhile True: time.sleep(99)"])
def test_cannot_loop_or_sleep_for_ever(host, code):
    result = host.run(f"print('start', end='')\n{code}", **TIGHT)
    assert (result["status"], result["stdout"], result["return_code"]) == ("timeout", "start", -9)


@pytest.mark.slow
def test_cannot_stop_itself_to_outlast_the_clock(host):
    assert host.run("import os; os.kill(os.getpid(), 19)", **TIGHT)["status"] == "timeout"


THREADS = {
    "threading": (
        "import threading, time; threading.stack_size(1 << 18); made = 0\n"
        "try:\n    for _ in range(400): threading.Thread(target=time.sleep, args=(9,), daemon=True).start(); made += 1\n"
        "except RuntimeError: pass\nprint(made)"
    ),
    "ctypes": (
        "import ctypes; libc = ctypes.CDLL(None); stack = ctypes.create_string_buffer(1 << 16)\n"
        "top = ctypes.c_void_p(ctypes.addressof(stack) + 32768 & ~15)\n"
        "print(sum(libc.clone(libc.pause, top, 0x10F00, None) > 0 for _ in range(400)), flush=True); libc._exit(0)"
    ),
}


@pytest.mark.parametrize("how", THREADS)
def test_cannot_pass_the_thread_limit(machine, host, how):
    result = host.run(THREADS[how], cpu_seconds=20)
    assert result["stdout"] == "127\n"
    assert {"type": "process_denied", "detail": "threads", "line": None} in result["safety_events"]
    assert machine.python("-c", THREADS[how]).stdout == "400\n"


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_threads_are_polled_where_another_program_has_the_notifier():
    with machines.make("user,no-namespaces,no-notifier") as machine, machine.host() as host:
        assert host.run("import threading; threading.Thread(target=print).start()")["stdout"] == "\n"
        result = host.run(THREADS["threading"] + "\ntime.sleep(2); print('through')")
    assert (result["status"], result["feedback"]["cause"]) == ("error", "too_many_threads")
    assert "through" not in result["stdout"]


@pytest.mark.slow
def test_page_tables_count_as_memory_even_after_the_main_thread_has_ended(host):
    code = (
        "import _thread, ctypes, os, time; libc = ctypes.CDLL(None); libc.mmap.restype = ctypes.c_void_p\n"
        "def scatter():\n    time.sleep(0.1)\n    for n in range(1, 9000):\n"
        "        ctypes.memset(libc.mmap(ctypes.c_void_p(n << 30), 4096, 3, 0x22, -1, 0), 1, 1)\n"
        "    time.sleep(1); os._exit(0)\n"
        "_thread.start_new_thread(scatter, ()); libc.syscall(60 if os.uname().machine == 'x86_64' else 93, 0)"
    )
    assert host.run(code, **ROOMY)["safety_events"][-1]["type"] == "memory_limit"
    assert host.run(code.replace("n << 30", "0"), **ROOMY)["status"] == "passed"


def test_a_program_just_inside_every_limit_passes(host):
    result = host.run(
        "kept = b'x' * (36 << 20); open('a', 'wb').write(bytes(1_900_000)); print('x' * (16 * 1024 - 1))",
        **ROOMY,
        output_kb=16,
    )
    assert (result["status"], result["safety_events"]) == ("passed", [])


def test_a_swallowed_memory_error_is_no_pass(host):
    result = host.run(
        "kept = []\ntry:\n    while True: kept.append(0)\nexcept MemoryError: kept = 0", **ROOMY
    )
    assert (result["status"], result["error"]["type"]) == ("error", "MemoryError")


@pytest.mark.slow
def test_deeply_nested_folders_are_cleared_away(machine):
    with machine.host() as host:
        result = host.run("import os\nfor _ in range(5000): os.mkdir('d', 0o300); os.chdir('d')", **ROOMY)
        assert result["safety_events"][-1]["type"] == "disk_limit"
        before = {*machine.temporary.iterdir()}
    assert len(before) - len([*machine.temporary.iterdir()]) == (not machine.has_namespaces)
