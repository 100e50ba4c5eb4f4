"""What a grading run has done so far, in SQLite. Each assessment is saved as it arrives.

One is filed under a digest of the exercise, the limits and the submission, and is used again only in the
environment that made it. So a killed run goes on, a second run regrades only what changed, and two identical
submissions get the same grade.
"""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from sandtutor import storage, text
from sandtutor.exercises import Exercise
from sandtutor.exercises.manifest import TASK
from sandtutor.policy import Policy
from sandtutor.submission import Submission
from sandtutor.tutor.assessment import Assessment
from sandtutor.tutor.environment import Environment

_STEPS = (
    (
        """CREATE TABLE assessments (
            key TEXT PRIMARY KEY,
            may_improve INTEGER NOT NULL,
            assessment TEXT NOT NULL,
            sources TEXT NOT NULL
        )""",
        "CREATE TABLE written (name TEXT NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (name, digest))",
    ),
    (
        "ALTER TABLE assessments ADD COLUMN checksum TEXT NOT NULL DEFAULT ''",
        "CREATE TABLE last_run (id INTEGER PRIMARY KEY, about TEXT NOT NULL)",
    ),
)
_NOT_TERMS = ("name", "origin", "title", "task", "generated_by")


def digest_of_tests(exercise: Exercise) -> str:
    """A digest of all in an exercise that can affect a grade."""
    content = exercise.content
    fields = {name: value for name, value in asdict(content).items() if name not in _NOT_TERMS}
    for name, suite in (("visible", content.visible), ("hidden", content.hidden)):
        fields[name] = suite.tests and (suite.tests, suite.files | {TASK: b""})
    return _digest(fields)


def digest_of_submission(submission: Submission) -> str:
    return _digest(submission.sources, submission.data)


def terms(exercise: Exercise, policy: Policy) -> str:
    """A digest of the tests and the limits. 2 seconds and 2.0 are the same limit."""
    return _digest(digest_of_tests(exercise), msgspec.convert(asdict(policy), Policy))


def key_of(terms: str, submission: str) -> str:
    return _digest(terms, submission)


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


class _Brief(msgspec.Struct):
    """The fields of an assessment that say whether it can be used again. Every release can read these."""

    may_improve: bool = False
    environment: Environment | None = None


class ResultCache:
    """For one thread. While it is open, no other process can use the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._db = sqlite3.connect(path, timeout=0.5, isolation_level=None)
        try:
            with self._explained():
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
                with self.in_one_step():
                    if self._db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                        raise sqlite3.DatabaseError("its tables do not hold together")
                    storage.migrate(self._db, path, _STEPS)
                # A power cut can then lose the last few assessments, and never damages the rest.
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except storage.StorageError:
            raise
        except (sqlite3.Error, ValueError, MemoryError) as error:  # The last two come of damage.
            advice = storage.advice(error, "Move it away, to grade everything afresh. No other file is lost.")
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                advice = "Another `sandtutor grade` is using this folder."
            raise storage.StorageError(f"{self._path} cannot be used: {error}. {advice}") from None

    @contextlib.contextmanager
    def in_one_step(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN EXCLUSIVE")
            yield

    def _run(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def saved(self, key: str, *, searched: bool) -> Environment | None:
        """The environment that made the assessment under `key`, if there is one that is whole and will do."""
        query = (
            "SELECT CAST(assessment AS BLOB), CAST(sources AS BLOB), CAST(checksum AS BLOB) "
            "FROM assessments WHERE key = ?"
        )
        for *stored, checksum in self._run(query, key):
            if checksum == _digest(key, *stored).encode():
                brief = msgspec.json.decode(stored[0], type=_Brief)
                return None if brief.may_improve and searched else brief.environment
        return None

    def save(self, key: str, assessment: Assessment, sources: dict[str, str]) -> None:
        stored = [msgspec.json.encode(one) for one in (assessment, sources)]
        row = (key, assessment.may_improve, *(one.decode() for one in stored), _digest(key, *stored))
        self._run("REPLACE INTO assessments VALUES (?, ?, ?, ?, ?)", *row)

    def assessment(self, key: str) -> Assessment:
        ((stored,),) = self._run("SELECT assessment FROM assessments WHERE key = ?", key)
        return msgspec.json.decode(stored, type=Assessment)

    def sources(self, key: str) -> dict[str, str]:
        ((stored,),) = self._run("SELECT sources FROM assessments WHERE key = ?", key)
        return msgspec.json.decode(stored, type=dict[str, str])

    def note_written(self, name: str, digest: str) -> None:
        self._run("INSERT OR IGNORE INTO written VALUES (?, ?)", name, digest)

    def was_written(self, name: str, digest: str) -> bool:
        """Under other capitals too, since on some disks that is the same file."""
        if self._run("SELECT 1 FROM written WHERE name = ? AND digest = ?", name, digest):
            return True
        others = self._run("SELECT name FROM written WHERE digest = ?", digest)
        return any(text.folded(str(other)) == text.folded(name) for (other,) in others)

    def names_written(self) -> set[str]:
        return {str(name) for (name,) in self._run("SELECT DISTINCT name FROM written")}

    def last_run(self) -> bytes:
        """What `note_run` was last given."""
        return b"".join(about or b"" for (about,) in self._run("SELECT CAST(about AS BLOB) FROM last_run"))

    def note_run(self, about: bytes) -> None:
        self._run("REPLACE INTO last_run VALUES (1, ?)", about.decode())
