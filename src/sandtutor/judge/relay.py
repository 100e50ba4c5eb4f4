"""Passes the bridge's messages between the tests' cell and the learner's, and enforces the limits of both."""

import re
import time
from collections.abc import Iterable, Iterator

from sandtutor import clock
from sandtutor.execution import reports
from sandtutor.execution.supervisor import TICK, Supervisor
from sandtutor.guest.judge import CALL_VERBS
from sandtutor.sandbox.cell import Stream

# Seconds that forwarding one message may take on a busy host. They do not count as running time.
_HANDOVER = 0.005
# The bridge's estimated CPU seconds in the learner's cell, per message and per byte. The learner is not
# charged for them, up to _MAX_BRIDGE_CPU times their limit.
_MESSAGE_CPU, _BYTE_CPU, _MAX_BRIDGE_CPU = 3e-4, 2e-7, 2
_VERB = re.compile(rb'\[\d+,"(\w+)"')


class OutputForwarder:
    """A console that sends what the learner's code prints to the tests' cell, once it `is_on`.

    `printed` keeps the standard output of the current test, by the number of the `call` that printed it.
    Number 0 is for an import.
    """

    is_person = has_input = merges_output = False

    def __init__(self, tester: Supervisor) -> None:
        self.is_on = False  # Off at first: a compiler warning may come before the tests' cell has its job.
        self.call = 0
        self.printed: dict[int, list[str]] = {}
        self._tester = tester

    def show(self, stream: Stream, text: str) -> None:
        if text and self.is_on:
            self._tester.send({"stream": stream.value, "text": text})
            if stream is Stream.STDOUT:
                self.printed.setdefault(self.call, []).append(text)

    def poll_input(self) -> None:
        return None


class Relay:
    """The host's part of the bridge. It forwards messages, and reads only the verbs of the tests' cell.

    The two cells take turns. If the learner's cell sends a message out of turn, or a report that is not its
    to send, `tampered` is set. A thread can send out of turn by accident, so `was_out_of_turn` records that
    case.
    """

    def __init__(self, tester: Supervisor, learner: Supervisor, forwarder: OutputForwarder) -> None:
        self._forwarder = forwarder
        self.tester = tester
        self.learner = learner
        self.tampered = self.was_out_of_turn = False
        self.has_crossed = False
        self.turn = tester
        self.begin()

    def begin(self) -> None:
        """Start the clocks for one test, or for collecting them."""
        self.learner.inbox.clear()
        for side in (self.tester, self.learner):
            side.forget_trial()
            side.start_clocks()
        self._handed_over, self._checked = time.perf_counter(), clock.now()
        self._overhead = self.bridge_cpu = 0.0
        self.calls = self._forwarder.call = 0
        self._forwarder.printed.clear()

    def now(self) -> float:
        """A clock that stands still while the tests' cell waits for a core."""
        return clock.now() - self.tester.cell.usage().starved_seconds

    def printed_by(self, calls: Iterable[int]) -> str:
        """What the learner's code printed during these calls of the current test."""
        return "".join(text for call in calls for text in self._forwarder.printed.get(call, ()))

    @property
    def is_healthy(self) -> bool:
        """Whether both cells are running, and the learner's has not tampered."""
        return not (self.tampered or self.learner.is_over or self.tester.is_over)

    def testers_reports(self) -> Iterator[reports.Report]:
        """Yield the reports of the tests' cell, forwarding messages meanwhile, while both are healthy."""
        while True:
            while self.tester.inbox and not (self.tampered or self.learner.is_over):
                report = self.tester.inbox.pop(0)
                if isinstance(report, reports.BridgeMessage):
                    self._pass_on(report, self.tester, self.learner)
                else:
                    yield report
            if not self.is_healthy:
                return
            self.turn.listen(TICK)
            self._hear_learner()
            if clock.now() - self._checked >= TICK or self.turn.stuck:
                (self.learner if self.turn is self.tester else self.tester).listen(0)
                self.check()

    def check(self) -> None:
        """Check both cells' limits.

        Neither is charged for the relay's overhead or the other's wait for a core.
        """
        learner, tester = self.learner, self.tester
        self._hear_learner()
        self._checked = clock.now()
        tester.check_limits(held_up=self._overhead, also_starved=learner.starved)
        our_cpu = min(self.bridge_cpu, _MAX_BRIDGE_CPU * learner.policy.cpu_seconds)
        learner.check_limits(held_up=self._overhead + our_cpu, also_starved=tester.starved, our_cpu=our_cpu)

    def _hear_learner(self) -> None:
        """Forward the learner's message if it is their turn, and treat anything else as tampering."""
        received = self.learner.inbox
        self.tampered |= self.learner.reader.garbled or self.learner.reader.overflowed
        while received and not isinstance(received[-1], reports.PassedOver) and not self.tampered:
            report = received.pop()
            if isinstance(report, reports.BridgeMessage) and self.turn is self.learner:
                self._pass_on(report, self.learner, self.tester)
            else:
                self.tampered, self.was_out_of_turn = True, isinstance(report, reports.BridgeMessage)

    def _pass_on(self, message: reports.BridgeMessage, sender: Supervisor, receiver: Supervisor) -> None:
        """Forward one message, pass the turn, and add its cost to the overhead."""
        now = time.perf_counter()  # On Windows, `monotonic` may move in steps longer than a handover.
        self._overhead += min(now - self._handed_over, _HANDOVER)
        self._handed_over, self.turn, self.has_crossed = now, receiver, True
        if receiver is self.learner:
            self.bridge_cpu += _MESSAGE_CPU + _BYTE_CPU * len(message.data)
            self._count_call(message)
        sender.reader.passed_on(message)
        receiver.send({"across": message.data})

    def _count_call(self, request: reports.BridgeMessage) -> None:
        """Number the test's calls as the cells do, since one that reaches a limit is never reported."""
        verb = found[1].decode() if (found := _VERB.match(request.data)) else ""
        if verb in CALL_VERBS:
            self.calls = self._forwarder.call = self.calls + 1
        elif verb == "import":
            self._forwarder.call = 0
