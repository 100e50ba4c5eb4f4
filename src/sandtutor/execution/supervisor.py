"""Drives a cell, and holds it to its limits by the host's clocks."""

import re
import time
from collections.abc import Callable

from sandtutor.execution import reports, spec
from sandtutor.execution.console import Console
from sandtutor.execution.job import Job
from sandtutor.execution.output import Output
from sandtutor.guest.channel import pack
from sandtutor.policy import Policy
from sandtutor.result import Limit
from sandtutor.sandbox.cell import Cell, Stream, Usage

PERSON_SECONDS = 600
_LOAD_WALL_SECONDS = 30
_TICK = 0.02
_GRACE = 0.25
_QUIET_SECONDS = 0.5
_MOST_STARVED = 10  # Times the wall limit.
_MOST_DENIALS = 20

# A program that reads descriptor 0 itself does not say that it waits. It only goes quiet.
_READS_DESCRIPTOR = re.compile(r"open\(\s*0\b|\bos\.read\b|stdin\.fileno|\bselect\(")


class Supervisor:
    """After `load` or `run`, its attributes say what was seen."""

    def __init__(self, cell: Cell, policy: Policy, console: Console | None) -> None:
        self.cell = cell
        self.policy = policy
        self.output = Output(policy.output_kb << 10, cell.host_paths, console)
        self.reader = reports.Reader()
        self.denials: list[reports.Denied] = []
        self.raised: reports.Raised | None = None
        self.return_code: int | None = None
        self.limit: Limit | None = None
        self.usage = Usage()
        self.seconds = 0.0
        self.loading: reports.Loading | None = None
        self.wanted_input = False
        self._console = console
        self._input_open = bool(console and console.has_input)
        self._loaded: reports.Loaded | None = None
        self._waiting = False
        self._wants_input = False
        self._may_wait_unseen = False

    def load(self, job: Job) -> reports.Loaded | None:
        """Hand over the files, to be compiled and screened. None of them has run yet."""
        self._may_wait_unseen = self._input_open and any(
            map(_READS_DESCRIPTOR.search, job.submission.sources.values())
        )
        order = {
            "files": job.submission.files(),
            "entry": job.submission.entry,
            "sources": list(job.submission.sources),
            "args": list(job.args),
            "rules": {
                name: getattr(self.policy, name) for name in ("checks", "allow_imports", "deny_imports")
            },
            "live": self._input_open,
            "merge_output": bool(self._console and self._console.merges_output),
            "max_depth": spec.max_depth(self.policy),
        }
        cpu_end = self.cell.cpu_seconds() + spec.LOAD_CPU_SECONDS
        wall_end = time.monotonic() + _LOAD_WALL_SECONDS
        self.cell.send(Stream.CONTROL, pack(order))
        self._pump(lambda: bool(self._loaded) or self.cell.cpu_seconds() > cpu_end, wall_end)
        return self._loaded

    def run(self, stdin: bytes, screening: reports.Loaded) -> None:
        if not self._input_open:
            if stdin:
                self.cell.send(Stream.STDIN, stdin)
            self.cell.send(Stream.STDIN, b"")
        try:
            self._watch(screening)
        except KeyboardInterrupt:
            if self._console:  # The program may want to say goodbye, or show where it was.
                self.cell.interrupt(by_person=True)
                self._pump(lambda: False, time.monotonic() + 2 * _GRACE)
                self.output.finish()
            raise
        self._stop()

    def _watch(self, screening: reports.Loaded) -> None:
        cpu_start = cpu = self.cell.cpu_seconds()
        started = checked = busy = time.monotonic()
        waited = 0.0
        is_person = bool(self._console and self._console.is_person)
        self.cell.send(Stream.CONTROL, pack({}))
        while self.return_code is None and not self.limit and not self.usage.threads_exceeded:
            was_waiting = self._waiting
            self._pump(lambda: self._overflowed or self._waiting != was_waiting, checked + _TICK)  # noqa: B023
            now, cpu_before = time.monotonic(), cpu
            waited += now - checked if was_waiting else 0
            checked, cpu = now, self.cell.cpu_seconds()
            busy = now if cpu > cpu_before else busy
            self._wants_input |= self._may_wait_unseen and now - busy > _QUIET_SECONDS
            excused = min(waited, PERSON_SECONDS) if is_person else 0
            self.seconds = now - started - excused
            self.wanted_input = self._waiting and waited - excused > self.seconds / 2
            self.usage = self.cell.usage()
            self.limit = self._limit_reached(cpu - cpu_start, screening)

    @property
    def _overflowed(self) -> bool:
        return self.output.overflowed or self.reader.overflowed

    def _limit_reached(self, cpu: float, screening: reports.Loaded) -> Limit | None:
        wall = self.policy.wall_seconds or 0
        # A busy machine must cause no timeouts, so time spent waiting for a core does not count.
        starved = min(self.usage.starved_seconds, _MOST_STARVED * wall)
        if cpu >= self.policy.cpu_seconds:
            return "cpu_limit"
        if self._overflowed:
            return "output_limit"
        if self.usage.disk_full:
            return "disk_limit"
        if self._out_of_memory(screening):
            return "memory_limit"
        if self.return_code is None and self.seconds - starved >= wall:
            # `Thread.start` waits for ever on a thread that found no memory to start with.
            at_the_brim = self.usage.peak_memory > (self.policy.memory_mb << 20) - (1 << 18)
            return "memory_limit" if at_the_brim else "wall_limit"
        return None

    def _out_of_memory(self, screening: reports.Loaded) -> bool:
        """The kernel refuses memory silently, and a program may swallow the MemoryError.

        A list grows by an eighth at a time, so one that was refused came at least this close to the limit.
        """
        limit = self.policy.memory_mb << 20
        if self.usage.peak_memory < limit * 8 // 9:
            return False
        return self.usage.peak_memory > limit or screening.catches_memory_error

    def _stop(self) -> None:
        if self.return_code is None:
            self.cell.interrupt()
            # What is only polled goes on growing meanwhile.
            urgent = self.usage.disk_full or self.usage.threads_exceeded
            self._pump(lambda: False, time.monotonic() + (_TICK if urgent else _GRACE))
            self.return_code = -9
        self.cell.kill()

    def _pump(self, done: Callable[[], bool], until: float) -> None:
        while self.return_code is None:
            if self._console and self._input_open and self._wants_input:
                self._pass_input(self._console)
            for stream, data in self.cell.receive(min(until - time.monotonic(), _TICK)):
                if stream is Stream.CONTROL:
                    for report in self.reader.feed(data):
                        self._note(report)
                else:
                    self.output.add(stream, data)
            if self.return_code is None:
                self.return_code = self.cell.return_code
            if done() or time.monotonic() >= until:
                return

    def _pass_input(self, console: Console) -> None:
        data = console.poll_input()
        if data is not None:
            self.cell.send(Stream.STDIN, data)
            self._input_open, self._wants_input = bool(data), False

    def _note(self, report: reports.Report) -> None:
        match report:
            case reports.Loading():
                self.loading = self.loading or report
            case reports.Loaded():
                self._loaded = self._loaded or report
            case reports.Waiting(on=on):
                self._waiting = self._wants_input = on
            case reports.Denied() if len(self.denials) < _MOST_DENIALS:
                self.denials.append(report)
            case reports.Raised():
                self.raised = report
            case reports.Finished(code=code) if self.return_code is None:
                # A false one does no more than `exit(code)` would: the cell is killed on it.
                self.return_code = code
