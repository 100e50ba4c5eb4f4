"""Runs the process behind which a remote cell lives, and exchanges messages with its agent.

Threads move the bytes, because Windows cannot wait on several pipes at once.
"""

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
_NOT_A_CAUSE = re.compile(r"^\[|--help|^\s*$")  # What a VM's kernel or Docker prints after the cause.
_living: "weakref.WeakSet[subprocess.Popen[bytes]]" = weakref.WeakSet()


class TransportError(Exception):
    """The transport has ended, or has sent something that is not a valid message."""


class DamagedBuildError(TransportError):
    """The agent could not load its build, which must be made again."""


class Transport:
    """A wasmtime agent, a container engine or QEMU, as a child process.

    After `close`, it has `grace` seconds to exit before it is killed. If it does not exit cleanly, `force` is
    called to remove what a kill would leave, such as a container.
    """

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
        self._closed = threading.Lock()
        self._is_gone = False
        self._has_ended = threading.Event()
        self._error_reader = _start_thread(self._read_errors, self.process.stderr)
        _start_thread(self._write, self.process.stdin)
        _start_thread(self._read, self.process.stdout)

    def send(self, message: messages.ToAgent) -> None:
        self._outgoing.put(messages.pack(message))

    def receive(self, timeout: float) -> list[messages.FromAgent]:
        """Return the messages that arrive within `timeout` seconds.

        Raises TransportError once it has ended.
        """
        if self._is_gone or self._closed.locked():
            raise TransportError("it was closed")
        try:
            chunk = self._incoming.get(timeout=max(timeout, 0))
        except queue.Empty:
            return []
        try:
            if chunk:
                return list(self._unpacker.feed(chunk))
            self._error_reader.join(1)
            lines = self._errors.decode(errors="replace").strip().splitlines()
            causes = [line for line in lines if not _NOT_A_CAUSE.search(line)]
            reason = (causes or lines or ["it was killed"])[-1]
        except ValueError as error:
            reason = str(error)
        self._is_gone = True
        raise TransportError(reason)

    @property
    def is_usable(self) -> bool:
        return not self._is_gone and not self._closed.locked() and self.process.poll() is None

    def close(self) -> None:
        """Start to end the process, and return at once. `wait` tells when it has gone."""
        if self._closed.acquire(blocking=False):
            self.send(messages.Close())
            self._outgoing.put(b"")
            with contextlib.suppress(queue.Empty):
                self._incoming.get_nowait()  # The reader may be waiting for room.
            try:
                _start_thread(self._reap)
            except RuntimeError:  # Python is exiting, and starts no more threads.
                self._reap()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for a closed transport to be gone, and return whether it is."""
        return self._has_ended.wait(timeout)

    def _reap(self) -> None:
        try:
            self._error_reader.join(self._grace)
            if self._force and (self._error_reader.is_alive() or self.process.wait()):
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
                if not self._closed.locked():
                    self._incoming.put(chunk)

    def _read_errors(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(_CHUNK):
                self._errors = (self._errors + chunk)[-_KEPT_ERRORS:]


def _start_thread(work: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True, name="sandtutor-transport")
    thread.start()
    return thread


def _close_inputs_after_fork() -> None:
    """In a fork of the host, drop the agents' input pipes, so that agents still exit when the host dies."""
    with open(os.devnull, "wb") as nowhere:
        for pipe in (process.stdin for process in _living if process.stdin and not process.stdin.closed):
            os.dup2(nowhere.fileno(), pipe.fileno(), inheritable=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_inputs_after_fork)
