"""Makes a whole class's folder, either new or as a backup of another. A failure leaves nothing behind."""

import contextlib
import itertools
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from sandtutor import storage
from sandtutor.class_folder import DATABASE, WORK, ClassFolder, Invitation, is_class
from sandtutor.class_folder.address import ClassAddress
from sandtutor.class_folder.link_files import LinkFiles
from sandtutor.errors import UsageError

_DAMAGED = ("SQLITE_NOTADB", "SQLITE_CORRUPT")


def new_class(path: Path, address: ClassAddress, learners: Sequence[tuple[str, str]]) -> Invitation:
    """Make a class, with the files of its links, and return the teacher's invitation."""
    if is_class(path):
        raise UsageError(f"{path} is a class already. Add learners to it with: sandtutor class add")
    with _empty_folder(path):
        folder, (teacher, *others) = ClassFolder.create(path, address, learners)
        folder.close()
        files = LinkFiles(path)
        files.write_learners((one.person.id, one.person.name, one.link) for one in others)
        files.write_teacher(teacher.link)
    return teacher


def back_up(folder: ClassFolder, out: Path) -> list[str]:
    """Copy a class that may be in use, without the files of its links. Returns whose work is too damaged.

    Each database is copied as it is at one moment. Until the copy is whole, `out` is not a class.
    """
    if folder.path.resolve() in out.resolve().parents:
        raise UsageError(f"{out} is inside the class's folder. Put the backup somewhere else.")
    damaged = []
    with _empty_folder(out):
        (out / WORK).mkdir(mode=0o700)
        _copy(folder.path / DATABASE, unfinished := out / ".unfinished")
        for person in [folder.teacher(), *folder.learners()]:
            source = folder.work_file(person)
            try:
                if source.exists():
                    _copy(source, out / WORK / source.name)
            except _DamagedError:  # It must not cost the others their backup.
                shutil.copyfile(source, out / WORK / source.name)
                damaged.append(person.name)
        unfinished.rename(out / DATABASE)
    return damaged


class _DamagedError(storage.StorageError):
    """A file is no database, or a broken one."""


def _copy(source: Path, target: Path) -> None:
    target.touch(mode=0o600)
    try:
        with (
            contextlib.closing(
                sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)
            ) as original,
            contextlib.closing(sqlite3.connect(target)) as copy,
        ):
            original.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")  # So that it is one file, even after it is read.
    except sqlite3.Error as error:
        kind = _DamagedError if error.sqlite_errorname.startswith(_DAMAGED) else storage.StorageError
        advice = storage.advice(error, "Restore it from an earlier backup.")
        raise kind(f"{source} cannot be copied to {target.parent}: {error}. {advice}") from None


@contextlib.contextmanager
def _empty_folder(path: Path) -> Iterator[None]:
    """Make a folder to fill, or take an empty one. After a failure, it is as it was."""
    made = [*itertools.takewhile(lambda one: not one.exists(), [path, *path.parents])]
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise UsageError(f"{path} has files in it. Name a new folder, or an empty one.")
    except OSError as error:
        raise UsageError(f"{path} cannot be made a folder: {error.strerror}.") from None
    try:
        yield
    except FileExistsError:  # Another command is filling it, so the files are not ours.
        raise UsageError(f"{path} has files in it. Name a new folder, or an empty one.") from None
    except BaseException:
        with contextlib.suppress(OSError):
            shutil.rmtree(path / WORK, ignore_errors=True)
            for file in path.iterdir():
                file.unlink()
            for one in made:
                one.rmdir()
        raise
