"""Runs candidates on probes, and remembers the results so that nothing is run twice."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from sandtutor import clock
from sandtutor.execution.reports import Behaved
from sandtutor.tutor.experiments.probes import MAX_STEPS, Probe
from sandtutor.tutor.experiments.repair_cell import OVERRAN, Budget, Candidate, RepairCell

_STEP_FACTOR = 6  # An edited program may take this many times the steps of the original.
_MIN_STEPS, _STEPS_IF_ENDLESS, _MAX_USUAL_STEPS = 500, 4000, 1500
MAX_PROBE_STEPS = 5000  # A probe that takes more is too slow to try every candidate on.
MAX_PROBES = 60
_FIRST_TRIALS, _MAX_TRIALS = 16, 400  # In one command. Sending it costs about as much as ten trials.
_STEPS_PER_DRAWN_BYTE = 6  # Steps count only the learner's lines, and most of a drawing's time is turtle's.
_Key = tuple[object, ...]
_Results = dict[Probe, Behaved]


class TrialCache:
    """What each candidate did on each probe.

    `cells` has one for hidden tests under True, and one for visible tests under False. They are kept apart so
    that hidden inputs cannot leak: all that is taken from the hidden cell is which candidates pass.
    """

    def __init__(self, cells: dict[bool, RepairCell], budget: Budget) -> None:
        self._budget = budget
        self._cells = cells
        self._done: dict[_Key, _Results] = {}
        self._covered: dict[tuple[_Key, Probe], frozenset[str]] = {}
        self._rejections: Counter[Probe] = Counter()

    def calibrate(self, probes: Iterable[Probe], solution_steps: Callable[[Probe], int]) -> list[Probe]:
        """Run the unedited code, and return the probes that give the judge's verdict and are fast enough.

        It also sets how many steps a candidate may take on each.
        """
        steps: dict[Probe, int] = {}
        is_endless = False
        for probe in itertools.islice(probes, MAX_PROBES):
            outcome = probe.test and probe.test.outcome
            if probe.failed and (is_endless or not outcome or outcome.limit):
                known = solution_steps(probe) if outcome and outcome.stuck else 0
                enough = _STEP_FACTOR * known + 2 * _MIN_STEPS if known else _STEPS_IF_ENDLESS
                probe.input["steps"] = min(enough, _STEPS_IF_ENDLESS)
            run = self._cells[probe.hidden].run_once(probe.input)
            behaviour = self._charge_for_verdict(probe, run.behaviours[0])
            self._covered[(), probe] = run.covered
            self._done.setdefault((), {})[probe] = behaviour
            is_endless |= behaviour.overran and probe.failed
            if probe.accepts(behaviour) != probe.failed:
                steps[probe] = max(0 if behaviour.overran else run.steps, solution_steps(probe))
        # A test that failed at once says nothing of how long the right answer takes.
        usual = min(max(steps.values(), default=0), _MAX_USUAL_STEPS)
        for probe, taken in steps.items():
            is_known = self.behaviour((), probe).words or solution_steps(probe)
            least = _MIN_STEPS if is_known else _STEPS_IF_ENDLESS
            probe.input["steps"] = min(_STEP_FACTOR * max(taken, usual * probe.failed) + least, MAX_STEPS)
        fast = [probe for probe, taken in steps.items() if taken < MAX_PROBE_STEPS]
        return fast if any(probe.failed for probe in fast) else [*dict.fromkeys([*[*steps][:1], *fast])]

    def run(self, candidates: Sequence[Candidate], probes: Sequence[Probe]) -> None:
        """Run each candidate on those of the probes that it has not been run on yet."""
        self._run(self._with_results(candidates), probes)

    def _with_results(self, candidates: Sequence[Candidate]) -> list[tuple[Candidate, _Results]]:
        return [(one, self._done.setdefault(_key(one), {})) for one in candidates]

    def _run(self, entries: list[tuple[Candidate, _Results]], probes: Sequence[Probe]) -> None:
        for hidden, cell in self._cells.items():
            wanted = tuple(probe for probe in probes if probe.hidden == hidden)
            todo: dict[tuple[Probe, ...], dict[int, tuple[Candidate, _Results]]] = {}
            for one, done in entries if wanted else ():
                if missing := tuple(itertools.filterfalse(done.__contains__, wanted)):
                    todo.setdefault(missing, {})[id(done)] = one, done
            for missing, group in todo.items():
                runs = cell.attempt([one for one, _ in group.values()], [probe.input for probe in missing])
                for (_, done), run in zip(group.values(), runs, strict=True):
                    for probe, behaviour in zip(missing, run.behaviours, strict=True):
                        done[probe] = self._charge_for_verdict(probe, behaviour)

    def _charge_for_verdict(self, probe: Probe, behaviour: Behaved) -> Behaved:
        """Judge the behaviour now, and charge the time to the budget. Comparing output can be slow."""
        self._budget.steps -= _STEPS_PER_DRAWN_BYTE * len(behaviour.drawing)
        if probe.has_judged(behaviour):
            return behaviour
        if self._budget.seconds <= 0:
            return OVERRAN
        began = clock.now()
        probe.accepts(behaviour)
        self._budget.seconds -= clock.now() - began
        return behaviour

    def behaviour(self, candidate: Candidate, probe: Probe) -> Behaved:
        return self._done[_key(candidate)][probe]

    def passed(self, candidate: Candidate, probes: Sequence[Probe]) -> set[Probe]:
        """The probes that a candidate passed. It must have been run on them."""
        done = self._done.get(_key(candidate), {})
        return {probe for probe in probes if probe.accepts(done[probe])}

    def passing(self, candidates: Sequence[Candidate], probes: Sequence[Probe]) -> list[Candidate]:
        """Return the candidates that pass all of the probes. One that fails is run no further.

        The first probe goes first, and then those that have most often stopped a candidate.
        """
        alive, trials = self._with_results(candidates), _FIRST_TRIALS
        left = [*probes[:1], *sorted(probes[1:], key=lambda one: -self._rejections.get(one, 0))]
        while alive and left:
            count = trials // len(alive) or 1
            now, left, trials = left[:count], left[count:], min(3 * trials, _MAX_TRIALS)
            self._run(alive, now)
            for probe in now:
                before, alive = len(alive), [pair for pair in alive if probe.accepts(pair[1][probe])]
                if len(alive) < before:
                    self._rejections[probe] += before - len(alive)
        return [one for one, _ in alive]

    def telling(self, probes: Sequence[Probe]) -> list[Probe]:
        """The first probe, and those that have stopped a candidate. Few pass these and fail another."""
        return [*probes[:1], *filter(self._rejections.__contains__, probes[1:])]

    def take_passing(self, queue: list[Candidate], probes: Sequence[Probe], count: int) -> list[Candidate]:
        """Take candidates from the front of `queue` until `count` have passed, and return those."""
        found: list[Candidate] = []
        while queue and (wanted := count - len(found)):
            queue[:] = self.passing(queue, self.telling(probes))
            found += self.passing(queue[:wanted], probes)
            del queue[:wanted]
        return found

    def covered(self, candidate: Candidate, probe: Probe) -> frozenset[str]:
        """The lines and functions that the candidate runs on this probe, each as `file:what`."""
        key = _key(candidate), probe
        if key not in self._covered:
            self._covered[key] = self._cells[probe.hidden].run_once(probe.input, candidate).covered
        return self._covered[key]


def _key(candidate: Candidate) -> _Key:
    return tuple([(edit.file, edit.patches) for edit in candidate])
