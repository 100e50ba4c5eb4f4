"""Reads saved work without changing it, while a server may be writing to it."""

import sqlite3

from sandtutor.progress import BUSY_SECONDS, Progress, schema
from sandtutor.storage import migrate


class ReadOnlyProgress(Progress):
    """A `Progress` that refuses every change. A file that has not been made yet reads as an empty one."""

    def _connect(self) -> sqlite3.Connection:
        where = f"{self._path.absolute().as_uri()}?mode=ro" if self._path.exists() else ":memory:"
        return sqlite3.connect(where, timeout=BUSY_SECONDS, isolation_level=None, uri=True)

    def _prepare(self) -> None:
        if self._query("PRAGMA user_version") != [(len(schema.MIGRATIONS),)]:
            with self._as_storage_error():  # A file of another format is upgraded, or refused, in a copy.
                original, self._db = self._db, sqlite3.connect(":memory:", isolation_level=None)
                try:
                    original.backup(self._db)
                finally:
                    original.close()
                migrate(self._db, self._path, schema.MIGRATIONS)
        self._query("PRAGMA query_only = ON")
