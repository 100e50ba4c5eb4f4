"""Explains a program that was stopped at a limit, by the loop or the recursion that led there if possible."""

import re
from collections import Counter

from sandtutor.execution.snapshots import Clue
from sandtutor.execution.traces import OpenLoop
from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.wording import Diagnosis, Wording, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, Recursion, StuckLoop
from sandtutor.tutor.feedback import Feedback

WORDING = Wording(__file__)
_RUNAWAY_DEPTH = 30  # Out of the innermost 100 frames, which several functions may share.
_CALLS_SHOWN = 4
_NEGATIVE = re.compile(r"-\d+")


def _say(sentence: str, **fields: object) -> str:
    return WORDING.say(f"sentences.{sentence}", **fields)


def limit_reached(evidence: Evidence) -> Feedback | None:
    diagnosis = diagnose(evidence)
    return diagnosis.with_headline(headline(evidence, "Your program")) if diagnosis else None


def headline(evidence: Evidence, subject: str) -> str:
    """Say which limit stopped `subject`, which is "Your program" or a test's call."""
    if recursion := _runaway_recursion(evidence):
        return _say("overflowed", function=quote(recursion.function))
    if evidence.loop and evidence.loop.is_proved:
        return _say("stuck", subject=subject)
    amount = next(event.detail for event in evidence.result.safety_events if event.type == evidence.limit)
    return _say("stopped", subject=subject, reached=WORDING.say(f"{evidence.limit}.reached", amount=amount))


def diagnose(evidence: Evidence) -> Diagnosis | None:
    """Explain the limit or the runaway recursion that ended the program, if one did."""
    if recursion := _runaway_recursion(evidence):
        return _endless_recursion(evidence, recursion)
    if not evidence.limit:
        return None
    found = _at_limit(evidence, evidence.limit)
    if found.cause != evidence.limit or evidence.is_check or (evidence.loop and evidence.loop.is_proved):
        return found
    return found._replace(why=f"{found.why} {_say('needs_more', **audiences.advice(evidence))}".strip())


def _runaway_recursion(evidence: Evidence) -> Recursion | None:
    """The recursion, if it is what overflowed the stack. That is not always a RecursionError."""
    recursion, error = evidence.recursion, evidence.error
    if not recursion or not error:
        return None
    overflowed = error.type in ("Crash", "MemoryError", "SystemError") and recursion.depth >= _RUNAWAY_DEPTH
    return recursion if overflowed or error.type == "RecursionError" else None


def _endless_recursion(evidence: Evidence, recursion: Recursion) -> Diagnosis:
    steps = evidence.trace.steps if evidence.trace else ()
    latest = {
        step.depth: step for step in steps if (step.event, step.function) == ("call", recursion.function)
    }
    arguments = [tuple(step.variables.values()) for step in latest.values()]
    calls = [quote(f"{recursion.function}({', '.join(values)})", 40) for values in arguments]
    observed = variant = ""
    if len(calls) > _CALLS_SHOWN:
        is_same = len(set(arguments[-_CALLS_SHOWN:])) == 1 and "…" not in "".join(arguments[-1])
        observed = _say(
            "same_call" if is_same else "calls", first=", ".join(calls[:_CALLS_SHOWN]), last=calls[-1]
        )
        if is_same and arguments[-1]:
            variant = ".same_call"
        elif any(map(_falls_below_zero, arguments[-2], arguments[-1])):
            variant = ".missed"
    clues = _clues_about(evidence, recursion)
    variant = next((f".{clue.kind}" for clue in clues if clue.kind in ("no_test", "late_test")), variant)
    tests = [_say("test", test=quote(clue.name, 50), line=clue.line) for clue in clues if clue.kind == "test"]
    return WORDING.diagnosis(
        f"endless_recursion{variant}",
        recursion.place,
        calls=observed,
        function=quote(recursion.function),
        here=where(evidence, recursion.place),
        tests=WORDING.say("endless_recursion.tests", tests=join_words(tests[:3])) if tests else "",
    )


def _falls_below_zero(earlier: str, later: str) -> bool:
    return all(map(_NEGATIVE.fullmatch, (earlier, later))) and int(later) < int(earlier)


def _clues_about(evidence: Evidence, recursion: Recursion) -> tuple[Clue, ...]:
    """The snapshot's clues, if they are about the function that recursed."""
    clues = evidence.raised.snapshot.clues if evidence.raised and evidence.raised.snapshot else ()
    return clues if any((clue.kind, clue.name) == ("recursive", recursion.function) for clue in clues) else ()


def _at_limit(evidence: Evidence, limit: str) -> Diagnosis:
    place, loop, recursion = evidence.place, evidence.loop, evidence.recursion
    here = where(evidence, place)
    if loop and loop.is_proved:
        return _in_loop(evidence, loop, "cpu_limit")
    if limit == "wall_limit" and evidence.wanted_input:
        on_line = WORDING.say("waiting_for_input.on_line", here=here) if place.line else ""
        return WORDING.diagnosis("waiting_for_input", place, on_line=on_line, **audiences.advice(evidence))
    if (
        limit == "wall_limit"
        and (evidence.was_watched or evidence.waited_out)
        and not (loop and loop.endless)
    ):
        return _while_watched(evidence)
    if loop and (loop.endless or loop.turns or not recursion):
        return _in_loop(evidence, loop, limit)
    if recursion and limit == "cpu_limit" and (found := _repeated_calls(evidence, recursion)):
        return found
    if recursion and f"{limit}.recursion" in WORDING:
        return WORDING.diagnosis(f"{limit}.recursion", recursion.place, function=quote(recursion.function))
    return WORDING.diagnosis(limit, place, was_on=_say("was_on", here=here) if place.line else "")


