"""Our own surroundings change no score: shared cells, skipped sleeps, missing packages and pauses."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from sandtutor import Policy, clock
from tests.support.exercises import counts, with_cases, with_tests
from tests.support.paths import ROOT

# Each prints 0 in a new process, and leaves something behind.
LEAVES = {
    "logging": "import logging\nprint(len(logging.root.handlers))\nlogging.basicConfig(filename='app.log')",
    "fileinput": "import fileinput\nprint(next(fileinput.input()).strip())",
    "decimal": "import decimal\nprint(decimal.getcontext().prec - 28)\ndecimal.getcontext().prec = 2",
    "a figure": "import matplotlib.pyplot as plt\nprint(len(plt.get_fignums()))\nplt.figure()",
    "numpy's options": "import numpy\nprint(numpy.get_printoptions()['precision'] - 8)\nnumpy.set_printoptions(2)",
    "a constant": "import math\nprint(int(math.pi == 3))\nmath.pi = 3",
    "a new name": "import math as m\nprint(getattr(m, 'runs', 0))\nm.runs = 1",
    "a class": "from collections import Counter\nprint(getattr(Counter, 'runs', 0))\nCounter.runs = 1",
    "the environment": "import re, \\\n os\nprint(os.environ.get('RUNS', 0))\nos.environ['RUNS'] = '1'",
    "the path": "path = __import__('sys').path\nprint(path.count('x'))\npath.append('x')",
    "after a hash": "mark = '#'; import decimal\nprint(decimal.getcontext().prec - 28)\ndecimal.getcontext().prec = 2",
    "a built-in": "print(getattr(__builtins__, 'runs', 0))\n__builtins__.runs = 1",
    "a module that was not loaded": "import calendar\nprint(calendar.firstweekday())\ncalendar.setfirstweekday(6)",
}  # fmt: skip


@pytest.mark.parametrize("what", LEAVES)
def test_each_case_starts_as_a_new_process_would(lenient, what):
    exercise = with_cases(*({"stdin": "0\n" + "1\n" * n, "stdout": "0"} for n in (1, 2, 3)))
    assert counts(lenient.check(exercise, LEAVES[what])) == ("passed", 3, 0)


def test_a_log_file_is_written_in_every_case(runner):
    code = "import logging\nlogging.basicConfig(filename='app.log', format='%(message)s')\nlogging.error(input())"
    cases = ({"stdin": n, "outputs": {"app.log": n}} for n in "123")
    assert counts(runner.check(with_cases(*cases), code)) == ("passed", 3, 0)


def test_a_setup_that_changes_a_library_reaches_no_later_case(runner):
    first = {"setup": "import math; math.tau = 1", "call": "f()", "returns": "1"}
    exercise = with_cases(first, {"call": "f()", "returns": "6"})
    assert counts(runner.check(exercise, "import math\nf = lambda: int(math.tau)")) == ("passed", 2, 0)


@pytest.mark.parametrize(
    ("module", "cells"), [("math, random, collections, time, datetime", 1), ("logging", 3)]
)
def test_cases_share_a_cell_while_nothing_is_left_behind(runner, monkeypatch, module, cells):
    started, usual = [], runner.backend.start_cell
    monkeypatch.setattr(runner.backend, "start_cell", lambda spec: started.append(spec) or usual(spec))
    exercise = with_cases(*({"stdin": n, "stdout": n} for n in "123"))
    assert (runner.check(exercise, f"import {module}\nprint(input())").status, len(started)) == (
        "passed",
        cells,
    )


def test_the_program_fixture_starts_each_run_afresh(runner):
    tests = "def test_it(program): assert [program().read() for _ in 'ab'] == ['28 0\\n'] * 2"
    code = "import decimal, logging\nprint(decimal.getcontext().prec, len(logging.root.handlers))\n"
    assert (
        runner.check(with_tests(tests), code + "decimal.getcontext().prec = 2\nlogging.basicConfig()").status
        == "passed"
    )


def test_a_skipped_sleep_moves_every_clock(runner):
    code = """\
