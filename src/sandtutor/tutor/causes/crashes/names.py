"""Causes of a NameError where the program never gives the name a value. `scopes.py` has the others."""

from sandtutor.tutor.causes.crashes.context import CrashContext
from sandtutor.tutor.causes.crashes.phrases import WORDING, slip
from sandtutor.tutor.causes.wording import Diagnosis

_PYTHON2_PREFIXES = {"raw_input": "raw_", "xrange": "x"}
_OTHER_LANGUAGES = {
    **dict.fromkeys(("true", "TRUE", "false", "FALSE"), "truth"),
    **dict.fromkeys(("null", "NULL", "Null", "nil", "none", "NONE", "undefined"), "nothing"),
    **dict.fromkeys(("console", "printf", "println", "System"), "printing"),
    **dict.fromkeys(_PYTHON2_PREFIXES, "python2"),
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
        f"other_language_name.{_OTHER_LANGUAGES[name]}", prefix=_PYTHON2_PREFIXES.get(name)
    )


def missing_import(crash: CrashContext) -> Diagnosis | None:
    """The name needs an import, or the name of a module that is imported in front of it."""
    name = crash.word
    if crash.form != "name" or crash.clue("only_updated", "not_run", "later", "deleted"):
        return None
    if (module := crash.clue("in_module")) and (name in _MODULE_OF or not crash.clue("near", "elsewhere")):
        is_meant = crash.clue("called") or name in _MODULE_OF
        return crash.diagnosis("missing_module_name", module=module.name) if is_meant else None
    if crash.clue("module") and not crash.clue("near", "elsewhere"):
        return crash.diagnosis("missing_import")
    if name in _MODULE_OF and not crash.clue("elsewhere"):
        return crash.diagnosis("missing_import.member", module=_MODULE_OF[name])
    return None


def misspelt_name(crash: CrashContext) -> Diagnosis | None:
    name, near = crash.word, crash.clue("near")
    if crash.form != "name" or not near or crash.clue("later", "not_run", "deleted"):
        return None
    differs = WORDING.say("spelling.capitals" if near.name.lower() == name.lower() else "spelling.letters")
    return crash.diagnosis("misspelt_name", near=near.name, differs=differs, slip=slip(name, near.name))


def missing_quotes(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "name" or not crash.clue("text") or not crash.clue("nowhere"):
        return None
    return crash.diagnosis("missing_quotes")


def unknown_name(crash: CrashContext) -> Diagnosis | None:
    if crash.form != "name" or not crash.clue("nowhere"):
        return None
    if crash.clue("called"):
        return crash.diagnosis("unknown_name.called" if crash.knows_functions else "unknown_name.instruction")
    names = [f"`{other}`" for frame in crash.snapshot.variables[:1] for other in frame][:6]
    known = WORDING.say("unknown_name.known", names=", ".join(names)) if names else ""
    if crash.clue("filled"):
        return crash.diagnosis("unknown_name.filled", known=known)
    if unused := crash.clue("unused"):
        unused_on = crash.line(unused.line)
        return crash.diagnosis("unknown_name.unused", known=known, unused=unused.name, unused_on=unused_on)
    return crash.diagnosis("unknown_name.in_function" if crash.function else "unknown_name", known=known)
