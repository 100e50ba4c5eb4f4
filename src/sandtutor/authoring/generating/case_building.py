"""Builds a draft's test cases by running code in the sandbox.

The expected values come from the draft's solution. A second solution, written from the task alone, must agree
with them. Then, as in mutation testing, small edits of the solution must fail a case.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from sandtutor import text
from sandtutor.authoring.generating.parsed_draft import MIN_CASES, ParsedDraft, RejectedError
from sandtutor.execution.reports import Behaved
from sandtutor.exercises import Exercise
from sandtutor.exercises.content import Case
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import values
from sandtutor.judge.cases import would_pass
from sandtutor.judge.context import NotRunError
from sandtutor.runner import Runner
from sandtutor.tutor.experiments import probes, variations
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate, ProbeRun, RepairCell

_T = TypeVar("_T")
_LOAD_ONLY_EXERCISE = {"files": ["answer.py"], "case": [{"call": "None", "returns": "None"}]}
_MAX_VALUE_CHARS = 200
_MAX_STEPS = 20_000
_MAX_EDITS, _MAX_ADDED, _MAX_NEARBY = 60, 6, 150
_MAKES_A_SET = re.compile(r"(?<! in )\bset\((?!\))|\{[^:{}\n]+ for |\bfor \w+ in set\(")
# Kinds that nearly always change what a right program does. Others, such as an added check, often do not.
_MUTATION_KINDS = (
    "and_or",
    "boundary",
    "flipped_condition",
    "off_by_one",
    "print_for_return",
    "range_off_by_one",
    "reversed_order",
    "start_value",
    "swapped_values",
    "wrong_comparison",
    "wrong_division",
    "wrong_function",
    "wrong_number",
    "wrong_operator",
    "wrong_position",
    "wrong_slice",
    "wrong_truth_value",
)


class Solution:
    """A solution that the model wrote, which is as untrusted as a learner's. `label` names it in messages.

    Creating one rejects the draft unless the code loads and passes the static checks.
    """

    def __init__(self, runner: Runner, source: str, label: str) -> None:
        self.source, self.label, self._runner = source, label, runner
        check = runner.judge(Exercise.from_dict(_LOAD_ONLY_EXERCISE), source)
        self._context = check.context
        result = check.outcome.result
        # Even a warning rejects it, so that the exercise also works where the checks are strict.
        for event in result.safety_events:
            what = f"{event.type}, {text.shorten(event.detail, 60)}"
            raise RejectedError("unsafe_solution", f"{label} does not pass the safety checks: {what}.")
        if result.status != "passed":
            why = f": {result.error.type}" if result.error else ""
            raise RejectedError("bad_solution", f"{label} does not load{why}.")

    def _in_repair_cell(self, work: Callable[[RepairCell], _T]) -> _T:
        def with_cell() -> _T:
            with RepairCell(self._context, Budget()) as cell:
                return work(cell)

        try:
            return self._runner.in_slot(with_cell)
        except NotRunError:
            raise RejectedError("bad_solution", f"{self.label} does not load.") from None

    def run_edited(self, cases: Sequence[Case], candidates: Sequence[Candidate]) -> list[ProbeRun]:
        """Run the cases on each candidate: the solution with a tuple of edits applied."""
        inputs = [probes.trial_input(case) | {"steps": _MAX_STEPS} for case in cases]
        if not inputs or not candidates:
            return [ProbeRun(())] * len(candidates)
        return self._in_repair_cell(lambda cell: cell.attempt(candidates, inputs, cover=True))

    def behaviours(self, cases: Sequence[Case]) -> tuple[Behaved, ...]:
        """What the unedited solution returns or raises in each case."""
        return self.run_edited(cases, [()])[0].behaviours

    def mutations(self) -> list[Edit]:
        """Small edits that should each make the solution wrong."""
        edits, _ = self._in_repair_cell(lambda cell: cell.propose([]))
        return [edit for edit in edits if edit.kind in _MUTATION_KINDS][:_MAX_EDITS]

    def cases_catching(self, cases: Sequence[Case], edits: Sequence[Edit]) -> list[list[Case]]:
        """For each edit, the cases that it fails."""
        return [
            self.failed_cases(cases, run.behaviours)
            for run in self.run_edited(cases, [(edit,) for edit in edits])
        ]

    def failed_cases(self, cases: Sequence[Case], seen: Sequence[Behaved]) -> list[Case]:
        pairs = zip(cases, seen, strict=True)
        return [case for case, one in pairs if one.overran or not would_pass(self._context, case, one)]


def cases_from(solution: Solution, parsed: ParsedDraft) -> list[Case]:
    """Make a case of each call, with the solution's answer. Rejects the draft if they are too weak."""
    cases = _cases_for(solution, parsed.calls, parsed.task)
    if len(cases) < MIN_CASES or 2 * len(cases) <= len(parsed.calls):
        count = f"{len(cases)} of the {len(parsed.calls)}"
        raise RejectedError("bad_solution", f"The solution gives a plain answer to only {count} inputs.")
    if len({case.returns for case in cases if case.returns}) < 2:
        raise RejectedError(
            "weak_tests", "Every input has the same answer, so the tests would prove nothing."
        )
    is_ordered = any((case.returns or "").startswith(("[", "(", "'")) for case in cases)
    if is_ordered and _MAKES_A_SET.search(solution.source) and "sort" not in solution.source:
        raise RejectedError(
            "bad_solution", "The answer may be in the order of a set, which no task can state."
        )
    return cases


