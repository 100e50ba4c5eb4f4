"""C calls and flags that `os` lacks in Python 3.11, or in builds for old systems such as conda's and uv's."""

from __future__ import annotations

import ctypes
import os
import sys

if sys.platform != "linux":
    raise ImportError("Linux only")

O_PATH = 0o10000000
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_NO_NEW_PRIVS = 1, 4, 38

_library = ctypes.CDLL(None, use_errno=True)
_SYSCALL_NUMBERS = {
    "pidfd_send_signal": 424,
    "pidfd_open": 434,
    "landlock_create_ruleset": 444,
    "landlock_add_rule": 445,
    "landlock_restrict_self": 446,
    **{
        "x86_64": {"pivot_root": 155, "sched_setattr": 314, "seccomp": 317},
        "aarch64": {"pivot_root": 41, "sched_setattr": 274, "seccomp": 277},
    }.get(os.uname().machine, {}),
}
# Looked up once, in the server. In a cell each look-up would copy pages.
for _name in ("capset", "mount", "prctl", "syscall", "unshare"):
    getattr(_library, _name)


def call(name: str, *args: object) -> int:
    """Call a C function or a system call by name. On failure, raise OSError with that name as `filename`."""
    wide = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args]
    if name in _SYSCALL_NUMBERS:
        result: int = _library.syscall(ctypes.c_long(_SYSCALL_NUMBERS[name]), *wide)
    else:
        result = getattr(_library, name)(*wide)
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), name)
    return result


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def pidfd_open(pid: int) -> int:
    return call("pidfd_open", pid, 0)


def function(name: str) -> object | None:
    """The C library's function of that name, or None if it has none."""
    return getattr(_library, name, None)
