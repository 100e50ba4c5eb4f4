"""Explains bad calls: the wrong arguments, a call of what is not a function, or a call that is missing."""

import builtins
import re

from sandtutor.execution.snapshots import Operand
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import FUNCTIONS, NUMBERS, count, is_what, value_of
from sandtutor.tutor.causes.wording import Diagnosis, capitalise, join_words

_BUILT_IN = frozenset(name for name, value in vars(builtins).items() if callable(value))
_WRONG_COUNT = (
    r"missing \d+ required|takes .*(?:argument|given)|expected .*arguments?, got|missing required argument"
)


def _calls_a_value(crash: CrashContext) -> bool:
    return crash.form == "call" and crash.message.startswith(f"'{crash.first.type}' object is not callable")


def shadowed_builtin(crash: CrashContext) -> Diagnosis | None:
    """A variable such as `sum` hides the built-in function that is then called."""
    called, name = crash.first, crash.first.source
    if not _calls_a_value(crash) or name not in _BUILT_IN or not called.shown:
        return None
    made = f"On {crash.line(called.set_on)} the" if called.set_on else "The"
    return crash.diagnosis(
        "shadowed_builtin",
        f"{made} name `{name}` is given to a value of yours. So on {crash.where()} it is {value_of(called)}, "
        "and cannot be called.",
        f"`{name}` is also one of Python's own functions, and a variable of that name hides it.",
        hint1="One name is being used for two things.",
        hint2=f"Find each `{name}` in your code, and say whether it means your value or Python's function.",
        look_at=f"the name `{name}`",
        question=f"What does `{name}` stand for by the time that it is called?",
        place=crash.at(called.set_on),
    )


def wrong_argument_count(crash: CrashContext) -> Diagnosis | None:
    called, name = crash.first, crash.word or crash.first.source
    if crash.form != "call" or not crash.matches(_WRONG_COUNT) or crash.snapshot.in_library:
        return None
    blamed = crash.matches(r"^(?:[\w<>.]+\.)?(\w+)(?:\(\))? ")
    if blamed not in (name, "__init__") or "keyword" in crash.message:
        return None
    parameters = called.parameters
    if parameters is not None and (found := _about_self(crash, name, parameters)):
        return found
    missing = re.findall(r"'(\w+)'", crash.matches(r"required positional arguments?: (.+)"))
    if missing:
        observed = f"This call of `{name}` gives no value for {join_words(f'`{item}`' for item in missing)}."
    elif parameters is not None:
        own = parameters[bool(crash.clue("bound")) or called.type == "type" :]
        names = f" ({', '.join(f'`{item}`' for item in own)})" if own else ""
        given = int(crash.matches(r"but (\d{1,6}) ") or 0) - (len(parameters) - len(own))
        takes = count(len(own), "parameter")
        observed = f"`{name}` has {takes}{names}, but is given {count(given, 'value')}."
    else:
        observed = f"`{name}` is given the wrong number of values. Python says: {crash.message}."
    defined = crash.where(crash.at(called.defined_on, called.defined_in))
    return crash.diagnosis(
        "wrong_argument_count",
        observed,
        "A call must give one value for each parameter that the function needs, and no more.",
        hint1="Count the values between the brackets of the call.",
        hint2=f"Match them one by one with the parameters on {defined}."
        if called.defined_on
        else f"Look up what `{name}` takes. Each comma starts another value.",
        look_at=f"the brackets after `{name}`",
        question=f"Which values does `{name}` need, and which does it get here?",
    )


