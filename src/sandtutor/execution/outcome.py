"""Turns what the Supervisor observed into an Outcome. The status and the error of a run are decided here."""

from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from sandtutor.errors import UsageError
from sandtutor.execution import files
from sandtutor.execution.reports import CellFailed, Frame, Loaded, Loop, Raised, TraceReport
from sandtutor.execution.supervisor import MAX_WAIT_SECONDS, Supervisor
from sandtutor.policy import Policy
from sandtutor.result import Isolation, Limit, ProgramError, Result, SafetyEvent, Status
from sandtutor.sandbox.cell import CellLostError
from sandtutor.submission import MAX_SOURCE_BYTES, UNDECODABLE, Submission, Unreadable

_R = TypeVar("_R", bound=Raised)
_BLOCKED = 126
_UNREADABLE: dict[Unreadable, str] = {
    "too_large": f"is larger than {MAX_SOURCE_BYTES // 1_000_000} MB, the most that a program may be",
    "binary": "is a binary file, not Python source text",
    "encoding": UNDECODABLE,
    "too_deep": "is too deeply nested, or too large, for Python to read",
}
# By Linux's numbers, which a cell uses on any host.
_SIGNALS = (
    *("HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE"),
    *("ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ"),
    *("VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS"),
)
_LIMITS: dict[Limit, tuple[str, str]] = {
    "cpu_limit": ("TimeoutError", "{0.cpu_seconds:g} s of CPU time"),
    "wall_limit": ("TimeoutError", "{0.wall_seconds:g} s of running time"),
    "memory_limit": ("MemoryError", "{0.memory_mb} MB of memory"),
    "output_limit": ("OutputLimitError", "{0.output_kb} KB of output"),
    "disk_limit": ("DiskLimitError", "{0.disk_mb} MB of files"),
}
_REACHED = "the program reached its limit of {}"
_STUCK = "the program was in a loop that can never end, so it was stopped before its limit of {}"


class Outcome(Struct, frozen=True):
    """A Result, with the observations that the judge and the tutor need.

    `frames` say where the program was when it ended, innermost first. `stuck` is a loop that can never
    end, for which the program was stopped without waiting for its time `limit`.
    """

    result: Result
    submission: Submission
    screening: Loaded = Loaded()
    unreadable: Unreadable | None = None
    raised: Raised | None = None
    frames: tuple[Frame, ...] = ()
    limit: Limit | None = None
    stuck: Loop | None = None
    wanted_input: bool = False
    was_watched: bool = False
    waited_out: bool = False
    import_failed: bool = False
    typed: bytes = b""
    trace_reports: tuple[TraceReport, ...] = ()
    failed_cells: tuple[CellFailed, ...] = ()

    @property
    def has_run(self) -> bool:
        """Whether the code started, as it does unless it is unreadable, invalid or blocked."""
        is_invalid = self.unreadable or (self.raised and self.raised.in_source)
        return not is_invalid and self.result.status != "blocked"


