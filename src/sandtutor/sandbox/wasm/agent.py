"""The agent for WebAssembly: a process that runs cells one after another, and exits when its input ends.

The main thread handles the host's messages, a second runs the guest, and a third measures it.
"""

import gc
import os
import queue
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn

import wasmtime

from sandtutor.sandbox.cell import OUR_PACKAGE, CellSpec, Stream, Usage
from sandtutor.sandbox.remote import messages
from sandtutor.sandbox.wasm import image, machine
from sandtutor.sandbox.wasm.kernel.abi import LINUX_ERRNOS, ExitError, Signal
from sandtutor.sandbox.wasm.kernel.process import SLOWDOWN, GuestProcess
from sandtutor.sandbox.wasm.kernel.tree import WORK_FOLDER, Directory, FileSystem
from sandtutor.sandbox.wasm.machine import WasmInstance, WasmRuntime
from sandtutor.sandbox.wasm.unsupported import is_unsupported
from sandtutor.sandbox.wasm.versions import PACKAGES_INSIDE

_TICK = 0.01
_CHUNK = 1 << 12
_READY = messages.Ready(
    layers=("wasm", "limits"),
    host_paths={
        f"/sandbox/{image.PYTHON}": "<python>",
        f"/sandbox/{image.PACKAGES}": "<python>",
        f"/sandbox/{image.OURS}": OUR_PACKAGE,
        WORK_FOLDER: "",
    },
    caveats=(
        "Programs run on Python 3.14 for 32 bits, which is made to answer as sandtutor's own Python does.",
        f"They take up to {SLOWDOWN} times as long, and so get {SLOWDOWN} times their limit of CPU time.",
        "There are no threads or packages. A program that needs them gets a message, not a score.",
    ),
    packages=PACKAGES_INSIDE,
)
_sending = threading.Lock()


def _send(*outgoing: messages.FromAgent) -> None:
    with _sending:
        try:
            sys.stdout.buffer.write(b"".join(map(messages.pack, outgoing)))
            sys.stdout.buffer.flush()
        except OSError:
            os._exit(0)


class _WasmCell:
    """One cell: a new wasmtime instance, with its own file system and process state."""

    def __init__(self, spec: CellSpec, shared: Directory) -> None:
        self.spec = spec
        self.tree = FileSystem(shared, spec.disk_bytes)
        self.process = GuestProcess(self._emit, self._on_missing)
        self.has_job = False
        self.is_running = False
        self._instance: WasmInstance | None = None
        self._last_read = 0.0
        self._report = b""
        self._usage_lock = threading.Lock()

    def run(self, runtime: WasmRuntime, index: image.BuildIndex) -> None:
        """Start the guest from its snapshot, and run it to its end on this thread."""
        instance = WasmInstance(runtime, self.process, self.tree, self.spec.memory_bytes)
        instance.move_stack(index.stack)
        instance.renumbered = LINUX_ERRNOS
        self._instance, self.is_running = instance, True
        self.process.start_clocks()
        _send(_READY)
        try:
            self.process.deliver_signals()
            instance.call("PyObject_CallNoArgs", index.entry)
            code = 1
        except ExitError as ending:
            code = ending.code if instance.ending else self._crash(instance)
        with self._usage_lock:
            _send(self._usage_update(), messages.CellEnded(code))
            self._instance, self.is_running = None, False
        instance.close()

    def _crash(self, instance: WasmInstance) -> int:
        """Turn a WebAssembly trap into SIGSEGV, so that Python's fault handler can say where it was."""
        try:
            self.process.deliver(Signal.SEGV)
        except ExitError as ending:
            return ending.code
        return -Signal.SEGV

    def _emit(self, stream: Stream, data: bytes) -> None:
        """Send the host what the guest wrote. A report goes as a whole line, after the current usage."""
        if stream is not Stream.CONTROL:
            _send(messages.Data(stream, data))
            return
        # The host reads whole lines, and the fault handler writes each in eight pieces.
        self._report += data
        if self._instance and (data.endswith(b"\n") or len(self._report) >= _CHUNK):
            report, self._report = self._report, b""
            self._instance.measure()
            with self._usage_lock:
                _send(self._usage_update(), messages.Data(stream, report))

    def _on_missing(self, name: str) -> None:
        """End the cell if the missing `name` is a limit of this sandbox, and not the program's mistake."""
        if not name or is_unsupported(name):
            _send(messages.Unsupported(name))
            raise ExitError(1)

    def tick(self) -> None:
        """Fire timers that are due, enforce the CPU backstop, and send the usage if it has changed."""
        self.process.check_timers()
        if self.process.cpu_seconds() > self.spec.cpu_seconds:
            self.process.signal(Signal.KILL)
        with self._usage_lock:
            if self._instance and (cpu := self.process.cpu_seconds()) != self._last_read:
                self._last_read = cpu
                self._instance.wake()  # It measures its memory when it is interrupted.
                _send(self._usage_update())

    def _usage_update(self) -> messages.UsageUpdate:
        assert self._instance
        usage = Usage(
            starved_seconds=self.process.starved_seconds(),
            peak_memory=self._instance.size - self._instance.first_size,
            disk_full=self.tree.is_full,
        )
        return messages.UsageUpdate(self.process.cpu_seconds(), usage)


