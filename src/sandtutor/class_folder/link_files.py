"""The two files from which a class's links are handed out. They hold the secrets, and no server reads them.

    links.csv          id,name,link for each learner
    teacher-link.txt   the teacher's link, kept apart so that a mail merge cannot send it to a learner

While they exist, `ClassFolder` rewrites them with each change, so they hold every new link and no dead one.
"""

import csv
import io
import json
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from sandtutor.safe_csv import csv_of
from sandtutor.storage import StorageError

LEARNERS, TEACHER = "links.csv", "teacher-link.txt"
_COLUMNS = ("id", "name", "link")
_SECRET = re.compile(r"#token=([\w-]+)", re.ASCII)


def secret_in(words: str) -> str:
    return found[1] if (found := _SECRET.search(words)) else ""


class LinkFiles:
    """What the files hold now. A spreadsheet may have saved links.csv again, with more columns.

    `secrets` has each secret that was found, with its row's cells in the columns that the teacher added.
    `added_by_id` has those cells too, for a learner whose link no longer works.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        content = self._read(LEARNERS)
        delimiter = max(",;\t", key=content.lstrip().partition("\n")[0].count)
        try:
            rows = [*filter(any, csv.reader(io.StringIO(content, newline=""), delimiter=delimiter))]
        except csv.Error:
            rows = []
        header = rows[0] if rows and not secret_in(" ".join(rows[0])) else []
        added = [at for at, heading in enumerate(header) if heading.strip().casefold() not in _COLUMNS]
        self._headings = [header[at] for at in added]
        self.secrets: dict[str, list[str]] = {
            secret: [] for secret in _SECRET.findall(f"{content}\n{self._read(TEACHER)}")
        }
        ids = [at for at, heading in enumerate(header) if heading.strip().casefold() == "id"]
        self.added_by_id: dict[str, list[str]] = {}
        for row in rows[bool(header) :]:
            cells = ["".join(row[at : at + 1]) for at in added]
            if secret := secret_in(" ".join(row)):
                self.secrets[secret] = cells
            if ids and any(cells):
                self.added_by_id["".join(row[ids[0] : ids[0] + 1])] = cells

    def _read(self, name: str) -> str:
        try:
            data = (self._folder / name).read_bytes()
            return data.decode(json.detect_encoding(data))
        except UnicodeError:
            raise StorageError(
                f'{self._folder / name} is not UTF-8 text. Save it as "CSV UTF-8", or move it away.'
            ) from None
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise StorageError(f"{self._folder / name} cannot be read: {error.strerror}.") from None

    def write_learners(self, rows: Iterable[Sequence[str]]) -> None:
        """Each row has an id, a name and a link, and then any cells that the teacher added."""
        header = [*_COLUMNS, *self._headings]
        self._write(LEARNERS, csv_of([header, *([*row, *[""] * (len(header) - len(row))] for row in rows)]))

    def write_teacher(self, link: str) -> None:
        self._write(TEACHER, f"{link}\n".encode())

    def _write(self, name: str, content: bytes) -> None:
        """Replace a file atomically with one that only its owner can read."""
        try:
            with tempfile.TemporaryDirectory(prefix=".unfinished", dir=self._folder) as scratch:
                (unfinished := Path(scratch, name)).touch(mode=0o600)
                with unfinished.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                unfinished.replace(self._folder / name)
        except OSError as error:
            raise StorageError(
                f"{self._folder / name} cannot be written: {error.strerror}. If it is open in another "
                "program, close it, and try again."
            ) from None
