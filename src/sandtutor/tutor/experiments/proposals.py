"""Holds the edits that a search can use: general ones, and those that right answers suggest."""

import functools
import itertools
from collections.abc import Mapping, Sequence

from sandtutor.guest.repair.editing import Edit
from sandtutor.tutor.experiments.repair_cell import Candidate, RepairCell

_MIN_LIMIT, _SHARE = 3, 3
_MAX_ANSWER_CHARACTERS = 300_000  # Of all answers together.
_WORKING_FUNCTION_COST = 2


class Proposals:
    """The edits for one submission. The guided ones are slow to make, so that waits until they are used.

    `limit` is the size of the largest repair that counts as small: three statements, or a third of them.
    `suspects` names the functions to get guided edits for next. An edit in a `sound` function
    costs more. No learner's code may run in the `guide_cell`.
    """

    def __init__(
        self,
        cell: RepairCell,
        wanted: Sequence[str],
        answers: Sequence[Mapping[str, str]],
        guide_cell: RepairCell,
    ) -> None:
        self._general, self.findings = cell.propose(wanted)
        self.removals = [one for one in cell.structure if one.patches]
        self.rewrites = [one for one in cell.structure if not one.patches]
        self.limit = max(_MIN_LIMIT, cell.statements // _SHARE)
        self.suspects: set[str] = set()
        self.sound: set[str] = set()
        self._guide_cell = guide_cell
        self._asked: set[str] = set()
        self._guided: list[Edit] = []
        self._routes: list[Candidate] = []
        totals = itertools.accumulate(sum(map(len, answer.values())) for answer in answers)
        self._answers = answers[: sum(total <= _MAX_ANSWER_CHARACTERS for total in totals)]

    @functools.cached_property
    def general(self) -> list[Edit]:
        return [*map(self._priced, self._general)]

    @property
    def singles(self) -> list[Edit]:
        """The general edits, and then the guided ones."""
        self._guide()
        return self.general + self._guided

    @property
    def routes(self) -> list[Candidate]:
        """For each right answer, nearest first, the edits that turn one function into that answer's."""
        self._guide()
        return self._routes

    def _guide(self) -> None:
        """Get the guided edits for the suspects that have none yet."""
        if self._answers and (functions := self.suspects - self._asked):
            self._asked |= functions
            edits, routes = self._guide_cell.guide(self._answers, sorted(functions))
            self._guided = sorted([*self._guided, *map(self._priced, edits)], key=lambda edit: edit.cost)
            self._routes += [tuple(map(self._priced, route)) for route in routes]

    def _priced(self, edit: Edit) -> Edit:
        is_sound = edit.cost and f"{edit.file}:{edit.function}" in self.sound
        return edit._replace(cost=edit.cost + _WORKING_FUNCTION_COST) if is_sound else edit
