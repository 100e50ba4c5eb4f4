"""Encodes requests, answers and failures as JSON, for another process of the same release."""

import functools
import traceback
from typing import Any, Literal, Self

import msgspec

from sandtutor.errors import ExerciseError, SandboxError, SandtutorError, UsageError
from sandtutor.exercises import Exercise
from sandtutor.exercises.content import Content
from sandtutor.tutor.assessment import Assessment

_MAX_CACHED_EXERCISES = 128


class Assessed(msgspec.Struct, tag=True):
    """The answer to a request for an assessment."""

    assessment: Assessment


class RemoteFailure(msgspec.Struct, tag=True):
    """An exception in another process, reduced to whose fault it was and a message that is safe to show."""

    whose: Literal["exercise", "caller", "ours"]
    message: str

    @classmethod
    def of(cls, error: Exception) -> Self:
        """Describe an exception."""
        if isinstance(error, SandtutorError):
            message = str(error).encode(errors="replace").decode()
            if isinstance(error, UsageError):
                return cls("exercise" if isinstance(error, ExerciseError) else "caller", message)
            return cls("ours", message)
        # Another exception's message could quote anything, such as a hidden test.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return cls("ours", f"{type(error).__name__} in {frame.name}, line {frame.lineno}.")

    def error(self) -> SandtutorError:
        """Return the exception to raise in this process."""
        kinds = {"exercise": ExerciseError, "caller": UsageError, "ours": SandboxError}
        return kinds[self.whose](self.message)


def encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_encode_exercise)


def decode(data: bytes | str, kind: Any) -> Any:
    return msgspec.json.decode(data, type=kind, dec_hook=_decode_exercise)


@functools.lru_cache(_MAX_CACHED_EXERCISES)
def _encode_exercise(exercise: Exercise) -> str:
    return msgspec.json.encode(exercise.content).decode()


@functools.lru_cache(_MAX_CACHED_EXERCISES)
def _decode_exercise(kind: type, encoded: str) -> Exercise:
    """Rebuild an Exercise. Equal text gives the same object, so caches about its solution are reused."""
    if kind is not Exercise:
        raise TypeError(f"a request cannot hold a {kind.__name__}")
    return Exercise(msgspec.json.decode(encoded, type=Content))
