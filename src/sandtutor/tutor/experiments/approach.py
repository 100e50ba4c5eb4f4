"""Tells a repair of the learner's own method from one that goes round it."""

from collections.abc import Sequence

from sandtutor.guest.repair.editing import Edit
from sandtutor.tutor.experiments import candidates
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.repair_cell import Candidate
from sandtutor.tutor.experiments.trials import TrialCache

_MAX_SAMPLE = 12
REWRITE_COST = 5  # An edit that costs this much leaves little of its statement.


def wasted(
    repair: Candidate, removals: Sequence[Edit], trials: TrialCache, probes: Sequence[Probe], room: int
) -> int | None:
    """Count the learner's statements that the repaired functions do not need to pass the `probes`.

    None if the repair does not keep the learner's approach. A loop or a recursion that made a difference must
    not become pointless. Any other such statement counts as changed, and there is `room` for only so many.
    Nor may code from a right answer replace most of a function, all of its loops, or its recursion.
    """
    total = 0
    for function in dict.fromkeys((edit.file, edit.function) for edit in repair):
        edits = [edit for edit in repair if (edit.file, edit.function) == function]
        parts = [one for one in removals if (one.file, one.function) == function]
        deletions = tuple(filter(_only_removes, edits))
        left = (one for one in parts if one.kind == "loop" or candidates.fits(one, deletions))
        shorter = {_with_removed(repair, (one,)): one for one in left}
        needless = [shorter[one] for one in trials.passing([*shorter], probes)]
        total += len(needless)
        if len(deletions) == len(edits):
            continue
        pointless = [one for one in needless if _mattered(one, trials, probes[:_MAX_SAMPLE])]
        room -= len(pointless)
        if room < 0 or any(one.kind != "statement" for one in pointless):
            return None
        if any(edit.is_guided for edit in edits):
            lost = len(needless) + sum(edit.cost >= REWRITE_COST and not edit.size for edit in edits)
            loops = _outermost([one for one in parts if one.kind == "loop"])
            # A call whose result is never used is no part of the method.
            calls = [(one, *more) for one in parts if one.kind == "recursion" for more in ((), needless)]
            methods = [_with_removed(repair, _outermost(method)) for method in (loops, *calls) if method]
            if lost > max(len(parts) / 2, 1) or trials.passing(methods, probes):
                return None
    return total


def _only_removes(edit: Edit) -> bool:
    return all(new.strip() in ("pass", "False") for _, _, new in edit.patches)


def _outermost(parts: Sequence[Edit]) -> Candidate:
    found: Candidate = ()
    for part in parts:  # They come breadth first.
        found += (part,) * candidates.fits(part, found)
    return found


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
    return start <= patch[0] and patch[1] <= end and start < end and patch[0] < end


def _mattered(removal: Edit, trials: TrialCache, probes: Sequence[Probe]) -> bool:
    """Whether the unedited code gives some answer which it does not give without this part."""
    trials.run([(), (removal,)], probes)
    pairs = ((trials.behaviour((), probe), trials.behaviour((removal,), probe)) for probe in probes)
    return any(own != other and not own.raised and not own.overran for own, other in pairs)
