"""The process that holds WebAssembly cells, one after another. It ends when its input does.

The main thread takes the host's messages, one runs the guest, and one reads the meters.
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
from sandtutor.sandbox.wasm.kernel.abi import AS_ON_LAPTOPS, ExitError, Signal
from sandtutor.sandbox.wasm.kernel.process import SLOWER, Process
from sandtutor.sandbox.wasm.kernel.tree import WORK_FOLDER, Directory, Tree
from sandtutor.sandbox.wasm.machine import Instance, Machine
from sandtutor.sandbox.wasm.unsupported import is_lacked
from sandtutor.sandbox.wasm.versions import DAMAGED, PACKAGES_INSIDE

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
        f"They take up to {SLOWER} times as long, and so are given {SLOWER} times their limit of CPU time.",
        "There are no threads or packages. A program that needs them gets a message, not a score.",
    ),
    packages=PACKAGES_INSIDE,
)
_sending = threading.Lock()


def _send(*said: messages.FromAgent) -> None:
    with _sending:
        try:
            sys.stdout.buffer.write(b"".join(map(messages.pack, said)))
            sys.stdout.buffer.flush()
        except OSError:
            os._exit(0)


class _WasmCell:
    def __init__(self, spec: CellSpec, shared: Directory) -> None:
        self.spec = spec
        self.tree = Tree(shared, spec.disk_bytes)
        self.process = Process(self._emit, self._misses)
        self.has_job = False
        self.is_running = False
        self._instance: Instance | None = None
        self._last_read = 0.0
        self._report = b""
        self._metering = threading.Lock()

    def run(self, runs_on: Machine, index: image.Index) -> None:
        instance = Instance(runs_on, self.process, self.tree, self.spec.memory_bytes)
        instance.move_stack(index.stack)
        instance.renumbered = AS_ON_LAPTOPS
        self._instance, self.is_running = instance, True
        self.process.start_clocks()
        _send(_READY)
        try:
            self.process.attend()
            instance.call("PyObject_CallNoArgs", index.entry)
            code = 1
        except ExitError as ending:
            code = ending.code if instance.ending else self._crash(instance)
        with self._metering:
            _send(self._meter(), messages.CellEnded(code))
            self._instance, self.is_running = None, False
        instance.close()

    def _crash(self, instance: Instance) -> int:
        """A trap. Python's fault handler can still say where it was."""
        try:
            self.process.deliver(Signal.SEGV)
        except ExitError as ending:
            return ending.code
        return -Signal.SEGV

    def _emit(self, stream: Stream, data: bytes) -> None:
        if stream is not Stream.CONTROL:
            _send(messages.Data(stream, data))
            return
        # The host reads whole lines, and the fault handler writes each in eight pieces.
        self._report += data
        if self._instance and (data.endswith(b"\n") or len(self._report) >= _CHUNK):
            report, self._report = self._report, b""
            self._instance.measure()
            with self._metering:
                _send(self._meter(), messages.Data(stream, report))

    def _misses(self, name: str) -> None:
        if not name or is_lacked(name):
            _send(messages.Unsupported(name))
            raise ExitError(1)

    def tick(self) -> None:
        self.process.check_timers()
        if self.process.cpu_seconds() > self.spec.cpu_seconds:
            self.process.signal(Signal.KILL)
        with self._metering:
            if self._instance and (cpu := self.process.cpu_seconds()) != self._last_read:
                self._last_read = cpu
                self._instance.wake()  # It measures its memory when it is interrupted.
                _send(self._meter())

    def _meter(self) -> messages.Meter:
        assert self._instance
        usage = Usage(
            starved_seconds=self.process.starved_seconds(),
            peak_memory=self._instance.size - self._instance.first_size,
            disk_full=self.tree.is_full,
        )
        return messages.Meter(self.process.cpu_seconds(), usage)


class _WasmAgent:
    def __init__(self, python: Path, guest: Path) -> None:
        engine, index = machine.new_engine(), image.read_index(guest)
        main = image.read_module(engine, guest, index.main)
        self._machine = image.load(engine, python, index, main)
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
                self._obey(message)

    def _obey(self, message: messages.ToAgent) -> None:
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
            case messages.Interrupt(by_person) if cell:
                cell.process.signal(Signal.INT if by_person else Signal.XCPU)
            case messages.Kill() if cell:
                cell.process.signal(Signal.KILL)
            case messages.ListFiles(budget, unchanged) if cell:
                _send(messages.Listing(list(cell.tree.listing(budget, unchanged))))

    def _run_cells(self) -> None:
        try:
            while True:
                cell = self._to_run.get()
                gc.collect()  # The last cell's files.
                cell.run(self._machine, self._index)
        except BaseException as error:
            _give_up(error)

    def _watch_cells(self) -> None:
        while True:
            cell = self._to_watch.get()
            while cell.is_running:
                time.sleep(_TICK)
                cell.tick()
            del cell


def _give_up(error: BaseException, what: str = "its agent failed") -> NoReturn:
    _send(messages.Failed(f"{what} ({type(error).__name__}: {' '.join(str(error).split())[:500]})"))
    os._exit(1)


def main(python: str, guest: str) -> None:
    try:
        agent = _WasmAgent(Path(python), Path(guest))
    except (FileNotFoundError, ValueError, wasmtime.WasmtimeError) as error:
        _give_up(error, DAMAGED)
    try:
        agent.serve()
    except Exception as error:
        _give_up(error)
    os._exit(0)
