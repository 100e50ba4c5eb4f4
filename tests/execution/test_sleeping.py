"""A program may sleep past the wall limit while a person watches it, and only then."""

import asyncio
import json
import sys

import pytest
from msgspec.structs import replace

from sandtutor import AsyncRunner, Policy
from sandtutor.execution import reports, supervisor
from sandtutor.execution.job import Job
from sandtutor.tutor import pipeline
from sandtutor.tutor.request import ReviewRequest
from tests.support.watching import Watcher

POLICY = Policy(wall_seconds=0.4, checks="warn")
CLAIM = 'import os\nfor fd in range(3, 9):\n    try: os.write(fd, b\'\\n{"kind":"Sleeping","milliseconds":99999999}\\n\')\n    except OSError: pass\n'
WAITS = {
    "sleep": "from time import sleep\nsleep({})",
    "asyncio": "import asyncio\nasyncio.run(asyncio.sleep({}))",
    "event": "import threading\nthreading.Event().wait(timeout={})",
    "queue": "import contextlib, queue\nwith contextlib.suppress(queue.Empty): queue.Queue().get(timeout={})",
    "timer": "import threading\ntimer = threading.Timer({}, int); timer.start(); timer.join()",
}


def review(runner, code, *, is_watched=True, policy=POLICY):
    job = replace(Job.of(code), is_watched=is_watched)
    return pipeline.review(runner, ReviewRequest(policy, job, always_trace=True), None, Watcher()).review


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setattr(supervisor, "MAX_WAIT_SECONDS", 0.3)


@pytest.mark.slow
def test_each_kind_of_sleep_is_free(runner):
    imports = "import asyncio, contextlib, queue, threading\n"
    code = imports + "\n".join(wait.format(0.8) for wait in WAITS.values())
    assert review(runner, code).result.status == "passed"


@pytest.mark.parametrize("kind", WAITS)
def test_a_trace_skips_each_kind_of_sleep(runner, kind):
    code = WAITS[kind].format(500) + "\nimport time\nassert time.monotonic() - began >= 500"
    job = replace(Job.of("import time; began = time.monotonic()\n" + code), trace="all")
    assert runner.execute(job).result.status == "passed"


def test_a_trace_does_not_skip_past_an_event_that_is_set(runner):
    code = (
        "import threading, time\nbegan, event = time.monotonic(), threading.Event()\n"
        "threading.Timer(100, event.set).start()\nprint(event.wait(900), (time.monotonic() - began) // 100)"
    )
    assert runner.execute(replace(Job.of(code), trace="all")).result.stdout == "True 1.0\n"


def test_many_short_sleeps_do_not_fill_the_limit_on_reports(runner, monkeypatch):
    monkeypatch.setattr(reports, "_MAX_BYTES", 50_000)
    job = replace(Job.of("import time\nfor _ in range(1000): time.sleep(1e-9)"), is_watched=True)
    assert runner.execute(job, Watcher()).result.status == "passed"


@pytest.mark.parametrize("start", ["", CLAIM], ids=["honest", "claimed"])
def test_unwatched_it_ends_at_the_wall_limit_and_so_does_its_trace(runner, start):
    found = review(runner, start + "import time\ntime.sleep(30)\nprint('late')", is_watched=False)
    assert (
        found.feedback.headline
        == "Your program had not finished after 0.4 s of running time, and was stopped."
    )
    assert not any("late" in step.output for step in found.evidence.trace.steps)


def test_the_librarys_callbacks_keep_the_wall_limit():
    async def run():
        async with AsyncRunner(POLICY) as runner:
            return await runner.run("import time\ntime.sleep(30)", on_output=print, on_input=asyncio.Future)

    assert asyncio.run(run()).status == "timeout"


def test_a_claim_to_sleep_gains_no_cpu_time(runner):
    found = review(runner, CLAIM + "for _ in iter(int, 1): pass", policy=replace(POLICY, cpu_seconds=0.2))
    assert found.evidence.limit == "cpu_limit"


def test_a_claim_to_sleep_gains_only_the_ten_minutes(runner, short_wait):
    found = review(
        runner, CLAIM + "import _thread\nlock = _thread.allocate_lock()\nlock.acquire(), lock.acquire()"
    )
    assert (found.result.status, found.evidence.waited_out) == ("timeout", True)


def test_the_feedback_when_the_ten_minutes_run_out(runner, short_wait):
    found = review(runner, "import time\nfor left in range(9, 0, -1):\n    time.sleep(60)\nprint('late')")
    assert found.feedback.headline == (
        "Your program had not finished after 10 minutes of waiting and 0.4 s of running time, and was stopped."
    )
    assert found.feedback.explanation.startswith("It was in the `for` loop on line 2. Pauses, such as")
    assert [step.line for step in found.evidence.trace.steps] == [1, 2]


def test_a_deadlock_is_no_sleep(runner):
    found = review(runner, "import threading, time\ntime.sleep(0.01)\nthreading.Event().wait()")
    assert (found.result.status, found.feedback.line) == ("timeout", 3)
    assert "Pauses with `time.sleep` were not counted" in found.feedback.explanation


@pytest.mark.parametrize("call", ["sleep('1')", "sleep()", "sleep(-1)", "sleep(seconds=1)", "sleep[1]"])
def test_a_wrong_call_of_sleep_fails_as_it_does_unwatched(runner, call):
    watched, plain = (review(runner, f"import time\ntime.{call}", is_watched=one) for one in (True, False))
    assert (watched.feedback.cause, watched.feedback.hints) == (plain.feedback.cause, plain.feedback.hints)
    assert watched.result.stderr.count("File") == 1


@pytest.mark.slow
@pytest.mark.needs("linux")
def test_at_a_terminal_and_through_a_pipe(cli, tmp_path):
    import pexpect

    (tmp_path / "a.py").write_text(
        "import time\nprint('3', end='')\ntime.sleep(1)\nprint('\\r2', end='')\ntime.sleep(500)"
    )
    words = ["run", str(tmp_path / "a.py"), "--wall-seconds", "0.4"]
    with pexpect.spawn(sys.executable, ["-m", "sandtutor", *words], encoding="utf-8", timeout=60) as child:
        child.expect_exact("3\r2")
        child.sendcontrol("c")
        child.expect_exact("Stopped.")
    assert json.loads(cli(*words, "--json").stdout)["status"] == "timeout"
    assert "0.4 s of running time" in cli(*words).stderr
