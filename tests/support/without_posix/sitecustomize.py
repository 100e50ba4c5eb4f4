"""Imitates a system that is not Linux, and lacks what Windows lacks.

With this folder on PYTHONPATH, every Python that starts loses the modules and functions that only POSIX has:
the host, its worker processes, the wasm agents, and pytest itself.
"""

import functools
import os
import select
import signal
import socket
import sys
import sysconfig
import time
import types

MODULES = "fcntl grp pty pwd resource syslog termios tty"
NAMES = {
    os: "O_CLOEXEC O_DIRECTORY O_NOCTTY O_NOFOLLOW O_NONBLOCK O_PATH WNOHANG chown fchmod fchown fork fstatvfs getegid geteuid getgid "
    "getuid killpg mkfifo nice pidfd_open pread pwrite register_at_fork sched_getaffinity sched_getscheduler setsid "
    "statvfs sysconf wait4",
    select: "epoll poll",
    signal: "SIGALRM SIGCONT SIGHUP SIGPIPE SIGPROF SIGQUIT SIGUSR1 SIGXCPU alarm pthread_sigmask setitimer",
    socket: "AF_UNIX",
    time: "clock_gettime",
}

# These have separate code for Windows, which cannot run here, so they load before anything is removed.
sysconfig.get_config_vars()
for name in ("click._termui_impl", "platformdirs", "subprocess"):
    __import__(name)
socket.socketpair = functools.partial(socket.socketpair, socket.AF_UNIX)
sys.modules["selectors"].DefaultSelector = sys.modules["selectors"].SelectSelector
del sys.modules["selectors"].PollSelector
os.supports_dir_fd.clear()
if hasattr(os, "process_cpu_count"):
    os.process_cpu_count = os.cpu_count
socket.socket.sendmsg = types.DynamicClassAttribute()  # Where there is one, asyncio asks `sysconf` about it.
if "wasm.agent" in sys.orig_argv:
    __import__("wasmtime")  # It picks its library by the system's name.
if "pytest" in " ".join(sys.orig_argv[1:3]) or "-u" in sys.orig_argv[:2]:  # xdist starts its workers with -u.
    __import__("psutil")  # So does this.
    sys.platform = "win32"
    __import__("pexpect")  # On Windows it can be imported, but has no `spawn`.
    NAMES[os] = NAMES[os].replace("WNOHANG", "")  # subprocess needs it here, to wait with a timeout.

sys.modules.update(dict.fromkeys(MODULES.split()))
for module, names in NAMES.items():
    for name in names.split():
        vars(module).pop(name, None)
sys.platform = "elsewhere"
