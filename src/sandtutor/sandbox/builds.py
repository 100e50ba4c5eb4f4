"""What a back end builds once and keeps in the cache. A build is there whole, or not at all."""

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
    """Changes with any code that an agent or a cell runs."""
    digest = hashlib.sha256()
    for folder in ("guest", "sandbox"):
        for path in sorted((PACKAGE / folder).rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def packages_in(sites: Iterable[str]) -> tuple[str, ...]:
    """By the names that import them and the names that install them."""
    names = {re.split(r"[-.]", entry)[0] for site in sites for entry in os.listdir(site)}
    return tuple({*names, *map(plain_name, names)})


def name_for(kind: str, *inputs: object) -> str:
    return f"{kind}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"


def tell(text: str) -> None:
    """Progress goes to standard error: standard output is the program's, or JSON."""
    if sys.stderr:
        print(text, file=sys.stderr, flush=True)


class BuildCache:
    """One back end's builds. The folder is its user's alone, and no cell can see it."""

    def __init__(self, backend: str) -> None:
        self.folder = storage.cache_folder() / backend

    def find(self, name: str) -> Path | None:
        path = self.folder / name
        if not path.is_dir():
            return None
        self._check_private()
        with contextlib.suppress(OSError):
            os.utime(path)
        return path

    def _check_private(self) -> None:
        """A build holds machine code, which would run as us. On Windows, a user's folders are their own."""
        about = self.folder.stat()
        if hasattr(os, "getuid") and (about.st_uid not in (0, os.getuid()) or about.st_mode & 0o022):
            raise SandboxError(
                f"Another user can change {self.folder}, so nothing in it is used. Remove it, or set "
                "SANDTUTOR_HOME to a folder of your own."
            )

    def ensure(self, name: str, build: Callable[[Path], object], *, again: bool = False) -> Path:
        """`build` fills the folder that it is given. Of several processes, one builds and the rest wait."""
        if not again and (found := self.find(name)):
            return found
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self._check_private()
            with self._alone():
                if again or not self.find(name):
                    self._build(name, build)
        except (OSError, sqlite3.Error) as error:
            raise SandboxError(
                f"The sandbox could not be built in {self.folder}: {getattr(error, 'strerror', 0) or error}. "
                "Make room there, or set SANDTUTOR_HOME to another folder."
            ) from error
        return self.folder / name

    def _build(self, name: str, build: Callable[[Path], object]) -> None:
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
        """It loses its name first, so that half of it is never taken for a build."""
        doomed = self.folder / f"{_PARTIAL}{os.urandom(8).hex()}"
        with contextlib.suppress(OSError):
            (self.folder / name).rename(doomed)
        shutil.rmtree(doomed, ignore_errors=True)

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """SQLite's lock is the one that every system has, and that ends with its process."""
        with contextlib.closing(
            sqlite3.connect(self.folder / "lock", timeout=0.2, isolation_level=None)
        ) as lock:
            has_waited = False
            while True:
                try:
                    lock.execute("BEGIN EXCLUSIVE")
                    break
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                        raise
                if not has_waited:
                    tell("Waiting for another sandtutor, which is building the sandbox.")
                    has_waited = True
            yield
