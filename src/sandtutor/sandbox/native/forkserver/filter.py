"""Loads the seccomp filter that the host compiled."""

from __future__ import annotations

import ctypes
import errno
import os
from _struct import pack, pack_into

from . import libc, wire

_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_SET_FILTER, _NEW_LISTENER = 1, 8
_SPECULATE = 4  # Kernels before 5.16 would otherwise turn speculation off, and slow every program.
_INSTRUCTION, _OPERAND = 8, 4


class Filter:
    """A `gated` one stops each new thread until the host answers, on the descriptor that `load` returns."""

    def __init__(self, program: bytes, *, gated: bool) -> None:
        self._program = ctypes.create_string_buffer(program)
        self._header = pack("HP", len(program) // _INSTRUCTION, ctypes.addressof(self._program))
        self._flags = _SPECULATE | (_NEW_LISTENER if gated else 0)
        self._own_pid = _places_of(wire.OWN_PID, program)
        for offset in _places_of(wire.NEW_THREAD, program):
            pack_into("I", self._program, offset, _NOTIFY if gated else _ALLOW)

    def load(self) -> int:
        for offset in self._own_pid:
            pack_into("I", self._program, offset, os.getpid())
        try:
            return libc.call("seccomp", _SET_FILTER, self._flags, self._header)
        except OSError as error:
            if error.errno != errno.EINVAL or self._flags != _SPECULATE:
                raise
        return libc.call("seccomp", _SET_FILTER, 0, self._header)  # gVisor knows no flags.


def _places_of(stand_in: int, program: bytes) -> list[int]:
    wanted = pack("I", stand_in)
    return [at for at in range(_OPERAND, len(program), _INSTRUCTION) if program.startswith(wanted, at)]
