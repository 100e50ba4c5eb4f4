"""Runs one program: load it, wait for the host's verdict on its source, start it, end it."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import builtins
import faulthandler
import os
import sys
import warnings
from _collections_abc import Sequence
from io import FileIO
from types import CodeType, ModuleType

from . import console, denials, habits
from .channel import Channel
from .ending import Ending
from .places import Places
from .screening import Screening, is_hidden_by_a_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


class Guest:
    """Made once, before any fork: what a cell need not do for itself costs it no time and no copied page."""

    def __init__(self, orders: int, reports: int, readable: Sequence[str], stop_signal: int) -> None:
        self._channel = Channel(orders, reports)
        self._places = Places()
        self._ending = Ending(self._channel, self._places)
        self._watch = denials.hook(self._channel, self._places, readable)
        console.open_streams()
        console.end_retry_loops(self._ending.give_up)
        habits.adapt(self._places)
        _report_last_position(self._channel, stop_signal)
        for _ in range(10):  # Python builds caches and rewrites bytecode as code first runs.
            rules = {"checks": "standard", "allow_imports": (), "deny_imports": ()}
            Screening(["main.py"], rules).add("main.py", b"import os\nfor n in (x := a.b): print(n * 2)")

    def serve(self, folder: str) -> NoReturn:
        channel, ending = self._channel, self._ending
        self._places.folder = folder
        habits.start_afresh(folder)

        try:
            job = channel.receive()
            _write_files(folder, job.pop("files"))
        except (MemoryError, OSError):
            channel.send("Loading", fits=False)
            ending.leave(1)
        channel.send("Loading", fits=True)
        if job["merge_output"]:
            os.dup2(1, 2)
        screening = Screening(job["sources"], job["rules"])
        code = _compile(screening, ending, folder, job)
        channel.send("Loaded", **screening.report)
        ending.own_modules = _own_modules(job["sources"])
        if job["live"]:
            console.announce_waits(channel)
        sys.argv = [job["entry"], *job["args"]]
        sys.path.insert(0, folder)
        # Any audit hook makes `id`, and so `deepcopy`, nearly three times slower. Mere notes are not worth
        # that in a program that shows no sign of needing them.
        if screening.report["warnings"] or not screening.leans_on_id:
            sys.addaudithook(self._watch)

        channel.receive()  # The static checks let it through.
        status = 1
        try:
            status = _run_as_main(code, ending, job["max_depth"])
            ending.wind_down()
        finally:
            ending.leave(status)


def _report_last_position(channel: Channel, stop_signal: int) -> None:
    """faulthandler writes the stack even from a crash, or from deep inside a built-in."""

    def stop(_number: int, _frame: object) -> None:
        console.flush()
        os.kill(os.getpid(), _signal.SIGKILL)

    _signal.signal(stop_signal, stop)
    faulthandler.enable(channel.reports, all_threads=False)
    faulthandler.register(stop_signal, channel.reports, all_threads=True, chain=True)


def _write_files(folder: str, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        path = f"{folder}/{name}"
        if "/" in name:
            os.makedirs(os.path.dirname(path), exist_ok=True)
        with FileIO(path, "w") as file:
            rest = memoryview(content)
            while rest:
                rest = rest[file.write(rest) :]


def _compile(screening: Screening, ending: Ending, folder: str, job: dict[str, Any]) -> CodeType:
    def load(name: str) -> CodeType:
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
    return code


def _own_modules(sources: list[str]) -> list[str]:
    """A learner's `random.py` wins in plain Python, so it must win over a module that we loaded ahead."""
    own = []
    for source in sources:
        module = source.removesuffix("/__init__.py").removesuffix(".py").replace("/", ".")
        if module in sys.modules:
            if "." in module or not is_hidden_by_a_file(module):
                continue
            for name in [name for name in sys.modules if name.partition(".")[0] == module]:
                del sys.modules[name]
        own.append(module)
    return own


def _run_as_main(code: CodeType, ending: Ending, max_depth: int) -> int:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=code.co_filename, __builtins__=builtins, __annotations__={}, __cached__=None)
    habits.bound_recursion(_depth(), max_depth)
    try:
        exec(code, vars(main))
    except BaseException as error:
        escaped = [error]
    else:
        return 0
    return ending.exit_code(escaped.pop())


def _depth() -> int:
    """How much of the recursion limit is in use where the caller calls `exec`."""
    depth, frame = 2 if sys.version_info < (3, 12) else 1, sys._getframe(1)
    while frame.f_back:
        depth, frame = depth + 1, frame.f_back
    return depth
