"""Compiles the table in syscalls.py to a BPF program, with libseccomp. A cell only loads the result."""

import ctypes
import errno
import functools
import os
import sys

from sandtutor.sandbox.native import syscalls
from sandtutor.sandbox.native.forkserver.wire import SetupError

if sys.platform != "linux":
    raise ImportError("Linux only")

_ARCHITECTURES = ("x86_64", "aarch64")
# From <seccomp.h>.
_SCMP_ACT_KILL_PROCESS = ctypes.c_uint32(0x80000000)
_SCMP_FLTATR_ACT_BADARCH, _SCMP_FLTATR_CTL_OPTIMIZE, _BINARY_TREE = 2, 8, 2
_SCMP_CMP_MASKED_EQ, _NR_SCMP_ERROR, _API_LEVEL = 7, -1, 3


class _ScmpArgCmp(ctypes.Structure):
    """libseccomp's `struct scmp_arg_cmp`."""

    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


@functools.cache
def compile_filter(*, with_namespaces: bool) -> bytes:
    """Return the BPF program. A call that is not listed fails with EPERM, and one of another ABI kills."""
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or ctypes.sizeof(ctypes.c_void_p) != 8:
        raise SetupError(f"The sandbox needs a 64-bit Python on x86-64 or arm64, and this is {machine}.")
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise SetupError(
            "The sandbox needs libseccomp. Install it: `apt install libseccomp2` or `dnf install libseccomp`."
        ) from None
    library.seccomp_api_set(_API_LEVEL)  # Or it probes the kernel, and gVisor reports less than it can do.
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(syscalls.fail(errno.EPERM)))
    try:
        _check(library.seccomp_attr_set(context, _SCMP_FLTATR_ACT_BADARCH, _SCMP_ACT_KILL_PROCESS), "ABI")
        library.seccomp_attr_set(context, _SCMP_FLTATR_CTL_OPTIMIZE, _BINARY_TREE)  # It only adds speed.
        for rule in syscalls.ALWAYS + (syscalls.WITH_NAMESPACES if with_namespaces else []):
            _add(library, context, rule)
        source, sink = os.pipe()  # The filter, about 2.5 KB, fits in the smallest pipe.
        with open(source, "rb", buffering=0) as program, open(sink, "wb"):
            _check(library.seccomp_export_bpf(context, sink), "export")
            return program.read(1 << 16)
    finally:
        library.seccomp_release(context)


def _add(library: ctypes.CDLL, context: ctypes.c_void_p, rule: syscalls.Rule) -> None:
    number = library.seccomp_syscall_resolve_name(rule.call.encode())
    if number <= _NR_SCMP_ERROR:
        return  # This architecture has no such call, or this libseccomp is older than it. It stays denied.
    tests = [_ScmpArgCmp(test.argument, _SCMP_CMP_MASKED_EQ, test.mask, test.value) for test in rule.tests]
    array = (_ScmpArgCmp * len(tests))(*tests)
    _check(library.seccomp_rule_add_array(context, rule.action, number, len(tests), array), rule.call)


def _check(result: int, step: str) -> None:
    if result < 0:
        raise SetupError(f"libseccomp could not build the filter ({step}: {os.strerror(-result)}).")
