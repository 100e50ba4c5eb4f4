"""run.sqlite: the assessments of a grading run, each saved as it arrives, and the files that it wrote.

An assessment's key is a digest of the tests, the limits and the submission, and it is reused only in the
environment that made it. So an interrupted run resumes, a second run regrades only what changed, and
identical submissions get the same grade. The result of a search for the cause has a key of its own, which
also covers the right answers that guided it.
"""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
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

# To change the tables, add a step. Never edit one that has been released.
_MIGRATIONS = (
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
    (
        # For each learner and part: a digest of the files and the maximum, as last graded and when marked.
        """CREATE TABLE graded_files (
            learner TEXT NOT NULL, part TEXT NOT NULL, digest TEXT NOT NULL, worth REAL NOT NULL,
            PRIMARY KEY (learner, part))""",
        """CREATE TABLE marked_files (
            learner TEXT NOT NULL, part TEXT NOT NULL, mark TEXT NOT NULL, digest TEXT NOT NULL,
            worth REAL NOT NULL, PRIMARY KEY (learner, part))""",
    ),
)
_NOT_GRADE_RELEVANT = (
    *("name", "origin", "title", "task", "generated_by"),
    *("alternatives", "counterexamples", "symlinks"),
)


def digest_of_tests(exercise: Exercise) -> str:
    """A digest of everything in an exercise that can affect a grade."""
    content = exercise.content
    fields = {name: value for name, value in asdict(content).items() if name not in _NOT_GRADE_RELEVANT}
    for name, suite in (("visible", content.visible), ("hidden", content.hidden)):
        fields[name] = suite.tests and (suite.tests, suite.files | {TASK: b""})
    return _digest(fields)


def digest_of_submission(submission: Submission) -> str:
    return _digest(submission.sources, submission.data)


def digest_of_conditions(exercise: Exercise, policy: Policy) -> str:
    """A digest of the tests and the limits. The limits are normalised, so 2 seconds equals 2.0."""
    return _digest(digest_of_tests(exercise), msgspec.convert(asdict(policy), Policy))


def cache_key(conditions: str, submission: str) -> str:
    return _digest(conditions, submission)


def digest_of_guides(exercise: Exercise, peers: Sequence[dict[str, str]]) -> str:
    """A digest of what affects the search for a cause, and no grade."""
    return _digest(exercise.content.alternatives, exercise.content.counterexamples, peers)


def search_key(key: str, scored: Assessment, guides: str) -> str:
    """The key of the assessment under `key`, once it has the feedback from a search for the cause."""
    return _digest(key, verdicts(scored), scored.environment, guides)


def verdicts(assessment: Assessment) -> object:
    """How each test ended, without what may differ from run to run."""
    return assessment.result.status, [(test.name, test.state, test.earned) for test in assessment.tests]


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


class _ReuseInfo(msgspec.Struct):
    """The fields of a stored assessment that say whether it can be reused. Every release can read these."""

    may_improve: bool = False
    environment: Environment | None = None


