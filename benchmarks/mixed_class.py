"""Times `sandtutor grade` at its default settings, with hints, on a class of right and wrong submissions.

Takes the Refactory data set's zip, and draws a class for each question. Plain pytest grades the same class on
the same cores, with the same time for each test, and gives no feedback. It runs the programs with no sandbox,
so give it nothing that you do not trust, or leave it out. Exits with 1 if a target is missed.
"""

import argparse
import contextlib
import csv
import json
import math
import os
import random
import re
import sqlite3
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
from measure import Table, bare_python

import sandtutor
from sandtutor.policy import Policy

MAX_BARE_STARTS = 12
# Each test imports the program afresh, within sandtutor's default limits on CPU time and memory.
TEST_FILE = """\
import resource, signal
import pytest

resource.setrlimit(resource.RLIMIT_DATA, ({memory}, {memory}))
resource.setrlimit(resource.RLIMIT_CPU, ({total}, {total}))  # A bare `except` can swallow the timeout.
signal.signal(signal.SIGPROF, lambda *_: pytest.fail("timeout", pytrace=False))

@pytest.mark.parametrize("call, value", {tests!r})
def test_case(call, value):
    names = {{"__name__": "main"}}
    signal.setitimer(signal.ITIMER_PROF, {seconds})
    try:
        exec({prelude!r}, names)
        with open("main.py", encoding="utf-8") as file:
            exec(file.read(), names)
        assert eval(call, names) == eval(value)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
"""


class Graded(NamedTuple):
    """The wall time for a whole class, and how many tests each program passed."""

    seconds: float
    scores: list[float | None]


def draw_class(assignment: refactory.Assignment, right: int, wrong: int, seed: int) -> list[str]:
    """Return a random class. Each program is made unique, as `grade` runs identical ones only once."""
    chance, programs = random.Random(seed), []
    for folder, count in (("/correct/", right), ("/wrong/", wrong)):
        programs += chance.sample(
            [text for name, text in assignment.programs.items() if folder in name], count
        )
    chance.shuffle(programs)
    return [f"{text}\n# {number}\n" for number, text in enumerate(programs)]


def grade(assignment: refactory.Assignment, programs: list[str]) -> tuple[Graded, int]:
    """Time the whole command, from a Canvas zip to the report. Also count the proven causes."""
    with tempfile.TemporaryDirectory() as name:
        assignment.write_exercise(Path(name, "exercise"))
        with zipfile.ZipFile(Path(name, "class.zip"), "w", zipfile.ZIP_DEFLATED) as download:
            for number, text in enumerate(programs, 1):
                download.writestr(f"learner_{number}_{number}_main.py", text)
        words = [sys.executable, "-m", "sandtutor", "grade", "./exercise", "class.zip", "--out", "out"]
        began = time.perf_counter()
        subprocess.run(words, cwd=name, stdout=subprocess.DEVNULL, check=False)
        seconds = time.perf_counter() - began
        with Path(name, "out/grades.csv").open(encoding="utf-8-sig") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: int(row["id"]))
        with contextlib.closing(sqlite3.connect(Path(name, "out/run.sqlite"))) as saved:
            assessments = saved.execute("SELECT assessment, sources FROM assessments").fetchall()
    proven = {sources for one, sources in assessments if json.loads(one)["feedback"].get("proven")}
    return Graded(seconds, [float(row["score"]) if row["score"] else None for row in rows]), len(proven)


def plain_pytest(assignment: refactory.Assignment, programs: list[str]) -> Graded:
    """Time a pytest process for each program, as many at once as there are cores."""
    policy = Policy()
    tests = TEST_FILE.format(
        tests=assignment.tests,
        prelude=assignment.prelude,
        seconds=policy.cpu_seconds,
        total=math.ceil(policy.cpu_seconds * (len(assignment.tests) + 2)),
        memory=policy.memory_mb << 20,
    )
    words = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=no",
        "--disable-plugin-autoload",
        "-p",
        "no:cacheprovider",
    ]

    def score(program: str) -> float:
        with tempfile.TemporaryDirectory() as name:
            Path(name, "main.py").write_text(program, encoding="utf-8")
            Path(name, "test_main.py").write_text(tests, encoding="utf-8")
            ran = subprocess.run(words, cwd=name, capture_output=True, text=True, check=False)
        return int(passed[1]) if (passed := re.search(r"(\d+) passed", ran.stdout)) else 0

    began = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        scores = list(threads.map(score, programs))
    return Graded(time.perf_counter() - began, scores)


def bare_starts(python: list[object]) -> list[float]:
    """Time a few starts of plain Python, one after another."""
    times = []
    for _ in range(30):
        began = time.perf_counter()
        subprocess.run([*python, "pass"], check=True)
        times.append(time.perf_counter() - began)
    return times


def compare(table: Table, assignment: refactory.Assignment, options: argparse.Namespace) -> None:
    """Grade one class, and print its rows."""
    programs = draw_class(assignment, options.right, options.wrong, options.seed)
    with bare_python() as python:
        before = bare_starts(python)
        ours, proven = grade(assignment, programs)
        bare = statistics.median(before + bare_starts(python))
    each = ours.seconds / len(programs) / bare
    table.row("  bare start", f"{bare * 1000:.1f} ms")
    figure = f"{ours.seconds:.1f} s, {each:.1f} x each"
    table.row("  grade", figure, f"at most {MAX_BARE_STARTS} x", met=each <= MAX_BARE_STARTS)
    failing = sum(score != len(assignment.tests) for score in ours.scores)
    table.row("  with a proven cause", f"{proven} of {failing} that fail a test")
    if options.no_pytest:
        return
    plain = plain_pytest(assignment, programs)
    table.row("  plain pytest", f"{plain.seconds:.1f} s, {plain.seconds / len(programs) / bare:.1f} x each")
    same = sum(own == other for own, other in zip(ours.scores, plain.scores, strict=True))
    table.row("  scores that agree", f"{same} of {len(programs)}", "all", met=same == len(programs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--question", type=int, metavar="N", help="take only this question, from 1")
    parser.add_argument("--seed", type=int, default=0, help="which class is drawn")
    parser.add_argument("--right", type=int, default=200, metavar="N", help="right submissions in a class")
    parser.add_argument("--wrong", type=int, default=100, metavar="N", help="wrong submissions in a class")
    parser.add_argument("--no-pytest", action="store_true", help="leave out plain pytest")
    options = parser.parse_args()
    questions = dict(enumerate(refactory.read(options.zip), 1))
    if options.question not in (None, *questions):
        parser.error(f"--question must be from 1 to {len(questions)}")
    for assignment in [questions[options.question]] if options.question else questions.values():
        for folder, count in (("correct", options.right), ("wrong", options.wrong)):
            if not 0 <= count <= (most := sum(f"/{folder}/" in name for name in assignment.programs)):
                parser.error(f"a class can have from 0 to {most} {folder} submissions")
    table = Table(sandtutor.run("").isolation.layers)
    for number in [options.question] if options.question else questions:
        table.row(f"question {number}", f"{options.right} right, {options.wrong} wrong")
        compare(table, questions[number], options)
    table.finish()


if __name__ == "__main__":
    main()
