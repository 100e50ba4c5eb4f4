"""BoundedExecutor: slots, the queue, and stopping."""

import os
import threading

import pytest

from sandtutor import BusyError
from sandtutor.execution import stopping
from sandtutor.execution.executor import BoundedExecutor
from sandtutor.processes import usable_cores


def until_stopped(started):
    started.release()
    while True:
        stopping.check()
        threading.Event().wait(0.01)


def test_a_full_queue_refuses_and_closing_stops_all_work():
    executor, started = BoundedExecutor("things", slots=2, max_queue=1), threading.Semaphore(0)
    futures = [executor.submit(lambda: until_stopped(started)) for _ in range(3)]
    assert started.acquire(timeout=30)
    assert started.acquire(timeout=30)
    with pytest.raises(BusyError, match="Too many things"):
        executor.submit(print)
    executor.close()
    assert [type(future.exception()) for future in futures] == [stopping.StoppedError] * 3
    assert not started.acquire(blocking=False)  # The third never had a slot.
    with pytest.raises(stopping.StoppedError):
        executor.submit(print)


def test_a_caller_waits_for_a_slot_and_can_be_stopped_meanwhile():
    executor, started = BoundedExecutor("things", slots=1), threading.Semaphore(0)
    executor.submit(lambda: until_stopped(started))
    assert started.acquire(timeout=30)
    stop = threading.Event()
    threading.Timer(0.2, stop.set).start()
    with pytest.raises(stopping.StoppedError):
        stopping.until(stop, lambda: executor.call(lambda: "ran"))
    executor.close()
    assert executor.call(lambda: "ran") == "ran"


def test_work_takes_only_one_slot_however_many_executors_it_passes():
    outer, full = BoundedExecutor("things", slots=1), BoundedExecutor("others", slots=1)
    started = threading.Semaphore(0)
    full.submit(lambda: until_stopped(started))
    assert started.acquire(timeout=30)
    assert outer.submit(lambda: outer.call(lambda: full.call(lambda: 7))).result(timeout=30) == 7
    full.close()
    outer.close()


def test_cores_are_counted_by_affinity(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5, 9}, raising=False)
    assert usable_cores() == 3
