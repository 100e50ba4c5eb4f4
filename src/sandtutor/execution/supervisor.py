"""Drives a cell, and holds it to its limits by the host's clocks."""

import ast
import math
import re
import time
from collections.abc import Callable

from sandtutor.execution import reports
from sandtutor.execution.console import Console
from sandtutor.execution.job import Job
from sandtutor.execution.output import Output
from sandtutor.guest.channel import pack
from sandtutor.policy import Policy
from sandtutor.result import Limit
from sandtutor.sandbox.cell import Cell, CellSpec, Stream, Usage
from sandtutor.screening import Screening
from sandtutor.submission import Submission

PERSON_SECONDS = 600
_LOAD_CPU_SECONDS = 3
_LOAD_WALL_SECONDS = 30
_TICK = 0.02
_GRACE = 0.25
_QUIET_SECONDS = 0.5
_MOST_STARVED = 10  # Times the wall limit.
_MOST_DENIALS = 20

# Each of these is imported ahead, with those that it builds on.
_PACKAGES = {
    "numpy": ("numpy",),
    "scipy": ("numpy",),
    "sklearn": ("numpy",),
    "pandas": ("numpy", "pandas"),
    "matplotlib": ("numpy", "matplotlib"),
    "pylab": ("numpy", "matplotlib"),
    "seaborn": ("numpy", "pandas", "matplotlib"),
}
_PACKAGE_NAME = re.compile(rf"\b({'|'.join(_PACKAGES)})\b")


def cell_spec(policy: Policy, submission: Submission | None = None) -> CellSpec:
    return CellSpec(
        memory_bytes=policy.memory_mb << 20,
        disk_bytes=policy.disk_mb << 20,
        cpu_seconds=math.ceil(policy.cpu_seconds) + _LOAD_CPU_SECONDS + 1,
        packages=_packages(submission) if submission else (),
    )


def _max_depth(policy: Policy) -> int:
    """About half as many frames as could be unwound into a traceback within the limits."""
    return max(1000, min(2000 * policy.memory_mb, int(200_000 * policy.cpu_seconds)))


def _packages(submission: Submission) -> tuple[str, ...]:
    """A guess from the text, which is not parsed yet. A wrong one costs only time."""
    wanted: set[str] = set()
    for source in submission.sources.values():
        for name in set(_PACKAGE_NAME.findall(source)):
            if any(name in line and "import" in line.partition("#")[0] for line in source.split("\n")):
                wanted.update(_PACKAGES[name])
    # pandas draws with matplotlib, which the program then need not name.
    if "pandas" in wanted and any(".plot" in text or ".hist" in text for text in submission.sources.values()):
        wanted.add("matplotlib")
    return tuple(name for name in _PACKAGES["seaborn"] if name in wanted)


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
        self._waited = 0.0
        self.loading = False
        self.wanted_input = False
        self._console = console
        self._input_open = bool(console and console.has_input)
        self._loaded: reports.Loaded | None = None
        self._waiting = False
        self._wants_input = False

    def load(self, job: Job) -> tuple[str, ...]:
        """Hand over the files, and return the sources that compile. None of them has run yet."""
        order = {
            "files": job.submission.files(),
            "entry": job.submission.entry,
            "sources": list(job.submission.sources),
            "args": list(job.args),
            "live": self._input_open,
            "max_depth": _max_depth(self.policy),
        }
        cpu_end = self.cell.cpu_seconds() + _LOAD_CPU_SECONDS
        wall_end = time.monotonic() + _LOAD_WALL_SECONDS
        self.cell.send(Stream.CONTROL, pack(order))
        self._pump(lambda: bool(self._loaded) or self.cell.cpu_seconds() > cpu_end, wall_end)
        return self._loaded.valid if self._loaded else ()

    def run(self, stdin: bytes, screening: Screening) -> None:
        if not self._input_open:
            if stdin:
                self.cell.send(Stream.STDIN, stdin)
            self.cell.send(Stream.STDIN, b"")
        cpu_start = cpu = self.cell.cpu_seconds()
        started = checked = busy = time.monotonic()
        self.cell.send(Stream.CONTROL, pack({}))
        while self.return_code is None and not self.limit and not self.usage.threads_exceeded:
            was_waiting = self._waiting
            self._pump(lambda: self.output.overflowed or self._waiting != was_waiting, checked + _TICK)  # noqa: B023
            now, cpu_before = time.monotonic(), cpu
            if was_waiting and self._console and self._console.is_person:
                self._waited = min(self._waited + now - checked, PERSON_SECONDS)
            checked, cpu = now, self.cell.cpu_seconds()
            # A program that reads descriptor 0 itself does not say that it waits. It only goes quiet.
            busy = now if cpu > cpu_before else busy
            self._wants_input |= now - busy > _QUIET_SECONDS
            self.seconds = now - started - self._waited - self.output.stalled_seconds
            self.usage = self.cell.usage()
            self.limit = self._limit_reached(cpu - cpu_start, screening)
        self.wanted_input = self._waiting
        self._stop()

    def _limit_reached(self, cpu: float, screening: Screening) -> Limit | None:
        wall = self.policy.wall_seconds or 0
        # A busy machine must cause no timeouts, so time spent waiting for a core does not count.
        starved = min(self.usage.starved_seconds, _MOST_STARVED * wall)
        if cpu >= self.policy.cpu_seconds:
            return "cpu_limit"
        if self.output.overflowed:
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

    def _out_of_memory(self, screening: Screening) -> bool:
        """The kernel refuses memory silently, and a program may swallow the MemoryError.

        A list grows by an eighth at a time, so one that was refused came at least this close to the limit.
        """
        limit = self.policy.memory_mb << 20
        if self.usage.peak_memory < limit * 8 // 9:
            return False
        return self.usage.peak_memory > limit or any(map(_catches_memory_error, screening.trees.values()))

    def _stop(self) -> None:
        if self.return_code is None:
            self.cell.interrupt()
            self._pump(lambda: False, time.monotonic() + _GRACE)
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
                self.loading = True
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


def _catches_memory_error(tree: ast.Module) -> bool:
    wide = {"MemoryError", "Exception", "BaseException"}
    return any(
        node.type is None or any(getattr(part, "id", "") in wide for part in ast.walk(node.type))
        for node in ast.walk(tree)
        if isinstance(node, ast.ExceptHandler)
    )
