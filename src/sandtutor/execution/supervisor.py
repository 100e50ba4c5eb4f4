"""Drives a cell from the host: sends it commands, reads its output and reports, and enforces its limits."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

from sandtutor import clock
from sandtutor.errors import SandboxError
from sandtutor.execution import priority, reports, spec, stopping, stuck_loops
from sandtutor.execution.console import Console
from sandtutor.execution.drawings import Canvas
from sandtutor.execution.job import Job
from sandtutor.execution.output import Output
from sandtutor.guest.channel import pack
from sandtutor.guest.tracing import MAX_RECORDED_STEPS
from sandtutor.notebook import cells
from sandtutor.policy import Policy
from sandtutor.result import Limit
from sandtutor.sandbox.cell import Cell, Interruption, Stream, Usage

MAX_WAIT_SECONDS = 600  # For a person's input, and asleep while a person watches, together.
TICK = 0.02
_FIRST_TICK, _SLOW_TICK = 0.002, 0.1
_LOAD_WALL_SECONDS = 30
_GRACE = 0.25
_QUIET_SECONDS = 0.5
_MAX_HELD_UP = 10  # Times the wall limit.
MAX_STARVED_SECONDS = 120  # Or that many times the wall limit, if it is more.
_MAX_GRACE_STARVED = 5
_STARVED = "The machine is too busy to finish this program, so there is no result. Try again in a while."
_MAX_DENIALS = 20
_MAX_FAILED_CELLS = 10
_MAX_NOT_FOUND = 20
_MAX_TRACE_REPORTS = 250
_MAX_TYPED = 1 << 20

# A program that reads descriptor 0 itself does not say that it waits. It only goes quiet.
_READS_DESCRIPTOR = re.compile(r"open\(\s*0\b|\bos\.read\b|stdin\.fileno|\bselect\(")


class Supervisor:
    """Controls one cell, and records what happens in the current trial: a run, or one test of a check.

    `inbox` holds the reports that the Supervisor does not handle itself, for the caller to read. `typed` is
    the input that a console has given the program. `failed_cells` are a notebook's, and are kept between
    trials, since the notebook stays imported. `waited_out` says that all of `MAX_WAIT_SECONDS` is used up.
    `stuck` is a loop that can never end, for which the trial was stopped before its time limit. Set
    `expects_stuck` before loading a program that was stuck in an earlier test.
    """

    def __init__(self, cell: Cell, policy: Policy, console: Console | None = None) -> None:
        self.cell = cell
        self.policy = policy
        self.reader = reports.Reader()
        self.inbox: list[reports.Report | reports.BridgeMessage] = []
        self.loading: reports.Loading | None = None
        self.loaded: reports.Loaded | None = None
        self.failed_cells: list[reports.CellFailed] = []
        self.not_found: list[reports.NotFound] = []
        self.usage = Usage()
        self.typed = bytearray()
        self.is_watched = self.expects_stuck = False
        self._asleep_until = 0.0
        self._charged = (0.0, 0.0)  # The seconds of CPU time, and of waiting for a core.
        self._max_trace_reports = 0
        self._console = console
        self._input_open = bool(console and console.has_input)
        self._waiting = False
        self._wants_input = False
        self._may_wait_unseen = False
        self._all_code: list[str] | None = None
        self.forget_trial()

    def forget_trial(self) -> None:
        """Clear what was recorded, before the next trial in the same cell."""
        self.output = Output(self.policy.output_kb << 10, self.cell.host_paths, self._console)
        self.reader.renew()
        self.canvas = Canvas()
        self.denials: list[reports.Denied] = []
        self.raised: reports.Raised | None = None
        self.trace_reports: list[reports.TraceReport] = []
        self.return_code: int | None = None
        self.reusable = self.is_self_contained = False
        self.limit: Limit | None = None
        self.seconds = 0.0
        self.uncounted_seconds = 0.0
        self.wanted_input = False
        self.waited_out = False
        self.stuck: reports.Loop | None = None

    def send(self, command: dict[str, Any]) -> None:
        self.cell.send(Stream.CONTROL, pack(command))

    def load(self, job: Job, tests: Iterable[str] = (), /, **command: object) -> reports.Loaded | None:
        """Send the files to be compiled and screened, and wait for the findings. No code runs yet.

        `tests` are the sources of any other code that will run with the program, in this cell or another.
        """
        self._all_code = None if job.trace else [*job.submission.sources.values(), job.prelude or "", *tests]
        self._may_wait_unseen = self._input_open and any(
            map(_READS_DESCRIPTOR.search, job.submission.sources.values())
        )
        self._max_trace_reports = (
            bool(job.trace) * _MAX_TRACE_REPORTS + job.records_objects * MAX_RECORDED_STEPS
        )
        self.is_watched = job.is_watched and bool(self._console)
        rules = {name: getattr(self.policy, name) for name in ("checks", "allow_imports", "deny_imports")}
        notebooks = {
            name: {
                "cells": [tuple(cell) for cell in cells.split(source)],
                "has_marks": cells.has_marks(source),
            }
            for name, source in job.submission.sources.items()
            if cells.is_notebook(source)
        }
        usual = {
            "role": "program",
            "files": job.submission.files(),
            "empty_folders": job.submission.empty_folders,
            "entry": job.submission.entry,
            "sources": list(job.submission.sources),
            "notebooks": notebooks,
            "stopped_lines": job.stopped_lines,
            "cpu_seconds": self.policy.cpu_seconds,
            "args": list(job.args),
            "rules": rules | {"forbid": job.forbid},
            "takes_snapshot": job.takes_snapshot,
            "trace": job.trace,
            "records_objects": job.records_objects,
            "seed": job.seed,
            "prelude": job.prelude,
            "live": self._input_open,
            "is_watched": self.is_watched,
            "expects_stuck": self.expects_stuck,
            "stopped_after": job.stopped_after,
            "stuck_at": job.stuck_at,
            "merge_output": bool(self._console and self._console.merges_output),
            "max_depth": spec.max_depth(self.policy),
        }
        cpu_end = self.cell.cpu_seconds() + spec.LOAD_CPU_SECONDS + spec.IPYTHON_CPU_SECONDS * bool(notebooks)
        self.send(usual | command)
        self._give_way()
        if not self._input_open:
            if job.stdin:
                self.cell.send(Stream.STDIN, job.stdin)
            self.cell.send(Stream.STDIN, b"")

        def is_done() -> bool:
            return bool(self.loaded) or self.cell.cpu_seconds() > cpu_end

        if not self._pump_for(is_done, _LOAD_WALL_SECONDS, MAX_STARVED_SECONDS):
            raise SandboxError(_STARVED)
        return self.loaded

    def run(self, command: dict[str, Any], patience: float = math.inf) -> None:
        """Start the learner's code, and watch it until it ends or reaches a limit.

        `patience` is a shorter wall limit, in seconds, for a trial that the caller can do without.
        """
        try:
            self.start_clocks()
            self.send(command)
            self._sending_seconds = clock.now() - self._started
            self._watch(patience)
        except KeyboardInterrupt:
            if self._console:  # The program may want to say goodbye, or show where it was.
                self.cell.interrupt(Interruption.CTRL_C)
                self._pump(lambda: False, clock.now() + 2 * _GRACE)
                self.output.finish()
                self.canvas.show(self._console, at_once=True)
            raise
        if self.limit or not self.reusable or self.reader.garbled:
            self.stop()

    def start_clocks(self) -> None:
        self._started = clock.now()
        self._sending_seconds = 0.0  # We too may wait for a core, before the program gets its command.
        self._next_question = stuck_loops.first_question(expects_stuck=self.expects_stuck)
        self._cpu_start = self.cell.cpu_seconds()
        self._starved_start = self.usage.starved_seconds

    def _watch(self, patience: float) -> None:
        """Wait for the trial to end, and check the limits at every tick."""
        checked = busy = self._started
        cpu = self._cpu_start
        waited = for_person = slept = 0.0
        tick = _FIRST_TICK if self.expects_stuck else TICK
        is_person = bool(self._console and self._console.is_person)
        while not self.is_over:
            was_waiting = self._waiting
            self._pump(lambda: self._must_stop or self._waiting != was_waiting, checked + tick, tick)  # noqa: B023
            now, cpu_before = clock.now(), cpu
            # The program can forge either report, which gains it no CPU time and no more than this.
            free = min(now - checked, MAX_WAIT_SECONDS - for_person - slept)
            if was_waiting:
                waited += now - checked
                for_person += free * is_person
            elif checked < self._asleep_until:
                slept += free
            cpu = self.cell.cpu_seconds()
            # On a shared machine, many cells wait for a core or for a person. Watching them must cost little.
            is_idle = cpu - cpu_before < (now - checked) / 4 and now - self._started > 2 * _SLOW_TICK
            checked, tick = now, _SLOW_TICK if is_idle and priority.is_shared() else min(2 * tick, TICK)
            busy = now if cpu > cpu_before else busy
            self._wants_input |= self._may_wait_unseen and now - busy > _QUIET_SECONDS
            self.check_limits(paused=for_person, slept=slept)
            if self.limit == "wall_limit" and not self.stuck:
                self.listen(0)  # It may have ended in time, while we waited for a core.
                if self.return_code is not None:
                    self.limit = None
                    self.check_limits(paused=for_person, slept=slept)
            if not self.is_over and self.seconds - self.uncounted_seconds >= patience:
                self.limit = "wall_limit"
            self.wanted_input = self._waiting and waited - for_person > (self.seconds - slept) / 2
            self.waited_out = for_person + slept > MAX_WAIT_SECONDS - TICK

    @property
    def is_over(self) -> bool:
        return self.return_code is not None or bool(self.limit) or self.usage.threads_exceeded

    @property
    def starved(self) -> float:
        """Seconds that the cell has waited for a free core in this trial."""
        return self.usage.starved_seconds - self._starved_start

    @property
    def _overflowed(self) -> bool:
        return self.output.overflowed or self.reader.overflowed

    @property
    def _must_stop(self) -> bool:
        return self._overflowed or bool(self.stuck)

    def check_limits(
        self,
        *,
        paused: float = 0,
        slept: float = 0,
        held_up: float = 0,
        also_starved: float = 0,
        our_cpu: float = 0,
    ) -> None:
        """Set `limit` if the trial has reached one.

        These spans are not charged to the program: `paused` was spent waiting for a person, `slept` asleep
        while one watched, `held_up` waiting for another cell, `also_starved` while that cell had no core, and
        `our_cpu` on sandtutor's own work here. Raises SandboxError if it has waited too long for a core.
        """
        self.seconds = clock.now() - self._started - paused
        self.usage = self.cell.usage()
        wall = self.policy.wall_seconds or 0
        # A busy machine must cause no timeouts, so time spent waiting for a core does not count.
        starved = min(self.starved + also_starved, self.seconds)
        self.uncounted_seconds = min(slept + starved + min(held_up, _MAX_HELD_UP * wall), self.seconds)
        counted = self.seconds - self.uncounted_seconds - self._sending_seconds
        self._give_way()
        cpu = self.cell.cpu_seconds() - self._cpu_start - our_cpu
        if cpu >= self.policy.cpu_seconds:
            self.limit = "cpu_limit"
        elif self._overflowed:
            self.limit = "output_limit"
        elif self.usage.disk_full:
            self.limit = "disk_limit"
        elif self._out_of_memory():
            self.limit = "memory_limit"
        elif self.return_code is None and self.stuck:
            self.limit = "cpu_limit" if self.policy.cpu_seconds <= wall else "wall_limit"
        elif self.return_code is None and counted >= wall:
            # `Thread.start` waits for ever on a thread that found no memory to start with.
            is_nearly_full = self.usage.peak_memory > (self.policy.memory_mb << 20) - (1 << 18)
            self.limit = "memory_limit" if is_nearly_full else "wall_limit"
        elif self.return_code is None and starved > max(MAX_STARVED_SECONDS, _MAX_HELD_UP * wall):
            raise SandboxError(_STARVED)
        elif self.return_code is None and cpu >= self._next_question:
            self._ask_if_stuck(cpu)

    def _ask_if_stuck(self, cpu: float) -> None:
        """Ask the program whether its loop can never end, if it has one that only it could end."""
        has_while = self.loaded and any(loop.kind != "for" for loop in self.loaded.loops)
        if has_while and self._all_code and not stuck_loops.may_be_interrupted(self._all_code):
            self.cell.interrupt(Interruption.ASK_IF_STUCK)
            self._next_question = stuck_loops.next_question(cpu)
        else:
            self._next_question = math.inf

    def _give_way(self) -> None:
        cpu, starved = self._charged
        self._charged = self.cell.cpu_seconds(), self.usage.starved_seconds
        if nice := priority.charge(self._charged[0] - cpu, self._charged[1] - starved):
            self.cell.lower_priority(nice)

    def _out_of_memory(self) -> bool:
        """Whether the program hit its memory limit, even if it caught the MemoryError.

        The kernel refuses memory silently. A list grows by an eighth at a time, so a program that was refused
        came at least that close to the limit.
        """
        limit = self.policy.memory_mb << 20
        if self.usage.peak_memory < limit * 8 // 9:
            return False
        return self.usage.peak_memory > limit or bool(self.loaded and self.loaded.catches_memory_error)

    def stop(self) -> None:
        """Kill the cell. A program that is still running first gets a short time to report where it is."""
        if self.return_code is None:
            self.cell.interrupt(Interruption.STOP)
            # Limits that are only polled are not enforced during this wait.
            if self.usage.disk_full or self.usage.threads_exceeded:
                self._pump(lambda: False, clock.now() + TICK)
            else:
                self._pump_for(lambda: False, _GRACE, _MAX_GRACE_STARVED)
            self.return_code = -9
        self.reusable = False
        self.cell.kill()

    def _pump_for(self, done: Callable[[], bool], seconds: float, max_starved: float) -> bool:
        """Pump for `seconds` in which the cell does not lack a core. False if it lacks one for too long."""
        began, before, starved = clock.now(), self.usage.starved_seconds, 0.0
        while starved <= max_starved:
            tick = _SLOW_TICK if starved > _SLOW_TICK else TICK
            self._pump(done, clock.now() + tick, tick)
            if self.return_code is not None or done():
                return True
            starved = min(self.cell.usage().starved_seconds - before, clock.now() - began)
            if clock.now() >= began + seconds + starved:
                return True
        return False

    def _pump(self, done: Callable[[], bool], until: float, tick: float = TICK) -> None:
        """Pass input and collect output until `done()`, the time `until`, or the end of the program."""
        while self.return_code is None:
            if self._console and self._input_open and self._wants_input:
                self._pass_input(self._console)
            self.listen(min(until - clock.now(), tick))
            self.canvas.show(self._console)
            if done() or clock.now() >= until:
                return

    def listen(self, timeout: float) -> None:
        """Collect whatever the cell sends within `timeout` seconds."""
        stopping.check()
        if self.return_code is not None:
            return
        for stream, data in self.cell.receive(timeout):
            if stream is Stream.CONTROL:
                for report in self.reader.feed(data):
                    self._note(report)
            else:
                self.output.add(stream, data)
        if self.cell.return_code is not None:
            self.reusable = False
            self.return_code = self.cell.return_code if self.return_code is None else self.return_code

    def _pass_input(self, console: Console) -> None:
        data = console.poll_input()
        if data is not None:
            self.cell.send(Stream.STDIN, data)
            self.typed += data[: _MAX_TYPED - len(self.typed)]
            self._input_open, self._wants_input = bool(data), False

    def _note(self, report: reports.Report | reports.BridgeMessage) -> None:
        match report:
            case reports.Imported() | reports.Answered():  # The commonest, which would otherwise be last.
                self.inbox.append(report)
            case reports.Loading():
                self.loading = self.loading or report
            case reports.Loaded():
                self.loaded = self.loaded or report
            case reports.Waiting(on=on):
                self._waiting = self._wants_input = on
            case reports.Sleeping(milliseconds=milliseconds):
                self._asleep_until = clock.now() + milliseconds / 1000 if self.is_watched else 0
            case reports.Stuck(file=file, line=line):
                # A forged report gains the program only a timeout.
                loops = self.loaded.loops if self.loaded else ()
                self.stuck = next((one for one in loops if (one.file, one.line) == (file, line)), None)
            case reports.Denied():
                self.denials += [report][: _MAX_DENIALS - len(self.denials)]
            case reports.Drew():
                self.canvas.apply(report)
            case reports.CellFailed():
                self.failed_cells += [report][: _MAX_FAILED_CELLS - len(self.failed_cells)]
            case reports.NotFound():
                self.not_found += [report][: _MAX_NOT_FOUND - len(self.not_found)]
            case reports.Raised():
                self.raised = report
            case reports.Finished():
                # A forged report does no more than `exit(code)` would: the trial ends on it.
                if self.return_code is None:
                    self.return_code, self.reusable = report.code, report.reusable
                    self.is_self_contained = report.self_contained
            case _ if self._max_trace_reports and isinstance(report, reports.TraceReport):
                self.trace_reports += [report][: self._max_trace_reports - len(self.trace_reports)]
            case _:
                self.inbox.append(report)
