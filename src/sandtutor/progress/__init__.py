"""Saves a learner's work in progress.sqlite: drafts, attempts, and which exercises are solved.

The page and the command line share the file, and nothing in it is ever deleted. `Progress` below reads and
writes it, and schema.py has its tables.
"""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from sandtutor.progress import schema
from sandtutor.result import Record, Result
from sandtutor.storage import StorageError, advice, migrate

__all__ = ["Draft", "DraftEdit", "File", "Key", "Progress", "Standing", "StorageError", "Version"]

Standing = Literal["new", "started", "solved"]
_MAX_VERSIONS_LISTED = 30
_BUSY_SECONDS = 10


class Key(NamedTuple):
    """Identifies an exercise within a course."""

    course: str
    exercise: str


class File(Record, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """One file of a draft or an attempt. Text is in `text`, and anything else in `base64`."""

    name: str
    text: str | None = None
    base64: str | None = None


class Draft(Record, frozen=True):
    """The current content of an exercise's editor. `revision` goes up with each save."""

    revision: int
    files: list[File]


class DraftEdit(Record, frozen=True, forbid_unknown_fields=True):
    """A request to save a draft, which was edited from revision `base` at the time `at`.

    With `keep_last`, the draft that it replaces is kept as a version. `is_left_over` marks an unsaved edit
    from a tab that has been closed, which never replaces a later edit.
    """

    files: list[File]
    base: int
    at: Annotated[float, msgspec.Meta(ge=0)] = 0  # The bound also keeps out NaN, which SQLite cannot store.
    keep_last: bool = False
    is_left_over: bool = False


class Version(Record, frozen=True):
    """An entry in an exercise's history: an attempt, or a replaced draft, which has no `status`.

    `status` is the Result's, or `unjudged` if no test failed and some could not be judged.
    """

    id: int
    saved_at: float
    status: str | None
    passed: int | None
    total: int | None


class Progress:
    """An open progress file. It is thread-safe, and several processes may have the same file open."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        with self._as_storage_error():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)
            self._db = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            with self._transaction():
                migrate(self._db, path, schema.MIGRATIONS)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def _as_storage_error(self) -> Iterator[None]:
        """Hold the lock, and turn any failure into a StorageError that says what to do."""
        try:
            with self._lock:
                yield
        except StorageError:
            raise
        except (sqlite3.Error, OSError, ValueError, MemoryError) as error:  # Damage can raise any of these.
            why = getattr(error, "strerror", None) or error
            raise StorageError(
                f"The saved work in {self._path} cannot be used: {why}. "
                + advice(error, "Move it away, to start afresh.")
            ) from None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._as_storage_error(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _query(self, query: str, *values: object) -> list[tuple[object, ...]]:
        with self._as_storage_error():
            return self._db.execute(query, values).fetchall()

    def draft(self, key: Key) -> Draft | None:
        query = "SELECT revision, files FROM drafts WHERE course = ? AND exercise = ?"
        with self._as_storage_error():
            for revision, files in msgspec.convert(self._query(query, *key), list[tuple[int, str]]):
                return Draft(revision, _files(files))
        return None

    def save(self, key: Key, edit: DraftEdit) -> tuple[int, bool]:
        """Save a draft. Returns its revision, and whether another tab had saved since `edit.base`.

        In such a conflict, the draft that loses is kept as a version.
        """
        with self._transaction():
            last = self.draft(key)
            if last and last.files == edit.files:
                return last.revision, False
            has_conflict = bool(last and last.revision != edit.base)
            newer = "SELECT 1 FROM drafts WHERE course = ? AND exercise = ? AND edited_at > ?"
            if last and has_conflict and edit.is_left_over and self._query(newer, *key, edit.at):
                self._add_version(key, edit.files)
                return last.revision, True
            if last and (has_conflict or edit.keep_last):
                self._add_version(key, last.files)
            revision = last.revision + 1 if last else 1
            self._db.execute(
                "REPLACE INTO drafts VALUES (?, ?, ?, ?, ?)", (*key, revision, _json(edit.files), edit.at)
            )
        return revision, has_conflict

    def record(self, key: Key, sources: dict[str, str], result: Result) -> None:
        """Add an attempt and its score to the exercise's history."""
        tests = result.test_results
        status = "unjudged" if tests.is_undecided else result.status
        with self._transaction():
            files = [File(name, source) for name, source in sources.items()]
            self._add_version(key, files, (status, tests.passed, tests.total))
        self.standings()  # A damaged file may accept a row and then fail to read it. Report that now.

    def _add_version(self, key: Key, files: Sequence[File], score: tuple[object, ...] = (None,) * 3) -> None:
        self._db.execute(
            "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (*key, time.time(), *score, _json(files)),
        )

    def versions(self, key: Key) -> list[Version]:
        """The most recent versions, newest first."""
        rows = self._query(
            "SELECT id, saved_at, status, passed, total FROM versions WHERE course = ? AND exercise = ? "
            "ORDER BY id DESC LIMIT ?",
            *key,
            _MAX_VERSIONS_LISTED,
        )
        fields = Version.__struct_fields__
        with self._as_storage_error():
            return [msgspec.convert(dict(zip(fields, row, strict=True)), Version) for row in rows]

    def files_of(self, key: Key, version: int) -> list[File] | None:
        """The files of one version, or None if there is no such version."""
        rows = self._query(
            "SELECT files FROM versions WHERE course = ? AND exercise = ? AND id = ?", *key, version
        )
        with self._as_storage_error():
            return _files(str(rows[0][0])) if rows else None

    def standings(self) -> dict[Key, Standing]:
        """Whether each exercise with saved work is started or solved. Later edits do not undo a solve."""
        rows = self._query(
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
