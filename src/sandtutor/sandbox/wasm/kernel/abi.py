"""wasi-libc's constants and struct layouts for wasm32, and the kernel's interface to the guest."""

from enum import IntEnum
from struct import Struct
from typing import Protocol


class Errno(IntEnum):
    """wasi-libc's error numbers, which are not Linux's."""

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


# ENOENT, EEXIST and ENOTEMPTY get Linux's numbers, which programs print, by changing places with three errors
# that never occur here. inside/cpython_parity.py makes the same change in Python's `errno`.
LINUX_ERRNOS = {44: 2, 2: 44, 20: 17, 17: 20, 55: 39, 39: 55}


class Signal(IntEnum):
    ABRT = 6
    KILL = 9
    SEGV = 11
    ALRM = 14
    PROF = 27
    SYS = 31


O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_TRUNC = 1, 1 << 12, 2 << 12, 4 << 12, 8 << 12
O_READ, O_WRITE = 1 << 26, 1 << 28
AT_FDCWD, AT_REMOVEDIR = -2, 4
F_GETFL = 3
POLLIN, POLLOUT, POLLNVAL = 1, 2, 0x4000
S_IFIFO, S_IFCHR, S_IFDIR, S_IFREG = 0x1000, 0x2000, 0x4000, 0x8000
DT_DIR, DT_REG = 3, 4
MAX_NAME, MAX_PATH = 255, 4096
STACK_BYTES = 8 << 20  # As on Linux. The 1 MB that it is linked with ends a cached recursion 2,000 deep.

INT = Struct("<i")
TIMESPEC = Struct("<qi4x")
POLLFD = Struct("<ihh")
DIRENT = Struct("<QB")
# Device, inode, links, mode, size, block size, blocks, and three times.
STAT = Struct("<QQQI20xqi4xq" + "qi4x" * 3 + "24x")
# From seconds to daylight saving, then the offset from UTC, the zone's name, and nanoseconds.
TM = Struct("<12i")


class ErrnoError(Exception):
    """Raised by a kernel call to make it fail in the guest with this `errno`."""

    def __init__(self, errno: Errno) -> None:
        self.errno = errno


class ExitError(Exception):
    """Raised to end the cell with this exit code. A negative code is a signal."""

    def __init__(self, code: int) -> None:
        self.code = code


class GuestMemory(Protocol):
    """What the kernel needs of a running guest: its memory and its C functions."""

    stack: int
    """Where its C stack starts, at the lower end."""

    renumbered: dict[int, int]
    """The errors that its Python knows by another number than its C library does."""

    def view(self, address: int, size: int) -> memoryview:
        """Return that part of its memory. Raises ErrnoError unless all of it lies inside."""

    def text(self, address: int) -> bytes:
        """Read a C string."""

    def allocate(self, data: bytes) -> int:
        """Copy `data` onto its heap, and return the address."""

    def call(self, name: str, *args: int) -> int:
        """Call one of its own C functions: the original, even if the kernel replaces it."""

    def wake(self) -> None:
        """Interrupt it soon, if it is computing, so that signals are delivered. Any thread may call this."""
