"""Orders, answers and faults as JSON, for another process of the same release."""

import functools
import traceback
from typing import Any, Literal, Self

import msgspec

from sandtutor.errors import ExerciseError, SandboxError, SandtutorError, UsageError
from sandtutor.exercises import Exercise
from sandtutor.exercises.content import Content
from sandtutor.tutor.assessment import Assessment

_KEPT_EXERCISES = 32


class Assessed(msgspec.Struct, tag=True):
    assessment: Assessment


class RemoteFailure(msgspec.Struct, tag=True):
    whose: Literal["exercise", "caller", "ours"]
    message: str

    @classmethod
    def of(cls, error: Exception) -> Self:
        if isinstance(error, SandtutorError):
            message = str(error).encode(errors="replace").decode()
            if isinstance(error, UsageError):
                return cls("exercise" if isinstance(error, ExerciseError) else "caller", message)
            return cls("ours", message)
        # Another exception's message can hold anything that it met, such as a hidden test.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return cls("ours", f"{type(error).__name__} in {frame.name}, line {frame.lineno}.")

    def error(self) -> SandtutorError:
        return {"exercise": ExerciseError, "caller": UsageError, "ours": SandboxError}[self.whose](
            self.message
        )


def encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_packed)


def decode(data: bytes | str, kind: Any) -> Any:
    return msgspec.json.decode(data, type=kind, dec_hook=_unpacked)


@functools.lru_cache(_KEPT_EXERCISES)
def _packed(exercise: Exercise) -> str:
    return msgspec.json.encode(exercise.content).decode()


@functools.lru_cache(_KEPT_EXERCISES)
def _unpacked(kind: type, packed: str) -> Exercise:
    """The same text gives the same object, so that a tutor remembers what its solution does."""
    if kind is not Exercise:
        raise TypeError(f"an order cannot hold a {kind.__name__}")
    return Exercise(msgspec.json.decode(packed, type=Content))
