"""Records what the exercise's solution does, for candidates to be compared with.

This is done once for each exercise, in cells that hold no learner's code.
"""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.execution.reports import Behaved, Recorded
from sandtutor.exercises.content import Case
from sandtutor.guest.judge import output_markers
from sandtutor.guest.modules import module_name
from sandtutor.judge import CheckContext
from sandtutor.judge.cases import would_pass
from sandtutor.judge.context import NotRunError
from sandtutor.judge.suites import SuiteRun
from sandtutor.tutor.experiments import expected, script_cases, variations
from sandtutor.tutor.experiments.expected import Example
from sandtutor.tutor.experiments.probes import Probe, trial_input
from sandtutor.tutor.experiments.repair_cell import Budget, RepairCell
from sandtutor.tutor.experiments.trials import MAX_PROBE_STEPS, MAX_PROBES

_PER_FUNCTION, _MAX_PER_FUNCTION = 50, 100  # Probes for a repair, and inputs in all.
_MAX_VISIBLE = 100
_MAX_ALTERNATIVES = 10
_MAX_DISSENT = 0.2  # The share of the alternatives that may differ from the solution on a fair input.
# A right answer may well take several times the solution's steps.
_SOLUTION_STEPS, _VARIATION_STEPS, _VISIBLE_STEPS = 1000, 5000, 20_000
_BATCH = 100
_RECORDING_SECONDS, _CELL_SECONDS = 2, 3
_NONE = ("NoneType",)


