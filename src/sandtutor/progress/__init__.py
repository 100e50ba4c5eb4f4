"""Saves a learner's work in progress.sqlite: drafts, their history, and which exercises are solved.

The page and the command line share the file. `Progress` below is the only way to it, and holds one learner's
work. drafts.py merges edits, history.py bounds the history, and schema.py has the tables. in_class.py has
the variant that a class's server uses, and read_only.py the one for `grade`.
"""

import base64
import contextlib
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from sandtutor.progress import drafts, history, schema
from sandtutor.progress.drafts import Draft, DraftEdit, File, SavedDraft, Stamp
from sandtutor.progress.history import Reason, Unchanged, Version
from sandtutor.result import Result
from sandtutor.storage import StorageError, advice, migrate

__all__ = [
    "OWN_COURSE",
    "Draft",
    "DraftEdit",
    "File",
    "Key",
    "Progress",
    "SavedDraft",
    "Standing",
    "StorageError",
    "Version",
]

Standing = Literal["new", "started", "solved"]
OWN_COURSE = ":own"  # The course of the playground, and of the exercises that a model made.
_MAX_TABS = 100
BUSY_SECONDS = 10
_EXERCISE = "course = ? AND exercise = ?"


class Key(NamedTuple):
    """Identifies an exercise within a course."""

    course: str
    exercise: str


