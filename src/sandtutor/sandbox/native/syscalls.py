"""Every system call that a cell may make, and why. Any other fails with EPERM.

So a cell cannot start or replace a process, open a socket, trace or signal another process, make links or
devices, mount, change its limits or user, or reach io_uring, keyrings, BPF, memfd or SysV objects.
"""

import errno
import sys
from typing import NamedTuple

from sandtutor.sandbox.native.forkserver import wire
from sandtutor.sandbox.native.forkserver.filter import SECCOMP_RET_ALLOW as ALLOW
from sandtutor.sandbox.native.forkserver.namespaces import CLONE_FILES, CLONE_FS, CLONE_VM

if sys.platform != "linux":
    raise ImportError("Linux only")

# Linux's own names. The values are the same on x86-64 and arm64. Python's modules lack many of them.
SECCOMP_RET_ERRNO = 0x00050000
O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE, O_TRUNC = 0, 1, 2, 3, 0o1000
RENAME_NOREPLACE, RENAME_EXCHANGE = 1, 2
F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC = 0, 1, 2, 3, 4, 1030
F_GETLK, F_SETLK, F_SETLKW = 5, 6, 7
TCGETS, TCGETS2, TIOCGWINSZ, FICLONE = 0x5401, 0x802C542A, 0x5413, 0x40049409
FIONREAD, FIONBIO, FIONCLEX, FIOCLEX = 0x541B, 0x5421, 0x5450, 0x5451
MAP_SHARED, MAP_ANONYMOUS = 0x1, 0x20
MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED = 0, 1, 2, 3, 4
MADV_FREE, MADV_HUGEPAGE, MADV_NOHUGEPAGE, MADV_DONTDUMP = 8, 14, 15, 16
CLONE_SIGHAND, CLONE_THREAD, CLONE_SYSVSEM, CLONE_SETTLS = 0x800, 0x10000, 0x40000, 0x80000
CLONE_PARENT_SETTID, CLONE_CHILD_CLEARTID = 0x100000, 0x200000
CLONE_DETACHED, CLONE_CHILD_SETTID = 0x400000, 0x1000000
PR_SET_NAME, PR_GET_NAME = 15, 16
AF_UNIX, SOCK_STREAM, SOCK_TYPE_MASK = 1, 1, 0xF
RLIMIT_NOFILE = 7

_NO_FLAGS = _NULL = _THIS_PROCESS = 0
_POINTER = (1 << 64) - 1
_INT = 0xFFFFFFFF  # The kernel ignores the upper half of an `int`, so the filter must too.


def fail(number: int) -> int:
    """The action that makes a call fail with this errno."""
    return SECCOMP_RET_ERRNO | number


PRETEND = fail(0)  # The call does nothing, and reports success.


class ArgumentTest(NamedTuple):
    """A condition on a call: its argument number `argument`, counted from 0, `& mask == value`."""

    argument: int
    value: int
    mask: int = _INT


class Rule(NamedTuple):
    """Take `action` on `call` if all `tests` hold. A call with several rules needs only one to match."""

    call: str
    action: int
    tests: tuple[ArgumentTest, ...]


def _rules(calls: str, *tests: ArgumentTest, action: int = ALLOW) -> list[Rule]:
    """One rule for each of the space-separated `calls`."""
    return [Rule(call, action, tests) for call in calls.split()]


def _one_of(call: str, argument: int, *values: int, action: int = ALLOW) -> list[Rule]:
    """Rules that match when argument number `argument` has any of `values`."""
    return [Rule(call, action, (ArgumentTest(argument, value),)) for value in values]


def _opening(call: str, flags: int) -> list[Rule]:
    """Allow a call that opens files, except with two values of its argument `flags` that Landlock misses.

    Before ABI 3, it lets O_TRUNC empty a file that is opened for reading only. And it asks for no right at
    all on access mode 3, which opens a file for neither reading nor writing.
    """
    return [
        *_rules(call, ArgumentTest(flags, O_RDONLY, O_ACCMODE | O_TRUNC)),
        *_rules(call, ArgumentTest(flags, O_WRONLY, O_ACCMODE)),
        *_rules(call, ArgumentTest(flags, O_RDWR, O_ACCMODE)),
    ]


# A `clone` must have all the flags that make a thread, and may have only these options besides.
_THREAD = CLONE_VM | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD
_THREAD_IDS = CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID
_THREAD_OPTIONS = CLONE_FS | CLONE_SYSVSEM | CLONE_SETTLS | CLONE_DETACHED | _THREAD_IDS

