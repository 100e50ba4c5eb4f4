"""Traces the learner's code line by line, for a bounded number of steps.

It is used only in a second run that is made for the tutor, never in the run that decides the result.
"""

from __future__ import annotations

import sys
from _collections_abc import Callable
from types import FrameType

from ..channel import Channel
from ..original_builtins import BUILTINS
from ..places import Places
from . import MAX_TRACED_STEPS, loops
from .classes import type_name
from .safe_repr import show, variables, without_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

__builtins__ = BUILTINS

_MAX_LINES = 50_000  # Past the steps that are shown, loops and returns are still followed for this long.
_MAX_STUCK_TURNS = 2000  # A loop that is known never to end has shown all that it does by then.
_MAX_OUTPUT = 300
_MAX_PRINTED = 100_000  # Characters. Past this, a trace ends before the limit on output can lose its loops.
_MAX_FINDINGS = 20
_MAX_OPEN_LOOPS = 20
_MUTABLE = (list, dict, set)
# The opcodes that return from a function, on this version of Python.
RETURNS = {function.__code__.co_code[-2] for function in (lambda: None, lambda value: value)}
IS_FUNCTION, SUSPENDS = 0x1, 0x2A0  # Code flags: optimised, and those of generators and coroutines.
_NOT_ERRORS = (StopIteration, GeneratorExit)
_EMPTY = ("[]", "()", "''", "{}", "set()")


def pause() -> None:
    """Stop following the program and its output, until a Tracer is started again."""
    sys.settrace(None)
    getattr(sys.stdout, "__dict__", {}).pop("write", None)


def watch_output(note: Callable[[str], None]) -> None:
    """Pass all that the program prints to `note` as well, until `pause`."""
    write = sys.stdout.write

    def write_and_note(text: str) -> int:
        written = write(text)
        note(text)
        return written

    vars(sys.stdout)["write"] = write_and_note


