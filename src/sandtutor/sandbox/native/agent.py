"""The agent inside a container or a VM: it forks one cell, and relays between that cell and the host.

The cell gets the same lockdown as a native one (forkserver/lockdown.py), without namespaces. The container or
VM is the main barrier, and the caller has checked it, so here Landlock is optional.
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

from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import MAX_ENTRIES, OUR_PACKAGE, CellSpec, Stream
from sandtutor.sandbox.native import seccomp, work_folder
from sandtutor.sandbox.native.forkserver import folders, libc, lockdown, preload, start, wire
from sandtutor.sandbox.native.forkserver.namespaces import WORK_FOLDER
from sandtutor.sandbox.native.forkserver.view import FileView
from sandtutor.sandbox.native.monitor import ProcessMonitor
from sandtutor.sandbox.native.pipes import Pipes
from sandtutor.sandbox.remote import messages

if sys.platform != "linux":
    raise ImportError("Linux only")

_PACKAGE = str(builds.PACKAGE)
_TICK = 0.02
_NO_LANDLOCK = "The kernel does not offer it ({}), so a program can read the image's files."


class HostConnection:
    """The agent's stream of messages to and from the host.

    Make it before anything else: it moves its descriptors away from the numbers that a cell's will take.
    """

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming, self._outgoing = os.dup2(incoming, 10), os.dup2(outgoing, 11)
        self._unpacker = messages.from_host()
        self._unread: list[messages.ToAgent] = []
        for number in (0, 1, wire.COMMANDS, wire.REPORTS, wire.STATUS):
            os.dup2(2, number)

    def send(self, *outgoing: messages.FromAgent) -> None:
        data = memoryview(b"".join(map(messages.pack, outgoing)))
        while data:
            data = data[os.write(self._outgoing, data) :]

    def receive(self, *, is_ready: bool = True) -> Iterator[messages.ToAgent]:
        """Yield the host's messages, reading more only if `is_ready`.

        Raises EOFError once the host is done.
        """
        if is_ready and not self._unread:
            chunk = os.read(self.incoming, 1 << 16)
            self._unread += self._unpacker.feed(chunk) if chunk else [messages.Close()]
        while self._unread:
            if isinstance(self._unread[0], messages.Close):
                raise EOFError
            yield self._unread.pop(0)

    def wait_for_open(self) -> messages.Open:
        """Wait until the host asks for a cell, and return that request."""
        while True:
            for message in self.receive():
                if isinstance(message, messages.Open):
                    return message


class LinuxAgent:
    """Runs one cell: `open` starts it, and `relay` serves it to the end. `sites` hold the packages."""

    def __init__(self, host: HostConnection, sites: list[str]) -> None:
        self._host = host
        libc.prctl(libc.PR_SET_DUMPABLE, 0)  # A cell may have our user, and must not open our memory.
        start.reset_inherited_state()
        preload.prepare_interpreter()
        self._filter = seccomp.compile_filter(with_namespaces=False)
        self._view = FileView(sites, _PACKAGE)
        sys.path.append(_PACKAGE)
        self._guest_type = __import__("guest.program").program.GuestProgram
        sys.path.pop()
        self._poll = select.poll()
        self._pipes = Pipes(self._poll)
        self._exit_code: int | None = None

    def load(self, packages: tuple[str, ...]) -> None:
        """Import packages before the fork, so that they do not count against the cell's limits."""
        preload.load_packages(list(packages), WORK_FOLDER)

    def open(self, spec: CellSpec) -> messages.Ready:
        """Start a locked-down cell, and return the message that tells the host so. Raises SetupError."""
        self.load(spec.packages)
        self._spec, self._folder = spec, os.open(WORK_FOLDER, os.O_RDONLY | os.O_DIRECTORY)
        folders.empty(self._folder)  # matplotlib has left its list of fonts there.
        plan = lockdown.LockdownPlan(self._view, WORK_FOLDER, self._filter)
        layers = self._fork(plan)
        missing = {} if plan.landlock else {"landlock": _NO_LANDLOCK.format(plan.no_landlock)}
        shown = dict.fromkeys((*self._view.standard, *self._view.imports), "<python>")
        caveats = () if self._monitor.thread_limiter else (wire.POLLED_THREADS,)
        return messages.Ready(layers, {**shown, _PACKAGE: OUR_PACKAGE, WORK_FOLDER: ""}, missing, caveats)

    def _fork(self, plan: lockdown.LockdownPlan) -> tuple[str, ...]:
        """Fork the cell and wait for its report. Returns the layers that its canary saw hold."""
        readable = [*self._view.roots, *self._view.links]
        guest = self._guest_type(wire.COMMANDS, wire.REPORTS, readable, wire.STOP_SIGNAL)
        sys.dont_write_bytecode = True
        start.forget_our_modules()
        gc.freeze()
        with open("/proc/self/statm", "rb") as sizes:
            baseline = int(sizes.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
        spec = self._spec
        request = {"disk": spec.disk_bytes, "cpu": spec.cpu_seconds, "canary": True}
        request["address_space"] = baseline + spec.memory_bytes
        self._pipes.open()
        status, far_status = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._pid = os.fork()
        if not self._pid:
            lockdown.lock_down_and_run(
                plan, request, WORK_FOLDER, self._pipes.far, far_status.fileno(), guest
            )
        self._pipes.close_far()
        far_status.close()
        with status:
            data, listener, _ = wire.receive(status)
        if not data:
            raise wire.SetupError("a cell ended before it was locked down")
        layers = tuple(wire.decode(data)["layers"])
        self._monitor = ProcessMonitor(self._pid, baseline, listener, self._poll)
        return layers

    def relay(self) -> None:
        """Pass input, output and usage between the host and the cell, until the host has gone.

        Measuring starts with the host's first message, so a cell that waits for its job costs nothing.
        """
        host, due = self._host, math.inf
        self._poll.register(host.incoming, select.POLLIN)
        with contextlib.suppress(EOFError, BrokenPipeError):
            ready: dict[int, int] = {}
            while True:
                for message in host.receive(is_ready=host.incoming in ready):
                    self._handle(message)
                    due = min(due, time.monotonic() + _TICK)
                if self._exit_code is None and self._forward_output(ready, is_due=time.monotonic() >= due):
                    due = time.monotonic() + _TICK
                is_watched = due < math.inf and self._exit_code is None
                ready = dict(self._poll.poll(max(due - time.monotonic(), 0) * 1000 if is_watched else None))

    def _handle(self, message: messages.ToAgent) -> None:
        match message:
            case messages.Data(stream, data) if self._exit_code is None:
                self._pipes.send(stream, data)
            case messages.Interrupt(reason) if self._exit_code is None:
                os.kill(self._pid, reason)
            case messages.Kill() if self._exit_code is None:
                os.kill(self._pid, signal.SIGKILL)  # Until we reap it, that number can be no other process.
            case messages.ListFiles(budget, unchanged):
                files = work_folder.read_files(self._folder, budget, unchanged)
                listed = [(os.fsencode(name), size, content) for name, size, content in files]
                self._host.send(messages.Listing(listed))

    def _forward_output(self, ready: dict[int, int], *, is_due: bool) -> bool:
        """Send the host any output, and the cell's end if it has come. Returns whether usage was sent too."""
        if limiter := self._monitor.thread_limiter:
            limiter.serve(ready)
        pid, status, used = os.wait4(self._pid, os.WNOHANG)
        chunks = self._pipes.exchange(ready, has_ended=bool(pid))
        outgoing: list[messages.FromAgent] = [messages.Data(*chunk) for chunk in chunks]
        if pid:
            self._exit_code = os.waitstatus_to_exitcode(status)
            self._monitor.end(used.ru_utime + used.ru_stime)
            outgoing.append(messages.CellEnded(self._exit_code))
            self._poll = select.poll()
            self._poll.register(self._host.incoming, select.POLLIN)
        has_measured = bool(is_due or pid or (chunks and chunks[-1][0] is Stream.CONTROL))
        self._host.send(*([self._usage_update()] if has_measured else []), *outgoing)
        return has_measured

    def _usage_update(self) -> messages.UsageUpdate:
        usage = self._monitor.usage(disk_full=self._disk_is_full())
        return messages.UsageUpdate(self._monitor.cpu_seconds(), usage)

    def _disk_is_full(self) -> bool:
        space = os.fstatvfs(self._folder)
        if not space.f_files:  # gVisor keeps no count.
            return work_folder.is_full(self._folder, WORK_FOLDER, self._pid, self._spec.disk_bytes)
        return not space.f_bfree or space.f_files - space.f_ffree > MAX_ENTRIES
