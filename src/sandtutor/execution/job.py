"""A program to run, with its input and options."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.policy import Policy
from sandtutor.submission import Code, Submission, submit

MAX_STDIN_BYTES = 64 << 20
_MAX_ARGS_CHARACTERS = 1 << 20
_PAGE = 4096


class Job(Struct, frozen=True):
    """A submission, its input, and what to record while it runs."""

    submission: Submission
    stdin: bytes = b""
    args: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()  # Names that the exercise does not allow.
    takes_snapshot: bool = False  # Take a snapshot of the variables if an exception ends the program.
    # Trace `all` of the program or only a test's `calls` into it, or record those calls as a `script`.
    trace: Literal["", "all", "calls", "script"] = ""
    records_objects: bool = False  # The trace is for the stepper: longer, and with frames and objects.
    seed: int | None = None  # For `random`, so that a second run draws the same numbers.
    prelude: str | None = None  # The exercise's code that runs before the learner's.
    stopped_lines: tuple[int, ...] = ()  # A notebook's top-level statements on these lines are not run.
    is_watched: bool = False  # A person sees the console and can stop the run, so the program may sleep.
    stopped_after: float | None = None  # For a trace: the seconds after which the first run met a limit.
    stuck_at: tuple[str, int] | None = None  # For a trace: the file and line of a loop that can never end.

    @classmethod
    def of(cls, code: Code | Submission, stdin: str | bytes = "", args: Sequence[str] = ()) -> Self:
        """Make a Job from a caller's arguments. Raises UsageError if they cannot be used."""
        if not isinstance(stdin, str | bytes):
            raise UsageError(f"stdin must be str or bytes, not {type(stdin).__name__}.")
        data = stdin.encode(errors="replace") if isinstance(stdin, str) else stdin
        if len(data) > MAX_STDIN_BYTES:
            raise UsageError(f"A program's input may be {MAX_STDIN_BYTES >> 20} MB at most.")
        if (
            isinstance(args, str)
            or not isinstance(args, Sequence)
            or not all(isinstance(a, str) for a in args)
        ):
            raise UsageError("args must be a list of strings, such as ['-n', '3'].")
        if sum(len(arg) + 1 for arg in args) > _MAX_ARGS_CHARACTERS:
            raise UsageError("A program's arguments may be 1 MB at most.")
        submission = code if isinstance(code, Submission) else submit(code)
        return cls(submission, data, tuple(map(str, args)))

    def to_be_explained(self) -> Self:
        """The same job with a snapshot at a crash, and a random seed that a second, traced run can reuse."""
        return replace(self, takes_snapshot=True, seed=int.from_bytes(os.urandom(16)))

    def check_fits(self, policy: Policy, extra: Iterable[str] = ()) -> None:
        """Raise UsageError unless the files, with the `extra` contents, fit in the policy's work folder."""
        size = sum(len(content) + _PAGE for content in (*self.submission.files().values(), *extra))
        if size >= policy.disk_mb << 20:
            raise UsageError(
                f"The submitted files take {size / (1 << 20):.1f} MB, and the work folder holds "
                f"{policy.disk_mb} MB. Raise --disk-mb, or submit less."
            )
