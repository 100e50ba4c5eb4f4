"""A Python tutor that is safe to hand any program."""

from sandtutor.errors import ExerciseError, SandboxError, SandtutorError, UsageError
from sandtutor.exercises import Exercise
from sandtutor.policy import Policy
from sandtutor.result import Result
from sandtutor.runner import Runner, run
from sandtutor.tutor import Tutor

__all__ = [
    "Exercise",
    "ExerciseError",
    "Policy",
    "Result",
    "Runner",
    "SandboxError",
    "SandtutorError",
    "Tutor",
    "UsageError",
    "run",
]
