"""Explains bad calls: the wrong arguments, a call of what is not a function, or a call that is missing."""

import builtins
import re

from sandtutor.execution.snapshots import Operand
from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import (
    FUNCTIONS,
    NUMBERS,
    WORDING,
    a_kind,
    count,
    is_what,
    value_of,
)
from sandtutor.tutor.causes.wording import Diagnosis, join_words

_BUILT_IN = frozenset(name for name, value in vars(builtins).items() if callable(value))
_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
_WRONG_COUNT = (
    r"missing \d+ required|takes .*(?:argument|given)|expected .*arguments?, got|missing required argument"
)
_CALLED = r"^(?:[\w<>.]+\.)?(\w+)(?:\(\))? "
# What Python's built-in functions say of a value of the wrong type, whose name is the group. Then the type
# that they want, or an entry of the wording.
_WRONG_TYPE = (
    (r"^'(\w+)' object cannot be interpreted as an integer", "int"),
    (r"(?:must be str|must be str or None|must be None or str|a tuple of str), not (\w+)$", "str"),
    (r"^(?:int|float)\(\) argument must be .*, not '(\w+)'", "number_or_text"),
    (r"must be real number, not (\w+)", "number"),
    (r"bad operand type for abs\(\): '(\w+)'", "number"),
    (r"^type (\w+) doesn't define __round__", "number"),
)


def _calls_a_value(crash: CrashContext) -> bool:
    return crash.form == "call" and crash.message.startswith(f"'{crash.first.type}' object is not callable")


def shadowed_builtin(crash: CrashContext) -> Diagnosis | None:
    """A variable such as `sum` hides the built-in function that is then called."""
    called = crash.first
    if not _calls_a_value(crash) or called.source not in _BUILT_IN or not called.shown:
        return None
    made_on = WORDING.say("shadowed_builtin.made_on", line=crash.line(called.set_on)) if called.set_on else ""
    return crash.diagnosis(
        "shadowed_builtin", crash.at(called.set_on), made_on=made_on, value=value_of(called)
    )


def wrong_argument_count(crash: CrashContext) -> Diagnosis | None:
    called, name = crash.first, crash.word or crash.first.source
    if crash.form != "call" or not crash.matches(_WRONG_COUNT) or crash.snapshot.in_library:
        return None
    if crash.matches(_CALLED) not in (name, "__init__") or "keyword" in crash.message:
        return None
    parameters = called.parameters
    if parameters is None:
        return crash.diagnosis("wrong_argument_count.built_in", name=name, needs=_what_it_takes(crash))
    if found := _about_self(crash, name, parameters):
        return found
    fields = {"name": name, "defined_on": crash.where(crash.at(called.defined_on, called.defined_in))}
    own = parameters[bool(crash.clue("bound")) or called.type == "type" :]
    fields["takes"] = count(len(own), "parameter")
    fields["names"] = f" ({', '.join(f'`{item}`' for item in own)})" if own else ""
    if missing := re.findall(r"'(\w+)'", crash.matches(r"required positional arguments?: (.+)")):
        listed = join_words(f"`{item}`" for item in missing)
        return crash.diagnosis("wrong_argument_count.missing", missing=listed, **fields)
    given = int(crash.matches(r"but (\d{1,6}) ") or 0) - (len(parameters) - len(own))
    return crash.diagnosis("wrong_argument_count", given=count(given, "value"), **fields)


def _what_it_takes(crash: CrashContext) -> str:
    """How many values a built-in function takes, in a sentence. Python's message if that does not say."""
    number = crash.matches(r"(?:takes|expected) ((?:exactly |at most |at least )?(?:no|one|\d+)) argument")
    return WORDING.say("wrong_argument_count.built_in.needs", number=number) if number else crash.said()


def _about_self(crash: CrashContext, name: str, parameters: tuple[str, ...]) -> Diagnosis | None:
    """The count is wrong because a method lacks `self`, or is called on the class and not on an object."""
    called, owner = crash.first, crash.snapshot.owner
    has_self = parameters[:1] in (("self",), ("cls",))
    is_one_over = crash.matches(r"but (\d+) ") == str(len(parameters) + 1)
    if (crash.clue("bound") or called.type == "type") and not has_self and is_one_over:
        method = "__init__" if called.type == "type" else name
        return crash.diagnosis(
            "missing_self.call", crash.at(called.defined_on, called.defined_in), method=method
        )
    if owner and owner.type == "type" and has_self and crash.matches("missing 1 ") and name != "__init__":
        return crash.diagnosis("class_for_object", owner=owner.source, name=name)
    return None


