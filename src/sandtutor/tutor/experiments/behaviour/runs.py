"""Runs the learner's code on the inputs that are like that of a failing test."""

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sandtutor.execution.reports import Behaved
from sandtutor.exercises import literals
from sandtutor.exercises.content import Case
from sandtutor.guest.modules import module_name
from sandtutor.judge import CheckOutcome, output, values
from sandtutor.judge.cases import would_pass
from sandtutor.judge.outcomes import TestOutcome
from sandtutor.judge.values import Value
from sandtutor.tutor.experiments import script_cases, variations
from sandtutor.tutor.experiments.expected import Example
from sandtutor.tutor.experiments.reference import Reference, as_call, input_of
from sandtutor.tutor.experiments.repair_cell import Budget, RepairCell
from sandtutor.tutor.experiments.text_shapes import number_or_text

OPAQUE = object()  # An argument that is not a literal.
UNFINISHED = "unfinished"

_MAX_RUNS = 80
_MAX_TYPED = 4
_MAX_SOURCE = 5000
_SECONDS, _STEPS = 1, 150_000
_LITERAL = re.compile(r"""'[^']*'|"[^"]*"|[-\d.,\s]+|True|False|None""")


class Run(NamedTuple):
    """One input, and what the learner's code did on it.

    inputs     the arguments of `function`, or with no function the typed lines
    texts      each of those as source, and last all else that the code was given
    ending     "" if the code gave an answer, or else UNFINISHED or the name of the exception at `line`
    is_text    the answers are the lines of the output or of a file
    call       the expression whose value is the answer, if there is one
    covered    the lines and functions that ran, each as `file:what`
    """

    function: str
    inputs: tuple[Any, ...]
    texts: tuple[str, ...]
    wanted: Value | None
    got: Value | None
    failed: bool
    ending: str = ""
    line: int = 0
    is_text: bool = False
    call: str = ""
    covered: frozenset[str] = frozenset()


def like(check: CheckOutcome, shown: TestOutcome, reference: Reference) -> list[Run]:
    """Run the failing input, which comes first, and the others of its function.

    If that one crashed or did not finish, only the runs that end in the same way count as failed. Returns
    nothing if the repair cell and the judge disagree about a visible case.
    """
    judged = {_key(test.case): test.state for test in check.tests if test.case and not test.hidden}
    visible = reference.visible or [
        Example(case, Behaved()) for case in check.context.exercise.cases_of(hidden=False)
    ]
    known = {_key(one.case): one for one in (*visible, *reference.examples)}
    budget = Budget(_SECONDS)
    with RepairCell(check.context, budget) as cell:

        def run(example: Example) -> Run:
            trial = cell.run_once(input_of(example))
            behaviour = as_call(trial.behaviours[0]) if example.is_script else trial.behaviours[0]
            failed = behaviour.overran or not would_pass(check.context, example.case, behaviour)
            return _describe(example, behaviour, shown)._replace(failed=failed, covered=trial.covered)

        tried = ((one, run(one)) for one in _calls_of(check, shown, reference, known))
        example, first = next((pair for pair in tried if pair[1].failed), (None, None))
        if not example or not first or (first.ending == UNFINISHED and not shown.limit):
            return []
        form, found, steps = _form(example.case), [first], budget.steps
        others = [one for key, one in known.items() if key != _key(example.case) and _form(one.case) == form]
        for one in others[:_MAX_RUNS]:
            last = run(one)
            if not budget or steps - budget.steps > _STEPS:
                break
            verdict = "failed" if last.failed else "passed"
            if last.ending != UNFINISHED and judged.get(_key(one.case), verdict) != verdict:
                return []
            found.append(last)
    if first.ending:
        found = [one._replace(failed=one.failed and one.ending == first.ending) for one in found]
    if not first.function and (len({len(one.inputs) for one in found}) > 1 or len(first.inputs) > _MAX_TYPED):
        found = [one._replace(inputs=(list(one.inputs),), texts=(str(one.texts), "")) for one in found]
    return found


def _key(case: Case) -> tuple[object, ...]:
    return case.setup, case.call, case.stdin, case.args, *case.inputs.items()


def _calls_of(
    check: CheckOutcome, shown: TestOutcome, reference: Reference, known: dict[tuple[object, ...], Example]
) -> Iterator[Example]:
    """The example of a case, or one for each call that a test in a file makes."""
    if shown.case:
        yield known.get(_key(shown.case)) or Example(shown.case, Behaved())
    elif recorded := reference.scripts.get((False, shown.number)):
        for step in script_cases.cases_of(recorded[0], module_name(check.context.exercise.files[0])):
            keys = map(_key, filter(None, (step.case, step.with_arguments)))
            yield from (known[key] for key in keys if key in known)


def _form(case: Case) -> object:
    """A key that is equal for cases which differ only in their input."""
    function, inputs, _ = _inputs(case)
    if function:
        return function, len(inputs)
    return variations.subject(case), re.sub(r"[][(){}:]", "", _LITERAL.sub("", case.call or ""))


def _inputs(case: Case) -> tuple[str, tuple[Any, ...], tuple[str, ...]]:
    """The first three fields of a Run. The call is the exercise's own, so the host may parse it."""
    rest = [case.setup, case.args, case.inputs]
    if case.call is None:
        typed = case.stdin.splitlines()
        return "", tuple(map(number_or_text, typed)), (*typed, repr(rest))
    try:
        call = ast.parse(case.call.strip(), mode="eval").body if len(case.call) < _MAX_SOURCE else None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        call = None
    function = variations.subject(case)
    if not isinstance(call, ast.Call) or ast.unparse(call.func).rpartition(".")[2] != function:
        return "", (), (repr([*rest, case.call, case.stdin]),)
    rest += [case.stdin, *map(ast.unparse, (call.func, *call.keywords))]
    return function, tuple(map(_literal, call.args)), (*map(ast.unparse, call.args), repr(rest))


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, OverflowError):
        return OPAQUE


def _describe(example: Example, behaviour: Behaved, shown: TestOutcome) -> Run:
    """Pick out the answers that the failing test is about: a file, the output, or else the call's value."""
    case, file = example.case, shown.wrong_file
    is_text = bool(file) or shown.wrong_output or (case.returns is None and not case.raises)
    if file:
        wanted, got = (_lines(files.get(file), case) for files in (case.outputs, behaviour.files))
    elif is_text:
        own, right = (
            output.CaseOutput(one.stdout, case.stdin).reading(output.PromptMode.WITHOUT_PROMPTS)
            for one in (behaviour, example.behaviour)
        )
        # A case that asks only for some words leaves the rest of the output to the learner.
        wanted, got = _lines(case.stdout and (right or case.stdout), case), _lines(own, case)
    else:
        wanted = values.build(literals.words_of(case.returns)) if case.returns is not None else None
        got = values.build(behaviour.words)
    ending = UNFINISHED if behaviour.overran else "".join(behaviour.raised[:1])
    return Run(
        *_inputs(case),
        wanted,
        None if ending else got,
        False,
        ending,
        behaviour.line,
        is_text,
        case.call or "",
    )


def _lines(text: str | None, case: Case) -> Value | None:
    if text is None:
        return None
    return Value("list", None, tuple(Value("str", line) for line in output.lines_of(text, case)))
