"""Decides which of the host's files a cell may read. Landlock and the mount namespace both follow it."""

from __future__ import annotations

import os
import sys
from _collections_abc import Iterator

_SYSTEM_FILES = (
    "/dev/null",
    "/dev/random",
    "/dev/urandom",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/mime.types",  # `mimetypes` fails on a file that it can see and not read.
    "/usr/share/zoneinfo",
)


def beneath(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies inside it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class FileView:
    """The readable files: Python's library, the installed packages, shared libraries and a few system files.

    A cell sees `roots` except for `hidden`, both given as real paths. `links` maps each symbolic name of a
    root to its real path. `standard` and `sites` are the import folders, and `imports` their real paths.
    """

    def __init__(self, site_folders: list[str], own_package: str) -> None:
        self.standard = [path for path in sys.path if os.path.exists(path)]
        self.sites = [os.path.realpath(path) for path in site_folders]
        wanted = [*self.standard, *self.sites, *_library_folders(), *_SYSTEM_FILES]
        real = {path: os.path.realpath(path) for path in wanted if os.path.exists(path)}
        self.links = {path: target for path, target in real.items() if path != target}
        self.imports = [real[path] for path in (*self.standard, *self.sites) if path in real]
        self.roots = _outermost(set(real.values()))
        # Other installations may lie inside these folders, with another copy of sandtutor and its course.
        others = {found for folder in {*real.values()} for found in _nested_sites(folder)} - {*self.sites}
        ours = {os.path.realpath(own_package), *(f"{site}/sandtutor" for site in self.sites)}
        self.hidden = _outermost(
            {
                path
                for path in others | ours
                if os.path.isdir(path)
                and not os.path.islink(path)
                and any(beneath(path, root) for root in self.roots)
                and not any(beneath(site, path) for site in self.sites)
            }
        )

    def allowed_paths(self) -> Iterator[str]:
        """List the view as paths with nothing hidden below them, because Landlock has no rule that denies."""
        pending = list(self.roots)
        while pending:
            path = pending.pop()
            if not any(beneath(hidden, path) for hidden in self.hidden):
                yield path
            elif path not in self.hidden:
                with os.scandir(path) as entries:
                    pending += [entry.path for entry in entries if not entry.is_symlink()]


def _outermost(paths: set[str]) -> list[str]:
    """Those of `paths` that lie inside no other."""
    return sorted(path for path in paths if not any(beneath(path, other) for other in paths - {path}))


def _library_folders() -> set[str]:
    """Where this interpreter found its shared libraries so far, and so where it will look for more."""
    with open("/proc/self/maps") as maps:
        files = {line.split(maxsplit=5)[-1].rstrip() for line in maps}
    folders = {os.path.dirname(file) for file in files if ".so" in os.path.basename(file)}
    if sys.base_prefix != "/usr":
        folders.add(f"{sys.base_prefix}/lib")
    # The loader's cache knows /usr/lib by the name /lib.
    return folders | {folder.removeprefix("/usr") for folder in folders if folder.startswith("/usr/lib")}


def _nested_sites(folder: str) -> Iterator[str]:
    """The places in `folder` where another installation's packages could be."""
    if os.path.isdir(folder) and not folder.endswith("-linux-gnu"):  # Thousands of names, and no Python.
        pythons = [f"{folder}/{name}" for name in os.listdir(folder) if name.startswith("python")]
        for parent in (folder, *pythons):
            for name in ("site-packages", "dist-packages"):
                yield os.path.realpath(f"{parent}/{name}")
