"""Times `sandtutor grade --hints 0` beside one plain Python process for each submission, on the same cores.

Takes the Refactory data set's zip, and uses its correct programs. Plain Python runs them with no sandbox, so
give it nothing that you do not trust. Exits with 1 if a target is missed.
"""

import argparse
import contextlib
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import refactory
from measure import Table, bare_python, family, pss_mb

import sandtutor


class Graded(NamedTuple):
    seconds: float
    peak_mb: float


def programs_of(assignment: refactory.Assignment, times: int) -> list[str]:
    """Return the correct programs, each made unique, as `grade` runs identical ones only once."""
    correct = [text for name, text in assignment.programs.items() if "/correct/" in name]
    return [f"{text}\n# {number}\n" for number, text in enumerate(correct * times)]


def plain_seconds(assignment: refactory.Assignment, python: list[object]) -> float:
    """Time the tests of all programs in plain Python, a process for each program."""
    tests = "\n".join(f"assert ({call}) == ({value})" for call, value in assignment.tests)
    commands = [[*python, f"{assignment.prelude}\n{text}\n{tests}"] for text in programs_of(assignment, 1)]
    began = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(
            threads.map(lambda words: subprocess.run(words, stdout=subprocess.DEVNULL, check=True), commands)
        )
    return time.perf_counter() - began


def grade(assignment: refactory.Assignment, times: int, *, watch: bool = False) -> Graded:
    """Time the whole command, from a Canvas zip to the report.

    With `watch`, also sample its memory each second. A sample takes CPU time from the same cores.
    """
    programs = programs_of(assignment, times)
    with tempfile.TemporaryDirectory() as name:
        assignment.write_exercise(Path(name, "exercise"))
        with zipfile.ZipFile(Path(name, "class.zip"), "w", zipfile.ZIP_DEFLATED) as download:
            for number, text in enumerate(programs, 1):
                download.writestr(f"learner_{number}_{number}_main.py", text)
        words = [sys.executable, "-m", "sandtutor", "grade", "./exercise", "class.zip", "--out", "out"]
        began, peak = time.perf_counter(), 0.0
        with subprocess.Popen([*words, "--hints", "0"], cwd=name, stdout=subprocess.DEVNULL) as process:
            while watch and process.poll() is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    peak = max(peak, sum(map(own_mb, family()[1:])))
                    process.wait(1)
        seconds = time.perf_counter() - began
        with Path(name, "out/grades.csv").open(encoding="utf-8-sig") as file:
            if [row["status"] for row in csv.DictReader(file)] != ["passed"] * len(programs):
                sys.exit("Not every correct program passed.")
    return Graded(seconds, peak)


def own_mb(pid: int) -> float:
    """Return the memory (PSS) of one process."""
    try:
        return pss_mb([pid])
    except OSError:  # A cell may end as it is read.
        return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--rounds", type=int, default=3, help="The median of so many is reported.")
    parser.add_argument("--times", type=int, default=10, help="How much larger the large classes are.")
    options = parser.parse_args()
    assignments = refactory.read(options.zip)
    count = sum(len(programs_of(one, 1)) for one in assignments)
    table = Table(sandtutor.run("").isolation.layers)
    with bare_python() as python:
        rounds = [
            [(plain_seconds(one, python), grade(one, 1).seconds) for one in assignments]
            for _ in range(options.rounds)
        ]
    totals = [[sum(seconds) for seconds in zip(*one, strict=True)] for one in rounds]
    plain, ours = map(statistics.median, zip(*totals, strict=True))
    table.row(f"plain Python, {count:,} submissions", f"{plain:.1f} s")
    table.row(
        "grade --hints 0", f"{ours:.1f} s, {ours / plain:.2f} x", "at most 1.25 x", met=ours <= 1.25 * plain
    )

    large = [grade(one, options.times, watch=True) for one in assignments]
    seconds, peak, most = (
        sum(one.seconds for one in large),
        max(one.peak_mb for one in large),
        1.1 * options.times,
    )
    figure = f"{seconds:.1f} s, {seconds / ours:.1f} x"
    table.row(
        f"{count * options.times:,} submissions", figure, f"at most {most:g} x", met=seconds <= most * ours
    )
    table.row("peak of summed PSS", f"{peak:.0f} MB", "under 500 MB", met=0 < peak < 500)
    table.finish()


if __name__ == "__main__":
    main()
