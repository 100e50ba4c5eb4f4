"""Finds gaps in an exercise's tests: small edits that make the solution wrong, and still pass every test.

This is mutation testing, with the tutor's repair edits as the mutations. An edit counts as wrong only if a
generated input shows it, so edits that leave the solution right are never listed.
"""

import contextlib
import difflib
import functools
import json
import re
import textwrap
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from sandtutor import clock, judge
from sandtutor.errors import ExerciseError, UsageError
from sandtutor.execution.reports import Behaved
from sandtutor.exercises import Exercise
from sandtutor.exercises.content import Case
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import CheckContext, CheckOutcome
from sandtutor.judge.cases import would_pass
from sandtutor.judge.context import NotRunError
from sandtutor.result import Record
from sandtutor.runner import Runner
from sandtutor.sandbox.cell import UnsupportedFeatureError
from sandtutor.tutor.experiments import expected, probes, variations
from sandtutor.tutor.experiments.expected import Example
from sandtutor.tutor.experiments.reference import Reference, input_of, unanimous
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate, RepairCell, edited

MAX_GAPS, MAX_SHOWN = 5, 3
_MAX_EDITS, _MAX_SURVIVORS = 1500, 200
_SECONDS = 10  # For trying the edits, and as much again for the judge.
_MAX_STEPS = 20_000
_SPARE_SPACES = re.compile(r"""('[^']*'|"[^"]*")|(?<=\S)  +""")  # Edits pad their operators. Strings stay.


class WrongEdit(Record, frozen=True):
    """One edit of the solution. `diff` has the lines that it removes and adds, after `- ` and `+ `."""

    file: str
    line: int
    diff: tuple[str, ...]


class Gap(Record, frozen=True):
    """Wrong edits that the tests let through, and the source of one test that would catch them all.

    `test` is a `[[case]]` table, or else a pytest function. `more` counts the edits that are not listed.
    """

    edits: tuple[WrongEdit, ...]
    more: int
    test: str
    is_test_function: bool = False


def find_gaps(runner: Runner, solved: CheckOutcome) -> list[Gap]:
    """The gaps that the most edits slip through. `solved` is a check that the solution passed."""
    content = solved.context.exercise
    # No learner sees the outcome, so the inputs may be modelled on the hidden cases too.
    exercise = Exercise(replace(content, cases=tuple(replace(case, hidden=False) for case in content.cases)))
    context = CheckContext(runner.backend, runner.policy, exercise, content.solution, for_teacher=True)
    with contextlib.suppress(NotRunError, UsageError, UnsupportedFeatureError):
        return runner.in_slot(lambda: list(_gaps(context)))
    return []


def _gaps(context: CheckContext) -> Iterator[Gap]:
    """Choose inputs one by one, each time the smallest that catches the most of the remaining edits."""
    reference = Reference(context)
    examples = unanimous(context, reference, [*reference.examples, *reference.reserve])
    examples.sort(key=lambda one: variations.size(one.case))
    caught = _caught_edits(context, reference, examples) if examples else []
    confirmer = _Confirmer(context)
    for _ in range(4 * MAX_GAPS):
        if not any(caught) or confirmer.gaps == MAX_GAPS:
            return
        at = max(range(len(caught)), key=lambda at: len(caught[at]))
        edits, example = caught[at], examples[at]
        caught = [[edit for edit in others if edit not in edits] for others in caught]
        if passing := confirmer.passing(edits):
            shown = tuple(_describe(context, edit) for edit in passing[:MAX_SHOWN])
            test = _as_function(example.case) if example.is_script else _as_toml(example.case)
            yield Gap(shown, len(passing) - len(shown), test, example.is_script)


