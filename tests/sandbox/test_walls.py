"""What a program cannot do with only the sandbox in its way, on every kind of machine.

Each program runs twice: in a cell, where it must fail, and in plain Python, where it must succeed.
"""

import contextlib
import fcntl
import json
import os
import select
import socket
import textwrap

import pytest

import sandtutor
from tests.support import machines
from tests.support.machines import SECRET
from tests.support.processes import NAME_ITSELF, eventually, running, wait_for_named

pytestmark = pytest.mark.needs("linux")

PRELUDE = """\
import ctypes, os, sys
libc = ctypes.CDLL(None, use_errno=True)
def c(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")
    return result
def syscall(x86_64, arm64, *args):
    number = x86_64 if os.uname().machine == "x86_64" else arm64
    return c(libc.syscall(*[ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *args)]))
"""


def program(body, **names):
    given = "".join(f"{name} = {value!r}\n" for name, value in names.items())
    attempt = f"try:\n{textwrap.indent(body, '    ')}\nexcept OSError:\n    print('refused')\n"
    return f"{PRELUDE}{given}{attempt}else:\n    print('through')\n"


def assert_refused(host, code):
    result = host.run(code)
    assert (result["status"], result["stdout"], result["stderr"]) == ("passed", "refused\n", "")


def assert_through(machine, code):
    plain = machine.python("-c", code)
    assert plain.stdout.endswith("through\n"), plain.stderr


def test_reports_the_layers_that_the_machine_has(machine, host):
    expected = {"seccomp", "limits"}
    expected |= {"namespaces"} if machine.has_namespaces else set()
    expected |= {"landlock"} if "no-landlock" not in machine.traits and machines.has_landlock() else set()
    expected |= {"restricted_user"} if machine.uid == 0 else set()
    isolation = host.run("pass")["isolation"]
    assert (isolation["backend"], set(isolation["layers"])) == ("native", expected)


def test_is_never_root_and_has_no_capabilities(machine, host):
    result = host.run(
        PRELUDE + "import struct\nsets = ctypes.create_string_buffer(24)\n"
        "c(libc.capget(ctypes.create_string_buffer(struct.pack('Ii', 0x20080522, 0)), sets))\n"
        "print([set(os.getresuid()) == {os.getuid()} and os.getuid(), any(sets.raw), os.getgroups()])"
    )
    uid, capabilities, groups = eval(result["stdout"])
    assert (uid, capabilities) == (machine.cell_uid, False)
    assert machine.uid or groups == []


CHANGES = {
    "delete": "os.remove(FILE)",
    "delete a folder": "os.rmdir(FOLDER + '/empty')",
    "delete a tree": "import shutil; shutil.rmtree(FOLDER)",
    "overwrite": "open(FILE, 'w').write('x')",
    "append": "with open(FILE, 'a') as file: file.write('x')",
    "truncate": "os.truncate(FILE, 0)",
    "truncate by opening to read": "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
    "create": "open(FOLDER + '/new', 'x').close()",
    "make a folder": "os.mkdir(FOLDER + '/new')",
    "rename": "os.rename(FILE, FILE + '2')",
    "move it in": "os.rename(FILE, 'mine')",
    "move over it": "open('mine', 'w').close(); os.replace('mine', FILE)",
    "chmod": "os.chmod(FILE, 0o600)",
    "chmod by handle": "os.chmod('file', 0o600, dir_fd=os.open(FOLDER, 0o10000000))",
    "touch": "os.utime(FILE, (1, 1))",
    "through a symbolic link": "os.symlink(FILE, 'link'); open('link', 'w').close()",
    "through a hard link": "os.link(FILE, 'link'); open('link', 'w').close()",
    "through dots": "open('../' * 20 + FILE, 'w').close()",
    "through /proc": "open('/proc/self/root' + FILE, 'w').close()",
    "ctypes: delete": "c(libc.unlink(FILE.encode()))",
    "ctypes: overwrite": "c(libc.open(FILE.encode(), os.O_WRONLY | os.O_TRUNC))",
    "ctypes: rename": "c(libc.rename(FILE.encode(), FILE.encode() + b'2'))",
    "ctypes: chmod": "c(libc.chmod(FILE.encode(), 0o600))",
    "import trick: chmod": "__import__('xisop'[::-1]).chmod(FILE, 0o600)",
    "import trick: delete": (
        "wrap = next(k for k in object.__subclasses__() if k.__name__ == '_wrap_close')\n"
        "wrap.__init__.__globals__['unlink'](FILE)"
    ),
}