class OutcomeBuilder:
    """Builds the Outcome of one submission, with a method for each way that it can end."""

    def __init__(self, submission: Submission, policy: Policy, isolation: Isolation) -> None:
        self._submission = submission
        self._policy = policy
        self._isolation = isolation

    def refusal(self, supervisor: Supervisor) -> Outcome | None:
        """The Outcome of a submission that failed to load or was blocked. None if it may start."""
        if not supervisor.loaded:
            return self._not_loaded(supervisor)
        return self._blocked(supervisor.loaded) if supervisor.loaded.blocking else None

    def unreadable(self, file: str, why: Unreadable) -> Outcome:
        """The Outcome of a submission with a file that cannot be read as Python source."""
        message = f"{file} {_UNREADABLE[why]}"
        result = Result(
            status="error",
            stderr=f"SyntaxError: {message}\n",
            return_code=1,
            error=ProgramError("SyntaxError", message, None, self._other_file(file)),
            isolation=self._isolation,
        )
        return Outcome(result, self._submission, unreadable=why)

    def _not_loaded(self, supervisor: Supervisor) -> Outcome:
        """Explain why a cell never finished loading. If the source is not to blame, raise an error."""
        if supervisor.raised:
            return self.ran(supervisor, with_files=False)
        if supervisor.loading and supervisor.loading.ipython_error:
            raise UsageError(
                "A notebook needs IPython, which could not start in this sandbox "
                f"({supervisor.loading.ipython_error}). That is no fault of the notebook, so there is no "
                "result. Raise --memory-mb if it ran out of memory, or else install sandtutor again."
            )
        if supervisor.loading and not supervisor.loading.fits:
            raise UsageError(
                "The submitted files do not fit in the sandbox. Raise --disk-mb and --memory-mb, or submit "
                "fewer files and folders."
            )
        if supervisor.return_code == -9 or not supervisor.loading:
            raise CellLostError("The sandbox failed before it had loaded the program.")
        return self.unreadable(self._submission.entry, "too_deep")

    def _blocked(self, screening: Loaded) -> Outcome:
        result = Result(
            status="blocked",
            return_code=_BLOCKED,
            safety_events=self.static_events(screening),
            isolation=self._isolation,
        )
        return Outcome(result, self._submission, screening)

    def ran(self, supervisor: Supervisor, *, with_files: bool = True, lives_on: bool = False) -> Outcome:
        """The Outcome of code that has run.

        With `lives_on`, the cell survived an exception in a test, which is reported as if it had ended the
        program.
        """
        screening = supervisor.loaded or Loaded()
        code = supervisor.return_code or int(lives_on and bool(supervisor.raised))
        raised = _scrubbed(supervisor, supervisor.raised) if code and supervisor.raised else None
        limit = supervisor.limit or _limit_behind(raised)
        status: Status = "error" if code or limit else "passed"
        if limit in ("cpu_limit", "wall_limit"):
            status = "timeout"
        stuck = supervisor.stuck if status == "timeout" else None
        frames = tuple(frame for frame in raised.frames if self._is_real(frame)) if raised else ()
        frames = frames or self._dumped_frames(supervisor, screening)
        place = self._place(frames)

        events = [
            *self.static_events(screening),
            *(
                SafetyEvent(denial.type, supervisor.output.scrub(denial.detail), *self._place(denial.frames))
                for denial in supervisor.denials
            ),
        ]
        if supervisor.usage.threads_refused or supervisor.usage.threads_exceeded:
            events.append(SafetyEvent("process_denied", "threads", *place))
        error = None
        if limit:
            kind, amount = _LIMITS[limit][0], _LIMITS[limit][1].format(self._policy)
            if limit == "wall_limit" and supervisor.waited_out:
                amount = f"{MAX_WAIT_SECONDS // 60} minutes of waiting and {amount}"
            events.append(SafetyEvent(limit, amount, *place))
            error = ProgramError(kind, (_STUCK if stuck else _REACHED).format(amount), *place)
        elif raised and raised.type != "SystemExit":
            error = ProgramError(raised.type, raised.message, *place)
        elif code < 0:
            error = ProgramError("Crash", f"Python was stopped by {_signal_name(-code)}", *place)
        elif code:
            error = ProgramError("SystemExit", f"the program ended with exit code {code}", *place)

        stdout, stderr = supervisor.output.finish()
        result = Result(
            status=status,
            stdout=stdout,
            stderr=stderr,
            return_code=code,
            duration_ms=round(supervisor.seconds * 1000),
            safety_events=tuple(events),
            error=error,
            files=files.collect(supervisor.cell, self._submission.files()) if with_files else (),
            drawing=supervisor.canvas.drawing(),
            isolation=self._isolation,
        )
        return Outcome(
            result,
            self._submission,
            screening,
            raised=raised,
            frames=frames,
            limit=limit,
            stuck=stuck,
            wanted_input=supervisor.wanted_input,
            was_watched=supervisor.is_watched,
            waited_out=supervisor.waited_out,
            typed=bytes(supervisor.typed),
            trace_reports=tuple(map(supervisor.output.scrub_all, supervisor.trace_reports)),
            failed_cells=tuple(_scrubbed(supervisor, cell) for cell in supervisor.failed_cells),
        )

    def static_events(self, screening: Loaded) -> tuple[SafetyEvent, ...]:
        """The findings of the static checks, as safety events. Those that block come first."""
        return tuple(
            SafetyEvent(finding.type, finding.detail, finding.line, self._other_file(finding.file))
            for finding in screening.blocking + screening.warnings
        )

    def _dumped_frames(self, supervisor: Supervisor, screening: Loaded) -> tuple[Frame, ...]:
        """Find where a stopped program was, from faulthandler's dump of its threads.

        The main thread's frames are chosen, unless it is only waiting while another thread is in a loop.
        """
        if not supervisor.reader.stacks:
            return ()
        # faulthandler writes names in ASCII.
        own = {name.encode("ascii", "backslashreplace").decode(): name for name in self._submission.sources}
        stacks = []
        for stack in reversed(supervisor.reader.stacks):
            named = (replace(frame, file=own.get(supervisor.output.scrub(frame.file), "")) for frame in stack)
            stacks.append(tuple(filter(self._is_real, named)))
        looping = (stack for stack in stacks if loops_around(stack, screening.loops))
        return next(looping, None) or next(filter(None, stacks), ())

    def _is_real(self, frame: Frame) -> bool:
        """Whether a frame, which the program could have forged, is in one of the learner's files."""
        return frame.file in self._submission.sources and frame.line > 0

    def _place(self, frames: tuple[Frame, ...]) -> tuple[int | None, str | None]:
        if frames and self._is_real(frames[0]):
            return frames[0].line, self._other_file(frames[0].file)
        return None, None

    def _other_file(self, file: str) -> str | None:
        return None if file == self._submission.entry else file


def loops_around(frames: tuple[Frame, ...], loops: tuple[Loop, ...]) -> list[Loop]:
    """The loops that these frames are in, innermost first."""
    return [
        loop
        for frame in dict.fromkeys(frames)
        for loop in reversed(loops)
        if loop.file == frame.file
        and loop.line <= frame.line <= loop.last_line
        and (
            not frame.function.isidentifier()
            or not loop.function.isascii()
            or loop.function == frame.function
        )
    ]


def _scrubbed(supervisor: Supervisor, raised: _R) -> _R:
    """Remove the host's paths from an exception."""
    output = supervisor.output
    return replace(
        raised,
        message=output.scrub(raised.message),
        subject=output.scrub(raised.subject),
        snapshot=raised.snapshot and output.scrub_all(raised.snapshot),
    )


def _limit_behind(raised: Raised | None) -> Limit | None:
    """The limit that this exception is a sign of, if any."""
    if raised and raised.type in ("MemoryError", "_ArrayMemoryError"):
        return "memory_limit"
    if raised and raised.errno in ("ENOSPC", "EFBIG"):
        return "disk_limit"
    return "memory_limit" if raised and raised.errno == "ENOMEM" else None


def _signal_name(number: int) -> str:
    return f"SIG{_SIGNALS[number - 1]}" if number <= len(_SIGNALS) else f"signal {number}"
