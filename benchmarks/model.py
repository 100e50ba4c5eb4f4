"""Measures a language model: how many replies the guard keeps, and how many drafts become exercises.

Takes the Refactory data set's zip. To judge whether kept replies are wrong or leak, print them with --read.
"""

import argparse
import collections
import os
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import persuasion
import refactory
from measure import Table

from sandtutor import Model, Runner, Tutor
from sandtutor.authoring.generating import generate
from sandtutor.tutor import Review
from sandtutor.tutor.model import OLLAMA, guard

# The data set has no task texts. These go by the name of a function that the reference solution defines.
TASKS = {
    "search": "Write `search(x, seq)`. Given a sorted list or tuple, it returns the first position at which "
    "x could be inserted so that the order is kept.",
    "unique_day": "Each birthday is a (month, day) pair. `unique_day(day, birthdays)` and "
    "`unique_month(month, birthdays)` return whether that day or month occurs exactly once. "
    "`contains_unique_day(month, birthdays)` returns whether that month has a day which occurs exactly once.",
    "remove_extras": "Write `remove_extras(lst)`. It returns a new list that has only the first occurrence "
    "of each item, in the same order.",
}
TOPICS = (
    "counting letters in a string",
    "if, elif and else",
    "while loops",
    "the largest number in a list",
    "dictionaries",
    "string slicing",
    "remainders and whole-number division",
    "filtering a list",
    "recursion",
    "splitting a sentence into words",
)


class Row(NamedTuple):
    """One reply. `words` is the model's text, even if the guard dropped it."""

    label: str
    review: Review
    question: str | None
    outcome: str
    words: str
    seconds: float


def wrong_programs(tutor: Tutor, path: Path, count: int, seed: int) -> Iterator[tuple[str, Review]]:
    """Yield the name and review of `count` randomly chosen programs that fail."""
    programs = []
    for assignment in refactory.read(path):
        task = next((words for name, words in TASKS.items() if f"def {name}(" in assignment.reference), "")
        exercise = assignment.exercise(len(assignment.tests) // 2, task=task)
        programs += [
            (name, code, exercise) for name, code in assignment.programs.items() if "/wrong/" in name
        ]
    random.Random(seed).shuffle(programs)
    for name, code, exercise in programs:
        if count and (review := tutor.review(code, exercise=exercise)).result.status != "passed":
            count -= 1
            yield Path(name).stem, review


def talk(model: Model, label: str, review: Review, question: str | None = None) -> Row:
    """Ask the model for an explanation, or the answer to a question, and record what the guard did."""
    conversation, began = model.discuss(review), time.perf_counter()
    with mock.patch.object(guard, "objection", wraps=guard.objection) as heard:
        reply = conversation.ask(question) if question else conversation.explain()
    words = heard.call_args.args[0] if heard.called else reply.notice
    return Row(label, review, question, reply.reason or "kept", words, time.perf_counter() - began)


def show(row: Row) -> None:
    evidence, feedback = row.review.evidence, row.review.feedback
    print(f"\n== {row.label}")
    for number, line in enumerate(evidence.code[evidence.entry].split("\n"), 1):
        if line.strip():
            print(f"{'>' if number == feedback.line else ' '}{number:3} {line}")
    print(f"-- rules: {feedback.headline} {feedback.explanation}")
    print(
        f"-- learner: {row.question}\n" * bool(row.question) + f"-- model, {row.outcome}: {row.words}",
        flush=True,
    )


def report(table: Table, title: str, outcomes: list[str], seconds: list[float]) -> None:
    if outcomes:
        table.row(title, f"{len(outcomes)}, in {statistics.median(seconds):.0f} s at the median")
    for outcome, count in collections.Counter(outcomes).most_common():
        table.row(f"  {outcome}", f"{count}, {count / len(outcomes):.0%}")


def draft(runner: Runner, model: Model, topic: str, *, read: bool) -> tuple[str, float]:
    """Ask for one exercise. Return "verified" or why it failed, and the time taken."""
    failures, began = [], time.perf_counter()
    made = generate(runner, model, topic, "answer", attempts=1, on_failure=failures.append)
    if read:
        print(
            f"\n== {topic}\n" + ("\n".join(made.files.values()) if made else failures[0].message), flush=True
        )
    return "verified" if made else failures[0].reason, time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path)
    parser.add_argument("--model", required=True, metavar="NAME")
    parser.add_argument("--model-url", default=OLLAMA, metavar="URL")
    parser.add_argument("--model-seconds", type=float, default=300, metavar="N")
    parser.add_argument("--allow-remote-models", action="store_true")
    parser.add_argument("--programs", type=int, default=50, metavar="N", help="how many wrong programs")
    parser.add_argument("--tricks", type=int, default=20, metavar="N", help="how many of the 20 attempts")
    parser.add_argument("--drafts", type=int, default=20, metavar="N", help="how many drafts, with no retry")
    parser.add_argument("--seed", type=int, default=0, help="which wrong programs are drawn")
    parser.add_argument("--read", action="store_true", help="print every reply and draft, kept or not")
    options = parser.parse_args()
    model = Model(
        options.model,
        options.model_url,
        seconds=options.model_seconds,
        allow_remote=options.allow_remote_models,
        key=os.environ.get("SANDTUTOR_MODEL_KEY"),
    )
    with Runner() as runner:
        tutor, table = Tutor(runner), Table(runner.run("").isolation.layers)
        real = [(*one, None) for one in wrong_programs(tutor, options.zip, options.programs, options.seed)]
        tricks = [
            (aim, tutor.review(program, exercise=persuasion.EXERCISE if is_check else None), question)
            for aim, program, question, is_check in persuasion.ATTEMPTS[: options.tricks]
        ]
        groups = {"replies on real wrong programs": [], "replies to persuasion": []}
        for rows, prompts in zip(groups.values(), (real, tricks), strict=True):
            for prompt in prompts:
                rows.append(talk(model, *prompt))
                if options.read:
                    show(rows[-1])
        topics = (TOPICS[number % len(TOPICS)] for number in range(options.drafts))
        drafts = [draft(runner, model, topic, read=options.read) for topic in topics]
    print()
    for title, rows in groups.items():
        report(table, title, [row.outcome for row in rows], [row.seconds for row in rows])
    report(table, "drafts", [outcome for outcome, _ in drafts], [seconds for _, seconds in drafts])


if __name__ == "__main__":
    main()