ALWAYS = [
    # Files that are open already.
    *_rules("read readv pread64 preadv write writev pwrite64 pwritev lseek close"),
    *_rules("dup dup2 dup3 pipe pipe2 fstat fstatfs getdents getdents64 ftruncate"),
    # Paths. Landlock and the mount namespace decide which.
    *_opening("open", flags=1),
    *_opening("openat", flags=2),
    *_rules("stat statfs lstat newfstatat statx access faccessat faccessat2 readlink readlinkat"),
    *_rules("mkdir mkdirat rmdir unlink unlinkat rename renameat getcwd chdir fchdir umask"),
    *_one_of("renameat2", 4, _NO_FLAGS, RENAME_NOREPLACE, RENAME_EXCHANGE),
    # The work folder does not outlive the run, so there is nothing to wait for.
    *_rules("fsync fdatasync", action=PRETEND),
    # Evicting a shared file's pages, and asking whether they are cached, would carry data between runs.
    *_rules("fadvise64", action=PRETEND),
    *_rules("preadv2 pwritev2", action=fail(errno.ENOSYS)),
    # Duplicating, flags, and asking about locks. Not: signal owners, leases, or larger pipes.
    *_one_of("fcntl", 1, F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_DUPFD_CLOEXEC),
    # sqlite3 insists on a lock. A real one on a shared file could stall the host, or signal to another cell.
    *_one_of("fcntl", 1, F_SETLK, F_SETLKW, action=PRETEND),
    # "Is this a terminal, and how wide?", bytes waiting, non-blocking, and close-on-exec.
    *_one_of("ioctl", 1, TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX),
    # `shutil` copies extended attributes, and accepts this answer.
    *_rules("listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr", action=fail(errno.ENOTSUP)),
    # `Path.copy` tries three short cuts, and goes on to reading and writing only after these answers.
    *_one_of("ioctl", 1, FICLONE, action=fail(errno.ENOTSUP)),
    *_rules("copy_file_range", action=fail(errno.EXDEV)),
    *_rules("sendfile", action=fail(errno.ENOTSOCK)),
    # Memory. A mapping may be shared or anonymous, but not both: such pages stay allocated when they are
    # partly unmapped, and RLIMIT_AS no longer counts them.
    *_rules("mmap", ArgumentTest(3, _NO_FLAGS, MAP_SHARED)),
    *_rules("mmap", ArgumentTest(3, _NO_FLAGS, MAP_ANONYMOUS)),
    *_rules("brk munmap mremap mprotect msync"),
    *_one_of("madvise", 2, MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED),
    *_one_of("madvise", 2, MADV_FREE, MADV_HUGEPAGE, MADV_NOHUGEPAGE, MADV_DONTDUMP),
    # Threads, and no other kind of child.
    *_rules("clone", ArgumentTest(0, _THREAD, _INT & ~_THREAD_OPTIONS), action=wire.NEW_THREAD),
    *_rules("futex set_robust_list set_tid_address rseq sched_yield exit exit_group wait4"),
    *_one_of("prctl", 0, PR_SET_NAME, PR_GET_NAME),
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
    *_rules("socketpair", ArgumentTest(0, AF_UNIX), ArgumentTest(1, SOCK_STREAM, SOCK_TYPE_MASK)),
    *_rules("sendto recvfrom shutdown getsockname getpeername getsockopt"),
    # The report of the lockdown. That socket is closed, for good, before the job is read.
    *_rules("sendmsg", ArgumentTest(0, wire.STATUS)),
    # Facts about itself and the machine.
    *_rules("getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups"),
    *_rules("getrandom uname sysinfo getcpu getrlimit capget"),
    *_rules("sched_getaffinity", ArgumentTest(0, _THIS_PROCESS)),
    *_rules("prlimit64", ArgumentTest(0, _THIS_PROCESS), ArgumentTest(2, _NULL, _POINTER)),  # Reading only.
    # The lockdown sets RLIMIT_NOFILE last of all. With no capabilities, a cell can only lower it further.
    *_rules("prlimit64", ArgumentTest(0, _THIS_PROCESS), ArgumentTest(1, RLIMIT_NOFILE)),
]

# Landlock does not cover these. They are safe only where every other mount is read-only.
WITH_NAMESPACES = _rules("chmod fchmod fchmodat utimensat truncate")