def _cases_for(solution: Solution, calls: Sequence[str], task: str = "") -> list[Case]:
    """A case for each call that gives a short literal, or raises an exception that `task` names."""
    asked = [Case(number=0, name=call, call=call) for call in calls]
    cases = []
    for case, seen in zip(asked, solution.behaviours(asked), strict=True):
        if seen.raised and seen.raised[0].isidentifier() and seen.raised[0] in re.findall(r"\w+Error", task):
            cases.append(replace(case, raises=seen.raised[0]))
        elif not (seen.raised or seen.overran) and (
            literal := values.as_literal(seen.words, _MAX_VALUE_CHARS)
        ):
            cases.append(replace(case, returns=literal))
    return cases


def check_inputs_left_out(second: Solution, parsed: ParsedDraft, cases: Sequence[Case]) -> None:
    """Reject the draft if the second solution answers a call that the first one failed on."""
    left_out = [call for call in parsed.calls if call not in {case.call for case in cases}]
    for case in _cases_for(second, left_out):
        if case.returns != "None" or "None" in parsed.task:
            answer = text.shorten(case.returns or "", 60)
            raise RejectedError(
                "disagreement", f"{second.label} gives {answer} for {case.call}, and the first fails."
            )


def check_agreement(second: Solution, cases: Sequence[Case]) -> None:
    """Reject the draft if the second solution fails any of the cases."""
    seen = second.behaviours(cases)
    for case in second.failed_cases(cases, seen):
        theirs = seen[cases.index(case)]
        gave = text.shorten(
            "".join(theirs.raised[:1])
            or values.as_literal(theirs.words, _MAX_VALUE_CHARS)
            or "no plain answer",
            60,
        )
        wanted = text.shorten(case.returns or case.raises or "", 60)
        raise RejectedError(
            "disagreement", f"{second.label} gives {gave} for {case.call}, and the first {wanted}."
        )


def catch_edits(first: Solution, second: Solution, cases: Sequence[Case]) -> tuple[list[Case], int]:
    """Add cases until the solution's mutations fail. Returns the cases, and how many mutations fail.

    A mutation that passes on every nearby input may be another right answer, as `>=` for `>` is in a search
    for the largest. If many pass, the inputs are more likely to be poor, and the draft is rejected.
    """
    edits = first.mutations()
    uncaught = [edit for edit, by in zip(edits, first.cases_catching(cases, edits), strict=True) if not by]
    extra = _cases_for(first, _nearby_calls(first.source, cases)) if uncaught else []
    catchers = first.cases_catching(extra, uncaught)
    added: list[Case] = []
    for inputs in filter(None, catchers):
        if not any(case in added for case in inputs):
            added.append(inputs[0])
    equivalent = [edit for edit, inputs in zip(uncaught, catchers, strict=True) if not inputs]
    if not edits:
        raise RejectedError("weak_tests", "The solution is too slight to be an exercise.")
    if (
        len(added) > _MAX_ADDED
        or 3 * len(equivalent) > len(edits)
        or _never_runs(first, [*cases, *added], equivalent)
    ):
        example = (equivalent or uncaught)[0]
        raise RejectedError(
            "weak_tests",
            f"The inputs miss {len(uncaught)} of {len(edits)} small edits of the solution, such as one to "
            f"`{text.shorten(example.part, 60)}` on line {example.line}.",
        )
    check_agreement(second, added)
    return [*cases, *added], len(edits) - len(equivalent)


def _never_runs(solution: Solution, cases: Sequence[Case], edits: Sequence[Edit]) -> bool:
    """Whether no case reaches the line of one of these edits, which then survives untested."""
    reached = solution.run_edited(cases, [()])[0].covered
    return any(edit.needs > 0 and f"{edit.file}:{edit.needs}" not in reached for edit in edits)


def _nearby_calls(source: str, cases: Sequence[Case]) -> list[str]:
    """Calls like those of the cases, some of them at the solution's own numbers, to test its bounds."""
    varied = variations.InputGenerator([case for case in cases if case.returns], source).cases()
    return [case.call or "" for case in varied[:_MAX_NEARBY]]
