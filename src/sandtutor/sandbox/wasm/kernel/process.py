"""One cell as a process: its input, its signals, its timer and its clocks. Other threads feed and stop it."""

import threading
import time
from collections.abc import Callable

from sandtutor.sandbox.cell import Stream
from sandtutor.sandbox.wasm.kernel.abi import Errno, ExitError, Guest, RefusedError, Signal

_DEFAULT, _ERROR = 0, -1
_HARMLESS = (17, 18, 23, 28)  # With no handler, these signals do nothing.


class Process:
    """`emit` takes what it writes. `misses` is told of a name that it cannot find, or "" for a thread."""

    def __init__(self, emit: Callable[[Stream, bytes], None], misses: Callable[[str], None]) -> None:
        self.emit, self.misses = emit, misses
        self.guest: Guest | None = None
        self._change = threading.Condition()
        self._inputs = {Stream.STDIN: bytearray(), Stream.CONTROL: bytearray()}
        self._input_ended = False
        self._pending: list[int] = []
        self._is_killed = False
        self._timers: dict[int, tuple[float, float]] = {}
        self.start_clocks()

    def start_clocks(self) -> None:
        self._cpu_start, self._started = time.process_time(), time.monotonic()
        self._asleep = 0.0
        self._asleep_since: float | None = None

    def cpu_seconds(self) -> float:
        return time.process_time() - self._cpu_start

    def starved_seconds(self) -> float:
        """Every wait goes through `wait`, so any other time without the CPU was spent ready to run."""
        with self._change:
            awake = (self._asleep_since or time.monotonic()) - self._started - self._asleep
        return max(awake - self.cpu_seconds(), 0)

    def feed(self, stream: Stream, data: bytes) -> None:
        with self._change:
            self._inputs[stream] += data
            self._input_ended |= stream is Stream.STDIN and not data
            self._change.notify()

    def signal(self, number: int) -> None:
        with self._change:
            self._is_killed |= number == Signal.KILL
            if number not in self._pending:
                self._pending.append(number)
            self._change.notify()
        if guest := self.guest:
            guest.wake()

    def set_timer(self, number: int, seconds: float, interval: float) -> None:
        with self._change:
            self._timers.pop(number, None)
            if seconds > 0:
                self._timers[number] = self._clock_of(number) + seconds, interval

    def check_timers(self) -> None:
        with self._change:
            for number, (due, interval) in list(self._timers.items()):
                if self._clock_of(number) >= due:
                    self.set_timer(number, interval, interval)
                    self.signal(number)

    def _clock_of(self, number: int) -> float:
        return time.process_time() if number == Signal.PROF else time.monotonic()

    # The rest runs on the guest's own thread.

    def is_readable(self, stream: Stream) -> bool:
        return bool(self._inputs[stream]) or (stream is Stream.STDIN and self._input_ended)

    def read(self, stream: Stream, size: int) -> bytes:
        self.wait(lambda: self.is_readable(stream))
        with self._change:
            data = bytes(self._inputs[stream][:size])
            del self._inputs[stream][:size]
        return data

    def wait(self, is_done: Callable[[], bool], seconds: float | None = None) -> None:
        """A signal ends it early, as it would a system call."""
        with self._change:
            if not is_done():
                self._asleep_since = time.monotonic()
                self._change.wait_for(lambda: self._pending or is_done(), seconds and min(seconds, 1e6))
                self._asleep += time.monotonic() - self._asleep_since
                self._asleep_since = None
        if self._pending:
            self.attend()
            raise RefusedError(Errno.INTR)

    def attend(self) -> None:
        with self._change:
            pending, self._pending = self._pending, []
        for number in [Signal.KILL] if self._is_killed else pending:
            self.deliver(number)

    def deliver(self, number: int) -> None:
        """wasi-libc keeps the handlers, and calls them when asked to `raise`."""
        assert self.guest
        handler = _DEFAULT if number == Signal.KILL else self.guest.call("signal", number, _DEFAULT)
        if handler not in (_DEFAULT, _ERROR):
            self.guest.call("signal", number, handler)
            self.guest.call("raise", number)
        elif number not in _HARMLESS:
            raise ExitError(-number)
