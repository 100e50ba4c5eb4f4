"""A Python tutor that is safe to hand any program."""

from sandtutor.errors import SandboxError, SandtutorError, UsageError
from sandtutor.policy import Policy
from sandtutor.result import Result
from sandtutor.runner import Runner, run
from sandtutor.tutor import Tutor

__all__ = ["Policy", "Result", "Runner", "SandboxError", "SandtutorError", "Tutor", "UsageError", "run"]
