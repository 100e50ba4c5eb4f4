"""A None where a value was needed, traced to the line that made it."""

from sandtutor.execution.snapshots import Operand, Origin
from sandtutor.tutor.causes.crashes.scene import Scene
from sandtutor.tutor.causes.wording import Diagnosis

# These come from a None among a collection's items.
_OF_AN_ITEM = r"unsupported operand|not supported between|sequence item"


def none_used(scene: Scene) -> Diagnosis | None:
    if "NoneType" not in scene.message or not (none := _the_none(scene)):
        return None
    seen, origin = f"`{none.source}` is None on {scene.where()}", none.none_from
    if origin and origin.kind == "method":
        return _from_method(scene, none, seen, origin)
    if origin and origin.kind in ("no_return", "prints", "some_paths"):
        return _from_function(scene, seen, origin)
    line = scene.where(scene.at(origin.line, origin.file)) if origin else ""
    story = origin and {
        "literal": f" It comes from the None written on {line}.",
        "lookup": f" It comes from `{origin.name}` on {line}, which gives None when it finds nothing.",
        "returns_none": f" It comes from `{origin.name}`, which can give back None on {line}.",
    }.get(origin.kind)
    return scene.say(
        "none_value",
        f"{seen}, where a real value is needed.{story or ''}",
        "None stands for no value at all, so there is nothing in it to work with.",
        nudge=f"Follow `{none.source}` back to where it comes from.",
        closer="Either it should have a value by now, or this line should not run when it has none.",
        spot=f"`{none.source}`",
        ask=f"What should happen when `{none.source}` is None?",
    )


def _the_none(scene: Scene) -> Operand | None:
    operands = scene.operands
    if scene.form == "call" and scene.first.type != "NoneType":
        operands = () if scene.says(_OF_AN_ITEM) else operands[1:]
    known = [operand for operand in operands if operand.type == "NoneType" and not operand.is_literal]
    likely = [operand for operand in operands if not operand.type and operand.none_from]
    return known[0] if known else likely[0] if len(likely) == 1 and not scene.moment.in_library else None


def _from_method(scene: Scene, none: Operand, seen: str, origin: Origin) -> Diagnosis:
    name, place = origin.name, scene.at(origin.line, origin.file)
    does = "only shows things on the screen" if name == "print" else "changes the collection itself"
    return scene.say(
        "none_from_method",
        f"{seen}, because the result of `{name}()` is used on {scene.where(place)}."
        if place != scene.place or f"{name}(" not in none.source
        else f"{seen}, because that is what `{name}()` gives back.",
        f"`{name}()` {does}, and always gives back None.",
        nudge="Find where the None comes from.",
        closer=f"`{name}()` is called for what it does. It has no result worth keeping.",
        spot=f"what is done with the result of `{name}()`",
        ask=f"What do you expect `{name}()` to give back?",
        place=place,
    )


def _from_function(scene: Scene, seen: str, origin: Origin) -> Diagnosis:
    name, place = origin.name, scene.at(origin.line, origin.file)
    fact, why, closer, spot = {
        "no_return": (
            "never returns a value",
            "A function that does not return a value gives back None, whatever it has worked out.",
            f"Look for the line that hands the answer of `{name}` back to its caller.",
            f"`{name}`, and then at how its body ends",
        ),
        "prints": (
            "prints but never returns a value",
            "Printing shows a value to a person. Only returning hands it to the code that called.",
            f"Look for the line that hands the answer of `{name}` back to its caller.",
            "`print`, and at whether the caller can get hold of anything",
        ),
        "some_paths": (
            "can reach its end without returning a value",
            "A function that runs off its end gives back None, so every way through it needs a result.",
            f"Follow `{name}` by hand for this call, and see whether it meets a `return`.",
            f"`{name}`, and then at what happens when none of its `return` lines is reached",
        ),
    }[origin.kind]
    return scene.say(
        "none_from_function",
        f"{seen}. It is the result of `{name}`, which {fact}.",
        why,
        nudge="Find where the None comes from.",
        closer=closer,
        spot=spot,
        ask=f"What should `{name}` give back to the line that calls it, in this case?",
        place=place,
    )