class _WasmAgent:
    """Loads the two stages of a build, from the folders `python` and `guest`, and serves the host."""

    def __init__(self, python: Path, guest: Path) -> None:
        engine, index = machine.new_engine(), image.read_index(guest)
        main = image.read_module(engine, guest, index.main)
        self._runtime = image.load(engine, python, index, main)
        self._index = index
        library = image.read_files(python, image.read_index(python))
        self._shared = Directory({**library.entries, **image.read_files(guest, index).entries})
        self._cell: _WasmCell | None = None
        self._to_run: queue.SimpleQueue[_WasmCell] = queue.SimpleQueue()
        self._to_watch: queue.SimpleQueue[_WasmCell] = queue.SimpleQueue()

    def serve(self) -> None:
        gc.freeze()
        machine.on_a_large_stack(self._run_cells)
        threading.Thread(target=self._watch_cells, daemon=True).start()
        unpacker = messages.from_host()
        while chunk := os.read(0, 1 << 16):
            for message in unpacker.feed(chunk):
                self._handle(message)

    def _handle(self, message: messages.ToAgent) -> None:
        cell = self._cell
        match message:
            case messages.Close():
                os._exit(0)
            case messages.Open(spec):
                if cell:
                    cell.process.signal(Signal.KILL)
                self._cell = _WasmCell(spec, self._shared)
                self._to_run.put(self._cell)
            case messages.Data(stream, data) if cell:
                cell.process.feed(stream, data)
                if not cell.has_job:
                    cell.has_job = True
                    self._to_watch.put(cell)
            case messages.Interrupt(reason) if cell:
                cell.process.signal(int(reason))
            case messages.Kill() if cell:
                cell.process.signal(Signal.KILL)
            case messages.ListFiles(budget, unchanged) if cell:
                _send(messages.Listing(list(cell.tree.listing(budget, unchanged))))

    def _run_cells(self) -> None:
        try:
            while True:
                cell = self._to_run.get()
                gc.collect()  # The last cell's files.
                cell.run(self._runtime, self._index)
        except BaseException as error:
            _give_up(error)

    def _watch_cells(self) -> None:
        while True:
            cell = self._to_watch.get()
            while cell.is_running:
                time.sleep(_TICK)
                cell.tick()
            del cell


def _give_up(error: BaseException, *, is_damaged: bool = False) -> NoReturn:
    """Tell the host why the agent cannot go on, and exit."""
    what = "its build is damaged, or is for another processor" if is_damaged else "its agent failed"
    detail = " ".join(str(error).split())[:500]
    _send(messages.Failed(f"{what} ({type(error).__name__}: {detail})", is_damaged))
    os._exit(1)


def main(python: str, guest: str) -> None:
    try:
        agent = _WasmAgent(Path(python), Path(guest))
    except (FileNotFoundError, ValueError, wasmtime.WasmtimeError) as error:
        _give_up(error, is_damaged=True)
    try:
        agent.serve()
    except Exception as error:
        _give_up(error)
    os._exit(0)
