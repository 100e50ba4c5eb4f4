"""Starts a fork server, and talks to it from the host."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from sandtutor import storage
from sandtutor.sandbox.cell import OUR_PACKAGE
from sandtutor.sandbox.native import seccomp
from sandtutor.sandbox.native.forkserver import folders, libc, wire
from sandtutor.sandbox.native.forkserver.wire import SetupError

if sys.platform != "linux":
    raise ImportError("Linux only")

_NATIVE = Path(__file__).parent
_PACKAGE = _NATIVE.parent.parent
# Enough for a slow disk, or for matplotlib listing a large machine's fonts for the first time.
START_SECONDS = 120


class ForkServerClient:
    """One fork server's process and socket.

    Making it waits until the server is ready, or raises SetupError.
    """

    def __init__(self, *, namespaces: bool, packages: tuple[str, ...]) -> None:
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.in_namespaces = namespaces
        self._leftovers: str | None = None
        # A fixed hash seed makes runs repeat. It is why this is not `-I`, which would ignore it.
        environment = {"PYTHONHASHSEED": "0"}
        if libraries := os.environ.get("LD_LIBRARY_PATH"):
            environment["LD_LIBRARY_PATH"] = libraries  # Some interpreters cannot start without it.
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-S", "-P", "-X", "utf8", _NATIVE / "boot.py"],
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    env=environment,
                    cwd="/",
                    start_new_session=True,
                )
            except OSError as error:
                self._socket.close()
                raise SetupError(f"Python could not be started: {wire.explain(error)}") from error
        try:
            hello = self._handshake(namespaces, packages)
        except BaseException:
            self._process.kill()
            self.close()
            raise
        self._leftovers = None if namespaces else hello["work_parent"]
        self.no_landlock: str = hello["no_landlock"]
        self.host_paths: dict[str, str] = {**hello["paths"], str(_PACKAGE): OUR_PACKAGE}

    def _handshake(self, namespaces: bool, packages: tuple[str, ...]) -> dict[str, Any]:
        """Send the server its settings and a pidfd of this process, and return its answer."""
        settings = {
            "namespaces": namespaces,
            "filter": seccomp.compile_filter(with_namespaces=namespaces),
            "sites": [path for path in sys.path if path.endswith(("/site-packages", "/dist-packages"))],
            "own_package": str(_PACKAGE),
            "packages": packages,
            "cache": str(storage.cache_folder()) if packages else "",
            "temporary": "" if namespaces else _temporary_folder(),
        }
        try:
            myself = libc.pidfd_open(os.getpid())
        except OSError as error:
            raise SetupError(f"it needs Linux 5.3 or later ({wire.explain(error)})") from None
        try:
            self._socket.settimeout(START_SECONDS)
            with contextlib.suppress(BrokenPipeError):
                wire.send(self._socket, settings, [myself])
            data, _, _ = wire.receive(self._socket)
        except OSError as error:
            raise SetupError(f"the fork server did not answer ({wire.explain(error)})") from error
        finally:
            os.close(myself)
        if not data:
            last_line = self._process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
            raise SetupError(f"the fork server stopped as it started ({last_line or 'it was killed'})")
        return wire.decode(data)

    def request(self, message: dict[str, int], descriptors: list[int]) -> None:
        """Ask for a cell with these limits, and with `descriptors` as its pipes and status socket."""
        wire.send(self._socket, message, descriptors)

    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        """Stop the server, and so all of its cells. Remove its work folders if it could not."""
        # Unlike closing, this reaches the server even if a fork of the host holds a copy of the socket.
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
        try:
            self._process.wait(10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._process.stderr:
            self._process.stderr.close()
        if self._leftovers and self._process.returncode:
            with contextlib.suppress(OSError):  # The next server tries again.
                folders.remove(self._leftovers)


def _temporary_folder() -> str:
    try:
        return tempfile.gettempdir()
    except OSError:
        return "/tmp"
