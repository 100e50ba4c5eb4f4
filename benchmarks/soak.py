"""Runs 10,000 mixed programs on one Runner. Exits with 1 if anything leaks, or if memory grows."""

import argparse
import collections
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import Table, family, pss_mb

from sandtutor import Policy, Runner

# A program, the status that it must get, and how often it comes.
PROGRAMS = [
    ("print(6 * 7)", "passed", 300),
    ("print(input())", "passed", 100),
    ("import os; os.mkdir('d'); open('d/a', 'w').write('x' * 9999)", "passed", 100),
    ("import _thread, time; _thread.start_new_thread(time.sleep, (9,))", "passed", 50),
    ("[][0]", "error", 100),
    ("def (", "error", 100),
    ("input(); input()", "error", 40),
    ("import os; os.abort()", "error", 40),
    ("import os; os._exit(3)", "error", 40),
    ("import subprocess", "blocked", 60),
    ("getattr(__import__('os'), 'fo' + 'rk')()", "error", 30),
    ("bytes(1 << 30)", "error", 20),
    ("while True: print('x' * 999)", "error", 10),
    ("open('a', 'wb').write(bytes(2 << 20))", "error", 6),
    ("while True: pass", "timeout", 2),
    ("for _ in iter(int, 1): pass", "timeout", 2),
    ("import time; time.sleep(9)", "timeout", 2),
]
POLICY = Policy(cpu_seconds=0.3, wall_seconds=1, output_kb=64, disk_mb=1)


def run_all(runner: Runner, pool: ThreadPoolExecutor, rows: list[tuple[str, str, int]]) -> int:
    """Run the programs, and return how many got the wrong status."""
    return sum(pool.map(lambda row: runner.run(row[0], stdin="a\n").status != row[1], rows))


def count_resources(temporary: str) -> collections.Counter[str]:
    """Count the processes, open files, folders and mounts that could leak."""
    time.sleep(1)  # The last cells are destroyed in the background.
    pids = family()
    return collections.Counter(
        {
            "processes": len(pids),
            "open files": sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in pids),
            "folders": sum(1 for _ in Path(temporary).rglob("*")),
            "mounts": sum(len(Path(f"/proc/{pid}/mounts").read_bytes().splitlines()) for pid in pids),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as temporary:
        os.chmod(temporary, 0o755)
        tempfile.tempdir = temporary
        with Runner(POLICY) as runner, ThreadPoolExecutor(4) as pool:
            table = Table(runner.run("").isolation.layers)
            before = count_resources(temporary)
            # Each thread's allocator keeps room for the largest Result that it has seen, so show it them all.
            wrong = run_all(runner, pool, [row for row in PROGRAMS for _ in range(16)])
            draw, memory = random.Random(0), []
            for _ in range(10):
                wrong += run_all(
                    runner, pool, draw.choices(PROGRAMS, [row[2] for row in PROGRAMS], k=runs // 10)
                )
                after = count_resources(temporary)
                memory.append(pss_mb(family()))
    table.row("wrong statuses", f"{wrong} of {runs:,}", "none", met=not wrong)
    for name, count in before.items():
        table.row(name, f"{count} before, {after[name]} after", "the same", met=count == after[name])
    figure = f"{memory[0]:.1f} MB to {memory[-1]:.1f} MB, {memory[-1] / memory[0]:.2f} x"
    table.row("summed PSS, first tenth to last", figure, "at most 1.1 x", met=memory[-1] <= 1.1 * memory[0])
    table.finish()


if __name__ == "__main__":
    main()
