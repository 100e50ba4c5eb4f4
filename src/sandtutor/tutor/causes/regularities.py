"""Says what a program does do, when its method is wrong and no small edit repairs it."""

from sandtutor.tutor.causes import mistakes
from sandtutor.tutor.causes.wording import Diagnosis, Wording, quote, where
from sandtutor.tutor.evidence import Evidence, Regularity

_WORDING = Wording(__file__)


def diagnose(evidence: Evidence) -> Diagnosis | None:
    """Word the regularity that the experiments found, if there is one."""
    if not (found := evidence.regularity):
        return None
    fields = {
        "tried": found.tried,
        "failed": _some(found.failed, found.tried),
        "count": found.failed,
        "value": _WORDING.say(f"types.{found.value}") if found.kind == "other_type" else found.value,
        "input": _name(found, found.about),
        "item": found.item,
        "where": where(evidence, found.place),
        "skipped": found.skipped,
        "question": mistakes.question(evidence, found.place),
    }
    key, scope = f"causes.{found.kind}", "path" if found.role == "path" else "any"
    if split := found.split:
        scope, others = "split", found.tried - split.size
        names = dict(zip("ab", (_name(found, at) for at in split.about), strict=False))
        described = f"inputs.{split.kind}.{'yes' if split.holds else 'no'}"
        fields |= {
            "kind": _WORDING.say(described, number=split.number, **names),
            "failed": _some(split.failed, split.size),
            "others": _some(others - (found.failed - split.failed), others, "others"),
        }
    fields["when"] = _WORDING.say(f"when.{scope}", **fields)
    fields["start"] = _WORDING.say(f"start.{found.role}", **fields)
    told = _WORDING.diagnosis(key, found.place, **fields)
    note = f" {_WORDING.say('when.omits_slow')}" * found.omits_slow
    return told._replace(cause=found.kind.partition(".")[0], observed=told.observed + note)


def _some(part: int, whole: int, table: str = "some") -> str:
    """Word a count of runs, such as "all 12" or "9 of the 12"."""
    entry = "part" if part < whole else {1: "one", 2: "both"}.get(whole, "all")
    return _WORDING.say(f"{table}.{entry}", part=part, whole=whole)


def _name(found: Regularity, at: int) -> str:
    """Name an input as the learner knows it: by its parameter, or else by its position."""
    if name := "".join(found.names[at : at + 1]):
        return f"`{quote(name, 40)}`"
    positions = _WORDING.tables["positions"]["typed" if found.is_typed else "argument"]
    return str(positions[0 if len(found.names) < 2 else min(at + 1, len(positions) - 1)])
