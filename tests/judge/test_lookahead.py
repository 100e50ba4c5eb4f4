"""After a slow test, later ones run on idle cores. That must change nothing but the time that it takes."""

import contextlib
import os
import sys
import threading
import time

import pytest
from msgspec.structs import replace

from sandtutor import Policy, Runner
from sandtutor.execution import cores, stopping
from sandtutor.execution.stopping import StoppedError
from tests.support.exercises import with_cases, with_tests
from tests.support.processes import wait_until

CODE = """\
calls = []
def f(n):
    calls.append(n)
    print(n)
    for _ in range(10**12 if n < 0 else 0): pass
    return len(calls)
"""
CASES = with_cases(
    *({"call": f"f({n})", "returns": str(abs(n))} for n in (-1, -2, 1, 2, -3)),
    *({"call": f"f({n})", "returns": "1", "hidden": True} for n in (-4, 1)),
)
# `test_d` passes only in the cells of `test_c`, which is slow enough for other cells to be started on it.
FILES = with_tests("""\
    import time
    from answer import f
    def test_a(): f(-1)
    def test_b(): f(-2)
    def test_c():
        end = time.process_time() + 0.2
        while time.process_time() < end: pass
        assert f(1) == 1
    def test_d(): assert f(1) == 2
""")


class Cells:
    """Counts the learner's cells of a Runner, and decides how many cores seem idle."""

    def __init__(self, runner, monkeypatch):
        self.runner, self.idle, self.most, self.alive = runner, 0, 0, set()
        start = runner.backend.start_cell

        @contextlib.contextmanager
        def counted(spec):
            with start(spec) as cell:
                self.alive |= {cell} if "judge" in spec.packages else set()
                self.most = max(self.most, len(self.alive))
                try:
                    yield cell
                finally:
                    self.alive.discard(cell)

        monkeypatch.setattr(runner.backend, "start_cell", counted)
        monkeypatch.setattr(cores, "within_quota", lambda: 4)
        monkeypatch.setattr(cores, "idle_during", lambda wait: (wait(), self.idle)[1])

    def check(self, exercise, idle, **limits):
        self.idle, self.most = idle, 0
        runner = self.runner.with_policy(replace(self.runner.policy, **limits))
        return replace(runner.check(exercise, CODE), duration_ms=0)


@pytest.fixture(scope="module")
def four_slots():
    with Runner(Policy(cpu_seconds=0.25, wall_seconds=20), slots=4) as runner:
        yield runner


@pytest.fixture
def cells(four_slots, monkeypatch):
    return Cells(four_slots, monkeypatch)


@pytest.mark.parametrize(
    ("exercise", "passes"), [(CASES, ("f(1)",)), (FILES, ("test_c", "test_d"))], ids=["cases", "files"]
)
def test_the_result_is_the_same_with_idle_cores_as_without(cells, exercise, passes):
    alone = cells.check(exercise, idle=0)
    assert (cells.most, alone.status, alone.test_results.passes) == (1, "timeout", passes)
    beside = cells.check(exercise, idle=3)
    assert cells.most > 1
    assert not cells.alive
    assert beside == alone


def test_a_test_that_ran_ahead_is_unjudged_if_the_time_ran_out_before_its_turn(cells):
    exercise = with_cases(*({"call": f"f({n})", "returns": "1"} for n in (-1, -2, 1)))
    result = cells.check(exercise, idle=3, total_seconds=0.4)
    assert "f(1)" in result.test_results.unjudged


def test_no_cell_is_added_before_a_timeout_or_for_grading(cells):
    cells.idle = 3
    slow = with_cases(*[{"call": "f()", "returns": "None", "name": name} for name in "ab"])
    busy = "import time\ndef f():\n    end = time.process_time() + 0.15\n    while time.process_time() < end: pass"
    assert cells.runner.check(slow, busy).status == "passed"
    endless = with_cases(*({"call": f"f({n})", "returns": "1"} for n in (-1, -2, -3)))
    cells.runner.judge(endless, CODE, uses_idle_cores=False)
    assert cells.most == 1


def test_a_stop_ends_the_cells_that_run_ahead(cells):
    cells.idle, stop = 3, stopping.Stop()
    exercise = with_cases(*({"call": f"f({-n})", "returns": "1"} for n in range(1, 30)))
    threading.Thread(target=lambda: (wait_until(lambda: len(cells.alive) > 1), stop.set())).start()
    with pytest.raises(StoppedError):
        stopping.until(stop, lambda: cells.runner.check(exercise, CODE))
    assert not cells.alive


@pytest.mark.skipif(sys.platform != "linux", reason="It pins a thread to one core.")
def test_a_busy_core_is_not_idle():
    def spin():
        end = time.perf_counter() + 0.1
        while time.perf_counter() < end:
            pass

    usable = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(usable)})
    try:
        assert cores.idle_during(spin) < 0.3
    finally:
        os.sched_setaffinity(0, usable)
