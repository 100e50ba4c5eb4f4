"""Explains a program that lacked something: input, a file, a module, a window or the network."""

import re
from itertools import pairwise

from sandtutor.execution.reports import Clash
from sandtutor.guest.modules import WINDOW_MODULES
from sandtutor.tutor.causes import audiences, blocked, limits
from sandtutor.tutor.causes.wording import Diagnosis, Wording, quote, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback

WORDING = Wording(__file__)
# What a program raises when one of its files hides a module.
_CLASH_SYMPTOMS = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError")
_REFUSALS = ("OSError", "PermissionError", "FileNotFoundError", "gaierror", "URLError", "ConnectionError")
# For each refusal by the sandbox, the topic of its wording in `blocked.toml`.
_TOPICS = {"file_denied": "path", "network_denied": "network", "process_denied": "process"}


def _feedback(evidence: Evidence, key: str, **fields: object) -> Feedback:
    """Fill in the wording for an exception. Its subject, such as a file's name, is `{name}`."""
    name, here = quote(evidence.raised.subject) if evidence.raised else "", where(evidence, evidence.place)
    return WORDING.feedback(key, evidence.place, name=name, here=here, **audiences.advice(evidence), **fields)


def ran_out_of_input(evidence: Evidence) -> bool:
    """Whether the EOFError came from reading input, and not from something like `pickle`."""
    raised = evidence.raised
    if not raised or raised.type != "EOFError":
        return False
    return raised.message == "EOF when reading a line" or "getpass" in evidence.text_at(evidence.place)


def unanswered_input(evidence: Evidence) -> str:
    return WORDING.say("no_input_left.observed", here=where(evidence, evidence.place))


def diagnose_input(evidence: Evidence) -> Diagnosis | None:
    """Explain why the program asked for more input than there was, if it did."""
    if not evidence.raised or not ran_out_of_input(evidence):
        return None
    loop, test, fields = evidence.loop, evidence.test, audiences.advice(evidence)
    if loop and loop.finding and loop.finding.topic != "loop":
        return limits.endless_loop(evidence, loop)
    variant = ".in_test" if evidence.is_check else ""
    advice = WORDING.say(f"no_input_left{variant}.why", **fields)
    if evidence.raised.retried:
        variant = ".retried"
    elif loop and loop.kind == "while":
        variant = ".no_way_out" if loop.endless else ".in_loop"
    elif test and not test.runs_program and test.failure.call and not test.failure.call.endswith("()"):
        variant = ".in_call"
    here, loop_on = where(evidence, evidence.place), loop and where(evidence, loop.place)
    key = f"no_input_left{variant}"
    return WORDING.diagnosis(key, evidence.place, here=here, loop_on=loop_on, advice=advice, **fields)


def no_input_left(evidence: Evidence) -> Feedback | None:
    if not (found := diagnose_input(evidence)):
        return None
    headline = "no_input_left.endless" if found.cause == "endless_loop" else "no_input_left.headline"
    return found.with_headline(WORDING.say(headline))


def name_clash(evidence: Evidence) -> Feedback | None:
    """One of the learner's files hides a module of the same name, as `random.py` does."""
    raised = evidence.raised
    has_symptom = evidence.result.status == "passed" or (raised and raised.type in _CLASH_SYMPTOMS)
    for clash in evidence.clashes:
        file = f"{clash.module}.py"
        importer = _indirect_import(evidence, clash)
        is_named = raised and re.search(f"(module|from) '{clash.module}'", raised.message)
        if importer or (has_symptom and (is_named or clash.imports_itself)):
            is_direct = not importer and _is_imported(clash.module, "\n".join(evidence.code.values()))
            place = importer or (evidence.place if raised else Place(file))
            return WORDING.feedback(
                "name_clash" if is_direct else "name_clash.indirect", place, file=file, module=clash.module
            )
    return None


def _is_imported(module: str, code: str) -> bool:
    """Whether the code seems to import this module, by its text alone."""
    lines = (line[:300] for line in code.split("\n") if "import" in line)
    return any(re.search(rf"\b(?:import\b.*|from +)\b{re.escape(module)}\b", line) for line in lines)


def _indirect_import(evidence: Evidence, clash: Clash) -> Place | None:
    """The learner's line on which a library imported the clashing file, if the program ended in that."""
    for inner, outer in pairwise(evidence.frames):
        place = Place(outer.file, outer.line)
        is_loading = (inner.file, inner.function) == (f"{clash.module}.py", "<module>")
        if is_loading and clash.module not in re.findall(r"\w+", evidence.text_at(place)[:300]):
            return place
    return None


def no_window(evidence: Evidence) -> Feedback | None:
    raised = evidence.raised
    if not raised or raised.type != "ImportError" or raised.subject not in WINDOW_MODULES:
        return None
    return _feedback(evidence, "no_window")


def denied(evidence: Evidence) -> Feedback | None:
    """The program got past the static checks, and the sandbox refused what it then tried."""
    if not (raised := evidence.raised):
        return None
    # A library that finds no network raises an exception of its own.
    in_library = raised.snapshot and raised.snapshot.in_library and raised.type not in _CLASH_SYMPTOMS
    kinds = _TOPICS if raised.type in _REFUSALS else ["network_denied"] if in_library else []
    place = evidence.place
    for event in reversed(evidence.result.safety_events):
        if event.type in kinds and Place(event.file or evidence.entry, event.line) == place:
            attempt = WORDING.say(f"denied.{event.type}", detail=quote(event.detail))
            found = blocked.diagnose(
                evidence, _TOPICS[event.type], place, evidence.text_at(place), event.detail
            )
            return found._replace(cause=event.type).with_headline(
                WORDING.say("denied.headline", attempt=attempt)
            )
    return None


def missing_file(evidence: Evidence) -> Feedback | None:
    if not evidence.raised or evidence.raised.type != "FileNotFoundError":
        return None
    name = quote(evidence.raised.subject)
    if re.match(r"\.\w", name.rpartition("/")[2]):
        return _feedback(evidence, "missing_file.hidden", file=WORDING.say("missing_file.named", name=name))
    file = WORDING.say("missing_file.named" if name else "missing_file.unnamed", name=name)
    return _feedback(evidence, "missing_file.in_folder" if "/" in name else "missing_file", file=file)


def missing_module(evidence: Evidence) -> Feedback | None:
    if not evidence.raised or evidence.raised.type != "ModuleNotFoundError":
        return None
    return _feedback(evidence, "no_turtle" if evidence.raised.subject == "turtle" else "missing_module")


def left_out(evidence: Evidence) -> Feedback | None:
    """The file or module that the program needs is beside it on the disk, but was not submitted."""
    return _feedback(evidence, "file_left_out") if evidence.raised and evidence.raised.left_out else None
