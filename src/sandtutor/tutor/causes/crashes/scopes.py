"""Causes of a NameError where the program does give the name a value, but in another scope or not yet."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.wording import Diagnosis


def missing_self(crash: CrashContext) -> Diagnosis | None:
    """A method lacks the `self` parameter, or uses an attribute without `self.` in front."""
    name, method, holder = crash.word, crash.clue("method"), crash.clue("attribute")
    if crash.form != "name" or not method:
        return None
    if name == "self":
        return crash.diagnosis(
            "missing_self",
            f"`{method.name}` uses `self` on {crash.where()}, but has no parameter of that name.",
            "A method is handed its object as its first parameter, and `self` is only the usual name for it.",
            hint1="`self` has to come from somewhere, like any other name.",
            hint2=f"Compare the first line of `{method.name}` with that of a method that works.",
            look_at="the first parameter",
            question=f"Where does `{method.name}` get `self` from?",
            place=crash.at(method.line),
        )
    if not holder or crash.clue("later", "not_run"):
        return None
    return crash.diagnosis(
        "missing_self",
        f"There is no plain `{name}` inside `{method.name}`, but the object `{holder.name}` has one.",
        "Inside a method, what belongs to the object has to be reached through the object.",
        hint1=f"Think about whom `{name}` belongs to.",
        hint2="A name by itself is looked for in the method and in the file, never in the object.",
        look_at=f"what comes just before `{name}`",
        question=f"How would Python know that you mean the object's own `{name}`?",
    )


def unbound_local(crash: CrashContext) -> Diagnosis | None:
    """A function assigns to a name, and so hides the global or built-in one that it meant to read."""
    name, set_here = crash.word, crash.clue("later", "only_updated")
    if crash.form != "name" or not set_here or not crash.clue("outer", "built_in"):
        return None
    other = f"the `{name}` outside it" if crash.clue("outer") else f"Python's own `{name}`"
    return crash.diagnosis(
        "unbound_local",
        f"The function assigns to `{name}` on {crash.line(set_here.line)}, so it has a `{name}` of its own, "
        f"which hides {other}. That one is read before it has a value.",
        "A name that a function assigns anywhere is its own, from its first line to its last.",
        hint1=f"There are two different things called `{name}` here.",
        hint2="A function can take a value in as a parameter, and hand a new one back as its result."
        if crash.clue("outer")
        else "Two things that are both needed in a function cannot share a name.",
        look_at=f"where `{name}` is read",
        question=f"Which `{name}` do you mean here: the function's own, or the other one?",
    )


def no_value_yet(crash: CrashContext) -> Diagnosis | None:
    """The line that assigns the name comes later, was skipped, or only updates it, as `+=` does."""
    name, clue = crash.word, crash.clue("later", "not_run", "only_updated")
    if crash.form != "name" or not clue:
        return None
    line = crash.line(clue.line)
    if clue.kind == "not_run":
        reason = f"{line}, which gives it a value, has not run"
        if clue.name == "for":
            reason = f"the loop on {line}, which gives it its values, has not had a single turn"
        return crash.diagnosis(
            "assignment_skipped",
            f"`{name}` is needed on {crash.where()}, but {reason}.{crash.variables()}",
            "A line in an `if`, a loop or a function may never run, and then its name has no value.",
            hint1="Follow the code by hand with these values, and tick each line that runs.",
            hint2=f"Work out what has to be true for {line} to run.",
            look_at=f"`{name}`, which needs a value however this line is reached",
            question=f"What should `{name}` be when {line} does not run?",
        )
    if clue.kind == "only_updated":
        return crash.diagnosis(
            "no_starting_value",
            f"`{name}` has no value yet on {crash.where()}. It is only ever worked out from its own old "
            f"value{'' if line == crash.where() else f', as on {line}'}.",
            "A variable needs a starting value before it can be built on.",
            hint1="Think about the very first time that this line runs.",
            hint2=f"Look above this line for one that gives `{name}` its first value.",
            look_at=f"where `{name}` is read",
            question=f"What should `{name}` be at the very start?",
        )
    return crash.diagnosis(
        "used_before_defined",
        f"`{name}` is needed on {crash.where()}, before {line} has given it a value.",
        "Python runs lines from the top down, and knows a name only once the line that makes it has run.",
        hint1="Think about the order in which the lines run.",
        hint2=f"See whether {line} has run by the time that `{name}` is first needed.",
        look_at=f"`{name}`, and then at {line}",
        question=f"What should `{name}` be when {crash.where()} first runs?",
    )


def name_out_of_scope(crash: CrashContext) -> Diagnosis | None:
    name, clue = crash.word, crash.clue("elsewhere")
    if crash.form != "name" or not clue:
        return None
    home = f"`{clue.name}`" if clue.name else "one expression"
    return crash.diagnosis(
        "name_out_of_scope",
        f"`{name}` exists only inside {home}, on {crash.line(clue.line)}, so {crash.where()} cannot see it.",
        "A name belongs to the part of the code that makes it. Values go into a function as arguments, and "
        "come out as its result.",
        hint1=f"Find where `{name}` is made, and which part of the code that is in.",
        hint2="See which names this line can use: those of its own function, and those at the top level.",
        look_at=f"`{name}`",
        question=f"Which value do you mean by `{name}` here, and how does it get to this line?",
    )
