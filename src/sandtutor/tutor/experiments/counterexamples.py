"""Finds a small input, in no test, on which the learner's program is wrong.

The learner's code runs in a cell of its own, which gets neither a right answer nor a hidden test's input.
"""

import contextlib
import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from msgspec.structs import replace

from sandtutor.errors import ExerciseError, UsageError
from sandtutor.exercises.cases import read_case
from sandtutor.exercises.content import Case
from sandtutor.judge import CheckContext, CheckOutcome
from sandtutor.judge.cases import judge_cases
from sandtutor.judge.context import NotRunError
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.sandbox.cell import UnsupportedFeatureError
from sandtutor.tutor.experiments import expected, variations
from sandtutor.tutor.experiments.expected import Example
from sandtutor.tutor.experiments.reference import Reference, cell_for, run, unanimous
from sandtutor.tutor.experiments.repair_cell import Budget, RepairCell

_SEARCH_SECONDS = 2
_MAX_ROUNDS, _PER_ROUND = 8, 40  # For shrinking.
_MAX_FINALISTS = 15
_MAX_JUDGED = 3
_WORD = re.compile(r"[^\W\d]+")


def find(check: CheckOutcome, reference: Reference) -> TestOutcome | None:
    """The judge's outcome of a generated visible case that the learner's code fails, if there is one."""
    context = check.context
    if not context.exercise.counterexamples or not reference.examples:
        return None
    with contextlib.suppress(NotRunError, UsageError, ExerciseError, UnsupportedFeatureError):
        with RepairCell(context, Budget(_SEARCH_SECONDS)) as cell:
            search = _Search(context, reference, cell)
            found = search.finalists()
        for example in unanimous(context, reference, found)[:_MAX_JUDGED]:
            if outcome := _confirmed(context, _with_new_file_name(example.case, reference)):
                return outcome
    return None


class _Search:
    """Runs the learner's code, which is in `cell`, on generated inputs."""

    def __init__(self, context: CheckContext, reference: Reference, cell: RepairCell) -> None:
        self._context, self._reference, self._cell = context, reference, cell
        hidden = context.exercise.cases_of(hidden=True)
        hidden += [step.case for step in reference.script_steps(hidden=True)]
        self._hidden_keys = set(map(variations.identity, hidden))
        self._hidden_data = set(filter(None, map(reference.generator.data_in, hidden)))
        self._familiar = {word for one in reference.visible for word in _words(one.case)}
        self._too_slow: list[Case] = []

    def finalists(self) -> list[Example]:
        """Examples that the code seems to fail, the best to show first."""
        reference = self._reference
        # A test file may ask for less than the solution's exact answer. The code passed those tests, so a
        # difference on their own inputs shows that.
        visible = [one for one in reference.visible if not one.case.number and not one.is_script]
        loose = {variations.subject(one.case) for one in self._failing(visible)}
        generated = (one for one in (*reference.examples, *reference.reserve) if not one.is_script)
        failing = self._failing(
            self._fresh(one for one in generated if variations.subject(one.case) not in loose)
        )
        shrunk = self._shrink(failing[0]) if failing else []
        return sorted(shrunk, key=self._difficulty)[:_MAX_FINALISTS] + failing[:_MAX_FINALISTS]

    def _shrink(self, best: Example) -> list[Example]:
        """Make a failing example smaller for as long as it still fails. Returns the failures on the way."""
        found: list[Example] = []
        with cell_for(self._context, self._context.exercise.solution) as solution:
            for _ in range(_MAX_ROUNDS):
                nearby = sorted(self._reference.generator.nearby(best.case), key=self._ease)[:_PER_ROUND]
                smaller = [case for case in nearby if self._ease(case) < self._ease(best.case)]
                failing = self._failing(self._fresh(self._reference.solve(solution, smaller)))
                if not failing or self._difficulty(failing[0]) >= self._difficulty(best):
                    break
                found += failing[:3]
                best = failing[0]
        return found

    def _failing(self, examples: list[Example]) -> list[Example]:
        failing = []
        for example, behaviour in zip(examples, run(self._cell, examples), strict=True):
            if not self._reference.agrees(example, behaviour):
                failing.append(example)
                self._too_slow += [example.case] * behaviour.overran
        return sorted(failing, key=self._difficulty)

    def _fresh(self, examples: Iterable[Example]) -> list[Example]:
        return [one for one in examples if not self._is_like_a_hidden_test(one.case)]

    def _is_like_a_hidden_test(self, case: Case) -> bool:
        data = self._reference.generator.data_in(case)
        is_part = any(data <= hidden or hidden <= data for hidden in self._hidden_data)
        return is_part or variations.identity(case) in self._hidden_keys

    def _difficulty(self, example: Example) -> tuple[int, ...]:
        """Like `_ease`, but an input on which the code ran out of steps comes last: it may only be slow."""
        return example.case in self._too_slow, *self._ease(example.case)

    def _ease(self, case: Case) -> tuple[int, ...]:
        """A sort key that puts first an input that has words which the learner has met, and is small."""
        return sum(word not in self._familiar for word in _words(case)), *variations.size(case)


def _words(case: Case) -> list[str]:
    return _WORD.findall(variations.input_text(case))


def _with_new_file_name(case: Case, reference: Reference) -> Case:
    """Rename the data file that the call names, if the visible cases show that its name can vary.

    The learner could otherwise take it for the file of that name in a visible case.
    """
    if len(case.inputs) != 1 or not case.call:
        return case
    ((name, content),) = case.inputs.items()
    alike = (
        one.case for one in reference.visible if variations.subject(one.case) == variations.subject(case)
    )
    if repr(name) not in case.call or name in case.outputs or all(name in (one.call or "") for one in alike):
        return case
    new = f"example{PurePosixPath(name).suffix}"
    return replace(case, call=case.call.replace(repr(name), repr(new)), inputs={new: content})


def _confirmed(context: CheckContext, draft: Case) -> TestOutcome | None:
    """The learner's outcome under the real judge, if the code fails the case and the solution passes."""
    case = read_case(expected.as_table(draft), 0, context.exercise.origin)
    (own,) = judge_cases(context.varied(), [case])
    if own.state != "failed":
        return None
    (solved,) = judge_cases(context.with_files(context.exercise.solution), [case])
    return own if solved.state == "passed" else None