class _TracedCall:
    """The tracer's state for one frame of the learner's code."""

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
    """Sends the host a step for each line once it has run, with the variables as that line left them.

    It also collects findings, such as a list that was resized during a loop over it. `leave` ends the
    program.
    """

    def __init__(
        self, channel: Channel, places: Places, job: dict[str, Any], leave: Callable[[int], NoReturn]
    ) -> None:
        self._channel = channel
        self._leave = leave
        self._folder = places.folder
        self._files = {f"{places.folder}/{name}": name for name in job["sources"]}
        self._sources = {name: job["files"][name] for name in job["sources"]}
        self._stuck_at = tuple(job["stuck_at"] or ())
        self._loops: dict[str, dict[int, loops.LoopSyntax]] = {}
        self._calls: list[_TracedCall] = []
        self._findings: dict[tuple[str, str, int], list[object]] = {}
        self._output = ""
        self._steps = self._lines = self._printed = 0
        self._is_resumed = False

    def start(self) -> None:
        """Start tracing, and record what the program prints so that each step can show its output."""
        watch_output(self._note_output)
        sys.settrace(self._on_call)

    def _note_output(self, text: str) -> None:
        self._printed += len(text)
        self._output = (self._output + text[:_MAX_OUTPUT])[:_MAX_OUTPUT]

    def finish(self, *, ended: bool = True) -> None:
        """Stop tracing, and send the findings and the loops that are still running."""
        pause()
        still_open = [run for call in self._calls for run in call.runs][-_MAX_OPEN_LOOPS:]
        self._channel.send(
            "Traced",
            ended=ended,
            cut=self._steps > MAX_TRACED_STEPS,
            findings=list(self._findings.values())[-_MAX_FINDINGS:],
            loops=[run.report() for run in still_open],
        )

    def _on_call(self, frame: FrameType, _event: str, _value: Any) -> Any:
        """The global trace function: start to follow a new frame, if it is the learner's."""
        file, name = self._files.get(frame.f_code.co_filename), frame.f_code.co_name
        # From Python 3.12 on a comprehension has no frame, so none is shown on any version.
        if not file or not (name.isidentifier() or name == "<module>"):
            return None
        if file not in self._loops:
            self._loops[file] = loops.by_line(self._sources[file])
        if self._calls:
            self._send("enter", self._calls[-1], value=file if name == "<module>" else name[:100])
        call = _TracedCall(frame, file, len(self._calls))
        self._calls.append(call)
        if frame.f_code.co_flags & IS_FUNCTION:
            self._send("call", call, frame.f_lineno)
            if not call.depth:
                given = ((name, value) for name, value in frame.f_locals.items() if type(value) in _MUTABLE)
                call.arguments = {name: (value, show(value, 400)) for name, value in given}
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, value: Any) -> Any:
        call = self._calls[-1]
        if event == "line":
            self._on_line(call, frame.f_lineno)
        elif event == "exception":
            call.error = "" if issubclass(value[0], _NOT_ERRORS) else type_name(value[1])
        else:
            self._on_return(call, value)
        return self._on_event

    def _on_line(self, call: _TracedCall, line: int) -> None:
        """Send the step for the line that has just finished, and keep track of the loops around `line`."""
        self._lines += 1
        if self._lines > _MAX_LINES or self._printed > _MAX_PRINTED:
            self._stop()
        loop = self._loops[call.file].get(line)
        if line == call.line and not loop:
            return
        self._send("raise" if call.error else "line", call, value=call.error)
        self._check_arguments(call)
        call.line, call.error = line, ""
        runs = call.runs
        while runs and not runs[-1].syntax.line <= line <= runs[-1].syntax.last_line:
            left = runs.pop()
            call.skipped = None if left.entered or not left.syntax.is_for else left
        if runs and line >= runs[-1].syntax.body_line:
            runs[-1].entered = True
        if loop and runs and runs[-1].syntax is loop:
            runs[-1].visit()
            if runs[-1].visits > _MAX_STUCK_TURNS and (call.file, line) == self._stuck_at:
                self._stop()
            if runs[-1].resized:
                self._note("resized", call, line, runs[-1].resized)
        elif loop:
            runs.append(loops.LoopRun(loop, call.file, call.frame))

    def _stop(self) -> NoReturn:
        self.finish(ended=False)
        self._leave(0)

    def _on_return(self, call: _TracedCall, value: object) -> None:
        """Send a frame's last step. Python also calls this a return when a frame raises or yields."""
        frame = call.frame
        returns = frame.f_code.co_code[frame.f_lasti] in RETURNS
        if not returns and (call.error or not frame.f_code.co_flags & SUSPENDS):
            self._send("raise", call, value=call.error)
            if not call.depth:
                self._forget_answer()
        elif not returns or not frame.f_code.co_flags & IS_FUNCTION:
            self._send("line", call)
        else:
            self._send("return", call, value=show(value))
            self._check_arguments(call)
            if not call.depth:
                self._note_answer(call)
        self._calls.pop()
        self._is_resumed = True

    def _note_answer(self, call: _TracedCall) -> None:
        """Note where the outermost call returned, and any loop whose body it never entered."""
        self._forget_answer()
        self._note("answered", call, call.line)
        innermost = call.runs[-1] if call.runs else None
        if skipped := (innermost if innermost and not innermost.entered else call.skipped):
            empty = [name for name, shown in skipped.first.items() if shown in _EMPTY]
            self._note("skipped_loop", call, skipped.syntax.line, "".join(empty[:1]))

    def _forget_answer(self) -> None:
        """Drop what was noted about how an earlier call ended."""
        for key in [key for key in self._findings if key[0] in ("answered", "skipped_loop")]:
            del self._findings[key]

    def _check_arguments(self, call: _TracedCall) -> None:
        """Note the line that first changed a list, dict or set which the test passed in."""
        for name, (value, before) in list(call.arguments.items()) if self._steps <= MAX_TRACED_STEPS else ():
            if show(value, 400) != before:
                del call.arguments[name]
                self._note("changed_argument", call, call.line, name)

    def _note(self, kind: str, call: _TracedCall, line: int, name: str = "") -> None:
        function = call.frame.f_code.co_name[:100]
        self._findings[kind, call.file, line] = [kind, call.file, line, function, name[:100]]

    def _send(self, event: str, call: _TracedCall, line: int = 0, value: str = "") -> None:
        """Send one step, unless the limit is reached or it only repeats a line after a call returned."""
        is_resumed, self._is_resumed = self._is_resumed, False
        if not (line or call.line) or self._steps > MAX_TRACED_STEPS:
            return
        shown = {name: without_folder(text, self._folder) for name, text in variables(call.frame).items()}
        if is_resumed and event in ("line", "enter") and shown == call.shown and not self._output:
            return
        self._steps += 1
        if self._steps <= MAX_TRACED_STEPS:
            place = [call.file, line or call.line, call.frame.f_code.co_name[:100], call.depth]
            self._channel.send(
                "Stepped", step=[event, *place, shown, self._output, without_folder(value, self._folder)]
            )
        call.shown, self._output = shown, ""
