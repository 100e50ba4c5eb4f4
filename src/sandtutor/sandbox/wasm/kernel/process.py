"""What makes a WebAssembly cell behave as a process: its input, signals, timers and clocks."""

import threading
import time
from collections.abc import Callable

from sandtutor.sandbox.cell import Stream
from sandtutor.sandbox.wasm.kernel.abi import Errno, ErrnoError, ExitError, GuestMemory, Signal

# Python takes up to about this many times as long here. A program's CPU time is divided by it, so that a
# limit allows the work that it would on any other back end, and no right program fails for being on a Mac.
SLOWDOWN = 3
_SIG_DFL, _SIG_ERR = 0, -1
_HARMLESS = (17, 18, 23, 28)  # SIGCHLD, SIGCONT, SIGURG and SIGWINCH do nothing without a handler.


class GuestProcess:
    """The process state of one cell. Other threads feed it input and send it signals.

    `emit` is given what the guest writes. `on_missing` is given a name that the guest could not find, or ""
    if it tried to start a thread.
    """

    def __init__(self, emit: Callable[[Stream, bytes], None], on_missing: Callable[[str], None]) -> None:
        self.emit, self.on_missing = emit, on_missing
        self.guest: GuestMemory | None = None
        self._change = threading.Condition()
        self._inputs = {Stream.STDIN: bytearray(), Stream.CONTROL: bytearray()}
        self._input_ended = False
        self._pending: list[int] = []
        self._is_killed = False
        self._timers: dict[int, tuple[float, float]] = {}
        self.start_clocks()

    def start_clocks(self) -> None:
        self._awake_since: tuple[float, float] | None = _clocks()
        self._cpu = self._wall = 0.0

    def _time_awake(self) -> tuple[float, float]:
        """The CPU and wall seconds so far, without the time spent in `wait`."""
        with self._change:
            (cpu, wall), (cpu_since, wall_since) = (now := _clocks()), self._awake_since or now
            return self._cpu + cpu - cpu_since, self._wall + wall - wall_since

    def cpu_seconds(self) -> float:
        return self._time_awake()[0] / SLOWDOWN

    def starved_seconds(self) -> float:
        """The time that the wall limit must not count: waiting for a core, and WebAssembly's slowness."""
        cpu, wall = self._time_awake()
        return max(wall - cpu / SLOWDOWN, 0)

    def feed(self, stream: Stream, data: bytes) -> None:
        """Add input from the host. On STDIN, empty `data` ends the input."""
        with self._change:
            self._inputs[stream] += data
            self._input_ended |= stream is Stream.STDIN and not data
            self._change.notify()

    def signal(self, number: int) -> None:
        """Queue a signal, and interrupt the guest so that it is delivered."""
        with self._change:
            self._is_killed |= number == Signal.KILL
            if number not in self._pending:
                self._pending.append(number)
            self._change.notify()
        if guest := self.guest:
            guest.wake()

    def set_timer(self, number: int, seconds: float, interval: float) -> None:
        """Send the signal `number` after `seconds`, and then every `interval`. Zero seconds cancels it."""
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
        return self.cpu_seconds() if number == Signal.PROF else time.perf_counter()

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
        """Block until `is_done()`, or for at most `seconds`.

        A signal ends it with EINTR, as in a system call.
        """
        with self._change:
            if not is_done():
                (self._cpu, self._wall), self._awake_since = self._time_awake(), None
                self._change.wait_for(lambda: self._pending or is_done(), seconds and min(seconds, 1e6))
                self._awake_since = _clocks()
        if self._pending:
            self.deliver_signals()
            raise ErrnoError(Errno.INTR)

    def deliver_signals(self) -> None:
        with self._change:
            pending, self._pending = self._pending, []
        for number in [Signal.KILL] if self._is_killed else pending:
            self.deliver(number)

    def deliver(self, number: int) -> None:
        """Run the guest's handler for a signal, or end the cell if it has none.

        wasi-libc keeps the handlers, and calls one when it is asked to `raise`.
        """
        assert self.guest
        handler = _SIG_DFL if number == Signal.KILL else self.guest.call("signal", number, _SIG_DFL)
        if handler not in (_SIG_DFL, _SIG_ERR):
            self.guest.call("signal", number, handler)
            self.guest.call("raise", number)
        elif number not in _HARMLESS:
            raise ExitError(-number)


def _clocks() -> tuple[float, float]:
    return time.process_time(), time.perf_counter()
