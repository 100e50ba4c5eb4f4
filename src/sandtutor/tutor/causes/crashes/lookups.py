"""Explains a lookup of an index, a key or an item that is not there."""

from sandtutor.execution.snapshots import Clue, Operand
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import SEQUENCES, a_kind, count, is_what, value_of
from sandtutor.tutor.causes.wording import Diagnosis, capitalise, join_words, quote


def item_as_index(crash: CrashContext) -> Diagnosis | None:
    """A loop's item is used as an index, as in `for x in xs: xs[x]`."""
    items, index = crash.first, crash.second
    is_item = index.loop == items.source and index.source.isidentifier()
    if crash.form != "subscript" or not is_item or items.type not in SEQUENCES or not index.shown:
        return None
    if not crash.matches("out of range|indices must be"):
        return None
    return crash.diagnosis(
        "item_as_index",
        f"`{index.source}` is {index.shown}, an item of `{items.source}`, but it is used as a position.",
        f"The loop on {crash.line(index.loop_line)} gives you the items themselves, and not their positions.",
        hint1=f"Print `{index.source}` on each turn of the loop.",
        hint2="Decide whether you need each item or its position. The loop gives only one of the two.",
        look_at=f"`{crash.source}`",
        question=f"What does `{index.source}` hold on each turn: an item, or its position?",
    )


def _overrun(crash: CrashContext) -> tuple[Operand, Operand, int, int | None] | None:
    """For an index out of range: the sequence, the index, the length, and the index's value if known."""
    items = crash.snapshot.owner if crash.calls("pop") else crash.first
    index = crash.second
    if (crash.form != "subscript" and crash.word != "pop") or not items or items.type not in SEQUENCES:
        return None
    if items.length is None or (index.number is not None and -items.length <= index.number < items.length):
        return None
    return items, index, items.length, index.number


def shrank_in_loop(crash: CrashContext) -> Diagnosis | None:
    """A loop over a `range` removes items, so the index runs past the end of the shorter list."""
    overrun, clue = _overrun(crash), crash.clue("shrinks")
    if not overrun or not clue:
        return None
    items, index, length, number = overrun
    if number is None or not index.loop.startswith("range(") or not index.source.isidentifier():
        return None
    return crash.diagnosis(
        "changed_size_in_loop",
        f"On {crash.where()}, `{index.source}` is {number}, but `{items.source}` now has "
        f"{count(length, 'item')}. The loop takes items out of it on {crash.line(clue.line)}.",
        "A `range` is fixed when its loop starts, and does not notice that the list gets shorter.",
        hint1=f"Print the length of `{items.source}` on each turn of the loop.",
        hint2=f"The loop on {crash.line(index.loop_line)} still counts up to the old length.",
        look_at=f"what is taken out of `{items.source}` while the loop is going through it",
        question="What happens to the positions of the other items when one is taken out?",
        place=crash.at(clue.line),
    )


def empty_sequence(crash: CrashContext) -> Diagnosis | None:
    if crash.form == "subscript" and crash.first.length == 0 and crash.first.type in SEQUENCES:
        items, lacks = crash.first, f"`{crash.source}` does not exist"
    elif crash.calls("pop", "max", "min", "choice") and crash.matches(r"\bempty\b"):
        items = (crash.snapshot.owner or Operand()) if crash.word == "pop" else crash.second
        lacks = f"`{crash.word}` has nothing to take"
    else:
        return None
    shown = f"{items.shown}, which is " if items.shown else ""
    return crash.diagnosis(
        "empty_sequence",
        f"`{items.source}` is {shown}empty, so {lacks}.",
        "Assigning to a position only replaces an item. It never adds one."
        if crash.word == "store"
        else "Something empty has no items at all, not even a first or a last.",
        hint1=f"Think about how `{items.source}` can be empty when this line runs.",
        hint2="Either it should hold something by now, or the empty case needs dealing with first.",
        look_at=f"`{crash.source}`",
        question=f"What should happen when `{items.source}` is empty?",
    )


def _extent(items: Operand, length: int) -> str:
    has = count(length, "character" if items.type == "str" else "item")
    positions = "position 0" if length == 1 else f"positions 0 to {length - 1}"
    return f"`{items.source}` has only {has}, at {positions}"


