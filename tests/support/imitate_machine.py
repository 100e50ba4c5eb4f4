"""Runs a command as if on a more restricted Linux machine. The restrictions are real, not mocks.

usage: imitate_machine.py TRAIT[,TRAIT...] COMMAND...

The traits are user, no-namespaces, no-mounts, no-landlock, no-moves, no-setuid, no-notifier and no-seccomp.
Any other word, such as root or as-is, changes nothing.
"""

import ctypes
import errno
import os
import stat
import sys
from pathlib import Path

USER = 43210
O_PATH = 0o10000000  # Some builds of Python do not name it.
libc = ctypes.CDLL(None, use_errno=True) if sys.platform == "linux" else None


def check(result):
    """Raise OSError if a C call failed."""
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def refuse_system_calls(calls, error_number):
    """Load a seccomp filter under which these calls, given by name or number, fail with this error."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
    for call in calls:
        which = call if isinstance(call, int) else seccomp.seccomp_syscall_resolve_name(call.encode())
        assert seccomp.seccomp_rule_add(context, 0x50000 | error_number, which, 0) == 0
    assert seccomp.seccomp_load(context) == 0


def occupy_seccomp_notifier():
    """Take the one seccomp notifier that a process can have, as WSL and LXD do. The command inherits it."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    seccomp.seccomp_api_get()
    context = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
    assert (
        seccomp.seccomp_rule_add(context, 0x7FC00000, seccomp.seccomp_syscall_resolve_name(b"acct"), 0) == 0
    )
    assert seccomp.seccomp_load(context) == 0
    os.set_inheritable(seccomp.seccomp_notify_fd(context), True)


def refuse_moves_between_folders():
    """Imitate Landlock's first version, with a ruleset that does not name the right to move files."""
    making_block_devices = ctypes.c_uint64(1 << 11)
    check(ruleset := libc.syscall(444, ctypes.byref(making_block_devices), ctypes.c_size_t(8), 0))
    check(libc.prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    check(libc.syscall(446, ruleset, 0))


def expose_to_other_users(folders):
    """Let any user reach these folders, even under a closed parent such as /root.

    In a new mount namespace, each closed parent is covered by an empty folder that holds only them.
    """
    closed = {
        parent for folder in folders for parent in folder.parents if not parent.stat().st_mode & stat.S_IXOTH
    }
    if not closed:
        return
    check(libc.unshare(0x20000))
    check(libc.mount(None, b"/", None, ctypes.c_ulong(0x44000), None))
    handles = {folder: os.open(folder, O_PATH) for folder in sorted(folders)}
    for parent in sorted(closed, reverse=True):
        check(libc.mount(b"tmpfs", bytes(parent), b"tmpfs", ctypes.c_ulong(0), b"mode=755"))
    for folder, handle in handles.items():
        if not folder.exists():
            folder.mkdir(parents=True)
            check(libc.mount(b"/proc/self/fd/%d" % handle, bytes(folder), None, ctypes.c_ulong(0x5000), None))


def become_user():
    """Switch from root to an ordinary user who can still read Python and this project."""
    expose_to_other_users(
        {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, Path(__file__).parents[2])}
    )
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)


def drop_capabilities(*numbers):
    for number in numbers:
        check(libc.prctl(24, ctypes.c_ulong(number), 0, 0, 0))


def main(traits, *command):
    traits = traits.split(",")
    if "user" in traits and os.geteuid() == 0:
        become_user()
    if "no-namespaces" in traits:
        if os.geteuid() == 0:
            drop_capabilities(2, 19, 21)  # As in Docker: no DAC_READ_SEARCH, SYS_PTRACE or SYS_ADMIN.
        refuse_system_calls(["unshare", "setns", "mount"], errno.EPERM)
    if "no-mounts" in traits:  # As on Ubuntu 24.04: a user namespace can be made, and is of no use.
        refuse_system_calls(["mount"], errno.EACCES)
    if "no-landlock" in traits:
        refuse_system_calls([444, 445, 446], errno.ENOSYS)
    if "no-moves" in traits:
        refuse_moves_between_folders()
    if "no-setuid" in traits:
        drop_capabilities(0, 6, 7)
    if "no-notifier" in traits:
        occupy_seccomp_notifier()
    if "no-seccomp" in traits:
        refuse_system_calls(["seccomp"], errno.ENOSYS)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
