"""A program that expected something of its surroundings: input, a file, a module, a window, a network."""

import re
import shlex

from sandtutor.guest.habits import WINDOW_MODULES
from sandtutor.tutor.causes.blocked import ADVICE
from sandtutor.tutor.causes.wording import quote, tell, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback

_CLASH_SYMPTOMS = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError")
_REFUSALS = ("OSError", "PermissionError", "FileNotFoundError", "gaierror", "URLError", "ConnectionError")
_DENIALS = {
    "file_denied": ("tried to use `{detail}`", "path"),
    "network_denied": ("tried to open a connection", "network"),
    "process_denied": ("tried to reach another process", "process"),
}


def no_input_left(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "EOFError":
        return None
    if raised.message != "EOF when reading a line" and "getpass" not in evidence.text_at(evidence.place):
        return None
    explanation = f"`input()` on {where(evidence, evidence.place)} waited for a line, and none was left."
    if raised.retried:
        explanation += (
            " The `except` around it caught that and asked again, which could never succeed, so the program "
            "was stopped. Name the error that you expect, such as ValueError, so that others get through."
        )
    elif evidence.is_check:
        explanation += " The test types only the lines that the task describes."
    else:
        explanation += " Give it a line for each question: run it at a terminal, or use --stdin."
    return tell(
        evidence,
        "no_input_left",
        evidence.place,
        "Your program asked for more input than there was.",
        explanation,
        "Follow the program from the top, and count the questions that it asks.",
        "How many times does your program call `input()`, and how many lines did it get?",
    )


def name_clash(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if evidence.result.status != "passed" and not (raised and raised.type in _CLASH_SYMPTOMS):
        return None
    for clash in evidence.clashes:
        named = bool(raised and re.search(f"(module|from) '{clash.module}'", raised.message))
        if named or clash.imports_itself:
            file = f"{clash.module}.py"
            return tell(
                evidence,
                "name_clash",
                evidence.place if raised else Place(file),
                f"Your file {file} has the same name as the `{clash.module}` module.",
                f"Python looks in your folder first, so `import {clash.module}` finds your own file and not "
                "the module. Rename your file to something that no module is called.",
            )
    return None


def no_window(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "ImportError" or raised.subject not in WINDOW_MODULES:
        return None
    return tell(
        evidence,
        "no_window",
        evidence.place,
        f"`{raised.subject}` needs a window, and there is no window here.",
        "That is no mistake of yours: programs here can print and write files, but not open anything on the "
        "screen. For a picture, draw with matplotlib, and `plt.show()` gives it to you as a PNG file.",
    )


def denied(evidence: Evidence) -> Feedback | None:
    if not evidence.raised or evidence.raised.type not in _REFUSALS:
        return None
    place = evidence.place
    for event in reversed(evidence.result.safety_events):
        if event.type in _DENIALS and Place(event.file or evidence.entry, event.line) == place:
            attempt, topic = _DENIALS[event.type]
            what, instead = ADVICE[topic]
            headline = f"Your program {attempt.format(detail=quote(event.detail))}, and the sandbox refused."
            return tell(evidence, event.type, place, headline, f"That {what}. {instead}")
    return None


def missing_file(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "FileNotFoundError":
        return None
    name = quote(raised.subject)
    return tell(
        evidence,
        "missing_file",
        evidence.place,
        f"Your program could not find {f'the file `{name}`' if name else 'a file'}.",
        "It sees only the files that were handed in with it, and those that it wrote. Check the spelling, "
        "and if the file is one of yours, add it with --include."
        + " To write a file into a folder, make that folder first."
        * ("/" in name),
    )


def missing_module(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "ModuleNotFoundError":
        return None
    name = quote(raised.subject)
    return tell(
        evidence,
        "missing_module",
        evidence.place,
        f"Python could not find a module called `{name}`.",
        "Check the spelling. If it is a file of yours, add it with --include. If it is a package, it has "
        "to be installed where sandtutor is.",
    )


def left_out(evidence: Evidence) -> Feedback | None:
    if not evidence.raised or not evidence.raised.left_out:
        return None
    name = quote(evidence.raised.subject)
    return tell(
        evidence,
        "file_left_out",
        evidence.place,
        f"Your program needs `{name}`, which was not handed in with it.",
        f"It lies beside your program, but only what you select enters the sandbox. Run it again with "
        f"`--include {shlex.quote(name)}`.",
    )
