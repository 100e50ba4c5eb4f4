"""The WebAssembly back end's host side: it builds the WebAssembly Python if need be, and starts agents."""

import contextlib
import functools
import subprocess
import sys
import sysconfig
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path

from sandtutor import processes
from sandtutor.errors import SandboxError
from sandtutor.sandbox import builds
from sandtutor.sandbox.cell import CellSpec
from sandtutor.sandbox.remote.backend import RemoteBackend
from sandtutor.sandbox.remote.transport import DamagedBuildError, Transport
from sandtutor.sandbox.wasm import versions

_SPARES = 2
_START = (sys.executable, "-P", str(builds.BOOT))
_BUILDING = "Building the WebAssembly sandbox. This happens once, and needs no network."
# What `start_early` has launched, until a back end takes it: an agent, and whether more will be needed.
_started_early: list[tuple[Transport, bool]] = []


def start_early(*, needs_several: bool) -> None:
    """Launch the first agent of the next back end, if the build is there."""
    with contextlib.suppress(SandboxError):  # The back end meets the same fault, and reports it.
        folders = [found for found in map(builds.BuildCache("wasm").find, versions.build_names()) if found]
        if len(folders) == 2:
            _started_early.append((_launch_agent(folders), needs_several))


def _launch_agent(folders: Iterable[Path]) -> Transport:
    return Transport([*_START, "wasm.agent", *map(str, folders)])


class WasmBackend(RemoteBackend):
    """Runs cells in agent processes, which it reuses. A damaged build is made again as it starts."""

    name = "wasm"
    reuses_transports = True
    how_to_add_packages = "The WebAssembly sandbox cannot have packages. Use --backend container, or Linux."

    def __init__(self, first: CellSpec, *, keep_warm: bool) -> None:
        self._next_agent: Transport | None
        self._next_agent, self._launches_ahead = _started_early.pop() if _started_early else (None, False)
        for damaged in range(3):  # Rebuild no stage, then the last one, then both.
            try:
                self._folders = build(again=damaged)
                super().__init__(first, spares=_SPARES if keep_warm else 0)
                return
            except SandboxError as error:
                if damaged == 2 or not (damaged or isinstance(error.__cause__, DamagedBuildError)):
                    raise

    def _launch(self, spec: CellSpec) -> Transport:
        if not all(builds.BuildCache("wasm").find(folder.name) for folder in self._folders):
            self._folders = build()  # Someone has cleared the cache.
        agent = self._next_agent or _launch_agent(self._folders)
        # An agent takes ten bare starts to load, and a check holds up to three cells at once.
        self._next_agent = _launch_agent(self._folders) if self._launches_ahead else None
        return agent

    def close(self) -> None:
        with self._lock:
            if self._next_agent:
                self._transports.add(self._next_agent)
            self._next_agent, self._launches_ahead = None, False
        super().close()


def status() -> str:
    """Say whether it is built yet. Raises SandboxError if wasmtime or componentize-py is missing."""
    _check_tools()
    cache = builds.BuildCache("wasm")
    is_built = all(map(cache.find, versions.build_names()))
    return "built" if is_built else "builds itself on first use, in under a minute"


def build(*, again: int = 0) -> tuple[Path, Path]:
    """Return the folders of the build's two stages, building any that is missing.

    `again` is how many stages to build even if they are there, counted from the last.
    """
    _check_tools()
    cache, (python_name, guest_name) = builds.BuildCache("wasm"), versions.build_names()
    announce = functools.cache(lambda: builds.show_progress(_BUILDING))

    def stage(*arguments: object) -> None:
        announce()
        _run_builder(*arguments)

    python = cache.ensure(python_name, lambda target: stage("python", target), again=again > 1)
    return python, cache.ensure(guest_name, lambda target: stage("guest", target, python), again=again > 0)


def _check_tools() -> None:
    """Raise SandboxError, with advice, unless wasmtime and componentize-py are installed."""
    if absent := versions.absent_tools():
        if sysconfig.get_platform() == "win-arm64":
            raise SandboxError(
                "The wasm back end has no build for the ARM64 Python of Windows. Install sandtutor with the "
                "64-bit (x64) Python from python.org, or use WSL 2: `wsl --install`."
            )
        raise SandboxError(
            f"The wasm back end needs {' and '.join(absent)}. In sandtutor's clone, run "
            '`python3 start.py setup wasm`, or `pip install ".[wasm]"` in an environment of your own.'
        )


def _run_builder(*arguments: object) -> None:
    """Run one stage of builder.py in a process of its own, and show its progress."""
    command = [*_START, "wasm.builder", *map(str, arguments)]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, text=True, **processes.APART
        ) as builder,
    ):
        reader = threading.Thread(target=_show_lines, args=[builder.stdout], daemon=True)
        try:
            reader.start()
            while reader.is_alive():  # On Windows, Ctrl-C ends no read and no long wait.
                reader.join(0.1)
            builder.wait()
        finally:
            with contextlib.suppress(OSError):
                builder.kill()
        if builder.returncode:
            errors.seek(0)
            why = errors.read().decode(errors="replace").strip().rpartition("\n")[2][:500] or "it was killed"
            raise SandboxError(f"The WebAssembly sandbox could not be built: {why}. Nothing of it was kept.")


def _show_lines(lines: Iterable[str]) -> None:
    with contextlib.suppress(OSError, ValueError):
        for line in lines:
            builds.show_progress(f"  {line.rstrip()}")
