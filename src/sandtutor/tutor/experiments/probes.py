"""A test in the form in which a lab can try it: the input for the cell, and the verdict kept out here."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

from sandtutor.execution.reports import Behaved
from sandtutor.exercises.content import Case
from sandtutor.judge import CheckContext
from sandtutor.judge.cases import would_pass
from sandtutor.judge.outcomes import TestOutcome

MAX_STEPS = 200_000
_LOOKED_UP = re.compile(r"[\])]\.(\w+)")
_CALLED = re.compile(r"([^\W\d]\w*)\(")


class Probe:
    """`subject` is the function that it is about. `failed` is the judge's verdict on the code as it is."""

    def __init__(
        self, trial: dict[str, Any], verdict: Callable[[Behaved], bool], test: TestOutcome | None = None
    ) -> None:
        self.input = trial
        self.test = test
        self.hidden = bool(test and test.hidden)
        self.failed = bool(test and test.state == "failed")
        self.subject = "".join(names_called(trial["call"] or "".join(trial["script"][-1:]))[-1:])
        self._verdict = verdict
        self._verdicts: dict[int, tuple[Behaved, bool]] = {}

    def accepts(self, behaviour: Behaved) -> bool:
        if id(behaviour) not in self._verdicts:
            self._verdicts[id(behaviour)] = behaviour, not behaviour.overran and self._verdict(behaviour)
        return self._verdicts[id(behaviour)][1]


def names_used(call: str) -> list[str]:
    return [*names_called(call), *_LOOKED_UP.findall(call[:2000])]


def names_called(call: str) -> list[str]:
    return _CALLED.findall(call[:2000])


def trial_input(case: Case | None = None, script: Sequence[str] = ()) -> dict[str, Any]:
    case = case or Case(number=0, name="")
    return {
        "call": case.call,
        "setup": case.setup,
        "script": list(script),
        "stdin": case.stdin,
        "args": list(case.args),
        "inputs": {name: content.encode() for name, content in case.inputs.items()},
        "seed": case.seed,
        "shows_output": case.stdout is not None or bool(case.contains) or case.matches is not None,
        "outputs": list(case.outputs),
        "steps": MAX_STEPS,
    }


def of_case(context: CheckContext, test: TestOutcome, case: Case) -> Probe:
    return Probe(trial_input(case), functools.partial(would_pass, context, case), test)


def of_script(test: TestOutcome, script: Sequence[str], expected: Behaved, own: Behaved) -> Probe:
    """A test may ask for less than the solution's very values, so what has passed once passes again."""

    def verdict(behaviour: Behaved) -> bool:
        if test.state != "failed" and behaviour.words == own.words:
            return True
        only_effects_differ = test.state == "failed" and own.words == expected.words
        effects_fit = not only_effects_differ or behaviour.effects == expected.effects
        return behaviour.words == expected.words and effects_fit

    return Probe(trial_input(script=script), verdict, test)
