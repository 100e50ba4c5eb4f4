"""The folder that a run writes. Each file appears whole, and no edit or other exercise's result is lost."""

import contextlib
import hashlib
import itertools
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from sandtutor import text
from sandtutor.classroom.result_cache import ResultCache
from sandtutor.classroom.runs import GradingRun
from sandtutor.errors import UsageError
from sandtutor.submission import is_same, name_fault

GRADES, GRADEBOOK, REPORT, LEDGER = "grades.csv", "gradebook.csv", "report.html", "run.sqlite"
FEEDBACK, EDITED, EARLIER = "feedback", "edited", "earlier"
_UNFINISHED = ".unfinished"
_UNSAFE = re.compile(r"""[\x00-\x1f\x7f-\x9f/\\:*?"<>|\u202a-\u202e\u2066-\u2069]|^[ .=+@-]""")
_PAUSES = (0.02, 0.1, 0.3, 0.6)


class OutFolder:
    """`set_aside` are the new names of files that were in the way."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.set_aside: list[str] = []
        self._current: set[str] = set()
        self._taken: set[str] = set()
        try:
            (path / FEEDBACK).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"--out {path}: {error.strerror}.") from None
        self.ledger = ResultCache(path / LEDGER)

    def close(self) -> None:
        self.ledger.close()

    def begin(self, run: GradingRun) -> Path | None:
        """Move the last run's files away, unless this run continues it. Returns where they went."""
        try:
            last = msgspec.json.decode(self.ledger.last_run(), type=GradingRun)
        except ValueError:  # The folder is new, or from a release that did not note its runs.
            last = None
        kept = None if last and run.continues(last) else self._keep_all(last.name if last else "results")
        self.ledger.note_run(msgspec.json.encode(run))
        return kept

    def _keep_all(self, wanted: str) -> Path | None:
        names = [name for name in self.ledger.names_written() if not name_fault(name)]
        places = (self.path / EARLIER / name for name in _numbered(_safe(wanted).rstrip(". "), ""))
        place = next(one for one in places if not os.path.lexists(one))
        for name in sorted(names):
            with _explained(self.path / name, "moved"):
                if (self.path / name).is_file():
                    (place / name).parent.mkdir(parents=True, exist_ok=True)
                    _move(self.path / name, place / name)
        return place if place.exists() else None

    def feedback_name(self, wanted: str) -> str:
        """One that every system accepts, and that no other learner has, even if capitals are ignored."""
        stem = _safe(wanted)
        name = next(name for name in _numbered(stem, ".txt") if text.folded(name) not in self._taken)
        self._taken.add(text.folded(name))
        return f"{FEEDBACK}/{name}"

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        digest, unfinished = hashlib.sha256(), self.path / _UNFINISHED
        with _explained(self.path / name, "written"):
            unfinished.unlink(missing_ok=True)
            with unfinished.open("xb") as file:
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
            self.ledger.note_written(name, digest.hexdigest())
            self._keep_if_edited(name)
            _move(unfinished, self.path / name)
        self._current.add(name)

    def remove_outdated(self) -> None:
        """What an earlier run wrote and this one did not, such as feedback for someone who has gone."""
        current = {text.folded(name): name for name in self._current}
        for name in sorted(self.ledger.names_written() - self._current):
            twin = current.get(text.folded(name))  # The same file, on a disk that ignores capitals.
            path = self.path / name
            if name_fault(name) or not path.exists() or (twin and is_same(path, self.path / twin)):
                continue
            with _explained(path, "removed"):
                self._keep_if_edited(name)
                path.unlink(missing_ok=True)

    def _keep_if_edited(self, name: str) -> None:
        path = self.path / name
        try:
            with path.open("rb") as file:
                if self.ledger.was_written(name, hashlib.file_digest(file, "sha256").hexdigest()):
                    return
        except FileNotFoundError:
            return
        (self.path / EDITED).mkdir(exist_ok=True)
        names = _numbered(f"{EDITED}/{path.stem}", path.suffix)
        self.set_aside.append(next(one for one in names if not os.path.lexists(self.path / one)))
        _move(path, self.path / self.set_aside[-1])


@contextlib.contextmanager
def _explained(path: Path, done: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"{path} cannot be {done}: {error.strerror}. If it is open in another program, close it. "
            "Then run the same command again: the grades are saved."
        ) from None


def _move(source: Path, target: Path) -> None:
    """Windows moves no file that is open, and its virus scanner opens each new one for a moment."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


def _safe(wanted: str) -> str:
    stem = _UNSAFE.sub("_", wanted).encode()[:180].decode(errors="ignore")
    return f"_{stem}" if text.is_device(stem) else stem


def _numbered(stem: str, ending: str) -> Iterator[str]:
    return (f"{stem}{f'-{number}' * (number > 1)}{ending}" for number in itertools.count(1))
