"""Times `sandtutor grade` on a homework of three parts, for one class and for one ten times as large.

Takes the Refactory data set's zip. Each learner hands in a program for each of its questions, made unique.
One in ten is wrong, one learner in twenty leaves a part out, and all have a mark by hand. Exits with 1 if
time or memory grows faster than the class.
"""

import argparse
import csv
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import refactory
from grading import Graded, own_mb
from measure import Table, family

import sandtutor


def write_class(folder: Path, questions: list[refactory.Assignment], size: int, times: int) -> None:
    """Write the assignment, the marks, and a Canvas download with `size` learners `times` over."""
    manifest = 'format = 1\n[[part]]\nname = "Style"\npoints = 5\n'
    with zipfile.ZipFile(folder / "class.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for part, question in zip(("first", "second", "third"), questions, strict=True):
            question.write_exercise(folder / "homework" / part)
            manifest += f'[[part]]\nexercise = "{part}"\npoints = 10\n'
            right, wrong = (
                itertools.cycle(code for name, code in question.programs.items() if kind in name)
                for kind in ("/correct/", "/wrong/")
            )
            programs = [next(right if number % 10 else wrong) for number in range(size)]
            for number, code in enumerate(programs * times, 1):
                if number % 20 or part != "second":
                    download.writestr(f"learner_{number}_{number}00_{part}.py", f"{code}\n# {number}\n")
    (folder / "homework/assignment.toml").write_text(manifest)
    marks = "".join(f"{number},Style,4,Well done.\n" for number in range(1, size * times + 1))
    (folder / "out").mkdir()
    (folder / "out/overrides.csv").write_text(f"id,part,score,comment\n{marks}")


def grade(folder: Path, learners: int, hints: int) -> Graded:
    """Time the whole command, and sample the memory of all its processes."""
    words = [sys.executable, "-m", "sandtutor", "grade", "homework", "class.zip", "--out", "out"]
    words += ["--cpu-seconds", "0.1"]  # Or a few endless loops would be nearly all that is measured.
    began, peak = time.perf_counter(), 0.0
    with subprocess.Popen([*words, "--hints", str(hints)], cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, sum(map(own_mb, family()[1:])))
            time.sleep(0.1)
    seconds = time.perf_counter() - began
    with (folder / "out/grades.csv").open(encoding="utf-8-sig") as file:
        if sum(bool(row["score"]) for row in csv.DictReader(file)) < 0.95 * learners:
            sys.exit("Too many learners got no total.")
    return Graded(seconds, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--size", type=int, default=100, help="How many learners the small class has.")
    parser.add_argument("--hints", type=int, default=0)
    options = parser.parse_args()
    questions, table = refactory.read(options.zip), Table(sandtutor.run("").isolation.layers)
    runs: dict[int, list[list[Graded]]] = {1: [], 10: []}
    for times in (1, 1, 10, 1, 1):  # A short run is noisy, so the small class is graded before and after.
        with tempfile.TemporaryDirectory() as name:
            write_class(Path(name), questions, options.size, times)
            runs[times].append([grade(Path(name), options.size * times, options.hints) for _ in range(2)])
    means = [Graded(*map(statistics.mean, zip(*same, strict=True))) for same in zip(*runs[1], strict=True)]
    for title, small, large in zip(
        ("first run", "again, with nothing to test"), means, runs[10][0], strict=True
    ):
        for what, unit, before, after in zip(("time", "peak PSS"), ("s", "MB"), small, large, strict=True):
            figure = f"{before:.1f} to {after:.1f} {unit}, {after / before:.1f} x"
            table.row(f"{title}: {what}", figure, "at most 10 x", met=after <= 10 * before)
    table.finish()


if __name__ == "__main__":
    main()
