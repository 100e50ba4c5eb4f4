"""What a grading run has done so far, in SQLite. Each assessment is saved as it arrives.

One is filed under a digest of all that it depends on. So a killed run goes on, a second run regrades only
what changed, and two identical submissions get the same grade.
"""

import contextlib
import hashlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec

from sandtutor import storage, text
from sandtutor.exercises import Exercise
from sandtutor.notebook.cells import is_notebook
from sandtutor.policy import Policy
from sandtutor.reviewing.assessment import Assessment
from sandtutor.submission import Submission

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
)
# These are listed, so that a field of a later release does not change the keys of this one.
_OF_EXERCISE = ("files", "solution", "provided", "prelude", "forbid", "requires", "keep_going")
_OF_POLICY = ("cpu_seconds", "wall_seconds", "total_seconds", "memory_mb", "output_kb", "disk_mb")
# Raise it when the judge's verdicts on test files or on printed output change, to have those graded again.
_JUDGE_VERSION = 2


def terms(exercise: Exercise, policy: Policy) -> str:
    """A digest of what a grade depends on, but for the submission. The title and the task are no part."""
    content = exercise._content
    cases = [
        {
            field.name: value
            for field in msgspec.structs.fields(case)
            if (value := getattr(case, field.name)) != field.default and value != {}
        }
        for case in content.cases
    ]
    reads_output = any(
        case.stdout is not None or case.contains or case.matches is not None for case in content.cases
    )
    depends_on_judge = content.has_test_files or reads_output or content.shared_process
    return _digest(
        [getattr(content, name) for name in _OF_EXERCISE],
        cases,
        [(suite.tests, suite.files) for suite in (content.visible, content.hidden) if suite.tests],
        [float(getattr(policy, name)) for name in _OF_POLICY],
        [policy.checks, sorted(set(policy.allow_imports)), sorted(set(policy.deny_imports))],
        *([_JUDGE_VERSION, content.shared_process] if depends_on_judge else []),
    )


def key_of(terms: str, submission: Submission) -> str:
    # Keys without this word are from when an exported notebook ran as a plain program.
    how = ["IPython"] * any(map(is_notebook, submission.sources.values()))
    return _digest(terms, submission.sources, submission.data, *how)


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


class Ledger:
    """For one thread. While it is open, no other process can use the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._db = sqlite3.connect(path, timeout=0.5, isolation_level=None)
        try:
            with self._explained():
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
                with self.in_one_step():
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
        except sqlite3.Error as error:
            advice = "Is the disk full, or read-only?"
            if error.sqlite_errorname == "SQLITE_BUSY":
                advice = "Another `sandtutor grade` is using this folder."
            elif type(error) is sqlite3.DatabaseError:
                advice = "Move it away, to grade everything afresh."
            raise storage.StorageError(f"{self._path} cannot be used: {error}. {advice}") from None

    @contextlib.contextmanager
    def in_one_step(self) -> Iterator[None]:
        with self._explained(), self._db:
            self._db.execute("BEGIN EXCLUSIVE")
            yield

    def _run(self, query: str, *values: object) -> list[tuple[str, ...]]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def has(self, key: str, *, searched: bool) -> bool:
        return bool(
            self._run("SELECT 1 FROM assessments WHERE key = ? AND NOT (may_improve AND ?)", key, searched)
        )

    def save(self, key: str, assessment: Assessment, sources: dict[str, str]) -> None:
        stored = (msgspec.json.encode(one).decode() for one in (assessment, sources))
        self._run("REPLACE INTO assessments VALUES (?, ?, ?, ?)", key, assessment.may_improve, *stored)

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
        return any(text.folded(other) == text.folded(name) for (other,) in others)

    def names_written(self) -> set[str]:
        return {name for (name,) in self._run("SELECT DISTINCT name FROM written")}
