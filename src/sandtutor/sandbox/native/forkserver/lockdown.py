"""The lockdown: how a newly forked process turns itself into a cell, before it reads its job.

`lock_down_and_run` is the whole sequence, and the only way to a learner's code on Linux. The fork server
(server.py) calls it for the native back end, and the agent (../agent.py) inside a container or a VM.

Who trusts whom:

    host      Trusted. Holds the jobs, watches each cell from outside, and decides every Result.
      |
    parent    Fork server: trusted. It never sees a job, any output, or the host's environment.
      |       Agent: trusted by the host until the cell has its job. Then all it says is checked.
      | fork
    cell      Trusted from the fork to the end of the lockdown, because it has read no job.
              Hostile from `run_guest` on: a program can rewrite all of our code in its process.

It fails closed. If any step raises, the process reports why and exits without reading a job.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import resource
import select
import sys
from _struct import pack

from . import canary, libc, namespaces, wire
from .filter import SeccompFilter
from .landlock import Landlock
from .view import FileView

if sys.platform != "linux":
    raise ImportError("Linux only")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_LINUX_CAPABILITY_VERSION_3 = 0x20080522
_THIS_PROCESS, _NO_CAPABILITIES = pack("Ii", _LINUX_CAPABILITY_VERSION_3, 0), bytes(24)
_MAX_PENDING_SIGNALS, _MAX_EXTRA_TASKS = 1024, 4096
_IDLE_SECONDS = 0.015  # A cell that has had no job for so long has time to warm up.


class LockdownPlan:
    """What the parent prepares once, before it forks: the Landlock rules, the filters and the user.

    `work_parent` is the folder that holds the work folders, and `program` the compiled seccomp filter.
    `aliases` is the number of descriptors that aliases.py keeps open, and `tasks` the number of threads
    already on the machine. If Landlock is missing, `no_landlock` says why, and the caller decides whether
    the other layers are enough.
    """

    def __init__(
        self,
        view: FileView,
        work_parent: str,
        program: bytes,
        *,
        in_namespaces: bool = False,
        sends_handles: bool = False,
        aliases: int = 0,
        tasks: int = 0,
    ) -> None:
        self.in_namespaces, self.sends_handles = in_namespaces, sends_handles
        self.aliases, self.tasks = aliases, tasks
        self.landlock, self.no_landlock = None, ""
        try:
            self.landlock = Landlock(view, work_parent)
        except OSError as error:
            self.no_landlock = wire.explain(error)
        self.as_root = os.geteuid() == 0
        self.user, self.group = (wire.NOBODY, wire.NOBODY) if self.as_root else (os.geteuid(), os.getegid())
        # Before Linux 5.5, a listener cannot let the call that it was asked about go ahead.
        version = tuple(map(int, os.uname().release.replace("-", ".").split(".")[:2]))
        self.notifying_filter = SeccompFilter(program, notifies=True) if version >= (5, 5) else None
        self.plain_filter = SeccompFilter(program, notifies=False)
        self.layers = ["seccomp", "landlock", "limits"] if self.landlock else ["seccomp", "limits"]
        self.layers += ["namespaces"] * in_namespaces + ["restricted_user"] * self.as_root


def lock_down_and_run(
    plan: LockdownPlan, request: dict[str, int], folder: str, streams: list[int], status: int, guest: Any
) -> NoReturn:
    """Lock this process down, report that on the socket `status`, and run the guest in `folder`.

    `request` holds the cell's limits, and says whether to run the canary. The order matters: most steps
    give up a right that an earlier one needed.
    """
    try:
        parent = os.getppid()
        status = attach_streams(streams, status)
        os.setsid()  # A new session has no terminal.
        enter_work_folder(plan, request, folder)
        drop_privileges(plan)
        die_with_parent(parent)
        restrict_files(plan, folder)
        close_inherited_files(plan)
        handles = open_handles_for_host(plan)
        limit_resources(request)
        handles += restrict_system_calls(plan)
        layers = canary.verify(plan.layers, request["address_space"]) if request["canary"] else []
    except Exception as error:
        report(status, wire.failure(error), [])
    else:
        ready = {"folder": folder, "layers": layers, "address_space": request["address_space"]}
        report(status, ready, handles)
        limit_open_files()
        run_guest(guest, folder)
    finally:
        os._exit(1)


def attach_streams(streams: list[int], status: int) -> int:
    """Move the five pipes to descriptors 0 to 4, and the status socket to the number that it returns."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    return os.dup2(status, wire.STATUS)


