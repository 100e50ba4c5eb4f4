"""Makes all the cases of one check read a program's prompts in the same way.

A case may expect the output with or without its prompts. If each case chose for itself, `input("not ")`
would be part of the answer in one and a prompt in the next, and one output would fit both answers.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from sandtutor.exercises.content import Case
from sandtutor.judge.output import CaseOutput, PromptMode

Verdict = Literal["passed", "failed", "unjudged"]
_Expectation = tuple[int, str]  # A case's number, and which of its expectations: stdout, contains or matches.
ModesByKey = Mapping[_Expectation, frozenset[PromptMode]]

UNCLEAR = (
    "One test expects a prompt of `input()` in the output and another does not. The exercise has no solution "
    "that shows whether this text is a prompt or a part of the answer."
)
_ALL = frozenset(PromptMode)


class _Match(NamedTuple):
    """An expectation that was met, and the modes in which it was.

    `bare` is a hash of the words that were printed apart from prompts, and `inputs` is all that the case
    gave.
    """

    modes: frozenset[PromptMode]
    asks_plainly: bool
    bare: int
    inputs: tuple[object, ...]


class PromptHistory:
    """Remembers the prompt modes in which a program met each expectation, and refuses a conflict."""

    def __init__(self, *, is_solution: bool = False) -> None:
        self._is_solution = is_solution
        self._matches: dict[_Expectation, _Match] = {}

    @property
    def modes(self) -> ModesByKey:
        return {key: match.modes for key, match in self._matches.items()}

    def judge(
        self,
        case: Case,
        kind: str,
        output: CaseOutput,
        modes: frozenset[PromptMode],
        solution_modes: Callable[[], ModesByKey | None],
    ) -> Verdict:
        """Decide whether an expectation that is met in `modes` counts, given those met before it.

        `solution_modes` runs the solution, so it is called only on a conflict. It returns None if there is
        none.
        """
        if modes == _ALL:
            return "passed"
        key = case.number, kind
        while key in self._matches:  # The check was restarted, so forget from here on.
            self._matches.popitem()
        bare = hash(tuple(sorted(output.reading(PromptMode.WITHOUT_PRINTED_PROMPTS).casefold().split())))
        inputs = case.call, case.setup, case.stdin, case.args, case.inputs, case.seed
        match = _Match(modes, output.asks_plainly, bare, inputs)
        if not self._is_solution and not _agree([match, *self._matches.values()]):
            theirs = solution_modes()
            if theirs is None and not _agree([match, *self._easy_to_confuse(match)]):
                return "unjudged"
            if theirs is not None and not _agree([match, *self._written_alike(key, theirs)]):
                return "failed"
        self._matches[key] = match
        return "passed"

    def _written_alike(self, key: _Expectation, solution: ModesByKey) -> list[_Match]:
        """Return the earlier matches whose cases treat prompts as the case `key` does.

        An exercise may expect prompts in some cases only. How its solution passes them shows which.
        """
        if _ALL.intersection(*solution.values()):
            return [*self._matches.values()]
        style = min(solution.get(key, _ALL))
        return [match for other, match in self._matches.items() if min(solution.get(other, _ALL)) == style]

    def _easy_to_confuse(self, match: _Match) -> list[_Match]:
        """Return the earlier matches that must agree with this one if there is no solution.

        Text that ends like a prompt is assumed to be one, unless it is all that differs between the outputs
        for two inputs.
        """
        return [
            other
            for other in self._matches.values()
            if not (match.asks_plainly and other.asks_plainly)
            or (match.bare == other.bare and match.inputs != other.inputs)
        ]


def _agree(matches: Iterable[_Match]) -> bool:
    """Whether there is one mode in which all of them are met."""
    return bool(_ALL.intersection(*(match.modes for match in matches)))
