"""Makes `sleep` return at once in tests and traces, while every clock jumps ahead as if time had passed."""

from __future__ import annotations

import _thread
import gc
import operator
import sys
import time
from types import FrameType, ModuleType, SimpleNamespace

from .stdlib_patches import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_REAL = dict(vars(time))
_WALL_CLOCKS = {_REAL.get(f"CLOCK_{name}") for name in ("REALTIME", "MONOTONIC", "MONOTONIC_RAW", "BOOTTIME")}
_POLL_SECONDS = 0.002
_skipped = SimpleNamespace(seconds=0.0, most=None, stop=None)
_alarms: dict[int, float] = {}  # When each sleeping thread is to wake.
_replaced: list[
    object
] = []  # datetime's own methods, kept because the interpreter's caches may point to them.


def skip_sleeps() -> None:
    """Replace `time.sleep`, and reset the clocks to the real time."""
    move_clocks()
    _skipped.seconds = 0.0
    vars(time)["sleep"] = staticmethod(_sleep)


def skip_all_waits(most: float | None, stop: Callable[[], object]) -> None:
    """Skip the timed waits of a run that is being repeated: those of `asyncio` and `Event` too.

    The first run was stopped after `most` seconds, if it was. A wait that goes past that calls `stop`.
    """
    skip_sleeps()
    _skipped.most, _skipped.stop = most, stop
    after_import("selectors", lambda _: skip_event_loop_waits())
    after_import("threading", _skip_thread_waits)
    after_import("queue", lambda queue: vars(queue).update(time=time.monotonic))


def move_clocks() -> None:
    """Make every clock in `time` and `datetime` include the skipped time."""
    vars(time).update(_REPLACEMENTS)
    move_datetime()


def skipped_seconds() -> float:
    return float(_skipped.seconds)


def skip(seconds: float) -> None:
    _skipped.seconds += seconds
    if _skipped.most is not None and _skipped.seconds > _skipped.most:
        _skipped.stop()


def skip_event_loop_waits() -> None:
    """Skip asyncio's sleeps, which are waits for sockets. With one thread, nothing can arrive."""
    selector = __import__("selectors").DefaultSelector
    usual = selector.select

    def select(self: Any, timeout: float | None = None) -> Any:
        if not timeout or _thread._count():
            return usual(self, timeout)
        if not (events := usual(self, 0)):
            skip(max(timeout, 0))
        return events

    selector.select = select


def _skip_thread_waits(threading: ModuleType) -> None:
    """Skip `Event.wait` and so `Timer`, and any other timed wait that no thread is there to end."""
    wait_for_event, wait_for_notice = threading.Event.wait, threading.Condition.wait

    def event_wait(self: Any, timeout: float | None = None) -> Any:
        if isinstance(timeout, int | float) and timeout > 0:
            _pass_time(timeout, self.is_set)
            timeout = 0
        return wait_for_event(self, timeout)

    def condition_wait(self: Any, timeout: float | None = None) -> Any:
        if isinstance(timeout, int | float) and timeout > 0 and not _thread._count():
            skip(timeout)
            timeout = 0
        return wait_for_notice(self, timeout)

    threading.Event.wait, threading.Condition.wait = event_wait, condition_wait
    vars(threading)["_time"] = time.monotonic  # It may have imported the real clock.


def now() -> float:
    """The monotonic clock plus the skipped time, even if a test has patched `time`."""
    return float(_REAL["monotonic"]() + _skipped.seconds)


def _sleep(seconds: float, /) -> None:
    """Replaces `time.sleep`."""
    if not isinstance(seconds, float):
        seconds = operator.index(seconds)
    if not seconds >= 0:
        raise ValueError("sleep length must be non-negative")
    _pass_time(seconds)


