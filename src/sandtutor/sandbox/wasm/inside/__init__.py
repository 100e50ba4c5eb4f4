"""Runs inside the WebAssembly guest, as a top-level package, and makes its Python behave as the host's.

It is not a security boundary. `prepare` runs once, during the build, and each cell starts from the snapshot
that is taken after it.
"""

import functools
import gc
import os
import random
import sys
from collections.abc import Callable

from . import cpython_parity, missing, polyfills
from .host_python import behaviour, names, syntax
from .requests import WORK_FOLDER, InsideJob

_COMMANDS, _REPORTS, _STOP_SIGNAL = 3, 4, 24
_kept: list[object] = []


def compile_ipython() -> None:
    """Compile the modules that a notebook imports.

    The bytecode is unchecked, as a build keeps no file times.
    """
    import py_compile

    polyfills.install()
    before = {*sys.modules}
    __import__("guest.notebook.shell").notebook.shell.shell()
    __import__("IPython.core.magics.osm")
    for name in sys.modules.keys() - before:
        if "/packages/" in (file := getattr(sys.modules[name], "__file__", None) or ""):
            py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)


def prepare(version: tuple[int, int, int], host_names: dict[str, list[str]]) -> None:
    """Patch this Python, load the guest, and print the address of the function that serves a job.

    `version` and `host_names` describe the host's Python.
    """
    cpython_parity.adopt(version)
    polyfills.install()
    syntax.adopt(version[:2])
    behaviour.adopt(version[:2])
    for name in ("judge.learner", "repair.serving", "notebook.running", "judge.tester"):
        __import__(f"guest.{name}")
    from .raised import ExceptionMonitor  # It imports from the guest, which must find the built-ins replaced.

    ExceptionMonitor(version[:2], names.adopt(version[:2], host_names)).start()
    readable = sys.path[:-1]
    program = sys.modules["guest.program"]
    guest = program.GuestProgram(_COMMANDS, _REPORTS, readable, _STOP_SIGNAL)
    missing.install()

    def as_check(role: Callable[..., None], *args: object) -> None:
        InsideJob.is_check = True
        role(*args)

    for name in program.ROLES.keys() - {"program"}:
        program.ROLES[name] = functools.partial(as_check, program.ROLES[name])

    def serve() -> None:
        random.seed()
        cpython_parity.learn_time_zone()
        guest.serve(WORK_FOLDER)

    _kept.append(serve)
    for name in [name for name in sys.modules if name.partition(".")[0] in ("guest", __name__)]:
        _kept.append(sys.modules.pop(name))
    sys.path[:] = readable
    sys.dont_write_bytecode = True
    os.environ.clear()
    gc.collect()
    gc.freeze()  # The collector would otherwise touch, and so copy, every page in every cell.
    print(id(serve), flush=True)
