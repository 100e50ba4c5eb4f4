"""A model drafts an exercise, and the sandbox decides whether it is one.

The model gives four pieces of text. The file names, starter, expected values and settings are ours.
"""

import itertools
import os
import re
from collections.abc import Callable, Container
from pathlib import Path
from typing import NamedTuple

from sandtutor.authoring.generating import layout, proving
from sandtutor.authoring.generating.outline import Outline, UnfitError, function_in
from sandtutor.authoring.verify import Verification, verify
from sandtutor.errors import UsageError
from sandtutor.runner import Runner
from sandtutor.tutor.model import Model, drafting
from sandtutor.tutor.model.wire import NoReplyError

ATTEMPTS = 4
_LONGEST_TOPIC = 200
_MAY_PASS = ("cut", "empty", "malformed", "loading", "busy")


class FailedAttempt(NamedTuple):
    """`reason` is a slug. If there was no draft to judge, the fault `is_server_fault`."""

    reason: str
    message: str
    is_server_fault: bool = False


class Generated(NamedTuple):
    """`files` are a whole exercise folder. `edits` counts the small edits of its solution that fail."""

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
    attempts: int,
    on_failure: Callable[[FailedAttempt], object],
) -> Generated | None:
    """`name` is the folder's, and gives the learner's file its name. It writes nothing."""
    topic, last_fault = clean_topic(topic), None
    for _ in range(attempts):
        try:
            return _attempt(runner, model, topic, name, last_fault)
        except UnfitError as unfit:
            last_fault = unfit.message
            on_failure(FailedAttempt(unfit.reason, unfit.message))
        except NoReplyError as error:
            on_failure(FailedAttempt(error.reason, error.notice, error.reason not in ("cut", "empty")))
            if error.reason not in _MAY_PASS:
                break
    return None


def clean_topic(topic: str) -> str:
    words = " ".join(topic.split())
    if not any(map(str.isalnum, words)) or len(words) > _LONGEST_TOPIC or not words.isprintable():
        raise UsageError(
            f"A topic is a few words, such as 'while loops': {_LONGEST_TOPIC} characters at most."
        )
    return words


def free_name(topic: str, parent: Path, taken: Container[str]) -> str:
    """For a folder in `parent`."""
    name = "-".join(re.findall(r"[^\W_]+", topic.lower()))[:40].rstrip("-")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(one for one in names if not os.path.lexists(parent / one) and one not in taken)


def _attempt(runner: Runner, model: Model, topic: str, name: str, last_fault: str | None) -> Generated:
    outline = Outline.of(drafting.draft(model, topic, last_fault))
    first = proving.Solution(runner, outline.solution, "The solution")
    cases = proving.cases_from(first, outline)
    rewritten = function_in(drafting.solve(model, outline.task, outline.header), outline.function)
    second = proving.Solution(runner, rewritten, "A second solution, written from the task alone,")
    proving.check_agreement(second, cases)
    proving.check_inputs_left_out(second, outline, cases)
    cases, edits = proving.catch_edits(first, second, cases)
    files = layout.files(outline, cases, name, model.name)
    verification = verify(runner, layout.as_exercise(files, name))
    for problem in verification.problems:
        raise UnfitError("unverified", problem.message)
    return Generated(outline.title, files, verification, edits)
