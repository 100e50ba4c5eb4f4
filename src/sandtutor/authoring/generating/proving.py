"""Runs a draft's two solutions, and small edits of the first, in the sandbox. That gives the cases."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from sandtutor import text
from sandtutor.authoring.generating.outline import MIN_CASES, Outline, UnfitError
from sandtutor.execution.reports import Behaved
from sandtutor.exercises import Exercise, literals
from sandtutor.exercises.content import Case
from sandtutor.guest.repair.editing import Edit
from sandtutor.judge import values
from sandtutor.judge.cases import would_pass
from sandtutor.judge.context import NotRunError
from sandtutor.runner import Runner
from sandtutor.tutor.experiments import probes, variations
from sandtutor.tutor.experiments.repair_cell import Budget, Candidate, ProbeRun, RepairCell

_T = TypeVar("_T")
_SHELL = {"files": ["answer.py"], "case": [{"call": "None", "returns": "None"}]}
_LONGEST_VALUE = 200
_STEPS = 20_000
_MAX_EDITS, _MAX_ADDED, _MAX_SPARES = 60, 6, 150
_NUMBER = re.compile(r"(?<![\w.])\d{1,6}(?![\w.])")
_MAKES_A_SET = re.compile(r"(?<! in )\bset\((?!\))|\{[^:{}\n]+ for |\bfor \w+ in set\(")
# Kinds that nearly always change what a right program does. Others, such as an added check, often do not.
_SLIPS = (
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
    """A stranger's code. `who` begins a sentence about it."""

    def __init__(self, runner: Runner, source: str, who: str) -> None:
        self.source, self.who, self._runner = source, who, runner
        check = runner.judge(Exercise.from_dict(_SHELL), source)
        self._context = check.context
        result = check.outcome.result
        # A mere warning counts, so that the exercise also works where the checks are strict.
        for event in result.safety_events:
            what = text.shorten(event.detail, 60)
            raise UnfitError(
                "unsafe_solution", f"{who} does not pass the safety checks: {event.type}, {what}."
            )
        if result.status != "passed":
            raise UnfitError(
                "bad_solution", f"{who} does not load{f': {result.error.type}' if result.error else ''}."
            )

    def _in_a_lab(self, work: Callable[[RepairCell], _T]) -> _T:
        def with_lab() -> _T:
            with RepairCell(self._context, Budget()) as lab:
                return work(lab)

        try:
            return self._runner.in_slot(with_lab)
        except NotRunError:
            raise UnfitError("bad_solution", f"{self.who} does not load.") from None

    def runs(self, cases: Sequence[Case], candidates: Sequence[Candidate]) -> list[ProbeRun]:
        orders = [probes.trial_input(case) | {"steps": _STEPS} for case in cases]
        if not orders or not candidates:
            return [ProbeRun(())] * len(candidates)
        return self._in_a_lab(lambda lab: lab.attempt(candidates, orders, cover=True))

    def does(self, cases: Sequence[Case]) -> tuple[Behaved, ...]:
        return self.runs(cases, [()])[0].behaviours

    def slips(self) -> list[Edit]:
        edits, _ = self._in_a_lab(lambda lab: lab.propose([]))
        return [edit for edit in edits if edit.kind in _SLIPS][:_MAX_EDITS]

    def catching(self, cases: Sequence[Case], edits: Sequence[Edit]) -> list[list[Case]]:
        """For each edit, the cases that it fails."""
        return [self.misses(cases, run.behaviours) for run in self.runs(cases, [(edit,) for edit in edits])]

    def misses(self, cases: Sequence[Case], did: Sequence[Behaved]) -> list[Case]:
        pairs = zip(cases, did, strict=True)
        return [case for case, one in pairs if one.overran or not would_pass(self._context, case, one)]


def cases_from(solution: Solution, outline: Outline) -> list[Case]:
    """An exception is an answer only if the task names it."""
    cases = _answered(solution, outline.calls, outline.task)
    if len(cases) < MIN_CASES or 2 * len(cases) <= len(outline.calls):
        count = f"{len(cases)} of the {len(outline.calls)}"
        raise UnfitError("bad_solution", f"The solution gives a plain answer to only {count} inputs.")
    if len({case.returns for case in cases if case.returns}) < 2:
        raise UnfitError("weak_tests", "Every input has the same answer, so the tests would prove nothing.")
    is_ordered = any((case.returns or "").startswith(("[", "(", "'")) for case in cases)
    if is_ordered and _MAKES_A_SET.search(solution.source) and "sort" not in solution.source:
        raise UnfitError("bad_solution", "The answer may be in the order of a set, which no task can state.")
    return cases


