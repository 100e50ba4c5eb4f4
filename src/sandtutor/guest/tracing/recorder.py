"""Records the frames and objects at each step of the learner's code, for the page's stepper.

It runs only when a learner asks to step. The tutor's own, shorter trace comes from `tracer`.
"""

from __future__ import annotations

import sys
from _collections_abc import Callable
from types import FrameType

from ..channel import Channel
from ..original_builtins import BUILTINS
from ..places import Places
from . import MAX_RECORDED_OUTPUT, MAX_RECORDED_STEPS
from .boxes import Boxes
from .classes import ABSENT
from .statements import Statements
from .tracer import IS_FUNCTION, RETURNS, SUSPENDS, pause, watch_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from .boxes import Box

__builtins__ = BUILTINS

_MAX_SIZE = 3_000_000  # Roughly, in bytes.
_OUTERMOST, _INNERMOST = 3, 9  # The calls that are shown of a deep stack.


class _Call:
    """One frame of the learner's code. `line` starts the statement that it is in, and is 0 before any."""

    def __init__(self, frame: FrameType, file: str, number: int) -> None:
        self.frame, self.file, self.number = frame, file, number
        self.is_module = frame.f_code.co_name == "<module>"
        self.line = 0
        self.is_resuming = False  # It is a generator that has not yet shown that it goes on.
        self.has_raised = False  # The statement that it is in did.
        self.error = ""  # The last exception that it met.


