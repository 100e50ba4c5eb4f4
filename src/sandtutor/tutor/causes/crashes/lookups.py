"""A position, key or item that is not there."""

from sandtutor.execution.snapshots import Clue, Operand
from sandtutor.tutor.causes.crashes.phrases import SEQUENCES, a_kind, count, is_what, value_of
from sandtutor.tutor.causes.crashes.scene import Scene
from sandtutor.tutor.causes.wording import Diagnosis, capital, listed, quote


def item_as_index(scene: Scene) -> Diagnosis | None:
    items, index = scene.first, scene.second
    is_item = index.loop == items.source and index.source.isidentifier()
    if scene.form != "subscript" or not is_item or items.type not in SEQUENCES or not index.shown:
        return None
    if not scene.says("out of range|indices must be"):
        return None
    return scene.say(
        "item_as_index",
        f"`{index.source}` is {index.shown}, an item of `{items.source}`, but it is used as a position.",
        f"The loop on {scene.line(index.loop_line)} gives you the items themselves, and not their positions.",
        nudge=f"Print `{index.source}` on each turn of the loop.",
        closer="Decide whether you need each item or its position. The loop gives only one of the two.",
        spot=f"`{scene.source}`",
        ask=f"What does `{index.source}` hold on each turn: an item, or its position?",
    )


def _overrun(scene: Scene) -> tuple[Operand, Operand, int, int | None] | None:
    """The sequence, the index, its length, and the index's value if that is known."""
    items = scene.moment.owner if scene.form == "call" and scene.word == "pop" else scene.first
    index = scene.second
    if (scene.form != "subscript" and scene.word != "pop") or not items or items.type not in SEQUENCES:
        return None
    if items.length is None or (index.number is not None and -items.length <= index.number < items.length):
        return None
    return items, index, items.length, index.number


def shrank_in_loop(scene: Scene) -> Diagnosis | None:
    overrun, lead = _overrun(scene), scene.lead("shrinks")
    if not overrun or not lead:
        return None
    items, index, length, number = overrun
    if number is None or not index.loop.startswith("range(") or not index.source.isidentifier():
        return None
    return scene.say(
        "changed_size_in_loop",
        f"On {scene.where()}, `{index.source}` is {number}, but `{items.source}` now has "
        f"{count(length, 'item')}. The loop takes items out of it on {scene.line(lead.line)}.",
        "A `range` is fixed when its loop starts, and does not notice that the list gets shorter.",
        nudge=f"Print the length of `{items.source}` on each turn of the loop.",
        closer=f"The loop on {scene.line(index.loop_line)} still counts up to the old length.",
        spot=f"what is taken out of `{items.source}` while the loop is going through it",
        ask="What happens to the positions of the other items when one is taken out?",
        place=scene.at(lead.line),
    )


def empty_sequence(scene: Scene) -> Diagnosis | None:
    if scene.form == "subscript" and scene.first.length == 0 and scene.first.type in SEQUENCES:
        items, lacks = scene.first, f"`{scene.source}` does not exist"
    elif scene.form == "call" and scene.says(r"\bempty\b") and scene.word in ("pop", "max", "min", "choice"):
        items = (scene.moment.owner or Operand()) if scene.word == "pop" else scene.second
        lacks = f"`{scene.word}` has nothing to take"
    else:
        return None
    shown = f"{items.shown}, which is " if items.shown else ""
    return scene.say(
        "empty_sequence",
        f"`{items.source}` is {shown}empty, so {lacks}.",
        "Assigning to a position only replaces an item. It never adds one."
        if scene.word == "store"
        else "Something empty has no items at all, not even a first or a last.",
        nudge=f"Think about how `{items.source}` can be empty when this line runs.",
        closer="Either it should hold something by now, or the empty case needs dealing with first.",
        spot=f"`{scene.source}`",
        ask=f"What should happen when `{items.source}` is empty?",
    )


def _extent(items: Operand, length: int) -> str:
    has = count(length, "character" if items.type == "str" else "item")
    positions = "position 0" if length == 1 else f"positions 0 to {length - 1}"
    return f"`{items.source}` has only {has}, at {positions}"


