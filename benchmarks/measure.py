"""Shared by the benchmarks: the plain Python baseline, memory measurement, and the table of results."""

import contextlib
import os
import platform
import sys
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path


def family() -> list[int]:
    """Return the ids of this process and its descendants."""
    parents = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            parents[int(entry)] = int(
                Path(f"/proc/{entry}/stat").read_bytes().rpartition(b") ")[2].split()[1]
            )
    found = [os.getpid()]
    for pid in found:
        found += [child for child, parent in parents.items() if parent == pid]
    return found


def pss_mb(pids: list[int]) -> float:
    """Return the total proportional set size of these processes, in which a shared page counts once."""
    lines = [line for pid in pids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024


class Table:
    """Prints figures beside their targets. `finish` exits with 1 if a target was missed."""

    def __init__(self, layers: tuple[str, ...]) -> None:
        self._missed = False
        cores = len(os.sched_getaffinity(0))
        print(f"Linux {platform.release()} {platform.machine()}, {cores} cores", end=", ")
        print(f"Python {platform.python_version()}")
        print(f"layers: {', '.join(layers)}\n")

    def row(self, name: str, figure: str, target: str = "", *, met: bool = True) -> None:
        self._missed |= not met
        print(f"{name:44}{figure:36}{target}{'' if met else '  MISSED'}".rstrip(), flush=True)

    def finish(self) -> None:
        sys.exit(int(self._missed))


@contextlib.contextmanager
def bare_python() -> Iterator[list[object]]:
    """Yield `python -I -c` in an empty virtual environment: the command for a bare start."""
    with tempfile.TemporaryDirectory() as folder:
        venv.create(folder, symlinks=True)
        yield [Path(folder, "bin/python"), "-I", "-c"]
