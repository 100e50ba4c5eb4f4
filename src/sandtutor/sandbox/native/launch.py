"""Starts the process of a fork server. This imports little, so that a command can do it first of all."""

import _socket
import os
import subprocess
import sys

if sys.platform != "linux":
    raise ImportError("Linux only")

ServerProcess = tuple[subprocess.Popen[bytes], _socket.socket]


def launch() -> ServerProcess:
    """Return a new server's process and socket. It loads its code, and then waits for its settings."""
    ours, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    # A fixed hash seed makes runs repeat. It is why this is not `-I`, which would ignore it.
    environment = {"PYTHONHASHSEED": "0"}
    if libraries := os.environ.get("LD_LIBRARY_PATH"):
        environment["LD_LIBRARY_PATH"] = libraries  # Some interpreters cannot start without it.
    try:
        process = subprocess.Popen(
            [sys.executable, "-S", "-P", "-X", "utf8", f"{os.path.dirname(__file__)}/boot.py"],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment,
            cwd="/",
            start_new_session=True,
        )
    except BaseException:
        ours.close()
        raise
    finally:
        theirs.close()
    return process, ours
