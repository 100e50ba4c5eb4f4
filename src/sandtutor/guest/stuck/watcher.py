"""Looks at a running program when the host asks, and reports a loop that can never end.

The host's signal may arrive anywhere in a turn. So the program is traced for a few lines, until it comes to
the top of each `while` loop that it is in. Until the first signal, a program pays nothing for any of this.
"""

from __future__ import annotations

import _ast as ast
import _signal  # type: ignore[import-not-found]
import _thread
import gc
import sys
from time import process_time
from types import CodeType, FrameType

from ..channel import Channel
from ..original_builtins import BUILTINS
from ..places import Places
from ..syntax_tree.tree import SyntaxTree
from .budget import Budget
from .proof import Proof
from .sources import Source, holds, is_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = BUILTINS

SIGNAL = 23  # SIGURG, which does nothing to a process that has no handler for it.
_TIMER_SIGNALS = (14, 26, 27)  # SIGALRM, SIGVTALRM and SIGPROF.
# A look may take more steps the longer the program has worked since the last, which keeps it under about 1%.
_MIN_STEPS, _STEPS_PER_SECOND, _MAX_STEPS = 400, 4000, 2000
_STEPS_PER_LINE = 4
_MAX_FRAMES = 50
_SPARE_FRAMES = 6
_OPTIMIZED = 1  # The code flag of a function.
_USE_LOCALS = {"locals", "vars", "eval", "exec"}  # Reading a frame's variables changes what these see.


class LoopWatcher:
    """Handles the host's signal."""

    def __init__(self, channel: Channel, places: Places) -> None:
        self._trees: dict[str, SyntaxTree] = {}
        self._min_steps, self._looked_at = _MIN_STEPS, 0.0
        self._channel, self._places = channel, places
        self._sources: dict[str, Source] = {}
        self._loops: dict[FrameType, list[ast.While]] = {}  # Those that are still to be tried.
        self._proved: ast.While | None = None
        self._events = 0
        self._budget = Budget(0)
        _signal.signal(SIGNAL, self._on_signal)

    def watch(self, trees: dict[str, SyntaxTree], *, expects_stuck: bool) -> None:
        """Take the learner's files, by name. With `expects_stuck`, even the first look is a thorough one."""
        self._trees, self._min_steps = trees, _MAX_STEPS if expects_stuck else _MIN_STEPS

    def _source_of(self, code: CodeType) -> Source | None:
        name = self._places.relative(code.co_filename) or ""
        if name in self._trees and name not in self._sources:
            self._sources[name] = Source(self._trees[name])
        return self._sources.get(name)

    def _on_signal(self, _number: int, frame: FrameType | None) -> None:
        try:
            _descend(_SPARE_FRAMES)
            if not sys.gettrace() and _runs_alone():
                self._start(frame)
        except Exception:  # The program is short of memory or of stack, and must not be told so by us.
            self._loops = {}

    def _start(self, frame: FrameType | None) -> None:
        stack: list[FrameType] = []
        self._loops, self._proved = {}, None
        while frame and len(stack) < _MAX_FRAMES:
            stack.append(frame)
            source, code = self._source_of(frame.f_code), frame.f_code
            loops = source and source.loops_around(code, frame.f_lineno or 0)
            if loops and not (code.co_flags & _OPTIMIZED and _USE_LOCALS.intersection(code.co_names)):
                self._loops[frame] = loops
            frame = frame.f_back
        while stack and stack[0] in self._loops and is_empty(self._loops[stack[0]][-1], stack[0].f_lineno):
            self._budget = Budget(_MAX_STEPS)
            self._on_line(stack[0])
        if self._loops:
            before, self._looked_at = self._looked_at, process_time()
            steps = min(self._min_steps + _STEPS_PER_SECOND * (self._looked_at - before), _MAX_STEPS)
            self._events, self._budget = int(steps / _STEPS_PER_LINE), Budget(steps)
            for frame in stack:
                frame.f_trace = self._on_event
            sys.settrace(self._on_event)

    def _on_event(self, frame: FrameType, event: str, _argument: object) -> Any:
        if not self._loops:
            return None
        self._events -= 1
        try:
            if event == "call":
                _descend(_SPARE_FRAMES)
            elif event == "return":
                self._loops.pop(frame, None)
            elif event == "line" and frame in self._loops:
                self._on_line(frame)
        except Exception:
            self._events = 0
        if self._events <= 0 or not self._loops:
            self._loops = {}
            sys.settrace(None)
        return self._on_event

    def _on_line(self, frame: FrameType) -> None:
        """Try a loop whose top the frame has come to, and forget those that it has left.

        A proof is made twice, a turn apart. Before the second, garbage is collected, since a finalizer that
        ran later could change the state.
        """
        line = frame.f_lineno
        loops = [loop for loop in self._loops.pop(frame) if holds(loop, line)]
        if loops and (loop := loops[-1]).lineno == line:
            loops.pop()
            if self._is_endless(loop, frame):
                self._loops = {}
                if loop is self._proved:
                    self._channel.send(
                        "Stuck", file=self._places.relative(frame.f_code.co_filename), line=line
                    )
                    return
                loops, self._proved, self._events, self._budget = [loop], loop, _MAX_STEPS, Budget(_MAX_STEPS)
                gc.collect()
        if loops:
            self._loops[frame] = loops

    def _is_endless(self, loop: ast.While, frame: FrameType) -> bool:
        variables, is_function = frame.f_locals, frame.f_code.co_flags & _OPTIMIZED
        if is_function and type(variables) is dict:
            frame.f_trace = _EmptiesOnRelease(variables)
        if not (is_function or variables is frame.f_globals) or not _runs_alone():
            return False
        gc.disable()  # Or our objects would bring a collection forward, and with it the program's finalizers.
        try:
            return Proof(loop, frame, dict(variables) if is_function else {}, self._source_of).succeeds(
                self._budget
            )
        finally:
            gc.enable()


class _EmptiesOnRelease:
    """Empties the dict in which Python before 3.13 copies a frame's variables, and so keeps them alive.

    That cannot be done in a trace function, after which Python copies the dict back. So this object is put in
    the frame's `f_trace`, which Python replaces just after that.
    """

    def __init__(self, variables: dict[str, Any]) -> None:
        self._variables = variables

    def __call__(self, *_: object) -> None:
        return None

    def __del__(self) -> None:
        self._variables.clear()


def _runs_alone() -> bool:
    """Whether no thread, timer or callback could run in the middle of a loop, and no garbage pile up."""
    if not gc.isenabled() or not gc.get_threshold()[0]:
        return False
    has_timer = any(callable(_signal.getsignal(number)) for number in _TIMER_SIGNALS)
    return not (has_timer or _thread._count() or sys.getprofile() or gc.callbacks)


def _descend(frames: int) -> None:
    """Raise RecursionError unless there is room for this many more frames."""
    if frames:
        _descend(frames - 1)
