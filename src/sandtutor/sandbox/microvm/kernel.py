"""Finds a Linux kernel for the VM, and the modules that its serial port needs."""

import gzip
import lzma
import os
import re
import shutil
import subprocess
from pathlib import Path

from sandtutor.errors import SandboxError, UsageError
from sandtutor.sandbox import builds

_CLOUD_KERNEL = "linux-image-cloud-amd64"
_NEEDED = ("virtio_mmio", "virtio_console")
_ADVICE = "Name one with --kernel DIR/boot/vmlinuz-VERSION, whose modules are in DIR/lib/modules/VERSION."


def find(scratch: Path) -> Path:
    """Download Debian's cloud kernel, which boots fastest, into `scratch`, or take the newest in /boot."""
    if package := _debian_package():
        builds.show_progress(f"Downloading {package}.")
        fetched = subprocess.run(
            ["apt-get", "download", "-qq", package], cwd=scratch, capture_output=True, check=False
        )
        unpack = ["dpkg-deb", "-x", *map(str, scratch.glob("*.deb")), str(scratch)]
        if not fetched.returncode and not subprocess.call(unpack):
            return next(scratch.glob("boot/vmlinuz-*"))
    for installed in sorted(Path("/boot").glob("vmlinuz-*"), key=os.path.getmtime, reverse=True):
        if os.access(installed, os.R_OK):
            return installed
    update = f"apt could not download {package}: run `apt-get update`, or " if package else ""
    raise SandboxError(
        f"The guest needs a Linux kernel, and /boot has none that you can read. {update}{_ADVICE}"
    )


def _debian_package() -> str | None:
    """The name of the current cloud kernel's package, or None where apt does not know one."""
    if not shutil.which("apt-cache"):
        return None
    depends = subprocess.run(
        ["apt-cache", "depends", _CLOUD_KERNEL], capture_output=True, text=True, check=False
    )
    found = re.search(r"linux-image-\d\S+", depends.stdout)
    return found[0] if found else None


def modules_for(kernel: Path) -> list[bytes]:
    """Return the code of the modules that `kernel` needs, uncompressed and in the order to load them."""
    version, top = kernel.name.removeprefix("vmlinuz-"), kernel.absolute().parent.parent
    places = (top / above / "modules" / version for above in ("lib", "usr/lib"))
    folder = next(filter(Path.is_dir, places), None)
    if not folder or not os.access(kernel, os.R_OK):
        raise UsageError(f"{kernel} is not a kernel that can be read, with its modules. {_ADVICE}")
    files = {_module_name(path.name): path for path in folder.rglob("*.ko*")}
    built_in = {*map(_module_name, (folder / "modules.builtin").read_text().split())}
    loaded: dict[str, bytes] = {}

    def add(name: str) -> None:
        if name in loaded or name in built_in:
            return
        if name not in files:
            raise UsageError(f"{kernel} has no {name} module, which a microVM needs. {_ADVICE}")
        code = _unpacked(files[name])
        needs = re.search(rb"\0depends=([\w,-]+)\0", code)
        for other in needs[1].decode().split(",") if needs else ():
            add(_module_name(other))
        loaded[name] = code

    for name in _NEEDED:
        add(name)
    return [*loaded.values()]


def _module_name(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0].replace("-", "_")


def _unpacked(path: Path) -> bytes:
    if path.suffix == ".zst":
        if not shutil.which("zstd"):
            raise SandboxError("This kernel's modules are packed with zstd. Install it: `apt install zstd`.")
        return subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout
    if path.suffix == ".xz":
        return lzma.decompress(path.read_bytes())
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