def index_past_end(scene: Scene) -> Diagnosis | None:
    if not (overrun := _overrun(scene)):
        return None
    items, index, length, number = overrun
    asked = (
        f"Position {number} is asked for" if index.source == str(number) else f"`{index.source}` is {number}"
    )
    if number is None:
        asked = f"`{index.source}` is out of range"
    closer, spot, place = f"`{items.source}` is {items.shown}. Number its items, starting from 0.", "", None
    if index.loop.startswith("range("):
        closer = f"Work out the last value that `{index.loop}` gives, on {scene.line(index.loop_line)}."
        is_one_over = index.loop.replace(" ", "").endswith(f"len({items.source})+1)")
        if is_one_over and index.source.isidentifier():
            spot, place = f"where `{index.loop}` stops", scene.at(index.loop_line)
    return scene.say(
        "index_past_end",
        f"{asked}{f' on {scene.where()}' if place else ''}, but {_extent(items, length)}.",
        "Negative positions count back from the end, and cannot go past the first item."
        if number and number < 0
        else "Positions start at 0, so the last is one less than the length."
        + " Assigning to a position never adds an item." * (scene.word == "store"),
        nudge=f"Compare the position with the length of `{items.source}`.",
        closer=closer,
        spot=spot or f"`{index.source}` in `{scene.source}`",
        ask=f"Which item of `{items.source}` do you mean to reach here, and is it always there?",
        place=place,
    )


def wrong_index_type(scene: Scene) -> Diagnosis | None:
    items, index = scene.first, scene.second
    if scene.form != "subscript" or scene.word == "slice" or not scene.says("indices must be integers"):
        return None
    if not items.type or not index.type:
        return None
    return scene.say(
        "wrong_index_type",
        f"{capital(is_what(items))}, and {is_what(index)}, which is not a position.",
        f"The square brackets after {a_kind(items.type)} take a whole number."
        + " Only a dictionary can be looked up by name." * (index.type == "str")
        + " A comma there makes a tuple." * (index.type == "tuple" and "," in index.source),
        nudge="Check the type of what is before the square brackets, and of what is inside them.",
        closer=f"One of `{items.source}` and `{index.source}` is not what this line takes it for.",
        spot=f"`{scene.source}`",
        ask=f"What did you expect `{items.source}` and `{index.source}` to be?",
    )


def missing_key(scene: Scene) -> Diagnosis | None:
    table, key = scene.first, scene.second
    if scene.form == "call" and scene.word == "pop" and scene.moment.owner:
        table = scene.moment.owner
    elif scene.form != "subscript":
        return value_not_in_list(scene) if scene.word == "remove" else None
    if table.type != "dict":
        return None
    shown = key.shown or quote(scene.message, 60)
    named = shown if key.is_literal else f"{shown} (from `{key.source}`)"
    more = ["others"] if (table.length or 0) > len(table.keys) else []
    has = f"Its {'only key is' if table.length == 1 else 'keys are'} {listed([*table.keys, *more])}."
    near = scene.lead("near", "other_type")
    if not near and shown.strip("'").isdecimal() and shown.strip("'") in set(table.keys) - {shown}:
        near = Clue("other_type", shown.strip("'"))
    if near and near.kind == "near":
        why, ask = "A key must match exactly, in letters, capitals and spaces.", f"Did you mean {near.name}?"
    elif near:
        why = f"{shown} and {near.name} are different keys, because text never equals a number."
        ask = f"What type are the keys of `{table.source}`, and what type is `{key.source}`?"
    else:
        why = "A key has to be stored before it can be read or added to."
        ask = f"What should happen when {shown} is not in `{table.source}` yet?"
    return scene.say(
        "missing_key",
        f"`{table.source}` has no key {named}. {has if table.keys else 'It is empty.'}",
        why,
        nudge="Compare the key that is asked for with those that are there.",
        closer=f"Put {shown} beside {near.name}, and look for the difference."
        if near
        else "Either the key should have been stored earlier, or this line has to allow for its absence.",
        spot=f"`{key.source}` in `{scene.source}`",
        ask=ask,
    )


def value_not_in_list(scene: Scene) -> Diagnosis | None:
    items, wanted = scene.moment.owner, scene.second
    if scene.form != "call" or scene.word not in ("remove", "index") or not items:
        return None
    if items.type not in (*SEQUENCES, "set") or scene.moment.in_library:
        return None
    named = wanted.shown if wanted.is_literal else f"`{wanted.source}`"
    named += f", which is {wanted.shown}," if wanted.shown and not wanted.is_literal else ""
    near = scene.lead("near", "other_type")
    return scene.say(
        "value_not_in_list",
        f"`{scene.word}` looked for {named} in `{items.source}`, but that is {value_of(items)}.",
        f"`{scene.word}` searches for a value, not a position, and fails if nothing there equals it.",
        nudge=f"Compare what is looked for with what `{items.source}` holds at that moment.",
        closer=f"{near.name} is there, but it is not exactly the same."
        if near
        else "It may never have been there, or it may have been taken out already.",
        spot=f"`{wanted.source}` in `{scene.source}`",
        ask=f"What should happen when `{wanted.source}` is not in `{items.source}`?",
    )
