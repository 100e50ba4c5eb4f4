"""Puts one slip into each of Exercism's solutions, and sees whether the tutor finds its line.

Takes a clone of github.com/exercism/python. The slips are of kinds that the tutor has edits for, so this
measures how far experiments reach into other programs and test files, not how many real mistakes they fit.
"""

import argparse
import io
import random
import statistics
import time
import tokenize
from pathlib import Path

from exercism import files_of
from measure import Table

from sandtutor import Exercise, Policy, Runner, Tutor

SLIPS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "and": "or", "or": "and"}
SLIPS |= {"+": "-", "-": "+", "//": "/", "+=": "=", "0": "1", "1": "2", "min": "max", "True": "False"}
TRIES = 5


def slipped(source: str, generator: random.Random) -> list[tuple[int, str]]:
    """Return up to TRIES versions of the source with one token changed, each with the line of the change."""
    tokens = [
        token for token in tokenize.generate_tokens(io.StringIO(source).readline) if token.string in SLIPS
    ]
    found = []
    for token in generator.sample(tokens, min(len(tokens), TRIES)):
        (line, start), lines = token.start, source.split("\n")
        lines[line - 1] = lines[line - 1][:start] + SLIPS[token.string] + lines[line - 1][token.end[1] :]
        found.append((line, "\n".join(lines)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = []
    with Runner(Policy(total_seconds=10)) as runner:
        table, tutor = Table(runner.run("").isolation.layers), Tutor(runner)
        for folder in sorted(
            path.parents[1] for path in options.clone.glob("exercises/*/*/.meta/config.json")
        ):
            exercise, (solution, _) = Exercise.load(folder), files_of(folder)
            entry = exercise.files[0]
            if runner.check(exercise, solution).status != "passed":
                continue
            for line, source in slipped(
                solution[entry].decode(), random.Random(f"{options.seed} {folder.name}")
            ):
                times = []
                review = tutor.review(
                    solution | {entry: source},
                    exercise=exercise,
                    on_result=lambda _, times=times: times.append(time.perf_counter()),
                )
                if review.result.status != "passed":
                    rows.append((folder.name, line, review.feedback, time.perf_counter() - times[0]))
                    break
    proven = [row for row in rows if row[2].proven]
    table.row("a proven cause", f"{len(proven)} of {len(rows)}")
    table.row("  on the line of the slip", f"{sum(row[1] == row[2].line for row in proven)} of {len(proven)}")
    waits = [row[3] for row in rows]
    table.row("wait after the Result", f"median {statistics.median(waits):.2f} s, longest {max(waits):.1f} s")
    for name, line, feedback, _ in rows:
        if not feedback.proven or feedback.line != line:
            print(f"{name}, line {line}: {feedback.cause}{', proven' * feedback.proven} at {feedback.line}")


if __name__ == "__main__":
    main()
