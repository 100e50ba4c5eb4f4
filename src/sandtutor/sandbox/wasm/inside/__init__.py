"""Runs in the WebAssembly guest, as a top-level package. Like the guest, it is no guard.

`prepare` runs once, in the build, and each cell starts from the snapshot that is taken after it.
"""

import gc
import os
import random
import sys

from . import gaps, likeness, missing
from .requests import WORK_FOLDER

_ORDERS, _REPORTS, _STOP_SIGNAL = 3, 4, 24
_kept: list[object] = []


def compile_ipython() -> None:
    """Leave the bytecode of what a notebook imports in the build, where files keep no time to check it by."""
    import py_compile

    gaps.fill()
    before = {*sys.modules}
    __import__("guest.notebook.shell").notebook.shell.shell()
    __import__("IPython.core.magics.osm")
    for name in sys.modules.keys() - before:
        if "/packages/" in (file := getattr(sys.modules[name], "__file__", None) or ""):
            py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)


def prepare() -> None:
    """Prints the address of the function that serves a job."""
    likeness.adopt()
    gaps.fill()
    for name in ("judge.learner", "lab.serving", "notebook.running", "judge.tester"):
        __import__(f"guest.{name}")
    readable = sys.path[:-1]
    guest = sys.modules["guest.program"].Guest(_ORDERS, _REPORTS, readable, _STOP_SIGNAL)
    missing.watch(guest.ending)

    def serve() -> None:
        random.seed()
        likeness.learn_time_zone()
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
