"""The interface of every back end: Backend, Cell and their data. No code above this package needs more."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from enum import IntEnum, StrEnum
from typing import Self

from msgspec import Struct

from sandtutor.errors import SandboxError, UsageError
from sandtutor.result import Isolation

OUR_PACKAGE = "<sandtutor>"  # What `host_paths` shows in place of our own folder.
MAX_ENTRIES = 2000  # Files and folders in one work folder.
FEATURE_NAME = r"[A-Za-z0-9_]{1,60}(\.[A-Za-z0-9_]{1,60})?"  # A module, or a name in one.
MAX_DEPTH = 32  # Files in folders deeper than this are not brought back.


class CellLostError(SandboxError):
    """Something outside the run ended the cell. Nothing of the run remains, so it can be tried again."""

    def __init__(self, message: str, *, after_seconds: float = 0) -> None:
        super().__init__(message)
        self.after_seconds = after_seconds


class UnsupportedFeatureError(UsageError):
    """A program needs something that this back end does not have.

    It is not at fault, so it gets no Result.
    """

    def __init__(self, what: str) -> None:
        super().__init__(
            f"This needs {what}, which the WebAssembly sandbox does not have. That is a limit of this "
            "sandbox, so there is no result. To run it, use --backend container, or Linux or WSL 2."
        )
        self.what = what


def plain_name(package: str) -> str:
    """Normalise a package's name, so that `Foo-Bar` and `foo_bar` compare equal."""
    return package.lower().replace("-", "_").replace(".", "_")


class Stream(StrEnum):
    """A cell's byte streams. CONTROL carries our commands in and reports out; the rest are the program's."""

    STDIN = "stdin"
    STDOUT = "stdout"
    STDERR = "stderr"
    CONTROL = "control"


class Interruption(IntEnum):
    """A reason to interrupt a guest, with the number on Linux of the signal that it gets."""

    CTRL_C = 2  # A person pressed it.
    ASK_IF_STUCK = 23  # Report whether the loop that is running can never end, and go on.
    STOP = 24  # Report where the program is, and end.


class CellSpec(Struct, frozen=True):
    """The limits that a cell is started with, and the packages that it has preloaded.

    `cpu_seconds` is only a backstop for the cell's whole life. `packages` do not count against its limits.
    """

    memory_bytes: int
    disk_bytes: int
    cpu_seconds: int
    packages: tuple[str, ...] = ()


class Usage(Struct, frozen=True):
    """What a cell has used so far, and which limits it has met.

    `starved_seconds` is the time that it was ready to run but had no core. `peak_memory` is in bytes.
    `threads_refused` means that a new thread was denied, and `threads_exceeded` that polling found too many.
    """

    starved_seconds: float = 0
    peak_memory: int = 0
    disk_full: bool = False
    threads_refused: bool = False
    threads_exceeded: bool = False


class Cell(ABC):
    """One sandboxed process, for one use, by one thread. All that comes out of it is untrusted."""

    host_paths: Mapping[str, str]
    """Path prefixes that may show in its messages, and what to show in their place."""

    return_code: int | None = None
    """Set once the process has ended and `receive` has returned all that it wrote."""

    @abstractmethod
    def send(self, stream: Stream, data: bytes) -> None:
        """Queue bytes without blocking. On STDIN, empty bytes end the input."""

    @abstractmethod
    def receive(self, timeout: float) -> list[tuple[Stream, bytes]]:
        """Wait up to `timeout` seconds for output, and write queued input meanwhile.

        Output that was written before a CONTROL chunk is returned before it.
        """

    @abstractmethod
    def cpu_seconds(self) -> float: ...

    @abstractmethod
    def usage(self) -> Usage: ...

    def lower_priority(self, nice: int) -> None:  # noqa: B027
        """Raise the cell's nice value to this, if the back end can. It may be repeated."""

    @abstractmethod
    def interrupt(self, reason: Interruption) -> None:
        """Send the guest a signal, which it may ignore."""

    @abstractmethod
    def kill(self) -> None: ...

    @abstractmethod
    def files(self, budget: int, unchanged: Mapping[str, bytes]) -> Iterator[tuple[str, int, bytes | None]]:
        """Yield the name, size and content of each file in the work folder that differs from `unchanged`.

        Once `budget` bytes are used up, the content is None.
        """

    @abstractmethod
    def close(self) -> None:
        """Destroy the cell and its work folder."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Backend(ABC):
    """A source of cells. It is safe to share among threads."""

    isolation: Isolation

    missing: Mapping[str, str]
    """Each layer that is not in force: why not, and how to get it."""

    caveats: tuple[str, ...]
    """What holds less tightly on this machine."""

    packages: frozenset[str] | None = None
    """The packages that its cells can import, also by `plain_name`. None means all that the host can."""

    how_to_add_packages = ""
    """Advice for a missing package, with `{}` where the `--package` options go."""

    @abstractmethod
    def prepare(self, spec: CellSpec) -> None:
        """Say that cells of this spec will be needed, so that some can be started ahead."""

    @abstractmethod
    def start_cell(self, spec: CellSpec) -> Cell:
        """Return a new cell that is locked down and waits for its job, or raise SandboxError."""

    @abstractmethod
    def close(self) -> None:
        """Destroy every cell, and wait until no process or folder is left."""
