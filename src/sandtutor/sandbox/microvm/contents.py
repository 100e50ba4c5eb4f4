"""Chooses which of this machine's files go into the VM: Python, some packages, and their shared libraries."""

import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from sandtutor.errors import UsageError
from sandtutor.sandbox.builds import PACKAGE
from sandtutor.sandbox.microvm import OURS, SITE

_ALWAYS_INSTALLED = ("gradescope-utils", "ipython", "msgspec", "platformdirs", "pytest")
_OUR_FILES = ("guest", "sandbox", "errors.py", "result.py", "storage.py")  # Not the course's solutions.
_LEFT_OUT = re.compile(r"(config-.*|(dist|site)-packages|ensurepip|idlelib|lib2to3|test|tkinter|turtledemo)")
_LOADED_LATE = ("libseccomp.so.2", "libgcc_s.so.1")
_SYSTEM = ("/etc/ld.so.cache", "/etc/localtime", "/usr/share/zoneinfo")


def python() -> Path:
    return Path(sys.executable).resolve()


def is_installed(package: str) -> bool:
    return any(metadata.distributions(name=package))


def gather(packages: Iterable[str]) -> dict[str, Path]:
    """Map each path in the VM to the host's file that goes there."""
    library = Path(sysconfig.get_path("stdlib"))
    own = [python(), *map(Path, _SYSTEM)]
    own += [one for one in library.iterdir() if not _LEFT_OUT.fullmatch(one.name)]
    files = {str(file): file for top in own for file in _files(top) if not file.name.startswith("_tkinter")}
    files |= {
        f"{OURS}/{file.relative_to(PACKAGE)}": file for top in _OUR_FILES for file in _files(PACKAGE / top)
    }
    for distribution in _with_requirements([*_ALWAYS_INSTALLED, *packages]):
        for name in distribution.files or ():
            if not {"..", "tests"} & {*name.parts}:
                files |= {f"{SITE}/{name}": file for file in _files(Path(str(name.locate())))}
    programs = [python(), *(file for file in files.values() if ".so" in file.suffixes)]
    return files | {path: Path(path) for path in _libraries(programs)}


def _files(top: Path) -> Iterator[Path]:
    for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
        if path.is_file() and ".opt-" not in path.name:
            yield path


def _with_requirements(names: list[str]) -> Iterator[metadata.Distribution]:
    """Yield the installed distributions of `names`, and of all that they require."""
    seen = set()
    for name in names:
        try:
            distribution = metadata.distribution(name)
        except (metadata.PackageNotFoundError, ValueError):
            raise UsageError(
                f"The guest gets its packages from this Python, which lacks {name}. "
                f"Where sandtutor is installed, run: python -m pip install {name}"
            ) from None
        if distribution.name not in seen:
            seen.add(distribution.name)
            yield distribution
            needs = map(Requirement, distribution.requires or ())
            names += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]


def _libraries(programs: list[Path]) -> set[str]:
    """The shared libraries that `programs` load, by the loader's paths, except those inside packages."""
    late = {"LD_PRELOAD": " ".join(_LOADED_LATE)}
    ldd = subprocess.run(
        ["ldd", *programs], env=os.environ | late, capture_output=True, text=True, check=False
    )
    paths = re.findall(r"(/\S+) \(0x", ldd.stdout)
    return {os.path.normpath(path) for path in paths if "-packages/" not in path}
