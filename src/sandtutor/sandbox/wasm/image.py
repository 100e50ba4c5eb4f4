"""The files of a build, and reading them back."""

import mmap
from pathlib import Path

import msgspec
import wasmtime

from sandtutor.sandbox.wasm.kernel.tree import Directory, folder_of
from sandtutor.sandbox.wasm.machine import Machine

PYTHON, PACKAGES, OURS = "lib/python3.14", "packages", "sandtutor"  # The folders beside a cell's work folder.
_INDEX, _FILES = "index.json", "files"


class Index(msgspec.Struct):
    """`main` is the module that holds the memory, and `entry` the address of the function that serves."""

    modules: list[str]
    main: str
    calls: dict[str, tuple[str, str]]
    files: dict[str, tuple[int, int]] = {}
    entry: int = 0
    stack: int = 0


def save(folder: Path, index: Index, tree: Directory) -> None:
    places = {}
    with (folder / _FILES).open("wb") as pack:
        for name, file in tree.walk():
            places[name.decode()] = pack.tell(), pack.write(file.data)
    (folder / _INDEX).write_bytes(msgspec.json.encode(msgspec.structs.replace(index, files=places)))


def read_index(folder: Path) -> Index:
    return msgspec.json.decode((folder / _INDEX).read_bytes(), type=Index)


def read_files(folder: Path, index: Index) -> Directory:
    with (folder / _FILES).open("rb") as file:
        pack = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    if len(pack) != sum(size for _, size in index.files.values()):
        raise ValueError(f"{_FILES} was cut short")
    return folder_of({name: pack[start : start + size] for name, (start, size) in index.files.items()})


def compiled(folder: Path, module: str) -> Path:
    return folder / f"{module}.cwasm"


def read_module(engine: wasmtime.Engine, folder: Path, name: str) -> wasmtime.Module:
    try:
        return wasmtime.Module.deserialize_file(engine, str(compiled(folder, name)))
    except wasmtime.WasmtimeError:  # Some disks let no file be mapped as code. A copy is slower to start.
        return wasmtime.Module.deserialize(engine, compiled(folder, name).read_bytes())


def load(engine: wasmtime.Engine, python: Path, index: Index, main: wasmtime.Module) -> Machine:
    modules = {
        name: main if name == index.main else read_module(engine, python, name) for name in index.modules
    }
    return Machine(engine, modules, index.calls)
