"""The entry point of a cell: receives a job, loads and screens its source, and runs it if the host agrees."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import builtins
import faulthandler
import os
import sys
from _collections_abc import Callable, Sequence
from types import CodeType, ModuleType

from . import advice, console, denials, loading, plots, rename_fallback, stdlib_patches
from .channel import Channel, to_json
from .determinism import seed_random
from .ending import Ending
from .pauses import announce_sleeps
from .places import Places
from .screening import Screening
from .sleeps import skip_all_waits
from .stuck.watcher import LoopWatcher
from .tracing.recorder import ObjectRecorder
from .tracing.tracer import Tracer
from .turtles.recorder import Recorder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from .notebook.running import Notebooks


class GuestProgram:
    """Serves one job in a cell, and holds the state that the job's role needs.

    It is created once, before any fork, so that this set-up costs a cell no time and no copied memory page.
    """

    def __init__(self, commands: int, reports: int, readable: Sequence[str], stop_signal: int) -> None:
        self.channel = Channel(commands, reports)
        self.places = Places()
        self.ending = Ending(self.channel, self.places)
        self.drawing = Recorder(self.channel)
        self.notebooks: Notebooks | None = None
        self._loop_watcher = LoopWatcher(self.channel, self.places)
        self._tracer: Tracer | ObjectRecorder | None = None
        self._traced = ""
        self._audit_hook = denials.hook(self.channel, self.places, readable)
        console.open_streams()
        console.end_retry_loops(self.ending.give_up)
        stdlib_patches.adapt(self.places, self.drawing)
        rename_fallback.allow_between_folders(self.places)
        _report_last_position(self.channel, stop_signal)
        for _ in range(10):
            self.warm_up()

    def warm_up(self) -> None:
        """Load a small program of our own, and run none of it, so that loading the learner's is faster.

        Before the fork, this has Python build its caches. After it, it copies the pages that loading writes.
        """
        source = b"import os\nfor n in (x := a.b): print(n * 2)"
        compile(source, "main.py", "exec")
        screening = Screening(["main.py"], {"checks": "standard", "allow_imports": (), "deny_imports": ()})
        screening.add("main.py", source)
        screening.finish()
        to_json(screening.report)

    def serve(self, folder: str) -> NoReturn:
        """Receive a job, write its files to `folder`, run its role, and end the cell."""
        self.places.folder = folder
        stdlib_patches.start_afresh(folder)
        try:
            job = self.channel.receive()
            loading.write_files(folder, job["files"], job.get("empty_folders", ()))
        except (MemoryError, OSError):
            self.channel.send("Loading", fits=False)
            self.ending.leave(1)
        self.drawing.is_live = job["role"] in ("program", "cases") and not job.get("trace")
        if job.get("notebooks"):
            try:
                self.notebooks = EXTENSIONS["notebooks"](self, job)
            except Exception as error:
                self.channel.send("Loading", fits=True, ipython_error=type(error).__name__)
                self.ending.leave(1)
        self.channel.send("Loading", fits=True)
        try:
            ROLES[job["role"]](self, job)
        finally:
            self.ending.leave(1)

    def load(self, job: dict[str, Any]) -> CodeType:
        """Compile and screen the sources, and send the findings. Returns the entry point's code.

        If the entry point is not valid Python, this ends the cell.
        """
        screening = Screening(job["sources"], job["rules"])
        self.ending.takes_snapshots = job["takes_snapshot"]
        if self.notebooks:
            self.notebooks.screen(screening)
        code = loading.compile_sources(screening, self.ending, self.places.folder, job)
        self.channel.send("Loaded", **screening.report)
        if any(kind != "for" for *_, kind in screening.report["loops"]):
            self._loop_watcher.watch(screening.trees, expects_stuck=job["expects_stuck"])
        self.ending.own_modules = loading.own_modules([name for name in job["files"] if name.endswith(".py")])
        sys.path.insert(0, self.places.folder)
        # Any audit hook makes `id`, and so `deepcopy`, nearly three times slower. Reports of denials are not
        # worth that in a program that the static checks found nothing in. In experiments, nobody reads them.
        if job["role"] != "repair" and (screening.report["warnings"] or not screening.relies_on_id):
            sys.addaudithook(self._audit_hook)
        if job["trace"] in ("all", "calls"):
            self._traced = job["trace"]
            kind: type[Tracer | ObjectRecorder] = ObjectRecorder if job["records_objects"] else Tracer
            self._tracer = kind(self.channel, self.places, job, self.ending.leave)
        return code

    def start_tracing(self, what: str) -> None:
        """Start the tracer if the host asked to trace `what`: "all", or a test's "calls"."""
        if self._tracer and what == self._traced:
            self._tracer.start()

    def finish_tracing(self) -> None:
        if self._tracer:
            self._tracer.finish()

    def stop_tracing(self) -> NoReturn:
        """End the trace and the program here."""
        if self._tracer:
            self._tracer.finish(ended=False)
        self.ending.leave(0)


