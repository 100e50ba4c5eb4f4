"""A call that does not fit its function, a call of what is no function, and a function that is not called."""

import builtins
import re

from sandtutor.execution.snapshots import Operand
from sandtutor.tutor.causes.crashes.phrases import FUNCTIONS, NUMBERS, count, is_what, value_of
from sandtutor.tutor.causes.crashes.scene import Scene
from sandtutor.tutor.causes.wording import Diagnosis, capital, listed

_BUILT_IN = frozenset(name for name, value in vars(builtins).items() if callable(value))
_WRONG_COUNT = (
    r"missing \d+ required|takes .*(?:argument|given)|expected .*arguments?, got|missing required argument"
)


def _calls_a_value(scene: Scene) -> bool:
    return scene.form == "call" and bool(
        scene.says(rf"^'{re.escape(scene.first.type)}' object is not callable")
    )


def shadowed_builtin(scene: Scene) -> Diagnosis | None:
    called, name = scene.first, scene.first.source
    if not _calls_a_value(scene) or name not in _BUILT_IN or not called.shown:
        return None
    made = f"On {scene.line(called.set_on)} the" if called.set_on else "The"
    return scene.say(
        "shadowed_builtin",
        f"{made} name `{name}` is given to a value of yours. So on {scene.where()} it is {value_of(called)}, "
        "and cannot be called.",
        f"`{name}` is also one of Python's own functions, and a variable of that name hides it.",
        nudge="One name is being used for two things.",
        closer=f"Find each `{name}` in your code, and say whether it means your value or Python's function.",
        spot=f"the name `{name}`",
        ask=f"What does `{name}` stand for by the time that it is called?",
        place=scene.at(called.set_on),
    )


def wrong_argument_count(scene: Scene) -> Diagnosis | None:
    called, name = scene.first, scene.word or scene.first.source
    if scene.form != "call" or not scene.says(_WRONG_COUNT) or scene.moment.in_library:
        return None
    blamed = scene.says(r"^(?:[\w<>.]+\.)?(\w+)(?:\(\))? ")
    if blamed not in (name, "__init__") or "keyword" in scene.message:
        return None
    parameters = called.parameters
    if parameters is not None and (found := _about_self(scene, name, parameters)):
        return found
    missing = re.findall(r"'(\w+)'", scene.says(r"required positional arguments?: (.+)"))
    if missing:
        seen = f"This call of `{name}` gives no value for {listed(f'`{item}`' for item in missing)}."
    elif parameters is not None:
        own = parameters[bool(scene.lead("bound")) or called.type == "type" :]
        names = f" ({', '.join(f'`{item}`' for item in own)})" if own else ""
        given = int(scene.says(r"but (\d{1,6}) ") or 0) - (len(parameters) - len(own))
        seen = f"`{name}` has {count(len(own), 'parameter')}{names}, but is given {count(given, 'value')}."
    else:
        seen = f"`{name}` is given the wrong number of values. Python says: {scene.message}."
    defined = scene.where(scene.at(called.defined_on, called.defined_in))
    return scene.say(
        "wrong_argument_count",
        seen,
        "A call must give one value for each parameter that the function needs, and no more.",
        nudge="Count the values between the brackets of the call.",
        closer=f"Match them one by one with the parameters on {defined}."
        if called.defined_on
        else f"Look up what `{name}` takes. Each comma starts another value.",
        spot=f"the brackets after `{name}`",
        ask=f"Which values does `{name}` need, and which does it get here?",
    )


