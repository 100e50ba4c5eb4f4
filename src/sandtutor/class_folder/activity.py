"""The `activity` table of a class: one small record for each learner and exercise, for the teacher's page.

It only sums up what the learners did. No work or grade depends on it, so a write is not waited for.
"""

import contextlib
import logging
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import msgspec

from sandtutor import storage
from sandtutor.class_folder import DATABASE, ClassFolder
from sandtutor.progress import Key
from sandtutor.result import Record

_log = logging.getLogger("sandtutor.server")


class Mistake(Record, frozen=True):
    """Why a check or a run failed: its feedback's cause and headline, and the type of any exception."""

    at: float
    cause: str | None = None
    error: str | None = None
    headline: str = ""


class Effort(Record, frozen=True):
    """What one learner has done on one exercise. It is stored as JSON, so a new field needs a default.

    `passed` and `total` are of the last check, and `best` is the most tests ever passed. `failures` counts
    the failed checks and runs from `failing_since` on. `run_mistake` is never older than the last check.
    """

    active_at: float = 0
    is_solved: bool = False
    passed: int | None = None
    total: int | None = None
    best: int = 0
    failures: int = 0
    failing_since: float = 0
    check_mistake: Mistake | None = None
    run_mistake: Mistake | None = None

    @property
    def mistake(self) -> Mistake | None:
        return self.run_mistake or self.check_mistake


class ActivityTable:
    """It has a connection and a thread of its own, so that looking up a link never waits for a write."""

    def __init__(self, folder: ClassFolder) -> None:
        self._path = folder.path / DATABASE
        self._db = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._writer = ThreadPoolExecutor(1, thread_name_prefix="sandtutor")

    def read(self) -> dict[str, dict[Key, Effort]]:
        """Every record, by the learner's key and the exercise. Call it before any write."""
        found: dict[str, dict[Key, Effort]] = {}
        try:
            for person, course, exercise, effort in self._db.execute("SELECT * FROM activity"):
                with contextlib.suppress(msgspec.DecodeError):  # The next check replaces it.
                    decoded = msgspec.json.decode(effort, type=Effort)
                    found.setdefault(person, {})[Key(course, exercise)] = decoded
        except sqlite3.Error as error:
            advice = storage.advice(error, "Restore it from a backup.")
            raise storage.StorageError(f"{self._path} cannot be used: {error}. {advice}") from None
        return found

    def write_soon(self, person: str, key: Key, effort: Effort) -> None:
        self._writer.submit(self._write, (person, *key, msgspec.json.encode(effort).decode()))

    def _write(self, row: tuple[str, ...]) -> None:
        try:
            self._db.execute("REPLACE INTO activity VALUES (?, ?, ?, ?)", row)
        except sqlite3.Error as error:
            _log.warning("the teacher's summary was not saved: %s", error)

    def close(self) -> None:
        self._writer.shutdown()
        self._db.close()
