"""Compiles the table of system calls with libseccomp. Each cell only loads the result."""

import ctypes
import errno
import functools
import os
import sys

from sandtutor.errors import SandboxError
from sandtutor.sandbox.native import syscalls

if sys.platform != "linux":
    raise ImportError("Linux only")

_ARCHITECTURES = ("x86_64", "aarch64")
_KILL_PROCESS = 0x80000000
_ON_FOREIGN_ABI, _OPTIMISE, _BINARY_TREE = 2, 8, 2
_MASKED_EQUAL = 7
_API_LEVEL = 3
_UNKNOWN_CALL = -1


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    )


@functools.cache
def compile_filter(*, with_namespaces: bool) -> bytes:
    machine = os.uname().machine
    if machine not in _ARCHITECTURES or ctypes.sizeof(ctypes.c_void_p) != 8:
        raise SandboxError(f"The sandbox needs a 64-bit Python on x86-64 or arm64, and this is {machine}.")
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise SandboxError(
            "The sandbox needs libseccomp. Install it: `apt install libseccomp2` or `dnf install libseccomp`."
        ) from None
    library.seccomp_api_set(_API_LEVEL)  # It would ask the kernel, and gVisor does more than it admits.
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(syscalls.fail(errno.EPERM)))
    try:
        _check(library.seccomp_attr_set(context, _ON_FOREIGN_ABI, ctypes.c_uint32(_KILL_PROCESS)), "ABI")
        library.seccomp_attr_set(context, _OPTIMISE, _BINARY_TREE)  # Only speed depends on this one.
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
    if number <= _UNKNOWN_CALL:
        return  # This architecture has no such call, or this libseccomp is older than it. It stays denied.
    tests = [_Comparison(test.argument, _MASKED_EQUAL, test.mask, test.value) for test in rule.tests]
    array = (_Comparison * len(tests))(*tests)
    _check(library.seccomp_rule_add_array(context, rule.action, number, len(tests), array), rule.call)


def _check(result: int, step: str) -> None:
    if result < 0:
        raise SandboxError(f"libseccomp could not build the filter ({step}: {os.strerror(-result)}).")