def _while_watched(evidence: Evidence) -> Diagnosis:
    """Explain the wall limit of a run whose pauses were free: it used those up, or waited in another way."""
    place, loop = evidence.place, evidence.loop
    was_on = _say("was_on", here=where(evidence, place)) if place.line else ""
    if not evidence.waited_out:
        return WORDING.diagnosis("wall_limit.watched", place, was_on=was_on)
    if loop and loop.turns and loop.turns.grows:
        return _in_loop(evidence, loop, "wall_limit")
    if loop:
        was_on = _say("was_in", kind=loop.kind, here=where(evidence, loop.place))
        was_on += f" {_course(loop.turns)}" if loop.turns else ""
    return WORDING.diagnosis("wall_limit.waited_out", loop.place if loop else place, was_on=was_on)


def _repeated_calls(evidence: Evidence, recursion: Recursion) -> Diagnosis | None:
    """The trace shows a call being made again after it has returned."""
    steps = [
        step
        for step in (evidence.trace.steps if evidence.trace else ())
        if step.function == recursion.function
    ]
    running: dict[int, str] = {}
    answered: Counter[str] = Counter()
    for step in steps:
        if step.event == "call":
            running[step.depth] = ", ".join(step.variables.values())
        elif step.event == "return":
            answered[running.pop(step.depth, "")] += 1
    repeats = ((given, times) for given, times in answered.most_common() if given and "…" not in given)
    given, times = next(repeats, ("", 0))
    if times < 2:
        return None
    function = quote(recursion.function)
    call = quote(f"{function}({given})", 40)
    return WORDING.diagnosis("repeated_calls", recursion.place, function=function, call=call, times=times)


def endless_loop(evidence: Evidence, loop: StuckLoop) -> Diagnosis:
    """Explain a loop whose code has no way out."""
    key = f"endless_{loop.finding.topic}" if loop.finding else ""
    if key not in WORDING or (key == "endless_loop.inner_break" and not loop.inner_break):
        key = "endless_loop"
    detail = loop.finding.detail if loop.finding else ""
    if (double_quoted := detail.replace("'", '"')) in evidence.text_at(loop.place):
        detail = double_quoted
    break_line, inner_line = loop.inner_break or (0, 0)
    return WORDING.diagnosis(
        key,
        loop.place,
        here=where(evidence, loop.place),
        detail=quote(detail, 40),
        break_line=break_line,
        inner_line=inner_line,
    )


def _in_loop(evidence: Evidence, loop: StuckLoop, limit: str) -> Diagnosis:
    if loop.endless:
        return endless_loop(evidence, loop)
    turns, place = loop.turns, loop.place
    fields = {"here": where(evidence, place), "kind": loop.kind, "course": _course(turns) if turns else ""}
    if turns and turns.grows:
        return WORDING.diagnosis("changed_while_looping", place, name=quote(turns.grows, 40), **fields)
    if not turns or not (turns.stuck or turns.repeated):
        key = f"{limit}.loop.{loop.kind}{'.proved' * loop.is_proved}"
        return WORDING.diagnosis(key if key in WORDING else f"{limit}.loop", place, **fields)
    lines = [str(line) for line in turns.updates[:4]]
    updates = _say("lines" if lines[1:] else "line", lines=join_words(lines))
    if turns.stuck:
        names = [f"`{quote(name, 40)}`" for name in turns.unchanged][:3]
        return WORDING.diagnosis(
            "unchanging_loop.updated" if lines else "unchanging_loop",
            place,
            those=WORDING.say("unchanging_loop.many" if names[1:] else "unchanging_loop.one"),
            names=join_words(names, "or"),
            updates=updates,
            **fields,
        )
    state = [
        _say("was", name=quote(name, 40), value=quote(value, 30)) for name, value in turns.repeated.items()
    ]
    moved_on = WORDING.say("repeating_loop.moved_on", updates=updates) if lines else ""
    return WORDING.diagnosis(
        "repeating_loop", place, state=join_words(state[:4]), moved_on=moved_on, **fields
    )


def _course(turns: OpenLoop) -> str:
    """A sentence about the variables that the loop's ending depends on, or ""."""
    moved = [
        _say("moved", name=quote(name, 40), first=quote(first, 30), last=quote(last, 30))
        for name, (first, last) in turns.changed.items()
        if first != last
    ]
    same = [
        _say("also_same" if number else "same", name=quote(name, 40), value=quote(value, 30))
        for number, (name, value) in enumerate(turns.unchanged.items())
    ]
    course = _say("meanwhile").join(filter(None, [join_words(moved[:2]), "".join(same[:3])]))
    return course and _say("course", turns=turns.turns, course=course)


def too_many_threads(evidence: Evidence) -> Feedback | None:
    raised, result = evidence.raised, evidence.result
    refused = ("process_denied", "threads") in {(event.type, event.detail) for event in result.safety_events}
    if not ("start new thread" in raised.message if raised else refused and result.status == "error"):
        return None
    return WORDING.feedback("too_many_threads", evidence.place)
