"""Writes and reads the files of a WebAssembly build: an index, compiled modules, and the guest's files."""

import mmap
from pathlib import Path

import msgspec
import wasmtime

from sandtutor.sandbox.wasm.kernel.tree import Directory, folder_of
from sandtutor.sandbox.wasm.machine import WasmRuntime

PYTHON, PACKAGES, OURS = "lib/python3.14", "packages", "sandtutor"  # The folders beside a cell's work folder.
_INDEX, _FILES = "index.json", "files"


class BuildIndex(msgspec.Struct):
    """The table of contents of one stage of a build.

    `main` is the module that holds the memory, and `calls` the signatures of the kernel's calls. `files`
    gives each guest file's offset and size in the pack. `entry` and `stack` are addresses in the snapshot: of
    the function that serves a job, and of the C stack.
    """

    modules: list[str]
    main: str
    calls: dict[str, tuple[str, str]]
    files: dict[str, tuple[int, int]] = {}
    entry: int = 0
    stack: int = 0


def save(folder: Path, index: BuildIndex, tree: Directory) -> None:
    """Write all files of `tree` into one pack, and the index with their places in it."""
    places = {}
    with (folder / _FILES).open("wb") as pack:
        for name, file in tree.walk():
            places[name.decode()] = pack.tell(), pack.write(file.data)
    (folder / _INDEX).write_bytes(msgspec.json.encode(msgspec.structs.replace(index, files=places)))


def read_index(folder: Path) -> BuildIndex:
    return msgspec.json.decode((folder / _INDEX).read_bytes(), type=BuildIndex)


def read_files(folder: Path, index: BuildIndex) -> Directory:
    """Map the pack into memory, as a read-only Directory."""
    with (folder / _FILES).open("rb") as file:
        pack = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    if len(pack) != sum(size for _, size in index.files.values()):
        raise ValueError(f"{_FILES} was cut short")
    return folder_of({name: pack[start : start + size] for name, (start, size) in index.files.items()})


def compiled(folder: Path, module: str) -> Path:
    """The path of a module's machine code."""
    return folder / f"{module}.cwasm"


def read_module(engine: wasmtime.Engine, folder: Path, name: str) -> wasmtime.Module:
    try:
        return wasmtime.Module.deserialize_file(engine, str(compiled(folder, name)))
    except wasmtime.WasmtimeError:  # Some disks let no file be mapped as code. A copy is slower to start.
        return wasmtime.Module.deserialize(engine, compiled(folder, name).read_bytes())


def load(engine: wasmtime.Engine, python: Path, index: BuildIndex, main: wasmtime.Module) -> WasmRuntime:
    """Make a runtime from the modules in the folder `python`, with `main` as the main module."""
    modules = {
        name: main if name == index.main else read_module(engine, python, name) for name in index.modules
    }
    return WasmRuntime(engine, modules, index.calls)
