"""Where sandtutor stores its files, and how its databases are upgraded. `SANDTUTOR_HOME` moves them all."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sandtutor.errors import UsageError

if TYPE_CHECKING:
    import sqlite3

_XDG_DEFAULTS = {"config": ".config", "cache": ".cache", "data": ".local/share"}


class StorageError(UsageError):
    """Saved work cannot be read or written."""


def config_file() -> Path:
    return (_home() or _usual_folder("config")) / "config.toml"


def cache_folder() -> Path:
    home = _home()
    return home / "cache" if home else _usual_folder("cache")


def data_folder() -> Path:
    return _home() or _usual_folder("data")


def progress_file() -> Path:
    return data_folder() / "progress.sqlite"


def migrate(db: "sqlite3.Connection", path: Path, steps: Sequence[Sequence[str]]) -> None:
    """Bring a database up to date, by running the `steps` that it has not had.

    SQLite's `user_version` counts the steps done, so a released step must never change. Call this inside a
    transaction, so that a file is never left half upgraded.
    """
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(steps):
        raise StorageError(f"{path} was saved by a newer sandtutor, and is left as it is. Upgrade sandtutor.")
    version = max(version, 0)  # Only damage makes it negative, and the first step then fails.
    for number, step in enumerate(steps[version:], version + 1):
        for statement in step:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {number}")


def advice(error: Exception, if_damaged: str) -> str:
    """Tell the user what to do about a database error. Damage can show as almost any error."""
    code = getattr(error, "sqlite_errorname", "")
    if isinstance(error, OSError) or code.startswith(("SQLITE_FULL", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return "Is the disk full, or read-only?"
    if code.startswith(("SQLITE_READONLY", "SQLITE_IOERR")):
        return f"Is the disk full, or read-only? If not, the file is damaged. {if_damaged}"
    if code.startswith("SQLITE_BUSY"):
        return "Another sandtutor is using it."
    return f"The file is damaged. {if_damaged}"


def _home() -> Path | None:
    home = os.environ.get("SANDTUTOR_HOME")
    return Path(home).expanduser().absolute() if home else None


def _usual_folder(kind: str) -> Path:
    """This system's folder for our "config", "cache" or "data"."""
    if sys.platform == "linux":  # Importing platformdirs would take a tenth of a whole `sandtutor run`.
        if os.path.isabs(chosen := os.environ.get(f"XDG_{kind.upper()}_HOME", "")):
            return Path(chosen, "sandtutor")
        if os.path.isabs(home := os.environ.get("HOME", "")):
            return Path(home, _XDG_DEFAULTS[kind], "sandtutor")
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("sandtutor", appauthor=False))
