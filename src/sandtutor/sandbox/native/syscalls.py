"""Every system call that a cell may make, and why. Any other fails with EPERM.

So a cell cannot start or replace a process, open a socket, trace or signal another process, make links or
devices, mount, change its limits or user, or reach io_uring, keyrings, BPF, memfd or SysV objects.
"""

import errno
from typing import NamedTuple

from sandtutor.sandbox.native.forkserver import wire

ALLOW = 0x7FFF0000
_INT = 0xFFFFFFFF  # The kernel ignores the upper half of an `int`, so the filter must too.


def fail(number: int) -> int:
    return 0x00050000 | number


PRETEND = fail(0)


class ArgumentTest(NamedTuple):
    """Holds when `argument & mask == value`."""

    argument: int
    value: int
    mask: int = _INT


class Rule(NamedTuple):
    call: str
    action: int
    tests: tuple[ArgumentTest, ...]


def _rules(calls: str, *tests: ArgumentTest, action: int = ALLOW) -> list[Rule]:
    return [Rule(call, action, tests) for call in calls.split()]


def _one_of(call: str, argument: int, *values: int, action: int = ALLOW) -> list[Rule]:
    return [Rule(call, action, (ArgumentTest(argument, value),)) for value in values]


def _opening(call: str, flags: int) -> list[Rule]:
    # Landlock before ABI 3 lets O_TRUNC empty a file that is opened for reading only.
    # It also asks for no right at all on access mode 3, which opens for neither reading nor writing.
    truncate, access = 0o1000, 3
    tests = (
        ArgumentTest(flags, 0, truncate | access),
        ArgumentTest(flags, 1, access),
        ArgumentTest(flags, 2, access),
    )
    return [Rule(call, ALLOW, (test,)) for test in tests]


_CLONE_FILE = 0x40049409  # FICLONE
_MAP_SHARED, _MAP_ANONYMOUS = 0x1, 0x20
_THREAD = 0x100 | 0x400 | 0x800 | 0x10000  # Shares memory, open files, signal handlers and process id.
_THREAD_OPTIONS = 0x200 | 0x40000 | 0x80000 | 0x100000 | 0x200000 | 0x400000 | 0x1000000

ALWAYS = [
    # Files that are open already.
    *_rules("read readv pread64 preadv write writev pwrite64 pwritev lseek close"),
    *_rules("dup dup2 dup3 pipe pipe2 fstat fstatfs getdents getdents64 ftruncate"),
    # Paths. Landlock and the mount namespace decide which.
    *_opening("open", 1),
    *_opening("openat", 2),
    *_rules("stat statfs lstat newfstatat statx access faccessat faccessat2 readlink readlinkat"),
    *_rules("mkdir mkdirat rmdir unlink unlinkat rename renameat getcwd chdir fchdir umask"),
    *_one_of("renameat2", 4, 0, 1, 2),
    # The work folder does not outlive the run, so there is nothing to wait for.
    *_rules("fsync fdatasync", action=PRETEND),
    # Evicting a shared file's pages, and asking whether they are cached, would carry data between runs.
    *_rules("fadvise64", action=PRETEND),
    *_rules("preadv2 pwritev2", action=fail(errno.ENOSYS)),
    # Duplicating, flags, and asking about locks. Not: signal owners, leases, or larger pipes.
    *_one_of("fcntl", 1, 0, 1, 2, 3, 4, 5, 1030),
    # sqlite3 insists on a lock. A real one on a shared file could stall the host, or signal to another cell.
    *_one_of("fcntl", 1, 6, 7, action=PRETEND),
    # "Is this a terminal, and how wide?", bytes waiting, non-blocking, and close-on-exec.
    *_one_of("ioctl", 1, 0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451),
    # `shutil` copies extended attributes, and accepts this answer.
    *_rules("listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr", action=fail(errno.ENOTSUP)),
    # `Path.copy` tries three short cuts, and goes on to reading and writing only after these answers.
    *_one_of("ioctl", 1, _CLONE_FILE, action=fail(errno.ENOTSUP)),
    *_rules("copy_file_range", action=fail(errno.EXDEV)),
    *_rules("sendfile", action=fail(errno.ENOTSOCK)),
    # Memory. Shared anonymous pages stay allocated when partly unmapped, out of RLIMIT_AS's sight.
    *_rules("mmap", ArgumentTest(3, 0, _MAP_SHARED)),
    *_rules("mmap", ArgumentTest(3, 0, _MAP_ANONYMOUS)),
    *_rules("brk munmap mremap mprotect msync"),
    *_one_of("madvise", 2, 0, 1, 2, 3, 4, 8, 14, 15, 16),
    # Threads, and no other kind of child.
    *_rules("clone", ArgumentTest(0, _THREAD, _INT & ~_THREAD_OPTIONS), action=wire.NEW_THREAD),
    *_rules("futex set_robust_list set_tid_address rseq sched_yield exit exit_group wait4"),
    *_one_of("prctl", 0, 15, 16),  # A thread's name.
    # These pass their flags in memory, where seccomp cannot see them. On ENOSYS libc falls back.
    *_rules("clone3 openat2 close_range", action=fail(errno.ENOSYS)),
    # Signals, to itself alone.
    *_rules("rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait"),
    *_rules("sigaltstack restart_syscall pause alarm getitimer setitimer"),
    *_rules("kill tgkill", ArgumentTest(0, wire.OWN_PID)),
    # Time and waiting.
    *_rules("clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage"),
    *_rules("poll ppoll select pselect6 eventfd2 epoll_create1 epoll_ctl epoll_wait epoll_pwait"),
    # asyncio wakes itself through a connected pair of Unix streams, which can reach nothing else.
    *_rules("socketpair", ArgumentTest(0, 1), ArgumentTest(1, 1, 0xF)),
    *_rules("sendto recvfrom shutdown getsockname getpeername getsockopt"),
    # The report of the lockdown. That socket is closed, for good, before the job is read.
    *_rules("sendmsg", ArgumentTest(0, wire.STATUS)),
    # Facts about itself and the machine.
    *_rules("getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups"),
    *_rules("getrandom uname sysinfo getcpu getrlimit capget"),
    *_rules("sched_getaffinity", ArgumentTest(0, 0)),
    *_rules("prlimit64", ArgumentTest(0, 0), ArgumentTest(2, 0, (1 << 64) - 1)),
    # The lockdown sets RLIMIT_NOFILE last of all. With no capabilities, a cell can only lower it further.
    *_rules("prlimit64", ArgumentTest(0, 0), ArgumentTest(1, 7)),
]

# Landlock does not cover these. They are safe only where every other mount is read-only.
WITH_NAMESPACES = _rules("chmod fchmod fchmodat utimensat truncate")
