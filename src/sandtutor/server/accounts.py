"""Whose request it is. Everything that belongs to one person is reached through their `Account` alone."""

import hmac
import math
from abc import ABC, abstractmethod

from litestar.di import NamedDependency
from litestar.params import SkipValidation

from sandtutor.class_folder import ClassFolder, Person
from sandtutor.progress import Progress, StorageError
from sandtutor.server import limits
from sandtutor.server.errors import log
from sandtutor.server.open_progress import OpenProgress
from sandtutor.server.replays import Replays
from sandtutor.server.shares import Share


class Account:
    """One person's saved work, recent runs and share. A server for one learner has no `person` or `share`."""

    def __init__(self, progress: Progress, person: Person | None = None) -> None:
        self.progress, self.person = progress, person
        self.replays = Replays(limits.REPLAY_BYTES if person else math.inf)
        self.share = Share() if person else None

    @property
    def key(self) -> str:
        return self.person.key if self.person else ""

    @property
    def is_teacher(self) -> bool:
        return bool(self.person and self.person.is_teacher)


class Accounts(ABC):
    """Finds the account that a token opens. Use it on the event loop only."""

    folder: ClassFolder | None = None

    @abstractmethod
    def find(self, token: str) -> Account | None: ...

    @abstractmethod
    def close(self) -> None: ...


class OneLearner(Accounts):
    """The only account of plain `serve`."""

    def __init__(self, token: str, progress: Progress) -> None:
        self.token, self._account = token, Account(progress)

    def find(self, token: str) -> Account | None:
        return self._account if is_token(token, self.token) else None

    def close(self) -> None:
        self._account.progress.close()


class ClassAccounts(Accounts):
    """An account for each link of a class. A link is looked up each time, so a revoked one stops at once."""

    folder: ClassFolder

    def __init__(self, folder: ClassFolder, max_open_files: int = limits.OPEN_PROGRESS_FILES) -> None:
        self._files = OpenProgress(max_open_files)
        self.folder = folder
        self._accounts: dict[str, Account] = {}

    def find(self, token: str) -> Account | None:
        try:
            person = self.folder.holder_of(token)
        except StorageError as error:  # Its message names a path, and the caller may be anyone.
            log.error("%s", error)
            raise StorageError("The server cannot read the class's list. Tell your teacher.") from None
        return person and self.of(person)

    def of(self, person: Person) -> Account:
        if person.key not in self._accounts:
            self._accounts[person.key] = Account(self._files.at(self.folder.work_file(person)), person)
        return self._accounts[person.key]

    def close(self) -> None:
        self._files.close()
        self.folder.close()


def is_token(given: str, token: str) -> bool:
    """Compare in constant time, so that timing does not give the token away."""
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


# The annotation by which a route asks Litestar for the caller's account. The parameter must be `account`.
Caller = NamedDependency[SkipValidation[Account]]
