"""Causes of a NameError where the program never gives the name a value. `scopes.py` has the others."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.wording import Diagnosis

_OTHER_LANGUAGES = {
    **dict.fromkeys(("true", "TRUE", "false", "FALSE"), "Its two truth values each begin with one capital."),
    **dict.fromkeys(
        ("null", "NULL", "Null", "nil", "none", "NONE", "undefined"),
        "Its word for no value is `None`, with one capital.",
    ),
    **dict.fromkeys(("console", "printf", "println", "System"), "It shows things with `print`."),
    "raw_input": "That is from Python 2, and Python 3 reads a line with `input`.",
    "xrange": "That is from Python 2, and Python 3 counts with `range`.",
}
_MODULE_OF = {
    **dict.fromkeys(("sqrt", "pi", "floor", "ceil", "sin", "cos", "tan"), "math"),
    **dict.fromkeys(("randint", "randrange", "shuffle"), "random"),
    **dict.fromkeys(("Counter", "defaultdict", "deque", "namedtuple", "OrderedDict"), "collections"),
    "sleep": "time",
    "reduce": "functools",
    "deepcopy": "copy",
    "itemgetter": "operator",
    "dataclass": "dataclasses",
}


def other_language_name(crash: CrashContext) -> Diagnosis | None:
    """The name comes from another language or from Python 2, as `true`, `null` and `xrange` do."""
    name = crash.word
    if crash.form != "name" or name not in _OTHER_LANGUAGES or crash.clue("later", "not_run"):
        return None
    return crash.diagnosis(
        "other_language_name",
        f"Python does not know the word `{name}`.",
        _OTHER_LANGUAGES[name],
        hint1="One word on this line is not written in Python's way.",
        hint2="Python takes any word that it does not know for a variable, and capitals count.",
        look_at=f"how `{name}` is written",
        question=f"How does Python write what you mean by `{name}`?",
    )


def missing_import(crash: CrashContext) -> Diagnosis | None:
    """The name needs an import, or the name of a module that is imported in front of it."""
    name = crash.word
    if crash.form != "name" or crash.clue("only_updated", "not_run", "later", "deleted"):
        return None
    if (module := crash.clue("in_module")) and (name in _MODULE_OF or not crash.clue("near", "elsewhere")):
        if not crash.clue("called") and name not in _MODULE_OF:
            return None
        return crash.diagnosis(
            "missing_module_name",
            f"`{name}` is not known by itself, but the `{module.name}` module that you imported has it.",
            "Importing a module gives you only the module's own name. What it holds is reached through that.",
            hint1="See which name your import really gives you.",
            hint2=f"Python has to be told to look for `{name}` inside `{module.name}`.",
            look_at=f"what comes just before `{name}`",
            question=f"How would Python know that `{name}` belongs to `{module.name}`?",
        )
    is_module = crash.clue("module") and not crash.clue("near", "elsewhere")
    if not is_module and (name not in _MODULE_OF or crash.clue("elsewhere")):
        return None
    what = "is the name of a module" if is_module else f"comes from the `{_MODULE_OF[name]}` module"
    return crash.diagnosis(
        "missing_import",
        f"`{name}` {what}, and nothing has imported it under that name.",
        "Python loads a module only when a file asks for it, even one that comes with Python.",
        hint1=f"`{name}` is not one of the names that Python starts with.",
        hint2="Read the top of your file, and see which names are brought in there.",
        look_at=f"`{name}`, which has to be imported on an earlier line",
        question=f"Which line tells Python where to get `{name}`?",
    )


def misspelt_name(crash: CrashContext) -> Diagnosis | None:
    name, near = crash.word, crash.clue("near")
    if crash.form != "name" or not near or crash.clue("later", "not_run", "deleted"):
        return None
    differs = "only in its capitals" if near.name.lower() == name.lower() else "only a little"
    return crash.diagnosis(
        "misspelt_name",
        f"There is no `{name}` here, but there is `{near.name}`, which differs {differs}.",
        "To Python, names are the same only if every letter and capital matches.",
        hint1="Read the names on this line slowly.",
        hint2=f"Compare `{name}` with `{near.name}`, letter by letter.",
        look_at=f"the spelling of `{name}`",
        question=f"Are `{name}` and `{near.name}` meant to be the same thing?",
    )


def missing_quotes(crash: CrashContext) -> Diagnosis | None:
    name = crash.word
    if crash.form != "name" or not crash.clue("text") or not crash.clue("nowhere"):
        return None
    return crash.diagnosis(
        "missing_quotes",
        f"`{name}` has no quotes, so Python looked for a variable of that name, and there is none.",
        "A word is text only when it is inside quotes.",
        hint1="Sort the words on this line into names and text.",
        hint2="Python can tell text from a name only by what is on each side of it.",
        look_at=f"each side of `{name}`",
        question=f"Do you mean a variable called `{name}`, or the word itself?",
    )


def unknown_name(crash: CrashContext) -> Diagnosis | None:
    name = crash.word
    if crash.form != "name" or not crash.clue("nowhere"):
        return None
    if crash.clue("called"):
        observed, known = f"`{name}` is called here, but nothing that this line can see defines it.", ""
    else:
        observed = f"`{name}` is used here, but nothing that this line can see gives it a value."
        names = [f"`{other}`" for frame in crash.snapshot.variables[:1] for other in frame][:6]
        known = f" The variables here are: {', '.join(names)}." if names else ""
    return crash.diagnosis(
        "unknown_name",
        observed + known,
        "A name means nothing until it is assigned, defined, imported or passed in as a parameter.",
        hint1=f"Search your file for the place where `{name}` is made.",
        hint2="It may go by another name here, or the line that makes it may be missing.",
        look_at=f"`{name}`",
        question=f"What do you mean `{name}` to be, and where should that come from?",
    )
