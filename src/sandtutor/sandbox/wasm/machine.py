"""Runs the guest under wasmtime: one engine and linker for the process, and a new store for each cell.

Three things come from wasmtime's C API, because its Python classes leave them out: calls from the guest
without a Python object for each value, a callback when the guest is interrupted, and a stack above 2 MB.
"""

import ctypes
import struct
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import wasmtime
from wasmtime import _bindings

from sandtutor.sandbox.wasm import kernel
from sandtutor.sandbox.wasm.kernel import abi
from sandtutor.sandbox.wasm.kernel.abi import INT, MAX_PATH, Errno, ErrnoError, ExitError, Signal
from sandtutor.sandbox.wasm.kernel.process import GuestProcess
from sandtutor.sandbox.wasm.kernel.tree import FileSystem
from sandtutor.sandbox.wasm.linking import BY_POINTER, HOST

MAX_MEMORY = 1 << 31  # Every address is then a positive number.

# The types of each call's arguments and result, as `struct` codes.
Signatures = Mapping[str, tuple[str, str]]

_GUEST_STACK = 48 << 20
_THREAD_STACK = 64 << 20
_RED_ZONE = 256  # A function that calls no other may use memory just below the stack pointer.
_TICKS_FOR_A_HANDLER = 200
_SLOT = 16
_RETURN_POINTERS = ("fopen", "getcwd", "opendir")
_TYPES = {"i": wasmtime.ValType.i32, "q": wasmtime.ValType.i64}
_c: Any = _bindings
_HostCall = ctypes.CFUNCTYPE(
    ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t
)
_OnEpoch = _c.dll.wasmtime_store_epoch_deadline_callback.argtypes[1]
_NO_FINALIZER = ctypes.CFUNCTYPE(None, ctypes.c_void_p)()


def new_engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.epoch_interruption = True
    config.memory_may_move = False
    config.max_wasm_stack = _GUEST_STACK
    _c.wasmtime_config_async_stack_size_set(config.ptr(), _THREAD_STACK)  # It must be the larger.
    return wasmtime.Engine(config)


def on_a_large_stack(work: Callable[[], object]) -> threading.Thread:
    """Run `work` on a new thread with a large stack. A guest uses the stack of the thread that calls it."""
    usual = threading.stack_size(_THREAD_STACK)
    try:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
    finally:
        threading.stack_size(usual)
    return thread


def signatures(module: wasmtime.Module) -> Signatures:
    """The types of the functions that `module` imports from the host."""

    def codes(types: Sequence[wasmtime.ValType]) -> str:
        return "".join({"i32": "i", "i64": "q"}[str(one)] for one in types)

    return {
        wanted.name: (codes(wanted.type.params), codes(wanted.type.results))
        for wanted in module.imports
        if wanted.module == HOST and wanted.name and isinstance(wanted.type, wasmtime.FuncType)
    }


class WasmRuntime:
    """The compiled modules, linked to the kernel's calls. It runs one WasmInstance at a time."""

    def __init__(
        self, engine: wasmtime.Engine, modules: Mapping[str, wasmtime.Module], calls: Signatures
    ) -> None:
        self.engine, self.modules = engine, modules
        self.linker = wasmtime.Linker(engine)
        self.linker.allow_shadowing = True  # Each cell's modules take the place of the last one's.
        self.current: WasmInstance | None = None
        self.on_epoch = _OnEpoch(self._on_epoch)
        self._kept_alive = [self._define(name, *types) for name, types in calls.items()]

    def _define(self, name: str, params: str, result: str) -> object:
        """Link the import `name` to the current instance's kernel.

        Returns a callback that must be kept alive.
        """
        slots = ctypes.c_char * (_SLOT * max(len(params), 1))
        unpack = struct.Struct("<" + "".join(f"{code}{_SLOT - struct.calcsize(code)}x" for code in params))
        answer = struct.Struct("<" + result)
        call = name.removeprefix(BY_POINTER)
        failure = 0 if call in _RETURN_POINTERS else -1

        def serve(_data: int, _caller: int, address: int, _count: int) -> int:
            instance = self.current
            assert instance
            try:
                values = slots.from_address(address) if address else b""
                try:
                    value = instance.calls.get(call, _unknown)(*unpack.unpack_from(values))
                except ErrnoError as refusal:
                    value = failure
                    renumbered = instance.renumbered if call == name else {}
                    instance.set_errno(renumbered.get(refusal.errno, refusal.errno))
                if result:
                    answer.pack_into(values, 0, value or 0)
            except BaseException as error:  # It must not be lost in C.
                instance.ending = instance.ending or error
                return _address(_c.wasmtime_trap_new(b"ended", 5))
            return 0

        callback = _HostCall(serve)
        kind = wasmtime.FuncType([_TYPES[code]() for code in params], [_TYPES[code]() for code in result])
        names = HOST.encode(), len(HOST), name.encode(), len(name)
        typed = ctypes.cast(callback, _c.wasmtime_func_unchecked_callback_t)
        if _c.wasmtime_linker_define_func_unchecked(
            self.linker.ptr(), *names, kind.ptr(), typed, None, _NO_FINALIZER
        ):
            raise wasmtime.WasmtimeError(f"{name} could not be defined")
        return callback

    def _on_epoch(self, _context: object, _data: object, ticks: Any, _kind: object) -> int:
        """Deliver pending signals. wasmtime calls this when `WasmInstance.wake` has interrupted the guest."""
        instance = self.current
        assert instance
        try:
            instance.deliver_signals()
        except BaseException as error:
            instance.ending = instance.ending or error
            return _address(_c.wasmtime_error_new(b"ended"))
        ticks[0] = 1
        return 0


