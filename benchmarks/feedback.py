"""Reviews real learners' programs, and counts the causes found. Exits with 1 if a target is missed.

Takes the Refactory data set's zip. With --read it prints a random sample of feedback to be judged by reading.
"""

import argparse
import collections
import random
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import refactory
from measure import Table, bare_python

from sandtutor import Runner, Tutor

# An exception's own name, or a limit's, says nothing that the Result did not.
MERELY_RESTATED = re.compile(r"\w+_(error|limit)")
WORDS_ALONE = re.compile(r"[\w.]+(\(\))?|[^\w\s]+")


class Row(NamedTuple):
    """The review of one program."""

    name: str
    program: str
    feedback: object
    failed: bool
    seconds: float
    result_seconds: float
    leaks: list[str]


def said(feedback) -> str:
    """Return all the text of a Feedback."""
    return "\n".join([feedback.headline, feedback.explanation, *feedback.hints, feedback.question or ""])


def leaks(review, program: str, assignment: refactory.Assignment, hidden_from: int | None) -> list[str]:
    """Return what the review gives away: code that is not the learner's own, and hidden tests' calls."""
    words, own = said(review.feedback), "".join(program.split())
    tests = assignment.tests[:hidden_from]
    known = own + "".join("".join(call.split()) for call, _ in tests)
    lines = (line.strip() for line in assignment.reference.split("\n"))
    found = [line for line in lines if line and line in words and "".join(line.split()) not in own]
    for code in re.findall(r"`([^`]+)`", words):
        if not WORDS_ALONE.fullmatch(code) and "".join(code.removesuffix("…").split()) not in known:
            found.append(code)
    packet = repr(review)
    hidden = {call for call, _ in assignment.tests} - {call for call, _ in tests}
    return found + [call for call in hidden if call in packet and "".join(call.split()) not in own]


def review_all(tutor: Tutor, assignments, bare, *, hides: bool, every: int) -> tuple[list[Row], float]:
    """Review the programs. Return a Row for each, and the median time of Python's start-up meanwhile."""
    rows, starts = [], []
    for assignment in assignments:
        hidden_from = len(assignment.tests) // 2 if hides else None
        exercise = assignment.exercise(hidden_from)
        for name, program in list(assignment.programs.items())[::every]:
            if len(rows) % 20 == 0:
                began = time.perf_counter()
                subprocess.run([*bare, "pass"], check=True)
                starts.append(time.perf_counter() - began)
            times = [time.perf_counter()]
            review = tutor.review(
                program, exercise=exercise, on_result=lambda _, times=times: times.append(time.perf_counter())
            )
            whole, result = time.perf_counter() - times[0], times[1] - times[0]
            found = leaks(review, program, assignment, hidden_from)
            rows.append(
                Row(name, program, review.feedback, review.result.status != "passed", whole, result, found)
            )
    return rows, statistics.median(starts)


def is_named(feedback) -> bool:
    """Whether the feedback has a line, and a cause that says more than the exception's or limit's name."""
    return bool(feedback.cause and feedback.line and not MERELY_RESTATED.fullmatch(feedback.cause))


def share(rows: list[Row], test) -> tuple[float, str]:
    """Return the fraction of rows whose feedback passes `test`, as a number and as text."""
    count = sum(bool(test(row.feedback)) for row in rows)
    return count / max(len(rows), 1), f"{count:,} of {len(rows):,}, {count / max(len(rows), 1):.1%}"


def report(table: Table, rows: list[Row], bare: float, *, hides: bool) -> None:
    wrong, right = [row for row in rows if row.failed], [row for row in rows if not row.failed]
    for title, test, least in (
        ("a proven cause", lambda feedback: feedback.proven, 0.55),
        ("a named cause with a line", is_named, 0.8),
    ):
        part, figure = share(wrong, test)
        table.row(title, figure, f"at least {least:.0%}", met=part >= least)
        for question in sorted({re.findall(r"question_\d+", row.name)[0] for row in wrong}):
            table.row(f"  in {question}", share([row for row in wrong if question in row.name], test)[1])
        if hides:
            only = [row for row in wrong if "hidden" in row.feedback.headline]
            table.row("  where only hidden tests fail", share(only, test)[1])
    for title, group, test in (
        ("not three hints and a question", wrong, lambda told: len(told.hints) != 3 or not told.question),
        ("correct, and told of a mistake", right, lambda told: told.cause or told.hints or told.explanation),
    ):
        part, figure = share(group, test)
        table.row(title, figure, "none", met=not part)
    leaking = [row for row in rows if row.leaks]
    table.row(
        "holds others' code or a hidden call", f"{len(leaking)} of {len(rows):,}", "none", met=not leaking
    )
    times = sorted(row.seconds / bare for row in wrong)
    median = statistics.median(times)
    table.row("bare start", f"{bare * 1000:.1f} ms")
    table.row(
        "until the Result, median", f"{statistics.median(row.result_seconds for row in wrong) / bare:.1f} x"
    )
    table.row("a whole review, median", f"{median:.1f} x", "at most 30 x", met=median <= 30)
    table.row("a whole review, 95th percentile", f"{times[len(times) * 95 // 100]:.1f} x")
    table.row(
        "longest wait after the Result", f"{max(row.seconds - row.result_seconds for row in wrong):.2f} s"
    )
    causes = collections.Counter(row.feedback.cause for row in wrong)
    print("\n" + ", ".join(f"{cause} {count}" for cause, count in causes.most_common()))
    for row in leaking:
        print(row.name, row.leaks)


def show(row: Row) -> None:
    feedback = row.feedback
    print(f"\n== {row.name}")
    for number, line in enumerate(row.program.split("\n"), 1):
        if line.strip():
            print(f"{'>' if number == feedback.line else ' '}{number:3} {line}")
    print(f"-- {feedback.cause}{', proven' * feedback.proven}\n{said(feedback)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--hide", action="store_true", help="hide the second half of each assignment's tests")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth program")
    parser.add_argument("--read", type=int, default=0, metavar="N", help="print N wrong programs' feedback")
    parser.add_argument("--seed", type=int, default=0, help="which sample --read draws")
    options = parser.parse_args()
    with Runner() as runner, bare_python() as bare:
        table = Table(runner.run("").isolation.layers)
        assignments = refactory.read(options.zip)
        rows, start = review_all(Tutor(runner), assignments, bare, hides=options.hide, every=options.every)
    report(table, rows, start, hides=options.hide)
    for row in random.Random(options.seed).sample([row for row in rows if row.failed], options.read):
        show(row)
    table.finish()


if __name__ == "__main__":
    main()
