"""Computes a checksum of the installed packages, so that a change in them can be noticed.

This file is also run as a program in a cell, so it imports nothing from sandtutor.
"""

import os
import sys
import zlib

_SITES = ("site-packages", "dist-packages")


def packages() -> str:
    """A checksum that changes when a package is added, removed, upgraded or built again."""
    found = set()
    for folder in filter(os.path.isdir, sys.path):
        is_site = folder.endswith(_SITES)
        for name in _listed(folder):
            if name.endswith((".dist-info", ".egg-info")):
                found.add((name, _checksum(os.path.join(folder, name, "RECORD"))))
            elif is_site and name != "__pycache__":
                found.add((name, _checksum(os.path.join(folder, name)) if name.endswith(".py") else 0))
    return f"{len(found)}-{zlib.crc32(ascii(sorted(found)).encode()):08x}"


def last_change() -> int:
    """When a package was last installed or removed, in nanoseconds. This is much faster than `packages`."""
    sites = (folder for folder in sys.path if folder.endswith(_SITES) and os.path.isdir(folder))
    return max((os.stat(folder).st_mtime_ns for folder in sites), default=0)


def _listed(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _checksum(path: str) -> int:
    try:
        with open(path, "rb") as file:
            return zlib.crc32(file.read())
    except OSError:
        return 0


if __name__ == "__main__":
    sys.stdout.write(f"{packages()} {' '.join(sys.version.split())}")
