"""A Python tutor that is safe to hand any program."""

from sandtutor.errors import BusyError, ExerciseError, SandboxError, SandtutorError, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sandtutor.async_runner import AsyncRunner
    from sandtutor.exercises import Exercise
    from sandtutor.policy import Policy
    from sandtutor.result import Result
    from sandtutor.runner import Runner, run
    from sandtutor.tutor import Tutor
    from sandtutor.tutor.model import Model

__all__ = [
    "AsyncRunner",
    "BusyError",
    "Exercise",
    "ExerciseError",
    "Model",
    "Policy",
    "Result",
    "Runner",
    "SandboxError",
    "SandtutorError",
    "Tutor",
    "UsageError",
    "run",
]
# Each is imported on first use, so that a command can start its sandbox before it imports anything slow.
_MODULES = {
    "AsyncRunner": "async_runner",
    "Exercise": "exercises",
    "Model": "tutor.model",
    "Policy": "policy",
    "Result": "result",
    "Runner": "runner",
    "Tutor": "tutor",
    "run": "runner",
}

if not TYPE_CHECKING:  # Or a type checker would accept any name.

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'sandtutor' has no attribute {name!r}")
        globals()[name] = getattr(__import__(f"{__name__}.{_MODULES[name]}", fromlist=[name]), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
