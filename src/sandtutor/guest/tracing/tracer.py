"""Follows the learner's lines as they run, for a bounded number of steps. It is for a second run only."""

from __future__ import annotations

import sys
from _collections_abc import Callable
from types import FrameType

from ..channel import Channel
from ..original_builtins import BUILTINS
from ..places import Places
from . import loops
from .safe_repr import show, type_name, variables, without_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

__builtins__ = BUILTINS

MAX_STEPS = 200
_MAX_LINES = 50_000  # Past the steps that are shown, loops and returns are still followed for this long.
_MAX_OUTPUT = 300
_MAX_SIGNS = 20
_MAX_OPEN_LOOPS = 20
_CHANGEABLE = (list, dict, set)
_RETURNS = {function.__code__.co_code[-2] for function in (lambda: None, lambda value: value)}
_IS_FUNCTION, _SUSPENDS = 0x1, 0x2A0  # Code flags: optimised, and those of generators and coroutines.
_ROUTINE = (StopIteration, GeneratorExit)
_EMPTY = ("[]", "()", "''", "{}", "set()")


class _Call:
    def __init__(self, frame: FrameType, file: str, depth: int) -> None:
        self.frame = frame
        self.file = file
        self.depth = depth
        self.line = 0
        self.runs: list[loops.LoopRun] = []
        self.skipped: loops.LoopRun | None = None
        self.arguments: dict[str, tuple[object, str]] = {}
        self.shown: dict[str, str] = {}
        self.error = ""


class Tracer:
    """A step is sent once its line has run, with the variables as it left them."""

    def __init__(
        self, channel: Channel, places: Places, job: dict[str, Any], leave: Callable[[int], NoReturn]
    ) -> None:
        self._channel = channel
        self._leave = leave
        self._folder = places.folder
        self._files = {f"{places.folder}/{name}": name for name in job["sources"]}
        self._sources = {name: job["files"][name] for name in job["sources"]}
        self._shapes: dict[str, dict[int, loops.Shape]] = {}
        self._calls: list[_Call] = []
        self._signs: dict[tuple[str, str, int], list[object]] = {}
        self._output = ""
        self._steps = self._lines = 0
        self._is_resumed = False

    def start(self) -> None:
        write = sys.stdout.write

        def overhear(text: str) -> int:
            written = write(text)
            self._output = (self._output + text[:_MAX_OUTPUT])[:_MAX_OUTPUT]
            return written

        vars(sys.stdout)["write"] = overhear
        sys.settrace(self._enter)

    def pause(self) -> None:
        sys.settrace(None)
        getattr(sys.stdout, "__dict__", {}).pop("write", None)

    def finish(self, *, ended: bool = True) -> None:
        self.pause()
        still_open = [run for call in self._calls for run in call.runs][-_MAX_OPEN_LOOPS:]
        self._channel.send(
            "Traced",
            ended=ended,
            cut=self._steps > MAX_STEPS,
            signs=list(self._signs.values())[-_MAX_SIGNS:],
            loops=[run.report() for run in still_open],
        )

    def _enter(self, frame: FrameType, _event: str, _value: Any) -> Any:
        file, name = self._files.get(frame.f_code.co_filename), frame.f_code.co_name
        # From Python 3.12 on a comprehension has no frame, so none is shown on any version.
        if not file or not (name.isidentifier() or name == "<module>"):
            return None
        if file not in self._shapes:
            self._shapes[file] = loops.shapes(self._sources[file])
        if self._calls:
            self._send("line", self._calls[-1])
        call = _Call(frame, file, len(self._calls))
        self._calls.append(call)
        if frame.f_code.co_flags & _IS_FUNCTION:
            self._send("call", call, frame.f_lineno)
            if not call.depth:
                given = (
                    (name, value) for name, value in frame.f_locals.items() if type(value) in _CHANGEABLE
                )
                call.arguments = {name: (value, show(value, 400)) for name, value in given}
        return self._follow

    def _follow(self, frame: FrameType, event: str, value: Any) -> Any:
        call = self._calls[-1]
        if event == "line":
            self._reach(call, frame.f_lineno)
        elif event == "exception":
            call.error = "" if issubclass(value[0], _ROUTINE) else type_name(value[1])
        else:
            self._return(call, value)
        return self._follow

    def _reach(self, call: _Call, line: int) -> None:
        self._lines += 1
        if self._lines > _MAX_LINES:
            self.finish(ended=False)
            self._leave(0)
        shape = self._shapes[call.file].get(line)
        if line == call.line and not shape:
            return
        self._send("raise" if call.error else "line", call, value=call.error)
        self._check_arguments(call)
        call.line, call.error = line, ""
        runs = call.runs
        while runs and not runs[-1].shape.line <= line <= runs[-1].shape.last_line:
            left = runs.pop()
            call.skipped = None if left.entered or not left.shape.is_for else left
        if runs and line >= runs[-1].shape.body_line:
            runs[-1].entered = True
        if shape and runs and runs[-1].shape is shape:
            runs[-1].visit()
            if runs[-1].resized:
                self._note("resized", call, line, runs[-1].resized)
        elif shape:
            runs.append(loops.LoopRun(shape, call.file, call.frame))

    def _return(self, call: _Call, value: object) -> None:
        frame = call.frame
        returns = frame.f_code.co_code[frame.f_lasti] in _RETURNS
        if not returns and (call.error or not frame.f_code.co_flags & _SUSPENDS):
            self._send("raise", call, value=call.error)
        elif not returns or not frame.f_code.co_flags & _IS_FUNCTION:
            self._send("line", call)
        else:
            self._send("return", call, value=show(value))
            self._check_arguments(call)
            if not call.depth:
                self._note_answer(call)
        self._calls.pop()
        self._is_resumed = True

    def _note_answer(self, call: _Call) -> None:
        for key in [key for key in self._signs if key[0] in ("answered", "skipped_loop")]:
            del self._signs[key]
        self._note("answered", call, call.line)
        innermost = call.runs[-1] if call.runs else None
        if skipped := (innermost if innermost and not innermost.entered else call.skipped):
            empty = [name for name, shown in skipped.first.items() if shown in _EMPTY]
            self._note("skipped_loop", call, skipped.shape.line, "".join(empty[:1]))

    def _check_arguments(self, call: _Call) -> None:
        for name, (value, before) in list(call.arguments.items()) if self._steps <= MAX_STEPS else ():
            if show(value, 400) != before:
                del call.arguments[name]
                self._note("changed_argument", call, call.line, name)

    def _note(self, kind: str, call: _Call, line: int, name: str = "") -> None:
        function = call.frame.f_code.co_name[:100]
        self._signs[kind, call.file, line] = [kind, call.file, line, function, name[:100]]

    def _send(self, event: str, call: _Call, line: int = 0, value: str = "") -> None:
        is_resumed, self._is_resumed = self._is_resumed, False
        if not (line or call.line) or self._steps > MAX_STEPS:
            return
        shown = {name: without_folder(text, self._folder) for name, text in variables(call.frame).items()}
        if is_resumed and event == "line" and shown == call.shown and not self._output:
            return
        self._steps += 1
        if self._steps <= MAX_STEPS:
            place = [call.file, line or call.line, call.frame.f_code.co_name[:100], call.depth]
            self._channel.send(
                "Stepped", step=[event, *place, shown, self._output, without_folder(value, self._folder)]
            )
        call.shown, self._output = shown, ""
