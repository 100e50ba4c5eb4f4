"""AsyncRunner: the same results as Runner, with cancellation, streaming and a bounded queue."""

import asyncio
import os
import threading

import pytest

from sandtutor import AsyncRunner, BusyError, Policy, Runner, SandboxError, UsageError
from sandtutor.execution.job import Job
from sandtutor.execution.supervisor import Supervisor
from sandtutor.processes import usable_cores
from tests.support.exercises import with_cases, with_tests
from tests.support.processes import named, spinning

LONG_LIMITS = Policy(checks="warn", cpu_seconds=100, total_seconds=1000)
WORKERS = 4 * usable_cores()
SLEEPS = "import time\ntime.sleep(100)"


def on_a_loop(policy=None, **settings):
    """Decorate a coroutine so that calling it runs it on a new event loop, with an open AsyncRunner."""

    def decorate(test):
        async def main(*values):
            async with asyncio.timeout(60), AsyncRunner(policy, **settings) as runner:
                await test(runner, *values)

        return lambda *values: asyncio.run(main(*values))

    return decorate


async def running(name):
    """Wait until a cell with this process name runs."""
    while not (found := named(name, os.getpid())):
        await asyncio.sleep(0.01)
    return found


async def gone(name):
    """Wait until no cell with this process name runs."""
    while named(name, os.getpid()):
        await asyncio.sleep(0.01)


def test_it_gives_what_a_runner_gives(runner):
    exercise, code = (
        with_cases({"call": "f()", "returns": "1"}),
        "import sys\nprint(input(), sys.argv)\ndef f(): return 2",
    )

    @on_a_loop()
    async def compare(other):
        pairs = [
            (await other.run(code, "Ada\n", ["-n"]), runner.run(code, "Ada\n", ["-n"])),
            (await other.check(exercise, "def f(): return 2"), runner.check(exercise, "def f(): return 2")),
        ]
        for ours, theirs in pairs:
            assert ours.to_dict() | {"duration_ms": 0} == theirs.to_dict() | {"duration_ms": 0}
        assert [ours.status for ours, _ in pairs] == ["passed", "failed"]

    compare()


def test_nothing_that_waits_is_done_on_the_loops_thread(monkeypatch):
    threads = {}

    def spy_on(owner, name):
        usual = getattr(owner, name)

        def spy(*args, **more):
            threads.setdefault(name, set()).add(threading.current_thread())
            return usual(*args, **more)

        monkeypatch.setattr(owner, name, spy)

    for owner, name in ((Runner, "__init__"), (Job, "of"), (Supervisor, "listen"), (Runner, "close")):
        spy_on(owner, name)

    async def main():
        runner = AsyncRunner()
        assert (await runner.run("print(1)")).stdout == "1\n"
        await runner.close()

    asyncio.run(main())
    assert len(threads) == 4
    assert threading.main_thread() not in set().union(*threads.values())


@pytest.mark.slow
@pytest.mark.needs("linux")
@pytest.mark.parametrize("kind", ["run", "case", "test file"])
def test_cancelling_kills_the_cell(kind):
    exercise = (
        with_cases({"stdout": ""}) if kind == "case" else with_tests("def test_it():\n    import answer\n")
    )

    @on_a_loop(LONG_LIMITS)
    async def cancel(runner):
        code = spinning("cancelled")
        task = asyncio.create_task(runner.run(code) if kind == "run" else runner.check(exercise, code))
        await running("cancelled")
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await gone("cancelled")
        assert (await runner.run("print(1)")).stdout == "1\n"

    cancel()


def test_output_and_input_are_streamed():
    @on_a_loop(Policy(wall_seconds=0.5))
    async def converse(runner):
        seen, lines = [], ["Ada\n", "7\n", None]

        async def on_input():
            # Together these waits exceed the wall limit, but waiting for a person does not count.
            await asyncio.sleep(0.3)
            seen.append(("asked", "|"))
            return lines.pop(0)

        code = "import sys\nprint('Hi', input('Name? '))\nn = input('Age? ')\nprint(n, file=sys.stderr)\nsys.stdin.read()"
        result = await runner.run(code, on_output=lambda *piece: seen.append(piece), on_input=on_input)
        assert "".join(text for _, text in seen) == "Name? |Hi Ada\nAge? |7\n|"
        assert "".join(text for stream, text in seen if stream == "stderr") == result.stderr == "7\n"
        assert result.status == "passed"

    converse()


def test_a_callbacks_exception_ends_the_run():
    @on_a_loop(LONG_LIMITS)
    async def fail(runner):
        async def no_text():
            return 7

        with pytest.raises(ZeroDivisionError):
            await runner.run("while True: print(1)", on_output=lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await runner.run("print(1)\n" + SLEEPS, on_output=lambda *_: 1 / 0)
        with pytest.raises(UsageError, match="text or None"):
            await runner.run("input()", on_input=no_text)
        with pytest.raises(UsageError, match="plain function"):
            await runner.run("print(1)", on_output=no_text)
        with pytest.raises(UsageError, match="async function"):
            await runner.run("input()", on_input=str)
        never = asyncio.get_running_loop().create_future()
        never.cancel()
        with pytest.raises(asyncio.CancelledError):
            await runner.run("input()", on_input=lambda: never)

    fail()


def test_the_queue_is_bounded_and_a_cancelled_place_is_free_again():
    @on_a_loop(LONG_LIMITS, max_queue=2)
    async def fill(runner):
        tasks = [asyncio.create_task(runner.run(SLEEPS)) for _ in range(WORKERS + 2)]
        await asyncio.sleep(0)
        with pytest.raises(BusyError) as refusal:
            await runner.run("print(1)")
        assert refusal.value.retry_after >= 1
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        assert len(await asyncio.gather(*(runner.run("") for _ in tasks))) == len(tasks)

    fill()


def test_programs_that_wait_for_people_hold_up_no_others():
    @on_a_loop(LONG_LIMITS)
    async def wait(runner):
        waiting = asyncio.Semaphore(0)

        async def never():
            waiting.release()
            await asyncio.Event().wait()

        tasks = [asyncio.create_task(runner.run("input()", on_input=never)) for _ in range(WORKERS)]
        for _ in tasks:
            await waiting.acquire()
        with pytest.raises(BusyError):
            await runner.run("input()", on_input=never)
        assert (await runner.run("print(1)")).stdout == "1\n"
        await runner.close()
        assert {type(one) for one in await asyncio.gather(*tasks, return_exceptions=True)} <= {
            SandboxError,
            *SandboxError.__subclasses__(),
        }
        with pytest.raises(SandboxError, match="closed"):
            await runner.run("")

    wait()


def test_bad_use_is_refused():
    async def enter(backend):
        async with AsyncRunner(backend=backend):
            pass

    for make in (
        lambda: AsyncRunner("fast"),
        lambda: AsyncRunner(max_queue=-1),
        lambda: asyncio.run(enter("none")),
    ):
        with pytest.raises(UsageError):
            make()
