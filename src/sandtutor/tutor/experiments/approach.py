"""Tells a repair of the learner's own method from one that goes round it."""

from collections.abc import Sequence

from sandtutor.execution.reports import Behaved
from sandtutor.guest.repair.editing import Edit
from sandtutor.tutor.experiments import candidates
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.repair_cell import Candidate
from sandtutor.tutor.experiments.trials import TrialCache

_MAX_SAMPLE, _MAX_COVERED = 12, 6
_NEARLY_ALL = 0.85
REWRITE_COST = 5  # An edit that costs this much leaves little of its statement.


def wasted(
    repair: Candidate, removals: Sequence[Edit], trials: TrialCache, probes: Sequence[Probe], room: int
) -> int | None:
    """Count the learner's statements that the repaired functions do not need to pass the `probes`.

    None if the repair does not keep the learner's approach. A loop that made a difference must not become
    pointless. Any other such statement counts as changed, and there is `room` for only so many. A repair that
    could bring a method of its own must also leave the learner's helper functions and method in use.
    """
    if any(edit.is_guided for edit in repair) and _skips_a_function(repair, trials, probes):
        return None
    sample = probes[:_MAX_SAMPLE]
    trials.run([()], sample)
    has_crashed = not all(_has_answer(trials.behaviour((), probe)) for probe in sample)
    total = 0
    for function in dict.fromkeys((edit.file, edit.function) for edit in repair):
        edits = [edit for edit in repair if (edit.file, edit.function) == function]
        parts = [one for one in removals if (one.file, one.function) == function]
        deletions = tuple(filter(_only_removes, edits))
        left = (one for one in parts if candidates.fits(one, deletions))
        shorter = {_with_removed(repair, (one,)): one for one in left}
        needless = [shorter[one] for one in trials.passing([*shorter], probes)]
        total += len(needless)
        if len(deletions) == len(edits):
            continue
        pointless = [one for one in needless if _mattered(one, trials, sample)]
        rewrites = sum(edit.cost >= REWRITE_COST and not edit.size for edit in edits)
        room -= len(pointless)
        if room < 0 or any(rewrites or one.kind != "statement" for one in pointless):
            return None
        # Common slips bring no method. Nor does one small general edit, if answers showed what mattered.
        is_small = not edits[1:] and not edits[0].is_guided and candidates.may_combine(edits[0])
        is_plain = (is_small and not has_crashed) or all(map(candidates.is_likely, edits))
        # Of a function of one statement, that one may be rewritten, but not be left idle beside new code.
        is_mostly_lost = len(needless) + rewrites > max(len(parts) / 2, not all(edit.size for edit in edits))
        is_mostly_lost |= any(one.name for one in needless)  # It was the loop that fills the answer.
        if not is_plain and (is_mostly_lost or _does_without_method(repair, parts, needless, trials, probes)):
            return None
    return total


def _does_without_method(
    repair: Candidate, parts: list[Edit], needless: list[Edit], trials: TrialCache, probes: Sequence[Probe]
) -> bool:
    """Whether a repaired function passes nearly all of its probes with no loops, or with no recursion."""
    # A call whose result is never used is no part of the method.
    calls = [(one, *more) for one in parts if one.kind == "recursion" for more in ((), needless)]
    methods = filter(None, ([one for one in parts if one.kind == "loop"], *calls))
    without = [_with_removed(repair, tuple(method)) for method in methods]
    subjects = {probe.subject for probe in probes} & {one.function for one in parts} or {probes[0].subject}
    own = [probe for probe in probes if probe.subject in subjects]
    trials.run(without, own)
    return any(len(trials.passed(one, own)) >= _NEARLY_ALL * len(own) for one in without)


def _has_answer(behaviour: Behaved) -> bool:
    return not behaviour.raised and not behaviour.overran


def _skips_a_function(repair: Candidate, trials: TrialCache, probes: Sequence[Probe]) -> bool:
    """Whether a helper function that the tests ran is no longer called."""
    tests = [probe for probe in probes if probe.test]
    sample = [probe for probe in tests if probe.failed][:_MAX_COVERED]
    before, after = (
        {place.rpartition(":")[2] for probe in sample for place in trials.covered(one, probe)}
        for one in ((), repair)
    )
    return any(map(str.isidentifier, before - after - {probe.subject for probe in tests}))


def _only_removes(edit: Edit) -> bool:
    return all(new.strip() in ("pass", "False") for _, _, new in edit.patches)


def _with_removed(repair: Candidate, removals: Candidate) -> Candidate:
    """The repair with those parts taken out, and with them any of its own changes inside them."""
    spans = [(one.file, *patch[:2]) for one in removals for patch in one.patches]
    kept = []
    for edit in repair:
        outside = [
            patch
            for patch in edit.patches
            if not any(file == edit.file and _is_inside(patch, start, end) for file, start, end in spans)
        ]
        kept.append(edit._replace(patches=tuple(outside)))
    return *kept, *removals


def _is_inside(patch: tuple[int, int, str], start: int, end: int) -> bool:
    """Whether a patch is within that text. A line that is added at its end may be inside or after it."""
    return start <= patch[0] < end and patch[1] <= end


def _mattered(removal: Edit, trials: TrialCache, probes: Sequence[Probe]) -> bool:
    """Whether the unedited code gives some answer which it does not give without this part."""
    trials.run([(), (removal,)], probes)
    pairs = ((trials.behaviour((), probe), trials.behaviour((removal,), probe)) for probe in probes)
    return any(own != other and _has_answer(own) for own, other in pairs)
