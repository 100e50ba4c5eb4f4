"""Reviews real learners' programs, and counts the causes found. Exits with 1 if a target is missed.

Takes the Refactory data set's zip, or the folder with Dublin's files. With --read it prints a random
sample of feedback, to be judged by reading.
"""

import argparse
import collections
import difflib
import random
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import dublin
import refactory
from measure import Table, bare_python

from sandtutor import Runner, Tutor

# An exception's own name, or a limit's, says nothing that the Result did not.
MERELY_RESTATED = re.compile(r"\w+_(error|limit)")
WORDS_ALONE = re.compile(r"[\w.]+(\(\))?|[^\w\s]+")
MAX_FIXED_LINES = 3


class Row(NamedTuple):
    """The review of one program."""

    name: str
    group: str
    program: str
    feedback: object
    failed: bool
    seconds: float
    result_seconds: float
    leaks: list[str]
    fixed_lines: set[int]


def said(feedback) -> str:
    """Return all the text of a Feedback."""
    advice = [one.text for one in feedback.advice]
    return "\n".join(
        [feedback.headline, feedback.explanation, feedback.question or "", *feedback.hints, *advice]
    )


def leaks(review, program: str, answers: list[str], tests, hidden_from: int | None) -> list[str]:
    """Return what the review gives away: code that is not the learner's own, and hidden tests' calls."""
    words, own = said(review.feedback), "".join(program.split())
    visible = {call for call, _ in tests[:hidden_from]}
    shown = review.evidence.test.failure.call or "" if review.evidence.test else ""
    known = own + "".join("".join(call.split()) for call in (*visible, shown))
    lines = (line.strip() for answer in answers for line in answer.split("\n"))
    code_lines = (line for line in lines if re.search(r"[=(\[:]", line))
    found = [line for line in code_lines if line in words and "".join(line.split()) not in known]
    for code in re.findall(r"`([^`]+)`", words):
        if not WORDS_ALONE.fullmatch(code) and "".join(code.removesuffix("…").split()) not in known:
            found.append(code)
    packet, hidden = repr(review), {call for call, _ in tests} - visible
    return found + [call for call in hidden if call in packet and "".join(call.split()) not in own]


def learner_of(name: str) -> str:
    """Return who wrote a program. Refactory does not say, so there each program has an author of its own."""
    return name if name.endswith(".py") else name.split("/")[3]


def right_answers(runner: Runner, assignment, count: int) -> dict[str, str]:
    """Return a random `count` + 1 of the programs that pass every test, each by another learner."""
    exercise, found = assignment.exercise(), {}
    names = [name for name in assignment.programs if "/correct/" in name]
    for name in random.Random(0).sample(names, len(names)):
        if len(found) > count:
            break
        if runner.check(exercise, assignment.programs[name]).status == "passed":
            found.setdefault(learner_of(name), assignment.programs[name])
    return found


def fixed_lines(name: str, assignment) -> set[int]:
    """Return the lines that the learner changed, or added code beside, if a small change made it right."""
    old = ["".join(line.split()) for line in assignment.programs[name].split("\n")]
    for other, program in assignment.programs.items():
        if "/correct/" in other and other != name and learner_of(other) == learner_of(name):
            new = ["".join(line.split()) for line in program.split("\n")]
            changes = [
                one for one in difflib.SequenceMatcher(None, old, new).get_opcodes() if one[0] != "equal"
            ]
            if sum(max(end - start, stop - at) for _, start, end, at, stop in changes) <= MAX_FIXED_LINES:
                spans = (
                    range(start + (end > start), max(end, start + 1) + 1) for _, start, end, _, _ in changes
                )
                return {line for span in spans for line in span}
    return set()


