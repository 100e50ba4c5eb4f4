"""Times a cold `sandtutor check` of endless loops, and what looking for them costs loops that work.

Each command takes turns with a bare start. The wasm back end is built first if need be. Exits with 1 if a
target is missed.
"""

import compileall
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import Table, bare_python
from speed import COMMAND, TIMED, medians, output

import sandtutor
from sandtutor import Policy, Runner

TARGETS = {"native": 60, "wasm": 200}
STUCK = {
    "nothing changes": "while year % 4 != 1:\n        year - 1",
    "only a count changes": "count = 0\n    while year > 0:\n        count += 1",
    "the wrong direction": "while year > 0:\n        year += 4",
}
UNPROVED = "for _ in iter(int, 1):\n        pass"
WORKING = {
    "counting": "n = total = 0\nwhile n < 1_500_000:\n    total += n * n % 7\n    n += 1",
    "long turns": """\
def is_prime(n):
    for divisor in range(2, int(n ** 0.5) + 1):
        if n % divisor == 0: return False
    return True
n = found = 2
while found < 12_000:
    found, n = found + is_prime(n), n + 1""",
    "a large list": """\
def sort(items):
    is_sorted = False
    while not is_sorted:
        is_sorted, at = True, 1
        while at < len(items):
            if items[at - 1] > items[at]:
                items[at - 1], items[at], is_sorted = items[at], items[at - 1], False
            at += 1
sort([n * 7919 % 1500 for n in range(1500)])""",
}


def check_command(folder: Path, loop: str, *options: str) -> list[object]:
    (folder / "leap.py").write_text(f"def is_leap(year):\n    {loop}\n    return year == 0\n")
    return [COMMAND, "check", "leap-year", folder, *options]


def stuck_checks(table: Table, bare: list[object], folder: Path, backend: str) -> None:
    output(COMMAND, "run", "--backend", backend, folder / "main.py")
    for name, loop in STUCK.items():
        command = check_command(folder, loop, "--json", "--backend", backend)

        def check(command: list[object] = command) -> str:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
            answer = json.loads(done.stdout)
            assert answer["status"] == "timeout", answer
            assert "can never end" in answer["feedback"]["headline"], answer
            return "42\n"

        times = medians({"bare": lambda: output(*bare, "print(6*7)"), "check": check}, 9)
        ratio, limit = times["check"] / times["bare"], TARGETS[backend]
        figure = f"{times['check']:.0f} ms, {ratio:.1f} bare starts"
        table.row(f"{backend}: {name}", figure, f"at most {limit}", met=ratio <= limit)


def unproved_check(table: Table, folder: Path) -> None:
    """Time the first feedback and the end of a check in which every test runs to its limit."""
    began = time.perf_counter()
    command = check_command(folder, UNPROVED)
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        first = next(time.perf_counter() for line in process.stdout if "was stopped" in line)
        process.communicate()
    first, last = ((end - began) / Policy().cpu_seconds for end in (first, time.perf_counter()))
    table.row("eight tests that run to the limit", f"feedback after {first:.1f} limits, end after {last:.1f}")


def working_loops(table: Table, runner: Runner, bare: list[object]) -> None:
    for name, code in WORKING.items():
        timed = TIMED.format(code)
        ratio = statistics.median(
            float(runner.run(timed).stdout) / float(output(*bare, timed)) for _ in range(31)
        )
        table.row(
            f"a `while` that works: {name}",
            f"{ratio:.3f} x plain Python",
            "at most 1.05 x",
            met=ratio <= 1.05,
        )


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    compileall.compile_dir(Path(sandtutor.__file__).parent, quiet=1)  # As an installer would.
    with tempfile.TemporaryDirectory() as scratch, bare_python() as bare:
        folder = Path(scratch)
        os.environ.setdefault("SANDTUTOR_HOME", str(folder / ".home"))  # A check records the attempt.
        (folder / "main.py").write_text("pass")
        with Runner(Policy()) as runner:
            table = Table(runner.run("pass").isolation.layers)
            working_loops(table, runner, bare)
        for backend in TARGETS:
            stuck_checks(table, bare, folder, backend)
        unproved_check(table, folder)
    table.finish()


if __name__ == "__main__":
    main()
