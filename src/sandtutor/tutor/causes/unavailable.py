"""Explains a library that is for something which the sandbox lacks, such as a window or a network.

Installing it would not help, so the words are the same whether it is there or not. `sandbox/libraries.py`
lists the libraries.
"""

import re
from collections.abc import Iterator

from sandtutor.sandbox.libraries import Use, uses_of
from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.wording import Wording, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback

WORDING = Wording(__file__)
_IMPORT = re.compile(r"\s*(?:from\s+(\w+)|import\s+([\w\s.,]+))")
_TIME_LIMITS = ("cpu_limit", "wall_limit")
# Mistakes in the program itself, which it would also make on the learner's own computer.
_OWN_MISTAKES = (
    *("AssertionError", "AttributeError", "EOFError", "FileNotFoundError", "IndexError", "KeyError"),
    *("ModuleNotFoundError", "NameError", "RecursionError", "SyntaxError", "TypeError", "UnboundLocalError"),
    *("ValueError", "ZeroDivisionError"),
)


def library(evidence: Evidence) -> Feedback | None:
    """Such a library could not be imported, or was asked for what it needs, and the program ended badly."""
    found = next(_failed_imports(evidence), None) or next(_failed_calls(evidence), None)
    if not found:
        return None
    name, use, place = found
    is_missing = evidence.raised and evidence.raised.type == "ModuleNotFoundError"
    return WORDING.feedback(
        f"unavailable.{use.need}",
        place,
        name=name,
        here=where(evidence, place),
        no_package=WORDING.say("unavailable.no_package") if is_missing else "",
        **audiences.advice(evidence),
    )


def _failed_imports(evidence: Evidence) -> Iterator[tuple[str, Use, Place]]:
    """The library is missing, or it raised while it loaded, as some do when they find no screen."""
    raised = evidence.raised
    if not raised or raised.in_source or raised.left_out or raised.message.startswith("cannot import name"):
        return
    names = _imported_by(evidence.text_at(evidence.place))
    if raised.type == "ModuleNotFoundError" and raised.subject.partition(".")[0] in names:
        names = [raised.subject] * ("." not in raised.subject)  # With a dot, a submodule's name is wrong.
    elif raised.type == "ModuleNotFoundError" and not names:
        names = [raised.subject]
    for name in names:
        for use in _uses(evidence, name):
            if use.is_only_use or any(_places_of(evidence, use)):
                yield name, use, evidence.place


def _failed_calls(evidence: Evidence) -> Iterator[tuple[str, Use, Place]]:
    """It loaded, and then failed, or went on until a time limit with nothing to show."""
    raised = evidence.raised
    is_own = raised and (
        raised.type in _OWN_MISTAKES or (raised.snapshot and raised.snapshot.form == "raise")
    )
    if evidence.limit not in _TIME_LIMITS and (is_own or evidence.limit or not evidence.error):
        return
    names = dict.fromkeys(name for _, line in _lines(evidence) for name in _imported_by(line))
    calls = [
        (name, use, place)
        for name in names
        for use in _uses(evidence, name)
        for place in _places_of(evidence, use)
    ]
    yield from (call for call in calls if call[2] == evidence.place)
    # Without one of these, a program may fail anywhere later on. A test may never have asked for it.
    was_refused = any(event.type == "network_denied" for event in evidence.result.safety_events)
    needs = () if evidence.is_check else ("window", "camera", *["network"] * was_refused)
    yield from (call for call in calls if call[1].need in needs and _is_before(call[2], evidence))


def _is_before(place: Place, evidence: Evidence) -> bool:
    """Whether the place lies above a line of its file that the program was on when it ended."""
    return any(frame.file == place.file and frame.line > (place.line or 0) for frame in evidence.frames)


def _uses(evidence: Evidence, name: str) -> list[Use]:
    is_learners = any(file.removesuffix(".py").partition("/")[0] == name for file in evidence.code)
    return [] if is_learners else uses_of(name)


def _imported_by(line: str) -> list[str]:
    """The top-level modules that a line seems to import, by its text alone."""
    found = _IMPORT.match(line[:300])
    return re.findall(r"(?:^|,)\s*(\w+)", found[1] or found[2]) if found else []


def _places_of(evidence: Evidence, use: Use) -> Iterator[Place]:
    return (place for place, line in _lines(evidence) if re.search(use.calls, line))


def _lines(evidence: Evidence) -> Iterator[tuple[Place, str]]:
    """The start of each line of the code, without its comment."""
    for file, source in evidence.code.items():
        for number, line in enumerate(source.split("\n"), 1):
            if "(" in line or "." in line or "import" in line:
                yield Place(file, number), line[:300].partition("#")[0]
