"""Lets an imported exercise's tests run the learner's notebook up to the place of each test cell."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import io
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from . import STEPPER
from .source import SourceCell

_TICK_SECONDS = 0.01


class _Discard(io.TextIOBase):
    def __init__(self, stream: Any) -> None:
        self.stands_for = stream

    def write(self, text: str) -> int:
        return len(text)


class Stepper:
    """Runs a notebook's cells on demand. An imported exercise's tests know it as `sandtutor_cells`.

    It is on the learner's side of the bridge, so it is told no test and decides nothing. Tests drive it by
    setting `before_each`, `given`, `place` and `is_replaying`, because feedback would take a method call for
    a call of the learner's own code. Exercises on disk depend on the names of those attributes.
    """

    def __init__(
        self,
        cells: list[SourceCell],
        names: dict[str, Any],
        run: Callable[[SourceCell], None],
        path: str,
        job: dict[str, Any],
    ) -> None:
        self.before_each = ""  # Code that seeds every cell.
        self._cells, self._names, self._run, self._path = [*cells], names, run, path
        self._first_names = {**names, STEPPER: self}
        self._done = 0
        self._is_traced = job["trace"] == "calls"
        self._replay_seconds: float = job["cpu_seconds"] / 2
        self._was_cut = False
        self._stdout = sys.stdout

    def _give(self, texts: dict[str, str]) -> None:
        """Put the teacher's text in the last cell of each id.

        If the learner had changed that cell, it loses its line number, since the teacher's text is not in
        their file.
        """
        last = {name: at for at, cell in enumerate(self._cells) for name in cell.ids if name in texts}
        for name, at in last.items():
            if texts[name].strip() != self._cells[at].text.strip():
                self._cells[at] = self._cells[at]._replace(line=0, text=texts[name])

    def _run_through(self, ids: Sequence[str]) -> None:
        """Run through the last cell that has the first id, from the top if the notebook is already past it.

        If there is no such cell, stop before the first that has one of the other ids, or else at the end.
        """
        ends = [at + 1 for at, cell in enumerate(self._cells) if ids[0] in cell.ids]
        stops = (at for at, cell in enumerate(self._cells) if at >= self._done and {*cell.ids} & {*ids})
        end = ends[-1] if ends else next(stops, len(self._cells))
        if end < self._done:
            self._names.clear()
            self._names.update(self._first_names)
            self._done = 0
        # The module has to be imported under its own name, but in a notebook `__name__` is this.
        module, self._names["__name__"] = self._first_names["__name__"], "__main__"
        sys.modules["__main__"] = sys.modules[module]
        try:
            while self._done < end:
                self._done += 1
                exec(self.before_each, self._names)
                self._run(self._cells[self._done - 1])
                self._names[STEPPER] = self  # %reset deletes it.
        finally:
            self._names["__name__"] = module

    def _replay(self, is_on: bool) -> None:
        """Limit the learner's time while an earlier test runs again only for its side effects.

        Code that never ends would otherwise fail every later test too. Together, the replays that are cut
        short take about half of one test's time.
        """
        if self._is_traced:  # With a trace function in place, the tracer does not start.
            sys.settrace((lambda *_: None) if is_on else None)
        if is_on:
            self._stdout, sys.stdout, self._was_cut = sys.stdout, _Discard(sys.stdout), False
            _signal.signal(_signal.SIGPROF, self._interrupt)
            _signal.setitimer(
                _signal.ITIMER_PROF, max(self._replay_seconds / 2, _TICK_SECONDS), _TICK_SECONDS
            )
        else:
            _signal.setitimer(_signal.ITIMER_PROF, 0)
            sys.stdout = self._stdout
            self._replay_seconds /= 2 if self._was_cut else 1

    def _interrupt(self, _number: int, frame: FrameType | None) -> None:
        if frame and frame.f_code.co_filename == self._path:  # Never in the middle of the bridge's work.
            self._was_cut = True
            raise TimeoutError

    given = property(fset=_give)
    place = property(fset=_run_through)
    is_replaying = property(fset=_replay)
