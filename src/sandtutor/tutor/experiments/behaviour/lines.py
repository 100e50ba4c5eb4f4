"""Chooses the line that a regularity is shown with."""

import itertools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from sandtutor.execution.traces import Step, Trace
from sandtutor.judge import CheckOutcome
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.tutor.evidence import Place
from sandtutor.tutor.experiments.behaviour.answers import Claim
from sandtutor.tutor.experiments.behaviour.runs import Run

_MIN_EACH = 4
_MAX_LINE = 300
_CHANGES = (
    r"\s*(\.\w+\(|(\[.*\])?\s*[-+*/]?=[^=])"  # What follows a name in a line that may change its value.
)
_RETURNS_NAME = re.compile(r"\s*return[ (]+([^\W\d]\w*)\)?\s*(#.*)?$")
_SOMETHING_SKIPPED = ("same_answer", "input_unchanged", "too_few_items")


class Line(NamedTuple):
    """Three fields of a Regularity."""

    place: Place
    role: Literal["answer", "path", "guard", "stopped"]
    skipped: int = 0


def only_in_failures(runs: Sequence[Run]) -> set[Place]:
    """The lines that every failing run went through, and no other run."""
    failed, passed = ([run.covered for run in runs if run.failed == which] for which in (True, False))
    if min(len(failed), len(passed)) < _MIN_EACH:
        return set()
    return _places(frozenset.intersection(*failed).difference(*passed))


def _places(covered: frozenset[str]) -> set[Place]:
    parts = (one.rpartition(":") for one in covered)
    return {Place(file, int(line)) for file, _, line in parts if re.fullmatch("[1-9][0-9]{0,5}", line)}


def choose(
    check: CheckOutcome,
    shown: TestOutcome,
    trace: Trace | None,
    runs: Sequence[Run],
    claim: Claim,
    path: set[Place],
) -> Line | None:
    """The line that most deserves a look. `path` has those that ran only in the failing runs."""
    sources = {file: source.split("\n") for file, source in check.context.job.submission.sources.items()}
    first = runs[0]
    path = {place for place in path if 0 < (place.line or 0) <= len(sources.get(place.file, ()))}
    if first.ending:
        frames = shown.outcome.frames if shown.outcome else ()
        return Line(Place(frames[0].file, frames[0].line), "stopped") if frames else None
    if shown.wrong_file:
        answer = _last_match(trace, sources, r"\.write\w*\(|\bfile *=")
    elif first.is_text:
        answer = _printing(trace, first)
    elif attribute := re.search(r"\.(\w+)\s*$", first.call):
        answer = _last_match(trace, sources, rf"\.{attribute[1]}{_CHANGES}")
    else:
        answer = _returning(trace, first)
    if trace and answer and 0 < (answer.line or 0) <= len(code := sources.get(answer.file, [])):
        returned = None if first.is_text else _RETURNS_NAME.match(code[(answer.line or 0) - 1][:_MAX_LINE])
        name = returned[1] if returned and returned[1] not in ("True", "False", "None") else ""
        if claim.kind.partition(".")[0] in _SOMETHING_SKIPPED and not first.is_text:
            in_any = frozenset().union(*(run.covered for run in runs if run.failed))
            for covered in (in_any, first.covered) if name else (in_any,):
                ran = {one.line for one in _places(covered) if one.file == answer.file}
                if guard := _guard(code, answer, name, ran):
                    return guard
        answer = _last_change(trace, answer, name) or answer
    if path:
        return Line(answer if answer in path else min(path, key=lambda one: (one.file, one.line)), "path")
    return Line(answer, "answer") if answer else None


def _place(step: Step | None) -> Place | None:
    return Place(step.file, step.line) if step else None


def _returning(trace: Trace | None, run: Run) -> Place | None:
    """The line at which the failing call returned."""
    found = (one for one in (trace.findings if trace else ()) if one.kind == "answered")
    return next((Place(one.file, one.line) for one in found if f"{one.function}(" in run.call), None)


def _last_match(trace: Trace | None, sources: dict[str, list[str]], pattern: str) -> Place | None:
    """The last line to run whose text has the pattern."""
    for step in reversed(trace.steps if trace and not trace.cut else ()):
        if re.search(pattern, "".join(sources.get(step.file, [])[step.line - 1 : step.line])[:_MAX_LINE]):
            return _place(step)
    return None


def _printing(trace: Trace | None, run: Run) -> Place | None:
    """The line that printed the first wrong line of output, or else the last one to print."""
    steps = [step for step in (trace.steps if trace else ()) if step.output.strip()]
    wanted, got = ([line.scalar for line in one.items] if one else [] for one in (run.wanted, run.got))
    wrong = next((own for right, own in itertools.zip_longest(wanted, got) if right != own), None)
    exact = (step for step in steps if wrong and wrong in map(str.rstrip, step.output.split("\n")))
    return _place(next(exact, steps[-1] if steps and trace and not trace.cut else None))


def _last_change(trace: Trace, returned: Place, name: str) -> Place | None:
    """The line that last changed the variable `name`, in the call that ended at `returned`."""
    steps = [step for step in trace.steps if not step.depth]
    if not name or trace.cut or not steps or _place(steps[-1]) != returned:
        return None
    for after, before in itertools.pairwise(reversed(steps)):
        if after.event == "call" or name not in after.variables:
            break
        if after.variables[name] != before.variables.get(name):
            return _place(after)
    return None


def _guard(code: Sequence[str], answer: Place, name: str, ran: set[int | None]) -> Line | None:
    """The condition or loop that kept the only other line which could give the answer from running.

    That line changes the variable `name`, or with no name is another `return`.
    """
    depths = {
        number: len(line) - len(line.lstrip())
        for number, line in enumerate(code, 1)
        if line.strip()[:1] not in ("", "#")
    }
    at = answer.line or 0
    start = max((one for one in depths if one < at and code[one - 1].lstrip().startswith("def ")), default=0)
    if not start:
        return None
    body = list(
        itertools.takewhile(lambda one: depths[one] > depths[start], (n for n in depths if n > start))
    )
    gives = re.compile(rf"\s*{name}{_CHANGES}" if name else r"\s*return\b")
    skipped = [number for number in body if number not in ran and gives.match(code[number - 1][:_MAX_LINE])]
    if len(skipped) != 1:
        return None
    depth = depths[skipped[0]]
    for number in reversed([one for one in body if one < skipped[0]]):
        if depths[number] < depth and number in ran:
            is_header = re.match(r"\s*(if|elif|for|while)\b", code[number - 1])
            return Line(Place(answer.file, number), "guard", skipped[0]) if is_header else None
        depth = min(depth, depths[number] + code[number - 1].lstrip().startswith("else"))
    return None