def review_all(runner: Runner, assignments, bare, options) -> tuple[list[Row], float]:
    """Review the programs. Return a Row for each, and the median time of Python's start-up meanwhile."""
    rows, starts, tutor = [], [], Tutor(runner)
    for assignment in assignments:
        chosen = [name for name in assignment.programs if re.search(options.only, name)]
        if not (chosen := chosen[options.skip :: options.every]):
            continue
        hidden_from = max(len(assignment.tests) // 2, 1) if options.hide else None
        right, exercises = right_answers(runner, assignment, options.answers), {}
        for name in chosen:
            if len(rows) % 20 == 0:
                began = time.perf_counter()
                subprocess.run([*bare, "pass"], check=True)
                starts.append(time.perf_counter() - began)
            others = tuple(code for who, code in right.items() if who != learner_of(name))[: options.answers]
            if others not in exercises:
                exercises[others] = assignment.exercise(hidden_from, others)
            program, times = assignment.programs[name], [time.perf_counter()]
            review = tutor.review(
                program,
                exercise=exercises[others],
                on_result=lambda _, times=times: times.append(time.perf_counter()),
            )
            whole, result = time.perf_counter() - times[0], times[1] - times[0]
            found = leaks(review, program, [assignment.reference, *others], assignment.tests, hidden_from)
            group = re.findall(r"question_\d+|^\w+(?=/\d{4}/)", name)[0]
            failed, fixed = review.result.status != "passed", fixed_lines(name, assignment)
            rows.append(Row(name, group, program, review.feedback, failed, whole, result, found, fixed))
    return rows, statistics.median(starts)


def is_named(feedback) -> bool:
    """Whether the feedback has a line, and a cause that says more than the exception's or limit's name."""
    return bool(feedback.cause and feedback.line and not MERELY_RESTATED.fullmatch(feedback.cause))


def share(rows: list[Row], test) -> tuple[float, str]:
    """Return the fraction of rows whose feedback passes `test`, as a number and as text."""
    count = sum(bool(test(row.feedback)) for row in rows)
    return count / max(len(rows), 1), f"{count:,} of {len(rows):,}, {count / max(len(rows), 1):.1%}"


def report(table: Table, rows: list[Row], bare: float, *, hides: bool, least_proven: float) -> None:
    wrong, right = [row for row in rows if row.failed], [row for row in rows if not row.failed]
    for title, test, least in (
        ("a proven cause", lambda feedback: feedback.proven, least_proven),
        ("a named cause with a line", is_named, 0.95),
    ):
        part, figure = share(wrong, test)
        table.row(title, figure, f"at least {least:.0%}", met=part >= least)
        for group in sorted({row.group for row in wrong}):
            table.row(f"  in {group}", share([row for row in wrong if row.group == group], test)[1])
        if hides:
            only = [row for row in wrong if "hidden" in row.feedback.headline]
            table.row("  where only hidden tests fail", share(only, test)[1])
    if fixed := [row for row in wrong if row.fixed_lines]:
        marked = sum(row.feedback.line in row.fixed_lines for row in fixed)
        table.row(
            "marks a line that the learner then fixed", f"{marked} of {len(fixed)}, {marked / len(fixed):.1%}"
        )
    judged = [row for row in wrong if row.feedback.cause != "unjudged"]  # The others may not be wrong.
    for title, group, test in (
        ("not three hints and a question", judged, lambda told: len(told.hints) != 3 or not told.question),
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
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--answers", type=int, default=20, metavar="N", help="right answers beside the solution"
    )
    parser.add_argument(
        "--only", default="", metavar="PATTERN", help="take programs whose name has it: /2017/"
    )
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="with --every: start at the Nth")
    parser.add_argument("--hide", action="store_true", help="hide the second half of each assignment's tests")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth program")
    parser.add_argument("--read", type=int, default=0, metavar="N", help="print N wrong programs' feedback")
    parser.add_argument("--seed", type=int, default=0, help="which sample --read draws")
    options = parser.parse_args()
    with Runner() as runner, bare_python() as bare:
        table = Table(runner.run("").isolation.layers)
        reader, least_proven = (dublin, 0.75) if options.data.is_dir() else (refactory, 0.8)
        rows, start = review_all(runner, reader.read(options.data), bare, options)
    report(table, rows, start, hides=options.hide, least_proven=least_proven if options.answers else 0)
    stated = [row for row in rows if row.failed and row.feedback.cause]
    for row in random.Random(options.seed).sample(stated, min(options.read, len(stated))):
        show(row)
    table.finish()


if __name__ == "__main__":
    main()
