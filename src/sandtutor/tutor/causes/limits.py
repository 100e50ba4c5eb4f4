"""Explains a program that was stopped at a limit, by the loop or the recursion that led there if possible."""

from sandtutor.execution.traces import OpenLoop
from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.audiences import for_audience
from sandtutor.tutor.causes.wording import Diagnosis, join_words, quote, where
from sandtutor.tutor.evidence import Evidence, Recursion, StuckLoop
from sandtutor.tutor.feedback import Feedback

_RUNAWAY_DEPTH = 30  # Out of the innermost 100 frames, which several functions may share.
_CALLS_SHOWN = 4

# For each limit: the headline, the reason if it was in a loop, the reason if not, and the question.
_LIMITS = {
    "cpu_limit": (
        "was still working after {amount}",
        "Either it never ends, or it has far too much to do.",
        "That step has more to do than there is time for.",
        "How many steps does that take?",
    ),
    "wall_limit": (
        "had not finished after {amount}",
        "It spent the time waiting, not working, as in `time.sleep` or for a thread.",
        "It spent the time waiting, not working, as in `time.sleep` or for a thread.",
        "How long do all of its waits take together?",
    ),
    "memory_limit": (
        "ran into its limit of {amount}",
        "Either something grows on every turn, or one turn builds something very large.",
        "Check the size of what it builds there, or handle the values one at a time.",
        "How many values does it hold at once?",
    ),
    "output_limit": (
        "printed more than {amount}",
        "A loop that prints on every turn gets there quickly if it does not end.",
        "Print a part or a summary, not everything.",
        "How many lines should it print?",
    ),
    "disk_limit": (
        "filled its folder, which holds {amount} and 2,000 names",
        "A loop that writes on every turn gets there quickly if it does not end.",
        "Check how much it writes there.",
        "How much should it write?",
    ),
}


def limit_reached(evidence: Evidence) -> Feedback | None:
    diagnosis = diagnose(evidence)
    return diagnosis.with_headline(headline(evidence, "Your program")) if diagnosis else None


def headline(evidence: Evidence, subject: str) -> str:
    """Say which limit stopped `subject`, which is "Your program" or a test's call."""
    if recursion := _runaway_recursion(evidence):
        return f"`{quote(recursion.function)}` kept calling itself until Python ran out of room."
    amount = next(event.detail for event in evidence.result.safety_events if event.type == evidence.limit)
    return f"{subject} {_LIMITS[evidence.limit or ''][0].format(amount=amount)}, and was stopped."


def diagnose(evidence: Evidence) -> Diagnosis | None:
    """Explain the limit or the runaway recursion that ended the program, if one did."""
    if recursion := _runaway_recursion(evidence):
        return _endless_recursion(evidence, recursion)
    if not evidence.limit:
        return None
    found = _at_limit(evidence, evidence.limit)
    if found.cause != evidence.limit or evidence.is_check:
        return found
    advice = for_audience(evidence, audiences.raise_limit(evidence.limit))
    return found._replace(why=f"{found.why} If it is meant to need more, {advice}.")


def _runaway_recursion(evidence: Evidence) -> Recursion | None:
    """The recursion, if it is what overflowed the stack. That is not always a RecursionError."""
    recursion, error = evidence.recursion, evidence.error
    if not recursion or not error:
        return None
    overflowed = error.type in ("Crash", "MemoryError", "SystemError") and recursion.depth >= _RUNAWAY_DEPTH
    return recursion if overflowed or error.type == "RecursionError" else None


def _endless_recursion(evidence: Evidence, recursion: Recursion) -> Diagnosis:
    name = f"`{quote(recursion.function)}`"
    steps = evidence.trace.steps if evidence.trace else ()
    latest = {
        step.depth: step for step in steps if (step.event, step.function) == ("call", recursion.function)
    }
    calls = [quote(f"{step.function}({', '.join(step.variables.values())})", 40) for step in latest.values()]
    observed = ""
    if len(calls) > _CALLS_SHOWN:
        observed = f"The calls went {', '.join(calls[:_CALLS_SHOWN])}, and later {calls[-1]}."
        if len(set(calls[-_CALLS_SHOWN:])) == 1:
            observed = f"It made the very same call, {calls[-1]}, again and again."
    return Diagnosis(
        "endless_recursion",
        recursion.place,
        observed,
        "A function that calls itself needs a base case: an input for which it answers without another call. "
        "Either there is none, or the calls miss it, or it lies deeper than Python's recursion limit allows.",
        (
            "Follow the first few calls on paper.",
            "See whether each call gets closer to the base case, and whether one lands on it.",
            f"On {where(evidence, recursion.place)}, look at what is passed to {name}.",
        ),
        f"For which input should {name} stop calling itself?",
    )


