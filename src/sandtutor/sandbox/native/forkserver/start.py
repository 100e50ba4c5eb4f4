"""From a bare interpreter to a serving fork server."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import gc
import os
import resource
import sys
from _collections_abc import Callable

from . import aliases, folders, namespaces, preload, wire
from .landlock import Landlock
from .lockdown import Plan
from .server import Server
from .view import View

if sys.platform != "linux":
    raise ImportError("Linux only")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def main(guest_type: Callable[..., Any]) -> None:
    """Standard input is the socket to the host, which first sends the settings and its own pidfd."""
    # Nothing of the server's may lie where a cell's streams and status socket will go. A pipe holds those
    # places, because the guest opens its streams here and they remember whether they can seek.
    for number in (wire.ORDERS, wire.REPORTS, wire.STATUS):
        os.dup2(2, number)
    requests = _socket.socket(fileno=os.dup(0))
    for number in (0, 1):
        os.dup2(2, number)
    try:
        reset_inherited_state()
        preload.prepare_interpreter()
        data, (host,), _ = wire.receive(requests)
        _serve(requests, host, wire.decode(data), guest_type)
    except (OSError, wire.SetupError) as error:
        wire.send(requests, {"failed": wire.explain(error)})
    os._exit(0)


def reset_inherited_state() -> None:
    os.umask(0o022)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, [])
    for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP, _signal.SIGCHLD, _signal.SIGALRM):
        _signal.signal(number, _signal.SIG_DFL)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))


def _serve(
    requests: _socket.socket, host: int, settings: dict[str, Any], guest_type: Callable[..., Any]
) -> None:
    in_namespaces, as_root = settings["namespaces"], os.geteuid() == 0
    if in_namespaces:
        namespaces.leave_host(requests.fileno())
    view = View(settings["sites"], settings["own_package"])
    sys.path += view.sites
    renamed = aliases.install(view) if as_root and not in_namespaces else {}
    preload.load_packages(settings["packages"], settings["cache"])
    sys.dont_write_bytecode = True

    memory_file = os.open("/proc/self/statm", os.O_RDONLY)
    with open("/proc/loadavg") as load:
        tasks = int(load.read().split()[3].partition("/")[2])
    tables = namespaces.ProcessTables() if in_namespaces else None
    if in_namespaces:
        namespaces.enter_view(view)
        work_parent = namespaces.WORK_PARENT
    else:
        work_parent = folders.make_parent(settings["temporary"], for_another_user=as_root)

    try:
        landlock, no_landlock = None, ""
        try:
            landlock = Landlock(view, work_parent)
        except OSError as error:
            no_landlock = wire.explain(error)
            if not in_namespaces:
                raise wire.SetupError(f"{wire.NO_LANDLOCK} ({no_landlock})") from None
        plan = Plan(
            in_namespaces=in_namespaces,
            landlock=landlock,
            program=settings["filter"],
            aliases=len(renamed),
            tasks=tasks,
        )
        readable = [*view.roots, *view.links, *renamed.values()]
        guest = guest_type(wire.ORDERS, wire.REPORTS, readable, wire.STOP_SIGNAL)
        forget_our_modules()
        shown = dict.fromkeys((*view.standard, *view.imports, *sys.path), "<python>")
        wire.send(requests, {"paths": shown, "work_parent": work_parent, "no_landlock": no_landlock})
        gc.freeze()  # The collector would otherwise touch, and so copy, every page in every cell.
        gc.enable()
        Server(plan, tables, work_parent, memory_file, lambda folder: run_guest(guest, folder)).serve(
            requests, host
        )
    finally:
        if not in_namespaces:
            folders.remove(work_parent)


def run_guest(guest: Any, folder: str) -> None:
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    os.putenv("TMPDIR", folder)
    guest.serve(folder)


def forget_our_modules() -> None:
    """A learner may call a file `guest.py`. Our functions keep their modules' names alive."""
    for name in [
        name for name in sys.modules if name.partition(".")[0] in ("guest", "forkserver", "sandtutor")
    ]:
        del sys.modules[name]
    for folder in filter(os.path.isdir, sys.path):
        # Each cell would otherwise list these folders again for its first import.
        finder = sys.path_importer_cache.setdefault(folder, sys.path_hooks[-1](folder))
        if finder:
            finder.find_spec("_")