import calendar, time
from datetime import UTC, date, datetime
from time import *
CLOCKS = [
    time, monotonic, perf_counter, lambda: clock_gettime(CLOCK_MONOTONIC),
    *(lambda ns=ns: ns() / 1e9 for ns in (time_ns, monotonic_ns, perf_counter_ns)),
    *(lambda now=now: now().timestamp() for now in (datetime.now, datetime.today, lambda: datetime.now(UTC))),
    lambda: datetime.utcnow().replace(tzinfo=UTC).timestamp(), lambda: date.today().toordinal() * 86400,
    lambda: mktime(localtime()), lambda: calendar.timegm(gmtime()),
    *(lambda text=text: mktime(strptime(text())) for text in (ctime, asctime, lambda: strftime("%c"))),
]
before, cpu = [clock() for clock in CLOCKS], process_time()
sleep(86400 * 50)
print({round((clock() - then) / 86400 / 10) for clock, then in zip(CLOCKS, before)}, process_time() - cpu < 9)
print(type(datetime.now()) is datetime)
"""
    assert runner.check(with_cases({"stdout": "{5} True\nTrue"}), code).status == "passed"


NAP = "import concurrent.futures, threading, time\nbegan = time.time()\ndef nap(n): time.sleep(n); print(n)\n"


@pytest.mark.needs("linux")
@pytest.mark.parametrize(
    "start",
    [
        "for one in [(t := threading.Thread(target=nap, args=[n])).start() or t for n in (300, 100, 200)]: one.join()",
        "with concurrent.futures.ThreadPoolExecutor(4) as pool: [*pool.map(nap, (300, 100, 200))]",
        "for n in (200, 100): threading.Thread(target=nap, args=[n]).start()\nnap(300)",
    ],
)  # fmt: skip
def test_threads_sleep_side_by_side(runner, start):
    code = f"{NAP}{start}\nprint(round(time.time() - began, -2))"
    assert runner.check(with_cases({"stdout": "100\n200\n300\n300.0"}), code).status == "passed"


@pytest.mark.needs("linux")
def test_a_sleep_does_not_jump_past_a_thread_that_waits_for_a_core(lenient):
    # The delay is made of built-in functions alone, so the thread has no frame meanwhile.
    code = f"""{NAP}import functools, operator, select
early, late = (threading.Thread(target=nap, args=[n]) for n in (300, 100))
delay = functools.partial(select.select, [], [], [], 0.05)
late._bootstrap = functools.partial(list, map(operator.call, [delay, late._bootstrap]))
early.start(), late.start(), early.join()
"""
    assert lenient.check(with_cases({"stdout": "100\n300"}), code).status == "passed"


POOL = "pool = concurrent.futures.ThreadPoolExecutor(8)\n"


@pytest.mark.needs("linux")
@pytest.mark.parametrize(
    "end",
    [
        f"{POOL}pool.submit(nap, 100)",
        "threading.Thread(target=lambda: time.sleep(1) or threading.Thread(target=nap, args=[100]).start()).start()",
    ],
)  # fmt: skip
def test_a_program_ends_when_its_threads_have_no_more_work(runner, end):
    assert runner.check(with_cases({"stdout": "100"}), NAP + end).status == "passed"
    tests = "def test_it(program): assert [program().read() for _ in 'ab'] == ['100\\n'] * 2"
    assert runner.check(with_tests(tests), NAP + end).status == "passed"


@pytest.mark.needs("linux")
def test_sleeps_beside_an_idle_pool_do_not_cost_more_with_much_data(runner):
    code = f"{NAP}{POOL}rows = [[n] for n in range(200_000)]\n[*pool.map(time.sleep, [1] * 8)]\n"
    code += "for _ in range(500): time.sleep(9)\nnap(1)"
    assert runner.check(with_cases({"stdout": "1"}), code).status == "passed"


@pytest.mark.needs("linux")
def test_a_sleep_is_real_while_a_pool_s_task_is_between_its_queue_and_its_thread(lenient):
    code = f"""{NAP}{POOL}import os
pool.submit(int).result()
busy, begun, go = concurrent.futures.ThreadPoolExecutor(1), threading.Event(), threading.Event()
busy.submit(lambda: begun.set() or go.wait()), begun.wait(), busy.submit(int)
task, before = busy._work_queue.get(), os.times().elapsed
time.sleep(0.3)
print(os.times().elapsed - before > 0.2), go.set()
"""
    assert lenient.check(with_cases({"stdout": "True"}), code).status == "passed"


def test_a_sleep_does_not_jump_past_a_timer(runner):
    code = f"{NAP}threading.Timer(0.1, print, ['timer']).start()\nnap(100)"
    assert runner.check(with_cases({"stdout": "timer\n100"}), code).status == "passed"


def test_sleeps_take_no_time_in_test_files_or_in_asyncio(runner):
    tests = """
        import time, answer
        from unittest import mock
        def test_both_clocks():
            began = time.time()
            assert answer.Watch().nap() == round(time.time() - began, -2) == 500
        def test_event_loop(): assert answer.wait() == 500
        def test_patch(program):
            with mock.patch("time.sleep") as sleep: program().read()
            sleep.assert_called_once_with(3)
    """
    code = """\
import asyncio, time
class Watch:
    clock = time.perf_counter
    def nap(self): began = self.clock(); time.sleep(500); return round(self.clock() - began, -2)
