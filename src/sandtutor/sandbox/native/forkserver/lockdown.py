"""What a newly forked cell does to itself before it reads its job."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import resource
import sys
from _struct import pack

from . import libc, namespaces, wire
from .filter import Filter
from .landlock import Landlock

if sys.platform != "linux":
    raise ImportError("Linux only")

_THIS_PROCESS = pack("Ii", 0x20080522, 0)


class Plan:
    """What all cells of one server have in common."""

    def __init__(
        self, *, in_namespaces: bool, landlock: Landlock | None, program: bytes, aliases: int, tasks: int
    ) -> None:
        self.aliases = aliases
        self.in_namespaces = in_namespaces
        self.landlock = landlock
        self.tasks = tasks
        self.as_root = os.geteuid() == 0
        self.user, self.group = (wire.NOBODY, wire.NOBODY) if self.as_root else (os.geteuid(), os.getegid())
        major, minor = os.uname().release.replace("-", ".").split(".")[:2]
        self.gated_filter = Filter(program, gated=True) if (int(major), int(minor)) >= (5, 5) else None
        self.open_filter = Filter(program, gated=False)


def lock_down(plan: Plan, limits: dict[str, int], folder: str) -> list[int]:
    """Returns what the host needs to hold the cell: its pidfd, its work folder and its thread gate."""
    confine(plan, limits, folder)
    handles = [libc.pidfd_open(os.getpid()), os.open(".", os.O_RDONLY | os.O_DIRECTORY)]
    return handles + seal(plan, limits)


def confine(plan: Plan, limits: dict[str, int], folder: str) -> None:
    """Order matters, here and in `seal`: each step removes a right that the one before it needed."""
    parent = os.getppid()
    os.setsid()
    if plan.in_namespaces:
        namespaces.enter_cell(limits["disk"], limits["entries"], plan.user, plan.group)
    os.chdir(folder)
    drop_privileges(plan)
    die_with(parent)
    restrict_files(plan, folder)
    close_inherited_files(plan)


def seal(plan: Plan, limits: dict[str, int]) -> list[int]:
    limit_resources(limits)
    return restrict_system_calls(plan)


def drop_privileges(plan: Plan) -> None:
    if plan.as_root:
        try:
            os.setgroups([])
            os.setresgid(plan.group, plan.group, plan.group)
            os.setresuid(plan.user, plan.user, plan.user)
        except OSError as error:
            raise wire.SetupError(f"{wire.STUCK_AS_ROOT} ({error.strerror})") from None
    libc.call("capset", _THIS_PROCESS, bytes(24))
    libc.prctl(libc.PR_SET_NO_NEW_PRIVS, 1)
    libc.prctl(libc.PR_SET_DUMPABLE, 1)  # A change of user hides /proc/PID, where the host keeps watch.


def die_with(parent: int) -> None:
    # A change of user clears this setting, so it comes after.
    libc.prctl(libc.PR_SET_PDEATHSIG, _signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


def restrict_files(plan: Plan, folder: str) -> None:
    if plan.landlock:
        plan.landlock.restrict(folder)


def close_inherited_files(plan: Plan) -> None:
    os.closerange(wire.REPORTS + 1, wire.STATUS)
    os.closerange(wire.FIRST_ALIAS + plan.aliases, resource.getrlimit(resource.RLIMIT_NOFILE)[0])


def limit_resources(limits: dict[str, int]) -> None:
    _limit(resource.RLIMIT_AS, limits["address_space"])
    _limit(resource.RLIMIT_CPU, limits["cpu"])
    _limit(resource.RLIMIT_FSIZE, limits["disk"])
    try:  # noqa: SIM105
        _limit(resource.RLIMIT_SIGPENDING, 1024)
    except ValueError:
        pass  # gVisor has no such limit. Linux never refuses to lower one.
    _limit(resource.RLIMIT_MEMLOCK, 0)
    _limit(resource.RLIMIT_CORE, 1)  # 0 would not stop a crash reporter that core_pattern pipes to; 1 does.


def limit_open_files() -> None:
    """The last step, after the report. The kernel counts all of a user's unread handles against this limit.

    Each waiting cell has three, so a few dozen of them would keep any other from sending its own.
    """
    _limit(resource.RLIMIT_NOFILE, wire.MAX_OPEN_FILES)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def restrict_system_calls(plan: Plan) -> list[int]:
    """RLIMIT_NPROC counts all of a user's threads, so each new one waits at a gate for the host's word."""
    if plan.gated_filter:
        try:
            return [plan.gated_filter.load()]
        except OSError:
            pass  # A process can have one gate only, and some container runtimes use it.
    # The host then counts threads as it polls, and this bounds how far they can get meanwhile.
    _limit(resource.RLIMIT_NPROC, plan.tasks + 4096)
    plan.open_filter.load()
    return []
