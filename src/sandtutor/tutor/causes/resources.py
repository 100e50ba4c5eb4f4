"""Explains a program that lacked something: input, a file, a module, a window or the network."""

import re

from sandtutor.guest.stdlib_patches import WINDOW_MODULES
from sandtutor.text import command
from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.audiences import for_audience
from sandtutor.tutor.causes.blocked import advice
from sandtutor.tutor.causes.wording import make_feedback, quote, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback

# What a program raises when one of its files hides a module.
_CLASH_SYMPTOMS = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError")
_REFUSALS = ("OSError", "PermissionError", "FileNotFoundError", "gaierror", "URLError", "ConnectionError")
# For each refusal by the sandbox: what the program tried, and the topic of the advice in `blocked.py`.
_DENIALS = {
    "file_denied": ("tried to use `{detail}`", "path"),
    "network_denied": ("tried to open a connection", "network"),
    "process_denied": ("tried to reach another process", "process"),
}


def ran_out_of_input(evidence: Evidence) -> bool:
    """Whether the EOFError came from reading input, and not from something like `pickle`."""
    raised = evidence.raised
    if not raised or raised.type != "EOFError":
        return False
    return raised.message == "EOF when reading a line" or "getpass" in evidence.text_at(evidence.place)


def unanswered_input(evidence: Evidence) -> str:
    return f"`input()` on {where(evidence, evidence.place)} waited for a line, and none was left."


def no_input_left(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or not ran_out_of_input(evidence):
        return None
    here = where(evidence, evidence.place)
    explanation = unanswered_input(evidence)
    if raised.retried:
        explanation += (
            " The `except` around it caught that and asked again, which could never succeed, so the program "
            "was stopped. Name the error that you expect, such as ValueError, so that others get through."
        )
    elif evidence.is_check:
        explanation += " The test types only the lines that the task describes."
    else:
        explanation += f" Give it a line for each question{for_audience(evidence, audiences.GIVE_INPUT)}."
    return make_feedback(
        "no_input_left",
        evidence.place,
        "Your program asked for more input than there was.",
        explanation,
        question="How many times does your program call `input()`, and how many lines did it get?",
        hints=(
            "Follow the program from the top, and count the questions that it asks.",
            "An `except` that names no error also catches the end of the input."
            if raised.retried
            else "Each call uses up one whole line, and a call inside a loop does so every time round.",
            f"The call that got nothing is on {here}. Work out how the program came to it.",
        ),
    )


def name_clash(evidence: Evidence) -> Feedback | None:
    """One of the learner's files hides a module of the same name, as `random.py` does."""
    raised = evidence.raised
    if evidence.result.status != "passed" and not (raised and raised.type in _CLASH_SYMPTOMS):
        return None
    for clash in evidence.clashes:
        named = bool(raised and re.search(f"(module|from) '{clash.module}'", raised.message))
        if named or clash.imports_itself:
            file = f"{clash.module}.py"
            return make_feedback(
                "name_clash",
                evidence.place if raised else Place(file),
                f"Your file {file} has the same name as the `{clash.module}` module.",
                f"Python looks in your folder first, so `import {clash.module}` finds your own file and not "
                "the module. Rename your file to something that no module is called.",
                question=f"Which `{clash.module}` did you mean to import: the module, or your own file?",
                hints=(
                    "The trouble is in a file's name, and not in its code.",
                    "Every .py file in your folder can be imported, and hides a module of the same name.",
                    f"Rename {file} itself, and leave the import of `{clash.module}` as it is.",
                ),
            )
    return None


def no_window(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "ImportError" or raised.subject not in WINDOW_MODULES:
        return None
    return make_feedback(
        "no_window",
        evidence.place,
        f"`{raised.subject}` needs a window, and there is no window here.",
        "That is no mistake of yours: programs here can print and write files, but not open anything on the "
        "screen. For a picture, draw with matplotlib, and `plt.show()` gives it to you as a PNG file.",
        question="What should your program show, and could that be printed or saved as a picture?",
        hints=(
            "Working something out and showing it are two separate jobs.",
            "Functions that only work things out can go in a file of their own, and be run here.",
            f"The window is asked for on {where(evidence, evidence.place)}. To see it, run the program with "
            "Python on your own computer.",
        ),
    )


def denied(evidence: Evidence) -> Feedback | None:
    """The program got past the static checks, and the sandbox refused what it then tried."""
    if not evidence.raised or evidence.raised.type not in _REFUSALS:
        return None
    place = evidence.place
    for event in reversed(evidence.result.safety_events):
        if event.type in _DENIALS and Place(event.file or evidence.entry, event.line) == place:
            attempt, topic = _DENIALS[event.type]
            chosen = advice(topic, evidence.text_at(place))
            detail = quote(event.detail)
            why = f"That {chosen.what}. {for_audience(evidence, chosen.instead)}"
            hint3 = f"The sandbox refused {_call_at(evidence)}."
            headline = f"Your program {attempt.format(detail=detail)}, and the sandbox refused."
            return chosen.diagnosis(event.type, place, why, f"`{detail}`", hint3).with_headline(headline)
    return None


def missing_file(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "FileNotFoundError":
        return None
    name, visible = quote(raised.subject), for_audience(evidence, audiences.VISIBLE_FILES)
    return make_feedback(
        "missing_file",
        evidence.place,
        f"Your program could not find {f'the file `{name}`' if name else 'a file'}.",
        f"It sees only the files that {visible}, and those that it wrote. Check the spelling, and if the "
        f"file is one of yours, {for_audience(evidence, audiences.ADD_IT)}."
        + " To write a file into a folder, make that folder first."
        * ("/" in name),
        question=f"Should {f'`{name}`' if name else 'the file'} be there before your program starts, or does "
        "your program make it?",
        hints=(
            "A file has to exist before it can be read.",
            "Compare the name with the real one, letter by letter. Capitals count, and so does the ending.",
            f"The file is asked for by {_call_at(evidence)}.",
        ),
    )


def missing_module(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "ModuleNotFoundError":
        return None
    name = quote(raised.subject)
    return make_feedback(
        "missing_module",
        evidence.place,
        f"Python could not find a module called `{name}`.",
        f"Check the spelling. If it is a file of yours, {for_audience(evidence, audiences.ADD_MODULE)}.",
        question=f"Is `{name}` a file of yours, a part of Python, or a package that has to be installed?",
        hints=(
            "Python looks for a module among your files, then among its own, then in installed packages.",
            "Capitals count in a module's name, and an import leaves off the .py of a file.",
            f"`{name}` is asked for by {_call_at(evidence)}.",
        ),
    )


def left_out(evidence: Evidence) -> Feedback | None:
    """The file or module that the program needs is beside it on the disk, but was not submitted."""
    if not evidence.raised or not evidence.raised.left_out:
        return None
    name = quote(evidence.raised.subject)
    return make_feedback(
        "file_left_out",
        evidence.place,
        f"Your program needs `{name}`, which was not handed in with it.",
        for_audience(evidence, audiences.ADD_LEFT_OUT).format(name=command(name)),
        question="Which other files does your program need when it runs?",
        hints=(
            f"Your code may well be right. Look at {for_audience(evidence, audiences.HOW_IT_WAS_RUN)}.",
            for_audience(evidence, audiences.OTHER_FILES_HINT),
            f"`{name}` is asked for by {_call_at(evidence)}.",
        ),
    )


def _call_at(evidence: Evidence) -> str:
    code = quote(evidence.text_at(evidence.place), 60)
    return f"`{code}`, on {where(evidence, evidence.place)}" if code else "your program"
