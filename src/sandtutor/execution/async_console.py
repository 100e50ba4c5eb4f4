"""Connects a program that runs on a thread to callbacks on an event loop, for its output and its input."""

import asyncio
import inspect
import queue
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from sandtutor.errors import UsageError
from sandtutor.execution.console import Console
from sandtutor.execution.executor import BoundedExecutor
from sandtutor.result import Drawing
from sandtutor.sandbox.cell import Stream

OnOutput = Callable[[Literal["stdout", "stderr"], str], object]
OnInput = Callable[[], Awaitable[str | None]]
_T = TypeVar("_T")


async def run_with_console(
    executor: BoundedExecutor,
    work: Callable[[Console], _T],
    on_output: OnOutput | None,
    on_input: OnInput | None,
    on_drawing: Callable[[Drawing], object] = lambda _: None,
) -> _T:
    """Await `work(console)` on the executor. A callback's exception ends the run, and is raised here.

    `on_drawing` is called on the program's thread.
    """
    task = asyncio.create_task(executor.run(lambda: work(console)))
    console = _LoopConsole(on_output, on_input, task.cancel)
    console.draw = on_drawing
    try:
        return await task
    finally:
        console.close()


class _LoopConsole:
    """A Console whose methods are called on the program's thread, and whose callbacks run on the loop."""

    is_person = True
    merges_output = False
    draw: Callable[[Drawing], object]

    def __init__(
        self, on_output: OnOutput | None, on_input: OnInput | None, end_run: Callable[[], object]
    ) -> None:
        self._end_run = end_run
        self.has_input = bool(on_input)
        self._on_output, self._on_input = on_output, on_input
        self._loop = asyncio.get_running_loop()
        self._typed: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._asking: asyncio.Task[None] | None = None
        self._is_waiting = self._is_closed = False
        self._fault: Exception | None = None

    def show(self, stream: Stream, text: str) -> None:
        if text:
            self._loop.call_soon_threadsafe(self._show, stream, text)

    def _show(self, stream: Stream, text: str) -> None:
        try:
            if self._on_output and not (self._fault or self._is_closed):
                self._on_output("stdout" if stream is Stream.STDOUT else "stderr", text)
        except Exception as error:
            self._fault = error
            self._end_run()

    def poll_input(self) -> bytes | None:
        if not self._is_waiting:
            self._is_waiting = True
            self._loop.call_soon_threadsafe(self._start_asking)
        try:
            data = self._typed.get_nowait()
        except queue.Empty:
            return None
        self._is_waiting = False
        return data

    def _start_asking(self) -> None:
        if not self._is_closed:
            self._asking = self._loop.create_task(self._ask())

    async def _ask(self) -> None:
        try:
            asked = self._on_input and self._on_input()
            if not inspect.isawaitable(asked):
                raise UsageError("on_input must be an async function.")
            text = await asked
            if not isinstance(text, str | None):
                raise UsageError(f"on_input must return text or None, not {type(text).__name__}.")
            self._typed.put((text or "").encode(errors="replace"))
        except asyncio.CancelledError:
            self._end_run()  # What it awaited was cancelled, so no input will ever come.
            raise
        except Exception as error:
            self._fault = error
            self._end_run()

    def close(self) -> None:
        self._is_closed = True
        if self._asking:
            self._asking.cancel()
        if self._fault:
            raise self._fault from None
