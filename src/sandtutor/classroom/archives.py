"""Lists what a folder or a zip holds. Nothing is unpacked to the disk, and a file is read only if wanted."""

import contextlib
import functools
import io
import os
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import IO

from msgspec import Struct

from sandtutor import text
from sandtutor.errors import UsageError
from sandtutor.submission import CLUTTER, is_link, is_same, read_file

MAX_MEMBERS = 200_000
MAX_INNER_MEMBERS = 50_000
MAX_INNER_ZIP_BYTES = 100_000_000
MAX_DEPTH = 32
MAX_NAME = 1024
_MAX_ACCENTS = 60
_INDEX_BYTES_EACH = 160
_LITTER = {"thumbs.db", "desktop.ini"}
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class UnreadableError(UsageError):
    """Its message goes on from a file's name."""


class TooManyError(UnreadableError):
    """A folder or zip lists more files than are allowed."""


class Allowance:
    """How many more files may be listed. A learner's zips share one, so that nesting them gains nothing."""

    def __init__(self, most: int) -> None:
        self.most = self.left = most

    def spend(self, files: int) -> None:
        self.left -= files
        if self.left < 0:
            raise TooManyError(f"holds more than {self.most:,} files")


class Member(Struct, frozen=True, gc=False):
    """A file that can `load`, one that was skipped for a `problem`, or else a folder.

    Of two files, the one with the higher `upload` reached the LMS later.
    """

    parts: tuple[str, ...]
    size: int = 0
    load: Callable[[int], bytes] | None = None
    problem: str | None = None
    upload: int | None = None

    @property
    def name(self) -> str:
        return text.shorten("/".join(self.parts), 200)

    @property
    def is_folder(self) -> bool:
        return not self.load and not self.problem

    @property
    def is_zip(self) -> bool:
        return bool(self.load) and self.parts[-1].lower().endswith(".zip")

    def at(self, *parts: str) -> "Member":
        return Member(parts, self.size, self.load, self.problem, self.upload)

    def read(self, most: int) -> bytes:
        if not self.load:
            raise UnreadableError(self.problem)
        if self.size > most:
            raise UnreadableError(f"is larger than {most // 1_000_000} MB")
        try:
            return self.load(self.size)
        except OSError as error:
            raise UnreadableError(f"cannot be read ({error.strerror or error})") from None
        except _DAMAGE:
            raise UnreadableError("is damaged") from None

    def unzipped(self, allowance: Allowance) -> list["Member"]:
        return _zip_members(io.BytesIO(self.read(MAX_INNER_ZIP_BYTES)), allowance)


@contextlib.contextmanager
def opened(path: Path, leave_out: Collection[Path] = ()) -> Iterator[list[Member]]:
    with contextlib.ExitStack() as files:
        try:
            if path.is_dir():
                members = _folder_members(path.resolve(), [one.resolve() for one in leave_out])
            elif stat.S_ISREG(path.stat().st_mode):
                members = _zip_members(files.enter_context(path.open("rb")), Allowance(MAX_MEMBERS))
            else:
                raise UnreadableError("is not a folder or a zip")
        except FileNotFoundError:
            raise UsageError(f"{path}: there is no such file or folder.") from None
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}.") from None
        except UnreadableError as error:
            raise UsageError(
                f"{path} {error}. Name the download, or a folder with a file or folder for each learner."
            ) from None
        yield members


def lone_file(path: Path) -> Member:
    return Member((path.name,), path.stat().st_size, functools.partial(read_file, os.path.realpath(path)))


def is_clutter(name: str) -> bool:
    if name.startswith(".") and not name.startswith("._"):
        return "_assignsubmission_" not in name  # Moodle's folder for someone whose first name is a dot.
    return name in CLUTTER or name.startswith(("._", "~$")) or name.lower() in _LITTER


def _folder_members(top: Path, leave_out: list[Path]) -> list[Member]:
    names = {text.folded(one.name) for one in leave_out}

    def is_left_out(entry: os.DirEntry[str]) -> bool:
        """Not by its path, which may have been typed with other capitals."""
        return text.folded(entry.name) in names and any(is_same(entry.path, one) for one in leave_out)

    members: list[Member] = []
    allowance = Allowance(MAX_MEMBERS)
    pending: list[tuple[str, tuple[str, ...]]] = [(str(top), ())]
    while pending:
        folder, parts = pending.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not is_clutter(entry.name) and not is_left_out(entry):
                        name = _tidy(os.fsencode(entry.name).decode(errors="backslashreplace"))
                        members.append(_on_disk(entry, (*parts, name)))
                        if members[-1].is_folder:
                            pending.append((entry.path, members[-1].parts))
                        allowance.spend(1)
        except OSError as error:
            if not parts:
                raise
            members.append(Member(parts, problem=f"cannot be read ({error.strerror})"))
    return members


