"""Gives a generated case its expectations, from what the solution did on its input.

It asks for no more than the visible cases do. An input gets none if the solution's answer is of a kind that
no visible case shows, since the input is then probably outside the task.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from sandtutor.execution.reports import Behaved
from sandtutor.exercises.content import Case
from sandtutor.judge import output, values
from sandtutor.judge.output import CaseOutput, PromptMode

_MAX_ANSWER = 2000
_TOKENS = re.compile(r"(-?\d+(?:\.\d+)?|\w+)")
_NUMBERS = ("int", "float")


class Example(NamedTuple):
    """A case with true expectations, and what the solution did on it.

    With `is_script`, the entry point must not be imported, so the judge cannot run it as a case.
    """

    case: Case
    behaviour: Behaved
    is_script: bool = False


def as_table(case: Case) -> dict[str, Any]:
    """The keys of a `[[case]]` table with this case's input and expectations."""
    plain = Case(number=case.number, name=case.name, hidden=case.hidden, points=case.points)
    given = {key: value for key, value in asdict(case).items() if value != getattr(plain, key)}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in given.items()}


def literal(behaviour: Behaved) -> str | None:
    """The call's value as `returns` would give it, or None if it is long or has no literal."""
    return values.as_literal(behaviour.words, _MAX_ANSWER)


def complete(case: Case, behaviour: Behaved, visible: Sequence[Example]) -> Case | None:
    """The case with the solution's answer as its expectation, or None if that would not be fair.

    `visible` are the visible cases of the same function.
    """
    if case.drawing:  # What the solution draws is known only for the exercise's own cases.
        return None
    if behaviour.overran or not behaviour.loaded or case.outputs.keys() - behaviour.files.keys():
        return None
    new = replace(case, returns=None, raises=None, stdout=None, contains=(), matches=None)
    new = replace(new, outputs=dict(behaviour.files), exit_code=behaviour.exit_code)
    if behaviour.raised:
        alike = (one.case.raises for one in visible if one.behaviour.raised[:1] == behaviour.raised[:1])
        return replace(new, raises=raises) if (raises := next(alike, None)) else None
    if behaviour.exit_code not in {one.case.exit_code for one in visible}:
        return None
    if case.returns is not None or case.raises:
        kinds = {_kind(one.behaviour) for one in visible if one.case.returns is not None}
        returns = literal(behaviour) if _kind(behaviour) in kinds else None
        return replace(new, returns=returns) if returns else None
    if len(behaviour.stdout) > _MAX_ANSWER:
        return None
    if case.stdout is not None:
        printed = CaseOutput(behaviour.stdout, case.stdin).reading(_prompt_mode(visible))
        is_usual = printed.strip() or any(not (one.case.stdout or "").strip() for one in visible)
        return replace(new, stdout=printed) if is_usual else None
    if case.contains:
        found = (_carried_over(one, case, behaviour) for one in visible if one.case.contains)
        return replace(new, contains=contains) if (contains := next(filter(None, found), ())) else None
    return new if new.outputs else None


def _kind(behaviour: Behaved) -> str:
    kind = "".join(behaviour.words[:1])
    return _NUMBERS[0] if kind in _NUMBERS else kind


def _prompt_mode(visible: Sequence[Example]) -> PromptMode:
    """How the visible cases treat the prompts of `input()`."""
    case, behaviour, _ = next((one for one in visible if one.case.stdout is not None), visible[0])
    printed = CaseOutput(behaviour.stdout, case.stdin)
    modes = (*output.UNPROMPTED, *PromptMode)
    return next(
        (one for one in modes if output.same_text(case.stdout or "", printed.reading(one), case)), modes[0]
    )


def _carried_over(model: Example, case: Case, behaviour: Behaved) -> tuple[str, ...]:
    """The model's `contains` for a new output, if the two differ only in numbers and words of the input."""
    old, new = (
        _TOKENS.split(CaseOutput(one.stdout).reading(PromptMode.WITHOUT_PROMPTS))
        for one in (model.behaviour, behaviour)
    )
    if old[::2] != new[::2]:
        return ()
    given = _TOKENS.findall(" ".join([case.call or "", case.stdin, *case.args]))
    becomes: dict[str, set[str]] = {}
    for before, after in zip(old[1::2], new[1::2], strict=True):
        if before != after and after not in given and not (before[-1].isdigit() and after[-1].isdigit()):
            return ()
        becomes.setdefault(before, set()).add(after)
    if any(len(becomes.get(token, ())) != 1 for token in _TOKENS.findall(" ".join(model.case.contains))):
        return ()
    return tuple(_TOKENS.sub(lambda token: min(becomes[token[0]]), item) for item in model.case.contains)
