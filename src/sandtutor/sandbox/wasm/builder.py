"""Builds the WebAssembly sandbox, in two stages: Python itself, and a snapshot of it with our guest loaded.

It runs as a process of its own, prints its progress a line at a time, and exits if its input ends.
"""

import importlib.util
import os
import re
import shutil
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import wasmtime

from sandtutor.sandbox.builds import PACKAGE
from sandtutor.sandbox.cell import Stream
from sandtutor.sandbox.wasm import hashes, host_names, image, kernel, linking, machine
from sandtutor.sandbox.wasm.image import OURS, PACKAGES, PYTHON
from sandtutor.sandbox.wasm.kernel.abi import LINUX_ERRNOS, STACK_BYTES
from sandtutor.sandbox.wasm.kernel.process import GuestProcess
from sandtutor.sandbox.wasm.kernel.tree import Directory, FileSystem, folder_of
from sandtutor.sandbox.wasm.machine import WasmInstance, WasmRuntime
from sandtutor.sandbox.wasm.versions import PACKAGES_INSIDE

_WORLD = "package sandtutor:cell; world cell { export serve: func(); }"
# componentize-py shows the standard library only to the program that it builds, as that first loads.
_APP = """\
import os, zipfile, wit_world
with zipfile.ZipFile("/0/library.zip", "w", strict_timestamps=False) as archive:
    for folder, _, names in os.walk("/python"):
        for name in names:
            if name.endswith(".py"):
                archive.write(f"{folder}/{name}", f"{folder}/{name}".removeprefix("/python/"))
class WitWorld(wit_world.WitWorld):
    def serve(self): pass
"""
# These cannot work here. With their files left out, an import of one is recognised as unsupported.
_LEFT_OUT = re.compile(
    r"(bz2|ctypes|curses|ensurepip|idlelib|lzma|pty|ssl|tkinter|tty|turtledemo|venv|config-.*)(/|\.py)"
)
_SELDOM_IMPORTED = re.compile(
    r"(_pyrepl|encodings|multiprocessing|pydoc_data|wsgiref|xmlrpc)/|_py(io|decimal)"
)
_ENVIRONMENT = {"PYTHONHOME": "/sandbox", "PYTHONHASHSEED": "0", "PYTHONNOUSERSITE": "1"}
_HASH_SECRET_BYTES = 24
_ROOM = 1 << 30
_PROGRESS_SECONDS = 3
_COMPILE = """\
import py_compile
py_compile.compile({!r}, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH, doraise=True)
"""


def main(stage: str, *folders: str) -> None:
    """Build the stage "python" or "guest" into the first of `folders`. The second holds the stage before."""
    stages: dict[str, Callable[..., None]] = {"python": _build_python, "guest": _build_guest}

    def build() -> None:
        try:
            stages[stage](*map(Path, folders))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)

    host_pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # Windows loads no DLL while standard input is being read.
    threading.Thread(target=lambda: (os.read(host_pipe, 1), os._exit(1)), daemon=True).start()
    machine.on_a_large_stack(build).join()


def _progress(text: str) -> None:
    print(text, flush=True)


def _build_python(target: Path) -> None:
    """Stage one: compile CPython to machine code, and its library to bytecode, into `target`."""
    _progress("1 of 4: unpacking Python")
    component, library = _componentize(target / "scratch")
    _progress("2 of 4: translating it for this processor")
    engine = machine.new_engine()
    parts = linking.split(component, kernel.REPLACED)
    modules = {part.name: wasmtime.Module(engine, part.code) for part in parts}
    (main_part,) = (part for part in parts if linking.defines_memory(part.code))
    calls = {name: types for module in modules.values() for name, types in machine.signatures(module).items()}
    modules[hashes.MODULE] = hashes.module(engine, modules)
    (target / "main.wasm").write_bytes(main_part.code)
    for name in modules.keys() - {main_part.name}:
        image.compiled(target, name).write_bytes(modules[name].serialize())

    files = folder_of({f"{PYTHON}/{name}": data for name, data in library.items()}, writable=True)
    python = _BuildInterpreter(WasmRuntime(engine, modules, calls), files)
    wanted = [name for name in library if not _SELDOM_IMPORTED.match(name)]
    last_shown = 0.0
    for number, name in enumerate(wanted):
        if time.monotonic() > last_shown + _PROGRESS_SECONDS:
            _progress(f"3 of 4: compiling its library, {100 * number // len(wanted)}%")
            last_shown = time.monotonic()
        python.run(_COMPILE.format(f"/sandbox/{PYTHON}/{name}"))
    image.save(target, image.BuildIndex([*modules], main_part.name, calls), files)