def _run_once(guest: GuestProgram, job: dict[str, Any]) -> None:
    """The role that runs a program as `python main.py` would."""
    if job["merge_output"]:
        os.dup2(1, 2)
    code = guest.load(job)
    if job["live"]:
        console.announce_waits(guest.channel)
    sys.argv = [job["entry"], *job["args"]]
    job.pop("files")
    if job["seed"] is not None:
        seed_random(job["seed"])
    if job["trace"]:
        skip_all_waits(job["stopped_after"], guest.stop_tracing)
    elif job["is_watched"]:
        announce_sleeps(guest.channel)

    if not job["trace"]:
        plots.show_forgotten_figures()

    guest.channel.receive()  # The host sends this only if the static checks let the program run.
    status = 1
    try:
        guest.start_tracing("all")
        status = _run_as_main(code, guest, job)
        guest.finish_tracing()
        guest.ending.wind_down()
    finally:
        guest.ending.leave(status)


# The function that serves each role of a job. The judge's and repair's modules add theirs when imported.
ROLES: dict[str, Callable[[GuestProgram, dict[str, Any]], None]] = {
    "program": _run_once,
    "advice": advice.serve,
}
# `notebook.running` adds itself here when imported, so that only a sandbox for notebooks loads IPython.
EXTENSIONS: dict[str, Callable[[GuestProgram, dict[str, Any]], Notebooks]] = {}


def _report_last_position(channel: Channel, stop_signal: int) -> None:
    """Make a crash or the stop signal send the stack to the host, even from inside a built-in."""

    def stop(_number: int, _frame: object) -> None:
        console.flush()
        if channel.send_first:
            channel.send_first()
        os.kill(os.getpid(), _signal.SIGKILL)

    _signal.signal(stop_signal, stop)
    faulthandler.enable(channel.reports, all_threads=False)
    if sys.platform != "win32":  # No cell runs there, but its hosts import this module.
        faulthandler.register(stop_signal, channel.reports, all_threads=True, chain=True)


def new_module(name: str, file: str) -> ModuleType:
    """Create and register an empty module in which a learner's file can run."""
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(__file__=file, __builtins__=builtins, __annotations__={}, __cached__=None)
    return module


def _run_as_main(code: CodeType, guest: GuestProgram, job: dict[str, Any]) -> int:
    """Run the prelude and the program as `__main__`, and return the exit code."""
    main = new_module("__main__", code.co_filename)
    stdlib_patches.bound_recursion(job["max_depth"])
    try:
        if job["prelude"]:
            exec(compile(job["prelude"], "<prelude>", "exec", 0, True), vars(main))
        if guest.notebooks and job["entry"] in job["notebooks"]:
            return min(guest.notebooks.run(vars(main)), 1)
        exec(code, vars(main))
    except BaseException as error:
        escaped = [error]
    else:
        return 0
    return guest.ending.exit_code(escaped.pop())
