"""One person's saved work on a class's server, where any check may be the one that is graded."""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from sandtutor.progress import File, Key, Progress, StorageError
from sandtutor.progress.history import Unchanged

MAX_STORED_BYTES = 100_000_000  # For each person. A check of a page of code takes about 4,000.
_EXERCISE = "course = ? AND exercise = ?"
# A commit is one append and one fsync, so it survives a power cut, and `grade` can read meanwhile.
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "wal_autocheckpoint = 200",
    "journal_size_limit = 1000000",
)
_log = logging.getLogger(__name__)


class NotSavedError(StorageError):
    """A failure in words for the learner, which name no path of the server."""


class ClassProgress(Progress):
    """A `Progress` that never drops a check, has a cap on its size, and keeps its path out of errors."""

    _DROPPABLE = "status IS NULL"

    def __init__(self, path: Path, max_bytes: int = MAX_STORED_BYTES) -> None:
        self._max_bytes = max_bytes
        super().__init__(path)

    def _prepare(self) -> None:
        super()._prepare()
        for pragma in _PRAGMAS:
            self._query(f"PRAGMA {pragma}")

    def _explained(self, error: Exception) -> StorageError:
        if isinstance(error, NotSavedError):
            return error
        _log.error("%s", super()._explained(error))
        return NotSavedError(
            "The server cannot read or save your work. Keep a copy of your code, and tell your teacher."
        )

    def _to_store(self, key: Key, files: Sequence[File]) -> Sequence[File | Unchanged]:
        """Refer to each file that the check before has too, in place of storing it again."""
        [(last,)] = self._db.execute(
            f"SELECT coalesce(max(id), 0) FROM versions WHERE {_EXERCISE} AND status IS NOT NULL", key
        )
        earlier = zip(self.files_of(key, last) or [], self._stored(key, last) or [], strict=True)
        known = {file: Unchanged(last, file.name) if one == file else one for file, one in earlier}
        return [known.get(file, file) for file in files]

    @contextlib.contextmanager
    def _change(self, key: Key) -> Iterator[None]:
        """Make room for what the change adds. If there is none, undo all of it, and raise NotSavedError.

        One version that is no check may pass the cap, so that a deletion to make room can be undone.
        """
        with self._transaction():
            newest, draft_size = self._extent(key)
            yield
            newest_now, draft_size_now = self._extent(key)
            if newest_now <= newest and draft_size_now <= draft_size:
                return
            oldest = "SELECT min(id) FROM versions WHERE status IS NULL AND id <= ?"
            while self._used_bytes() > self._max_bytes:
                if not self._db.execute(f"DELETE FROM versions WHERE id = ({oldest})", (newest,)).rowcount:
                    checks = "SELECT 1 FROM versions WHERE status IS NOT NULL AND id > ?"
                    if draft_size_now <= draft_size and not self._query(checks, newest):
                        return
                    raise NotSavedError(
                        f"This was not saved, because your saved work has reached its limit of "
                        f"{self._max_bytes / 1e6:g} MB. What was saved before is safe. Remove large files "
                        "from your exercises, or tell your teacher."
                    )

    def _extent(self, key: Key) -> tuple[int, int]:
        """The id of the newest version, and the size of the exercise's draft."""
        [(newest, draft_size)] = self._db.execute(
            "SELECT (SELECT max(id) FROM versions), "
            f"(SELECT length(CAST(files AS BLOB)) FROM drafts WHERE {_EXERCISE})",
            key,
        )
        return newest or 0, draft_size or 0

    def _used_bytes(self) -> int:
        [(used,)] = self._db.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        return int(used)
