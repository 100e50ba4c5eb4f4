"""An audit hook that reports what a program tries and the sandbox will refuse, so feedback can explain it.

It blocks nothing: the kernel does that.
"""

from __future__ import annotations

import os
import sys
from _collections_abc import Callable, Sequence
from os.path import abspath

from .channel import Channel
from .original_builtins import BUILTINS
from .places import Places

__builtins__ = BUILTINS

Hook = Callable[[str, tuple[object, ...]], None]

_PROCESS = ("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen")
_NETWORK = ("socket.getaddrinfo", "socket.gethostbyaddr", "socket.gethostbyname")
_CHANGES = ("os.chmod", "os.chown", "os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.utime")
_ON_ONE_FILE = ("open", "os.scandir")
_MAX_REPORTS = 20
_WRITING = (os.O_WRONLY | os.O_RDWR) & ~os.O_RDONLY  # In WebAssembly, reading has a bit of its own.


def beneath(path: str, folders: Sequence[str]) -> bool:
    """Whether `path` is one of the folders, or inside one."""
    return any(path == folder or path.startswith(folder + os.sep) for folder in folders)


def hook(channel: Channel, places: Places, readable: Sequence[str]) -> Hook:
    """Make the audit hook. `readable` lists the folders besides the work folder that a program may read."""
    seen: set[tuple[str, str]] = set()

    def note(kind: str, detail: str) -> None:
        if (kind, detail) not in seen and len(seen) < _MAX_REPORTS:
            seen.add((kind, detail))
            channel.send("Denied", type=kind, detail=detail[:200], frames=places.now()[:1])

    def check_path(path: object, *, writes: bool) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            name = os.fsdecode(path)
            allowed = (places.folder, os.devnull, *(() if writes else readable))
            if not beneath(abspath(name), allowed) and not _is_internal_to_a_library(name):
                note("file_denied", name)

    def check(event: str, args: tuple[object, ...]) -> None:
        if event in _PROCESS:
            note("process_denied", event)
        elif event in ("os.kill", "os.killpg"):
            if args[0] != os.getpid():
                note("process_denied", event)
        elif event in _NETWORK:
            note("network_denied", str(args[0]))
        elif event == "socket.__new__":
            if _caller() != "socketpair":  # asyncio wakes itself through one.
                note("network_denied", "socket")
        elif event == "open":
            check_path(args[0], writes=isinstance(args[2], int) and bool(args[2] & _WRITING))
        else:
            for path in args[: 2 if event == "os.rename" else 1]:
                check_path(path, writes=event not in ("os.listdir", "os.scandir"))

    others = ("open", "os.kill", "os.killpg", "os.listdir", "os.rename", "os.scandir", "socket.__new__")
    events = frozenset((*_PROCESS, *_NETWORK, *_CHANGES, *others))

    def is_plainly_allowed(path: object) -> bool:
        """A fast path for the files that are opened around each test."""
        if type(path) is str:
            return path == os.devnull or (path.startswith(f"{places.folder}/") and ".." not in path)
        return type(path) is int

    def on_event(event: str, args: tuple[object, ...]) -> None:
        if event in events and not (event in _ON_ONE_FILE and is_plainly_allowed(args[0])):
            try:
                check(event, args)
            except Exception:  # A failed note must not change what the program does.
                return

    return on_event


def _caller() -> str:
    frame = sys._getframe(3).f_back  # Past `check`, the hook and `socket.__init__`.
    return frame.f_code.co_name if frame else ""


def _is_internal_to_a_library(path: str) -> bool:
    """Whether an import, or a library that probes the machine, opened this path unasked."""
    caller = sys._getframe(4).f_globals.get("__name__", "").partition(".")[0]
    if caller in ("importlib", "_frozen_importlib_external", "zipimport", "tokenize", "getpass"):
        return True
    return caller not in ("__main__", "os", "pathlib", "shutil") and beneath(path, ("/proc", "/sys"))
