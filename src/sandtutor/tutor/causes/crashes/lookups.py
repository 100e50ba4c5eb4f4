"""Explains a lookup of an index, a key or an item that is not there."""

import re
from itertools import takewhile

from sandtutor.execution.snapshots import Clue, Operand
from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import SEQUENCES, WORDING, a_kind, count, value_of
from sandtutor.tutor.causes.wording import Diagnosis, join_words, quote

_MAX_LINES = 200


def item_as_index(crash: CrashContext) -> Diagnosis | None:
    """A loop's item is used as an index, as in `for x in xs: xs[x]`."""
    items, index = crash.first, crash.second
    is_item = index.loop == items.source and index.source.isidentifier()
    if crash.form != "subscript" or not is_item or items.type not in SEQUENCES or not index.shown:
        return None
    if not crash.matches("out of range|indices must be"):
        return None
    return crash.diagnosis("item_as_index", shown=index.shown, loop_on=crash.line(index.loop_line))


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
    fields = {"first": items.source, "number": number, "items": count(length, "item")}
    return crash.diagnosis("changed_size_in_loop.range", crash.at(clue.line), **fields)


def empty_sequence(crash: CrashContext) -> Diagnosis | None:
    if crash.form == "subscript" and crash.first.length == 0 and crash.first.type in SEQUENCES:
        items, lacks = crash.first, WORDING.say("empty_sequence.no_item", source=crash.source)
    elif crash.calls("pop", "max", "min", "choice") and crash.matches(r"\bempty\b"):
        items = (crash.snapshot.owner or Operand()) if crash.word == "pop" else crash.second
        lacks = WORDING.say("empty_sequence.nothing", word=crash.word)
    else:
        return None
    test_on = 0
    if crash.word == "store" and items.type == "list":
        variant = ".store"
    elif items.came_empty:
        variant, test_on = _test_for_empty(crash, items)
    else:
        is_assigned = crash.at(items.set_on) != crash.place and not crash.is_parameter(items)
        variant = ".made" if is_assigned else ""
    return crash.diagnosis(
        f"empty_sequence{variant}",
        items=items.source,
        shown=WORDING.say(
            "empty_sequence.shown" if items.shown else "empty_sequence.unknown", value=items.shown
        ),
        lacks=lacks,
        set_on=crash.line(items.set_on),
        test_on=crash.line(test_on),
    )


def _test_for_empty(crash: CrashContext, items: Operand) -> tuple[str, int]:
    """The variant of the wording for an empty parameter, and the line of a test meant to catch it."""
    name, here = re.escape(items.source), crash.place.line or 0
    test = re.compile(
        rf"""\b(?:{name} *== *(\[\]|\(\)|''|"")|len\({name}\) *== *0\b|not +{name} *(?::|or\b))"""
    )
    lines = crash.evidence.code.get(crash.place.file, "").split("\n")[max(items.set_on, 0) :][:_MAX_LINES]
    tests = []
    for number, line in enumerate(
        takewhile(lambda line: not line[:1].strip(" \t#"), lines), items.set_on + 1
    ):
        code = line[:300].partition("#")[0]
        for found in test.finditer(code):
            is_late = number > here or (number == here and crash.source in code[: found.start()])
            tests.append((number, is_late, not found[1] or found[1].replace('"', "'") == items.shown))
    if fitting := [(number, is_late) for number, is_late, fits in tests if fits]:
        return (".late_test", fitting[0][0]) if fitting[0][1] else (".parameter", 0)
    return (".other_empty", tests[0][0]) if tests else (".parameter", 0)


def index_past_end(crash: CrashContext) -> Diagnosis | None:
    if not (overrun := _overrun(crash)):
        return None
    items, index, length, number = overrun
    asked = "unknown" if number is None else "literal" if index.source == str(number) else "known"
    positions = "one_position" if length == 1 else "all_positions"
    variant = _why_past_end(crash, items, index)
    return crash.diagnosis(
        f"index_past_end{variant}",
        crash.at(index.loop_line) if variant == ".one_over" else None,
        first=items.source,
        shown=items.shown,
        asked=WORDING.say(f"index_past_end.{asked}", here=crash.where(), second=index.source, number=number),
        has=count(length, "character" if items.type == "str" else "item"),
        positions=WORDING.say(f"index_past_end.{positions}", last=length - 1),
        loop=index.loop,
        loop_on=crash.line(index.loop_line),
        made=crash.made(index),
        **audiences.advice(crash.evidence),
    )


def _why_past_end(crash: CrashContext, items: Operand, index: Operand) -> str:
    """The variant of the wording that fits where the index comes from."""
    if index.number and index.number < 0:
        return ".negative"
    if items.source in ("sys.argv", "argv") and index.is_literal and not crash.evidence.test:
        return ".arguments"
    if index.loop and re.fullmatch(r"\w+ *\+ *\d+", index.source):
        return ".ahead"
    if index.loop.startswith("range(") and index.source.isidentifier():
        return ".one_over" if index.loop.replace(" ", "").endswith(f"len({items.source})+1)") else ".range"
    return ".store" if crash.word == "store" else ".fixed" if index.is_literal else ""


def wrong_index_type(crash: CrashContext) -> Diagnosis | None:
    items, index = crash.first, crash.second
    if crash.form != "subscript" or crash.word == "slice" or not crash.matches("indices must be integers"):
        return None
    if not items.type or not index.type:
        return None
    has_comma = index.type == "tuple" and "," in index.source
    return crash.diagnosis("wrong_index_type" + ".comma" * has_comma, kind=a_kind(items.type))


def missing_key(crash: CrashContext) -> Diagnosis | None:
    table, key = crash.first, crash.second
    if crash.calls("pop") and crash.snapshot.owner:
        table = crash.snapshot.owner
    elif crash.form != "subscript":
        return value_not_in_list(crash) if crash.word == "remove" else None
    if table.type != "dict":
        return None
    shown = key.shown or quote(crash.message, 60)
    more = [WORDING.say("missing_key.others")] if (table.length or 0) > len(table.keys) else []
    has = "no_keys" if not table.keys else "one_key" if table.length == 1 else "many_keys"
    near = crash.clue("near", "other_type")
    if not near and shown.strip("'").isdecimal() and shown.strip("'") in set(table.keys) - {shown}:
        near = Clue("other_type", shown.strip("'"))
    return crash.diagnosis(
        f"missing_key.{near.kind}" if near else "missing_key",
        table=table.source,
        shown=shown,
        named=shown if key.is_literal else WORDING.say("missing_key.named", shown=shown, second=key.source),
        has=WORDING.say(f"missing_key.{has}", keys=join_words([*table.keys, *more])),
        near=near and near.name,
    )


def value_not_in_list(crash: CrashContext) -> Diagnosis | None:
    items, wanted = crash.snapshot.owner, crash.second
    if not crash.calls("remove", "index") or not items:
        return None
    if items.type not in (*SEQUENCES, "set") or crash.snapshot.in_library:
        return None
    named = wanted.shown if wanted.is_literal else f"`{wanted.source}`"
    if wanted.shown and not wanted.is_literal:
        named = WORDING.say("value_not_in_list.named", second=wanted.source, shown=wanted.shown)
    near = crash.clue("near", "other_type")
    return crash.diagnosis(
        "value_not_in_list.near" if near else "value_not_in_list",
        named=named,
        items=items.source,
        holds=value_of(items),
        near=near and near.name,
    )