def _pass_time(seconds: float, is_over: Callable[[], bool] = bool) -> None:
    """Wait, until `is_over()` at most. With threads, time jumps only when all wait, to the next alarm."""
    if not _thread._count():
        skip(0 if is_over() else seconds)
        return
    me, was_idle = _thread.get_ident(), False
    alarm = _alarms[me] = now() + seconds
    try:
        while (left := alarm - now()) > 0 and not is_over():
            is_idle = alarm <= min(_alarms.copy().values()) and _all_threads_wait()
            if is_idle and was_idle:  # Twice, since a thread that was just woken needs its turn to show it.
                skip(left)
                return
            was_idle = is_idle
            _REAL["sleep"](min(left, _POLL_SECONDS))
    finally:
        del _alarms[me]


def _all_threads_wait() -> bool:
    frames = sys._current_frames()
    return all(thread in _alarms or _waits_for_a_thread(frames[thread], frames) for thread in frames)


def _waits_for_a_thread(frame: FrameType, running: dict[int, FrameType]) -> bool:
    """Whether only another thread can wake this one. When in doubt it is false, and sleeps are real."""
    module, function = frame.f_globals.get("__name__"), frame.f_code.co_name
    if module not in ("threading", "concurrent.futures.thread"):
        return False
    names = frame.f_locals
    if function == "_worker":
        return bool(names["work_queue"].empty())
    if names.get("timeout") not in (None, -1):
        return False
    if function == "wait":
        return "waiter" in names and bool(names["waiter"].locked())
    return function in ("join", "_wait_for_tstate_lock") and names["self"].ident in running


def _shifted_clock(name: str) -> Callable[..., Any]:
    """Wrap a function of `time` that reads a clock, to add the skipped time."""
    real = _REAL[name]

    def read(*clock: int) -> Any:
        seconds = _skipped.seconds if _WALL_CLOCKS.issuperset(clock) else 0
        return real(*clock) + (round(seconds * 1e9) if name.endswith("_ns") else seconds)

    return read


def _defaulting_to_now(name: str) -> Callable[..., Any]:
    """Wrap a function of `time` that takes a timestamp, so that its default includes the skipped time."""
    return lambda when=None, /: _REAL[name](_REAL["time"]() + _skipped.seconds if when is None else when)


_localtime = _defaulting_to_now("localtime")
_CLOCKS = [
    name + unit for name in ("time", "monotonic", "perf_counter", "clock_gettime") for unit in ("", "_ns")
]
_REPLACEMENTS: dict[str, Callable[..., Any]] = {
    **{name: _shifted_clock(name) for name in _CLOCKS if name in _REAL},
    **{name: _defaulting_to_now(name) for name in ("localtime", "gmtime", "ctime")},
    "asctime": lambda *when: _REAL["asctime"](*when or [_localtime()]),
    "strftime": lambda form, *when: _REAL["strftime"](form, *when or [_localtime()]),
}
# Like built-in functions, these must not turn into methods when a class stores them.
_REPLACEMENTS = {name: staticmethod(function) for name, function in _REPLACEMENTS.items()}


def move_datetime() -> None:
    """Make `now`, `utcnow` and `today`, which read the clock in C, include the skipped time.

    The classes are changed in place, because a subclass would show in `type` and `repr`.
    """
    if _replaced:
        return
    datetime = __import__("datetime")

    def current(kind: Any, tz: Any = None) -> Any:
        return kind.fromtimestamp(_REAL["time"]() + _skipped.seconds, tz)

    def today(kind: Any) -> Any:
        return kind.fromtimestamp(time.time())

    def utcnow(kind: Any) -> Any:
        return current(kind, datetime.UTC).replace(tzinfo=None)

    methods = (datetime.datetime, "now", current), (datetime.datetime, "utcnow", utcnow)
    for owner, name, method in (*methods, (datetime.date, "today", today)):
        (attributes,) = gc.get_referents(vars(owner))
        _replaced.append(attributes[name])
        attributes[name] = classmethod(method)
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()
