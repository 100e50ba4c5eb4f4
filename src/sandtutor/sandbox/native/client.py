"""Starts a fork server, and talks to it from the host."""

import _socket
import contextlib
import os
import select
import sys
from pathlib import Path

from sandtutor import storage
from sandtutor.sandbox.cell import OUR_PACKAGE
from sandtutor.sandbox.native import seccomp
from sandtutor.sandbox.native.forkserver import folders, libc, wire
from sandtutor.sandbox.native.forkserver.wire import SetupError
from sandtutor.sandbox.native.launch import ServerProcess, launch

if sys.platform != "linux":
    raise ImportError("Linux only")

_PACKAGE = Path(__file__).parents[2]
# Enough for a slow disk, or for matplotlib listing a large machine's fonts for the first time.
START_SECONDS = 120
_STOP_SECONDS = 10


class ForkServerClient:
    """One fork server's process and socket.

    Making it only sends the settings, to a new process or to one that is `launched` already. Call
    `wait_until_ready` before using a cell. Both raise SetupError.
    """

    def __init__(
        self, *, namespaces: bool, packages: tuple[str, ...], launched: ServerProcess | None = None
    ) -> None:
        self.in_namespaces = namespaces
        self._leftovers: str | None = None
        self._is_ready = False
        try:
            self._process, self._socket = launched or launch()
        except OSError as error:
            raise SetupError(f"Python could not be started: {wire.explain(error)}") from error
        try:
            self._send_settings(packages)
        except BaseException:
            self.close()
            raise

    def _send_settings(self, packages: tuple[str, ...]) -> None:
        """Send the server its settings and a pidfd of this process."""
        settings = {
            "namespaces": self.in_namespaces,
            "filter": seccomp.compile_filter(with_namespaces=self.in_namespaces),
            "sites": [path for path in sys.path if path.endswith(("/site-packages", "/dist-packages"))],
            "own_package": str(_PACKAGE),
            "packages": packages,
            "cache": str(storage.cache_folder()) if packages else "",
            "temporary": "" if self.in_namespaces else _temporary_folder(),
        }
        try:
            myself = libc.pidfd_open(os.getpid())
        except OSError as error:
            raise SetupError(f"it needs Linux 5.3 or later ({wire.explain(error)})") from None
        try:
            self._socket.settimeout(START_SECONDS)
            with contextlib.suppress(BrokenPipeError):
                wire.send(self._socket, settings, [myself])
        except OSError as error:
            raise SetupError(f"the fork server did not answer ({wire.explain(error)})") from error
        finally:
            os.close(myself)

    def wait_until_ready(self) -> None:
        """Wait for the server's answer to its settings."""
        try:
            # If the server left a request unread, the reset of its socket comes before its last words.
            data = wire.receive(self._socket)[0] or wire.receive(self._socket)[0]
        except OSError as error:
            raise SetupError(f"the fork server did not answer ({wire.explain(error)})") from error
        if not data:
            last_line = self._process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
            raise SetupError(f"the fork server stopped as it started ({last_line or 'it was killed'})")
        hello = wire.decode(data)
        self._is_ready = True
        self._leftovers = None if self.in_namespaces else hello["work_parent"]
        self.no_landlock: str = hello["no_landlock"]
        self.host_paths: dict[str, str] = {**hello["paths"], str(_PACKAGE): OUR_PACKAGE}

    def request(self, message: dict[str, int], descriptors: list[int]) -> None:
        """Ask for a cell with these limits, and with `descriptors` as its pipes and status socket."""
        wire.send(self._socket, message, descriptors)

    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        """Stop the server, and so all of its cells. Remove its work folders if it could not."""
        # Unlike closing, this reaches the server even if a fork of the host holds a copy of the socket.
        with contextlib.suppress(OSError):
            self._socket.shutdown(_socket.SHUT_RDWR)
        self._socket.close()
        if self.alive() and not (self._is_ready and self._ends_within(_STOP_SECONDS)):
            self._process.kill()
        self._process.wait()
        if self._process.stderr:
            self._process.stderr.close()
        if self._leftovers and self._process.returncode:
            with contextlib.suppress(OSError):  # The next server tries again.
                folders.remove(self._leftovers)

    def _ends_within(self, seconds: float) -> bool:
        """Wait for the process to hang up its stderr. `Popen.wait` would sleep for longer than that takes."""
        poll = select.poll()
        if self._process.stderr:
            poll.register(self._process.stderr, 0)
        return bool(poll.poll(seconds * 1000))


def _temporary_folder() -> str:
    import tempfile  # It is slow to import, and a server in namespaces has no use for it.

    try:
        return tempfile.gettempdir()
    except OSError:
        return "/tmp"
