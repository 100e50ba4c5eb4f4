"""The kernel's calls for exiting, signals, threads and randomness. Looking up a host name always fails."""

import contextlib
import os

from sandtutor.sandbox.wasm.kernel import abi
from sandtutor.sandbox.wasm.kernel.abi import INT, Errno, ErrnoError, ExitError, GuestMemory, Signal
from sandtutor.sandbox.wasm.kernel.process import GuestProcess

_MAX_ENTROPY = 256
_EAI_FAIL = -4
_SIGNALS = range(1, 65)


class ProcessCalls:
    def __init__(self, guest: GuestMemory, process: GuestProcess) -> None:
        self._guest, self._process = guest, process

    def call__exit(self, code: int) -> None:
        raise ExitError(code & 0xFF)

    call_exit = call__exit

    def call_abort(self) -> None:
        self._process.deliver(Signal.ABRT)
        raise ExitError(-Signal.ABRT)

    def call_raise(self, number: int) -> None:
        if number not in _SIGNALS:
            raise ErrnoError(Errno.INVAL)
        self._process.deliver(number)

    def call_pthread_create(self, *_: int) -> int:
        self._process.on_missing("")
        return Errno.PERM

    def call_pthread_cond_wait(self, *_: int) -> None:
        """Wait for a signal, since there is no other thread to wake the guest."""
        with contextlib.suppress(ErrnoError):
            self._process.wait(bool)

    def call_pthread_attr_getstack(self, _attributes: int, start: int, size: int) -> None:
        self._guest.view(start, INT.size)[:] = INT.pack(self._guest.stack)
        self._guest.view(size, INT.size)[:] = INT.pack(abi.STACK_BYTES)

    def call_getentropy(self, address: int, size: int) -> None:
        if size > _MAX_ENTROPY:
            raise ErrnoError(Errno.INVAL)
        self._guest.view(address, size)[:] = os.urandom(max(size, 0))

    def call_strerror(self, number: int) -> int:
        return self._guest.call("strerror", self._guest.renumbered.get(number, number))

    def call_getaddrinfo(self, *_: int) -> int:
        return _EAI_FAIL

    call_getnameinfo = call_getaddrinfo
