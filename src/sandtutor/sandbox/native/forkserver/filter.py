"""Loads the seccomp filter that ../seccomp.py compiled, after filling in its two placeholders."""

from __future__ import annotations

import ctypes
import errno
import os
from _struct import pack, pack_into

from . import libc, wire

SECCOMP_RET_ALLOW, _SECCOMP_RET_USER_NOTIF = 0x7FFF0000, 0x7FC00000
_SECCOMP_SET_MODE_FILTER = 1
# Without SPEC_ALLOW, kernels before 5.16 turn speculative execution off, which slows every program.
_FLAG_SPEC_ALLOW, _FLAG_NEW_LISTENER = 4, 8
_INSTRUCTION_SIZE, _OPERAND_OFFSET = 8, 4


class SeccompFilter:
    """A filter that is ready to load. If it `notifies`, each new thread waits for its listener's approval."""

    def __init__(self, program: bytes, *, notifies: bool) -> None:
        self._program = ctypes.create_string_buffer(program)
        self._header = pack("HP", len(program) // _INSTRUCTION_SIZE, ctypes.addressof(self._program))
        self._flags = _FLAG_SPEC_ALLOW | (_FLAG_NEW_LISTENER if notifies else 0)
        self._own_pid = _offsets_of(wire.OWN_PID, program)
        for offset in _offsets_of(wire.NEW_THREAD, program):
            pack_into("I", self._program, offset, _SECCOMP_RET_USER_NOTIF if notifies else SECCOMP_RET_ALLOW)

    def load(self) -> int:
        """Apply the filter to this process. Returns the listener's descriptor, if it notifies."""
        for offset in self._own_pid:
            pack_into("I", self._program, offset, os.getpid())
        try:
            return libc.call("seccomp", _SECCOMP_SET_MODE_FILTER, self._flags, self._header)
        except OSError as error:
            if error.errno != errno.EINVAL or self._flags != _FLAG_SPEC_ALLOW:
                raise
        return libc.call("seccomp", _SECCOMP_SET_MODE_FILTER, 0, self._header)  # gVisor knows no flags.


def _offsets_of(placeholder: int, program: bytes) -> list[int]:
    """Where `placeholder` stands as the operand of a BPF instruction."""
    wanted = pack("I", placeholder)
    operands = range(_OPERAND_OFFSET, len(program), _INSTRUCTION_SIZE)
    return [at for at in operands if program.startswith(wanted, at)]
