"""The exceptions that sandtutor raises. A learner's mistake is never one of them: it is in the Result."""


class SandtutorError(Exception):
    """The base of everything that sandtutor raises."""


class UsageError(SandtutorError, ValueError):
    """A policy, a setting, a path or an argument cannot be used as given."""


class ExerciseError(UsageError):
    """An exercise has a mistake in it. No learner is to blame."""


class SandboxError(SandtutorError):
    """There is no working sandbox, or it failed during a run."""


class BusyError(SandtutorError):
    """The queue is full, and nothing was run. `retry_after` is a number of seconds to wait."""

    def __init__(self, message: str, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after
