"""Explains why the static checks refused a program, and suggests another way to do the same thing."""

from sandtutor.tutor.causes import audiences
from sandtutor.tutor.causes.wording import Diagnosis, Wording, quote, where
from sandtutor.tutor.evidence import Evidence, Place
from sandtutor.tutor.feedback import Feedback

WORDING = Wording(__file__)


def diagnose(evidence: Evidence, topic: str, place: Place, code: str, detail: str) -> Diagnosis:
    """Word a refusal of `detail`. `why` is the closest alternative for what `code` seems meant to do."""
    table, code = WORDING.table(topic), code.replace('"', "'")
    closer = (one for one in table.get("closer", ()) if any(piece in code for piece in one["pieces"]))
    instead = next(closer, table)["instead"].format(
        **audiences.advice(evidence), **WORDING.table("sentences")
    )
    found = WORDING.diagnosis(topic, place, it=f"`{quote(detail)}`", here=where(evidence, place))
    return found._replace(why=instead.strip())


def blocked(evidence: Evidence) -> Feedback | None:
    if not evidence.blocked_by:
        return None
    first, *others = sorted(evidence.blocked_by, key=lambda finding: finding.severity == "risky")
    place = Place(first.file, first.line)
    is_import = first.type == "blocked_import"
    # What a module is wanted for shows where it is used, and not where it is imported.
    code = _uses_of(first.detail, evidence.code.get(first.file, "")) if is_import else evidence.text_at(place)
    found, here = diagnose(evidence, first.topic, place, code, first.detail), where(evidence, place)
    why = [WORDING.say("sentences.strict") if first.severity == "risky" else "", found.why]
    if more := sorted({other.line for other in others if other.file == first.file} - {first.line})[:5]:
        key = "sentences.other_lines" if more[1:] else "sentences.other_line"
        why.append(WORDING.say(key, lines=", ".join(map(str, more))))
    hint1, hint2, hint3 = found.hints
    if is_import:
        hint3 += f" {WORDING.say('sentences.import_too', here=here)}"
    found = found._replace(cause=first.type, why=" ".join(filter(None, why)), hints=(hint1, hint2, hint3))
    return found.with_headline(WORDING.say("sentences.headline", it=f"`{quote(first.detail)}`", here=here))


def _uses_of(module: str, source: str) -> str:
    """The lines that seem to use a module, by their text alone."""
    return "\n".join(line for line in source.split("\n") if module in line or ".json()" in line)
