"""Starts the fork server: reads its settings, enters the namespaces, preloads modules, and serves."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import gc
import os
import resource
import sys
from _collections_abc import Callable

from . import aliases, folders, namespaces, preload, wire
from .lockdown import LockdownPlan
from .server import ForkServer
from .view import FileView

if sys.platform != "linux":
    raise ImportError("Linux only")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OUR_PACKAGES = ("guest", "forkserver", "sandtutor")


def main(guest_type: Callable[..., Any]) -> None:
    """Run the fork server.

    Standard input is a socket, on which the host first sends settings and its pidfd.
    """
    # Reserve the descriptors that a cell's streams and status socket will take. They are filled with a pipe,
    # because the guest opens its streams before the fork, and a stream remembers whether it can seek.
    for number in (wire.COMMANDS, wire.REPORTS, wire.STATUS):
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
        wire.send(requests, wire.failure(error))
    os._exit(0)


def reset_inherited_state() -> None:
    """Undo the umask, the signal settings and any low limit on open files that we were started with."""
    os.umask(0o022)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, [])
    for number in (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP, _signal.SIGCHLD, _signal.SIGALRM):
        _signal.signal(number, _signal.SIG_DFL)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))


def _serve(
    requests: _socket.socket, host: int, settings: dict[str, Any], guest_type: Callable[..., Any]
) -> None:
    """Do all that the cells will share, tell the host that the server is ready, and serve its requests."""
    in_namespaces, as_root = settings["namespaces"], os.geteuid() == 0
    if in_namespaces:
        namespaces.leave_host(requests.fileno())
    view = FileView(settings["sites"], settings["own_package"])
    sys.path += view.sites
    renamed = aliases.install(view) if as_root and not in_namespaces else {}
    preload.load_packages(settings["packages"], settings["cache"])
    sys.dont_write_bytecode = True

    statm = os.open("/proc/self/statm", os.O_RDONLY)
    with open("/proc/loadavg") as load:
        tasks = int(load.read().split()[3].partition("/")[2])
    pids = namespaces.PidNamespaces() if in_namespaces else None
    if in_namespaces:
        namespaces.enter_view(view)
        work_parent = namespaces.WORK_PARENT
    else:
        work_parent = folders.make_parent(settings["temporary"], for_another_user=as_root)

    try:
        plan = LockdownPlan(
            view,
            work_parent,
            settings["filter"],
            in_namespaces=in_namespaces,
            sends_handles=True,
            aliases=len(renamed),
            tasks=tasks,
        )
        if not plan.landlock and not in_namespaces:  # Nothing would keep a cell from the host's files.
            raise wire.SetupError(f"Landlock is missing ({plan.no_landlock})", "landlock")
        readable = [*view.roots, *view.links, *renamed.values()]
        guest = guest_type(wire.COMMANDS, wire.REPORTS, readable, wire.STOP_SIGNAL)
        forget_our_modules()
        shown = dict.fromkeys((*view.standard, *view.imports, *sys.path), "<python>")
        wire.send(requests, {"paths": shown, "work_parent": work_parent, "no_landlock": plan.no_landlock})
        gc.freeze()  # The collector would otherwise touch, and so copy, every page in every cell.
        gc.enable()
        ForkServer(plan, pids, work_parent, statm, guest).serve(requests, host)
    finally:
        if not in_namespaces:
            folders.remove(work_parent)


def forget_our_modules() -> None:
    """Take our packages out of `sys.modules`, because a learner may have a file called `guest.py`.

    Our functions go on working, since they hold their own globals.
    """
    for name in [name for name in sys.modules if name.partition(".")[0] in _OUR_PACKAGES]:
        del sys.modules[name]
    for folder in filter(os.path.isdir, sys.path):
        # Each cell would otherwise list these folders again for its first import.
        finder = sys.path_importer_cache.setdefault(folder, sys.path_hooks[-1](folder))
        if finder:
            finder.find_spec("_")
