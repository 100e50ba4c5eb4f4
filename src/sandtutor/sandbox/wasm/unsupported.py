"""What a correct program may use and WebAssembly does not have. Any other missing name is its own mistake."""

import importlib.util

from sandtutor.sandbox.libraries import uses_of
from sandtutor.sandbox.wasm import host_names

_PACKAGES = "PIL matplotlib numpy pandas pylab scipy seaborn sklearn sympy tzdata"
_MODULES = "bz2 ctypes fcntl grp lzma mmap pty pwd readline resource ssl syslog termios tty"
_NAMES = {
    "hashlib": "pbkdf2_hmac scrypt",
    "os": "chown fchmod fork fstatvfs fwalk getegid geteuid getgid getgroups getloadavg "
    "getppid getrandom getuid killpg nice pipe sched_getaffinity statvfs umask wait waitpid",
    "shutil": "disk_usage",
    "signal": "getitimer pause pthread_kill pthread_sigmask sigpending sigwait valid_signals",
    "time": "CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID thread_time thread_time_ns tzset",
}
_KNOWN = {
    *("64_bits", "file_modes", "newer_syntax", "older_behaviour", "older_messages"),
    *f"{_PACKAGES} {_MODULES}".split(),
    *(f"{module}.{name}" for module, names in _NAMES.items() for name in names.split()),
}
_NEVER = {"__main__", "sandtutor", "test", "msvcrt", "nt", "winreg", "winsound"}  # As on Linux, on any host.


def is_unsupported(name: str) -> bool:
    """Whether `name` is missing only because of this sandbox.

    That is so for the names listed here, and for any module or library name that the host's Python has.
    Looking for a module runs none of its code.
    """
    if name in _KNOWN or name in _NEVER:
        return name in _KNOWN
    if any(use.is_only_use for use in uses_of(name)):
        return False  # It needs what no other sandbox has either.
    if "." in name:
        return host_names.has(name)
    try:
        return bool(importlib.util.find_spec(name))
    except (ImportError, ValueError):
        return False
