"""Checks Exercism's Python exercises beside plain pytest. Exits with 1 if a target is missed.

Takes a clone of github.com/exercism/python. Plain pytest runs its solutions and starters with no sandbox,
so give it nothing that you do not trust.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from measure import Table

from sandtutor import Exercise, Policy, Runner, UsageError

Files = dict[str, bytes]


def files_of(folder: Path) -> tuple[Files, Files]:
    """Return an exercise's reference solution and its starter."""
    listed = json.loads((folder / ".meta/config.json").read_bytes())["files"]
    answers = listed.get("example") or listed["exemplar"]
    pairs = list(zip(listed["solution"], answers, strict=True))
    return (
        {name: (folder / answer).read_bytes() for name, answer in pairs},
        {name: (folder / name).read_bytes() for name, _ in pairs},
    )


def pytest_in(folder: Path, *options: str) -> int:
    # Without the plug-ins that happen to be installed here, which would flatter us.
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", *options]
    return subprocess.call(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)


def plain_counts(folder: Path, files: Files) -> tuple[int, int]:
    """Return how many tests pass and how many fail under plain pytest."""
    for name, content in files.items():
        (folder / name).write_bytes(content)
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    pytest_in(folder, "--junitxml=report.xml")
    tests = [
        {child.tag for child in test} for test in ElementTree.parse(folder / "report.xml").iter("testcase")
    ]
    failed = sum(bool(tags & {"failure", "error"}) for tags in tests)
    return sum("skipped" not in tags for tags in tests) - failed, failed


def seconds(run: Callable[[], object]) -> float:
    time.sleep(0.02)  # Time for the next cells to be forked and locked.
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def compare(runner: Runner, folder: Path, copy: Path) -> tuple[str | None, bool, float, float]:
    """Return how the solution's result differs, whether the starter wrongly passes, and both times."""
    exercise, (solution, starter) = Exercise.load(folder), files_of(folder)
    shutil.copytree(folder, copy)
    starter_fails = plain_counts(copy, starter)[1]
    try:
        wrongly = bool(starter_fails) and runner.check(exercise, starter).status == "passed"
        plain, result = plain_counts(copy, solution), runner.check(exercise, solution)
    except UsageError as error:
        return str(error), False, 1, 1
    tests, difference = result.test_results, None
    if result.status != "passed" or tests.unjudged or (tests.passed, tests.failed) != plain:
        why = tests.failures[0].message if tests.failures else ", ".join(tests.unjudged or ())
        counts = f"{tests.passed} passed, {tests.failed} failed and {len(tests.unjudged or ())} unjudged"
        difference = f"{result.status}, {counts} against {plain}: {why}"
    return (
        difference,
        wrongly,
        seconds(lambda: runner.check(exercise, solution)),
        seconds(lambda: pytest_in(copy)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("names", nargs="*", help="only these exercises")
    parser.add_argument("--cpu-seconds", type=float, default=20, help="one solution needs about 10")
    parser.add_argument("--backend", default="native", help="the target for speed is for native")
    options = parser.parse_args()
    folders = [config.parents[1] for config in sorted(options.clone.glob("exercises/*/*/.meta/config.json"))]
    folders = [folder for folder in folders if not options.names or folder.name in options.names]
    policy, is_native = Policy(cpu_seconds=options.cpu_seconds), options.backend == "native"
    with Runner(policy, options.backend) as runner, tempfile.TemporaryDirectory() as scratch:
        table = Table(runner.run("").isolation.layers)
        found = {folder.name: compare(runner, folder, Path(scratch, folder.name)) for folder in folders}
    differences, starters, ours, plain = zip(*found.values(), strict=True)
    alike = differences.count(None)
    name = "solutions with plain pytest's counts"
    table.row(name, f"{alike} of {len(found)}", "all but one", met=alike >= len(found) - 1)
    table.row("failing starters that pass here", str(sum(starters)), "none", met=not any(starters))
    ratio = statistics.median(one / other for one, other in zip(ours, plain, strict=True))
    times = f"{statistics.median(ours) * 1000:.0f} ms against {statistics.median(plain) * 1000:.0f} ms"
    target = "at most 0.4 x" if is_native else ""
    table.row(
        "warm check against python -m pytest",
        f"{times}, {ratio:.2f} x",
        target,
        met=not target or ratio <= 0.4,
    )
    for name, (difference, wrongly, taken, usual) in found.items():
        if difference or wrongly or (is_native and taken > 2 * usual):
            remark = "its starter passes" if wrongly else difference or "slow"
            print(f"\n{name} ({taken / usual:.1f} x): {remark}")
    table.finish()


if __name__ == "__main__":
    main()
