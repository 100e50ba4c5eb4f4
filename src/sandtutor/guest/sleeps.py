"""Makes `sleep` return at once in tests and traces, while every clock jumps ahead as if time had passed."""

from __future__ import annotations

import _thread
import _weakref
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
# For each sleeping thread: when it is to wake, and whether something has woken it early.
_alarms: dict[int, tuple[float, Callable[[], bool]]] = {}
_pool_tasks: set[Callable[[], Any]] = set()  # Weak references to the tasks of every `ThreadPoolExecutor`.
# datetime's own methods, kept because the interpreter's caches may point to them.
_replaced: list[object] = []


def skip_sleeps() -> None:
    """Replace `time.sleep`, and reset the clocks to the real time."""
    move_clocks()
    _skipped.seconds = 0.0
    vars(time)["sleep"] = staticmethod(_sleep)
    after_import("concurrent.futures.thread", _note_pool_tasks)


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
    me, alarm = _thread.get_ident(), now() + seconds
    _alarms[me] = alarm, is_over
    try:
        while (left := alarm - now()) > 0 and not is_over():
            if _nothing_happens_before(alarm):
                skip(max(alarm - now(), 0))
                return
            _REAL["sleep"](min(left, _POLL_SECONDS))
    finally:
        del _alarms[me]


def _nothing_happens_before(alarm: float) -> bool:
    """Whether every thread sleeps until `alarm` or later, or waits for one that does.

    A thread that was woken may wait for a core for any length of time, and its frame looks the same
    meanwhile. So this asks what it waits for. When in doubt it is false, and sleeps are real.
    """
    alarms = _alarms.copy()

    def others() -> set[FrameType]:
        return {frame for thread, frame in sys._current_frames().items() if thread not in alarms}

    # Threads can run during this look. A pool's come first, since one may finish a task and wake another.
    frames = sorted(others(), key=lambda frame: frame.f_code.co_name != "_worker")
    if not all(map(_waits_for_a_thread, frames)) or others() != set(frames):
        return False
    return all(when >= alarm and not is_over() for when, is_over in alarms.values())


def _waits_for_a_thread(frame: FrameType) -> bool:
    """Whether only another thread can wake the one whose innermost frame this is, and none has."""
    module, function = frame.f_globals, frame.f_code.co_name
    if module.get("__name__") == "concurrent.futures.thread":
        return function == "_worker" and _pool_worker_is_idle(module, frame.f_locals)
    # A thread in `_limbo` was started and has not run yet, so it has no frame.
    if module.get("__name__") != "threading" or module["_limbo"]:
        return False
    names = frame.f_locals
    if names.get("timeout") not in (None, -1) or not names.get("block", True):
        return False
    if function == "wait":
        return "waiter" in names and names["waiter"] in names["self"]._waiters
    joins = function in ("join", "_wait_for_tstate_lock")
    return joins and module["_active"].get(names["self"].ident) is names["self"]


def _pool_worker_is_idle(module: dict[str, Any], names: dict[str, Any]) -> bool:
    """Whether a `ThreadPoolExecutor`'s thread, whose variables are `names`, has no task and is not ending."""
    pool = names["executor_reference"]()
    if pool is None or pool._shutdown or module["_shutdown"] or not names["work_queue"].empty():
        return False
    # A task that has left its queue and is not running yet is in no variable, so all tasks are counted.
    queued = sum(queue.qsize() for queue in set(module["_threads_queues"].data.values()))
    tasks = filter(None, (reference() for reference in _pool_tasks.copy()))
    return sum(task.future._state == "PENDING" for task in tasks) <= queued


def _note_pool_tasks(module: ModuleType) -> None:
    usual = module._WorkItem.__init__

    def begin(task: Any, *arguments: object) -> None:
        usual(task, *arguments)
        _pool_tasks.add(_weakref.ref(task, _pool_tasks.discard))

    if usual.__module__ != __name__:  # Or an earlier case has done this.
        module._WorkItem.__init__ = begin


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
