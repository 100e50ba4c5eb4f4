"""Adds functions that Python leaves out in WebAssembly, and that our guest or an ordinary program uses."""

import _signal  # type: ignore[import-not-found]
import errno
import os
import select
import sys
from collections.abc import Callable, Sequence
from os import stat
from typing import Any, NoReturn

from .requests import ask_agent, report_if_scored

_REAL_TIME, _CPU_TIME = 0, 2


def install() -> None:
    """Add them to `os`, `signal` and `select`, and let asyncio start without sockets."""
    refused = _failing(errno.EPERM)
    vars(os).update(dup=_dup, dup2=_dup2, kill=_kill, chmod=_chmod, execv=refused, execve=refused)
    vars(os).update(dict.fromkeys(("get_terminal_size", "getlogin"), _failing(errno.ENOTTY)))
    vars(sys.modules["posix"])["execv"] = refused
    timers = {"ITIMER_REAL": _REAL_TIME, "ITIMER_PROF": _CPU_TIME, "setitimer": _setitimer, "alarm": _alarm}
    for module in (_signal, __import__("signal")):
        vars(module).update(timers)
    vars(select)["select"] = _select
    # asyncio's loop wakes itself through a pair of sockets. With one thread, nothing needs to wake it.
    loop = __import__("asyncio.selector_events").selector_events.BaseSelectorEventLoop
    for name in ("_make_self_pipe", "_close_self_pipe", "_write_to_self"):
        setattr(loop, name, lambda _: None)


def _failing(number: int) -> Callable[..., NoReturn]:
    """Make a function that always raises OSError with this errno."""

    def fail(*_: object) -> NoReturn:
        raise OSError(number, os.strerror(number))

    return fail


def _dup(fd: int, /) -> int:
    return _dup2(fd, -1)


def _dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    return ask_agent(f"copy {fd} {fd2}")


def _kill(pid: int, number: int, /) -> None:
    sys.audit("os.kill", pid, number)
    if pid != os.getpid():
        _failing(errno.EPERM)()
    if number:
        _signal.raise_signal(number)


def _chmod(path: Any, mode: int, **options: Any) -> None:
    """Accept a `chmod` of the program's own file, and do nothing: there are no modes here."""
    sys.audit("os.chmod", path, mode, -1)
    if not stat(path, **options).st_mode & 0o200:
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
    if mode & 0o600 != 0o600:  # Elsewhere, reading or writing it would now fail.
        report_if_scored("file_modes")


def _setitimer(which: int, seconds: float, interval: float = 0, /) -> tuple[float, float]:
    ask_agent(f"timer {_signal.SIGALRM if which == _REAL_TIME else _signal.SIGPROF} {seconds} {interval}")
    return 0, 0


def _alarm(seconds: int, /) -> int:
    _setitimer(_REAL_TIME, seconds)
    return 0


def _select(
    readers: Sequence[Any], writers: Sequence[Any], _others: Sequence[Any], timeout: float | None = None, /
) -> tuple[list[Any], list[Any], list[Any]]:
    """`select.select`, built on `poll`. Every file counts as ready for writing."""
    poll = vars(select)["poll"]()
    for file in readers:
        poll.register(file, vars(select)["POLLIN"])
    ready = dict(poll.poll(0 if writers else timeout and timeout * 1000))
    return (
        [one for one in readers if (one if isinstance(one, int) else one.fileno()) in ready],
        [*writers],
        [],
    )
