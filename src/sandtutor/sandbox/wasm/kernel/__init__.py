"""The guest's operating system: every call that a WebAssembly guest can make outside itself.

Each `call_NAME` method replaces the C library's function NAME. Every argument is hostile, because the program
may have rewritten all of its own memory.
"""

from collections.abc import Callable

from sandtutor.sandbox.wasm.kernel.abi import Errno, ErrnoError, GuestMemory
from sandtutor.sandbox.wasm.kernel.clock_calls import ClockCalls
from sandtutor.sandbox.wasm.kernel.file_calls import FileCalls
from sandtutor.sandbox.wasm.kernel.process import GuestProcess
from sandtutor.sandbox.wasm.kernel.process_calls import ProcessCalls
from sandtutor.sandbox.wasm.kernel.tree import FileSystem

Call = Callable[..., int | None]

_PREFIX = "call_"
# No network and no links.
_REFUSED = ("socket", "link", "symlink", "symlinkat")
_BY_WASI_NAME = {
    "wasi:clocks/monotonic-clock#now": "monotonic_now",
    "wasi:clocks/monotonic-clock#resolution": "monotonic_resolution",
    "wasi:clocks/wall-clock#now": "wall_now",
    "wasi:clocks/wall-clock#resolution": "wall_resolution",
}
REPLACED = frozenset(
    name.removeprefix(_PREFIX)
    for group in (FileCalls, ClockCalls, ProcessCalls)
    for name in vars(group)
    if name.startswith(_PREFIX)
).union(_REFUSED)


def calls_for(guest: GuestMemory, process: GuestProcess, tree: FileSystem) -> dict[str, Call]:
    """Make one cell's calls, by the names that the guest imports. Calling any other import ends the cell."""
    clocks = ClockCalls(guest, process)
    calls: dict[str, Call] = dict.fromkeys(_REFUSED, _refuse)
    for group in (FileCalls(guest, process, tree), clocks, ProcessCalls(guest, process)):
        own = (name for name in vars(type(group)) if name.startswith(_PREFIX))
        calls |= {name.removeprefix(_PREFIX): getattr(group, name) for name in own}
    return calls | {name: getattr(clocks, method) for name, method in _BY_WASI_NAME.items()}


def _refuse(*_: int) -> int:
    raise ErrnoError(Errno.PERM)
