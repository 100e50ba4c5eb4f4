"""The kernel's calls for clocks, sleeping, and the host's time zone."""

import time

from sandtutor.sandbox.wasm.kernel.abi import INT, TIMESPEC, TM, Errno, ErrnoError, GuestMemory
from sandtutor.sandbox.wasm.kernel.process import GuestProcess

_BILLION = 10**9
_TIMER_ABSTIME = 1
_CLOCK_MONOTONIC = 1


class ClockCalls:
    def __init__(self, guest: GuestMemory, process: GuestProcess) -> None:
        self._guest, self._process = guest, process
        self._zones: dict[str, int] = {}

    def monotonic_now(self) -> int:
        return time.perf_counter_ns()

    def monotonic_resolution(self) -> int:
        return 1

    def wall_now(self, address: int) -> None:
        TIMESPEC.pack_into(self._guest.view(address, TIMESPEC.size), 0, *divmod(time.time_ns(), _BILLION))

    def wall_resolution(self, address: int) -> None:
        TIMESPEC.pack_into(self._guest.view(address, TIMESPEC.size), 0, 0, 1)

    def call_clock(self) -> int:
        return int(self._process.cpu_seconds() * _BILLION)

    def call_times(self, address: int) -> int:
        self._guest.view(address, 32)[:] = self.call_clock().to_bytes(32, "little")
        return self.monotonic_now()

    def call_clock_nanosleep(self, clock: int, flags: int, address: int, _rest: int) -> int:
        """Sleep. As in C, it returns its error and does not set `errno`."""
        seconds, nanoseconds = TIMESPEC.unpack(self._guest.view(address, TIMESPEC.size))
        wanted = seconds * _BILLION + nanoseconds
        if flags & _TIMER_ABSTIME:
            is_monotonic = INT.unpack(self._guest.view(clock, INT.size)) == (_CLOCK_MONOTONIC,)
            wanted -= self.monotonic_now() if is_monotonic else time.time_ns()
        return 0 if self._sleep(wanted) else Errno.INTR

    def call_nanosleep(self, address: int, rest: int) -> None:
        if self.call_clock_nanosleep(0, 0, address, rest):
            raise ErrnoError(Errno.INTR)

    def call_pthread_cond_timedwait(self, _condition: int, _mutex: int, address: int) -> int:
        """Sleep until the deadline, since there is no other thread to signal the condition.

        The condition does not say which clock it uses, but only the wall clock gives so large a number.
        """
        seconds, nanoseconds = TIMESPEC.unpack(self._guest.view(address, TIMESPEC.size))
        now = time.time_ns() if seconds > _BILLION else self.monotonic_now()
        return Errno.TIMEDOUT if self._sleep(seconds * _BILLION + nanoseconds - now) else 0

    def _sleep(self, nanoseconds: int) -> bool:
        """Sleep, and return False if a signal cut it short."""
        try:
            self._process.wait(bool, max(nanoseconds, 0) / _BILLION)
        except ErrnoError:
            return False
        return True

    def call_sleep(self, seconds: int) -> None:
        self._process.wait(bool, max(seconds, 0))

    def call_localtime_r(self, timestamp: int, address: int) -> int:
        try:
            local = time.localtime(int.from_bytes(self._guest.view(timestamp, 8), "little", signed=True))
        except (OSError, OverflowError, ValueError):  # Windows knows no time before 1970.
            return self._guest.call("gmtime_r", timestamp, address)
        self._write_tm(address, local)
        return address

    def call_mktime(self, address: int) -> int:
        fields = TM.unpack(self._guest.view(address, TM.size))
        second, minute, hour, day, month, year, _, _, summer, *_ = fields
        try:
            timestamp = int(time.mktime((year + 1900, month + 1, day, hour, minute, second, 0, 1, summer)))
            self._write_tm(address, time.localtime(timestamp))
        except (OSError, OverflowError, ValueError):
            return self._guest.call("timegm", address)
        return timestamp

    def _write_tm(self, address: int, local: time.struct_time) -> None:
        """Write `local` into the guest as a `struct tm`."""
        if local.tm_zone not in self._zones:
            self._zones[local.tm_zone] = self._guest.allocate(local.tm_zone.encode(errors="replace") + b"\0")
        year, month, day, hour, minute, second, weekday, yearday, summer = local
        fields = (second, minute, hour, day, month - 1, year - 1900, (weekday + 1) % 7, yearday - 1, summer)
        view = self._guest.view(address, TM.size)
        TM.pack_into(view, 0, *fields, local.tm_gmtoff, self._zones[local.tm_zone], 0)
