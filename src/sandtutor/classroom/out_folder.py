"""The output folder of `grade`.

Each file is written atomically. A file that the teacher has edited is moved to `edited/` before it is
replaced, and the results of another exercise or class are moved to `earlier/`.
"""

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

GRADES, GRADEBOOK, REPORT, CACHE = "grades.csv", "gradebook.csv", "report.html", "run.sqlite"
OVERRIDES = "overrides.csv"
FEEDBACK, EDITED, EARLIER = "feedback", "edited", "earlier"
_UNFINISHED = ".unfinished"
_UNSAFE = re.compile(r"""[\x00-\x1f\x7f-\x9f/\\:*?"<>|\u202a-\u202e\u2066-\u2069]|^[ .=+@-]""")
_RETRY_SECONDS = (0.02, 0.1, 0.3, 0.6)


class OutFolder:
    """An open output folder and its cache. `set_aside` lists the new names of the edited files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.set_aside: list[str] = []
        self._unfinished = path / _UNFINISHED
        self._current: set[str] = set()
        self._taken: set[str] = set()
        try:
            (path / FEEDBACK).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"--out {path}: {error.strerror}.") from None
        self.cache = ResultCache(path / CACHE)

    def close(self) -> None:
        self.cache.close()

    def last_run(self) -> GradingRun | None:
        try:
            return msgspec.json.decode(self.cache.last_run(), type=GradingRun)
        except ValueError:  # The folder is new, or from a release that did not record its runs.
            return None

    def begin(self, run: GradingRun) -> Path | None:
        """Record this run. Unless it continues the last one, move that run's files and return where."""
        last = self.last_run()
        kept = (
            None if last and run.continues(last) else self._archive_last_run(last.name if last else "results")
        )
        self.cache.record_run(msgspec.json.encode(run))
        return kept

    def _archive_last_run(self, wanted: str) -> Path | None:
        """Move every file that sandtutor wrote to a new folder in `earlier/`. Returns it, if any moved."""
        names = [name for name in self.cache.names_written() if not name_fault(name)]
        places = (self.path / EARLIER / name for name in _numbered(_safe_name(wanted).rstrip(". "), ""))
        place = next(one for one in places if not os.path.lexists(one))
        for name in sorted(names):
            with _as_usage_error(self.path / name, "moved"):
                if (self.path / name).is_file():
                    (place / name).parent.mkdir(parents=True, exist_ok=True)
                    _move(self.path / name, place / name)
        return place if place.exists() else None

    def feedback_name(self, wanted: str, ending: str = ".txt") -> str:
        """Reserve a name for a feedback file that is valid on every system, and unique in any case."""
        stem = _safe_name(wanted)
        name = next(name for name in _numbered(stem, ending) if text.folded(name) not in self._taken)
        self._taken.add(text.folded(name))
        return f"{FEEDBACK}/{name}"

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        """Write a file atomically, and record its digest so that a later edit can be detected."""
        digest, path = hashlib.sha256(), self.path / name
        with _as_usage_error(path, "written"):
            self._unfinished.unlink(missing_ok=True)
            with self._unfinished.open("xb") as file:
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
            self.cache.record_written(name, digest.hexdigest())
            self._keep_if_edited(name, path)
            _move(self._unfinished, path)
        self._current.add(name)

    def create(self, name: str, content: bytes) -> None:
        """Make a file that is the teacher's from then on. If it exists, it is left alone."""
        path = self.path / name
        with _as_usage_error(path, "written"), contextlib.suppress(FileExistsError), path.open("xb") as file:
            file.write(content)

    def remove_outdated(self) -> None:
        """Remove what only an earlier run wrote, such as feedback for a learner who has left."""
        current = {text.folded(name): name for name in self._current}
        for name in sorted(self.cache.names_written() - self._current):
            same_file = current.get(text.folded(name))  # The same file, on a disk that ignores capitals.
            path = self.path / name
            if name_fault(name) or not path.exists() or (same_file and is_same(path, self.path / same_file)):
                continue
            with _as_usage_error(path, "removed"):
                self._keep_if_edited(name, path)
                path.unlink(missing_ok=True)

    def _keep_if_edited(self, name: str, path: Path) -> None:
        """Move the file to `edited/`, unless its content is something that sandtutor wrote."""
        try:
            with path.open("rb") as file:
                if self.cache.was_written(name, hashlib.file_digest(file, "sha256").hexdigest()):
                    return
        except FileNotFoundError:
            return
        (self.path / EDITED).mkdir(exist_ok=True)
        names = _numbered(f"{EDITED}/{path.stem}", path.suffix)
        self.set_aside.append(next(one for one in names if not os.path.lexists(self.path / one)))
        _move(path, self.path / self.set_aside[-1])


@contextlib.contextmanager
def _as_usage_error(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            f"{path} cannot be {action}: {error.strerror}. If it is open in another program, close it. "
            "Then run the same command again: the grades are saved."
        ) from None


def _move(source: Path, target: Path) -> None:
    """Rename a file. On Windows, retry: a virus scanner briefly opens each new file, which blocks that."""
    for pause in _RETRY_SECONDS if sys.platform == "win32" else ():
        try:
            os.replace(source, target)
            return
        except PermissionError:
            time.sleep(pause)
    os.replace(source, target)


def _safe_name(wanted: str) -> str:
    """A file name without characters that a system refuses, or that a shell or spreadsheet acts on."""
    stem = _UNSAFE.sub("_", wanted).encode()[:180].decode(errors="ignore")
    return f"_{stem}" if text.is_device(stem) else stem


def _numbered(stem: str, ending: str) -> Iterator[str]:
    """Yield `a.txt`, `a-2.txt`, `a-3.txt` and so on."""
    return (f"{stem}{f'-{number}' * (number > 1)}{ending}" for number in itertools.count(1))