class Progress:
    """An open progress file. It is thread-safe, and several processes may have the same file open."""

    _DROPPABLE = "reason IS NOT NULL"  # The versions that `history.surplus` may drop.

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.RLock()
        with self._as_storage_error():
            self._db = self._connect()
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._path.exists():
            self._path.touch(mode=0o600)
        return sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )

    def _prepare(self) -> None:
        with self._transaction():
            migrate(self._db, self._path, schema.MIGRATIONS)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def _as_storage_error(self) -> Iterator[None]:
        """Hold the lock, and turn any failure into a StorageError that says what to do."""
        try:
            with self._lock:
                yield
        except (StorageError, sqlite3.Error, OSError, ValueError, MemoryError) as error:  # Any, by damage.
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> StorageError:
        if isinstance(error, StorageError):
            return error
        why = getattr(error, "strerror", None) or error
        return StorageError(
            f"The saved work in {self._path} cannot be used: {why}. "
            + advice(error, "Move it away, to start afresh.")
        )

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._as_storage_error(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _change(self, key: Key) -> contextlib.AbstractContextManager[None]:
        """The transaction in which an exercise's draft or history is changed."""
        return self._transaction()

    def _query(self, query: str, *values: object) -> list[tuple[object, ...]]:
        with self._as_storage_error():
            return self._db.execute(query, values).fetchall()

    def draft(self, key: Key) -> Draft | None:
        """The exercise's draft, or None if it has never been edited."""
        stored = self._stamped_draft(key)
        return stored[0] if stored else None

    def _stamped_draft(self, key: Key) -> tuple[Draft, dict[str, Stamp]] | None:
        rows = self._query(f"SELECT revision, files, edited_at, stamps FROM drafts WHERE {_EXERCISE}", *key)
        with self._as_storage_error():
            for revision, files, at, stamps in msgspec.convert(rows, list[tuple[int, str, float, str]]):
                draft = Draft(revision, _files(files))
                unknown = {file.name: Stamp(revision, "", at) for file in draft.files}
                return draft, unknown | msgspec.json.decode(stamps, type=dict[str, Stamp])
        return None

    def save(self, key: Key, edit: DraftEdit, starter: Sequence[File] = ()) -> SavedDraft:
        """Apply an edit to the draft, or to the `starter` if there is none yet.

        If another tab has changed the same file, this edit wins, unless it is an earlier one that was left
        over. The draft that loses goes into the history, as does one that would grow past the limits.
        """
        with self._change(key):
            last, stamps = self._stamped_draft(key) or (Draft(0, list(starter)), {})
            if not self._note_if_new(key, edit):
                return SavedDraft(last, has_clashed=False)
            files = drafts.edited(last.files, edit)
            unseen = drafts.unseen_changes(last, stamps, edit)
            is_outdated = edit.is_left_over and any(stamp.at > edit.at for stamp in unseen)
            if edit.keep or is_outdated or drafts.outgrows_limits(last.files, files):
                self._add_version(key, files, edit.keep or "clash", at=edit.at)
                return SavedDraft(last, has_clashed=not edit.keep)
            if files == last.files:
                return SavedDraft(last, has_clashed=False)
            if unseen:
                self._add_version(key, last.files, "clash")
            stamp = Stamp(last.revision + 1, edit.tab, edit.at)
            stamps = {one.name: stamps.get(one.name, stamp) if one in last.files else stamp for one in files}
            row = (*key, stamp.revision, _json(files), edit.at, _json(stamps))
            self._db.execute("REPLACE INTO drafts VALUES (?, ?, ?, ?, ?, ?)", row)
        return SavedDraft(Draft(stamp.revision, files), has_clashed=bool(unseen))

    def _note_if_new(self, key: Key, edit: DraftEdit) -> bool:
        """Note the edit as its tab's last. False if it, or a later one of that tab, has been saved before."""
        if not edit.tab:
            return True
        later = f"SELECT 1 FROM tabs WHERE {_EXERCISE} AND tab = ? AND edited_at >= ?"
        if self._query(later, *key, edit.tab, edit.at):
            return False
        self._db.execute("REPLACE INTO tabs VALUES (?, ?, ?, ?)", (*key, edit.tab, edit.at))
        idle = f"SELECT rowid FROM tabs WHERE {_EXERCISE} ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        self._db.execute(f"DELETE FROM tabs WHERE rowid IN ({idle})", (*key, _MAX_TABS))
        return True

    def record(
        self, key: Key, contents: Mapping[str, str | bytes], result: Result | None, *, at: float = 0
    ) -> None:
        """Add a check, with its files and its score, to the exercise's history. It may have got no Result.

        `at` is when the check arrived, by default now. It must be from our own clock, never from a client's:
        checks are ordered by it, and compared with a deadline. A check may be recorded first without its
        Result, and again with it.
        """
        score: tuple[str, int, int] = ("unjudged", 0, 0)
        if result and (tests := result.test_results):
            score = ("unjudged" if tests.is_undecided else result.status, tests.passed, tests.total)
        files = [
            File(name, one) if isinstance(one, str) else File(name, base64=base64.b64encode(one).decode())
            for name, one in contents.items()
        ]
        with self._change(key):
            same_time = f"SELECT id FROM versions WHERE {_EXERCISE} AND saved_at = ? AND status IS NOT NULL"
            begun = [
                one
                for (one,) in self._db.execute(same_time, (*key, at)).fetchall()
                if self.files_of(key, one) == files
            ]
            if not begun:
                self._add_version(key, self._to_store(key, files), "check", at=at, score=score)
            elif result:
                self._db.execute(
                    "UPDATE versions SET status = ?, passed = ?, total = ? WHERE id = ?", (*score, begun[0])
                )
        self.standings()  # A damaged file may accept a row and then fail to read it. Report that now.

    def _to_store(self, key: Key, files: Sequence[File]) -> Sequence[File | Unchanged]:
        """How a check's files are stored."""
        return files

    def _add_version(
        self,
        key: Key,
        files: Sequence[File | Unchanged],
        reason: Reason,
        *,
        at: float = 0,
        score: tuple[object, ...] = (None,) * 3,
    ) -> None:
        """Add a version in place of any that is the same, and drop the oldest if there are too many."""
        now, content = time.time(), _json(files)
        added = self._db.execute(
            "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*key, min(at or now, now), *score, content, reason),
        ).lastrowid
        if reason != "check":
            same = f"DELETE FROM versions WHERE {_EXERCISE} AND reason = ? AND files = ? AND id < ?"
            self._db.execute(same, (*key, reason, content, added))
        rows = self._query(
            "SELECT id, CASE status WHEN 'passed' THEN status ELSE reason END, length(CAST(files AS BLOB)) "
            f"FROM versions WHERE {_EXERCISE} AND {self._DROPPABLE} ORDER BY id DESC",
            *key,
        )
        for number in history.surplus(msgspec.convert(rows, list[tuple[int, str, int]])):
            self._db.execute("DELETE FROM versions WHERE id = ?", (number,))

    def versions(self, key: Key) -> list[Version]:
        """The exercise's history, newest first."""
        rows = self._query(
            "SELECT id, saved_at, CASE WHEN status IS NULL THEN coalesce(reason, 'replaced') ELSE 'check' "
            f"END, status, passed, total FROM versions WHERE {_EXERCISE} ORDER BY saved_at DESC, id DESC",
            *key,
        )
        fields = Version.__struct_fields__
        with self._as_storage_error():
            return [msgspec.convert(dict(zip(fields, row, strict=True)), Version) for row in rows]

    def files_of(self, key: Key, version: int) -> list[File] | None:
        """The files of one version, or None if there is no such version."""
        with self._as_storage_error():
            if (stored := self._stored(key, version)) is None:
                return None
            return [one if isinstance(one, File) else self._original(key, one) for one in stored]

    def _stored(self, key: Key, version: int) -> list[File | Unchanged] | None:
        rows = self._query(f"SELECT files FROM versions WHERE {_EXERCISE} AND id = ?", *key, version)
        return msgspec.json.decode(str(rows[0][0]), type=list[File | Unchanged]) if rows else None

    def _original(self, key: Key, unchanged: Unchanged) -> File:
        for one in self._stored(key, unchanged.version) or []:
            if isinstance(one, File) and one.name == unchanged.name:
                return one
        raise ValueError("a file of an earlier check is missing")

    def standings(self) -> dict[Key, Standing]:
        """Whether each exercise with saved work is started or solved. Later edits do not undo a solve."""
        rows = self._query(
            "SELECT course, exercise, max(solved) FROM (SELECT course, exercise, 0 AS solved FROM drafts "
            "UNION SELECT course, exercise, status IS 'passed' FROM versions) GROUP BY course, exercise"
        )
        return {
            Key(str(course), str(name)): "solved" if solved else "started" for course, name, solved in rows
        }


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _files(stored: str) -> list[File]:
    return msgspec.json.decode(stored, type=list[File])