def _about_self(crash: CrashContext, name: str, parameters: tuple[str, ...]) -> Diagnosis | None:
    """The count is wrong because a method lacks `self`, or is called on the class and not on an object."""
    called, owner = crash.first, crash.snapshot.owner
    has_self = parameters[:1] in (("self",), ("cls",))
    is_one_over = crash.matches(r"but (\d+) ") == str(len(parameters) + 1)
    if (crash.clue("bound") or called.type == "type") and not has_self and is_one_over:
        method = "__init__" if called.type == "type" else name
        return crash.diagnosis(
            "missing_self",
            f"The call on {crash.where()} hands `{method}` the object itself too, and it has no parameter "
            "for that.",
            "A method always gets its object as an extra first value, which is usually called `self`.",
            hint1="Python passes one more value than you wrote between the brackets.",
            hint2=f"Compare the first line of `{method}` with that of a method that works.",
            look_at="the start of the parameters",
            question=f"Which parameter of `{method}` is to receive the object?",
            place=crash.at(called.defined_on, called.defined_in),
        )
    if owner and owner.type == "type" and has_self and crash.matches("missing 1 ") and name != "__init__":
        return crash.diagnosis(
            "class_for_object",
            f"`{owner.source}` is the class itself, so `{name}` has no object to work on.",
            "A class is a plan for objects. Calling it, with round brackets, makes one.",
            hint1=f"Think about what `{owner.source}` is: a class, or one object of that class.",
            hint2="Look for the place where an object is made, and at its brackets.",
            look_at=f"`{owner.source}`",
            question=f"Which object should `{name}` work on?",
        )
    return None


def wrong_brackets(crash: CrashContext) -> Diagnosis | None:
    """Square brackets follow a function, or round ones follow a collection."""
    value = crash.first
    if crash.form == "subscript" and value.type in FUNCTIONS:
        observed = f"`{value.source}` is a function, and square brackets follow it."
    elif _calls_a_value(crash) and value.type in ("list", "dict", "tuple") and len(crash.operands) == 2:
        observed = f"{capitalise(is_what(value))}, and round brackets follow it."
    else:
        return None
    return crash.diagnosis(
        "wrong_brackets",
        observed,
        "Round brackets call a function. Square brackets pick an item out of a collection.",
        hint1="Check the brackets on this line.",
        hint2=f"Decide whether you want to call `{value.source}`, or to take an item from it.",
        look_at=f"the brackets just after `{value.source}`",
        question=f"What should the brackets after `{value.source}` do?",
    )


def not_called(crash: CrashContext) -> Diagnosis | None:
    """A function is used as a value, because the brackets that would call it are missing."""
    operands = crash.operands[1:] if crash.form == "call" else crash.operands
    function = next((item for item in operands if _is_blamed_function(crash, item)), None)
    if not function:
        return None
    name, made = function.source, crash.at(function.set_on)
    is_stored = made != crash.place and crash.evidence.text_at(made).lstrip().startswith(f"{name} =")
    why = "Without round brackets, a function's name means the function itself, and not its result."
    if name in _BUILT_IN and not function.set_on:
        why = f"`{name}` is one of Python's own functions here, and no variable of yours."
    return crash.diagnosis(
        "not_called",
        f"`{name}` is a function, and {crash.where()} uses it as if it were a value to work with."
        + f" It is set on {crash.where(made)}." * is_stored,
        why,
        hint1=f"Print `{name}` just before {crash.where()}, and see what it is.",
        hint2="A function runs only when round brackets follow its name.",
        look_at=f"the end of what is stored in `{name}`" if is_stored else f"`{name}`, and what follows it",
        question=f"Which value do you mean by `{name}` here?",
        place=made if is_stored else None,
    )


def _is_blamed_function(crash: CrashContext, operand: Operand) -> bool:
    return operand.type in FUNCTIONS and bool(crash.matches(rf"\b{operand.type}\b"))


def not_callable(crash: CrashContext) -> Diagnosis | None:
    value = crash.first
    if not _calls_a_value(crash):
        return None
    why = "Only a function or a class can be called."
    if value.type in NUMBERS and len(crash.operands) == 2:
        why += " Unlike in maths, brackets never mean multiplying."
    return crash.diagnosis(
        "not_callable",
        f"{capitalise(is_what(value))}, and the round brackets after it try to call it.",
        why,
        hint1="Find each place on this line where a round bracket follows a value.",
        hint2="Something may be missing before the bracket, or one name may be in use for two things.",
        look_at=f"the bracket just after `{value.source}`",
        question=f"What should the brackets after `{value.source}` do?",
    )
