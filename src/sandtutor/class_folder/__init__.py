"""A class's folder: who is in the class, the hashes of their links, and each one's saved work.

    class.sqlite         the class's URL and its people. Its `user_version` is the folder's format
    work/KEY.sqlite      one person's drafts and history, in the format of progress.sqlite

`ClassFolder` is the only way to these. The server and the `class` commands may have one folder open at once.
address.py checks the class's URL, and activity.py keeps what the teacher's page shows. link_files.py has the
files from which the links are handed out, and making.py makes a new folder or a backup.
"""

import contextlib
import hashlib
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from sandtutor import storage, text
from sandtutor.class_folder import link_files
from sandtutor.class_folder.address import ClassAddress
from sandtutor.errors import UsageError
from sandtutor.progress import Key

DATABASE, WORK = "class.sqlite", "work"
MAX_LEARNERS = 2000
MAX_NAME = 200
_BUSY_SECONDS = 10
_WITH_WORK = "course = ? AND exercise = ? AND (course, exercise) IN (SELECT course, exercise FROM activity)"
_PERSON = "SELECT key, id, name, is_teacher, link_hash IS NOT NULL FROM people"
# To change the tables, add a step. Never edit one that has been released.
MIGRATIONS = (
    (
        "CREATE TABLE class (url TEXT NOT NULL)",
        """CREATE TABLE people (
            key TEXT PRIMARY KEY, id TEXT NOT NULL, name TEXT NOT NULL, is_teacher INTEGER NOT NULL,
            link_hash TEXT UNIQUE)""",
        """CREATE TABLE activity (
            person TEXT NOT NULL, course TEXT NOT NULL, exercise TEXT NOT NULL, effort TEXT NOT NULL,
            PRIMARY KEY (person, course, exercise))""",
    ),
    (
        """CREATE TABLE served (
            course TEXT NOT NULL, exercise TEXT NOT NULL, digest TEXT NOT NULL,
            PRIMARY KEY (course, exercise, digest))""",
    ),
)


class Person(NamedTuple):
    """A learner, or the teacher. `id` is the roster's. `key` is random, and names their saved work."""

    key: str
    id: str
    name: str
    is_teacher: bool
    has_link: bool


class Invitation(NamedTuple):
    """A person with their new secret link. Only its hash is stored, so it cannot be shown again."""

    person: Person
    link: str


def is_class(path: Path) -> bool:
    return (path / DATABASE).is_file()


