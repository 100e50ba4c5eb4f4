"""A program that was stopped at a limit."""

from msgspec.structs import replace

from sandtutor.tutor.causes.wording import quote, tell, where
from sandtutor.tutor.evidence import Evidence, Loop
from sandtutor.tutor.feedback import Feedback

_RUNAWAY_DEPTH = 30  # Of the innermost hundred frames, which several functions may share.

_FLAGS = {
    "cpu_limit": "--cpu-seconds",
    "wall_limit": "--wall-seconds",
    "memory_limit": "--memory-mb",
    "output_limit": "--output-kb",
    "disk_limit": "--disk-mb",
}
# For each limit: what happened, what a loop has to do with it, and what to try when there is no loop.
_LIMITS = {
    "cpu_limit": (
        "was still working after {amount}",
        "Either it never ends, or it has far too much to do.",
        "Try it on a smaller input, and see which step takes the time.",
    ),
    "wall_limit": (
        "had not finished after {amount}",
        "It spent the time waiting, not working, as in `time.sleep` or for a thread.",
        "It spent the time waiting, not working, as in `time.sleep` or for a thread.",
    ),
    "memory_limit": (
        "ran into its limit of {amount}",
        "Either something grows on every turn, or one turn builds something very large.",
        "Check the size of what it builds there, or handle the values one at a time.",
    ),
    "output_limit": (
        "printed more than {amount}",
        "A loop that prints on every turn gets there quickly if it does not end.",
        "Print a part or a summary, not everything.",
    ),
    "disk_limit": (
        "filled its folder, which holds {amount} and 2,000 names",
        "A loop that writes on every turn gets there quickly if it does not end.",
        "Check how much it writes there.",
    ),
}


def endless_recursion(evidence: Evidence) -> Feedback | None:
    recursion, error = evidence.recursion, evidence.result.error
    if not recursion or not error:
        return None
    overflowed = error.type in ("Crash", "MemoryError", "SystemError") and recursion.depth >= _RUNAWAY_DEPTH
    if error.type != "RecursionError" and not overflowed:
        return None
    name = f"`{quote(recursion.function)}`"
    return tell(
        evidence,
        "endless_recursion",
        recursion.place,
        f"{name} kept calling itself until Python ran out of room.",
        "A function that calls itself needs a base case: an input for which it answers without another call. "
        "Either there is none, or the calls miss it, or it lies deeper than Python's recursion limit allows.",
        "Follow the first few calls on paper. Does each one get closer to the base case?",
        f"For which input should {name} stop calling itself?",
    )


def limit_reached(evidence: Evidence) -> Feedback | None:
    if not evidence.limit:
        return None
    feedback = _explain_limit(evidence, evidence.limit)
    if feedback.cause != evidence.limit or evidence.is_check:
        return feedback
    more = f" If it is meant to need more, raise {_FLAGS[evidence.limit]}."
    return replace(feedback, explanation=feedback.explanation + more)


def _explain_limit(evidence: Evidence, limit: str) -> Feedback:
    what, about_loop, otherwise = _LIMITS[limit]
    amount = next(event.detail for event in evidence.result.safety_events if event.type == limit)
    headline = f"Your program {what.format(amount=amount)}, and was stopped."
    place = evidence.place
    if evidence.limit == "wall_limit" and evidence.wanted_input:
        explanation = f"It was waiting for input{_at(evidence)}, and none came. Type some, or use --stdin."
        return tell(evidence, "waiting_for_input", place, headline, explanation)
    if evidence.loop and (evidence.loop.endless or not evidence.recursion):
        return _in_loop(evidence, evidence.loop, headline, about_loop)
    if recursion := evidence.recursion:
        explanation = (
            f"`{quote(recursion.function)}` was calling itself, many calls deep. Either the calls never "
            "reach a base case, or they work out the same answers over and over."
        )
        return tell(
            evidence, evidence.limit, recursion.place, headline, explanation, "Try a much smaller input."
        )
    explanation = f"It was{_at(evidence)} at that moment. {otherwise}" if place.line else otherwise
    return tell(evidence, evidence.limit, place, headline, explanation)


def _in_loop(evidence: Evidence, loop: Loop, headline: str, about_loop: str) -> Feedback:
    explanation = f"It was in the `{loop.kind}` loop on {where(evidence, loop.place)}"
    if loop.endless:
        explanation += ", which has no `break`, `return` or exit in it, so nothing ends it."
    else:
        explanation += f". {about_loop}"
    question = "What should make this loop stop?" if loop.kind == "while" else "How many turns does it take?"
    if evidence.limit == "wall_limit" and not loop.endless:
        question = "How long do all of its waits take together?"
    return tell(
        evidence,
        "endless_loop" if loop.endless else evidence.limit,
        loop.place,
        headline,
        explanation,
        "Follow the first few turns of the loop on paper, and watch what changes.",
        question,
    )


def too_many_threads(evidence: Evidence) -> Feedback | None:
    refused = any(
        event.type == "process_denied" and event.detail == "threads"
        for event in evidence.result.safety_events
    )
    raised = evidence.raised
    if not (
        "start new thread" in raised.message if raised else refused and evidence.result.status == "error"
    ):
        return None
    return tell(
        evidence,
        "too_many_threads",
        evidence.place,
        "Your program started more threads than there is room for.",
        "Each thread takes memory, so their number is limited. A `concurrent.futures.ThreadPoolExecutor` "
        "shares any amount of work among a few.",
    )


def _at(evidence: Evidence) -> str:
    return f" on {where(evidence, evidence.place)}" if evidence.place.line else ""