def _caught_edits(
    context: CheckContext, reference: Reference, examples: Sequence[Example]
) -> list[list[Edit]]:
    """For each example, the edits that fail it although they seem to pass every test."""
    caught: list[list[Edit]] = [[] for _ in examples]
    budget = Budget(_SECONDS)
    budget.candidates, budget.steps = 20 * budget.candidates, 10 * budget.steps
    with RepairCell(context, budget) as cell:
        proposed = [edit for edit in cell.propose([])[0] if not _only_adds_lines(edit)][:_MAX_EDITS]
        edits = {(edit.file, edit.patches): edit for edit in reversed(proposed)}
        left: list[Candidate] = [(edit,) for edit in sorted(edits.values(), key=lambda edit: edit.cost)]
        for probe in _test_probes(context, reference):
            own = cell.run_once(probe.input)
            if left and own.steps < _MAX_STEPS and probe.accepts(own.behaviours[0]):
                runs = cell.attempt(left, [probe.input | {"steps": 5 * own.steps + 500}])
                left = [one for one, run in zip(left, runs, strict=True) if probe.accepts(run.behaviours[0])]
        left = left[:_MAX_SURVIVORS]
        for (edit,), run in zip(left, cell.attempt(left, list(map(input_of, examples))), strict=True):
            for example, behaviour, found in zip(examples, run.behaviours, caught, strict=True):
                if not behaviour.overran and not reference.agrees(example, behaviour):
                    found.append(edit)
    return caught


def _only_adds_lines(edit: Edit) -> bool:
    """Whether the edit adds a statement, such as a guard. That may repair code, but is no likely slip."""
    return all(start == end and "\n" in new for start, end, new in edit.patches)


def _test_probes(context: CheckContext, reference: Reference) -> Iterator[probes.Probe]:
    for case in context.exercise.cases:
        if case.matches is None:  # A pattern needs a cell for each output, so it is left to the judge.
            yield probes.Probe(probes.trial_input(case), functools.partial(would_pass, context, case))
    for script, solved in reference.scripts.values():
        yield probes.Probe(probes.trial_input(script=script), functools.partial(_gives, solved.words))


def _gives(words: tuple[str, ...], behaviour: Behaved) -> bool:
    return behaviour.words == words


class _Confirmer:
    """Runs the real tests on edited solutions, within one time budget. `gaps` counts its successes."""

    def __init__(self, context: CheckContext) -> None:
        self.gaps = 0
        self._context = context
        self._seconds: float = _SECONDS

    def passing(self, edits: Sequence[Edit]) -> list[Edit]:
        found = []
        for edit in edits:
            if self._seconds > 0:
                began = clock.now()
                with contextlib.suppress(ExerciseError, UnsupportedFeatureError, NotRunError):
                    found += [edit] * judge.passes(edited(self._context, (edit,)))
                self._seconds -= clock.now() - began
        self.gaps += bool(found)
        return found


def _describe(context: CheckContext, edit: Edit) -> WrongEdit:
    before, after = (one.job.submission.sources[edit.file] for one in (context, edited(context, (edit,))))
    changes = list(difflib.unified_diff(before.splitlines(), after.splitlines(), n=0))[2:]
    changes = [line for line in changes if line[0] != "@"]
    code = textwrap.dedent("\n".join(line[1:] for line in changes)).split("\n")
    code = [_SPARE_SPACES.sub(lambda found: found[1] or " ", line) for line in code]
    diff = (f"{line[0]} {plain}" for line, plain in zip(changes, code, strict=True))
    return WrongEdit(edit.file, edit.line, tuple(diff))


def _as_toml(case: Case) -> str:
    table = sorted(expected.as_table(case).items(), key=lambda pair: pair[0] != "setup")
    return "\n".join(["[[case]]", *(f"{key} = {_toml(value)}" for key, value in table)])


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_toml(key)} = {_toml(item)}' for key, item in value.items())} }}"
    return json.dumps(value, ensure_ascii=False)


def _as_function(case: Case) -> str:
    if case.raises:
        check = [f"with pytest.raises({case.raises}):", f"    {case.call}"]
    elif case.returns:
        check = [
            f"assert {case.call} == {f'pytest.approx({case.returns})' if case.tolerance else case.returns}"
        ]
    else:
        check = [case.call or "", f"assert capsys.readouterr().out == {case.stdout!r}"]
    body = [*case.setup.splitlines(), *check]
    return "\n    ".join([f"def test_another_input({'capsys' * bool(case.stdout)}):", *body])
