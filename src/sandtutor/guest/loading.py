"""Writes a job's files to the work folder, and compiles and screens its sources without running them."""

from __future__ import annotations

import os
import sys
import warnings
from io import FileIO
from types import CodeType

from .ending import Ending
from .modules import module_name
from .screening import Screening, is_hidden_by_a_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def write_file(path: str, content: bytes) -> None:
    with FileIO(path, "w") as file:
        rest = memoryview(content)
        while rest:
            rest = rest[file.write(rest) :]


def write_files(folder: str, files: dict[str, bytes], empty_folders: tuple[str, ...] = ()) -> None:
    for name in empty_folders:
        os.makedirs(f"{folder}/{name}", exist_ok=True)
    for name, content in files.items():
        if "/" in name:
            os.makedirs(os.path.dirname(f"{folder}/{name}"), exist_ok=True)
        write_file(f"{folder}/{name}", content)


def compile_sources(screening: Screening, ending: Ending, folder: str, job: dict[str, Any]) -> CodeType:
    """Compile and screen every source, and return the entry point's code. Ends the cell on failure."""

    def load(name: str) -> CodeType:
        if name in job["notebooks"]:  # It has been screened, and is compiled a cell at a time.
            return compile("", f"{folder}/{name}", "exec")
        with FileIO(f"{folder}/{name}") as file:
            source = file.readall()
        code = compile(source, f"{folder}/{name}", "exec", dont_inherit=True)
        try:
            screening.add(name, source)
        except (MemoryError, RecursionError):
            ending.leave(1)  # Code that could not be screened must not run.
        return code

    try:
        code = load(job["entry"])
    except SyntaxError as error:
        ending.report(error)
        ending.leave(1)
    except (MemoryError, RecursionError, ValueError):
        ending.leave(1)
    for name in job["sources"]:
        if name != job["entry"]:
            # As in plain Python, a syntax error in another file matters only once it is imported.
            try:
                with warnings.catch_warnings(action="ignore"):
                    load(name)
            except (SyntaxError, MemoryError, RecursionError, ValueError):
                continue
    try:
        screening.finish()
    except (MemoryError, RecursionError):
        ending.leave(1)
    return code


def own_modules(sources: list[str]) -> list[str]:
    """List the learner's modules, and unload any preloaded module that one of them should hide.

    In plain Python a learner's `random.py` wins over the standard one, so it must win here too.
    """
    own = []
    for source in sources:
        module = module_name(source)
        if module in sys.modules:
            if "." in module or not is_hidden_by_a_file(module):
                continue
            for name in [name for name in sys.modules if name.partition(".")[0] == module]:
                del sys.modules[name]
        own.append(module)
    return own
