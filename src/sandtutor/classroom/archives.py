"""Lists the files in a folder or a zip, which may be hostile.

Nothing is unpacked to the disk, and a file is read only on request. Links, paths that lead outside and zip
bombs are skipped or refused with a reason.
"""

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
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class UnreadableError(UsageError):
    """A file cannot be read. The message is a phrase to follow its name, such as "is damaged"."""


class TooManyFilesError(UnreadableError):
    """A folder or zip lists more files than are allowed."""


class FileBudget:
    """How many more files may be listed. A learner's zips share one, so nesting cannot raise the limit."""

    def __init__(self, limit: int) -> None:
        self.limit = self.left = limit

    def spend(self, files: int) -> None:
        self.left -= files
        if self.left < 0:
            raise TooManyFilesError(f"holds more than {self.limit:,} files")


class Member(Struct, frozen=True, gc=False):
    """One entry of a folder or zip. `parts` is its path.

    A readable file has `load`, a skipped file has a `problem`, and a folder has neither. Of two files, the
    one with the higher `upload` reached the LMS later.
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
        """The same file under another path."""
        return Member(parts, self.size, self.load, self.problem, self.upload)

    def read(self, max_bytes: int) -> bytes:
        if not self.load:
            raise UnreadableError(self.problem)
        if self.size > max_bytes:
            raise UnreadableError(f"is larger than {max_bytes // 1_000_000} MB")
        try:
            return self.load(self.size)
        except OSError as error:
            raise UnreadableError(f"cannot be read ({error.strerror or error})") from None
        except _ZIP_ERRORS:
            raise UnreadableError("is damaged") from None

    def unzipped(self, budget: FileBudget) -> list["Member"]:
        """The entries of this file, which is itself a zip."""
        return _zip_members(io.BytesIO(self.read(MAX_INNER_ZIP_BYTES)), budget)


@contextlib.contextmanager
def opened(path: Path, leave_out: Collection[Path] = ()) -> Iterator[list[Member]]:
    """List a folder or zip, without the paths in `leave_out`. Its files can be read until the block ends."""
    with contextlib.ExitStack() as files:
        try:
            if path.is_dir():
                members = _folder_members(path.resolve(), [one.resolve() for one in leave_out])
            elif stat.S_ISREG(path.stat().st_mode):
                members = _zip_members(files.enter_context(path.open("rb")), FileBudget(MAX_MEMBERS))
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


def single_file(path: Path) -> Member:
    return Member((path.name,), path.stat().st_size, functools.partial(read_file, os.path.realpath(path)))


def is_clutter(name: str) -> bool:
    """Whether to ignore this name: a hidden file, or one that the system or an editor made."""
    if name.startswith(".") and not name.startswith("._"):
        return "_assignsubmission_" not in name  # Moodle's folder for someone whose first name is a dot.
    return name in CLUTTER or name.startswith(("._", "~$")) or name.lower() in _SYSTEM_FILES


def _folder_members(top: Path, leave_out: list[Path]) -> list[Member]:
    """List a folder and its subfolders, without following links."""
    names = {text.folded(one.name) for one in leave_out}

    def is_left_out(entry: os.DirEntry[str]) -> bool:
        # Paths are not compared as text, since one may have been typed with other capitals.
        return text.folded(entry.name) in names and any(is_same(entry.path, one) for one in leave_out)

    members: list[Member] = []
    budget = FileBudget(MAX_MEMBERS)
    pending: list[tuple[str, tuple[str, ...]]] = [(str(top), ())]
    while pending:
        folder, parts = pending.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not is_clutter(entry.name) and not is_left_out(entry):
                        name = _clean_name(os.fsencode(entry.name).decode(errors="backslashreplace"))
                        members.append(_disk_member(entry, (*parts, name)))
                        if members[-1].is_folder:
                            pending.append((entry.path, members[-1].parts))
                        budget.spend(1)
        except OSError as error:
            if not parts:
                raise
            members.append(Member(parts, problem=f"cannot be read ({error.strerror})"))
    return members


def _disk_member(entry: os.DirEntry[str], parts: tuple[str, ...]) -> Member:
    info = entry.stat(follow_symlinks=False)
    if problem := _problem(parts, stat.S_IFLNK if is_link(info) else info.st_mode):
        return Member(parts, problem=problem)
    if stat.S_ISDIR(info.st_mode):
        return Member(parts)
    return Member(parts, info.st_size, functools.partial(read_file, entry.path))


def _problem(parts: tuple[str, ...], mode: int) -> str | None:
    """Why an entry with this path and file mode must be skipped, if it must."""
    if stat.S_ISLNK(mode):
        return "is a link"
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is not an ordinary file"
    return f"lies more than {MAX_DEPTH} folders deep" if len(parts) > MAX_DEPTH else None


class _BudgetedFile:
    """A zip file that charges a budget for the size of the index that is read from it.

    zipfile reads the whole index and makes an object for each entry before we could count them.
    """

    def __init__(self, file: IO[bytes], budget: FileBudget) -> None:
        self._file, self._size = file, file.seek(0, os.SEEK_END)
        self.budget: FileBudget | None = budget
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if self.budget and size > 0:
            try:
                self.budget.spend(min(size, self._size) // _INDEX_BYTES_EACH)
            except TooManyFilesError:
                raise TooManyFilesError("has too long a list of files") from None
        return self._file.read(size)


def _zip_members(file: IO[bytes], budget: FileBudget) -> list[Member]:
    """List a zip without unpacking it. Raises UnreadableError if it is damaged or a zip bomb."""
    size, budgeted, before = file.seek(0, os.SEEK_END), _BudgetedFile(file, budget), budget.left
    try:
        archive = zipfile.ZipFile(budgeted)
    except UnreadableError:
        raise
    except (*_ZIP_ERRORS, OSError):
        file.seek(0)
        raise UnreadableError(
            "is a damaged or incomplete zip" if file.read(2) == b"PK" else "is not a zip"
        ) from None
    budgeted.budget = None
    budget.spend(max(len(archive.filelist) - (before - budget.left), 0))
    if sum(info.compress_size for info in archive.filelist) > size:
        raise UnreadableError("is a zip whose files overlap, as a zip bomb's do")
    return [member for info in archive.filelist if (member := _zip_member(archive, info))]


def _zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Member | None:
    """The Member for one entry of a zip, or None if it is to be ignored."""
    name = info.orig_filename
    name = _clean_name(name) if info.flag_bits & _UTF8_NAME else _decode_unflagged_name(name)
    name = name.replace("\\", "/")
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if name.startswith("/") or name[1:3] == ":/" or ".." in parts:
        # An empty first part means that it belongs to no learner.
        owner = "" if name.startswith(("/", "..")) or name[1:3] == ":/" or parts[0] == ".." else parts[0]
        return Member((owner, name), problem="has a path that leads out of its folder") if parts else None
    kept = next((number for number, part in enumerate(parts) if is_clutter(part)), len(parts))
    if kept < len(parts) or name.endswith("/") or not parts:
        # Keep the folder above the clutter, or a learner who handed in nothing else would have no row.
        return Member(parts[: min(kept, MAX_DEPTH)]) if kept else None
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


def _decode_unflagged_name(name: str) -> str:
    """Decode a name that lacks the zip's UTF-8 flag.

    macOS and many servers write UTF-8 without the flag, and zipfile then reads it as cp437.
    """
    try:
        return _clean_name(name.encode("cp437").decode())
    except UnicodeError:
        return name[:MAX_NAME]


def _clean_name(name: str) -> str:
    """Shorten a name and normalise its accents, unless it has very many: that takes quadratic time."""
    name = name[:MAX_NAME]
    if name.isascii() or sum(map(bool, map(unicodedata.combining, name))) > _MAX_ACCENTS:
        return name
    return unicodedata.normalize("NFC", name)