class ObjectRecorder:
    """Sends the host each step, with only the boxes that differ from the step before.

    It is used as a `Tracer` is. `leave` ends the program.
    """

    def __init__(
        self, channel: Channel, places: Places, job: dict[str, Any], leave: Callable[[int], NoReturn]
    ) -> None:
        self._channel, self._leave = channel, leave
        self._files = {f"{places.folder}/{name}": name for name in job["sources"]}
        self._sources = {name: job["files"][name] for name in job["sources"]}
        modules = (name[:-3].removesuffix("/__init__").replace("/", ".") for name in job["sources"])
        self._boxes = Boxes({"__main__", *modules}, places.folder)
        self._statements: dict[str, Statements] = {}
        self._module_numbers = {name: self._boxes.new_number() for name in job["sources"]}
        self._calls: list[_Call] = []
        self._sent: dict[int, Box] = {}
        self._output = ""
        self._steps = self._size = 0

    def start(self) -> None:
        watch_output(self._note_output)
        sys.settrace(self._on_call)

    def finish(self, *, ended: bool = True) -> None:
        pause()
        # Python drops a trace function that raises, as this one does when a recursion has used up the stack.
        self._channel.send(
            "RecordingEnded", ending="limit" if not ended else "lost" if self._calls else "end"
        )

    def _note_output(self, text: str) -> None:
        self._output += text[: MAX_RECORDED_OUTPUT + 1 - len(self._output)]

    def _on_call(self, frame: FrameType, _event: str, _value: Any) -> Any:
        code = frame.f_code
        file = self._files.get(code.co_filename)
        # From Python 3.12 on a comprehension has no frame, so none is shown on any version.
        if not file or not (code.co_name.isidentifier() or code.co_name == "<module>"):
            return None
        if file not in self._statements:
            self._statements[file] = Statements(self._sources[file])
        self._calls.append(call := _Call(frame, file, self._boxes.new_number()))
        if code.co_flags & SUSPENDS and frame.f_lineno != code.co_firstlineno:
            call.line, call.is_resuming = self._statements[file].first_line(frame.f_lineno), True
        elif code.co_flags & IS_FUNCTION:
            self._send("call", code.co_firstlineno)
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, value: Any) -> Any:
        call = self._calls[-1]
        if event == "line":
            self._on_line(call, frame.f_lineno)
        elif event == "return":
            self._on_return(call, value)
            self._calls.pop()
        # The StopIteration that ends a loop and the GeneratorExit that drops a generator are no errors.
        elif value[2] and value[2].tb_frame is frame and value[0] is not GeneratorExit:
            call.has_raised, call.error = True, self._boxes.text(value[1])
            self._send("raise", call.line, error=call.error)
        elif value[0] is GeneratorExit:
            call.has_raised, call.error = True, ""
        return self._on_event

    def _on_line(self, call: _Call, line: int) -> None:
        statements = self._statements[call.file]
        first = statements.first_line(line)
        if first == call.line and first not in statements.one_line_loops:
            return
        code = call.frame.f_code
        if line == code.co_firstlineno and not (call.is_module or code.co_flags & IS_FUNCTION):
            return  # A class's body starts on its `class` line, which has not run until the body has.
        has_run = 0 if call.has_raised else call.line
        event, call.line = "resume" if call.is_resuming else "line", first
        call.has_raised = call.is_resuming = False
        self._send(event, first, has_run)

    def _on_return(self, call: _Call, value: object) -> None:
        """Send a frame's last step. Python also calls this a return when a frame raises or yields."""
        code = call.frame.f_code
        if code.co_code[call.frame.f_lasti] in RETURNS:
            if code.co_flags & IS_FUNCTION:
                self._send("return", call.line, call.line, given=value)
            elif call.line:
                self._send("line", 0, call.line)
        elif code.co_flags & SUSPENDS and not call.has_raised and not (call.error and value is None):
            if code.co_flags & 0x20:  # A generator. What a coroutine yields is asyncio's business.
                self._send("yield", call.line, given=value)
        elif call.error and not call.has_raised:  # After a `finally`, or an `except` that does not match.
            self._send("unwind", call.line, error=call.error)

    def _send(self, event: str, line: int, has_run: int = 0, error: str = "", given: object = ABSENT) -> None:
        """Send a step of the innermost call. At a limit, end the program instead."""
        if self._steps >= MAX_RECORDED_STEPS or self._size > _MAX_SIZE:
            pause()
            self._channel.send(
                "RecordingEnded", ending="steps" if self._steps >= MAX_RECORDED_STEPS else "size"
            )
            self._leave(0)
        frames, lines, skipped = self._frames(given)
        boxes = {box[0]: box for box in (*frames, *self._boxes.of_objects())}
        changed = [box for number, box in boxes.items() if box != self._sent.get(number)]
        statements = self._statements[self._calls[-1].file]
        output = self._output[:MAX_RECORDED_OUTPUT] + "…\n" * (len(self._output) > MAX_RECORDED_OUTPUT)
        spans = [[first, statements.last_line(first)] for first in (line, has_run)]
        step = [event, *spans, error, output, [box[0] for box in frames], lines, skipped, changed]
        self._channel.send("StepRecorded", step=step)
        self._size += len(ascii(step))
        self._steps += 1
        self._sent, self._output = boxes, ""

    def _frames(self, given: object) -> tuple[list[Box], list[int], int]:
        """The frames to show, outermost first, the line that each is at, and how many calls are left out."""
        calls = self._calls
        skipped = max(len(calls) - _OUTERMOST - _INNERMOST, 0)
        wanted: list[tuple[int, _Call, bool, int]] = []
        seen: set[str] = set()
        for call in calls[:_OUTERMOST] + calls[_OUTERMOST + skipped :]:
            if call.is_module or call.file not in seen:  # A test calls a function whose module has ended.
                wanted.append((self._module_numbers[call.file], call, True, call.line * call.is_module))
                seen.add(call.file)
            if not call.is_module:
                wanted.append((call.number, call, False, call.line))
        boxes = []
        for number, call, at_top, _ in reversed(wanted):  # The innermost gets the room first.
            boxes.append(self._boxes.of_frame(number, call.frame, call.file, at_top=at_top, given=given))
            given = ABSENT
        return boxes[::-1], [line for *_, line in wanted], skipped
