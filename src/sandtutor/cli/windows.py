"""Console and pipe support on Windows, where the POSIX calls for the standard streams do not work."""

import ctypes
import errno
import io
import msvcrt
import os
import signal
import sys
from ctypes import wintypes

assert sys.platform == "win32"

_OBEYS_ESCAPES = 0x1 | 0x4  # ENABLE_PROCESSED_OUTPUT and ENABLE_VIRTUAL_TERMINAL_PROCESSING.
_kernel = ctypes.WinDLL("kernelbase")


def set_up() -> None:
    """Make Ctrl-Break act as Ctrl-C, turn on colours in a console, and write UTF-8 to files and pipes."""
    signal.signal(signal.SIGBREAK, signal.default_int_handler)
    for number, stream in ((1, sys.stdout), (2, sys.stderr)):
        if (mode := _console_mode(number)) is not None:
            _kernel.SetConsoleMode(_handle(number), mode | _OBEYS_ESCAPES)
        elif isinstance(stream, io.TextIOWrapper) and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8")  # The usual code page lacks most of what programs print.


def outputs_are_same_file() -> bool:
    """Whether stdout and stderr lead to the same place. Raises OSError if either is closed."""
    if None not in (_console_mode(1), _console_mode(2)):
        return True
    if os.fstat(1).st_ino:
        return os.path.sameopenfile(1, 2)
    return bool(_kernel.CompareObjectHandles(_handle(1), _handle(2)))


def read_input(max_bytes: int) -> bytes:
    """Read stdin. At a console, `os.read` would use the DOS code page and not take Ctrl-Z for the end."""
    if _console_mode(0) is None:
        return os.read(0, max_bytes)
    with open(0, "rb", buffering=0, closefd=False) as console:
        return console.read(max_bytes).replace(b"\r\n", b"\n")


def is_broken_pipe(error: OSError) -> bool:
    """Whether this is a write to a closed pipe, which Windows reports only as "Invalid argument"."""
    return error.errno == errno.EINVAL and not error.filename and not error.winerror


def _handle(number: int) -> wintypes.HANDLE:
    return wintypes.HANDLE(msvcrt.get_osfhandle(number))


def _console_mode(number: int) -> int | None:
    """The descriptor's console mode, or None if it is not a console. `isatty` is also true of NUL."""
    mode = wintypes.DWORD()
    is_console = os.isatty(number) and _kernel.GetConsoleMode(_handle(number), ctypes.byref(mode))
    return mode.value if is_console else None
