"""The cache of what back ends build once: the WebAssembly Python, and the VM's image and snapshots.

A build appears under its name only when it is complete.
"""

import contextlib
import functools
import hashlib
import os
import re
import shutil
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sandtutor import storage
from sandtutor.errors import SandboxError
from sandtutor.sandbox.cell import plain_name

PACKAGE = Path(__file__).parent.parent
BOOT = PACKAGE / "sandbox" / "remote" / "boot.py"
_PARTIAL = "partial-"
_UNUSED_SECONDS = 30 * 86_400


@functools.cache
def release() -> str:
    """A hash of all the code that an agent or a cell runs, by which a stale build or image is recognised."""
    digest = hashlib.sha256()
    for folder in ("guest", "sandbox"):
        for path in sorted((PACKAGE / folder).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def packages_in(sites: Iterable[str]) -> tuple[str, ...]:
    """The packages in these site-packages folders, by their import names and their distribution names."""
    names = {re.split(r"[-.]", entry)[0] for site in sites for entry in os.listdir(site)}
    return tuple({*names, *map(plain_name, names)})


def name_for(kind: str, *inputs: object) -> str:
    """A build's folder name, which changes with any of its `inputs`."""
    return f"{kind}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"


def show_progress(text: str) -> None:
    """Print a line to standard error. Standard output belongs to the program, or to JSON."""
    if sys.stderr:
        print(text, file=sys.stderr, flush=True)


class BuildCache:
    """One back end's builds, in a folder that only its user can write and that no cell can see."""

    def __init__(self, backend: str) -> None:
        self.folder = storage.cache_folder() / backend

    def find(self, name: str) -> Path | None:
        """Return the build's folder if it exists, and record that it is in use."""
        path = self.folder / name
        if not path.is_dir():
            return None
        self._check_private()
        with contextlib.suppress(OSError):
            os.utime(path)
        return path

    def _check_private(self) -> None:
        """Refuse a folder that another user can change: builds hold machine code, which would run as us.

        On Windows, a user's folders are private already.
        """
        info = self.folder.stat()
        if hasattr(os, "getuid") and (info.st_uid not in (0, os.getuid()) or info.st_mode & 0o022):
            raise SandboxError(
                f"Another user can change {self.folder}, so nothing in it is used. Remove it, or set "
                "SANDTUTOR_HOME to a folder of your own."
            )

    def ensure(self, name: str, build: Callable[[Path], object], *, again: bool = False) -> Path:
        """Return the build's folder, first calling `build` to fill it if it is missing or `again` is set.

        If several processes ask at once, one builds and the others wait.
        """
        if not again and (found := self.find(name)):
            return found
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._check_private()
            with self._locked():
                if again or not self.find(name):
                    self._build(name, build)
        except (OSError, sqlite3.Error) as error:
            raise SandboxError(
                f"The sandbox could not be built in {self.folder}: {getattr(error, 'strerror', 0) or error}. "
                "Make room there, or set SANDTUTOR_HOME to another folder."
            ) from error
        return self.folder / name

    def _build(self, name: str, build: Callable[[Path], object]) -> None:
        """Clear out unfinished and long unused builds, then build in a temporary folder and rename it."""
        for old in filter(Path.is_dir, self.folder.iterdir()):
            if old.name.startswith(_PARTIAL) or old.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                self.discard(old.name)
        partial = Path(tempfile.mkdtemp(prefix=_PARTIAL, dir=self.folder))
        try:
            build(partial)
            for path in filter(Path.is_file, partial.iterdir()):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            self.discard(name)
            if (self.folder / name).exists():
                raise SandboxError(
                    "The sandbox's last build is in use. Stop every other sandtutor, and try again."
                )
            partial.rename(self.folder / name)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def discard(self, name: str) -> None:
        """Delete a build. It is renamed first, so a half-deleted one is never taken for a whole one."""
        trash = self.folder / f"{_PARTIAL}{os.urandom(8).hex()}"
        with contextlib.suppress(OSError):
            (self.folder / name).rename(trash)
        shutil.rmtree(trash, ignore_errors=True)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the cache's lock. It is SQLite's, which works on every system and ends with its process."""
        lock = sqlite3.connect(self.folder / "lock", timeout=0.2, isolation_level=None)
        with contextlib.closing(lock):
            has_waited = False
            while True:
                try:
                    lock.execute("BEGIN EXCLUSIVE")
                    break
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
                if not has_waited:
                    show_progress("Waiting for another sandtutor, which is building the sandbox.")
                    has_waited = True
            yield