def _on_disk(entry: os.DirEntry[str], parts: tuple[str, ...]) -> Member:
    about = entry.stat(follow_symlinks=False)
    if problem := _problem(parts, stat.S_IFLNK if is_link(about) else about.st_mode):
        return Member(parts, problem=problem)
    if stat.S_ISDIR(about.st_mode):
        return Member(parts)
    return Member(parts, about.st_size, functools.partial(read_file, entry.path))


def _problem(parts: tuple[str, ...], mode: int) -> str | None:
    if stat.S_ISLNK(mode):
        return "is a link"
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is not an ordinary file"
    return f"lies more than {MAX_DEPTH} folders deep" if len(parts) > MAX_DEPTH else None


class _Bounded:
    """zipfile reads a zip's whole index in one go, and makes an object of each entry, before we can count."""

    def __init__(self, file: IO[bytes], allowance: Allowance) -> None:
        self._file, self._size = file, file.seek(0, os.SEEK_END)
        self.allowance: Allowance | None = allowance
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if self.allowance and size > 0:
            try:
                self.allowance.spend(min(size, self._size) // _INDEX_BYTES_EACH)
            except TooManyError:
                raise TooManyError("has too long a list of files") from None
        return self._file.read(size)


def _zip_members(file: IO[bytes], allowance: Allowance) -> list[Member]:
    size, bounded, before = file.seek(0, os.SEEK_END), _Bounded(file, allowance), allowance.left
    try:
        archive = zipfile.ZipFile(bounded)
    except UnreadableError:
        raise
    except (*_DAMAGE, OSError):
        file.seek(0)
        raise UnreadableError(
            "is a damaged or incomplete zip" if file.read(2) == b"PK" else "is not a zip"
        ) from None
    bounded.allowance = None
    allowance.spend(max(len(archive.filelist) - (before - allowance.left), 0))
    if sum(info.compress_size for info in archive.filelist) > size:
        raise UnreadableError("is a zip whose files overlap, as a zip bomb's do")
    return [member for info in archive.filelist if (member := _in_zip(archive, info))]


def _in_zip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member | None:
    name = info.orig_filename
    name = _tidy(name) if info.flag_bits & _UTF8_NAME else _unmarked_name(name)
    name = name.replace("\\", "/")
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if name.startswith("/") or name[1:3] == ":/" or ".." in parts:
        # With no first part, it belongs to no learner.
        owner = "" if name.startswith(("/", "..")) or name[1:3] == ":/" or parts[0] == ".." else parts[0]
        return Member((owner, name), problem="has a path that leads out of its folder") if parts else None
    kept = next((number for number, part in enumerate(parts) if is_clutter(part)), len(parts))
    if kept < len(parts) or name.endswith("/") or not parts:
        return (
            Member(parts[: min(kept, MAX_DEPTH)]) if kept else None
        )  # Someone may have handed in nothing else.
    problem = _problem(parts, info.external_attr >> 16)
    if len(name) >= MAX_NAME:
        problem = "has too long a name"
    elif info.flag_bits & _ENCRYPTED:
        problem = "needs a password"
    elif info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # zipfile unpacks the other kinds in steps of unbounded size.
        problem = "is compressed in an unusual way (not Deflate)"
    if problem:
        return Member(parts[: MAX_DEPTH + 1], problem=problem)
    return Member(parts, info.file_size, functools.partial(_unpack, archive, info))


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo, size: int) -> bytes:
    with archive.open(info) as file:
        return file.read(size + 1)


def _unmarked_name(name: str) -> str:
    """macOS and many servers write UTF-8 into a zip without saying so, and zipfile reads that as cp437."""
    try:
        return _tidy(name.encode("cp437").decode())
    except UnicodeError:
        return name[:MAX_NAME]


def _tidy(name: str) -> str:
    """The time to sort a run of accents grows with the square of its length, so a long one is left."""
    name = name[:MAX_NAME]
    if name.isascii() or sum(map(bool, map(unicodedata.combining, name))) > _MAX_ACCENTS:
        return name
    return unicodedata.normalize("NFC", name)
