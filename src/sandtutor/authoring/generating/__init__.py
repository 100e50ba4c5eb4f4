"""`exercise generate`: a language model drafts an exercise, and tests in the sandbox accept or reject it.

The model supplies only a title, a task, a solution and some calls. sandtutor makes the file names, the
starter, the expected values and the settings. `generate` below is the entry point.

    parsed_draft.py     extracts and checks the parts of a draft, without running it
    case_building.py    runs the draft's solutions to get test cases, and checks that those are strong enough
    exercise_files.py   lays out the exercise's folder
"""

import itertools
import os
import re
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import NamedTuple

from sandtutor.authoring.generating import case_building, exercise_files
from sandtutor.authoring.generating.parsed_draft import ParsedDraft, RejectedError, function_in
from sandtutor.authoring.verify import Verification, verify
from sandtutor.errors import UsageError
from sandtutor.runner import Runner
from sandtutor.tutor.model import Model, drafting
from sandtutor.tutor.model.wire import NoReplyError, UnusableReplyError

ATTEMPTS = 4
NO_DRAFT = "The model never finished a draft. Try again, or try another model."
_MAX_TOPIC = 200
_WORTH_RETRYING = ("cut", "empty", "malformed", "loading", "busy")


class FailedAttempt(NamedTuple):
    """Why one attempt gave no exercise. `reason` is an identifier, and `message` a sentence.

    `is_server_fault` means that the model's server failed, and `was_judged` that there was a whole draft.
    """

    reason: str
    message: str
    is_server_fault: bool = False
    was_judged: bool = False


class Generated(NamedTuple):
    """An accepted exercise. `files` are its folder, and `edits` counts the mutations that its tests catch."""

    title: str
    files: dict[str, str]
    verification: Verification
    edits: int


def generate(
    runner: Runner,
    model: Model,
    topic: str,
    name: str,
    *,
    attempts: int = ATTEMPTS,
    on_failure: Callable[[FailedAttempt], object],
) -> Generated | None:
    """Ask the model for drafts until one is accepted or the attempts run out. Nothing is written to disk.

    `name` is the folder's name, from which the learner's file is named. Each retry tells the model what was
    wrong.
    """
    topic, last_rejection = clean_topic(topic), None
    for _ in range(attempts):
        try:
            return _attempt(runner, model, topic, name, last_rejection)
        except RejectedError as rejection:
            last_rejection = str(rejection)
            on_failure(FailedAttempt(rejection.reason, str(rejection), was_judged=True))
        except NoReplyError as error:
            on_failure(FailedAttempt(error.reason, error.notice, not isinstance(error, UnusableReplyError)))
            if error.reason not in _WORTH_RETRYING:
                break
    return None


def has_draft(failures: Iterable[FailedAttempt]) -> bool:
    """Whether any attempt gave a draft to judge. Only then may the topic be to blame."""
    return any(failure.was_judged for failure in failures)


def clean_topic(topic: str) -> str:
    """Normalise the topic's spaces. Raises UsageError unless it is a short printable text."""
    words = " ".join(topic.split())
    if not any(map(str.isalnum, words)) or len(words) > _MAX_TOPIC or not words.isprintable():
        raise UsageError(f"A topic is a few words, such as 'while loops': {_MAX_TOPIC} characters at most.")
    return words


def free_name(topic: str, parent: Path, taken: Container[str]) -> str:
    """A folder name for the topic that is neither in `parent` nor `taken`."""
    name = "-".join(re.findall(r"[^\W_]+", topic.lower()))[:40].rstrip("-")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(one for one in names if not os.path.lexists(parent / one) and one not in taken)


def _attempt(runner: Runner, model: Model, topic: str, name: str, last_rejection: str | None) -> Generated:
    """Get one draft and test it. Raises DraftRejectedError or NoReplyError."""
    parsed = ParsedDraft.of(drafting.draft(model, topic, last_rejection))
    first = case_building.Solution(runner, parsed.solution, "The solution")
    cases = case_building.cases_from(first, parsed)
    rewritten = function_in(drafting.solve(model, parsed.task, parsed.header), parsed.function)
    second = case_building.Solution(runner, rewritten, "A second solution, written from the task alone,")
    case_building.check_agreement(second, cases)
    case_building.check_inputs_left_out(second, parsed, cases)
    cases, edits = case_building.catch_edits(first, second, cases)
    files = exercise_files.files(parsed, cases, name, model.name)
    verification = verify(runner, exercise_files.as_exercise(files, name))
    for problem in verification.problems:
        raise RejectedError("unverified", problem.message)
    return Generated(parsed.title, files, verification, edits)
