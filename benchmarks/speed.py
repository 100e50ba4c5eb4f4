"""Times `print(6*7)` in the sandbox, plain Python and bubblewrap. Exits with 1 if a target is missed.

They take turns, so that a slow spell of the machine affects all of them alike.
"""

import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import Table, bare_python

import sandtutor
from sandtutor import Exercise, Policy, Runner

PROGRAM = "print(6*7)"
PAUSE = 0.02  # Time for the next child to be forked and locked.
TIMES_SEVEN = "def times_seven(n):\n    print(n * 7)\n    return [n] * 7"
ELEVEN_CASES = Exercise.from_dict(
    {
        "files": ["main.py"],
        "case": [{"call": f"times_seven({n})", "returns": str([n] * 7)} for n in range(6, 17)],
    }
)
WRONG_LEAP_YEAR = """\
def is_leap(year):
    if year % 100 == 0:
        return year % 400 == 0
    return year % 4 != 0
"""
COMMAND = Path(sys.executable).with_name("sandtutor")
TARGETS = {
    "warm Runner.run": 0.25,
    "warm check of eleven cases": 1.2,
    "cold sandtutor run": 8,
    "cold sandtutor check, with a proven cause": 25,
}

CPU_BOUND = {
    "arithmetic": "total = 0\nfor n in range(1_500_000): total += n * n % 7",
    "calls": "def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)\nfib(30)",
    "deepcopy": "import copy\ngrid = [[[0]] * 9 for _ in range(9)]\nfor _ in range(999): copy.deepcopy(grid)",
    "objects": "words = {str(n): [n] for n in range(200_000)}\nsorted(words, key=lambda word: word[::-1])",
}
TIMED = "import time\nbegan = time.perf_counter()\n{}\nprint(time.perf_counter() - began)"
IDLE = """\
import time, measure, sandtutor
with sandtutor.Runner() as runner:
    for _ in range(20): runner.run("print(6*7)")
    time.sleep(0.5)
    print(measure.pss_mb(measure.family()))
"""


def output(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout


def proven_check(folder: Path) -> str:
    """Check a wrong answer with the command. Returns the others' answer if it proved the cause."""
    command = [COMMAND, "check", "leap-year", folder, "--json"]
    environment = {**os.environ, "SANDTUTOR_HOME": str(folder / "home")}  # It records the attempt.
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False
    )
    return "42\n" if json.loads(done.stdout)["feedback"]["proven"] else "not proven"


def medians(contenders: dict[str, Callable[[], str]], rounds: int, pause: float = PAUSE) -> dict[str, float]:
    """Run the contenders in turn, and return each one's median time in milliseconds."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            time.sleep(pause)
            began = time.perf_counter()
            answer = run()
            times[name].append(time.perf_counter() - began)
            assert answer == "42\n", (name, answer)
    return {name: statistics.median(taken) * 1000 for name, taken in times.items()}


def per_second(run: Callable[[], str], count: int = 200) -> float:
    """Return how many runs a second two threads complete."""
    with ThreadPoolExecutor(2) as pool:
        began = time.perf_counter()
        assert set(pool.map(lambda _: run(), range(count))) == {"42\n"}
        return count / (time.perf_counter() - began)


def latency(table: Table, runner: Runner, bare: list[object], folder: Path) -> None:
    (folder / "main.py").write_text(PROGRAM)
    (folder / "leap.py").write_text(WRONG_LEAP_YEAR)
    contenders = {
        "bare start": lambda: output(*bare, PROGRAM),
        "warm Runner.run": lambda: runner.run(PROGRAM).stdout,
        "warm check of eleven cases": lambda: runner.check(ELEVEN_CASES, TIMES_SEVEN).stdout,
        "cold sandtutor run": lambda: output(COMMAND, "run", folder / "main.py"),
        "cold sandtutor check, with a proven cause": lambda: proven_check(folder),
    }
    if shutil.which("bwrap"):
        walls = "--ro-bind / / --unshare-all --die-with-parent --new-session --clearenv --tmpfs /mnt".split()  # noqa: SIM905
        contenders["bubblewrap"] = lambda: output("bwrap", *walls, *bare, PROGRAM)
    else:
        table.row("bubblewrap", "not installed", met=False)
    assert runner.check(ELEVEN_CASES, TIMES_SEVEN).test_results.passed == 11
    times = medians(contenders, 60)
    for name, taken in times.items():
        ratio, limit = taken / times["bare start"], TARGETS.get(name)
        target = f"at most {limit} x" if limit else ""
        table.row(name, f"{taken:.1f} ms, {ratio:.2f} x", target, met=not limit or ratio <= limit)


def throughput(table: Table, runner: Runner, bare: list[object]) -> None:
    rounds = [
        (per_second(lambda: output(*bare, PROGRAM)), per_second(lambda: runner.run(PROGRAM).stdout))
        for _ in range(5)
    ]
    plain, ours = map(statistics.median, zip(*rounds, strict=True))
    figure = f"{ours:.0f}/s against {plain:.0f}/s, {ours / plain:.2f} x"
    table.row("back to back, two at a time", figure, "at least 1.5 x", met=ours / plain >= 1.5)


def cpu_bound(table: Table, runner: Runner, bare: list[object]) -> None:
    for name, code in CPU_BOUND.items():
        timed = TIMED.format(code)
        ratio = statistics.median(
            float(runner.run(timed).stdout) / float(output(*bare, timed)) for _ in range(31)
        )
        table.row(f"CPU-bound: {name}", f"{ratio:.3f} x plain Python", "at most 1.05 x", met=ratio <= 1.05)


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    compileall.compile_dir(Path(sandtutor.__file__).parent, quiet=1)  # As an installer would.
    os.chdir(Path(__file__).parent)
    idle = float(output(sys.executable, "-c", IDLE))  # First, so that no other Runner shares its pages.
    with tempfile.TemporaryDirectory() as scratch, bare_python() as bare, Runner(Policy()) as runner:
        table = Table(runner.run(PROGRAM).isolation.layers)
        latency(table, runner, bare, Path(scratch))
        throughput(table, runner, bare)
        cpu_bound(table, runner, bare)
    table.row("idle Runner, with its host process", f"{idle:.1f} MB summed PSS", "under 60 MB", met=idle < 60)
    table.finish()


if __name__ == "__main__":
    main()