class ResultCache:
    """An open run.sqlite. It is for one thread, and locks out other processes until it is closed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._as_storage_error():
            self._db = sqlite3.connect(path, timeout=0.5, isolation_level=None)
        try:
            with self._as_storage_error():
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
                with self._db:
                    self._db.execute("BEGIN EXCLUSIVE")
                    if self._db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                        raise sqlite3.DatabaseError("it fails SQLite's integrity check")
                    storage.migrate(self._db, path, _MIGRATIONS)
                # A power cut can then lose the last few assessments, and never damages the rest.
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._db.close()

    @contextlib.contextmanager
    def _as_storage_error(self) -> Iterator[None]:
        try:
            yield
        except storage.StorageError:
            raise
        except (sqlite3.Error, ValueError, MemoryError) as error:  # A damaged file can raise any of these.
            advice = storage.advice(error, "Move it away, to grade everything afresh. No other file is lost.")
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                advice = "Another `sandtutor grade` is using this folder."
            raise storage.StorageError(f"{self._path} cannot be used: {error}. {advice}") from None

    def _query(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        with self._as_storage_error():
            return self._db.execute(query, values).fetchall()

    def saved_environment(self, key: str, *, searched: bool) -> Environment | None:
        """The environment that made the assessment under `key`, or None if there is none to reuse.

        One cannot be reused if its checksum is wrong, or if `searched` asks for a complete search and it has
        none.
        """
        query = (
            "SELECT CAST(assessment AS BLOB), CAST(sources AS BLOB), CAST(checksum AS BLOB) "
            "FROM assessments WHERE key = ?"
        )
        for *stored, checksum in self._query(query, key):
            if checksum == _digest(key, *stored).encode():
                info = msgspec.json.decode(stored[0], type=_ReuseInfo)
                return None if info.may_improve and searched else info.environment
        return None

    def save(self, key: str, assessment: Assessment, sources: dict[str, str]) -> None:
        stored = [msgspec.json.encode(one) for one in (assessment, sources)]
        row = (key, assessment.may_improve, *(one.decode() for one in stored), _digest(key, *stored))
        self._query("REPLACE INTO assessments VALUES (?, ?, ?, ?, ?)", *row)

    def assessment(self, key: str) -> Assessment:
        ((stored,),) = self._query("SELECT assessment FROM assessments WHERE key = ?", key)
        return msgspec.json.decode(stored, type=Assessment)

    def sources(self, key: str) -> dict[str, str]:
        """The source files of the submission that was assessed under `key`."""
        ((stored,),) = self._query("SELECT sources FROM assessments WHERE key = ?", key)
        return msgspec.json.decode(stored, type=dict[str, str])

    def record_written(self, name: str, digest: str) -> None:
        """Record that sandtutor wrote an output file with this name and digest."""
        self._query("INSERT OR IGNORE INTO written VALUES (?, ?)", name, digest)

    def was_written(self, name: str, digest: str) -> bool:
        """Whether sandtutor wrote this content under this name, in any case, since some disks ignore case."""
        if self._query("SELECT 1 FROM written WHERE name = ? AND digest = ?", name, digest):
            return True
        others = self._query("SELECT name FROM written WHERE digest = ?", digest)
        return any(text.folded(str(other)) == text.folded(name) for (other,) in others)

    def names_written(self) -> set[str]:
        return {str(name) for (name,) in self._query("SELECT DISTINCT name FROM written")}

    def files_when_marked(self, learner: str, part: str, mark: str) -> tuple[str, float] | None:
        """The digest of the files that a mark was given for, and the maximum then.

        A new mark is for those last graded. If the part is new too, it may just have been renamed.
        """
        columns, same = "SELECT CAST(digest AS TEXT), CAST(worth AS REAL)", "learner = ? AND part = ?"
        found = (
            self._query(f"{columns} FROM marked_files WHERE {same} AND mark = ?", learner, part, mark)
            or self._query(f"{columns} FROM graded_files WHERE {same}", learner, part)
            or self._query(f"{columns} FROM marked_files WHERE learner = ? AND mark = ?", learner, mark)
        )
        return (found[0][0], found[0][1]) if found else None

    def record_files(
        self, graded: Iterable[Sequence[object]], marked: Iterable[Sequence[object]], *, forgets: bool
    ) -> None:
        """Store rows of `graded_files` and `marked_files`, all or none. `forgets` drops other marks."""
        with self._as_storage_error(), self._db:
            self._db.execute("BEGIN")
            self._db.execute("DELETE FROM marked_files WHERE ?", (forgets,))
            self._db.executemany("REPLACE INTO graded_files VALUES (?, ?, ?, ?)", graded)
            self._db.executemany("REPLACE INTO marked_files VALUES (?, ?, ?, ?, ?)", marked)

    def last_run(self) -> bytes:
        """The JSON that `record_run` was last given, or nothing."""
        return b"".join(about or b"" for (about,) in self._query("SELECT CAST(about AS BLOB) FROM last_run"))

    def record_run(self, about: bytes) -> None:
        self._query("REPLACE INTO last_run VALUES (1, ?)", about.decode())