class Reference:
    """The solution's behaviour on generated inputs, and on the tests in files.

    - `examples` has an Example for each probe of `variations()`, in the same order.
    - `reserve` has further generated inputs, on which the alternatives have not been run.
    - `visible` has the visible cases, and those made from the calls in visible test files.
    - `scripts` maps (is hidden, test number) to the calls that a test in a file makes, and what the solution
      did on them.

    With no solution, they are all empty.
    """

    def __init__(self, context: CheckContext) -> None:
        self.examples: list[Example] = []
        self.reserve: list[Example] = []
        self.visible: list[Example] = []
        self.scripts: dict[tuple[bool, int], tuple[tuple[str, ...], Behaved]] = {}
        self._steps: dict[object, int] = {}
        exercise = context.exercise
        self._source = "\n".join([*exercise.solution.values(), exercise.prelude or ""])
        self.generator = variations.InputGenerator((), "")
        if not exercise.solution:
            return
        solution = _context_for(context, exercise.solution)
        self._context = solution.varied()
        del self._context.original  # It is the weak key under which this object is cached.
        with (
            contextlib.suppress(NotRunError, UsageError),
            RepairCell(solution, Budget(_CELL_SECONDS)) as cell,
        ):
            self._record(solution, cell)
            for case in exercise.cases[:MAX_PROBES]:
                run = cell.run_once(trial_input(case) | {"steps": MAX_PROBE_STEPS})
                self._steps[case.number, case.call, case.stdin] = run.steps
            self._read_visible(cell)
            cases = [one.case for one in self.visible]
            self.generator = variations.InputGenerator(cases, self._source, exercise.provided)
            self._choose(context, self.solve(cell, self.generator.cases()))

    def variations(self) -> list[Probe]:
        """Probes that a candidate passes by agreeing with the solution on a generated input."""
        return [Probe(input_of(one), functools.partial(self.agrees, one)) for one in self.examples]

    def steps_on(self, probe: Probe) -> int:
        """How many steps the solution takes on the probe of a case, up to a limit. 0 if that is not known."""
        case = probe.test and probe.test.case
        return self._steps.get((case.number, case.call, case.stdin), 0) if case else 0

    def agrees(self, example: Example, other: Behaved) -> bool:
        """Whether `other` has the solution's answer, compared as the visible cases compare."""
        other = as_call(other) if example.is_script else other
        return not other.overran and (
            other == example.behaviour or would_pass(self._context, example.case, other)
        )

    def solve(self, cell: RepairCell, cases: Sequence[Case]) -> list[Example]:
        """Run the solution, which is in `cell`, on generated cases. Returns those that are fair to ask."""
        models: dict[str, list[Example]] = {}
        for one in self.visible:
            models.setdefault(variations.subject(one.case), []).append(one)
        scripted = {one.case.setup.partition("\n")[0] for one in self.visible if one.is_script}
        drafts = [Example(case, Behaved(), case.setup.partition("\n")[0] in scripted) for case in cases]
        found: dict[object, Example] = {}
        for draft, behaviour in zip(drafts, _run_as_calls(cell, drafts, _SOLUTION_STEPS), strict=True):
            visible = models.get(variations.subject(draft.case))
            case = visible and expected.complete(self._trimmed(draft.case, behaviour), behaviour, visible)
            if case and not (case.raises and _fails_in_setup(cell, draft)):
                key = case.setup, case.call, case.stdin, case.args, *case.inputs.items()
                found.setdefault(key, Example(case, behaviour, draft.is_script))
        return list(found.values())

    def _trimmed(self, case: Case, behaviour: Behaved) -> Case:
        """The case without the typed lines that the solution never asked for."""
        asked = behaviour.stdout.count(output_markers.PROMPT)
        if not asked or "stdin" in self._source:
            return case
        return replace(case, stdin="".join(case.stdin.splitlines(keepends=True)[:asked]))

    def _record(self, solution: CheckContext, cell: RepairCell) -> None:
        recording = solution.varied(replace(solution.job, trace="script"))
        for hidden in (False, True):
            for test in SuiteRun(recording, hidden=hidden).judge():
                trace_reports = test.outcome.trace_reports if test.outcome and test.state == "passed" else ()
                for script in (
                    one.script for one in trace_reports if isinstance(one, Recorded) and one.script
                ):
                    run = cell.run_once(trial_input(script=script))
                    if not run.behaviours[0].overran:
                        self.scripts[hidden, test.number] = script, run.behaviours[0]

    def _read_visible(self, cell: RepairCell) -> None:
        """Run the solution on the visible cases, and make cases of the calls in visible test files."""
        drafts = [Example(case, Behaved()) for case in self._context.exercise.cases_of(hidden=False)]
        for draft, behaviour in zip(drafts, run(cell, drafts[:_MAX_VISIBLE], _VISIBLE_STEPS), strict=False):
            self.visible.append(draft._replace(behaviour=behaviour))
        steps = list(
            {(one.case.setup, one.case.call): one for one in self.script_steps(hidden=False)}.values()
        )
        steps = steps[:_MAX_VISIBLE]
        drafts = [Example(replace(one.case, stdout=""), Behaved(), not one.uses_entry) for one in steps]
        for step, draft, first in zip(
            steps, drafts, _run_as_calls(cell, drafts, _VISIBLE_STEPS), strict=True
        ):
            behaviour, printed = first, first.stdout.rpartition(output_markers.CALL)[2]
            if behaviour.raised and not _fails_in_setup(cell, draft):
                case = replace(step.case, raises=behaviour.raised[0])
            elif behaviour.words[:1] != _NONE:
                case = replace(step.case, returns=expected.literal(behaviour))
            elif printed:
                case = replace(step.case, stdout=printed)
            elif step.with_arguments:
                (behaviour,) = _run_as_calls(cell, [draft._replace(case=step.with_arguments)], _VISIBLE_STEPS)
                case = replace(step.with_arguments, returns=expected.literal(behaviour))
            else:
                continue
            if case.returns or case.raises or case.stdout:
                # A test in a file usually compares floats loosely.
                case = replace(case, tolerance=1e-6 if "float" in behaviour.words[::2] else None)
                self.visible.append(Example(case, behaviour, draft.is_script))

    def script_steps(self, *, hidden: bool) -> Iterator[script_cases.ScriptCase]:
        """The calls that the visible or the hidden test files make, as cases."""
        for (is_hidden, _), (script, _) in self.scripts.items():
            if is_hidden == hidden:
                yield from script_cases.cases_of(script, module_name(self._context.exercise.files[0]))

    def _choose(self, context: CheckContext, solved: list[Example]) -> None:
        """Choose each function's examples, without the inputs on which right answers differ."""
        groups: dict[str, list[Example]] = {}
        for one in _balanced(solved):
            groups.setdefault(variations.subject(one.case), []).append(one)
        alternatives = context.exercise.alternatives[:_MAX_ALTERNATIVES]
        count = _PER_FUNCTION + 10 * bool(alternatives)
        chosen = [one for group in groups.values() for one in group[:count]]
        self.reserve = [one for group in groups.values() for one in group[count:_MAX_PER_FUNCTION]]
        votes = [vote for files in alternatives if chosen and (vote := self.votes(context, files, chosen))]
        fair = [
            one
            for at, one in enumerate(chosen)
            if sum(not vote[at] for vote in votes) <= _MAX_DISSENT * len(votes)
        ]
        self.examples = sorted(fair, key=lambda one: variations.size(one.case))

    def votes(
        self, context: CheckContext, files: Mapping[str, str], examples: Sequence[Example]
    ) -> list[bool]:
        """Whether another right answer agrees with the solution on each example. Empty if it cannot run."""
        with contextlib.suppress(NotRunError, UsageError), cell_for(context, files) as cell:
            behaviours = run(cell, examples)
            if any(one.loaded and not one.overran for one in behaviours):
                return list(map(self.agrees, examples, behaviours))
        return []


