"""Lets `nobody` import from a Python installation under a folder that it may not enter, such as /root.

This is needed only without a mount namespace. Each such installation is held open and reached through
/proc/self/fd, so the kernel does not check its parent folders. Landlock still checks the real path.
"""

from __future__ import annotations

import os
import stat
import sys

from . import libc, wire
from .view import FileView, beneath

if sys.platform != "linux":
    raise ImportError("Linux only")


def open_to_all(folder: str) -> bool:
    """Whether every user may enter `folder` and all of its parents."""
    while os.stat(folder).st_mode & stat.S_IXOTH:
        if folder == "/":
            return True
        folder = os.path.dirname(folder)
    return False


def install(view: FileView) -> dict[str, str]:
    """Open an alias for each closed root of the view, and point imports at it. Returns {root: alias}."""
    closed = [root for root in view.roots if os.path.isdir(root) and not open_to_all(root)]
    aliases = {}
    for number, root in enumerate(closed, wire.FIRST_ALIAS):
        handle = os.open(root, libc.O_PATH)
        os.dup2(handle, number)
        os.close(handle)
        aliases[root] = f"/proc/self/fd/{number}"
    if not aliases:
        return aliases

    real_path = os.path.realpath

    def rename(path: str) -> str:
        root = next((root for root in aliases if beneath(path, root)), None)
        return aliases[root] + path.removeprefix(root) if root else path

    def resolve(path: str, **options: bool) -> object:
        """Replace `realpath`, with which libraries would find their way back to the closed folder."""
        found = real_path(path, **options)
        return rename(found) if isinstance(found, str) else found

    sys.path[:] = [rename(real_path(path)) for path in sys.path]
    for module in list(sys.modules.values()):
        if isinstance(folders := getattr(module, "__path__", None), list):
            folders[:] = [rename(real_path(folder)) for folder in folders]
    vars(os.path)["realpath"] = resolve
    return aliases