def _answered(solution: Solution, calls: Sequence[str], task: str = "") -> list[Case]:
    asked = [Case(number=0, name=call, call=call) for call in calls]
    cases = []
    for call, did in zip(calls, solution.does(asked), strict=True):
        if did.raised and did.raised[0].isidentifier() and did.raised[0] in re.findall(r"\w+Error", task):
            cases.append(Case(number=0, name=call, call=call, raises=did.raised[0]))
        elif not (did.raised or did.overran) and (literal := _literal(did.words)):
            cases.append(Case(number=0, name=call, call=call, returns=literal))
    return cases


def _literal(words: Sequence[str]) -> str | None:
    value = values.build(words) if sum(map(len, words)) < 10 * _LONGEST_VALUE else None
    if not value or "other" in words[::2] or len(shown := values.show(value)) > _LONGEST_VALUE:
        return None
    try:
        literals.words_of(shown)
    except literals.LiteralError:
        return None
    return shown


def check_inputs_left_out(second: Solution, outline: Outline, cases: Sequence[Case]) -> None:
    """If the task gave the second solution an answer for one, then the first is wrong to fail on it."""
    left_out = [call for call in outline.calls if call not in {case.call for case in cases}]
    for case in _answered(second, left_out):
        if case.returns != "None" or "None" in outline.task:
            answer = text.shorten(case.returns or "", 60)
            raise UnfitError(
                "disagreement", f"{second.who} gives {answer} for {case.call}, and the first fails."
            )


def check_agreement(second: Solution, cases: Sequence[Case]) -> None:
    did = second.does(cases)
    for case in second.misses(cases, did):
        theirs = did[cases.index(case)]
        gave = text.shorten("".join(theirs.raised[:1]) or _literal(theirs.words) or "no plain answer", 60)
        wanted = text.shorten(case.returns or case.raises or "", 60)
        raise UnfitError(
            "disagreement", f"{second.who} gives {gave} for {case.call}, and the first {wanted}."
        )


def catch_edits(first: Solution, second: Solution, cases: Sequence[Case]) -> tuple[list[Case], int]:
    """Adds nearby inputs until each edit fails a case, and counts those edits.

    An edit that no nearby input tells from the solution may be another right answer, as `>=` for `>` is in a
    search for the largest. If there are many, it is likelier that the inputs are poor.
    """
    edits = first.slips()
    uncaught = [edit for edit, by in zip(edits, first.catching(cases, edits), strict=True) if not by]
    spares = _answered(first, _nearby(first.source, cases)) if uncaught else []
    telling = first.catching(spares, uncaught)
    added: list[Case] = []
    for inputs in filter(None, telling):
        if not any(case in added for case in inputs):
            added.append(inputs[0])
    alike = [edit for edit, inputs in zip(uncaught, telling, strict=True) if not inputs]
    if not edits:
        raise UnfitError("weak_tests", "The solution is too slight to be an exercise.")
    if len(added) > _MAX_ADDED or 3 * len(alike) > len(edits) or _never_runs(first, [*cases, *added], alike):
        example = (alike or uncaught)[0]
        raise UnfitError(
            "weak_tests",
            f"The inputs miss {len(uncaught)} of {len(edits)} small edits of the solution, such as one to "
            f"`{text.shorten(example.part, 60)}` on line {example.line}.",
        )
    check_agreement(second, added)
    return [*cases, *added], len(edits) - len(alike)


def _never_runs(solution: Solution, cases: Sequence[Case], edits: Sequence[Edit]) -> bool:
    """Then it is the inputs that fail to tell, not the edit that is harmless."""
    reached = solution.runs(cases, [()])[0].covered
    return any(edit.needs > 0 and f"{edit.file}:{edit.needs}" not in reached for edit in edits)


def _nearby(source: str, cases: Sequence[Case]) -> list[str]:
    """First each call with one number moved to a threshold of the solution, since slips hide there."""
    written = dict.fromkeys(map(int, _NUMBER.findall(source)))
    thresholds = [number + step for step in (0, -1, 1) for number in written if number + step >= 0]
    calls = [case.call or "" for case in cases if case.returns]
    moved = [
        f"{call[: found.start()]}{number}{call[found.end() :]}"
        for number in thresholds
        for call in calls[:2]
        for found in list(_NUMBER.finditer(call))[:3]
    ]
    varied = [case.call or "" for case in variations.vary(cases)]
    return list(dict.fromkeys([*moved[: _MAX_SPARES // 2], *varied]))[:_MAX_SPARES]
