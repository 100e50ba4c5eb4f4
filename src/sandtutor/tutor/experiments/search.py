"""Searches for one edit, and then for two, with which the learner's code passes every probe."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sandtutor.guest.repair.editing import ANYWHERE, Edit
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate
from sandtutor.tutor.experiments.trials import TrialCache

_MAX_RANKED = 25
_MAX_PARTIAL_FIXES = 40
_MAX_FIRST_EDITS = 8
_MAX_LIKELY_COST = 2  # An edit that costs less than this seldom helps by chance.
_WORKING_FUNCTION_COST = 2  # Added to the cost of an edit in a function that passes its own tests.
_MIN_AGREEMENT = 0.9  # With this agreement, the edited code counts as right.
_MIN_GAIN = 0.2  # The agreement that an unlikely edit must add.
# Kinds of edit that often get an empty input right by accident.
_INDIRECT_KINDS = (
    "boundary",
    "early_return",
    "range_off_by_one",
    "branch_order",
    "extra_condition",
    "flipped_condition",
)


class Fix(NamedTuple):
    """A candidate that helps. The feedback is about the first of its edits.

    `fixes` are the failing probes that it puts right. `agreement` is the share of those probes' variations on
    which the edited code gives the solution's answer, or None if there are no variations.
    """

    edits: Candidate
    fixes: frozenset[Probe]
    agreement: float | None


class RepairSearch:
    """The search over one submission's edits.

    Its focus is the first failing probe: the test that the learner is shown.
    """

    def __init__(
        self,
        trials: TrialCache,
        budget: Budget,
        edits: list[Edit],
        probes: list[Probe],
        variations: list[Probe],
    ) -> None:
        self._trials = trials
        self._budget = budget
        self._probes = probes
        self._failing = [probe for probe in probes if probe.failed]
        self._focus = self._failing[0]
        self._same_subject = [probe for probe in probes if probe.subject == self._focus.subject]
        self._variations = variations
        self._partial: list[Candidate] = []
        self._edits = self._penalise_working_functions(edits)

    def _penalise_working_functions(self, edits: list[Edit]) -> list[Edit]:
        """Raise the cost of edits in functions that pass their own tests, which are seldom at fault."""
        in_doubt = {probe.subject for probe in self._failing}
        tested = [self._trials.covered((), probe) for probe in self._probes if probe.subject not in in_doubt]
        sound = {place for covered in tested for place in covered if not place.endswith(("<module>", "__"))}
        return [
            edit._replace(cost=edit.cost + _WORKING_FUNCTION_COST)
            if edit.cost and f"{edit.file}:{edit.function}" in sound
            else edit
            for edit in edits
        ]

    def repairs(self, *, pairs: bool) -> Iterator[Fix]:
        """Yield the candidates that pass every probe, the best first.

        `pairs` is false if two edits cannot be enough, because a function is unwritten. A second edit is then
        sought only to put the focus's own function right.
        """
        trials, focus = self._trials, self._focus
        reached = trials.covered((), focus)
        singles = [(edit,) for edit in self._edits if _is_reached(edit, reached, by_line=True)]
        fix_focus = self._without_indirect_fixes(trials.passing(singles, [focus]))
        self._partial += fix_focus
        yield from self._credible(trials.passing(fix_focus, self._probes))
        whole: list[Candidate] = []
        for first in self._first_edits(singles, fix_focus):
            goal = self._probes if pairs else self._same_subject
            if not self._budget or not (left := self._still_failing(first, goal)):
                continue
            covered = trials.covered(first, left[0])
            seconds = [
                (*first, edit)
                for edit in self._edits
                if _is_reached(edit, covered, by_line=False) and not _overlap(first[0], edit)
            ]
            survivors = trials.passing(trials.passing(seconds, left[:1]), left)
            whole += trials.passing(survivors, self._probes)
            self._partial += survivors
            if any(found.agreement in (1, None) for found in self._ranked(whole)):
                break
        yield from self._credible(whole)

    def partial_repair(self) -> Fix | None:
        """A candidate short of a repair: it fixes the focus, breaks no test, and is unlikely to be luck."""
        trials = self._trials
        needed = {self._focus, *(probe for probe in self._probes if not probe.failed)}
        safe = self._ranked([one for one in self._partial if needed <= trials.passed(one, self._probes)])
        alike = {probe for probe in self._same_subject if probe.failed}
        (before,) = self._agreement([()], [self._focus])
        for found in safe:
            share = found.agreement
            is_right = _is_likely(found.edits) if share is None else share >= _MIN_AGREEMENT
            if is_right and alike <= found.fixes:
                return found
        for found in safe:
            gain = (found.agreement or 0) - (before or 0)
            helps = gain > 0 or (gain == 0 and bool(trials.behaviour((), self._focus).raised))
            if helps and not found.edits[1:] and _is_likely(found.edits):
                return found
        return None

    def _without_indirect_fixes(self, fix_focus: list[Candidate]) -> list[Candidate]:
        """Drop edits that fix an empty input by accident, if a guard for that input does as much."""
        self._trials.run(fix_focus, self._probes)
        fixes = {one: self._trials.passed(one, self._failing) for one in fix_focus}
        guarded = [fixed for one, fixed in fixes.items() if one[0].kind == "empty_case"]
        return [one for one in fix_focus if one[0].kind not in _INDIRECT_KINDS or fixes[one] not in guarded]

    def _credible(self, candidates: Sequence[Candidate]) -> Iterator[Fix]:
        """Rank the candidates, and drop those that seem to pass only because the tests are weak."""
        for found in self._ranked(candidates):
            (before,) = self._agreement([()], list(found.fixes))
            if found.agreement is None or before is None:
                is_sound = not found.edits[1:] or self._helps_alone(found.edits[0])
            else:
                least_gain = 0 if _is_likely(found.edits) else _MIN_GAIN * len(found.edits)
                is_sound = found.agreement >= _MIN_AGREEMENT or found.agreement - before >= least_gain
            if is_sound:
                yield found

    def _helps_alone(self, edit: Edit) -> bool:
        """Whether the first of two edits is a likely one, or by itself fixes the focus and breaks nothing."""
        needed = [self._focus, *(probe for probe in self._probes if not probe.failed)]
        return _is_likely((edit,)) or bool(self._trials.passing([(edit,)], needed))

    def _still_failing(self, candidate: Candidate, goal: list[Probe]) -> list[Probe]:
        passed = self._trials.passed(candidate, goal)
        return [probe for probe in goal if probe not in passed]

    def _first_edits(self, singles: Sequence[Candidate], fix_focus: list[Candidate]) -> list[Candidate]:
        """The most promising edits to combine with a second one. No two of them behave alike."""
        trials, focus = self._trials, self._focus
        before = trials.behaviour((), focus)
        moved = [
            one
            for one in singles
            if trials.behaviour(one, focus) is not before and not trials.passed(one, [focus])
        ]
        further = [one for one in moved if one[0].cost <= 2 and self._gets_further(one)]
        partial_fixes = further[:_MAX_PARTIAL_FIXES]
        trials.run(partial_fixes, self._probes)
        distinct: dict[tuple[int, ...], Candidate] = {}
        for one in sorted([*fix_focus, *partial_fixes], key=self._rank_as_first):
            distinct.setdefault(tuple(id(trials.behaviour(one, probe)) for probe in self._probes), one)
        return list(distinct.values())[:_MAX_FIRST_EDITS]

    def _gets_further(self, candidate: Candidate) -> bool:
        """Whether the edited code runs to its end, or a cheap edit at least changes how it crashes."""
        before, after = (
            self._trials.behaviour((), self._focus),
            self._trials.behaviour(candidate, self._focus),
        )
        if after.overran or (after.raised and "SyntaxError" in after.raised):
            return False
        return not after.raised or (bool(before.raised or before.overran) and candidate[0].cost <= 1)

    def _rank_as_first(self, candidate: Candidate) -> tuple[float, ...]:
        passed = self._trials.passed(candidate, self._probes)
        broken = sum(not probe.failed and probe not in passed for probe in self._probes)
        return (broken + 2 * candidate[0].cost - len(passed), candidate[0].cost)

    def _ranked(self, candidates: Sequence[Candidate]) -> list[Fix]:
        trials = self._trials
        fixes = {one: frozenset(trials.passed(one, self._failing)) for one in candidates}
        best = sorted(fixes, key=lambda one: (-len(fixes[one]), len(one), _cost(one)))[:_MAX_RANKED]
        shares = self._agreement(best, [probe for one in best for probe in fixes[one]])
        found = [Fix(self._in_order(one), fixes[one], share) for one, share in zip(best, shares, strict=True)]
        return sorted(
            found, key=lambda one: (-len(one.fixes), -(one.agreement or 0), len(one.edits), _cost(one.edits))
        )

    def _agreement(self, candidates: Sequence[Candidate], about: Sequence[Probe]) -> list[float | None]:
        """For each candidate, the share of variations on which it agrees with the solution."""
        subjects = {probe.subject for probe in about}
        variations = [probe for probe in self._variations if probe.subject in subjects]
        if not variations:
            return [None] * len(candidates)
        self._trials.run(candidates, variations)
        return [len(self._trials.passed(one, variations)) / len(variations) for one in candidates]

    def _in_order(self, candidate: Candidate) -> Candidate:
        """Put first the edit that the feedback should be about: the one that alone puts the focus right.

        If both are in one line, they rewrite it, and a wrong name then says more than the operator beside it.
        """
        if candidate[1:] and candidate[0].line == candidate[1].line and candidate[0].cost > 1:
            return tuple(sorted(candidate, key=lambda edit: edit.kind != "wrong_name"))
        alone = self._trials.passing([(edit,) for edit in candidate], [self._focus]) if candidate[1:] else []
        return tuple(sorted(candidate, key=lambda edit: (edit,) not in alone))


def _cost(candidate: Candidate) -> float:
    """How unlikely the edits are to be the learner's real mistake. Lower is likelier."""
    return sum(edit.cost + len(edit.also) / 10 for edit in candidate)


def _is_likely(candidate: Candidate) -> bool:
    return _cost(candidate) < _MAX_LIKELY_COST * len(candidate)


def _is_reached(edit: Edit, covered: frozenset[str], *, by_line: bool) -> bool:
    """Whether the test ran the code that the edit changes. If not, the edit cannot help."""
    if edit.needs == ANYWHERE:
        return True
    return f"{edit.file}:{edit.needs if by_line and edit.needs else edit.function}" in covered


def _overlap(first: Edit, second: Edit) -> bool:
    return first.file == second.file and any(
        one[:2] == other[:2] or (one[0] < other[1] and other[0] < one[1])
        for one in first.patches
        for other in second.patches
    )
