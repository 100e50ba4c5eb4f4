"""A learner's saved work: drafts, attempts, and how far they have come. Nothing is ever deleted."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from sandtutor.progress import schema
from sandtutor.result import Record, Result
from sandtutor.storage import StorageError, advice, migrate

__all__ = ["Draft", "DraftEdit", "File", "Key", "Progress", "Standing", "StorageError", "Version"]

Standing = Literal["new", "started", "solved"]
_LATEST = 30
_BUSY_SECONDS = 10


class Key(NamedTuple):
    course: str
    exercise: str


class File(Record, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Text is in `text`, and anything else in `base64`."""

    name: str
    text: str | None = None
    base64: str | None = None


class Draft(Record, frozen=True):
    revision: int
    files: list[File]


class DraftEdit(Record, frozen=True, forbid_unknown_fields=True):
    """It grew from revision `base`, and was made `at` that time. With `keep_last`, what it replaces is kept.

    One that `is_left_over` from a tab that has gone does not replace a later one.
    """

    files: list[File]
    base: int
    at: float = 0
    keep_last: bool = False
    is_left_over: bool = False


class Version(Record, frozen=True):
    """An attempt, or with no `status` a draft that was set aside.

    `status` is the Result's, or `unjudged` if no test failed and some could not be judged.
    """

    id: int
    saved_at: float
    status: str | None
    passed: int | None
    total: int | None


class Progress:
    """Thread-safe, and any number of processes may have the same file open."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        with self._explained():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            with self._writing():
                migrate(self._db, path, schema.STEPS)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except StorageError:
            raise
        except (sqlite3.Error, OSError, ValueError, MemoryError) as error:  # The last two come of damage.
            why = getattr(error, "strerror", None) or error
            raise StorageError(
                f"The saved work in {self._path} cannot be used: {why}. "
                + advice(error, "Move it away, to start afresh.")
            ) from None

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _rows(self, query: str, *values: object) -> list[tuple[object, ...]]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def draft(self, key: Key) -> Draft | None:
        query = "SELECT revision, files FROM drafts WHERE course = ? AND exercise = ?"
        with self._explained():
            for revision, files in msgspec.convert(self._rows(query, *key), list[tuple[int, str]]):
                return Draft(revision, _files(files))
        return None

    def save(self, key: Key, edit: DraftEdit) -> tuple[int, bool]:
        """Returns the draft's revision, and whether another tab had saved since. The loser is set aside."""
        with self._writing():
            last = self.draft(key)
            if last and last.files == edit.files:
                return last.revision, False
            has_clashed = bool(last and last.revision != edit.base)
            if last and has_clashed and edit.is_left_over and self._was_edited_after(key, edit.at):
                self._add_version(key, edit.files)
                return last.revision, True
            if last and (has_clashed or edit.keep_last):
                self._add_version(key, last.files)
            revision = last.revision + 1 if last else 1
            self._db.execute(
                "REPLACE INTO drafts VALUES (?, ?, ?, ?, ?)", (*key, revision, _json(edit.files), edit.at)
            )
        return revision, has_clashed

    def _was_edited_after(self, key: Key, moment: float) -> bool:
        return bool(
            self._rows(
                "SELECT 1 FROM drafts WHERE course = ? AND exercise = ? AND edited_at > ?", *key, moment
            )
        )

    def record(self, key: Key, sources: dict[str, str], result: Result) -> None:
        tests = result.test_results
        status = "unjudged" if tests.is_undecided else result.status
        with self._writing():
            files = [File(name, source) for name, source in sources.items()]
            self._add_version(key, files, (status, tests.passed, tests.total))
        self.standings()  # A damaged file may take a row, and give none back.

    def _add_version(self, key: Key, files: Sequence[File], score: tuple[object, ...] = (None,) * 3) -> None:
        self._db.execute(
            "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (*key, time.time(), *score, _json(files)),
        )

    def versions(self, key: Key) -> list[Version]:
        """The latest, newest first."""
        rows = self._rows(
            "SELECT id, saved_at, status, passed, total FROM versions WHERE course = ? AND exercise = ? "
            "ORDER BY id DESC LIMIT ?",
            *key,
            _LATEST,
        )
        fields = Version.__struct_fields__
        with self._explained():
            return [msgspec.convert(dict(zip(fields, row, strict=True)), Version) for row in rows]

    def files_of(self, key: Key, version: int) -> list[File] | None:
        rows = self._rows(
            "SELECT files FROM versions WHERE course = ? AND exercise = ? AND id = ?", *key, version
        )
        with self._explained():
            return _files(str(rows[0][0])) if rows else None

    def standings(self) -> dict[Key, Standing]:
        """An exercise stays solved, whatever is done to its draft afterwards."""
        rows = self._rows(
            "SELECT course, exercise, max(solved) FROM (SELECT course, exercise, 0 AS solved FROM drafts "
            "UNION SELECT course, exercise, status IS 'passed' FROM versions) GROUP BY course, exercise"
        )
        return {
            Key(str(course), str(name)): "solved" if solved else "started" for course, name, solved in rows
        }


def _json(files: Sequence[File]) -> str:
    return msgspec.json.encode(files).decode()


def _files(stored: str) -> list[File]:
    return msgspec.json.decode(stored, type=list[File])