def _about_self(scene: Scene, name: str, parameters: tuple[str, ...]) -> Diagnosis | None:
    called, owner = scene.first, scene.moment.owner
    has_self = parameters[:1] in (("self",), ("cls",))
    is_one_over = scene.says(r"but (\d+) ") == str(len(parameters) + 1)
    if (scene.lead("bound") or called.type == "type") and not has_self and is_one_over:
        method = "__init__" if called.type == "type" else name
        return scene.say(
            "missing_self",
            f"The call on {scene.where()} hands `{method}` the object itself too, and it has no parameter "
            "for that.",
            "A method always gets its object as an extra first value, which is usually called `self`.",
            nudge="Python passes one more value than you wrote between the brackets.",
            closer=f"Compare the first line of `{method}` with that of a method that works.",
            spot="the start of the parameters",
            ask=f"Which parameter of `{method}` is to receive the object?",
            place=scene.at(called.defined_on, called.defined_in),
        )
    if owner and owner.type == "type" and has_self and scene.says("missing 1 ") and name != "__init__":
        return scene.say(
            "class_for_object",
            f"`{owner.source}` is the class itself, so `{name}` has no object to work on.",
            "A class is a plan for objects. Calling it, with round brackets, makes one.",
            nudge=f"Think about what `{owner.source}` is: a class, or one object of that class.",
            closer="Look for the place where an object is made, and at its brackets.",
            spot=f"`{owner.source}`",
            ask=f"Which object should `{name}` work on?",
        )
    return None


def wrong_brackets(scene: Scene) -> Diagnosis | None:
    value = scene.first
    if scene.form == "subscript" and value.type in FUNCTIONS:
        seen = f"`{value.source}` is a function, and square brackets follow it."
    elif _calls_a_value(scene) and value.type in ("list", "dict", "tuple") and len(scene.operands) == 2:
        seen = f"{capital(is_what(value))}, and round brackets follow it."
    else:
        return None
    return scene.say(
        "wrong_brackets",
        seen,
        "Round brackets call a function. Square brackets pick an item out of a collection.",
        nudge="Check the brackets on this line.",
        closer=f"Decide whether you want to call `{value.source}`, or to take an item from it.",
        spot=f"the brackets just after `{value.source}`",
        ask=f"What should the brackets after `{value.source}` do?",
    )


def not_called(scene: Scene) -> Diagnosis | None:
    operands = scene.operands[1:] if scene.form == "call" else scene.operands
    function = next((item for item in operands if _is_blamed_function(scene, item)), None)
    if not function:
        return None
    name, made = function.source, scene.at(function.set_on)
    is_stored = made != scene.place and scene.evidence.text_at(made).lstrip().startswith(f"{name} =")
    why = "Without round brackets, a function's name means the function itself, and not its result."
    if name in _BUILT_IN and not function.set_on:
        why = f"`{name}` is one of Python's own functions here, and no variable of yours."
    return scene.say(
        "not_called",
        f"`{name}` is a function, and {scene.where()} uses it as if it were a value to work with."
        + f" It is set on {scene.where(made)}." * is_stored,
        why,
        nudge=f"Print `{name}` just before {scene.where()}, and see what it is.",
        closer="A function runs only when round brackets follow its name.",
        spot=f"the end of what is stored in `{name}`" if is_stored else f"`{name}`, and what follows it",
        ask=f"Which value do you mean by `{name}` here?",
        place=made if is_stored else None,
    )


def _is_blamed_function(scene: Scene, operand: Operand) -> bool:
    return operand.type in FUNCTIONS and bool(scene.says(rf"\b{operand.type}\b"))


def not_callable(scene: Scene) -> Diagnosis | None:
    value = scene.first
    if not _calls_a_value(scene):
        return None
    why = "Only a function or a class can be called."
    if value.type in NUMBERS and len(scene.operands) == 2:
        why += " Unlike in maths, brackets never mean multiplying."
    return scene.say(
        "not_callable",
        f"{capital(is_what(value))}, and the round brackets after it try to call it.",
        why,
        nudge="Find each place on this line where a round bracket follows a value.",
        closer="Something may be missing before the bracket, or one name may be in use for two things.",
        spot=f"the bracket just after `{value.source}`",
        ask=f"What should the brackets after `{value.source}` do?",
    )