def _at_limit(evidence: Evidence, limit: str) -> Diagnosis:
    _, about_loop, otherwise, question = _LIMITS[limit]
    place, cause = evidence.place, limit
    at = f" on {where(evidence, place)}" if place.line else ""
    observed, why = f"It was{at} at that moment." if at else "", otherwise
    first_hints = "Find out how far it gets.", "Print a line before each step that might be the costly one."
    if limit == "wall_limit" and evidence.wanted_input:
        cause, observed = "waiting_for_input", f"It was waiting for input{at}, and none came."
        why = for_audience(evidence, audiences.TYPE_INPUT)
        first_hints = "A program stands still while it waits for a line.", "Count the questions that it asks."
        question = "What should be typed in at that point?"
    elif evidence.loop and (evidence.loop.endless or evidence.loop.turns or not evidence.recursion):
        return _in_loop(evidence, evidence.loop, about_loop, question)
    elif recursion := evidence.recursion:
        place, observed = (
            recursion.place,
            f"`{quote(recursion.function)}` was calling itself, many calls deep.",
        )
        why = "Either the calls never reach a base case, or they work out the same answers over and over."
        first_hints = "Try a much smaller input.", "Print the arguments of each call, and look for repeats."
        question = "How many calls does one answer take?"
    hints = *first_hints, f"Look at {where(evidence, place)}."
    return Diagnosis(cause, place, observed, why, hints, question)


def _in_loop(evidence: Evidence, loop: StuckLoop, why: str, question: str) -> Diagnosis:
    at, turns, cause = where(evidence, loop.place), loop.turns, str(evidence.limit)
    observed = f"It was in the `{loop.kind}` loop on {at}."
    hint2 = "Print the loop's variables on every turn."
    hint3 = f"On {at}, look at how many turns the loop has."
    if loop.kind == "while":
        hint3 = (
            f"On {at}, look at the condition, and then for the lines in the loop that could make it false."
        )
        question = question if evidence.limit == "wall_limit" else "What should make this loop stop?"
    if loop.endless:
        cause, why = "endless_loop", "That has no `break`, `return` or exit in it, so nothing ends it."
        question, hint3 = "What should make this loop stop?", f"Look for a way out of the loop on {at}."
    elif turns and turns.grows:
        name = f"`{quote(turns.grows, 40)}`"
        cause = "changed_while_looping"
        why = f"{name} grows while the loop goes over it, so its end never comes."
        hint2 = f"Print the length of {name} on every turn."
        question = f"Should the new items go into {name} itself?"
    elif turns:
        observed += f" {_how_variables_changed(turns)}".rstrip()
        if turns.stuck:
            cause = "unchanging_loop"
            why = "A loop ends only when something in it changes what its ending depends on."
            names = [f"`{quote(name, 40)}`" for name in list(turns.unchanged)[:3]]
            hint2 = f"See whether a line that changes {join_words(names, 'or')} ever runs."
    hints = "Follow the first few turns of the loop on paper.", hint2, hint3
    return Diagnosis(cause, loop.place, observed, why, hints, question)


def _how_variables_changed(turns: OpenLoop) -> str:
    """A sentence about the variables that the loop's ending depends on, or ""."""
    moved = [
        f"`{quote(name, 40)}` went from {quote(first, 30)} to {quote(last, 30)}"
        for name, (first, last) in turns.changed.items()
        if first != last
    ]
    same = [
        f"`{quote(name, 40)}` {'from' if number else 'never changed from'} {quote(value, 30)}"
        for number, (name, value) in enumerate(turns.unchanged.items())
    ]
    course = ", while ".join(filter(None, [join_words(moved[:2]), ", nor ".join(same[:3])]))
    return course and f"In its first {turns.turns:,} turns, {course}."


def too_many_threads(evidence: Evidence) -> Feedback | None:
    raised, result = evidence.raised, evidence.result
    refused = ("process_denied", "threads") in {(event.type, event.detail) for event in result.safety_events}
    if not ("start new thread" in raised.message if raised else refused and result.status == "error"):
        return None
    return Diagnosis(
        "too_many_threads",
        evidence.place,
        "Each thread takes memory, so their number is limited.",
        "A `concurrent.futures.ThreadPoolExecutor` shares any amount of work among a few.",
        (
            "Count the threads that your program starts.",
            "See whether any of them ends before the next ones start.",
            f"Look at what starts them, near {where(evidence, evidence.place)}.",
        ),
        "How many of them need to run at the same time?",
    ).with_headline("Your program started more threads than there is room for.")
