"""Builds the WebAssembly Python if need be, and starts agents for it."""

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
from sandtutor.sandbox.remote.transport import Transport
from sandtutor.sandbox.wasm import versions

_SPARES = 2
_START = (sys.executable, "-P", str(builds.BOOT))


class WasmBackend(RemoteBackend):
    name = "wasm"
    reuses_transports = True
    how_to_add_packages = "The WebAssembly sandbox cannot have packages. Use --backend container, or Linux."

    def __init__(self, first: CellSpec, *, keep_warm: bool) -> None:
        for damaged in range(3):  # None of the stages, then the last, then both.
            try:
                self._folders = build(again=damaged)
                super().__init__(first, spares=_SPARES if keep_warm else 0)
                return
            except SandboxError as error:
                if damaged == 2 or not (damaged or versions.DAMAGED in str(error)):
                    raise

    def _launch(self, spec: CellSpec) -> Transport:
        if not all(builds.BuildCache("wasm").find(folder.name) for folder in self._folders):
            self._folders = build()  # Someone has cleared the cache.
        return Transport([*_START, "wasm.agent", *map(str, self._folders)])


def status() -> str:
    _check_tools()
    shelf = builds.BuildCache("wasm")
    is_built = all(map(shelf.find, versions.build_names()))
    return "built" if is_built else "builds itself on first use, in under a minute"


def build(*, again: int = 0) -> tuple[Path, Path]:
    """`again` is how many of its two stages to build even if they are there, counted from the last."""
    _check_tools()
    shelf, (python_name, guest_name) = builds.BuildCache("wasm"), versions.build_names()
    announce = functools.cache(
        lambda: builds.tell("Building the WebAssembly sandbox. This happens once, and needs no network.")
    )

    def stage(*words: object) -> None:
        announce()
        _run_builder(*words)

    python = shelf.ensure(python_name, lambda target: stage("python", target), again=again > 1)
    return python, shelf.ensure(guest_name, lambda target: stage("guest", target, python), again=again > 0)


def _check_tools() -> None:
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


def _run_builder(*words: object) -> None:
    command = [*_START, "wasm.builder", *map(str, words)]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, text=True, **processes.APART
        ) as builder,
    ):
        teller = threading.Thread(target=_pass_on, args=[builder.stdout], daemon=True)
        try:
            teller.start()
            while teller.is_alive():  # On Windows, Ctrl-C ends no read and no long wait.
                teller.join(0.1)
            builder.wait()
        finally:
            with contextlib.suppress(OSError):
                builder.kill()
        if builder.returncode:
            errors.seek(0)
            why = errors.read().decode(errors="replace").strip().rpartition("\n")[2][:500] or "it was killed"
            raise SandboxError(f"The WebAssembly sandbox could not be built: {why}. Nothing of it was kept.")


def _pass_on(lines: Iterable[str]) -> None:
    with contextlib.suppress(OSError, ValueError):
        for line in lines:
            builds.tell(f"  {line.rstrip()}")
