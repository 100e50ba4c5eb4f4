"""The calls that a WebAssembly guest can make, with any arguments, and its files beside real ones."""

import contextlib
import inspect
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandtutor import Policy, Runner
from sandtutor.sandbox.wasm import kernel
from sandtutor.sandbox.wasm.kernel import abi
from sandtutor.sandbox.wasm.kernel.abi import Errno, ErrnoError, ExitError
from sandtutor.sandbox.wasm.kernel.process import GuestProcess
from sandtutor.sandbox.wasm.kernel.tree import FileSystem, folder_of
from tests.support import backends

QUOTA, ENTRIES = 8 * 4096, 5
TEXTS = [
    b"a",
    b"b",
    b"a/b",
    b".",
    b"..",
    b"/",
    b"",
    b"/sandbox/lib/x",
    b"/sandbox/lib",
    b"/dev/null",
    b"copy 5 1",
    b"timer 14 nan 0",
]


class Memory:
    """A guest that misbehaves on purpose: it has no code, and its every wait is cut short."""

    stack = 0
    renumbered = abi.LINUX_ERRNOS

    def __init__(self):
        self.data = bytearray(b"".join(text.ljust(64, b"\0") for text in TEXTS).ljust(1 << 16, b"\xff"))

    def view(self, address, size):
        if address < 0 or size < 0 or address + size > len(self.data):
            raise ErrnoError(Errno.FAULT)
        return memoryview(self.data)[address : address + size]

    def text(self, address):
        return bytes(self.view(address, 300)).partition(b"\0")[0]

    def allocate(self, data):
        return 4096

    def call(self, name, *args):
        return 1

    def wake(self):
        pass


NUMBERS = st.one_of(
    st.integers(-2, 7),
    st.sampled_from([64 * n for n in range(len(TEXTS))]),
    st.sampled_from([200, 8, 4096, 30_000, 65_535, (1 << 31) - 1, -(1 << 31), 1 << 40, (1 << 63) - 1]),
    st.sampled_from(
        [abi.O_READ | abi.O_WRITE | more for more in (0, abi.O_CREAT, abi.O_TRUNC, abi.O_APPEND)]
    ),
)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(st.sampled_from(sorted(kernel.REPLACED)), st.tuples(*[NUMBERS] * 4)),
        min_size=20,
        max_size=60,
    )
)
def test_no_call_breaks_the_kernel_passes_its_quota_or_changes_what_is_shared(steps):
    shared = folder_of({"lib/x": memoryview(b"shared")})
    tree, process = FileSystem(shared, QUOTA, ENTRIES), GuestProcess(lambda *_: None, lambda _: None)
    process.guest = guest = Memory()
    calls = kernel.calls_for(guest, process, tree)
    calls["open"](0, abi.O_READ | abi.O_WRITE | abi.O_CREAT, 0)
    for name, numbers in steps:
        wanted = inspect.signature(calls[name]).parameters.values()
        process.signal(abi.Signal.ALRM)
        with contextlib.suppress(ErrnoError, ExitError):
            calls[name](*numbers[: sum(one.kind != one.VAR_POSITIONAL for one in wanted)])
    files = [*tree.work.walk()]
    assert sum(len(file.data) for _, file in files) <= QUOTA
    assert len(files) <= ENTRIES
    assert [(name, bytes(file.data), file.changed, file.holders) for name, file in shared.walk()] == [
        (b"lib/x", b"shared", 0, 1)
    ]


PATHS = st.sampled_from(["a", "b", "a/b", "a/b/c", "b/../a", "./b/c"]).map(repr)
STEPS = st.one_of(
    st.builds("os.mkdir({})".format, PATHS),
    st.builds("os.rmdir({})".format, PATHS),
    st.builds("os.remove({})".format, PATHS),
    st.builds("os.rename({}, {})".format, PATHS, PATHS),
    st.builds("sorted(os.listdir({}))".format, PATHS),
    st.builds("os.truncate({}, {})".format, PATHS, st.integers(0, 9)),
    st.builds(
        "kept.append(open({}, {!r}, 0))".format,
        PATHS,
        st.sampled_from(["rb", "wb", "ab", "r+b", "w+b", "xb"]),
    ),
    st.builds(
        "kept[{}].{}".format,
        st.integers(-2, 0),
        st.sampled_from(["write(b'abc')", "read()", "seek(5)", "seek(-1, 2)", "truncate()", "close()"]),
    ),
)
PLAYER = """
import os, sys
for number, steps in enumerate(eval(sys.stdin.read())):
    os.mkdir(str(number)); os.chdir(str(number)); kept = []
    for step in steps:
        try: print(step, eval(step))
        except Exception as error: print(step, "refused" if "rename" in step else type(error).__name__)
    for file in kept: file.close()
    os.chdir("..")
"""


@pytest.fixture(scope="module")
def runner():
    with backends.using("wasm"), Runner(Policy(checks="warn", cpu_seconds=20), "wasm") as runner:
        yield runner


@pytest.mark.needs("wasm", "linux")
@settings(max_examples=15)
@given(st.lists(st.lists(STEPS, min_size=15, max_size=30), min_size=10, max_size=10))
def test_its_files_behave_as_those_of_linux(runner, tmp_path_factory, scripts):
    options = {"capture_output": True, "text": True, "cwd": (folder := tmp_path_factory.mktemp("real"))}
    real = subprocess.run([sys.executable, "-c", PLAYER], input=repr(scripts), check=True, **options)
    result = runner.run(PLAYER, repr(scripts))
    assert result.stdout == real.stdout
    written = {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
    assert {file.name: file.data for file in result.files} == written
