"""What a program may fairly ask for, and WebAssembly does not have. Any other missing name is a slip."""

import importlib.util
import sys

_PACKAGES = "PIL matplotlib numpy pandas pylab scipy seaborn sklearn sympy tzdata"
_MODULES = "bz2 ctypes curses fcntl grp lzma mmap pty pwd readline resource ssl syslog termios tty"
_NAMES = {
    "hashlib": "pbkdf2_hmac scrypt",
    "os": "chown fchmod fork fstatvfs fwalk getegid geteuid getgid getgroups getloadavg "
    "getppid getrandom getuid killpg nice pipe sched_getaffinity statvfs umask wait waitpid",
    "shutil": "disk_usage",
    "signal": "getitimer pause pthread_kill pthread_sigmask sigpending sigwait valid_signals",
    "time": "CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID thread_time thread_time_ns tzset",
}
_KNOWN = {
    "64_bits",
    *f"{_PACKAGES} {_MODULES}".split(),
    *(f"{module}.{name}" for module, names in _NAMES.items() for name in names.split()),
}
_NO_PACKAGES = {*sys.stdlib_module_names, "__main__", "sandtutor", "test"}


def is_lacked(name: str) -> bool:
    """A package that this machine has counts too. The look runs none of its code."""
    if name in _KNOWN or "." in name or name in _NO_PACKAGES:
        return name in _KNOWN
    try:
        return bool(importlib.util.find_spec(name))
    except (ImportError, ValueError):
        return False