def class_for_object(crash: CrashContext) -> Diagnosis | None:
    """A library's method is called on its class, as after `pen = turtle.Turtle`."""
    owner = crash.snapshot.owner
    if (
        not owner
        or not crash.clue("no_object")
        or crash.first.parameters is not None
        or crash.calls("__init__")
    ):
        return None
    return crash.diagnosis("class_for_object", owner=owner.source, name=crash.word)


def unfit_for_test(crash: CrashContext) -> Diagnosis | None:
    """A test calls one of the learner's functions with more or fewer values than it has parameters."""
    name = crash.matches(_CALLED)
    if crash.place.line or not name or not crash.matches(_WRONG_COUNT):
        return None
    if not (places := crash.definitions(name)):
        return None
    return crash.diagnosis("wrong_argument_count.test", places[0] if len(places) == 1 else None, name=name)


def unknown_keyword(crash: CrashContext) -> Diagnosis | None:
    name = crash.matches(r"unexpected keyword argument '(\w+)'")
    name = name or crash.matches(r"^'(\w+)' is an invalid keyword")
    if crash.form != "call" or not crash.word or not name or crash.snapshot.in_library:
        return None
    return crash.diagnosis("unknown_keyword", name=name)


def wrong_argument_type(crash: CrashContext) -> Diagnosis | None:
    """A built-in function or method is given a value of a type that it does not take."""
    if crash.form != "call" or not crash.word or crash.snapshot.in_library:
        return None
    found = ((kind, wanted) for pattern, wanted in _WRONG_TYPE if (kind := crash.matches(pattern)))
    kind, wanted = next(found, ("", ""))
    suspects = [item for item in crash.operands[1:] if item.type == kind]
    if not kind or len(suspects) != 1:
        return None
    value, owner, variant = suspects[0], crash.snapshot.owner or Operand(), ""
    if owner.type == "list" and crash.calls("pop", "insert"):
        variant = ".position"
    elif owner.type == "str":
        variant = ".method"
    return crash.diagnosis(
        f"wrong_argument_type{variant}",
        value=value.source,
        is_value=is_what(value),
        wanted=a_kind(wanted) if wanted in ("int", "str") else WORDING.say(f"wrong_argument_type.{wanted}"),
        owner=owner.source,
        holds=value_of(owner),
        made=crash.made(value),
    )


def wrong_brackets(crash: CrashContext) -> Diagnosis | None:
    """Square brackets follow a function, or round ones follow a collection."""
    value = crash.first
    is_function = value.type in FUNCTIONS or (value.type == "type" and value.source in _BUILT_IN)
    if crash.form == "subscript" and is_function and crash.matches("not subscriptable"):
        return crash.diagnosis("wrong_brackets" if crash.knows_functions else "wrong_brackets.instruction")
    if _calls_a_value(crash) and value.type in ("list", "dict", "tuple") and len(crash.operands) == 2:
        return crash.diagnosis("wrong_brackets.round")
    return None


def not_called(crash: CrashContext) -> Diagnosis | None:
    """A function is used as a value, because the brackets that would call it are missing."""
    operands = crash.operands[1:] if crash.form == "call" else crash.operands
    function = next((item for item in operands if _is_blamed_function(crash, item)), None)
    if not function:
        return None
    if crash.form == "attribute" and function.parameters is not None and crash.word not in _METHODS:
        return crash.diagnosis("no_such_attribute.function")
    name, made = function.source, crash.at(function.set_on)
    is_stored = made != crash.place and crash.evidence.text_at(made).lstrip().startswith(f"{name} =")
    if name in _BUILT_IN and not function.set_on:
        key = "not_called.built_in"
    else:
        key = "not_called" if crash.knows_functions else "not_called.instruction"
    return crash.diagnosis(key, made if is_stored else None, name=name, made=crash.made(function) * is_stored)


def _is_blamed_function(crash: CrashContext, operand: Operand) -> bool:
    return operand.type in FUNCTIONS and bool(crash.matches(rf"\b{operand.type}\b"))


def not_callable(crash: CrashContext) -> Diagnosis | None:
    value = crash.first
    if not _calls_a_value(crash):
        return None
    if value.set_on and crash.definitions(value.source):
        return crash.diagnosis("not_callable.hidden", crash.at(value.set_on))
    is_named = value.source.replace(".", "_").isidentifier()
    if is_named and crash.knows_functions:
        return crash.diagnosis("not_callable", made=crash.made(value))
    is_product = value.type in NUMBERS and len(crash.operands) == 2
    return crash.diagnosis("not_callable.plain" + ".number" * is_product)
