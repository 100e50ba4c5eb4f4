"""Turns a test into a probe: an input for the repair cell, and a verdict that stays on the host.

The cell runs the learner's code, so it is never told the expected answer.
"""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

from sandtutor.execution.reports import Behaved
from sandtutor.exercises.cases import checks_output
from sandtutor.exercises.content import Case
from sandtutor.judge import CheckContext
from sandtutor.judge.cases import would_pass
from sandtutor.judge.outcomes import TestOutcome

MAX_STEPS = 200_000
_LOOKED_UP = re.compile(r"[\])]\.(\w+)")
_CALLED = re.compile(r"([^\W\d]\w*)\(")


class Probe:
    """One test that candidates can be tried on.

    `input` is sent to the cell. `subject` is the function that the test is about, and `failed` is the judge's
    verdict on the unedited code.
    """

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

    def has_judged(self, behaviour: Behaved) -> bool:
        return id(behaviour) in self._verdicts

    def accepts(self, behaviour: Behaved) -> bool:
        """Whether that behaviour passes the test. Many candidates behave alike, so verdicts are cached."""
        if id(behaviour) not in self._verdicts:
            self._verdicts[id(behaviour)] = behaviour, not behaviour.overran and self._verdict(behaviour)
        return self._verdicts[id(behaviour)][1]


def names_used(call: str) -> list[str]:
    """The functions and attributes that a test's call uses, by its text alone."""
    return [*names_called(call), *_LOOKED_UP.findall(call[:2000])]


def names_called(call: str) -> list[str]:
    return _CALLED.findall(call[:2000])


def trial_input(case: Case | None = None, script: Sequence[str] = ()) -> dict[str, Any]:
    """What the repair cell needs to run a case, or a `script` of calls recorded from a test file."""
    case = case or Case(number=0, name="")
    return {
        "call": case.call,
        "setup": case.setup,
        "script": list(script),
        "stdin": case.stdin,
        "args": list(case.args),
        "inputs": {name: content.encode() for name, content in case.inputs.items()},
        "seed": case.seed,
        "shows_output": checks_output(case),
        "outputs": list(case.outputs),
        "draws": case.drawing,
        "steps": MAX_STEPS,
    }


def of_case(context: CheckContext, test: TestOutcome, case: Case) -> Probe:
    return Probe(trial_input(case), functools.partial(would_pass, context, case), test)


def of_script(test: TestOutcome, script: Sequence[str], expected: Behaved, own: Behaved) -> Probe:
    """A probe for a test in a file, whose calls were recorded from the solution.

    A candidate passes if it behaves as `expected`, which is what the solution did. A test may ask for less
    than that, so if the unedited code passed, its `own` behaviour passes too.
    """

    def verdict(behaviour: Behaved) -> bool:
        if test.state != "failed" and behaviour.words == own.words:
            return True
        only_effects_differ = test.state == "failed" and own.words == expected.words
        effects_fit = not only_effects_differ or behaviour.effects == expected.effects
        return behaviour.words == expected.words and effects_fit

    return Probe(trial_input(script=script), verdict, test)
