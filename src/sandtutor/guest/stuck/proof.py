"""Searches for a number of turns after which a loop is back in the state that it is in now.

Numbers that have changed by then are replaced by intervals. If those turns then lead back into the same
intervals whichever way each comparison goes, the loop is endless too. That covers a counter that the
condition does not use, and one that moves away from the end or has jumped over it.
"""

from __future__ import annotations

import _ast as ast
from types import CodeType, FrameType

from ..original_builtins import BUILTINS
from .budget import Budget, UnprovableError
from .interpreter import Interpreter, Shared
from .intervals import Branches, Interval

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .sources import Source

__builtins__ = BUILTINS

_MAX_TURNS = 24


class Proof:
    """An attempt at `loop`, whose condition `frame` is about to test. `variables` are the frame's locals."""

    def __init__(
        self,
        loop: ast.While,
        frame: FrameType,
        variables: dict[str, Any],
        source_of: Callable[[CodeType], Source | None],
    ) -> None:
        self._loop, self._frame, self._variables, self._source_of = loop, frame, variables, source_of

    def succeeds(self, budget: Budget) -> bool:
        return self._attempt(budget, self._search, _MAX_TURNS)

    def _attempt(self, budget: Budget, prove: Callable[[Shared, Interpreter, int], bool], turns: int) -> bool:
        """Run `prove` on a new copy of the state, and check what it has assumed."""
        shared, frame = Shared(budget, self._source_of), self._frame
        source = self._source_of(frame.f_code)
        assert source
        shared.used[self._loop] = source, frame.f_code
        variables = {None: shared.state.namespace(self._variables)}
        try:
            return (
                prove(
                    shared, Interpreter(shared, source, (frame.f_globals, frame.f_builtins), variables), turns
                )
                and not shared.state.has_hidden_alias()
                and all(file.compiles_to(node, code) for node, (file, code) in shared.used.items())
            )
        except Exception:  # The program would meet the same error, or the interpreter cannot follow it.
            return False
        finally:
            shared.state.clear()

    def _search(self, shared: Shared, interpreter: Interpreter, max_turns: int) -> bool:
        fewest = None
        for turns in range(1, max_turns + 1):
            interpreter.turn(self._loop)
            if (drift := shared.state.drift()) is None:
                continue
            if not drift:
                return True
            # Some of the numbers may come back by themselves, and it is best to know those exactly.
            if fewest is None or len(drift) < fewest:
                fewest = len(drift)
                half = Budget(given := shared.budget.steps / 2)
                if self._attempt(half, self._stays_within_intervals, turns):
                    return True
                shared.budget.spend(given - half.steps)
        return False

    def _stays_within_intervals(self, shared: Shared, interpreter: Interpreter, turns: int) -> bool:
        """Widen the numbers of the starting state, until `turns` turns lead back into it on every branch."""
        state, branches = shared.state, Branches()
        while True:
            size = state.size
            state.restore()
            for _ in range(turns):
                interpreter.turn(self._loop)
            if (drift := state.drift()) is None:
                raise UnprovableError
            is_settled = state.size == size  # A variable that is new here may share a list with another.
            for start, key, number in drift:
                old = start[key]
                start[key] = Interval.of(branches, old).widened(number)
                is_settled &= start[key] is old
            if not is_settled:
                branches.restart()
            elif not branches.advance():
                return True
