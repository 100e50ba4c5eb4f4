"""Checks real learners' programs beside plain Python. Exits with 1 if any is blocked or any verdict differs.

Takes the Refactory data set's zip. Plain Python runs the programs with no sandbox, so give it nothing that
you do not trust.
"""

import argparse
import collections
import functools
import os
import resource
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import refactory
from measure import Table

from sandtutor import Policy, Runner


def passes_in_plain_python(source: str, call: str, value: str) -> bool:
    """Run one test in a forked process with no sandbox, under the same time and memory limits as a cell."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        signal.setitimer(signal.ITIMER_PROF, Policy().cpu_seconds)
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (Policy().memory_mb << 20),) * 2)
        names = {"__name__": "main"}
        exec(source, names)
        os._exit(0 if eval(call, names) == eval(value) else 1)
    finally:
        os._exit(1)


def plain_verdicts(prelude: str, tests: list[tuple[str, str]], program: str) -> list[bool]:
    return [passes_in_plain_python(f"{prelude}\n{program}", *test) for test in tests]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    assignments = refactory.read(parser.parse_args().zip)
    plain, results = {}, {}
    with ProcessPoolExecutor() as processes:
        for prelude, tests, _, programs in assignments:
            verdicts = processes.map(functools.partial(plain_verdicts, prelude, tests), programs.values())
            plain |= dict(zip(programs, verdicts, strict=True))
    with Runner() as runner, ThreadPoolExecutor(2) as threads:
        table = Table(runner.run("").isolation.layers)
        for assignment in assignments:
            checked = threads.map(
                functools.partial(runner.check, assignment.exercise()), assignment.programs.values()
            )
            results |= dict(zip(assignment.programs, checked, strict=True))

    blocked = [name for name, result in results.items() if result.status == "blocked"]
    other_verdict = [
        name for name, result in results.items() if (result.status == "passed") != all(plain[name])
    ]
    other_count = [name for name, result in results.items() if result.test_results.passed != sum(plain[name])]
    for title, names in (
        ("blocked", blocked),
        ("another verdict", other_verdict),
        ("another count of passes", other_count),
    ):
        table.row(title, f"{len(names)} of {len(results):,}", "none", met=bool(results) and not names)
    seen = collections.Counter(f"status {result.status}" for result in results.values())
    seen.update(
        f"event {kind}" for result in results.values() for kind in {one.type for one in result.safety_events}
    )
    for title, count in seen.most_common():
        table.row(title, f"{count:,}")
    for name in dict.fromkeys([*blocked, *other_verdict, *other_count]):
        tests = results[name].test_results
        print(f"\n{name}: {tests.passed} here, {sum(plain[name])} in plain Python. {tests.failures[:1]}")
    table.finish()


if __name__ == "__main__":
    main()
