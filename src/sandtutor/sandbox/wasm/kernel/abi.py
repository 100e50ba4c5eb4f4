"""wasi-libc's numbers and layouts for wasm32, and what the kernel needs of the guest that it serves."""

from enum import IntEnum
from struct import Struct
from typing import Protocol


class Errno(IntEnum):
    BADF = 8
    EXIST = 20
    FAULT = 21
    FBIG = 22
    INTR = 27
    INVAL = 28
    ISDIR = 31
    MFILE = 33
    NAMETOOLONG = 37
    NOENT = 44
    NOMEM = 48
    NOSPC = 51
    NOTDIR = 54
    NOTEMPTY = 55
    NOTTY = 59
    PERM = 63
    RANGE = 68
    ROFS = 69
    SPIPE = 70
    TIMEDOUT = 73


# Three errors change places with three that never occur here. `inside/cpython_parity.py` follows suit.
AS_ON_LAPTOPS = {44: 2, 2: 44, 20: 17, 17: 20, 55: 39, 39: 55}


class Signal(IntEnum):
    INT = 2
    ABRT = 6
    KILL = 9
    SEGV = 11
    ALRM = 14
    XCPU = 24
    PROF = 27
    SYS = 31


O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_TRUNC = 1, 1 << 12, 2 << 12, 4 << 12, 8 << 12
O_READ, O_WRITE = 1 << 26, 1 << 28
AT_CWD, AT_REMOVE_FOLDER = -2, 4
F_GET_FLAGS = 3
POLL_IN, POLL_OUT, POLL_INVALID = 1, 2, 0x4000
MODE_PIPE, MODE_DEVICE, MODE_FOLDER, MODE_FILE = 0x1000, 0x2000, 0x4000, 0x8000
ENTRY_FOLDER, ENTRY_FILE = 3, 4
MAX_NAME, MAX_PATH = 255, 4096
STACK_BYTES = 8 << 20  # As on Linux. The 1 MB that it is linked with ends a cached recursion 2,000 deep.

INT = Struct("<i")
TIMESPEC = Struct("<qi4x")
POLLED = Struct("<ihh")
ENTRY = Struct("<QB")
# Device, inode, links, mode, size, block size, blocks, and three times.
STAT = Struct("<QQQI20xqi4xq" + "qi4x" * 3 + "24x")
# From seconds to daylight saving, then the offset from UTC, the zone's name, and nanoseconds.
CALENDAR = Struct("<12i")


class ErrnoError(Exception):
    """The call fails, and sets `errno`."""

    def __init__(self, errno: Errno) -> None:
        self.errno = errno


class ExitError(Exception):
    """The cell is over. A negative code is a signal."""

    def __init__(self, code: int) -> None:
        self.code = code


class GuestMemory(Protocol):
    stack: int
    """Where its C stack starts, at the lower end."""

    renumbered: dict[int, int]
    """The errors that its Python knows by another number than its C library does."""

    def view(self, address: int, size: int) -> memoryview:
        """That part of its memory. Raises RefusedError unless all of it lies inside."""

    def text(self, address: int) -> bytes:
        """Up to a zero byte."""

    def allocate(self, data: bytes) -> int:
        """A copy on its heap."""

    def call(self, name: str, *args: int) -> int:
        """One of its own C functions, as it was before any was replaced."""

    def wake(self) -> None:
        """From any thread: make it stop for `Process.attend` soon, if it is computing."""