class ClassFolder:
    """An open class. It is thread-safe."""

    def __init__(self, path: Path) -> None:
        if not is_class(path):
            raise UsageError(f"{path} is not a class's folder. Make one with: sandtutor class new")
        self.path, self._lock = path, threading.RLock()
        with self._as_storage_error():
            self._db = sqlite3.connect(
                path / DATABASE, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            with self._transaction():
                storage.migrate(self._db, path / DATABASE, MIGRATIONS)
            self._query("PRAGMA journal_mode = WAL")  # So that checking a link never waits for a writer.
        except BaseException:
            self.close()
            raise

    @classmethod
    def create(
        cls, path: Path, address: ClassAddress, learners: Sequence[tuple[str, str]]
    ) -> tuple[Self, list[Invitation]]:
        """Make a class in an empty folder from pairs of id and name. The teacher's invitation comes first."""
        (path / WORK).mkdir(mode=0o700)
        (path / DATABASE).touch(mode=0o600, exist_ok=False)
        folder = cls(path)
        try:
            with folder._transaction():
                folder._query("INSERT INTO class VALUES (?)", address.url)
                teacher = folder._enrol("", "Teacher", is_teacher=True)
                return folder, [teacher, *folder._enrol_all(learners)]
        except BaseException:
            folder.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def _as_storage_error(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            advice = storage.advice(error, "Restore it from a backup.")
            raise storage.StorageError(f"{self.path / DATABASE} cannot be used: {error}. {advice}") from None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._as_storage_error(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _query(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        with self._as_storage_error():
            return self._db.execute(query, values).fetchall()

    def _people(self, where: str, *values: object) -> list[Person]:
        rows = self._query(f"{_PERSON} WHERE {where} ORDER BY rowid", *values)
        return [
            Person(key, id_, name, bool(teaches), bool(has_link))
            for key, id_, name, teaches, has_link in rows
        ]

    @property
    def address(self) -> ClassAddress:
        for (url,) in self._query("SELECT url FROM class"):
            return ClassAddress.parse(url)
        raise UsageError(f"{self.path} was never finished. Make the class again, in a new folder.")

    def teacher(self) -> Person:
        return self._people("is_teacher")[0]

    def learners(self) -> list[Person]:
        """Every learner, in the order in which they were added, also those with a revoked link."""
        return self._people("NOT is_teacher")

    def learner(self, key: str) -> Person | None:
        return next(iter(self._people("key = ? AND NOT is_teacher", key)), None)

    def holder_of(self, secret: str) -> Person | None:
        """Whose link has this secret now, if anyone's."""
        return next(iter(self._people("link_hash = ?", _hash(secret))), None)

    def served_with_work(self, key: Key) -> set[str]:
        """The digests of what was served under a course's and an exercise's name, if anyone worked on it."""
        return {digest for (digest,) in self._query(f"SELECT digest FROM served WHERE {_WITH_WORK}", *key)}

    def add_served(self, digests: Mapping[Key, set[str]]) -> None:
        """Add to the digests of what is served under each key. Those of a key without work are replaced."""
        with self._transaction():
            for key, new in digests.items():
                kept = self.served_with_work(key)
                self._query("DELETE FROM served WHERE course = ? AND exercise = ?", *key)
                self._db.executemany(
                    "INSERT INTO served VALUES (?, ?, ?)", [(*key, one) for one in kept | new]
                )

    def work_file(self, person: Person) -> Path:
        """Where the person's `Progress` is kept. The file is made when it is first opened."""
        return self.path / WORK / f"{person.key}.sqlite"

    def add(self, learners: Sequence[tuple[str, str]], *, makes_file: bool = False) -> list[Invitation]:
        """Add learners from pairs of id and name, all or none. `makes_file` makes links.csv if it is gone."""
        with self._changing_links(makes_file=makes_file) as new:
            new.extend(self._enrol_all(learners))
        return new

    def replace_link(self, person: Person) -> Invitation:
        """Give a person a new link. The old one stops working at once, and their work stays."""
        with self._changing_links() as new:
            new.append(self._invite(person))
        return new[0]

    def _invite(self, person: Person) -> Invitation:
        secret = secrets.token_urlsafe(24)
        self._query("UPDATE people SET link_hash = ? WHERE key = ?", _hash(secret), person.key)
        return Invitation(person._replace(has_link=True), self._link(person, secret))

    def _link(self, person: Person, secret: str) -> str:
        page = "teacher" if person.is_teacher else ""
        # No browser sends what follows the #, so the secret stays out of every request line and log.
        return f"{self.address.url}/{page}#token={secret}"

    def revoke(self, person: Person) -> None:
        """Stop a person's link from working. Their work stays, and is still graded."""
        self._query("UPDATE people SET link_hash = NULL WHERE key = ?", person.key)
        try:  # Afterwards, so that no file can keep a link alive.
            with self._changing_links():
                pass
        except storage.StorageError as error:
            raise storage.StorageError(f"The link is revoked, but is still listed. {error}") from None

    def move_to(self, address: ClassAddress) -> None:
        """Change the class's URL. Each link keeps its secret. A server reads the URL when it starts."""
        with self._changing_links():
            self._query("UPDATE class SET url = ?", address.url)

    @contextlib.contextmanager
    def _changing_links(self, *, makes_file: bool = False) -> Iterator[list[Invitation]]:
        """A transaction that ends by bringing the link files up to date. Put new links in the list."""
        with self._transaction():
            files = link_files.LinkFiles(self.path)
            held = {person.key: secret for secret in files.secrets if (person := self.holder_of(secret))}
            added = {key: files.secrets[secret] for key, secret in held.items()}
            new: list[Invitation] = []
            yield new
            held |= {one.person.key: link_files.secret_in(one.link) for one in new}
            if makes_file or (self.path / link_files.LEARNERS).exists():
                rows = []
                for one in self.learners():
                    link = self._link(one, held[one.key]) if one.key in held else ""
                    cells = added.get(one.key) or files.added_by_id.get(one.id, [])
                    rows += [(one.id, one.name, link, *cells)] * bool(link or cells)
                files.write_learners(rows)
            if (teacher := self.teacher()).key in held and (self.path / link_files.TEACHER).exists():
                files.write_teacher(self._link(teacher, held[teacher.key]))

    def _enrol_all(self, learners: Sequence[tuple[str, str]]) -> list[Invitation]:
        taken = {text.folded(one.id) for one in self.learners()}
        if len(taken) + len(learners) > MAX_LEARNERS:
            raise UsageError(f"A class may have {MAX_LEARNERS:,} learners at most.")
        invitations = []
        for learner_id, name in ([_clean(one) for one in pair] for pair in learners):
            if not (learner_id := learner_id or name):
                raise UsageError("A learner needs a name or an id.")
            if text.folded(learner_id) in taken:
                raise UsageError(f"The class already has a learner with the id {learner_id}.")
            taken.add(text.folded(learner_id))
            invitations.append(self._enrol(learner_id, name or learner_id, is_teacher=False))
        return invitations

    def _enrol(self, learner_id: str, name: str, *, is_teacher: bool) -> Invitation:
        person = Person(secrets.token_hex(8), learner_id, name, is_teacher, has_link=False)
        self._query("INSERT INTO people VALUES (?, ?, ?, ?, NULL)", *person[:4])
        return self._invite(person)


def _clean(words: str) -> str:
    """An id or a name as one printable line."""
    if len(words := " ".join(words.split())) > MAX_NAME:
        raise UsageError(f"An id or a name may have {MAX_NAME} characters at most: {text.shorten(words, 40)}")
    return text.printable(words)


def _hash(secret: str) -> str:
    """A secret has 192 random bits, so a fast hash without salt is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
