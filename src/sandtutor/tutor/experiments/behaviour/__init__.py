"""Finds what a wrong program does on many inputs, for when no small edit repairs it.

runs      runs the unedited code on the visible and generated inputs of the function that failed
answers   finds how its answers are wrong, such as by a constant
inputs    finds for which kind of input they are wrong
lines     chooses the line to show

No hidden test is used. Of the runs, only counts and the learner's own values reach the Evidence.
"""

import contextlib
from collections import Counter

from sandtutor.errors import UsageError
from sandtutor.execution.traces import Trace
from sandtutor.judge import CheckOutcome
from sandtutor.judge.context import NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.tutor.evidence import Place, Regularity
from sandtutor.tutor.experiments.behaviour import answers, inputs, lines, runs
from sandtutor.tutor.experiments.behaviour.answers import Claim
from sandtutor.tutor.experiments.behaviour.runs import Run
from sandtutor.tutor.experiments.reference import Reference

_MIN_RUNS = 6
_MOST = 0.6


def observe(
    check: CheckOutcome, shown: TestOutcome, trace: Trace | None, reference: Reference
) -> Regularity | None:
    """Describe what the failure of the test `shown` has in common with others, if enough runs agree."""
    found: list[Run] = []
    if not shown.import_failed:
        with contextlib.suppress(NotRunError, UsageError):
            found = runs.like(check, shown, reference)
    count = len(found)
    if found and found[0].ending != runs.UNFINISHED:  # A run that was cut short may only be slow.
        found = [run for run in found if run.ending != runs.UNFINISHED]
    if len(found) < _MIN_RUNS:
        return None
    first, split, path = found[0], inputs.split(found), lines.only_in_failures(found)
    sources = check.context.job.submission.sources
    if not first.ending and len(sources) == 1 and (crash := _usual_crash(found, *sources)):
        return crash
    claim = Claim("") if first.ending else answers.describe(found)
    if claim.is_about_all:
        split, path = None, set()
    if split and (split.kind, claim.kind) == ("should_be_true", "one_answer_too_often"):
        split = None  # They say the same.
    claim = claim if claim.kind else _by_inputs(found, has_split=bool(split), has_path=bool(path))
    if not claim.kind or not (line := lines.choose(check, shown, trace, found, claim, path)):
        return None
    return Regularity(
        kind=claim.kind,
        place=line.place,
        role=line.role,
        tried=len(found),
        failed=sum(run.failed for run in found),
        omits_slow=len(found) < count,
        split=split,
        value=claim.value,
        about=claim.about,
        names=_names(first, trace),
        is_typed=not first.function,
        item="line" if first.is_text else "character" if first.got and first.got.kind == "str" else "item",
        skipped=line.skipped,
    )


def _by_inputs(found: list[Run], *, has_split: bool, has_path: bool) -> Claim:
    """A claim about only which runs failed, for when their answers have nothing in common."""
    ending, is_most = found[0].ending, sum(run.failed for run in found) >= _MOST * len(found)
    if ending:
        kind = "fails_for_one_kind.unfinished" if ending == runs.UNFINISHED else "fails_for_one_kind.crashes"
        return Claim(kind if has_split else "", ending)
    if has_split:
        return Claim("right_for_one_kind" if is_most else "fails_for_one_kind")
    return Claim("wrong_for_most_inputs" if is_most else "fails_on_one_path" if has_path else "")


def _usual_crash(found: list[Run], file: str) -> Regularity | None:
    """The exception that ends most runs, though the failing test got past it."""
    crashes = Counter((run.ending, run.line) for run in found if run.failed and run.ending and run.line)
    for (name, line), count in crashes.most_common(1):
        if 2 * count > len(found) and name.isidentifier():
            return Regularity(
                "crashes_on_most_inputs", Place(file, line), "stopped", len(found), count, value=name
            )
    return None


def _names(run: Run, trace: Trace | None) -> tuple[str, ...]:
    """The learner's name for each input of the run, or "" where the trace does not show it."""
    steps = trace.steps if trace and run.function else ()
    calls = (step for step in steps if (step.event, step.function) == ("call", run.function))
    names = [name for name in next((step.variables for step in calls), {}) if name not in ("self", "cls")]
    count = len(run.inputs)
    return tuple(names[:count]) if len(names) >= count and runs.OPAQUE not in run.inputs else ("",) * count
