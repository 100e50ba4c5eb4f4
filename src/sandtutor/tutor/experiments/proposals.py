"""Holds the edits that a search can use: general ones, and those that right answers suggest."""

import functools
from collections.abc import Callable, Mapping, Sequence

from sandtutor.guest.repair.editing import Edit
from sandtutor.tutor.experiments.repair_cell import Candidate, RepairCell

_MIN_LIMIT, _SHARE = 3, 3
_MAX_ANSWER_CHARACTERS = 300_000  # Of all answers together.
_WORKING_FUNCTION_COST = 2


class Proposals:
    """The edits for one submission. The guided ones take a cell of their own, so they are made on first use.

    `limit` is the size of the largest repair that counts as small: three statements, or a third of them.
    `suspects` names the functions to get guided edits for. An edit in a `sound` function costs more.
    """

    def __init__(
        self,
        cell: RepairCell,
        wanted: Sequence[str],
        answers: Sequence[Mapping[str, str]],
        new_cell: Callable[[], RepairCell],
    ) -> None:
        self._general, self.findings = cell.propose(wanted)
        self.removals = [one for one in cell.structure if one.patches]
        self.rewrites = [one for one in cell.structure if not one.patches]
        self.limit = max(_MIN_LIMIT, cell.statements // _SHARE)
        self.suspects: set[str] = set()
        self.sound: set[str] = set()
        self._answers, self._new_cell = answers, new_cell

    @functools.cached_property
    def general(self) -> list[Edit]:
        return [*map(self._priced, self._general)]

    @functools.cached_property
    def singles(self) -> list[Edit]:
        """The general edits, and then the guided ones."""
        return self.general + sorted(map(self._priced, self._guided[0]), key=lambda edit: edit.cost)

    @functools.cached_property
    def routes(self) -> list[Candidate]:
        """For each right answer, nearest first, the edits that turn one function into that answer's."""
        return [tuple(map(self._priced, route)) for route in self._guided[1]]

    @functools.cached_property
    def _guided(self) -> tuple[list[Edit], list[Candidate]]:
        answers, room = [], _MAX_ANSWER_CHARACTERS
        for answer in self._answers:
            if (room := room - sum(map(len, answer.values()))) >= 0:
                answers.append(answer)
        if not answers:
            return [], []
        with self._new_cell() as cell:
            return cell.guide(answers, sorted(self.suspects))

    def _priced(self, edit: Edit) -> Edit:
        is_sound = edit.cost and f"{edit.file}:{edit.function}" in self.sound
        return edit._replace(cost=edit.cost + _WORKING_FUNCTION_COST) if is_sound else edit