def unanimous(context: CheckContext, reference: Reference, examples: list[Example]) -> list[Example]:
    """The examples on which every alternative agrees with the solution."""
    for files in context.exercise.alternatives:
        if examples:
            examples = list(itertools.compress(examples, reference.votes(context, files, examples)))
    return examples


def _context_for(context: CheckContext, files: Mapping[str, str]) -> CheckContext:
    return context.with_files(files).varied(
        total_seconds=_RECORDING_SECONDS, cpu_seconds=0.5, wall_seconds=1.5
    )


def cell_for(context: CheckContext, files: Mapping[str, str]) -> RepairCell:
    """A cell that holds a right answer, and none of the code that `context` is checking."""
    return RepairCell(_context_for(context, files), Budget(_CELL_SECONDS))


def input_of(example: Example, steps: int = _VARIATION_STEPS) -> dict[str, Any]:
    """What the repair cell needs to run an example."""
    case = example.case
    if example.is_script:
        return trial_input(script=[f"exec({case.setup!r})", case.call or ""]) | {"steps": steps}
    return trial_input(case) | {"steps": steps}


def run(cell: RepairCell, examples: Sequence[Example], steps: int = _VARIATION_STEPS) -> list[Behaved]:
    """What the cell's unedited code does on each example."""
    inputs = [input_of(one, steps) for one in examples]
    batches = (inputs[start : start + _BATCH] for start in range(0, len(inputs), _BATCH))
    runs = (cell.attempt([()], batch, cover=True)[0].behaviours for batch in batches)
    return list(itertools.chain.from_iterable(runs))


def _run_as_calls(cell: RepairCell, examples: Sequence[Example], steps: int) -> list[Behaved]:
    pairs = zip(examples, run(cell, examples, steps), strict=True)
    return [as_call(behaviour) if one.is_script else behaviour for one, behaviour in pairs]


def as_call(behaviour: Behaved) -> Behaved:
    """The behaviour of a two-step script from `input_of`, in the form that its case would have given."""
    setup, words = behaviour.words[:2], behaviour.words[2:]
    if setup[:1] != _NONE:
        return Behaved(loaded=False, overran=behaviour.overran)
    if words[:1] == ("raises",):
        return Behaved(raised=("".join(words[1:2]).partition(":")[0],))
    return Behaved(words=words, stdout="".join(behaviour.effects[-1:]))


def _fails_in_setup(cell: RepairCell, example: Example) -> bool:
    """Whether it is the case's `setup` that raises, and not its call."""
    if not example.case.setup or example.is_script:
        return False
    return bool(run(cell, [example._replace(case=replace(example.case, call="None"))])[0].raised)


def _balanced(examples: list[Example]) -> list[Example]:
    """Reorder the examples to take each distinct answer in turn.

    Otherwise code that always returns False could agree with most of those that are kept.
    """
    seen: Counter[object] = Counter()
    turns = []
    for case, *_ in examples:
        answer = variations.subject(case), case.returns, case.raises, case.stdout, case.contains
        seen[answer] += 1
        turns.append(seen[answer])
    return [examples[at] for at in sorted(range(len(examples)), key=turns.__getitem__)]
