"""Puts a job's files in place, and compiles and screens its sources. None of them runs here."""

from __future__ import annotations

import os
import sys
import warnings
from io import FileIO
from types import CodeType

from .ending import Ending
from .screening import Screening, is_hidden_by_a_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def write_file(path: str, content: bytes) -> None:
    with FileIO(path, "w") as file:
        rest = memoryview(content)
        while rest:
            rest = rest[file.write(rest) :]


def write_files(folder: str, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        if "/" in name:
            os.makedirs(os.path.dirname(f"{folder}/{name}"), exist_ok=True)
        write_file(f"{folder}/{name}", content)


def module_name(source: str) -> str:
    return source.removesuffix("/__init__.py").removesuffix(".py").replace("/", ".")


def compile_sources(screening: Screening, ending: Ending, folder: str, job: dict[str, Any]) -> CodeType:
    def load(name: str) -> CodeType:
        if name in job["notebooks"]:  # It has been screened, and is compiled a cell at a time.
            return compile("", f"{folder}/{name}", "exec")
        with FileIO(f"{folder}/{name}") as file:
            source = file.readall()
        code = compile(source, f"{folder}/{name}", "exec", dont_inherit=True)
        try:
            screening.add(name, source)
        except (MemoryError, RecursionError):
            ending.leave(1)  # What could run and was not screened must not run.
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
            # As in plain Python, a broken neighbour matters only once it is imported.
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
    """A learner's `random.py` wins in plain Python, so it must win over a module that we loaded ahead."""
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