def enter_work_folder(plan: LockdownPlan, request: dict[str, int], folder: str) -> None:
    """Change to the work folder. With namespaces, first mount a private tmpfs there."""
    if plan.in_namespaces:
        namespaces.enter_cell(request["disk"], request["entries"], plan.user, plan.group)
    os.chdir(folder)


def drop_privileges(plan: LockdownPlan) -> None:
    """Become `nobody` if we are root, and give up every capability for good."""
    if plan.as_root:
        try:
            os.setgroups([])
            os.setresgid(plan.group, plan.group, plan.group)
            os.setresuid(plan.user, plan.user, plan.user)
        except OSError as error:
            raise wire.stuck_as_root(error) from None
    libc.call("capset", _THIS_PROCESS, _NO_CAPABILITIES)
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    libc.prctl(libc.PR_SET_DUMPABLE, 1)  # A change of user hides /proc/PID, from which usage is read.


def die_with_parent(parent: int) -> None:
    """Have the kernel kill us when the parent dies. A change of user clears this, so it comes after."""
    libc.prctl(libc.PR_SET_PDEATHSIG, _signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def restrict_files(plan: LockdownPlan, folder: str) -> None:
    """Apply Landlock, where the kernel has it."""
    if plan.landlock:
        plan.landlock.restrict(folder)


def close_inherited_files(plan: LockdownPlan) -> None:
    """Close all descriptors but the five pipes, the status socket and the aliases."""
    os.closerange(wire.REPORTS + 1, wire.STATUS)
    os.closerange(wire.FIRST_ALIAS + plan.aliases, resource.getrlimit(resource.RLIMIT_NOFILE)[0])


def open_handles_for_host(plan: LockdownPlan) -> list[int]:
    """Open a pidfd and the work folder, by which the native host kills the cell and reads its files.

    An agent needs neither, because it is the cell's parent and sees the same folder. gVisor has no pidfd.
    """
    if not plan.sends_handles:
        return []
    return [libc.pidfd_open(os.getpid()), os.open(".", os.O_RDONLY | os.O_DIRECTORY)]


def limit_resources(request: dict[str, int]) -> None:
    """Set the rlimits, soft and hard alike. The one on open files has to wait for `limit_open_files`."""
    _limit(resource.RLIMIT_AS, request["address_space"])
    _limit(resource.RLIMIT_CPU, request["cpu"])
    _limit(resource.RLIMIT_FSIZE, request["disk"])
    try:  # noqa: SIM105
        _limit(resource.RLIMIT_SIGPENDING, _MAX_PENDING_SIGNALS)
    except ValueError:
        pass  # gVisor has no such limit. Linux never refuses to lower one.
    _limit(resource.RLIMIT_MEMLOCK, 0)
    _limit(resource.RLIMIT_CORE, 1)  # 0 would not stop a crash reporter that core_pattern pipes to; 1 does.


def restrict_system_calls(plan: LockdownPlan) -> list[int]:
    """Load the seccomp filter. Returns its listener, if there is one, on which each new thread is approved.

    RLIMIT_NPROC cannot limit a cell's threads exactly, because it counts all the threads of its user.
    """
    if plan.notifying_filter:
        try:
            return [plan.notifying_filter.load()]
        except OSError:
            pass  # A process can have only one listener, and some container runtimes have taken it.
    # Threads are then counted by polling, and this bounds how many can start between two polls.
    _limit(resource.RLIMIT_NPROC, plan.tasks + _MAX_EXTRA_TASKS)
    plan.plain_filter.load()
    return []


def report(status: int, message: dict[str, Any], handles: list[int]) -> None:
    """Send the outcome of the lockdown with `handles`, and close those and the status socket."""
    socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET, 0, status)
    try:
        wire.send(socket, message, handles)
    finally:
        socket.close()
    for handle in handles:
        os.close(handle)


def limit_open_files() -> None:
    """Limit open files, which also keeps the status socket's number from ever being used again.

    It must follow the report. The kernel counts all of a user's descriptors in flight against this limit,
    and each waiting cell has three, so a few dozen cells would keep any other from reporting.
    """
    _limit(resource.RLIMIT_NOFILE, wire.MAX_OPEN_FILES)


def run_guest(guest: Any, folder: str) -> None:
    """Let the guest (guest/program.py) wait for its job, and run it. Nothing is trusted from here on."""
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    os.putenv("TMPDIR", folder)
    if not select.select([wire.COMMANDS], [], [], _IDLE_SECONDS)[0]:
        guest.warm_up()
    guest.serve(folder)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))