def wait(): began = time.time(); asyncio.run(asyncio.sleep(500)); return round(time.time() - began, -2)
if __name__ == "__main__": time.sleep(3)
"""
    assert counts(runner.check(with_tests(tests), code)) == ("passed", 3, 0)


TWO = {"call": "f()", "returns": "2"}
IN_A_FILE = "import answer\ndef test_it(): assert answer.f() == 2"


@pytest.mark.parametrize(
    "exercise", [with_cases(TWO), with_cases(TWO | {"hidden": True}), with_tests(IN_A_FILE)]
)
@pytest.mark.parametrize(
    "code",
    ["import inflect\nf = lambda: 2", "def f():\n    from cowsay.main import cow", "import winsound", "import tkinter"],
)  # fmt: skip
def test_a_module_that_we_lack_gives_no_score(lenient, exercise, code):
    result = lenient.check(exercise, code)
    assert (result.test_results.failed, len(result.test_results.unjudged)) == (0, 1)


@pytest.mark.parametrize("line", ["import maths", "import Random", "import os.paht", "from math import squirt"])  # fmt: skip
def test_a_slip_in_an_import_is_the_learners(lenient, line):
    assert lenient.check(with_cases(TWO), line).test_results.failed == 1


@pytest.mark.parametrize(
    ("exercise", "code"),
    [
        (with_tests("try: from answer import f\nexcept ImportError: f = int\ndef test_it(): assert f() == 2"), "import inflect"),
        (with_tests(hidden="import pytest\nanswer = pytest.importorskip('answer')\ndef test_it(): pass"), "import inflect"),
        (with_cases(TWO, keep_going=True), "import inflect\nf = lambda: inflect.two"),
        (with_cases(TWO), "try: import inflect\nexcept ImportError: exit('Install it')"),
        (with_cases(TWO), "import pandas\nf = lambda: pandas.DataFrame().to_markdown()"),
    ],
)  # fmt: skip
def test_a_missing_module_gives_no_score_when_its_error_is_caught(lenient, exercise, code):
    result = lenient.check(exercise, code)
    assert (result.test_results.failed, len(result.test_results.unjudged)) == (0, 1)


def test_the_learner_is_told_which_module_it_was(tutor):
    review = tutor.review("import inflect", exercise=with_cases(TWO))
    assert (review.result.status, review.result.error.type) == ("error", "ModuleNotFoundError")
    assert "inflect" in review.feedback.headline + review.feedback.explanation


def test_a_hidden_input_cannot_be_told_as_a_modules_name(runner):
    exercise = with_cases({"call": "f('x7301')", "returns": "2", "hidden": True})
    result = runner.with_policy(Policy(checks="warn")).check(exercise, "f = __import__")
    assert "7301" not in json.dumps(result.to_dict())


def test_the_clock_leaves_out_a_gap_between_readings():
    running = clock.RunningClock(iter([0, 0.25, 100.25, 100.5, 100.5]).__next__)
    assert ([running.now() for _ in range(3)], running.paused_seconds()) == ([0.25, 0.75, 1], 99.5)


def test_a_check_that_times_out_across_a_pause_is_repeated_once(runner, monkeypatch):
    started, usual = [], runner.backend.start_cell
    monkeypatch.setattr(runner.backend, "start_cell", lambda spec: started.append(spec) or usual(spec))
    exercise = with_cases({"stdout": "1"}, limits={"cpu_seconds": 0.1})
    for pause, cells in ((0, 1), (60, 2)):
        started.clear()
        monkeypatch.setattr(clock, "paused_seconds", lambda pause=pause: pause * len(started))
        assert (runner.check(exercise, "while True: pass").status, len(started)) == ("timeout", cells)


@pytest.mark.slow
@pytest.mark.needs("linux")
@pytest.mark.parametrize("how", ["check", "run"])
def test_a_suspended_host_causes_no_timeout(how):
    """The program says when it is under way. It cannot end before the host reads on."""
    host = f"""
import os, signal
from tests.support.exercises import with_tests
from sandtutor import Policy, Runner
from sandtutor.execution.output import Output
def add(self, stream, data, usual=Output.add):
    if b"now" in data and not os.environ.get("WAS"):
        os.environ["WAS"] = "1"
        os.kill(os.getpid(), signal.SIGSTOP)
    usual(self, stream, data)
Output.add = add
code = "print('now')\\nfor _ in range(9): print('x' * 50000)\\nf = lambda: 2"
with Runner(Policy(wall_seconds=2, output_kb=999)) as runner:
    tests = with_tests("def test_it():\\n    import answer\\n    for _ in range(99): answer.f()")
    print((runner.check(tests, code) if {how == "check"} else runner.run(code)).status)
"""
    with subprocess.Popen([sys.executable, "-c", host], cwd=ROOT, stdout=subprocess.PIPE) as child:
        assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])
        time.sleep(2.5)
        child.send_signal(signal.SIGCONT)
        assert child.stdout.read() == b"passed\n"