class WasmInstance:
    """One running WebAssembly Python, with memory of its own. It is the kernel's GuestMemory.

    Its memory may grow by `more_memory` bytes. `ending` is the exception with which a kernel call or a signal
    stopped it.
    """

    def __init__(
        self, runtime: WasmRuntime, process: GuestProcess, tree: FileSystem, more_memory: int
    ) -> None:
        self.ending: BaseException | None = None
        self.stack = 0
        self.renumbered: dict[int, int] = {}
        self.calls = kernel.calls_for(self, process, tree)
        self._runtime, self._process = runtime, process
        self._exports: dict[str, Any] = {}
        self._store = wasmtime.Store(runtime.engine)
        self._store.set_epoch_deadline(1)
        runtime.current = self
        _c.wasmtime_store_epoch_deadline_callback(self._store.ptr(), runtime.on_epoch, None, _NO_FINALIZER)
        for name, module in runtime.modules.items():
            runtime.linker.define_instance(self._store, name, runtime.linker.instantiate(self._store, module))
        self._memory: wasmtime.Memory = self._export("memory")
        self._measure()
        self.first_size = self.size
        self._store.set_limits(memory_size=min(self.size + more_memory, MAX_MEMORY))
        self._errno = self.address_of("libc.so:errno")
        process.guest = self

    def _export(self, name: str) -> Any:
        """Find an export in the last module that has it. The main module only forwards some functions."""
        for module in () if name in self._exports else reversed([*self._runtime.modules]):
            try:
                self._exports[name] = self._runtime.linker.get(self._store, module, name)
                break
            except wasmtime.WasmtimeError:
                continue
        return self._exports[name]

    def move_stack(self, start: int) -> None:
        """Put the C stack at `start`, between calls.

        A snapshot keeps the memory, but not the stack pointer.
        """
        self.stack = start
        self._export("__stack_pointer").set_value(self._store, start + abi.STACK_BYTES)

    def address_of(self, name: str) -> int:
        """The value of an exported global, which for a C variable is its address."""
        return int(self._export(name).value(self._store))

    def _measure(self) -> None:
        """Renew our view of the memory, which grows in place and never shrinks."""
        self._view = memoryview(self._memory.get_buffer_ptr(self._store)).cast("B")
        self.size = len(self._view)

    def measure(self) -> int:
        """Return the memory's present size in bytes."""
        if self._memory.data_len(self._store) != self.size:
            self._measure()
        return self.size

    def view(self, address: int, size: int) -> memoryview:
        if address < 0 or size < 0 or (address + size > self.size and address + size > self.measure()):
            raise ErrnoError(Errno.FAULT)
        return self._view[address : address + size]

    def text(self, address: int) -> bytes:
        if address + MAX_PATH > self.size:
            self.measure()
        found, end, _ = bytes(self.view(address, min(MAX_PATH, self.size - address))).partition(b"\0")
        if not end:
            raise ErrnoError(Errno.NAMETOOLONG)
        return found

    def allocate(self, data: bytes) -> int:
        if not (address := self.call("malloc", len(data))):
            raise ErrnoError(Errno.NOMEM)
        self.view(address, len(data))[:] = data
        return address

    def set_errno(self, errno: int) -> None:
        INT.pack_into(self._view, self._errno, errno)

    def call(self, name: str, *args: int) -> int:
        """Call one of the guest's C functions. Raises ExitError if the guest ends or crashes meanwhile."""
        try:
            return int(self._export(name)(self._store, *args) or 0)
        except (wasmtime.Trap, wasmtime.WasmtimeError):
            raise self.ending or ExitError(-Signal.SEGV) from None

    def wake(self) -> None:
        self._runtime.engine.increment_epoch()

    def deliver_signals(self) -> None:
        """Run signal handlers between two of the guest's instructions, on its stack, as a kernel would."""
        # Until this returns, wasmtime has no callback, and another interruption would be a trap.
        self._store.set_epoch_deadline(_TICKS_FOR_A_HANDLER)
        stack = self._export("__stack_pointer")
        top = stack.value(self._store)
        stack.set_value(self._store, top - _RED_ZONE)
        self._process.deliver_signals()
        stack.set_value(self._store, top)

    def close(self) -> None:
        self._process.guest = self._runtime.current = None
        self._view.release()
        self.calls.clear()
        self._store.close()


def _unknown(*_: int) -> int:
    """End the cell with SIGSYS, for a call that the kernel does not offer."""
    raise ExitError(-Signal.SYS)


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0
