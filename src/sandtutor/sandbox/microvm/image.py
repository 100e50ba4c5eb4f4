"""Builds and finds the VM's image: a kernel, and an initramfs with all of its files. The VM has no disk."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from sandtutor.errors import SandboxError
from sandtutor.sandbox import builds
from sandtutor.sandbox.microvm import MODULES

KERNEL, FILES = "kernel", "initramfs"
SCIENCE = ("numpy", "pandas", "matplotlib")
_INFO = "image.json"
_CONSOLE = (5, 1)


class ImageInfo(msgspec.Struct):
    """What is saved beside an image: the paths of its Python and that Python's home, and a serial number.

    `serial` is new with each build, so that no snapshot outlives its image.
    """

    serial: str
    python: str
    home: str


class VmImage:
    """A finished image in the build cache."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.info = msgspec.json.decode((folder / _INFO).read_bytes(), type=ImageInfo)
        self.megabytes = (folder / FILES).stat().st_size >> 20


def _name() -> str:
    return builds.name_for("image", builds.release())


def find() -> VmImage:
    """Return the image for this release, or raise SandboxError that says how to build it."""
    try:
        return VmImage(builds.BuildCache("microvm").find(_name()) or Path(os.devnull))
    except (OSError, ValueError):
        raise SandboxError(
            "The microvm back end has no guest image for this version of sandtutor. "
            "To build it, run `sandtutor setup microvm`."
        ) from None


def build(*, kernel_file: Path | None, science: bool, packages: Sequence[str]) -> None:
    """Build the image anew, and discard every older image and snapshot."""
    from sandtutor.sandbox.microvm import contents, kernel

    files = contents.gather([*filter(contents.is_installed, SCIENCE if science else ()), *packages])

    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            source = kernel_file or kernel.find(Path(scratch))
            modules = kernel.modules_for(source)
            shutil.copyfile(source, folder / KERNEL)
        builds.show_progress(f"Packing {source.name}, Python and {len(files):,} files.")
        with (folder / FILES).open("wb") as file:
            archive = _CpioArchive(file)
            archive.add("/dev/console", stat.S_IFCHR | 0o600, device=_CONSOLE)
            for place in ("/proc", "/sandbox/work", MODULES):
                archive.add_folder(place)
            for number, module in enumerate(modules):
                archive.add(f"{MODULES}/{number:02}", stat.S_IFREG | 0o400, module)
            for name, path in files.items():
                archive.add(name, stat.S_IFREG | 0o755, path.read_bytes(), int(path.stat().st_mtime))
            archive.finish()
        info = ImageInfo(os.urandom(8).hex(), str(contents.python()), sys.base_prefix)
        (folder / _INFO).write_bytes(msgspec.json.encode(info))

    cache = builds.BuildCache("microvm")
    folder = cache.ensure(_name(), fill, again=True)
    for old in {*cache.folder.glob("snapshot-*"), *cache.folder.glob("image-*")} - {folder}:
        cache.discard(old.name)


class _CpioArchive:
    """Writes cpio's `newc` format, which the kernel unpacks as its initramfs."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._folders = {"/"}

    def add_folder(self, name: str) -> None:
        if name not in self._folders:
            self._folders.add(name)
            self.add(name, stat.S_IFDIR | 0o755)

    def add(
        self, name: str, mode: int, data: bytes = b"", changed: int = 0, device: tuple[int, int] = (0, 0)
    ) -> None:
        self.add_folder(os.path.dirname(name))
        path = os.fsencode(name).lstrip(b"/") + b"\0"
        fields = (0, mode, 0, 0, 1, max(changed, 0), len(data), 0, 0, *device, len(path), 0)
        for part in (b"070701" + b"%08x" * 13 % fields + path, data):
            self._file.write(part + bytes(-len(part) % 4))

    def finish(self) -> None:
        self.add("/TRAILER!!!", 0)
