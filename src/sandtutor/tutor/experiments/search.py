"""Searches for the smallest set of edits with which the learner's code passes every probe.

The functions that fail their tests are repaired one after another. For each, the search tries single edits,
then parts of the routes to right answers, and then both again on top of the edits that got it further.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set

from sandtutor.guest.repair.editing import Edit
from sandtutor.tutor.experiments import approach, candidates
from sandtutor.tutor.experiments.probes import Probe
from sandtutor.tutor.experiments.proposals import Proposals
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate
from sandtutor.tutor.experiments.trials import TrialCache

_MAX_RANKED, _MAX_COMPARED, _MAX_ROUNDS = 8, 4, 3
_STATEMENT_COST, _WASTE_COST = 2, 1.5  # For each statement that a repair changes, or leaves with no use.
_ADDED_COST, _BORROWED_COST = 0.5, 1.25
_MAX_SCORED = 50  # Edits that may have helped, to be run on all tests and on a sample of generated inputs.
_SAMPLE = 12
_WIDTHS = (6, 5, 2)  # How many candidates get a second edit, a third, and a fourth.
# A loop that can never end has a line and an explanation already, and its candidates are the slowest to try.
_WIDTHS_IF_STUCK = (4,)
_MAX_ALIKE = 2  # Of those, how many may end in the same kind of edit.
_MAX_ROUTE = 9  # Of a longer route, the subsets are too many to try.
_MAX_SUBSET = 3
_GUARD_COST = 3
_MAX_PRUNED = 10
# Kinds of edit that can get an empty input right by accident.
_INDIRECT_KINDS = [
    "boundary",
    "early_return",
    "off_by_one",
    "range_off_by_one",
    "branch_order",
    "extra_condition",
    "flipped_condition",
]


class RepairSearch:
    """The search over one submission's edits.

    `tests` are the probes of the real tests, and the first is the `focus`: the failing test that the
    learner is shown. On the `generated` probes, a repaired function must agree with the solution.
    `names` are those that the visible tests use.
    """

    def __init__(
        self,
        trials: TrialCache,
        budget: Budget,
        proposals: Proposals,
        tests: list[Probe],
        generated: list[Probe],
        names: Set[str],
    ) -> None:
        self._trials, self._budget, self._proposals = trials, budget, proposals
        self._tests, self._generated, self._names = tests, generated, names
        self.focus = tests[0]
        # Generated inputs are no larger than the tests, and an endless candidate takes all of its steps.
        most = 2 * max(test.input["steps"] for test in tests)
        for probe in generated:
            probe.input["steps"] = min(probe.input["steps"], most)
        self._scores: dict[Candidate, float] = {}
        self._rejected: list[set[Edit]] = []
        self._partial: list[Candidate] = []  # They repair the focus's function, but maybe not the others.

    def repairs(self) -> list[Candidate]:
        """The small repairs that pass every probe and keep the learner's approach, the best first."""
        found: list[Candidate] = [()]
        done: list[str] = []
        for subject in self._failing_subjects():
            done.append(subject)
            goal = self._goal(done)
            if not self._trials.passing(found[:1], goal):
                self._proposals.suspects = self._suspects(subject)
                found = self._solve(found[0], goal)
            if not found:
                break
            if subject == self.focus.subject:
                self._partial = found
        return found

    def partial_repair(self) -> Candidate:
        """Edits that are short of a proof, and yet unlikely to help by luck. Empty if there are none.

        They either repair the focus's whole function in small steps, or are one common slip that puts the
        focus right, breaks no test, and agrees with the solution more often.
        """
        trials, focus = self._trials, self.focus
        if self._partial and all(edit.cost < approach.REWRITE_COST for edit in self._partial[0]):
            return self._partial[0]
        needed = [focus, *(probe for probe in self._tests if not probe.failed)]
        likely = [one for one in self._added((), self._proposals.general, focus) if one[0].cost < 2]
        safe = trials.passing(likely, needed)
        sample = [probe for probe in self._goal([focus.subject]) if probe not in needed]
        trials.run([(), *safe], sample)
        least = len(trials.passed((), sample)) + (not trials.behaviour((), focus).raised and bool(sample))
        gains = {one: count for one in safe if (count := len(trials.passed(one, sample))) >= least}
        return max(gains, key=gains.__getitem__, default=())

    def _failing_subjects(self) -> list[str]:
        """The functions whose tests fail: first those that the focus's function calls, and then that one."""
        own, *others = dict.fromkeys(probe.subject for probe in self._tests if probe.failed)
        ran = {place.rpartition(":")[2] for place in self._trials.covered((), self.focus)}
        return [*(name for name in others if name in ran), own, *(name for name in others if name not in ran)]

    def _suspects(self, subject: str) -> set[str]:
        """The functions that a subject's failing tests ran, and the subject, which the code may lack."""
        failing = (probe for probe in self._tests if probe.failed and probe.subject == subject)
        ran = {place.rpartition(":")[2] for probe in failing for place in self._trials.covered((), probe)}
        return {name for name in ran if not name.isdigit()} | ({subject} & self._names)

    def _goal(self, subjects: Sequence[str]) -> list[Probe]:
        """The probes that must pass once these functions are repaired."""
        tests = (probe for probe in self._tests if probe.subject in subjects or not probe.failed)
        return [*tests, *(probe for probe in self._generated if probe.subject in subjects)]

    def _solve(self, base: Candidate, goal: list[Probe]) -> list[Candidate]:
        """The best candidates that add edits to `base` and pass the `goal`."""
        proposals, probes = self._proposals, self._failing_first(base, goal)
        slips = self._best(self._added(base, proposals.general, probes[0]), probes)
        if slips and (candidates.is_likely(slips[0][-1]) or _is_plain_guard(slips[0])):
            return slips
        singles = self._added(base, proposals.singles, probes[0])
        found = self._best(singles, probes)
        # An edit that leaves some of the learner's lines idle may be working round their mistakes.
        if found and self._scores[found[0]] == _rank(found[0]):
            return found
        found = sorted([*found, *self._along_routes(base, probes)], key=self._scores.__getitem__)
        if found and candidates.size(found[0]) - candidates.size(base) < _MAX_SUBSET:
            return found
        steps = {base: singles}
        widths = _WIDTHS if len(goal) > len(self._goal([])) + 1 else _WIDTHS[:1]
        outcome = self.focus.test and self.focus.test.outcome
        for width in _WIDTHS_IF_STUCK if outcome and outcome.stuck else widths:
            starts, steps = self._promising(steps, goal)[: width // 2 if found else width], {}
            for start in starts:
                probes = self._failing_first(start, goal)
                steps[start] = self._added(start, proposals.singles, probes[0])
                if more := self._best(steps[start], probes) or (
                    not found and self._along_routes(start, probes)
                ):
                    return sorted([*more, *found], key=self._scores.__getitem__)
            if found:
                break
        return found

    def _failing_first(self, candidate: Candidate, goal: list[Probe]) -> list[Probe]:
        self._trials.run([candidate], goal)
        passed = self._trials.passed(candidate, goal)
        return sorted(goal, key=passed.__contains__)

    def _added(self, start: Candidate, edits: Iterable[Edit], failing: Probe) -> list[Candidate]:
        """`start` with each edit that fits, stays within the limit, and is in code that the probe runs."""
        covered = self._trials.covered(start, failing)
        reached = (edit for edit in edits if candidates.is_reached(edit, covered, by_line=not start))
        usable = (edit for edit in reached if not start or candidates.may_combine(edit))
        return self._small((*start, edit) for edit in usable if candidates.fits(edit, start))

    def _small(self, found: Iterable[Candidate]) -> list[Candidate]:
        return [one for one in found if candidates.size(one) <= self._proposals.limit]

    def _along_routes(self, start: Candidate, probes: list[Probe]) -> list[Candidate]:
        """The best candidates that add a part of one route to `start`."""
        covered = self._trials.covered(start, probes[0])
        routes = [
            tuple(edit for edit in route if candidates.fits(edit, start))
            for route in self._proposals.routes
            if any(candidates.is_reached(edit, covered, by_line=False) for edit in route)
        ]
        for count in range(2, _MAX_SUBSET + 1):
            short = (route for route in routes if len(route) <= _MAX_ROUTE)
            subsets = dict.fromkeys(part for route in short for part in itertools.combinations(route, count))
            if found := self._best(self._small(start + part for part in subsets), probes):
                return found
        long = [start + route for route in routes if route[_MAX_SUBSET:]]
        whole = self._trials.take_passing(long, probes, _MAX_PRUNED)
        return self._best(self._small(self._pruned(whole, probes)), probes)

    def _pruned(self, found: list[Candidate], probes: list[Probe]) -> list[Candidate]:
        """Drop from each passing candidate, last first, every edit that it passes without.

        Only the outcome is run on all probes. One that stops it is among the telling ones in the next round.
        """
        while True:
            telling = self._trials.telling(probes)
            pruned = self._pruned_by(found, telling)
            if self._trials.passing(pruned, probes) == pruned or self._trials.telling(probes) == telling:
                return pruned

    def _pruned_by(self, found: list[Candidate], probes: list[Probe]) -> list[Candidate]:
        pending = [list(one) for one in found]
        while any(pending):
            shorter = [
                candidates.without(one, left.pop()) if left else one
                for one, left in zip(found, pending, strict=True)
            ]
            passing = self._trials.passing(shorter, probes)
            found = [new if new in passing else old for old, new in zip(found, shorter, strict=True)]
        return found

    def _best(self, tried: Sequence[Candidate], probes: list[Probe]) -> list[Candidate]:
        """Those that pass, without needless edits, and only if they keep the learner's approach."""
        trials = self._trials
        queue = sorted(trials.passing([*filter(self._is_open, tried)], trials.telling(probes)), key=_rank)
        if trials.take_passing([one for one in queue if one[-1].kind == "empty_case"], probes, 1):
            queue.sort(key=lambda one: one[-1].kind in _INDIRECT_KINDS)
        for _ in range(_MAX_ROUNDS):
            if found := self._best_of(trials.take_passing(queue, probes, _MAX_RANKED), probes):
                return found
            queue = [*filter(self._is_open, queue)]
        return []

    def _is_open(self, candidate: Candidate) -> bool:
        """Whether no part of it passes by going round the learner's code, which no more edits mend."""
        return not self._rejected or not any(map({*candidate}.issuperset, self._rejected))

    def _best_of(self, passing: list[Candidate], probes: list[Probe]) -> list[Candidate]:
        if any(one[-1].kind == "empty_case" for one in passing):
            passing = [one for one in passing if one[-1].kind not in _INDIRECT_KINDS]
        if any(map(_is_plain_guard, passing)):
            passing = [one for one in passing if _is_plain_guard(one) or candidates.is_likely(one[-1])]
        if any(one[1:] for one in passing):
            shortest = sorted(dict.fromkeys(self._pruned(passing, probes)), key=_rank)[:_MAX_COMPARED]
            passing = [
                *dict.fromkeys(self._pruned([self._simplified(one, probes) for one in shortest], probes))
            ]
        scores: dict[Candidate, float] = {}
        for one in sorted(passing, key=_rank):
            if (wasted := self._wasted(one, probes)) is None:
                self._rejected.append({*one})
                continue
            scores[one] = self._scores[one] = _rank(one) + _WASTE_COST * wasted
            if not wasted or len(scores) == _MAX_COMPARED:  # With no waste, no later one can do better.
                break
        return sorted(scores, key=scores.__getitem__)[:2]

    def _simplified(self, repair: Candidate, probes: list[Probe]) -> Candidate:
        """Replace each edit with a likelier one at its line, whose words are more exact, if it can."""
        for at, edit in enumerate(repair):
            others = candidates.without(repair, repair[at])
            likelier = [
                (*repair[:at], one, *repair[at + 1 :])
                for one in self._proposals.singles
                if (one.file, one.line) == (edit.file, edit.line)
                and one.cost < edit.cost
                and candidates.fits(one, others)
            ]
            repair = min([repair, *self._trials.passing(likelier, probes)], key=_rank)
        return repair

    def _wasted(self, repair: Candidate, probes: list[Probe]) -> int | None:
        """As `approach.wasted`. With no generated input to expose luck, unlikely edits must help alone."""
        if repair[1:] and not any(probe.test is None for probe in probes):
            alone = (edit for edit in repair if not candidates.is_likely(edit))
            if sum(not self._trials.passing([(edit,)], [self.focus]) for edit in alone) > 1:
                return None
        room = self._proposals.limit - candidates.size(repair)
        wasted = approach.wasted(repair, self._proposals.removals, self._trials, probes, room)
        return wasted if self._budget else None  # A trial that was not run makes any statement look needed.

    def _promising(self, steps: dict[Candidate, list[Candidate]], goal: list[Probe]) -> list[Candidate]:
        """The candidates to add another edit to, the best first. No two of them behave alike.

        `steps` has each earlier candidate with those that add one edit to it.
        """
        trials = self._trials
        tests = [probe for probe in goal if probe.test]
        generated = [probe for probe in goal if not probe.test]
        sample = [*tests, *generated[:: len(generated) // _SAMPLE + 1]]
        further = [one for start, tried in steps.items() for one in self._further(start, tried, goal)]
        scored = [one for _, one in sorted(further, key=lambda pair: (pair[0], _rank(pair[1])))[:_MAX_SCORED]]
        trials.run(scored, sample)
        rejected = trials.passing(
            [one for one in scored if len(trials.passed(one, sample)) == len(sample)], goal
        )
        scored = [one for one in scored if one not in rejected]

        def promise(one: Candidate) -> float:
            passed = trials.passed(one, sample)
            crashes = sum(
                bool(trials.behaviour(one, probe).raised) for probe in sample if probe not in passed
            )
            return (
                (len(passed) - crashes / 3) * 10 / len(sample) - candidates.cost(one) - candidates.size(one)
            )

        distinct: dict[tuple[int, ...], Candidate] = {}
        alike: Counter[object] = Counter()
        for one in sorted(scored, key=promise, reverse=True):
            behaviours = tuple(id(trials.behaviour(one, probe)) for probe in sample)
            if behaviours not in distinct and alike[idea := (one[:-1], one[-1].kind)] < _MAX_ALIKE:
                distinct[behaviours] = one
                alike[idea] += 1
        return [*distinct.values()]

    def _further(
        self, start: Candidate, tried: list[Candidate], goal: list[Probe]
    ) -> Iterator[tuple[int, Candidate]]:
        """The candidates that do better than `start` on a probe that it fails, each with a rank from 0."""
        trials, probe = self._trials, self._failing_first(start, goal)[0]
        before = trials.behaviour(start, probe)
        tried = [one for one in tried if candidates.may_combine(one[-1]) and self._is_open(one)]
        trials.run(tried, [probe])
        for one in tried if self._budget else ():
            after, cost = trials.behaviour(one, probe), one[-1].cost
            if (
                after is before
                or (after.overran and (cost or not before.raised))
                or "SyntaxError" in after.raised
            ):
                continue
            if probe.accepts(after):
                yield cost, one
            elif before.raised or before.overran:
                if not after.raised or cost <= 1:
                    yield cost + 1, one
            elif not after.raised and candidates.is_likely(one[-1]):
                yield cost + 2, one


def _is_plain_guard(candidate: Candidate) -> bool:
    """Whether it ends with a check for an empty input, in a function that had none."""
    return candidate[-1].kind == "empty_case" and candidate[-1].cost <= _GUARD_COST


def _rank(candidate: Candidate) -> float:
    """Lower is better. At equal cost, a change of the learner's own line beats adding or removing one.

    A line from a right answer ranks lower still, since it may only go round a line that is wrong.
    """
    others = sum(edit.size * (_BORROWED_COST if edit.is_guided else _ADDED_COST) for edit in candidate)
    return _STATEMENT_COST * candidates.size(candidate) + candidates.cost(candidate) + others
