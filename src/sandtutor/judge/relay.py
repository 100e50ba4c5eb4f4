"""Carries the bridge between the cell that runs pytest and the learner's, and keeps the clocks of both."""

import time
from collections.abc import Iterator

from sandtutor import clock
from sandtutor.execution import reports
from sandtutor.execution.supervisor import TICK, Supervisor
from sandtutor.sandbox.cell import Stream

_HANDOVER = 0.005  # What passing one message on may cost on a busy host. It does not count as running time.
# Nor is a learner charged for the bridge's own work in their cell, up to twice their limit.
_MESSAGE_CPU, _BYTE_CPU, _MAX_BRIDGE_CPU = 3e-4, 2e-7, 2


class OutputForwarder:
    """A console that lets the test see what the learner's code prints, once it `is_on`."""

    is_person = has_input = merges_output = False

    def __init__(self, tester: Supervisor) -> None:
        self.is_on = False  # The compiler may warn before the tests' cell has its job.
        self._tester = tester

    def show(self, stream: Stream, text: str) -> None:
        if text and self.is_on:
            self._tester.send({"stream": stream.value, "text": text})

    def poll_input(self) -> None:
        return None


class Relay:
    """The two take turns. A learner's cell that speaks out of turn, or says anything else, has `tampered`.

    One of its threads can speak out of turn by accident, so `was_out_of_turn` tells that apart.
    """

    def __init__(self, tester: Supervisor, learner: Supervisor) -> None:
        self.tester = tester
        self.learner = learner
        self.tampered = self.was_out_of_turn = False
        self.has_crossed = False
        self.turn = tester
        self.begin()

    def begin(self) -> None:
        """Start the clocks for one test, or for collecting them."""
        self.learner.heard.clear()
        for side in (self.tester, self.learner):
            side.forget_trial()
            side.start_clocks()
        self._handed_over, self._checked = time.perf_counter(), clock.now()
        self._overhead = self.bridge_cpu = 0.0

    @property
    def is_healthy(self) -> bool:
        return not (self.tampered or self.learner.is_over or self.tester.is_over)

    def testers_reports(self) -> Iterator[reports.Report]:
        """What the tester says, for as long as both cells are sound."""
        while True:
            while self.tester.heard and not (self.tampered or self.learner.is_over):
                report = self.tester.heard.pop(0)
                if isinstance(report, reports.Across):
                    self._pass_on(report, self.tester, self.learner)
                else:
                    yield report
            if not self.is_healthy:
                return
            self.turn.listen(TICK)
            self._hear_learner()
            if clock.now() - self._checked >= TICK:
                (self.learner if self.turn is self.tester else self.tester).listen(0)
                self.check()

    def check(self) -> None:
        learner, tester = self.learner, self.tester
        self._hear_learner()
        self._checked = clock.now()
        tester.check_limits(held_up=self._overhead + learner.starved)
        our_cpu = min(self.bridge_cpu, _MAX_BRIDGE_CPU * learner.policy.cpu_seconds)
        learner.check_limits(held_up=self._overhead + tester.starved + our_cpu, our_cpu=our_cpu)

    def _hear_learner(self) -> None:
        heard = self.learner.heard
        self.tampered |= self.learner.reader.garbled or self.learner.reader.overflowed
        while heard and not isinstance(heard[-1], reports.PassedOver) and not self.tampered:
            report = heard.pop()
            if isinstance(report, reports.Across) and self.turn is self.learner:
                self._pass_on(report, self.learner, self.tester)
            else:
                self.tampered, self.was_out_of_turn = True, isinstance(report, reports.Across)

    def _pass_on(self, across: reports.Across, sender: Supervisor, receiver: Supervisor) -> None:
        now = time.perf_counter()  # On Windows, `monotonic` may move in steps longer than a handover.
        self._overhead += min(now - self._handed_over, _HANDOVER)
        self._handed_over, self.turn, self.has_crossed = now, receiver, True
        if receiver is self.learner:
            self.bridge_cpu += _MESSAGE_CPU + _BYTE_CPU * len(across.message)
        sender.reader.passed_on(across)
        receiver.send({"across": across.message})
