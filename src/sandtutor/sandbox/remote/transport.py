"""The process that carries a cell. Threads move its bytes, since Windows cannot wait on several pipes."""

import contextlib
import os
import queue
import re
import subprocess
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import IO, Any

from sandtutor import processes
from sandtutor.errors import SandboxError
from sandtutor.sandbox.remote import messages

_CHUNK = 1 << 16
_MAX_CHUNKS = 32  # Past these, the cell waits for its output to be read.
_KEPT_ERRORS = 2000
_AFTERWORD = re.compile(r"^\[|--help|^\s*$")  # A VM's kernel, and Docker, speak after the cause.
_living: "weakref.WeakSet[subprocess.Popen[bytes]]" = weakref.WeakSet()


class GoneError(Exception):
    """The transport has ended, or has said something that no agent says."""


class Transport:
    """`force` removes what killing the process would leave, if it has not ended within `grace` seconds."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        grace: float = 0,
        force: Callable[[], object] | None = None,
        **options: Any,
    ) -> None:
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, **processes.APART, **options
            )
        except OSError as error:
            raise SandboxError(f"{command[0]} could not be started ({error.strerror})") from error
        _living.add(self.process)
        self._grace, self._force = grace, force
        self._unpacker = messages.from_agent()
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._incoming: queue.Queue[bytes] = queue.Queue(_MAX_CHUNKS)
        self._errors = b""
        self._retired = threading.Lock()
        self._is_gone = False
        self._has_ended = threading.Event()
        self._listener = _thread(self._read_errors, self.process.stderr)
        _thread(self._write, self.process.stdin)
        _thread(self._read, self.process.stdout)

    def send(self, message: messages.ToAgent) -> None:
        self._outgoing.put(messages.pack(message))

    def receive(self, timeout: float) -> list[messages.FromAgent]:
        if self._is_gone or self._retired.locked():
            raise GoneError("it was closed")
        try:
            chunk = self._incoming.get(timeout=max(timeout, 0))
        except queue.Empty:
            return []
        try:
            if chunk:
                return list(self._unpacker.feed(chunk))
            self._listener.join(1)
            lines = self._errors.decode(errors="replace").strip().splitlines()
            reason = ([line for line in lines if not _AFTERWORD.search(line)] or ["it was killed", *lines])[
                -1
            ]
        except ValueError as error:
            reason = str(error)
        self._is_gone = True
        raise GoneError(reason)

    @property
    def is_usable(self) -> bool:
        return not self._is_gone and not self._retired.locked() and self.process.poll() is None

    def retire(self) -> None:
        """End it, without waiting."""
        if self._retired.acquire(blocking=False):
            self.send(messages.Close())
            self._outgoing.put(b"")
            with contextlib.suppress(queue.Empty):
                self._incoming.get_nowait()  # The reader may be waiting for room.
            try:
                _thread(self._see_out)
            except RuntimeError:  # Python is exiting, and starts no more threads.
                self._see_out()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether nothing is left of a retired one."""
        return self._has_ended.wait(timeout)

    def _see_out(self) -> None:
        try:
            self._listener.join(self._grace)
            if self._force and (self._listener.is_alive() or self.process.wait()):
                self._force()
            self.process.kill()
            self.process.wait()
        finally:
            self._has_ended.set()

    def _write(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            processes.ignore_broken_pipes_here()
            while data := memoryview(self._outgoing.get()):
                while data:
                    data = data[pipe.write(data) :]

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            chunk = b"..."
            while chunk:
                chunk = pipe.read(_CHUNK)
                if not self._retired.locked():
                    self._incoming.put(chunk)

    def _read_errors(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(_CHUNK):
                self._errors = (self._errors + chunk)[-_KEPT_ERRORS:]


def _thread(work: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True, name="sandtutor-transport")
    thread.start()
    return thread


def _let_go_after_fork() -> None:
    """An agent ends when its input does, which a fork of the host would otherwise hold open."""
    with open(os.devnull, "wb") as nowhere:
        for pipe in (process.stdin for process in _living if process.stdin and not process.stdin.closed):
            os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_let_go_after_fork)