def index_past_end(crash: CrashContext) -> Diagnosis | None:
    if not (overrun := _overrun(crash)):
        return None
    items, index, length, number = overrun
    asked = f"`{index.source}` is {'out of range' if number is None else number}"
    if number is not None and index.source == str(number):
        asked = f"Position {number} is asked for"
    hint2, look_at, place = f"`{items.source}` is {items.shown}. Number its items, starting from 0.", "", None
    if index.loop.startswith("range("):
        hint2 = f"Work out the last value that `{index.loop}` gives, on {crash.line(index.loop_line)}."
        is_one_over = index.loop.replace(" ", "").endswith(f"len({items.source})+1)")
        if is_one_over and index.source.isidentifier():
            look_at, place = f"where `{index.loop}` stops", crash.at(index.loop_line)
    return crash.diagnosis(
        "index_past_end",
        f"{asked}{f' on {crash.where()}' if place else ''}, but {_extent(items, length)}.",
        "Negative positions count back from the end, and cannot go past the first item."
        if number and number < 0
        else "Positions start at 0, so the last is one less than the length."
        + " Assigning to a position never adds an item." * (crash.word == "store"),
        hint1=f"Compare the position with the length of `{items.source}`.",
        hint2=hint2,
        look_at=look_at or f"`{index.source}` in `{crash.source}`",
        question=f"Which item of `{items.source}` do you mean to reach here, and is it always there?",
        place=place,
    )


def wrong_index_type(crash: CrashContext) -> Diagnosis | None:
    items, index = crash.first, crash.second
    if crash.form != "subscript" or crash.word == "slice" or not crash.matches("indices must be integers"):
        return None
    if not items.type or not index.type:
        return None
    return crash.diagnosis(
        "wrong_index_type",
        f"{capitalise(is_what(items))}, and {is_what(index)}, which is not a position.",
        f"The square brackets after {a_kind(items.type)} take a whole number."
        + " Only a dictionary can be looked up by name." * (index.type == "str")
        + " A comma there makes a tuple." * (index.type == "tuple" and "," in index.source),
        hint1="Check the type of what is before the square brackets, and of what is inside them.",
        hint2=f"One of `{items.source}` and `{index.source}` is not what this line takes it for.",
        look_at=f"`{crash.source}`",
        question=f"What did you expect `{items.source}` and `{index.source}` to be?",
    )


def missing_key(crash: CrashContext) -> Diagnosis | None:
    table, key = crash.first, crash.second
    if crash.calls("pop") and crash.snapshot.owner:
        table = crash.snapshot.owner
    elif crash.form != "subscript":
        return value_not_in_list(crash) if crash.word == "remove" else None
    if table.type != "dict":
        return None
    shown = key.shown or quote(crash.message, 60)
    named = shown if key.is_literal else f"{shown} (from `{key.source}`)"
    more = ["others"] if (table.length or 0) > len(table.keys) else []
    has = f"Its {'only key is' if table.length == 1 else 'keys are'} {join_words([*table.keys, *more])}."
    near = crash.clue("near", "other_type")
    if not near and shown.strip("'").isdecimal() and shown.strip("'") in set(table.keys) - {shown}:
        near = Clue("other_type", shown.strip("'"))
    if near and near.kind == "near":
        why, question = (
            "A key must match exactly, in letters, capitals and spaces.",
            f"Did you mean {near.name}?",
        )
    elif near:
        why = f"{shown} and {near.name} are different keys, because text never equals a number."
        question = f"What type are the keys of `{table.source}`, and what type is `{key.source}`?"
    else:
        why = "A key has to be stored before it can be read or added to."
        question = f"What should happen when {shown} is not in `{table.source}` yet?"
    return crash.diagnosis(
        "missing_key",
        f"`{table.source}` has no key {named}. {has if table.keys else 'It is empty.'}",
        why,
        hint1="Compare the key that is asked for with those that are there.",
        hint2=f"Put {shown} beside {near.name}, and look for the difference."
        if near
        else "Either the key should have been stored earlier, or this line has to allow for its absence.",
        look_at=f"`{key.source}` in `{crash.source}`",
        question=question,
    )


def value_not_in_list(crash: CrashContext) -> Diagnosis | None:
    items, wanted = crash.snapshot.owner, crash.second
    if not crash.calls("remove", "index") or not items:
        return None
    if items.type not in (*SEQUENCES, "set") or crash.snapshot.in_library:
        return None
    named = wanted.shown if wanted.is_literal else f"`{wanted.source}`"
    named += f", which is {wanted.shown}," if wanted.shown and not wanted.is_literal else ""
    near = crash.clue("near", "other_type")
    return crash.diagnosis(
        "value_not_in_list",
        f"`{crash.word}` looked for {named} in `{items.source}`, but that is {value_of(items)}.",
        f"`{crash.word}` searches for a value, not a position, and fails if nothing there equals it.",
        hint1=f"Compare what is looked for with what `{items.source}` holds at that moment.",
        hint2=f"{near.name} is there, but it is not exactly the same."
        if near
        else "It may never have been there, or it may have been taken out already.",
        look_at=f"`{wanted.source}` in `{crash.source}`",
        question=f"What should happen when `{wanted.source}` is not in `{items.source}`?",
    )
