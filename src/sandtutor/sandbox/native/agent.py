"""Holds one cell inside a container or a VM, under as much of the native lockdown as works there.

The wall is the container or the VM, which the caller has checked. So Landlock is used if it is there, and
nothing here needs a pidfd, which gVisor lacks.
"""

import contextlib
import gc
import math
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Iterator
from typing import Any, NoReturn

from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import MAX_ENTRIES, OUR_PACKAGE, CellSpec, Stream
from sandtutor.sandbox.native import seccomp, work_folder
from sandtutor.sandbox.native.forkserver import canary, folders, libc, lockdown, preload, start, wire
from sandtutor.sandbox.native.forkserver.landlock import Landlock
from sandtutor.sandbox.native.forkserver.namespaces import WORK_FOLDER
from sandtutor.sandbox.native.forkserver.view import View
from sandtutor.sandbox.native.gauges import Gauges
from sandtutor.sandbox.native.pipes import Pipes
from sandtutor.sandbox.native.threads import ThreadGate
from sandtutor.sandbox.remote import messages

if sys.platform != "linux":
    raise ImportError("Linux only")

_PACKAGE = str(builds.PACKAGE)
_TICK = 0.02


class Host:
    """Made first: it moves its two descriptors out of the places that a cell's will take."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming, self._outgoing = os.dup2(incoming, 10), os.dup2(outgoing, 11)
        self._unpacker = messages.from_host()
        self._unread: list[messages.ToAgent] = []
        for number in (0, 1, wire.ORDERS, wire.REPORTS, wire.STATUS):
            os.dup2(2, number)

    def send(self, *said: messages.FromAgent) -> None:
        data = memoryview(b"".join(map(messages.pack, said)))
        while data:
            data = data[os.write(self._outgoing, data) :]

    def receive(self, *, is_ready: bool = True) -> Iterator[messages.ToAgent]:
        """Raises EOFError once the host has gone, or is done with the cell."""
        if is_ready and not self._unread:
            chunk = os.read(self.incoming, 1 << 16)
            self._unread += self._unpacker.feed(chunk) if chunk else [messages.Close()]
        while self._unread:
            if isinstance(self._unread[0], messages.Close):
                raise EOFError
            yield self._unread.pop(0)

    def wait_for_open(self) -> messages.Open:
        while True:
            for message in self.receive():
                if isinstance(message, messages.Open):
                    return message


class Agent:
    def __init__(self, host: Host, sites: list[str]) -> None:
        self._host = host
        libc.prctl(libc.PR_SET_DUMPABLE, 0)  # A cell may have our user, and must not open our memory.
        start.reset_inherited_state()
        preload.prepare_interpreter()
        self._filter = seccomp.compile_filter(with_namespaces=False)
        self._view = View(sites, _PACKAGE)
        sys.path.append(_PACKAGE)
        self._guest_type = __import__("guest.program").program.GuestProgram
        sys.path.pop()
        self._poll = select.poll()
        self._pipes = Pipes(self._poll)
        self._gate: ThreadGate | None = None
        self._code: int | None = None

    def load(self, packages: tuple[str, ...]) -> None:
        preload.load_packages(list(packages), WORK_FOLDER)

    def open(self, spec: CellSpec) -> messages.Ready:
        self.load(spec.packages)
        self._spec, self._folder = spec, os.open(WORK_FOLDER, os.O_RDONLY | os.O_DIRECTORY)
        folders.empty(self._folder)  # matplotlib has left its list of fonts there.
        missing, landlock = {}, None
        try:
            landlock = Landlock(self._view, WORK_FOLDER)
        except OSError as error:
            why = wire.explain(error)
            missing["landlock"] = (
                f"The kernel does not offer it ({why}), so a program can read the image's files."
            )
        plan = lockdown.Plan(in_namespaces=False, landlock=landlock, program=self._filter, aliases=0, tasks=0)
        layers = self._fork(plan)
        shown = dict.fromkeys((*self._view.standard, *self._view.imports), "<python>")
        caveats = () if self._gate else (wire.POLLED_THREADS,)
        return messages.Ready(layers, {**shown, _PACKAGE: OUR_PACKAGE, WORK_FOLDER: ""}, missing, caveats)

    def _fork(self, plan: lockdown.Plan) -> tuple[str, ...]:
        guest = self._guest_type(
            wire.ORDERS, wire.REPORTS, [*self._view.roots, *self._view.links], wire.STOP_SIGNAL
        )
        sys.dont_write_bytecode = True
        start.forget_our_modules()
        gc.freeze()
        with open("/proc/self/statm", "rb") as sizes:
            baseline = int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
        spec = self._spec
        limits = {
            "address_space": baseline + spec.memory_bytes,
            "disk": spec.disk_bytes,
            "cpu": spec.cpu_seconds,
        }
        self._pipes.open()
        status, far_status = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._pid = os.fork()
        if not self._pid:
            _become_cell(plan, limits, [*self._pipes.far], far_status.fileno(), guest)
        self._pipes.close_far()
        far_status.close()
        with status:
            data, gate, _ = wire.receive(status)
        report = wire.decode(data) if data else {"failed": "a cell ended before it was locked down"}
        if "failed" in report:
            raise wire.SetupError(report["failed"])
        self._gauges = Gauges(self._pid, baseline)
        if gate:
            self._gate = ThreadGate(gate[0], self._pid)
            self._poll.register(gate[0], select.POLLIN)
        return tuple(report["layers"])

    def relay(self) -> None:
        """Until the host has gone. A cell that waits for its job is not watched, and costs nothing."""
        host, due = self._host, math.inf
        self._poll.register(host.incoming, select.POLLIN)
        with contextlib.suppress(EOFError, BrokenPipeError):
            ready: dict[int, int] = {}
            while True:
                for message in host.receive(is_ready=host.incoming in ready):
                    self._obey(message)
                    due = min(due, time.monotonic() + _TICK)
                if self._code is None and self._pass_output_on(ready, is_due=time.monotonic() >= due):
                    due = time.monotonic() + _TICK
                is_watched = due < math.inf and self._code is None
                ready = dict(self._poll.poll(max(due - time.monotonic(), 0) * 1000 if is_watched else None))

    def _obey(self, message: messages.ToAgent) -> None:
        match message:
            case messages.Data(stream, data) if self._code is None:
                self._pipes.send(stream, data)
            case messages.Interrupt(by_person) if self._code is None:
                os.kill(self._pid, signal.SIGINT if by_person else wire.STOP_SIGNAL)
            case messages.Kill() if self._code is None:
                os.kill(self._pid, signal.SIGKILL)  # Until we reap it, that number can be no other process.
            case messages.ListFiles(budget, unchanged):
                files = work_folder.read_files(self._folder, budget, unchanged)
                listed = [(os.fsencode(name), size, content) for name, size, content in files]
                self._host.send(messages.Listing(listed))

    def _pass_output_on(self, ready: dict[int, int], *, is_due: bool) -> bool:
        """Returns whether it has read the meters."""
        if self._gate:
            self._gate.attend(ready, self._poll)
        pid, status, used = os.wait4(self._pid, os.WNOHANG)
        chunks = self._pipes.exchange(ready, has_ended=bool(pid))
        said: list[messages.FromAgent] = [messages.Data(*chunk) for chunk in chunks]
        if pid:
            self._code = os.waitstatus_to_exitcode(status)
            self._gauges.end(used.ru_utime + used.ru_stime)
            said.append(messages.CellEnded(self._code))
            self._poll = select.poll()
            self._poll.register(self._host.incoming, select.POLLIN)
        is_read = bool(is_due or pid or (chunks and chunks[-1][0] is Stream.CONTROL))
        self._host.send(*([self._meter()] if is_read else []), *said)
        return is_read

    def _meter(self) -> messages.Meter:
        refused = bool(self._gate and self._gate.refused)
        usage = self._gauges.usage(disk_full=self._disk_is_full(), threads_refused=refused)
        return messages.Meter(self._gauges.cpu_seconds(), usage)

    def _disk_is_full(self) -> bool:
        space = os.fstatvfs(self._folder)
        if not space.f_files:  # gVisor keeps no count.
            return work_folder.is_full(self._folder, WORK_FOLDER, self._pid, self._spec.disk_bytes)
        return not space.f_bfree or space.f_files - space.f_ffree > MAX_ENTRIES


def _become_cell(
    plan: lockdown.Plan, limits: dict[str, int], streams: list[int], status: int, guest: Any
) -> NoReturn:
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        report = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, 0, os.dup2(status, wire.STATUS))
        try:
            lockdown.confine(plan, limits, WORK_FOLDER)
            gate = lockdown.seal(plan, limits)
            wire.send(report, {"layers": canary.layers_that_hold(plan, limits)}, gate)
        except Exception as error:
            wire.send(report, {"failed": wire.explain(error)})
        else:
            report.close()
            for handle in gate:
                os.close(handle)
            lockdown.limit_open_files()
            start.run_guest(guest, WORK_FOLDER)
    finally:
        os._exit(1)
