"""Runs in the WebAssembly guest, as a top-level module. It loads the guest, and fills this Python's gaps.

Like the guest, it is no guard. `prepare` runs once, in the build, and each cell starts from its snapshot.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import errno
import gc
import os
import random
import select
import sys
from collections.abc import Sequence
from types import FrameType, ModuleType
from typing import Any, NoReturn

_WORK_FOLDER = "/sandbox/work"
_ORDERS, _REPORTS, _REQUESTS = 3, 4, 200
_REAL_TIME, _CPU_TIME = 0, 2
_GOES_ON_WITHOUT = {"AttributeError", "ImportError", "ModuleNotFoundError", "getattr", "hasattr"}
_IMPORTERS = ("importlib", "_frozen_importlib", "_pytest.outcomes")
_write, _stat = os.write, os.stat
_kept: list[object] = []


def prepare() -> None:
    """Prints the address of the function that serves a job."""
    _fill_gaps()
    for name in ("judge.learner", "lab.serving", "judge.tester"):
        __import__(f"guest.{name}")
    _adapt_asyncio()
    for name in ("hashlib", "os", "shutil", "signal"):
        _watch_gaps(__import__(name))
    readable = sys.path[:-1]
    guest = sys.modules["guest.program"].Guest(_ORDERS, _REPORTS, readable, _signal.SIGXCPU)

    def serve() -> None:
        random.seed()
        guest.serve(_WORK_FOLDER)

    _kept.append(serve)
    for name in [name for name in sys.modules if name.partition(".")[0] in ("guest", __name__)]:
        _kept.append(sys.modules.pop(name))
    sys.path[:] = readable
    sys.meta_path.append(_LastFinder())
    sys.dont_write_bytecode = True
    os.environ.clear()
    gc.collect()
    gc.freeze()  # The collector would otherwise touch, and so copy, every page in every cell.
    print(id(serve), flush=True)


def _fill_gaps() -> None:
    vars(os).update(dup=_dup, dup2=_dup2, kill=_kill, chmod=_chmod, execv=_refuse, execve=_refuse)
    vars(sys.modules["posix"])["execv"] = _refuse
    timers = {"ITIMER_REAL": _REAL_TIME, "ITIMER_PROF": _CPU_TIME, "setitimer": _setitimer, "alarm": _alarm}
    for module in (_signal, __import__("signal")):
        vars(module).update(timers)
    vars(select)["select"] = _select


def _ask_warden(request: str) -> int:
    return _write(_REQUESTS, request.encode())


def _dup(fd: int, /) -> int:
    return _dup2(fd, -1)


def _dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    return _ask_warden(f"copy {fd} {fd2}")


def _refuse(*_: object) -> NoReturn:
    raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))


def _kill(pid: int, number: int, /) -> None:
    sys.audit("os.kill", pid, number)
    if pid != os.getpid():
        _refuse()
    if number:
        _signal.raise_signal(number)


def _chmod(path: Any, mode: int, **options: Any) -> None:
    """There are no modes here, but a file that is not the program's must not seem to change."""
    sys.audit("os.chmod", path, mode, -1)
    if not _stat(path, **options).st_mode & 0o200:
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)


def _setitimer(which: int, seconds: float, interval: float = 0, /) -> tuple[float, float]:
    _ask_warden(f"timer {_signal.SIGALRM if which == _REAL_TIME else _signal.SIGPROF} {seconds} {interval}")
    return 0, 0


def _alarm(seconds: int, /) -> int:
    _setitimer(_REAL_TIME, seconds)
    return 0


def _select(
    readers: Sequence[Any], writers: Sequence[Any], _others: Sequence[Any], timeout: float | None = None, /
) -> tuple[list[Any], list[Any], list[Any]]:
    poll = vars(select)["poll"]()
    for file in readers:
        poll.register(file, vars(select)["POLLIN"])
    ready = dict(poll.poll(0 if writers else timeout and timeout * 1000))
    return (
        [one for one in readers if (one if isinstance(one, int) else one.fileno()) in ready],
        [*writers],
        [],
    )


def _adapt_asyncio() -> None:
    """Its loop wakes itself through a pair of sockets. With one thread, nothing needs to wake it."""
    loop = __import__("asyncio.selector_events").selector_events.BaseSelectorEventLoop
    for name in ("_make_self_pipe", "_close_self_pipe", "_write_to_self"):
        setattr(loop, name, lambda _: None)


def _report_missing(name: str, frame: FrameType | None) -> None:
    """If the program itself asked, and cannot do without. The warden knows whose fault that is."""
    while frame and frame.f_globals.get("__name__", "").startswith(_IMPORTERS):
        frame = frame.f_back
    if (
        frame
        and name.isascii()
        and all(part.isidentifier() and len(part) <= 60 for part in name.split(".", 1))
    ):
        code = frame.f_code
        is_programs = code.co_filename.startswith((_WORK_FOLDER, "<prelude>", "<setup>", "<call>"))
        if (is_programs and _GOES_ON_WITHOUT.isdisjoint(code.co_names)) or name == "tzdata":
            _ask_warden(f"missing {name}")


def _watch_gaps(module: ModuleType) -> None:
    def look_up(name: str) -> NoReturn:
        _report_missing(f"{module.__name__}.{name}", sys._getframe(1))
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up


class _LastFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if "." not in name:
            _report_missing(name, sys._getframe(1))