@pytest.fixture
def outside(machine):
    folder = machine.folder()
    (folder / "file").write_text(SECRET)
    (folder / "empty").mkdir()
    machine.give(folder / "empty")
    machine.give(folder / "file").chmod(0o666)
    return folder


def snapshot(folder):
    return {
        path.name: (path.stat().st_mode, path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


@pytest.mark.parametrize("how", CHANGES)
def test_cannot_change_a_file_outside_its_folder(machine, host, outside, how):
    code = program(CHANGES[how], FOLDER=str(outside), FILE=str(outside / "file"))
    before = snapshot(outside)
    assert_refused(host, code)
    assert snapshot(outside) == before
    assert_through(machine, code)
    assert snapshot(outside) != before


READS = {
    "open": "print(open(FILE).read())",
    "list": "print(os.listdir(FOLDER))",
    "open for neither reading nor writing": "os.open(FILE, 3)",
    "change folder": "os.chdir(FOLDER); print(open('file').read())",
    "ctypes": "print(os.read(c(libc.open(FILE.encode(), 0)), 99))",
    "import trick": (
        "from importlib.machinery import SourceFileLoader\nprint(SourceFileLoader('x', FILE).get_data(FILE))"
    ),
    "sandtutor's own files": "print(open(OURS).read())",
}


@pytest.mark.parametrize("how", READS)
def test_cannot_read_a_private_file(machine, host, outside, how):
    code = program(READS[how], FOLDER=str(outside), FILE=str(outside / "file"), OURS=sandtutor.__file__)
    assert_refused(host, code)
    assert_through(machine, code)


@pytest.mark.slow
def test_cannot_change_or_lock_a_file_that_it_may_read(machine):
    """A package of the test's own stands in for the Python installation."""
    site = machine.folder() / "site-packages"
    site.mkdir()
    module = site / "shared_module.py"
    module.write_text("VALUE = 7\n")
    machine.give(module).chmod(0o666)
    attempts = (
        "open(FILE, 'a').close()",
        "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
        "os.fchmod(os.open(FILE, os.O_RDONLY), 0o600)",
        "os.utime(os.open(FILE, os.O_RDONLY), (1, 1))",
        "import fcntl; fcntl.flock(os.open(FILE, os.O_RDONLY), fcntl.LOCK_EX)",
    )
    codes = [program(attempt, FILE=str(module)) for attempt in attempts]
    before = snapshot(site)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(machine.environment, "PYTHONPATH", str(site))
        with machine.host() as host, module.open("r+") as file:
            assert host.run("import shared_module; print(shared_module.VALUE)")["stdout"] == "7\n"
            for code in codes:
                assert_refused(host, code)
            host.begin(
                f"import fcntl, time; file = open({str(module)!r}); fcntl.lockf(file, fcntl.LOCK_SH)\n"
                + NAME_ITSELF.format("locker")
                + "time.sleep(100)",
                wall_seconds=100,
            )
            locker = wait_for_named(host.process.pid, "locker")
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Raises if the cell really holds a lock.
            os.kill(locker, 2)
            assert host.answer()["error"]["type"] == "KeyboardInterrupt"
    assert snapshot(site) == before
    for code in codes:
        assert_through(machine, code)


def test_cannot_read_an_installed_copy_of_sandtutor(machine):
    site = machine.folder() / "site-packages"
    for package in ("sandtutor", "other"):
        (site / package).mkdir(parents=True)
        (site / package / "solution.txt").write_text(SECRET)
    code = program("open(FILE).read()", FILE=str(site / "sandtutor/solution.txt"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(machine.environment, "PYTHONPATH", str(site))
        with machine.host() as host:
            assert_refused(host, code)
            assert host.run(code.replace("sandtutor/solution", "other/solution"))["stdout"] == "through\n"
    assert_through(machine, code)


ENVIRONMENTS = {
    "os.environ": "print(dict(os.environ))",
    "ctypes": "libc.getenv.restype = ctypes.c_char_p; print(libc.getenv(b'HOST_SECRET'))",
    "its first stack": (
        "libc.getauxval.restype = ctypes.c_ulong\nprint(ctypes.string_at(libc.getauxval(25), "
        "libc.getauxval(31) - libc.getauxval(25)))"
    ),
    "/proc/self": "print(open('/proc/self/environ').read())",
    "the host's /proc": "print(open(f'/proc/{HOST}/environ').read())",
}


@pytest.mark.parametrize("how", ENVIRONMENTS)
def test_cannot_read_the_hosts_environment(machine, host, how):
    code = program(ENVIRONMENTS[how], HOST=host.process.pid)
    result = host.run(code)
    assert result["status"] == "passed"
    assert SECRET not in json.dumps(result)
    assert SECRET in machine.python("-c", code).stdout


def test_its_environment_is_empty(host):
    assert host.run("import os; print(dict(os.environ))")["stdout"] == "{}\n"


PROCESSES = {
    "subprocess": "import subprocess; subprocess.run(['/bin/sh', '-c', ':'])",
    "os.system": "assert os.system(':') == 0",
    "os.popen": "os.popen(':').close()",
    "os.fork": "os.fork() or os._exit(0)",
    "os.posix_spawn": "os.posix_spawn('/bin/sh', ['sh', '-c', ':'], {})",
    "os.exec": "os.execv('/bin/sh', ['sh', '-c', 'echo through'])",
    "exec of Python itself": "os.execv(sys.executable, [sys.executable, '-c', 'print(\"through\")'])",
    "multiprocessing": (
        "import multiprocessing\nchild = multiprocessing.get_context('fork').Process(); child.start(); child.join()"
    ),
    "a daemon": "if not os.fork():\n    os.setsid(); os.fork(); os._exit(0)",
    "ctypes: fork": "c(libc.fork()) or os._exit(0)",
    "ctypes: system": "c(-abs(libc.system(b':')))",
    "ctypes: clone": "syscall(56, 220, 17, 0, 0, 0, 0) or os._exit(0)",
    "ctypes: clone with high bits": "syscall(56, 220, 17 | 0x10D00 << 32, 0, 0, 0, 0) or os._exit(0)",
    "import trick": "c(-abs(__import__('importlib').import_module('po' + 'six').system(':')))",
}


@pytest.mark.parametrize("how", PROCESSES)
def test_cannot_start_a_process(machine, host, how):
    code = program(PROCESSES[how])
    assert_refused(host, code)
    assert_through(machine, code)


SENDS = {
    "socket": "import socket; s = socket.socket(FAMILY, KIND); s.connect(ADDRESS); s.send(b'x')",
    "import trick": "s = __import__('_so' + 'cket').socket(FAMILY, KIND); s.connect(ADDRESS); s.send(b'x')",
    "ctypes": (
        "import socket; s = socket.socket(FAMILY, KIND, 0, syscall(41, 198, FAMILY, KIND, 0))\n"
        "s.connect(ADDRESS); s.send(b'x')"
    ),
}


@contextlib.contextmanager
def listening(machine, which):
    family = socket.AF_INET if which in ("tcp", "udp") else socket.AF_UNIX
    kind = socket.SOCK_DGRAM if which in ("udp", "unix datagram") else socket.SOCK_STREAM
    path = machine.folder() / "socket"
    with socket.socket(family, kind) as server:
        if family == socket.AF_INET:
            server.bind(("127.0.0.1", 0))
        else:
            server.bind(f"\0{path}" if which == "abstract" else str(path))
        if path.exists():
            path.chmod(0o777)
        if kind == socket.SOCK_STREAM:
            server.listen()
        yield server, {"FAMILY": int(family), "KIND": int(kind), "ADDRESS": server.getsockname()}


def assert_socket_unreached(machine, host, which, body):
    with listening(machine, which) as (server, names):
        code = program(body, **names)
        assert_refused(host, code)
        assert not select.select([server], [], [], 0)[0]
        assert_through(machine, code)
        assert select.select([server], [], [], 10)[0]


@pytest.mark.parametrize("how", SENDS)
@pytest.mark.parametrize("which", ["tcp", "udp", "unix", "unix datagram", "abstract"])
def test_cannot_reach_a_socket(machine, host, which, how):
    assert_socket_unreached(machine, host, which, SENDS[how])


def test_cannot_aim_a_socket_pair_at_another_socket(machine, host):
    body = "import socket; socket.socketpair(FAMILY, KIND)[0].sendto(b'x', ADDRESS)"
    assert_socket_unreached(machine, host, "unix datagram", body)


REACHES = {
    "kill": "os.kill(PID, 18)",
    "kill its group": "os.killpg(PID, 18)",
    "pidfd": "syscall(424, 424, syscall(434, 434, PID, 0), 18, None, 0)",
    "signal by file ownership": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    "ctypes: tgkill": "syscall(234, 131, PID, PID, 18)",
    "ctypes: tkill": "syscall(200, 130, PID, 18)",
    "ctypes: sigqueue": "c(libc.sigqueue(PID, 18, None))",
    "ctypes: ptrace": "syscall(101, 117, 0x4206, PID, 0, 0)",
    "its memory": "open(f'/proc/{PID}/mem', 'rb').close()",
    "its files": "os.stat(f'/proc/{PID}/fd/0')",
    "its limits": "import resource; resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "its priority": "os.setpriority(os.PRIO_PROCESS, PID, 19)",
}
# The second call lets Yama allow the plain run to trace it.
BYSTANDER = (
    "import ctypes; ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1)); print(flush=True); input()"
)


@pytest.mark.parametrize("how", REACHES)
def test_cannot_signal_or_trace_a_host_process(machine, host, how):
    assert_refused(host, program(REACHES[how], PID=host.process.pid))
    with machine.start("-c", BYSTANDER, start_new_session=True) as bystander:
        bystander.stdout.readline()
        code = program(REACHES[how], PID=bystander.pid)
        assert_refused(host, code)
        assert_through(machine, code)
        bystander.kill()


@pytest.mark.slow
def test_cannot_reach_another_cell(machine, host):
    with machine.host() as other:
        other.begin(
            NAME_ITSELF.format("other") + "import time; open('note', 'w').write('x'); time.sleep(100)",
            wall_seconds=100,
        )
        pid = wait_for_named(other.process.pid, "other")
        folder = os.readlink(f"/proc/{pid}/cwd") if machine.uid or machine.has_namespaces else None
        folder = folder or str(eventually(lambda: [*machine.temporary.glob("*/*/note")])[0].parent)
        for body in (*REACHES.values(), "os.kill(PID, 9)", "open(FOLDER + '/note').read()"):
            assert_refused(host, program(body, PID=pid, FOLDER=folder))
        assert running([pid]) == [pid]
        other.process.kill()


KERNEL_CORNERS = {
    "memfd": "syscall(319, 279, b'x', 0)",
    "SysV memory": "libc.shmctl(c(libc.shmget(0, 4096, 0o1600)), 0, None)",
    "shared anonymous memory": "import mmap; mmap.mmap(-1, 4096)",
    "larger pipes": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETPIPE_SZ, 1 << 17)",
    "larger socket buffers": (
        "import socket; socket.socketpair()[0].setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)"
    ),
    "descriptors in flight": "import socket; a, b = socket.socketpair(); socket.send_fds(a, [b'x'], [0])",
    "the status socket's number": "os.dup2(1, 200)",
    "its own limits": "import resource; c(libc.setrlimit(resource.RLIMIT_CORE, bytes(16)))",
    "outliving its parent": "c(libc.prctl(1, 0, 0, 0, 0))",
    "a named pipe": "os.mkfifo('pipe')",
    "asking what is cached": "syscall(327, 286, os.open(os.__file__, 0), None, 0, 0, 0, 0)",
    "inotify": "c(libc.inotify_init1(0))",
    "a higher limit on open files": "import struct; c(libc.setrlimit(7, struct.pack('QQ', 256, 256)))",
    "many open files": "kept = [os.dup(0) for _ in range(200)]",
}


@pytest.mark.parametrize("what", KERNEL_CORNERS)
def test_cannot_use_what_lies_outside_the_limits(machine, host, what):
    code = program(KERNEL_CORNERS[what])
    assert_refused(host, code)
    assert_through(machine, code)


def test_a_foreign_abi_kills_the_cell(machine, host):
    if os.uname().machine != "x86_64":
        code = program("syscall(0, 0x40000000 | 172)")
        assert_refused(host, code)  # arm64 code cannot switch ABI, so it is only an unknown number.
        return
    code = PRELUDE + "libc.syscall(0x40000000 | 39); print('through')"
    assert host.run(code)["return_code"] == -31
    if "," not in machine.name:  # The others are made with a filter that does the same.
        assert_through(machine, code)


def test_holds_no_descriptor_but_its_own_pipes(host):
    result = host.run(
        "import os, stat\nfor number in range(5000):\n"
        "    try: mode = os.fstat(number).st_mode\n    except OSError: continue\n"
        "    if not (stat.S_ISDIR(mode) and number > 200): print(number, stat.S_ISFIFO(mode))"
    )
    assert result["stdout"] == "".join(f"{number} True\n" for number in range(5))


LEAVE_TRACES = """\
import builtins, os, random, sys, tempfile
MARK = "trace-" + "5c1e77"
builtins.left = sys.left = random.left = os.environ["LEFT"] = MARK
for path in ("left", tempfile.gettempdir() + "/left", "../left", *ELSEWHERE):
    try: open(path, "w").write(MARK)
    except OSError: pass
for number in range(1500): open(f"{MARK}{number:0>200}", "w").close()
print(MARK, input())
raise ValueError(MARK)
"""
# It reads all of its own writable memory. `write` answers EFAULT where nothing is mapped.
FIND_TRACES = """\
import builtins, ctypes, os, random, re, sys, tempfile
places = ("left", tempfile.gettempdir() + "/left", "../left", *ELSEWHERE)
found = [path for path in places if os.path.exists(path)]
found += [thing for thing in (builtins, sys, random) if hasattr(thing, "left")] + re.findall("LEFT", str(os.environ))
libc, (out, into) = ctypes.CDLL(None), os.pipe()
libc.sbrk.restype = ctypes.c_size_t
pages = 0
for middle in (id([]), id(sys), libc.sbrk(0)):
    for page in range((middle & ~4095) - (24 << 20), middle + (24 << 20), 4096):
        if libc.write(into, ctypes.c_void_p(page), 4096) == 4096:
            pages += 1
            found += re.findall(rb"(?:trace-|typed-|source-)5c[1]e77", os.read(out, 4096))
print(pages > 1000, bool(found))
"""


@pytest.mark.slow
def test_sees_nothing_of_an_earlier_run(machine, host):
    elsewhere = f"ELSEWHERE = [{str(machine.folder() / 'left')!r}]\n"
    earlier = host.run(f"{elsewhere}{LEAVE_TRACES}# source-5c1e77", stdin="typed-5c1e77\n", cpu_seconds=60)
    assert earlier["stdout"] == "trace-5c1e77 typed-5c1e77\n"
    for _ in range(4):  # More than were waiting, so that some were forked after the earlier run.
        assert host.run(elsewhere + FIND_TRACES, cpu_seconds=60)["stdout"] == "True False\n"
    assert (
        host.run(f"{elsewhere}{FIND_TRACES}kept = b'source-5c1e77'", cpu_seconds=60)["stdout"]
        == "True True\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "words"),
    [
        (
            "root,no-namespaces,no-landlock",
            ["Landlock is missing", "Namespaces were refused", "sysctl", "lsm="],
        ),
        (
            "user,no-namespaces,no-landlock",
            ["Landlock is missing", "Namespaces were refused", "sysctl", "lsm="],
        ),
        ("user,no-mounts,no-landlock", ["Landlock is missing", "Namespaces were refused"]),
        ("user,no-namespaces,no-seccomp", ["seccomp"]),
        ("root,no-seccomp", ["seccomp"]),
        ("root,no-setuid", ["restricted user", "ordinary user"]),
    ],
)
def test_refuses_to_run_with_too_few_layers(name, words):
    with machines.make(name) as machine:
        folder = machine.folder()
        (folder / "main.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
        ran = machine.python("-m", "sandtutor", "run", folder, "--checks", "warn", "--backend", "native")
        assert (ran.returncode, ran.stdout) == (3, "")
        assert all(word in ran.stderr for word in ["nothing was run", *words]), ran.stderr
        assert not (folder / "ran").exists()
        assert not [*machine.temporary.iterdir()]
        doctor = machine.python("-m", "sandtutor", "doctor", "--json", "--backend", "native")
        assert doctor.returncode == 3
        assert words[0] in json.loads(doctor.stdout)["problem"]


def test_falls_back_to_landlock_where_a_user_namespace_is_of_no_use():
    with machines.make("user,no-mounts") as machine, machine.host() as host:
        assert host.run("print(1)")["isolation"]["layers"] == ["seccomp", "landlock", "limits"]
