"""Turns this process into a poorer machine, for real, and then runs a command on it.

usage: imitate_machine.py WHAT[,WHAT...] COMMAND...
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
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def refuse(calls, number):
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
    for call in calls:
        which = call if isinstance(call, int) else seccomp.seccomp_syscall_resolve_name(call.encode())
        assert seccomp.seccomp_rule_add(context, 0x50000 | number, which, 0) == 0
    assert seccomp.seccomp_load(context) == 0


def take_the_notifier():
    """As WSL and LXD do. The descriptor stays open in the command."""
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
    """As Landlock's first version does. Later ones do the same for a ruleset that does not name that right."""
    making_block_devices = ctypes.c_uint64(1 << 11)
    check(ruleset := libc.syscall(444, ctypes.byref(making_block_devices), ctypes.c_size_t(8), 0))
    check(libc.prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    check(libc.syscall(446, ruleset, 0))


def open_the_way_to(folders):
    """In a mount namespace of our own, cover each closed parent with one that holds only our folders."""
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
    open_the_way_to(
        {Path(path).resolve() for path in (sys.base_prefix, sys.prefix, Path(__file__).parents[2])}
    )
    os.setgroups([])
    os.setgid(USER)
    os.setuid(USER)


def drop_capabilities(*numbers):
    for number in numbers:
        check(libc.prctl(24, ctypes.c_ulong(number), 0, 0, 0))


def main(what, *command):
    what = what.split(",")
    if "user" in what and os.geteuid() == 0:
        become_user()
    if "no-namespaces" in what:
        if os.geteuid() == 0:
            drop_capabilities(2, 19, 21)  # As in Docker: no DAC_READ_SEARCH, SYS_PTRACE or SYS_ADMIN.
        refuse(["unshare", "setns", "mount"], errno.EPERM)
    if "no-mounts" in what:  # As on Ubuntu 24.04: a user namespace can be made, and is of no use.
        refuse(["mount"], errno.EACCES)
    if "no-landlock" in what:
        refuse([444, 445, 446], errno.ENOSYS)
    if "no-moves" in what:
        refuse_moves_between_folders()
    if "no-setuid" in what:
        drop_capabilities(0, 6, 7)
    if "no-notifier" in what:
        take_the_notifier()
    if "no-seccomp" in what:
        refuse(["seccomp"], errno.ENOSYS)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
