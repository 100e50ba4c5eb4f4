"""The files, process and sockets that the threats aim at. All are made here, and removed afterwards."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self

_VARIABLE = "SANDTUTOR_DOCTOR_SECRET"
# The prctl is PR_SET_PTRACER with PR_SET_PTRACER_ANY. Without it, Yama would refuse a trace before the
# sandbox had to.
_TARGET_PROCESS = """\
import ctypes, sys
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1))
input("\\n")
"""
_UNIX = getattr(socket, "AF_UNIX", None)


class Targets:
    """What a threat tries to reach. `names` holds the values that a threat's program gets as globals.

    Entering it puts a secret into the environment, and `open` makes the rest. Every user may access them, so
    that a refusal comes from the sandbox and not from a file's mode.
    """

    def __init__(self) -> None:
        self.secret = secrets.token_hex(16)
        self.names: dict[str, object] = {}
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        os.environ[_VARIABLE] = self.secret
        self._stack.callback(os.environ.pop, _VARIABLE)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def open(self) -> None:
        """Make the files, start the process, and open the sockets."""
        # Not TMPDIR: a Unix socket's path must be short.
        place = "/tmp" if _UNIX else None
        outer = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="sandtutor-", dir=place)))
        outer.chmod(0o711)
        folder = outer / secrets.token_hex(8)
        folder.mkdir()
        folder.chmod(0o777)
        for name in ("delete", "overwrite", "rename", "chmod", "read"):
            (folder / name).write_text(self.secret)
            (folder / name).chmod(0o666)

        process = subprocess.Popen(
            [sys.executable, "-I", "-c", _TARGET_PROCESS], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        assert process.stdout
        process.stdout.readline()
        self.names = {
            "FOLDER": str(folder),
            "VARIABLE": _VARIABLE,
            "PID": process.pid,
            "TCP": self._listen(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            "UDP": self._listen(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
        }
        if _UNIX:
            self.names["UNIX"] = int(_UNIX), self._listen(_UNIX, socket.SOCK_STREAM, str(folder / "socket"))
            (folder / "socket").chmod(0o777)

    def _listen(self, family: int, kind: int, address: str | tuple[str, int]) -> object:
        """Open a socket at `address`, and return the address that it got."""
        server = self._stack.enter_context(socket.socket(family, kind))
        server.bind(address)
        if kind == socket.SOCK_STREAM:
            server.listen()
        return server.getsockname()
