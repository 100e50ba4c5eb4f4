"""Tells the host when a program that a person watches goes to sleep, so that its wall clock can stop.

Only a wait with a timeout counts. One with none, such as a deadlock, still ends at the wall limit.
"""

from __future__ import annotations

import sys
import time
from _collections_abc import Callable
from time import monotonic

from .channel import Channel
from .original_builtins import BUILTINS
from .stdlib_patches import after_import

__builtins__ = BUILTINS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_SECONDS = 3600
_SLACK_SECONDS = 0.25  # Each report covers this much more, so that many short sleeps need few reports.


def announce_sleeps(channel: Channel) -> None:
    """Wrap `time.sleep`, and the timed waits on which `asyncio`, `threading` and `queue` are built."""
    announced_until = 0.0

    def announce(seconds: object) -> None:
        nonlocal announced_until
        if not isinstance(seconds, int | float) or not seconds > 0:
            return
        _flush()
        seconds, now = min(seconds, _MAX_SECONDS), monotonic()
        if now + seconds > announced_until:
            announced_until = now + seconds + _SLACK_SECONDS
            channel.send("Sleeping", milliseconds=int(1000 * (seconds + _SLACK_SECONDS)))

    def wrap(owner: object, name: str, position: int) -> None:
        usual = getattr(owner, name)

        def wait(*args: Any, **options: Any) -> Any:
            announce(args[position] if len(args) > position else options.get("timeout"))
            try:
                return usual(*args, **options)
            except BaseException as error:
                # A bare `raise` adds no entry, so the error seems to come from the wrapped function.
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                raise

        wait.__name__, wait.__qualname__, wait.__doc__ = name, usual.__qualname__, usual.__doc__
        # Like the built-in, `sleep` must not turn into a method when a class stores it.
        replacement: Callable[..., Any] = wait if position else staticmethod(wait)
        setattr(owner, name, replacement)

    wrap(time, "sleep", 0)
    after_import("selectors", lambda selectors: wrap(selectors.DefaultSelector, "select", 1))
    after_import("threading", lambda threading: wrap(threading.Condition, "wait", 1))


def _flush() -> None:
    """Show an unfinished line before the pause. A stream of the program's own is left alone: it may sleep."""
    for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
        try:
            stream.flush()
        except Exception:  # The program may have closed or replaced it.
            continue