def _componentize(scratch: Path) -> tuple[bytes, dict[str, bytearray]]:
    """Get CPython out of componentize-py. Returns its component, and the standard library's sources."""
    import zipfile

    import componentize_py

    app = scratch / "app"
    app.mkdir(parents=True)
    (app / "app.py").write_text(_APP)
    (scratch / "cell.wit").write_text(_WORLD)
    os.environ.update(dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(scratch)))
    componentize_py.componentize(
        wit_path=[scratch / "cell.wit"],
        worlds=["cell"],
        features=[],
        all_features=False,
        world_module=None,
        python_path=[str(app)],
        module_worlds=[],
        app_name="app",
        output_path=scratch / "cell.wasm",
        stub_wasi=False,
        import_interface_names=[],
        export_interface_names=[],
        full_names=False,
        intersect_world=None,
    )
    with zipfile.ZipFile(app / "library.zip") as archive:
        names = sorted(name for name in archive.namelist() if not _LEFT_OUT.match(name))
        library = {name: bytearray(archive.read(name)) for name in names}
    component = (scratch / "cell.wasm").read_bytes()
    shutil.rmtree(scratch)
    return component, library


def _build_guest(target: Path, base: Path) -> None:
    """Stage two: load our guest and pytest into the Python in `base`, and save its memory into `target`."""
    _progress("4 of 4: loading the tutor and pytest")
    engine, index, main_code = machine.new_engine(), image.read_index(base), (base / "main.wasm").read_bytes()
    sources = dict((*_sources(Path(__file__).with_name("inside"), OURS), *_sources(PACKAGE / "guest", OURS)))
    for name in PACKAGES_INSIDE:
        spec = importlib.util.find_spec(name)
        assert spec
        assert spec.origin
        origin = Path(spec.origin)
        sources.update(_sources(origin.parent if spec.submodule_search_locations else origin, PACKAGES))
    files = folder_of(sources, writable=True)
    own = Directory({**image.read_files(base, index).entries, **files.entries})
    runtime = image.load(engine, base, index, wasmtime.Module(engine, main_code))
    places = [f"/sandbox/{name}" for name in (PYTHON, PACKAGES, OURS)]
    start = f"import sys\nsys.path[:] = {places!r}\n__import__('inside')"
    # IPython is compiled by a Python of its own, so that the snapshot has none of it.
    _BuildInterpreter(runtime, own).run(f"{start}.compile_ipython()")
    python = _BuildInterpreter(runtime, own)
    python.instance.renumbered = LINUX_ERRNOS
    printed = python.run(f"{start}.prepare({sys.version_info[:3]}, {host_names.by_owner()})")
    index.entry, index.stack = int(printed), python.instance.stack
    memory = bytes(python.instance.view(0, python.instance.measure()))
    snapshot = wasmtime.Module(engine, linking.with_memory(main_code, memory))
    image.compiled(target, index.main).write_bytes(snapshot.serialize())
    del files.entries[OURS.encode()]
    image.save(target, index, files)


def _sources(top: Path, prefix: str) -> Iterator[tuple[str, bytearray]]:
    """Yield the Python and JSON files of a package or module, by their paths under `prefix`."""
    paths = sorted(path for path in top.rglob("*") if path.suffix in (".py", ".json"))
    for path in paths if top.is_dir() else [top]:
        yield f"{prefix}/{path.relative_to(top.parent).as_posix()}", bytearray(path.read_bytes())


class _BuildInterpreter:
    """componentize-py's interpreter, restarted as cells need it: with a fixed hash seed, and bare."""

    def __init__(self, runtime: WasmRuntime, files: Directory) -> None:
        self._stdout: list[bytes] = []
        process = GuestProcess(self._on_output, lambda _: None)
        self.instance = instance = WasmInstance(runtime, process, FileSystem(files, _ROOM, _ROOM), _ROOM)
        instance.call("PyGILState_Ensure")
        instance.call("Py_FinalizeEx")
        instance.call("_PyPathConfig_ClearGlobal")
        instance.call("clearenv")
        for name, value in _ENVIRONMENT.items():
            instance.call("setenv", self._text(name), self._text(value), 1)
        secret = instance.address_of("libpython3.14.so:_Py_HashSecret")
        instance.view(secret, _HASH_SECRET_BYTES)[:] = bytes(_HASH_SECRET_BYTES)
        hashes.install(instance)
        instance.move_stack(instance.call("malloc", STACK_BYTES))
        instance.call("Py_Initialize")

    def _on_output(self, stream: Stream, data: bytes) -> None:
        if stream is Stream.STDOUT:
            self._stdout.append(data)
        else:
            os.write(2, data)

    def _text(self, text: str) -> int:
        """Copy `text` into the guest as a C string, and return its address."""
        return self.instance.allocate(text.encode() + b"\0")

    def run(self, code: str) -> bytes:
        """Run Python source in the guest, and return what it printed."""
        self._stdout.clear()
        if self.instance.call("PyRun_SimpleString", self._text(code)):
            raise RuntimeError("the WebAssembly Python failed, with the error above")
        return b"".join(self._stdout)
