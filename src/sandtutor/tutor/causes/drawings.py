"""Explains a turtle drawing that is not the expected one, when no mistake was found in the code."""

from sandtutor.tutor.causes.wording import Diagnosis, Wording
from sandtutor.tutor.evidence import Evidence, Place

_WORDS = Wording(__file__)


def diagnose(evidence: Evidence) -> Diagnosis | None:
    """Hints for the kind of difference. The headline has already said what it is."""
    kind = evidence.test.wrong_drawing if evidence.test else ""
    groups = _WORDS.tables["wrong_drawing"].items()
    found = (name for name, table in groups if isinstance(table, dict) and kind in table["kinds"])
    key = ".".join(["wrong_drawing", *found])
    return _WORDS.diagnosis(key, Place(evidence.entry)) if kind else None
