"""Our own faults and a caller's. A learner's fault is never an exception: it is a Result."""


class SandtutorError(Exception):
    """The base of everything that sandtutor raises."""


class UsageError(SandtutorError, ValueError):
    """A policy, a setting, a path or an argument cannot be used as given."""


class ExerciseError(UsageError):
    """An exercise has a mistake in it. No learner is to blame."""


class SandboxError(SandtutorError):
    """There is no working sandbox, or it failed during a run."""
